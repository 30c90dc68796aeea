#include "core/formats/not_a_model.h"

#include "core/base/text.h"
#include "core/formats/other_formats.h"
#include "core/io/source.h"

#include <algorithm>
#include <array>

namespace nodeglass {
namespace {

constexpr size_t kStart = 1024;

bool is_web_page(std::string_view text) {
    return text.starts_with('<') &&
           std::ranges::any_of(std::array{"<html", "<!doctype html", "<head", "<body"},
                               [text](const char* tag) { return text.find(tag) != std::string_view::npos; });
}

/// As when it was copied from a page or a test.
bool has_line_before_json(std::string_view text) {
    const bool has_line = text.starts_with("```") || text.starts_with("//");
    while (text.starts_with("```") || text.starts_with("//"))
        text = trimmed(text.substr(std::min(text.find_first_of("\r\n"), text.size())));
    return has_line && (text.starts_with('{') || text.starts_with('['));
}

} // namespace

std::optional<std::string> explain_not_a_model(const Source& source) {
    if (std::optional<std::string> format = explain_other_format(source); format || !source.file())
        return format;
    if (source.head().empty())
        return "is empty; the download or export that wrote it did not finish";
    if (source.head().substr(0, kStart).find_first_not_of('\0') == std::string_view::npos)
        return "starts with nothing but zeros; the download that reserved it may not have finished";
    if (source.has_signature("\x1f\x8b"))
        return "is compressed with gzip; unpack it first";
    const std::string text = lowercase(source.text().substr(0, kStart));
    if (text.starts_with("version https://git-lfs") || text.starts_with("version https://hawser"))
        return "is a Git LFS pointer, not the model; run \"git lfs pull\" in its repository";
    if (is_web_page(text))
        return "is an HTML web page, not a model; download the file from the page's \"raw\" or \"download\" link";
    if (has_line_before_json(source.text("`").empty() ? source.text("/") : source.text("`")))
        return "has a comment or a Markdown fence before its JSON, which JSON does not allow; remove those lines";
    return std::nullopt;
}

} // namespace nodeglass
