// A copy-on-write hash table from a name to an index. The names themselves stay with their owners.
#pragma once

#include "core/base/cow_vector.h"

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace nodeglass {

class NameIndex {
public:
    /// `name_of(index)` gives the present name of an entry, so one that was renamed no longer matches.
    template <class NameOf>
    std::optional<uint32_t> find(std::string_view name, const NameOf& name_of) const {
        if (count_ == 0)
            return std::nullopt;
        const uint32_t index = slots_[seek(name, hash_of(name), name_of)].index;
        return index == kEmpty ? std::nullopt : std::optional(index);
    }

    /// The index that the name has, which is `index` if it had none.
    template <class NameOf>
    uint32_t find_or_insert(std::string_view name, uint32_t index, const NameOf& name_of) {
        reserve(count_ + 1);
        const uint32_t hash = hash_of(name);
        const size_t at = seek(name, hash, name_of);
        if (slots_[at].index != kEmpty)
            return slots_[at].index;
        slots_.edit(at) = {hash, index};
        ++count_;
        return index;
    }

    void insert(std::string_view name, uint32_t index) {
        reserve(++count_);
        place({hash_of(name), index});
    }

    void reserve(size_t count) {
        const size_t needed = count + count / 2 + 1;
        if (needed > slots_.size())
            grow(std::bit_ceil(std::max<size_t>(16, needed)));
    }

private:
    static constexpr uint32_t kEmpty = UINT32_MAX;
    struct Slot {
        uint32_t hash = 0;
        uint32_t index = kEmpty;
    };

    static uint32_t hash_of(std::string_view name) { return uint32_t(std::hash<std::string_view>()(name)); }

    /// The slot of that name, or the empty one that it would take.
    template <class NameOf>
    size_t seek(std::string_view name, uint32_t hash, const NameOf& name_of) const {
        const size_t mask = slots_.size() - 1;
        size_t at = hash & mask;
        while (slots_[at].index != kEmpty && (slots_[at].hash != hash || name_of(slots_[at].index) != name))
            at = (at + 1) & mask;
        return at;
    }

    void place(Slot slot) {
        const size_t mask = slots_.size() - 1;
        size_t at = slot.hash & mask;
        while (slots_[at].index != kEmpty)
            at = (at + 1) & mask;
        slots_.edit(at) = slot;
    }

    void grow(size_t size) {
        CowVector<Slot> old(size);
        std::swap(old, slots_);
        for (size_t i = 0; i < old.size(); ++i)
            if (old[i].index != kEmpty)
                place(old[i]);
    }

    CowVector<Slot> slots_;
    size_t count_ = 0;
};

} // namespace nodeglass
