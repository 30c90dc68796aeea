// Functions and fusions cut across parts, so recognisers see a graph with its calls spelled out in place.
#pragma once

#include "core/match/meaning_graph.h"
#include "core/parts/part.h"

namespace nodeglass {

struct OpenedGraph {
    /// Its nodes are in the file's own words and have no bodies. The source of one within a call is that call.
    MeaningGraph flat;
    /// By the source's node ids.
    std::vector<bool> is_call;
    // As in Parts.
    std::vector<GraphPath> opened;
    std::vector<NodeAddress> unopened;
};

/// Within a call, an If whose condition is known gives way to its branch too. Empty if the graph has no calls, or
/// if they make too many nodes.
std::optional<OpenedGraph> open_calls(const Inference& inference, const GraphPath& path, const Progress& progress);

/// Takes the parts of the opened graph to the nodes of its source. Their values are left to the caller.
void close_calls(Parts& parts, OpenedGraph& opened);

} // namespace nodeglass
