// The dtype and shape of every value of a model, and the conflicts among them.
#pragma once

#include "core/base/progress.h"
#include "core/graph/model_data.h"
#include "core/rules/fact.h"

#include <unordered_map>

namespace nodeglass {

struct InferenceOptions {
    /// False ignores every type in the file but those of the top graph's inputs.
    bool use_declared = true;
    Bindings bindings;
    /// Runs on each Reshape of the top graph before its rule, with the facts of its operands, which it may change.
    std::function<void(NodeId, std::vector<FactPtr>&)> before_reshape;
    /// Runs on the inferred results of each node, which it may change. True takes them in place of the declared
    /// types, which an edit has outdated.
    std::function<bool(const GraphPath&, const GraphData&, NodeId, std::vector<FactPtr>&)> supersedes;
    /// False takes a weight that a run may replace for the input that it also is.
    bool trusts_defaults = true;
    /// As `before_reshape`, for each operator of the top graph.
    std::function<void(NodeId, std::vector<FactPtr>&)> before_node;
};

/// By value id. Null where nothing is known.
using Facts = std::vector<FactPtr>;

/// It never changes once it is made, and may be read from any thread.
class Inference {
public:
    /// With `previous`, of an earlier state of the same model, only the nodes that the edits reach are inferred
    /// again.
    explicit Inference(ModelDataPtr model, InferenceOptions options = {}, const Progress& progress = {},
                       const Inference* previous = nullptr);

    /// The same facts for a state that differs only in the names of nodes. It must have no problems, which name
    /// them.
    Inference after_renames(ModelDataPtr model) const;

    const ModelDataPtr& model() const { return model_; }
    const InferenceOptions& options() const { return options_; }

    /// A function's are those that hold for all of its calls.
    const Facts& facts(const GraphPath& graph) const;
    const Fact& fact(const GraphPath& graph, ValueId value) const;
    Type type(const GraphPath& graph, ValueId value) const { return fact(graph, value).type(); }
    /// Without the symbols that inference invented.
    Type declarable_type(const GraphPath& graph, ValueId value) const { return fact(graph, value).type(false); }

    /// Each conflict, in the order of the flow, without those that only follow from another.
    const std::vector<Problem>& problems() const { return problems_; }
    /// The symbols of the top graph's inputs, bound or not. An axis without a name has one such as "x_0".
    const std::vector<std::string>& input_symbols() const { return input_symbols_; }
    /// How many nodes were inferred, and not taken from `previous`.
    size_t work_done() const { return work_done_; }

private:
    friend class Walker;

    ModelDataPtr model_;
    InferenceOptions options_;
    Facts top_;
    /// By to_string() of their paths.
    std::unordered_map<std::string, Facts> nested_;
    std::vector<Problem> problems_;
    std::vector<std::string> input_symbols_;
    size_t work_done_ = 0;
};

using InferencePtr = std::shared_ptr<const Inference>;

/// The fact at `value`, or that of which nothing is known.
const Fact& fact_at(const Facts& facts, ValueId value);

} // namespace nodeglass
