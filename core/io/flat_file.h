// The tables of a FlatBuffers file, verified as they are reached. Only the pages that are reached are read, so the
// weights between the tables cost nothing.
#pragma once

#include "core/base/file.h"

#include <flatbuffers/flatbuffers.h>

#include <memory>
#include <vector>

namespace nodeglass {

class FlatFile;

/// Fields go by their numbers. Whatever fails to verify throws InvalidArgumentError with its place.
class FlatTable {
public:
    struct Range {
        uint64_t offset = 0;
        uint64_t size = 0;
    };

    /// An absent table, whose fields are all absent.
    explicit FlatTable(FlatFile& file) : file_(&file) {}
    FlatTable(FlatFile& file, size_t offset);

    explicit operator bool() const { return table_ != nullptr; }
    bool has(int field) const { return table_ && table_->CheckField(slot(field)); }

    template <class Number>
    Number number(int field, Number usual = 0) const {
        return has(field) ? copy_of<Number>(place_of(field, sizeof(Number))) : usual;
    }

    template <class Number>
    std::vector<Number> numbers(int field) const {
        const std::string_view bytes = content(vector_at(field, sizeof(Number)));
        std::vector<Number> all(bytes.size() / sizeof(Number));
        for (size_t at = 0; at < all.size(); ++at)
            all[at] = copy_of<Number>(bytes.data() + at * sizeof(Number));
        return all;
    }

    std::string text(int field) const { return std::string(content(vector_at(field, 1))); }
    /// Where the offset in a field that is there leads, which may be past the end of the file.
    uint64_t target_of(int field) const;
    FlatTable table(int field) const;
    std::vector<FlatTable> tables(int field) const;
    /// Where the entries of a vector are. They are not read, and may lie past the end of the file.
    Range vector_at(int field, size_t entry_size) const;

private:
    template <class Number>
    static Number copy_of(const void* bytes) {
        Number number{};
        std::memcpy(&number, bytes, sizeof number);
        return number;
    }

    static flatbuffers::voffset_t slot(int field) {
        return flatbuffers::FieldIndexToOffset(flatbuffers::voffset_t(field));
    }
    const uint8_t* place_of(int field, size_t size) const;
    std::string_view content(Range range) const;

    FlatFile* file_;
    const flatbuffers::Table* table_ = nullptr;
};

class FlatFile {
public:
    explicit FlatFile(const File& file);

    FlatTable root() { return {*this, follow(0)}; }

    /// The first fault for which a list has an absent table in place of a damaged one.
    std::string damage;

private:
    friend class FlatTable;

    struct Release {
        void operator()(uint8_t* memory) const { std::free(memory); }
    };

    /// Reads and verifies these bytes.
    const uint8_t* reach(size_t offset, size_t size);
    /// Where the offset at `offset` leads.
    size_t follow(size_t offset);
    void expect(bool holds, size_t offset) const;

    const File& file_;
    size_t size_;
    std::unique_ptr<uint8_t, Release> memory_;
    std::vector<bool> is_read_;
    flatbuffers::Verifier verifier_;
    /// How many more bytes may be reached. Tables that share their parts could otherwise expand without end.
    int64_t budget_;
};

} // namespace nodeglass
