// Which value of a new model is which of an old one, and the error that each node makes itself.
//
// The new model is run with each paired value put back to the old one's. No error is then inherited, so the one
// that remains is the node's own, and the numbers can settle what the structural match leaves open.
#pragma once

#include "core/diff/matching.h"
#include "core/eval/watched_run.h"
#include "core/run/closeness.h"

#include <cmath>

namespace nodeglass {

/// In decibels. Two values that agree less are nothing like each other.
inline constexpr double kAlike = 12;

/// By value id, as real numbers. Null for what was not kept.
using Kept = std::vector<ArrayPtr>;

/// Of the values that a quantiser gets.
struct Clipping {
    /// What it can stand for, and what the old model has there.
    std::pair<double, double> range;
    std::pair<double, double> real_range = {HUGE_VAL, -HUGE_VAL};
    uint64_t clipped = 0;
    uint64_t count = 0;
};

struct ValuePair {
    ValueId before = ValueId::None;
    ValueId after = ValueId::None;
    /// Of alignments().
    Sizes order;
    /// In the new model's own run.
    Closeness closeness;
    /// With the old model's values as its node's operands. Empty where that was not run.
    std::optional<Closeness> made;
    /// The new model's node that answers for that: the quantiser, for a value that is dequantised again.
    NodeId maker = NodeId::None;
    std::optional<Clipping> clipping;
};

class Pairing {
public:
    Pairing(const ModelData& before, const ModelData& after, const Progress& progress);

    /// By the new model's values.
    std::map<ValueId, ValuePair> pairs;
    /// By the new model's outputs, those that they answer for.
    std::map<ValueId, ValueId> old_outputs;

    /// The values of a model that are worth comparing: those that follow from its inputs.
    static std::vector<ValueId> comparable_values(const GraphData& graph);
    /// Runs the new model on the reference evaluator. The first call finds the pairs, and all add to their `made`.
    void measure(const Kept& old_values, const Feeds& feeds);
    /// Without a run: the results of the nodes that match, or for one model each value and itself.
    void pair_by_structure(const Kept& old_values);
    /// The nearest values above that one which have a pair.
    std::vector<ValueId> paired_above(ValueId value) const;

private:
    struct Candidate {
        ValueId value = ValueId::None;
        Sizes order;
        double snr = -HUGE_VAL;
    };

    void watch(const NodeOutcome& outcome, const Kept& old_values);
    void find_pair(const NodeOutcome& outcome, ValueId value, const Array& real, const Kept& old_values);
    std::vector<ValueId> matched_candidates(ValueId value) const;
    std::vector<ValueId> nearby_candidates(ValueId value) const;
    std::vector<ValueId> below(std::vector<ValueId> values, bool only_unmatched) const;
    bool is_on_the_way(const NodeOutcome& outcome, ValueId value, const std::vector<ValueId>& candidates,
                       double snr, const Kept& old_values) const;
    static Candidate best_of(const std::vector<ValueId>& values, const Array& real, const Kept& old_values);

    const ModelData& after_;
    const GraphData& old_;
    const GraphData& new_;
    Progress progress_;
    Matching matching_;
    std::vector<bool> is_comparable_;
    /// By the old model's values.
    std::vector<bool> is_claimed_;
    bool has_paired_ = false;
};

/// Null for whole numbers that stand for no others.
ArrayPtr as_real(const GraphData& graph, ValueId value, const ArrayPtr& array);

} // namespace nodeglass
