#include "ui/document/opening.h"

#include "core/analysis/lookup.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/formats/load.h"
#include "ui/widgets/qt_bridge.h"

#include <QFileInfo>
#include <QStandardPaths>

namespace nodeglass {
namespace {

SavedView starting_view(const OpenRequest& request, const ModelData& model, std::vector<std::string>& notices) {
    if (request.view || (request.make_history && request.recovery_folder.isEmpty()))
        return request.view.value_or(SavedView());
    const std::string path = remembered_view_path(request.make_history ? request.path : model.path);
    try {
        return stamp_of(path) ? read_saved_view(path) : SavedView();
    } catch (const FileError& error) {
        notices.emplace_back(error.what());
        return {};
    }
}

OpenedModel open_model(const OpenRequest& request, const std::shared_ptr<Placer>& placer,
                       const Progress& progress) {
    const std::optional<FileStamp> stamp = stamp_of(request.path);
    OpenedModel opened{
        request.make_history ? request.make_history(progress) : History(load(request.path, progress)), stamp};
    const ModelDataPtr model = opened.history.graph().model();
    // It was opened by its folder, or by the other file of its pair.
    if (!request.make_history && model->stored && model->path != request.path)
        opened.stamp = model->stored.file->stamp();
    opened.source = std::make_shared<SceneSource>(model, placer, nullptr,
                                                  request.make_marks ? request.make_marks(progress) : nullptr);
    opened.view = starting_view(request, *model, opened.notices);

    ViewSpec spec = opened.view.spec;
    for (std::string& dropped : fit_to_model(spec, *model))
        opened.notices.push_back(std::move(dropped));
    if (request.adjust)
        request.adjust(spec);
    std::string reveal;
    try {
        if (request.select) {
            const Node node = lookup_node(opened.history.graph(), *request.select);
            opened.selection = node;
            reveal = node.name();
            spec.graph = node.graph().path();
            spec.focus.reset();
        }
    } catch (const InvalidArgumentError& error) {
        opened.selection_error = error.what();
        opened.notices.emplace_back(error.what());
    }
    // Beside the layout, so that the first screen comes whole. If it fails, the panel tries again and says why.
    const std::future<void> explained = std::async(std::launch::async, [&] {
        opened.source->explain(opened.source->analysis(spec.bindings, progress, spec.runtime), progress);
    });
    opened.scene = opened.source->make(spec, reveal, progress);
    explained.wait();
    if (opened.scene->spec.scope != spec.scope && reveal.empty())
        opened.notices.push_back(cat("the view is of the scope ", quote(spec.scope), ", which the model lacks"));
    if (opened.scene->spec != opened.view.spec || !reveal.empty())
        opened.view.camera.reset();
    return opened;
}

} // namespace

Opening::Opening(OpenRequest request, const std::shared_ptr<Placer>& placer)
    : request_(std::move(request)),
      result_(std::async(std::launch::async, open_model, request_, placer, progress_)) {}

std::string remembered_view_path(const std::string& model_path) {
    const QFileInfo model(to_qt(model_path));
    const QString folder = QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation);
    // The folder is resolved but not the file, so that a link in a Hugging Face cache keeps its view.
    const std::string place =
        cat(QFileInfo(model.absolutePath()).canonicalFilePath().toStdString(), '/', file_name(model_path));
    return cat(folder.toStdString(), "/nodeglass/views/", hash_text(place), ".json");
}

} // namespace nodeglass
