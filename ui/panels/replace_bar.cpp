#include "ui/panels/replace_bar.h"

#include "ui/document/search.h"
#include "ui/widgets/qt_bridge.h"

#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace nodeglass {
namespace {

struct TriedEdit {
    std::vector<std::string> outcomes;
    std::string summary;
};

size_t count_operators(const ModelData& model) {
    size_t count = 0;
    model.for_each_graph(
        [&count](const GraphPath&, const GraphDataPtr& graph) { count += graph->operator_count(); });
    return count;
}

/// Empty for a root that stays.
std::string outcome_at(const ModelData& before, const ModelData& after, const NodeAddress& root) {
    const GraphDataPtr was = before.find_graph(root.graph);
    const GraphDataPtr now = after.find_graph(root.graph);
    const std::optional<NodeId> id = was ? was->find_node(root.node) : std::nullopt;
    if (!id || (now && now->has(*id)))
        return {};
    const ValueId result = was->node(*id).outputs.at(0);
    const NodeId heir = now && now->has(result) ? now->value(result).producer : NodeId::None;
    return heir == NodeId::None ? "gone" : now->node(heir).op->type;
}

TriedEdit try_edit(const ModelDataPtr& model, const Edit& edit, const std::vector<NodeAddress>& roots,
                   const Progress& progress) {
    const EditResult result = apply_edit(model, edit, progress);
    TriedEdit preview{{},
                      cat(count_of(count_operators(*model), "node"), " would become ",
                          group_digits(count_operators(*result.model)))};
    for (const std::string& notice : result.notices)
        preview.summary += "; " + notice;
    for (const NodeAddress& root : roots)
        preview.outcomes.push_back(outcome_at(*model, *result.model, root));
    return preview;
}

} // namespace

ReplaceBar::ReplaceBar(Workspace& workspace, std::function<std::vector<int>()> chosen)
    : workspace_(workspace), chosen_(std::move(chosen)), replacement_(new QLineEdit), summary_(new QLabel),
      job_(workspace.board()) {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(4, 0, 4, 0);
    replacement_->setObjectName("Replacement");
    replacement_->setAccessibleName("Replacement");
    replacement_->setPlaceholderText("Replace by, such as HardSwish(x)");
    summary_->setObjectName("Preview");
    summary_->setTextFormat(Qt::PlainText);
    summary_->setWordWrap(true);
    grid->addWidget(replacement_, 0, 0, 1, 2);
    grid->addWidget(summary_, 1, 0, 1, 2);
    for (const bool only_chosen : {false, true}) {
        QPushButton* button =
            buttons_.emplace_back(new QPushButton(only_chosen ? "Replace Selected" : "Replace All"));
        button->setObjectName(button->text());
        grid->addWidget(button, 2, only_chosen ? 1 : 0);
        connect(button, &QPushButton::clicked, this, [this, only_chosen] { replace(only_chosen); });
    }
    connect(replacement_, &QLineEdit::textChanged, this, &ReplaceBar::preview);
    connect(&job_, &Job::failed, this,
            [this](const QString& reason) { show_preview({}, sentence(reason.toStdString())); });
    show_preview({}, {});
}

Edit ReplaceBar::edit_for(const Document& document) const {
    return {.op = EditOp::Rewrite,
            .pattern = document.search().pattern().value_or(""),
            .replacement = replacement_->text().toStdString()};
}

void ReplaceBar::preview() {
    job_.stop();
    show_preview({}, {});
    const Document* document = workspace_.ready_document();
    if (!document || document->search().matches().empty() || replacement_->text().trimmed().isEmpty())
        return;
    std::vector<NodeAddress> roots;
    for (const Hit& hit : document->search().hits())
        roots.push_back(document->search().address_of(hit));
    job_.start("Trying the replacement",
               std::bind_front(try_edit, document->source()->model(), edit_for(*document), std::move(roots)),
               [this](TriedEdit made) { show_preview(std::move(made.outcomes), sentence(made.summary)); });
}

void ReplaceBar::show_preview(std::vector<std::string> outcomes, const QString& summary) {
    outcomes_ = std::move(outcomes);
    summary_->setText(summary);
    summary_->setVisible(!summary.isEmpty());
    for (QPushButton* button : buttons_)
        button->setEnabled(!outcomes_.empty());
    Q_EMIT previewed();
}

void ReplaceBar::replace(bool only_chosen) {
    Document* document = workspace_.ready_document();
    if (!document)
        return;
    if (!only_chosen)
        return document->editor().apply({edit_for(*document)});
    // Bodies come first, since a replacement may remove their owner.
    std::map<uint32_t, Edit, std::greater<>> by_graph;
    for (const int place : chosen_()) {
        const Hit& hit = document->search().hits().at(size_t(place));
        Edit& edit = by_graph.try_emplace(hit.graph, edit_for(*document)).first->second;
        edit.graph = document->search().address_of(hit).graph;
        edit.nodes.push_back(document->search().address_of(hit).node);
    }
    if (by_graph.empty())
        return summary_->setText("Select the matches to replace in the list above.");
    std::vector<Edit> edits;
    for (auto& [graph, edit] : by_graph)
        edits.push_back(std::move(edit));
    document->editor().apply(std::move(edits));
}

} // namespace nodeglass
