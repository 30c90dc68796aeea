#include "core/scene/figure.h"

#include "core/base/text.h"

#include <set>

namespace nodeglass {
namespace {

/// Nothing on paper can be clicked, and a reader does not count nodes.
void set_for_print(Scene& scene, int at) {
    Card& card = scene.cards[at];
    card.opens = false;
    card.shows_mix = false;
    std::erase_if(card.rows, [](const CardRow& row) { return row.kind == RowKind::Count; });
    // That a block differs from its siblings is said in words, and needs no border that calls for a look.
    if (const Member member = scene.view.boxes[at].member;
        card.border == Tone::Warning && member.is_scope() && scene.view.outline->scope(member.index()).differs)
        card.border = Tone::Plain;
    if (const int stub = scene.view.boxes[at].stub; stub >= 0) {
        const Stub& own = scene.view.stubs[stub];
        const bool is_cut = own.kind == StubKind::MoreAbove || own.kind == StubKind::MoreBelow;
        const std::optional<Shape> shape = scene.type_of(own.value).shape;
        card.title = is_cut && shape && own.more_values.empty() ? fit_text(brief_text(*shape), Font::Small, 220)
                                                                : stub_name(scene.flow().graph(), own);
    }
}

} // namespace

void reduce_detail(std::vector<Card>& cards, Detail detail) {
    for (Card& card : cards) {
        std::erase_if(card.rows, [detail](const CardRow& row) {
            const bool matters = row.tone == Tone::Strong || row.tone == Tone::Warning || row.tone == Tone::Error;
            return detail != Detail::Full && !matters && (detail == Detail::Titles || row.kind != RowKind::Main);
        });
        if (detail == Detail::Titles)
            card.edge_label.clear();
    }
}

const std::string& label_key(const Scene& scene, int box) {
    const Member member = scene.view.boxes[box].member;
    return member.is_scope() ? scene.view.outline->scope(member.index()).key : scene.flow().name_of(member.index());
}

std::vector<std::string> apply_figure(Scene& scene) {
    constexpr double kWidestLabel = 400;
    const Figure& figure = scene.spec.figure;
    if (figure == Figure())
        return {};
    reduce_detail(scene.cards, figure.detail.value_or(Detail::Full));
    std::set<std::string> unused;
    for (const auto& [key, text] : figure.labels)
        unused.insert(key);
    for (int box = 0; box < int(scene.cards.size()); ++box) {
        if (figure.is_for_print)
            set_for_print(scene, box);
        Card& card = scene.cards[box];
        const std::string& own = scene.view.boxes[box].kind == BoxKind::Stub ? card.title : label_key(scene, box);
        auto label = figure.labels.find(own);
        if (label == figure.labels.end())
            label = figure.labels.find(card.title);
        if (label == figure.labels.end())
            continue;
        unused.erase(label->first);
        card.title = fit_text(label->second, Font::Title, kWidestLabel);
        card.subtitle.clear();
    }
    return {unused.begin(), unused.end()};
}

} // namespace nodeglass
