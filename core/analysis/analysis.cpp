#include "core/analysis/analysis.h"

#include "core/analysis/check.h"
#include "core/runtimes/support.h"

#include <algorithm>
#include <future>

namespace nodeglass {

struct Analysis::Structure {
    Structure(const ModelDataPtr& model, const Progress& progress, bool is_after_edit) {
        constexpr size_t kFewestForThread = 2000;
        // After an edit the window is painting, and needs its core.
        const bool has_thread = !is_after_edit && model->graph->node_count() >= kFewestForThread;
        const std::launch when = has_thread ? std::launch::async : std::launch::deferred;
        found = std::async(
            when, [model, progress] { return std::pair(check_model(*model, progress), summarize(*model)); });
    }

    std::future<std::pair<std::vector<Problem>, Summary>> found;
};

Analysis::Analysis(const ModelDataPtr& model, Bindings bindings, const Progress& progress, const Analysis* previous,
                   std::string runtime)
    : Analysis(model, std::move(bindings), progress, previous, std::move(runtime),
               Structure(model, progress, previous != nullptr)) {}

Analysis::Analysis(const ModelDataPtr& model, Bindings bindings, const Progress& progress, const Analysis* previous,
                   std::string runtime, Structure structure)
    : inference_(model, {.bindings = std::move(bindings)}, progress, previous ? &previous->inference_ : nullptr),
      runtime_(std::move(runtime)),
      liveness_(std::make_shared<const Lazy<Liveness>>([model] { return Liveness(*model->graph); })) {
    std::tie(problems_, summary_) = structure.found.get();
    problems_ = with_type_problems(std::move(problems_), inference_, progress);
    if (runtime_.empty())
        return;
    try {
        std::ranges::move(check_runtime(Runtime::named(runtime_), inference_, progress),
                          std::back_inserter(problems_));
    } catch (const Error& error) {
        problems_.push_back({Severity::Error, error.what()});
    }
    std::ranges::stable_sort(problems_, std::greater(), &Problem::severity);
}

Analysis::Analysis(const Analysis& earlier, const ModelDataPtr& renamed)
    : inference_(earlier.inference_.after_renames(renamed)), runtime_(earlier.runtime_), summary_(earlier.summary_),
      liveness_(earlier.liveness_) {
    const std::scoped_lock lock(earlier.parts_mutex_);
    parts_ = earlier.parts_;
}

AnalysisPtr Analysis::after_renames(const ModelDataPtr& model) const {
    const bool names_nodes = !problems_.empty() || !summary_.not_understood.empty();
    return names_nodes ? nullptr : AnalysisPtr(new Analysis(*this, model));
}

PartsPtr Analysis::parts(const GraphPath& path, const Progress& progress) const {
    const std::scoped_lock lock(parts_mutex_);
    PartsPtr& parts = parts_[to_string(path)];
    if (!parts && model()->find_graph(path))
        parts = std::make_shared<const Parts>(find_parts(inference_, path, progress));
    return parts;
}

} // namespace nodeglass
