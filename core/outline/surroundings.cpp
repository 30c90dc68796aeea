#include "core/outline/surroundings.h"

#include "core/outline/doings.h"

namespace nodeglass {

Surroundings::Surroundings(const Draft& draft) : draft_(draft), graph_(draft.flow.graph()) {
    std::vector<bool> layers = marks_where(draft.flow.items().size(), [&draft](int item) {
        return draft.flow.items()[item].is_heavy() && draft.flows(item);
    });
    to_rotation_.resize(layers.size());
    std::vector<int> pending;
    for (const ModelPart& part : draft.parts->all) {
        if (part.kind == PartKind::Rope && part.nodes.size() > 1)
            std::ranges::copy(items_of(draft.flow, part), std::back_inserter(pending));
        else if (part.kind == PartKind::Rope && graph_.node(part.nodes[0]).op->code() == OpCode::RotaryEmbedding)
            pending.push_back(draft.flow.item_of(part.nodes[0]));
        has_cross_attention_ |= part.kind == PartKind::Attention && part.flag("cross");
        for (const int item : part.kind == PartKind::Embedding ? items_of(draft.flow, part) : std::vector<int>())
            layers[item] = true;
    }
    for (size_t at = 0; at < pending.size(); ++at) {
        for (const int source : draft.flow.digraph().predecessors(pending[at])) {
            if (!draft.flows(source) && !to_rotation_[source]) {
                to_rotation_[source] = true;
                pending.push_back(source);
            }
        }
    }
    from_layer_ = with_descendants(draft.flow.digraph(), layers);
    to_layer_ = with_ancestors(draft.flow.digraph(), layers);
}

bool Surroundings::is_at_border(int scope, bool upstream) const {
    const Digraph& digraph = draft_.flow.digraph();
    const std::vector<bool>& has_layer = upstream ? from_layer_ : to_layer_;
    for (const int item : draft_.items[scope])
        for (const int other : upstream ? digraph.predecessors(item) : digraph.successors(item))
            if (has_layer[other] && !holds(scope, other))
                return false;
    return true;
}

bool Surroundings::is_unused(int scope) const {
    bool is_used = graph_.outputs.empty();
    for (const int item : draft_.items[scope]) {
        const OpFamily family = draft_.flow.items()[item].family;
        is_used = is_used || family == OpFamily::Control || family == OpFamily::Other ||
                  std::ranges::any_of(draft_.flow.digraph().successors(item),
                                      [&](int reader) { return !holds(scope, reader); });
        for (const NodeId node : is_used ? std::span<const NodeId>() : draft_.flow.nodes_of(item))
            graph_.for_each_consumer(node,
                                     [&](NodeId reader) { is_used |= !holds(scope, draft_.flow.item_of(reader)); });
    }
    return !is_used;
}

bool Surroundings::follows_ids(int scope) const {
    if (from_ids_.empty())
        from_ids_ = with_descendants(draft_.flow.digraph(), marks_where(from_layer_.size(), [this](int item) {
                                         const Item& own = draft_.flow.items()[item];
                                         return own.kind == ItemKind::Input &&
                                                is_integral(graph_.value(own.value).type().dtype);
                                     }));
    return std::ranges::any_of(draft_.items[scope], [this](int item) { return bool(from_ids_[item]); });
}

std::string Surroundings::prepared_input(int scope) const {
    const Digraph& digraph = draft_.flow.digraph();
    const auto is_inside_or_measures = [&](int reader) {
        return holds(scope, reader) || (is_operator(reader) && draft_.node_of(reader).op->code() == OpCode::Shape);
    };
    for (const int item : draft_.items[scope])
        for (const int source : digraph.predecessors(item))
            if (draft_.flow.items()[source].kind == ItemKind::Input &&
                std::ranges::all_of(digraph.successors(source), is_inside_or_measures))
                return draft_.flow.name_of(source);
    return "";
}

bool Surroundings::makes_rotation_tables(int scope) const {
    const std::vector<int>& items = draft_.items[scope];
    return std::ranges::none_of(items, [this](int item) { return draft_.flows(item); }) &&
           is_most_of(size_t(std::ranges::count_if(items, [this](int item) { return to_rotation_[item]; })),
                      items.size());
}

bool Surroundings::makes_queries(int scope) const {
    const auto is_closed = [&](int item) {
        return std::ranges::all_of(draft_.flow.digraph().predecessors(item),
                                   [&](int source) { return holds(scope, source); });
    };
    return has_cross_attention_ && draft_.count_flowing(draft_.items[scope]) > 0 &&
           std::ranges::all_of(draft_.items[scope], is_closed);
}

} // namespace nodeglass
