#include "core/scene/compose.h"

#include "core/scene/arrange.h"
#include "core/scene/fitting.h"

#include <utility>

namespace nodeglass {
namespace {

/// With frames and stubs.
constexpr size_t kMostFirstBoxes = 45;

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

bool fit_with_bodies(Scene& scene, Placer& placer, const Progress& progress) {
    constexpr size_t kMostBoxesWithBodies = 20;
    if (scene.view.boxes.size() > kMostBoxesWithBodies || !has_bodies(scene))
        return false;
    if (!is_mostly_bodies(scene.flow().graph()))
        return fit_window(scene, Bodies::Open, placer, progress);
    // Brief bodies in one column read better than full ones beside their inputs.
    for (const bool may_wrap : {false, true})
        for (const Bodies bodies : {Bodies::Open, Bodies::Brief})
            if (fit_window(scene, bodies, placer, progress, may_wrap))
                return true;
    return false;
}

/// Closes these scopes too. False if that changes nothing.
bool close_scopes(Scene& scene, std::span<const int> scopes) {
    const OutlinePtr outline = scene.view.outline;
    for (const int scope : scopes)
        scene.spec.opened[outline->scope(scope).key] = false;
    if (!scopes.empty())
        scene.view = build_view(outline, scene.spec);
    return !scopes.empty();
}

bool fit_folded(Scene& scene, Placer& placer, const Progress& progress) {
    return scene.view.boxes.size() <= kMostFirstBoxes && fit_window(scene, Bodies::Folded, placer, progress);
}

bool shows_sample_beside(const Outline& outline, int around) {
    for (int scope = 1; scope < outline.scope_count(); ++scope)
        if (outline.scope(scope).is_sample && outline.scope(scope).opens_first &&
            !outline.holds(around, outline.items_of(scope).front()))
            return true;
    return false;
}

/// Gives up the least telling of its open scopes. The scene stays as it is unless that helps.
bool fit_by_trimming(Scene& scene, Placer& placer, const Progress& progress) {
    const std::vector<int> openings = scene.view.outline->openings();
    Scene trimmed = scene;
    for (auto scope = openings.rbegin(); scope != openings.rend(); ++scope) {
        // Where the sample of a decoder does not fit, that of its encoder may, with the decoder in one box.
        if (const Scope& stack = scene.view.outline->scope(*scope);
            stack.sample >= 0 && scope != openings.rbegin() &&
            shows_sample_beside(*scene.view.outline, stack.parent)) {
            Scene other = scene;
            close_scopes(other, {&stack.parent, 1});
            if (fit_folded(other, placer, progress)) {
                scene = std::move(other);
                return true;
            }
        }
        close_scopes(trimmed, {&*scope, 1});
        if (fit_folded(trimmed, placer, progress)) {
            scene = std::move(trimmed);
            return true;
        }
    }
    return false;
}

template <class Test>
std::vector<int> scopes_where(const Outline& outline, const Test& test) {
    std::vector<int> scopes;
    for (int scope = 1; scope < outline.scope_count(); ++scope)
        if (test(outline.scope(scope)))
            scopes.push_back(scope);
    return scopes;
}

/// Closes one kind of spare fold after the other. At the end there are at most seven boxes, which always fit.
void fit_by_spare_folds(Scene& scene, Placer& placer, const Progress& progress) {
    if (!scene.view.outline->has_spare_folds())
        scene.view = build_view(scene.view.outline->with_spare_folds(), scene.spec);
    const OutlinePtr outline = scene.view.outline;
    const auto close_all = [&](Spare spare) {
        return close_scopes(scene,
                            scopes_where(*outline, [spare](const Scope& one) { return one.spare == spare; }));
    };
    const auto fits = [&] {
        return fit_folded(scene, placer, progress) || fit_by_trimming(scene, placer, progress);
    };
    // A small graph opens its groups too, and each of them would have a row of its own.
    const auto is_open_group = [](const Scope& one) {
        return one.kind == ScopeKind::Group && one.opens_first && one.spare == Spare::None;
    };
    if ((close_all(Spare::Border) && fits()) ||
        (close_scopes(scene, scopes_where(*outline, is_open_group)) && fits()) || (close_all(Spare::Row) && fits()))
        return;
    close_scopes(scene, outline->openings());
    for (const Spare spare : {Spare::Stretch, Spare::WholeBorder})
        if (close_all(spare) && fit_folded(scene, placer, progress))
            return;
    close_scopes(scene, scopes_where(*outline, [](const Scope& one) { return one.opens_first; }));
    if (fit_folded(scene, placer, progress))
        return;
    draw_titles_only(scene, placer, progress);
}

/// Gives up the bodies that it would show, then its open scopes, and at last folds boxes by where they lie.
bool fit_first_view(Scene& scene, Placer& placer, const Progress& progress) {
    constexpr size_t kMostBoxesTried = 70;
    if (fit_with_bodies(scene, placer, progress))
        return true;
    const bool is_untouched = scene.spec.opened.empty() && scene.spec.scope.empty();
    // The two sides of a comparison must look alike.
    if (const bool is_compared = scene.colouring && !scene.spec.overlay; is_compared || !is_untouched)
        return scene.view.boxes.size() <= kMostBoxesTried &&
               (fit_window(scene, Bodies::Folded, placer, progress) ||
                (is_untouched && fit_by_trimming(scene, placer, progress)));
    if (!fit_folded(scene, placer, progress) && !fit_by_trimming(scene, placer, progress))
        fit_by_spare_folds(scene, placer, progress);
    return true;
}

/// A figure has the folds of the screen, whatever its options do to its size.
void draw_first_figure(Scene& scene, Placer& placer, const Progress& progress) {
    const Figure figure = std::exchange(scene.spec.figure, {});
    const bool is_fitted = fit_first_view(scene, placer, progress);
    scene.spec.figure = figure;
    Bodies bodies = Bodies::Folded;
    if (is_fitted && !scene.insets.empty())
        bodies = scene.insets.front().scene->spec.depth == 0 ? Bodies::Brief : Bodies::Open;
    if (is_fitted && !figure.detail && figure.page_width == 0 && fit_window(scene, bodies, placer, progress))
        return;
    write_cards(scene);
    make_insets(scene, bodies, placer, progress);
    scene.layout = arrange(scene, true, placer, progress);
}

} // namespace

void compose(Scene& scene, Placer& placer, const Progress& progress) {
    const bool is_first =
        !scene.spec.depth && !scene.spec.focus && !scene.spec.left_right && scene.spec.nesting == 0;
    if (is_first && scene.spec.figure != Figure())
        return draw_first_figure(scene, placer, progress);
    if (is_first && fit_first_view(scene, placer, progress))
        return;
    write_cards(scene);
    progress.check();
    const bool shows_all = scene.spec.depth == ViewSpec::kAllDepths && !scene.spec.focus;
    make_insets(scene, shows_all ? Bodies::Open : Bodies::Folded, placer, progress);
    scene.layout = arrange(scene, true, placer, progress);
}

} // namespace nodeglass
