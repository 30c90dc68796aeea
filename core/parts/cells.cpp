// Cells that carry a state along a sequence and are spelled out: selective state spaces, and steps of an LSTM or a
// GRU.
#include "core/parts/survey.h"

#include <algorithm>
#include <deque>
#include <set>

namespace nodeglass {
namespace {

using enum OpCode;

/// The first node, by its distance up or down the flow, that passes the test. None if there is none near.
template <class Test>
NodeId nearest(const Stream& stream, NodeId start, bool upwards, size_t most, const Test& test) {
    std::set<NodeId> seen = {start};
    for (std::deque<NodeId> pending = {start}; !pending.empty() && seen.size() < most; pending.pop_front()) {
        std::vector<NodeId> next;
        for (const ValueId value :
             upwards ? stream.operands(pending.front()) : stream.node(pending.front()).outputs)
            std::ranges::copy(upwards ? std::vector{stream.producer(value)} : stream.readers(value),
                              std::back_inserter(next));
        for (const NodeId node : next) {
            if (node == NodeId::None || !seen.insert(node).second)
                continue;
            if (test(node))
                return node;
            pending.push_back(node);
        }
    }
    return NodeId::None;
}

/// A step size from a Softplus, times a stored rate, under an Exp: the decay of the state. Where the scan is done
/// in chunks, the steps are summed first, and do not come from the convolution. The cell reaches from the
/// projection before its convolution to the one after its scan.
void add_state_space(Survey& survey, NodeId softplus) {
    constexpr size_t kNear = 40;
    constexpr size_t kLongestScan = 20'000;
    const Stream& stream = survey.stream;
    const auto is_linear = [&stream](NodeId node) { return stream.is_linear(node); };
    const auto is_decay = [&stream](NodeId node) {
        const NodeId product = stream.producer(stream.above(stream.operand(node, 0), Passing::Layout));
        return stream.code(node) == CumSum || (stream.code(node) == Exp && stream.code(product) == Mul &&
                                               stream.only_operand(product) != ValueId::None);
    };
    const auto is_convolution = [&stream](NodeId node) { return stream.is_convolution(node); };
    const NodeId decay = nearest(stream, softplus, false, 2 * kNear, is_decay);
    const bool is_chunked = stream.code(decay) == CumSum;
    const NodeId start = is_chunked ? nearest(stream, softplus, true, kNear, is_linear) : softplus;
    if (decay == NodeId::None || start == NodeId::None)
        return;
    const NodeId convolution = nearest(stream, start, !is_chunked, kNear, is_convolution);
    if (convolution == NodeId::None)
        return;
    const NodeId first = nearest(stream, convolution, true, kNear, is_linear);
    const NodeId last = nearest(stream, decay, false, kLongestScan, is_linear);
    if (first == NodeId::None || last == NodeId::None)
        return;
    ModelPart part{PartKind::StateSpace, "State-space cell"};
    part.input = stream.only_operand(first);
    part.output = stream.result(last);
    part.nodes = stream.between({part.input}, part.output, kLongestScan);
    part.add("hidden", stream.size(stream.operand(last, 0), -1));
    part.add("state", is_chunked ? std::nullopt : stream.size(stream.result(decay), -1));
    survey.add(std::move(part));
}

/// Several gates may be computed at once, and then cut apart.
OpCode function_of(const Stream& stream, ValueId value) {
    const bool is_cut = is_among(stream.code(value), {Split, Slice});
    return stream.code(is_cut ? stream.operand(stream.producer(value), 0) : value);
}

/// The operand of a product whose other operand is a gate. None if it is no such product.
ValueId gated_by(const Stream& stream, ValueId product, OpCode gate) {
    const NodeId node = stream.producer(product);
    for (const size_t port : {0, 1})
        if (stream.code(node) == Mul && function_of(stream, stream.operand(node, port)) == gate)
            return stream.operand(node, 1 - port);
    return ValueId::None;
}

/// Whether it reads the state or its reset copy, and that at once or through a Concat with the input.
bool reads_state(const Stream& stream, NodeId layer, ValueId state, ValueId reset) {
    const ValueId operand = stream.only_operand(layer);
    const std::vector<ValueId> joined =
        stream.code(operand) == Concat ? stream.operands(stream.producer(operand)) : std::vector{operand};
    return std::ranges::count(joined, state) + std::ranges::count(joined, reset) > 0;
}

/// Its nodes reach up to the linear layers that give the gates, and stop at the state. `reset` is the state behind
/// a gate, where a layer reads that.
void add_step(Survey& survey, std::string title, ValueId result, ValueId state, ValueId reset = ValueId::None) {
    constexpr size_t kMostNodes = 60;
    const Stream& stream = survey.stream;
    ModelPart part{PartKind::Recurrent, std::move(title), {}, {stream.producer(result)}, ValueId::None, result};
    for (size_t at = 0; at < part.nodes.size(); ++at) {
        if (part.nodes.size() > kMostNodes)
            return;
        const NodeId own = part.nodes[at];
        if ((stream.is_linear(own) || stream.is_convolution(own)) && !reads_state(stream, own, state, reset))
            continue;
        const std::vector<ValueId> reads = stream.operands(own);
        const bool joins_input =
            stream.code(own) == Concat && std::ranges::count(reads, state) + std::ranges::count(reads, reset) > 0;
        for (const ValueId read : reads)
            if (const NodeId node = stream.producer(read);
                node != NodeId::None && !stream.node(node).is_input() && !survey.owner(node) && read != state &&
                (!joins_input || read == reset) && std::ranges::count(part.nodes, node) == 0)
                part.nodes.push_back(node);
    }
    part.add("hidden", stream.size(result, -1));
    survey.add(std::move(part));
}

/// h = σ(o) · tanh(c), with c = σ(f) · c' + σ(i) · tanh(g).
void add_lstm_step(Survey& survey, NodeId tanh) {
    const Stream& stream = survey.stream;
    const NodeId sum = stream.producer(stream.operand(tanh, 0));
    const ValueId hidden = stream.result(stream.only_reader(stream.result(tanh)));
    if (stream.code(sum) != Add || gated_by(stream, hidden, Sigmoid) != stream.result(tanh))
        return;
    for (const size_t port : {0, 1})
        if (const ValueId state = gated_by(stream, stream.operand(sum, 1 - port), Sigmoid);
            state != ValueId::None && stream.code(gated_by(stream, stream.operand(sum, port), Sigmoid)) == Tanh)
            return add_step(survey, "LSTM cell", hidden, state);
}

/// The operand of a product with a gate, or with 1 less a gate. None if it is no such product.
ValueId kept_share(const Stream& stream, ValueId product) {
    const NodeId node = stream.producer(product);
    for (const size_t port : {0, 1}) {
        const NodeId rest = stream.producer(stream.operand(node, port));
        if (stream.code(node) == Mul && stream.code(rest) == Sub && stream.number(stream.operand(rest, 0)) == 1.0 &&
            function_of(stream, stream.operand(rest, 1)) == Sigmoid)
            return stream.operand(node, 1 - port);
    }
    return gated_by(stream, product, Sigmoid);
}

/// The state behind a gate, where that goes through a linear layer to the tanh. None if nothing does.
ValueId reset_before_layer(const Stream& stream, ValueId state, NodeId tanh) {
    constexpr size_t kNear = 8;
    for (const NodeId reader : stream.readers(state)) {
        const ValueId reset = stream.result(reader);
        if (gated_by(stream, reset, Sigmoid) != state)
            continue;
        const std::vector<NodeId> way = stream.between({reset}, stream.result(tanh), kNear * kNear);
        if (way.size() <= kNear && std::ranges::any_of(way, [&](NodeId node) { return stream.is_heavy(node); }))
            return reset;
    }
    return ValueId::None;
}

/// h = n + σ(z) · (h' − n) or (1 − σ(z)) · n + σ(z) · h', with n = tanh(… + σ(r) · …) or tanh(… + W (σ(r) · h')).
void add_gru_step(Survey& survey, NodeId tanh) {
    const Stream& stream = survey.stream;
    const NodeId sum = stream.producer(stream.operand(tanh, 0));
    const auto is_gated = [&stream](ValueId value) { return gated_by(stream, value, Sigmoid) != ValueId::None; };
    const bool resets_after = stream.code(sum) == Add && std::ranges::count_if(stream.operands(sum), is_gated) == 1;
    for (const NodeId reader : stream.readers(stream.result(tanh))) {
        const NodeId mix = stream.code(reader) == Mul ? stream.only_reader(stream.result(reader)) : reader;
        for (const ValueId term : stream.code(mix) == Add ? stream.operands(mix) : std::vector<ValueId>()) {
            const ValueId kept = kept_share(stream, term);
            if (kept == ValueId::None || kept == stream.result(tanh))
                continue;
            const ValueId state = stream.code(kept) == Sub ? stream.operand(stream.producer(kept), 0) : kept;
            if (const ValueId reset = resets_after ? ValueId::None : reset_before_layer(stream, state, tanh);
                resets_after || reset != ValueId::None)
                return add_step(survey, "GRU cell", stream.result(mix), state, reset);
        }
    }
}

} // namespace

void find_cells(Survey& survey) {
    for (const NodeId node : survey.stream.order()) {
        const OpCode code = survey.stream.code(node);
        if (code == Softplus && !survey.owner(node))
            add_state_space(survey, node);
        for (const auto add : {add_lstm_step, add_gru_step})
            if (code == Tanh && !survey.owner(node))
                add(survey, node);
    }
}

} // namespace nodeglass
