#include "core/meaning/empty_reduction.h"

#include "core/tensor/encode.h"

#include <algorithm>
#include <cmath>

namespace nodeglass {
namespace {

enum class Neutral : uint8_t { Zero, One, Lowest, Highest };

std::optional<Neutral> neutral_of(OpCode code) {
    switch (code) {
    case OpCode::ReduceSum:
    case OpCode::ReduceSumSquare:
    case OpCode::ReduceL1:
    case OpCode::ReduceL2: return Neutral::Zero;
    case OpCode::ReduceProd: return Neutral::One;
    case OpCode::ReduceMax:
    case OpCode::ReduceLogSum:
    case OpCode::ReduceLogSumExp: return Neutral::Lowest;
    case OpCode::ReduceMin: return Neutral::Highest;
    default: return std::nullopt;
    }
}

/// Empty for a dtype that has no order.
std::optional<Scalar> scalar_of(Neutral neutral, DType dtype) {
    const NumberKind kind = number_kind(dtype);
    if (kind == NumberKind::None || kind == NumberKind::Complex)
        return std::nullopt;
    if (kind == NumberKind::Bool)
        return neutral == Neutral::One || neutral == Neutral::Highest;
    if (neutral == Neutral::Zero || neutral == Neutral::One)
        return int64_t(neutral == Neutral::One);
    const bool is_highest = neutral == Neutral::Highest;
    if (kind == NumberKind::Float)
        return round_to(dtype, is_highest ? HUGE_VAL : -HUGE_VAL);
    const unsigned unused_bits = 64 - bit_width(dtype);
    if (kind == NumberKind::Unsigned)
        return is_highest ? UINT64_MAX >> unused_bits : 0;
    return (is_highest ? INT64_MAX : INT64_MIN) >> unused_bits;
}

/// Its results hold the elements of its first operand.
bool is_only_a_move(const Operation& operation) {
    constexpr OpCode kMoves[] = {OpCode::Identity, OpCode::Cast,      OpCode::Reshape,
                                 OpCode::Squeeze,  OpCode::Unsqueeze, OpCode::Transpose};
    return operation.is_adapter || std::ranges::count(kMoves, operation.code()) > 0;
}

struct Reduction {
    OpCode code;
    DType dtype;
};

/// The last operation that computes anything, so that a variance is not taken for the sum within it.
Reduction last_operation(const GraphData& graph, NodeId id, const std::vector<FactPtr>& facts) {
    const NodeData& node = graph.node(id);
    const ValueId result = node.outputs.empty() ? ValueId::None : node.outputs[0];
    const bool is_typed = index(result) < facts.size() && facts[index(result)];
    Reduction found{node.op->code(), is_typed ? facts[index(result)]->dtype : DType::Unknown};
    Meaning meaning = meaning_of(graph, id, facts);
    if (meaning.state != Meaning::State::Complete)
        return found;
    const auto last = std::find_if_not(meaning.operations.rbegin(), meaning.operations.rend(), is_only_a_move);
    if (last == meaning.operations.rend())
        return found;
    found.code = last->code();
    const auto quantises = [](const Operation& later) { return later.code() == OpCode::QuantizeLinear; };
    if (std::any_of(meaning.operations.rbegin(), last, quantises))
        found.dtype = DType::Float32;
    return found;
}

} // namespace

std::optional<Tensor> empty_reduction_of(const GraphData& graph, NodeId node, const std::vector<FactPtr>& facts) {
    const Reduction reduction = last_operation(graph, node, facts);
    const std::optional<Neutral> neutral = neutral_of(reduction.code);
    const std::optional<Scalar> scalar = neutral ? scalar_of(*neutral, reduction.dtype) : std::nullopt;
    if (!scalar)
        return std::nullopt;
    return make_tensor({}, reduction.dtype, {}, {*scalar});
}

} // namespace nodeglass
