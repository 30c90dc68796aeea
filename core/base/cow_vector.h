// A vector whose copies share storage in chunks: a snapshot is cheap and a write copies one chunk.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace nodeglass {

template <class T>
class CowVector {
public:
    CowVector() = default;
    explicit CowVector(size_t size) : size_(size) {
        for (size_t first = 0; first < size; first += kChunk)
            chunks_.emplace_back(std::vector<T>(std::min(kChunk, size - first)));
    }

    size_t size() const { return size_; }
    const T& operator[](size_t i) const { return chunks_[i / kChunk].first[i % kChunk]; }
    T& edit(size_t i) { return own(i / kChunk).first[i % kChunk]; }

    bool is_shared_with(const CowVector& other) const {
        return size_ == other.size_ && std::ranges::equal(chunks_, other.chunks_, {}, &Chunk::first, &Chunk::first);
    }

    /// Visits each position of both that is in a chunk which they do not share.
    template <class Visit>
    void for_each_unshared(const CowVector& other, const Visit& visit) const {
        const size_t count = std::min(size_, other.size_);
        for (size_t first = 0; first < count; first += kChunk)
            if (chunks_[first / kChunk].items != other.chunks_[first / kChunk].items)
                for (size_t i = first; i < std::min(count, first + kChunk); ++i)
                    visit(i);
    }

    void push_back(T item) { emplace_back(std::move(item)); }
    template <class... Parts>
    T& emplace_back(Parts&&... parts) {
        if (size_ % kChunk == 0) {
            chunks_.emplace_back(std::vector<T>());
            // The first chunk grows by steps, since most bodies have few nodes.
            chunks_.back().items->reserve(size_ == 0 ? 0 : kChunk);
        }
        Chunk& last = own(size_ / kChunk);
        T& item = last.items->emplace_back(std::forward<Parts>(parts)...);
        last.first = last.items->data();
        ++size_;
        return item;
    }

private:
    /// An allocator would round anything but a power of two up, by as much as a sixth.
    static constexpr size_t kChunk = std::clamp<size_t>((32 << 10) / sizeof(T), 1, 256);

    struct Chunk {
        explicit Chunk(std::vector<T> of_items)
            : items(std::make_shared<std::vector<T>>(std::move(of_items))), first(items->data()) {}

        std::shared_ptr<std::vector<T>> items;
        /// It saves every read a step through memory.
        T* first;
    };

    Chunk& own(size_t index) {
        Chunk& chunk = chunks_[index];
        if (chunk.items.use_count() > 1)
            chunk = Chunk(*chunk.items);
        return chunk;
    }

    std::vector<Chunk> chunks_;
    size_t size_ = 0;
};

} // namespace nodeglass
