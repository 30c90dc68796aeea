// The figures of every value of the last run.
#pragma once

#include "ui/panels/panel.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace nodeglass {

class FigureTable;

class RunPanel : public Panel {
public:
    explicit RunPanel(Workspace& workspace);

private:
    void build() override;
    void refresh() override;
    void list_values();

    std::shared_ptr<const RunReport> shown_;
    QLabel* summary_ = nullptr;
    QPushButton* first_ = nullptr;
    QComboBox* which_ = nullptr;
    FigureTable* table_ = nullptr;
};

} // namespace nodeglass
