// The panels that describe one thing: the selection, a pinned node, and the model.
#pragma once

#include "ui/panels/panel.h"
#include "ui/views/item_views.h"

#include <QPointer>

class QLabel;

namespace nodeglass {

class StaleBanner;

class NodePanel : public Panel {
public:
    /// It follows the selection.
    explicit NodePanel(Workspace& workspace);
    /// It stays on one node or value, until it or the document is closed.
    NodePanel(Workspace& workspace, Document& document, Selection pinned);

private:
    NodePanel(const QString& title, Workspace& workspace);
    void refresh() override;

    SectionView* view_;
    StaleBanner* stale_ = nullptr;
    QPointer<Document> pinned_document_;
    Selection pinned_;
    Selection shown_;
    /// What was shown came from these.
    std::weak_ptr<const Outline> outline_;
    std::weak_ptr<const Analysis> analysis_;
    std::weak_ptr<const ModelData> model_;
    /// The last state that had the selection, while that is stale.
    std::weak_ptr<const ModelData> last_model_;
    Job job_;
};

class ModelPanel : public Panel {
public:
    explicit ModelPanel(Workspace& workspace);

private:
    void refresh() override;
    void show_explained(std::vector<Section> sections, const Explanation& explanation, bool is_update);

    QLabel* summary_;
    SectionView* view_;
    std::weak_ptr<const Analysis> shown_;
    /// Its path and size, which a save changes.
    std::pair<std::string, uint64_t> file_;
    Job job_;
};

} // namespace nodeglass
