#include "ui/widgets/icons.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPainterPath>
#include <QPalette>
#include <QPixmapCache>
#include <QTextStream>

#include <map>

namespace nodeglass {
namespace {

/// On a grid of 16. M, L, Q and Z are as in SVG; O is a circle by its centre and radius, and R a rounded rectangle.
const std::map<std::string_view, const char*>& outlines() {
    static const std::map<std::string_view, const char*> all = {
        {"add", "M 8 3 L 8 13 M 3 8 L 13 8"},
        {"back", "M 13 8 L 3 8 M 7 4 L 3 8 L 7 12"},
        {"bookmark", "M 4 2 L 12 2 L 12 14 L 8 10.5 L 4 14 Z"},
        {"close", "M 4 4 L 12 12 M 12 4 L 4 12"},
        {"compare", "R 1.5 3 5 10 R 9.5 3 5 10 M 3.5 8 L 4.5 8 M 11.5 8 L 12.5 8"},
        {"copy", "R 5.5 5.5 8 8 M 2.5 10 L 2.5 2.5 L 10 2.5"},
        {"cut", "O 4.5 12 2 O 11.5 12 2 M 5.7 10.3 L 12 2 M 10.3 10.3 L 4 2"},
        {"error", "O 8 8 6 M 5.8 5.8 L 10.2 10.2 M 10.2 5.8 L 5.8 10.2"},
        {"export", "M 8 10 L 8 2 M 5 5 L 8 2 L 11 5 M 3 9 L 3 14 L 13 14 L 13 9"},
        {"fit", "M 2 6 L 2 2 L 6 2 M 10 2 L 14 2 L 14 6 M 14 10 L 14 14 L 10 14 M 6 14 L 2 14 L 2 10"},
        {"focus", "O 8 8 2 O 8 8 6"},
        {"fold", "M 4.5 2.5 L 8 6 L 11.5 2.5 M 4.5 13.5 L 8 10 L 11.5 13.5"},
        {"forward", "M 3 8 L 13 8 M 9 4 L 13 8 L 9 12"},
        {"help", "O 8 8 6 M 6.2 6.4 Q 6.4 4.8 8 4.8 Q 9.8 4.8 9.8 6.3 Q 9.8 7.3 8 8.2 L 8 8.9 M 8 11.2 L 8 11.3"},
        {"hide", "M 1.5 8 Q 8 0 14.5 8 Q 8 16 1.5 8 M 3 13.5 L 13 2.5"},
        {"input", "M 8 2 L 8 10 M 5 7 L 8 10 L 11 7 M 3 13.5 L 13 13.5"},
        {"keys", "R 1.5 4 13 8 M 4.5 6.8 L 4.6 6.8 M 8 6.8 L 8.1 6.8 M 11.4 6.8 L 11.5 6.8 M 5.5 9.5 L 10.5 9.5"},
        {"new", "M 3.5 2 L 9.5 2 L 12.5 5 L 12.5 14 L 3.5 14 Z M 9.5 2 L 9.5 5 L 12.5 5"},
        {"open", "M 2 13 L 2 3 L 6 3 L 7.5 5 L 13 5 L 13 7 M 2 13 L 4.5 7 L 15 7 L 12.5 13 Z"},
        {"operator", "R 2.5 5 11 6"},
        {"output", "M 8 6 L 8 14 M 5 11 L 8 14 L 11 11 M 3 2.5 L 13 2.5"},
        {"overview", "R 5 2 6 4 R 1.5 10 5 4 R 9.5 10 5 4 M 7 6 L 4 10 M 9 6 L 12 10"},
        {"panels", "R 1.5 3 13 10 M 5 3 L 5 13 M 11 3 L 11 13"},
        {"paste", "M 5.5 3.5 L 3 3.5 L 3 14 L 13 14 L 13 3.5 L 10.5 3.5 R 5.5 2 5 3"},
        {"pin", "M 5 2.5 L 11 2.5 M 6 2.5 L 6 7 L 4 9.5 L 12 9.5 L 10 7 L 10 2.5 M 8 9.5 L 8 14"},
        {"redo", "M 10 3 L 13 6 L 10 9 M 13 6 L 6 6 Q 2.5 6 2.5 9.5 Q 2.5 13 6 13 L 10 13"},
        {"reload", "M 13 9 Q 12.5 13 8 13 Q 3 13 3 8 Q 3 3 8 3 Q 11 3 13 6 M 13 2.5 L 13 6 L 9.5 6"},
        {"remove", "M 2.5 4.5 L 13.5 4.5 M 6 4.5 L 6 2 L 10 2 L 10 4.5 M 4 4.5 L 4.7 14 L 11.3 14 L 12 4.5"},
        {"rename", "M 2.5 13.5 L 3 10.5 L 11 2.5 L 13.5 5 L 5.5 13 Z"},
        {"run", "M 4.5 2.5 L 13 8 L 4.5 13.5 Z"},
        {"save",
         "M 2.5 2.5 L 11 2.5 L 13.5 5 L 13.5 13.5 L 2.5 13.5 Z M 5 2.5 L 5 6 L 10 6 M 5 13.5 L 5 9.5 L 11 9.5 "
         "L 11 13.5"},
        {"scope", "R 2.5 3 11 10 M 2.5 6.5 L 13.5 6.5"},
        {"search", "O 7 7 4.5 M 10.3 10.3 L 14 14"},
        {"simplify", "M 2 3 L 14 3 L 9.5 8.5 L 9.5 13.5 L 6.5 12 L 6.5 8.5 Z"},
        {"stack", "R 2.5 2.5 11 6 M 2.5 11 L 13.5 11 M 2.5 13.5 L 13.5 13.5"},
        {"undo", "M 6 3 L 3 6 L 6 9 M 3 6 L 10 6 Q 13.5 6 13.5 9.5 Q 13.5 13 10 13 L 6 13"},
        {"unfold", "M 4.5 6 L 8 2.5 L 11.5 6 M 4.5 10 L 8 13.5 L 11.5 10"},
        {"warning", "M 8 2 L 14.5 13.5 L 1.5 13.5 Z M 8 6.5 L 8 9.2 M 8 11.3 L 8 11.4"},
        {"zoom in", "O 7 7 4.5 M 10.3 10.3 L 14 14 M 5 7 L 9 7 M 7 5 L 7 9"},
        {"zoom out", "O 7 7 4.5 M 10.3 10.3 L 14 14 M 5 7 L 9 7"}};
    return all;
}

QPainterPath path_of(const char* outline) {
    constexpr double kCorner = 1.3;
    QTextStream words{QByteArray(outline)};
    const auto number = [&words] {
        double read = 0;
        words >> read;
        return read;
    };
    const auto point = [&number] { return QPointF{number(), number()}; };
    QPainterPath path;
    for (QString command; !(words >> command, command.isEmpty());) {
        const QPointF first = command == "Z" ? QPointF() : point();
        if (command == "M") {
            path.moveTo(first);
        } else if (command == "L") {
            path.lineTo(first);
        } else if (command == "Q") {
            path.quadTo(first, point());
        } else if (command == "O") {
            const double radius = number();
            path.addEllipse(first, radius, radius);
        } else if (command == "R") {
            path.addRoundedRect(QRectF(first, first + point()), kCorner, kCorner);
        } else {
            path.closeSubpath();
        }
    }
    return path;
}

QPixmap stroked(const char* outline, const QColor& colour, QSize size) {
    constexpr double kGrid = 16;
    constexpr double kWeight = 1.25;
    const double scale = std::min(size.width(), size.height()) / kGrid;
    QPixmap picture(size);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(QRectF(picture.rect()).center());
    painter.scale(scale, scale);
    painter.translate(-kGrid / 2, -kGrid / 2);
    painter.strokePath(path_of(outline), QPen(colour, kWeight, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    return picture;
}

class LineIcon : public QIconEngine {
public:
    LineIcon(const char* outline, const QColor& colour) : outline_(outline), colour_(colour) {}

    QIconEngine* clone() const override { return new LineIcon(outline_, colour_); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    /// Kept, since stroking the icons anew would be a quarter of painting the window.
    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QPalette::ColorGroup group = mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active;
        const QColor colour = colour_.isValid() ? colour_ : QGuiApplication::palette().color(group, QPalette::Text);
        const QString key =
            QString::asprintf("icon %p %x %d %d", outline_, colour.rgba(), size.width(), size.height());
        QPixmap picture;
        if (!QPixmapCache::find(key, &picture)) {
            picture = stroked(outline_, colour, size);
            QPixmapCache::insert(key, picture);
        }
        return picture;
    }

private:
    const char* outline_;
    QColor colour_;
};

} // namespace

QIcon icon_named(std::string_view name, const QColor& colour) {
    const auto found = outlines().find(name);
    return found == outlines().end() ? QIcon() : QIcon(new LineIcon(found->second, colour));
}

} // namespace nodeglass
