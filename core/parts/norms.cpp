// Layer, RMS, group and instance norms: as one operator, or spelled out around the root of a mean square.
#include "core/parts/survey.h"

#include <algorithm>

namespace nodeglass {
namespace {

using enum OpCode;

/// The mean of a value along some axes.
struct Average {
    ValueId of = ValueId::None;
    NodeId reduction = NodeId::None;
};

/// A sum is one if it is scaled. Constants may have been added to it since, or have limited it.
std::optional<Average> average_behind(const Stream& stream, ValueId value) {
    constexpr int kMostSteps = 12;
    bool is_scaled = false;
    for (int step = 0; step < kMostSteps; ++step) {
        const NodeId node = stream.producer(value);
        const OpCode code = stream.code(node);
        value = stream.only_operand(node);
        if (value == ValueId::None)
            break;
        if (code == ReduceMean || code == GlobalAveragePool || (code == ReduceSum && is_scaled))
            return Average{value, node};
        is_scaled |= code == Mul || code == Div;
        if (!stream.passes(node, Passing::Affine) && !is_among(code, {Max, Clip, Relu, Expand}))
            break;
    }
    return std::nullopt;
}

/// None unless the value is a square.
ValueId base_of_square(const Stream& stream, ValueId value) {
    const NodeId node = stream.producer(stream.above(value, Passing::Glue));
    const ValueId base = stream.operand(node, 0);
    if (stream.code(node) == Pow && stream.number(stream.operand(node, 1)) == 2)
        return base;
    const bool is_twice = stream.above(base, Passing::Glue) == stream.above(stream.operand(node, 1), Passing::Glue);
    return stream.code(node) == Mul && is_twice ? base : ValueId::None;
}

/// None unless the value is another, less the mean of that.
ValueId before_centring(const Stream& stream, ValueId value) {
    if (stream.code(value) != Sub)
        return ValueId::None;
    const ValueId source = stream.above(stream.operand(stream.producer(value), 0), Passing::Glue);
    const std::optional<Average> mean = average_behind(stream, stream.operand(stream.producer(value), 1));
    return mean && stream.above(mean->of, Passing::Layout) == stream.above(source, Passing::Layout) ? source
                                                                                                    : ValueId::None;
}

/// What is divided by the root of a mean square.
struct Spread {
    ValueId source = ValueId::None;
    NodeId reduction = NodeId::None;
    bool is_centred = false;
};

std::optional<Spread> spread_behind(const Stream& stream, ValueId variance) {
    // The mean of the squares, less the square of the mean.
    ValueId plain = stream.above(variance, Passing::Affine);
    if (stream.code(plain) == Expand)
        plain = stream.above(stream.operand(stream.producer(plain), 0), Passing::Affine);
    if (is_among(stream.code(plain), {Max, Clip, Relu}))
        plain = stream.above(stream.only_operand(stream.producer(plain)), Passing::Glue);
    const bool is_difference = stream.code(plain) == Sub && stream.operands(stream.producer(plain)).size() == 2;
    const std::optional<Average> average =
        average_behind(stream, is_difference ? stream.operand(stream.producer(plain), 0) : variance);
    const ValueId base = average ? stream.above(base_of_square(stream, average->of), Passing::Glue) : ValueId::None;
    if (base == ValueId::None)
        return std::nullopt;
    if (const ValueId source = before_centring(stream, base); source != ValueId::None)
        return Spread{source, average->reduction, true};
    return Spread{base, average->reduction, is_difference};
}

/// The last of the sums and products that take the root to the result. None if they never meet the source.
ValueId normalized_value(const Stream& stream, const Spread& spread, NodeId root) {
    constexpr size_t kMostNodes = 24;
    const auto is_full = [&](ValueId value) {
        value = stream.above(value, Passing::Glue);
        const NodeId node = stream.producer(value);
        return value == spread.source ||
               (stream.code(node) == Sub && stream.above(stream.operand(node, 0), Passing::Glue) == spread.source);
    };
    std::vector<NodeId> factors = {root};
    for (size_t at = 0; at < factors.size() && at < kMostNodes; ++at) {
        for (const NodeId reader : stream.readers(stream.result(factors[at]))) {
            const OpCode code = stream.code(reader);
            if ((code == Mul || code == Div) && std::ranges::any_of(stream.operands(reader), is_full)) {
                // Keras adds the shift, which holds the mean, afterwards.
                const NodeId shift = stream.next(stream.result(reader), Passing::Glue);
                const bool shifts =
                    spread.is_centred && stream.code(shift) == Add &&
                    std::ranges::any_of(
                        stream.operands(shift),
                        [&](ValueId read) { return stream.code(stream.above(read, Passing::Glue)) == Sub; }) &&
                    std::ranges::none_of(stream.operands(shift), is_full);
                return stream.result(shifts ? shift : reader);
            }
            if (stream.passes(reader, Passing::Affine) || is_among(code, {Reciprocal, Div, Pow, Expand}))
                factors.push_back(reader);
        }
    }
    return ValueId::None;
}

/// Past the scale and the shift, and a reshape before them.
ValueId with_affine(const Stream& stream, ValueId value) {
    constexpr int kMostSteps = 8;
    ValueId last = value;
    bool is_scaled = false;
    for (int step = 0; step < kMostSteps; ++step) {
        const NodeId reader = stream.only_reader(value);
        const OpCode code = stream.code(reader);
        if (!stream.passes(reader, Passing::Affine) || code == Transpose || (code == Mul && is_scaled) ||
            stream.result(reader) == ValueId::None)
            break;
        value = stream.result(reader);
        is_scaled |= code == Mul;
        if (code == Mul || code == Add || (code == Cast && stream.only_operand(reader) == last))
            last = value;
        if (code == Add)
            break;
    }
    return last;
}

/// The reshape that divides the channels of an image into groups, if that is where the value comes from.
NodeId grouping_of(const Stream& stream, ValueId value) {
    const NodeId node = stream.producer(stream.above(value, Passing::Glue));
    const ValueId whole = stream.code(node) == Reshape ? stream.operand(node, 0) : ValueId::None;
    const std::optional<int64_t> channels = stream.size(whole, 1);
    const std::optional<int64_t> groups = stream.size(value, 1);
    const bool divides = !channels || !groups || (*groups > 0 && *channels % *groups == 0 && *channels >= *groups);
    return whole != ValueId::None && divides ? node : NodeId::None;
}

/// Past the reshape that undoes a grouping.
ValueId regrouped(const Stream& stream, ValueId value) {
    const NodeId back = stream.next(value, Passing::Glue);
    return with_affine(stream, stream.code(back) == Reshape ? stream.result(back) : value);
}

void add_norm(Survey& survey, std::string title, ValueId input, ValueId output,
              std::optional<int64_t> groups = {}) {
    ModelPart part{.kind = PartKind::Norm, .title = std::move(title), .input = input, .output = output};
    part.add("groups", groups);
    survey.add_between(std::move(part));
}

/// A norm over all axes but the first two, or over the last: which one depends on where the value comes from.
void add_by_axes(Survey& survey, ValueId input, ValueId output, const Sizes& axes) {
    const Stream& stream = survey.stream;
    const Dims* shape = stream.shape(input);
    const NodeId grouping = grouping_of(stream, input);
    const Dims* whole = stream.shape(stream.operand(grouping, 0));
    const bool spans_space = shape && shape->size() > 2 && axes.size() + 2 == shape->size();
    const NodeId back = stream.next(output, Passing::Glue);
    const Dims* restored = stream.code(back) == Reshape ? stream.shape(stream.result(back)) : nullptr;
    if (spans_space && whole && restored && *whole == *restored)
        add_norm(survey, "GroupNorm", stream.operand(grouping, 0), regrouped(stream, output),
                 stream.size(input, 1));
    else
        add_norm(survey, spans_space && axes.size() > 1 ? "InstanceNorm" : "LayerNorm", input,
                 with_affine(stream, output));
}

/// Whether all that reads the value multiplies it by 1.
bool has_unit_scale(const Stream& stream, ValueId value) {
    const NodeId product = stream.only_reader(value);
    ValueId scale = stream.operand(product, 1);
    for (int step = 0; step < Stream::kLongestWalk; ++step)
        if (!stream.number(scale) && (stream.code(scale) == Expand || is_layout(stream.code(scale))))
            scale = stream.operand(stream.producer(scale), 0);
    return stream.code(product) == Mul && stream.number(scale) == 1;
}

void add_spelled_out(Survey& survey, NodeId root) {
    const Stream& stream = survey.stream;
    const std::optional<Spread> spread = spread_behind(stream, stream.operand(root, 0));
    const ValueId output = spread ? normalized_value(stream, *spread, root) : ValueId::None;
    if (output == ValueId::None)
        return;
    if (!spread->is_centred)
        return add_norm(survey, "RMSNorm", spread->source, with_affine(stream, output));
    const Sizes axes = stream.numbers(stream.operand(spread->reduction, 1))
                           .value_or(stream.attributes(spread->reduction).integers("axes"));
    if (std::ranges::count(axes, 0) == 0)
        return add_by_axes(survey, spread->source, output, axes);
    // Over the batch it is a batch normalisation that is being trained. But XLA's front ends use one without
    // weights for a layer norm, and scale its result.
    const ValueId plain = with_affine(stream, output);
    const ValueId scaled = with_affine(stream, plain);
    if ((scaled != plain || stream.size(spread->source, 0) == 1) && axes.size() < 3 &&
        has_unit_scale(stream, output))
        add_norm(survey, "LayerNorm", spread->source, scaled);
}

void add_fused(Survey& survey, NodeId node, std::string title, std::optional<int64_t> groups = {}) {
    const Stream& stream = survey.stream;
    ModelPart part{PartKind::Norm, std::move(title), {}, {node}, stream.operand(node, 0), stream.result(node)};
    part.add("groups", groups);
    survey.add(std::move(part));
}

} // namespace

void find_norms(Survey& survey) {
    constexpr double kRoot = 0.5;
    const Stream& stream = survey.stream;
    for (const NodeId node : stream.order()) {
        switch (stream.code(node)) {
        case Sqrt: add_spelled_out(survey, node); break;
        case Pow:
            if (std::abs(stream.number(stream.operand(node, 1)).value_or(0)) == kRoot)
                add_spelled_out(survey, node);
            break;
        case EmbedLayerNormalization:
        case LayerNormalization:
        case QEmbedLayerNormalization:
        case QOrderedLayerNormalization:
        case SkipLayerNormalization: add_fused(survey, node, "LayerNorm"); break;
        case RMSNormalization:
        case SimplifiedLayerNormalization:
            // An optimiser may take the second half of a layer norm for one.
            if (const ValueId source =
                    before_centring(stream, stream.above(stream.operand(node, 0), Passing::Layout));
                source != ValueId::None)
                add_norm(survey, "LayerNorm", source, with_affine(stream, stream.result(node)));
            else
                add_fused(survey, node, "RMSNorm");
            break;
        case SkipSimplifiedLayerNormalization: add_fused(survey, node, "RMSNorm"); break;
        case GroupNormalization:
            add_fused(survey, node, "GroupNorm", stream.attributes(node).integer("num_groups"));
            break;
        case GroupNorm:
        case SkipGroupNorm: add_fused(survey, node, "GroupNorm", stream.attributes(node).integer("groups")); break;
        case MeanVarianceNormalization:
            add_by_axes(survey, stream.operand(node, 0), stream.result(node),
                        stream.attributes(node).integers("axes"));
            break;
        case InstanceNormalization:
            if (const NodeId grouping = grouping_of(stream, stream.operand(node, 0)); grouping != NodeId::None)
                add_norm(survey, "GroupNorm", stream.operand(grouping, 0), regrouped(stream, stream.result(node)),
                         stream.size(stream.operand(node, 0), 1));
            else
                add_fused(survey, node, "InstanceNorm");
            break;
        default: break;
        }
    }
}

} // namespace nodeglass
