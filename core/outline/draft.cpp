#include "core/outline/draft.h"

#include "core/base/text.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace nodeglass {
namespace {

/// Numbers the members as they will be once gathered: a gathering takes the place of its first member.
std::vector<int> number_groups(size_t members, const std::vector<Gathering>& gatherings, size_t& groups) {
    std::vector<int> leader(members);
    std::iota(leader.begin(), leader.end(), 0);
    for (const Gathering& gathering : gatherings)
        for (const int position : gathering.positions)
            leader[position] = gathering.positions.front();
    std::vector<int> group_of(members);
    groups = 0;
    for (int position = 0; position < int(members); ++position)
        group_of[position] = leader[position] == position ? int(groups++) : group_of[leader[position]];
    return group_of;
}

} // namespace

Draft::Draft(const Flow& of_flow, const NameTree& with_names, const Parts* with_parts)
    : flow(of_flow), names(with_names), parts(with_parts), has_own_name(flow.items().size()),
      scratch(flow.items().size(), -1) {
    for (size_t stack = 0; parts && stack < parts->stacks.size(); ++stack)
        for (const size_t block : parts->stacks[stack].blocks)
            if (const std::vector<int> own = nodeglass::items_of(flow, parts->all[block]);
                !own.empty() && !parts->stacks[stack].is_within_call)
                blocks_at.insert({heart_of(flow, own), {stack, count_flowing(own)}});
}

size_t Draft::count_flowing(std::span<const int> some) const {
    return size_t(std::ranges::count_if(some, [this](int item) { return flows(item); }));
}

size_t Draft::count_heavy(Member member) const {
    const auto is_heavy = [this](int item) { return flow.items()[item].is_heavy(); };
    if (!member.is_scope())
        return is_heavy(member.index()) ? 1 : 0;
    return size_t(std::ranges::count_if(items[member.index()], is_heavy));
}

bool Draft::is_of_blocks(Member member) const {
    if (!member.is_scope())
        return false;
    const Scope& scope = scopes[member.index()];
    const Member first = scope.kind == ScopeKind::Run ? scope.members.front() : member;
    return (first.is_scope() && scopes[first.index()].is_block) || found_as[member.index()] >= PartKind::Residual;
}

int Draft::add_scope(Scope scope, std::vector<int> its_items) {
    scopes.push_back(std::move(scope));
    arcs.emplace_back();
    items.push_back(std::move(its_items));
    in_series.push_back(false);
    found_as.emplace_back();
    return int(scopes.size()) - 1;
}

std::string Draft::label_of(Member member) const {
    if (member.is_scope())
        return scopes[member.index()].label;
    if (has_own_name[member.index()])
        return names.names[names.of_item[member.index()]].label;
    is_quoted[member.index()] = true;
    const std::string& name = flow.name_of(member.index());
    return name.ends_with('/') ? name : name.substr(name.rfind('/') + 1);
}

bool Draft::is_spine(int scope) const {
    return scopes[scope].kind == ScopeKind::Named && !scopes[scope].is_found && !in_series[scope] &&
           10 * items[scope].size() >= 3 * items[0].size();
}

void Draft::set_members(int scope, const std::vector<Member>& members, const std::vector<Arc>& between) {
    std::vector<int> position(members.size());
    std::vector<Member> sorted;
    sorted.reserve(members.size());
    for (const int member : Digraph(members.size(), between).sorted()) {
        position[member] = int(sorted.size());
        sorted.push_back(members[member]);
    }
    scopes[scope].members = std::move(sorted);
    arcs[scope] = between;
    for (Arc& arc : arcs[scope])
        arc = {position[arc.from], position[arc.to]};
}

std::vector<int> Draft::gather(int scope, std::vector<Gathering> gatherings) {
    if (gatherings.empty())
        return {};
    const std::vector<Member> old = scopes[scope].members;
    size_t groups = 0;
    std::vector<int> group_of = number_groups(old.size(), gatherings, groups);
    std::vector<Arc> between = contract(arcs[scope], group_of, groups);

    const std::vector<int> knot = Digraph(groups, between).strong_components();
    std::vector<int> knot_size(groups);
    for (const int number : knot)
        ++knot_size[number];
    if (std::erase_if(gatherings,
                      [&](const Gathering& g) { return knot_size[knot[group_of[g.positions[0]]]] > 1; }) > 0) {
        group_of = number_groups(old.size(), gatherings, groups);
        between = contract(arcs[scope], group_of, groups);
    }

    std::vector<Member> members(groups);
    for (size_t position = 0; position < old.size(); ++position)
        members[group_of[position]] = old[position];
    std::vector<int> inner_position(old.size());
    std::vector<int> made;
    for (Gathering& gathering : gatherings) {
        std::vector<int> inside;
        for (const int position : gathering.positions) {
            const Member member = old[position];
            inner_position[position] = int(gathering.scope.members.size());
            gathering.scope.members.push_back(member);
            if (member.is_scope())
                inside.insert(inside.end(), items[member.index()].begin(), items[member.index()].end());
            else
                inside.push_back(member.index());
        }
        if (!std::ranges::is_sorted(inside))
            std::ranges::sort(inside);
        const std::string& outer = scopes[scope].key;
        gathering.scope.key = cat(outer, outer.empty() ? "" : "/",
                                  gathering.scope.key.empty() ? gathering.scope.label : gathering.scope.key);
        made.push_back(add_scope(std::move(gathering.scope), std::move(inside)));
        members[group_of[gathering.positions[0]]] = Member::scope(made.back());
    }
    for (const Arc& arc : arcs[scope])
        if (group_of[arc.from] == group_of[arc.to])
            arcs[members[group_of[arc.from]].index()].push_back({inner_position[arc.from], inner_position[arc.to]});
    set_members(scope, members, between);
    return made;
}

std::vector<Arc> contract(const std::vector<Arc>& arcs, const std::vector<int>& group_of, size_t groups) {
    std::vector<Arc> crossing;
    for (const Arc& arc : arcs)
        if (const Arc outer{group_of[arc.from], group_of[arc.to]};
            outer.from != outer.to && outer.from >= 0 && outer.to >= 0)
            crossing.push_back(outer);
    const Digraph digraph(groups, crossing);
    std::vector<int> last_reader(groups, -1);
    crossing.clear();
    for (int to = 0; to < int(groups); ++to)
        for (const int from : digraph.predecessors(to))
            if (std::exchange(last_reader[from], to) != to)
                crossing.push_back({from, to});
    return crossing;
}

std::vector<int> cut_widths(const Digraph& members) {
    std::vector<int> widths(members.size() + 1);
    for (int position = 0; position < int(members.size()); ++position) {
        const std::span<const int> readers = members.successors(position);
        if (readers.empty())
            continue;
        ++widths[position + 1];
        --widths[*std::ranges::max_element(readers) + 1];
    }
    std::partial_sum(widths.begin(), widths.end(), widths.begin());
    return widths;
}

} // namespace nodeglass
