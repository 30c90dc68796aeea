#include "core/scene/text_metrics.h"

#include "core/base/text.h"

#include <array>

namespace nodeglass {
namespace {

// The advances of Inter's characters from space to tilde, in hundredths of an em.
using Advances = std::array<uint8_t, 95>;
constexpr Advances kRegular = {29, 28, 41, 64, 64, 82, 64, 23, 37, 37, 50, 66, 28, 47, 28, 36, 63, 47, 61,
                               64, 65, 61, 63, 58, 62, 63, 28, 28, 66, 66, 66, 51, 94, 68, 66, 73, 72, 60,
                               59, 75, 75, 27, 55, 66, 57, 89, 76, 77, 64, 77, 64, 64, 65, 75, 68, 95, 65,
                               67, 63, 37, 36, 37, 47, 46, 50, 57, 63, 56, 63, 59, 37, 61, 60, 24, 24, 55,
                               24, 87, 59, 60, 61, 61, 38, 53, 37, 59, 56, 82, 54, 56, 55, 37, 33, 37, 66};
constexpr Advances kSemiBold = {25, 31, 40, 65, 65, 85, 67, 22, 40, 40, 55, 68, 30, 47,  30, 38, 67, 49,  63,
                                66, 67, 64, 65, 59, 65, 65, 30, 30, 68, 68, 68, 55, 100, 73, 66, 75, 73,  61,
                                59, 76, 75, 28, 57, 68, 57, 91, 75, 78, 65, 78, 66, 65,  66, 74, 73, 101, 70,
                                71, 66, 40, 38, 40, 49, 47, 50, 58, 64, 58, 64, 60, 38,  63, 62, 27, 27,  57,
                                27, 90, 61, 61, 63, 63, 40, 55, 38, 61, 58, 84, 57, 58,  57, 40, 36, 40,  68};

int advance(char32_t character, Font font) {
    constexpr char32_t kFirstWide = 0x1100;
    if (character >= ' ' && character <= '~')
        return (is_bold(font) ? kSemiBold : kRegular)[character - ' '];
    switch (character) {
    case U'·': return 30;
    case U'–': return 50;
    case U'×':
    case U'−': return 68;
    case U'…': return 83;
    default: return character < kFirstWide ? 75 : 110;
    }
}

} // namespace

double font_size(Font font) {
    switch (font) {
    case Font::Title: return 13;
    case Font::Body: return 11;
    default: return 10;
    }
}

double text_width(std::string_view text, Font font) {
    long hundredths = 0;
    for (size_t at = 0; at < text.size();) {
        const bool is_ascii = uint8_t(text[at]) < 0x80;
        hundredths += advance(is_ascii ? char32_t(text[at++]) : next_character(text, at), font);
    }
    return double(hundredths) * font_size(font) / 100;
}

std::string fit_text(std::string_view text, Font font, double width) {
    constexpr size_t kLongest = 160;
    std::string fitted = text.size() > kLongest ? printable(elide(text, kLongest)) : printable(text);
    if (text_width(fitted, font) <= width)
        return fitted;
    const std::string whole = fitted;
    for (size_t characters = whole.size(); characters > 1;) {
        const double needed = text_width(fitted, font);
        if (needed <= width)
            break;
        characters = std::min(characters - 1, size_t(double(characters) * width / needed) + 1);
        fitted = elide(whole, characters);
    }
    return fitted;
}

} // namespace nodeglass
