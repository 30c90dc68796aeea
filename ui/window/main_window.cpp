#include "ui/window/main_window.h"

#include "core/base/file.h"
#include "ui/actions/actions.h"
#include "ui/panels/search_bar.h"
#include "ui/widgets/qt_bridge.h"
#include "ui/window/panels.h"
#include "ui/window/recovery_banner.h"
#include "ui/window/status_bar.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDockWidget>
#include <QGuiApplication>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QtEvents>

#include <QFileInfo>
#include <QScopedValueRollback>
#include <utility>

namespace nodeglass {

MainWindow::MainWindow(const std::shared_ptr<Placer>& placer, std::optional<bool> dark,
                       const std::shared_ptr<Opening>& first)
    : appearance_(dark), workspace_(new TabbedWorkspace(board_, appearance_, placer)),
      recovery_(new RecoveryBanner(*workspace_)) {
    const QSize usual(1500, 1040);
    // Qt posts the news of the font and the palette. Until then each part would be laid out with the old ones.
    QCoreApplication::sendPostedEvents(this);
    setWindowIcon(QIcon(":/icons/nodeglass.png"));
    setAcceptDrops(true);
    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(recovery_);
    column->addWidget(workspace_, 1);
    setStatusBar(new StatusBar(*workspace_));
    // Qt's stand-in for a display has a small screen, which says nothing of what a screenshot should be.
    const QSize title_bar(0, 48);
    if (!restoreGeometry(Settings().value("geometry").toByteArray()))
        resize(QGuiApplication::platformName() == "offscreen"
                   ? usual
                   : usual.boundedTo(screen()->availableSize() - title_bar));
    Settings::listen_for_failures([this, is_told = false](const QString& message) mutable {
        if (!std::exchange(is_told, true))
            Q_EMIT workspace_->notice(message);
    });
    if (first)
        workspace_->open(first);
    add_menus();
    panels_->restore_layout();

    connect(workspace_, &Workspace::changed, this, [this] {
        const Document* document = workspace_->document();
        setWindowTitle(document ? workspace_->title() + " – Nodeglass" : "Nodeglass");
    });
    connect(workspace_, &Workspace::context_menu_wanted, this, [this](QPoint position) {
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        for (QAction* action : context_actions_)
            if (!action)
                menu->addSeparator();
            else if (action->isEnabled())
                menu->addAction(action);
        menu->popup(position);
    });
    Q_EMIT workspace_->changed();
}

// These parts have jobs, and as children they would outlive the board.
MainWindow::~MainWindow() {
    Settings::listen_for_failures({});
    workspace_->blockSignals(true);
    panels_.reset();
    for (QDockWidget* panel : findChildren<QDockWidget*>())
        panel->blockSignals(true);
    qDeleteAll(findChildren<QDockWidget*>());
    setStatusBar(nullptr);
    delete recovery_;
    delete workspace_;
}

void MainWindow::offer_recovery() {
    recovery_->look();
}

void MainWindow::add_menus() {
    QToolBar* toolbar = addToolBar("Toolbar");
    toolbar->setObjectName("Toolbar");
    toolbar->setMovable(false);
    toolbar->toggleViewAction()->setVisible(false);
    const ActionSite file{*workspace_, *menuBar()->addMenu("&File"), *toolbar, context_actions_};
    const ActionSite edit = file.in(*menuBar()->addMenu("&Edit"));
    const ActionSite model = file.in(*menuBar()->addMenu("&Model"));
    const ActionSite view = file.in(*menuBar()->addMenu("&View"));
    const ActionSite go = file.in(*menuBar()->addMenu("&Go"));
    auto* search = new SearchBar(*workspace_);
    add_file_actions(file);
    const QList<QAction*> last = std::exchange(context_actions_, {});
    add_edit_actions(edit.editing());
    context_actions_ << nullptr;
    add_model_actions(model);
    const QList<QAction*> edits = std::exchange(context_actions_, {});
    add_history_actions(go);
    add_view_actions(view, [this] { return workspace_->canvas(); });
    add_go_actions(go, *search);
    toolbar->addWidget(search);
    panels_ = std::make_unique<Panels>(*this, file.in(*menuBar()->addMenu("&Panels")));
    context_actions_ << nullptr << edits << nullptr << last;
    add_help_actions(file.in(*menuBar()->addMenu("&Help")), *menuBar());
    add_icons(*menuBar());
}

void MainWindow::restore_tabs() {
    const Settings settings;
    const QString current = settings.value("current_tab").toString();
    for (const QString& path : settings.value("tabs").toStringList())
        if (QFileInfo::exists(path))
            workspace_->open(path.toStdString());
    workspace_->show_file(current);
}

void MainWindow::store_tabs() const {
    const Document* current = workspace_->document();
    Settings::store("tabs", workspace_->open_files());
    Settings::store("current_tab", current ? QFileInfo(to_qt(current->path())).absoluteFilePath() : "");
}

void MainWindow::resizeEvent(QResizeEvent* event) {
    constexpr int kRoomForWords = 1200;
    QMainWindow::resizeEvent(event);
    setToolButtonStyle(width() >= kRoomForWords ? Qt::ToolButtonTextBesideIcon : Qt::ToolButtonIconOnly);
    if (event->oldSize().isValid() && width() < event->oldSize().width())
        panels_->make_room();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (!is_closing_)
        store_tabs();
    if (workspace_->has_unsaved_edits()) {
        event->ignore();
        return workspace_->close_each([this] {
            const QScopedValueRollback closing(is_closing_, true);
            close();
        });
    }
    // Nobody would see a banner now.
    Settings::listen_for_failures({});
    Settings::store("geometry", saveGeometry());
    panels_->save_layout();
    workspace_->close_all();
    event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (const QList<QUrl> urls = event->mimeData()->urls();
        std::any_of(urls.begin(), urls.end(), std::mem_fn(&QUrl::isLocalFile)))
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    for (const QUrl& url : event->mimeData()->urls())
        if (url.isLocalFile())
            workspace_->open(url.toLocalFile().toStdString());
    event->acceptProposedAction();
}

} // namespace nodeglass
