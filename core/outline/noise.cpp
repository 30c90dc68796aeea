#include "core/outline/noise.h"

#include "core/graph/unpacking.h"

#include <algorithm>

namespace nodeglass {
namespace {

struct Readers {
    NodeId first = NodeId::None;
    bool several = false;
    bool graph_output = false;

    bool can_host() const { return first != NodeId::None && !graph_output; }
};

Readers readers_of(const GraphData& graph, NodeId id) {
    Readers readers;
    for (const ValueId output : graph.node(id).outputs) {
        if (output == ValueId::None)
            continue;
        readers.graph_output |= graph.value(output).is_output;
        for (const Use& use : graph.value(output).uses) {
            if (readers.first == NodeId::None)
                readers.first = use.node;
            readers.several |= use.node != readers.first;
        }
    }
    return readers;
}

bool reads_only_tensors(const GraphData& graph, NodeId id, size_t from_port = 0) {
    bool constant = true;
    graph.for_each_read(
        id, [&](ValueId read, uint32_t port) { constant &= port < from_port || graph.value(read).tensor; });
    return constant;
}

NodeId first_producer(const GraphData& graph, NodeId id) {
    const std::vector<ValueId>& inputs = graph.node(id).inputs;
    return inputs.empty() || inputs[0] == ValueId::None ? NodeId::None : graph.value(inputs[0]).producer;
}

/// True for a QuantizeLinear with constant scales that only DequantizeLinear nodes read.
bool starts_pair(const GraphData& graph, NodeId id) {
    bool paired = readers_of(graph, id).can_host() && first_producer(graph, id) != NodeId::None &&
                  reads_only_tensors(graph, id, 1);
    graph.for_each_consumer(id, [&](NodeId reader) {
        paired &= graph.node(reader).op->code() == OpCode::DequantizeLinear && reads_only_tensors(graph, reader, 1);
    });
    return paired;
}

/// Operators whose result is data, even where they only read sizes.
bool makes_data(const NodeData& node) {
    const OpCode code = node.op->code();
    return code == OpCode::Custom || node.op->family() == OpFamily::Control || code == OpCode::RandomNormalLike ||
           code == OpCode::RandomUniformLike;
}

/// Whether it only moves elements, of which nothing but the number is read.
bool is_only_measured(const GraphData& graph, NodeId id, const std::vector<bool>& arithmetic) {
    const NodeData& node = graph.node(id);
    const OpCode code = node.op->code();
    if (node.is_input() || (node.op->family() != OpFamily::Shape && code != OpCode::Gather &&
                            code != OpCode::Slice && code != OpCode::DequantizeLinear))
        return false;
    bool is_measured = true;
    graph.for_each_consumer(id, [&](NodeId reader) { is_measured &= arithmetic[index(reader)]; });
    return is_measured && readers_of(graph, id).can_host();
}

/// Whether it repeats one number, as compilers write a scalar operand.
bool fills(const GraphData& graph, const NodeData& node) {
    if (node.op->code() != OpCode::Expand || node.inputs.empty() || node.inputs[0] == ValueId::None)
        return node.op->code() == OpCode::ConstantOfShape && node.inputs.empty();
    const std::optional<Tensor>& tensor = graph.value(node.inputs[0]).tensor;
    return !tensor || tensor->element_count() == 1;
}

/// Shape and Size, and all that is computed from them and from small constants alone.
std::vector<bool> find_shape_arithmetic(const GraphData& graph, const std::vector<NodeId>& order) {
    constexpr uint64_t kLargestShapeConstant = 16;
    enum class Source : uint8_t { Data, Constants, Sizes };
    std::vector<Source> source(graph.node_count(), Source::Data);
    for (const NodeId id : order) {
        const NodeData& node = graph.node(id);
        if (node.op->code() == OpCode::Shape || node.op->code() == OpCode::Size) {
            source[index(id)] = Source::Sizes;
            continue;
        }
        bool data = node.is_input() || makes_data(node);
        bool sizes = false;
        graph.for_each_read(id, [&](ValueId read, uint32_t) {
            const ValueData& value = graph.value(read);
            const Source from = value.producer == NodeId::None ? Source::Data : source[index(value.producer)];
            data |= value.tensor ? value.tensor->element_count() > kLargestShapeConstant : from == Source::Data;
            sizes |= from == Source::Sizes;
        });
        source[index(id)] = data ? Source::Data : sizes ? Source::Sizes : Source::Constants;
    }
    std::vector<bool> arithmetic(graph.node_count());
    for (auto at = order.rbegin(); at != order.rend(); ++at) {
        const Source from = source[index(*at)];
        const NodeData& node = graph.node(*at);
        if (from == Source::Data) {
            arithmetic[index(*at)] = is_only_measured(graph, *at, arithmetic);
            continue;
        }
        if (node.op->code() == OpCode::Constant)
            continue;
        // Work on constants alone counts where it serves only shape arithmetic or a reshaping operator.
        bool serves_shapes = true;
        if (from == Source::Constants && !fills(graph, node))
            graph.for_each_consumer(*at, [&](NodeId reader) {
                serves_shapes &= arithmetic[index(reader)] || graph.node(reader).op->family() == OpFamily::Shape ||
                                 graph.node(reader).op->code() == OpCode::Slice;
            });
        arithmetic[index(*at)] = serves_shapes && readers_of(graph, *at).can_host();
    }
    return arithmetic;
}

bool unpacks_weight(const GraphData& graph, NodeId id, const std::vector<Noise>& noise) {
    bool is_constant = unpacks(*graph.node(id).op) && !graph.node(id).inputs.empty();
    graph.for_each_read(id, [&](ValueId read, uint32_t) {
        const ValueData& value = graph.value(read);
        is_constant = is_constant && (value.tensor || (value.producer != NodeId::None &&
                                                       noise[index(value.producer)] == Noise::DequantizedWeight));
    });
    return is_constant && readers_of(graph, id).can_host();
}

/// One node that rounds as a Quantize/Dequantize pair does.
bool is_fake_quantize(const GraphData& graph, NodeId id) {
    const Operator& op = *graph.node(id).op;
    return unpacks(op) && op.family() == OpFamily::Quantize && op.code() == OpCode::Custom &&
           reads_only_tensors(graph, id, 1) && readers_of(graph, id).can_host();
}

Noise constant_noise(const GraphData& graph, NodeId id) {
    const OpCode code = graph.node(id).op->code();
    if (code != OpCode::Constant && code != OpCode::Identity && code != OpCode::DequantizeLinear)
        return Noise::None;
    const Readers readers = readers_of(graph, id);
    if (!readers.can_host() || !reads_only_tensors(graph, id))
        return Noise::None;
    if (code == OpCode::DequantizeLinear)
        return readers.several ? Noise::None : Noise::DequantizedWeight;
    return code == OpCode::Constant && !readers.several ? Noise::Constant : Noise::SharedConstant;
}

/// Counts the node for its switch, and says whether that switch is on.
bool is_hidden(Noise noise, const Switches& switches, NoiseCounts& counts) {
    switch (noise) {
    case Noise::None: return false;
    case Noise::Constant: return true;
    case Noise::SharedConstant: ++counts.shared_constants; return switches.shared_constants;
    case Noise::IdleCast:
    case Noise::ShapeArithmetic: ++counts.shape_arithmetic; return switches.shape_arithmetic;
    default: ++counts.quantize_pairs; return switches.quantize_pairs;
    }
}

} // namespace

Hosting find_hosts(const GraphData& graph, const std::vector<NodeId>& order, const Switches& switches,
                   const PartsSource& parts) {
    Hosting hosting{
        std::vector<Noise>(graph.node_count()), std::vector<NodeId>(graph.node_count(), NodeId::None), {}};
    const std::vector<bool> arithmetic = find_shape_arithmetic(graph, order);
    std::vector<bool> paired(graph.node_count());
    std::vector<Noise> kinds(graph.node_count());
    PartsPtr found;
    const auto is_idle = [&](NodeId id) {
        const OpCode code = graph.node(id).op->code();
        // Some formats give each reader of a value a copy of its own.
        if (code == OpCode::Identity && graph.node(id).inputs.size() == 1 && graph.node(id).outputs.size() > 1)
            return readers_of(graph, id).can_host();
        if (!parts || (code != OpCode::Cast && code != OpCode::CastLike) || !readers_of(graph, id).can_host())
            return false;
        found = found ? found : parts();
        return found && std::ranges::binary_search(found->idle_casts, id);
    };
    for (const NodeId id : order) {
        Noise& noise = kinds[index(id)];
        noise = unpacks_weight(graph, id, kinds) ? Noise::DequantizedWeight
                : arithmetic[index(id)]          ? Noise::ShapeArithmetic
                                                 : constant_noise(graph, id);
        const NodeId producer = first_producer(graph, id);
        // A pair's producer must have its place by now, which a cycle or a hidden producer would deny it.
        const NodeId above = producer == NodeId::None ? NodeId::None : hosting.host[index(producer)];
        if (noise == Noise::None && above != NodeId::None) {
            paired[index(id)] = graph.node(id).op->code() == OpCode::QuantizeLinear && starts_pair(graph, id);
            if (paired[index(id)] || paired[index(producer)] || is_fake_quantize(graph, id))
                noise = Noise::QuantizePair;
            else if (is_idle(id))
                noise = Noise::IdleCast;
        }
        if (const NodeDetails& details = graph.node(id).details();
            !details.control_dependencies.empty() || !details.control_dependents.empty())
            noise = Noise::None;
        if (!is_hidden(noise, switches, hosting.counts)) {
            hosting.host[index(id)] = id;
            continue;
        }
        hosting.noise[index(id)] = noise;
        if (hands_on(noise))
            hosting.host[index(id)] = above;
    }
    // The rest go into their first reader, which comes later in the order unless they are on a cycle.
    for (auto at = order.rbegin(); at != order.rend(); ++at) {
        NodeId& host = hosting.host[index(*at)];
        if (host == NodeId::None)
            host = hosting.host[index(readers_of(graph, *at).first)];
        if (host == NodeId::None) {
            host = *at;
            hosting.noise[index(*at)] = Noise::None;
        }
    }
    return hosting;
}

} // namespace nodeglass
