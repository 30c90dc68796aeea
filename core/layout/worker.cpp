#include "core/layout/worker.h"

#include "core/layout/dot_parser.h"

#include <array>
#include <cstdio>

// A request is the counts of vertices and segments, then both arrays. The answer is a double for each vertex.
// dot_parser.h has the other kind of request.
namespace nodeglass {
namespace {

constexpr unsigned kLongestSeconds = 120;

using Counts = std::array<uint32_t, 2>;

template <class Array>
bool read_into(Array& array) {
    return std::fread(array.data(), sizeof(array[0]), array.size(), stdin) == array.size();
}

/// It is the last request of its worker.
bool parse_text(uint32_t size) {
    std::string text(size, '\0');
    if (!read_into(text))
        return false;
    exit_after(kLongestSeconds);
    const std::string answer = answer_dot_request(text);
    return std::fwrite(answer.data(), 1, answer.size(), stdout) == answer.size() && std::fflush(stdout) == 0;
}

} // namespace

int run_layout_worker() {
    for (Counts counts{}; read_into(counts);) {
        if (counts[0] == kDotRequest)
            return parse_text(counts[1]) ? 0 : 1;
        Piece piece;
        piece.vertices.resize(counts[0]);
        piece.segments.resize(counts[1]);
        if (!read_into(piece.vertices) || !read_into(piece.segments))
            return 1;
        exit_after(kLongestSeconds);
        const Placement placement = place_with_dot(piece);
        exit_after(0);
        if (placement.empty() ||
            std::fwrite(placement.data(), sizeof(double), placement.size(), stdout) != placement.size() ||
            std::fflush(stdout) != 0)
            return 1;
    }
    return 0;
}

std::optional<Placement> ask_worker(const Process& worker, const Piece& piece, Process::Deadline deadline,
                                    const Progress& progress) {
    const Counts counts = {uint32_t(piece.vertices.size()), uint32_t(piece.segments.size())};
    const auto send = [&](const auto& array) {
        return worker.send(std::as_bytes(std::span(array)), deadline, progress);
    };
    Placement placement(piece.vertices.size());
    if (send(counts) && send(piece.vertices) && send(piece.segments) &&
        worker.receive(std::as_writable_bytes(std::span(placement)), deadline, progress) &&
        is_valid(piece, placement))
        return placement;
    return std::nullopt;
}

} // namespace nodeglass
