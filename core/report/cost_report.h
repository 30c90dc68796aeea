// What a whole model costs to run, and what those figures leave out.
#pragma once

#include "core/analysis/summary.h"
#include "core/cost/roofline.h"
#include "core/report/total.h"

namespace nodeglass {

/// It refers to the inference and the summary that it was made from.
struct CostReport {
    static constexpr size_t kMostRanked = 15;

    CostReport(const Inference& inference, const Summary& summary, const Progress& progress = {});

    const GraphData& graph() const { return *inference.model()->graph; }
    /// For each step. They take longer than all the rest.
    std::pair<Liveness, MemoryProfile> memory() const;

    const Inference& inference;
    const Summary& summary;
    /// All nodes of the top graph, as they run.
    std::vector<NodeId> order;

    /// All three are unknown for a file that has no graph.
    Total macs;
    Total flops;
    Total peak_bytes;
    /// Empty where the peak is unknown, or there are no nodes.
    std::optional<NodeId> peak_node;
    /// The nodes of the top graph that are left out wholly or in part.
    std::vector<NodeId> unknown;
    /// Each node that is left out, in bodies and functions too.
    std::vector<NodeAddress> left_out;
    /// The operators of the top graph that have the most FLOPs, with those.
    std::vector<std::pair<NodeId, Total>> costliest;
    Roofline roofline;
    /// In bytes. Empty for a model without such attention, and where a size of it is not known.
    std::optional<uint64_t> cache_per_token;
};

/// "12.3 FLOPs per byte"
std::string intensity_text(std::optional<double> intensity, bool is_estimated);
/// "1.2 ms or more; 63% of it in nodes that memory holds back"
std::string least_time_text(const Roofline& roofline, const Machine& machine);

/// A node that a cost leaves out.
struct LeftOut {
    NodeAddress address;
    std::string op_type;
    /// "not understood"
    std::string reason;
};

LeftOut explain_left_out(const Inference& inference, const NodeAddress& node);

} // namespace nodeglass
