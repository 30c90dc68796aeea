// XLA's convolutions, reductions and batch normalisations.
#include "core/base/text.h"
#include "core/meaning/xla_operators.h"

#include <algorithm>
#include <cmath>

namespace nodeglass {
namespace {

using enum OpCode;

Sizes inverse_of(const Sizes& order) {
    Sizes inverse(order.size());
    for (size_t at = 0; at < order.size(); ++at)
        inverse.at(size_t(order[at])) = int64_t(at);
    return inverse;
}

/// Where the two `letters` are among the labels, and then the digits from 0.
Sizes axes_labelled(Translation& t, std::string_view labels, std::string_view letters) {
    Sizes axes;
    for (size_t at = 0; at < std::max<size_t>(labels.size(), 2); ++at) {
        const size_t place = labels.find(at < 2 ? letters[at] : char('0' + at - 2));
        if (place == std::string_view::npos)
            t.lack(cat("with the axes ", quote(labels)));
        axes.push_back(int64_t(place));
    }
    return axes;
}

void complete(Translation& t, SlidingWindow& window, size_t axes) {
    const auto fill = [&t](Sizes& list, size_t count, int64_t usual, int64_t least) {
        if (list.empty())
            list.assign(count, usual);
        if (list.size() != count)
            t.fail(cat("has a window with ", count_of(list.size(), "number"), " where it needs ", count));
        if (std::ranges::any_of(list, [least](int64_t number) { return number < least || number > INT32_MAX; }))
            t.fail("has an impossible window");
    };
    fill(window.strides, axes, 1, 1);
    fill(window.padding, 2 * axes, 0, INT32_MIN);
    fill(window.dilations, axes, 1, 1);
    fill(window.input_dilations, axes, 1, 1);
    fill(window.reversals, axes, 0, 0);
}

bool are_ones(const Sizes& numbers) {
    return numbers == Sizes(numbers.size(), 1);
}

/// From pairs to all beginnings and then all ends, each after `unpadded` axes.
Sizes ends_apart(const Sizes& padding, size_t unpadded = 0) {
    Sizes pads;
    for (const size_t side : {0, 1}) {
        pads.resize(pads.size() + unpadded);
        for (size_t at = side; at < padding.size(); at += 2)
            pads.push_back(padding[at]);
    }
    return pads;
}

/// Pads the space of `x` by the negative entries alone, times `sign`.
Local with_negative_pads(Translation& t, Local x, const Sizes& padding, int64_t sign) {
    Sizes pads = ends_apart(padding, 2);
    for (int64_t& pad : pads)
        pad = std::min<int64_t>(pad, 0) * sign;
    return pads == Sizes(pads.size()) ? x : t.adapt(Pad, {x, t.sizes(pads)});
}

Sizes positive_pads(const Sizes& padding) {
    Sizes pads = ends_apart(padding);
    for (int64_t& pad : pads)
        pad = std::max<int64_t>(pad, 0);
    return pads;
}

/// Whether most of its products would be with padding or gaps, so that it is counted as a transposed convolution.
bool spreads_input(Translation& t, Local x, Local weight, const SlidingWindow& window) {
    bool spreads = !are_ones(window.input_dilations);
    for (size_t axis = 0; axis < window.strides.size(); ++axis) {
        const int64_t pad = window.padding[2 * axis];
        spreads |= pad > 0 && t.shape(x)[int64_t(axis) + 2] == 1 && t.shape(weight)[int64_t(axis) + 2] - 1 == pad;
    }
    return spreads && are_ones(window.strides);
}

Local transposed_convolution(Translation& t, Local x, Local weight, const SlidingWindow& window, int64_t groups) {
    const Dims shape = t.shape(weight);
    Sizes crops = window.padding;
    for (size_t at = 0; at < crops.size(); ++at) {
        const std::optional<int64_t> crop =
            ((shape[int64_t(at / 2) + 2] - 1) * window.dilations[at / 2] - crops[at]).number();
        if (!crop)
            throw NotKnown();
        crops[at] = *crop;
    }
    const Expr filters = floor_div(shape[0], groups);
    Sizes order = first_axes(shape.rank() + 1);
    std::swap(order[1], order[2]);
    weight = permuted(t, reshaped(t, weight, Dims{groups, filters} + shape.slice(1)), order);
    weight = reshaped(t, weight, Dims{shape[1] * groups, filters} + shape.slice(2));
    const Local result = t.apply(ConvTranspose, {x, weight},
                                 {{"strides", window.input_dilations},
                                  {"dilations", window.dilations},
                                  {"pads", positive_pads(crops)},
                                  {"group", groups}});
    return with_negative_pads(t, result, crops, -1);
}

SlidingWindow window_of(const Translation& t) {
    return {listed(t, {"window_strides", "stride"}), listed(t, {"padding", "pad"}),
            listed(t, {"rhs_dilation", "rhs_dilate", "window_dilations"}),
            listed(t, {"lhs_dilation", "lhs_dilate", "base_dilations"}),
            listed(t, {"window_reversal", "reverse", "rhs_reversal"})};
}

/// The axes that the labels of a convolution name: the two with letters first, and then those of space.
struct LabelledAxes {
    LabelledAxes(Translation& t, std::string_view labels) {
        const size_t middle = labels.find('_');
        const size_t arrow = labels.find("->");
        if (arrow == std::string_view::npos || middle > arrow)
            t.lack(cat("with the axes ", quote(labels)));
        input = axes_labelled(t, labels.substr(0, middle), "bf");
        weight = axes_labelled(t, labels.substr(middle + 1, arrow - middle - 1), "oi");
        result = axes_labelled(t, labels.substr(arrow + 2), "bf");
        if (input.size() != result.size() || weight.size() != result.size())
            t.lack(cat("with the axes ", quote(labels)));
    }

    Sizes input;
    Sizes weight;
    Sizes result;
};

/// What an axis of space is to a product of matrices that is written as a convolution, as a TPU's compiler writes
/// all.
enum class ProductRole : uint8_t { None, Batch, Summed, OfInput, OfWeight };

ProductRole role_in_product(const SlidingWindow& window, size_t axis, int64_t extent, int64_t size) {
    const int64_t stride = window.strides[axis];
    const int64_t dilation = window.dilations[axis];
    const int64_t spacing = window.input_dilations[axis];
    const int64_t before = window.padding[2 * axis];
    const bool is_plain = before == 0 && window.reversals[axis] == 0;
    const bool is_full = before == size - 1 && window.reversals[axis] != 0;
    if (before != window.padding[2 * axis + 1] || (!is_plain && !is_full))
        return ProductRole::None;
    if (dilation == 1 && spacing == 1) {
        if (stride == 1 && size == 1)
            return ProductRole::OfInput;
        if (is_plain)
            return extent == size ? ProductRole::Summed : ProductRole::None;
        return stride == 1 && extent == 1 ? ProductRole::OfWeight : ProductRole::None;
    }
    // The gaps let window i meet only element i.
    const bool pairs_plainly =
        is_plain && spacing == size && std::min(stride, dilation) == 1 && std::max(stride, dilation) == size - 1;
    const bool pairs_fully = is_full && spacing == size - 1 && stride == size && dilation == 1;
    return extent == size && (pairs_plainly || pairs_fully) ? ProductRole::Batch : ProductRole::None;
}

/// None unless it is one. A window of 1, or one that covers its operand, may as well be a real convolution's.
Local convolution_as_product(Translation& t, Local x, Local weight, SlidingWindow window) {
    const LabelledAxes axes(t, t.text("dim_labels"));
    const auto rank = std::ssize(axes.result);
    complete(t, window, size_t(rank) - 2);
    const Dims extents = shape_of_rank(t, x, rank);
    const Dims sizes = shape_of_rank(t, weight, rank);

    Contraction pairs{{axes.input[1]}, {axes.weight[1]}};
    // The axis of the result that each axis becomes. One of size 1 that the product lacks is left out at the end.
    Sizes batch_places;
    std::map<int64_t, int64_t> input_places = {{axes.input[0], axes.result[0]}};
    std::map<int64_t, int64_t> weight_places = {{axes.weight[0], axes.result[1]}};
    Sizes unit_input_axes;
    Sizes unit_weight_axes;
    bool is_surely_product = t.flag(kIsProduct);
    for (size_t at = 2; at < size_t(rank); ++at) {
        const std::optional<int64_t> extent = extents[axes.input[at]].number();
        const std::optional<int64_t> size = sizes[axes.weight[at]].number();
        const ProductRole role =
            extent && size ? role_in_product(window, at - 2, *extent, *size) : ProductRole::None;
        if (role == ProductRole::None)
            return Local::None;
        is_surely_product |= role == ProductRole::Batch || role == ProductRole::OfWeight;
        if (role == ProductRole::Batch) {
            pairs.batch_of_a.push_back(axes.input[at]);
            pairs.batch_of_b.push_back(axes.weight[at]);
            batch_places.push_back(axes.result[at]);
        } else if (role == ProductRole::Summed) {
            pairs.summed_of_a.push_back(axes.input[at]);
            pairs.summed_of_b.push_back(axes.weight[at]);
        } else if (role == ProductRole::OfInput) {
            input_places.emplace(axes.input[at], axes.result[at]);
            unit_weight_axes.push_back(axes.weight[at]);
        } else {
            weight_places.emplace(axes.weight[at], axes.result[at]);
            unit_input_axes.push_back(axes.input[at]);
        }
    }
    if (!is_surely_product)
        return Local::None;

    const auto without = [&t](Local operand, const Sizes& units, std::initializer_list<Sizes*> lists) {
        for (Sizes* list : lists)
            for (int64_t& axis : *list)
                axis -= std::ranges::count_if(units, [own = axis](int64_t unit) { return unit < own; });
        return squeezed(t, operand, units);
    };
    x = without(x, unit_input_axes, {&pairs.summed_of_a, &pairs.batch_of_a});
    weight = without(weight, unit_weight_axes, {&pairs.summed_of_b, &pairs.batch_of_b});
    Sizes places = batch_places;
    for (const auto* own : {&input_places, &weight_places})
        for (const auto& [axis, place] : *own)
            places.push_back(place);
    return spread(t, contracted(t, x, weight, pairs), places, rank);
}

/// Each group of the batch meets its own filters, as if it were a group of the features.
Local with_batch_groups_as_features(Translation& t, Local x, int64_t groups) {
    const Sizes order = LabelledAxes(t, t.text("dim_labels")).input;
    x = permuted(t, x, order);
    const Dims shape = t.shape(x);
    const Expr batch = floor_div(shape[0], groups);
    Sizes swap = first_axes(shape.rank() + 1);
    std::swap(swap[0], swap[1]);
    x = permuted(t, reshaped(t, x, Dims{groups, batch} + shape.slice(1)), swap);
    return permuted(t, reshaped(t, x, Dims{batch, shape[1] * groups} + shape.slice(2)), inverse_of(order));
}

void convolution(Translation& t) {
    t.give(convolution_of(t));
}

/// Whether starting from it changes nothing.
bool is_neutral(Translation& t, OpCode combiner, Local start) {
    const ArrayPtr known = t.fact(start).concrete();
    if (!known || known->size() != 1)
        return false;
    const double number = known->real(0);
    switch (combiner) {
    case Max: return number == -HUGE_VAL;
    case Min: return number == HUGE_VAL;
    case Mul:
    case And: return number == 1;
    default: return number == 0;
    }
}

Local from_start(Translation& t, OpCode combiner, Local x, Local start) {
    return is_neutral(t, combiner, start) ? x : t.adapt(combiner, {x, start});
}

void reduce(Translation& t) {
    OpCode combiner = t.input_count() == 2 ? combiner_of(t) : Custom;
    if (t.dtype(t.in(0)) == DType::Bool && (combiner == Add || combiner == Max))
        combiner = Or;
    if (t.dtype(t.in(0)) == DType::Bool && (combiner == Mul || combiner == Min))
        combiner = And;
    const Local x = converted(t, t.in(0), stated_dtype(t));
    const Local result = reduced_by(t, combiner, x, listed(t, {"dimensions"}), false);
    if (result == Local::None)
        return give_stated_types(t, "whose body is no sum, product, maximum or minimum");
    t.give(from_start(t, combiner, result, converted(t, t.in(1), stated_dtype(t))));
}

Sizes sliding_axes(const Sizes& sizes, const SlidingWindow& window) {
    Sizes axes;
    for (size_t axis = 0; axis < sizes.size(); ++axis)
        if (sizes[axis] != 1 || window.strides[axis] != 1 || window.padding[2 * axis] != 0 ||
            window.padding[2 * axis + 1] != 0)
            axes.push_back(int64_t(axis));
    return axes;
}

/// A running sum is written as a window as long as its axis. None for any other window.
Local running_sum(Translation& t, const Sizes& sizes, const SlidingWindow& window) {
    const Sizes axes = sliding_axes(sizes, window);
    if (axes.size() != 1 || !are_ones(window.strides) || !are_ones(window.dilations))
        return Local::None;
    const auto axis = size_t(axes[0]);
    const auto [least, most] = std::minmax(window.padding[2 * axis], window.padding[2 * axis + 1]);
    if (t.shape(t.in(0))[axes[0]] != sizes[axis] || least != 0 || most + 1 != sizes[axis])
        return Local::None;
    return t.apply(CumSum, {t.in(0), t.size(axes[0])}, {{"reverse", window.padding[2 * axis] == 0}});
}

void reduce_window(Translation& t) {
    const OpCode combiner = t.input_count() == 2 ? combiner_of(t) : Custom;
    const Sizes sizes = listed(t, {"window_dimensions", "size"});
    SlidingWindow window = window_of(t);
    complete(t, window, sizes.size());
    if (combiner != Add && combiner != Max && combiner != Min)
        return give_stated_types(t, "whose body is no sum, maximum or minimum");
    if (!are_ones(window.input_dilations))
        return give_stated_types(t, "over a dilated operand");
    const bool starts_neutral = is_neutral(t, combiner, t.in(1));
    if (const Local sum = combiner == Add && starts_neutral ? running_sum(t, sizes, window) : Local::None;
        sum != Local::None)
        return t.give(sum);

    Local x = t.in(0);
    bool pads_fit = starts_neutral;
    for (size_t at = 0; at < window.padding.size(); ++at)
        pads_fit &= window.padding[at] >= 0 && window.padding[at] < sizes[at / 2];
    if (!pads_fit && window.padding != Sizes(window.padding.size())) {
        x = t.adapt(Pad, {x, t.sizes(ends_apart(window.padding)), t.in(1)});
        window.padding.clear();
    }
    t.give(from_start(t, combiner, pooled(t, combiner, x, sizes, window), t.in(1)));
}

/// The operands of a batch normalisation, with its statistics along the axis of features.
struct Features {
    explicit Features(Translation& of_t)
        : t(of_t), rank(t.rank(t.in(0))), axis(t.axis(t.in(0), t.integer("feature_index"))),
          others(first_axes(rank)) {
        std::erase(others, axis);
    }

    Local along(size_t port) const { return spread(t, t.in(port), {axis}, rank); }
    Local mean(Local x) const { return reduced(t, ReduceMean, x, others, true); }
    Local deviation(Local variance) const {
        return t.apply(Sqrt, {t.apply(Add, {variance, t.scalar_like(t.real("epsilon"), variance)})});
    }

    Translation& t;
    int64_t rank;
    int64_t axis;
    Sizes others;
};

void normalize_by_given(Translation& t) {
    const Features features(t);
    Sizes order = features.others;
    order.insert(order.begin() + std::min<int64_t>(1, features.rank - 1), features.axis);
    Local x = permuted(t, t.in(0), order);
    x = t.apply(BatchNormalization,
                {unsqueezed(t, x, Sizes(features.rank == 1 ? 1 : 0)), t.in(1), t.in(2), t.in(3), t.in(4)},
                {{"epsilon", t.real("epsilon")}});
    t.give(permuted(t, squeezed(t, x, Sizes(features.rank == 1 ? 1 : 0)), inverse_of(order)));
}

void normalize_by_batch(Translation& t) {
    const Features features(t);
    const Local mean = features.mean(t.in(0));
    const Local centred = t.apply(Sub, {t.in(0), mean});
    const Local variance = features.mean(t.apply(Mul, {centred, centred}));
    const Local normal = t.apply(Div, {centred, features.deviation(variance)});
    t.give({t.apply(Add, {t.apply(Mul, {normal, features.along(1)}), features.along(2)}),
            squeezed(t, mean, features.others), squeezed(t, variance, features.others)});
}

void normalization_gradient(Translation& t) {
    const Features features(t);
    const Local gradient = t.in(4);
    const Local deviation = features.deviation(features.along(3));
    const Local normal = t.apply(Div, {t.apply(Sub, {t.in(0), features.along(2)}), deviation});
    const Local product = t.apply(Mul, {gradient, normal});
    const Local centred = t.apply(Sub, {gradient, features.mean(gradient)});
    const Local rest = t.apply(Sub, {centred, t.apply(Mul, {normal, features.mean(product)})});
    t.give({t.apply(Mul, {rest, t.apply(Div, {features.along(1), deviation})}),
            reduced(t, ReduceSum, product, features.others, false),
            reduced(t, ReduceSum, gradient, features.others, false)});
}

} // namespace

OpCode combiner_of(const Translation& t) {
    if (t.node().details().bodies.empty()) {
        static const std::map<std::string, OpCode> codes = {{"add", Add},     {"multiply", Mul}, {"maximum", Max},
                                                            {"minimum", Min}, {"and", And},      {"or", Or}};
        const auto found = codes.find(t.text(kAppliedOperator));
        return found == codes.end() ? Custom : found->second;
    }
    const GraphData& body = *t.node().details().bodies.front().graph;
    if (body.inputs.size() != 2 || body.outputs.size() != 1)
        return Custom;
    const NodeId last = body.value(body.outputs[0]).producer;
    if (last == NodeId::None || last == body.inputs[1])
        return last == NodeId::None ? Custom : Identity;
    const std::vector<ValueId> inputs = {body.node(body.inputs[0]).outputs[0],
                                         body.node(body.inputs[1]).outputs[0]};
    const OpCode code = body.node(last).op->code();
    return code != Identity && std::ranges::is_permutation(body.node(last).inputs, inputs) ? code : Custom;
}

Local reduced_by(Translation& t, OpCode combiner, Local x, const Sizes& axes, bool keeps_axes) {
    switch (combiner) {
    case Add: return reduced(t, ReduceSum, x, axes, keeps_axes);
    case Mul: return reduced(t, ReduceProd, x, axes, keeps_axes);
    case Max: return reduced(t, ReduceMax, x, axes, keeps_axes);
    case Min: return reduced(t, ReduceMin, x, axes, keeps_axes);
    case And:
    case Or:
        if (t.dtype(x) != DType::Bool)
            return Local::None;
        return reduced(t, combiner == And ? ReduceMin : ReduceMax, x, axes, keeps_axes);
    default: return Local::None;
    }
}

Local convolved(Translation& t, Local x, Local weight, std::string_view labels, SlidingWindow window,
                int64_t groups) {
    const LabelledAxes axes(t, labels);
    if (groups < 1)
        t.fail(cat("has ", groups, " groups"));
    x = permuted(t, x, axes.input);
    const Sizes& order = axes.weight;
    // What sees through an adapter would find a weight that is no constant in the file's order of axes.
    const bool is_adapter = t.fact(weight).tensor || order == first_axes(std::ssize(order));
    weight = is_adapter ? permuted(t, weight, order) : t.apply(Transpose, {weight}, {{"perm", order}});
    const Sizes back = inverse_of(axes.result);
    const size_t space = back.size() - 2;
    if (space == 0 && groups == 1)
        return permuted(t, contracted(t, x, weight, {{1}, {1}}), back);
    if (space == 0)
        t.lack("with groups and no axes of space");
    complete(t, window, space);

    const bool is_transposed = spreads_input(t, x, weight, window);
    Sizes flipped;
    for (size_t axis = 0; axis < space; ++axis)
        if ((window.reversals[axis] != 0) != is_transposed)
            flipped.push_back(int64_t(axis) + 2);
    weight = reversed(t, weight, flipped);
    if (is_transposed)
        return permuted(t, transposed_convolution(t, x, weight, window, groups), back);
    const Local result = t.apply(Conv, {with_negative_pads(t, x, window.padding, 1), weight},
                                 {{"strides", window.strides},
                                  {"dilations", window.dilations},
                                  {"pads", positive_pads(window.padding)},
                                  {"group", groups}});
    return permuted(t, result, back);
}

Local convolution_of(Translation& t) {
    const SlidingWindow window = window_of(t);
    const DType dtype = stated_dtype(t);
    Local x = converted(t, t.in(0), dtype);
    const Local weight = converted(t, t.in(1), dtype);
    int64_t groups = t.integer("feature_group_count", 1);
    if (const int64_t batch_groups = t.integer("batch_group_count", 1); batch_groups != 1) {
        if (groups != 1 || batch_groups < 1)
            t.fail("has impossible groups");
        x = with_batch_groups_as_features(t, x, batch_groups);
        groups = batch_groups;
    }
    if (const Local product = groups == 1 ? convolution_as_product(t, x, weight, window) : Local::None;
        product != Local::None)
        return product;
    if (!are_ones(window.input_dilations) && !are_ones(window.strides))
        return t.opaque(dtype, declared_shape(t), "with strides over a dilated operand");
    return convolved(t, x, weight, t.text("dim_labels"), window, groups);
}

Local pooled(Translation& t, OpCode combiner, Local x, const Sizes& sizes, SlidingWindow window) {
    complete(t, window, sizes.size());
    const Dims shape = shape_of_rank(t, x, std::ssize(sizes));
    const Sizes sliding = sliding_axes(sizes, window);
    if (sliding.empty())
        return x;
    Sizes order = first_axes(shape.rank());
    std::erase_if(order, [&sliding](int64_t axis) { return std::ranges::binary_search(sliding, axis); });
    const auto still = std::ssize(order);
    Sizes kernel;
    SlidingWindow own;
    for (const int64_t axis : sliding) {
        const auto at = size_t(axis);
        order.push_back(axis);
        kernel.push_back(sizes[at]);
        own.strides.push_back(window.strides[at]);
        own.dilations.push_back(window.dilations[at]);
        own.padding.insert(own.padding.end(), {window.padding[2 * at], window.padding[2 * at + 1]});
    }
    Arguments arguments = {{"kernel_shape", kernel},
                           {"strides", own.strides},
                           {"dilations", own.dilations},
                           {"pads", ends_apart(own.padding)}};

    // The vocabulary pools floats, with two axes in front.
    const DType dtype = t.dtype(x);
    x = converted(t, permuted(t, x, order), is_integral(dtype) ? DType::Float64 : dtype);
    const Dims front = t.shape(x).slice(0, still);
    if (still != 2)
        x = reshaped(t, x, Dims{1, front.product()} + t.shape(x).slice(still));
    if (combiner == Add) {
        arguments.emplace_back("count_include_pad", true);
        const int64_t count = Dims(kernel.begin(), kernel.end()).product().number().value_or(0);
        x = t.adapt(Mul, {t.apply(AveragePool, {x}, arguments), t.scalar_like(double(count), x)});
        x = is_integral(dtype) ? t.adapt(Round, {x}) : x;
    } else if (combiner == Min) {
        x = t.adapt(Neg, {t.apply(MaxPool, {t.adapt(Neg, {x})}, arguments)});
    } else {
        x = t.apply(MaxPool, {x}, arguments);
    }
    if (still != 2)
        x = reshaped(t, x, front + t.shape(x).slice(2));
    return permuted(t, converted(t, x, dtype), inverse_of(order));
}

OperatorRows xla_window_operators() {
    const std::vector<Slot> started = {"data", variadic_slot("init")};
    const auto variant = [&started](const char* type, const char* applied, OpCode code,
                                    void (*meaning)(Translation&)) {
        return OperatorRow{
            .types = {type}, .code = code, .meaning = meaning, .inputs = started, .variant = applied};
    };
    return {
        {{"convolution"}, Conv, convolution, {"x", "weight"}},
        {.types = {"convolution"},
         .code = MatMul,
         .meaning = convolution,
         .inputs = {"a", "b"},
         .variant = kIsProduct},
        {.types = {"reduce"}, .meaning = reduce, .inputs = started, .family = OpFamily::Reduction},
        variant("reduce", "add", ReduceSum, reduce),
        variant("reduce", "multiply", ReduceProd, reduce),
        variant("reduce", "maximum", ReduceMax, reduce),
        variant("reduce", "minimum", ReduceMin, reduce),
        {.types = {"reduce_window"}, .meaning = reduce_window, .inputs = started, .family = OpFamily::Pooling},
        variant("reduce_window", "add", AveragePool, reduce_window),
        variant("reduce_window", "maximum", MaxPool, reduce_window),
        {{"batch_norm_inference"},
         BatchNormalization,
         normalize_by_given,
         {"x", "scale", "bias", "mean", "variance"}},
        {{"batch_norm_training"}, BatchNormalization, normalize_by_batch, {"x", "scale", "bias"}},
        {.types = {"batch_norm_grad"},
         .meaning = normalization_gradient,
         .inputs = {"x", "scale", "mean", "variance", "gradient"},
         .family = OpFamily::Normalization},
    };
}

} // namespace nodeglass
