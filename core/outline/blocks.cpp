#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/outline/likeness.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace nodeglass {
namespace {

/// Members from `begin` to `end` that equal those `period` before them, together with that first period.
struct Stretch {
    int begin = 0;
    int end = 0;
    int period = 0;

    int whole() const { return (end - begin) / period * period; }
};

/// The commonest distances from a short sequence of operators to where it last stood.
std::vector<int> likely_periods(const std::vector<uint64_t>& tokens) {
    constexpr size_t kPerLength = 12;
    constexpr size_t kSample = 20000;
    std::vector<int> periods;
    const size_t count = std::min(tokens.size(), kSample);
    const size_t first = (tokens.size() - count) / 2;
    for (const size_t length : {3, 6, 24}) {
        std::unordered_map<uint64_t, size_t> last_seen(count);
        std::vector<int> votes(count);
        // Each token's share of a sequence's hash grows by one factor with each token after it, until it leaves.
        constexpr uint64_t kFactor = 0x9e3779b97f4a7c15;
        uint64_t oldest_factor = 1;
        for (size_t i = 0; i < length; ++i)
            oldest_factor *= kFactor;
        uint64_t gram = 0;
        for (size_t at = 0; at < count; ++at) {
            gram = gram * kFactor + mix(0, tokens[first + at]);
            gram -= at >= length ? oldest_factor * mix(0, tokens[first + at - length]) : 0;
            if (at + 1 < length)
                continue;
            if (const auto [seen, is_new] = last_seen.try_emplace(gram, at); !is_new)
                ++votes[at - std::exchange(seen->second, at)];
        }
        std::vector<std::pair<int, int>> ranked;
        for (int distance = 1; distance < int(count); ++distance)
            if (votes[distance] > 0)
                ranked.emplace_back(distance, votes[distance]);
        std::ranges::stable_sort(ranked, std::greater(), &std::pair<int, int>::second);
        for (size_t i = 0; i < std::min(ranked.size(), kPerLength); ++i)
            periods.push_back(ranked[i].first);
    }
    std::ranges::sort(periods);
    periods.erase(std::unique(periods.begin(), periods.end()), periods.end());
    return periods;
}

/// The longest first. A stretch must be too long to come about by chance among so many members.
std::vector<Stretch> find_stretches(const std::vector<uint64_t>& tokens) {
    const int count = int(tokens.size());
    const int fewest_matches = int(std::bit_width(tokens.size()));
    std::vector<Stretch> stretches;
    for (const int period : likely_periods(tokens)) {
        const int shortest = std::max(period, fewest_matches);
        const auto repeats = [&](int at) { return tokens[at] == tokens[at - period]; };
        // Going back from where the shortest stretch would end passes over most members that are in none.
        for (int first = period; first + shortest <= count;) {
            int end = first + shortest;
            int start = end;
            while (start > first && repeats(start - 1))
                --start;
            if (start > first) {
                first = start;
                continue;
            }
            while (end < count && repeats(end))
                ++end;
            stretches.push_back({first - period, end, period});
            first = end + 1;
        }
    }
    std::ranges::stable_sort(stretches, std::greater(), [](const Stretch& s) { return s.end - s.begin; });
    return stretches;
}

/// Blocks start where the fewest values are alive; among equals, where the most blocks fit, and then as late as may
/// be.
int best_start(const Stretch& stretch, const std::vector<int>& widths) {
    const auto score = [&](int start) {
        return std::pair(-widths[start + stretch.period], Stretch{start, stretch.end, stretch.period}.whole());
    };
    int best = stretch.begin;
    for (int start = best; start < stretch.begin + stretch.period && start + 2 * stretch.period <= stretch.end;
         ++start)
        if (score(start) >= score(best))
            best = start;
    return best;
}

/// Parallel branches whose results are summed one by one repeat too. The sums stay outside, since they would make
/// the branches look like a chain.
void leave_out_joins(const Digraph& digraph, std::span<Gathering> blocks) {
    if (blocks.size() < 2)
        return;
    const int start = blocks[1].positions.front();
    const int period = int(blocks[1].positions.size());
    std::vector<bool> follows(blocks[1].positions.size());
    for (const int at : blocks[1].positions)
        follows[at - start] = std::ranges::any_of(digraph.predecessors(at), [&](int source) {
            return source >= start ? bool(follows[source - start]) : source >= start - period;
        });
    const auto is_free = [&](int at) { return !follows[at - start]; };
    const auto works = [&](int at) { return is_free(at) && !digraph.predecessors(at).empty(); };
    if (3 * std::ranges::count_if(blocks[1].positions, works) < period ||
        2 * std::ranges::count_if(blocks[1].positions, is_free) <= period)
        return;
    for (Gathering& block : blocks)
        std::erase_if(block.positions,
                      [&, first = block.positions.front()](int at) { return follows[at - first]; });
}

} // namespace

std::vector<int> gather_blocks(Draft& draft, int scope) {
    constexpr size_t kFewestMembers = 24;
    const std::vector<Member>& members = draft.scopes[scope].members;
    const bool mostly_loose = 2 * members.size() > draft.items[scope].size();
    if (members.size() < kFewestMembers || !mostly_loose ||
        !(draft.is_spine(scope) || members.size() > kMostMembers))
        return {};
    std::vector<uint64_t> tokens;
    tokens.reserve(members.size());
    for (const Member member : members)
        tokens.push_back(member.is_scope() ? mix(0, uint64_t(member.index()))
                                           : operator_hash(draft.node_of(member.index())));

    const std::vector<Stretch> stretches = find_stretches(tokens);
    if (stretches.empty())
        return {};
    const Digraph digraph = draft.digraph_of(scope);
    const std::vector<int> widths = cut_widths(digraph);
    std::vector<bool> taken(members.size());
    std::vector<Gathering> blocks;
    for (Stretch stretch : stretches) {
        while (stretch.begin < stretch.end && taken[stretch.begin])
            ++stretch.begin;
        stretch.end =
            int(std::find(taken.begin() + stretch.begin, taken.begin() + stretch.end, true) - taken.begin());
        if (stretch.whole() < 2 * stretch.period)
            continue;
        stretch.begin = best_start(stretch, widths);
        std::fill_n(taken.begin() + stretch.begin, stretch.whole(), true);
        const size_t before = blocks.size();
        // One operator over and over is no block, but it must not be read as a longer period either.
        for (int start = stretch.begin; stretch.period > 1 && start + stretch.period <= stretch.end;
             start += stretch.period) {
            blocks.push_back({{ScopeKind::Block}, {}});
            for (int position = start; position < start + stretch.period; ++position)
                blocks.back().positions.push_back(position);
        }
        leave_out_joins(digraph, std::span(blocks).subspan(before));
    }
    std::ranges::sort(blocks, {}, [](const Gathering& block) { return block.positions[0]; });
    for (size_t i = 0; i < blocks.size(); ++i)
        blocks[i].scope.label = cat("block.", i);
    return draft.gather(scope, std::move(blocks));
}

} // namespace nodeglass
