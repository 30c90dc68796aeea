// The real window, driven with mouse and key events. Each step returns once the window has nothing left to do.
#pragma once

#include "tests/support/builder.h"
#include "tests/support/drawing.h"
#include "tests/support/suite.h"
#include "ui/canvas/canvas.h"
#include "ui/widgets/banner.h"
#include "ui/window/main_window.h"

#include <QAbstractItemView>

namespace nodeglass::test {

class Driver {
public:
    /// Every item model of its panels is watched by a QAbstractItemModelTester, unless `watch` is false.
    explicit Driver(const std::string& path = {}, bool watch = true);

    MainWindow& window() { return window_; }
    Document& document() const { return *window_.workspace().document(); }
    Canvas& canvas() const { return *window_.workspace().canvas(); }
    const Scene& scene() const { return *document().scene(); }
    /// Empty unless a node is.
    std::string selected() const;

    /// It may be in a panel that has not been in sight yet. Throws if there is none.
    template <class Widget>
    Widget& find(const QString& name) const {
        do {
            for (Widget* found : window_.findChildren<Widget*>())
                if (name.isEmpty() || found->objectName() == name)
                    return *found;
        } while (prepare_a_panel());
        throw std::runtime_error("the window has no " + name.toStdString());
    }

    void settle() const;
    /// The right end of a box's title, in the canvas.
    QPoint place_of(int box) const;
    int box_of(const std::string& node) const;
    void click(int box, Qt::KeyboardModifiers modifiers = {}) const;
    void double_click(int box) const;
    void drag(QPoint from, QPoint to) const;
    void click(QWidget& widget) const;
    void click_cell(QAbstractItemView& view, const QModelIndex& index) const;
    void press(const QKeySequence& keys);
    void type(const QString& text) const;
    /// Runs the first command that the palette offers for the text.
    void command(const QString& text);
    /// Types the path into the open file dialog.
    void choose_file(const std::string& path);
    void drop(const std::string& path);
    /// Of the present tab or a panel. Empty while it is hidden.
    std::string banner(const QString& name) const;
    void click_in(const QString& banner, const QString& button) const;
    /// Double-clicks the cell() and types the text over its value.
    void edit_cell(const QString& panel, const QString& name, const QString& text) const;

    /// The value cell of the first row with this name, in any section of a panel.
    QModelIndex cell(const QString& panel, const QString& name) const;
    QString read(const QString& panel, const QString& name) const { return cell(panel, name).data().toString(); }
    /// The title of a panel's first section.
    QString heading(const QString& panel) const {
        return find<QAbstractItemView>(panel).model()->index(0, 0).data().toString();
    }

private:
    Banner* shown_banner(const QString& name) const;
    /// False if all have their content.
    bool prepare_a_panel() const;
    void watch_models() const;

    bool watches_;
    MainWindow window_{std::make_shared<Placer>()};
};

std::string sample(const char* name);

} // namespace nodeglass::test
