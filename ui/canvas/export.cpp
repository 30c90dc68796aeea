#include "ui/canvas/export.h"

#include "core/base/error.h"
#include "core/io/atomic_file.h"
#include "core/scene/painter.h"
#include "ui/canvas/painter_surface.h"
#include "ui/widgets/qt_bridge.h"

#include <cmath>

namespace nodeglass {

QImage render_image(const Scene& scene, const ExportOptions& options, std::string& notice) {
    const Point size = scene.layout.size;
    const double scale = std::min({options.scale, kLongestImageSide / std::max(size.x, size.y),
                                   std::sqrt(kMostImagePixels / (size.x * size.y))});
    const auto pixels = [scale](double points) {
        return std::clamp(int(std::ceil(points * scale)), 1, kLongestImageSide);
    };
    const bool is_transparent = scene.spec.figure.is_transparent;
    QImage image(pixels(size.x), pixels(size.y),
                 is_transparent ? QImage::Format_ARGB32_Premultiplied : QImage::Format_RGB32);
    if (image.isNull())
        throw std::bad_alloc();
    if (scale < options.scale)
        notice = cat("the picture is scaled down to ", int(100 * scale / options.scale), "% (", image.width(), "×",
                     image.height(), " pixels), since a PNG is limited to ", group_digits(kLongestImageSide),
                     " pixels a side and ", format_count(uint64_t(kMostImagePixels)),
                     " in all; SVG and PDF keep every detail");
    // A fixed resolution, or the bytes would depend on the screen.
    constexpr int kDotsPerMeter = 3780;
    image.setDotsPerMeterX(kDotsPerMeter);
    image.setDotsPerMeterY(kDotsPerMeter);
    image.fill(is_transparent ? QColor(Qt::transparent) : to_qt(options.theme.background));
    QPainter painter(&image);
    PainterSurface surface(painter, {}, scale);
    ScenePainter(scene, options.theme, surface, scale).paint(scene.bounds());
    return image;
}

std::string export_scene(const Scene& scene, const std::string& path, const ExportOptions& options,
                         const Progress& progress) {
    std::string notice;
    const ExportFormat format = export_format_of(path);
    if (const std::optional<TextForm> form = text_form_of(format)) {
        save_scene(scene, *form, options.theme, path, progress);
    } else if (format == ExportFormat::Png) {
        save_png(render_image(scene, options, notice), path, progress);
    } else {
        const QByteArray bytes = render_pdf(scene, options.theme, notice, progress);
        progress.check();
        write_file(path, std::string_view(bytes.constData(), size_t(bytes.size())));
    }
    return notice;
}

} // namespace nodeglass
