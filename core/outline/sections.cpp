#include "core/base/text.h"
#include "core/ops/dialect.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <numeric>

namespace nodeglass {
namespace {

/// Into about so many stretches, which leave the stages out.
std::vector<std::vector<int>> cut_between_stages(const Draft& draft, int scope, size_t parts,
                                                 const std::vector<int>& widths) {
    const std::vector<Member>& members = draft.scopes[scope].members;
    std::vector<std::vector<int>> spans(1);
    for (int at = 0; at < int(members.size()); ++at) {
        if (members[at].is_scope() && draft.scopes[members[at].index()].kind == ScopeKind::Stage)
            spans.emplace_back();
        else
            spans.back().push_back(at);
    }
    std::vector<std::vector<int>> stretches;
    for (const std::vector<int>& span : spans)
        std::ranges::move(cut_evenly(span, std::max<size_t>(1, parts * span.size() / members.size()), widths),
                          std::back_inserter(stretches));
    return stretches;
}

} // namespace

std::vector<std::vector<int>> cut_evenly(const std::vector<int>& positions, size_t parts,
                                         const std::vector<int>& widths) {
    const int count = int(positions.size());
    const int slack = count / int(parts) * 2 / 5;
    std::vector<std::vector<int>> stretches;
    int begin = 0;
    for (size_t part = 1; part <= parts; ++part) {
        const int even = int(size_t(count) * part / parts);
        const auto score = [&](int at) { return std::pair(widths[positions[at]], std::abs(at - even)); };
        int end = even;
        for (int at = even - slack; part < parts && at <= even + slack; ++at)
            if (score(at) < score(end))
                end = at;
        stretches.emplace_back(positions.begin() + begin, positions.begin() + end);
        begin = end;
    }
    return stretches;
}

Gathering stretch_of(const Draft& draft, int scope, ScopeKind kind, std::vector<int> positions) {
    constexpr size_t kLongestEnd = 22;
    const std::vector<Member>& members = draft.scopes[scope].members;
    const std::string first = draft.label_of(members[positions.front()]);
    Gathering stretch{{kind}, std::move(positions)};
    stretch.scope.key = cat(first, "…");
    // Sections are told apart by their names. In a group, the operators say more than made-up names do.
    const auto end_label = [&](int position) {
        const Member member = members[position];
        const bool by_operator =
            kind == ScopeKind::Group && !member.is_scope() && !draft.has_own_name[member.index()];
        if (!by_operator)
            return elide(draft.label_of(member), kLongestEnd);
        const NodeData& node = draft.node_of(member.index());
        return elide(title_of(*node.op, node.attributes), kLongestEnd);
    };
    stretch.scope.label = cat(end_label(stretch.positions.front()), " … ", end_label(stretch.positions.back()));
    return stretch;
}

void gather_sections(Draft& draft, int scope) {
    constexpr size_t kMostSections = 10;
    constexpr size_t kFewestSections = 6;
    constexpr size_t kUsualSection = 50;
    constexpr size_t kMostInRoot = 38;
    for (std::vector<int> pending = {scope}; !pending.empty();) {
        const int whole = pending.back();
        pending.pop_back();
        std::vector<int> positions(draft.scopes[whole].members.size());
        // The first view must show all the members of the root.
        const size_t most = whole == 0 ? kMostInRoot : kMostMembers;
        if (positions.size() <= (whole == scope ? most : 2 * kUsualSection))
            continue;
        std::iota(positions.begin(), positions.end(), 0);
        const size_t parts = std::clamp((positions.size() + kUsualSection - 1) / kUsualSection,
                                        whole == 0 ? kFewestSections : 1, kMostSections);
        const Digraph digraph = draft.digraph_of(whole);
        std::vector<std::vector<int>> pieces = {positions};
        if (positions.size() <= kMostMembers)
            pieces = split_into_branches(digraph, positions);
        if (pieces.size() == 1 || pieces.size() > 2 * kMostSections)
            pieces = cut_between_stages(draft, whole, parts, cut_widths(digraph));
        std::vector<Gathering> sections;
        for (std::vector<int>& stretch : pieces)
            if (stretch.size() > 1)
                sections.push_back(stretch_of(draft, whole, ScopeKind::Section, std::move(stretch)));
        for (const int section : draft.gather(whole, std::move(sections)))
            pending.push_back(section);
    }
}

} // namespace nodeglass
