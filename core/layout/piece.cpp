#include "core/layout/piece.h"

#include "core/layout/spread.h"

#include <algorithm>
#include <cmath>

namespace nodeglass {
namespace {

double least_distance(const Piece& piece, int a, int b) {
    return (piece.vertices[a].width + piece.vertices[b].width) / 2.0 + Piece::kSeparation;
}

/// Moves each vertex of a row to the weighted mean of where its segments to one side want it.
void settle_row(const Piece& piece, std::vector<int>& row, const std::vector<int>& segments, bool from_above,
                Placement& x, std::vector<double>& weight) {
    std::vector<double> before;
    for (const int vertex : row) {
        before.push_back(x[vertex]);
        x[vertex] = 0;
        weight[vertex] = 0;
    }
    for (const int at : segments) {
        const Piece::Segment& segment = piece.segments[at];
        const int shift = segment.from_offset - segment.to_offset;
        const int own = from_above ? segment.to : segment.from;
        x[own] += segment.weight * (from_above ? x[segment.from] + shift : x[segment.to] - shift);
        weight[own] += segment.weight;
    }
    for (size_t i = 0; i < row.size(); ++i)
        x[row[i]] = weight[row[i]] > 0 ? x[row[i]] / weight[row[i]] : before[i];
    std::ranges::stable_sort(row, {}, [&](int vertex) { return x[vertex]; });

    std::vector<double> wanted;
    std::vector<double> gaps;
    for (size_t i = 0; i < row.size(); ++i) {
        wanted.push_back(x[row[i]]);
        gaps.push_back(i == 0 ? 0 : least_distance(piece, row[i - 1], row[i]));
    }
    spread(wanted, gaps);
    for (size_t i = 0; i < row.size(); ++i)
        x[row[i]] = std::floor(wanted[i] + 0.25);
}

/// One vertex in each row: each is where the segments from the one above want it.
Placement place_single_file(const Piece& piece) {
    const size_t rows = size_t(std::ranges::max(piece.vertices, {}, &Piece::Vertex::row).row) + 1;
    std::vector<double> shift(rows);
    std::vector<double> weight(rows);
    for (const Piece::Segment& segment : piece.segments) {
        const int row = piece.vertices[segment.to].row;
        shift[row] += segment.weight * (segment.from_offset - segment.to_offset);
        weight[row] += segment.weight;
    }
    std::vector<double> in_row(rows);
    for (size_t row = 1; row < rows; ++row)
        in_row[row] = weight[row] > 0 ? std::floor(in_row[row - 1] + shift[row] / weight[row] + 0.25) : 0;
    Placement x;
    x.reserve(piece.vertices.size());
    for (const Piece::Vertex& vertex : piece.vertices)
        x.push_back(in_row[vertex.row]);
    return x;
}

} // namespace

bool Piece::is_single_file() const {
    const auto [first, last] = std::ranges::minmax_element(vertices, {}, &Vertex::row);
    return !vertices.empty() && int(vertices.size()) == last->row - first->row + 1;
}

std::vector<std::vector<int>> Piece::rows() const {
    std::vector<std::vector<int>> rows;
    for (int vertex = 0; vertex < int(vertices.size()); ++vertex) {
        rows.resize(std::max(rows.size(), size_t(vertices[vertex].row) + 1));
        rows[vertices[vertex].row].push_back(vertex);
    }
    return rows;
}

bool is_valid(const Piece& piece, const Placement& placement) {
    constexpr double kFarthest = 1e8;
    constexpr double kRounding = 2;
    if (placement.size() != piece.vertices.size() ||
        !std::ranges::all_of(placement, [](double x) { return std::abs(x) < kFarthest; }))
        return false;
    for (std::vector<int>& row : piece.rows()) {
        std::ranges::sort(row, {}, [&](int vertex) { return placement[vertex]; });
        for (size_t i = 1; i < row.size(); ++i)
            if (placement[row[i]] - placement[row[i - 1]] < least_distance(piece, row[i - 1], row[i]) - kRounding)
                return false;
    }
    return true;
}

std::optional<Placement> place_star(const Piece& piece) {
    constexpr size_t kFewestSegments = 32;
    if (piece.segments.size() < kFewestSegments || piece.vertices.size() != piece.segments.size() + 1)
        return std::nullopt;
    const Piece::Segment& first = piece.segments[0];
    const Piece::Segment& second = piece.segments[1];
    const int centre = first.from == second.from || first.from == second.to ? first.from : first.to;
    Placement x(piece.vertices.size());
    for (const Piece::Segment& segment : piece.segments) {
        if (segment.from == centre)
            x[segment.to] = segment.from_offset - segment.to_offset;
        else if (segment.to == centre)
            x[segment.from] = segment.to_offset - segment.from_offset;
        else
            return std::nullopt;
    }
    return is_valid(piece, x) ? std::optional(std::move(x)) : std::nullopt;
}

Placement place_plainly(const Piece& piece) {
    if (piece.is_single_file())
        return place_single_file(piece);
    std::vector<std::vector<int>> rows = piece.rows();
    std::vector<std::vector<int>> into(rows.size() + 1);
    for (int at = 0; at < int(piece.segments.size()); ++at)
        into[piece.vertices[piece.segments[at].to].row].push_back(at);
    Placement x(piece.vertices.size());
    std::vector<double> weight(x.size());
    const int sweeps = piece.vertices.size() <= rows.size() ? 1 : 5;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        const bool down = sweep % 2 == 0;
        for (size_t i = 0; i < rows.size(); ++i) {
            const size_t row = down ? i : rows.size() - 1 - i;
            settle_row(piece, rows[row], into[down ? row : row + 1], down, x, weight);
        }
    }
    return x;
}

} // namespace nodeglass
