// Lines through the lanes of every frame on their way, and the points where they meet their boxes.
#include "core/layout/frame.h"
#include "core/layout/spread.h"

#include <cmath>
#include <map>
#include <numeric>

namespace nodeglass::layout {
namespace {

/// From a frame's coordinates to the drawing's.
struct Transform {
    Point origin;
    double direction = 1;

    double x(double inner) const { return origin.x + direction * inner; }
    double y(double inner) const { return origin.y + inner; }
};

class Router {
public:
    explicit Router(const State& state)
        : state_(state), edges_(state.request.edges), transforms_(state.frames.size()) {}

    Layout run() {
        constexpr size_t kUsualPoints = 6;
        layout_.boxes.reserve(state_.boxes.size());
        layout_.labels.reserve(state_.boxes.size());
        layout_.first_point.reserve(edges_.size() + 1);
        layout_.points.reserve(kUsualPoints * edges_.size());
        place_boxes();
        for (size_t edge = 0; edge < edges_.size(); ++edge)
            trace(edge);
        for_each_box(&LayoutEdge::from, [this](int box, std::span<int> edges) { attach_sources(box, edges); });
        for_each_box(&LayoutEdge::to, [this](int box, std::span<int> edges) { attach_targets(box, edges); });
        finish();
        return std::move(layout_);
    }

private:
    void place_boxes() {
        for (int at = 0; at < int(state_.boxes.size()); ++at) {
            const Placed& box = state_.boxes[at];
            const Transform outer = transforms_[state_.frame_around(at)];
            const Rect rect{std::min(outer.x(box.rect.x), outer.x(box.rect.right())), outer.y(box.rect.y),
                            box.rect.w, box.rect.h};
            layout_.boxes.push_back(rect);
            layout_.labels.push_back({rect.centre().x + kLabelInset, rect.bottom()});
            if (box.frame < 0)
                continue;
            const double direction = box.flipped ? -outer.direction : outer.direction;
            transforms_[box.frame] = {{direction > 0 ? rect.x : rect.right(), rect.y}, direction};
            layout_.labels.back() = title_corner(box, rect);
        }
    }

    /// The first place from the left, but near the frame's first boxes, that no entering line runs through.
    Point title_corner(const Placed& box, const Rect& rect) const {
        constexpr double kRoom = 10;
        constexpr double kFarthest = 160;
        if (state_.request.left_right)
            return {rect.x, rect.y + kRoom};
        std::vector<double> stops = {rect.x, rect.right()};
        for (const Net& net : state_.frames[box.frame].nets)
            if (net.enters())
                stops.push_back(transforms_[box.frame].x(net.lane.front()));
        std::ranges::sort(stops);
        const double wanted = start_of_content(box) - kFarthest;
        double left = rect.x;
        for (size_t gap = 0; gap + 1 < stops.size(); ++gap) {
            const double last = stops[gap + 1] - box.label.x - 2 * kRoom;
            if (last < stops[gap])
                continue;
            left = std::clamp(wanted, stops[gap], last);
            if (last >= wanted)
                break;
        }
        return {left + kRoom, rect.y};
    }

    double start_of_content(const Placed& frame) const {
        double start = HUGE_VAL;
        for (const int child : state_.frames[frame.frame].children)
            if (const Placed& box = state_.boxes[child]; box.row == 1)
                start = std::min(
                    {start, transforms_[frame.frame].x(box.rect.x), transforms_[frame.frame].x(box.rect.right())});
        return start;
    }

    const Band& band_of(int box) const {
        const Placed& placed = state_.boxes[box];
        return state_.frames[state_.frame_around(box)].components[placed.component].bands[placed.row];
    }

    /// Straight stretches merge, but a path keeps two points of its own at either end, which attaching moves.
    void add(Point point) {
        std::vector<Point>& points = layout_.points;
        const size_t count = points.size();
        if (count >= layout_.first_point.back() + 4 && points[count - 1].x == point.x &&
            points[count - 2].x == point.x)
            points.back() = point;
        else
            points.push_back(point);
    }

    /// Where a column starts with this row, takes the line from the one before to `x` above it.
    void take_turn(int frame, const Net& net, int row, double x) {
        const Component& component = state_.frames[frame].components[net.component];
        const Transform transform = transforms_[frame];
        for (const Turn& turn : component.turns) {
            if (turn.row != row || &state_.frames[frame].nets[turn.net] != &net)
                continue;
            const Point from = layout_.points.back();
            const double gutter = transform.x(turn.gutter);
            layout_.points.insert(layout_.points.end(),
                                  {{from.x, from.y + kTurnRoom},
                                   {from.x, transform.y(turn.foot)},
                                   {gutter, transform.y(turn.foot)},
                                   {gutter, transform.y(turn.head)},
                                   {x, transform.y(turn.head)},
                                   {x, transform.y(component.bands[row].top) - 2 * kTurnRoom}});
        }
    }

    void follow_lane(int frame, const Net& net, int end_row) {
        const Transform transform = transforms_[frame];
        const std::vector<Band>& bands = state_.frames[frame].components[net.component].bands;
        for (int row = net.first_row; row < end_row; ++row) {
            const double x = transform.x(net.lane[size_t(row - net.first_row)]);
            take_turn(frame, net, row, x);
            add({x, transform.y(bands[row].top)});
            add({x, transform.y(bands[row].bottom)});
        }
    }

    const Net& net_to(int box, int frame, int net) const {
        const std::vector<Net>& nets = state_.frames[frame].nets;
        const int twin = nets[net].twin;
        return nets[twin >= 0 && std::ranges::count(nets[twin].targets, box, &Net::End::box) > 0 ? twin : net];
    }

    void trace(size_t edge) {
        const int target = edges_[edge].to;
        int box = edges_[edge].from;
        int frame = state_.frame_around(box);
        size_t hop = state_.first_hop[edge];
        add({layout_.boxes[box].centre().x, layout_.boxes[box].bottom()});

        entered_.assign(1, target);
        while (state_.frame_around(entered_.back()) != frame && state_.request.boxes[entered_.back()].parent >= 0)
            entered_.push_back(state_.request.boxes[entered_.back()].parent);
        const auto sibling = [&] {
            return std::ranges::find(entered_, frame, [&](int at) { return state_.frame_around(at); });
        };
        for (;; frame = state_.frame_around(box)) {
            add({layout_.points.back().x, transforms_[frame].y(band_of(box).bottom)});
            if (sibling() != entered_.end())
                break;
            const Net& net = state_.frames[frame].nets[state_.hops[hop++]];
            follow_lane(frame, net, net.end_row());
            box = state_.frames[frame].box;
        }
        for (entered_.erase(sibling() + 1, entered_.end());; entered_.pop_back()) {
            box = entered_.back();
            const Net& net = net_to(box, frame, state_.hops[hop++]);
            follow_lane(frame, net, state_.boxes[box].row);
            const int inner = state_.boxes[box].frame;
            const Point entry{box == target
                                  ? layout_.boxes[box].centre().x
                                  : transforms_[inner].x(state_.frames[inner].nets[state_.hops[hop]].lane.front()),
                              transforms_[frame].y(band_of(box).top)};
            take_turn(frame, net, state_.boxes[box].row, entry.x);
            if (box == target) {
                layout_.points.push_back(entry);
                break;
            }
            frame = inner;
            add(entry);
        }
        layout_.points.push_back({layout_.boxes[target].centre().x, layout_.boxes[target].y});
        layout_.first_point.push_back(layout_.points.size());
    }

    template <class Visit>
    void for_each_box(int LayoutEdge::*end, const Visit& visit) {
        std::vector<int> order(edges_.size());
        std::iota(order.begin(), order.end(), 0);
        const auto box_of = [&](int edge) { return edges_[edge].*end; };
        if (!std::ranges::is_sorted(order, {}, box_of))
            std::ranges::stable_sort(order, {}, box_of);
        for (size_t first = 0, last = 0; first < order.size(); first = last) {
            while (last < order.size() && edges_[order[last]].*end == edges_[order[first]].*end)
                ++last;
            if (last - first > 1)
                visit(edges_[order[first]].*end, std::span(order).subspan(first, last - first));
        }
    }

    Point* head_of(int edge) { return &layout_.points[layout_.first_point[edge]]; }
    Point* tail_of(int edge) { return &layout_.points[layout_.first_point[edge + 1] - 2]; }

    static double spacing_on(const Rect& rect, size_t ports) {
        constexpr double kCornerRoom = 20;
        return std::min(kPortSpacing, std::max(rect.w - kCornerRoom, 0.0) / double(std::max<size_t>(ports, 2) - 1));
    }

    /// The ports of a box are in the order of where their lines go, and those to one box in the order of its ports.
    void attach_sources(int box, std::span<int> edges) {
        struct Port {
            double sum = 0;
            int count = 0;
            int to_port = 0;
            double x = 0;
        };
        // One port stays in the middle.
        const auto is_by_first_port = [&](int edge) {
            return edges_[edge].from_port == edges_[edges[0]].from_port;
        };
        if (std::ranges::all_of(edges, is_by_first_port))
            return;
        std::map<int, Port> ports;
        for (const int edge : edges) {
            Port& port = ports[edges_[edge].from_port];
            port = {port.sum + head_of(edge)[2].x, port.count + 1, edges_[edge].to_port};
        }
        std::vector<Port*> order;
        order.reserve(ports.size());
        for (auto& [number, port] : ports)
            order.push_back(&port);
        std::ranges::stable_sort(
            order, {}, [](const Port* port) { return std::pair(port->sum / port->count, port->to_port); });
        const Rect& rect = layout_.boxes[box];
        const double spacing = spacing_on(rect, order.size());
        for (size_t i = 0; i < order.size(); ++i)
            order[i]->x = rect.centre().x + spacing * (double(i) - double(order.size() - 1) / 2);
        layout_.labels[box].x = order.back()->x + kLabelInset;
        for (const int edge : edges)
            head_of(edge)[0].x = head_of(edge)[1].x = ports[edges_[edge].from_port].x;
    }

    /// A line arrives as near as it can to where it comes from.
    void attach_targets(int box, std::span<int> edges) {
        const Rect& rect = layout_.boxes[box];
        const auto origin = [this](int edge) { return tail_of(edge)[-1].x; };
        std::ranges::stable_sort(edges, {},
                                 [&](int edge) { return std::pair(origin(edge), edges_[edge].to_port); });
        const double spacing = spacing_on(rect, edges.size());
        const double reach = std::max(rect.w / 4, spacing * double(edges.size() - 1) / 2);
        const double middle = rect.centre().x;
        std::vector<double> x;
        x.reserve(edges.size());
        for (const int edge : edges)
            x.push_back(std::clamp(origin(edge), middle - reach, middle + reach));
        spread(x, std::vector<double>(x.size(), spacing));

        std::map<int, std::vector<size_t>> parallel;
        for (size_t i = 0; i < edges.size(); ++i) {
            x[i] = std::clamp(x[i], middle - reach + spacing * double(i) - 1e-9,
                              middle + reach - spacing * double(x.size() - 1 - i) + 1e-9);
            parallel[edges_[edges[i]].from].push_back(i);
        }
        for (const auto& [source, slots] : parallel) {
            std::vector<size_t> by_port = slots;
            std::ranges::stable_sort(by_port, {}, [&](size_t i) { return edges_[edges[i]].to_port; });
            for (size_t i = 0; i < slots.size(); ++i)
                tail_of(edges[by_port[i]])[0].x = tail_of(edges[by_port[i]])[1].x = std::round(x[slots[i]] * 4) / 4;
        }
    }

    /// Puts the drawing at its margin, and turns it if it runs left to right.
    void finish() {
        Point least = layout_.boxes.empty() ? Point() : layout_.boxes[0].centre();
        Point most = least;
        const auto take_in = [&](Point from, Point to) {
            least = {std::min(least.x, from.x), std::min(least.y, from.y)};
            most = {std::max(most.x, to.x), std::max(most.y, to.y)};
        };
        for (size_t box = 0; box < layout_.boxes.size(); ++box) {
            const Rect& rect = layout_.boxes[box];
            take_in({rect.x, rect.y}, {rect.right(), rect.bottom()});
            if (const Point label = state_.boxes[box].label; label.x > 0)
                take_in(layout_.labels[box], layout_.labels[box] + label);
        }
        for (const Point point : layout_.points)
            take_in(point, point);
        const Rect bounds = Rect{least.x, least.y, most.x - least.x, most.y - least.y}.grown(kLayoutMargin);

        const bool turn = layout_.left_right = state_.request.left_right;
        const Point shift{-std::floor(bounds.x), -std::floor(bounds.y)};
        layout_.size = {std::ceil(bounds.w), std::ceil(bounds.h)};
        layout_.size = turn ? layout_.size.transposed() : layout_.size;
        for (Rect& rect : layout_.boxes)
            rect = turn ? rect.moved(shift).transposed() : rect.moved(shift);
        for (std::vector<Point>* points : {&layout_.points, &layout_.labels})
            for (Point& point : *points)
                point = turn ? (point + shift).transposed() : point + shift;
    }

    const State& state_;
    const std::vector<LayoutEdge>& edges_;
    std::vector<Transform> transforms_;
    /// The target of the edge being traced, then the frames around it.
    std::vector<int> entered_;
    Layout layout_;
};

} // namespace

Layout route(const State& state) {
    return Router(state).run();
}

} // namespace nodeglass::layout
