#include "core/run/closeness.h"

#include "core/fast/fast.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nodeglass {
namespace {

Sizes in_order(const Sizes& sizes, const Sizes& order) {
    Sizes picked;
    for (const int64_t axis : order)
        picked.push_back(sizes[size_t(axis)]);
    return picked;
}

} // namespace

void Closeness::add(double old_element, double new_element) {
    if (!std::isfinite(old_element) || !std::isfinite(new_element)) {
        if (old_element != new_element && !(std::isnan(old_element) && std::isnan(new_element)))
            largest_ = HUGE_VAL;
        return;
    }
    const double error = new_element - old_element;
    old_energy_ += old_element * old_element;
    new_energy_ += new_element * new_element;
    product_ += old_element * new_element;
    error_energy_ += error * error;
    largest_ = std::max(largest_, std::abs(error));
}

void Closeness::add(const Array& before, const Array& after) {
    if (before.singles.size() == after.singles.size() && !before.singles.empty())
        for (size_t at = 0; at < before.singles.size(); ++at)
            add(before.singles[at], after.singles[at]);
    else
        for (int64_t at = 0; at < before.size(); ++at)
            add(before.real(at), after.real(at));
}

double Closeness::relative() const {
    if (std::isinf(largest_) || largest_ == 0)
        return largest_;
    // What was all zeros is wholly off.
    return old_energy_ == 0 ? 1 : std::sqrt(error_energy_ / old_energy_);
}

double Closeness::snr_db() const {
    constexpr double kDecibelsForEachDecade = 20;
    return std::clamp(-kDecibelsForEachDecade * std::log10(relative()), -kMostDecibels, kMostDecibels) + 0.0;
}

double Closeness::cosine() const {
    if (largest_ == 0)
        return 1;
    const double lengths = std::sqrt(old_energy_) * std::sqrt(new_energy_);
    return lengths == 0 || std::isinf(largest_) ? 0 : std::clamp(product_ / lengths, -1.0, 1.0);
}

std::vector<std::pair<Sizes, Sizes>> layouts_of(const Sizes& shape, size_t rank) {
    const auto ones = size_t(std::ranges::find_if(shape, [](int64_t size) { return size != 1; }) - shape.begin());
    // Formats differ in how many axes of 1 come before the data: none, a batch, or a sequence too.
    const auto first = std::ptrdiff_t(rank == shape.size() ? 1 : ones);
    std::vector<Sizes> orders = {{}};
    for (const bool puts_last : {true, false}) {
        Sizes order(shape.size());
        std::iota(order.begin(), order.end(), 0);
        if (std::ssize(order) < first + 2)
            break;
        std::rotate(order.begin() + first, puts_last ? order.begin() + first + 1 : order.end() - 1, order.end());
        if (order != orders.back())
            orders.push_back(order);
    }
    std::vector<std::pair<Sizes, Sizes>> layouts;
    for (const Sizes& order : rank + ones < shape.size() ? std::vector<Sizes>() : orders) {
        Sizes sizes = order.empty() ? shape : in_order(shape, order);
        sizes.insert(sizes.begin(), rank, 1);
        layouts.emplace_back(order, Sizes(sizes.end() - std::ptrdiff_t(rank), sizes.end()));
    }
    return layouts;
}

std::vector<Sizes> alignments(const Sizes& before, const Sizes& after) {
    if (product_of(before) != product_of(after))
        return {};
    std::vector<Sizes> orders = {{}};
    for (const auto& [order, sizes] : layouts_of(before, after.size()))
        if (!order.empty() && sizes == after)
            orders.push_back(order);
    return orders;
}

ArrayPtr aligned(const ArrayPtr& before, const Sizes& order, const Sizes& shape) {
    if (order.empty() && before->shape == shape)
        return before;
    Array array = order.empty() ? *before : fast::packed(transposed(*before, order));
    array.shape = shape;
    return std::make_shared<const Array>(std::move(array));
}

double sampled_snr(const Array& before, const Sizes& order, const Array& after) {
    constexpr int64_t kSamples = 4096;
    // A prime, so that the samples fall on all positions of every axis.
    constexpr int64_t kStep = 1'000'000'007;
    const Sizes strides = in_order(strides_of(before.shape), order);
    const Sizes sizes = in_order(before.shape, order);
    Closeness closeness;
    for (int64_t sample = 0; sample < std::min(kSamples, after.size()); ++sample) {
        const int64_t at = sample * kStep % after.size();
        int64_t place = order.empty() ? at : 0;
        int64_t rest = at;
        for (size_t axis = order.size(); axis-- > 0; rest /= sizes[axis])
            place += rest % sizes[axis] * strides[axis];
        closeness.add(before.real(place), after.real(at));
    }
    return closeness.snr_db();
}

} // namespace nodeglass
