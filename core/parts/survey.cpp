#include "core/parts/survey.h"

#include "core/parts/calls.h"

#include <algorithm>
#include <numeric>

namespace nodeglass {
namespace {

/// Gives the parts' operands and results the ids of the graph that `meant` was made of.
void return_values_to_source(Parts& parts, const MeaningGraph& meant) {
    std::vector<ValueId> source_values(meant.graph->value_count(), ValueId::None);
    for (size_t value = 0; value < meant.values.size(); ++value)
        if (const ValueId own = meant.values[value];
            own != ValueId::None && source_values[index(own)] == ValueId::None)
            source_values[index(own)] = ValueId(value);
    for (ModelPart& part : parts.all)
        for (ValueId* value : {&part.input, &part.output})
            if (*value != ValueId::None)
                *value = source_values[index(*value)];
}

/// A node that changes nothing belongs to the parts that hold the nodes on both its sides.
void add_transparent_nodes(Parts& parts, const GraphData& graph, const MeaningGraph& meant) {
    constexpr size_t kLongestChain = 16;
    const auto producer_of = [&graph](ValueId value) {
        return value == ValueId::None ? NodeId::None : graph.value(value).producer;
    };
    for (ModelPart& part : parts.all) {
        std::ranges::sort(part.nodes);
        const std::vector<NodeId> own = part.nodes;
        for (const NodeId reader : own) {
            for (const ValueId read : graph.node(reader).inputs) {
                std::vector<NodeId> chain;
                NodeId above = producer_of(read);
                while (above != NodeId::None && meant.is_transparent[index(above)] &&
                       !graph.node(above).inputs.empty() && chain.size() < kLongestChain) {
                    chain.push_back(above);
                    above = producer_of(graph.node(above).inputs[0]);
                }
                if (std::ranges::binary_search(own, above))
                    part.nodes.insert(part.nodes.end(), chain.begin(), chain.end());
            }
        }
    }
}

void sort_by_flow(Parts& parts, const Stream& stream) {
    std::vector<std::pair<size_t, size_t>> starts;
    starts.reserve(parts.all.size());
    for (const ModelPart& part : parts.all) {
        size_t start = SIZE_MAX;
        for (const NodeId node : part.nodes)
            if (stream.flows(stream.result(node)) || part.kind == PartKind::Mask ||
                part.kind == PartKind::Positions)
                start = std::min(start, stream.position(node));
        starts.emplace_back(start, SIZE_MAX - part.nodes.size());
    }
    // Of two with the same nodes, the later is the outer.
    std::vector<size_t> order(parts.all.size());
    std::iota(order.rbegin(), order.rend(), 0);
    std::ranges::stable_sort(order, {}, [&starts](size_t at) { return starts[at]; });
    std::vector<size_t> places(order.size());
    for (size_t place = 0; place < order.size(); ++place)
        places[order[place]] = place;
    // In place, since they are large: each swap brings one part home.
    std::vector<size_t> homes = places;
    for (size_t at = 0; at < homes.size(); ++at) {
        while (homes[at] != at) {
            std::swap(parts.all[at], parts.all[homes[at]]);
            std::swap(homes[at], homes[homes[at]]);
        }
    }
    for (Stack& stack : parts.stacks)
        for (size_t& block : stack.blocks)
            block = places[block];
    // A decoder's first block may start before its encoder does, but not its second.
    std::ranges::sort(parts.stacks, {},
                      [](const Stack& stack) { return std::pair(stack.is_nested, stack.blocks[1]); });
}

std::vector<NodeId> find_idle_casts(const GraphData& graph, const Facts& facts) {
    std::vector<NodeId> idle;
    for (const NodeId id : graph.node_ids()) {
        const NodeData& node = graph.node(id);
        if (!is_among(node.op->code(), {OpCode::Cast, OpCode::CastLike}) || node.inputs.empty() ||
            node.outputs.empty())
            continue;
        const DType dtype = fact_at(facts, node.inputs[0]).dtype;
        if (dtype != DType::Unknown && dtype == fact_at(facts, node.outputs[0]).dtype)
            idle.push_back(id);
    }
    return idle;
}

} // namespace

Survey::Survey(const Stream& of_stream, const Progress& with_progress)
    : stream(of_stream), progress(with_progress), owners_(of_stream.graph().node_count(), -1) {
    constexpr size_t kUsualPart = 4;
    parts.all.reserve(stream.order().size() / kUsualPart);
}

void Survey::add(ModelPart part) {
    // The way back from a layer passes the Casts that a norm ends with, and two parts would then overlap.
    if (const ModelPart* norm = owner(stream.only_reader(part.input), PartKind::Norm);
        norm && norm->nodes.size() > 1 && part.nodes.size() > 1 &&
        stream.above(norm->output, Passing::Glue) == part.input) {
        std::erase_if(part.nodes, [&](NodeId node) { return owner(node) == norm; });
        part.input = norm->output;
    }
    if (part.nodes.empty())
        return;
    progress.check();
    for (const NodeId node : part.nodes)
        owners_[index(node)] = int(parts.all.size());
    parts.all.push_back(std::move(part));
}

void Survey::add_between(ModelPart part) {
    part.nodes = stream.between({part.input}, part.output);
    add(std::move(part));
}

const ModelPart* Survey::owner(NodeId id) const {
    return id == NodeId::None || owners_[index(id)] < 0 ? nullptr : &parts.all[size_t(owners_[index(id)])];
}

const ModelPart* Survey::owner(NodeId id, PartKind kind) const {
    const ModelPart* part = owner(id);
    return part && part->kind == kind ? part : nullptr;
}

bool may_have_parts(const GraphData& graph) {
    constexpr size_t kAlwaysSearched = 5000;
    if (graph.operator_count() <= kAlwaysSearched)
        return true;
    for (const NodeId id : graph.node_ids())
        if (graph.node(id).op->family() <= OpFamily::Normalization || may_be_call(graph.node(id)))
            return true;
    return false;
}

namespace {

Parts recognise(const GraphData& graph, const Facts& facts, const Progress& progress,
                std::initializer_list<void (*)(Survey&)> recognisers) {
    if (!may_have_parts(graph))
        return {.gives_activations = std::vector(graph.node_count(), true)};
    const MeaningGraph meant = meaning_graph(graph, facts, progress);
    const Stream stream(meant.graph ? *meant.graph : graph, meant.graph ? meant.facts : facts);
    Survey survey(stream, progress);
    for (const auto find : recognisers)
        find(survey);
    Parts parts = std::move(survey.parts);
    sort_by_flow(parts, stream);
    parts.idle_casts = find_idle_casts(graph, facts);
    parts.gives_activations.resize(graph.node_count());
    for (const NodeId id : graph.node_ids())
        for (const ValueId result : graph.node(id).outputs)
            if (result != ValueId::None && !graph.node(id).is_input() &&
                stream.flows(meant.graph ? meant.values[index(result)] : result))
                parts.gives_activations[index(id)] = true;
    if (meant.graph) {
        return_values_to_source(parts, meant);
        for (ModelPart& part : parts.all)
            for (NodeId& node : part.nodes)
                node = meant.sources[index(node)];
        add_transparent_nodes(parts, graph, meant);
    }
    for (ModelPart& part : parts.all) {
        std::ranges::sort(part.nodes);
        part.nodes.erase(std::unique(part.nodes.begin(), part.nodes.end()), part.nodes.end());
    }
    return parts;
}

} // namespace

Parts find_parts(const GraphData& graph, const Facts& facts, const Progress& progress) {
    return recognise(graph, facts, progress,
                     {find_norms, find_rotations, find_attention, find_activations, find_cells,
                      find_squeeze_excites, find_mlps, find_experts, find_layers, find_box_steps, find_blocks});
}

Parts find_parts(const Inference& inference, const GraphPath& path, const Progress& progress) {
    const GraphDataPtr graph = inference.model()->find_graph(path);
    std::optional<OpenedGraph> opened = open_calls(inference, path, progress);
    if (!opened)
        return find_parts(*graph, inference.facts(path), progress);
    Parts parts = find_parts(*opened->flat.graph, opened->flat.facts, progress);
    return_values_to_source(parts, opened->flat);
    close_calls(parts, *opened);
    parts.idle_casts = find_idle_casts(*graph, inference.facts(path));
    return parts;
}

Parts find_attention_parts(const GraphData& graph, const Facts& facts, const Progress& progress) {
    return recognise(graph, facts, progress, {find_norms, find_rotations, find_attention});
}

} // namespace nodeglass
