#include "core/report/scene_source.h"

#include "core/base/text.h"
#include "core/graph/renames.h"
#include "core/platform/utf8_path.h"
#include "core/report/model_report.h"
#include "core/view/carry.h"
#include "core/view/saved_view.h"

namespace nodeglass {

OverlaySpec overlay_named(const std::string& source) {
    if (is_builtin_overlay(lowercase(source)))
        return {lowercase(source)};
    return {platform::utf8_of(std::filesystem::absolute(platform::path_from(source.empty() ? "." : source)))};
}

SceneSource::SceneSource(ModelDataPtr model, std::shared_ptr<Placer> placer, AnalysisPtr earlier,
                         ColouringPtr marks)
    : model_(std::move(model)), placer_(std::move(placer)), analysis_(std::move(earlier)),
      marks_(std::move(marks)) {}

std::shared_ptr<const OverlayData> SceneSource::numbers_for(const AnalysisPtr& analysis, const std::string& source,
                                                            const Progress& progress) {
    if (std::shared_ptr<const OverlayData> numbers = source == kRunOverlay ? run_numbers() : nullptr)
        return numbers;
    const std::scoped_lock lock(numbers_mutex_);
    const std::optional<FileStamp> stamp = stamp_of(source);
    if (!numbers_ || numbers_->source() != source || numbers_analysis_.lock() != analysis ||
        (stamp && stamp != numbers_stamp_)) {
        numbers_ = std::make_shared<const OverlayData>(*analysis, source, progress);
        numbers_analysis_ = analysis;
        numbers_stamp_ = stamp;
    }
    return numbers_;
}

std::shared_ptr<const OverlayData> SceneSource::run_numbers() {
    const std::scoped_lock lock(mutex_);
    return run_numbers_;
}

void SceneSource::set_run_numbers(std::shared_ptr<const OverlayData> numbers) {
    const std::scoped_lock lock(mutex_);
    run_numbers_ = std::move(numbers);
}

AnalysisPtr SceneSource::analysis(const Bindings& bindings, const Progress& progress,
                                  const std::optional<std::string>& runtime) {
    const std::scoped_lock lock(analysis_mutex_);
    if (!analysis_ || analysis_->model() != model_ || analysis_->inference().options().bindings != bindings ||
        (runtime && analysis_->runtime() != *runtime))
        analysis_ = std::make_shared<const Analysis>(model_, bindings, progress, analysis_.get(),
                                                     runtime.value_or(analysis_ ? analysis_->runtime() : ""));
    return analysis_;
}

std::shared_ptr<const Explanation> SceneSource::explain(const AnalysisPtr& analysis, const Progress& progress) {
    auto made = std::make_shared<const Explanation>(*analysis, progress, false);
    const std::scoped_lock lock(mutex_);
    explained_ = analysis;
    return explanation_ = std::move(made);
}

std::shared_ptr<const Explanation> SceneSource::kept_explanation(const AnalysisPtr& analysis) {
    const std::scoped_lock lock(mutex_);
    return explained_.lock() == analysis ? explanation_ : nullptr;
}

std::future<AnalysisPtr> SceneSource::start_analysis(const ViewSpec& spec, const Progress& progress) {
    return std::async(std::launch::async,
                      [this, bindings = spec.bindings, path = spec.graph, runtime = spec.runtime, &progress] {
                          AnalysisPtr made = analysis(bindings, progress, runtime);
                          made->parts(path, progress);
                          return made;
                      });
}

void SceneSource::uncover_scope(ViewSpec& spec, const Progress& progress) {
    const auto has_scope = [&](const ViewSpec& tried) {
        try {
            return !outline_for(tried, progress)->items_under(spec.scope).empty();
        } catch (const InvalidArgumentError&) {
            return false;
        }
    };
    if (spec.scope.empty() || has_scope(spec))
        return;
    ViewSpec shown = spec;
    shown.switches.shape_arithmetic = shown.switches.shared_constants = false;
    if (has_scope(shown))
        spec = std::move(shown);
}

SceneReport SceneSource::make_exactly(ViewSpec spec, bool is_painted) {
    const Progress progress;
    std::future<AnalysisPtr> analysed = start_analysis(spec, progress);
    uncover_scope(spec, progress);
    const OutlinePtr outline = outline_for(spec, progress);
    const AnalysisPtr analysis = analysed.get();
    std::vector<std::string> notices = unused_bindings(analysis->inference());
    ColouringPtr colouring = marks_;
    if (spec.overlay && !marks_) {
        const std::shared_ptr<const OverlayData> numbers = numbers_for(analysis, spec.overlay->source, progress);
        std::ranges::copy(numbers->notices(), std::back_inserter(notices));
        colouring = std::make_shared<const Overlay>(numbers, *spec.overlay);
    }
    ScenePtr scene = make_scene(analysis, outline, spec, *placer_, progress, false, colouring, is_painted);
    if (!scene->notice().empty())
        notices.push_back(scene->notice());
    return {std::move(scene), std::move(notices)};
}

ScenePtr SceneSource::patch(const Scene& before, const Progress& progress) {
    const GraphDataPtr graph =
        before.spec.focus || !before.spec.scope.empty() ? nullptr : model_->find_graph(before.spec.graph);
    const OutlinePtr outline = graph ? before.view.outline->patched(graph) : nullptr;
    if (!outline)
        return nullptr;
    const AnalysisPtr exact = adopt_if_exact(before, outline);
    return make_scene(exact ? exact : before.analysis, outline, before.spec, *placer_, progress, !exact,
                      before.colouring);
}

AnalysisPtr SceneSource::adopt_if_exact(const Scene& before, const OutlinePtr& patched) {
    // An overlay finds its nodes by name.
    if (before.is_provisional || before.colouring || !before.spec.graph.is_top())
        return nullptr;
    const std::optional<std::vector<NodeId>> renamed = only_renamed(*before.analysis->model(), *model_);
    const auto is_ignored = [&](NodeId node) { return before.view.outline->ignores_rename(node, *model_->graph); };
    AnalysisPtr exact =
        renamed && std::ranges::all_of(*renamed, is_ignored) ? before.analysis->after_renames(model_) : nullptr;
    if (exact) {
        const std::scoped_lock lock(mutex_, analysis_mutex_);
        analysis_ = exact;
        outlines_.push_front(patched);
    }
    return exact;
}

OutlinePtr SceneSource::outline_for(const ViewSpec& spec, const Progress& progress) {
    constexpr size_t kKept = 4;
    const GraphDataPtr graph = model_->find_graph(spec.graph);
    OutlinePtr outline;
    {
        const std::scoped_lock lock(mutex_);
        for (const OutlinePtr& kept : outlines_)
            if (kept->flow().graph_pointer() == graph && kept->flow().switches() == spec.switches_in_effect())
                outline = kept;
    }
    AnalysisPtr analysed;
    const auto parts = [&] {
        if (!may_have_parts(*graph))
            return std::make_shared<const Parts>(find_parts(*graph, {}));
        return analysis(spec.bindings, progress)->parts(spec.graph, progress);
    };
    const auto facts = [&]() -> const Facts& {
        analysed = analysis(spec.bindings, progress);
        return analysed->inference().facts(spec.graph);
    };
    if (!outline)
        outline = std::make_shared<const Outline>(graph, spec.switches_in_effect(), progress, parts, facts);
    const std::scoped_lock lock(mutex_);
    std::erase(outlines_, outline);
    outlines_.push_front(outline);
    outlines_.resize(std::min(outlines_.size(), kKept));
    return with_folds_of(outline, spec);
}

ScenePtr SceneSource::make(ViewSpec spec, const std::string& reveal, const Progress& progress,
                           const Scene* before) {
    std::future<AnalysisPtr> analysed = start_analysis(spec, progress);
    if (const GraphDataPtr graph = before ? model_->find_graph(spec.graph) : nullptr)
        carry_focus(before->flow().graph(), *graph, spec);
    fit_to_model(spec, *model_);
    uncover_scope(spec, progress);
    std::string omission;
    OutlinePtr outline;
    try {
        outline = outline_for(spec, progress);
    } catch (const InvalidArgumentError& error) {
        omission = cat("The matches are not folded: ", error.what());
        spec.switches.folds.clear();
        outline = outline_for(spec, progress);
    }
    if (before && before->spec.graph == spec.graph && !before->spec.focus && spec.scope.empty())
        carry_folds(before->view, *outline, spec);
    try {
        if (!spec.scope.empty())
            outline->items_under(spec.scope);
    } catch (const InvalidArgumentError&) {
        spec.scope.clear();
    }
    if (const std::optional<NodeId> node = outline->flow().graph().find_node(reveal); node && !spec.focus) {
        const int item = outline->flow().item_of(*node);
        if (!spec.scope.empty() && std::ranges::count(outline->items_under(spec.scope), item) == 0)
            spec.scope.clear();
        unfold_way_to(*outline, Member::item(item), spec);
    }
    const AnalysisPtr analysis = analysed.get();
    ColouringPtr colouring = marks_;
    // An edit outdates a run.
    if (spec.overlay && spec.overlay->source == kRunOverlay && !run_numbers())
        spec.overlay.reset();
    try {
        if (spec.overlay)
            colouring = std::make_shared<const Overlay>(numbers_for(analysis, spec.overlay->source, progress),
                                                        *spec.overlay);
    } catch (const Error& error) {
        omission = cat("The overlay is not shown: ", error.what());
        spec.overlay.reset();
    }
    ScenePtr scene = make_scene(analysis, outline, spec, *placer_, progress, false, colouring);
    if (omission.empty())
        return scene;
    const auto noted = std::make_shared<Scene>(*scene);
    noted->omission = omission;
    return noted;
}

} // namespace nodeglass
