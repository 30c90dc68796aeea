#include "core/parts/stream.h"

#include "core/base/error.h"
#include "core/graph/unpacking.h"
#include "core/rules/rule.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

using enum OpCode;

/// No part has a value with more, and walking from each of them to all the others would take quadratic time.
constexpr size_t kMostReaders = 2048;

} // namespace

Stream::Stream(const GraphData& graph, const Facts& facts)
    : graph_(graph), facts_(facts), kinds_(graph.node_count()), positions_(graph.node_count()),
      roles_(graph.value_count(), Role::Constant), last_walk_(graph.node_count()) {
    for (const NodeId id : graph.node_ids())
        kinds_[index(id)] = kind_of(id);
    assign_roles();
}

Stream::Kind Stream::kind_of(NodeId id) const {
    const Operator& op = *node(id).op;
    switch (op.code()) {
    case QLinearAdd: return {Add, op.family(), true};
    case QLinearMul: return {Mul, op.family(), true};
    case QLinearSigmoid: return {Sigmoid, op.family()};
    case QLinearLeakyRelu: return {LeakyRelu, op.family()};
    case QLinearSoftmax: return {Softmax, op.family()};
    case QLinearConcat: return {Concat, op.family()};
    case QLinearWhere: return {Where, op.family()};
    case QLinearAveragePool: return {AveragePool, op.family()};
    case QLinearGlobalAveragePool: return {GlobalAveragePool, op.family()};
    case DequantizeLinear: break;
    default: return {op.code(), op.family()};
    }
    // A quantiser unpacks a value even to measure it, which must not count as one more reader.
    bool is_measured = result(id) != ValueId::None && !graph_.value(result(id)).is_output;
    graph_.for_each_consumer(id, [&](NodeId reader) { is_measured &= node(reader).op->code() == OpCode::Shape; });
    return is_measured ? Kind{OpCode::Shape, OpFamily::Shape} : Kind{op.code(), op.family()};
}

NodeId Stream::producer(ValueId value) const {
    return value == ValueId::None ? NodeId::None : graph_.value(value).producer;
}

ValueId Stream::operand(NodeId id, size_t port) const {
    if (id != NodeId::None && kinds_[index(id)].has_scales)
        port *= 3;
    return id == NodeId::None || port >= node(id).inputs.size() ? ValueId::None : node(id).inputs[port];
}

ValueId Stream::result(NodeId id) const {
    return id == NodeId::None || node(id).outputs.empty() ? ValueId::None : node(id).outputs.front();
}

std::vector<ValueId> Stream::operands(NodeId id) const {
    std::vector<ValueId> flowing;
    if (id != NodeId::None)
        for_each_operand(id, [&flowing](ValueId read) { flowing.push_back(read); });
    return flowing;
}

ValueId Stream::only_operand(NodeId id) const {
    if (id == NodeId::None)
        return ValueId::None;
    ValueId only = ValueId::None;
    size_t count = 0;
    graph_.for_each_read(id, [&](ValueId read, uint32_t port) {
        if (flows(read) && reads_elements(id, port)) {
            only = read;
            ++count;
        }
    });
    return count == 1 ? only : ValueId::None;
}

std::vector<NodeId> Stream::readers(ValueId value) const {
    std::vector<NodeId> all;
    if (value != ValueId::None && graph_.value(value).uses.size() <= kMostReaders)
        for (const Use& use : graph_.value(value).uses)
            if (reads_elements(use.node, use.port) && (all.empty() || all.back() != use.node))
                all.push_back(use.node);
    return all;
}

NodeId Stream::only_reader(ValueId value) const {
    NodeId only = NodeId::None;
    if (value == ValueId::None)
        return only;
    for (const Use& use : graph_.value(value).uses) {
        if (!reads_elements(use.node, use.port))
            continue;
        if (only != NodeId::None && only != use.node)
            return NodeId::None;
        only = use.node;
    }
    return only;
}

const Dims* Stream::shape(ValueId value) const {
    const std::optional<Dims>& dims = fact_at(facts_, value).shape;
    return dims ? &*dims : nullptr;
}

std::optional<int64_t> Stream::size(ValueId value, int64_t axis) const {
    const Dims* dims = shape(value);
    if (!dims || axis < -dims->rank() || axis >= dims->rank())
        return std::nullopt;
    return (*dims)[axis].number();
}

std::optional<double> Stream::number(ValueId value) const {
    if (value == ValueId::None || flows(value))
        return std::nullopt;
    if (const ArrayPtr& array = fact_at(facts_, value).array)
        return array->size() == 1 ? std::optional(array->real(0)) : std::nullopt;
    const Tensor* tensor = tensor_behind(graph_, value);
    if (!tensor || tensor->element_count() != 1 || !tensor->available())
        return std::nullopt;
    try {
        return Array(*tensor).real(0);
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<Sizes> Stream::numbers(ValueId value) const {
    const std::optional<Dims> elements = elements_of(fact_at(facts_, value));
    return elements ? elements->numbers() : std::nullopt;
}

bool Stream::passes(NodeId id, Passing passing) const {
    const OpCode own = code(id);
    bool is_passable = is_among(own, {Cast, CastLike, Identity, Dropout, MemcpyFromHost, MemcpyToHost}) ||
                       is_of(id, OpFamily::Quantize) || (passing >= Passing::Layout && is_layout(own));
    if (!is_passable && passing == Passing::Affine)
        is_passable =
            is_among(own, {Add, Sub, Mul, BatchNormalization, BiasAdd}) || (own == Div && flows(operand(id, 0)));
    // What unpacks the rows of a table belongs to that lookup.
    if (own == DequantizeLinear && code(operand(id, 0)) == Gather)
        is_passable = flows(operand(producer(operand(id, 0)), 0));
    return is_passable && only_operand(id) != ValueId::None;
}

ValueId Stream::above(ValueId value, Passing passing) const {
    for (int step = 0; step < kLongestWalk && passes(producer(value), passing); ++step)
        value = only_operand(producer(value));
    return value;
}

ValueId Stream::below(ValueId value, Passing passing) const {
    for (int step = 0; step < kLongestWalk; ++step) {
        const NodeId reader = only_reader(value);
        if (!passes(reader, passing) || result(reader) == ValueId::None)
            break;
        value = result(reader);
    }
    return value;
}

bool Stream::is_linear(NodeId id) const {
    return is_of(id, OpFamily::Matrix) && !is_among(code(id), {MoE, QMoE}) && only_operand(id) != ValueId::None &&
           node(id).inputs.size() > 1;
}

std::vector<NodeId> Stream::between(const std::vector<ValueId>& sources, ValueId end, size_t most) const {
    const auto is_source = [&sources](ValueId value) { return std::ranges::find(sources, value) != sources.end(); };
    size_t earliest = SIZE_MAX;
    for (const ValueId source : sources)
        earliest = std::min(earliest, producer(source) == NodeId::None ? 0 : position(producer(source)));

    const uint32_t above_end = ++walks_;
    std::vector<NodeId> found;
    for (std::vector<ValueId> pending = {end}; !pending.empty();) {
        const ValueId value = pending.back();
        pending.pop_back();
        const NodeId id = producer(value);
        if (is_source(value) || id == NodeId::None || node(id).is_input() || position(id) < earliest ||
            std::exchange(last_walk_[index(id)], above_end) == above_end)
            continue;
        if (found.size() == most)
            return {};
        found.push_back(id);
        for_each_operand(id, [&pending](ValueId read) { pending.push_back(read); });
    }
    std::ranges::sort(found, {}, [this](NodeId id) { return position(id); });
    const uint32_t below_source = ++walks_;
    for (const NodeId id : found) {
        for_each_operand(id, [&](ValueId read) {
            const NodeId above = producer(read);
            if (is_source(read) || (above != NodeId::None && last_walk_[index(above)] == below_source))
                last_walk_[index(id)] = below_source;
        });
    }
    std::erase_if(found, [&](NodeId id) { return last_walk_[index(id)] != below_source; });
    return found;
}

} // namespace nodeglass
