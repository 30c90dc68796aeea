// The nodes that cost the most.
#pragma once

#include "core/cost/estimates.h"

namespace nodeglass {

using FlopsVisitor = std::function<void(NodeId, const Expr&)>;

/// As the total_cost() of cost.h. It also tells `visit` the FLOPs of each node that has some, and known ones.
Cost total_cost(const Inference& inference, const GraphPath& path, const std::vector<NodeId>& nodes,
                const Progress& progress, const FlopsVisitor& visit);

/// Keeps the nodes with the most FLOPs, as estimate() orders them. Of equal ones the earlier comes first.
class FlopsRanking {
public:
    explicit FlopsRanking(size_t most) : most_(most) {}

    void add(NodeId node, const Expr& flops);
    std::vector<NodeId> nodes() const;

private:
    size_t most_;
    Estimates estimates_;
    std::vector<std::pair<double, NodeId>> ranked_;
};

} // namespace nodeglass
