#include "core/cost/roofline.h"

namespace nodeglass {

const WorkloadMeter::Traffic& WorkloadMeter::traffic_of(ValueId value) {
    const Fact& fact = fact_at(facts_, value);
    const auto [known, is_new] = traffic_.try_emplace(&fact);
    if (is_new) {
        const Expr bytes = fact.byte_size().at_most();
        known->second = {estimate(bytes), bytes.is_known(), bytes.number().has_value()};
    }
    return known->second;
}

Workload WorkloadMeter::measure(NodeId node, const Expr& flops) {
    const NodeData& data = graph_.node(node);
    // What a body moves is not in its owner's operands.
    if (!flops.is_known() || flops == 0 || !data.details().bodies.empty() || !data.op->function.empty())
        return {node};
    values_ = data.inputs;
    values_.insert(values_.end(), data.outputs.begin(), data.outputs.end());
    std::erase(values_, ValueId::None);
    std::ranges::sort(values_);
    values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
    Workload load{node, estimates_.of(flops), 0, !flops.number()};
    for (const ValueId value : values_) {
        const Traffic& traffic = traffic_of(value);
        if (!traffic.is_known)
            return {node, load.flops, 0, true};
        load.bytes += traffic.bytes;
        load.is_estimated |= !traffic.is_number;
    }
    return load;
}

Workload workload_of(const GraphData& graph, const Facts& facts, NodeId node, const NodeCost& cost) {
    return WorkloadMeter(graph, facts).measure(node, cost.flops);
}

void Roofline::add(const Workload& load) {
    if (!load.intensity())
        return;
    loads.push_back(load);
    is_estimated |= load.is_estimated;
}

std::optional<double> Roofline::intensity() const {
    Workload all;
    for (const Workload& load : loads) {
        all.flops += load.flops;
        all.bytes += load.bytes;
    }
    return all.intensity();
}

} // namespace nodeglass
