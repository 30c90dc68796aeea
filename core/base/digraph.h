// A compact directed graph over the numbers 0..n-1, and the orders that can be read off it without recursion.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace nodeglass {

struct Arc {
    int from = 0;
    int to = 0;
    bool operator==(const Arc&) const = default;
};

class Digraph {
public:
    Digraph() = default;
    /// Neighbours keep the order of `arcs`, parallel arcs included.
    Digraph(size_t size, const std::vector<Arc>& arcs);

    size_t size() const { return out_.start.size() - 1; }
    std::span<const int> successors(int vertex) const { return out_.of(vertex); }
    std::span<const int> predecessors(int vertex) const { return in_.of(vertex); }

    /// Predecessors first, otherwise by number. A cycle is opened just before its lowest vertex.
    std::vector<int> sorted() const;
    /// A number below size() for each vertex, equal for those that reach each other.
    std::vector<int> strong_components() const;
    /// The same for vertices that are connected in any direction, numbered from 0 by their lowest vertex.
    std::vector<int> weak_components() const;

private:
    struct Lists {
        std::vector<int> start = {0};
        std::vector<int> items;
        void fill(size_t size, const std::vector<Arc>& arcs, int Arc::*key, int Arc::*item);
        std::span<const int> of(int vertex) const {
            return {items.data() + start[vertex], items.data() + start[vertex + 1]};
        }
    };
    bool is_in_order() const;
    /// Vertices in the order in which a depth-first walk along `lists` finishes them.
    std::vector<int> finish_order(const Lists& lists) const;
    std::vector<int> flood(const std::vector<int>& seeds, bool both_ways) const;

    Lists out_;
    Lists in_;
};

} // namespace nodeglass
