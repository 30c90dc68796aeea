// From placed pieces to the coordinates within a frame.
#include "core/layout/frame.h"

#include <cmath>

namespace nodeglass::layout {
namespace {

constexpr double kComponentGap = 12;
constexpr double kTitleRoom = 10;

double reach_of(const Placed& box) {
    return box.rect.h + (box.frame < 0 ? box.label.y : 0);
}

/// Sets the bands from 0, and moves the placement to start at 0. Returns the size.
Point set_bands(const State& state, Component& component) {
    constexpr double kGap = 24;
    constexpr double kBorderGap = 8;
    constexpr double kWidestGap = 110;
    const Piece& piece = component.piece;
    Placement& x = component.placement;
    double left = HUGE_VAL;
    double right = -HUGE_VAL;
    for (size_t vertex = 0; vertex < x.size(); ++vertex) {
        x[vertex] = std::round(x[vertex]);
        left = std::min(left, x[vertex] - piece.vertices[vertex].width / 2.0);
        right = std::max(right, x[vertex] + piece.vertices[vertex].width / 2.0);
    }
    for (double& centre : x)
        centre -= left;

    std::vector<double> height(size_t(component.rows));
    std::vector<double> sideways(size_t(component.rows));
    for (const int box : component.boxes)
        height[state.boxes[box].row] = std::max(height[state.boxes[box].row], reach_of(state.boxes[box]));
    for (const Piece::Segment& segment : piece.segments) {
        double& widest = sideways[piece.vertices[segment.to].row];
        widest =
            std::max(widest, std::abs(x[segment.from] + segment.from_offset - x[segment.to] - segment.to_offset));
    }
    component.bands.reserve(size_t(component.rows));
    double y = 0;
    for (int row = 0; row < component.rows; ++row) {
        // A line that goes far sideways needs more room to curve.
        const bool at_border = row == 1 || row == component.rows - 1;
        const double least = at_border && sideways[row] == 0 ? kBorderGap : kGap;
        y += row == 0 ? 0 : std::round(std::min(least + sideways[row] / 12, kWidestGap));
        component.bands.push_back({y, y + height[row]});
        y += height[row];
    }
    return {right - left, y};
}

bool crosses_border(const Frame& frame, const Component& component) {
    return std::ranges::any_of(component.nets,
                               [&](int net) { return frame.nets[net].enters() || frame.nets[net].leaves; });
}

/// Components with lines across the border stand in one row. The others fill shelves beside them.
std::vector<Point> pack(const Frame& frame, const std::vector<Point>& sizes, Point& whole) {
    std::vector<Point> corners(sizes.size());
    std::vector<size_t> free;
    double area = 0;
    Point next;
    for (size_t i = 0; i < sizes.size(); ++i) {
        if (crosses_border(frame, frame.components[i])) {
            corners[i] = next;
            next.x += sizes[i].x + kComponentGap;
        } else {
            free.push_back(i);
            area += (sizes[i].x + kComponentGap) * (sizes[i].y + kComponentGap);
        }
    }
    constexpr double kNarrowestShelf = 900;
    const double left = next.x;
    const double shelf = std::max(kNarrowestShelf, 1.5 * std::sqrt(area));
    double shelf_height = 0;
    for (const size_t i : free) {
        if (next.x > left && next.x + sizes[i].x > left + shelf && shelf_height < shelf) {
            next = {left, next.y + shelf_height + kComponentGap};
            shelf_height = 0;
        }
        corners[i] = next;
        next.x += sizes[i].x + kComponentGap;
        shelf_height = std::max(shelf_height, sizes[i].y);
    }
    for (size_t i = 0; i < sizes.size(); ++i)
        whole = {std::max(whole.x, corners[i].x + sizes[i].x), std::max(whole.y, corners[i].y + sizes[i].y)};
    return corners;
}

/// What must be added on the left so that the title fits between the lines that enter.
double room_for_title(const Frame& frame, const std::vector<Point>& corners, double width, double title) {
    std::vector<double> stops = {0, width};
    for (const Net& net : frame.nets)
        if (net.enters())
            stops.push_back(corners[net.component].x + frame.components[net.component].placement[net.first_vertex]);
    std::ranges::sort(stops);
    for (size_t i = 1; i < stops.size(); ++i)
        if (stops[i] - stops[i - 1] >= title + 2 * kTitleRoom)
            return 0;
    return std::ceil(title + 2 * kTitleRoom - stops[1]);
}

void place_component(State& state, Frame& frame, Component& component, Point corner, double frame_height) {
    for (Band& band : component.bands)
        band = {band.top + corner.y, band.bottom + corner.y};
    for (Turn& turn : component.turns)
        turn = {turn.row, turn.net, turn.foot + corner.y, turn.gutter + corner.x, turn.head + corner.y};
    component.bands.front().top = 0;
    component.bands.back().bottom = frame_height;

    // In a tall band, a box with lines on one side only keeps to that side.
    std::vector<bool> reads(component.boxes.size());
    std::vector<bool> is_read(component.boxes.size());
    for (const int at : component.nets) {
        Net& net = frame.nets[at];
        for (size_t i = 0; i < net.lane.size(); ++i)
            net.lane[i] = corner.x + component.placement[size_t(net.first_vertex) + i];
        if (!net.enters())
            is_read[state.boxes[net.source.box].vertex] = true;
        for (const Net::End target : net.targets)
            reads[state.boxes[target.box].vertex] = true;
    }
    for (const int at : component.boxes) {
        Placed& box = state.boxes[at];
        const Band& band = component.bands[box.row];
        const double spare = band.bottom - band.top - reach_of(box);
        box.rect.x = corner.x + component.placement[box.vertex] - box.rect.w / 2;
        box.rect.y = band.top + std::round(!reads[box.vertex] ? spare : !is_read[box.vertex] ? 0 : spare / 2);
    }
    component.piece = {};
    component.placement = {};
}

} // namespace

void assemble(State& state, Frame& frame) {
    constexpr double kPadding = 6;
    std::vector<Point> sizes;
    sizes.reserve(frame.components.size());
    for (Component& component : frame.components) {
        sizes.push_back(set_bands(state, component));
        if (state.request.longest_column > 0)
            sizes.back() = wrap(state, frame, component, sizes.back());
    }
    Point size;
    std::vector<Point> corners = pack(frame, sizes, size);

    // Left to right, the title runs along one side; the other gets as much room, so that the frame can be flipped.
    const Point title = frame.box < 0 ? Point() : state.boxes[frame.box].label;
    Point inset =
        state.request.left_right ? Point{std::max(title.x, kPadding), kPadding} : Point{kPadding, title.y};
    size = size + Point{2 * inset.x, inset.y + kPadding};
    for (Point& corner : corners)
        corner = corner + inset;
    double extra = 0;
    if (state.request.left_right)
        size.y = std::max(size.y, std::ceil(title.y + 2 * kTitleRoom));
    else if (frame.box >= 0)
        extra = room_for_title(frame, corners, size.x, title.x);
    size.x = 2 * std::ceil((size.x + extra) / 2);

    for (size_t i = 0; i < corners.size(); ++i)
        place_component(state, frame, frame.components[i], corners[i] + Point{extra, 0}, size.y);
    if (frame.box >= 0)
        state.boxes[frame.box].rect = {0, 0, size.x, size.y};
}

} // namespace nodeglass::layout
