#include "core/scene/card.h"

#include "core/base/text.h"
#include "core/graph/unpacking.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

constexpr double kWidestText = 250;

CardRow plain_row(std::string_view text, Tone tone = Tone::Plain, RowKind kind = RowKind::Main) {
    return {fit_text(text, Font::Body, kWidestText), "", tone, kind};
}

std::string type_text(const Type& type) {
    if (!type.is_tensor())
        return to_string(type);
    return cat(type.dtype == DType::Unknown ? "" : to_string(type.dtype),
               type.shape ? "  " + brief_text(*type.shape) : "");
}

Card value_card(const Flow& flow, int item, const Facts& facts, const LoopRoles& roles) {
    const Item& shown = flow.items()[item];
    const ValueData& value = flow.graph().value(shown.value);
    Card card{fit_text(value.name, Font::Title, kWidestText), shown.kind == ItemKind::Capture ? "captured" : ""};
    const auto& named = shown.kind == ItemKind::Output ? roles.outputs : roles.inputs;
    if (const auto role = named.find(shown.value); role != named.end())
        card.subtitle = role->second;
    if (const std::string type = type_text(shown_type(flow.graph(), facts, shown.value)); !type.empty())
        card.rows.push_back(plain_row(type, Tone::Muted));
    if (std::ranges::any_of(flow.nodes_of(item),
                            [&](NodeId id) { return flow.noise_of(id) == Noise::QuantizePair; }))
        card.rows.push_back(plain_row("Q/DQ", Tone::Badge));
    if (value.origin == ValueOrigin::Missing) {
        card.rows.push_back(plain_row("nothing produces it", Tone::Error));
        card.border = Tone::Error;
    }
    return card;
}

/// "in → out" for the main stream. Caches, masks and sizes cross a border too, but it is a float tensor, and often
/// leaves a block in the shape that it came in.
std::string stream_text(const GraphData& graph, const Facts& facts, const Scope& scope,
                        const ScopeSummary& summary) {
    const auto likeliest = [&](const std::vector<ValueId>& values, const std::optional<Shape>& like) {
        std::optional<Shape> best;
        int best_score = 0;
        for (const ValueId id : values) {
            const Type type = graph.has(id) ? shown_type(graph, facts, id) : Type();
            if (!type.shape)
                continue;
            const int score = 1 + 2 * std::min(int(type.shape->size()), 3) +
                              (number_kind(type.dtype) == NumberKind::Float ? 6 : 0) + (type.shape == like ? 1 : 0);
            if (score > best_score) {
                best_score = score;
                best = type.shape;
            }
        }
        return best;
    };
    const auto or_main = [](ValueId main, const std::vector<ValueId>& all) {
        return main == ValueId::None ? all : std::vector{main};
    };
    const std::optional<Shape> output = likeliest(or_main(scope.output, summary.outputs), {});
    const std::optional<Shape> input = likeliest(or_main(scope.input, summary.inputs), output);
    const auto text_of = [](const std::optional<Shape>& shape, const std::vector<ValueId>& values) {
        return shape ? brief_text(*shape) : std::string(values.empty() ? "" : "?");
    };
    if (input && (input == output || summary.outputs.empty()))
        return brief_text(*input);
    if (!input && !output)
        return "";
    const std::string end = "→ " + text_of(output, summary.outputs);
    const std::string both = cat(text_of(input, summary.inputs), ' ', end);
    return text_width(both, Font::Body) > kWidestText ? end : both;
}

/// "float16 1.2 GB, float32 3 kB", the largest first.
std::string bytes_text(const Outline& outline, int scope) {
    const GraphData& graph = outline.flow().graph();
    std::map<std::string, uint64_t> bytes;
    for (const int item : outline.items_of(scope))
        for (const ValueId read : graph.node(outline.flow().items()[item].node).inputs)
            if (const std::optional<Tensor>& tensor = graph.value(read).tensor)
                bytes[stored_dtype_text(*tensor)] +=
                    tensor->data().is_state ? tensor->byte_size() : tensor->parameter_bytes();
    std::vector<std::pair<std::string, uint64_t>> sorted(bytes.begin(), bytes.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
    return join(sorted, ", ", [](const auto& entry) { return cat(entry.first, ' ', format_bytes(entry.second)); });
}

/// The words of a conflict, in as many rows as they need.
void add_conflict(Card& card, const std::string& words) {
    constexpr size_t kMostRows = 5;
    std::vector<std::string> lines(1);
    for (const std::string_view word : split(words, ' ')) {
        if (!lines.back().empty() && lines.size() < kMostRows &&
            text_width(cat(lines.back(), ' ', word), Font::Body) > kWidestText)
            lines.emplace_back();
        lines.back() += cat(lines.back().empty() ? "" : " ", word);
    }
    for (const std::string& line : lines)
        card.rows.push_back(plain_row(line, Tone::Error));
}

/// The operators that do the work come first, however few they are.
std::string operators_text(const ScopeSummary& summary) {
    constexpr double kWidest = 215;
    const auto rank = [](const std::pair<const Operator*, int>& entry) {
        const OpFamily family = entry.first->family();
        return is_heavy(family)                                                                          ? 0
               : family <= OpFamily::Pooling || family == OpFamily::Control || family == OpFamily::Other ? 1
                                                                                                         : 2;
    };
    std::vector<std::pair<const Operator*, int>> operators = summary.operators;
    std::ranges::stable_sort(operators, {}, rank);
    // Variants of one operator are told apart by their codes.
    const auto name_of = [&operators](const Operator& op) {
        const auto is_variant = [&op](const auto& other) {
            return other.first->type == op.type && other.first->code() != op.code();
        };
        const bool needs_code = op.code() != OpCode::Custom && std::ranges::any_of(operators, is_variant);
        return needs_code ? std::string(to_string(op.code())) : op.type;
    };
    std::string text;
    for (const auto& [op, count] : operators) {
        const std::string more =
            cat(text, text.empty() ? "" : ", ", count > 1 ? group_digits(uint64_t(count)) + ' ' : "", name_of(*op));
        if (!text.empty() && text_width(more, Font::Body) > kWidest)
            return text + ", …";
        text = more;
    }
    return text;
}

std::vector<FamilyShare> family_mix(const ScopeSummary& summary) {
    std::map<OpFamily, float> counts;
    float total = 0;
    for (const auto& [op, count] : summary.operators) {
        counts[op->family()] += float(count);
        total += float(count);
    }
    std::vector<FamilyShare> mix;
    mix.reserve(counts.size());
    for (const auto& [family, count] : counts)
        mix.push_back({family, count / total});
    return mix;
}

Card scope_card(const Outline& outline, int at, bool folded, const Facts& facts, bool has_graph) {
    constexpr double kWidestType = 150;
    const Scope& scope = outline.scope(at);
    const GraphData& graph = outline.flow().graph();
    const bool is_titled = !scope.title.empty();
    Card card{fit_text(is_titled ? scope.title : scope.label, Font::Title, kWidestText),
              fit_text(is_titled ? scope.name_beside_title() : scope.type, Font::Body, kWidestType)};
    card.opens = true;
    card.border = scope.differs ? Tone::Warning : Tone::Plain;
    const std::string note = scope.differs ? "differs: " + scope.note : scope.note;
    if (!folded) {
        if (const Scope& stack = outline.scope(std::max(scope.parent, 0)); scope.is_sample && stack.sample >= 0)
            card.title = cat(stack.sample + 1, " of ", stack.repeats);
        if (scope.differs)
            card.subtitle = fit_text(note, Font::Body, kWidestText);
        return card;
    }
    card.stacked = scope.repeats > 1;
    if (scope.kind == ScopeKind::Family) {
        const std::span<const int> items = outline.items_of(at);
        const auto type_of = [&](int item) { return shown_type(graph, facts, outline.flow().items()[item].value); };
        const Type first = type_of(items[0]);
        card.subtitle = cat("×", group_digits(items.size()));
        const bool alike = std::ranges::all_of(items, [&](int item) { return type_of(item) == first; });
        if (const std::string type = alike ? type_text(first) : "types vary"; !type.empty())
            card.rows.push_back(plain_row(type, Tone::Muted));
        return card;
    }
    const ScopeSummary& summary = outline.summary(at);
    card.mix = family_mix(summary);
    if (scope.kind == ScopeKind::Rest) {
        card.subtitle = scope.differs ? "not all alike" : "";
        return card;
    }
    if (!has_graph)
        card.rows.push_back(plain_row(bytes_text(outline, at)));
    else if (!scope.facts.empty() || !scope.is_part)
        card.rows.push_back(plain_row(scope.facts.empty() ? operators_text(summary) : scope.facts));
    std::string counts = count_of(summary.nodes, has_graph ? "node" : "module");
    if (summary.parameters > 0)
        counts +=
            cat(" · ", format_count(summary.parameters), summary.parameters > 1 ? " parameters" : " parameter");
    card.rows.push_back(plain_row(counts, Tone::Muted, RowKind::Count));
    // What lies side by side has no one stream.
    if (const std::string shapes = stream_text(graph, facts, scope, summary);
        !shapes.empty() && scope.spare != Spare::Row)
        card.rows.push_back(plain_row(shapes, Tone::Muted, RowKind::Shape));
    if (!note.empty())
        card.rows.push_back(plain_row(note, scope.differs || scope.has_odd_block ? Tone::Warning : Tone::Muted));
    return card;
}

Card stub_card(const View& view, const Stub& stub, bool is_focused) {
    const std::string name = stub_name(view.outline->flow().graph(), stub);
    Card card;
    card.border = stub.closes_cycle ? Tone::Error : Tone::Plain;
    if (is_focused && (stub.kind == StubKind::MoreAbove || stub.kind == StubKind::MoreBelow))
        card.title = cat('+', group_digits(stub.others.size()), " more");
    else if (stub.is_above())
        card.title = name;
    else
        card.title = cat(name, " → ", count_of(stub.others.size(), "reader"));
    if (stub.closes_cycle)
        card.title = "cycle: " + card.title;
    return card;
}

/// A call is a scope too: it says what is in its function.
void describe_call(Card& card, const ModelData& model, const Operator& op) {
    if (const auto function = model.functions.find(op.function); function != model.functions.end()) {
        card.opens = true;
        card.rows.push_back(plain_row(cat("function of ", count_of(function->second->operator_count(), "node")),
                                      Tone::Muted, RowKind::Body));
    }
}

} // namespace

double Card::heading_width() const {
    constexpr double kSubtitleGap = 7;
    return (opens ? kSignWidth : 0) + text_width(title, Font::Title) +
           (subtitle.empty() ? 0 : kSubtitleGap + text_width(subtitle, Font::Body));
}

Point Card::size(BoxKind kind) const {
    constexpr double kNarrowest = 64;
    constexpr double kColumnGap = 12;
    constexpr double kRowsPadding = 6;
    if (kind == BoxKind::Stub)
        return {text_width(title, Font::Small) + 2 * kPadding, kStubHeight};
    double width = heading_width();
    if (kind == BoxKind::Frame)
        return {width, kTitleHeight};
    for (const CardRow& row : rows)
        width = std::max(width, text_width(row.text, row.tone == Tone::Strong ? Font::Title : Font::Body) +
                                    (row.value.empty() ? 0 : kColumnGap + text_width(row.value, Font::Body)));
    // Some to spare, for a viewer that sets the text in a wider font.
    width = std::max({kNarrowest, width * 1.03 + 2 * kPadding, room.x});
    const double stack = stacked ? kStackDepth : 0;
    const double body = rows.empty() && room.y == 0 ? 0 : double(rows.size()) * kRowHeight + kRowsPadding;
    return {width, kTitleHeight + body + room.y + stack};
}

std::optional<NodeId> node_around(const NodeAddress& address, const GraphPath& path, const GraphData& graph) {
    const std::vector<GraphPath::Step>& steps = address.graph.steps;
    if (address.graph.function != path.function || steps.size() < path.steps.size() ||
        !std::equal(path.steps.begin(), path.steps.end(), steps.begin()))
        return std::nullopt;
    return graph.find_node(steps.size() == path.steps.size() ? address.node : steps[path.steps.size()].node);
}

std::string stub_name(const GraphData& graph, const Stub& stub) {
    constexpr double kWidest = 150;
    if (!stub.more_values.empty())
        return count_of(stub.more_values.size() + 1, "value");
    std::string_view name = graph.value(stub.value).name;
    if (name.ends_with("_output_0"))
        name.remove_suffix(std::string_view("_output_0").size());
    const size_t last = name.rfind('/');
    const size_t before = last == std::string_view::npos || last == 0 ? last : name.rfind('/', last - 1);
    return fit_text(name.substr(before + 1), Font::Small, kWidest);
}

std::vector<Card> make_cards(const View& view, const GraphPath& path, const Analysis& analysis) {
    const ModelData& model = *analysis.model();
    const Facts& facts = analysis.inference().facts(path);
    const Outline& outline = *view.outline;
    const LoopRoles roles = loop_roles(path, analysis);
    KnownTexts known;
    std::vector<Card> cards;
    cards.reserve(view.boxes.size());
    for (const Box& box : view.boxes) {
        const int at = box.member.index();
        if (box.kind == BoxKind::Stub) {
            cards.push_back(stub_card(view, view.stubs[box.stub], view.is_focused));
        } else if (box.member.is_scope()) {
            cards.push_back(scope_card(outline, at, box.kind == BoxKind::Folded, facts, model.has_graph));
        } else if (box.kind == BoxKind::Node) {
            cards.push_back(operator_card(outline, at, facts, known));
            describe_call(cards.back(), model, *outline.flow().graph().node(outline.flow().items()[at].node).op);
        } else {
            cards.push_back(value_card(outline.flow(), at, facts, roles));
        }
    }
    for (const Problem& problem : analysis.problems()) {
        const std::optional<NodeId> node =
            problem.severity == Severity::Error
                ? node_around({problem.graph, problem.node}, path, outline.flow().graph())
                : std::nullopt;
        const int box = node ? view.box_of(*node) : -1;
        if (box < 0 || std::exchange(cards[box].border, Tone::Error) == Tone::Error || problem.detail.empty())
            continue;
        const bool is_own = view.boxes[box].kind == BoxKind::Node && problem.graph == path;
        add_conflict(cards[box], is_own ? problem.detail
                                        : cat(problem.message.substr(0, problem.message.find(' ')), " within ",
                                              problem.detail));
    }
    return cards;
}

} // namespace nodeglass
