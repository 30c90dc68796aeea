#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/outline/passes.h"

#include <algorithm>

namespace nodeglass {
namespace {

/// The operators of one scope, by their position in it, divided among its children.
struct Division {
    std::vector<Arc> arcs;
    std::vector<int> part_of;
    /// By part: its name, or -1 for an operator of the scope itself.
    std::vector<int> name_of;
};

Division divide_by_name(Draft& draft, const std::vector<int>& items, int name) {
    Division division;
    const int depth = draft.names.names[name].depth + 1;
    std::unordered_map<int, int> part_named;
    for (int at = 0; at < int(items.size()); ++at) {
        draft.scratch[items[at]] = at;
        for (const int producer : draft.flow.digraph().predecessors(items[at]))
            if (draft.scratch[producer] >= 0)
                division.arcs.push_back({draft.scratch[producer], at});
        const int child = draft.names.ancestor(draft.names.of_item[items[at]], depth);
        const int next = int(division.name_of.size());
        const int part = child == name ? next : part_named.try_emplace(child, next).first->second;
        if (part == next)
            division.name_of.push_back(child == name ? -1 : child);
        division.part_of.push_back(part);
    }
    for (const int item : items)
        draft.scratch[item] = -1;
    return division;
}

/// Parts that feed each other are ranked, and an operator's phase counts the steps back in rank that lead to it.
/// Sorted by phase and then rank, every arc runs forward.
std::vector<int> find_phases(const Division& division, const std::vector<int>& knot) {
    const int count = int(division.part_of.size());
    std::vector<std::vector<int>> inside(division.name_of.size());
    for (int at = 0; at < count; ++at)
        inside[division.part_of[at]].push_back(at);
    const auto rank = [&](int at) { return inside[division.part_of[at]][inside[division.part_of[at]].size() / 2]; };
    const auto same_knot = [&](int a, int b) { return knot[division.part_of[a]] == knot[division.part_of[b]]; };
    const Digraph digraph(size_t(count), division.arcs);

    std::vector<int> phase(count);
    for (int at = 0; at < count; ++at)
        for (const int from : digraph.predecessors(at))
            if (same_knot(from, at))
                phase[at] = std::max(phase[at], phase[from] + (rank(from) > rank(at) ? 1 : 0));
    // What is early only because nothing holds it back joins the middle of its part.
    for (int at = count - 1; at >= 0; --at) {
        int latest = INT32_MAX;
        for (const int to : digraph.successors(at))
            if (same_knot(at, to))
                latest = std::min(latest, phase[to] - (rank(at) > rank(to) ? 1 : 0));
        if (const int middle = phase[rank(at)]; middle > phase[at] && middle <= latest)
            phase[at] = middle;
    }
    return phase;
}

/// A module that is called twice with another in between becomes two parts.
void split_cycles(Division& division) {
    const size_t parts = division.name_of.size();
    if (parts == division.part_of.size())
        return;
    const std::vector<int> knot =
        Digraph(parts, contract(division.arcs, division.part_of, parts)).strong_components();
    std::vector<bool> seen(parts);
    bool cyclic = false;
    for (const int number : knot) {
        cyclic |= seen[number];
        seen[number] = true;
    }
    if (!cyclic)
        return;
    const std::vector<int> phase = find_phases(division, knot);
    std::unordered_map<uint64_t, int> numbered;
    std::vector<int> name_of;
    for (size_t at = 0; at < phase.size(); ++at) {
        int& part = division.part_of[at];
        const auto [entry, is_new] = numbered.try_emplace(pair_key(part, phase[at]), int(name_of.size()));
        if (is_new)
            name_of.push_back(division.name_of[part]);
        part = entry->second;
    }
    division.name_of = std::move(name_of);
}

struct Task {
    int scope;
    int name;
};

void divide(Draft& draft, Task task, std::vector<Task>& tasks) {
    const std::vector<int> items = draft.items[task.scope];
    Division division = divide_by_name(draft, items, task.name);
    split_cycles(division);

    const size_t parts = division.name_of.size();
    std::vector<Member> members(parts);
    std::vector<int> size(parts);
    for (const int part : division.part_of)
        ++size[part];
    std::unordered_map<int, int> calls;
    for (size_t at = 0; at < items.size(); ++at) {
        const int part = division.part_of[at];
        const int name = division.name_of[part];
        if (size[part] == 1) {
            members[part] = Member::item(items[at]);
            draft.has_own_name[items[at]] = name >= 0 && !draft.names.names[name].is_found;
            continue;
        }
        if (!members[part].is_scope()) {
            const NameTree::Name& named = draft.names.names[name];
            const int call = ++calls[name];
            const std::string label = call == 1 ? named.label : cat(named.label, " (", call, ')');
            members[part] =
                Member::scope(draft.add_scope({ScopeKind::Named, label, named.type, draft.names.path(name)}, {}));
            draft.scopes.back().is_found = named.is_found;
            draft.found_as.back() = named.part;
        }
        draft.items[members[part].index()].push_back(items[at]);
    }
    for (const Member member : members)
        if (member.is_scope())
            tasks.push_back({member.index(), module_of(draft.names, draft.items[member.index()])});
    draft.set_members(task.scope, members, contract(division.arcs, division.part_of, parts));
}

/// A long stack stays whole until its sample is set apart.
void cut_unless_stack(Draft& draft, int scope) {
    const Scope& own = draft.scopes[scope];
    if (own.repeats < 2 || !own.members[0].is_scope() || !draft.scopes[own.members[0].index()].is_block)
        gather_sections(draft, scope);
}

void gather_members(Draft& draft, int scope) {
    std::vector<int> made = gather_blocks(draft, scope);
    std::ranges::copy(gather_runs(draft, scope), std::back_inserter(made));
    std::vector<int> wholes = gather_detector(draft, scope);
    wholes.push_back(scope);
    for (const int whole : wholes)
        for (const auto pass : {gather_stages, gather_groups})
            std::ranges::copy(pass(draft, whole), std::back_inserter(made));
    made.insert(made.end(), wholes.begin(), wholes.end());
    for (const int one : made)
        cut_unless_stack(draft, one);
}

} // namespace

void build_scopes(Draft& draft, const Progress& progress) {
    std::vector<int> operators;
    for (int item = 0; item < int(draft.flow.items().size()); ++item)
        if (draft.flow.items()[item].kind == ItemKind::Operator)
            operators.push_back(item);
    // A module around the whole model would be a frame that tells nothing.
    const int name = operators.size() > 1 ? module_of(draft.names, operators) : 0;
    std::vector<Task> tasks = {{draft.add_scope({}, std::move(operators)), name}};
    for (size_t next = 0; next < tasks.size(); ++next) {
        progress.check();
        const int scope = tasks[next].scope;
        divide(draft, tasks[next], tasks);
        gather_members(draft, scope);
    }
}

} // namespace nodeglass
