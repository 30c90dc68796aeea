// Opens scopes, the most telling first, for as long as the picture is likely to fit a window.
#include "core/base/geometry.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <cmath>

namespace nodeglass {
namespace {

/// What a window shows at three quarters of its size, in points.
constexpr Point kRoom = {1440, 1130};
constexpr size_t kFewestBoxes = 6;
constexpr size_t kTooFewBoxes = 3;
constexpr size_t kMostBoxes = 28;

enum class Worth : uint8_t { None, Filler, Detail, Sample, Spine };

bool is_open(const Draft& draft, Member member) {
    return member.is_scope() && draft.scopes[member.index()].opens_first;
}

/// The folded scopes in sight, and the count of all boxes.
size_t survey(const Draft& draft, std::vector<int>& folded) {
    size_t boxes = 0;
    for (std::vector<int> pending = {0}; !pending.empty();) {
        const int scope = pending.back();
        pending.pop_back();
        for (const Member member : draft.scopes[scope].members) {
            boxes += is_open(draft, member) && !draft.scopes[member.index()].has_frame() ? 0 : 1;
            if (member.is_scope())
                (is_open(draft, member) ? pending : folded).push_back(member.index());
        }
    }
    return boxes;
}

/// An estimate, with the gaps around it.
Point size_of_item(const Draft& draft, int item) {
    constexpr Point kPlainBox = {170, 62};
    constexpr double kRow = 16;
    constexpr ptrdiff_t kMostRows = 6;
    const NodeData& node = draft.node_of(item);
    const ptrdiff_t constants = std::ssize(node.inputs) - std::ssize(draft.flow.links_into(item));
    const ptrdiff_t rows = std::clamp(constants, ptrdiff_t(0), kMostRows) + (node.attributes.empty() ? 0 : 1);
    return kPlainBox + Point{0, kRow * double(rows)};
}

// Recurses over open scopes, whose nesting is limited.
Point size_when_open(const Draft& draft, int scope) {
    constexpr Point kFoldedBox = {250, 100};
    constexpr Point kFrame = {40, 46};
    const std::vector<Member>& members = draft.scopes[scope].members;
    const Digraph digraph = draft.digraph_of(scope);
    std::vector<size_t> row_of(members.size());
    std::vector<Point> rows;
    for (int at = 0; at < int(members.size()); ++at) {
        for (const int producer : digraph.predecessors(at))
            row_of[at] = std::max(row_of[at], row_of[producer] + 1);
        Point size = members[at].is_scope() ? kFoldedBox : size_of_item(draft, members[at].index());
        if (is_open(draft, members[at]))
            size = size_when_open(draft, members[at].index());
        rows.resize(std::max(rows.size(), row_of[at] + 1));
        rows[row_of[at]] = {rows[row_of[at]].x + size.x, std::max(rows[row_of[at]].y, size.y)};
    }
    Point whole;
    for (const Point row : rows)
        whole = {std::max(whole.x, row.x), whole.y + row.y};
    return scope != 0 && draft.scopes[scope].has_frame() ? whole + kFrame : whole;
}

bool fits(const Draft& draft, Worth worth) {
    constexpr double kBorders = 150;
    constexpr double kGutter = 50;
    // A second sample is worth trying, since it may take the place of the first.
    const size_t spare = worth == Worth::Sample ? 9 * std::max<size_t>(draft.samples.size(), 1) : 0;
    if (std::vector<int> folded; survey(draft, folded) > kMostBoxes + (worth == Worth::Filler ? 9 : spare))
        return false;
    // A list has no rows to measure.
    if (draft.flow.links().empty())
        return true;
    const Point size = size_when_open(draft, 0);
    const double columns = std::ceil((size.y + kBorders) / kRoom.y);
    // Columns are for what the picture cannot do without. Only one of them is as wide as the widest row.
    if (worth == Worth::Detail)
        return columns <= 1 && size.x <= kRoom.x;
    return worth != Worth::Spine || size.x + (columns - 1) * (std::min(size.x, 420.0) + kGutter) <= kRoom.x;
}

/// A block may be one module and a residual sum.
bool is_most_of_sample(const Draft& draft, int scope) {
    return std::ranges::any_of(draft.samples, [&](int sample) {
        return std::ranges::count(draft.scopes[sample].members, Member::scope(scope)) > 0 &&
               (10 * draft.items[scope].size() >= 8 * draft.items[sample].size() ||
                draft.count_heavy(Member::scope(scope)) == draft.count_heavy(Member::scope(sample)));
    });
}

bool holds_sample(const Draft& draft, int scope) {
    return std::ranges::any_of(draft.samples, [&](int sample) {
        return draft.items[scope].size() > draft.items[sample].size() &&
               std::ranges::binary_search(draft.items[scope], draft.items[sample].front());
    });
}

Worth worth_of(const Draft& draft, int scope, size_t boxes, bool seeks_samples) {
    const Scope& folded = draft.scopes[scope];
    const bool is_most = 10 * draft.items[scope].size() >= 8 * draft.items[0].size();
    // One part says more than its operators do.
    const bool is_one_part =
        folded.is_part && folded.repeats < 2 && !is_most && draft.found_as[scope] < PartKind::Residual;
    // Four stages are a figure, which one of them in full would only put out of balance.
    const size_t enough = folded.kind == ScopeKind::Stage ? kTooFewBoxes + 1 : kFewestBoxes;
    Worth otherwise = boxes < (is_one_part ? kTooFewBoxes : enough) && folded.kind != ScopeKind::Rest
                          ? Worth::Filler
                          : Worth::None;
    if (seeks_samples && folded.kind == ScopeKind::Named && holds_sample(draft, scope))
        otherwise = Worth::Sample;
    if (handles_boxes(draft.found_as[scope].value_or(PartKind::Block)))
        return otherwise;
    if (folded.sample >= 0)
        return Worth::Sample;
    if (!folded.is_part && !folded.is_block && is_most_of_sample(draft, scope))
        return Worth::Sample;
    if (folded.kind == ScopeKind::Run || (draft.in_series[scope] && !is_most))
        return otherwise;
    if (draft.is_spine(scope) || (is_most && folded.kind == ScopeKind::Named))
        return Worth::Spine;
    const auto is_named = [&](int item) { return bool(draft.has_own_name[item]); };
    if (folded.kind == ScopeKind::Group && std::ranges::any_of(draft.items[scope], is_named))
        return Worth::Detail;
    if (folded.kind != ScopeKind::Stage)
        return otherwise;
    const bool is_large = 5 * draft.count_heavy(Member::scope(scope)) >= draft.count_heavy(Member::scope(0));
    return is_large && (folded.label == "backbone" || folded.label == "neck") ? Worth::Sample : otherwise;
}

/// A stack opens with its sample, and a module that is opened for a sample with all the way to that.
// Recurses over scopes, whose nesting is limited.
void set_open(Draft& draft, int scope, bool open, bool is_for_sample) {
    draft.scopes[scope].opens_first = open;
    for (const Member member : draft.scopes[scope].members) {
        if (member.is_scope() && draft.scopes[member.index()].is_sample)
            draft.scopes[member.index()].opens_first = open;
        else if (member.is_scope() && is_for_sample && draft.scopes[scope].kind == ScopeKind::Named &&
                 holds_sample(draft, member.index()))
            set_open(draft, member.index(), open, true);
    }
}

} // namespace

bool is_shown_whole(const Flow& flow, const Parts* parts) {
    constexpr size_t kMostOperators = 20;
    const auto operators = size_t(std::ranges::count(flow.items(), ItemKind::Operator, &Item::kind));
    if (operators > kMostOperators || !parts)
        return operators <= kMostOperators;
    size_t serving = 0;
    for (const ModelPart& part : parts->all)
        if (part.kind == PartKind::Recurrent && part.nodes.size() > 2 && part.input != ValueId::None)
            serving += items_of(flow, part).size();
    return operators <= kFewestBoxes || 2 * serving <= operators;
}

std::vector<int> choose_first_view(Draft& draft) {
    std::vector<int> openings;
    draft.scopes[0].opens_first = true;
    if (is_shown_whole(draft.flow, draft.parts)) {
        for (Scope& scope : draft.scopes)
            scope.opens_first = true;
        return openings;
    }
    // Where the way leads up again, the levels tell more than a block within one of them.
    const bool seeks_samples = !draft.samples.empty() && std::ranges::none_of(draft.parts->all, raises_resolution);
    std::vector<bool> tried(draft.scopes.size());
    for (size_t round = 0; round < 3 * kMostBoxes; ++round) {
        std::vector<int> folded;
        const size_t boxes = survey(draft, folded);
        std::erase_if(folded, [&](int scope) {
            return tried[scope] || worth_of(draft, scope, boxes, seeks_samples) == Worth::None;
        });
        if (folded.empty())
            break;
        const int best = *std::ranges::max_element(folded, {}, [&](int scope) {
            return std::pair(worth_of(draft, scope, boxes, seeks_samples), draft.items[scope].size());
        });
        tried[best] = true;
        const Worth worth = worth_of(draft, best, boxes, seeks_samples);
        set_open(draft, best, true, worth == Worth::Sample);
        if (!fits(draft, boxes < kTooFewBoxes ? Worth::Filler : worth))
            set_open(draft, best, false, worth == Worth::Sample);
        if (draft.scopes[best].opens_first && boxes >= kTooFewBoxes)
            openings.push_back(best);
    }
    return openings;
}

} // namespace nodeglass
