// Whether a mask lets each token see only its neighbours.
#pragma once

#include "core/parts/stream.h"

#include <cmath>
#include <unordered_map>

namespace nodeglass {

/// It looks at each node once, however many layers share a mask.
class SlidingWindows {
public:
    explicit SlidingWindows(const Stream& stream) : stream_(stream) {}

    /// Whether the mask has two edges along the diagonal, one of them well below it.
    bool has_window(ValueId mask);

private:
    /// Of the edges that a value is made from, each as its column less its row.
    struct Diagonals {
        double lowest = HUGE_VAL;
        double highest = -HUGE_VAL;

        void operator|=(const Diagonals& more);
    };

    Diagonals own_edges(ValueId value) const;
    Diagonals compared_edges(NodeId comparison) const;
    /// The sum of the constants that are added to these positions.
    double shift_of(ValueId positions) const;

    const Stream& stream_;
    std::unordered_map<ValueId, Diagonals> known_;
};

} // namespace nodeglass
