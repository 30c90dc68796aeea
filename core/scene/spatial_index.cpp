#include "core/scene/spatial_index.h"

#include <bit>
#include <cstddef>

namespace nodeglass {
namespace {

constexpr size_t kLeafSize = 4;

} // namespace

SpatialIndex::SpatialIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
    if (entries_.empty())
        return;
    bounds_.resize(2 * std::bit_ceil((entries_.size() + kLeafSize - 1) / kLeafSize));
    build(1, 0, entries_.size());
}

void SpatialIndex::build(size_t branch, size_t begin, size_t end) {
    Rect bounds = entries_[begin].rect;
    for (size_t i = begin; i < end; ++i)
        bounds = bounds.united(entries_[i].rect);
    bounds_[branch] = bounds;
    if (end - begin <= kLeafSize)
        return;
    const size_t middle = (begin + end) / 2;
    const auto at = [this](size_t i) { return entries_.begin() + std::ptrdiff_t(i); };
    const double Point::*axis = bounds.w > bounds.h ? &Point::x : &Point::y;
    const auto is_before = [axis](const Entry& a, const Entry& b) {
        return a.rect.centre().*axis < b.rect.centre().*axis;
    };
    // Boxes mostly come in the order of the flow.
    if (!std::is_sorted(at(begin), at(end), is_before))
        std::nth_element(at(begin), at(middle), at(end), is_before);
    build(2 * branch, begin, middle);
    build(2 * branch + 1, middle, end);
}

void SpatialIndex::visit(const Rect& region, double grain, const std::function<void(const Entry&)>& found) const {
    struct Branch {
        size_t at;
        size_t begin;
        size_t end;
    };
    for (std::vector<Branch> pending(entries_.empty() ? 0 : 1, {1, 0, entries_.size()}); !pending.empty();) {
        const Branch branch = pending.back();
        pending.pop_back();
        const Rect& bounds = bounds_[branch.at];
        if (!bounds.meets(region))
            continue;
        const size_t middle = (branch.begin + branch.end) / 2;
        if (bounds.w < grain && bounds.h < grain) {
            found({bounds, entries_[middle].id});
        } else if (branch.end - branch.begin > kLeafSize) {
            pending.push_back({2 * branch.at + 1, middle, branch.end});
            pending.push_back({2 * branch.at, branch.begin, middle});
        } else {
            for (size_t i = branch.begin; i < branch.end; ++i)
                if (entries_[i].rect.meets(region))
                    found(entries_[i]);
        }
    }
}

std::vector<int> SpatialIndex::find(const Rect& region, double grain) const {
    std::vector<int> ids;
    visit(region, grain, [&ids](const Entry& entry) { ids.push_back(entry.id); });
    std::ranges::sort(ids);
    return ids;
}

} // namespace nodeglass
