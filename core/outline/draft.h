// An outline while it is being built, and the one way in which passes change it: gathering members into a scope.
#pragma once

#include "core/outline/outline.h"

#include <deque>

namespace nodeglass {

struct Gathering {
    Scope scope;
    /// Positions among the parent's members, ascending.
    std::vector<int> positions;
};

struct Draft {
    Draft(const Flow& of_flow, const NameTree& with_names, const Parts* with_parts);

    const Flow& flow;
    const NameTree& names;
    /// May be null.
    const Parts* parts;
    /// A deque, so that the outline can take them over without holding them twice.
    std::deque<Scope> scopes;
    /// By scope: the distinct arcs between the positions of its members.
    std::vector<std::vector<Arc>> arcs;
    /// By scope: its items at any depth, ascending.
    std::vector<std::vector<int>> items;
    /// By scope: whether it is one of several numbered siblings.
    std::vector<bool> in_series;
    /// By scope: the kind of the part that it was made for, where the file has no name for that.
    std::vector<std::optional<PartKind>> found_as;
    std::vector<bool> has_own_name;
    /// By item: label_of() has given its name.
    mutable std::vector<bool> is_quoted = std::vector<bool>(flow.items().size());
    /// For one item of each block of a stack: that stack, and how many of the block's items flow.
    std::unordered_multimap<int, std::pair<size_t, size_t>> blocks_at;
    /// The blocks that stand for their stacks.
    std::vector<int> samples;
    /// By item, -1 between uses.
    std::vector<int> scratch;

    int add_scope(Scope scope, std::vector<int> its_items);
    const NodeData& node_of(int item) const { return flow.graph().node(flow.items()[item].node); }
    Digraph digraph_of(int scope) const { return {scopes[scope].members.size(), arcs[scope]}; }
    size_t size_of(Member member) const { return member.is_scope() ? items[member.index()].size() : 1; }
    std::vector<int> items_of(Member member) const {
        return member.is_scope() ? items[member.index()] : std::vector{member.index()};
    }
    /// Whether it gives activations. Without parts, all do.
    bool flows(int item) const { return !parts || parts->flows(flow.items()[item].node); }
    size_t count_flowing(std::span<const int> some) const;
    size_t count_heavy(Member member) const;
    /// Whether it is a stack, or a block with a shortcut or with branches.
    bool is_of_blocks(Member member) const;
    std::string label_of(Member member) const;
    /// Whether the scope is so much of the model that the first view looks into it.
    bool is_spine(int scope) const;

    /// Sorts `members` by `between`, which is acyclic, and makes them the scope's.
    void set_members(int scope, const std::vector<Member>& members, const std::vector<Arc>& between);
    /// Makes a child scope of each gathering, but for those that would close a cycle. Returns the new scopes.
    std::vector<int> gather(int scope, std::vector<Gathering> gatherings);
};

/// The distinct arcs between different groups. Vertices of group -1 are left out.
std::vector<Arc> contract(const std::vector<Arc>& arcs, const std::vector<int>& group_of, size_t groups);

/// For each position, and the one past the end: how many members before it have a reader from it on.
std::vector<int> cut_widths(const Digraph& members);

} // namespace nodeglass
