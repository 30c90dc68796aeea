// Named members that are read on demand: those of a zip file, or the files of a folder.
#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"

#include <functional>
#include <vector>

namespace nodeglass {

class Members;

/// Fills `out` from `offset` of a member, from any thread. Throws FileError if the member is damaged or has
/// changed.
using MemberReader = std::function<void(uint64_t offset, std::span<char> out)>;

/// A handle, cheap to copy. Names have slashes between their parts, and that of a folder ends with one.
class Archive {
public:
    /// Throws InvalidArgumentError if the file has no sound directory.
    static Archive of_zip(const std::shared_ptr<const File>& file);
    /// For a file that has none: the members that are found by their own headers, as far as those reach.
    static Archive of_cut_zip(const std::shared_ptr<const File>& file);
    static Archive of_folder(const std::string& path);

    /// Empty if there is no such member, and for a name that leaves the archive.
    std::optional<uint64_t> size_of(const std::string& name) const;
    bool has(const std::string& name) const { return size_of(name).has_value(); }
    /// The members and folders directly in `folder`, by their whole names, sorted.
    std::vector<std::string> list(const std::string& folder = "") const;
    /// The part under `folder`, with names that start there.
    Archive within(const std::string& folder) const;

    // These throw InvalidArgumentError for a member that is not there.
    MemberReader reader(const std::string& name) const;
    /// A whole member. One that unpacks to more than any model's text would is refused.
    std::string text(const std::string& name) const;

private:
    explicit Archive(std::shared_ptr<const Members> members) : members_(std::move(members)) {}

    std::shared_ptr<const Members> members_;
    std::string root_;
};

bool is_zip(const File& file);
/// Reads every member of a zip file against its checksum, and describes each that is damaged.
std::vector<std::string> find_damaged_members(const std::shared_ptr<const File>& file, const Progress& progress);

/// Of all the files in and under it.
uint64_t size_of_folder(const std::string& path, const Progress& progress);
/// Whether a relative path that a model gives is absolute after all, or climbs out of the model's folder.
bool leaves_folder(std::string_view path);

} // namespace nodeglass
