// A plane of a tensor in colours. Only as many elements are read as there are pixels, so any size is quick.
#include "core/tensor/distribution.h"
#include "ui/plots/tensor_plot.h"
#include "ui/widgets/qt_bridge.h"

#include <QMouseEvent>
#include <QPainter>
#include <QRegularExpression>

#include <cmath>

namespace nodeglass {
namespace {

constexpr size_t kNoAxis = SIZE_MAX;

struct Plane {
    PlaneRequest request;
    std::vector<double> values;
    QImage image;
    /// The magnitude that has the strongest colour.
    double reach = 0;
};

/// Blue below zero and orange above, which all can tell apart. What is not finite is black.
QRgb colour_of(double value, double reach) {
    constexpr Colour kZero{0xF7F7F7};
    const double share = reach > 0 ? std::min(1.0, std::abs(value) / reach) : 0;
    return to_qt(std::isfinite(value) ? kZero.towards({value < 0 ? 0x0B559FU : 0xC44A00U}, share) : Colour{0})
        .rgb();
}

Plane read_picture_plane(const Tensor& tensor, const PlaneRequest& request, double reach,
                         const Progress& progress) {
    const auto columns = int(request.columns.samples);
    Plane plane{request, read_plane(tensor, request, progress),
                QImage(columns, int(request.rows.samples), QImage::Format_RGB32), reach};
    for (const double value : plane.values)
        plane.reach = std::max(plane.reach, std::isfinite(value) ? std::abs(value) : 0);
    for (int at = 0; at < int(plane.values.size()); ++at)
        plane.image.setPixel(at % columns, at / columns, colour_of(plane.values[size_t(at)], plane.reach));
    return plane;
}

class HeatMap : public TensorPlot {
public:
    explicit HeatMap(Workspace& workspace) : TensorPlot("Heat map", workspace) {
        setFocusPolicy(Qt::StrongFocus);
        setToolTip("The wheel or + and − zoom, a drag or the arrows pan, and a double-click shows all");
    }

    QString choice() const override { return to_qt(index_text(":", ":")); }
    QString choice_help() const override {
        return "As in NumPy: a colon for each of the two axes that are shown, and an index for every other";
    }

private:
    std::string index_text(const std::string& row, const std::string& column) const {
        std::vector<std::string> parts(position_.size());
        for (size_t axis = 0; axis < parts.size(); ++axis)
            parts[axis] = axis == row_axis_ ? row : axis == column_axis_ ? column : cat(position_[axis]);
        return join(parts, ", ");
    }

    void show_axes(const Tensor& tensor, const std::vector<size_t>& axes) {
        row_axis_ = axes.size() > 1 ? axes[0] : kNoAxis;
        column_axis_ = axes.empty() ? kNoAxis : axes[std::min<size_t>(1, axes.size() - 1)];
        const auto size = [&tensor](size_t axis) { return axis == kNoAxis ? 1.0 : double(tensor.shape()[axis]); };
        seen_ = whole_ = {0, 0, size(column_axis_), size(row_axis_)};
        plane_.reach = 0;
    }

    void reset(const Tensor& tensor) override {
        std::vector<size_t> axes;
        for (size_t axis = 0; axis < tensor.shape().size(); ++axis)
            if (tensor.shape()[axis] > 1)
                axes.push_back(axis);
        position_.assign(tensor.shape().size(), 0);
        show_axes(tensor, axes);
    }

    bool take_choice(const Tensor& tensor, const QString& text) override {
        const QStringList parts = text.split(QRegularExpression(R"([\s,\[\]]+)"), Qt::SkipEmptyParts);
        std::vector<int64_t> position(tensor.shape().size());
        std::vector<size_t> axes;
        for (size_t axis = 0; axis < position.size(); ++axis) {
            const int64_t size = tensor.shape()[axis];
            const QString part = parts.value(qsizetype(axis), ":");
            if (const std::optional<int64_t> index = number_in(part, -size, size - 1))
                position[axis] = (*index + size) % size;
            else if (part == ":")
                axes.push_back(axis);
            else
                return false;
        }
        if (axes.size() > 2 || parts.size() > std::ssize(position))
            return false;
        position_ = position;
        show_axes(tensor, axes);
        return true;
    }

    void compute(const Tensor& tensor) override {
        const auto side = [](size_t axis, double from, double to, double limit, double pixels) {
            const auto first = int64_t(std::max(0.0, from));
            const int64_t count = std::max<int64_t>(1, int64_t(std::ceil(std::min(to, limit))) - first);
            return PlaneRequest::Side{axis, first, count, std::min(count, int64_t(pixels))};
        };
        const PlaneRequest request{side(row_axis_, seen_.top(), seen_.bottom(), whole_.height(), area().height()),
                                   side(column_axis_, seen_.left(), seen_.right(), whole_.width(), area().width()),
                                   position_};
        job_.start(
            "Reading a slice",
            [tensor, request, reach = plane_.reach](const Progress& progress) {
                return read_picture_plane(tensor, request, reach, progress);
            },
            [this](Plane plane) {
                plane_ = std::move(plane);
                show_result();
            });
    }

    QPointF to_elements(QPointF pixel) const {
        const QRectF plot = area();
        return {seen_.left() + (pixel.x() - plot.left()) / plot.width() * seen_.width(),
                seen_.top() + (pixel.y() - plot.top()) / plot.height() * seen_.height()};
    }

    QString paint(QPainter& painter, std::optional<QPointF> mouse) override {
        const QRectF plot = area();
        const PlaneRequest::Side& rows = plane_.request.rows;
        const PlaneRequest::Side& columns = plane_.request.columns;
        const QSizeF cell(plot.width() / seen_.width(), plot.height() / seen_.height());
        painter.setClipRect(plot);
        painter.drawImage(QRectF(plot.left() + (double(columns.first) - seen_.left()) * cell.width(),
                                 plot.top() + (double(rows.first) - seen_.top()) * cell.height(),
                                 double(columns.count) * cell.width(), double(rows.count) * cell.height()),
                          plane_.image);
        painter.setClipping(false);
        const std::string reach = format_number(plane_.reach, 3);
        label_ends(painter, cat("blue −", reach, ", orange ", reach),
                   rows.samples < rows.count || columns.samples < columns.count ? "sampled; zoom in for all" : "");
        if (!mouse) {
            const auto range = [](const PlaneRequest::Side& side) {
                return cat(side.first, ':', side.first + side.count);
            };
            return to_qt(cat('[', index_text(range(rows), range(columns)), ']'));
        }
        const auto sample = [](const PlaneRequest::Side& side, double at) {
            return std::clamp<int64_t>(
                int64_t((at - double(side.first)) / double(side.count) * double(side.samples)), 0,
                side.samples - 1);
        };
        const int64_t row = sample(rows, to_elements(*mouse).y());
        const int64_t column = sample(columns, to_elements(*mouse).x());
        return to_qt(cat('[', index_text(cat(rows.position(row)), cat(columns.position(column))),
                         "] = ", format_number(plane_.values[size_t(row * columns.samples + column)], 6)));
    }

    void look_at(QRectF part) {
        part.moveTo(std::clamp(part.left(), 0.0, whole_.width() - part.width()),
                    std::clamp(part.top(), 0.0, whole_.height() - part.height()));
        seen_ = part;
        if (const std::optional<Tensor> shown = tensor())
            compute(*shown);
        update();
    }

    void zoom(double factor, QPointF pixel) {
        static constexpr double kFewest = 4;
        const auto length = [factor](double seen, double whole) {
            return std::min(whole, std::max(kFewest, seen / factor));
        };
        const QSizeF size(length(seen_.width(), whole_.width()), length(seen_.height(), whole_.height()));
        const QPointF fixed = to_elements(pixel);
        look_at({fixed - QPointF((fixed.x() - seen_.left()) * size.width() / seen_.width(),
                                 (fixed.y() - seen_.top()) * size.height() / seen_.height()),
                 size});
    }

    void wheelEvent(QWheelEvent* event) override {
        zoom(std::pow(kZoomStep, event->angleDelta().y() / 120.0), event->position());
    }
    void mousePressEvent(QMouseEvent* event) override { held_ = to_elements(event->position()); }
    void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { look_at(whole_); }
    void resizeEvent(QResizeEvent* /*event*/) override { look_at(seen_); }

    void mouseMoveEvent(QMouseEvent* event) override {
        if (event->buttons() != Qt::NoButton)
            look_at(seen_.translated(held_ - to_elements(event->position())));
        TensorPlot::mouseMoveEvent(event);
    }

    void keyPressEvent(QKeyEvent* event) override {
        const int key = event->key();
        const auto way = [key](Qt::Key back, Qt::Key on) { return key == back ? -0.25 : key == on ? 0.25 : 0; };
        if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus)
            zoom(key == Qt::Key_Minus ? 1 / kZoomStep : kZoomStep, area().center());
        else if (key >= Qt::Key_Left && key <= Qt::Key_Down)
            look_at(seen_.translated(way(Qt::Key_Left, Qt::Key_Right) * seen_.width(),
                                     way(Qt::Key_Up, Qt::Key_Down) * seen_.height()));
        else
            event->ignore();
    }

    static constexpr double kZoomStep = 1.4;

    size_t row_axis_ = kNoAxis;
    size_t column_axis_ = kNoAxis;
    std::vector<int64_t> position_;
    /// In elements.
    QRectF whole_{0, 0, 1, 1};
    QRectF seen_ = whole_;
    QPointF held_;
    Plane plane_;
};

} // namespace

TensorPlot* make_heat_map(Workspace& workspace) {
    return new HeatMap(workspace);
}

} // namespace nodeglass
