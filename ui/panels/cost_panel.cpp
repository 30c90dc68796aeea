#include "ui/panels/cost_panel.h"

#include "core/base/text.h"
#include "ui/models/sections.h"
#include "ui/plots/memory_plot.h"
#include "ui/plots/roofline_plot.h"
#include "ui/widgets/qt_bridge.h"

#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QScrollArea>

#include <QTabBar>
#include <QTabWidget>
#include <utility>

namespace nodeglass {
namespace {

struct Figures {
    std::vector<Section> sections;
    MemoryCurve curve;
    Roofline roofline;
};

Figures figures_of(const AnalysisPtr& analysis, const Progress& progress) {
    const CostReport report(analysis->inference(), analysis->summary(), progress);
    const auto [liveness, memory] = report.memory();
    MemoryCurve curve{
        .graph = analysis->model()->graph, .peak = memory.peak, .is_partial = !report.peak_bytes.is_complete()};
    for (size_t at = 0; report.peak_node && at < memory.bytes.size(); ++at) {
        progress.check();
        curve.nodes.push_back(liveness.steps[at].node);
        curve.bytes.push_back(estimate(memory.bytes[at]));
        curve.is_estimated |= !memory.bytes[at].number();
    }
    return {cost_sections(report, analysis), std::move(curve), report.roofline};
}

} // namespace

CostPanel::CostPanel(Workspace& workspace) : Panel("Cost", workspace), job_(workspace.board()) {}

void CostPanel::build() {
    totals_ = new SectionView("Cost");
    plot_ = new MemoryPlot(workspace_.appearance(), follower());
    roofline_ = new RooflinePlot(follower());
    auto* symbols = new QWidget;
    form_ = new QFormLayout(symbols);
    auto* scroll = new QScrollArea;
    scroll->setObjectName("Symbols");
    scroll->setWidget(symbols);
    scroll->setAccessibleName("Sizes of symbols");
    scroll->setWidgetResizable(true);
    scroll->setFrameShape(QFrame::NoFrame);
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(scroll);
    layout->addWidget(totals_, 1);
    auto* plots = new QTabWidget;
    plots->setObjectName("Cost plots");
    plots->tabBar()->setAccessibleName("Plot");
    plots->setDocumentMode(true);
    plots->addTab(plot_, "Memory");
    plots->addTab(make_roofline(), "Roofline");
    layout->addWidget(plots, 1);
    set_scrolling_widget(content);
    follow_links(*totals_, totals_->rows(), follower());
}

QWidget* CostPanel::make_roofline() {
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins({});
    auto* row = new QHBoxLayout;
    row->setContentsMargins(4, 4, 4, 0);
    const auto add_field = [row](const QString& name, const QString& key, const QString& unit) {
        auto* field = new QLineEdit(Settings().value(key).toString());
        field->setObjectName(name);
        field->setAccessibleName(name + " in " + unit);
        field->setPlaceholderText(name);
        field->setValidator(new QRegularExpressionValidator(QRegularExpression(R"(\d{0,9}([.,]\d{0,9})?)"), field));
        connect(field, &QLineEdit::textEdited, field, [key](const QString& text) { Settings::store(key, text); });
        row->addWidget(field);
        row->addWidget(new QLabel(unit));
        return field;
    };
    const QLineEdit* peak = add_field("Peak", "machine/peak", "TFLOP/s");
    const QLineEdit* bandwidth = add_field("Bandwidth", "machine/bandwidth", "GB/s");
    const auto take = [this, peak, bandwidth] {
        const Machine machine{peak->text().replace(',', '.').toDouble(),
                              bandwidth->text().replace(',', '.').toDouble()};
        roofline_->set_machine(machine.teraflops > 0 && machine.gigabytes_per_second > 0 ? std::optional(machine)
                                                                                         : std::nullopt);
    };
    for (const QLineEdit* field : {peak, bandwidth})
        connect(field, &QLineEdit::textEdited, this, take);
    take();
    column->addLayout(row);
    column->addWidget(roofline_, 1);
    return page;
}

void CostPanel::show_symbols(const std::vector<std::string>& symbols, const Bindings& bindings) {
    constexpr size_t kMostSymbols = 500;
    constexpr int kMostRowsShown = 4;
    constexpr int kRowPadding = 16;
    const std::span shown_symbols(symbols.data(), std::min(symbols.size(), kMostSymbols));
    if (shown_symbols.size() != fields_.size() ||
        !std::ranges::all_of(shown_symbols, [this](const std::string& name) { return fields_.contains(name); })) {
        fields_.clear();
        while (form_->rowCount() > 0)
            form_->removeRow(0);
        for (const std::string& name : shown_symbols) {
            auto* label = new QLabel(shown(elide(name, 24)));
            label->setTextFormat(Qt::PlainText);
            QLineEdit* field = fields_[name] = new QLineEdit;
            field->setObjectName("Symbol " + to_qt(name));
            field->setAccessibleName(shown(name));
            field->setPlaceholderText("any size");
            field->setValidator(new QRegularExpressionValidator(QRegularExpression(R"(\d{0,15})"), field));
            connect(field, &QLineEdit::textEdited, this, &CostPanel::bind);
            form_->addRow(label, field);
        }
    }
    for (const auto& [name, field] : fields_)
        if (const auto bound = bindings.find(name); !field->hasFocus())
            field->setText(bound == bindings.end() ? "" : QString::number(bound->second));
    auto* scroll = findChild<QScrollArea*>("Symbols");
    scroll->setVisible(!fields_.empty());
    scroll->setFixedHeight(std::min(int(fields_.size()), kMostRowsShown) * (fontMetrics().height() + kRowPadding) +
                           kRowPadding);
}

void CostPanel::bind() {
    Document* current = document();
    if (!current)
        return;
    ViewSpec spec = current->spec();
    spec.bindings.clear();
    for (const auto& [name, field] : fields_)
        if (!field->text().isEmpty())
            spec.bindings[name] = field->text().toLongLong();
    current->show(spec, current->selection(), Framing::Keep);
}

void CostPanel::refresh() {
    const AnalysisPtr analysis = document() ? document()->scene()->analysis : nullptr;
    if (analysis && std::exchange(shown_, analysis).lock() == analysis)
        return;
    if (!analysis) {
        shown_.reset();
        job_.stop();
        show_symbols({}, {});
        totals_->show_sections({}, "No model is open.");
        roofline_->set_loads(nullptr, {});
        return plot_->set_curve({});
    }
    show_symbols(analysis->inference().input_symbols(), document()->spec().bindings);
    job_.start(
        "Counting", [analysis](const Progress& progress) { return figures_of(analysis, progress); },
        [this](Figures figures) {
            totals_->show_sections(std::move(figures.sections));
            roofline_->set_loads(figures.curve.graph, std::move(figures.roofline));
            plot_->set_curve(std::move(figures.curve));
        });
}

} // namespace nodeglass
