// The parts that are one operator with what belongs to it: convolutions, linear layers, embeddings, recurrent
// cells and changes of resolution.
#include "core/base/text.h"
#include "core/parts/survey.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

using enum OpCode;

/// Past its bias, its batch normalisation and its activation, which it notes.
void finish_layer(Survey& survey, NodeId node, ModelPart part) {
    const Stream& stream = survey.stream;
    part.nodes = {node};
    part.input = stream.only_operand(node);
    part.output = stream.result(node);
    bool has_batch_norm = false;
    for (NodeId next = stream.only_reader(part.output);
         stream.passes(next, Passing::Affine) &&
         stream.passes(next, Passing::Glue) == stream.passes(next, Passing::Layout) && !survey.owner(next) &&
         stream.position(next) > stream.position(part.nodes.back());
         next = stream.only_reader(part.output)) {
        has_batch_norm |= stream.code(next) == BatchNormalization;
        part.nodes.push_back(next);
        part.output = stream.result(next);
    }
    const ActivationUse activation = activation_after(survey, node, part.output);
    if (activation.output != part.output)
        std::ranges::copy(stream.between({part.output}, activation.output), std::back_inserter(part.nodes));
    part.output = activation.output;
    part.facts.push_back({"batch_norm", has_batch_norm});
    if (!activation.name.empty())
        part.facts.push_back({"activation", activation.name});
    survey.add(std::move(part));
}

/// Whether its windows tile an input of the graph.
bool cuts_patches(const Stream& stream, NodeId node, const Sizes& kernel) {
    constexpr int64_t kSmallestPatch = 4;
    const NodeId source = stream.producer(stream.above(stream.operand(node, 0), Passing::Affine));
    // Smaller ones are patches only if they become tokens at once.
    const int64_t smallest = is_layout(stream.code(stream.only_reader(stream.result(node)))) ? 2 : kSmallestPatch;
    return kernel.size() > 1 && kernel.back() >= smallest && source != NodeId::None &&
           stream.node(source).is_input() && kernel == stream.attributes(node).integers("strides");
}

void add_convolution(Survey& survey, NodeId node) {
    const Stream& stream = survey.stream;
    const OpSettings attributes = stream.attributes(node);
    const bool is_transposed = is_among(stream.code(node), {ConvTranspose, QLinearConvTranspose});
    const Dims* weight = stream.shape(
        stream.operand(node, is_among(stream.code(node), {QLinearConv, QLinearConvTranspose}) ? 3 : 1));
    const Sizes sizes = weight && weight->size() > 2 ? weight->numbers().value_or(Sizes()) : Sizes();
    const int64_t groups = attributes.integer("group", 1);
    const Sizes kernel =
        sizes.empty() ? attributes.integers("kernel_shape") : Sizes(sizes.begin() + 2, sizes.end());
    const bool is_depthwise = groups > 1 && !sizes.empty() && sizes[1] == 1;

    ModelPart part{PartKind::Convolution, is_depthwise ? "Depthwise conv" : "Conv"};
    if (is_transposed)
        part.title = "Transposed conv";
    if (!kernel.empty())
        part.title += cat(' ', shape_text(kernel));
    part.facts.push_back({"depthwise", is_depthwise});
    part.facts.push_back({"transposed", is_transposed});
    if (const std::optional<int64_t> grouped = sizes.empty() ? std::nullopt : (Expr(sizes[1]) * groups).number()) {
        part.add("in", is_transposed ? sizes[0] : *grouped);
        part.add("out", is_transposed ? *grouped : sizes[0]);
    }
    if (const int64_t stride = std::ranges::max(attributes.integers("strides", {1})); stride > 1)
        part.add("stride", stride);
    if (cuts_patches(stream, node, kernel) && !is_transposed) {
        part.title = "Patch embedding";
        part.facts.push_back({"patch", shape_text(kernel)});
    }
    finish_layer(survey, node, std::move(part));
}

/// The nodes that cut the value into scales, shifts and gates, as a diffusion transformer does with its condition.
/// Empty unless that is all that reads it.
std::vector<NodeId> modulation_of(const Survey& survey, ValueId value) {
    constexpr size_t kFewestPieces = 3;
    const Stream& stream = survey.stream;
    std::vector<NodeId> nodes;
    size_t pieces = 0;
    for (const NodeId cut : stream.readers(value)) {
        if (!is_among(stream.code(cut), {Slice, Split}) || survey.owner(cut))
            return {};
        for (const ValueId piece : stream.node(cut).outputs) {
            const ValueId end = stream.below(piece, Passing::Affine);
            if (stream.size(end, -2) != 1 || !is_among(stream.code(stream.only_reader(end)), {Add, Mul}))
                return {};
            std::ranges::copy(stream.between({value}, end), std::back_inserter(nodes));
            ++pieces;
        }
    }
    return pieces < kFewestPieces ? std::vector<NodeId>() : nodes;
}

void add_linear(Survey& survey, NodeId node) {
    ModelPart part{PartKind::Linear, "Linear"};
    if (survey.stream.flows(survey.stream.operand(node, 0)) && !survey.stream.attributes(node).flag("transA")) {
        part.add("in", survey.stream.size(survey.stream.operand(node, 0), -1));
        part.add("out", survey.stream.size(survey.stream.result(node), -1));
    }
    const ValueId whole = survey.stream.below(survey.stream.result(node), Passing::Affine);
    part.nodes = modulation_of(survey, whole);
    if (part.nodes.empty())
        return finish_layer(survey, node, std::move(part));
    part.title = "Modulation";
    part.input = survey.stream.only_operand(node);
    std::ranges::copy(survey.stream.between({part.input}, whole), std::back_inserter(part.nodes));
    survey.add(std::move(part));
}

ModelPart lookup(const Stream& stream, NodeId node, PartKind kind, std::string title, size_t table = 0) {
    ModelPart part{kind, std::move(title), {}, {node}, ValueId::None, stream.result(node)};
    if (const NodeId unpacking = stream.only_reader(part.output); stream.code(unpacking) == DequantizeLinear) {
        part.nodes.push_back(unpacking);
        part.output = stream.result(unpacking);
    }
    part.add("entries", stream.size(stream.operand(node, table), -2));
    part.add("width", stream.size(part.output, -1));
    return part;
}

/// Rows of a table, as many as the sequence is long, that are added to the activations.
void add_positions(Survey& survey, NodeId sum) {
    constexpr int64_t kFewestPositions = 16;
    constexpr int kMostSteps = 6;
    const Stream& stream = survey.stream;
    ValueId rows = stream.operand(sum, stream.flows(stream.operand(sum, 0)) ? 1 : 0);
    for (int step = 0;
         step < kMostSteps && is_among(stream.code(rows), {Cast, DequantizeLinear, Unsqueeze, Expand, Reshape});
         ++step)
        rows = stream.operand(stream.producer(rows), 0);
    const NodeId node = stream.producer(rows);
    const ValueId table = stream.operand(node, 0);
    if (is_among(stream.code(node), {Gather, Slice}) && !stream.flows(rows) && !stream.is_index(table) &&
        !survey.owner(node) && stream.size(table, -2) >= kFewestPositions &&
        stream.size(table, -1) == stream.size(stream.result(sum), -1))
        survey.add(lookup(stream, node, PartKind::Positions, "Position embedding"));
}

void add_recurrent(Survey& survey, NodeId node) {
    const Stream& stream = survey.stream;
    const OpCode code = stream.code(node);
    ModelPart part{PartKind::Recurrent,
                   code == DynamicQuantizeLSTM ? "LSTM" : stream.node(node).op->type,
                   {},
                   {node},
                   stream.operand(node, 0),
                   stream.result(node)};
    // With the transposes and reshapes that the operator's order of axes takes.
    for (NodeId above = stream.producer(part.input);
         stream.passes(above, Passing::Layout) && !survey.owner(above) &&
         stream.only_reader(part.input) != NodeId::None && part.nodes.size() < Stream::kLongestWalk;
         above = stream.producer(part.input)) {
        part.nodes.push_back(above);
        part.input = stream.only_operand(above);
    }
    const ValueId sequence = std::exchange(part.output, stream.below(part.output, Passing::Layout));
    std::ranges::copy(stream.between({sequence}, part.output), std::back_inserter(part.nodes));
    if (const int64_t hidden = stream.attributes(node).integer("hidden_size"); hidden > 0)
        part.add("hidden", hidden);
    part.facts.push_back({"bidirectional", stream.attributes(node).text("direction") == "bidirectional"});
    survey.add(std::move(part));
}

/// Whether the result has more positions on some axis, and fewer on none.
bool grows(const Stream& stream, ValueId before, ValueId after) {
    const Dims* from = stream.shape(before);
    const Dims* to = stream.shape(after);
    if (!from || !to || from->size() != to->size() || *from == *to)
        return false;
    return std::ranges::equal(*from, *to, [](const Expr& a, const Expr& b) { return is_at_most(a, b); });
}

void add_resampling(Survey& survey, NodeId node) {
    const Stream& stream = survey.stream;
    const ValueId x = stream.operand(node, 0);
    const ValueId y = stream.result(node);
    const OpCode code = stream.code(node);
    const bool resizes = code == Resize || code == Upsample;
    if (code == DepthToSpace || (resizes && grows(stream, x, y)))
        survey.add({PartKind::Upsampling, "Upsample", {}, {node}, x, y});
    else if (resizes
                 ? grows(stream, y, x)
                 : code == SpaceToDepth || std::ranges::max(stream.attributes(node).integers("strides", {1})) > 1)
        survey.add({PartKind::Downsampling, "Downsample", {}, {node}, x, y});
}

/// Along the axis after the batch. Sizes that are not numbers may differ by padding.
bool has_more_positions(const Stream& stream, ValueId before, ValueId after) {
    const std::optional<int64_t> from = stream.size(before, 1);
    const std::optional<int64_t> to = stream.size(after, 1);
    return from && to ? from > to : (*stream.shape(before))[1] != (*stream.shape(after))[1];
}

/// A linear layer on each 2×2 patch of an image with channels last, as between the stages of a Swin. False if the
/// layer is none.
bool add_patch_merging(Survey& survey, NodeId layer) {
    constexpr int64_t kPatch = 4;
    const Stream& stream = survey.stream;
    const ModelPart* norm = survey.owner(stream.producer(stream.only_operand(layer)), PartKind::Norm);
    const ValueId patches = norm ? norm->input : stream.only_operand(layer);
    const std::optional<int64_t> wider = stream.size(patches, -1);
    if (!wider || *wider % kPatch != 0 || stream.shape(patches)->size() < 3)
        return false;
    const int64_t width = *wider / kPatch;
    ValueId image = ValueId::None;
    ValueId above = patches;
    bool is_shuffled = false;
    for (int step = 0; step < Stream::kLongestWalk; ++step) {
        const NodeId node = stream.producer(above);
        const bool cuts = is_among(stream.code(node), {Slice, Pad}) ||
                          (stream.code(node) == Concat && std::ssize(stream.operands(node)) == kPatch);
        if (survey.owner(node) || (!cuts && !stream.passes(node, Passing::Layout)))
            break;
        is_shuffled |= is_among(stream.code(node), {Slice, Transpose});
        above = stream.operand(node, 0);
        if (is_shuffled && stream.size(above, -1) == width &&
            stream.shape(above)->size() == stream.shape(patches)->size())
            image = above;
    }
    if (image == ValueId::None || !has_more_positions(stream, image, patches))
        return false;
    ModelPart part{.kind = PartKind::Downsampling,
                   .title = "Patch merging",
                   .input = image,
                   .output = stream.below(stream.result(layer), Passing::Affine)};
    part.nodes = stream.between({part.input}, part.output);
    part.add("in", width);
    part.add("out", stream.size(stream.result(layer), -1));
    if (part.nodes.empty())
        return false;
    survey.add(std::move(part));
    return true;
}

/// A product of a table with rows that are 1 at an index and else 0.
void add_one_hot_lookup(Survey& survey, NodeId product) {
    const Stream& stream = survey.stream;
    ModelPart part{PartKind::Embedding, "Embedding", {}, {product}};
    bool is_one_hot = false;
    for (ValueId rows = stream.operand(product, 0);
         stream.is_index(rows) && stream.only_reader(rows) != NodeId::None &&
         part.nodes.size() < Stream::kLongestWalk;
         rows = stream.operand(stream.producer(rows), 0)) {
        const OpCode code = stream.code(rows);
        if (!is_layout(code) && !is_among(code, {Equal, OneHot, Cast, Expand}))
            break;
        is_one_hot |= code == Equal || code == OneHot;
        part.nodes.push_back(stream.producer(rows));
    }
    part.output = stream.below(stream.result(product), Passing::Affine);
    part.add("entries", stream.size(stream.operand(product, 1), -2));
    part.add("width", stream.size(stream.result(product), -1));
    std::ranges::copy(stream.between({stream.result(product)}, part.output), std::back_inserter(part.nodes));
    if (is_one_hot)
        survey.add(std::move(part));
}

void add_softmax(Survey& survey, NodeId exponential) {
    const Stream& stream = survey.stream;
    const NodeId end = end_of_softmax(stream, exponential);
    ValueId source = stream.operand(exponential, 0);
    if (stream.code(source) == Sub)
        source = stream.operand(stream.producer(source), 0);
    if (end != NodeId::None)
        survey.add_between(
            {.kind = PartKind::Activation, .title = "Softmax", .input = source, .output = stream.result(end)});
}

} // namespace

void find_layers(Survey& survey) {
    const Stream& stream = survey.stream;
    for (const NodeId node : stream.order()) {
        const OpCode code = stream.code(node);
        const ModelPart* owner = survey.owner(node);
        survey.parts.convolutions += stream.is_convolution(node) ? 1 : 0;
        if (code == Add && stream.only_operand(node) != ValueId::None &&
            (!owner || owner->kind != PartKind::Attention))
            add_positions(survey, node);
        if (is_among(code, {EmbedLayerNormalization, QEmbedLayerNormalization}))
            survey.add(lookup(stream, node, PartKind::Embedding, "Embedding", 2));
        if (survey.owner(node))
            continue;
        if (stream.is_convolution(node))
            add_convolution(survey, node);
        else if (stream.is_linear(node) && !add_patch_merging(survey, node))
            add_linear(survey, node);
        else if (code == MatMul && stream.is_index(stream.operand(node, 0)))
            add_one_hot_lookup(survey, node);
        else if (is_among(code, {Gather, GatherBlockQuantized}) && stream.operands(node).empty())
            survey.add(lookup(stream, node, PartKind::Embedding, "Embedding"));
        else if (stream.is_of(node, OpFamily::Recurrent))
            add_recurrent(survey, node);
        else if (is_among(code, {Resize, Upsample, DepthToSpace, SpaceToDepth, MaxPool, AveragePool}))
            add_resampling(survey, node);
        else if (code == Exp)
            add_softmax(survey, node);
    }
}

} // namespace nodeglass
