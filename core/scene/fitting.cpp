#include "core/scene/fitting.h"

#include "core/base/text.h"
#include "core/layout/fit.h"
#include "core/scene/arrange.h"
#include "core/scene/body_contents.h"
#include "core/scene/figure.h"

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
    constexpr ptrdiff_t kMostOperands = 3;
    for (size_t at = 0; at < scene.cards.size(); ++at) {
        const Box& box = scene.view.boxes[at];
        const LonePart* part =
            box.kind == BoxKind::Node ? scene.view.outline->lone_part(box.member.index()) : nullptr;
        if (!part || part->title.empty())
            continue;
        Card& card = scene.cards[at];
        card.rows.front().text = std::exchange(card.title, part->title);
        card.family = scene.flow().items()[box.member.index()].family;
        // A call of a whole block has more weights than would tell anything.
        if (std::ranges::count(card.rows, RowKind::Operand, &CardRow::kind) > kMostOperands)
            std::erase_if(card.rows, [](const CardRow& row) { return row.kind == RowKind::Operand; });
    }
}

} // namespace

void write_cards(Scene& scene) {
    scene.cards = make_cards(scene.view, scene.spec.graph, *scene.analysis);
    if (!scene.spec.depth && !scene.spec.focus)
        title_lone_parts(scene);
    if (!scene.spec.focus && (!scene.spec.depth || (scene.spec.nesting > 0 && scene.spec.depth == 0)))
        describe_bodies(scene);
    scene.legend = {};
    if (scene.colouring)
        scene.colouring->apply(scene);
    if (scene.spec.nesting > 0)
        scene.legend = {};
    if (const std::vector<std::string> unused = apply_figure(scene); !unused.empty())
        scene.omission = cat("no box in sight is called ", join(unused, " or ", quote));
}

bool fit_window(Scene& scene, Bodies bodies, Placer& placer, const Progress& progress, bool may_wrap) {
    constexpr double kNearMiss = 0.68;
    // Who has unfolded a scope waits for it, and less detail would hardly make up for this much.
    constexpr double kHopeless = 0.6;
    const bool is_unfolded = std::ranges::any_of(scene.spec.opened, [](const auto& scope) { return scope.second; });
    write_cards(scene);
    make_insets(scene, bodies, placer, progress);
    const std::vector<Card> whole = scene.cards;
    for (const Attempt& attempt : kAttempts) {
        if (attempt.may_wrap && !may_wrap)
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
        if (is_unfolded && attempt.may_wrap && zoom_to_fit(scene.layout.size, kUsualWindow) < kHopeless)
            return false;
    }
    return false;
}

void draw_titles_only(Scene& scene, Placer& placer, const Progress& progress) {
    constexpr double kWidestTitle = 140;
    write_cards(scene);
    scene.insets.clear();
    reduce_detail(scene.cards, Detail::Titles);
    for (Card& card : scene.cards) {
        card.title = fit_text(card.title, Font::Title, kWidestTitle);
        card.subtitle.clear();
    }
    scene.layout = arrange(scene, true, placer, progress);
}

} // namespace nodeglass
