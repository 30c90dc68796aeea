// How much arithmetic a node does for each byte that it moves, and what that allows on a given machine.
#pragma once

#include "core/cost/estimates.h"

#include <algorithm>

namespace nodeglass {

struct Workload {
    NodeId node = NodeId::None;
    double flops = 0;
    /// Of its operands, weights and results, each once. 0 where one of them is not known.
    double bytes = 0;
    /// A symbol is not bound, and was taken as 1.
    bool is_estimated = false;

    /// Empty for a node that computes nothing, or cannot be counted.
    std::optional<double> intensity() const {
        return flops > 0 && bytes > 0 ? std::optional(flops / bytes) : std::nullopt;
    }
};

/// For many nodes of one graph. Equal facts are one object, which is measured once.
class WorkloadMeter {
public:
    WorkloadMeter(const GraphData& graph, const Facts& facts) : graph_(graph), facts_(facts) {}

    Workload measure(NodeId node, const Expr& flops);

private:
    struct Traffic {
        double bytes = 0;
        bool is_known = false;
        bool is_number = false;
    };

    const Traffic& traffic_of(ValueId value);

    const GraphData& graph_;
    const Facts& facts_;
    Estimates estimates_;
    std::unordered_map<const Fact*, Traffic> traffic_;
    std::vector<ValueId> values_;
};

Workload workload_of(const GraphData& graph, const Facts& facts, NodeId node, const NodeCost& cost);

struct Machine {
    double teraflops = 0;
    double gigabytes_per_second = 0;

    double seconds_for(const Workload& load) const { return std::max(computing(load), moving(load)); }
    bool waits_for_memory(const Workload& load) const { return moving(load) > computing(load); }
    double computing(const Workload& load) const { return load.flops / (teraflops * 1e12); }
    double moving(const Workload& load) const { return load.bytes / (gigabytes_per_second * 1e9); }
};

/// Of those nodes of the top graph that have an intensity.
struct Roofline {
    void add(const Workload& load);
    std::optional<double> intensity() const;

    std::vector<Workload> loads;
    bool is_estimated = false;
};

} // namespace nodeglass
