#include "core/scene/insets.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

constexpr double kInsetGap = 8;

std::string prefix_of(const Scene& scene, int box, std::string_view title) {
    return cat(InnerBox{&scene, box}.key(), '>', title, '>');
}

ViewSpec spec_within(const ViewSpec& outer, const GraphPath& graph, const std::string& prefix) {
    ViewSpec spec{.graph = graph,
                  .depth = outer.depth == ViewSpec::kAllDepths ? outer.depth : std::nullopt,
                  .switches = outer.switches,
                  .left_right = outer.left_right,
                  .bindings = outer.bindings,
                  .figure = outer.figure,
                  .nesting = outer.nesting + 1};
    spec.figure.page_width = 0;
    for (auto at = outer.opened.lower_bound(prefix); at != outer.opened.end() && at->first.starts_with(prefix);
         ++at)
        spec.opened[at->first.substr(prefix.size())] = at->second;
    return spec;
}

ScenePtr scene_within(const Scene& outer, const ViewSpec& spec, Placer& placer, const Progress& progress) {
    const AnalysisPtr& analysis = outer.analysis;
    const auto outline =
        std::make_shared<const Outline>(analysis->model()->find_graph(spec.graph), spec.switches, progress,
                                        [&] { return analysis->parts(spec.graph, progress); });
    return make_scene(analysis, outline, spec, placer, progress, false, outer.colouring);
}

// Both recurse over insets, whose nesting is limited.
std::optional<InnerBox> find_at(const InnerBox& within, Point point) {
    for (const Inset& inset : within.scene->insets) {
        const Point offset = within.offset + inset.corner;
        if (!inset.scene->bounds().moved(offset).contains(point))
            continue;
        InnerBox inner{inset.scene.get(), inset.scene->box_at(point - offset), offset,
                       within.prefix + prefix_of(*within.scene, inset.box, inset.title)};
        if (std::optional<InnerBox> deeper = find_at(inner, point))
            return deeper;
        if (inner.box >= 0)
            return inner;
    }
    return std::nullopt;
}

std::optional<InnerBox> find_of(const InnerBox& within, const NodeAddress& address) {
    for (const Inset& inset : within.scene->insets) {
        InnerBox inner{inset.scene.get(), -1, within.offset + inset.corner,
                       within.prefix + prefix_of(*within.scene, inset.box, inset.title)};
        if (inset.scene->spec.graph == address.graph) {
            const std::optional<NodeId> node = inset.scene->flow().graph().find_node(address.node);
            inner.box = node ? inset.scene->view.box_of(*node) : -1;
            return inner.box < 0 ? std::nullopt : std::optional(inner);
        }
        if (std::optional<InnerBox> deeper = find_of(inner, address))
            return deeper;
    }
    return std::nullopt;
}

} // namespace

std::vector<std::pair<std::string, GraphPath>> graphs_within(const Scene& scene, int box) {
    const Box& shown = scene.view.boxes[box];
    if (shown.kind != BoxKind::Node)
        return {};
    const NodeData& node = scene.flow().graph().node(scene.flow().items()[shown.member.index()].node);
    std::vector<std::pair<std::string, GraphPath>> graphs;
    for (const BodyData& body : node.details().bodies)
        graphs.emplace_back(body.name, scene.spec.graph.child(node.name, body.name));
    if (!node.op->function.empty())
        graphs.emplace_back("function", GraphPath{node.op->function, {}});
    // A provisional scene has the analysis of an earlier state.
    std::erase_if(graphs, [&](const auto& entry) { return !scene.analysis->model()->find_graph(entry.second); });
    return graphs;
}

void make_insets(Scene& scene, Bodies by_default, Placer& placer, const Progress& progress) {
    constexpr int kDeepest = 8;
    // Beyond these, only the user's own click opens one.
    constexpr int kDeepestByDefault = 3;
    constexpr size_t kMostByDefault = 16;
    const ViewSpec& spec = scene.spec;
    // A first view of one call would show nothing.
    const bool is_bare = !spec.depth && !spec.focus && spec.nesting == 0 &&
                         std::ranges::count(scene.flow().items(), ItemKind::Operator, &Item::kind) == 1;
    scene.insets.clear();
    for (int box = 0; box < int(scene.cards.size()) && spec.nesting < kDeepest; ++box) {
        if (scene.view.boxes[box].kind != BoxKind::Node || !scene.cards[box].opens)
            continue;
        const auto chosen = spec.opened.find(InnerBox{&scene, box}.key());
        const bool is_call = !scene.flow().graph().node(scene.view.nodes_of(box).front()).op->function.empty();
        const bool is_default = by_default != Bodies::Folded && (!is_call || is_bare) &&
                                spec.nesting < kDeepestByDefault && scene.insets.size() < kMostByDefault;
        if (chosen == spec.opened.end() ? !is_default : !chosen->second)
            continue;
        Card& card = scene.cards[box];
        for (const auto& [title, graph] : graphs_within(scene, box)) {
            ViewSpec inner = spec_within(spec, graph, prefix_of(scene, box, title));
            if (by_default == Bodies::Brief) {
                inner.depth = 0;
                inner.figure.detail = inner.figure.detail.value_or(Detail::Compact);
            }
            const Inset& inset =
                scene.insets.emplace_back(Inset{box, title, scene_within(scene, inner, placer, progress)});
            const Point size = inset.size();
            card.room = {std::max(card.room.x, kInsetGap) + size.x + kInsetGap,
                         std::max(card.room.y, size.y + kInsetGap)};
            std::erase_if(card.rows, [](const CardRow& row) { return row.kind == RowKind::Body; });
        }
    }
}

void place_insets(Scene& scene) {
    int box = -1;
    double x = 0;
    for (Inset& inset : scene.insets) {
        const Rect& rect = scene.layout.boxes[inset.box];
        const Point room = scene.cards[inset.box].room;
        if (std::exchange(box, inset.box) != inset.box)
            x = rect.centre().x - room.x / 2 + kInsetGap;
        inset.corner = {x, rect.bottom() - room.y + Inset::kTitleHeight};
        x += inset.size().x + kInsetGap;
    }
}

bool InnerBox::is_open() const {
    return scene->view.boxes[box].kind == BoxKind::Frame || scene->cards[box].room != Point();
}

std::string InnerBox::key() const {
    const Member member = scene->view.boxes[box].member;
    const Outline& outline = *scene->view.outline;
    return prefix + (member.is_scope() ? outline.scope(member.index()).key : outline.key_of(member));
}

std::optional<InnerBox> inner_box_at(const Scene& scene, Point point) {
    return find_at({&scene}, point);
}

std::optional<InnerBox> inner_box_of(const Scene& scene, const NodeAddress& node) {
    return find_of({&scene}, node);
}

} // namespace nodeglass
