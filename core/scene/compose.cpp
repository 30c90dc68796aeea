#include "core/scene/compose.h"

#include "core/base/text.h"
#include "core/layout/fit.h"
#include "core/scene/arrange.h"
#include "core/scene/figure.h"
#include "core/scene/insets.h"

#include <array>
#include <utility>

namespace nodeglass {
namespace {

/// One way to draw a first view.
struct Attempt {
    bool has_counts = true;
    Detail detail = Detail::Full;
    bool may_wrap = false;
    bool has_edge_labels = true;
    /// Without them, an operator has only its title.
    bool has_settings = true;
    /// Only after one that nearly fits, whose second column would hold next to nothing.
    bool is_for_near_miss = false;
};

/// From the one that is best to read. Counts of nodes matter less than one unbroken column.
constexpr std::array<Attempt, 8> kAttempts = {
    {{},
     {.has_counts = false},
     {.detail = Detail::Compact, .is_for_near_miss = true},
     {.may_wrap = true},
     {.has_counts = false, .may_wrap = true},
     {.detail = Detail::Compact, .may_wrap = true},
     {.detail = Detail::Compact, .may_wrap = true, .has_edge_labels = false},
     {.detail = Detail::Compact, .may_wrap = true, .has_edge_labels = false, .has_settings = false}}};

bool is_readable(const Layout& layout) {
    return zoom_to_fit(layout.size, kUsualWindow) >= kReadableZoom;
}

/// Among boxes that are titled by their parts, an operator that is one is too. Its first row then has its type.
void title_lone_parts(Scene& scene) {
    for (size_t at = 0; at < scene.cards.size(); ++at) {
        const Box& box = scene.view.boxes[at];
        const LonePart* part =
            box.kind == BoxKind::Node ? scene.view.outline->lone_part(box.member.index()) : nullptr;
        if (Card& card = scene.cards[at]; part && !part->title.empty())
            card.rows.front().text = std::exchange(card.title, part->title);
    }
}

void write_cards(Scene& scene) {
    scene.cards = make_cards(scene.view, scene.spec.graph, *scene.analysis);
    if (!scene.spec.depth && !scene.spec.focus)
        title_lone_parts(scene);
    scene.legend = {};
    if (scene.colouring)
        scene.colouring->apply(scene);
    if (scene.spec.nesting > 0)
        scene.legend = {};
    if (const std::vector<std::string> unused = apply_figure(scene); !unused.empty())
        scene.omission = cat("no box in sight is called ", join(unused, " or ", quote));
}

/// False if no attempt makes it readable.
bool fit_window(Scene& scene, Bodies bodies, Placer& placer, const Progress& progress) {
    constexpr double kNearMiss = 0.68;
    write_cards(scene);
    make_insets(scene, bodies, placer, progress);
    const std::vector<Card> whole = scene.cards;
    for (const Attempt& attempt : kAttempts) {
        if (scene.spec.figure.detail && (!attempt.has_counts || attempt.detail != Detail::Full))
            continue;
        if (attempt.is_for_near_miss && zoom_to_fit(scene.layout.size, kUsualWindow) < kNearMiss)
            continue;
        scene.cards = whole;
        reduce_detail(scene.cards, attempt.detail);
        for (size_t box = 0; box < scene.cards.size(); ++box) {
            Card& card = scene.cards[box];
            if (!attempt.has_settings && scene.view.boxes[box].kind == BoxKind::Node) {
                card.subtitle.clear();
                std::erase_if(card.rows, [](const CardRow& row) {
                    return row.tone == Tone::Plain || row.tone == Tone::Muted;
                });
            }
            if (!attempt.has_counts)
                std::erase_if(card.rows, [](const CardRow& row) { return row.kind == RowKind::Count; });
            if (!attempt.has_edge_labels)
                card.edge_label.clear();
        }
        scene.layout = arrange(scene, attempt.may_wrap, placer, progress);
        if (is_readable(scene.layout) || scene.layout.failures > 0)
            return true;
    }
    return false;
}

bool has_bodies(const Scene& scene) {
    for (int box = 0; box < int(scene.view.boxes.size()); ++box)
        if (!graphs_within(scene, box).empty())
            return true;
    return false;
}

bool is_mostly_bodies(const GraphData& graph) {
    size_t within = 0;
    for (const NodeId id : graph.node_ids())
        for (const BodyData& body : graph.node(id).details().bodies)
            within += body.graph->operator_count();
    return within > graph.operator_count();
}

/// Gives up the bodies that it would show, and then the least telling of its open scopes.
bool fit_first_view(Scene& scene, Placer& placer, const Progress& progress) {
    constexpr size_t kMostBoxesWithBodies = 20;
    if (scene.view.boxes.size() <= kMostBoxesWithBodies && has_bodies(scene)) {
        if (fit_window(scene, Bodies::Open, placer, progress) ||
            (is_mostly_bodies(scene.flow().graph()) && fit_window(scene, Bodies::Brief, placer, progress)))
            return true;
    }
    if (fit_window(scene, Bodies::Folded, placer, progress))
        return true;
    if (!scene.spec.opened.empty() || !scene.spec.scope.empty())
        return false;
    const OutlinePtr outline = scene.view.outline;
    Scene trimmed = scene;
    for (auto scope = outline->openings().rbegin(); scope != outline->openings().rend(); ++scope) {
        trimmed.spec.opened[outline->scope(*scope).key] = false;
        trimmed.view = build_view(outline, trimmed.spec);
        if (fit_window(trimmed, Bodies::Folded, placer, progress)) {
            scene = std::move(trimmed);
            return true;
        }
    }
    return false;
}

} // namespace

void compose(Scene& scene, Placer& placer, const Progress& progress) {
    constexpr size_t kMostBoxes = 70;
    const bool is_first = !scene.spec.depth && !scene.spec.focus && !scene.spec.left_right &&
                          scene.spec.nesting == 0 && scene.spec.figure.page_width == 0 &&
                          scene.view.boxes.size() <= kMostBoxes;
    if (is_first && fit_first_view(scene, placer, progress))
        return;
    write_cards(scene);
    progress.check();
    const bool shows_all = scene.spec.depth == ViewSpec::kAllDepths && !scene.spec.focus;
    make_insets(scene, shows_all ? Bodies::Open : Bodies::Folded, placer, progress);
    scene.layout = arrange(scene, true, placer, progress);
}

} // namespace nodeglass
