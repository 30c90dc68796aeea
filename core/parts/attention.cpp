// Attention: one operator, or a softmax between two products, with the projections around it.
#include "core/base/text.h"
#include "core/ops/dialect.h"
#include "core/parts/masks.h"
#include "core/parts/survey.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

using enum OpCode;

/// What mixes the values, without the projections.
struct Core {
    /// One where they come from one projection.
    std::vector<ValueId> operands;
    ValueId output = ValueId::None;
    std::vector<NodeId> nodes;
    std::vector<ValueId> masks;
    std::optional<int64_t> heads;
    std::optional<int64_t> kv_heads;
    std::optional<int64_t> head_size;
    bool is_causal = false;
    bool is_cached = false;
    bool is_windowed = false;
    bool rotates = false;
    /// Its operator holds the projections of its operands.
    bool projects = false;
    bool is_linear = false;
};

/// The way of a query, a key or a value, back to its projection.
struct Trace {
    ValueId source = ValueId::None;
    /// The same after any reshapes: what the projection reads.
    ValueId operand = ValueId::None;
    bool is_projected = false;
    bool is_cached = false;
    bool is_rotated = false;
    /// How many heads share each of its own.
    int64_t repeats = 1;
};

std::optional<int64_t> quotient(const Expr& whole, const Expr& part) {
    const std::optional<int64_t> number = exact_div(whole, part).value_or(Expr()).number();
    return whole.is_known() && number > 0 ? number : std::nullopt;
}

std::optional<int64_t> quotient(std::optional<int64_t> whole, std::optional<int64_t> part) {
    return whole && part ? quotient(Expr(*whole), Expr(*part)) : std::nullopt;
}

bool is_product(const Stream& stream, NodeId node) {
    return stream.is_of(node, OpFamily::Matrix) && stream.operands(node).size() == 2;
}

/// A layer across the heads, before or after the softmax: "talking heads".
bool mixes_heads(const Stream& stream, NodeId node) {
    const Dims* scores = stream.is_linear(node) ? stream.shape(stream.only_operand(node)) : nullptr;
    return scores && scores->size() == 4 && stream.code(stream.only_operand(node)) == Transpose &&
           stream.size(stream.only_operand(node), -1) == stream.size(stream.result(node), -1);
}

/// Whether it comes straight from the graph's inputs.
bool is_given(const Stream& stream, ValueId value) {
    constexpr int kMostCuts = 4;
    value = stream.above(value, Passing::Layout);
    for (int cut = 0; cut < kMostCuts && is_among(stream.code(value), {Gather, Slice, Split}); ++cut)
        value = stream.above(stream.operand(stream.producer(value), 0), Passing::Layout);
    return stream.code(value) == Placeholder;
}

/// Whether `to` is made of `from` within a few steps, as when positions are added or keys are pooled.
bool leads_to(const Stream& stream, ValueId from, ValueId to, bool through_weights) {
    constexpr size_t kMostSteps = 30;
    if (from == to)
        return true;
    std::vector<ValueId> pending = {to};
    for (size_t at = 0; at < pending.size() && at < kMostSteps; ++at) {
        const NodeId node = stream.producer(pending[at]);
        if (pending[at] == from)
            return true;
        if (through_weights || !stream.is_of(node, OpFamily::Matrix))
            std::ranges::copy(stream.operands(node), std::back_inserter(pending));
    }
    return false;
}

/// Of the operands that a node joins, the new one. Notes it if another is a cache.
ValueId fresh_operand(const Survey& survey, NodeId node, Trace& trace) {
    const Stream& stream = survey.stream;
    const std::vector<ValueId> operands = stream.operands(node);
    ValueId fresh = ValueId::None;
    for (const ValueId operand : operands) {
        if (operands.size() > 1 && is_given(stream, operand))
            trace.is_cached = true;
        else if (fresh == ValueId::None ||
                 survey.owner(stream.producer(stream.above(operand, Passing::Layout)), PartKind::Rope))
            fresh = operand;
    }
    return fresh;
}

/// Latent attention projects in two steps, with a norm between them that no residual passes. The result of the
/// first step, or None.
ValueId latent_behind(const Survey& survey, ValueId operand) {
    const Stream& stream = survey.stream;
    ValueId value = stream.above(operand, Passing::Layout);
    const ModelPart* norm = survey.owner(stream.producer(value), PartKind::Norm);
    if (!norm || stream.only_reader(value) == NodeId::None || stream.only_reader(operand) == NodeId::None ||
        is_among(stream.code(value), {SkipLayerNormalization, SkipSimplifiedLayerNormalization}) ||
        std::ranges::any_of(stream.readers(norm->input),
                            [&](NodeId reader) { return survey.owner(reader) != norm; }))
        return ValueId::None;
    value = stream.above(norm->input, Passing::Affine);
    if (is_among(stream.code(value), {Slice, Split}))
        value = stream.above(stream.operand(stream.producer(value), 0), Passing::Affine);
    return stream.is_linear(stream.producer(value)) ? value : ValueId::None;
}

/// The result of a depthwise convolution that only this operand is made of, perhaps beside a class token. Or None.
ValueId depthwise_behind(const Stream& stream, ValueId operand) {
    if (stream.only_reader(operand) == NodeId::None)
        return ValueId::None;
    ValueId value = stream.above(operand, Passing::Affine);
    if (stream.code(value) == Concat)
        value = stream.above(stream.operand(stream.producer(value), 1), Passing::Affine);
    const NodeId layer = stream.producer(value);
    return stream.is_convolution(layer) && stream.attributes(layer).integer("group", 1) > 1 &&
                   stream.size(stream.operand(layer, 1), 1) == 1 && stream.only_reader(value) != NodeId::None
               ? value
               : ValueId::None;
}

Trace trace_of(const Survey& survey, ValueId start) {
    constexpr int kMostSteps = 60;
    const Stream& stream = survey.stream;
    Trace trace;
    ValueId value = start;
    for (int step = 0; step < kMostSteps && value != ValueId::None; ++step) {
        const NodeId node = stream.producer(value);
        const OpCode code = stream.code(node);
        if (const ModelPart* part = survey.owner(node);
            part && (part->kind == PartKind::Rope || part->kind == PartKind::Norm)) {
            trace.is_rotated |= part->kind == PartKind::Rope;
            value = part->input;
        } else if (stream.is_linear(node) || stream.is_convolution(node)) {
            trace.operand = stream.only_operand(node);
            trace.source = stream.above(trace.operand, Passing::Layout);
            trace.is_projected = true;
            value = stream.is_linear(node) ? depthwise_behind(stream, trace.operand) : ValueId::None;
            if (value == ValueId::None)
                value = latent_behind(survey, trace.operand);
            if (value == ValueId::None)
                return trace;
        } else if (is_among(code, {Concat, ScatterND, ScatterElements, TensorScatter})) {
            value = fresh_operand(survey, node, trace);
        } else if (code == Add && stream.operands(node).size() == 2) {
            // An adapter of low rank adds to the projection; anything else is a residual.
            value = stream.operand(node, 0);
            if (!stream.is_linear(stream.producer(stream.above(value, Passing::Affine))))
                break;
        } else if (code == Div && stream.operands(node).size() == 2 &&
                   leads_to(stream, stream.above(stream.operand(node, 0), Passing::Glue), stream.operand(node, 1),
                            false)) {
            // Cosine attention scales them to unit length.
            value = stream.operand(node, 0);
        } else if (stream.passes(node, Passing::Affine) ||
                   is_among(code, {Slice, Split, Gather, Pad, Expand, Tile, Clip, Where, LpNormalization})) {
            const Dims* after = stream.shape(value);
            value = stream.only_operand(node);
            if (const Dims* before = stream.shape(value); before && after && is_among(code, {Expand, Tile, Gather}))
                trace.repeats *= quotient(after->product(), before->product()).value_or(1);
        } else if (const Dims* before = stream.shape(stream.only_operand(node));
                   code == Custom && before && stream.shape(value) && *before == *stream.shape(value)) {
            // A kernel that we do not know, such as a rotation.
            value = stream.only_operand(node);
        } else {
            break;
        }
    }
    trace.source = stream.above(start, Passing::Affine);
    trace.is_cached |= is_given(stream, start);
    return trace;
}

/// The product of queries and keys that the softmax is of, with the masks on the way.
NodeId scores_of(const Stream& stream, NodeId softmax, std::vector<ValueId>& masks) {
    constexpr size_t kMostSteps = 40;
    std::vector<ValueId> pending = stream.operands(softmax);
    for (size_t at = 0; at < pending.size() && at < kMostSteps; ++at) {
        const NodeId node = stream.producer(pending[at]);
        if (is_product(stream, node))
            return node;
        const OpCode code = stream.code(node);
        if (!stream.passes(node, Passing::Layout) && !mixes_heads(stream, node) &&
            !is_among(code, {Add, Sub, Mul, Div, Where, Tanh, Max, Clip, Concat}))
            continue;
        for (const ValueId read : stream.node(node).inputs) {
            if (stream.flows(read))
                pending.push_back(read);
            else if (read != ValueId::None && is_among(code, {Add, Sub, Mul, Where}))
                masks.push_back(read);
        }
    }
    return NodeId::None;
}

/// The product that weighs the values, and the operand of it that the softmax gives.
std::pair<NodeId, ValueId> mix_of(const Stream& stream, NodeId softmax) {
    constexpr size_t kMostSteps = 24;
    std::vector<ValueId> pending = {stream.result(softmax)};
    for (size_t at = 0; at < pending.size() && at < kMostSteps; ++at) {
        for (const NodeId reader : stream.readers(pending[at])) {
            if (is_product(stream, reader))
                return {reader, pending[at]};
            if (stream.passes(reader, Passing::Affine) || mixes_heads(stream, reader) ||
                is_among(stream.code(reader), {Where, Slice, Expand}))
                pending.push_back(stream.result(reader));
        }
    }
    return {NodeId::None, ValueId::None};
}

/// With the heads in the batch, they are as many as fit the width that they are joined to.
std::optional<int64_t> heads_of(const Stream& stream, ValueId shares, ValueId mixed) {
    if (const Dims* shape = stream.shape(shares); shape && shape->size() == 4 && stream.size(shares, 1))
        return stream.size(shares, 1);
    return quotient(stream.size(stream.below(mixed, Passing::Layout), -1), stream.size(mixed, -1));
}

/// Each sample is cut into windows, which go into the batch.
bool has_windows(const Stream& stream, ValueId shares, ValueId source) {
    const Dims* scores = stream.shape(shares);
    const Dims* whole = stream.shape(source);
    return scores && whole && scores->size() == 4 && whole->size() > 2 && quotient((*scores)[0], (*whole)[0]) > 1;
}

/// Where all heads share their keys, the queries of each token may just be so many rows.
bool has_heads_as_rows(const Stream& stream, const Core& core) {
    const ValueId queries = core.operands[0];
    const Dims* rows = stream.code(queries) == Reshape ? stream.shape(queries) : nullptr;
    const Dims* tokens = stream.shape(stream.operand(stream.producer(queries), 0));
    return rows && tokens && core.heads && rows->size() == 3 && tokens->size() == 3 && (*rows)[0] == (*tokens)[0] &&
           (*rows)[1] == (*tokens)[1] * *core.heads;
}

/// A softmax that is one node is its own end, and so is an exponential whose division is put off.
std::optional<Core> spelled_core(const Survey& survey, NodeId softmax, NodeId end) {
    const Stream& stream = survey.stream;
    Core core;
    const NodeId scores = scores_of(stream, softmax, core.masks);
    const auto [mix, shares] = scores == NodeId::None ? std::pair(scores, ValueId::None) : mix_of(stream, end);
    if (mix == NodeId::None)
        return std::nullopt;
    const std::vector<ValueId> mixed = stream.operands(mix);
    core.operands = stream.operands(scores);
    core.operands.push_back(mixed[mixed[0] == shares ? 1 : 0]);
    core.output = stream.result(mix);
    core.nodes = {scores, softmax, mix};
    // A bias from an unknown operator hides the shape of the shares.
    core.heads =
        heads_of(stream, stream.result(stream.shape(stream.result(softmax)) ? softmax : scores), core.output);
    core.head_size = stream.size(core.operands[0], -1);
    const Dims* all = stream.shape(stream.result(scores));
    const Dims* keys = stream.shape(core.operands[1]);
    // By counts of elements, since a compiler may have the axes of the keys in any order.
    std::optional<int64_t> sharing;
    if (all && keys && all->size() > 1 && core.head_size && stream.code(scores) != Einsum)
        sharing = quotient(all->slice(0, -2).product() * (*all)[-1] * *core.head_size, keys->product());
    if (has_heads_as_rows(stream, core))
        sharing = core.heads;
    core.kv_heads = quotient(core.heads, sharing.value_or(1));
    // Attention across channels sums over the tokens, and then a head's size is on the other axis.
    if (const NodeId projection = stream.next(core.output, Passing::Layout); stream.is_linear(projection))
        if (const std::optional<int64_t> size =
                quotient(stream.size(stream.only_operand(projection), -1), core.heads);
            size && size != stream.size(core.output, -1) && size == stream.size(stream.result(scores), -1) &&
            size == stream.size(stream.result(scores), -2))
            core.head_size = size;
    const Trace queries = trace_of(survey, core.operands[0]);
    core.is_windowed = queries.is_projected && has_windows(stream, stream.result(softmax), queries.source);
    return core;
}

/// The exponentials whose sums are the divisor of this node. Empty if it is no such division.
std::vector<NodeId> exponentials_under(const Stream& stream, NodeId division) {
    constexpr size_t kMostSteps = 16;
    std::vector<NodeId> exponentials;
    std::vector<ValueId> pending = {stream.operand(division, 1)};
    for (size_t at = 0; at < pending.size() && at < kMostSteps; ++at) {
        const NodeId node = stream.producer(stream.above(pending[at], Passing::Affine));
        if (is_among(stream.code(node), {Add, Expand})) {
            std::ranges::copy(stream.operands(node), std::back_inserter(pending));
            continue;
        }
        const ValueId summed = stream.above(stream.operand(node, 0), Passing::Layout);
        if (stream.code(node) != ReduceSum || stream.code(summed) != Exp)
            return {};
        exponentials.push_back(stream.producer(summed));
    }
    return exponentials;
}

/// As in flash attention, the values are weighed first, and the result is divided. A cache and the new keys may
/// have an exponential each.
std::optional<Core> core_divided_last(const Survey& survey, NodeId division) {
    const Stream& stream = survey.stream;
    if (stream.code(stream.above(stream.operand(division, 0), Passing::Layout)) == Exp)
        return std::nullopt;
    std::optional<Core> fresh;
    bool has_cache = false;
    for (const NodeId exponential : exponentials_under(stream, division)) {
        std::optional<Core> core = spelled_core(survey, exponential, exponential);
        if (!core)
            return std::nullopt;
        const bool is_cache = is_given(stream, core->operands[1]);
        has_cache |= is_cache;
        if (!fresh || !is_cache)
            fresh = std::move(core);
    }
    if (fresh) {
        fresh->output = stream.result(division);
        fresh->is_cached = has_cache;
    }
    return fresh;
}

/// Without a softmax, queries and keys pass an activation each, and the keys meet the values first.
std::optional<Core> linear_core(const Stream& stream, NodeId product) {
    const auto before_kernel = [&stream](ValueId value) {
        const NodeId kernel = stream.producer(stream.above(value, Passing::Affine));
        return is_among(stream.code(kernel), {Relu, Elu}) ? stream.operand(kernel, 0) : ValueId::None;
    };
    const ValueId queries = before_kernel(stream.operand(product, 0));
    const NodeId summary = stream.producer(stream.above(stream.operand(product, 1), Passing::Affine));
    if (queries == ValueId::None || !is_product(stream, summary))
        return std::nullopt;
    const ValueId keys = before_kernel(stream.operand(summary, 0));
    const Dims* shape = stream.shape(queries);
    if (keys == ValueId::None || !shape || shape->size() != 4)
        return std::nullopt;
    Core core{.operands = {queries, keys, stream.operand(summary, 1)},
              .output = stream.result(product),
              .nodes = {product},
              .is_linear = true};
    core.heads = core.kv_heads = stream.size(core.output, 1);
    core.head_size = stream.size(stream.operand(product, 0), -1);
    // The sum that it is divided by may be one more channel of it.
    for (const NodeId reader : stream.readers(stream.result(product)))
        if (const NodeId division =
                stream.code(reader) == Slice ? stream.only_reader(stream.result(reader)) : reader;
            stream.code(division) == Div)
            core.output = stream.result(division);
    return core;
}

/// The value of which this one is a roll: slices of it, joined in another order. None if it is not.
ValueId before_roll(const Stream& stream, ValueId value) {
    const std::vector<ValueId> pieces = stream.operands(stream.producer(value));
    if (stream.code(value) != Concat || pieces.size() != 2 || stream.code(pieces[0]) != Slice ||
        stream.code(pieces[1]) != Slice)
        return ValueId::None;
    const ValueId whole = stream.operand(stream.producer(pieces[0]), 0);
    return whole == stream.operand(stream.producer(pieces[1]), 0) ? whole : ValueId::None;
}

/// An image is padded and rolled before it is cut into windows.
ValueId before_padding(const Stream& stream, ValueId source) {
    for (int step = 0; step < Stream::kLongestWalk; ++step) {
        const NodeId node = stream.producer(source);
        const ValueId above = stream.code(node) == Pad ? stream.only_operand(node) : before_roll(stream, source);
        if (above == ValueId::None)
            break;
        source = stream.above(above, Passing::Layout);
    }
    return source;
}

/// It is rolled back and cropped afterwards.
ValueId after_cropping(const Stream& stream, ValueId value) {
    for (int step = 0; step < Stream::kLongestWalk; ++step) {
        const std::vector<NodeId> readers = stream.readers(value);
        if (readers.empty() || stream.code(readers[0]) != Slice)
            break;
        const ValueId rolled = stream.result(stream.only_reader(stream.result(readers[0])));
        if (readers.size() > 1 && before_roll(stream, rolled) != value)
            break;
        value = stream.below(readers.size() > 1 ? rolled : stream.result(readers[0]), Passing::Layout);
    }
    return value;
}

Core fused_core(const Stream& stream, NodeId node) {
    const OpSettings attributes = stream.attributes(node);
    const auto stated = [&attributes](const char* name) {
        return attributes.integer(name) > 0 ? std::optional(attributes.integer(name)) : std::nullopt;
    };
    Core core{.output = stream.result(node), .nodes = {node}};
    core.projects =
        !attributes.is_standard() && is_among(stream.code(node), {Attention, QAttention, PackedAttention});
    for (size_t port = 0; port < stream.node(node).inputs.size(); ++port) {
        const ValueId read = stream.operand(node, port);
        const std::string slot = slot_name(attributes.op().schema->inputs, port, "input");
        if (port < 3 && stream.flows(read))
            core.operands.push_back(read);
        else if (read != ValueId::None && slot.starts_with("past"))
            core.is_cached = true;
        else if (read != ValueId::None && !stream.flows(read) &&
                 (slot.find("mask") != std::string::npos || slot == "attention_bias"))
            core.masks.push_back(read);
    }
    const ValueId query = stream.operand(node, 0);
    if (const Dims* shape = stream.shape(query); shape && shape->size() == 4 && attributes.is_standard()) {
        core.heads = stream.size(query, 1);
        core.kv_heads = stream.size(stream.operand(node, 1), 1);
        core.head_size = stream.size(query, -1);
    } else {
        core.heads = stated("num_heads") ? stated("num_heads") : stated("q_num_heads");
        core.kv_heads = stated("kv_num_heads") ? stated("kv_num_heads") : core.heads;
        core.head_size = quotient(stream.size(core.output, -1), core.heads);
    }
    core.is_causal = attributes.flag("is_causal") || attributes.flag("unidirectional") ||
                     stream.code(node) == GroupQueryAttention;
    core.is_windowed = stated("local_window_size") || stream.code(node) == LongformerAttention;
    core.rotates = attributes.flag("do_rotary");
    return core;
}

/// An operator that we do not know, such as a custom call, whose kernel is named for attention. Its queries, keys
/// and values come first, with their axes in any order.
std::optional<Core> kernel_core(const Stream& stream, NodeId node) {
    const NodeData& own = stream.node(node);
    if (own.inputs.size() < 3 || !own.op->function.empty())
        return std::nullopt;
    const std::string kernel = lowercase(title_of(*own.op, own.attributes));
    const auto says = [&kernel](const char* word) { return kernel.find(word) != std::string::npos; };
    Core core{
        .operands = {own.inputs.begin(), own.inputs.begin() + 3}, .output = stream.result(node), .nodes = {node}};
    const auto is_stream = [&](ValueId read) { return stream.flows(read); };
    if (std::ranges::none_of(std::array{"attention", "attn", "fmha"}, says) ||
        std::ranges::any_of(std::array{"backward", "bwd", "grad"}, says) ||
        !std::ranges::all_of(core.operands, is_stream))
        return std::nullopt;
    const Dims* queries = stream.shape(core.operands[0]);
    const Dims* keys = stream.shape(core.operands[1]);
    if (!queries || !keys || queries->size() != 4 || keys->size() != 4)
        return core;
    core.head_size = stream.size(core.operands[0], -1);
    core.heads =
        quotient(stream.size(stream.below(core.output, Passing::Layout), -1), stream.size(core.output, -1));
    // Its result is not joined to one width, then.
    if (core.heads == 1)
        core.heads.reset();
    const bool is_second = stream.size(core.operands[0], 1) == core.heads;
    const bool is_third = stream.size(core.operands[0], 2) == core.heads;
    if (core.heads && (is_second != is_third || *queries == *keys))
        core.kv_heads = stream.size(core.operands[1], is_second ? 1 : 2);
    return core;
}

/// They may lie in a row or in a grid.
bool has_fewer_tokens(const Stream& stream, ValueId a, ValueId b) {
    if (a == b || !stream.shape(a) || !stream.shape(b))
        return false;
    const Expr of_a = stream.shape(a)->product();
    const Expr of_b = stream.shape(b)->product();
    return of_a.is_known() && of_b.is_known() && of_a != of_b && is_at_most(of_a, of_b);
}

void add_attention(Survey& survey, Masks& masks, const Core& core) {
    const Stream& stream = survey.stream;
    std::vector<Trace> traces;
    std::vector<ValueId> sources;
    for (const ValueId operand : core.operands) {
        traces.push_back(core.projects ? Trace{stream.above(operand, Passing::Glue)} : trace_of(survey, operand));
        sources.push_back(traces.back().source);
    }
    if (traces.empty())
        return;
    const Trace& keys = traces[std::min<size_t>(1, traces.size() - 1)];
    // Where the way back was lost on both sides, nothing says that they start apart.
    const bool is_traced = core.projects || traces[0].is_projected || keys.is_projected || keys.is_cached;
    const bool is_cross = is_traced && !leads_to(stream, sources[0], keys.source, true) &&
                          !leads_to(stream, keys.source, sources[0], false);
    const bool pools_queries = !is_cross && has_fewer_tokens(stream, sources[0], keys.source) &&
                               leads_to(stream, keys.source, sources[0], false);
    if (pools_queries)
        sources[0] = keys.source;
    // All layers share the reshapes of an encoder's result.
    for (size_t at = 1; at < traces.size() && is_cross; ++at)
        if (stream.readers(traces[at].operand).size() > 2)
            sources[at] = traces[at].operand;
    // What pools the keys belongs to it.
    for (ValueId& source : sources)
        if (leads_to(stream, sources[0], source, true))
            source = sources[0];
    ModelPart part{
        .kind = PartKind::Attention, .title = is_cross ? "Cross-attention" : "Attention", .input = sources[0]};
    NodeId projection = stream.next(core.output, Passing::Layout);
    // Some have an activation before it.
    if (stream.is_of(projection, OpFamily::Activation) && stream.only_operand(projection) != ValueId::None)
        projection = stream.next(stream.result(projection), Passing::Layout);
    const bool is_projected = stream.is_linear(projection) || stream.is_convolution(projection);
    part.output = is_projected ? stream.below(stream.result(projection), Passing::Affine) : core.output;
    if (const ValueId image = before_padding(stream, part.input); image != part.input) {
        std::ranges::replace(sources, std::exchange(part.input, image), image);
        part.output = after_cropping(stream, part.output);
    }
    part.nodes = stream.between(sources, part.output);
    // Where queries have a second source, the way from a memory may lead through all the layers before.
    if (std::ranges::any_of(part.nodes, [&](NodeId node) { return survey.owner(node, PartKind::Attention); })) {
        part.nodes = stream.between(core.operands, part.output);
        for (size_t at = 0; at < sources.size(); ++at)
            std::ranges::copy(stream.between({sources[at]}, core.operands[at]), std::back_inserter(part.nodes));
    }
    if (part.nodes.empty())
        part.nodes = core.nodes;

    bool is_causal = core.is_causal;
    bool is_windowed = core.is_windowed;
    for (const ValueId mask : core.masks) {
        is_causal |= masks.is_causal(mask);
        is_windowed |= masks.has_window(mask);
        // Each layer may cut the shared mask to its own size, which is no new mask.
        std::vector<NodeId> nodes = masks.take_nodes(mask);
        if (nodes.size() > 2)
            survey.add({PartKind::Mask,
                        masks.is_causal(mask) ? "Causal mask" : "Mask",
                        {},
                        std::move(nodes),
                        ValueId::None,
                        mask});
    }
    if (core.rotates)
        survey.add({PartKind::Rope, "RoPE", {}, core.nodes, part.input, core.output});
    part.add("heads", core.heads);
    part.add("kv_heads", quotient(core.kv_heads, keys.repeats));
    part.add("head_size", core.head_size);
    part.facts.insert(part.facts.end(), {{"cross", is_cross},
                                         {"causal", is_causal && !is_cross},
                                         {"rope", core.rotates || keys.is_rotated || traces[0].is_rotated},
                                         {"cache", core.is_cached || keys.is_cached},
                                         {"windowed", is_windowed}});
    if (core.is_linear) {
        part.title = is_cross ? "Linear cross-attention" : "Linear attention";
        part.facts.push_back({"linear", true});
    } else if (pools_queries) {
        part.title = "Pooling attention";
        part.facts.push_back({"pools", true});
    }
    survey.add(std::move(part));
}

/// A layer on the queries weighs points that are sampled from the values, on one level of a pyramid or on several.
void add_deformable(Survey& survey, NodeId softmax) {
    const Stream& stream = survey.stream;
    const NodeId weighing = stream.next(stream.result(softmax), Passing::Layout);
    const NodeId sum = stream.only_reader(stream.result(weighing));
    if (stream.code(weighing) != Mul || stream.code(sum) != ReduceSum)
        return;
    std::vector<ValueId> levels;
    for (const ValueId factor : stream.operands(weighing)) {
        const ValueId points = stream.above(factor, Passing::Layout);
        for (const ValueId level :
             stream.code(points) == Concat ? stream.operands(stream.producer(points)) : std::vector{points})
            if (const ValueId sampled = stream.above(level, Passing::Layout); stream.code(sampled) == GridSample)
                levels.push_back(stream.operand(stream.producer(sampled), 0));
    }
    const Trace queries = trace_of(survey, stream.operand(softmax, 0));
    if (levels.empty() || !queries.is_projected)
        return;
    const ValueId memory = trace_of(survey, levels.front()).source;
    const bool is_cross = !leads_to(stream, memory, queries.source, false);
    const NodeId projection = stream.next(stream.result(sum), Passing::Layout);
    ModelPart part{
        .kind = PartKind::Attention,
        .title = is_cross ? "Deformable cross-attention" : "Deformable attention",
        .input = is_cross ? queries.source : memory,
        .output = stream.below(stream.result(stream.is_linear(projection) ? projection : sum), Passing::Affine)};
    part.nodes = stream.between({part.input}, part.output);
    for (const ValueId level : levels)
        std::ranges::copy(stream.between({memory}, level), std::back_inserter(part.nodes));
    std::ranges::sort(part.nodes);
    part.nodes.erase(std::unique(part.nodes.begin(), part.nodes.end()), part.nodes.end());
    for (const char* fact : {"heads", "kv_heads"})
        part.add(fact, stream.size(stream.result(softmax), -2));
    part.add("head_size", stream.size(levels.front(), 1));
    part.facts.insert(part.facts.end(), {{"cross", is_cross}, {"deformable", true}});
    survey.add(std::move(part));
}

} // namespace

void find_attention(Survey& survey) {
    const Stream& stream = survey.stream;
    Masks masks(stream);
    for (const NodeId node : stream.order()) {
        const OpCode code = stream.code(node);
        if (is_among(code, {Softmax, BiasSoftmax})) {
            if (const std::optional<Core> core = spelled_core(survey, node, node))
                add_attention(survey, masks, *core);
            else
                add_deformable(survey, node);
        } else if (const NodeId end = code == Exp ? end_of_softmax(stream, node) : NodeId::None;
                   end != NodeId::None) {
            if (const std::optional<Core> core = spelled_core(survey, node, end))
                add_attention(survey, masks, *core);
        } else if (code == Div && stream.flows(stream.operand(node, 1)) && !survey.owner(node)) {
            if (const std::optional<Core> core = core_divided_last(survey, node))
                add_attention(survey, masks, *core);
        } else if (code == MatMul && stream.flows(stream.operand(node, 1))) {
            if (const std::optional<Core> core = linear_core(stream, node))
                add_attention(survey, masks, *core);
        } else if (code == Custom) {
            if (const std::optional<Core> core = kernel_core(stream, node))
                add_attention(survey, masks, *core);
        } else if (stream.is_of(node, OpFamily::Attention) &&
                   !is_among(code, {RotaryEmbedding, GemmaRotaryEmbedding, RelativePositionBias,
                                    GatedRelativePositionBias})) {
            add_attention(survey, masks, fused_core(stream, node));
        }
    }
}

} // namespace nodeglass
