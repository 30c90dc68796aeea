// MLPs, plain and gated, mixtures of experts, and squeeze-excite.
#include "core/parts/survey.h"

#include <algorithm>
#include <unordered_set>

namespace nodeglass {
namespace {

using enum OpCode;

/// The other factor, if the value is read by a product with another activation.
std::pair<NodeId, ValueId> gate_after(const Stream& stream, ValueId value) {
    value = stream.below(value, Passing::Glue);
    const NodeId product = stream.only_reader(value);
    const std::vector<ValueId> factors = stream.operands(product);
    if (stream.code(product) != Mul || factors.size() != 2)
        return {NodeId::None, ValueId::None};
    return {product, factors[factors[0] == value ? 1 : 0]};
}

/// The linear layer that gives the value, or of whose result it is a half.
NodeId layer_behind(const Stream& stream, ValueId value) {
    value = stream.above(value, Passing::Affine);
    if (is_among(stream.code(value), {Slice, Split}))
        value = stream.above(stream.operand(stream.producer(value), 0), Passing::Affine);
    return stream.is_linear(stream.producer(value)) ? stream.producer(value) : NodeId::None;
}

ValueId source_of(const Stream& stream, NodeId layer) {
    return stream.above(stream.only_operand(layer), Passing::Layout);
}

/// The activation of a layer's result, or of one half of it.
ActivationUse activation_of(const Survey& survey, NodeId layer) {
    const Stream& stream = survey.stream;
    const ValueId result = stream.below(stream.result(layer), Passing::Affine);
    ActivationUse use = activation_after(survey, layer, result);
    for (const NodeId cut : stream.readers(result))
        for (const ValueId half : stream.node(cut).outputs)
            if (use.name.empty() && is_among(stream.code(cut), {Slice, Split}))
                use = activation_after(survey, NodeId::None, half);
    return use;
}

/// SegFormer's and PVT's MLPs convolve each channel before the activation. That convolution, or else `first`.
NodeId with_depthwise(const Stream& stream, NodeId first) {
    const NodeId next = stream.next(stream.result(first), Passing::Affine);
    return stream.is_convolution(next) && stream.size(stream.operand(next, 1), 1) == 1 &&
                   stream.attributes(next).integer("group", 1) > 1
               ? next
               : first;
}

/// Whether the layer runs along the tokens of its source, and not along their channels.
bool mixes_tokens(const Stream& stream, NodeId layer, ValueId source) {
    const std::optional<int64_t> width = stream.size(stream.only_operand(layer), -1);
    return width && stream.shape(source) && stream.shape(source)->size() == 3 && width == stream.size(source, 1) &&
           width != stream.size(source, 2) && stream.code(stream.only_operand(layer)) == Transpose;
}

void add_mlp(Survey& survey, NodeId first) {
    const Stream& stream = survey.stream;
    const ValueId source = source_of(stream, first);
    const ActivationUse activation = activation_of(survey, with_depthwise(stream, first));
    if (activation.name.empty())
        return;
    const auto [product, other] = gate_after(stream, activation.output);
    const bool is_gated = product != NodeId::None && source_of(stream, layer_behind(stream, other)) == source;
    const ValueId hidden = is_gated ? stream.result(product) : activation.output;
    NodeId last = stream.next(hidden, Passing::Affine);
    if (!stream.is_linear(last) || survey.owner(last))
        return;
    int64_t layers = 2;
    constexpr int64_t kMostLayers = 16;
    for (; layers < kMostLayers && !is_gated; ++layers) {
        const ActivationUse more = activation_of(survey, last);
        const NodeId further = stream.next(more.output, Passing::Affine);
        if (more.name.empty() || !stream.is_linear(further))
            break;
        last = further;
    }
    const bool has_gate = is_gated || activation.name == "GEGLU";
    ModelPart part{.kind = PartKind::Mlp,
                   .title = has_gate ? "Gated MLP" : "MLP",
                   .input = source,
                   .output = stream.below(stream.result(last), Passing::Affine)};
    part.facts = {{"gated", has_gate}, {"layers", layers}, {"activation", activation.name}};
    part.add("in", stream.size(stream.only_operand(first), -1));
    part.add("hidden", layers == 2 ? stream.size(stream.only_operand(last), -1) : std::nullopt);
    part.add("out", stream.size(stream.result(last), -1));
    if (mixes_tokens(stream, first, source) && stream.size(part.output, -1) == stream.size(source, -1)) {
        part.title = "Token-mixing MLP";
        part.facts.push_back({"mixes_tokens", true});
    }
    survey.add_between(std::move(part));
}

/// The linear layer whose scores the value is, or None.
NodeId router_behind(const Stream& stream, ValueId scores) {
    scores = stream.above(scores, Passing::Affine);
    if (is_among(stream.code(scores), {Softmax, Sigmoid}))
        scores = stream.above(stream.operand(stream.producer(scores), 0), Passing::Affine);
    return stream.is_linear(stream.producer(scores)) ? stream.producer(scores) : NodeId::None;
}

/// All that is computed from the source alone, up to where it joins the residual stream or is normalised.
std::vector<NodeId> computed_from(const Survey& survey, ValueId source) {
    constexpr size_t kMostNodes = 100'000;
    const Stream& stream = survey.stream;
    std::vector<NodeId> nodes;
    std::unordered_set<NodeId> inside;
    std::vector<ValueId> values = {source};
    for (size_t at = 0; at < values.size() && nodes.size() < kMostNodes; ++at) {
        for (const NodeId reader : stream.readers(values[at])) {
            const std::vector<ValueId> operands = stream.operands(reader);
            const auto is_known = [&](ValueId read) {
                return read == source || inside.contains(stream.producer(read));
            };
            const bool is_residual = stream.code(reader) == Add && std::ranges::count(operands, source) > 0;
            const ModelPart* owner = survey.owner(reader);
            const bool is_foreign = owner && owner->kind != PartKind::Mlp && owner->kind != PartKind::Activation;
            // The norm before it may end with a Cast of the source.
            if (is_residual || operands.empty() || (is_foreign && !stream.passes(reader, Passing::Glue)) ||
                !std::ranges::all_of(operands, is_known) || !inside.insert(reader).second)
                continue;
            if (!is_foreign)
                nodes.push_back(reader);
            std::ranges::copy(stream.node(reader).outputs, std::back_inserter(values));
        }
    }
    return nodes;
}

void add_experts(Survey& survey, NodeId router, NodeId choice, std::optional<int64_t> chosen) {
    const Stream& stream = survey.stream;
    const ValueId source = source_of(stream, router);
    ModelPart part{PartKind::Experts, "Mixture of experts", {}, computed_from(survey, source), source};
    const auto products =
        std::ranges::count_if(part.nodes, [&](NodeId node) { return stream.is_of(node, OpFamily::Matrix); });
    if (products < (is_among(stream.code(choice), {MoE, QMoE}) ? 2 : 3))
        return;
    part.output =
        stream.result(std::ranges::max(part.nodes, {}, [&](NodeId node) { return stream.position(node); }));
    // A detector's heads also share their source, and one of them ends in an ArgMax.
    if (stream.code(choice) == ArgMax &&
        (stream.size(part.output, -1) != stream.size(source, -1) ||
         stream.between({stream.result(choice)}, part.output, part.nodes.size()).empty()))
        return;
    // Each picks one.
    if (stream.code(choice) == ArgMax)
        chosen = std::ranges::count(part.nodes, ArgMax, [&stream](NodeId node) { return stream.code(node); });
    // Groups of experts may be chosen first.
    const std::optional<int64_t> experts = stream.size(stream.result(router), -1);
    for (const NodeId node : part.nodes)
        if (const std::optional<double> k =
                stream.code(node) == TopK ? stream.number(stream.operand(node, 1)) : std::nullopt;
            k && stream.size(stream.operand(node, 0), -1) == experts)
            chosen = int64_t(*k);
    part.add("experts", experts);
    part.add("chosen", chosen);
    survey.add(std::move(part));
}

/// Whether the gate is made by layers from the mean of `x`.
bool is_excitation(const Survey& survey, ValueId gate, ValueId x) {
    constexpr int kMostSteps = 30;
    const Stream& stream = survey.stream;
    bool has_layer = false;
    for (int step = 0; step < kMostSteps && gate != ValueId::None; ++step) {
        const NodeId node = stream.producer(gate);
        const ModelPart* activation = survey.owner(node, PartKind::Activation);
        gate = activation ? activation->input : stream.only_operand(node);
        const bool pools = is_among(stream.code(node), {GlobalAveragePool, ReduceMean, AveragePool});
        if (pools && stream.above(gate, Passing::Layout) == stream.above(x, Passing::Layout))
            return has_layer;
        has_layer |= stream.is_linear(node) || stream.is_convolution(node);
    }
    return false;
}

} // namespace

void find_squeeze_excites(Survey& survey) {
    const Stream& stream = survey.stream;
    for (const NodeId node : stream.order()) {
        if (survey.owner(node) || stream.code(node) != Mul)
            continue;
        const std::vector<ValueId> factors = stream.operands(node);
        for (size_t at = 0; at < 2 && factors.size() == 2; ++at)
            if (is_excitation(survey, factors[1 - at], factors[at]))
                survey.add_between({.kind = PartKind::SqueezeExcite,
                                    .title = "Squeeze-excite",
                                    .input = stream.above(factors[at], Passing::Layout),
                                    .output = stream.result(node)});
    }
}

void find_mlps(Survey& survey) {
    for (const NodeId node : survey.stream.order())
        if (!survey.owner(node) && survey.stream.is_linear(node))
            add_mlp(survey, node);
}

void find_experts(Survey& survey) {
    const Stream& stream = survey.stream;
    for (const NodeId node : stream.order()) {
        const bool is_fused = is_among(stream.code(node), {MoE, QMoE});
        if ((!is_fused && !is_among(stream.code(node), {TopK, ArgMax})) || survey.owner(node, PartKind::Experts))
            continue;
        const NodeId router = router_behind(stream, stream.operand(node, is_fused ? 1 : 0));
        const int64_t stated = stream.attributes(node).integer("k");
        const auto chosen = int64_t(stream.number(stream.operand(node, 1)).value_or(double(stated)));
        if (router != NodeId::None)
            add_experts(survey, router, node, chosen > 0 ? std::optional(chosen) : std::nullopt);
    }
}

} // namespace nodeglass
