#include "core/report/explanation.h"

#include "core/base/text.h"
#include "core/graph/calls.h"
#include "core/graph/traversal.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

/// Recurses over bodies and calls, whose nesting is limited.
void add_applications(const Analysis& analysis, const GraphPath& path, size_t depth, const Progress& progress,
                      std::vector<Application>& all) {
    // Calls within calls can multiply without end.
    constexpr size_t kMostApplications = 100'000;
    const GraphDataPtr graph = analysis.model()->find_graph(path);
    if (!graph || depth > kMaxCallDepth || all.size() >= kMostApplications)
        return;
    const PartsPtr parts = analysis.parts(path, progress);
    all.push_back({path, graph, parts});
    const auto add_within = [&](const GraphPath& around, const NodeData& node) {
        progress.check();
        if (!node.op->function.empty())
            add_applications(analysis, {node.op->function, {}}, depth + 1, progress, all);
        const std::vector<BodyData>& bodies = node.details().bodies;
        const auto fullest = std::ranges::max_element(bodies, {}, [&](const BodyData& body) {
            return std::pair(analysis.parts(around.child(node.name, body.name), progress)->all.size(),
                             body.graph->operator_count());
        });
        if (fullest != bodies.end())
            add_applications(analysis, around.child(node.name, fullest->name), depth + 1, progress, all);
    };
    if (parts->opened.empty()) {
        for (const NodeId id : graph->node_ids())
            add_within(path, graph->node(id));
        return;
    }
    const PartsPtr none = std::make_shared<const Parts>();
    for (const GraphPath& inner : parts->opened)
        all.push_back({inner, analysis.model()->find_graph(inner), none});
    for (const NodeAddress& address : parts->unopened) {
        const GraphDataPtr around = analysis.model()->find_graph(address.graph);
        if (const std::optional<NodeId> id = around->find_node(address.node))
            add_within(address.graph, around->node(*id));
    }
}

/// The titles of the outermost parts among the nodes, in the order of the flow.
std::string contents_of(const Parts& parts, const std::vector<int>& stage_of, int stage) {
    constexpr size_t kMostTitles = 3;
    std::vector<std::string> titles;
    std::set<NodeId> covered;
    for (const ModelPart& part : parts.all) {
        if (stage_of[index(part.nodes.front())] != stage || covered.contains(part.nodes.front()))
            continue;
        covered.insert(part.nodes.begin(), part.nodes.end());
        if (std::ranges::count(titles, part.title) == 0)
            titles.push_back(part.title);
    }
    if (titles.size() > kMostTitles) {
        titles.resize(kMostTitles);
        titles.emplace_back("…");
    }
    return titles.empty() ? "Other operators" : join(titles, ", ");
}

/// By node id. Stacks have the odd numbers, and what lies around them the even ones.
std::vector<int> number_stages(const GraphData& graph, const std::vector<NodeId>& order, const Parts& parts,
                               const std::vector<const Stack*>& stacks) {
    std::vector<int> stage_of(graph.node_count(), -1);
    for (size_t at = 0; at < stacks.size(); ++at)
        for (const size_t block : stacks[at]->blocks)
            for (const NodeId node : parts.all[block].nodes)
                stage_of[index(node)] = int(2 * at + 1);
    // What only prepares a weight or a size serves the stage of its first reader.
    std::vector<bool> serves(graph.node_count());
    int latest = 0;
    for (const NodeId node : order) {
        int& stage = stage_of[index(node)];
        serves[index(node)] = stage < 0 && !parts.flows(node);
        if (stage < 0)
            stage = latest;
        else
            latest = std::max(latest, stage + 1);
    }
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
        int first = INT32_MAX;
        graph.for_each_consumer(*node, [&](NodeId reader) { first = std::min(first, stage_of[index(reader)]); });
        if (serves[index(*node)] && first != INT32_MAX)
            stage_of[index(*node)] = first;
    }
    return stage_of;
}

std::vector<Stage> stages_of(const Inference& inference, const Application& top, const Progress& progress) {
    const GraphData& graph = *top.graph;
    const Parts& parts = *top.parts;
    std::vector<const Stack*> stacks;
    for (const Stack& stack : parts.stacks)
        if (!stack.is_nested && !stack.is_within_call)
            stacks.push_back(&stack);
    if (stacks.empty())
        return {};
    const std::vector<NodeId> order = topological_order(graph);
    const std::vector<int> stage_of = number_stages(graph, order, parts, stacks);
    std::vector<Stage> stages(2 * stacks.size() + 1);
    for (const NodeId node : order)
        if (!graph.node(node).is_input())
            stages[size_t(stage_of[index(node)])].nodes.push_back(node);
    std::vector<bool> is_counted(graph.value_count());
    for (size_t at = 0; at < stages.size(); ++at) {
        Stage& stage = stages[at];
        if (stage.nodes.empty())
            continue;
        stage.label = at % 2 == 1 ? label_of(parts, *stacks[at / 2]) : contents_of(parts, stage_of, int(at));
        stage.macs = macs_in(total_cost(inference, {}, stage.nodes, progress));
        for (const NodeId node : stage.nodes)
            graph.for_each_read(node, [&](ValueId read, uint32_t) {
                if (const ValueData& value = graph.value(read);
                    value.tensor && value.producer == NodeId::None && !is_counted[index(read)])
                    stage.parameters += value.tensor->parameter_count();
                is_counted[index(read)] = true;
            });
    }
    std::erase_if(stages, [](const Stage& stage) {
        return stage.parameters == 0 && stage.macs.is_complete() && stage.macs.sum == 0;
    });
    return stages;
}

/// "image float32[1, 3, 224, 224], mask bool[1] and 2 more"
std::string values_text(const Inference& inference, const std::vector<ValueId>& values) {
    constexpr size_t kMostNamed = 3;
    constexpr size_t kLongestName = 40;
    std::vector<std::string> named;
    for (size_t at = 0; at < std::min(values.size(), kMostNamed); ++at) {
        const std::string type = to_string(inference.type({}, values[at]));
        named.push_back(cat(elide(inference.model()->graph->value(values[at]).name, kLongestName),
                            type.empty() ? "" : " ", elide(type, 2 * kLongestName)));
    }
    if (values.empty())
        return "nothing";
    return cat(join(named, ", "),
               values.size() > kMostNamed ? cat(" and ", values.size() - kMostNamed, " more") : "");
}

} // namespace

Explanation::Explanation(const Analysis& analysis, const Progress& progress, bool is_whole) {
    const Inference& inference = analysis.inference();
    const GraphData& graph = *analysis.model()->graph;
    const std::string parameters = parameters_in(analysis.summary().weights_all, Total::Unit::Count).figure_text();
    if (!analysis.model()->has_graph) {
        sentences = {"A file of weights, without a graph."};
        if (is_whole)
            sentences.push_back(cat("Parameters: ", parameters, '.'));
        return;
    }
    add_applications(analysis, {}, 0, progress, applications);
    stages = stages_of(inference, applications.front(), progress);
    sentences = describe_architecture(inference, applications);
    if (!is_whole)
        return;

    std::vector<ValueId> inputs;
    std::vector<NodeId> operators;
    for (const NodeId id : graph.inputs)
        inputs.push_back(graph.node(id).outputs.front());
    for (const NodeId id : graph.node_ids())
        operators.push_back(id);
    sentences.push_back(cat("It takes ", values_text(inference, inputs), ", and gives ",
                            values_text(inference, graph.outputs), '.'));
    sentences.push_back(cat("Parameters: ", parameters,
                            ". MACs: ", macs_in(total_cost(inference, {}, operators, progress)).text(), '.'));
}

std::vector<std::pair<std::string, uint64_t>> count_parts(const Explanation& explanation) {
    std::vector<std::pair<std::string, uint64_t>> counts;
    std::map<std::string, size_t> places;
    for (const Application& application : explanation.applications) {
        for (const ModelPart& part : application.parts->all) {
            if (part.kind == PartKind::Block || part.kind == PartKind::Linear || part.kind == PartKind::Convolution)
                continue;
            const auto [place, is_new] = places.try_emplace(label_of(part), counts.size());
            if (is_new)
                counts.emplace_back(place->first, 0);
            ++counts[place->second].second;
        }
    }
    return counts;
}

} // namespace nodeglass
