// Makes the scenes of one state of a model, on any thread, and keeps the outlines and the analysis that they share.
#pragma once

#include "core/base/file.h"
#include "core/layout/placer.h"
#include "core/overlay/overlay.h"
#include "core/report/explanation.h"
#include "core/scene/scene.h"

#include <deque>
#include <future>

namespace nodeglass {

struct SceneReport {
    ScenePtr scene;
    /// What the user should know of it: bindings and names that matched nothing, and how it falls short.
    std::vector<std::string> notices;
};

/// For a built-in overlay in any letter case, or else for a file.
OverlaySpec overlay_named(const std::string& source);

class SceneSource {
public:
    /// `earlier` is the analysis of another state of the model, or null. `marks` colour each scene without an
    /// overlay.
    SceneSource(ModelDataPtr model, std::shared_ptr<Placer> placer, AnalysisPtr earlier = nullptr,
                ColouringPtr marks = nullptr);

    const ModelDataPtr& model() const { return model_; }
    const std::shared_ptr<Placer>& placer() const { return placer_; }
    const ColouringPtr& marks() const { return marks_; }
    /// What kRunOverlay stands for. Null before a run.
    std::shared_ptr<const OverlayData> run_numbers();
    void set_run_numbers(std::shared_ptr<const OverlayData> numbers);
    /// Without a `runtime`, its problems may be those of any.
    AnalysisPtr analysis(const Bindings& bindings, const Progress& progress,
                         const std::optional<std::string>& runtime = {});
    /// Of the architecture only. The last one is kept.
    std::shared_ptr<const Explanation> explain(const AnalysisPtr& analysis, const Progress& progress);
    /// Null unless that one is kept.
    std::shared_ptr<const Explanation> kept_explanation(const AnalysisPtr& analysis);
    OutlinePtr outline_for(const ViewSpec& spec, const Progress& progress);

    /// With `reveal`, a node of the spec's graph, the scene's own spec has the scopes around that node open. With
    /// `before`, a scene of another state, it shows what that one did. What the spec names and the model lacks is
    /// dropped.
    ScenePtr make(ViewSpec spec, const std::string& reveal, const Progress& progress,
                  const Scene* before = nullptr);
    /// Throws Error where make() would leave something out.
    SceneReport make_exactly(ViewSpec spec, bool is_painted = true);
    /// At the cost of what the edit touched, and provisional unless that changed only names on which nothing
    /// depends. Null for an edit that needs make().
    ScenePtr patch(const Scene& before, const Progress& progress);

private:
    /// Turns off the switches that hide all of the scope that is asked for.
    void uncover_scope(ViewSpec& spec, const Progress& progress);
    /// Takes over the analysis of `before`, and keeps the outline, if both are exact for this state. Otherwise
    /// null.
    AnalysisPtr adopt_if_exact(const Scene& before, const OutlinePtr& patched);
    std::future<AnalysisPtr> start_analysis(const ViewSpec& spec, const Progress& progress);
    std::shared_ptr<const OverlayData> numbers_for(const AnalysisPtr& analysis, const std::string& source,
                                                   const Progress& progress);

    ModelDataPtr model_;
    std::shared_ptr<Placer> placer_;
    std::mutex mutex_;
    /// The last used comes first.
    std::deque<OutlinePtr> outlines_;
    std::mutex analysis_mutex_;
    AnalysisPtr analysis_;
    std::shared_ptr<const Explanation> explanation_;
    std::weak_ptr<const Analysis> explained_;
    ColouringPtr marks_;
    std::shared_ptr<const OverlayData> run_numbers_;
    std::mutex numbers_mutex_;
    /// The last that were used, and what they came from.
    std::shared_ptr<const OverlayData> numbers_;
    std::weak_ptr<const Analysis> numbers_analysis_;
    std::optional<FileStamp> numbers_stamp_;
};

} // namespace nodeglass
