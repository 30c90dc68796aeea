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
            chunks_.push_back(std::make_shared<Chunk>(std::min(kChunk, size - first)));
    }

    size_t size() const { return size_; }
    const T& operator[](size_t i) const { return (*chunks_[i / kChunk])[i % kChunk]; }
    T& edit(size_t i) { return own(i / kChunk)[i % kChunk]; }

    /// Visits each position of both that is in a chunk which they do not share.
    template <class Visit>
    void for_each_unshared(const CowVector& other, const Visit& visit) const {
        const size_t count = std::min(size_, other.size_);
        for (size_t first = 0; first < count; first += kChunk)
            if (chunks_[first / kChunk] != other.chunks_[first / kChunk])
                for (size_t i = first; i < std::min(count, first + kChunk); ++i)
                    visit(i);
    }

    void push_back(T item) { emplace_back(std::move(item)); }
    template <class... Parts>
    T& emplace_back(Parts&&... parts) {
        if (size_ % kChunk == 0) {
            chunks_.push_back(std::make_shared<Chunk>());
            // The first chunk grows by steps, since most bodies have few nodes.
            chunks_.back()->reserve(size_ == 0 ? 0 : kChunk);
        }
        T& item = own(size_ / kChunk).emplace_back(std::forward<Parts>(parts)...);
        ++size_;
        return item;
    }

private:
    static constexpr size_t kChunk = 256;
    using Chunk = std::vector<T>;

    Chunk& own(size_t index) {
        std::shared_ptr<Chunk>& chunk = chunks_[index];
        if (chunk.use_count() > 1)
            chunk = std::make_shared<Chunk>(*chunk);
        return *chunk;
    }

    std::vector<std::shared_ptr<Chunk>> chunks_;
    size_t size_ = 0;
};

} // namespace nodeglass
