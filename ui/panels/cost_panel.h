// The sizes of the model's symbols, what it costs with them, its activation memory over a run, and its roofline.
#pragma once

#include "ui/panels/panel.h"
#include "ui/views/item_views.h"

class QFormLayout;
class QLineEdit;

namespace nodeglass {

class MemoryPlot;
class RooflinePlot;

class CostPanel : public Panel {
public:
    explicit CostPanel(Workspace& workspace);

private:
    void build() override;
    void refresh() override;
    void show_symbols(const std::vector<std::string>& symbols, const Bindings& bindings);
    void bind();
    QWidget* make_roofline();

    QFormLayout* form_ = nullptr;
    std::map<std::string, QLineEdit*> fields_;
    SectionView* totals_ = nullptr;
    MemoryPlot* plot_ = nullptr;
    RooflinePlot* roofline_ = nullptr;
    std::weak_ptr<const Analysis> shown_;
    Job job_;
};

} // namespace nodeglass
