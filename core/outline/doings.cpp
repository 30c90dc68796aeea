#include "core/outline/doings.h"

#include "core/graph/unpacking.h"
#include "core/outline/passes.h"

#include <algorithm>

namespace nodeglass {

bool may_divide(const Draft& draft, int scope) {
    const size_t members = draft.scopes[scope].members.size();
    return draft.parts && draft.parts->convolutions > 0 && members > 0 && members <= 4 * kMostMembers;
}

std::vector<Doings> doings_of(Draft& draft, int scope) {
    const std::vector<Member>& members = draft.scopes[scope].members;
    std::vector<Doings> doings(members.size());
    std::unordered_map<const Tensor*, int> first_readers;
    for (int position = 0; position < int(members.size()); ++position) {
        Doings& own = doings[position];
        for (const int item : draft.items_of(members[position])) {
            draft.scratch[item] = position;
            own.has_layer |= draft.flow.items()[item].is_heavy() && draft.flows(item);
            own.stands_out |= draft.flow.items()[item].family == OpFamily::Control ||
                              draft.flow.items()[item].family == OpFamily::Other;
            if (draft.flow.items()[item].family != OpFamily::Convolution)
                continue;
            const std::vector<ValueId>& operands = draft.node_of(item).inputs;
            if (operands.size() < 2 || operands[1] == ValueId::None)
                continue;
            if (const Tensor* weight = tensor_behind(draft.flow.graph(), operands[1]))
                if (const int first = first_readers.try_emplace(weight, position).first->second; first != position)
                    own.shares_weights = doings[first].shares_weights = true;
        }
        own.joins = !members[position].is_scope() &&
                    draft.flow.digraph().predecessors(members[position].index()).size() > 1;
    }
    for (const ModelPart& part : draft.parts->all) {
        const std::vector<int> items = items_of(draft.flow, part);
        const int position =
            items.empty()
                ? -1
                : draft.scratch[handles_boxes(part.kind) ? std::ranges::max(items) : heart_of(draft.flow, items)];
        if (position < 0)
            continue;
        Doings& own = doings[position];
        own.rises |= raises_resolution(part);
        own.falls |= lowers_resolution(part);
        own.convolves |= part.kind == PartKind::Convolution;
        own.attends |= part.kind == PartKind::Attention;
        own.only_projects &=
            part.kind != PartKind::Convolution || (part.title.ends_with(" 1×1") && part.text("activation").empty());
        own.picks_boxes |= handles_boxes(part.kind);
        own.pools_regions |= part.kind == PartKind::RoiPooling;
    }
    for (const int item : draft.items[scope])
        draft.scratch[item] = -1;
    return doings;
}

std::vector<bool> with_ancestors(const Digraph& digraph, std::vector<bool> marks) {
    for (int at = int(marks.size()) - 1; at >= 0; --at)
        for (const int reader : digraph.successors(at))
            marks[at] = marks[at] || marks[reader];
    return marks;
}

std::vector<bool> with_descendants(const Digraph& digraph, std::vector<bool> marks) {
    for (int at = 0; at < int(marks.size()); ++at)
        for (const int source : digraph.predecessors(at))
            marks[at] = marks[at] || marks[source];
    return marks;
}

Gathering stage_of(std::string key, std::string title, std::vector<int> positions) {
    return {{.kind = ScopeKind::Stage, .label = std::move(key), .title = std::move(title)}, std::move(positions)};
}

} // namespace nodeglass
