#include "core/parts/sliding_windows.h"

#include "core/base/error.h"
#include "core/parts/mask_makings.h"

#include <algorithm>
#include <array>

namespace nodeglass {
namespace {

using enum OpCode;

/// Whether a stored mask treats the corner below the diagonal as it does the corner above, and unlike the diagonal.
bool hides_both_corners(const Tensor& tensor) {
    constexpr int64_t kSmallest = 4;
    const Sizes& shape = tensor.shape();
    if (!is_readable_square(tensor, kSmallest))
        return false;
    const int64_t last = shape.back() - 1;
    const auto at = [&](int64_t row, int64_t column) {
        std::array<double, 1> element{};
        tensor.read_doubles(uint64_t(row * shape.back() + column), element);
        return element[0];
    };
    const double seen = at(0, 0);
    const double hidden = at(0, last);
    // Unlike a table of biases, a band has the same two numbers all along.
    return seen != hidden && at(last, 0) == hidden && at(last, last) == seen && at(1, 0) == seen &&
           at(last, last - 1) == seen;
}

} // namespace

void SlidingWindows::Diagonals::operator|=(const Diagonals& more) {
    lowest = std::min(lowest, more.lowest);
    highest = std::max(highest, more.highest);
}

double SlidingWindows::shift_of(ValueId positions) const {
    double shift = 0;
    for (int step = 0; step < Stream::kLongestWalk; ++step) {
        const NodeId node = stream_.producer(positions);
        const OpCode code = stream_.code(node);
        if (!is_among(code, {Add, Sub, Cast, Identity, Reshape, Unsqueeze, Expand, Transpose}))
            break;
        if (code == Add || code == Sub)
            shift += (code == Add ? 1 : -1) * stream_.number(stream_.operand(node, 1)).value_or(0);
        positions = stream_.operand(node, 0);
    }
    return shift;
}

SlidingWindows::Diagonals SlidingWindows::compared_edges(NodeId comparison) const {
    const ValueId left = stream_.operand(comparison, 0);
    const ValueId right = stream_.operand(comparison, 1);
    if (const Varying axis = varying_axis(stream_.shape(left)); is_row_and_column(stream_, left, right)) {
        const double diagonal = (axis == Varying::Columns ? 1 : -1) * (shift_of(right) - shift_of(left));
        return {diagonal, diagonal};
    }
    // The distance between a row and a column, against a number.
    const bool is_absolute = stream_.code(left) == Abs;
    const NodeId distance = stream_.producer(is_absolute ? stream_.operand(stream_.producer(left), 0) : left);
    const std::optional<double> reach = stream_.number(right);
    const ValueId minuend = stream_.operand(distance, 0);
    if (!reach || stream_.code(distance) != Sub ||
        !is_row_and_column(stream_, minuend, stream_.operand(distance, 1)))
        return {};
    if (is_absolute)
        return {-*reach, *reach};
    const double diagonal = varying_axis(stream_.shape(minuend)) == Varying::Columns ? *reach : -*reach;
    return {diagonal, diagonal};
}

SlidingWindows::Diagonals SlidingWindows::own_edges(ValueId value) const {
    if (const std::optional<Tensor>& tensor = stream_.graph().value(value).tensor) {
        try {
            return hides_both_corners(*tensor) ? Diagonals{-double(tensor->shape().back()), 0} : Diagonals();
        } catch (const Error&) {
            return {};
        }
    }
    const NodeId node = stream_.producer(value);
    if (is_among(stream_.code(node), {Less, LessOrEqual, Greater, GreaterOrEqual}))
        return compared_edges(node);
    if (stream_.code(node) != Trilu)
        return {};
    // One that is computed is the causal edge, after a cache.
    const double diagonal = stream_.number(stream_.operand(node, 1)).value_or(0);
    return {diagonal, diagonal};
}

bool SlidingWindows::has_window(ValueId mask) {
    // An edge next to the diagonal only says whether a token sees itself.
    constexpr double kLeastReach = 2;
    const Diagonals edges =
        found_in_makings(stream_, mask, known_, [this](ValueId value) { return own_edges(value); });
    return edges.lowest <= -kLeastReach && edges.highest - edges.lowest >= kLeastReach;
}

} // namespace nodeglass
