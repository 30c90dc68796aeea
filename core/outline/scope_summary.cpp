#include "core/outline/outline.h"

#include <algorithm>
#include <unordered_set>

namespace nodeglass {
namespace {

template <class Visit>
void for_each_weight(const Flow& flow, int item, const Visit& visit) {
    const GraphData& graph = flow.graph();
    for (const NodeId id : flow.nodes_of(item))
        graph.for_each_read(id, [&](ValueId read, uint32_t) {
            if (const ValueData& value = graph.value(read); value.tensor && value.producer == NodeId::None)
                visit(read, value.tensor->parameter_count(), value.uses.size() > 1);
        });
}

void find_borders(const Outline& outline, int scope, ScopeSummary& summary) {
    constexpr size_t kMostKept = 24;
    const Flow& flow = outline.flow();
    const auto is_operator = [&flow](int item) { return flow.items()[item].kind == ItemKind::Operator; };
    const auto add = [](std::vector<ValueId>& values, ValueId id) {
        if (values.size() < kMostKept && std::ranges::count(values, id) == 0)
            values.push_back(id);
    };
    const std::span<const int> items = outline.items_of(scope);
    std::vector<ValueId> from_inputs;
    std::vector<ValueId> to_outputs;
    for (const int item : items)
        for (const Link& link : flow.links_into(item))
            if (!outline.holds(scope, link.from) && link.port != Use::kControl)
                add(is_operator(link.from) ? summary.inputs : from_inputs, link.value);
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
        for (const int reader : flow.digraph().successors(*item)) {
            const std::span<const Link> links =
                outline.holds(scope, reader) ? std::span<const Link>() : flow.links_into(reader);
            for (const Link& link : links.first(std::min(links.size(), kMostKept)))
                if (link.from == *item && link.port != Use::kControl)
                    add(is_operator(reader) ? summary.outputs : to_outputs, link.value);
        }
    }
    summary.inputs.insert(summary.inputs.end(), from_inputs.begin(), from_inputs.end());
    summary.outputs.insert(summary.outputs.end(), to_outputs.begin(), to_outputs.end());
}

} // namespace

void Outline::gather_facts() {
    SummaryFacts all{std::vector<ItemFacts>(flow_.items().size())};
    for (int item = 0; item < int(all.items.size()); ++item) {
        ItemFacts& facts = all.items[item];
        if (flow_.items()[item].kind == ItemKind::Operator)
            facts.op = flow_.graph().node(flow_.items()[item].node).op.get();
        facts.first_shared = uint32_t(all.shared_weights.size());
        for_each_weight(flow_, item, [&](ValueId weight, uint64_t elements, bool is_shared) {
            if (is_shared)
                all.shared_weights.push_back(weight);
            else
                facts.own_parameters += elements;
        });
        facts.end_shared = uint32_t(all.shared_weights.size());
    }
    facts_ = std::make_shared<const SummaryFacts>(std::move(all));
}

ScopeSummary Outline::summarize(int scope) const {
    ScopeSummary summary;
    std::unordered_map<const Operator*, size_t> row_of;
    std::unordered_set<ValueId> counted;
    for (const int item : items_of(scope)) {
        const ItemFacts& facts = facts_->items[item];
        summary.nodes += flow_.nodes_of(item).size();
        summary.parameters += facts.own_parameters;
        for (uint32_t at = facts.first_shared; at < facts.end_shared; ++at) {
            const ValueId weight = facts_->shared_weights[at];
            if (!counted.insert(weight).second)
                continue;
            if (const std::optional<Tensor>& tensor = flow_.graph().value(weight).tensor)
                summary.parameters += tensor->parameter_count();
        }
        if (!facts.op)
            continue;
        const auto [row, is_new] = row_of.try_emplace(facts.op, summary.operators.size());
        if (is_new)
            summary.operators.emplace_back(facts.op, 0);
        ++summary.operators[row->second].second;
    }
    std::ranges::stable_sort(summary.operators, std::greater(), &std::pair<const Operator*, int>::second);
    find_borders(*this, scope, summary);
    return summary;
}

const ScopeSummary& Outline::summary(int scope) const {
    {
        const std::scoped_lock lock(mutex_);
        if (const auto known = summaries_.find(scope); known != summaries_.end())
            return known->second;
    }
    ScopeSummary made = summarize(scope);
    const std::scoped_lock lock(mutex_);
    return summaries_.try_emplace(scope, std::move(made)).first->second;
}

} // namespace nodeglass
