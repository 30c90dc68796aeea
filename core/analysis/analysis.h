// All that is worked out about one state of a model before it is drawn.
#pragma once

#include "core/analysis/summary.h"
#include "core/base/lazy.h"
#include "core/cost/cost.h"
#include "core/parts/part.h"

namespace nodeglass {

/// It never changes once it is made, and may be read from any thread.
class Analysis {
public:
    /// `previous` is that of an earlier state, from which inference takes what still holds. What
    /// `runtime`, a name or a list's path, lacks is among the problems.
    explicit Analysis(const ModelDataPtr& model, Bindings bindings = {}, const Progress& progress = {},
                      const Analysis* previous = nullptr, std::string runtime = {});

    /// For a state that only_renamed() accepts, at almost no cost. Null where this one names a node.
    std::shared_ptr<const Analysis> after_renames(const ModelDataPtr& model) const;

    const ModelDataPtr& model() const { return inference_.model(); }
    const Inference& inference() const { return inference_; }
    const std::string& runtime() const { return runtime_; }
    /// Of structure and of types, with the errors first.
    const std::vector<Problem>& problems() const { return problems_; }
    const Summary& summary() const { return summary_; }
    /// Of the top graph. It is worked out at its first use.
    const Liveness& liveness() const { return liveness_->get(); }
    /// Of any of its graphs, likewise. Null for a graph that the model lacks.
    PartsPtr parts(const GraphPath& path, const Progress& progress = {}) const;

private:
    /// What needs no types, and so is worked out beside them.
    struct Structure;
    Analysis(const ModelDataPtr& model, Bindings bindings, const Progress& progress, const Analysis* previous,
             std::string runtime, Structure structure);
    Analysis(const Analysis& earlier, const ModelDataPtr& renamed);

    Inference inference_;
    std::string runtime_;
    std::vector<Problem> problems_;
    Summary summary_;
    std::shared_ptr<const Lazy<Liveness>> liveness_;
    mutable std::mutex parts_mutex_;
    /// By to_string() of their paths.
    mutable std::map<std::string, PartsPtr> parts_;
};

using AnalysisPtr = std::shared_ptr<const Analysis>;

} // namespace nodeglass
