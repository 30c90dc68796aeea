#include "ui/window/panels.h"

#include "ui/panels/cost_panel.h"
#include "ui/panels/findings_panel.h"
#include "ui/panels/history_panel.h"
#include "ui/panels/nodes_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/run_panel.h"
#include "ui/panels/summary_panels.h"
#include "ui/panels/tensors_panel.h"

#include <QMenu>

#include <QBoxLayout>
#include <QTabBar>
#include <utility>

namespace nodeglass {
namespace {

constexpr int kLayoutVersion = 1;
/// In a narrower window, the left side starts closed.
constexpr int kRoomForBothSides = 1200;

} // namespace

Panels::Panels(QMainWindow& window, const ActionSite& site)
    : window_(window), workspace_(site.workspace), findings_(new FindingsPanel(site.workspace)),
      run_(new RunPanel(site.workspace)), bookmarks_(new BookmarksPanel(site.workspace)),
      tensors_(new TensorsPanel(site.workspace)) {
    Workspace& workspace = site.workspace;
    QDockWidget* hits = new HitsPanel(workspace);
    QDockWidget* problems = new ProblemsPanel(workspace);
    QDockWidget* node = new NodePanel(workspace);
    QDockWidget* model = new ModelPanel(workspace);
    left_ = {new OutlinePanel(workspace), new NodesPanel(workspace), hits, bookmarks_};
    right_ = {model, node, new CostPanel(workspace), problems, new HistoryPanel(workspace), tensors_};
    window.setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    window.setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    arrange();
    add_actions(site);
    for (const QDockWidget* panel : window.findChildren<QDockWidget*>())
        connect(panel, &QDockWidget::visibilityChanged, this, &Panels::update_titles, Qt::QueuedConnection);

    connect(&workspace, &Workspace::searching, this, [this, hits] { bring_forward(hits); });
    connect(&workspace, &Workspace::scan_wanted, this, [this] {
        bring_forward(findings_);
        window_.resizeDocks({findings_}, {window_.height() / 4}, Qt::Vertical);
    });
    connect(&workspace, &Workspace::run_wanted, this, [this] {
        if (run_->isHidden()) {
            bring_forward(run_);
            window_.resizeDocks({run_}, {window_.height() / 3}, Qt::Vertical);
        }
        run_->raise();
    });
    connect(&workspace, &Workspace::tensors_wanted, this, [this] {
        if (put_away_.isEmpty())
            bring_forward(tensors_);
    });
    connect(&workspace, &Workspace::problems_wanted, this, [this, problems] { bring_forward(problems); });
    connect(&workspace, &Workspace::changed, this, [this, node, model] {
        put_away_or_back();
        show_if_needed(false);
        const Document* document = workspace_.ready_document();
        const bool has_selection = document && document->selection().index() != 0;
        // Only these two give way to each other: another panel was chosen to be watched.
        if (std::exchange(had_selection_, has_selection) != has_selection &&
            !(has_selection ? model : node)->visibleRegion().isEmpty())
            (has_selection ? node : model)->raise();
    });
}

void Panels::add_actions(const ActionSite& site) {
    QMenu& menu = site.menu;
    std::vector<QAction*> actions;
    for (const std::vector<QDockWidget*>& side : {left_, right_})
        for (QDockWidget* panel : side)
            actions.push_back(menu.addAction(panel->windowTitle(),
                                             QKeySequence(QString("Alt+%1").arg((actions.size() + 1) % 10)), this,
                                             [this, panel] {
                                                 bring_forward(panel);
                                                 panel->findChild<QAbstractItemView*>()->setFocus();
                                             }));
    site.add("Canvas", QKeySequence("Ctrl+G"), [this](Document&) {
        window_.activateWindow();
        workspace_.focus_drawing();
    });
    menu.addSeparator();
    hide_ = menu.addAction("Hide All Panels", QKeySequence(Qt::Key_F12));
    hide_->setCheckable(true);
    connect(hide_, &QAction::toggled, this, &Panels::put_away_or_back);
    site.add_to_toolbar(hide_);
    actions.push_back(hide_);
    connect(&workspace_, &Workspace::changed, this, [this, actions] {
        for (QAction* action : actions)
            action->setEnabled(workspace_.count() > 0);
    });
    site.context << site.add(
        "Pin in a Panel", QKeySequence("Ctrl+P"), [this](Document& document) { pin(document); },
        [](const Document& document) { return graph_of(document.selection()).has_value(); });
    menu.addAction("Reset Panels", this, [this] {
        hide_->setChecked(false);
        put_away_.clear();
        arrange();
        put_away_or_back();
    });
}

void Panels::bring_forward(QDockWidget* panel) {
    hide_->setChecked(false);
    const bool was_closed = panel->isHidden();
    panel->show();
    panel->raise();
    if (was_closed && panel == tensors_ && !panel->isFloating())
        window_.resizeDocks({right_.front(), tensors_}, {window_.height() / 2, window_.height() * 9 / 20},
                            Qt::Vertical);
}

void Panels::show_if_needed(bool anew) {
    const Document* document = workspace_.ready_document();
    if (!put_away_.isEmpty())
        return;
    const bool has_tensors = !TensorsPanel::tensors_in(document).empty();
    if ((std::exchange(had_tensors_, has_tensors) != has_tensors || anew) && !tensors_->isFloating()) {
        if (has_tensors)
            bring_forward(tensors_);
        else
            tensors_->hide();
    }
    const bool has_bookmarks = document && !document->bookmarks().empty();
    if (!std::exchange(had_bookmarks_, has_bookmarks) && has_bookmarks && !left_.front()->isHidden())
        bookmarks_->show();
}

void Panels::update_titles() {
    constexpr int kGrip = 2;
    for (QDockWidget* panel : window_.findChildren<QDockWidget*>()) {
        const QList<QDockWidget*> others = window_.tabifiedDockWidgets(panel);
        const bool has_tab =
            !panel->isFloating() && !std::all_of(others.begin(), others.end(), std::mem_fn(&QWidget::isHidden));
        QWidget* grip = panel->titleBarWidget();
        if (has_tab && !grip) {
            grip = new QWidget;
            grip->setCursor(Qt::OpenHandCursor);
            (new QHBoxLayout(grip))->setContentsMargins(kGrip, kGrip, kGrip, kGrip);
            panel->setTitleBarWidget(grip);
        } else if (!has_tab && grip) {
            panel->setTitleBarWidget(nullptr);
            grip->deleteLater();
        }
    }
    for (QTabBar* tabs : window_.findChildren<QTabBar*>(Qt::FindDirectChildrenOnly))
        tabs->setAccessibleName("Panels");
}

void Panels::pin(Document& document) {
    auto* pinned = new NodePanel(workspace_, document, document.selection());
    window_.addDockWidget(Qt::RightDockWidgetArea, pinned);
    window_.tabifyDockWidget(tensors_, pinned);
    connect(pinned, &QDockWidget::visibilityChanged, this, &Panels::update_titles, Qt::QueuedConnection);
    bring_forward(pinned);
}

void Panels::arrange() {
    for (const std::vector<QDockWidget*>& side : {left_, right_}) {
        for (QDockWidget* panel : side) {
            panel->setFloating(false);
            window_.addDockWidget(side == left_ ? Qt::LeftDockWidgetArea : Qt::RightDockWidgetArea, panel);
            if (panel != side.front() && panel != right_.back())
                window_.tabifyDockWidget(side.front(), panel);
            panel->setVisible(panel != bookmarks_ && (side != left_ || window_.width() >= kRoomForBothSides));
        }
        side.front()->raise();
    }
    window_.addDockWidget(Qt::BottomDockWidgetArea, findings_);
    window_.tabifyDockWidget(findings_, run_);
    findings_->hide();
    run_->hide();
    size_sides();
    had_bookmarks_ = false;
    tensors_->setVisible(had_tensors_);
}

void Panels::size_sides() {
    const int width = window_.width();
    window_.resizeDocks({left_.front(), right_.front()},
                        {std::clamp(width * 15 / 100, 180, 290), std::clamp(width * 23 / 100, 280, 400)},
                        Qt::Horizontal);
}

void Panels::make_room() {
    if (!put_away_.isEmpty() || 5 * workspace_.width() >= 3 * window_.width())
        return;
    for (QDockWidget* panel : left_)
        if (window_.width() < kRoomForBothSides && window_.dockWidgetArea(panel) == Qt::LeftDockWidgetArea)
            panel->hide();
    size_sides();
}

void Panels::put_away_or_back() {
    const bool are_wanted = workspace_.count() > 0 && !hide_->isChecked();
    if (are_wanted && !put_away_.isEmpty()) {
        window_.restoreState(std::exchange(put_away_, {}), kLayoutVersion);
        show_if_needed(true);
        if (window_.width() < arranged_width_)
            QTimer::singleShot(0, this, &Panels::make_room);
    } else if (!are_wanted && put_away_.isEmpty()) {
        if (workspace_.count() == 0) {
            findings_->hide();
            run_->hide();
        }
        arranged_width_ = window_.width();
        put_away_ = window_.saveState(kLayoutVersion);
        for (QDockWidget* panel : window_.findChildren<QDockWidget*>())
            panel->hide();
        workspace_.focus_drawing();
    }
}

void Panels::restore_layout() {
    window_.restoreState(Settings().value("panels").toByteArray(), kLayoutVersion);
    right_.front()->raise();
    findings_->hide();
    run_->hide();
    show_if_needed(true);
    put_away_or_back();
    // Now, or the window would be laid out and painted twice.
    update_titles();
}

void Panels::save_layout() {
    Settings::store("panels", put_away_.isEmpty() ? window_.saveState(kLayoutVersion) : put_away_);
}

} // namespace nodeglass
