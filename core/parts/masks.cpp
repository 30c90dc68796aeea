#include "core/parts/masks.h"

#include "core/base/error.h"
#include "core/parts/mask_makings.h"

#include <algorithm>

namespace nodeglass {
namespace {

using enum OpCode;

/// Judged by its first rows: one number up to the diagonal, and another after it.
bool is_stored_triangle(const Tensor& tensor) {
    constexpr int64_t kSample = 8;
    const Sizes& shape = tensor.shape();
    if (!is_readable_square(tensor, 2))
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
    return found_in_makings(stream_, mask, causal_, [this](ValueId value) { return is_triangle(value); });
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
