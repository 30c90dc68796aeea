#include "core/io/zip_writer.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/libzip.h"

#include <ctime>
#include <memory>

namespace nodeglass {
namespace {

/// The first day that a zip file can name, in local time as it has it.
time_t earliest_time() {
    std::tm day{};
    day.tm_year = 80;
    day.tm_mday = 1;
    day.tm_isdst = -1;
    return std::mktime(&day);
}

void add_member(zip_t* archive, const ZipMember& member) {
    zip_source_t* content = libzip().zip_source_buffer(archive, member.content.data(), member.content.size(), 0);
    const zip_int64_t index = libzip().zip_file_add(archive, member.name.c_str(), content, ZIP_FL_ENC_GUESS);
    if (index < 0) {
        libzip().zip_source_free(content);
        throw InvalidArgumentError(
            cat("a zip file cannot hold ", quote(member.name), ": ", libzip().zip_strerror(archive)));
    }
    libzip().zip_set_file_compression(archive, zip_uint64_t(index), ZIP_CM_STORE, 0);
    libzip().zip_file_set_mtime(archive, zip_uint64_t(index), earliest_time(), 0);
}

} // namespace

std::string zip_of(std::vector<ZipMember> members) {
    const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> buffer(
        libzip().zip_source_buffer_create(nullptr, 0, 0, nullptr), libzip().zip_source_free);
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
        libzip().zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr), libzip().zip_discard);
    if (!archive)
        throw std::bad_alloc();
    libzip().zip_source_keep(buffer.get());
    for (const ZipMember& member : members)
        add_member(archive.get(), member);
    // It frees the archive unless it fails.
    if (zip_t* const open = archive.release(); libzip().zip_close(open) != 0) {
        libzip().zip_discard(open);
        throw std::bad_alloc();
    }
    members.clear();

    zip_stat_t status;
    if (libzip().zip_source_stat(buffer.get(), &status) != 0 || libzip().zip_source_open(buffer.get()) != 0)
        throw std::bad_alloc();
    std::string bytes(status.size, '\0');
    if (libzip().zip_source_read(buffer.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
        throw std::bad_alloc();
    return bytes;
}

} // namespace nodeglass
