#include "core/cost/ranking.h"

#include <algorithm>

namespace nodeglass {

void FlopsRanking::add(NodeId node, const Expr& flops) {
    const double figure = estimates_.of(flops);
    if (!ranked_.empty() && ranked_.size() == most_ && figure <= ranked_.back().first)
        return;
    const auto place = std::ranges::upper_bound(ranked_, figure, std::greater(), &std::pair<double, NodeId>::first);
    ranked_.insert(place, {figure, node});
    ranked_.resize(std::min(ranked_.size(), most_));
}

std::vector<NodeId> FlopsRanking::nodes() const {
    std::vector<NodeId> costliest;
    costliest.reserve(ranked_.size());
    for (const auto& [flops, node] : ranked_)
        costliest.push_back(node);
    return costliest;
}

} // namespace nodeglass
