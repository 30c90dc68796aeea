#include "core/base/text.h"
#include "core/ops/dialect.h"
#include "core/outline/likeness.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <map>

namespace nodeglass {
namespace {

/// "layers.12_attn" is the stem "layers.", the number "12" and the tail "_attn".
struct Numbered {
    std::string_view stem;
    std::string_view number;
    std::string_view tail;
};

std::optional<Numbered> split_number(std::string_view label) {
    const size_t last = label.find_last_of("0123456789");
    if (last == std::string_view::npos || label.ends_with(')'))
        return std::nullopt;
    const size_t first = label.find_last_not_of("0123456789", last) + 1;
    return Numbered{label.substr(0, first), label.substr(first, last + 1 - first), label.substr(last + 1)};
}

/// The stack of which the scope is one block.
std::optional<size_t> stack_of(const Draft& draft, int scope) {
    if (draft.blocks_at.empty())
        return std::nullopt;
    const size_t size = draft.count_flowing(draft.items[scope]);
    for (const int item : draft.items[scope])
        for (auto [block, end] = draft.blocks_at.equal_range(item); block != end; ++block)
            if (const auto [stack, own] = block->second; is_most_of(own, size) && is_most_of(size, own))
                return stack;
    return std::nullopt;
}

constexpr char kStackMark = '$';

/// Positions of blocks by their stack, of other numbered scopes by their stem and tail, and of calls by their
/// function.
std::map<std::string, std::vector<int>> find_series(const Draft& draft, int scope) {
    std::map<std::string, std::vector<int>> series;
    const std::vector<Member>& members = draft.scopes[scope].members;
    for (int position = 0; position < int(members.size()); ++position) {
        const int at = members[position].index();
        if (const std::optional<size_t> stack = members[position].is_scope() ? stack_of(draft, at) : std::nullopt) {
            series[cat(kStackMark, *stack)].push_back(position);
        } else if (members[position].is_scope()) {
            // Keras leaves the number off the first: "block", "block_1".
            const std::string& label = draft.scopes[at].label;
            const std::optional<Numbered> parts = split_number(label);
            series[parts ? cat('#', parts->stem, '#', parts->tail) : cat('#', label, "_#")].push_back(position);
        } else if (const std::string& function = draft.node_of(at).op->function; !function.empty()) {
            series[cat('@', function)].push_back(position);
        }
    }
    std::erase_if(series, [](const auto& entry) { return entry.second.size() < 2; });
    return series;
}

class SeriesFolder {
public:
    SeriesFolder(Draft& draft, int scope, const Digraph& digraph, const std::vector<int>& positions, bool is_stack)
        : draft_(draft), members_(draft.scopes[scope].members), digraph_(digraph), positions_(positions),
          is_stack_(is_stack) {
        for (const int position : positions)
            siblings_.push_back(members_[position]);
        likeness_ = compare_siblings(draft, siblings_);
        for (size_t i = 0; i + 1 < positions.size(); ++i)
            between_.push_back(find_between(positions[i], positions[i + 1]));
        find_usual();
    }

    void fold(std::vector<Gathering>& runs) {
        for (size_t i = 0; i < siblings_.size(); ++i) {
            if (!siblings_[i].is_scope())
                continue;
            draft_.in_series[siblings_[i].index()] = true;
            draft_.scopes[siblings_[i].index()].is_block = is_stack_;
            note_difference(draft_.scopes[siblings_[i].index()], i);
        }
        // A stack keeps its true size, whatever its blocks differ in.
        const std::vector<uint64_t> kinds = is_stack_ ? std::vector<uint64_t>(kind_.size()) : kind_;
        for (size_t first = 0; first < siblings_.size();) {
            size_t period = 1;
            size_t end = reach(first, 1, kinds);
            constexpr size_t kLongestPeriod = 8;
            for (size_t longer = 2; longer <= kLongestPeriod && !usual_; ++longer) {
                if (const size_t further = reach(first, longer, kinds);
                    further > end && further >= first + 2 * longer) {
                    end = further;
                    period = longer;
                }
            }
            // A few that do not feed each other lie side by side.
            constexpr size_t kMostSideBySide = 8;
            if (end - first > (is_parallel(first, end) ? kMostSideBySide : 1) && !is_tapped(first, end) &&
                !are_stages(first, end))
                runs.push_back(make_run(first, end, period));
            first = end;
        }
    }

private:
    /// Whether later layers read them one by one, as a decoder does the levels of its encoder. One box would hide
    /// that.
    bool is_tapped(size_t first, size_t end) const {
        constexpr size_t kMostLevels = 8;
        if (is_stack_ || end - first > kMostLevels || is_parallel(first, end) || !draft_.parts)
            return false;
        const auto is_later = [&](int reader) { return reader > positions_[end - 1]; };
        size_t taps = 0;
        for (size_t i = first; i + 1 < end; ++i)
            taps += std::ranges::any_of(digraph_.successors(positions_[i]), is_later) ? 1 : 0;
        return taps >= std::min<size_t>(2, end - first - 1);
    }

    /// Whether they are a few stacks of unlike blocks, whose sizes one box would hide.
    bool are_stages(size_t first, size_t end) const {
        constexpr size_t kMostStages = 8;
        if (is_stack_ || end - first > kMostStages || !siblings_[first].is_scope() || is_parallel(first, end) ||
            likeness_[first].exact == likeness_[end - 1].exact)
            return false;
        return std::ranges::count_if(draft_.items[siblings_[first].index()],
                                     [this](int item) { return draft_.blocks_at.contains(item); }) > 1;
    }

    /// The first block of a stack often makes a mask or a table of positions for all.
    bool only_prepares_more(size_t sibling, size_t usual) const {
        const auto counts = [this](size_t at) {
            return std::pair(draft_.count_flowing(likeness_[at].items), likeness_[at].items.size());
        };
        return is_stack_ && sibling == 0 && counts(0).first == counts(usual).first &&
               counts(0).second > counts(usual).second;
    }

    bool is_parallel(size_t first, size_t end) const {
        return !draft_.flow.links().empty() && end - first > 1 && !feeds_next_[first];
    }

    /// The loose operators on paths from one sibling to the next; empty if a scope or too much lies there.
    std::optional<std::vector<int>> find_between(int from, int to) {
        constexpr int kFarthest = 2000;
        constexpr size_t kMostLoose = 16;
        feeds_next_.push_back(true);
        if (to - from > kFarthest)
            return std::nullopt;
        std::vector<bool> below(size_t(to - from) + 1);
        std::vector<bool> above = below;
        below.front() = true;
        above.back() = true;
        const auto marked = [&](const std::vector<bool>& marks, std::span<const int> others) {
            return std::ranges::any_of(others, [&](int at) { return at >= from && at <= to && marks[at - from]; });
        };
        for (int at = from + 1; at < to; ++at)
            below[at - from] = marked(below, digraph_.predecessors(at));
        feeds_next_.back() = marked(below, digraph_.predecessors(to));
        std::vector<int> between;
        for (int at = to - 1; at > from; --at) {
            above[at - from] = marked(above, digraph_.successors(at));
            if (!above[at - from] || !below[at - from])
                continue;
            if (!is_stack_ && (members_[at].is_scope() || between.size() == kMostLoose ||
                               !draft_.node_of(members_[at].index()).op->function.empty()))
                return std::nullopt;
            // Two activations with a layer between them are not one activation twice.
            if (!is_stack_ && draft_.count_heavy(members_[at]) > 0 && draft_.count_heavy(members_[from]) == 0)
                return std::nullopt;
            between.push_back(at);
        }
        return between;
    }

    /// Siblings are told apart by their settings only where most of them agree: else a change of size is the rule.
    void find_usual() {
        std::unordered_map<uint64_t, size_t> with_structure;
        std::unordered_map<uint64_t, size_t> with_exact;
        std::unordered_map<uint64_t, size_t> most_alike;
        for (const Likeness& likeness : likeness_) {
            ++with_structure[likeness.structure];
            most_alike[likeness.structure] = std::max(most_alike[likeness.structure], ++with_exact[likeness.exact]);
        }
        std::unordered_map<uint64_t, size_t> with_kind;
        for (const Likeness& likeness : likeness_) {
            const size_t count = with_structure[likeness.structure];
            kind_.push_back(count == 2 || 2 * most_alike[likeness.structure] > count ? likeness.exact
                                                                                     : likeness.structure);
            if (2 * ++with_kind[kind_.back()] > likeness_.size() && !usual_)
                usual_ = kind_.size() - 1;
        }
    }

    size_t reach(size_t first, size_t period, const std::vector<uint64_t>& kinds) const {
        size_t end = first + 1;
        while (end < kinds.size() && between_[end - 1] && feeds_next_[end - 1] == feeds_next_[first] &&
               (end < first + period || kinds[end] == kinds[end - period]))
            ++end;
        return end;
    }

    void note_difference(Scope& scope, size_t sibling) const {
        if (!usual_ || kind_[sibling] == kind_[*usual_] || only_prepares_more(sibling, *usual_))
            return;
        // Blocks that were found from the structure are siblings only in name, unless most are exactly alike.
        if (scope.kind == ScopeKind::Block && kind_[*usual_] != likeness_[*usual_].exact)
            return;
        scope.note = describe_difference(draft_, likeness_[sibling], likeness_[*usual_]);
        scope.differs = !scope.note.empty();
    }

    std::string label_for(size_t first, size_t last) const {
        if (!siblings_[first].is_scope()) {
            const NodeData& node = draft_.node_of(siblings_[first].index());
            return title_of(*node.op, node.attributes);
        }
        const std::string& label = draft_.scopes[siblings_[first].index()].label;
        const std::optional<Numbered> from = split_number(label);
        const std::optional<Numbered> to = split_number(draft_.scopes[siblings_[last].index()].label);
        if (!to)
            return label;
        return cat(to->stem, from ? from->number : "0", "–", to->number, to->tail);
    }

    /// What leads from one block to a later one than the next is within the stack too.
    void add_passers_by(std::vector<int>& positions) const {
        if (positions.back() - positions.front() < std::ssize(positions))
            return;
        const int first = positions.front();
        std::vector<bool> below(size_t(positions.back() - first) + 1);
        for (const int position : positions)
            below[position - first] = true;
        std::vector<bool> above = below;
        const auto is_marked = [first](const std::vector<bool>& marks, std::span<const int> others) {
            return std::ranges::any_of(
                others, [&](int at) { return size_t(at - first) < marks.size() && marks[at - first]; });
        };
        for (int at = 0; at < std::ssize(below); ++at)
            below[at] = below[at] || is_marked(below, digraph_.predecessors(first + at));
        for (int at = int(above.size()) - 1; at >= 0; --at)
            above[at] = above[at] || is_marked(above, digraph_.successors(first + at));
        positions.clear();
        for (int at = 0; at < std::ssize(below); ++at)
            if (below[at] && above[at])
                positions.push_back(first + at);
    }

    Gathering make_run(size_t first, size_t end, size_t period) const {
        Gathering run{{ScopeKind::Run}, {}};
        run.scope.key = label_for(first, end - 1);
        run.scope.repeats = int(end - first);
        run.scope.label = cat(run.scope.key, " ×", end - first);
        if (siblings_[first].is_scope()) {
            run.scope.type = draft_.scopes[siblings_[first].index()].type;
            run.scope.is_found = draft_.scopes[siblings_[first].index()].is_found;
        }
        std::vector<const Scope*> odd;
        for (size_t i = first; i < end; ++i) {
            // The first of a stack often differs by what it computes for all, or by a projection.
            if (i > first && siblings_[i].is_scope() && draft_.scopes[siblings_[i].index()].differs)
                odd.push_back(&draft_.scopes[siblings_[i].index()]);
            run.positions.push_back(positions_[i]);
            if (const std::optional<std::vector<int>>& loose = i + 1 < end ? between_[i] : std::nullopt)
                run.positions.insert(run.positions.end(), loose->begin(), loose->end());
            if (likeness_[i].exact != likeness_[first].exact)
                run.scope.note = period > 1 ? cat("a pattern of ", period, " repeats") : "sizes vary";
        }
        if (period == 1 && run.scope.note.empty())
            note_difference(run.scope, first);
        if (is_stack_ && !run.scope.differs)
            run.scope.note = odd.size() == 1 ? cat(odd[0]->label, " differs: ", odd[0]->note) : "";
        run.scope.has_odd_block = is_stack_ && !run.scope.differs && odd.size() == 1;
        if (is_parallel(first, end))
            run.scope.note = "in parallel";
        std::ranges::sort(run.positions);
        if (is_stack_)
            add_passers_by(run.positions);
        return run;
    }

    Draft& draft_;
    const std::vector<Member>& members_;
    const Digraph& digraph_;
    const std::vector<int>& positions_;
    std::vector<Member> siblings_;
    std::vector<Likeness> likeness_;
    /// For each sibling but the last: what lies between it and the next.
    std::vector<std::optional<std::vector<int>>> between_;
    /// Equal for siblings that fold together.
    std::vector<uint64_t> kind_;
    bool is_stack_;
    std::vector<bool> feeds_next_;
    /// A sibling of the kind that most are.
    std::optional<size_t> usual_;
};

} // namespace

std::vector<int> gather_runs(Draft& draft, int scope) {
    const std::map<std::string, std::vector<int>> series = find_series(draft, scope);
    if (series.empty())
        return {};
    const Digraph digraph = draft.digraph_of(scope);
    std::vector<Gathering> runs;
    for (const auto& [name, positions] : series)
        SeriesFolder(draft, scope, digraph, positions, name.front() == kStackMark).fold(runs);

    // Two series can claim the same loose operator. A run that is all of its scope would only cost a click.
    std::vector<bool> taken(digraph.size());
    std::erase_if(runs, [&](const Gathering& run) {
        if (std::ranges::any_of(run.positions, [&](int position) { return taken[position]; }))
            return true;
        for (const int position : run.positions)
            taken[position] = true;
        return false;
    });
    if (scope != 0 && runs.size() == 1 && runs[0].positions.size() == digraph.size() && !draft.is_spine(scope)) {
        Scope& whole = draft.scopes[scope];
        whole.repeats = runs[0].scope.repeats;
        if (whole.note.empty() && !runs[0].scope.is_found)
            whole.note = runs[0].scope.label;
        return {};
    }
    return draft.gather(scope, std::move(runs));
}

} // namespace nodeglass
