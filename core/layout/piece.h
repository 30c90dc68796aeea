// The one problem that Graphviz is given: order and place vertices whose rows are already fixed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace nodeglass {

/// Connected, in whole points, and with every segment running from one row to the next.
struct Piece {
    /// The least room between two vertices of a row.
    static constexpr int kSeparation = 10;

    struct Vertex {
        int32_t row = 0;
        int32_t width = 0;
    };
    struct Segment {
        int32_t from = 0;
        int32_t to = 0;
        /// Where it leaves and arrives, from the centres of the two vertices.
        int32_t from_offset = 0;
        int32_t to_offset = 0;
        /// How much it matters that it runs straight.
        int32_t weight = 1;
    };

    std::vector<Vertex> vertices;
    std::vector<Segment> segments;

    /// Whether each row has one vertex.
    bool is_single_file() const;
    /// The vertices of each row.
    std::vector<std::vector<int>> rows() const;
};

/// The centre of each vertex.
using Placement = std::vector<double>;

/// Whether it has a finite place for each vertex, and keeps those of a row apart.
bool is_valid(const Piece& piece, const Placement& placement);

/// For one vertex with very many others around it, if there is room for every segment to run straight.
std::optional<Placement> place_star(const Piece& piece);

/// A plain layered placement that takes linear time, for pieces that Graphviz is not given or fails on.
Placement place_plainly(const Piece& piece);

} // namespace nodeglass
