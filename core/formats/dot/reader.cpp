#include "core/base/text.h"
#include "core/codec/drawn_graphs.h"
#include "core/codec/text_model.h"
#include "core/formats/dot/dot.h"
#include "core/io/text_file.h"

#include <algorithm>
#include <set>

namespace nodeglass::dot {
namespace {

constexpr size_t kLongestTitle = 80;

const DotAttribute* find(const DotAttributes& attributes, std::string_view name) {
    const auto found = std::ranges::find(attributes, name, &DotAttribute::name);
    return found == attributes.end() ? nullptr : &*found;
}

/// Whether it only tells Graphviz how to draw.
bool is_for_drawing(std::string_view name) {
    static const std::set<std::string_view> names{
        "URL",           "_draw_",     "_ldraw_",   "align",     "bb",          "class",    "color",
        "colorscheme",   "distortion", "fillcolor", "fixedsize", "fontcolor",   "fontname", "fontsize",
        "gradientangle", "group",      "height",    "href",      "id",          "image",    "labelloc",
        "layer",         "margin",     "nojustify", "ordering",  "orientation", "penwidth", "peripheries",
        "pos",           "ranksep",    "rects",     "regular",   "shape",       "sides",    "skew",
        "style",         "target",     "tooltip",   "width",     "xlp"};
    return names.contains(name);
}

std::vector<std::string> label_of(const DotGraph::Member& member) {
    const DotAttribute* label = find(member.attributes, "label");
    const DotAttribute* shape = find(member.attributes, "shape");
    const bool is_record = shape && shape->value.ends_with("record");
    return label ? lines_of(*label, is_record, member.name) : std::vector<std::string>();
}

/// "add.12" and "add_12" are both an "add".
std::string type_of(std::string_view title) {
    const size_t last = title.find_last_not_of("0123456789");
    const bool is_numbered = last != std::string_view::npos && last > 0 && last + 1 < title.size() &&
                             (title[last] == '.' || title[last] == '_') && !is_digit(title[0]);
    return title.empty() ? "node" : elide(is_numbered ? title.substr(0, last) : title, kLongestTitle);
}

/// For each cluster, the labels down to it, as the outline takes them from a node's "namespace".
std::vector<std::string> scopes_of(const DotGraph& graph) {
    constexpr ptrdiff_t kDeepest = 32;
    const DotAttribute* inherited = find(graph.attributes, "label");
    std::vector<std::string> scopes;
    UniqueNames unique;
    for (const DotGraph::Member& cluster : graph.clusters) {
        const DotAttribute* own = find(cluster.attributes, "label");
        const std::vector<std::string> lines = label_of(cluster);
        const bool is_labelled = !lines.empty() && !(inherited && own && inherited->value == own->value);
        std::string label = elide(is_labelled ? lines.front() : cluster.name, kLongestTitle);
        std::ranges::replace(label, '/', '|');
        std::ranges::replace(label, ':', ' ');
        const std::string outer = cluster.cluster == DotGraph::kNoCluster ? "" : scopes[cluster.cluster];
        scopes.push_back(std::ranges::count(outer, '/') >= kDeepest ? outer : unique.take(cat(outer, '/', label)));
    }
    return scopes;
}

/// XLA names an instruction after what it came from, and then says in a line of its own which operator it is.
std::string type_of(const DotGraph::Member& node, const std::vector<std::string>& lines, const Type& result) {
    if (lines.empty())
        return type_of(node.name);
    const auto is_of_word = [](char c) { return (c >= 'a' && c <= 'z') || c == '-'; };
    const bool is_typed = result.dtype != DType::Unknown;
    if (is_typed && lines.size() > 2 && std::ranges::all_of(lines[1], is_of_word))
        return type_of(lines[1]);
    if (is_typed && lines[0].starts_with("Parameter "))
        return "parameter";
    // Each pass adds to a name, as in "add.4.clone.1".
    const std::vector<std::string_view> parts = split(lines[0], '.');
    const auto is_added = [](std::string_view part) {
        return part == "clone" || part.starts_with("remat") || std::ranges::all_of(part, is_digit);
    };
    const bool is_of_xla = lines.size() > 1 && !parts[0].empty() && std::ranges::all_of(parts[0], is_of_word) &&
                           std::all_of(parts.begin() + 1, parts.end(), is_added);
    return type_of(is_of_xla ? parts[0] : std::string_view(lines[0]));
}

NodeSpec spec_of(const DotGraph::Member& node, std::vector<std::string> lines, OperatorPtr op,
                 const std::string& name, const std::string& scope) {
    NodeSpec spec{name, std::move(op)};
    if (!lines.empty() && (lines.front() == spec.op->type || lines.front() == name))
        lines.erase(lines.begin());
    if (!lines.empty())
        spec.attributes.push_back({"label", join(lines, "; ")});
    spec.details.rt_info.emplace_back("namespace", scope + '/');
    for (const DotAttribute& attribute : node.attributes) {
        if (is_for_drawing(attribute.name) || attribute.name == "namespace")
            spec.details.rt_info.emplace_back(attribute.name, attribute.value);
        else if (attribute.name != "label")
            spec.attributes.push_back({attribute.name, setting_of_text(attribute.value, nullptr)});
    }
    return spec;
}

std::string text_of(const DotAttributes& attributes) {
    std::vector<std::string> parts;
    for (const DotAttribute& attribute : attributes)
        if (attribute.name.ends_with("label") || attribute.name.ends_with("port"))
            parts.push_back(cat(attribute.name, ' ', join(lines_of(attribute, false, ""), " ")));
    return join(parts, "; ");
}

/// A node gives one value, which has its name. An edge without a direction starts at the node that comes first, so
/// that it closes no cycle.
GraphDataPtr build(ReadingState& state, const DotGraph& graph, const GraphPath& path) {
    const std::vector<std::string> scopes = scopes_of(graph);
    std::vector<std::vector<std::string>> labels;
    std::vector<Type> types;
    for (const DotGraph::Member& node : graph.nodes) {
        state.reading.progress.check();
        types.push_back(type_in(labels.emplace_back(label_of(node))));
    }
    const bool is_network =
        graph.is_directed && 2 * size_t(std::ranges::count_if(types, &Type::is_tensor)) > types.size();
    std::vector<bool> is_source(types.size(), true);
    for (const DotGraph::Edge& edge : graph.edges)
        is_source[edge.head] = false;

    DrawnOperators operators(state);
    UniqueNames names;
    std::vector<NodeSpec> specs;
    for (const DotGraph::Member& node : graph.nodes) {
        const size_t at = specs.size();
        OperatorPtr op = operators.named(type_of(node, labels[at], types[at]), is_network, is_source[at]);
        const std::string name = names.take(node.name.empty() ? "node" : printable(node.name));
        specs.push_back(spec_of(node, std::move(labels[at]), std::move(op), name,
                                node.cluster == DotGraph::kNoCluster ? "" : scopes[node.cluster]));
        specs.back().outputs = {name};
    }
    for (const DotGraph::Edge& edge : graph.edges) {
        const bool is_turned = !graph.is_directed && edge.head < edge.tail;
        NodeSpec& reader = specs[is_turned ? edge.tail : edge.head];
        reader.inputs.push_back(specs[is_turned ? edge.head : edge.tail].name);
        if (std::string text = text_of(edge.attributes); !text.empty())
            reader.details.rt_info.emplace_back(cat("edge ", reader.inputs.size() - 1), std::move(text));
    }
    GraphBuilder builder(path, state.model.read_problems);
    for (size_t at = 0; at < specs.size(); ++at) {
        const std::string value = specs[at].name;
        builder.add_node(std::move(specs[at]));
        if (is_network)
            builder.declare(value, types[at]);
    }
    builder.name_nodes();
    builder.graph().name = graph.name;
    return builder.finish();
}

/// Graphviz counts only line feeds, and gives up at a zero byte.
std::string with_line_feeds(std::string_view text) {
    std::string plain;
    plain.reserve(text.size());
    for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '\r')
            plain += text[at] == '\0' ? '\x7f' : text[at];
        else if (!text.substr(at + 1).starts_with('\n'))
            plain += '\n';
    }
    return plain;
}

/// Graphviz drops the whole graph that has a fault, so it is asked again for what precedes that.
void recover(DotDocument& document, std::string_view text, const Progress& progress) {
    constexpr std::string_view kLine = "line ";
    const size_t word = document.fault.find(kLine);
    const std::string_view rest =
        word == std::string::npos ? "" : std::string_view(document.fault).substr(word + kLine.size());
    const auto line = size_t(integer_of_text(rest.substr(0, rest.find(' '))).value_or(INT32_MAX));
    for (const size_t last : {line, line - 1}) {
        for (const std::string& beginning : sound_beginnings(text, last)) {
            if (DotDocument part = parse_dot(beginning, progress); part.fault.empty()) {
                if (part.graphs.size() > document.graphs.size())
                    document.graphs = std::move(part.graphs);
                return;
            }
        }
    }
}

} // namespace

ModelData read(const Reading& reading) {
    ModelData model;
    ReadingState state(reading, dialect(), model);
    const std::string text = with_line_feeds(read_text_file(*reading.file, kLargestDotText));
    DotDocument document = parse_dot(text, reading.progress);
    if (!document.fault.empty()) {
        note_damage(model, cat("is truncated or damaged: ", printable(document.fault)));
        recover(document, text, reading.progress);
    }
    if (document.graphs.empty())
        throw InvalidArgumentError(model.incomplete ? model.read_problems.front().message : "holds no graph");

    const DotGraph& first = document.graphs.front();
    if (!first.name.empty())
        model.properties.emplace_back("Name", first.name);
    model.properties.emplace_back("Kind", first.is_directed ? "directed" : "undirected");
    model.properties.emplace_back("Clusters", cat(first.clusters.size()));
    for (const DotAttribute& attribute : first.attributes)
        model.metadata.emplace_back(attribute.name, attribute.value);
    model.graph = build(state, first, {});
    UniqueNames keys;
    for (size_t at = 1; at < document.graphs.size(); ++at) {
        const DotGraph& graph = document.graphs[at];
        const std::string key = keys.take(graph.name.empty() ? cat("graph ", at) : graph.name);
        model.functions.emplace(key, build(state, graph, {key, {}}));
    }
    return model;
}

} // namespace nodeglass::dot
