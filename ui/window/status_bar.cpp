#include "ui/window/status_bar.h"

#include "core/report/model_report.h"
#include "ui/widgets/qt_bridge.h"

#include <QHBoxLayout>

namespace nodeglass {
namespace {

constexpr int kProgressSteps = 1000;

/// Of the graph that is shown.
std::string nodes_text(const Scene& scene) {
    const GraphData& graph = scene.flow().graph();
    std::string own = count_of(graph.operator_count(), "node");
    if (graph.owners.empty())
        return own;
    if (!scene.spec.graph.is_top() || scene.is_provisional)
        return own + " without bodies";
    return cat(own, ", ", group_digits(scene.analysis->summary().nodes_all), " with bodies");
}

} // namespace

StatusBar::StatusBar(Workspace& workspace)
    : workspace_(workspace), view_(new QLabel), activity_(new QWidget), label_(new QLabel),
      progress_(new QProgressBar) {
    // Work that is over sooner than this is never shown.
    constexpr int kTickMs = 200;
    constexpr int kMessageMs = 6000;
    setSizeGripEnabled(false);
    view_->setObjectName("View status");
    view_->setForegroundRole(QPalette::PlaceholderText);
    view_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    view_->setIndent(6);
    addWidget(view_, 1);

    auto* cancel = new QToolButton;
    cancel->setObjectName("Cancel");
    cancel->setText("Cancel");
    progress_->setTextVisible(false);
    progress_->setFixedSize(160, 10);
    auto* layout = new QHBoxLayout(activity_);
    layout->setContentsMargins({});
    for (QWidget* part : std::initializer_list<QWidget*>{label_, progress_, cancel})
        layout->addWidget(part);
    addPermanentWidget(activity_);
    // The canvas must not move as the progress comes and goes.
    setFixedHeight(sizeHint().height());
    activity_->hide();

    timer_.setInterval(kTickMs);
    connect(&timer_, &QTimer::timeout, this, &StatusBar::show_progress);
    connect(&workspace.board(), &JobBoard::changed, this, [this] {
        if (workspace_.board().running().empty()) {
            timer_.stop();
            activity_->hide();
        } else if (!timer_.isActive()) {
            timer_.start();
        }
    });
    connect(cancel, &QToolButton::clicked, this, [this] {
        if (!workspace_.board().running().empty())
            workspace_.board().running().front()->cancel();
    });
    connect(&workspace, &Workspace::changed, this, &StatusBar::describe_view);
    connect(&workspace, &Workspace::done, this,
            [this](const QString& message) { showMessage(message, kMessageMs); });
}

void StatusBar::show_progress() {
    const std::vector<Job*>& running = workspace_.board().running();
    activity_->setVisible(!running.empty());
    if (running.empty())
        return;
    const double fraction = running.front()->fraction();
    label_->setText(running.front()->label() + "…");
    progress_->setRange(0, fraction < 0 ? 0 : kProgressSteps);
    progress_->setValue(int(fraction * kProgressSteps));
}

void StatusBar::describe_view() {
    const Document* document = workspace_.ready_document();
    if (!document)
        return view_->clear();
    const Flow& flow = document->scene()->flow();
    std::vector<std::string> parts = {nodes_text(*document->scene())};
    if (const uint64_t count = node_count(document->scene()->analysis->summary().not_understood); count > 0)
        parts.push_back(cat(group_digits(count), " not understood"));
    const auto add = [&parts](bool is_on, size_t count, const char* what) {
        if (is_on && count > 0)
            parts.push_back(cat(group_digits(count), " hidden as ", what));
    };
    add(flow.switches().shape_arithmetic, flow.noise_counts().shape_arithmetic, "shape arithmetic");
    add(flow.switches().quantize_pairs, flow.noise_counts().quantize_pairs, "Quantize/Dequantize");
    add(flow.switches().shared_constants, flow.noise_counts().shared_constants, "shared constants");
    if (!document->scene()->view.boxes.empty())
        parts.emplace_back(document->scene()->spec.focus
                               ? "Click a neighbour to move the focus, Esc to leave it"
                               : "Double-click a box to unfold it, or a node to see its neighbourhood");
    view_->setText(to_qt(join(parts, "   ·   ")));
}

} // namespace nodeglass
