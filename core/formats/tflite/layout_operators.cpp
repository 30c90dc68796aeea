// Operators that make a shape, or give the same elements another.
#include "core/base/text.h"
#include "core/formats/tflite/meanings.h"
#include "core/meaning/tensorflow_operators.h"

namespace nodeglass::tflite {
namespace {

/// Old files have the shape in the options, where [0] is that of a scalar.
void reshape(Translation& t) {
    const Sizes option = t.integers("new_shape");
    Local shape = t.maybe(1);
    if (shape == Local::None || (t.fact(shape).shape && t.rank(shape) != 1))
        shape = t.sizes(option == Sizes{0} ? Sizes() : option);
    t.give(t.apply(OpCode::Reshape, {t.in(0), shape}, {{"allowzero", true}}));
}

void squeeze(Translation& t) {
    const Sizes axes = t.integers("squeeze_dims");
    t.give(t.apply(OpCode::Squeeze, {t.in(0), axes.empty() ? Local::None : t.sizes(axes)}));
}

void expand_dims(Translation& t) {
    t.give(t.apply(OpCode::Unsqueeze, {t.in(0), t.sizes(t.elements(t.in(1)))}));
}

void transpose(Translation& t) {
    Sizes order = t.numbers(t.in(1));
    for (int64_t& axis : order)
        axis += axis < 0 ? std::ssize(order) : 0;
    t.give(t.apply(OpCode::Transpose, {t.in(0)}, {{"perm", order}}));
}

void shape(Translation& t) {
    const bool is_long = t.dtype("out_type") == DType::Int64;
    t.give(converted(t, t.apply(OpCode::Shape, {t.in(0)}), is_long ? DType::Int64 : DType::Int32));
}

void rank(Translation& t) {
    t.give(converted(t, t.apply(OpCode::Size, {t.apply(OpCode::Shape, {t.in(0)})}), DType::Int32));
}

void zeros_like(Translation& t) {
    t.give(filled(t, t.shape(t.in(0)), 0, t.dtype(t.in(0))));
}

/// The shape to which two shapes are broadcast.
void broadcast_args(Translation& t) {
    Dims longer = t.elements(t.in(0));
    Dims shorter = t.elements(t.in(1));
    if (longer.size() < shorter.size())
        std::swap(longer, shorter);
    for (int64_t axis = -shorter.rank(); axis < 0; ++axis) {
        Expr& size = longer[axis];
        const Expr& other = shorter[axis];
        if (other == 1)
            continue;
        if (size != 1 && size != other && size.number() && other.number())
            t.fail(cat("cannot broadcast ", size.text(), " with ", other.text()));
        if (size == 1 || other.number())
            size = other;
        else if (!size.number())
            size = maximum(size, other);
    }
    t.give(converted(t, t.sizes(longer), t.dtype(t.in(0))));
}

void concatenate(Translation& t) {
    t.give(t.apply(OpCode::Concat, t.inputs(), {{"axis", t.integer("axis")}}));
}

void split_evenly(Translation& t) {
    const int64_t axis = axis_named_by(t, t.in(1), t.in(0));
    const Expr size = floor_div(t.shape(t.in(1))[axis], int64_t(t.output_count()));
    split_into(t, t.in(1), axis, Dims(t.output_count(), size));
}

void pad(Translation& t) {
    const Local real = real_operand(t, 0);
    const Local value = t.has(2) ? reshaped(t, real_operand(t, 2), {}) : Local::None;
    const Local padded = t.apply(OpCode::Pad, {real, t.sizes(paired_pads(t)), value});
    t.give(real == t.in(0) ? padded : stored_result(t, 0, padded));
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
    t.give(permuted(t, t.apply(OpCode::ReverseSequence, {permuted(t, t.in(0), order), t.in(1)}), back));
}

} // namespace

OperatorRows layout_operators() {
    return {
        {{"RESHAPE"}, OpCode::Reshape, reshape, {"data", optional_slot("shape")}},
        {{"SQUEEZE"}, OpCode::Squeeze, squeeze},
        {{"EXPAND_DIMS"}, OpCode::Unsqueeze, expand_dims, {"data", "axes"}},
        {{"TRANSPOSE"}, OpCode::Transpose, transpose, {"data", "perm"}},
        {{"SHAPE"}, OpCode::Shape, shape},
        {{"RANK"}, OpCode::Custom, rank},
        {{"RANGE"}, OpCode::Range, same_operator},
        {{"FILL"},
         OpCode::ConstantOfShape,
         [](Translation& t) {
             t.give(t.apply(OpCode::Expand, {t.in(1), t.in(0)}));
         }},
        {{"ZEROS_LIKE"}, OpCode::Custom, zeros_like},
        {{"BROADCAST_TO"}, OpCode::Expand, same_operator},
        {{"BROADCAST_ARGS"}, OpCode::Custom, broadcast_args},
        {{"TILE"}, OpCode::Tile, same_operator},
        {{"CONCATENATION"}, OpCode::Concat, concatenate, {variadic_slot("inputs")}},
        {{"SPLIT"}, OpCode::Split, split_evenly, {"axis", "data"}},
        {{"SPLIT_V"}, OpCode::Split, split_by_sizes, {"data", "split", "axis"}},
        {.types = {"PACK"},
         .meaning = pack_operands,
         .inputs = {variadic_slot("inputs")},
         .family = OpFamily::Data},
        {.types = {"UNPACK"}, .meaning = unpack_operand, .inputs = {"data"}, .family = OpFamily::Data},
        {{"PAD", "PADV2"}, OpCode::Pad, pad, {"data", "pads", optional_slot("value")}},
        {{"MIRROR_PAD"}, OpCode::Pad, mirror_pad, {"data", "pads"}},
        {{"REVERSE_V2"},
         OpCode::Custom,
         [](Translation& t) { t.give(reversed_along(t, t.in(0), t.numbers(t.in(1)))); }},
        {{"REVERSE_SEQUENCE"}, OpCode::ReverseSequence, reverse_sequence},
    };
}

} // namespace nodeglass::tflite
