#include "ui/panels/nodes_panel.h"

#include "core/report/files_behind.h"
#include "ui/dialogs/export_jobs.h"
#include "ui/views/item_views.h"
#include "ui/views/selection_link.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/qt_bridge.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QToolButton>
#include <QVBoxLayout>

namespace nodeglass {

NodesPanel::NodesPanel(Workspace& workspace) : Panel("Nodes", workspace), model_(workspace.board()) {}

void NodesPanel::build() {
    table_ = make_table(model_, "Nodes");
    count_ = new QLabel;
    auto* filter = new QLineEdit;
    filter->setObjectName("Nodes filter");
    filter->setAccessibleName("Filter");
    filter->setPlaceholderText("Filter, such as op:Conv");
    filter->setClearButtonEnabled(true);
    count_->setTextFormat(Qt::PlainText);
    count_->setWordWrap(true);
    count_->setForegroundRole(QPalette::PlaceholderText);
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins(4, 4, 0, 2);
    layout->addWidget(filter);
    layout->addWidget(table_);
    auto* save = new QToolButton;
    save->setText("Save CSV…");
    save->setObjectName("Save nodes as CSV");
    connect(save, &QToolButton::clicked, this, &NodesPanel::save_csv);
    auto* foot = new QHBoxLayout;
    foot->addWidget(count_, 1);
    foot->addWidget(save);
    layout->addLayout(foot);
    setWidget(content);

    QHeaderView* header = table_->horizontalHeader();
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorClearable(true);
    table_->setSortingEnabled(true);
    arrange_columns();

    connect(filter, &QLineEdit::textChanged, &model_, &NodeTableModel::set_filter);
    connect(&model_, &NodeTableModel::refreshed, this, [this](const QString& error) {
        count_->setText(error.isEmpty() ? to_qt(count_of(uint64_t(model_.rowCount()), "node")) : error);
        mark_selection();
    });
    show_when_empty(*table_, "No node matches.");
    link_ =
        new SelectionLink(*table_, workspace_, [this](const QModelIndex& index, std::vector<NodeAddress>& nodes) {
            nodes.push_back(
                {model_.subject().path, model_.subject().graph->node(model_.node_at(index.row())).name});
        });
    const auto go = [this] {
        const QItemSelection rows = table_->selectionModel()->selection();
        if (Document* current = document();
            current && !rows.isEmpty() && !link_->has_many_rows() && !link_->is_quiet())
            go_to(*current, current->graph().node(model_.node_at(rows.front().top())));
    };
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, go);
    connect(table_, &QTableView::clicked, this, go);
}

/// The numbers of a file stand beside the names, where they are seen without scrolling.
void NodesPanel::arrange_columns() {
    const QStringList widest = {"/layer1/conv/Conv", "Transpose",      "In__",           "Out__",
                                "1,000,000",         "1.00 M × batch", "1.00 M × batch", "1.00 MiB × batch"};
    QHeaderView& header = *table_->horizontalHeader();
    const int own = model_.columnCount() - NodeTable::FixedColumns;
    for (int place = 0; place < model_.columnCount(); ++place) {
        const int column = place == 0 ? 0 : place <= own ? NodeTable::FixedColumns + place - 1 : place - own;
        header.moveSection(header.visualIndex(column), place);
        header.resizeSection(
            column,
            fontMetrics().horizontalAdvance(
                widest.value(column, model_.headerData(column, Qt::Horizontal).toString().left(24) + "__") + "__"));
    }
}

void NodesPanel::save_csv() {
    if (!document())
        return;
    const auto write = [&workspace = workspace_, source = document()->source(), spec = document()->spec(),
                        table = model_.subject(), nodes = model_.nodes()](const std::string& path) {
        const auto work = [=](const Progress& progress) {
            files_behind(*source, spec).refuse_to_replace(path);
            table.write_csv(nodes, path, progress);
            return true;
        };
        run_export(workspace, work, [&workspace, path](bool) { Q_EMIT workspace.done("Saved " + shown(path)); });
    };
    ask_where_to_save(this, "Save Table", "nodes", {"CSV (*.csv)"}, write);
}

void NodesPanel::refresh() {
    const Document* current = document();
    NodeTable subject;
    if (current) {
        const auto* overlay = dynamic_cast<const Overlay*>(current->scene()->colouring.get());
        subject = {current->graph().snapshot(), current->graph().path(), current->scene()->analysis,
                   overlay && !is_builtin_overlay(overlay->data()->source()) ? overlay->data()
                                                                             : current->source()->run_numbers()};
    }
    if (subject != model_.subject()) {
        const bool has_other_columns = subject.overlay != model_.subject().overlay;
        model_.set_subject(subject, current ? current->search().index() : nullptr);
        if (has_other_columns)
            arrange_columns();
    }
    mark_selection();
}

void NodesPanel::mark_selection() {
    const NodeTable& subject = model_.subject();
    const auto find_group = [&](const NodeGroup& group) {
        const NodeSet nodes = subject.graph ? nodes_among(*group.nodes, subject.path, *subject.graph) : NodeSet();
        return rows_where(model_, [&](int row) { return bool(nodes[index(model_.node_at(row))]); });
    };
    if (link_->show_group(find_group))
        return;
    const std::optional<Node> node = document() ? document()->selected_node() : std::nullopt;
    const int row = node && node->graph().snapshot() == subject.graph ? model_.row_of(node->id()) : -1;
    if (row != table_->currentIndex().row())
        link_->quietly([&] {
            table_->selectionModel()->setCurrentIndex(model_.index(row, 0), QItemSelectionModel::ClearAndSelect |
                                                                                QItemSelectionModel::Rows);
        });
}

} // namespace nodeglass
