#include "core/run/likeness.h"

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/codec/weight_files.h"
#include "core/tensor/distribution.h"

#include <algorithm>
#include <bit>
#include <list>
#include <set>

namespace nodeglass {
namespace {

std::vector<ValueId> input_values(const GraphData& graph) {
    std::vector<ValueId> values;
    for (const NodeId input : graph.inputs)
        values.push_back(graph.node(input).outputs.front());
    return values;
}

/// Those that are numbers and not 1, sorted.
std::vector<int64_t> fixed_sizes(const ValueData& value) {
    std::vector<int64_t> sizes;
    for (const Dim& dim : value.type().shape.value_or(Shape()))
        if (dim.size() > 1)
            sizes.push_back(dim.size().value_or(0));
    std::ranges::sort(sizes);
    return sizes;
}

bool may_be_alike(const ValueData& a, const ValueData& b) {
    const auto may_be_equal = [](const Dim& x, const Dim& y) {
        return !x.size() || !y.size() || x.size() == y.size();
    };
    return std::ranges::equal(a.type().shape.value_or(Shape()), b.type().shape.value_or(Shape()), may_be_equal);
}

std::vector<PortPair> pair_ports(const GraphData& before, const std::vector<ValueId>& olds, const GraphData& after,
                                 const std::vector<ValueId>& all_news) {
    using Test = std::function<bool(const ValueData&, const ValueData&)>;
    std::vector<PortPair> pairs;
    std::list<ValueId> news;
    std::multimap<std::string_view, std::list<ValueId>::iterator> by_name;
    for (const ValueId value : all_news)
        by_name.emplace(after.value(value).name, news.insert(news.end(), value));
    for (const ValueId value : olds) {
        pairs.push_back({value});
        const std::string& name = before.value(value).name;
        if (const auto same = by_name.lower_bound(name); same != by_name.end() && same->first == name) {
            pairs.back().after = *same->second;
            news.erase(same->second);
            by_name.erase(same);
        }
    }
    const auto pair_where = [&](const Test& fits) {
        for (PortPair& pair : pairs) {
            if (pair.after != ValueId::None)
                continue;
            const auto found = std::ranges::find_if(
                news, [&](ValueId other) { return fits(before.value(pair.before), after.value(other)); });
            if (found != news.end()) {
                pair.after = *found;
                news.erase(found);
            }
        }
    };
    // Where one model has more, its further ones are no others under another name.
    if (std::ranges::count(pairs, ValueId::None, &PortPair::after) == std::ssize(news)) {
        pair_where([](const ValueData& a, const ValueData& b) { return fixed_sizes(a) == fixed_sizes(b); });
        pair_where(may_be_alike);
        pair_where([](const ValueData&, const ValueData&) { return true; });
    }
    for (const ValueId value : news)
        pairs.push_back({ValueId::None, value});
    return pairs;
}

bool are_alike(const Type& a, const Type& b) {
    const auto same_size = [](const Dim& x, const Dim& y) { return x.size() == y.size(); };
    if (a.kind == TypeKind::Unknown || b.kind == TypeKind::Unknown)
        return true;
    return a.dtype == b.dtype && (!a.shape || !b.shape || std::ranges::equal(*a.shape, *b.shape, same_size));
}

/// By their counts of elements.
using Fingerprints = std::map<uint64_t, std::set<uint64_t>>;
constexpr uint64_t kLargestSetting = 16;

std::optional<Fingerprints> fingerprints_of(const ModelData& model, const Progress& progress) {
    Fingerprints fingerprints;
    for (const Tensor& tensor : tensors_of(model)) {
        const bool holds_indices = tensor.dtype() == DType::Int64 || tensor.dtype() == DType::Bool ||
                                   tensor.dtype() == DType::String ||
                                   (tensor.dtype() == DType::Int32 && tensor.element_count() <= kLargestSetting);
        if (tensor.element_count() <= 1 || holds_indices || tensor.data().is_state)
            continue;
        if (!tensor.available())
            return std::nullopt;
        // A sum does not depend on the order.
        uint64_t sum = 0;
        bool varies = false;
        std::optional<double> first;
        for_each_stretch(tensor, progress, [&](uint64_t, std::span<const double> numbers) {
            for (const double number : numbers) {
                sum += mix(1, std::bit_cast<uint64_t>(number));
                first = first.value_or(number);
                varies |= number != *first;
            }
        });
        // An exporter may leave out a scale of ones or a shift of zeros.
        if (varies || (first != 0 && first != 1))
            fingerprints[tensor.element_count()].insert(sum);
    }
    return fingerprints;
}

} // namespace

std::vector<PortPair> pair_inputs(const GraphData& before, const GraphData& after) {
    return pair_ports(before, input_values(before), after, input_values(after));
}

std::vector<PortPair> pair_outputs(const GraphData& before, const GraphData& after) {
    return pair_ports(before, before.outputs, after, after.outputs);
}

std::vector<std::string> interface_changes(const GraphData& before, const GraphData& after) {
    return interface_changes(before, after, pair_outputs(before, after));
}

std::vector<std::string> interface_changes(const GraphData& before, const GraphData& after,
                                           const std::vector<PortPair>& outputs) {
    std::vector<std::string> changes;
    for (const bool of_inputs : {true, false}) {
        const char* noun = of_inputs ? "input " : "output ";
        for (const auto [was, is] : of_inputs ? pair_inputs(before, after) : outputs) {
            if (was == ValueId::None || is == ValueId::None) {
                changes.push_back(was == ValueId::None ? cat(noun, quote(after.value(is).name), " was added")
                                                       : cat(noun, quote(before.value(was).name), " was removed"));
                continue;
            }
            const ValueData& a = before.value(was);
            const ValueData& b = after.value(is);
            if (a.name != b.name)
                changes.push_back(cat(noun, quote(a.name), " → ", quote(b.name)));
            if (!are_alike(a.type(), b.type()))
                changes.push_back(cat(noun, quote(b.name), ": ", printable(to_string(a.type())), " → ",
                                      printable(to_string(b.type()))));
        }
    }
    return changes;
}

std::optional<bool> have_same_weights(const ModelData& before, const ModelData& after, const Progress& progress) {
    if (&before == &after)
        return true;
    std::optional<Fingerprints> ours = fingerprints_of(before, progress);
    std::optional<Fingerprints> theirs = ours ? fingerprints_of(after, progress) : std::nullopt;
    if (!ours || !theirs)
        return std::nullopt;
    // Small tensors that only one model has are settings, which the other holds in another way.
    for (uint64_t count = 0; count <= kLargestSetting; ++count) {
        if ((*ours)[count].size() != (*theirs)[count].size()) {
            ours->erase(count);
            theirs->erase(count);
        }
    }
    return ours == theirs;
}

std::string likeness_text(bool has_same_interface, std::optional<bool> has_same_weights) {
    std::string weights = "not all of the weights can be read";
    if (has_same_weights)
        weights = *has_same_weights ? "the weights are the same" : "the weights differ";
    return cat("The interface ", has_same_interface ? "is the same" : "differs", ", and ", weights, '.');
}

} // namespace nodeglass
