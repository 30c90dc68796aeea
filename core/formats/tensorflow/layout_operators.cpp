// Operators that make a shape, or give the same elements another.
#include "core/base/text.h"
#include "core/formats/tensorflow/meanings.h"
#include "core/meaning/tensorflow_operators.h"

#include <array>

namespace nodeglass::tensorflow {
namespace {

/// Old graphs give a list of one as a scalar.
Local as_list(Translation& t, Local x) {
    return as_int64(t, t.fact(x).shape == Dims() ? unsqueezed(t, x, {0}) : x);
}

void reshape(Translation& t) {
    t.give(t.apply(OpCode::Reshape, {t.in(0), as_list(t, t.in(1))}, {{"allowzero", true}}));
}

void with_sizes(Translation& t) {
    t.give(t.apply(t.code(), {t.in(0), as_list(t, t.in(1))}));
}

void squeeze(Translation& t) {
    const Sizes axes = t.integers("squeeze_dims");
    t.give(t.apply(OpCode::Squeeze, {t.in(0), axes.empty() ? Local::None : t.sizes(axes)}));
}

void expand_dims(Translation& t) {
    t.give(t.apply(OpCode::Unsqueeze, {t.in(0), t.sizes(Sizes{number_in(t, 1)})}));
}

void transpose(Translation& t) {
    Sizes order = t.numbers(t.in(1));
    for (int64_t& axis : order)
        axis += axis < 0 ? std::ssize(order) : 0;
    t.give(t.apply(OpCode::Transpose, {t.in(0)}, {{"perm", order}}));
}

void measure(Translation& t) {
    for (size_t port = 0; port < t.input_count(); ++port)
        t.give(port, as_index(t, t.apply(t.code(), {t.in(port)}), "out_type"));
}

void rank(Translation& t) {
    t.give(converted(t, t.apply(OpCode::Size, {t.apply(OpCode::Shape, {t.in(0)})}), DType::Int32));
}

void fill(Translation& t) {
    t.give(t.apply(OpCode::Expand, {t.in(1), as_list(t, t.in(0))}));
}

template <int kNumber>
void filled_like(Translation& t) {
    t.give(t.apply(OpCode::Expand, {t.scalar_like(kNumber, t.in(0)), t.adapt(OpCode::Shape, {t.in(0)})}));
}

void concatenate_along(Translation& t, size_t axis_port) {
    const int64_t axis = number_in(t, axis_port);
    Locals parts = t.inputs();
    parts.erase(parts.begin() + std::ptrdiff_t(axis_port));
    t.give(t.apply(OpCode::Concat, parts, {{"axis", axis}}));
}

void split_evenly(Translation& t) {
    const int64_t axis = number_in(t, 0);
    split_into(t, t.in(1), axis,
               Dims(t.output_count(), floor_div(t.shape(t.in(1))[axis], int64_t(t.output_count()))));
}

void pad(Translation& t) {
    t.give(t.apply(OpCode::Pad, {t.in(0), t.sizes(paired_pads(t)), t.maybe(2)}));
}

/// The vocabulary wants the two axes in front.
void reverse_sequence(Translation& t) {
    const int64_t time = t.axis(t.in(0), t.integer("seq_dim"));
    const int64_t batch = t.axis(t.in(0), t.integer("batch_dim"));
    if (time == batch)
        t.fail("has one axis for both its batch and its sequence");
    Sizes order{time, batch};
    for (const int64_t axis : axes_from(t, t.in(0)))
        if (axis != time && axis != batch)
            order.push_back(axis);
    Sizes back(order.size());
    for (size_t at = 0; at < order.size(); ++at)
        back[size_t(order[at])] = int64_t(at);
    t.give(
        permuted(t, t.apply(OpCode::ReverseSequence, {permuted(t, t.in(0), order), as_int64(t, t.in(1))}), back));
}

/// For each of two shapes, the axes along which it is broadcast to the other, or has one element. An open size is
/// not broadcast where the other is the same, or 1.
void broadcast_axes(Translation& t) {
    std::array shapes = {t.elements(t.in(0)), t.elements(t.in(1))};
    const bool are_equal = shapes[0] == shapes[1];
    const size_t rank = std::max(shapes[0].size(), shapes[1].size());
    for (Dims& shape : shapes)
        shape.insert(shape.begin(), rank - shape.size(), 1);
    for (const size_t port : {0, 1}) {
        Sizes axes;
        bool is_settled = true;
        for (int64_t axis = 0; axis < int64_t(rank); ++axis) {
            const Expr& own = shapes[port][axis];
            const Expr& other = shapes[1 - port][axis];
            if (own == 1 && !are_equal)
                axes.push_back(axis);
            is_settled &= own.number() || other == 1 || (own.is_known() && own == other);
        }
        t.give(port, is_settled ? converted(t, t.sizes(axes), t.dtype(t.in(0)))
                                : t.opaque(t.dtype(t.in(0)), Dims(1), "for shapes that are open"));
    }
}

void copy_each(Translation& t) {
    for (size_t port = 0; port < t.input_count(); ++port)
        t.give(port, t.apply(OpCode::Identity, {t.in(port)}));
}

} // namespace

OperatorRows layout_operators() {
    const auto copy = [](Translation& t) { t.give(t.apply(OpCode::Identity, {t.in(0)})); };
    const auto concatenate = [](Translation& t) { concatenate_along(t, t.input_count() - 1); };
    return {
        {{"Identity", "StopGradient", "PreventGradient", "Snapshot", "CheckNumerics", "EnsureShape",
          "PlaceholderWithDefault", "GuaranteeConst", "DebugGradientIdentity", "Print"},
         OpCode::Identity,
         copy},
        uncoded({"IdentityN"}, OpFamily::Shape, copy_each, {variadic_slot("inputs")}),
        {{"Reshape"}, OpCode::Reshape, reshape, {"data", "shape"}},
        {{"Squeeze"}, OpCode::Squeeze, squeeze},
        {{"ExpandDims"}, OpCode::Unsqueeze, expand_dims, {"data", "axes"}},
        {{"Transpose"}, OpCode::Transpose, transpose, {"data", "perm"}},
        {{"Shape", "ShapeN", "VariableShape"}, OpCode::Shape, measure},
        {{"Size"}, OpCode::Size, measure},
        uncoded({"Rank"}, OpFamily::Shape, rank),
        {{"Range"}, OpCode::Range, same_operator, {"start", "limit", "delta"}},
        {{"Fill"}, OpCode::ConstantOfShape, fill, {"shape", "value"}},
        uncoded({"ZerosLike"}, OpFamily::Constant, filled_like<0>),
        uncoded({"OnesLike"}, OpFamily::Constant, filled_like<1>),
        {{"BroadcastTo"}, OpCode::Expand, with_sizes, {"x", "shape"}},
        uncoded({"BroadcastGradientArgs"}, OpFamily::Shape, broadcast_axes, {"a", "b"}),
        {{"Tile"}, OpCode::Tile, with_sizes, {"x", "repeats"}},
        {{"ConcatV2"}, OpCode::Concat, concatenate, {variadic_slot("inputs")}},
        {{"Concat"},
         OpCode::Concat,
         [](Translation& t) { concatenate_along(t, 0); },
         {"axis", variadic_slot("inputs")}},
        {{"Split"}, OpCode::Split, split_evenly, {"axis", "data"}},
        {{"SplitV"}, OpCode::Split, split_by_sizes, {"data", "split", "axis"}},
        uncoded({"Pack"}, OpFamily::Data, pack_operands, {variadic_slot("inputs")}),
        uncoded({"Unpack"}, OpFamily::Data, unpack_operand, {"data"}),
        {{"Pad", "PadV2"}, OpCode::Pad, pad, {"data", "pads", optional_slot("value")}},
        {{"MirrorPad"}, OpCode::Pad, mirror_pad, {"data", "pads"}},
        uncoded({"ReverseV2"}, OpFamily::Data,
                [](Translation& t) { t.give(reversed_along(t, t.in(0), t.numbers(t.in(1)))); }, {"data", "axes"}),
        {{"ReverseSequence"}, OpCode::ReverseSequence, reverse_sequence, {"x", "lengths"}},
    };
}

} // namespace nodeglass::tensorflow
