#include "core/parts/mask_makings.h"

namespace nodeglass {

bool is_readable_square(const Tensor& tensor, int64_t least_side) {
    const Sizes& shape = tensor.shape();
    return shape.size() >= 2 && shape.back() >= least_side && shape.back() == shape[shape.size() - 2] &&
           tensor.available() && tensor.element_count() > 0 && Array::can_hold(tensor.dtype());
}

Varying varying_axis(const Dims* shape) {
    if (!shape || shape->empty())
        return Varying::Otherwise;
    const bool has_columns = (*shape)[-1] != 1;
    const bool has_rows = shape->size() > 1 && (*shape)[-2] != 1;
    if (has_columns == has_rows)
        return Varying::Otherwise;
    return has_columns ? Varying::Columns : Varying::Rows;
}

bool is_row_and_column(const Stream& stream, ValueId a, ValueId b) {
    // Either may have been repeated to the size of the square.
    const auto axis_of = [&stream](ValueId value) {
        for (int step = 0;
             step < Stream::kLongestWalk && is_among(stream.code(value), {OpCode::Tile, OpCode::Expand}); ++step)
            value = stream.operand(stream.producer(value), 0);
        return varying_axis(stream.shape(value));
    };
    const Varying first = axis_of(a);
    const Varying second = axis_of(b);
    return first != Varying::Otherwise && second != Varying::Otherwise && first != second;
}

std::vector<ValueId> makings_of(const Stream& stream, ValueId value) {
    const NodeId node = stream.producer(value);
    if (node == NodeId::None || is_among(stream.code(node), {OpCode::Shape, OpCode::Size}))
        return {};
    if (stream.code(node) == OpCode::Gather)
        return {stream.operand(node, 0)};
    std::vector<ValueId> makings = stream.node(node).inputs;
    std::erase_if(makings, [&stream](ValueId read) { return read == ValueId::None || stream.flows(read); });
    return makings;
}

} // namespace nodeglass
