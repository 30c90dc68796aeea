// A graph as it is drawn with nothing folded: the items that get a box, and the links between them.
#pragma once

#include "core/base/digraph.h"
#include "core/outline/noise.h"

#include <unordered_map>

namespace nodeglass {

enum class ItemKind : uint8_t { Operator, Input, Capture, Output };

struct Item {
    ItemKind kind = ItemKind::Operator;
    /// None for a capture and for an output.
    NodeId node = NodeId::None;
    /// None for an operator.
    ValueId value = ValueId::None;
    /// Of an operator, or of the heaviest one that a call runs.
    OpFamily family = OpFamily::Other;

    bool is_heavy() const { return nodeglass::is_heavy(family); }
};

struct Link {
    int from = 0;
    int to = 0;
    ValueId value = ValueId::None;
    /// The reader's, Use::kCapture, or Use::kControl with any result of the earlier node for a value.
    uint32_t port = 0;

    bool has_port() const { return port < Use::kControl; }

    /// Only a cycle has such a link.
    bool runs_back() const { return from >= to; }
};

class Flow {
public:
    Flow(GraphDataPtr graph, const Switches& switches, const PartsSource& parts = nullptr);

    const GraphData& graph() const { return *graph_; }
    const GraphDataPtr& graph_pointer() const { return graph_; }
    const Switches& switches() const { return switches_; }
    /// In topological order.
    const std::vector<Item>& items() const { return items_; }
    /// By reader, then by port.
    const std::vector<Link>& links() const { return links_; }
    std::span<const Link> links_into(int item) const;
    /// The links that do not run back.
    const Digraph& digraph() const { return digraph_; }

    /// The item whose box holds the node.
    int item_of(NodeId node) const { return item_of_[index(node)]; }
    /// The item's own node, if it has one, then those drawn inside it.
    std::span<const NodeId> nodes_of(int item) const;
    Noise noise_of(NodeId node) const { return noise_[index(node)]; }
    const NoiseCounts& noise_counts() const { return counts_; }
    const std::string& name_of(int item) const;

    /// Takes on an edited graph, and lists the items that have gone, which keep their places without links, and
    /// those whose nodes changed. False, which leaves it of no use, for any edit but renames, settings and
    /// removals.
    bool follow(GraphDataPtr after, std::vector<int>& gone, std::vector<int>& touched);

private:
    void list_nodes();
    void link(const std::unordered_map<ValueId, int>& captures);

    GraphDataPtr graph_;
    Switches switches_;
    std::vector<Item> items_;
    std::vector<Link> links_;
    std::vector<int> first_link_;
    std::vector<int> item_of_;
    std::vector<NodeId> nodes_;
    std::vector<int> first_node_;
    std::vector<Noise> noise_;
    NoiseCounts counts_;
    Digraph digraph_;
};

} // namespace nodeglass
