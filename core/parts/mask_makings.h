// What a mask is made from, for those that look for a triangle or a band in it.
#pragma once

#include "core/parts/stream.h"

#include <unordered_map>

namespace nodeglass {

/// Along which alone of its last two axes a value varies.
enum class Varying : uint8_t { Rows, Columns, Otherwise };

Varying varying_axis(const Dims* shape);
/// As the positions of queries and of keys are, in either order.
bool is_row_and_column(const Stream& stream, ValueId a, ValueId b);
/// Whether its last two axes are equal and at least that long, and its numbers can be read.
bool is_readable_square(const Tensor& tensor, int64_t least_side);
/// An embedding of distances is a bias, and a size says nothing of elements.
std::vector<ValueId> makings_of(const Stream& stream, ValueId value);

/// `own(value)` of the mask and of all that it is made from, joined by `|=`. `known` keeps that for each value, so
/// that none is looked at twice.
template <class Found, class Own>
Found found_in_makings(const Stream& stream, ValueId mask, std::unordered_map<ValueId, Found>& known,
                       const Own& own) {
    for (std::vector<std::pair<ValueId, bool>> pending = {{mask, false}}; !pending.empty();) {
        const auto [value, is_returning] = pending.back();
        pending.pop_back();
        if (is_returning) {
            for (const ValueId read : makings_of(stream, value))
                known[value] |= known[read];
        } else if (value != ValueId::None && !known.contains(value)) {
            known[value] = own(value);
            pending.emplace_back(value, true);
            for (const ValueId read : makings_of(stream, value))
                pending.emplace_back(read, false);
        }
    }
    return known[mask];
}

} // namespace nodeglass
