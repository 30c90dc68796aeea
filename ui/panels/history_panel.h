// The steps of a document's history. A click goes to the state after one.
#pragma once

#include "ui/panels/list_panels.h"

namespace nodeglass {

class HistoryPanel : public ListPanel {
public:
    explicit HistoryPanel(Workspace& workspace);

private:
    void build() override;
    void refresh() override;

    std::weak_ptr<SceneSource> shown_;
    QWidget* save_ = nullptr;
};

} // namespace nodeglass
