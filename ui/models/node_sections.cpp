#include "core/base/text.h"
#include "core/ops/dialect.h"
#include "core/report/diff_report.h"
#include "core/report/operator_help.h"
#include "ui/models/sections.h"

namespace nodeglass {
namespace {

constexpr size_t kLongListStartsFolded = 24;

Edit edit_of(const Node& node, EditOp op) {
    return {.op = op, .graph = node.graph().path(), .node = node.name()};
}

Row editable(const char* name, const std::string& shown, Field field) {
    return {
        {name, shown.empty() ? "none" : shown}, {}, shown.empty() ? Tone::Muted : Tone::Plain, std::move(field)};
}

/// An input's or an output's can be changed.
void add_type_rows(std::vector<Row>& rows, const Value& value, const Analysis& analysis, bool is_at_border) {
    const Type declared = value.type();
    const Type type = type_of(value, analysis);
    if (is_at_border && !value.tensor() && (declared.is_tensor() || declared.kind == TypeKind::Unknown)) {
        rows.push_back(editable("Dtype",
                                declared.dtype == DType::Unknown ? "" : std::string(to_string(declared.dtype)),
                                dtype_field(value, declared.dtype)));
        const Field shape = shape_field(value, declared.shape);
        rows.push_back(editable("Shape", shape.text, shape));
        if (type != declared)
            rows.push_back({{"Inferred", to_string(type)}});
        return;
    }
    rows.push_back({{"Type", type.kind == TypeKind::Unknown ? "unknown" : to_string(type)},
                    {},
                    type.kind == TypeKind::Unknown ? Tone::Muted : Tone::Plain});
    if (declared.kind != TypeKind::Unknown && type != declared)
        rows.push_back({{"Declared", to_string(declared)}});
}

/// The elements that inference knows, and the bounds of the symbols that it invented.
void add_symbolic_rows(std::vector<Row>& rows, const Fact& fact) {
    if (fact.elements && fact.denominator == 1)
        rows.push_back({{"Elements", fact.elements->text()}});
    else if (fact.array && !fact.array->is_real())
        rows.push_back({{"Elements", Dims(fact.array->integers.begin(), fact.array->integers.end()).text()}});
    std::map<std::string, Interval> symbols;
    for (const Expr& size : fact.shape.value_or(Dims()) + fact.elements.value_or(Dims()))
        size.list_symbols(symbols);
    for (const auto& [name, bounds] : symbols)
        if (bounds.high < INT64_MAX)
            rows.push_back({{name, cat("from ", bounds.low, " to ", bounds.high)}});
}

void add_file_rows(std::vector<Row>& rows, const Value& value) {
    for (const std::string& alias : value.aliases())
        rows.push_back({{"Also named", alias}});
    for (const auto& [name, detail] : value.details())
        rows.push_back({{name, detail}});
}

std::string opset_text(const Node& node) {
    if (!dialect_of(*node.graph().model()).imports_opsets)
        return node.version() > 1 ? cat(node.version()) : "";
    std::string opset = cat(node.domain().empty() ? kStandardDomain : node.domain(), ' ', node.version());
    if (node.since_version() > 0 && node.since_version() != node.version())
        return cat(opset, " (since ", node.since_version(), ')');
    return opset;
}

/// It bears the operator as its title.
Section operator_section(const NodeReport& report, const OperatorHelp& help, const Analysis& analysis) {
    const Node& node = report.node;
    std::vector<Row> rows;
    if (!help.summary.empty())
        rows.push_back({.cells = {help.summary}, .spans = true});
    if (!help.formula.empty())
        rows.push_back({.cells = {help.formula}, .tone = Tone::Muted, .spans = true});
    rows.push_back(editable("Name", node.name(), name_field(node.name(), edit_of(node, EditOp::Rename))));
    if (const std::optional<MeaningReport>& meaning = report.meaning; meaning && !meaning->is_evident)
        rows.push_back({{"Meaning", meaning->text()}, {}, meaning->is_complete() ? Tone::Plain : Tone::Warning});
    if (const std::string activation = node.fused_activation().value_or(""); !activation.empty())
        rows.push_back({{"Activation", activation}});
    if (node.is_variable())
        add_type_rows(rows, node.results().front(), analysis, true);
    return section_of(node.is_variable() ? "Input" : node.op_type(), std::move(rows));
}

Section details_section(const NodeReport& report, const Analysis& analysis) {
    const Node& node = report.node;
    const bool is_operator = node.kind() == NodeKind::Op;
    std::vector<Row> rows;
    const auto add = [&rows](const char* name, const std::string& value) {
        if (!value.empty())
            rows.push_back({{name, value}});
    };
    if (node.graph().model() == analysis.model()) {
        const PartsPtr parts = analysis.parts(node.graph().path());
        // A block of a stack may be nothing but the part within it.
        std::string outer;
        for (const ModelPart* part : parts->around(node.id())) {
            if (std::string label = label_of(*part); label != outer) {
                add("Part of", label);
                outer = std::move(label);
            }
        }
    }
    if (is_operator) {
        add("Op code", to_string(node.op_code()) == node.op_type() ? "" : std::string(to_string(node.op_code())));
        add("Opset", opset_text(node));
    }
    if (report.meaning)
        add("Broadcasts", broadcast_text(report.meaning->broadcast));
    if (report.default_value)
        add("Default value", cat(to_string(*report.default_value), ", for no elements"));
    add("Origin", origin_text(node.origin().value_or(NodeOrigin())));
    if (const std::vector<ValueId> results = node.graph().snapshot()->node(node.id()).outputs;
        !results.empty() && results[0] != ValueId::None) {
        if (is_operator)
            add_type_rows(rows, node.graph().value(results[0]), analysis, false);
        add_symbolic_rows(rows, analysis.inference().fact(node.graph().path(), results[0]));
        add_file_rows(rows, node.graph().value(results[0]));
    }
    add("Graph", to_string(node.graph().path()));
    add("Id", cat(index(node.id())));
    if (const std::string friendly = node.friendly_name() == node.name() ? "" : node.friendly_name();
        is_operator || !friendly.empty())
        rows.push_back(
            editable("Friendly name", friendly, name_field(friendly, edit_of(node, EditOp::SetFriendlyName))));
    if (is_operator)
        rows.push_back(editable("Notes", node.doc(), text_field(node.doc(), edit_of(node, EditOp::SetDoc))));
    add("Description", node.description());
    return section_of("Details", std::move(rows));
}

Section tensors_section(const Node& node) {
    return section_of("Bound tensors", node.bound_tensors(), [](const BoundTensor& bound) {
        return Row{{bound.slot, cat(stored_dtype_text(bound.tensor), ' ', shape_text(bound.tensor))},
                   {},
                   bound.tensor.available() ? Tone::Plain : Tone::Warning};
    });
}

Section attributes_section(const Node& node, const OperatorHelp& help) {
    return section_of("Attributes", node.attributes(), [node, help](const Attr& attribute) {
        const std::string value = attribute.kind() == AttrKind::None ? "not set" : to_string(attribute.value);
        Row row{{attribute.name, attribute.is_default ? value + "  (default)" : value},
                {},
                attribute.is_default ? Tone::Muted : Tone::Plain,
                attribute_field(node, attribute)};
        row.help = help.of_attribute(attribute.name);
        if (!attribute.is_default)
            (row.removal = edit_of(node, EditOp::SetAttribute))->name = attribute.name;
        return row;
    });
}

Section ports_section(const char* title, const Node& node, std::vector<PortReport> ports, bool are_inputs,
                      const OperatorHelp& help) {
    const OperatorPtr op = node.graph().snapshot()->node(node.id()).op;
    return section_of(title, std::move(ports), [op, are_inputs, help](const PortReport& port) {
        const Value& value = port.value;
        const std::string type = to_string(port.type);
        const bool is_missing = value.graph().snapshot()->value(value.id()).origin == ValueOrigin::Missing;
        const char* role = !are_inputs || op->code() == OpCode::Custom ? ""
                           : elements_decide_shape(*op, value.port())  ? "  (sets the shape)"
                           : !elements_decide_value(*op, value.port()) ? "  (only its type counts)"
                                                                       : "";
        return Row{
            .cells = {cat(value.port(), ' ', port.slot), cat(type, type.empty() ? "" : "  ", value.name(), role)},
            .link = value,
            .tone = is_missing ? Tone::Error : Tone::Plain,
            .help = are_inputs ? help.of_input(value.port()) : help.of_output(value.port())};
    });
}

Section edges_section(const char* title, std::vector<Edge> edges, Node Edge::*other) {
    Section section = section_of(title, std::move(edges), [other](const Edge& edge) {
        return Row{{cat("port ", edge.from_port, " → ", edge.to_port), (edge.*other).name()}, edge.*other};
    });
    section.starts_folded = section.size > kLongListStartsFolded;
    return section;
}

Section nodes_section(const char* title, std::vector<Node> nodes) {
    Section section = section_of(title, std::move(nodes), node_row);
    section.starts_folded = section.size > 100 * kLongListStartsFolded;
    return section;
}

/// With `is_reverse`, each of `others` is the node that lists `node`.
Section related_section(const char* title, const Node& node, std::vector<Node> others, EditOp removal,
                        bool is_reverse) {
    return section_of(title, std::move(others), [=](const Node& other) {
        Row row = node_row(other);
        (row.removal = edit_of(is_reverse ? other : node, removal))->other = (is_reverse ? node : other).name();
        return row;
    });
}

Section tags_section(const Node& node) {
    return section_of("Tags", node.provenance_tags(), [node](const std::string& tag) {
        Row row{{"Tag", tag}};
        (row.removal = edit_of(node, EditOp::RemoveTag))->name = tag;
        return row;
    });
}

Section cost_section(const Node& node, const Analysis& analysis) {
    const GraphDataPtr graph = node.graph().snapshot();
    // Until a provisional scene has its own analysis, there are no figures.
    if (analysis.model() != node.graph().model())
        return {};
    const NodeCost cost = cost_of(analysis.inference(), node.graph().path(), *graph, node.id());
    std::vector<Row> rows = node.is_variable() ? std::vector<Row>() : cost_rows(macs_in(cost), flops_in(cost));
    WeightCount weights = count_weights(*analysis.model(), *graph, {node.id()});
    // A tied weight adds nothing to a sum, but the node does read it.
    weights.parameters = std::max(weights.parameters, graph->parameter_count(node.id()));
    if (weights.parameters > 0 || weights.left_out > 0)
        rows.push_back(total_row("Parameters", parameters_in(weights)));
    rows.push_back(
        total_row("Results", result_bytes(*graph, analysis.inference().facts(node.graph().path()), {node.id()})));
    if (const Workload load = workload_of(*graph, analysis.inference().facts(node.graph().path()), node.id(), cost);
        load.intensity())
        rows.push_back({{"Intensity", intensity_text(load.intensity(), load.is_estimated)}});
    if (node.graph().path().is_top()) {
        const Liveness::Step& step =
            *std::ranges::find(analysis.liveness().steps, node.id(), &Liveness::Step::node);
        for (const std::vector<ValueId>* values : {&step.made, &step.freed})
            for (size_t at = 0; at < std::min(values->size(), kLongListStartsFolded); ++at)
                rows.push_back({{values == &step.made ? "Makes" : "Frees", graph->value((*values)[at]).name},
                                node.graph().value((*values)[at])});
    }
    return section_of("Cost", std::move(rows));
}

} // namespace

Row node_row(const Node& node) {
    return {{node.kind() == NodeKind::Op ? node.op_type() : "Input", node.name()}, node};
}

Section metadata_section(std::string title, Metadata metadata, const std::optional<Edit>& edit) {
    return section_of(std::move(title), std::move(metadata), [edit](const auto& entry) {
        Row row{{entry.first, entry.second}, {}, Tone::Plain, {}, edit};
        if (row.removal) {
            row.removal->name = entry.first;
            row.field = text_field(entry.second, *row.removal);
        }
        return row;
    });
}

Section change_section(const NodeAddress& node, const DiffView& view) {
    std::vector<Row> rows;
    for (const Difference& difference : differences_of(node, view))
        for (const std::string& part : difference.parts)
            rows.push_back({{difference.subject.empty() ? "Changed" : difference.subject, part}});
    return section_of("Comparison", std::move(rows));
}

std::vector<Section> as_last_known(std::vector<Section> sections) {
    for (Section& section : sections)
        section.row = [row_at = section.row](size_t at) {
            const Row live = row_at(at);
            return Row{.cells = live.cells, .tone = Tone::Muted, .spans = live.spans};
        };
    return sections;
}

std::vector<Section> node_sections(const Node& node, const AnalysisPtr& analysis) {
    NodeReport report(node, *analysis);
    std::vector<Row> faults;
    for (const Problem& problem : report.problems)
        faults.push_back({{std::string(to_string(problem.severity)), text_at_node(problem)},
                          {},
                          problem.severity == Severity::Error ? Tone::Error : Tone::Warning});
    const GraphDataPtr graph = node.graph().snapshot();
    // Facts of another state of the graph would be by other ids.
    const OperatorHelp help =
        analysis->model() == node.graph().model() && !node.is_variable()
            ? help_for_node(*graph, node.id(), analysis->inference().facts(node.graph().path()))
            : help_for_operator(*graph->node(node.id()).op);
    const Section details = details_section(report, *analysis);
    return {
        operator_section(report, help, *analysis),
        section_of("Problems", std::move(faults)),
        attributes_section(node, help),
        tensors_section(node),
        section_of("Graphs", node.bodies(),
                   [](const Body& body) {
                       return Row{{"Enter", body.name}, body.graph};
                   }),
        ports_section("Inputs", node, std::move(report.inputs), true, help),
        ports_section("Outputs", node, std::move(report.outputs), false, help),
        section_of("Captures", node.captures(),
                   [analysis](const Value& value) {
                       return Row{{to_string(type_of(value, *analysis)), value.name()}, value};
                   }),
        section_of("Degrees", {{{"In-degree", group_digits(node.in_degree())}},
                               {{"Out-degree", group_digits(node.out_degree())}}}),
        nodes_section("Predecessors", node.predecessors()),
        nodes_section("Successors", node.successors()),
        related_section("Control dependencies", node, node.control_dependencies(), EditOp::RemoveDependency, false),
        related_section("Control dependents", node, node.control_dependents(), EditOp::RemoveDependency, true),
        tags_section(node),
        related_section("Group", node, node.provenance_group_members(), EditOp::RemoveFromGroup, false),
        cost_section(node, *analysis),
        details,
        edges_section("In-edges", node.in_edges(), &Edge::from),
        edges_section("Out-edges", node.out_edges(), &Edge::to),
        metadata_section("Runtime info", node.rt_info(), edit_of(node, EditOp::SetMetadata))};
}

std::vector<Section> value_sections(const Value& value, const AnalysisPtr& analysis) {
    const std::optional<Node> producer = value.producer();
    const char* source = value.is_constant()   ? "A weight"
                         : value.is_captured() ? "Captured from an enclosing graph"
                                               : "Nothing produces it";
    const Edit edit{.op = EditOp::Rename, .graph = value.graph().path(), .value = value.name()};
    std::vector<Row> rows = {editable("Name", value.name(), name_field(value.name(), edit))};
    add_type_rows(rows, value, *analysis, value.is_graph_output() || (producer && producer->is_variable()));
    const Fact& fact = analysis->inference().fact(value.graph().path(), value.id());
    add_symbolic_rows(rows, fact);
    add_file_rows(rows, value);
    if (fact.byte_size().is_known())
        rows.push_back({{"Size", figure_text(fact.byte_size(), format_bytes)}});
    if (!producer)
        rows.push_back({{"Source", source}});
    if (value.is_graph_output())
        rows.push_back({{"Role", "Graph output"},
                        {},
                        Tone::Plain,
                        {},
                        Edit{.op = EditOp::RemoveOutput, .graph = edit.graph, .value = edit.value}});
    if (GraphPath outer = value.graph().path(); value.is_captured() && !outer.steps.empty()) {
        outer.steps.pop_back();
        if (const std::optional<Value> outside = value.graph().at(outer).find_value(value.name()))
            rows.push_back({{"Outside", outside->name()}, *outside});
    }
    return {section_of("Value", std::move(rows)),
            nodes_section("Producer", producer ? std::vector{*producer} : std::vector<Node>()),
            nodes_section("Readers", value.consumers())};
}

} // namespace nodeglass
