// What a scan finds to be off about a model's weights.
#pragma once

#include "core/analysis/weights.h"
#include "ui/panels/list_panels.h"

namespace nodeglass {

class FindingsPanel : public ListPanel {
public:
    explicit FindingsPanel(Workspace& workspace);

private:
    void build() override;
    void scan();
    void refresh() override;
    void show_findings();

    std::weak_ptr<const ModelData> scanned_;
    /// The model that was current when the rows were made.
    std::weak_ptr<const ModelData> shown_;
    std::vector<Finding> findings_;
    Job job_;
};

} // namespace nodeglass
