#include "core/outline/flow.h"

#include "core/graph/traversal.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace nodeglass {

Flow::Flow(GraphDataPtr graph, const Switches& switches, const PartsSource& parts)
    : graph_(std::move(graph)), switches_(switches) {
    const std::vector<NodeId> order = topological_order(*graph_);
    Hosting hosting = find_hosts(*graph_, order, switches, parts);
    noise_ = std::move(hosting.noise);
    counts_ = hosting.counts;

    std::unordered_map<ValueId, int> captures;
    for (const ValueId id : graph_->value_ids()) {
        if (const ValueData& value = graph_->value(id); value.origin == ValueOrigin::Captured && !value.tensor) {
            captures[id] = int(items_.size());
            items_.push_back({ItemKind::Capture, NodeId::None, id});
        }
    }
    PartsPtr found;
    item_of_.assign(graph_->node_count(), -1);
    items_.reserve(items_.size() + order.size() + graph_->outputs.size());
    for (const NodeId id : order) {
        if (hosting.host[index(id)] != id)
            continue;
        item_of_[index(id)] = int(items_.size());
        const NodeData& node = graph_->node(id);
        items_.push_back(node.is_input() ? Item{ItemKind::Input, id, node.outputs[0]}
                                         : Item{ItemKind::Operator, id, ValueId::None, node.op->family()});
        found = !found && parts && may_be_call(node) ? parts() : found;
        if (found && found->calls.contains(id))
            items_.back().family = found->calls.at(id).family;
    }
    for (const NodeId id : order)
        item_of_[index(id)] = item_of_[index(hosting.host[index(id)])];
    std::unordered_set<ValueId> listed;
    for (const ValueId output : graph_->outputs)
        if (listed.insert(output).second)
            items_.push_back({ItemKind::Output, NodeId::None, output});

    list_nodes();
    link(captures);
}

void Flow::list_nodes() {
    first_node_.assign(items_.size() + 1, 0);
    for (const int item : item_of_)
        first_node_[item + 1] += item >= 0 ? 1 : 0;
    std::partial_sum(first_node_.begin(), first_node_.end(), first_node_.begin());
    nodes_.resize(size_t(first_node_.back()));
    std::vector<int> next = first_node_;
    for (const bool own : {true, false})
        for (const NodeId id : graph_->node_ids())
            if ((noise_of(id) == Noise::None) == own)
                nodes_[next[item_of(id)]++] = id;
}

void Flow::link(const std::unordered_map<ValueId, int>& captures) {
    // Growing step by step would leave as much again behind. Most operators read one or two others.
    std::vector<Arc> arcs;
    arcs.reserve(2 * items_.size());
    links_.reserve(2 * items_.size());
    first_link_.reserve(items_.size() + 1);
    for (int item = 0; item < int(items_.size()); ++item) {
        first_link_.push_back(int(links_.size()));
        const auto add = [&](ValueId read, uint32_t port) {
            const ValueData& value = graph_->value(read);
            int from = -1;
            if (value.producer == NodeId::None) {
                if (const auto captured = captures.find(read); captured != captures.end())
                    from = captured->second;
            } else if (noise_of(value.producer) == Noise::None || hands_on(noise_of(value.producer))) {
                from = item_of(value.producer);
            }
            if (from >= 0)
                links_.push_back({from, item, read, port});
            if (from >= 0 && from < item)
                arcs.push_back({from, item});
        };
        if (items_[item].kind == ItemKind::Output)
            add(items_[item].value, 0);
        if (items_[item].kind != ItemKind::Operator)
            continue;
        graph_->for_each_read(items_[item].node, add);
        for (const NodeId earlier : graph_->node(items_[item].node).details().control_dependencies) {
            const std::vector<ValueId>& results = graph_->node(earlier).outputs;
            if (const auto result = std::ranges::min_element(results);
                result != results.end() && *result != ValueId::None)
                add(*result, Use::kControl);
        }
    }
    first_link_.push_back(int(links_.size()));
    digraph_ = Digraph(items_.size(), arcs);
}

std::span<const Link> Flow::links_into(int item) const {
    return {links_.data() + first_link_[item], links_.data() + first_link_[item + 1]};
}

std::span<const NodeId> Flow::nodes_of(int item) const {
    return {nodes_.data() + first_node_[item], nodes_.data() + first_node_[item + 1]};
}

const std::string& Flow::name_of(int item) const {
    const Item& named = items_[item];
    return named.node == NodeId::None ? graph_->value(named.value).name : graph_->node(named.node).name;
}

} // namespace nodeglass
