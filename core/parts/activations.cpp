// Activations that are spelled out: elementwise operators with one source, around one that is not linear.
#include "core/parts/survey.h"

#include <algorithm>

namespace nodeglass {
namespace {

using enum OpCode;

bool is_bend(const Stream& stream, NodeId node) {
    const OpCode code = stream.code(node);
    return code == Erf || (stream.is_of(node, OpFamily::Activation) &&
                           !is_among(code, {Softmax, LogSoftmax, Hardmax, BiasSoftmax}));
}

/// Its other operands must be single numbers, or it would be a layer.
bool is_scalar_arithmetic(const Stream& stream, NodeId node) {
    if (stream.passes(node, Passing::Glue))
        return true;
    if (!is_among(stream.code(node), {Add, Sub, Mul, Div, Pow, Neg, Exp, Log, Min, Max, Reciprocal}))
        return false;
    return std::ranges::all_of(stream.node(node).inputs, [&stream](ValueId read) {
        const Dims* shape = stream.shape(read);
        return stream.flows(read) || (shape && shape->product() == 1);
    });
}

std::string name_of_operator(const Stream& stream, NodeId node) {
    constexpr double kSix = 6;
    switch (stream.code(node)) {
    case Relu: return "ReLU";
    case LeakyRelu: return "LeakyReLU";
    case PRelu: return "PReLU";
    case Swish: return "SiLU";
    case BiasGelu:
    case FastGelu:
    case Gelu: return "GELU";
    case BiasSplitGelu: return "GEGLU";
    case QuickGelu: return stream.attributes(node).real("alpha") == 1 ? "SiLU" : "QuickGELU";
    case Clip: {
        const double high = stream.number(stream.operand(node, 2)).value_or(stream.attributes(node).real("max"));
        const double low = stream.number(stream.operand(node, 1)).value_or(stream.attributes(node).real("min", -1));
        return low == 0 && high == kSix ? "ReLU6" : "Clip";
    }
    default: return std::string(to_string(stream.code(node)));
    }
}

/// Of a source times a gate that `bend` makes of it. Empty for one that has no name.
std::string name_of_gated(const Stream& stream, NodeId bend, ValueId source) {
    const ValueId operand = stream.above(stream.operand(bend, 0), Passing::Glue);
    switch (stream.code(bend)) {
    case Erf: return "GELU";
    case Softplus: return "Mish";
    case Tanh: return operand == source ? "" : "GELU";
    case Sigmoid: return operand == source ? "SiLU" : "QuickGELU";
    case HardSigmoid: return "HardSwish";
    case Clip: return operand == source ? "" : "HardSwish";
    default: return {};
    }
}

/// The elementwise nodes below `source` that read nothing else, in the order of the flow.
std::vector<NodeId> functions_of(const Stream& stream, ValueId source) {
    constexpr size_t kMostNodes = 32;
    std::vector<NodeId> nodes;
    std::vector<ValueId> known = {source};
    for (size_t at = 0; at < known.size() && nodes.size() < kMostNodes; ++at) {
        if (known[at] == ValueId::None || stream.graph().value(known[at]).uses.size() > kMostNodes)
            continue;
        for (const NodeId reader : stream.readers(known[at])) {
            const auto is_known = [&known](ValueId read) { return std::ranges::count(known, read) > 0; };
            if (std::ranges::count(nodes, reader) == 0 &&
                (is_bend(stream, reader) || is_scalar_arithmetic(stream, reader)) &&
                std::ranges::all_of(stream.operands(reader), is_known)) {
                nodes.push_back(reader);
                known.push_back(stream.result(reader));
            }
        }
    }
    return nodes;
}

void add_gated(Survey& survey, NodeId bend) {
    constexpr int kMostSteps = 12;
    const Stream& stream = survey.stream;
    // The source is read on the way to the gate and by the product, so it has several readers.
    ValueId source = stream.operand(bend, 0);
    for (int step = 0; step < kMostSteps && stream.only_reader(source) != NodeId::None; ++step) {
        if (!is_scalar_arithmetic(stream, stream.producer(source)))
            return;
        source = stream.operands(stream.producer(source)).front();
    }
    source = stream.above(source, Passing::Glue);
    const std::vector<NodeId> nodes = functions_of(stream, source);
    const auto product = std::find_if(std::ranges::find(nodes, bend), nodes.end(), [&](NodeId node) {
        return stream.code(node) == Mul && stream.operands(node).size() == 2 &&
               std::ranges::count(stream.between({source}, stream.result(node)), bend) > 0;
    });
    std::string name = name_of_gated(stream, bend, source);
    if (product == nodes.end() || name.empty())
        return;
    // The half of a GELU, or the sixth of a HardSwish, may come last.
    const NodeId scaling = stream.next(stream.result(*product), Passing::Glue);
    const bool is_scaled =
        name != "SiLU" && is_among(stream.code(scaling), {Mul, Div}) && std::ranges::count(nodes, scaling) > 0;
    survey.add_between({.kind = PartKind::Activation,
                        .title = std::move(name),
                        .input = source,
                        .output = stream.result(is_scaled ? scaling : *product)});
}

} // namespace

NodeId end_of_softmax(const Stream& stream, NodeId exponential) {
    constexpr int kMostSpreads = 3;
    const ValueId powers = stream.below(stream.result(exponential), Passing::Layout);
    for (const NodeId reader : stream.readers(powers)) {
        if (stream.code(reader) != Div)
            continue;
        ValueId sum = stream.above(stream.operand(reader, 1), Passing::Affine);
        for (int spread = 0; spread < kMostSpreads && stream.code(sum) == Expand; ++spread)
            sum = stream.above(stream.only_operand(stream.producer(sum)), Passing::Affine);
        if (stream.code(sum) == ReduceSum &&
            stream.above(stream.only_operand(stream.producer(sum)), Passing::Layout) == stream.result(exponential))
            return reader;
    }
    return NodeId::None;
}

void find_activations(Survey& survey) {
    const Stream& stream = survey.stream;
    for (const NodeId node : stream.order())
        if (!survey.owner(node) && is_among(stream.code(node), {Erf, Softplus, Tanh, Sigmoid, HardSigmoid, Clip}) &&
            stream.flows(stream.operand(node, 0)))
            add_gated(survey, node);
}

ActivationUse activation_after(const Survey& survey, NodeId layer, ValueId value) {
    const Stream& stream = survey.stream;
    if (const std::string fused = layer == NodeId::None ? "" : stream.attributes(layer).text("activation");
        !fused.empty())
        return {fused == "Relu" ? "ReLU" : fused, value};
    const ValueId plain = stream.below(value, Passing::Glue);
    const std::vector<NodeId> readers = stream.readers(plain);
    const ModelPart* spelled = readers.empty() ? nullptr : survey.owner(readers.front(), PartKind::Activation);
    if (spelled && std::ranges::all_of(readers, [&](NodeId reader) { return survey.owner(reader) == spelled; }))
        return {spelled->title, spelled->output};
    if (readers.size() != 1 || !is_bend(stream, readers[0]) || stream.code(readers[0]) == Erf ||
        survey.owner(readers[0]))
        return {{}, value};
    const NodeId square = stream.only_reader(stream.result(readers[0]));
    const bool squares = stream.code(square) == Pow
                             ? stream.number(stream.operand(square, 1)) == 2
                             : stream.code(square) == Mul && stream.operand(square, 0) == stream.operand(square, 1);
    if (stream.code(readers[0]) == Relu && squares)
        return {"ReLU²", stream.result(square)};
    return {name_of_operator(stream, readers[0]), stream.result(readers[0])};
}

} // namespace nodeglass
