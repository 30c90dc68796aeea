#include "ui/panels/summary_panels.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "ui/models/sections.h"
#include "ui/panels/stale_banner.h"
#include "ui/widgets/qt_bridge.h"

#include <QBoxLayout>
#include <QLabel>

#include <utility>

namespace nodeglass {
namespace {

constexpr const char* kNodeHint = "Click a box or an edge to see it here.";

/// Keeps what it is given, and says whether that is new.
template <class T>
bool take(std::weak_ptr<T>& kept, const std::shared_ptr<T>& present) {
    return std::exchange(kept, present).lock() != present || !present;
}

QString pinned_title(const Selection& pinned) {
    constexpr size_t kLongest = 28;
    return "Pinned: " + without_mnemonics(shown(elide(address_of(pinned).node, kLongest)));
}

} // namespace

NodePanel::NodePanel(const QString& title, Workspace& workspace)
    : Panel(title, workspace), view_(new SectionView(title)), job_(workspace.board()) {
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->addWidget(view_);
    setWidget(content);
    view_->show_sections({}, kNodeHint);
    const auto owner = [this] { return pinned_document_ ? pinned_document_.data() : document(); };
    view_->allow_editing(owner);
    follow_links(*view_, view_->rows(), [this, owner](const Target& target) {
        if (Document* current = owner()) {
            workspace_.bring_forward(*current);
            go_to(*current, target);
        }
    });
}

NodePanel::NodePanel(Workspace& workspace) : NodePanel("Node", workspace) {}

NodePanel::NodePanel(Workspace& workspace, Document& document, Selection pinned) : NodePanel("Pinned", workspace) {
    pinned_document_ = &document;
    pinned_ = std::move(pinned);
    setWindowTitle(pinned_title(pinned_));
    setAttribute(Qt::WA_DeleteOnClose);
    const auto replace = [this](const Selection& successor) {
        if (successor.index() == 0)
            return deleteLater();
        pinned_ = successor;
        setWindowTitle(pinned_title(pinned_));
        refresh();
    };
    stale_ = new StaleBanner(workspace.appearance(), replace, true);
    stale_->setObjectName("Pinned stale banner");
    static_cast<QVBoxLayout*>(widget()->layout())->insertWidget(0, stale_);
    connect(&document, &QObject::destroyed, this, &QObject::deleteLater);
    connect(&document, &Document::left_state, this, [this](const ModelData& before) {
        pinned_ = pinned_document_->followed(pinned_, before);
        setWindowTitle(pinned_title(pinned_));
    });
}

void NodePanel::refresh() {
    Document* current = stale_ ? pinned_document_.data() : document();
    const Selection selection = !current ? Selection() : stale_ ? pinned_ : current->selection();
    if (stale_)
        stale_->show_for(current, selection);
    if (selection.index() == 0) {
        job_.stop();
        if (std::exchange(shown_, selection).index() != 0)
            view_->show_sections({}, kNodeHint);
        return;
    }
    const ScenePtr scene = current->scene();
    const bool is_new[] = {take(outline_, scene->view.outline) && std::holds_alternative<ScopeKey>(selection),
                           take(analysis_, scene->analysis), take(model_, current->source()->model())};
    const bool is_same = std::exchange(shown_, selection) == selection;
    if (is_same && std::ranges::count(is_new, true) == 0)
        return;

    // A node may have a hundred thousand edges to list and sort.
    const bool is_stale = staleness_of(selection).has_value();
    const Graph frozen(current->source()->model());
    const Selection known = is_stale ? current->last_known(selection) : rebound(selection, frozen);
    // What was last known does not change with later edits, and would take an analysis of its own.
    const std::optional<Graph> last_graph = is_stale ? graph_of(known) : std::nullopt;
    if (!take(last_model_, last_graph ? last_graph->model() : nullptr) && is_same)
        return;
    const auto work =
        [selection, scene, frozen, is_stale, known,
         marks = std::dynamic_pointer_cast<const DiffView>(current->source()->marks())](const Progress& progress) {
            // The present analysis knows nothing of a node that has gone.
            const std::optional<Graph> graph = graph_of(known);
            const AnalysisPtr analysis =
                graph && graph->model() != scene->analysis->model() &&
                        (is_stale || !graph->model()->graph->shares_ids_with(*scene->analysis->model()->graph))
                    ? std::make_shared<const Analysis>(graph->model(), scene->spec.bindings, progress,
                                                       scene->analysis.get())
                    : scene->analysis;
            std::vector<Section> sections;
            if (const auto* node = std::get_if<Node>(&known))
                sections = node_sections(*node, analysis);
            else if (const auto* value = std::get_if<Value>(&known))
                sections = value_sections(*value, analysis);
            else if (const auto* group = std::get_if<NodeGroup>(&selection))
                sections = group_sections(*group, frozen, analysis, progress);
            else if (const int scope = scope_of(*scene, selection); scope >= 0)
                sections = scope_sections(scene, scope, frozen.at(scene->spec.graph), progress);
            if (marks && std::holds_alternative<Node>(known))
                sections.insert(sections.begin(), change_section(address_of(known), *marks));
            return is_stale ? as_last_known(std::move(sections)) : sections;
        };
    job_.start("Describing", work, [this, is_stale, is_same](std::vector<Section> sections) {
        view_->show_sections(std::move(sections), is_stale ? "Nothing is known of it but its name." : kNodeHint,
                             is_same);
    });
}

ModelPanel::ModelPanel(Workspace& workspace)
    : Panel("Model", workspace), summary_(new QLabel), view_(new SectionView("Model")), job_(workspace.board()) {
    constexpr int kMargin = 8;
    summary_->setObjectName("Model summary");
    summary_->setTextFormat(Qt::PlainText);
    summary_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    summary_->setWordWrap(true);
    summary_->setMargin(kMargin);
    summary_->hide();
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(summary_);
    layout->addWidget(view_, 1);
    setWidget(content);
    view_->allow_editing([this] { return document(); });
    follow_links(*view_, view_->rows(), follower());
}

void ModelPanel::refresh() {
    const AnalysisPtr analysis = document() ? document()->scene()->analysis : nullptr;
    const AnalysisPtr before = shown_.lock();
    const ModelFile::Target* target = document() ? document()->file().target() : nullptr;
    const std::string path = target ? target->path : analysis ? analysis->model()->path : "";
    const bool was_saved = target && target->stamp && target->content && target->content->is_edited;
    const uint64_t size = was_saved  ? target->stamp.value_or(FileStamp()).size
                          : analysis ? analysis->model()->file_size
                                     : 0;
    const bool has_new_file = std::exchange(file_, {path, size}) != std::pair(path, size);
    if (!take(shown_, analysis) && !has_new_file)
        return;
    const bool is_same_file = before && analysis && before->model()->path == analysis->model()->path;
    std::vector<Section> sections =
        analysis ? model_sections(Graph(analysis->model()), analysis, path, size) : std::vector<Section>();
    job_.stop();
    const std::shared_ptr<SceneSource> source = analysis ? document()->source() : nullptr;
    if (const std::shared_ptr<const Explanation> ready = source ? source->kept_explanation(analysis) : nullptr)
        return show_explained(std::move(sections), *ready, is_same_file);
    view_->show_sections(sections, "No model is open.", is_same_file);
    summary_->setVisible(is_same_file && !summary_->text().isEmpty());
    if (!analysis)
        return;
    job_.start(
        "Explaining", [source, analysis](const Progress& progress) { return source->explain(analysis, progress); },
        [this, sections = std::move(sections)](const std::shared_ptr<const Explanation>& explanation) {
            show_explained(sections, *explanation, true);
        });
}

void ModelPanel::show_explained(std::vector<Section> sections, const Explanation& explanation, bool is_update) {
    summary_->setText(shown(join(explanation.sentences, " ")));
    summary_->show();
    if (Section stages = stages_section(explanation.stages); stages.size > 0)
        sections.insert(sections.begin() + 1, std::move(stages));
    view_->show_sections(std::move(sections), "", is_update);
}

} // namespace nodeglass
