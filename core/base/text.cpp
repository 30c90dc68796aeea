#include "core/base/text.h"

#include <fmt/format.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>

namespace nodeglass {
namespace {

/// Characters that break a line, reorder the text around them, or are not allowed in XML.
bool is_disruptive(char32_t c) {
    return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

/// Where the character that ends at `end` starts.
size_t start_of_previous(std::string_view text, size_t end) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    for (size_t start = end - std::min<size_t>(end, U8_MAX_LENGTH); start < end; ++start) {
        size_t next = start;
        U8_FWD_1(bytes, next, end);
        if (next == end)
            return start;
    }
    return 0;
}

/// fmt would write 1e+05 in full, and saved files hold this form.
template <class Number>
std::string shortest(Number number) {
    std::array<char, 64> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
}

std::string scaled(double number, double step, std::span<const char* const> units) {
    size_t unit = 0;
    for (; number >= 999.5 && unit + 1 < units.size(); ++unit)
        number /= step;
    return cat(format_number(number, 3), units[unit]);
}

size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), size_t(0));
    for (const char c : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.size(); ++j) {
            const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string TextPart::joined(std::initializer_list<TextPart> parts) {
    constexpr size_t kLongestNumber = 20;
    size_t most = 0;
    for (const TextPart& part : parts)
        most += part.kind_ == Kind::Text ? part.number_ : kLongestNumber;
    // It holds most results on the stack, until their length is known.
    fmt::memory_buffer text;
    text.resize(most);
    char* end = text.data();
    for (const TextPart& part : parts) {
        switch (part.kind_) {
        case Kind::Text: end = std::copy_n(part.text_, part.number_, end); break;
        case Kind::Character: *end++ = char(part.number_); break;
        case Kind::Signed: end = std::to_chars(end, text.end(), int64_t(part.number_)).ptr; break;
        case Kind::Unsigned: end = std::to_chars(end, text.end(), part.number_).ptr; break;
        }
    }
    return {text.data(), end};
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
    return join(items, separator, [](const std::string& item) { return std::string_view(item); });
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kSpaces = " \t\r\n";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpaces)));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::string lowercase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z')
            c = char(c - 'A' + 'a');
    return lower;
}

char32_t next_character(std::string_view text, size_t& at) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    size_t end = at;
    UChar32 c = 0;
    U8_NEXT(bytes, end, text.size(), c);
    at = c < 0 ? at + 1 : end;
    return c < 0 ? kInvalidCharacter : char32_t(c);
}

void append_utf8(std::string& text, char32_t c) {
    constexpr char32_t kReplacement = 0xfffd;
    std::array<char, U8_MAX_LENGTH> bytes{};
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, c < kInvalidCharacter ? c : kReplacement);
    text.append(bytes.data(), size);
}

bool is_utf8(std::string_view text) {
    // Nearly all text is ASCII, which is passed eight bytes at a time.
    constexpr uint64_t kHighBits = 0x8080808080808080;
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
        std::memcpy(&word, text.data() + at, sizeof word);
        if ((word & kHighBits) != 0)
            break;
    }
    while (at < text.size())
        if (next_character(text, at) == kInvalidCharacter)
            return false;
    return true;
}

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
        return std::string(text);
    std::string out;
    out.reserve(text.size());
    for (size_t at = 0; at < text.size();) {
        const size_t start = at;
        const char32_t c = next_character(text, at);
        if (c >= 0x20 && c < 0x7f)
            out += char(c);
        else if (c == '\n' || c == '\t' || c == '\r')
            out += c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r";
        else if (c == kInvalidCharacter)
            out += fmt::format("\\x{:02x}", uint8_t(text[start]));
        else if (c < 0xa0)
            out += fmt::format("\\x{:02x}", uint32_t(c));
        else if (is_disruptive(c))
            out += fmt::format("\\u{:04x}", uint32_t(c));
        else
            out += text.substr(start, at - start);
    }
    return out;
}

std::string quote(std::string_view name) {
    return cat('"', printable(elide(name, 300)), '"');
}

std::string elide(std::string_view text, size_t characters) {
    if (text.size() <= characters)
        return std::string(text);
    size_t head = 0;
    for (size_t kept = 0; kept < (characters - 1) / 2 && head < text.size(); ++kept)
        next_character(text, head);
    size_t tail = text.size();
    for (size_t kept = 0; kept < characters / 2 && tail > head; ++kept)
        tail = start_of_previous(text, tail);
    size_t after_one = head;
    if (head < tail)
        next_character(text, after_one);
    return after_one >= tail ? std::string(text) : cat(text.substr(0, head), "…", text.substr(tail));
}

std::string group_digits(uint64_t number) {
    return fmt::format("{}", fmt::group_digits(number));
}

std::string count_of(uint64_t number, std::string_view noun) {
    return cat(group_digits(number), ' ', noun, number == 1 ? "" : "s");
}

std::string format_count(uint64_t number) {
    static constexpr std::array kUnits = {"", " K", " M", " B", " T"};
    return scaled(double(number), 1000, kUnits);
}

std::string format_bytes(uint64_t bytes) {
    static constexpr std::array kUnits = {" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
    return scaled(double(bytes), 1024, kUnits);
}

std::string format_number(double number) {
    if (std::isnan(number))
        return "nan";
    const bool is_float = std::abs(number) <= std::numeric_limits<float>::max() && double(float(number)) == number;
    return is_float ? shortest(float(number)) : shortest(number);
}

std::string format_number(double number, int digits) {
    return std::isnan(number) ? "nan" : fmt::format("{:.{}g}", number, digits);
}

std::string suggest_names(std::string_view wanted, const std::vector<std::string_view>& names) {
    constexpr size_t kCompared = 120; // The end of a long name is the part that tells names apart.
    const auto tail = [](std::string_view name) {
        return lowercase(name.substr(name.size() - std::min(name.size(), size_t{kCompared})));
    };
    const std::string target = tail(wanted);
    std::vector<std::pair<size_t, std::string_view>> scored;
    for (const std::string_view name : names) {
        const std::string candidate = tail(name);
        const bool contains = candidate.find(target) != std::string::npos;
        scored.emplace_back(contains ? candidate.size() - target.size() : 16 * edit_distance(target, candidate),
                            name);
    }
    const size_t kept = std::min<size_t>(3, scored.size());
    std::partial_sort(scored.begin(), scored.begin() + ptrdiff_t(kept), scored.end());
    scored.resize(kept);
    if (scored.empty())
        return {};
    return "; nearest: " + join(scored, ", ", [](const auto& entry) { return quote(entry.second); });
}

} // namespace nodeglass
