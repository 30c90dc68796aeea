#include "core/scene/text_exports.h"
#include "ui/actions/actions.h"
#include "ui/canvas/export.h"
#include "ui/dialogs/export_dialog.h"
#include "ui/dialogs/export_jobs.h"
#include "ui/document/document.h"
#include "ui/widgets/qt_bridge.h"

#include <QApplication>
#include <QClipboard>
#include <QMimeData>

namespace nodeglass {
namespace {

struct CopiedPicture {
    QImage image;
    QByteArray svg;
    std::string notice;
};

/// As a bitmap and as SVG, so that each program can take what it likes. As text alone if `as_text`.
void copy_picture(Workspace& workspace, const Document& document, bool as_text) {
    const auto work = [as_text, scene = document.scene(),
                       options = ExportOptions{workspace.appearance().theme()}](const Progress&) {
        CopiedPicture picture;
        write_svg(*scene, options.theme,
                  [&](std::string_view text) { picture.svg.append(text.data(), qsizetype(text.size())); });
        if (!as_text)
            picture.image = render_image(*scene, options, picture.notice);
        return picture;
    };
    run_export(workspace, work, [&workspace, as_text](const CopiedPicture& picture) {
        auto* data = new QMimeData;
        data->setData("image/svg+xml", picture.svg);
        if (as_text)
            data->setText(QString::fromUtf8(picture.svg));
        else
            data->setImageData(picture.image);
        QApplication::clipboard()->setMimeData(data);
        Q_EMIT workspace.done("Copied the view");
        if (!picture.notice.empty())
            Q_EMIT workspace.notice(to_qt(picture.notice));
    });
}

void copy_rlx_json(Workspace& workspace, const Document& document) {
    const std::optional<Node> node = document.selected_node();
    if (!node)
        return;
    // A handle of its own, which later edits leave alone.
    const Node fixed = Graph(node->graph().model()).at(node->graph().path()).node(node->name());
    run_export(
        workspace, [fixed](const Progress&) { return fixed.to_rlx_json(); },
        [&workspace](const std::string& json) {
            QApplication::clipboard()->setText(to_qt(json));
            Q_EMIT workspace.done("Copied the node");
        });
}

} // namespace

void add_export_actions(const ActionSite& site) {
    Workspace& workspace = site.workspace;
    QAction* view = site.add("&Export View…", QKeySequence("Ctrl+E"), [&workspace](Document& document) {
        ask_to_export(workspace, document, document.spec());
    });
    site.add_to_toolbar(view, "Export");
    site.add("Export &Whole Graph…", {}, [&workspace](Document& document) {
        ViewSpec spec = document.spec();
        spec.set_depth(ViewSpec::kAllDepths);
        spec.focus.reset();
        spec.scope.clear();
        ask_to_export(workspace, document, spec);
    });
    const auto has_node = [](const Document& document) { return document.selected_node().has_value(); };
    const auto around = [&workspace](Document& document) {
        if (const std::optional<Node> node = document.selected_node()) {
            ViewSpec spec = document.spec();
            spec.graph = node->graph().path();
            if (!spec.focus || spec.focus->node != node->name())
                spec.focus = Focus{node->name()};
            ask_to_export(workspace, document, spec);
        }
    };
    site.context.push_back(site.add("Export Neighbourhood…", {}, around, has_node));
    site.context.push_back(
        site.add("Copy View as &Picture", QKeySequence("Ctrl+Shift+C"),
                 [&workspace](Document& document) { copy_picture(workspace, document, false); }));
    site.add("Copy View as SVG &Text", {},
             [&workspace](Document& document) { copy_picture(workspace, document, true); });
    site.add(
        "Copy as RLX JSON", {}, [&workspace](Document& document) { copy_rlx_json(workspace, document); }, has_node);
}

} // namespace nodeglass
