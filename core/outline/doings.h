// What the members of a scope do, for dividing it into stages.
#pragma once

#include "core/outline/draft.h"

namespace nodeglass {

struct Doings {
    bool rises = false;
    bool falls = false;
    bool convolves = false;
    bool attends = false;
    /// Its convolutions are all 1×1, without an activation.
    bool only_projects = true;
    bool has_layer = false;
    /// A convolution of it has the weights of one in another member.
    bool shares_weights = false;
    bool picks_boxes = false;
    bool pools_regions = false;
    bool joins = false;
    /// It has a body, or an operator that only its format knows.
    bool stands_out = false;

    bool resamples() const { return rises || falls; }
};

/// Whether there are convolutions, and not too many members to look at.
bool may_divide(const Draft& draft, int scope);
/// By position.
std::vector<Doings> doings_of(Draft& draft, int scope);

Gathering stage_of(std::string key, std::string title, std::vector<int> positions);

// Members are in topological order, so one sweep finds all that reach the marked ones or that these reach.
std::vector<bool> with_ancestors(const Digraph& digraph, std::vector<bool> marks);
std::vector<bool> with_descendants(const Digraph& digraph, std::vector<bool> marks);

template <class Test>
std::vector<bool> marks_where(size_t count, const Test& test) {
    std::vector<bool> marks(count);
    for (size_t at = 0; at < count; ++at)
        marks[at] = test(int(at));
    return marks;
}

/// The most members that pass the test on any one path up to each.
template <class Test>
std::vector<int> count_on_paths(const Digraph& digraph, const Test& test) {
    std::vector<int> counts(digraph.size());
    for (int at = 0; at < int(digraph.size()); ++at) {
        for (const int source : digraph.predecessors(at))
            counts[at] = std::max(counts[at], counts[source]);
        counts[at] += test(at) ? 1 : 0;
    }
    return counts;
}

} // namespace nodeglass
