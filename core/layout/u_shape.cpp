// The places and lines of a U. All lines but those along a limb run in the room between the two.
#include "core/layout/fit.h"
#include "core/layout/u_plan.h"

#include <cmath>
#include <map>

namespace nodeglass {
namespace {

using layout::Limb;
using layout::UPlan;

constexpr double kClearance = 24;
constexpr double kSkipGap = 12;
constexpr double kFramePadding = 10;
constexpr double kLabelInset = 5;

class UBuilder {
public:
    UBuilder(const LayoutRequest& request, UPlan plan) : request_(request), plan_(std::move(plan)) {
        layout_.turns = true;
        for (const LayoutBox& box : request.boxes)
            layout_.boxes.push_back({0, 0, 2 * std::ceil(box.size.x / 2), 2 * std::ceil(box.size.y / 2)});
        layout_.labels.resize(request.boxes.size());
    }

    Layout build() {
        place_across();
        place_down();
        fit_frames();
        for (const LayoutEdge& edge : request_.edges) {
            std::ranges::copy(path_of(edge), std::back_inserter(layout_.points));
            layout_.first_point.push_back(layout_.points.size());
        }
        move_to_margin();
        return std::move(layout_);
    }

private:
    Rect& rect(int box) { return layout_.boxes[box]; }
    Limb limb(int box) const { return plan_.limbs[box]; }
    bool is_along(const LayoutEdge& edge) const { return plan_.next[edge.from] == edge.to; }

    bool is_level(const LayoutEdge& edge) const {
        return std::ranges::any_of(plan_.levels, [&](const auto& level) {
            return plan_.left[level.first] == edge.from && plan_.right[level.second] == edge.to;
        });
    }

    /// How many frames are around the box and not around the other, which may be -1.
    int frames_apart(int box, int other) const {
        int count = 0;
        for (int frame = request_.boxes[box].parent; frame >= 0; frame = request_.boxes[frame].parent) {
            int around = other;
            while (around > frame)
                around = request_.boxes[around].parent;
            count += around == frame ? 0 : 1;
        }
        return count;
    }

    double half_width(const std::vector<int>& boxes) {
        double half = 0;
        for (const int box : boxes)
            half = std::max(half, std::max(rect(box).w / 2, kLabelInset + request_.boxes[box].label.x) +
                                      kFramePadding * frames_apart(box, -1));
        return std::ceil(half);
    }

    /// Returns where they end.
    double place_column(const std::vector<int>& boxes, double left) {
        const double half = half_width(boxes);
        for (const int box : boxes)
            rect(box).x = left + half - rect(box).w / 2;
        return left + 2 * half;
    }

    void place_across() {
        constexpr double kNarrowestMiddle = 90;
        const double start = place_column(plan_.left, 0);
        double x = start + kClearance;
        for (const LayoutEdge& edge : request_.edges)
            if (!is_along(edge) && !is_level(edge) && limb(edge.from) != Limb::Middle &&
                lanes_.try_emplace(edge.from, x).second)
                x += kSkipGap;
        for (const std::vector<int>& chain : plan_.feeders) {
            x = place_column(chain, x) + kSkipGap;
            lanes_[chain.back()] = rect(chain.back()).centre().x;
        }
        const double bottom_width = plan_.bottom < 0 ? 0 : rect(plan_.bottom).w;
        const double end = std::max({x + kClearance, start + kNarrowestMiddle, start + bottom_width});
        place_column(plan_.right, end);
        if (plan_.bottom >= 0)
            rect(plan_.bottom).x = std::round((start + end - bottom_width) / 2);
    }

    double gap_between(int upper, int lower) const {
        constexpr double kTitleRoom = 28;
        const int source = limb(upper) == Limb::Right ? lower : upper;
        return kClearance + request_.boxes[source].label.y + kFramePadding * frames_apart(upper, lower) +
               kTitleRoom * frames_apart(lower, upper);
    }

    bool has_side_lines(int box) const {
        return std::ranges::any_of(request_.edges, [&](const LayoutEdge& edge) {
            return !is_along(edge) && (edge.from == box || edge.to == box);
        });
    }

    /// Puts those from `first` up to `end` each below the one before. Lines to the middle start below `clear`.
    void stack(const std::vector<int>& boxes, size_t first, size_t end, double clear) {
        for (size_t at = first; at < end; ++at) {
            const double top = at == 0 ? 0 : rect(boxes[at - 1]).bottom() + gap_between(boxes[at - 1], boxes[at]);
            rect(boxes[at]).y = has_side_lines(boxes[at]) ? std::max(top, clear) : top;
        }
    }

    void place_down() {
        double clear = 0;
        for (const std::vector<int>& chain : plan_.feeders) {
            stack(chain, 0, chain.size(), 0);
            clear = std::max(clear, rect(chain.back()).bottom() + kClearance);
        }
        std::pair<size_t, size_t> placed;
        for (const auto& [left, right] : plan_.levels) {
            stack(plan_.left, placed.first, left + 1, clear);
            stack(plan_.right, placed.second, right + 1, clear);
            const double middle = std::max(rect(plan_.left[left]).centre().y, rect(plan_.right[right]).centre().y);
            for (const int box : {plan_.left[left], plan_.right[right]})
                rect(box).y = middle - rect(box).h / 2;
            placed = {left + 1, right + 1};
        }
        stack(plan_.left, placed.first, plan_.left.size(), clear);
        stack(plan_.right, placed.second, plan_.right.size(), clear);
        for (const int last : {plan_.left.back(), plan_.right.back()})
            floor_ = std::max(floor_, rect(last).bottom() + request_.boxes[last].label.y +
                                          kFramePadding * frames_apart(last, -1) + kClearance);
        if (plan_.bottom >= 0)
            rect(plan_.bottom).y = floor_ + kClearance;
    }

    /// A frame grows outwards until its title clears the line along the limb.
    void fit_frames() {
        std::vector<std::optional<Rect>> contents(request_.boxes.size());
        for (int box = int(contents.size()) - 1; box >= 0; --box) {
            const Point label = request_.boxes[box].label;
            Rect& own = rect(box);
            Point& corner = layout_.labels[box];
            if (const std::optional<Rect>& inner = contents[box]) {
                const bool is_left = limb(box) == Limb::Left;
                const double line = rect((is_left ? plan_.left : plan_.right).front()).centre().x;
                own = inner->grown(kFramePadding).united({inner->x, inner->y - label.y, 0, 0});
                corner = {is_left ? std::min(own.x, line - label.x - 2 * kFramePadding) + kFramePadding
                                  : std::max(own.right() - label.x - kFramePadding, line + kFramePadding),
                          own.y};
                own = own.united({corner.x - kFramePadding, corner.y, label.x + 2 * kFramePadding, 0});
            } else if (limb(box) == Limb::Bottom) {
                corner = {own.right() + kLabelInset, own.centre().y};
            } else {
                corner = {own.centre().x + kLabelInset,
                          limb(box) == Limb::Right ? own.y - label.y - 2 : own.bottom()};
            }
            if (const int parent = request_.boxes[box].parent; parent >= 0)
                contents[parent] =
                    contents[parent].value_or(own).united(own).united({corner.x, corner.y, label.x, label.y});
        }
    }

    /// Where a line of `source` meets the inner side of a box. The left limb takes the upper half and the right one
    /// the lower, so that two such lines never run into each other.
    Point side_of(int box, int source) {
        constexpr double kSpacing = 9;
        std::vector<int>& sources = ports_[box];
        if (std::ranges::count(sources, source) == 0)
            sources.push_back(source);
        const Rect& own = rect(box);
        const double offset =
            std::min(kSpacing * double(std::ranges::find(sources, source) - sources.begin() + 1), own.h / 2 - 4);
        if (limb(box) == Limb::Left)
            return {own.right(), own.centre().y - offset};
        return {own.x, own.centre().y + offset};
    }

    std::vector<Point> path_along(const Rect& from, const Rect& to, const LayoutEdge& edge) const {
        const Point start = from.centre();
        const Point end = to.centre();
        if (limb(edge.to) == Limb::Bottom)
            return {{start.x, from.bottom()}, {start.x, end.y}, {to.x, end.y}};
        if (limb(edge.from) == Limb::Bottom)
            return {{from.right(), start.y}, {end.x, start.y}, {end.x, to.bottom()}};
        if (limb(edge.from) == Limb::Right)
            return {{start.x, from.y}, {end.x, to.bottom()}};
        if (limb(edge.to) == Limb::Right)
            return {{start.x, from.bottom()}, {start.x, floor_}, {end.x, floor_}, {end.x, to.bottom()}};
        return {{start.x, from.bottom()}, {end.x, to.y}};
    }

    std::vector<Point> path_of(const LayoutEdge& edge) {
        const Rect from = rect(edge.from);
        const Rect to = rect(edge.to);
        if (is_along(edge))
            return path_along(from, to, edge);
        if (is_level(edge))
            return {{from.right(), from.centre().y}, {to.x, to.centre().y}};
        const double lane = lanes_.at(edge.from);
        std::vector<Point> path = {{lane, from.bottom()}};
        if (limb(edge.from) != Limb::Middle) {
            const Point start = side_of(edge.from, edge.from);
            path = {start, {lane, start.y}};
        }
        if (limb(edge.to) == Limb::Bottom) {
            path.insert(path.end(), {{lane, floor_ - kSkipGap},
                                     {std::clamp(lane, to.x + kSkipGap, to.right() - kSkipGap), to.y}});
        } else {
            const Point end = side_of(edge.to, edge.from);
            path.insert(path.end(), {{lane, end.y}, end});
        }
        return path;
    }

    void move_to_margin() {
        Rect bounds = rect(plan_.left.front()).united({0, floor_, 0, 0});
        for (size_t box = 0; box < layout_.boxes.size(); ++box) {
            const Point label = request_.boxes[box].label;
            bounds = bounds.united(layout_.boxes[box])
                         .united({layout_.labels[box].x, layout_.labels[box].y, label.x, label.y});
        }
        layout_.move_to(bounds.grown(kLayoutMargin));
    }

    const LayoutRequest& request_;
    UPlan plan_;
    Layout layout_;
    /// By source: where its lines run down the middle.
    std::map<int, double> lanes_;
    /// By box: the sources whose lines meet its side.
    std::map<int, std::vector<int>> ports_;
    /// Below both limbs.
    double floor_ = 0;
};

} // namespace

std::optional<Layout> lay_out_as_u(const LayoutRequest& request) {
    std::optional<UPlan> plan = layout::plan_u(request);
    if (!plan)
        return std::nullopt;
    return UBuilder(request, std::move(*plan)).build();
}

} // namespace nodeglass
