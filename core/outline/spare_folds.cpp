#include "core/outline/spare_folds.h"

#include "core/base/text.h"
#include "core/ops/dialect.h"

#include <algorithm>
#include <map>
#include <utility>

namespace nodeglass {
namespace {

using Members = std::vector<Member>;

/// Of a row of boxes, so many stay in sight beside the fold of the others.
constexpr size_t kKeptInRow = 2;

class SpareFolder {
public:
    SpareFolder(const Outline& outline, CowVector<Scope>& scopes)
        : outline_(outline), flow_(outline.flow()), scopes_(scopes) {}

    void fold_within(int scope) {
        prefix_ = cat(kSparePrefix, scopes_[scope].key, scope == 0 ? "" : "/");
        Members inputs;
        Members operators;
        Members outputs;
        for (const Member member : scopes_[scope].members) {
            const std::vector<int> items = items_in(member);
            const ItemKind kind = items.empty() ? ItemKind::Operator : flow_.items()[items.front()].kind;
            if (kind == ItemKind::Operator)
                operators.push_back(member);
            else
                (kind == ItemKind::Output ? outputs : inputs).push_back(member);
        }
        Members members = fold_border(std::move(inputs), "inputs");
        std::ranges::copy(fold_stretches(fold_rows(operators)), std::back_inserter(members));
        std::ranges::copy(fold_border(std::move(outputs), "outputs"), std::back_inserter(members));
        scopes_.edit(scope).members = std::move(members);
    }

private:
    // Recurses over the three levels of spare folds.
    std::vector<int> items_in(Member member) const {
        if (!member.is_scope())
            return {member.index()};
        if (member.index() < outline_.scope_count())
            return {outline_.items_of(member.index()).begin(), outline_.items_of(member.index()).end()};
        std::vector<int> items;
        for (const Member inner : scopes_[member.index()].members)
            std::ranges::copy(items_in(inner), std::back_inserter(items));
        return items;
    }

    /// Its layers, and then all its items.
    std::pair<size_t, size_t> bulk_of(Member member) const {
        const std::vector<int> items = items_in(member);
        return {std::ranges::count_if(items, [this](int item) { return flow_.items()[item].is_heavy(); }),
                items.size()};
    }

    std::string title_of_member(Member member) const {
        if (member.is_scope()) {
            const Scope& scope = scopes_[member.index()];
            return scope.title.empty() ? scope.label : scope.title;
        }
        const NodeData& node = flow_.graph().node(flow_.items()[member.index()].node);
        return title_of(*node.op, node.attributes);
    }

    Member add(Scope fold, Members members) {
        fold.key.insert(0, prefix_);
        fold.opens_first = true;
        fold.is_found = true;
        fold.members = std::move(members);
        scopes_.push_back(std::move(fold));
        return Member::scope(int(scopes_.size()) - 1);
    }

    /// Takes out all but the largest few. The others keep their order.
    Members take_smaller(Members& row) const {
        std::map<Member, std::pair<size_t, size_t>> bulks;
        for (const Member member : row)
            bulks[member] = bulk_of(member);
        Members kept = row;
        std::ranges::stable_sort(kept, std::greater(), [&bulks](Member member) { return bulks[member]; });
        kept.resize(kKeptInRow);
        Members smaller = std::exchange(row, kept);
        std::erase_if(smaller, [&kept](Member member) { return std::ranges::count(kept, member) > 0; });
        return smaller;
    }

    Members fold_border(Members row, const std::string& role) {
        if (row.size() > kKeptInRow + 1) {
            Members smaller = take_smaller(row);
            const std::string label = "more " + role;
            row.push_back(add_family(label, Spare::Border, std::move(smaller)));
        }
        return row.size() < 2 ? row : Members{add_family(role, Spare::WholeBorder, row)};
    }

    Member add_family(const std::string& label, Spare spare, Members members) {
        const Member family =
            add({.kind = ScopeKind::Family, .label = label, .key = label, .spare = spare}, std::move(members));
        scopes_.edit(family.index()).repeats = int(items_in(family).size());
        return family;
    }

    /// By position: the most members on any path before each. No path joins two of one row, so a row folds without
    /// a cycle.
    std::vector<size_t> rows_of(const Members& members) const {
        std::vector<int> position_of(flow_.items().size(), -1);
        std::vector<size_t> rows(members.size());
        for (int at = 0; at < int(members.size()); ++at) {
            const std::vector<int> items = items_in(members[at]);
            for (const int item : items)
                for (const int source : flow_.digraph().predecessors(item))
                    if (const int before = position_of[source]; before >= 0)
                        rows[at] = std::max(rows[at], rows[before] + 1);
            for (const int item : items)
                position_of[item] = at;
        }
        return rows;
    }

    /// Row by row.
    Members fold_rows(const Members& members) {
        // A list of weights has no rows.
        if (flow_.links().empty())
            return members;
        const std::vector<size_t> row_of = rows_of(members);
        std::map<size_t, Members> rows;
        for (size_t at = 0; at < members.size(); ++at)
            rows[row_of[at]].push_back(members[at]);
        Members folded;
        for (auto& [number, row] : rows) {
            if (row.size() > kKeptInRow + 1) {
                Members smaller = take_smaller(row);
                const std::string title = cat(smaller.size(), " more in parallel");
                row.push_back(add({.kind = ScopeKind::Group,
                                   .label = title,
                                   .key = cat("row.", number),
                                   .repeats = int(smaller.size()),
                                   .title = title,
                                   .spare = Spare::Row},
                                  smaller));
            }
            folded.insert(folded.end(), row.begin(), row.end());
        }
        return folded;
    }

    /// "If ×5", or the weightiest and a count of the others.
    std::string title_of_stretch(const Members& members) const {
        constexpr size_t kLongest = 20;
        const std::string title =
            title_of_member(std::ranges::max(members, {}, [this](Member member) { return bulk_of(member); }));
        std::vector<int> items;
        for (const Member member : members)
            std::ranges::copy(items_in(member), std::back_inserter(items));
        const std::string first = title_of_member(Member::item(items.front()));
        if (std::ranges::all_of(items, [&](int item) { return title_of_member(Member::item(item)) == first; }))
            return cat(elide(first, kLongest), " ×", items.size());
        return cat(elide(title, kLongest), " and ", members.size() - 1, " more");
    }

    /// Members are in topological order, so any stretch of them folds without a cycle.
    Members fold_stretches(const Members& members) {
        constexpr size_t kStretches = 5;
        if (members.size() <= kStretches)
            return members;
        Members folded;
        for (size_t number = 0; number < kStretches; ++number) {
            const Members stretch(members.begin() + ptrdiff_t(members.size() * number / kStretches),
                                  members.begin() + ptrdiff_t(members.size() * (number + 1) / kStretches));
            if (stretch.size() == 1) {
                folded.push_back(stretch.front());
                continue;
            }
            const std::string title = title_of_stretch(stretch);
            folded.push_back(add({.kind = ScopeKind::Group,
                                  .label = title,
                                  .key = cat("stretch.", number),
                                  .title = title,
                                  .spare = Spare::Stretch},
                                 stretch));
        }
        return folded;
    }

    const Outline& outline_;
    const Flow& flow_;
    CowVector<Scope>& scopes_;
    std::string prefix_;
};

} // namespace

void add_spare_folds(const Outline& outline, CowVector<Scope>& scopes) {
    SpareFolder folder(outline, scopes);
    for (std::vector<int> pending = {0}; !pending.empty();) {
        const int scope = pending.back();
        pending.pop_back();
        for (const Member member : outline.scope(scope).members)
            if (member.is_scope() && outline.scope(member.index()).opens_first)
                pending.push_back(member.index());
        // A stack's sample and rests stay its own members.
        if (outline.scope(scope).sample < 0)
            folder.fold_within(scope);
    }
}

} // namespace nodeglass
