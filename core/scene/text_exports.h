// A scene as SVG, DOT or geometry JSON. The same scene always gives the same bytes.
#pragma once

#include "core/scene/scene.h"
#include "core/scene/theme.h"

namespace nodeglass {

/// Takes the text a part at a time, so that a large export need not be held whole.
using TextSink = std::function<void(std::string_view)>;

/// Real text and presentation attributes, with no CSS.
void write_svg(const Scene& scene, const Theme& theme, const TextSink& sink);
/// The boxes, frames and edges without their places. An edge that is drawn as stubs is dotted.
void write_dot(const Scene& scene, const Theme& theme, const TextSink& sink);
void write_geometry(const Scene& scene, const TextSink& sink);

/// To a hundredth, whatever the locale.
std::string coordinate_text(double number);
inline constexpr size_t kLongestCoordinate = 32;
/// The same at `start`, where there is room for the longest. Returns its end.
char* write_coordinate(char* start, double number);
/// "#1a2b3c"
std::string colour_text(Colour colour);

} // namespace nodeglass
