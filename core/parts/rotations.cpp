// Rotary position embeddings: pairs of channels that are turned by tables of sines and cosines.
#include "core/parts/survey.h"

#include <algorithm>

namespace nodeglass {
namespace {

using enum OpCode;

/// The activation of a product with a table. None for any other value.
ValueId turned_operand(const Stream& stream, ValueId value) {
    const NodeId product = stream.producer(stream.above(value, Passing::Glue));
    if (stream.code(product) != Mul)
        return ValueId::None;
    const bool has_table = !stream.number(stream.operand(product, 0)) && !stream.number(stream.operand(product, 1));
    return has_table ? stream.only_operand(product) : ValueId::None;
}

/// The value of which this is some of the channels. None if it is not such a part.
ValueId whole_of(const Stream& stream, ValueId half) {
    const NodeId cut = stream.producer(stream.above(half, Passing::Layout));
    if (!is_among(stream.code(cut), {Slice, Split, Gather}))
        return ValueId::None;
    return stream.above(stream.operand(cut, 0), Passing::Layout);
}

/// Whether it is the channels of `x` with their halves swapped, and one of them negated.
bool is_swapped(const Stream& stream, ValueId value, ValueId x) {
    const NodeId joining = stream.producer(stream.above(value, Passing::Layout));
    const std::vector<ValueId> halves = stream.operands(joining);
    if (stream.code(joining) != Concat || halves.size() != 2)
        return false;
    return std::ranges::any_of(halves, [&](ValueId half) {
        const NodeId negation = stream.producer(stream.above(half, Passing::Layout));
        const bool negates = stream.code(negation) == Neg || stream.code(negation) == Mul;
        return negates && whole_of(stream, stream.only_operand(negation)) == stream.above(x, Passing::Layout);
    });
}

/// x cos + swapped(x) sin. Gives x, or None.
ValueId rotated_by_sum(const Stream& stream, NodeId sum) {
    const ValueId first = turned_operand(stream, stream.operand(sum, 0));
    const ValueId second = turned_operand(stream, stream.operand(sum, 1));
    if (first == ValueId::None || second == ValueId::None)
        return ValueId::None;
    if (is_swapped(stream, second, first))
        return stream.above(first, Passing::Glue);
    return is_swapped(stream, first, second) ? stream.above(second, Passing::Glue) : ValueId::None;
}

/// (a cos − b sin, b cos + a sin), where a and b are halves of x. Gives x, or None.
ValueId rotated_by_halves(const Stream& stream, NodeId joining) {
    const std::vector<ValueId> halves = stream.operands(joining);
    if (halves.size() < 2)
        return ValueId::None;
    const NodeId difference = stream.producer(stream.above(halves[0], Passing::Layout));
    const NodeId sum = stream.producer(stream.above(halves[1], Passing::Layout));
    if (stream.code(difference) != Sub || stream.code(sum) != Add)
        return ValueId::None;
    const ValueId x = whole_of(stream, turned_operand(stream, stream.operand(sum, 0)));
    for (const NodeId node : {difference, sum})
        for (const size_t port : {0, 1})
            if (whole_of(stream, turned_operand(stream, stream.operand(node, port))) != x)
                return ValueId::None;
    return x;
}

ValueId rotated_value(const Stream& stream, NodeId node) {
    switch (stream.code(node)) {
    case RotaryEmbedding: return stream.operand(node, 0);
    case Add: return rotated_by_sum(stream, node);
    case Concat: return rotated_by_halves(stream, node);
    default: return ValueId::None;
    }
}

} // namespace

void find_rotations(Survey& survey) {
    for (const NodeId node : survey.stream.order())
        if (const ValueId x = rotated_value(survey.stream, node); x != ValueId::None)
            survey.add_between(
                {.kind = PartKind::Rope, .title = "RoPE", .input = x, .output = survey.stream.result(node)});
}

} // namespace nodeglass
