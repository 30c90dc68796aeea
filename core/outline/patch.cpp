// An outline for an edited graph, made from the one before by touching only what the edit did.
#include "core/outline/outline.h"

#include <algorithm>
#include <numeric>

namespace nodeglass {

bool Flow::follow(GraphDataPtr after, std::vector<int>& gone, std::vector<int>& touched) {
    const GraphData& was = *graph_;
    const GraphData& now = *after;
    if (!was.shares_ids_with(now) || was.node_count() != now.node_count() ||
        was.value_count() != now.value_count() || was.inputs != now.inputs || was.outputs != now.outputs)
        return false;
    for (const NodeId id : now.nodes_unlike(was)) {
        if (!was.has(id))
            return false;
        const int item = item_of(id);
        const NodeData& old = was.node(id);
        if (!now.has(id)) {
            if (std::ranges::any_of(nodes_of(item), [&now](NodeId other) { return now.has(other); }))
                return false;
            gone.push_back(item);
            continue;
        }
        const NodeData& node = now.node(id);
        if (node.op != old.op || node.outputs != old.outputs || node.inputs.size() != old.inputs.size() ||
            node.details().captures != old.details().captures ||
            node.details().control_dependencies != old.details().control_dependencies)
            return false;
        // A reader of a bypassed node reads what that one did, which keeps the order of all scopes.
        for (uint32_t port = 0; port < node.inputs.size(); ++port) {
            if (node.inputs[port] == old.inputs[port])
                continue;
            const NodeId producer =
                node.inputs[port] == ValueId::None ? NodeId::None : now.value(node.inputs[port]).producer;
            const auto link =
                std::find_if(links_.begin() + first_link_[item], links_.begin() + first_link_[item + 1],
                             [port](const Link& one) { return one.port == port; });
            if (producer == NodeId::None || now.has(old.inputs[port]) || noise_of(id) != Noise::None ||
                noise_of(producer) != Noise::None || link == links_.begin() + first_link_[item + 1] ||
                link->runs_back() || item_of(producer) >= link->from)
                return false;
            *link = {item_of(producer), item, node.inputs[port], port};
        }
        touched.push_back(item);
    }
    std::ranges::sort(gone);
    gone.erase(std::unique(gone.begin(), gone.end()), gone.end());
    graph_ = std::move(after);
    if (gone.empty())
        return true;

    std::erase_if(links_, [&gone](const Link& link) { return std::ranges::binary_search(gone, link.to); });
    std::ranges::fill(first_link_, 0);
    std::vector<Arc> arcs;
    arcs.reserve(links_.size());
    for (const Link& link : links_) {
        ++first_link_[link.to + 1];
        if (!link.runs_back())
            arcs.push_back({link.from, link.to});
    }
    std::partial_sum(first_link_.begin(), first_link_.end(), first_link_.begin());
    digraph_ = Digraph(items_.size(), arcs);
    return std::ranges::all_of(gone, [this](int item) { return digraph_.successors(item).empty(); });
}

Outline::Outline(const Outline& other)
    : flow_(other.flow_), names_(other.names_), scopes_(other.scopes_), ranges_(other.ranges_),
      scope_of_item_(other.scope_of_item_), order_(other.order_), position_(other.position_),
      has_own_name_(other.has_own_name_), is_quoted_(other.is_quoted_), facts_(other.facts_),
      openings_(other.openings_), lone_parts_(other.lone_parts_), has_spare_folds_(other.has_spare_folds_) {
    const std::scoped_lock lock(other.mutex_);
    summaries_ = other.summaries_;
}

void Outline::drop(int item) {
    for (Member member = Member::item(item); parent_of(member) >= 0; member = Member::scope(parent_of(member))) {
        std::vector<Member>& members = scopes_.edit(parent_of(member)).members;
        std::erase(members, member);
        if (!members.empty())
            break;
    }
    const int place = position_[item];
    order_.erase(order_.begin() + place);
    for (size_t at = size_t(place); at < order_.size(); ++at)
        position_[order_[at]] = int(at);
    for (Range& range : ranges_) {
        range.begin -= range.begin > place ? 1 : 0;
        range.end -= range.end > place ? 1 : 0;
    }
}

bool Outline::ignores_rename(NodeId node, const GraphData& after) const {
    // Spare folds and patterns read names in ways of their own.
    return !has_spare_folds_ && flow_.switches().folds.empty() && !is_quoted_[flow_.item_of(node)] &&
           names_same_scope(flow_.graph(), after, node);
}

OutlinePtr Outline::patched(GraphDataPtr after) const {
    constexpr size_t kMostGone = 16;
    const std::shared_ptr<Outline> next(new Outline(*this));
    std::vector<int> gone;
    std::vector<int> touched;
    if (!next->flow_.follow(std::move(after), gone, touched) || gone.size() > kMostGone)
        return nullptr;
    // A summary names the values at its scope's border, and counts the nodes within.
    for (const int item : gone) {
        touched.push_back(item);
        touched.insert(touched.end(), flow_.digraph().predecessors(item).begin(),
                       flow_.digraph().predecessors(item).end());
        next->drop(item);
    }
    for (const int item : touched)
        for (int scope = scope_of_item_[item]; scope >= 0 && !gone.empty(); scope = scopes_[scope].parent)
            next->summaries_.erase(scope);
    return next;
}

} // namespace nodeglass
