// Cuts a tall component into columns. Its lines go from the foot of one, up a gutter, to the head of the next.
#include "core/layout/frame.h"

#include <cmath>

namespace nodeglass::layout {
namespace {

constexpr double kLaneGap = 8;
constexpr double kGutterMargin = 16;
constexpr size_t kMostLanes = 8;

/// The nets that pass from the row before into this one, the rightmost first.
std::vector<int> nets_into(const State& state, const Frame& frame, const Component& component, int row) {
    std::vector<int> nets = component.nets;
    std::erase_if(nets, [&](int at) { return row < frame.nets[at].first_row || row > frame.nets[at].end_row(); });
    const auto place = [&](int at) {
        const Net& net = frame.nets[at];
        if (row == net.first_row)
            return component.placement[state.boxes[net.source.box].vertex] + state.offset_of(net.source);
        return component.placement[net.first_vertex + row - 1 - net.first_row];
    };
    std::ranges::stable_sort(nets, std::greater(), place);
    return nets;
}

/// The first row of each column, and the end. Columns are few and even, and end where few lines pass.
std::vector<int> choose_breaks(const State& state, const Frame& frame, const Component& component) {
    constexpr double kCostOfLane = 0.2;
    constexpr double kCostOfExcess = 30;
    const int rows = component.rows;
    std::vector<double> cost(size_t(rows) + 1, HUGE_VAL);
    std::vector<int> start(size_t(rows) + 1);
    cost[0] = 0;
    // A box does not get a column to itself, but a tall frame may.
    const auto is_tall = [&](int row) {
        return 2 * (component.bands[row].bottom - component.bands[row].top) > state.request.longest_column;
    };
    for (int end = rows > 1 && is_tall(0) ? 1 : 2; end <= rows; ++end) {
        const size_t lanes = end == rows ? 0 : nets_into(state, frame, component, end).size();
        if ((end == rows - 1 && !is_tall(end)) || lanes > kMostLanes)
            continue;
        for (int first = 0; first < end; ++first) {
            const double share =
                (component.bands[end - 1].bottom - component.bands[first].top) / state.request.longest_column;
            const double total = cost[first] + 1 + share * share + kCostOfLane * double(lanes) +
                                 kCostOfExcess * std::max(share - 1, 0.0);
            if (total < cost[end]) {
                cost[end] = total;
                start[end] = first;
            }
        }
    }
    std::vector<int> breaks = {rows};
    while (breaks.front() > 0)
        breaks.insert(breaks.begin(), start[breaks.front()]);
    return breaks;
}

/// Moves the rows from `first` up to `end` so that they start at `corner`. Returns where they end.
Point move_rows(Component& component, int first, int end, Point corner) {
    std::vector<size_t> vertices;
    double left = HUGE_VAL;
    double right = -HUGE_VAL;
    for (size_t at = 0; at < component.placement.size(); ++at) {
        if (const Piece::Vertex& vertex = component.piece.vertices[at]; vertex.row >= first && vertex.row < end) {
            vertices.push_back(at);
            left = std::min(left, component.placement[at] - vertex.width / 2.0);
            right = std::max(right, component.placement[at] + vertex.width / 2.0);
        }
    }
    for (const size_t at : vertices)
        component.placement[at] += corner.x - left;
    const double shift = corner.y - component.bands[first].top;
    for (int row = first; row < end; ++row)
        component.bands[row] = {component.bands[row].top + shift, component.bands[row].bottom + shift};
    return {corner.x + right - left, component.bands[end - 1].bottom};
}

} // namespace

Point wrap(State& state, const Frame& frame, Component& component, Point size) {
    const auto is_split = [&frame](int net) { return frame.nets[net].twin >= 0; };
    if (size.y <= state.request.longest_column || std::ranges::any_of(component.nets, is_split))
        return size;
    const std::vector<int> breaks = choose_breaks(state, frame, component);
    std::vector<std::vector<int>> passing;
    for (size_t at = 1; at + 1 < breaks.size(); ++at)
        passing.push_back(nets_into(state, frame, component, breaks[at]));

    Point foot = move_rows(component, 0, breaks[1], {});
    size = foot;
    for (size_t at = 0; at < passing.size(); ++at) {
        double spread = 0;
        for (const int net : passing[at]) {
            component.turns.push_back({breaks[at + 1], net, foot.y + 2 * kTurnRoom + spread,
                                       foot.x + kGutterMargin + spread, kLaneGap + spread});
            spread += kLaneGap;
        }
        size.y = std::max(size.y, foot.y + 2 * kTurnRoom + spread);
        foot = move_rows(component, breaks[at + 1], breaks[at + 2],
                         {foot.x + 2 * kGutterMargin + spread, spread + 3 * kTurnRoom});
        size = {foot.x, std::max(size.y, foot.y)};
        state.has_turns = true;
    }
    return size;
}

} // namespace nodeglass::layout
