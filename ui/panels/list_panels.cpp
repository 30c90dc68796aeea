#include "ui/panels/list_panels.h"

#include "core/analysis/check.h"
#include "core/formats/integrity.h"
#include "core/report/check_report.h"
#include "core/report/model_report.h"
#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/export_jobs.h"
#include "ui/document/search.h"
#include "ui/panels/replace_bar.h"
#include "ui/views/selection_link.h"
#include "ui/widgets/qt_bridge.h"

#include <QHeaderView>
#include <QVBoxLayout>

#include <QPushButton>
#include <numeric>
#include <utility>

namespace nodeglass {
namespace {

Row problem_row(const Problem& problem) {
    const bool is_error = problem.severity == Severity::Error;
    return {.cells = {cat(is_error ? "Error: " : "Warning: ", describe(problem))},
            .link = problem.node.empty() ? Target() : NodeAddress{problem.graph, problem.node},
            .tone = is_error ? Tone::Error : Tone::Warning,
            .icon = is_error ? "error" : "warning"};
}

/// The problems, and then the operators that could not be checked.
Section problems_section(const CheckReport& report) {
    std::vector<Row> rows;
    for (const Problem& problem : report.problems)
        rows.push_back(problem_row(problem));
    for (const NotUnderstood& op : report.not_understood)
        rows.push_back({.cells = {cat("Not understood: ", full_name(op), ", ", count_of(op.count, "node"))},
                        .link = op.first,
                        .tone = Tone::Muted,
                        .icon = "help"});
    return section_of("", std::move(rows));
}

} // namespace

ListPanel::ListPanel(const QString& title, const QStringList& columns, Workspace& workspace)
    : Panel(title, workspace), rows_(columns, -1) {}

void ListPanel::build() {
    constexpr int kHintMargin = 16;
    table_ = make_table(rows_, windowTitle());
    hint_ = new QLabel;
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->addWidget(table_);
    layout->addWidget(hint_);
    hint_->setTextFormat(Qt::PlainText);
    hint_->setWordWrap(true);
    hint_->setMargin(kHintMargin);
    hint_->setAlignment(Qt::AlignTop);
    hint_->setForegroundRole(QPalette::PlaceholderText);
    hint_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    table_->horizontalHeader()->setStretchLastSection(true);
    table_->horizontalHeader()->hide();
    table_->horizontalHeader()->setDefaultSectionSize(1);
    follow_links(*table_, rows_, follower());
    offer_csv(*table_, rows_, workspace_);
    setWidget(content);
}

void ListPanel::show_rows(Section rows, const QString& hint) {
    // Or the keys would go to whichever widget is next, and a text field would take Ctrl+Z for itself.
    if (rows.size == 0 && table_->hasFocus())
        workspace_.focus_drawing();
    hint_->setText(hint);
    hint_->setVisible(rows.size == 0);
    table_->setVisible(rows.size > 0);
    rows_.set_flat(std::move(rows));
}

ProblemsPanel::ProblemsPanel(Workspace& workspace)
    : ListPanel("Problems", {"Problem"}, workspace), job_(workspace.board()) {}

void ProblemsPanel::build() {
    ListPanel::build();
    table_->setWordWrap(true);
    table_->setShowGrid(true);
    table_->setTextElideMode(Qt::ElideRight);
    table_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    connect(table_->horizontalHeader(), &QHeaderView::sectionResized, table_, &QTableView::resizeRowsToContents);
}

void ProblemsPanel::refresh() {
    const Document* current = document();
    const AnalysisPtr source = current ? current->scene()->analysis : nullptr;
    if (source && source == shown_.lock())
        return;
    shown_ = source;
    job_.stop();
    if (!source)
        return show_rows({}, {});
    const std::shared_ptr<const File>& file = source->model()->stored.file;
    if (std::exchange(checked_, file).lock() != file || !file)
        damage_.reset();
    show_report(*source);
    if (damage_)
        return;
    job_.start(
        "Checking", [source](const Progress& progress) { return check_integrity(*source->model(), progress); },
        [this, source](std::vector<Problem> damage) {
            damage_ = std::move(damage);
            show_report(*source);
        });
}

void ProblemsPanel::show_report(const Analysis& analysis) {
    show_rows(problems_section(CheckReport(analysis, damage_.value_or(std::vector<Problem>()))),
              damage_ ? "No problems were found." : "No problems were found so far.");
    table_->resizeRowsToContents();
}

HitsPanel::HitsPanel(Workspace& workspace) : ListPanel("Hits", {"Operator", "Name"}, workspace) {}

void HitsPanel::build() {
    ListPanel::build();
    match_tools_ = new QWidget;
    replace_bar_ = new ReplaceBar(workspace_, [this] {
        std::vector<int> rows;
        for (const QModelIndex& index : table_->selectionModel()->selectedRows())
            rows.push_back(index.row());
        return rows;
    });
    connect(replace_bar_, &ReplaceBar::previewed, this, &HitsPanel::show_hits);
    widget()->layout()->addWidget(replace_bar_);
    link_ =
        new SelectionLink(*table_, workspace_, [this](const QModelIndex& index, std::vector<NodeAddress>& nodes) {
            const Search& search = document()->search();
            const auto at = size_t(index.row());
            for (const Hit& hit :
                 search.matches().empty() ? std::vector{search.hits().at(at)} : search.matches().at(at))
                nodes.push_back(search.address_of(hit));
        });
    auto* row = new QVBoxLayout(match_tools_);
    row->setSpacing(2);
    row->setContentsMargins(4, 0, 4, 4);
    for (const auto& [text, ask] :
         {std::pair("Fold Matches…", &ask_to_fold_matches), std::pair("Tag Matches…", &ask_to_tag_matches)}) {
        auto* button = new QPushButton(text);
        button->setObjectName(text);
        row->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, act = ask] {
            if (Document* current = document())
                act(workspace_, *current);
        });
    }
    widget()->layout()->addWidget(match_tools_);
    connect(table_, &QTableView::clicked, this, [this](const QModelIndex& index) {
        if (const Document* current = document(); current && !link_->has_many_rows())
            current->search().step_to(index.row());
    });
}

void HitsPanel::show_hits() {
    const Search* search = document() ? &document()->search() : nullptr;
    if (!search)
        return show_rows({}, {});
    const auto to_row = [index = search->index(), hits = search->hits(),
                         outcomes = replace_bar_->outcomes()](size_t place) {
        const SearchIndex::Entry& within = index->get().graphs()[hits[place].graph];
        const NodeData& node = within.graph->node(hits[place].node);
        std::string type = node.is_input() ? "Input" : node.op->type;
        if (place < outcomes.size())
            type += outcomes[place].empty() ? " stays" : " → " + outcomes[place];
        return Row{{type, within.path.is_top() ? node.name : cat(node.name, "  in ", to_string(within.path))},
                   NodeAddress{within.path, node.name}};
    };
    QString hint = "Search names, operators, values, attributes, dtypes and shapes. For example:\n\n"
                   "q_proj\nop:Conv group>1\nout_degree>2 -op:Shape\ndtype:int8 "
                   "params>1k\nshape:3x3\n/layers\\.[0-3]/mlp/\n\nOr a pattern:\n\nMul(x, Sigmoid(x))\n@RMSNorm";
    if (!search->query().isEmpty())
        hint = search->error().isEmpty() ? "No node matches." : search->error();
    std::vector<size_t> places(search->hits().size());
    std::iota(places.begin(), places.end(), 0);
    show_rows(section_of("", std::move(places), to_row), hint);
    table_->resizeColumnToContents(0);
    const QString widest =
        replace_bar_->outcomes().empty() ? "DequantizeLinear  " : "DequantizeLinear → Identity  ";
    table_->setColumnWidth(
        0, std::min({table_->columnWidth(0), fontMetrics().horizontalAdvance(widest), width() * 2 / 5}));
}

void HitsPanel::refresh() {
    const Search* search = document() ? &document()->search() : nullptr;
    match_tools_->setVisible(search && !search->matches().empty());
    replace_bar_->setVisible(search && !search->matches().empty() && !document()->is_compared());
    const std::pair<const void*, uint64_t> present(search, search ? search->generation() : 0);
    if (std::exchange(shown_, present) != present)
        replace_bar_->preview();
    if (!search)
        return;
    const bool shows_group = link_->show_group([this, search](const NodeGroup& group) {
        std::map<uint32_t, NodeSet> by_graph;
        return rows_where(rows_, [&](int row) {
            const Hit& hit = search->hits().at(size_t(row));
            const auto [nodes, is_new] = by_graph.try_emplace(hit.graph);
            if (is_new)
                nodes->second = nodes_among(*group.nodes, search->graph_of(hit).path, *search->graph_of(hit).graph);
            return bool(nodes->second[index(hit.node)]);
        });
    });
    const int selected = shows_group ? -1 : row_of_selection(*search);
    if (!shows_group && selected != table_->currentIndex().row() && !table_->hasFocus())
        link_->quietly([&] { table_->setCurrentIndex(rows_.index(selected, 0)); });
}

int HitsPanel::row_of_selection(const Search& search) const {
    const std::optional<Node> node = document()->selected_node();
    const std::vector<Hit>& hits = search.hits();
    if (!node || (search.current() >= 0 && search.address_of(hits[size_t(search.current())]) == node->address()))
        return search.current();
    const auto found = std::ranges::find_if(hits, [&, id = node->id()](const Hit& hit) {
        return hit.node == id && search.address_of(hit) == node->address();
    });
    return found == hits.end() ? -1 : int(found - hits.begin());
}

BookmarksPanel::BookmarksPanel(Workspace& workspace) : ListPanel("Bookmarks", {"Node"}, workspace) {}

void BookmarksPanel::build() {
    ListPanel::build();
    QAction* remove = table_->addAction("Remove", QKeySequence::Delete, this, [this] {
        const Target link = rows_.link_at(table_->currentIndex());
        if (const auto* node = std::get_if<Node>(&link); node && document())
            document()->toggle_bookmarks({node->address()});
    });
    remove->setShortcutContext(Qt::WidgetShortcut);
}

void BookmarksPanel::refresh() {
    const Document* current = document();
    if (current && !shown_.empty() && current->bookmarks() == shown_ && current->source() == state_.lock())
        return;
    shown_ = current ? current->bookmarks() : std::vector<Node>();
    state_ = current ? current->source() : nullptr;
    std::vector<Row> rows;
    for (const Node& node : shown_) {
        const NodeAddress address = node.address();
        const std::optional<Staleness> staleness = node.staleness();
        rows.push_back({{cat(staleness ? "Stale: " : "", address.node,
                             address.graph.is_top() ? "" : "  in " + to_string(address.graph),
                             staleness ? cat("  (", staleness->cause, ')') : "")},
                        node,
                        staleness ? Tone::Warning : Tone::Plain});
    }
    show_rows(section_of("", std::move(rows)), "Select a node and press Ctrl+D to keep it here.");
}

} // namespace nodeglass
