#include "ui/widgets/appearance.h"

#include "core/scene/text_metrics.h"
#include "ui/widgets/qt_bridge.h"
#include "ui/widgets/style.h"

#include <QApplication>
#include <QPalette>
#include <QToolTip>

namespace nodeglass {

Appearance::Appearance(std::optional<bool> dark) {
    constexpr int kHalfLight = 128;
    const Settings settings;
    wheel_scrolls_ = settings.value("wheel_scrolls").toBool();
    has_minimap_ = settings.value("minimap", true).toBool();
    const bool desktop_is_dark = QApplication::palette().window().color().lightness() < kHalfLight;
    QApplication::setStyle(new Style);
    QFont font = QApplication::font();
    font.setFamilies({to_qt(kFontFamily), font.family()});
    font.setStyleStrategy(QFont::PreferNoShaping);
    QApplication::setFont(font);
    apply(dark.value_or(settings.value("dark", desktop_is_dark).toBool()));
}

void Appearance::set_dark(bool dark) {
    Settings::store("dark", dark);
    apply(dark);
}

void Appearance::set_wheel_scrolls(bool scrolls) {
    Settings::store("wheel_scrolls", scrolls);
    wheel_scrolls_ = scrolls;
}

void Appearance::set_minimap(bool is_shown) {
    Settings::store("minimap", is_shown);
    has_minimap_ = is_shown;
    Q_EMIT changed();
}

void Appearance::apply(bool dark) {
    theme_ = dark ? dark_theme() : light_theme();
    const QColor window = to_qt(dark ? theme_.card : theme_.background.towards(theme_.line, 0.07));
    const QColor base = to_qt(dark ? theme_.background.towards(theme_.card, 0.4) : theme_.card);
    QPalette palette(to_qt(dark ? theme_.card.towards(theme_.line, 0.12) : theme_.background), window);
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                                           QPalette::ToolTipText, QPalette::HighlightedText}) {
        palette.setColor(role, to_qt(theme_.text));
        palette.setColor(QPalette::Disabled, role, to_qt(theme_.muted.towards(theme_.background, 0.45)));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::Disabled, QPalette::Base, window);
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::AlternateBase, to_qt(theme_.frame_fill(1)));
    palette.setColor(QPalette::Highlight, to_qt(theme_.accent.towards(theme_.background, dark ? 0.62 : 0.76)));
    palette.setColor(QPalette::Link, to_qt(theme_.accent));
    palette.setColor(QPalette::PlaceholderText, to_qt(theme_.muted));
    // Item models take the colours of their tones from the palette, which has no roles of its own for these.
    palette.setColor(QPalette::BrightText, to_qt(theme_.error));
    palette.setColor(QPalette::LinkVisited, to_qt(theme_.warning));
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
    Q_EMIT changed();
}

} // namespace nodeglass
