#include "core/view/view.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/outline/spare_folds.h"
#include "core/view/lines.h"

#include <algorithm>

namespace nodeglass {
namespace {

/// With more inputs or outputs than this, each is drawn beside its node and not at the model's border.
constexpr size_t kMostAtBorder = 8;

/// The items of a neighbourhood. A node with thousands of readers shows some, and a marker for the rest.
class Neighbourhood {
public:
    Neighbourhood(const Flow& flow, const Focus& focus) : flow_(flow), shown_(flow.items().size()) {
        const std::optional<NodeId> centre = flow.graph().find_node(focus.node);
        if (!centre)
            throw InvalidArgumentError(cat("no node is named ", quote(focus.node)));
        shown_[flow.item_of(*centre)] = true;
        for (const Direction direction : {Direction::Upstream, Direction::Downstream})
            if (focus.direction == direction || focus.direction == Direction::Both)
                walk(flow.item_of(*centre), direction, focus.hops);
        for (const Focus::Expansion& expansion : focus.expansions)
            if (const std::optional<NodeId> node = flow.graph().find_node(expansion.node))
                expand(flow.item_of(*node), expansion.direction);
    }

    std::vector<bool> finish() {
        for (const Link& link : flow_.links()) {
            if (flow_.items()[link.to].kind == ItemKind::Output && shown_[link.from])
                shown_[link.to] = true;
            if (flow_.items()[link.from].kind == ItemKind::Capture && shown_[link.to])
                shown_[link.from] = true;
        }
        return std::move(shown_);
    }

    bool is_cut_short = false;

private:
    template <class Visit>
    void for_each_neighbour(int item, Direction direction, const Visit& visit) const {
        for (const NodeId own : flow_.nodes_of(item)) {
            // A hidden reader of sizes is in the box of a node that no line leads to.
            const auto visit_drawn = [&](NodeId other) {
                const NodeId reader = direction == Direction::Upstream ? own : other;
                if (flow_.noise_of(reader) == Noise::None)
                    visit(flow_.item_of(other));
            };
            const auto visit_source = [&](NodeId source) {
                if (flow_.noise_of(source) == Noise::None || hands_on(flow_.noise_of(source)))
                    visit_drawn(source);
            };
            if (direction == Direction::Upstream)
                flow_.graph().for_each_producer(own, visit_source);
            else if (flow_.noise_of(own) == Noise::None || hands_on(flow_.noise_of(own)))
                flow_.graph().for_each_consumer(own, visit_drawn);
        }
    }

    void walk(int centre, Direction direction, int hops) {
        std::vector<bool> seen(shown_.size());
        std::vector<int> reached = {centre};
        seen[centre] = true;
        size_t begin = 0;
        for (int hop = 0; hop < hops && begin < reached.size(); ++hop) {
            const size_t end = reached.size();
            for (; begin < end; ++begin)
                for_each_neighbour(reached[begin], direction, [&](int item) {
                    if (!seen[item])
                        reached.push_back(item);
                    seen[item] = true;
                });
            // Too many to lay out in one piece: take fewer hops, and of one hop only the first.
            if (reached.size() > kLargestNeighbourhood) {
                is_cut_short = true;
                if (hop == 0)
                    expand(centre, direction);
                return;
            }
            for (const int item : std::span(reached).subspan(end))
                shown_[item] = true;
        }
    }

    void expand(int from, Direction direction) {
        constexpr size_t kMostAtOnce = 100;
        size_t added = 0;
        if (shown_[from])
            for_each_neighbour(from, direction, [&](int item) {
                if (!shown_[item] && added++ < kMostAtOnce)
                    shown_[item] = true;
            });
    }

    const Flow& flow_;
    std::vector<bool> shown_;
};

class BoxBuilder {
public:
    BoxBuilder(View& view, const ViewSpec& spec)
        : view_(view), outline_(*view.outline), flow_(outline_.flow()), spec_(spec) {
        view_.box_of_item.assign(flow_.items().size(), -1);
        view_.box_of_scope.assign(outline_.scope_count(), -1);
    }

    void add_focus(const Focus& focus) {
        Neighbourhood neighbourhood(flow_, focus);
        const std::vector<bool> shown = neighbourhood.finish();
        view_.is_focused = true;
        view_.is_cut_short = neighbourhood.is_cut_short;
        for (int item = 0; item < int(shown.size()); ++item)
            if (shown[item])
                add_item(item, -1);
    }

    void add_scopes() {
        const int root = spec_.scope.empty() ? 0 : restrict_to(outline_.items_under(spec_.scope));
        top_depth_ = outline_.scope(root).depth;
        add_members(root, -1);
        for (const bool outputs : {false, true}) {
            std::vector<int> items = border_items_;
            std::erase_if(items,
                          [&](int item) { return (flow_.items()[item].kind == ItemKind::Output) != outputs; });
            for (const int item : items)
                add_item(item, items.size() > kMostAtBorder ? frame_of_neighbours(item) : -1);
        }
    }

private:
    /// Returns the innermost scope that holds the items.
    int restrict_to(const std::vector<int>& items) {
        shown_.resize(flow_.items().size());
        int root = items.empty() ? 0 : outline_.parent_of(Member::item(items[0]));
        for (const int item : items) {
            shown_[item] = true;
            while (!outline_.holds(root, item))
                root = outline_.scope(root).parent;
        }
        return root;
    }

    size_t count_shown(std::span<const int> items) const {
        return shown_.empty() ? items.size()
                              : size_t(std::ranges::count_if(items, [&](int item) { return shown_[item]; }));
    }

    bool is_open(const Scope& scope) const {
        if (const auto chosen = spec_.opened.find(scope.key); chosen != spec_.opened.end())
            return chosen->second;
        // A block that the user has opened stays in sight, also when another stands for its stack.
        const auto was_opened = [this](Member member) {
            const auto chosen =
                member.is_scope() ? spec_.opened.find(outline_.scope(member.index()).key) : spec_.opened.end();
            return chosen != spec_.opened.end() && chosen->second;
        };
        return scope.opens_at(spec_.depth, top_depth_) ||
               (scope.kind == ScopeKind::Rest && std::ranges::any_of(scope.members, was_opened));
    }

    int add_box(BoxKind kind, int parent, Member member) {
        view_.boxes.push_back({kind, parent, member});
        return int(view_.boxes.size()) - 1;
    }

    void add_item(int item, int parent) {
        const ItemKind kind = flow_.items()[item].kind;
        const BoxKind shape = kind == ItemKind::Operator ? BoxKind::Node
                              : kind == ItemKind::Output ? BoxKind::Output
                                                         : BoxKind::Input;
        view_.box_of_item[item] = add_box(shape, parent, Member::item(item));
    }

    // Recurses over open scopes, whose nesting is limited.
    void add_members(int scope, int frame) {
        for (const Member member : outline_.scope(scope).members) {
            const int at = member.index();
            const std::span<const int> items = member.is_scope() ? outline_.items_of(at) : std::span(&at, 1);
            const size_t shown = count_shown(items);
            if (shown == 0)
                continue;
            if (!member.is_scope() && flow_.items()[at].kind != ItemKind::Operator) {
                border_items_.push_back(at);
            } else if (!member.is_scope()) {
                add_item(at, frame);
            } else if (shown == items.size() && !is_open(outline_.scope(at))) {
                view_.box_of_scope[at] = add_box(BoxKind::Folded, frame, member);
                for (const int item : items)
                    view_.box_of_item[item] = view_.box_of_scope[at];
            } else if (outline_.scope(at).has_frame()) {
                view_.box_of_scope[at] = add_box(BoxKind::Frame, frame, member);
                add_members(at, view_.box_of_scope[at]);
            } else {
                add_members(at, frame);
            }
        }
    }

    int frame_of_neighbours(int item) const {
        std::optional<int> common;
        for (const std::span<const int> side :
             {flow_.digraph().predecessors(item), flow_.digraph().successors(item)})
            for (const int neighbour : side)
                if (const int box = view_.box_of_item[neighbour]; box >= 0)
                    common = common_frame(view_, common.value_or(view_.boxes[box].parent), view_.boxes[box].parent);
        return common.value_or(-1);
    }

    View& view_;
    const Outline& outline_;
    const Flow& flow_;
    const ViewSpec& spec_;
    /// Empty when all are.
    std::vector<bool> shown_;
    std::vector<int> border_items_;
    int top_depth_ = 0;
};

} // namespace

int View::box_of(Member member) const {
    if (!member.is_scope())
        return box_of_item[member.index()];
    if (box_of_scope[member.index()] >= 0)
        return box_of_scope[member.index()];
    const std::span<const int> items = outline->items_of(member.index());
    return items.empty() ? -1 : box_of_item[items.front()];
}

std::vector<NodeId> View::nodes_of(int box) const {
    const Box& shown = boxes[box];
    if (shown.kind == BoxKind::Frame || shown.kind == BoxKind::Stub)
        return {};
    const int at = shown.member.index();
    std::vector<NodeId> nodes;
    for (const int item : shown.member.is_scope() ? outline->items_of(at) : std::span(&at, 1))
        for (const NodeId node : outline->flow().nodes_of(item))
            nodes.push_back(node);
    return nodes;
}

OutlinePtr with_folds_of(const OutlinePtr& outline, const ViewSpec& spec) {
    const auto first = spec.opened.lower_bound(std::string(kSparePrefix));
    const bool names_one = spec.scope.starts_with(kSparePrefix) ||
                           (first != spec.opened.end() && first->first.starts_with(kSparePrefix));
    return names_one && !outline->has_spare_folds() ? outline->with_spare_folds() : outline;
}

View build_view(const OutlinePtr& outline, const ViewSpec& spec) {
    View view{outline};
    BoxBuilder boxes(view, spec);
    if (spec.focus)
        boxes.add_focus(*spec.focus);
    else
        boxes.add_scopes();
    add_lines(view);
    return view;
}

void unfold_way_to(const Outline& outline, Member member, ViewSpec& spec) {
    for (int scope = outline.parent_of(member); scope > 0; scope = outline.scope(scope).parent)
        spec.opened[outline.scope(scope).key] = true;
}

} // namespace nodeglass
