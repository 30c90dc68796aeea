// The commands that rest on inference: shapes and cost.
#include "app/cli/commands.h"
#include "app/cli/json.h"
#include "app/cli/output.h"
#include "app/cli/run_options.h"
#include "app/cli/shape_options.h"
#include "core/base/text.h"
#include "core/report/cost_report.h"
#include "core/report/model_report.h"

#include <algorithm>
#include <iostream>
#include <set>
#include <utility>

namespace nodeglass::cli {
namespace {

Inference infer(const Arguments& arguments) {
    arguments.expect({"MODEL"});
    const std::string& path = arguments.operands()[0];
    const Bindings bindings = bindings_of(arguments);
    Inference inference(load_with_shapes(arguments).model(), {!arguments.has("--no-declared"), bindings});
    warn_of(unused_bindings(inference));
    warn_of(problems_behind(inference), path);
    return inference;
}

/// A name that two bodies have is listed once, for the first.
Exit run_shapes(const Arguments& arguments) {
    const Inference inference = infer(arguments);
    const bool as_json = arguments.has("--json");
    const GraphData& top = *inference.model()->graph;
    std::set<std::string_view> nested_names;
    std::map<std::string, Interval> symbols;
    Table rows;
    const char* separator = "\n  ";
    std::cout << (as_json ? "{\"values\": {" : "");
    inference.model()->for_each_graph([&](const GraphPath& path, const GraphDataPtr& graph) {
        for (const ValueId id : graph->value_ids()) {
            const std::string& name = graph->value(id).name;
            if (!path.is_top() && (top.find_value(name) || !nested_names.insert(name).second))
                continue;
            const Fact& fact = inference.fact(path, id);
            for (const Expr& size : fact.shape.value_or(Dims()))
                size.list_symbols(symbols);
            Json entry = Json::object();
            add_type(entry, fact.type());
            if (!path.is_top())
                entry["graph"] = to_string(path);
            if (as_json)
                std::cout << std::exchange(separator, ",\n  ") << dump(name) << ": " << dump(entry);
            else
                rows.push_back(
                    {name, fact.kind == TypeKind::Unknown ? "unknown" : to_string(fact.type()), to_string(path)});
        }
    });
    print_table(rows);
    JsonMembers bounds;
    rows.clear();
    for (const auto& [name, range] : symbols) {
        bounds.emplace_back(name,
                            Json{{"min", range.low}, {"max", range.high == INT64_MAX ? Json() : Json(range.high)}});
        rows.push_back({name, cat("from ", range.low, range.high == INT64_MAX ? "" : cat(" to ", range.high))});
    }
    const std::vector<NotUnderstood> not_understood = summarize(*inference.model()).not_understood;
    if (as_json) {
        std::cout << "},\n \"symbols\": " << dump(object_json(std::move(bounds)))
                  << ",\n \"not_understood\": " << dump(not_understood_json(not_understood))
                  << ",\n \"problems\": " << dump(problems_json(problems_behind(inference))) << "}\n";
    } else {
        print_section("Symbols", rows);
        print_not_understood(not_understood);
    }
    return Exit::Done;
}

Table left_out_table(const CostReport& report, size_t most) {
    Table rows;
    for (const NodeAddress& address : std::span(report.left_out).first(std::min(most, report.left_out.size()))) {
        const LeftOut node = explain_left_out(report.inference, address);
        rows.push_back({address.node, node.op_type, node.reason});
    }
    if (report.left_out.size() > most)
        rows.push_back({cat(group_digits(report.left_out.size() - most), " more; --json lists them")});
    return rows;
}

std::optional<Machine> machine_of(const Arguments& arguments) {
    const std::optional<double> peak = number_of(arguments, "--peak");
    const std::optional<double> bandwidth = number_of(arguments, "--bandwidth");
    if (!peak && !bandwidth)
        return std::nullopt;
    if (!(peak > 0) || !(bandwidth > 0))
        throw InvalidArgumentError("--peak and --bandwidth go together, and each is above 0");
    return Machine{peak.value_or(0), bandwidth.value_or(0)};
}

void print_cost(const CostReport& report, const std::optional<Machine>& machine) {
    constexpr size_t kMostListed = 15;
    const WeightCount& weights = report.summary.weights_all;
    Table totals = {
        {"MACs", report.macs.text()},
        {"FLOPs", report.flops.text()},
        {"Parameters", cat(parameters_in(weights, Total::Unit::Count).text(), " (", weights_text(weights), ')')},
        {"Peak memory", report.peak_bytes.text()}};
    if (report.peak_node)
        totals.push_back({"Peak at", report.graph().node(*report.peak_node).name});
    if (report.roofline.intensity())
        totals.push_back({"Intensity", intensity_text(report.roofline.intensity(), report.roofline.is_estimated)});
    if (machine)
        totals.push_back({"Time", least_time_text(report.roofline, *machine)});
    if (report.cache_per_token)
        totals.push_back({"KV cache", format_bytes(*report.cache_per_token) + " for each token"});
    print_table(totals);
    Table costliest;
    for (const auto& [id, flops] : report.costliest)
        costliest.push_back({report.graph().node(id).name, report.graph().node(id).op->type, flops.text()});
    print_section("Most FLOPs", costliest);
    print_section("Not counted", left_out_table(report, kMostListed));
    print_not_understood(report.summary.not_understood);
}

Exit run_cost(const Arguments& arguments) {
    const std::optional<Machine> machine = machine_of(arguments);
    const Inference inference = infer(arguments);
    const Summary summary = summarize(*inference.model());
    const CostReport report(inference, summary);
    if (arguments.has("--json")) {
        Json json = cost_json(report);
        json["nodes"] = node_costs_json(report);
        print_json(json);
    } else {
        print_cost(report, machine);
    }
    return Exit::Done;
}

} // namespace

Command shapes_command() {
    return {"shapes",
            "MODEL",
            "Infer the dtype and shape of every value",
            {bind_option(), shape_option(), {"--no-declared", "", "Ignore every type in the file but the inputs'"}},
            run_shapes};
}

Command cost_command() {
    return {"cost",
            "MODEL",
            "Count MACs, FLOPs, parameters and the peak of activation memory",
            {bind_option(),
             shape_option(),
             {"--peak", "TFLOPS", "A machine's arithmetic, for the least time that it could take"},
             {"--bandwidth", "GB", "That machine's memory traffic in a second"}},
            run_cost};
}

} // namespace nodeglass::cli
