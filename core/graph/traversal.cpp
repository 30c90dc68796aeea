#include "core/graph/traversal.h"

#include "core/base/digraph.h"

#include <algorithm>

namespace nodeglass {
namespace {

Digraph digraph_of(const GraphData& graph) {
    std::vector<Arc> arcs;
    for (const NodeId id : graph.node_ids())
        graph.for_each_producer(id, [&](NodeId from) { arcs.push_back({int(index(from)), int(index(id))}); });
    return {graph.node_count(), arcs};
}

} // namespace

NodeSet reachable(const GraphData& graph, const std::vector<NodeId>& starts, Direction direction, size_t hops) {
    if (direction == Direction::Both) {
        NodeSet both = reachable(graph, starts, Direction::Upstream, hops);
        const NodeSet below = reachable(graph, starts, Direction::Downstream, hops);
        for (size_t i = 0; i < both.size(); ++i)
            both[i] = both[i] || below[i];
        return both;
    }
    NodeSet seen(graph.node_count());
    std::vector<NodeId> next;
    const auto visit = [&](NodeId id) {
        if (!seen[index(id)])
            next.push_back(id);
        seen[index(id)] = true;
    };
    std::ranges::for_each(starts, visit);
    std::vector<NodeId> frontier;
    for (size_t hop = 0; hop < hops && !next.empty(); ++hop) {
        frontier.swap(next);
        next.clear();
        for (const NodeId id : frontier) {
            if (direction == Direction::Upstream)
                graph.for_each_producer(id, visit);
            else
                graph.for_each_consumer(id, visit);
        }
    }
    return seen;
}

NodeSet nodes_reaching_outputs(const GraphData& graph) {
    std::vector<NodeId> producers;
    for (const ValueId output : graph.outputs)
        if (graph.value(output).producer != NodeId::None)
            producers.push_back(graph.value(output).producer);
    return reachable(graph, producers, Direction::Upstream);
}

NodeSet nodes_between(const GraphData& graph, NodeId a, NodeId b) {
    NodeSet between = reachable(graph, {a}, Direction::Downstream);
    if (!between[index(b)]) {
        std::swap(a, b);
        between = reachable(graph, {a}, Direction::Downstream);
    }
    const NodeSet above = reachable(graph, {b}, Direction::Upstream);
    for (size_t i = 0; i < between.size(); ++i)
        between[i] = between[i] && above[i];
    return between;
}

std::vector<NodeId> topological_order(const GraphData& graph) {
    std::vector<NodeId> order;
    order.reserve(graph.node_count());
    // Most files are in order already.
    bool is_in_order = true;
    for (const NodeId id : graph.node_ids()) {
        if (!graph.is_known_in_order())
            graph.for_each_producer(id, [&](NodeId producer) { is_in_order &= index(producer) < index(id); });
        if (!is_in_order)
            break;
        order.push_back(id);
    }
    if (is_in_order)
        return order;
    order.clear();
    for (const int vertex : digraph_of(graph).sorted())
        if (graph.has(NodeId(vertex)))
            order.push_back(NodeId(vertex));
    return order;
}

std::vector<std::vector<NodeId>> find_cycles(const GraphData& graph) {
    const Digraph digraph = digraph_of(graph);
    const std::vector<int> knot = digraph.strong_components();
    std::vector<bool> reported(digraph.size());
    std::vector<bool> walked(digraph.size());
    std::vector<std::vector<NodeId>> cycles;
    for (int start = 0; start < int(digraph.size()); ++start) {
        const auto next_in_knot = [&](int vertex) {
            for (const int successor : digraph.successors(vertex))
                if (knot[successor] == knot[start])
                    return successor;
            return -1;
        };
        if (reported[knot[start]] || next_in_knot(start) < 0)
            continue;
        reported[knot[start]] = true;
        std::vector<NodeId> walk;
        int at = start;
        for (; !walked[at]; at = next_in_knot(at)) {
            walked[at] = true;
            walk.push_back(NodeId(at));
        }
        walk.erase(walk.begin(), std::ranges::find(walk, NodeId(at)));
        cycles.push_back(std::move(walk));
    }
    return cycles;
}

} // namespace nodeglass
