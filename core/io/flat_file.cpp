#include "core/io/flat_file.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace nodeglass {
namespace {

constexpr size_t kPage = 4096;

} // namespace

FlatFile::FlatFile(const File& file)
    : file_(file), size_(std::min<uint64_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)),
      memory_(static_cast<uint8_t*>(std::calloc(size_ + 1, 1))), is_read_(size_ / kPage + 1),
      verifier_(memory_.get(), size_, 1, UINT32_MAX, false),
      budget_(int64_t(std::min<size_t>(8 * size_, 1 << 29) + (1 << 20))) {
    if (!memory_)
        throw std::bad_alloc();
}

void FlatFile::expect(bool holds, size_t offset) const {
    if (!holds)
        throw InvalidArgumentError(
            offset >= size_ ? cat("an offset leads past the end of the file, at byte ", group_digits(size_),
                                  "; it is truncated or damaged")
                            : cat("the table or list at byte ", group_digits(offset), " is truncated or damaged"));
}

const uint8_t* FlatFile::reach(size_t offset, size_t size) {
    expect(size == 0 ? offset <= size_ : verifier_.Verify(offset, size), offset);
    if ((budget_ -= int64_t(size)) < 0)
        throw FileError(cat(printable(file_.path()),
                            ": its tables share their parts so often that they expand far past the file's size"));
    for (size_t page = offset / kPage; page * kPage < offset + size; ++page) {
        if (!is_read_[page])
            file_.read(page * kPage, {reinterpret_cast<char*>(memory_.get()) + page * kPage,
                                      std::min(kPage, size_ - page * kPage)});
        is_read_[page] = true;
    }
    return memory_.get() + offset;
}

size_t FlatFile::follow(size_t offset) {
    expect(offset % 4 == 0, offset);
    const size_t target = offset + flatbuffers::ReadScalar<flatbuffers::uoffset_t>(reach(offset, 4));
    expect(verifier_.VerifyOffset(offset) != 0, std::max(offset, target));
    expect(target % 4 == 0, target);
    return target;
}

FlatTable::FlatTable(FlatFile& file, size_t offset) : file_(&file) {
    const auto vtable =
        size_t(int64_t(offset) - flatbuffers::ReadScalar<flatbuffers::soffset_t>(file.reach(offset, 4)));
    file.expect(vtable % 2 == 0, offset);
    file.reach(vtable, flatbuffers::ReadScalar<flatbuffers::voffset_t>(file.reach(vtable, 2)));
    table_ = reinterpret_cast<const flatbuffers::Table*>(file.memory_.get() + offset);
    const bool is_sound = table_->VerifyTableStart(file.verifier_);
    file.verifier_.EndTable();
    file.expect(is_sound, offset);
}

const uint8_t* FlatTable::place_of(int field, size_t size) const {
    return file_->reach(size_t(table_->GetAddressOf(slot(field)) - file_->memory_.get()), size);
}

uint64_t FlatTable::target_of(int field) const {
    const uint8_t* place = place_of(field, 4);
    return uint64_t(place - file_->memory_.get()) + copy_of<uint32_t>(place);
}

FlatTable FlatTable::table(int field) const {
    return has(field) ? FlatTable(*file_, file_->follow(size_t(place_of(field, 4) - file_->memory_.get())))
                      : FlatTable(*file_);
}

FlatTable::Range FlatTable::vector_at(int field, size_t entry_size) const {
    if (!has(field))
        return {};
    const size_t start = file_->follow(size_t(place_of(field, 4) - file_->memory_.get()));
    return {start + 4, copy_of<uint32_t>(file_->reach(start, 4)) * entry_size};
}

std::string_view FlatTable::content(Range range) const {
    return {reinterpret_cast<const char*>(file_->reach(range.offset, range.size)), range.size};
}

std::vector<FlatTable> FlatTable::tables(int field) const {
    const Range range = vector_at(field, 4);
    content(range);
    constexpr size_t kMostLost = 10000;
    size_t lost = 0;
    std::vector<FlatTable> all;
    for (size_t at = 0; at < range.size; at += 4) {
        // One that is damaged leaves the others their places.
        try {
            all.emplace_back(*file_, file_->follow(range.offset + at));
        } catch (const InvalidArgumentError& error) {
            file_->damage = file_->damage.empty() ? error.what() : file_->damage;
            if (++lost > kMostLost)
                throw;
            all.emplace_back(*file_);
        }
    }
    return all;
}

} // namespace nodeglass
