#include "core/report/cost_report.h"

#include "core/base/text.h"
#include "core/cost/memory_peak.h"
#include "core/cost/ranking.h"
#include "core/overlay/overlay.h"
#include "core/parts/survey.h"
#include "core/report/node_report.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

/// The results of the operators in the bodies and functions that run, which the memory of the top graph lacks.
uint64_t count_inner_values(const ModelData& model) {
    if (model.graph->owners.empty() && model.functions.empty())
        return 0;
    uint64_t count = 0;
    std::set<const GraphData*> called;
    for (std::vector<const GraphData*> pending = {model.graph.get()}; !pending.empty();) {
        const GraphData& graph = *pending.back();
        const bool is_inner = &graph != model.graph.get();
        pending.pop_back();
        for (const NodeId id : graph.node_ids()) {
            const NodeData& node = graph.node(id);
            for (const BodyData& body : node.details().bodies)
                pending.push_back(body.graph.get());
            if (const auto function = model.functions.find(node.op->function);
                function != model.functions.end() && called.insert(function->second.get()).second)
                pending.push_back(function->second.get());
            for (const ValueId result : node.outputs)
                if (is_inner && !node.is_input() && result != ValueId::None && !graph.value(result).tensor &&
                    !graph.value(result).is_output)
                    ++count;
        }
    }
    return count;
}

std::optional<uint64_t> count_cache(const GraphData& graph, const Facts& facts, const Progress& progress) {
    bool may_attend = false;
    for (const NodeId id : graph.node_ids()) {
        const Operator& op = *graph.node(id).op;
        may_attend = op.code() == OpCode::Softmax || op.family() == OpFamily::Attention;
        if (may_attend)
            break;
    }
    if (!may_attend)
        return std::nullopt;
    std::optional<uint64_t> bytes;
    for (const ModelPart& part : find_attention_parts(graph, facts, progress).all) {
        if (part.kind != PartKind::Attention || part.flag("cross") || !(part.flag("cache") || part.flag("causal")))
            continue;
        const Fact head{.dtype = fact_at(facts, part.output).dtype,
                        .shape = Dims{part.number("kv_heads").value_or(0), part.number("head_size").value_or(0)}};
        const int64_t each = head.byte_size().number().value_or(0);
        if (each == 0)
            return std::nullopt;
        bytes = bytes.value_or(0) + 2 * uint64_t(each);
    }
    return bytes;
}

} // namespace

std::string intensity_text(std::optional<double> intensity, bool is_estimated) {
    if (!intensity)
        return "unknown";
    return cat(format_number(*intensity, 3), " FLOPs per byte", is_estimated ? ", with open sizes as 1" : "");
}

std::string least_time_text(const Roofline& roofline, const Machine& machine) {
    double seconds = 0;
    double waiting = 0;
    for (const Workload& load : roofline.loads) {
        seconds += machine.seconds_for(load);
        waiting += machine.waits_for_memory(load) ? machine.seconds_for(load) : 0;
    }
    if (!(seconds > 0))
        return "unknown";
    return cat(microseconds_text(seconds * 1e6), " or more", roofline.is_estimated ? ", with open sizes as 1" : "",
               "; ", format_number(100 * waiting / seconds, 3), "% of it is bound by memory");
}

CostReport::CostReport(const Inference& inference, const Summary& summary, const Progress& progress)
    : inference(inference), summary(summary), order(running_order(graph())) {
    const MemoryPeak peak(graph(), order, inference.facts({}));
    peak_bytes = {0, peak.unknown_values + count_inner_values(*inference.model()), Total::Unit::Bytes,
                  Total::Over::Values};
    if (!inference.model()->has_graph) {
        macs.sum = flops.sum = peak_bytes.sum = Expr();
        return;
    }
    const std::vector<NodeId> operators(order.begin() + std::ssize(graph().inputs), order.end());
    FlopsRanking ranking(kMostRanked);
    WorkloadMeter meter(graph(), inference.facts({}));
    Cost cost = total_cost(inference, {}, operators, progress, [&](NodeId id, const Expr& node_flops) {
        ranking.add(id, node_flops);
        roofline.add(meter.measure(id, node_flops));
    });
    for (const NodeId id : ranking.nodes())
        costliest.emplace_back(id, flops_in(cost_of(inference, {}, graph(), id)));
    macs = macs_in(cost);
    flops = flops_in(cost);
    unknown = std::move(cost.unknown);
    left_out = std::move(cost.left_out);
    cache_per_token = count_cache(graph(), inference.facts({}), progress);
    if (order.empty())
        return;
    peak_bytes.sum = peak.bytes;
    if (peak_bytes.figure().is_known())
        peak_node = order[peak.step];
}

std::pair<Liveness, MemoryProfile> CostReport::memory() const {
    Liveness liveness(graph());
    MemoryProfile profile(liveness, inference.facts({}));
    return {std::move(liveness), std::move(profile)};
}

LeftOut explain_left_out(const Inference& inference, const NodeAddress& node) {
    const GraphDataPtr graph = inference.model()->find_graph(node.graph);
    const std::optional<NodeId> id = graph ? graph->find_node(node.node) : std::nullopt;
    if (!id)
        return {node};
    LeftOut explained{node, graph->node(*id).op->type};
    const MeaningReport meaning = report_meaning(*graph, *id, inference.facts(node.graph));
    if (!meaning.is_complete())
        explained.reason = meaning.text();
    else if (meaning.control == MeaningReport::Control::None)
        explained.reason = "a size, or a rule to count it by, is not known";
    else
        explained.reason = "the work of what it runs, or how often that runs, is not known";
    return explained;
}

} // namespace nodeglass
