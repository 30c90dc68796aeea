#include "core/analysis/check.h"
#include "core/analysis/fixed_batch.h"
#include "core/base/text.h"
#include "core/shapes/inference.h"

#include <algorithm>

namespace nodeglass {
namespace {

/// A quick look, which spares most models the search.
bool may_hard_code_batch(const Inference& inference) {
    const GraphData& graph = *inference.model()->graph;
    for (const NodeId id : graph.node_ids()) {
        const NodeData& node = graph.node(id);
        const bool is_recurrent = node.op->family() == OpFamily::Recurrent;
        if ((node.op->code() != OpCode::Reshape && !is_recurrent) || !node.op->domain.empty() ||
            node.inputs.size() < 2)
            continue;
        const ArrayPtr& shape = inference.fact({}, node.inputs[1]).array;
        const std::optional<Dims>& from = inference.fact({}, node.inputs[0]).shape;
        if ((is_recurrent || (shape && !shape->integers.empty() && shape->integers[0] > 0)) &&
            (!inference.problems().empty() || (from && !from->numbers())))
            return true;
    }
    return false;
}

/// Whether the node fails, or would for another batch size. A Slice or a Resize that makes fewer samples may be
/// meant.
bool is_suspect(const Inference& inference, const FixedBatch& fixed, OpCode code, const Dim& batch) {
    if (code == OpCode::Slice || code == OpCode::Resize)
        return false;
    if (std::ranges::count(inference.problems(), fixed.node, &Problem::node) > 0)
        return true;
    // With an open size it stays valid, and only what follows goes wrong.
    const bool is_open = std::ranges::count(fixed.fixed, -1) > 0;
    return !batch.size() || (batch.size() != 1 && !inference.problems().empty() &&
                             (is_open || std::ranges::count(fixed.fixed, batch.size()) == 0));
}

std::string batch_message(const FixedBatch& fixed, const std::string& type) {
    const std::string start = cat(printable(type), ' ', quote(fixed.node), " hard-codes a batch size in ");
    const std::string sizes = Dims(fixed.fixed.begin(), fixed.fixed.end()).text();
    if (fixed.remedy != FixedBatch::Remedy::List)
        return cat(start, "an operand of the shape ", sizes, "; mend_batch mends that");
    if (!fixed.mended.numbers())
        return cat(start, sizes, "; mend_batch mends that");
    return cat(start, sizes, "; ", fixed.mended.text(), " holds for any, and mend_batch sets that");
}

} // namespace

std::vector<Problem> with_type_problems(std::vector<Problem> problems, const Inference& inference,
                                        const Progress& progress) {
    const ModelDataPtr& model = inference.model();
    problems.insert(problems.end(), inference.problems().begin(), inference.problems().end());
    const Dim batch = batch_of(*model->graph);
    if ((!batch.size() || !inference.problems().empty()) && may_hard_code_batch(inference)) {
        for (const FixedBatch& fixed : follow_batch(model, 0, progress).fixed) {
            const Operator& op = *model->graph->node(model->graph->find_node(fixed.node).value_or(NodeId::None)).op;
            if (problems.size() < kMaxProblems && is_suspect(inference, fixed, op.code(), batch))
                problems.push_back({Severity::Warning, batch_message(fixed, op.type), {}, fixed.node, {}, true});
        }
    }
    std::ranges::stable_sort(problems, std::greater(), &Problem::severity);
    return problems;
}

} // namespace nodeglass
