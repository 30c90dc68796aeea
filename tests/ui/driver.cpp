#include "tests/ui/driver.h"

#include "ui/panels/panel.h"
#include "ui/widgets/qt_bridge.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>

namespace nodeglass::test {

Driver::Driver(const std::string& path, bool watch) : watches_(watch) {
    watch_models();
    window_.show();
    if (!QTest::qWaitForWindowActive(&window_))
        throw std::runtime_error("the window did not become active");
    if (!path.empty())
        drop(path);
}

bool Driver::prepare_a_panel() const {
    for (QDockWidget* dock : window_.findChildren<QDockWidget*>()) {
        if (!dock->widget()) {
            static_cast<Panel*>(dock)->prepare();
            watch_models();
            return true;
        }
    }
    return false;
}

void Driver::watch_models() const {
    if (!watches_)
        return;
    for (const QDockWidget* panel : window_.findChildren<QDockWidget*>())
        for (const QAbstractItemView* view : panel->findChildren<QAbstractItemView*>())
            if (view->model() && !view->model()->findChild<QAbstractItemModelTester*>())
                new QAbstractItemModelTester(view->model(), view->model());
}

std::string Driver::selected() const {
    const std::optional<Node> node = document().selected_node();
    return node ? node->name() : "";
}

void Driver::settle() const {
    watch_models();
    constexpr int kPatienceMs = 60000;
    const TabbedWorkspace& workspace = window_.workspace();
    const auto is_idle = [&] {
        return workspace.board().running().empty() && !(workspace.canvas() && workspace.canvas()->is_animating());
    };
    do {
        if (!QTest::qWaitFor(is_idle, kPatienceMs))
            throw std::runtime_error("the window never settled");
        QTest::qWait(1);
    } while (!is_idle());
}

QPoint Driver::place_of(int box) const {
    if (box < 0)
        throw std::runtime_error("there is no such box");
    const bool is_stub = scene().view.boxes[box].kind == BoxKind::Stub;
    const Point point = is_stub ? scene().layout.boxes[box].centre()
                                : scene().heading_start(box) +
                                      Point{scene().cards[box].heading_width() - 3, Card::kTitleHeight / 2};
    return to_qt(canvas().viewport().to_widget(point)).toPoint();
}

int Driver::box_of(const std::string& node) const {
    return scene().view.box_of(document().graph().node(node).id());
}

void Driver::click(int box, Qt::KeyboardModifiers modifiers) const {
    QTest::mouseClick(&canvas(), Qt::LeftButton, modifiers, place_of(box));
    settle();
}

void Driver::double_click(int box) const {
    const QPoint place = place_of(box);
    QTest::mouseClick(&canvas(), Qt::LeftButton, {}, place);
    QTest::mouseDClick(&canvas(), Qt::LeftButton, {}, place);
    QTest::mouseRelease(&canvas(), Qt::LeftButton, {}, place);
    settle();
}

void Driver::drag(QPoint from, QPoint to) const {
    QTest::mousePress(&canvas(), Qt::LeftButton, {}, from);
    QTest::mouseMove(&canvas(), (from + to) / 2);
    QTest::mouseMove(&canvas(), to);
    QTest::mouseRelease(&canvas(), Qt::LeftButton, {}, to);
    settle();
}

void Driver::click(QWidget& widget) const {
    QTest::mouseClick(&widget, Qt::LeftButton);
    settle();
}

void Driver::click_cell(QAbstractItemView& view, const QModelIndex& index) const {
    view.scrollTo(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
    settle();
}

void Driver::press(const QKeySequence& keys) {
    // There is no window manager to hand the focus back when a dialog closes.
    if (!QApplication::activeModalWidget() && !QApplication::activePopupWidget() && !window_.isActiveWindow()) {
        window_.activateWindow();
        settle();
    }
    QTest::keySequence(QApplication::focusWidget() ? QApplication::focusWidget() : &window_, keys);
    settle();
}

void Driver::type(const QString& text) const {
    QTest::keyClicks(QApplication::focusWidget(), text);
    settle();
}

void Driver::command(const QString& text) {
    press(QKeySequence("Ctrl+K"));
    auto* field = find<QDialog>("Command palette").findChild<QLineEdit*>();
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
    settle();
}

void Driver::choose_file(const std::string& path) {
    auto* field = find<QFileDialog>({}).findChild<QLineEdit*>("fileNameEdit");
    field->setText(to_qt(path));
    QTest::keyClick(field, Qt::Key_Return);
    settle();
    window_.activateWindow();
    settle();
}

void Driver::drop(const std::string& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(to_qt(path))});
    // The constructor that newer releases of Qt want is not in 6.4.
    QT_WARNING_PUSH
    QT_WARNING_DISABLE_DEPRECATED
    QDragEnterEvent enter(window_.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QT_WARNING_POP
    QApplication::sendEvent(&window_, &enter);
    QDropEvent drop(window_.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window_, &drop);
    settle();
}

Banner* Driver::shown_banner(const QString& name) const {
    const QList<Banner*> banners = window_.findChildren<Banner*>(name);
    const auto found = std::ranges::find_if(banners, &QWidget::isVisible);
    return found == banners.end() ? nullptr : *found;
}

std::string Driver::banner(const QString& name) const {
    const Banner* found = shown_banner(name);
    return found ? found->message().toStdString() : "";
}

void Driver::click_in(const QString& banner, const QString& button) const {
    const Banner* found = shown_banner(banner);
    auto* target = found ? found->findChild<QWidget*>(button) : nullptr;
    if (!target || !target->isVisible())
        throw std::runtime_error((banner + " does not show " + button).toStdString());
    click(*target);
}

void Driver::edit_cell(const QString& panel, const QString& name, const QString& text) const {
    auto& view = find<QAbstractItemView>(panel);
    const QModelIndex index = cell(panel, name);
    click_cell(view, index);
    QTest::mouseDClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
    auto& editor = find<QWidget>("Cell editor");
    QTest::keySequence(&editor, QKeySequence::SelectAll);
    QTest::keyClicks(&editor, text);
    QTest::keyClick(&editor, Qt::Key_Return);
    settle();
}

QModelIndex Driver::cell(const QString& panel, const QString& name) const {
    const QAbstractItemModel& model = *find<QAbstractItemView>(panel).model();
    for (const QModelIndex& match :
         model.match(model.index(0, 0), Qt::DisplayRole, name, -1, Qt::MatchExactly | Qt::MatchRecursive))
        if (!model.hasChildren(match))
            return match.siblingAtColumn(1);
    return {};
}

std::string sample(const char* name) {
    // A copy of its own for each test, since a model's view is remembered by its path.
    static int copies = 0;
    QFile file(QString(NODEGLASS_SAMPLES "/") + name + ".onnx");
    if (!file.open(QIODevice::ReadOnly))
        qFatal("a sample is missing");
    return temporary_file(cat(name, ++copies, ".onnx"), file.readAll().toStdString());
}

} // namespace nodeglass::test
