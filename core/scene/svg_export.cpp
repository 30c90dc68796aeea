#include "core/base/text.h"
#include "core/scene/painter.h"
#include "core/scene/text_exports.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

namespace nodeglass {
namespace {

std::string xml_escaped(std::string_view text) {
    std::string xml;
    for (const char c : text) {
        switch (c) {
        case '&': xml += "&amp;"; break;
        case '<': xml += "&lt;"; break;
        case '>': xml += "&gt;"; break;
        default: xml += c;
        }
    }
    return xml;
}

std::string attribute(std::string_view name, double number) {
    return cat(' ', name, "=\"", coordinate_text(number), '"');
}

std::string paint_attributes(std::optional<Colour> fill, std::optional<Stroke> stroke) {
    std::string text = cat(" fill=\"", fill ? colour_text(*fill) : "none", '"');
    if (stroke)
        text += cat(" stroke=\"", colour_text(stroke->colour), '"',
                    stroke->width == 1 ? "" : attribute("stroke-width", stroke->width),
                    stroke->dashed ? " stroke-dasharray=\"4 3\"" : "");
    return text;
}

class SvgSurface : public Surface {
public:
    explicit SvgSurface(const TextSink& sink) : sink_(sink) {}

    void rectangle(const Rect& rect, double radius, std::optional<Colour> fill,
                   std::optional<Stroke> stroke) override {
        sink_(cat("<rect", attribute("x", rect.x), attribute("y", rect.y), attribute("width", rect.w),
                  attribute("height", rect.h), radius > 0 ? attribute("rx", radius) : "",
                  paint_attributes(fill, stroke), "/>\n"));
    }

    void path(std::span<const PathStep> steps, std::optional<Colour> fill, std::optional<Stroke> stroke) override {
        const auto pair = [](Point point) { return cat(coordinate_text(point.x), ' ', coordinate_text(point.y)); };
        std::string data = 'M' + pair(steps[0].to);
        for (const PathStep& step : steps.subspan(1))
            data += step.controls
                        ? cat('C', pair(step.controls->first), ' ', pair(step.controls->second), ' ', pair(step.to))
                        : 'L' + pair(step.to);
        sink_(cat("<path d=\"", data, '"', paint_attributes(fill, stroke), "/>\n"));
    }

    void text(Point at, std::string_view text, Font font, Colour colour, Anchor anchor) override {
        constexpr std::array<const char*, 3> kAnchors = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
        sink_(cat("<text", attribute("x", at.x), attribute("y", at.y), attribute("font-size", font_size(font)),
                  is_bold(font) ? " font-weight=\"600\"" : "", kAnchors[size_t(anchor)],
                  paint_attributes(colour, std::nullopt), '>', xml_escaped(text), "</text>\n"));
    }

    void begin_group(std::string_view name) override {
        sink_(cat("<g><title>", xml_escaped(printable(name)), "</title>\n"));
    }
    void end_group() override { sink_("</g>\n"); }

private:
    const TextSink& sink_;
};

} // namespace

char* write_coordinate(char* start, double number) {
    // Formatting it as a real number would be a third of the time of a large export.
    const auto hundredths = uint64_t(std::llrint(std::abs(number) * 100));
    char* end = start;
    if (number < 0 && hundredths > 0)
        *end++ = '-';
    end = std::to_chars(end, start + kLongestCoordinate - 3, hundredths / 100).ptr;
    if (hundredths % 100 != 0) {
        *end++ = '.';
        *end++ = char('0' + hundredths / 10 % 10);
    }
    if (hundredths % 10 != 0)
        *end++ = char('0' + hundredths % 10);
    return end;
}

std::string coordinate_text(double number) {
    std::array<char, kLongestCoordinate> text{};
    return {text.data(), write_coordinate(text.data(), number)};
}

std::string colour_text(Colour colour) {
    return fmt::format("#{:06x}", colour.rgb);
}

void write_svg(const Scene& scene, const Theme& theme, const TextSink& sink) {
    const Point size = scene.layout.size;
    sink(cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\"",
             attribute("width", size.x), attribute("height", size.y), " viewBox=\"0 0 ", coordinate_text(size.x),
             ' ', coordinate_text(size.y), "\" font-family=\"", kFontFamily,
             ", Helvetica, Arial, sans-serif\" xml:space=\"preserve\">\n<title>",
             xml_escaped(printable(scene.title)), "</title>\n"));
    SvgSurface surface(sink);
    if (!scene.spec.figure.is_transparent)
        surface.rectangle(scene.bounds(), 0, theme.background, std::nullopt);
    ScenePainter(scene, theme, surface).paint(scene.bounds());
    sink("</svg>\n");
}

} // namespace nodeglass
