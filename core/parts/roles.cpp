// Which values of a stream are activations, and which are only sizes, masks, tables or weights.
#include "core/graph/traversal.h"
#include "core/graph/unpacking.h"
#include "core/parts/stream.h"
#include "core/rules/rule.h"

#include <algorithm>

namespace nodeglass {
namespace {

using enum OpCode;

/// Narrower integers are quantised numbers.
bool holds_indices(DType dtype) {
    return dtype == DType::Int32 || dtype == DType::Int64 || dtype == DType::UInt32 || dtype == DType::UInt64 ||
           dtype == DType::Bool;
}

} // namespace

void Stream::assign_roles() {
    const std::vector<NodeId> all = topological_order(graph_);
    for (size_t position = 0; position < all.size(); ++position)
        positions_[index(all[position])] = uint32_t(position);
    for (const ValueId id : graph_.value_ids())
        if (graph_.value(id).origin == ValueOrigin::Captured && !graph_.value(id).tensor)
            roles_[index(id)] = role_of_input(id);
    for (const NodeId id : graph_.inputs)
        roles_[index(result(id))] = role_of_input(result(id));
    for (const ValueId weight : find_given_weights(all))
        roles_[index(weight)] = Role::Given;
    spread_roles(all);

    const std::vector<ValueId> queries = find_learned_queries(all);
    for (const ValueId value : queries)
        roles_[index(value)] = Role::Activation;
    if (!queries.empty())
        spread_roles(all);
}

/// No value loses a role that it has.
void Stream::spread_roles(const std::vector<NodeId>& all) {
    order_.clear();
    order_.reserve(all.size());
    for (const NodeId id : all) {
        const NodeData& own = node(id);
        if (own.is_input())
            continue;
        const Role role = role_of_results(id);
        // Its scale and zero point are no more than those of any quantiser.
        const size_t ports = own.op->code() == DynamicQuantizeLinear ? 1 : own.outputs.size();
        for (size_t port = 0; port < std::min(ports, own.outputs.size()); ++port)
            if (const ValueId value = own.outputs[port]; value != ValueId::None)
                roles_[index(value)] = std::max(roles_[index(value)], role);
        if (role == Role::Activation)
            order_.push_back(id);
    }
}

Stream::Role Stream::role_of_input(ValueId value) const {
    const DType known = fact_at(facts_, value).dtype;
    const DType dtype = known == DType::Unknown ? graph_.value(value).type().dtype : known;
    return holds_indices(dtype) ? Role::Index : Role::Activation;
}

Stream::Role Stream::role_of_results(NodeId id) const {
    const NodeData& own = node(id);
    // An unknown operator without operands may be any source of data.
    Role role = own.op->code() == Custom && own.inputs.empty() ? Role::Activation : Role::Constant;
    graph_.for_each_read(id, [&](ValueId read, uint32_t port) {
        if (reads_elements(id, port))
            role = std::max(role, roles_[index(read)]);
    });
    if (role != Role::Index)
        return role;
    const OpCode code = own.op->code();
    if (code == Gather || code == GatherBlockQuantized) {
        const Dims* table = is_index(operand(id, 0)) ? nullptr : shape(operand(id, 0));
        const bool is_embedding = table && table->size() == 2 && !holds_indices(fact_at(facts_, result(id)).dtype);
        return is_embedding && !feeds_only_rotations(result(id)) ? Role::Activation : role;
    }
    // An outer product makes a table of angles.
    if (own.op->family() == OpFamily::Matrix)
        return size(operand(id, 0), -1) == 1 ? role : Role::Activation;
    const bool embeds = own.op->family() <= OpFamily::Normalization ||
                        (code == Custom && !is_integral(fact_at(facts_, result(id)).dtype));
    return embeds ? Role::Activation : role;
}

/// Sines and cosines are looked up by position, and multiply tensors that have an axis of heads.
bool Stream::feeds_only_rotations(ValueId value) const {
    for (int step = 0; step < kLongestWalk && value != ValueId::None; ++step) {
        const std::vector<NodeId> all = readers(value);
        if (all.empty())
            return false;
        const OpCode first = code(all.front());
        if (first == Mul) {
            const Dims* product = shape(result(all.front()));
            return product && product->size() >= 4;
        }
        if (!is_layout(first) && !is_among(first, {Cast, Slice, Split, Expand}))
            return first == RotaryEmbedding;
        value = result(all.front());
    }
    return false;
}

/// A compiler's graph stores no weights, but takes them as inputs: those that are a layer's second operand, and
/// with them all vectors and single numbers.
std::vector<ValueId> Stream::find_given_weights(const std::vector<NodeId>& all) const {
    constexpr size_t kFewestWeights = 3;
    std::vector<ValueId> weights;
    if (graph_.inputs.size() <= kFewestWeights)
        return weights;
    for (const NodeId id : all) {
        const bool convolves = is_of(id, OpFamily::Convolution);
        if (!convolves && !is_of(id, OpFamily::Matrix) && code(id) != Gather)
            continue;
        ValueId weight = operand(id, code(id) == Gather ? 0 : 1);
        for (int step = 0; step < kLongestWalk; ++step)
            if (is_layout(code(weight)) || is_among(code(weight), {Cast, Identity, Expand}))
                weight = operand(producer(weight), 0);
        const Dims* dims = shape(weight);
        if (!dims || dims->size() < 2)
            continue;
        if (code(id) != Gather && tensor_behind(graph_, weight))
            return {};
        if (flows(weight) && dims->numbers() && (convolves || dims->size() == 2))
            weights.push_back(weight);
    }
    if (weights.size() < kFewestWeights)
        return {};
    for (const NodeId id : graph_.inputs)
        if (const Dims* dims = shape(result(id)); flows(result(id)) && dims && dims->size() < 2 && dims->numbers())
            weights.push_back(result(id));
    return weights;
}

/// The operand of the linear layer that gives this constant, or else the constant itself.
ValueId Stream::before_projection(ValueId value) const {
    ValueId above = value;
    for (int step = 0; step < kLongestWalk; ++step) {
        const NodeId id = producer(above);
        if (is_of(id, OpFamily::Matrix))
            return operand(id, 0);
        if (!is_layout(code(id)) && !is_among(code(id), {Add, Mul, Div, Cast, Identity}))
            break;
        const ValueId first = operand(id, 0);
        const bool is_bias =
            first != ValueId::None && is_among(code(id), {Add, Mul}) && tensor_behind(graph_, first);
        above = operand(id, is_bias ? 1 : 0);
    }
    return value;
}

/// The queries of a DETR or a Perceiver are stored, so nothing flows into its first attention.
std::vector<ValueId> Stream::find_learned_queries(const std::vector<NodeId>& all) const {
    std::vector<ValueId> found;
    for (const NodeId softmax : all) {
        if (code(softmax) != Softmax)
            continue;
        NodeId scores = softmax;
        for (int step = 0; step < kLongestWalk && scores != NodeId::None && !is_heavy(scores); ++step)
            scores = producer(operand(scores, 0));
        const ValueId queries = operand(scores, 0);
        if (code(scores) != MatMul || flows(queries) || !shape(queries) || shape(queries)->size() < 3)
            continue;
        NodeId mix = softmax;
        for (int step = 0; step < kLongestWalk && mix != NodeId::None && !is_heavy(mix); ++step)
            mix = only_reader(result(mix));
        if (code(mix) != MatMul || !shape(operand(mix, 1)) || shape(operand(mix, 1))->size() < 3)
            continue;
        for (const ValueId value : {queries, operand(scores, 1), operand(mix, 1)})
            if (const ValueId source = flows(value) ? ValueId::None : before_projection(value);
                source != ValueId::None)
                found.push_back(source);
    }
    return found;
}

} // namespace nodeglass
