#include "ui/panels/findings_panel.h"

#include <utility>

namespace nodeglass {

FindingsPanel::FindingsPanel(Workspace& workspace)
    : ListPanel("Findings", {"Kind", "Tensor", "Finding"}, workspace), job_(workspace.board()) {
    connect(&workspace, &Workspace::scan_wanted, this, &FindingsPanel::scan);
}

void FindingsPanel::build() {
    ListPanel::build();
    table_->setColumnWidth(0, fontMetrics().horizontalAdvance("float16 overflow___"));
    table_->setColumnWidth(1, fontMetrics().horizontalAdvance("layers.10.self_attn.q_proj.weight"));
    connect(table_, &QTableView::clicked, &workspace_, &Workspace::tensors_wanted);
    connect(&job_, &Job::failed, this, [this](const QString& message) { show_rows({}, message); });
    connect(&job_, &Job::cancelled, this, [this] { show_rows({}, "The scan was cancelled."); });
}

void FindingsPanel::scan() {
    prepare();
    const ModelDataPtr model = document()->source()->model();
    shown_ = model;
    show_rows({}, "Reading every weight…");
    job_.start(
        "Scanning weights", [model](const Progress& progress) { return scan_weights(*model, progress); },
        [this, scanned = std::weak_ptr(model)](std::vector<Finding> findings) {
            scanned_ = scanned;
            findings_ = std::move(findings);
            show_findings();
        });
}

void FindingsPanel::refresh() {
    if (workspace_.count() == 0)
        job_.stop();
    const ModelDataPtr model = document() ? document()->source()->model() : nullptr;
    if (std::exchange(shown_, model).lock() != model || !model)
        show_findings();
}

void FindingsPanel::show_findings() {
    const ModelDataPtr model = scanned_.lock();
    if (!document() || model != document()->source()->model())
        return show_rows({}, "Model › Scan Weights looks through this model as it is now.");
    const auto to_row = [graph = Graph(model)](const Finding& finding) {
        std::string kind(to_string(finding.kind));
        std::ranges::replace(kind, '_', ' ');
        const std::optional<Value> weight = graph.at(finding.graph).find_value(finding.tensor);
        return Row{{finding.kind == Finding::Kind::Nans ? "NaNs" : kind, finding.tensor, finding.detail},
                   weight ? Target(*weight) : Target(),
                   finding.kind <= Finding::Kind::Infinities ? Tone::Error
                   : finding.kind == Finding::Kind::Overflow ? Tone::Warning
                                                             : Tone::Plain};
    };
    show_rows(
        section_of("", findings_, to_row),
        "No weight has NaNs, infinities, dead channels, outliers or values past float16, and none is a duplicate.");
}

} // namespace nodeglass
