#include "core/graph/renames.h"

namespace nodeglass {
namespace {

bool are_alike_around_graph(const ModelData& a, const ModelData& b) {
    return a.path == b.path && a.format == b.format && a.opsets == b.opsets &&
           a.format_version == b.format_version && a.functions == b.functions &&
           a.symbol_ranges == b.symbol_ranges && a.metadata == b.metadata && a.incomplete == b.incomplete &&
           a.read_problems.size() == b.read_problems.size();
}

bool are_alike_around_nodes(const GraphData& a, const GraphData& b) {
    return a.shares_ids_with(b) && a.node_count() == b.node_count() && a.shares_values_with(b) &&
           a.inputs == b.inputs && a.outputs == b.outputs;
}

bool is_only_renamed(const NodeData& was, const NodeData& now) {
    return was.op && was.op == now.op && was.inputs == now.inputs && was.outputs == now.outputs &&
           was.attributes == now.attributes && was.rare == now.rare && !was.is_input() &&
           was.details().bodies.empty() && was.op->function.empty();
}

} // namespace

std::optional<std::vector<NodeId>> only_renamed(const ModelData& before, const ModelData& after) {
    if (!are_alike_around_graph(before, after) || !are_alike_around_nodes(*before.graph, *after.graph))
        return std::nullopt;
    std::vector<NodeId> changed = after.graph->nodes_unlike(*before.graph);
    for (const NodeId id : changed)
        if (!is_only_renamed(before.graph->node(id), after.graph->node(id)))
            return std::nullopt;
    return changed;
}

} // namespace nodeglass
