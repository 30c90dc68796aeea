#include "core/cost/value_sizes.h"

namespace nodeglass {

std::vector<std::pair<const Fact*, int64_t>> count_results(const Facts& facts, const GraphData& graph,
                                                           const std::vector<NodeId>& nodes) {
    std::vector<std::pair<const Fact*, int64_t>> counts;
    std::unordered_map<const Fact*, size_t> places;
    for (const NodeId id : nodes) {
        for (const ValueId result : graph.node(id).outputs) {
            if (result == ValueId::None || graph.value(result).tensor)
                continue;
            const auto [place, is_new] = places.try_emplace(&fact_at(facts, result), counts.size());
            if (is_new)
                counts.emplace_back(place->first, 0);
            ++counts[place->second].second;
        }
    }
    return counts;
}

} // namespace nodeglass
