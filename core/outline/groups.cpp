// Gathers loose operators into groups, and keeps those of parallel branches apart.
#include "core/outline/passes.h"

#include <algorithm>
#include <map>

namespace nodeglass {
namespace {

constexpr size_t kFewestInGroup = 3;

using Positions = std::vector<int>;

/// Connected loose members that have equally many others on their longest way down. No path leaves such a set
/// and comes back, since it would pass one more of the others.
std::vector<Positions> find_loose_sets(const Draft& draft, int scope, const std::vector<bool>& loose) {
    const Digraph digraph = draft.digraph_of(scope);
    std::vector<int> level(digraph.size());
    for (int at = int(digraph.size()) - 1; at >= 0; --at)
        for (const int reader : digraph.successors(at))
            level[at] = std::max(level[at], level[reader] + (loose[reader] ? 0 : 1));
    std::vector<Arc> inner = draft.arcs[scope];
    std::erase_if(inner,
                  [&](Arc arc) { return !loose[arc.from] || !loose[arc.to] || level[arc.from] != level[arc.to]; });
    const std::vector<int> component = Digraph(digraph.size(), inner).weak_components();
    std::vector<Positions> sets(digraph.size());
    for (int at = 0; at < int(digraph.size()); ++at)
        if (loose[at])
            sets[component[at]].push_back(at);
    // Beside blocks, a layer and one more operator are a stem or a head.
    const std::vector<Member>& members = draft.scopes[scope].members;
    const bool has_blocks =
        std::ranges::any_of(members, [&draft](Member member) { return draft.is_of_blocks(member); });
    const auto is_layer = [&](int at) { return has_blocks && draft.count_heavy(members[at]) > 0; };
    std::erase_if(sets, [&](const Positions& set) {
        return set.size() + (std::ranges::any_of(set, is_layer) ? 1 : 0) < kFewestInGroup;
    });
    return sets;
}

/// One layer or less, which the file has no name for.
bool is_light(const Draft& draft, int scope) {
    using enum PartKind;
    const std::initializer_list<PartKind> kinds = {Convolution,   Linear, Norm,      Activation,
                                                   SqueezeExcite, Mlp,    Embedding, Positions};
    return std::ranges::count(kinds, draft.found_as[scope]) > 0 && !draft.scopes[scope].is_block;
}

/// Whether the first view may open it for the sample of a stack.
bool holds_large_stack(const Draft& draft, int scope) {
    return std::ranges::any_of(draft.scopes[scope].members, [&draft](Member member) {
        return member.is_scope() && draft.scopes[member.index()].repeats > 1 &&
               8 * draft.size_of(member) >= draft.items[0].size();
    });
}

/// The reshapes of masks and tables that are left, each too few for a group, make one together. So may all that
/// makes them.
std::vector<int> gather_constants(Draft& draft, int scope, bool with_arithmetic) {
    const std::vector<Member>& members = draft.scopes[scope].members;
    Positions positions;
    for (int at = 0; at < int(members.size()); ++at) {
        const int item = members[at].index();
        if (!members[at].is_scope() && !draft.flows(item) && !draft.has_own_name[item] &&
            (with_arithmetic || draft.flow.items()[item].family == OpFamily::Shape ||
             draft.flow.items()[item].family == OpFamily::Data ||
             draft.flow.items()[item].family == OpFamily::Constant))
            positions.push_back(at);
    }
    if (positions.size() < kFewestInGroup || draft.count_heavy(Member::scope(scope)) == 0)
        return {};
    return draft.gather(scope, {stretch_of(draft, scope, ScopeKind::Group, std::move(positions))});
}

/// Where single reshapes keep interrupting a row of layers, each goes into one box with the layer that it serves.
std::vector<int> gather_reshapes(Draft& draft, int scope) {
    using enum OpCode;
    const std::initializer_list<OpCode> codes = {Reshape, Squeeze, Unsqueeze, Flatten};
    const std::vector<Member>& members = draft.scopes[scope].members;
    const Digraph digraph = draft.digraph_of(scope);
    std::vector<Gathering> pairs;
    for (int at = 0; at < int(members.size()); ++at) {
        if (members[at].is_scope() || digraph.successors(at).size() != 1 || digraph.predecessors(at).size() != 1)
            continue;
        const int item = members[at].index();
        const int reader = digraph.successors(at).front();
        const Member layer = members[reader];
        if (draft.flows(item) && !draft.has_own_name[item] &&
            std::ranges::count(codes, draft.node_of(item).op->code()) > 0 && layer.is_scope() &&
            draft.scopes[layer.index()].kind == ScopeKind::Named && draft.count_heavy(layer) <= 1 &&
            digraph.predecessors(reader).size() == 1)
            pairs.push_back(stretch_of(draft, scope, ScopeKind::Group, {at, reader}));
    }
    return pairs.size() < 2 ? std::vector<int>() : draft.gather(scope, std::move(pairs));
}

} // namespace

std::vector<Positions> split_into_branches(const Digraph& digraph, const Positions& positions) {
    constexpr int kMostTried = 8;
    constexpr int kShared = -1;
    // The fork may come after a short trunk.
    for (size_t trunk = 0; trunk < std::min<size_t>(kMostTried, positions.size()); ++trunk) {
        std::map<int, int> root_of;
        std::map<int, Positions> branches;
        for (const int at : std::span(positions).subspan(trunk)) {
            int root = at;
            for (const int source : digraph.predecessors(at))
                if (const auto above = root_of.find(source); above != root_of.end())
                    root = root == at || root == above->second ? above->second : kShared;
            root_of[at] = root;
            branches[root].push_back(at);
        }
        std::vector<Positions> pieces = {{positions.begin(), positions.begin() + ptrdiff_t(trunk)}};
        size_t large = 0;
        size_t held = 0;
        for (const auto& [root, branch] : branches) {
            if (root == kShared)
                continue;
            large += branch.size() >= 2 ? 1 : 0;
            held += branch.size();
            pieces.push_back(branch);
        }
        pieces.push_back(branches[kShared]);
        if (large >= 2 && 3 * held >= positions.size())
            return pieces;
    }
    return {positions};
}

void gather_arithmetic(Draft& draft, int block) {
    constexpr ptrdiff_t kFewest = 3;
    const std::vector<Member>& members = draft.scopes[block].members;
    const std::vector<int>& items = draft.items[block];
    // The residual sums give the block its shape. Each reads the block's operand, or the sum before it.
    std::vector<int> residuals;
    const auto is_residual = [&](int source) {
        return draft.flows(source) &&
               (!std::ranges::binary_search(items, source) || std::ranges::count(residuals, source) > 0);
    };
    std::vector<bool> loose(members.size());
    for (size_t at = 0; at < members.size() && members.size() <= kMostMembers; ++at) {
        if (members[at].is_scope())
            continue;
        const int item = members[at].index();
        const OpFamily family = draft.flow.items()[item].family;
        const OpCode code = draft.node_of(item).op->code();
        if ((code == OpCode::Add || code == OpCode::QLinearAdd) &&
            std::ranges::any_of(draft.flow.digraph().predecessors(item), is_residual))
            residuals.push_back(item);
        else
            loose[at] = family >= OpFamily::Reduction && family <= OpFamily::Quantize && !draft.has_own_name[item];
    }
    const auto flows = [&](int at) { return draft.flows(members[at].index()); };
    const auto computes = [&](int at) { return draft.flow.items()[members[at].index()].family <= OpFamily::Math; };
    std::vector<Gathering> groups;
    for (Positions& set : find_loose_sets(draft, block, loose))
        if (std::ranges::count_if(set, computes) >= kFewest || std::ssize(set) >= 2 * kFewest ||
            std::ranges::none_of(set, flows))
            groups.push_back(stretch_of(draft, block, ScopeKind::Group, std::move(set)));
    draft.gather(block, std::move(groups));
}

std::vector<int> gather_groups(Draft& draft, int scope) {
    constexpr size_t kLargestStem = 6;
    constexpr size_t kLargestLayer = 20;
    constexpr double kGroupsInModel = 8;
    const std::vector<Member>& members = draft.scopes[scope].members;
    const bool is_branching =
        draft.scopes[scope].is_found && 2 * draft.items[scope].size() >= draft.items[0].size();
    const bool has_stages = std::ranges::any_of(members, [&draft](Member member) {
        return member.is_scope() && draft.scopes[member.index()].kind == ScopeKind::Stage;
    });
    const bool is_stage = draft.scopes[scope].kind == ScopeKind::Stage;
    // Beside blocks, single layers are a stem, a transition or a head.
    const bool has_blocks =
        std::ranges::any_of(members, [&draft](Member member) { return draft.is_of_blocks(member); });
    // Sections would cut across the stacks, which tell the most.
    if (members.size() > (has_blocks ? 4 : 1) * kMostMembers && !has_stages)
        return {};
    if (!draft.is_spine(scope) && !is_branching && !is_stage)
        return holds_large_stack(draft, scope) ? gather_constants(draft, scope, true) : std::vector<int>();
    if (is_stage && !has_blocks)
        return {};
    // Each of parallel branches is one box.
    const bool is_of_branches = draft.found_as[scope] == PartKind::Branches && !has_blocks;
    std::vector<bool> loose;
    loose.reserve(members.size());
    for (const Member member : members)
        loose.push_back(member.is_scope() ? (has_blocks || is_of_branches) && is_light(draft, member.index())
                                          : draft.flow.items()[member.index()].family != OpFamily::Control ||
                                                draft.node_of(member.index()).details().bodies.empty());

    // A short stem or head is one group, which the first view opens if there is room. Among many nameless
    // operators, the few with a name of their own, such as an embedding, stay out.
    const auto is_named = [&](int at) {
        return !members[at].is_scope() && draft.has_own_name[members[at].index()];
    };
    for (const Positions& set : find_loose_sets(draft, scope, loose))
        if (set.size() > kLargestStem && size_t(std::ranges::count_if(set, is_named)) <= kLargestStem)
            for (const int at : set)
                loose[at] = !is_named(at);

    const Digraph digraph = draft.digraph_of(scope);
    const std::vector<int> widths = cut_widths(digraph);
    const auto share_of = [&](const Positions& set) -> size_t {
        // Among other layers, one with the few operators that serve it is not worth cutting.
        const auto has_layer = [&](int at) { return draft.count_heavy(members[at]) > 0; };
        if (set.size() <= kLargestLayer && std::ranges::count_if(set, has_layer) == 1 &&
            draft.count_heavy(Member::scope(scope)) > kFewestInGroup)
            return 1;
        return std::min(set.size() / kFewestInGroup,
                        size_t(kGroupsInModel * double(set.size()) / double(draft.items[0].size())));
    };
    std::vector<Gathering> groups;
    for (const Positions& set : find_loose_sets(draft, scope, loose)) {
        for (const Positions& piece :
             share_of(set) > 1 ? split_into_branches(digraph, set) : std::vector<Positions>{set}) {
            const bool is_one_box =
                2 * piece.size() < set.size() + 2 || (is_of_branches && piece.size() < set.size());
            const size_t stretches = is_one_box ? 1 : std::max<size_t>(share_of(piece), 1);
            for (Positions& stretch : cut_evenly(piece, stretches, widths)) {
                if (stretch.size() > 1)
                    groups.push_back(stretch_of(draft, scope, ScopeKind::Group, std::move(stretch)));
            }
        }
    }
    std::vector<int> made = draft.gather(scope, std::move(groups));
    std::ranges::copy(gather_constants(draft, scope, false), std::back_inserter(made));
    std::ranges::copy(gather_reshapes(draft, scope), std::back_inserter(made));
    return made;
}

} // namespace nodeglass
