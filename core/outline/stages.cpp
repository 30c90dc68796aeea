// Divides a crowded scope where the resolution changes.
#include "core/base/text.h"
#include "core/outline/doings.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <map>
#include <set>

namespace nodeglass {
namespace {

/// Stacks say more than stages do, if they hold most of the layers and the way does not lead up again.
bool is_row_of_stacks(const Draft& draft, int scope, int rises) {
    constexpr size_t kMostStacks = 12;
    size_t stacks = 0;
    size_t layers = 0;
    for (const Member member : draft.scopes[scope].members) {
        if (draft.is_of_blocks(member)) {
            ++stacks;
            layers += draft.count_heavy(member);
        }
    }
    return rises < 2 && stacks <= kMostStacks && is_most_of(layers, draft.count_heavy(Member::scope(scope)));
}

/// `changes` counts those of resolution up to the stage.
std::string title_in_u(size_t number, int changes, int falls) {
    if (changes == falls)
        return "Middle stage";
    return changes < falls ? cat("Encoder stage ", number) : cat("Decoder stage ", changes - falls);
}

} // namespace

std::vector<int> gather_stages(Draft& draft, int scope) {
    constexpr size_t kFewestStages = 3;
    constexpr size_t kMostForOneView = 26;
    constexpr size_t kMostForOneFrame = 9;
    const bool is_stage = draft.scopes[scope].kind == ScopeKind::Stage;
    if ((!is_stage && !draft.is_spine(scope)) || !may_divide(draft, scope) ||
        draft.scopes[scope].members.size() <= (is_stage ? kMostForOneFrame : kMostForOneView))
        return {};
    const Digraph digraph = draft.digraph_of(scope);
    const std::vector<Doings> doings = doings_of(draft, scope);
    const std::vector<int> changes = count_on_paths(digraph, [&](int at) { return doings[at].resamples(); });
    const int rises = std::ranges::max(count_on_paths(digraph, [&](int at) { return doings[at].rises; }));
    if (is_row_of_stacks(draft, scope, rises))
        return {};
    const int falls = std::ranges::max(changes) - rises;
    bool is_u = rises > 1 && falls > 1;
    for (size_t at = 0; at < doings.size(); ++at)
        is_u &= !doings[at].resamples() || doings[at].rises == (changes[at] > falls);
    // What most stages read, such as the embedding of a time step, is in none.
    const auto serves_many = [&](int at) {
        std::set<int> stages;
        for (const int reader : digraph.successors(at))
            stages.insert(changes[reader]);
        return changes[at] == 0 && stages.size() > kFewestStages;
    };
    const std::vector<bool> is_aside = with_ancestors(digraph, marks_where(digraph.size(), serves_many));
    // A stack of transformer layers says more than a stage around it, and so does a large module of the file.
    const size_t layers = draft.count_heavy(Member::scope(scope));
    const std::vector<bool> is_alone = marks_where(digraph.size(), [&](int at) {
        const Member member = draft.scopes[scope].members[at];
        if (is_stage || is_u || !member.is_scope() || 8 * draft.count_heavy(member) < layers)
            return false;
        const Scope& own = draft.scopes[member.index()];
        return own.kind == ScopeKind::Run ? doings[at].attends : own.kind == ScopeKind::Named && !own.is_found;
    });
    // Numbers would then count only what lies around those.
    const bool is_numbered = std::ranges::find(is_alone, true) == is_alone.end();
    std::vector<Arc> inner = draft.arcs[scope];
    std::erase_if(inner, [&](Arc arc) {
        return is_alone[arc.from] || is_alone[arc.to] || changes[arc.from] != changes[arc.to] ||
               is_aside[arc.from] != is_aside[arc.to];
    });
    const std::vector<int> component = Digraph(digraph.size(), inner).weak_components();
    std::map<int, std::vector<int>> sets;
    for (int at = 0; at < int(digraph.size()); ++at)
        sets[component[at]].push_back(at);

    std::vector<Gathering> stages;
    size_t number = 0;
    for (auto& [key, positions] : sets) {
        const auto any_does = [&doings, &members = positions](bool Doings::*doing) {
            return std::ranges::any_of(members, [&](int at) { return doings[at].*doing; });
        };
        if (is_aside[positions.front()] || !any_does(&Doings::convolves)) {
            if (positions.size() > 1)
                stages.push_back(stage_of(cat("aside.", key), "", std::move(positions)));
            continue;
        }
        ++number;
        std::string title = is_numbered ? cat("Stage ", number) : "";
        if (is_u)
            title = title_in_u(number, changes[positions.front()], falls);
        else if (draft.scopes[scope].label == "neck" && is_stage && changes[positions.front()] > 0)
            title = any_does(&Doings::rises) ? "Top-down stage" : "Bottom-up stage";
        if (positions.size() > 1)
            stages.push_back(stage_of(cat("stage.", number), std::move(title), std::move(positions)));
    }
    return number < kFewestStages ? std::vector<int>() : draft.gather(scope, std::move(stages));
}

} // namespace nodeglass
