// What the user opens: a file, which may be an archive, or a folder.
#pragma once

#include "core/io/archive.h"

namespace nodeglass {

/// It keeps what probes ask for, so that it is read once for all of them. For one thread.
class Source {
public:
    /// Throws FileError if `path` cannot be opened.
    explicit Source(std::string path);

    const std::string& path() const { return path_; }
    /// Null for a folder.
    const std::shared_ptr<const File>& file() const { return file_; }
    /// The first 4 KiB. Empty for a folder.
    std::string_view head() const { return head_; }
    bool has_signature(std::string_view signature, size_t offset = 0) const;

    /// The first 256 KiB as UTF-8 without leading white space, if that starts with `opening`; otherwise nothing.
    std::string_view text(std::string_view opening = {}) const;
    /// Whether that text opens a JSON object, in which `key` comes at any depth before a value that starts so.
    bool has_json_key(std::string_view key, std::string_view value = {}) const;

    /// The members of a zip file or the files of a folder; null for anything else. Of a zip file without a sound
    /// directory, those that a search through it finds. Throws InvalidArgumentError if that fails too.
    const Archive* archive() const;
    /// What to say of such a file, to follow its name. Empty for any other source.
    const std::string& archive_damage() const;

private:
    std::string path_;
    std::shared_ptr<const File> file_;
    std::string head_;
    mutable std::optional<std::string> text_;
    mutable std::optional<Archive> archive_;
    mutable std::string archive_damage_;
};

} // namespace nodeglass
