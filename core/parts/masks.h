// What the operands of attention that are no activations say: whether they hide the future.
#pragma once

#include "core/parts/sliding_windows.h"

#include <unordered_map>

namespace nodeglass {

/// It looks at each node once, however many layers share a mask.
class Masks {
public:
    explicit Masks(const Stream& stream) : stream_(stream) {}

    /// Whether the value is made from a triangle.
    bool is_causal(ValueId mask);
    bool has_window(ValueId mask) { return windows_.has_window(mask); }
    /// The nodes that make it of the graph's integer inputs or of a triangle, without those given before.
    std::vector<NodeId> take_nodes(ValueId mask);

private:
    bool is_triangle(ValueId value) const;

    const Stream& stream_;
    SlidingWindows windows_{stream_};
    std::unordered_map<ValueId, bool> causal_;
    std::vector<bool> is_taken_ = std::vector<bool>(stream_.graph().node_count());
};

} // namespace nodeglass
