#include "core/run/pairing.h"

#include "core/fast/fast.h"
#include "core/graph/traversal.h"
#include "core/parts/stream.h"
#include "core/run/engine.h"
#include "core/run/real_values.h"

#include <algorithm>
#include <unordered_set>

namespace nodeglass {
namespace {

using enum OpCode;

/// In decibels: what only rounding sets apart, what is more than a chance likeness, and a clear lead.
constexpr double kExact = 80;
constexpr double kClearLead = 10;

/// Its result stands for the same numbers as its operand.
bool only_converts(const NodeData& node) {
    return node.op->family() == OpFamily::Quantize || node.op->family() == OpFamily::Shape;
}

bool is_layer(const NodeData& node) {
    const OpFamily family = node.op->family();
    return family == OpFamily::Convolution || family == OpFamily::Matrix || family == OpFamily::Recurrent ||
           !node.details().bodies.empty();
}

/// It is judged where it is dequantised again.
bool is_only_stored(const GraphData& graph, ValueId value) {
    const ValueData& data = graph.value(value);
    return graph.node(data.producer).op->code() == QuantizeLinear && !data.is_output &&
           std::ranges::all_of(
               data.uses, [&graph](const Use& use) { return graph.node(use.node).op->code() == DequantizeLinear; });
}

/// The quantised value that it is, or is the dequantised form of.
ValueId stored_form(const GraphData& graph, ValueId value) {
    const NodeData& node = graph.node(graph.value(value).producer);
    const bool restores = node.op->code() == DequantizeLinear && !node.inputs.empty() &&
                          node.inputs[0] != ValueId::None && graph.value(node.inputs[0]).producer != NodeId::None;
    return restores ? node.inputs[0] : value;
}

/// A value of one number everywhere, such as a dead ReLU's, agrees with others by chance.
bool varies(const Array& array) {
    for (int64_t at = 1; at < array.size(); ++at)
        if (array.real(at) != array.real(0))
            return true;
    return false;
}

void add_clipping(ValuePair& pair, const Quantization& scales, DType dtype, const Array& old_value) {
    if (!pair.clipping)
        pair.clipping = {range_of(scales, dtype)};
    Clipping& clipping = *pair.clipping;
    const double margin = scales.scales.front() / 2;
    for (int64_t at = 0; at < old_value.size(); ++at) {
        const double x = old_value.real(at);
        clipping.real_range = {std::fmin(clipping.real_range.first, x), std::fmax(clipping.real_range.second, x)};
        clipping.clipped += x < clipping.range.first - margin || x > clipping.range.second + margin ? 1 : 0;
    }
    clipping.count += uint64_t(old_value.size());
}

ArrayPtr in_form_of(const GraphData& graph, ValueId value, const ArrayPtr& real, DType dtype) {
    if (real->dtype == dtype)
        return real;
    if (const std::optional<Quantization> scales = is_integral(dtype) ? scales_of(graph, value) : std::nullopt)
        return std::make_shared<const Array>(quantized_to(*real, *scales, dtype));
    Array array(dtype, real->shape);
    array.reals = real->as_reals();
    array.narrow();
    return std::make_shared<const Array>(fast::packed(std::move(array)));
}

} // namespace

ArrayPtr as_real(const GraphData& graph, ValueId value, const ArrayPtr& array) {
    if (!array || array->is_real())
        return array;
    const std::optional<Quantization> scales = array->items ? std::nullopt : scales_of(graph, value);
    return scales ? std::make_shared<const Array>(real_numbers(*array, *scales)) : nullptr;
}

Pairing::Pairing(const ModelData& before, const ModelData& after, const Progress& progress)
    : after_(after), old_(*before.graph), new_(*after.graph), progress_(progress),
      matching_(match_nodes(old_, new_, progress)), is_comparable_(new_.value_count()),
      is_claimed_(old_.value_count()) {
    for (const ValueId id : comparable_values(new_))
        is_comparable_[index(id)] = true;
}

std::vector<ValueId> Pairing::comparable_values(const GraphData& graph) {
    const NodeSet follows = reachable(graph, graph.inputs, Direction::Downstream);
    std::vector<ValueId> values = values_of_a_run(graph);
    std::erase_if(
        values, [&](ValueId id) { return !follows[index(graph.value(id).producer)] || is_only_stored(graph, id); });
    return values;
}

std::vector<ValueId> Pairing::paired_above(ValueId value) const {
    constexpr size_t kMostPassed = 200;
    std::vector<ValueId> found;
    std::vector<ValueId> passed = {value};
    std::unordered_set<ValueId> seen;
    for (size_t at = 0; at < std::min(passed.size(), kMostPassed); ++at) {
        const NodeId node = new_.value(passed[at]).producer;
        if (node == NodeId::None || is_among(new_.node(node).op->code(), {OpCode::Shape, Size}))
            continue;
        new_.for_each_read(node, [&](ValueId read, uint32_t) {
            if (seen.insert(read).second)
                (pairs.contains(read) ? found : passed).push_back(read);
        });
    }
    return found;
}

/// The old values that follow from these within a few nodes, and that have no pair yet.
std::vector<ValueId> Pairing::below(std::vector<ValueId> values, bool only_unmatched) const {
    constexpr size_t kMostValues = 64;
    // Each of a value's very many readers asks, and would be compared with all the others.
    constexpr size_t kMostFound = 256;
    const size_t given = values.size();
    std::unordered_set<ValueId> seen(values.begin(), values.end());
    for (size_t at = 0; at < values.size() && values.size() < kMostValues; ++at) {
        for (const Use& use : old_.value(values[at]).uses) {
            if (values.size() >= given + kMostFound)
                break;
            const NodeData& reader = old_.node(use.node);
            if ((only_unmatched && matching_.new_of_old[index(use.node)] != NodeId::None) ||
                is_among(reader.op->code(), {OpCode::Shape, Size}))
                continue;
            for (const ValueId result : reader.outputs)
                if (result != ValueId::None && !is_claimed_[index(result)] && seen.insert(result).second)
                    values.push_back(result);
        }
    }
    return {values.begin() + std::ptrdiff_t(given), values.end()};
}

/// The result of the matching node, and those of the nodes after it that may have been fused into this one.
std::vector<ValueId> Pairing::matched_candidates(ValueId value) const {
    const ValueData& data = new_.value(value);
    const NodeId twin = matching_.old_of_new[index(data.producer)];
    if (twin == NodeId::None || data.port >= old_.node(twin).outputs.size() ||
        old_.node(twin).outputs[data.port] == ValueId::None)
        return {};
    std::vector<ValueId> values = {old_.node(twin).outputs[data.port]};
    std::ranges::copy(below({values[0]}, true), std::back_inserter(values));
    return values;
}

std::vector<ValueId> Pairing::nearby_candidates(ValueId value) const {
    const NodeData& node = new_.node(new_.value(value).producer);
    std::vector<ValueId> starts;
    for (const ValueId above : paired_above(value))
        starts.push_back(pairs.at(above).before);
    if (node.is_input())
        for (const NodeId input : old_.inputs)
            starts.push_back(old_.node(input).outputs.front());
    std::vector<ValueId> values = node.is_input() || only_converts(node) ? starts : std::vector<ValueId>();
    std::ranges::copy(below(starts, false), std::back_inserter(values));
    return values;
}

Pairing::Candidate Pairing::best_of(const std::vector<ValueId>& values, const Array& real, const Kept& old_values) {
    Candidate best;
    for (const ValueId value : values) {
        const ArrayPtr& old_value = old_values[index(value)];
        for (const Sizes& order : old_value ? alignments(old_value->shape, real.shape) : std::vector<Sizes>()) {
            double snr = sampled_snr(*old_value, order, real);
            // A sample misses the few elements in which a ReLU differs from the ReLU6 that it is the first step of.
            if (snr >= kExact && snr > best.snr) {
                Closeness whole;
                whole.add(*aligned(old_value, order, real.shape), real);
                snr = whole.snr_db();
            }
            // Elements that merely lie alike in another shape must also be alike.
            const bool is_plausible = !order.empty() || old_value->shape == real.shape || snr >= kAlike;
            if (is_plausible && snr > best.snr)
                best = {value, order, snr};
        }
    }
    return best;
}

/// Whether the value is only a step to one that agrees far better: a product before its bias, say.
bool Pairing::is_on_the_way(const NodeOutcome& outcome, ValueId value, const std::vector<ValueId>& candidates,
                            double snr, const Kept& old_values) const {
    constexpr size_t kMostSteps = 16;
    std::map<ValueId, ArrayPtr> ahead = {{value, outcome.results.at(new_.value(value).port)}};
    const auto operand_at = [&](ValueId read) -> ArrayPtr {
        if (read == ValueId::None)
            return nullptr;
        return ahead.contains(read) ? ahead.at(read) : outcome.at_hand(read);
    };
    std::vector<ValueId> order = {value};
    for (size_t at = 0; at < order.size() && order.size() < kMostSteps; ++at) {
        for (const Use& use : new_.value(order[at]).uses) {
            const NodeData& reader = new_.node(use.node);
            if (is_layer(reader) || !reader.op->function.empty() || reader.outputs.size() != 1 ||
                ahead.contains(reader.outputs[0]) || reader.outputs[0] == ValueId::None)
                continue;
            // From the last, which a run comes to last.
            const auto is_lacking = [&](ValueId read) { return read != ValueId::None && !operand_at(read); };
            if (std::any_of(reader.inputs.rbegin(), reader.inputs.rend(), is_lacking))
                continue;
            Arrays operands;
            for (const ValueId read : reader.inputs)
                operands.push_back(operand_at(read));
            const ArrayPtr result = NodeRun(&new_, reader, operands, Arithmetic::Fast).results().at(0);
            ahead[reader.outputs[0]] = result;
            order.push_back(reader.outputs[0]);
            if (const ArrayPtr real = as_real(new_, reader.outputs[0], result);
                real && varies(*real) && best_of(candidates, *real, old_values).snr > snr + 2 * kClearLead)
                return true;
        }
    }
    return false;
}

void Pairing::find_pair(const NodeOutcome& outcome, ValueId value, const Array& real, const Kept& old_values) {
    const std::vector<ValueId> matched = matched_candidates(value);
    Candidate best = best_of(matched, real, old_values);
    const NodeData& node = new_.node(outcome.node);
    std::vector<ValueId> nearby;
    if (best.snr < kExact) {
        nearby = nearby_candidates(value);
        const Candidate other = best_of(nearby, real, old_values);
        // A layer whose weight is spoilt is like nothing, and is still the layer in that place.
        const bool is_in_place =
            other.value != ValueId::None &&
            (only_converts(node) ||
             (is_layer(node) && old_.node(old_.value(other.value).producer).op->family() == node.op->family()));
        if (other.snr > best.snr + kClearLead &&
            (other.snr >= kAlike || (best.value == ValueId::None && is_in_place)))
            best = other;
    }
    // An output answers for the old one, however unlike they are.
    const auto output = old_outputs.find(value);
    const Candidate due = output == old_outputs.end() ? Candidate() : best_of({output->second}, real, old_values);
    if (due.value != ValueId::None)
        best = due;
    if (best.value == ValueId::None)
        return;
    if (best.snr < kExact && due.value == ValueId::None) {
        nearby.insert(nearby.end(), matched.begin(), matched.end());
        // Later values agree better anyway, where a residual waters the error down.
        for (const ValueId later : below({best.value}, false))
            std::erase(nearby, later);
        if (is_on_the_way(outcome, value, nearby, best.snr, old_values))
            return;
    }
    is_claimed_[index(best.value)] = true;
    pairs[value] = {.before = best.value,
                    .after = value,
                    .order = best.order,
                    .made = Closeness(),
                    .maker = new_.value(stored_form(new_, value)).producer};
}

void Pairing::watch(const NodeOutcome& outcome, const Kept& old_values) {
    const std::vector<ValueId>& results = new_.node(outcome.node).outputs;
    for (size_t port = 0; port < std::min(results.size(), outcome.results.size()); ++port) {
        const ValueId value = results[port];
        const ArrayPtr real = value != ValueId::None && is_comparable_[index(value)]
                                  ? as_real(new_, value, outcome.results[port])
                                  : nullptr;
        if (!real || real->size() == 0)
            continue;
        if (!has_paired_)
            find_pair(outcome, value, *real, old_values);
        const auto found = pairs.find(value);
        const ArrayPtr old_value = found == pairs.end() ? nullptr : old_values[index(found->second.before)];
        if (!old_value || std::ranges::count(alignments(old_value->shape, real->shape), found->second.order) == 0)
            continue;
        ValuePair& pair = found->second;
        const ArrayPtr wanted = aligned(old_value, pair.order, real->shape);
        pair.made->add(*wanted, *real);
        const ValueId stored = stored_form(new_, value);
        const ArrayPtr integers = stored == value ? outcome.results[port] : outcome.at_hand(stored);
        if (const std::optional<Quantization> scales = scales_of(new_, stored);
            scales && scales->scales.size() == 1 && integers && is_integral(integers->dtype))
            add_clipping(pair, *scales, integers->dtype, *wanted);
        outcome.results[port] = in_form_of(new_, value, wanted, outcome.results[port]->dtype);
    }
}

void Pairing::measure(const Kept& old_values, const Feeds& feeds) {
    run_watched(
        after_, feeds, new_.outputs, [&](const NodeOutcome& outcome) { watch(outcome, old_values); }, progress_);
    has_paired_ = true;
}

void Pairing::pair_by_structure(const Kept& old_values) {
    for (const ValueId value : comparable_values(new_)) {
        const std::vector<ValueId> matched = &old_ == &new_ ? std::vector{value} : matched_candidates(value);
        // Where nodes have been fused into this one, its result is that of the last of them.
        if (!matched.empty() && old_values[index(matched.back())])
            pairs[value] = {
                .before = matched.back(), .after = value, .maker = new_.value(stored_form(new_, value)).producer};
    }
}

} // namespace nodeglass
