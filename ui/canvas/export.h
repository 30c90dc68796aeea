// Writing a scene to a file. PNG and PDF need a QGuiApplication, but no display, and work on any thread.
#pragma once

#include "core/report/scene_files.h"
#include "core/scene/scene.h"
#include "core/scene/theme.h"

#include <QImage>

namespace nodeglass {

struct ExportOptions {
    Theme theme = light_theme();
    /// A PNG's pixels to the point, where its limits allow.
    double scale = 2;
};

/// Writes all of the file or none of it. Returns what the user should know, such as a reduced scale; usually
/// nothing.
std::string export_scene(const Scene& scene, const std::string& path, const ExportOptions& options,
                         const Progress& progress = {});

inline constexpr int kLongestImageSide = 32000;
inline constexpr double kMostImagePixels = 100e6;
/// A PDF page can be no larger, in points.
inline constexpr double kLongestPageSide = 14400;

void save_png(const QImage& image, const std::string& path, const Progress& progress = {});

/// Both set `notice` where a limit has changed the result.
QImage render_image(const Scene& scene, const ExportOptions& options, std::string& notice);
QByteArray render_pdf(const Scene& scene, const Theme& theme, std::string& notice, const Progress& progress);

} // namespace nodeglass
