// A component as a piece: a vertex for each child, and for each row of each lane.
#include "core/layout/crossings.h"
#include "core/layout/frame.h"

#include <cmath>

namespace nodeglass::layout {
namespace {

// A lane should not waver, and the way through the boxes should be straighter than a skip around them.
constexpr int kAlongLane = 12;
constexpr int kBetweenBoxes = 4;
constexpr int kOntoLane = 1;
constexpr int kHeaviestPull = 200;

int width_of(const Placed& box) {
    constexpr double kSideRoom = 12;
    double width = box.rect.w;
    if (box.frame < 0 && box.label.x > 0)
        width = std::max(width, (box.ports - 1) * kPortSpacing + 2 * (kLabelInset + box.label.x));
    return 2 * int(std::ceil((width + kSideRoom) / 2));
}

/// Of the segments between two rows: the pairs that cross and have an end at `vertex`.
int64_t crossings_at(const Component& component, const std::vector<int>& gap, int vertex) {
    constexpr int64_t kFewSegments = 64;
    const auto ends = [&component](const Piece::Segment& s) {
        return Point{component.placement[s.from] + s.from_offset, component.placement[s.to] + s.to_offset};
    };
    const auto touches = [vertex](const Piece::Segment& s) { return s.from == vertex || s.to == vertex; };
    const auto is_own = [&](int at) { return touches(component.piece.segments[at]); };
    if (std::ranges::count_if(gap, is_own) > kFewSegments) {
        std::vector<std::pair<double, double>> all;
        std::vector<std::pair<double, double>> others;
        for (const int at : gap) {
            const Point line = ends(component.piece.segments[at]);
            all.emplace_back(line.x, line.y);
            if (!is_own(at))
                others.push_back(all.back());
        }
        return count_crossings(std::move(all)) - count_crossings(std::move(others));
    }
    int64_t crossings = 0;
    for (const int own : gap) {
        const Piece::Segment& segment = component.piece.segments[own];
        if (!touches(segment))
            continue;
        for (const int at : gap) {
            const Piece::Segment& other = component.piece.segments[at];
            const Point apart = ends(segment) - ends(other);
            crossings += apart.x * apart.y < 0 && (at > own || !touches(other)) ? 1 : 0;
        }
    }
    return crossings;
}

/// Between two layers, their inputs, outputs and stubs would outweigh the one edge that joins them, and turn a
/// stack into a staircase. So that edge counts as much as all of those.
void outweigh_leaves(Piece& piece, int boxes) {
    struct Pull {
        int degree = 0;
        int from_above = 0;
        int from_below = 0;
    };
    std::vector<Pull> pulls(piece.vertices.size());
    for (const Piece::Segment& segment : piece.segments) {
        ++pulls[segment.from].degree;
        ++pulls[segment.to].degree;
    }
    const auto is_leaf = [&](int vertex) { return vertex < boxes && pulls[vertex].degree == 1; };
    for (const Piece::Segment& segment : piece.segments) {
        pulls[segment.to].from_above += is_leaf(segment.from) ? segment.weight : 0;
        pulls[segment.from].from_below += is_leaf(segment.to) ? segment.weight : 0;
    }
    for (Piece::Segment& segment : piece.segments)
        if (const int pull = pulls[segment.from].from_below + pulls[segment.to].from_above;
            pull >= kBetweenBoxes && segment.weight == kBetweenBoxes && !is_leaf(segment.from) &&
            !is_leaf(segment.to))
            segment.weight += std::min(pull, kHeaviestPull);
}

/// Equal frames that are entered and left far apart would drift sideways, so a tie holds their centres in line.
void stack_equal_frames(const State& state, Component& component) {
    constexpr int kLeastDrift = 100;
    Piece& piece = component.piece;
    const auto is_frame = [&](int vertex) {
        return vertex < int(component.boxes.size()) && state.boxes[component.boxes[vertex]].frame >= 0;
    };
    std::vector<bool> is_tied(component.boxes.size());
    for (size_t at = 0, count = piece.segments.size(); at < count; ++at)
        if (const Piece::Segment segment = piece.segments[at];
            is_frame(segment.from) && is_frame(segment.to) && !is_tied[segment.to] &&
            piece.vertices[segment.from].width == piece.vertices[segment.to].width &&
            std::abs(segment.from_offset - segment.to_offset) > kLeastDrift) {
            is_tied[segment.to] = true;
            piece.segments.push_back({segment.from, segment.to, 0, 0, kHeaviestPull});
        }
}

} // namespace

void make_piece(State& state, Frame& frame, Component& component) {
    constexpr int kLaneWidth = 2;
    Piece& piece = component.piece;
    piece = {};
    piece.vertices.reserve(component.boxes.size() + 2);
    piece.segments.reserve(component.nets.size() + 1);
    for (const int box : component.boxes)
        piece.vertices.push_back({state.boxes[box].row, width_of(state.boxes[box])});
    for (const int at : component.nets) {
        Net& net = frame.nets[at];
        net.first_vertex = int(piece.vertices.size());
        const auto join = [&](int row, int to, double to_offset, int weight) {
            const bool from_box = row == net.first_row;
            piece.segments.push_back(
                {from_box ? state.boxes[net.source.box].vertex : net.first_vertex + row - 1 - net.first_row, to,
                 from_box ? int(state.offset_of(net.source)) : 0, int(to_offset), weight});
        };
        for (int i = 0; i < int(net.lane.size()); ++i) {
            const int row = net.first_row + i;
            piece.vertices.push_back({row, kLaneWidth});
            if (row > 0)
                join(row, net.first_vertex + i, 0,
                     i > 0                       ? kAlongLane
                     : row == component.rows - 1 ? kBetweenBoxes
                                                 : kOntoLane);
        }
        for (const Net::End target : net.targets) {
            const Placed& box = state.boxes[target.box];
            join(box.row, box.vertex, state.offset_of(target),
                 box.row == std::max(net.first_row, 1) ? kBetweenBoxes : kOntoLane);
        }
    }
    // The entry of a skip goes with the box that it feeds first, not with its lane.
    for (Piece::Segment& segment : piece.segments)
        if (piece.vertices[segment.from].row == 0 && segment.weight == kAlongLane)
            segment.weight = kOntoLane;
    outweigh_leaves(piece, int(component.boxes.size()));
    stack_equal_frames(state, component);
}

bool flip_frames(State& state, Component& component) {
    if (std::ranges::none_of(component.boxes, [&](int box) { return state.boxes[box].frame >= 0; }))
        return false;
    std::vector<Piece::Segment>& segments = component.piece.segments;
    std::vector<std::vector<int>> into(size_t(component.rows) + 1);
    for (int at = 0; at < int(segments.size()); ++at)
        into[component.piece.vertices[segments[at].to].row].push_back(at);
    std::vector<int> frames = component.boxes;
    std::erase_if(frames, [&](int box) { return state.boxes[box].frame < 0; });
    std::ranges::stable_sort(frames, {}, [&](int box) { return state.boxes[box].row; });

    const auto flip = [&](Placed& box) {
        box.flipped = !box.flipped;
        for (const int at : into[box.row])
            segments[at].to_offset *= segments[at].to == box.vertex ? -1 : 1;
        for (const int at : into[box.row + 1])
            segments[at].from_offset *= segments[at].from == box.vertex ? -1 : 1;
    };
    // On a tie, crossings above count more: those below may yet go when the next frame flips.
    const auto cost = [&](const Placed& box) {
        const int64_t above = crossings_at(component, into[box.row], box.vertex);
        return std::pair(above + crossings_at(component, into[box.row + 1], box.vertex), above);
    };
    bool changed = false;
    for (const int frame : frames) {
        Placed& box = state.boxes[frame];
        const std::pair<int64_t, int64_t> before = cost(box);
        if (before.first == 0)
            continue;
        flip(box);
        if (cost(box) < before)
            changed = true;
        else
            flip(box);
    }
    return changed;
}

} // namespace nodeglass::layout
