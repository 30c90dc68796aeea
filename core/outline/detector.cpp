// Divides a detector into its backbone, its neck and its heads.
#include "core/base/text.h"
#include "core/outline/doings.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <map>
#include <set>

namespace nodeglass {
namespace {

class Detector {
public:
    Detector(Digraph digraph, std::vector<Doings> doings)
        : digraph_(std::move(digraph)), doings_(std::move(doings)), count_(int(doings_.size())),
          picks_(count_on_paths(digraph_, [this](int at) { return doings_[at].picks_boxes; })) {}

    /// Empty unless convolutions read its features at several resolutions, each for results of their own.
    std::vector<Gathering> divide_features() const {
        const std::vector<bool> has_begun =
            with_descendants(digraph_, where([&](int at) { return is_early_layer(at); }));
        const std::vector<bool> changes =
            where([&](int at) { return doings_[at].resamples() && is_early(at) && has_begun[at]; });
        const int last = int(std::find(changes.rbegin(), changes.rend(), true).base() - changes.begin()) - 1;
        int first_rise = 0;
        while (first_rise < count_ && !(changes[first_rise] && doings_[first_rise].rises))
            ++first_rise;
        const bool has_neck = first_rise < count_;
        if (last < 0)
            return {};
        const std::vector<bool> features = find_features(changes, last, has_neck);
        const std::vector<bool> backbone = has_neck ? find_backbone(first_rise) : features;
        const std::vector<bool> head = with_ancestors(digraph_, where([&](int at) { return is_early_layer(at); }));
        const bool proposes = std::ranges::any_of(doings_, &Doings::pools_regions);
        std::vector<Gathering> stages = {stage_of("backbone", "Backbone", {}), stage_of("neck", "Neck", {}),
                                         stage_of("head", proposes ? "Proposal head" : "Head", {})};
        const std::vector<int> levels = count_on_paths(digraph_, [&](int at) { return changes[at]; });
        const std::vector<bool> leads_to_convolution =
            with_ancestors(digraph_, where([&](int at) { return convolves(at); }));
        const bool has_side = has_side_head(last);
        std::set<int> taps;
        for (int at = 0; at < count_; ++at) {
            if (!has_begun[at] || !(features[at] || head[at] || (is_early(at) && !doings_[at].stands_out)))
                continue;
            stages[backbone[at] ? 0 : features[at] ? 1 : 2].positions.push_back(at);
            for (const int source : digraph_.predecessors(at))
                if (leads_to_convolution[at] && !features[at] && features[source] &&
                    (has_side || !backbone[source]))
                    taps.insert(has_neck ? source : levels[source]);
        }
        if (taps.size() < 2)
            return {};
        return stages;
    }

    /// The layers after each pooling of regions, and what is computed without weights from the last boxes.
    std::vector<Gathering> divide_rest() const {
        const std::vector<bool> is_pooled =
            with_descendants(digraph_, where([&](int at) { return doings_[at].pools_regions; }));
        const std::vector<bool> before_layer =
            with_ancestors(digraph_, where([&](int at) { return doings_[at].has_layer; }));
        const std::vector<bool> before_boxes =
            with_ancestors(digraph_, where([&](int at) { return doings_[at].picks_boxes; }));
        std::map<int, std::vector<int>> heads;
        std::vector<bool> is_last(doings_.size());
        for (int at = 0; at < count_; ++at) {
            if (is_pooled[at] && before_layer[at] && !doings_[at].picks_boxes)
                heads[picks_[at]].push_back(at);
            else
                is_last[at] = picks_[at] > 0 && !before_layer[at] && !before_boxes[at];
        }
        std::vector<int> end;
        for (int at = 0; at < count_; ++at)
            if (is_last[at] || (digraph_.predecessors(at).empty() && !before_layer[at] && !before_boxes[at] &&
                                is_read_on(at, is_last)))
                end.push_back(at);
        std::vector<Gathering> stages;
        for (auto& [picks, positions] : heads) {
            const char* title = before_boxes[positions.back()] ? "Box head" : "RoI head";
            stages.push_back(stage_of(cat("roi_head.", stages.size() + 1), title, std::move(positions)));
        }
        stages.push_back(stage_of("results", "Post-processing", std::move(end)));
        return stages;
    }

private:
    template <class Test>
    std::vector<bool> where(const Test& test) const {
        return marks_where(size_t(count_), test);
    }

    // All are before any boxes are picked, though a module may end with that.
    bool is_early(int at) const { return picks_[at] == (doings_[at].picks_boxes && doings_[at].has_layer ? 1 : 0); }
    bool is_early_layer(int at) const { return doings_[at].has_layer && is_early(at); }
    bool convolves(int at) const { return doings_[at].convolves && is_early(at); }

    /// Up to the first upsampling, without the projection that the neck starts with.
    std::vector<bool> find_backbone(int first_rise) const {
        std::vector<bool> backbone = with_ancestors(digraph_, where([&](int at) { return at == first_rise; }));
        backbone[first_rise] = false;
        for (int at = first_rise - 1; at >= 0; --at) {
            if (!backbone[at])
                continue;
            if (!doings_[at].only_projects || doings_[at].joins || doings_[at].falls)
                break;
            backbone[at] = false;
            if (doings_[at].convolves)
                break;
        }
        return backbone;
    }

    /// Whether a convolution has nothing to do with those after the last change of resolution.
    bool has_side_head(int last) const {
        const std::vector<bool> below = with_descendants(digraph_, where([last](int at) { return at == last; }));
        const std::vector<bool> main =
            with_ancestors(digraph_, where([&](int at) { return at == last || (below[at] && convolves(at)); }));
        for (int at = 0; at < count_; ++at)
            if (convolves(at) && !main[at])
                return true;
        return false;
    }

    /// Up to the last change of resolution. Where that is joined to other features or there is no neck, also the
    /// blocks after it. Where the levels share the weights of a head, all that lies before those.
    std::vector<bool> find_features(std::vector<bool> ends, int last, bool has_neck) const {
        const std::vector<bool> below = with_descendants(digraph_, where([last](int at) { return at == last; }));
        const auto is_later = [&](int at) { return below[at] && convolves(at); };
        const std::vector<bool> before_convolution = with_ancestors(digraph_, where(is_later));
        // The mixing ends at the last place that all ways to the later convolutions pass.
        int farthest = last;
        int waist = last;
        bool is_joined = !has_neck;
        for (int at = last; at < count_; ++at) {
            if (!below[at] || !before_convolution[at])
                continue;
            const bool is_waist = farthest == at;
            for (const int reader : digraph_.successors(at))
                farthest = before_convolution[reader] ? std::max(farthest, reader) : farthest;
            if (farthest <= at || (is_later(at) && !is_read_on(at, before_convolution)))
                break;
            is_joined |= doings_[at].joins;
            waist = is_waist ? at : waist;
        }
        ends[is_joined ? waist : last] = true;

        const std::vector<bool> shared = where([&](int at) { return doings_[at].shares_weights && is_early(at); });
        const std::vector<bool> from_shared = with_descendants(digraph_, shared);
        for (int at = 0; at < count_; ++at)
            ends[at] = ends[at] || (!from_shared[at] && is_read_on(at, shared));
        return with_ancestors(digraph_, std::move(ends));
    }

    bool is_read_on(int at, const std::vector<bool>& by) const {
        return std::ranges::any_of(digraph_.successors(at), [&by](int reader) { return by[reader]; });
    }

    Digraph digraph_;
    std::vector<Doings> doings_;
    int count_;
    /// By position: how often boxes are decoded, picked or pooled up to there.
    std::vector<int> picks_;
};

} // namespace

std::vector<int> gather_detector(Draft& draft, int scope) {
    constexpr size_t kFewestToDivide = 12;
    if (!draft.is_spine(scope) || !may_divide(draft, scope))
        return {};
    const std::vector<Member>& members = draft.scopes[scope].members;
    const Detector detector(draft.digraph_of(scope), doings_of(draft, scope));
    const auto is_module = [&](int at) {
        return members[at].is_scope() && draft.scopes[members[at].index()].kind == ScopeKind::Named &&
               !draft.scopes[members[at].index()].is_found;
    };
    const std::vector<bool> modules = marks_where(members.size(), is_module);
    const bool has_modules = std::ranges::find(modules, true) != modules.end();
    std::vector<Gathering> stages;
    if (members.size() > kFewestToDivide || (!has_modules && !is_shown_whole(draft.flow, draft.parts)))
        stages = detector.divide_features();
    const bool is_divided = !stages.empty();
    // The file's own modules say as much.
    for (Gathering& stage : detector.divide_rest())
        if (is_divided || std::ranges::none_of(stage.positions, is_module))
            stages.push_back(std::move(stage));
    for (const Gathering& stage : stages)
        if (stage.positions.size() == 1 && members[stage.positions[0]].is_scope())
            draft.scopes[members[stage.positions[0]].index()].title = stage.scope.title;
    std::erase_if(stages, [](const Gathering& stage) { return stage.positions.size() < 2; });
    return draft.gather(scope, std::move(stages));
}

} // namespace nodeglass
