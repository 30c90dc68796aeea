#include "ui/panels/history_panel.h"

#include "ui/dialogs/saving.h"

#include <QLayout>
#include <QPushButton>

#include <utility>

namespace nodeglass {

HistoryPanel::HistoryPanel(Workspace& workspace) : ListPanel("History", {"Step"}, workspace) {}

void HistoryPanel::build() {
    ListPanel::build();
    auto* save = new QPushButton("Save as Edit Script…");
    save->setObjectName("Save script");
    widget()->layout()->addWidget(save);
    save_ = save;
    connect(save, &QPushButton::clicked, this, [this] {
        if (Document* current = document())
            save_script(workspace_, *current);
    });
    const auto go = [this](const QModelIndex& index) {
        if (Document* current = document();
            current && size_t(index.row()) != current->editor().history().position())
            current->editor().go_to(size_t(index.row()));
    };
    connect(table_, &QTableView::clicked, this, go);
    connect(table_, &QTableView::activated, this, go);
    for (QAction* action : table_->actions())
        action->setVisible(action->shortcut() != Qt::Key_Return);
}

void HistoryPanel::refresh() {
    const Document* current = document();
    save_->setEnabled(current && current->editor().history().can_undo());
    if (!current)
        return show_rows({}, "No model is open.");
    if (std::exchange(shown_, current->source()).lock() == current->source())
        return;
    const History& history = current->editor().history();
    std::vector<Row> rows;
    for (const Step& step : history.steps())
        rows.push_back({{step.label}, {}, rows.size() > history.position() ? Tone::Muted : Tone::Plain});
    show_rows(section_of("", std::move(rows)), {});
    table_->selectRow(int(history.position()));
}

} // namespace nodeglass
