#include "core/base/digraph.h"

#include <algorithm>
#include <numeric>

namespace nodeglass {

void Digraph::Lists::fill(size_t size, const std::vector<Arc>& arcs, int Arc::*key, int Arc::*item) {
    start.assign(size + 1, 0);
    for (const Arc& arc : arcs)
        ++start[arc.*key];
    std::partial_sum(start.begin(), start.end(), start.begin());
    items.resize(arcs.size());
    for (auto arc = arcs.rbegin(); arc != arcs.rend(); ++arc)
        items[--start[(*arc).*key]] = (*arc).*item;
}

Digraph::Digraph(size_t size, const std::vector<Arc>& arcs) {
    out_.fill(size, arcs, &Arc::from, &Arc::to);
    in_.fill(size, arcs, &Arc::to, &Arc::from);
}

std::vector<int> Digraph::finish_order(const Lists& lists) const {
    std::vector<int> order;
    order.reserve(size());
    std::vector<bool> seen(size());
    std::vector<std::pair<int, size_t>> stack;
    for (int root = 0; root < int(size()); ++root) {
        if (!seen[root])
            stack.emplace_back(root, 0);
        seen[root] = true;
        while (!stack.empty()) {
            auto& [vertex, visited] = stack.back();
            if (visited == lists.of(vertex).size()) {
                order.push_back(vertex);
                stack.pop_back();
            } else if (const int next = lists.of(vertex)[visited++]; !seen[next]) {
                seen[next] = true;
                stack.emplace_back(next, 0);
            }
        }
    }
    return order;
}

bool Digraph::is_in_order() const {
    for (int vertex = 0; vertex < int(size()); ++vertex)
        for (const int earlier : predecessors(vertex))
            if (earlier >= vertex)
                return false;
    return true;
}

std::vector<int> Digraph::sorted() const {
    if (is_in_order()) {
        std::vector<int> order(size());
        std::iota(order.begin(), order.end(), 0);
        return order;
    }
    // A walk against the arcs keeps an order that is already right, but would put a cycle's lowest vertex last.
    std::vector<int> order = finish_order(in_);
    std::vector<int> position(size());
    for (size_t i = 0; i < order.size(); ++i)
        position[order[i]] = int(i);
    const bool acyclic = std::ranges::all_of(order, [&](int vertex) {
        return std::ranges::all_of(successors(vertex),
                                   [&](int next) { return position[next] >= position[vertex]; });
    });
    if (acyclic)
        return order;

    const std::vector<int> knot = strong_components();
    std::vector<Arc> kept;
    for (int vertex = 0; vertex < int(size()); ++vertex)
        for (const int next : successors(vertex))
            if (knot[vertex] != knot[next] || vertex < next)
                kept.push_back({vertex, next});
    const Digraph opened(size(), kept);
    return opened.finish_order(opened.in_);
}

std::vector<int> Digraph::flood(const std::vector<int>& seeds, bool both_ways) const {
    std::vector<int> component(size(), -1);
    std::vector<int> stack;
    int count = 0;
    const auto visit = [&](int vertex) {
        if (component[vertex] < 0) {
            component[vertex] = count;
            stack.push_back(vertex);
        }
    };
    for (const int seed : seeds) {
        if (component[seed] >= 0)
            continue;
        visit(seed);
        while (!stack.empty()) {
            const int vertex = stack.back();
            stack.pop_back();
            std::ranges::for_each(predecessors(vertex), visit);
            if (both_ways)
                std::ranges::for_each(successors(vertex), visit);
        }
        ++count;
    }
    return component;
}

std::vector<int> Digraph::strong_components() const {
    std::vector<int> seeds = finish_order(out_);
    std::ranges::reverse(seeds);
    return flood(seeds, false);
}

std::vector<int> Digraph::weak_components() const {
    std::vector<int> seeds(size());
    std::iota(seeds.begin(), seeds.end(), 0);
    return flood(seeds, true);
}

} // namespace nodeglass
