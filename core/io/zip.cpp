// The members of a zip file, through libzip.
#include "core/base/text.h"
#include "core/io/cut_zip.h"
#include "core/io/libzip.h"
#include "core/io/members.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace nodeglass {
namespace {

/// libzip's view of our File, which notices when it has been overwritten.
struct ZipInput {
    std::shared_ptr<const File> file;
    /// Follows the bytes of a file that has lost its own.
    std::string directory;
    uint64_t offset = 0;
    zip_error_t error{};
};

void read_input(const ZipInput& input, std::span<char> out) {
    const uint64_t start = std::min(input.offset, input.file->size());
    const size_t own = std::min<uint64_t>(out.size(), input.file->size() - start);
    input.file->read(start, out.first(own));
    input.directory.copy(out.data() + own, out.size() - own, input.offset - start);
}

zip_int64_t serve(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    ZipInput& input = *static_cast<ZipInput*>(state);
    const uint64_t end = input.file->size() + input.directory.size();
    switch (command) {
    case ZIP_SOURCE_READ:
        try {
            size = std::min(size, end - input.offset);
            read_input(input, {static_cast<char*>(data), size});
            input.offset += size;
            return zip_int64_t(size);
        } catch (const FileError&) {
            libzip().zip_error_set(&input.error, ZIP_ER_READ, 0);
            return -1;
        }
    case ZIP_SOURCE_SEEK: {
        const zip_int64_t target =
            libzip().zip_source_seek_compute_offset(input.offset, end, data, size, &input.error);
        if (target < 0)
            return target;
        input.offset = uint64_t(target);
        return 0;
    }
    case ZIP_SOURCE_TELL: return zip_int64_t(input.offset);
    case ZIP_SOURCE_STAT: {
        auto* status = static_cast<zip_stat_t*>(data);
        libzip().zip_stat_init(status);
        status->size = end;
        status->valid = ZIP_STAT_SIZE;
        return sizeof *status;
    }
    case ZIP_SOURCE_ERROR: return libzip().zip_error_to_data(&input.error, data, size);
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default: return 0;
    }
}

struct Release {
    void operator()(zip_file_t* member) const { libzip().zip_fclose(member); }
    void operator()(zip_t* archive) const { libzip().zip_discard(archive); }
};
using OpenMember = std::unique_ptr<zip_file_t, Release>;

class Zip {
public:
    explicit Zip(std::shared_ptr<const File> file, std::string directory = {})
        : input_{std::move(file), std::move(directory)} {
        zip_source_t* source = libzip().zip_source_function_create(serve, &input_, &input_.error);
        archive_.reset(libzip().zip_open_from_source(source, ZIP_RDONLY, &input_.error));
        if (archive_) {
            checks_.resize(size_t(libzip().zip_get_num_entries(archive_.get(), 0)));
            return;
        }
        std::string fault = "is missing";
        if (libzip().zip_error_code_zip(&input_.error) != ZIP_ER_NOZIP)
            fault = cat("cannot be read (", libzip().zip_error_strerror(&input_.error), ')');
        libzip().zip_source_free(source);
        libzip().zip_error_fini(&input_.error);
        throw InvalidArgumentError(cat("is a truncated or damaged archive: its directory, at the end of its ",
                                       count_of(input_.file->size(), "byte"), ", ", fault));
    }

    uint64_t count() const { return checks_.size(); }

    zip_stat_t describe(uint64_t index) const {
        zip_stat_t status;
        libzip().zip_stat_init(&status);
        libzip().zip_stat_index(archive_.get(), index, ZIP_FL_ENC_RAW, &status);
        if (!status.name)
            status.name = "";
        return status;
    }

    /// No bytes are given out before the checksum of their member is known to hold, but for a glance at a large
    /// one.
    void read(uint64_t index, uint64_t offset, std::span<char> out) {
        constexpr uint64_t kLargeMember = uint64_t(64) << 20;
        constexpr uint64_t kGlance = uint64_t(1) << 20;
        const std::scoped_lock lock(mutex_);
        input_.file->read(0, {});
        const zip_stat_t status = describe(index);
        Check& check = checks_[index];
        check.bytes_asked += out.size();
        if (!check.fault && has_checksum(status) && (status.size <= kLargeMember || check.bytes_asked > kGlance))
            check.fault = fault_of(index, {});
        std::string fault = check.fault.value_or("");
        if (fault.empty() && !read_unchecked(status, offset, out)) {
            member_.reset();
            fault = cat("member ", quote(status.name), " is damaged");
        }
        if (!fault.empty())
            throw FileError(cat(printable(input_.file->path()), ": its ", fault));
    }

    /// Empty for a sound member. libzip compares the checksum only on a read past the end.
    std::string fault_of(uint64_t index, const Progress& progress) const {
        const zip_stat_t status = describe(index);
        const auto damaged = [&](std::string_view cause) {
            input_.file->read(0, {});
            return cat("member ", quote(status.name), " is damaged: ", cause);
        };
        const OpenMember member(libzip().zip_fopen_index(archive_.get(), index, 0));
        if (!member)
            return damaged(libzip().zip_strerror(archive_.get()));
        std::string buffer(std::min<uint64_t>(status.size, 1 << 18) + 1, '\0');
        uint64_t size = 0;
        zip_int64_t step = 0;
        while (size <= status.size && (step = libzip().zip_fread(member.get(), buffer.data(), buffer.size())) > 0) {
            size += uint64_t(step);
            progress.check();
        }
        const bool is_mismatch =
            libzip().zip_error_code_zip(libzip().zip_file_get_error(member.get())) == ZIP_ER_CRC;
        if (is_mismatch && has_checksum(status))
            return damaged("its bytes do not match its checksum");
        if (step < 0 && !is_mismatch)
            return damaged(libzip().zip_file_strerror(member.get()));
        return size == status.size ? "" : damaged("it has not the size that the directory gives");
    }

private:
    struct Check {
        uint64_t bytes_asked = 0;
        /// Once it is known.
        std::optional<std::string> fault;
    };

    /// A writer that is told to save the time leaves zero in its place.
    static bool has_checksum(const zip_stat_t& status) { return status.crc != 0; }

    /// A compressed member can only be read forwards, so the last one stays open.
    bool read_unchecked(const zip_stat_t& status, uint64_t offset, std::span<char> out) {
        const bool can_seek = status.comp_method == ZIP_CM_STORE;
        if (!member_ || status.index != index_ || (offset < position_ && !can_seek)) {
            index_ = status.index;
            member_.reset(libzip().zip_fopen_index(archive_.get(), index_, 0));
            position_ = 0;
        }
        if (!member_)
            return false;
        if (can_seek && offset != position_) {
            if (libzip().zip_fseek(member_.get(), int64_t(offset), SEEK_SET) != 0)
                return false;
            position_ = offset;
        }
        for (std::string passed; position_ < offset; position_ += passed.size()) {
            passed.resize(std::min<uint64_t>(offset - position_, 1 << 16));
            if (libzip().zip_fread(member_.get(), passed.data(), passed.size()) != std::ssize(passed))
                return false;
        }
        position_ += out.size();
        return libzip().zip_fread(member_.get(), out.data(), out.size()) == std::ssize(out);
    }

    ZipInput input_;
    std::unique_ptr<zip_t, Release> archive_;
    std::mutex mutex_;
    std::vector<Check> checks_;
    OpenMember member_;
    uint64_t index_ = 0;
    uint64_t position_ = 0;
};

class ZipMembers final : public Members {
public:
    explicit ZipMembers(std::shared_ptr<Zip> zip) : zip_(std::move(zip)) {
        for (uint64_t index = 0; index < zip_->count(); ++index) {
            const zip_stat_t status = zip_->describe(index);
            if (!std::string_view(status.name).ends_with('/'))
                entries_[status.name] = {index, {status.size, status.comp_size}};
        }
    }

    std::optional<Sizes> sizes_of(const std::string& name) const override {
        const auto entry = entries_.find(name);
        if (entry == entries_.end())
            return std::nullopt;
        return entry->second.sizes;
    }

    std::vector<std::string> names_in(const std::string& folder) const override {
        std::vector<std::string> names;
        for (auto entry = entries_.lower_bound(folder); entry != entries_.end() && entry->first.starts_with(folder);
             ++entry) {
            std::string_view name = std::string_view(entry->first).substr(folder.size());
            if (const size_t slash = name.find('/'); slash != std::string_view::npos)
                name = name.substr(0, slash + 1);
            if (names.empty() || names.back() != name)
                names.emplace_back(name);
        }
        return names;
    }

    MemberReader reader(const std::string& name) const override {
        return [zip = zip_, index = entries_.at(name).index](uint64_t offset, std::span<char> out) {
            zip->read(index, offset, out);
        };
    }

private:
    struct Entry {
        uint64_t index = 0;
        Sizes sizes;
    };

    std::shared_ptr<Zip> zip_;
    std::map<std::string, Entry> entries_;
};

} // namespace

Archive Archive::of_zip(const std::shared_ptr<const File>& file) {
    return Archive(std::make_shared<const ZipMembers>(std::make_shared<Zip>(file)));
}

Archive Archive::of_cut_zip(const std::shared_ptr<const File>& file) {
    return Archive(std::make_shared<const ZipMembers>(std::make_shared<Zip>(file, rebuilt_directory(*file))));
}

bool is_zip(const File& file) {
    return file.head(4) == "PK\x03\x04";
}

std::vector<std::string> find_damaged_members(const std::shared_ptr<const File>& file, const Progress& progress) {
    const Zip zip(file);
    std::vector<std::string> faults;
    uint64_t done = 0;
    for (uint64_t index = 0; index < zip.count(); ++index) {
        progress.report(done, file->size());
        const zip_stat_t status = zip.describe(index);
        // Members that overlap could unpack without end.
        if (status.comp_size > file->size() - done) {
            faults.push_back(cat("member ", quote(status.name), " overlaps others, or passes the end of the file"));
            break;
        }
        done += status.comp_size;
        if (std::string fault = zip.fault_of(index, progress); !fault.empty())
            faults.push_back(std::move(fault));
    }
    return faults;
}

} // namespace nodeglass
