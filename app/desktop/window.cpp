#include "app/cli/desktop.h"
#include "app/cli/programs.h"
#include "app/cli/view_options.h"
#include "app/desktop/qt_arguments.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/layout/placer.h"
#include "core/report/files_behind.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/export.h"
#include "ui/document/comparison.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QBackingStore>

namespace nodeglass::cli {
namespace {

bool has_display() {
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

/// A worker that need not load Qt is ready sooner, and leaves the processor to the window.
PlacerOptions placer_options() {
    PlacerOptions options;
    if (const std::string console = program_beside("nodeglass"); stamp_of(console))
        options.worker_command.front() = console;
    return options;
}

std::vector<OpenRequest> requests_of(const Arguments& arguments, const std::vector<std::string>& models) {
    if (models.empty() && (arguments.has("--select") || arguments.has("--view")))
        throw InvalidArgumentError("MODEL is missing; see --help");
    const std::optional<std::string> view = arguments.text("--view");
    std::vector<OpenRequest> requests;
    // Options that cannot be read are refused before a window opens.
    ViewSpec trial = view ? read_saved_view(*view).spec : ViewSpec();
    apply_view_options(arguments, trial);
    requests.reserve(models.size());
    for (const std::string& path : models)
        requests.push_back({path, view ? std::optional(read_saved_view(*view)) : std::nullopt,
                            [arguments](ViewSpec& spec) { apply_view_options(arguments, spec); },
                            arguments.text("--select"), !arguments.has("--screenshot")});
    return requests;
}

QImage picture_of(MainWindow& window) {
    // Without a display it has been painted into a plain image, which saves painting it again.
    const QPaintDevice* painted = window.backingStore()->paintDevice();
    if (QGuiApplication::platformName() == "offscreen" && painted->devType() == QInternal::Image)
        return *static_cast<const QImage*>(painted);
    return window.grab().toImage();
}

/// Waits until nothing is left to do. Throws where the window does not show what was asked for.
void take_screenshot(MainWindow& window, const std::string& path) {
    const Workspace& workspace = window.workspace();
    const auto is_busy = [&workspace] {
        const QList<Canvas*> canvases = workspace.findChildren<Canvas*>();
        return !workspace.board().running().empty() ||
               std::any_of(canvases.begin(), canvases.end(), std::mem_fn(&Canvas::is_animating));
    };
    do {
        QApplication::processEvents(is_busy() ? QEventLoop::WaitForMoreEvents : QEventLoop::AllEvents);
        QApplication::sendPostedEvents();
    } while (is_busy());
    if (const Document* document = workspace.document()) {
        const std::string error =
            document->is_ready() ? document->selection_error() : document->error().toStdString();
        if (!error.empty())
            throw Error(error);
    }
    for (const Document* document : workspace.ready_documents())
        files_behind(*document->source(), document->spec()).refuse_to_replace(path);
    // Newer releases of Qt leave their spare tab bars to an event loop, and there is none.
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    QApplication::processEvents();
    save_png(picture_of(window), path);
}

/// With `comparison`, the requests are for its two models.
Exit show(const Arguments& arguments, std::vector<OpenRequest> requests,
          const std::shared_ptr<ComparedModels>& comparison) {
    const std::optional<std::string> screenshot = arguments.text("--screenshot");
    const std::optional<bool> dark = wants_dark(arguments);
    if (!screenshot && !has_display())
        throw Error("there is no display for the window; --screenshot and the commands of --help need none");

    ReadFiles options;
    options.add(arguments.text("--view").value_or(""), "the saved view");
    options.refuse_to_replace(screenshot.value_or(""));

    // Reading starts before Qt does.
    const auto placer = std::make_shared<Placer>(placer_options());
    std::vector<std::shared_ptr<Opening>> openings;
    for (OpenRequest& request : requests) {
        refuse_to_overwrite(screenshot.value_or(""), request.path);
        if (!comparison)
            openings.push_back(std::make_shared<Opening>(std::move(request), placer));
    }
    if (!requests.empty())
        placer->warm_up();

    QtArguments qt(!has_display());
    const QApplication application(qt.count, qt.values.data());
    QApplication::setDesktopFileName("nodeglass");
    MainWindow window(placer, dark, openings.empty() ? nullptr : openings.front());
    for (size_t i = 1; i < openings.size(); ++i)
        window.workspace().open(openings[i]);
    openings.clear();
    if (comparison)
        window.workspace().compare(comparison,
                                   [arguments](ViewSpec& spec) { apply_view_options(arguments, spec); });
    window.show();
    if (screenshot) {
        take_screenshot(window, *screenshot);
    } else {
        if (requests.empty())
            window.restore_tabs();
        window.offer_recovery();
        QApplication::exec();
    }
    // All is stored by now, and freeing a large model would only keep the user waiting. Workers end with their
    // sockets.
    std::_Exit(int(Exit::Done));
}

} // namespace

Exit open_window(const Arguments& arguments, const std::vector<std::string>& models) {
    return show(arguments, requests_of(arguments, models), nullptr);
}

Exit open_comparison(const Arguments& arguments, const std::string& old_path, const std::string& new_path) {
    return show(arguments, requests_of(arguments, {old_path, new_path}),
                std::make_shared<ComparedModels>(
                    ComparedModels::Side{old_path}, ComparedModels::Side{new_path},
                    ComparedModels::Options{.ignores_names = arguments.has("--ignore-names")}));
}

} // namespace nodeglass::cli
