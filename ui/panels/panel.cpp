#include "ui/panels/panel.h"

#include <QScrollArea>

#include <utility>

namespace nodeglass {
namespace {

/// It is never narrower than its content.
class VerticalScroll : public QScrollArea {
public:
    QSize minimumSizeHint() const override {
        return {widget()->minimumSizeHint().width(), QScrollArea::minimumSizeHint().height()};
    }
};

} // namespace

Panel::Panel(const QString& title, Workspace& workspace) : QDockWidget(title), workspace_(workspace) {
    setObjectName(title + " panel");
    setFeatures(DockWidgetClosable | DockWidgetMovable);
    connect(this, &QDockWidget::visibilityChanged, this, [this](bool visible) {
        is_in_sight_ = visible;
        if (visible) {
            prepare();
            refresh();
        }
    });
    // A hidden panel must still let go of a model that is closed.
    connect(&workspace, &Workspace::changed, this, [this] {
        if (is_in_sight_ || (is_built_ && !document()))
            refresh();
    });
}

void Panel::prepare() {
    if (!std::exchange(is_built_, true))
        build();
}

void Panel::set_scrolling_widget(QWidget* content) {
    auto* scroll = new VerticalScroll;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setFocusPolicy(Qt::NoFocus);
    scroll->setWidgetResizable(true);
    scroll->setWidget(content);
    setWidget(scroll);
}

std::function<void(const Target&)> Panel::follower() const {
    return [this](const Target& target) {
        if (Document* current = document())
            go_to(*current, target);
    };
}

} // namespace nodeglass
