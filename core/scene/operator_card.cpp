#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/unpacking.h"
#include "core/meaning/meaning.h"
#include "core/ops/dialect.h"
#include "core/ops/settings.h"
#include "core/scene/card.h"

#include <algorithm>

namespace nodeglass {
namespace {

constexpr double kWidestName = 130;
constexpr double kWidestValue = 170;

/// "3×3, stride 2, 32 groups". `implied` is the kernel where the settings have none.
std::string window_text(const OpSettings& settings, const Sizes& implied = {}) {
    std::vector<std::string> parts;
    const Sizes stated = settings.integers("kernel_shape");
    if (const Sizes& kernel = stated.empty() ? implied : stated; !kernel.empty())
        parts.push_back(kernel.size() == 1 ? cat("kernel ", kernel[0]) : shape_text(kernel));
    const auto add = [&](std::string_view attribute, std::string_view word, int64_t usual) {
        const std::vector<int64_t> numbers = settings.integers(attribute);
        const auto all_are = [&](int64_t wanted) {
            return std::ranges::count(numbers, wanted) == std::ssize(numbers);
        };
        if (!all_are(usual))
            parts.push_back(
                cat(word, ' ',
                    all_are(numbers[0]) ? cat(numbers[0]) : join(numbers, ",", [](int64_t n) { return cat(n); })));
    };
    add("strides", "stride", 1);
    add("dilations", "dilation", 1);
    if (const int64_t groups = settings.integer("group", 1); groups != 1)
        parts.push_back(cat(groups, " groups"));
    return join(parts, ", ");
}

/// Of a convolution or a pool, however its format spells it. Empty where its own attributes say more.
std::optional<std::string> window_of(const GraphData& graph, NodeId id, const Facts& facts) {
    const NodeData& node = graph.node(id);
    if (node.op->family() != OpFamily::Convolution && node.op->family() != OpFamily::Pooling)
        return std::nullopt;
    if (!node.op->schema->translate) {
        const bool has_filter =
            (node.op->code() == OpCode::Conv || node.op->code() == OpCode::ConvTranspose) && node.inputs.size() > 1;
        const Dims filter = has_filter ? fact_at(facts, node.inputs[1]).shape.value_or(Dims()) : Dims();
        const Sizes implied = filter.rank() > 2 ? filter.slice(2).numbers().value_or(Sizes()) : Sizes();
        const std::string own = window_text({*node.op, node.attributes}, implied);
        return own.empty() ? std::nullopt : std::optional(own);
    }
    const Meaning meaning = meaning_of(graph, id, facts);
    const Operation* principal = meaning.principal();
    if (!principal)
        return std::nullopt;
    return to_string(principal->code()).starts_with("Global") ? "global" : window_text(principal->settings());
}

/// A few numbers say more than their shape does.
std::string tensor_text(const Tensor& tensor) {
    constexpr uint64_t kMostNumbers = 6;
    constexpr int kDigits = 4;
    const bool is_setting =
        tensor.element_count() == 1 ||
        (tensor.element_count() <= kMostNumbers && tensor.shape().size() == 1 && is_integral(tensor.dtype()));
    if (is_setting && tensor.available()) {
        try {
            const std::string numbers =
                join(tensor.read(0, tensor.element_count()), ", ", [](const Scalar& number) {
                    return number == Scalar(INT64_MAX)   ? "max"
                           : number == Scalar(INT64_MIN) ? "min"
                                                         : to_string(number, kDigits);
                });
            return tensor.shape().empty() ? "= " + numbers : cat("= [", numbers, ']');
        } catch (const Error&) {
            return "unreadable";
        }
    }
    return cat(shape_text(tensor), tensor.data().is_state                   ? " state"
                                   : stored_dtype_text(tensor) == "float32" ? ""
                                                                            : ' ' + stored_dtype_text(tensor));
}

/// Of an operand that hidden nodes compute: "[batch, seq, -1, 4]", or else the shape of a mask or a table.
std::string sizes_text(const Fact& fact) {
    constexpr size_t kMostSizes = 8;
    const bool is_list = fact.shape && fact.shape->size() <= 1 && is_integral(fact.dtype);
    if (const std::optional<Dims> sizes = is_list ? elements_of(fact) : std::nullopt;
        sizes && sizes->size() <= kMostSizes)
        return fact.shape->empty() ? sizes->front().text() : sizes->text();
    const std::optional<Shape> shape = fact.type().shape;
    return shape && shape->size() > 1 ? brief_text(*shape) : "from shapes";
}

const std::string& known_sizes_text(const Fact& fact, KnownTexts& known) {
    const auto [text, is_new] = known.sizes.try_emplace(&fact);
    if (is_new)
        text->second = sizes_text(fact);
    return text->second;
}

void add_operands(Card& card, const Flow& flow, const NodeData& node, const Facts& facts, KnownTexts& known) {
    constexpr size_t kMostRows = 6;
    const GraphData& graph = flow.graph();
    std::vector<CardRow> rows;
    size_t left_out = 0;
    const auto add = [&](std::string_view slot, const auto& text, Tone tone, RowKind kind = RowKind::Operand) {
        if (rows.size() == kMostRows)
            ++left_out;
        else
            rows.push_back(
                {fit_text(slot, Font::Body, kWidestName), fit_text(text(), Font::Body, kWidestValue), tone, kind});
    };
    for (size_t port = 0; port < node.inputs.size(); ++port) {
        if (node.inputs[port] == ValueId::None)
            continue;
        const ValueData& value = graph.value(node.inputs[port]);
        const Noise noise = value.producer == NodeId::None ? Noise::Constant : flow.noise_of(value.producer);
        if (noise == Noise::None || hands_on(noise))
            continue;
        const std::string slot = slot_name(node.op->schema->inputs, port, "input");
        if (const Tensor* tensor = tensor_behind(graph, node.inputs[port]))
            add(
                slot, [&] { return tensor_text(*tensor); }, Tone::Plain);
        else if (noise == Noise::ShapeArithmetic)
            add(
                slot, [&] { return known_sizes_text(fact_at(facts, node.inputs[port]), known); }, Tone::Muted);
        else if (value.origin == ValueOrigin::Missing)
            add(
                slot, [&] { return cat(quote(value.name), " is missing"); }, Tone::Error);
    }
    for (const BoundTensor& bound : node.details().tensors)
        add(
            bound.slot, [&] { return tensor_text(bound.tensor); }, Tone::Plain);
    for (const BodyData& body : node.details().bodies)
        add(
            body.name, [&] { return count_of(body.graph->operator_count(), "node"); }, Tone::Plain, RowKind::Body);
    std::ranges::move(rows, std::back_inserter(card.rows));
    if (left_out > 0)
        card.rows.push_back({cat("and ", group_digits(left_out), " more"), "", Tone::Muted, RowKind::Operand});
}

void add_badges(Card& card, const Flow& flow, int item, const NodeData& node) {
    std::vector<std::string> badges;
    if (const std::optional<std::string> activation = fused_activation_of(node);
        activation && *activation != "identity")
        badges.push_back("+ " + *activation);
    const auto is_pair = [&](NodeId id) { return flow.noise_of(id) == Noise::QuantizePair; };
    if (std::ranges::any_of(flow.nodes_of(item), is_pair))
        badges.emplace_back("Q/DQ");
    if (!badges.empty())
        card.rows.push_back({fit_text(join(badges, " · "), Font::Body, kWidestValue), "", Tone::Badge});
}

std::string edge_label(const GraphData& graph, const Facts& facts, const NodeData& node) {
    std::vector<std::string> shapes;
    for (const ValueId output : node.outputs) {
        // A graph output's own box states its type.
        if (output == ValueId::None || graph.value(output).uses.empty())
            continue;
        const std::optional<Shape> shape = shown_type(graph, facts, output).shape;
        shapes.push_back(shape ? brief_text(*shape) : "?");
    }
    if (!shapes.empty() && std::ranges::count(shapes, shapes[0]) == std::ssize(shapes))
        shapes.resize(shapes[0] == "?" ? 0 : 1);
    return shapes.empty() ? "" : fit_text(join(shapes, ", "), Font::Small, kWidestValue);
}

std::string known_edge_label(const GraphData& graph, const Facts& facts, const NodeData& node, KnownTexts& known) {
    const ValueId only = node.outputs.size() == 1 ? node.outputs[0] : ValueId::None;
    // A declared type may say more than the fact.
    if (only == ValueId::None || graph.value(only).uses.empty() || graph.value(only).declared ||
        graph.value(only).tensor)
        return edge_label(graph, facts, node);
    const auto [label, is_new] = known.shapes.try_emplace(&fact_at(facts, only));
    if (is_new)
        label->second = edge_label(graph, facts, node);
    return label->second;
}

} // namespace

std::vector<std::string> key_settings(const GraphData& graph, NodeId id, const Facts& facts) {
    constexpr size_t kMostSettings = 3;
    constexpr size_t kMostEntries = 6;
    const NodeData& node = graph.node(id);
    const OpFamily family = node.op->family();
    if (const std::optional<std::string> window = window_of(graph, id, facts))
        return window->empty() ? std::vector<std::string>() : std::vector{*window};
    std::vector<std::string> settings;
    for (const Attr& attribute : node.attributes) {
        const AttrSchema* known = node.op->schema->attribute(attribute.name);
        const bool is_usual = known && known->default_value == attribute.value && attribute.name != "axis" &&
                              attribute.name != "kind";
        const std::initializer_list<std::string_view> minor = {"activation",   "fused_activation_function",
                                                               "momentum",     "epsilon",
                                                               "eps",          "allowzero",
                                                               "stash_type",   "cudnn_enabled",
                                                               "training",     "num_inputs",
                                                               "num_outputs",  "num_args",
                                                               "flatten_data", "workspace",
                                                               "m_pythondiv"};
        const bool is_minor = std::ranges::count(minor, attribute.name) > 0 || family == OpFamily::Constant ||
                              attribute.kind() == AttrKind::None;
        if (is_usual || is_minor || settings.size() == kMostSettings ||
            (attribute.name == "axis" && attribute.value == AttrValue(int64_t(0))))
            continue;
        const auto* number = std::get_if<double>(&attribute.value);
        const std::string text = number ? format_number(*number, 4) : to_string(attribute.value, kMostEntries);
        settings.push_back(cat(attribute.name, ' ', attribute.value == AttrValue(INT64_MAX) ? "max" : text));
    }
    return settings;
}

Card operator_card(const Outline& outline, int item, const Facts& facts, KnownTexts& known) {
    const Flow& flow = outline.flow();
    const NodeData& node = flow.graph().node(flow.items()[item].node);
    const std::string title = title_of(*node.op, node.attributes);
    Card card{fit_text(title.empty() ? "(no operator)" : title, Font::Title, 2 * kWidestName)};
    if (const std::string_view own = outline.own_name(item);
        !own.empty() && lowercase(own) != lowercase(node.op->type))
        card.subtitle = fit_text(own, Font::Body, kWidestName);
    card.family = node.op->family();
    card.opens = !node.details().bodies.empty();
    if (const LonePart* part = outline.lone_part(item))
        for (const std::string* text : {&part->title, &part->facts})
            if (!text->empty())
                card.rows.push_back({fit_text(*text, Font::Body, 2 * kWidestName), "", Tone::Plain});
    for (const std::string& setting : key_settings(flow.graph(), flow.items()[item].node, facts))
        card.rows.push_back({fit_text(setting, Font::Body, kWidestName + kWidestValue / 2), "", Tone::Muted});
    add_operands(card, flow, node, facts, known);
    add_badges(card, flow, item, node);
    card.edge_label = known_edge_label(flow.graph(), facts, node, known);
    return card;
}

} // namespace nodeglass
