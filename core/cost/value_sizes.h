// The bytes of values. Equal facts are one object, which is measured once.
#pragma once

#include "core/cost/cost.h"

namespace nodeglass {

/// The distinct facts of those results that are no constants, each with how many have it.
std::vector<std::pair<const Fact*, int64_t>> count_results(const Facts& facts, const GraphData& graph,
                                                           const std::vector<NodeId>& nodes);

class ValueSizes {
public:
    struct Size {
        Expr bytes;
        /// As estimate() gives it.
        double estimate;
    };

    explicit ValueSizes(const Facts& facts) : facts_(facts) {}

    /// The reference lasts as long as this object.
    const Size& of(ValueId value) {
        const Fact& fact = fact_at(facts_, value);
        const auto [known, is_new] = sizes_.try_emplace(&fact);
        if (is_new) {
            known->second.bytes = fact.byte_size();
            known->second.estimate = estimate(known->second.bytes);
        }
        return known->second;
    }

private:
    const Facts& facts_;
    std::unordered_map<const Fact*, Size> sizes_;
};

} // namespace nodeglass
