#include "core/layout/placer.h"

#include <algorithm>
#include <future>
#include <thread>

namespace nodeglass {
namespace {

std::string key_of(const Piece& piece) {
    std::string key = std::to_string(piece.vertices.size()) + ':';
    key.append(reinterpret_cast<const char*>(piece.vertices.data()), piece.vertices.size() * sizeof(Piece::Vertex));
    key.append(reinterpret_cast<const char*>(piece.segments.data()),
               piece.segments.size() * sizeof(Piece::Segment));
    return key;
}

/// A single file of vertices leaves nothing to choose, and dot keeps distances in 16 bits.
bool suits_dot(const Piece& piece) {
    constexpr int kWidest = 60000;
    return !piece.is_single_file() && piece.vertices.size() <= Placer::kLargestForDot &&
           piece.segments.size() <= 2 * Placer::kLargestForDot &&
           std::ranges::max_element(piece.vertices, {}, &Piece::Vertex::width)->width < kWidest;
}

} // namespace

void Placer::warm_up() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty() && !options_.worker_command.empty())
        idle_.push_back(std::make_unique<Process>(options_.worker_command));
}

std::optional<Placement> Placer::place_by_worker(const Piece& piece, const Progress& progress) {
    // A worker that was killed while it was idle, or in the middle of this piece, is replaced once.
    const Process::Deadline deadline = std::chrono::steady_clock::now() + options_.deadline;
    for (int attempt = 0; attempt < 2 && std::chrono::steady_clock::now() < deadline; ++attempt) {
        std::unique_ptr<Process> worker;
        if (const std::scoped_lock lock(mutex_); attempt == 0 && !idle_.empty()) {
            worker = std::move(idle_.back());
            idle_.pop_back();
        }
        if (!worker)
            worker = std::make_unique<Process>(options_.worker_command);
        if (std::optional<Placement> placement = ask_worker(*worker, piece, deadline, progress)) {
            const std::scoped_lock lock(mutex_);
            idle_.push_back(std::move(worker));
            return placement;
        }
        progress.check();
    }
    return std::nullopt;
}

std::optional<Placement> Placer::recall(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = cache_.find(key);
    return found == cache_.end() ? std::nullopt : std::optional(found->second);
}

void Placer::remember(const std::string& key, const Placement& placement) {
    constexpr size_t kCacheBytes = size_t(64) << 20;
    const std::scoped_lock lock(mutex_);
    if (cached_bytes_ > kCacheBytes) {
        cache_.clear();
        cached_bytes_ = 0;
    }
    cached_bytes_ += key.size() + placement.size() * sizeof(double);
    cache_[key] = placement;
}

std::vector<Placement> Placer::place(const std::vector<const Piece*>& pieces, size_t& failures,
                                     const Progress& progress) {
    std::vector<Placement> placements(pieces.size());
    std::unordered_map<std::string, std::vector<size_t>> equal;
    for (size_t i = 0; i < pieces.size(); ++i) {
        progress.check();
        if (options_.worker_command.empty() || !suits_dot(*pieces[i]))
            placements[i] = place_plainly(*pieces[i]);
        else if (std::optional<Placement> star = place_star(*pieces[i]))
            placements[i] = std::move(*star);
        else
            equal[key_of(*pieces[i])].push_back(i);
    }
    const auto deliver = [&placements](const std::vector<size_t>& positions, const Placement& placement) {
        for (const size_t i : positions)
            placements[i] = placement;
    };
    std::vector<const decltype(equal)::value_type*> work;
    size_t vertices = 0;
    for (const auto& entry : equal) {
        if (const std::optional<Placement> known = recall(entry.first)) {
            deliver(entry.second, *known);
        } else {
            work.push_back(&entry);
            vertices += pieces[entry.second[0]]->vertices.size();
        }
    }

    constexpr size_t kMostFailures = 3;
    std::atomic<size_t> next = 0;
    std::atomic<size_t> failed = failures;
    const auto drain = [&] {
        for (size_t at = next++; at < work.size(); at = next++) {
            const Piece& piece = *pieces[work[at]->second[0]];
            const std::optional<Placement> placement =
                failed < kMostFailures ? place_by_worker(piece, progress) : std::nullopt;
            if (placement)
                remember(work[at]->first, *placement);
            else
                ++failed;
            deliver(work[at]->second, placement ? *placement : place_plainly(piece));
            progress.report(at, work.size());
        }
    };
    // Starting a worker costs about as much as placing this many vertices.
    constexpr size_t kVerticesPerWorker = 600;
    constexpr size_t kMostWorkers = 4;
    const size_t workers = std::min({vertices / kVerticesPerWorker + 1, work.size(), kMostWorkers,
                                     size_t(std::thread::hardware_concurrency())});
    std::vector<std::future<void>> helpers;
    for (size_t i = 1; i < workers; ++i)
        helpers.push_back(std::async(std::launch::async, drain));
    drain();
    for (std::future<void>& helper : helpers)
        helper.get();
    failures = failed;
    return placements;
}

} // namespace nodeglass
