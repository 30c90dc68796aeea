// The table of all nodes of the graph that is shown, with its filter.
#pragma once

#include "ui/models/node_table_model.h"
#include "ui/panels/panel.h"

#include <QLabel>
#include <QTableView>

namespace nodeglass {

class SelectionLink;

class NodesPanel : public Panel {
public:
    explicit NodesPanel(Workspace& workspace);

private:
    void build() override;
    void refresh() override;
    void mark_selection();
    void arrange_columns();
    void save_csv();

    NodeTableModel model_;
    QTableView* table_ = nullptr;
    QLabel* count_ = nullptr;
    SelectionLink* link_ = nullptr;
};

} // namespace nodeglass
