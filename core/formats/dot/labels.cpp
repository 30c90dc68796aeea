// The text of DOT's three kinds of label.
#include "core/base/text.h"
#include "core/codec/drawn_graphs.h"
#include "core/formats/dot/dot.h"

#include <algorithm>
#include <charconv>

namespace nodeglass::dot {
namespace {

/// "amp", "#38" or "#x26". 0 for any other.
char32_t character_named(std::string_view name) {
    static const std::map<std::string_view, char32_t> named{{"amp", U'&'},   {"lt", U'<'},    {"gt", U'>'},
                                                            {"quot", U'"'},  {"apos", U'\''}, {"nbsp", U' '},
                                                            {"times", U'×'}, {"rarr", U'→'}};
    if (const auto found = named.find(name); found != named.end())
        return found->second;
    if (!name.starts_with('#'))
        return 0;
    const bool is_hex = name.starts_with("#x");
    name.remove_prefix(is_hex ? 2 : 1);
    uint32_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number, is_hex ? 16 : 10);
    return number < kInvalidCharacter ? number : 0;
}

std::string without_entities(std::string_view text) {
    constexpr size_t kLongestEntity = 10;
    std::string plain;
    for (size_t at = 0; at < text.size(); ++at) {
        const size_t length = text[at] == '&' ? text.substr(at, kLongestEntity).find(';') : std::string_view::npos;
        const char32_t character =
            length == std::string_view::npos ? 0 : character_named(text.substr(at + 1, length - 1));
        if (character == 0) {
            plain += text[at];
        } else {
            append_utf8(plain, character);
            at += length;
        }
    }
    return plain;
}

/// A break or the end of a cell ends a line, except after a colon, where the next cell has the value.
std::string text_of_html(std::string_view html) {
    std::string text;
    for (size_t at = 0; at < html.size(); ++at) {
        if (html[at] != '<') {
            const bool is_blank = trimmed(html.substr(at, 1)).empty();
            if (!is_blank || !text.ends_with(' '))
                text += is_blank ? ' ' : html[at];
            continue;
        }
        const size_t end = std::min(html.find('>', at), html.size());
        const std::string tag = lowercase(html.substr(at + 1, std::min<size_t>(3, end - at - 1)));
        if (tag == "/td" && (text.ends_with(':') || text.ends_with(": ")))
            text += text.ends_with(' ') ? "" : " ";
        else if (tag.starts_with("br") || tag == "/td" || tag == "/tr")
            text += '\n';
        at = end;
    }
    return text;
}

std::string text_of_plain(std::string_view label, bool is_record, std::string_view own_name) {
    std::string text;
    for (size_t at = 0; at < label.size(); ++at) {
        const char c = label[at];
        if (c == '\\' && at + 1 < label.size()) {
            const char escaped = label[++at];
            if (escaped == 'N' && text.size() < label.size() + own_name.size())
                text += own_name;
            else
                text += escaped == 'n' || escaped == 'l' || escaped == 'r' ? '\n' : escaped;
        } else if (is_record && c == '<') {
            at = std::min(label.find('>', at), label.size());
        } else {
            text += is_record && (c == '|' || c == '{' || c == '}') ? '\n' : c;
        }
    }
    return text;
}

} // namespace

std::vector<std::string> lines_of(const DotAttribute& label, bool is_record, std::string_view own_name) {
    const std::string text =
        label.is_html ? text_of_html(label.value) : text_of_plain(label.value, is_record, own_name);
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n'))
        if (const std::string plain = without_entities(line); !trimmed(plain).empty())
            lines.emplace_back(trimmed(plain));
    return lines;
}

Type type_in(const std::vector<std::string>& lines) {
    for (size_t at = 1; at < lines.size(); ++at) {
        std::string_view line = lines[at];
        if (lowercase(line).starts_with("output") && line.find(':') != std::string_view::npos)
            line = trimmed(line.substr(line.find(':') + 1));
        // XLA puts the layout after the shape.
        line = line.substr(0, line.find('{'));
        const Type type = type_of_text(line);
        const bool is_bare =
            (line.starts_with('(') || line.starts_with('[')) && line.find(',') != std::string_view::npos;
        const auto is_size = [](const Dim& dim) { return dim.symbol().empty(); };
        if (type.shape && (type.dtype != DType::Unknown || (is_bare && std::ranges::all_of(*type.shape, is_size))))
            return type;
    }
    return {};
}

} // namespace nodeglass::dot
