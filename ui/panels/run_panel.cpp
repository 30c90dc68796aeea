#include "ui/panels/run_panel.h"

#include "core/report/run_report.h"
#include "ui/dialogs/export_jobs.h"
#include "ui/views/figure_table.h"
#include "ui/views/item_views.h"
#include "ui/widgets/qt_bridge.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <cmath>
#include <utility>

namespace nodeglass {
namespace {

enum Column : uint8_t { Name, TypeText, Min, Max, Mean, Zeros, NotFinite, Time };
enum Which : uint8_t { All, NonFinite, Overflowing };

FigureRow row_of(const RunReport& report, const Graph& graph, const ValueFigures& figures) {
    const ValueData& value = report.model->graph->value(figures.value);
    const auto time = report.seconds.find(value.producer);
    const bool has_time = time != report.seconds.end();
    const double zeros = 100 * double(figures.zeros) / double(std::max<uint64_t>(figures.count, 1));
    const uint64_t not_finite = figures.nans + figures.infinities;
    const std::optional<Value> handle = graph.is_stale() ? std::nullopt : graph.find_value(value.name);
    Row row{{value.name, to_string(Type::tensor(figures.dtype, figures.shape)), figure_text(figures.min),
             figure_text(figures.max), figure_text(figures.mean), format_number(zeros, 3) + '%',
             group_digits(not_finite), has_time ? seconds_text(time->second) : "", ""},
            handle ? Target(*handle) : Target()};
    if (not_finite > 0 || figures.overflows_half())
        row.tone = not_finite > 0 ? Tone::Error : Tone::Warning;
    return {row,
            {{TypeText, double(figures.count)},
             {Min, figures.min.value_or(NAN)},
             {Max, figures.max.value_or(NAN)},
             {Mean, figures.mean.value_or(NAN)},
             {Zeros, zeros},
             {NotFinite, double(not_finite)},
             {Time, has_time ? time->second : NAN}},
            figures.histogram.counts};
}

} // namespace

RunPanel::RunPanel(Workspace& workspace) : Panel("Run", workspace) {}

void RunPanel::build() {
    summary_ = new QLabel;
    first_ = new QPushButton("First NaN or Infinity");
    which_ = new QComboBox;
    table_ =
        new FigureTable("Run", {"Value", "Type", "Min", "Max", "Mean", "Zeros", "Not finite", "Time", "Histogram"});
    summary_->setObjectName("Run summary");
    summary_->setTextFormat(Qt::PlainText);
    summary_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    summary_->setWordWrap(true);
    summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    first_->setObjectName("First not finite");
    which_->setObjectName("Which values");
    which_->setAccessibleName("Which values");
    which_->addItems({"All values", "Not finite", "Past float16"});
    auto* filter = new QLineEdit;
    filter->setObjectName("Filter of values");
    filter->setAccessibleName("Filter of values");
    filter->setPlaceholderText("Filter");
    filter->setClearButtonEnabled(true);
    auto* tools = new QHBoxLayout;
    tools->addWidget(filter, 1);
    tools->addWidget(which_);
    tools->addWidget(first_);
    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins(4, 2, 4, 0);
    column->setSpacing(4);
    column->addWidget(summary_);
    column->addLayout(tools);
    column->addWidget(table_, 1);
    setWidget(content);
    const QString longest_figure = "-0.0004444";
    table_->set_widths({"/layer1/conv/Conv_output", "float32[1, 64, 56, 56]", longest_figure, longest_figure,
                        longest_figure, "0.0444%", "Not finite", "12.3 ms"});
    follow_links(table_->view(), table_->model(), follower());
    offer_csv(table_->view(), table_->model(), workspace_);
    connect(filter, &QLineEdit::textChanged, table_, &FigureTable::set_filter);
    connect(which_, &QComboBox::currentIndexChanged, this, &RunPanel::list_values);
    connect(first_, &QPushButton::clicked, this, [this] {
        if (shown_ && shown_->first_nonfinite)
            follower()(NodeAddress{{}, shown_->model->graph->node(*shown_->first_nonfinite).name});
    });
}

void RunPanel::refresh() {
    const TrialRun* run = document() ? &document()->run() : nullptr;
    const std::shared_ptr<const RunReport> report = run ? run->report() : nullptr;
    QString summary = "Model › Run (F6) gives every value of this model its range, and every node its time.";
    if (report)
        summary =
            to_qt(cat(report->failure ? cat("The run failed: ", report->failure->message, ". Before that: ") : "",
                      run_summary(*report)));
    else if (run && (run->is_running() || !run->error().isEmpty()))
        summary = run->is_running() ? "Running…" : sentence(run->error().toStdString());
    summary_->setText(summary);
    summary_->setForegroundRole(run && (!run->error().isEmpty() || (report && report->failure))
                                    ? QPalette::BrightText
                                    : QPalette::WindowText);
    first_->setVisible(report && report->first_nonfinite);
    if (std::exchange(shown_, report) != report)
        list_values();
}

void RunPanel::list_values() {
    if (!shown_ || !document())
        return table_->set_rows({}, {});
    std::vector<size_t> items;
    for (size_t at = 0; at < shown_->values.size(); ++at) {
        const ValueFigures& figures = shown_->values[at];
        const int which = which_->currentIndex();
        if (which == All         ? !shown_->model->graph->value(figures.value).tensor
            : which == NonFinite ? figures.nans + figures.infinities > 0
                                 : figures.overflows_half())
            items.push_back(at);
    }
    table_->set_rows(std::move(items), [report = shown_, graph = document()->graph().top()](size_t at) {
        return row_of(*report, graph, report->values[at]);
    });
}

} // namespace nodeglass
