// Qt's writer tries five filters on each row. For a drawing, no filter is three times as quick, and smaller.
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/atomic_file.h"
#include "ui/canvas/export.h"

#include <png.h>

namespace nodeglass {
namespace {

struct PngEncoder {
    ~PngEncoder() { png_destroy_write_struct(&png, &info); }

    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    QImage strip;
    std::string bytes;
};

void append_encoded(png_structp png, png_bytep bytes, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), size);
}

/// A strip at a time, since a converted copy of the whole would double the memory.
void convert_strip(const QImage& image, int first_row, QImage& strip) {
    constexpr int kRows = 32;
    strip = image.copy(0, first_row, image.width(), std::min(kRows, image.height() - first_row));
    strip.convertTo(image.hasAlphaChannel() ? QImage::Format_RGBA8888 : QImage::Format_RGB888);
    if (strip.isNull())
        throw std::bad_alloc();
}

/// libpng leaves by longjmp() on an error, so nothing here may have a destructor.
bool encode(const QImage& image, PngEncoder& encoder, const Progress& progress) {
    constexpr int kQuickCompression = 2;
    png_structp png = encoder.png;
    if (setjmp(png_jmpbuf(png)) != 0)
        return false;
    png_set_write_fn(png, &encoder.bytes, append_encoded, [](png_structp) {});
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_compression_level(png, kQuickCompression);
    png_set_IHDR(png, encoder.info, image.width(), image.height(), 8,
                 image.hasAlphaChannel() ? PNG_COLOR_TYPE_RGB_ALPHA : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_pHYs(png, encoder.info, image.dotsPerMeterX(), image.dotsPerMeterY(), PNG_RESOLUTION_METER);
    png_write_info(png, encoder.info);
    for (int done = 0; done < image.height(); done += encoder.strip.height()) {
        progress.check();
        convert_strip(image, done, encoder.strip);
        for (int row = 0; row < encoder.strip.height(); ++row)
            png_write_row(png, encoder.strip.constScanLine(row));
    }
    png_write_end(png, nullptr);
    return true;
}

} // namespace

void save_png(const QImage& image, const std::string& path, const Progress& progress) {
    PngEncoder encoder;
    if (image.isNull() || !encoder.info || !encode(image, encoder, progress))
        throw FileError(cat(printable(path), ": the picture cannot be encoded"));
    write_file(path, encoder.bytes);
}

} // namespace nodeglass
