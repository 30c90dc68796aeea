// What the operands of attention that are no activations say: whether they hide the future.
#pragma once

#include "core/parts/sliding_windows.h"

#include <unordered_map>

namespace nodeglass {

/// Along which alone of its last two axes a value varies.
enum class Varying : uint8_t { Rows, Columns, Otherwise };

Varying varying_axis(const Dims* shape);
/// As the positions of queries and of keys are, in either order.
bool is_row_and_column(const Stream& stream, ValueId a, ValueId b);
/// What a mask is made from. An embedding of distances is a bias, and a size says nothing of elements.
std::vector<ValueId> makings_of(const Stream& stream, ValueId value);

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
