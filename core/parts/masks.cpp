#include "core/parts/masks.h"

#include "core/base/error.h"

#include <algorithm>

namespace nodeglass {
namespace {

using enum OpCode;

/// Judged by its first rows: one number up to the diagonal, and another after it.
bool is_stored_triangle(const Tensor& tensor) {
    constexpr int64_t kSample = 8;
    const Sizes& shape = tensor.shape();
    if (shape.size() < 2 || shape.back() < 2 || shape.back() != shape[shape.size() - 2] || !tensor.available() ||
        tensor.element_count() == 0 || !Array::can_hold(tensor.dtype()))
        return false;
    const int64_t count = std::min(kSample, shape.back());
    std::vector<double> row(static_cast<size_t>(count));
    std::optional<std::pair<double, double>> sides;
    for (int64_t at = 0; at < count; ++at) {
        tensor.read_doubles(uint64_t(at * shape.back()), row);
        if (!sides)
            sides = {row[0], row[1]};
        for (int64_t column = 0; column < count; ++column)
            if (row[size_t(column)] != (column <= at ? sides->first : sides->second))
                return false;
    }
    return sides && sides->first != sides->second;
}

} // namespace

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
    const Varying first = varying_axis(stream.shape(a));
    const Varying second = varying_axis(stream.shape(b));
    return first != Varying::Otherwise && second != Varying::Otherwise && first != second;
}

std::vector<ValueId> makings_of(const Stream& stream, ValueId value) {
    const NodeId node = stream.producer(value);
    if (node == NodeId::None || is_among(stream.code(node), {OpCode::Shape, Size}))
        return {};
    if (stream.code(node) == Gather)
        return {stream.operand(node, 0)};
    std::vector<ValueId> makings = stream.node(node).inputs;
    std::erase_if(makings, [&stream](ValueId read) { return read == ValueId::None || stream.flows(read); });
    return makings;
}

bool Masks::is_triangle(ValueId value) const {
    if (const std::optional<Tensor>& tensor = stream_.graph().value(value).tensor) {
        try {
            return is_stored_triangle(*tensor);
        } catch (const Error&) {
            return false;
        }
    }
    const NodeId node = stream_.producer(value);
    if (!is_among(stream_.code(node), {Less, LessOrEqual, Greater, GreaterOrEqual}))
        return stream_.code(node) == Trilu;
    return is_row_and_column(stream_, stream_.operand(node, 0), stream_.operand(node, 1));
}

bool Masks::is_causal(ValueId mask) {
    for (std::vector<std::pair<ValueId, bool>> pending = {{mask, false}}; !pending.empty();) {
        const auto [value, is_returning] = pending.back();
        pending.pop_back();
        if (is_returning) {
            causal_[value] =
                std::ranges::any_of(makings_of(stream_, value), [this](ValueId read) { return causal_[read]; });
        } else if (value != ValueId::None && !causal_.contains(value) && !(causal_[value] = is_triangle(value))) {
            pending.emplace_back(value, true);
            for (const ValueId read : makings_of(stream_, value))
                pending.emplace_back(read, false);
        }
    }
    return causal_[mask];
}

std::vector<NodeId> Masks::take_nodes(ValueId mask) {
    std::vector<NodeId> nodes;
    for (std::vector<ValueId> pending = {mask}; !pending.empty();) {
        const ValueId value = pending.back();
        pending.pop_back();
        const NodeId node = stream_.producer(value);
        if (node == NodeId::None || stream_.node(node).is_input() || stream_.graph().value(value).tensor ||
            is_taken_[index(node)] || !(stream_.is_index(value) || is_causal(value)))
            continue;
        is_taken_[index(node)] = true;
        nodes.push_back(node);
        std::ranges::copy(makings_of(stream_, value), std::back_inserter(pending));
    }
    return nodes;
}

} // namespace nodeglass
