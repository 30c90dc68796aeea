#include "core/io/source.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/text_file.h"
#include "core/platform/utf8_path.h"

namespace nodeglass {
namespace {

constexpr size_t kHead = 4096;
constexpr size_t kTextSample = 1 << 18;

} // namespace

Source::Source(std::string path) : path_(std::move(path)) {
    if (std::error_code error; !std::filesystem::is_directory(platform::path_from(path_), error)) {
        file_ = std::make_shared<const File>(path_);
        head_ = file_->head(kHead);
    }
}

bool Source::has_signature(std::string_view signature, size_t offset) const {
    return offset <= head_.size() && head().substr(offset).starts_with(signature);
}

std::string_view Source::text(std::string_view opening) const {
    if (!text_) {
        if (!file_ || !trimmed(decode_text(head_)).starts_with(opening))
            return {};
        text_ = trimmed(decode_text(file_->head(kTextSample)));
    }
    return text_->starts_with(opening) ? *text_ : std::string_view();
}

bool Source::has_json_key(std::string_view key, std::string_view value) const {
    const std::string_view json = text("{");
    const std::string quoted = cat('"', key, '"');
    for (size_t at = json.find(quoted); at != std::string_view::npos; at = json.find(quoted, at + 1)) {
        const std::string_view rest = trimmed(json.substr(at + quoted.size()));
        if (rest.starts_with(':') && trimmed(rest.substr(1)).starts_with(value))
            return true;
    }
    return false;
}

const Archive* Source::archive() const {
    if (!archive_ && !file_)
        archive_ = Archive::of_folder(path_);
    else if (!archive_ && !archive_damage().empty())
        archive_ = Archive::of_cut_zip(file_);
    return archive_ ? &*archive_ : nullptr;
}

const std::string& Source::archive_damage() const {
    try {
        if (!archive_ && archive_damage_.empty() && file_ && is_zip(*file_))
            archive_ = Archive::of_zip(file_);
    } catch (const InvalidArgumentError& error) {
        archive_damage_ = error.what();
    }
    return archive_damage_;
}

} // namespace nodeglass
