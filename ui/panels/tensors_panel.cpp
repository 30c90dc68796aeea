#include "ui/panels/tensors_panel.h"

#include "core/analysis/weights.h"
#include "core/base/file.h"
#include "core/graph/unpacking.h"
#include "core/report/files_behind.h"
#include "core/tensor/npy.h"
#include "core/tensor/statistics.h"
#include "ui/dialogs/dialogs.h"
#include "ui/plots/tensor_plot.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/qt_bridge.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QToolTip>

#include <utility>

namespace nodeglass {
namespace {

/// With those that the node's box shows as its own: behind an Identity or a DequantizeLinear.
std::vector<BoundTensor> tensors_of(const Selection& selection) {
    if (const auto* value = std::get_if<Value>(&selection))
        if (const std::optional<Tensor> tensor = value->tensor())
            return {{"value", *tensor}};
    const auto* node = std::get_if<Node>(&selection);
    if (!node)
        return {};
    std::vector<BoundTensor> tensors = node->bound_tensors();
    const GraphDataPtr graph = node->graph().snapshot();
    const NodeData& data = graph->node(node->id());
    graph->for_each_read(node->id(), [&](ValueId read, uint32_t port) {
        if (const Tensor* tensor = tensor_behind(*graph, read);
            tensor && !graph->value(read).tensor && port != Use::kCapture)
            tensors.push_back({cat(slot_name(data.op->schema->inputs, port, "input"), " (indirect)"), *tensor});
    });
    return tensors;
}

Section statistics_rows(const Statistics& statistics) {
    constexpr int kDigits = 5;
    const auto text = [](const auto& figure) { return figure ? to_string(Scalar(*figure), kDigits) : "–"; };
    return section_of(
        "",
        {{{"Min", text(statistics.min), "Mean", text(statistics.mean), "Zeros", group_digits(statistics.zeros)}},
         {{"Max", text(statistics.max), "Std", text(statistics.std), "NaNs", group_digits(statistics.nans)}}});
}

void fit_height(QTableView& table, int rows) {
    const int header = table.horizontalHeader()->isHidden() ? 0 : table.horizontalHeader()->sizeHint().height();
    table.setFixedHeight(header + rows * table.verticalHeader()->defaultSectionSize());
    table.setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    table.resizeColumnsToContents();
}

} // namespace

TensorsPanel::TensorsPanel(Workspace& workspace)
    : Panel("Tensors", workspace), values_job_(workspace.board()), statistics_job_(workspace.board()),
      save_job_(workspace.board()) {
    // The plots are worth a large window.
    setFeatures(features() | DockWidgetFloatable);
}

void TensorsPanel::build() {
    constexpr int kMessageMargin = 10;
    constexpr int kLeastLines = 4;
    list_view_ = make_table(list_, "Tensors");
    statistics_view_ = make_table(statistics_, "Statistics");
    values_view_ = make_table(values_, "Values");
    message_ = new QLabel;
    views_ = new QStackedWidget;
    list_view_->setSelectionMode(QAbstractItemView::SingleSelection);
    list_view_->horizontalHeader()->setStretchLastSection(true);
    statistics_view_->horizontalHeader()->hide();
    statistics_view_->horizontalHeader()->setStretchLastSection(true);
    statistics_view_->setSelectionBehavior(QAbstractItemView::SelectItems);
    values_view_->setSelectionBehavior(QAbstractItemView::SelectItems);
    values_view_->setShowGrid(true);
    values_view_->verticalHeader()->show();
    values_view_->horizontalHeader()->setDefaultAlignment(Qt::AlignCenter);
    values_view_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("-0.00012345__"));
    views_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    views_->setMinimumHeight(kLeastLines * fontMetrics().lineSpacing());
    views_->addWidget(values_view_);
    for (TensorPlot* plot : {make_histogram(workspace_), make_heat_map(workspace_), make_channel_plot(workspace_),
                             make_feature_maps(workspace_)})
        views_->addWidget(plot);
    message_->setObjectName("Tensor message");
    message_->setTextFormat(Qt::PlainText);
    message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    message_->setWordWrap(true);
    message_->setMargin(kMessageMargin);
    message_->setAlignment(Qt::AlignCenter);
    message_->setForegroundRole(QPalette::PlaceholderText);

    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addWidget(list_view_);
    layout->addWidget(statistics_view_);
    layout->addWidget(message_);
    layout->addWidget(make_view_choice());
    layout->addWidget(views_, 1);
    layout->addWidget(make_tools());
    set_scrolling_widget(content);
    list_view_->hide();
    show_tensor(-1);

    connect(list_view_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) { show_tensor(index.row()); });
    connect(&values_job_, &Job::failed, this, &TensorsPanel::show_message);
    connect(&statistics_job_, &Job::failed, this, &TensorsPanel::show_message);
    connect(&statistics_job_, &Job::cancelled, this, [this] { show_message("The statistics were cancelled."); });
    connect(&save_job_, &Job::failed, &workspace_, &Workspace::notice);
}

QWidget* TensorsPanel::make_view_choice() {
    view_choice_ = new QTabBar;
    view_choice_->setObjectName("Tensor view");
    view_choice_->setAccessibleName("View of the tensor");
    view_choice_->setExpanding(false);
    for (const char* title : {"Values", "Histogram", "Heat", "Channels", "Maps"})
        view_choice_->addTab(title);
    connect(view_choice_, &QTabBar::currentChanged, this, &TensorsPanel::show_view);
    connect(view_choice_, &QTabBar::tabBarClicked, this, [this] { is_view_chosen_ = true; });
    dequantise_ = new QCheckBox("Show as real numbers");
    dequantise_->setObjectName("Dequantise");
    connect(dequantise_, &QCheckBox::clicked, this, [this] { show_tensor(list_view_->currentIndex().row()); });
    view_row_ = new QWidget;
    auto* layout = new QVBoxLayout(view_row_);
    layout->setContentsMargins(4, 0, 4, 0);
    layout->setSpacing(0);
    layout->addWidget(dequantise_);
    layout->addWidget(view_choice_);
    return view_row_;
}

void TensorsPanel::show_view() {
    views_->setCurrentIndex(view_choice_->currentIndex());
    auto* chosen = dynamic_cast<TensorPlot*>(views_->currentWidget());
    for (int at = 1; at < views_->count(); ++at)
        static_cast<TensorPlot*>(views_->widget(at))
            ->set_tensor(at == views_->currentIndex() ? tensor_ : std::nullopt);
    position_->setText(chosen ? chosen->choice() : "");
    position_->setPlaceholderText(chosen ? "" : "Go to index: 3, 0, -1");
    position_->setToolTip(chosen ? chosen->choice_help()
                                 : "Give one index for each axis, or one flat index, within the shape");
    for (QToolButton* button : page_buttons_)
        button->setVisible(!chosen && values_.has_pages());
}

void TensorsPanel::use_field() {
    auto* plot = dynamic_cast<TensorPlot*>(views_->currentWidget());
    if (const QModelIndex cell = plot ? QModelIndex() : values_.locate(position_->text()); cell.isValid())
        values_view_->setCurrentIndex(cell);
    else if (!plot || !plot->choose(position_->text()))
        QToolTip::showText(position_->mapToGlobal(QPoint()), position_->toolTip(), position_);
}

QWidget* TensorsPanel::make_tools() {
    tools_ = new QWidget;
    auto* layout = new QHBoxLayout(tools_);
    layout->setContentsMargins(4, 0, 4, 4);
    position_ = new QLineEdit;
    position_->setObjectName("Tensor index");
    position_->setAccessibleName("Index, bins, slice or axis");
    position_->setPlaceholderText("Go to index: 3, 0, -1");
    layout->addWidget(position_);
    connect(position_, &QLineEdit::returnPressed, this, &TensorsPanel::use_field);
    const auto add_button = [&](const QString& text, const QString& name, const auto& act) {
        auto* button = new QToolButton;
        button->setText(text);
        button->setObjectName(name);
        button->setToolTip(name);
        button->setAccessibleName(name);
        connect(button, &QToolButton::clicked, this, act);
        layout->addWidget(button);
        return button;
    };
    page_buttons_ = {add_button("←", "Previous page", [this] { values_.turn_page(-1); }),
                     add_button("→", "Next page", [this] { values_.turn_page(1); })};
    replace_ = add_button("Replace…", "Replace the weight", [this] {
        if (const std::optional<Value> weight = chosen_weight())
            ask_for_weight(workspace_, *document(), *weight);
    });
    add_button("Save .npy…", "Save for NumPy", [this] { save(); });
    return tools_;
}

std::vector<BoundTensor> TensorsPanel::tensors_in(const Document* document) {
    if (!document)
        return {};
    const Selection& selection = document->selection();
    std::vector<BoundTensor> tensors = document->run().results_for(selection);
    if (!staleness_of(selection))
        std::ranges::copy(tensors_of(selection), std::back_inserter(tensors));
    return tensors;
}

void TensorsPanel::refresh() {
    constexpr int kMostRowsShown = 4;
    const Selection selection = document() ? document()->selection() : Selection();
    std::vector<BoundTensor> tensors = tensors_in(document());
    if (std::exchange(shown_, selection) == selection &&
        std::ranges::equal(tensors, tensors_, {}, &BoundTensor::tensor, &BoundTensor::tensor))
        return;
    tensors_ = std::move(tensors);
    list_.set_flat(section_of("", tensors_, [](const BoundTensor& bound) {
        const Tensor& tensor = bound.tensor;
        return Row{{bound.slot, stored_dtype_text(tensor), shape_text(tensor),
                    format_bytes(tensor.encoding().empty() ? tensor.byte_size() : tensor.parameter_bytes())},
                   {},
                   tensor.available() ? Tone::Plain : Tone::Warning};
    }));
    list_view_->setVisible(!tensors_.empty());
    fit_height(*list_view_, std::min(list_.rowCount(), kMostRowsShown));
    if (tensors_.empty())
        show_tensor(-1);
    else
        list_view_->selectRow(0);
}

std::optional<Value> TensorsPanel::chosen_weight() const {
    const std::optional<Graph> graph = graph_of(shown_);
    const int row = list_view_->currentIndex().row();
    if (!document() || !graph || graph->is_stale() || row < 0 || row >= std::ssize(tensors_) ||
        tensors_[size_t(row)].slot.starts_with("result"))
        return std::nullopt;
    const std::optional<Value> value = graph->find_value(tensors_[size_t(row)].tensor.name());
    return value && value->tensor() ? value : std::nullopt;
}

void TensorsPanel::show_message(const QString& message) {
    message_->setText(message);
    message_->setVisible(!message.isEmpty());
}

void TensorsPanel::show_tensor(int row) {
    values_job_.stop();
    statistics_job_.stop();
    values_.set_tensor(tensor_ = std::nullopt);
    show_view();
    statistics_.set_flat({});
    const bool can_read = row >= 0 && tensors_[size_t(row)].tensor.available();
    for (QWidget* part : std::initializer_list<QWidget*>{statistics_view_, view_row_, views_, tools_})
        part->setVisible(can_read);
    const std::optional<Value> weight = chosen_weight();
    replace_->setVisible(weight && !document()->is_compared());
    if (row < 0)
        return show_message(shown_.index() == 0
                                ? "Select a node to see its weights."
                                : "No tensor is bound to this. Model › Run to Here (F5) computes its result.");
    const Tensor tensor = tensors_[size_t(row)].tensor;
    show_message(can_read ? "" : "The values are not there: " + to_qt(tensor.absence()));
    if (!can_read)
        return;
    fit_height(*statistics_view_, 2);
    const int maps = views_->count() - 1;
    const bool is_map = tensors_[size_t(row)].slot.starts_with("result") && tensor.shape().size() == 4;
    if (!is_view_chosen_ && (is_map || view_choice_->currentIndex() == maps))
        view_choice_->setCurrentIndex(is_map ? maps : 0);
    const auto read = [tensor, wants_real = dequantise_->isChecked(),
                       graph = weight ? weight->graph().snapshot() : nullptr,
                       id = weight ? weight->id() : ValueId::None](const Progress&) {
        const std::optional<Quantization> scales = graph ? quantization_of(*graph, id) : std::nullopt;
        const Tensor chosen = !wants_real ? tensor : scales ? dequantized(tensor, *scales) : dequantized(tensor);
        // The first read of some encodings decodes the whole tensor.
        chosen.read(0, std::min<uint64_t>(1, chosen.element_count()));
        return std::pair(chosen, scales                  ? to_string(*scales)
                                 : tensor.quantization() ? to_string(*tensor.quantization())
                                                         : "");
    };
    values_job_.start("Reading a tensor", read, [this](const std::pair<Tensor, std::string>& result) {
        dequantise_->setVisible(!result.second.empty());
        dequantise_->setToolTip(tooltip(shown(result.second)));
        values_.set_tensor(tensor_ = result.first);
        values_view_->horizontalHeader()->setStretchLastSection(values_.columnCount() == 1);
        show_view();
        statistics_job_.start(
            "Computing statistics",
            [chosen = result.first](const Progress& progress) { return compute_statistics(chosen, progress); },
            [this](const Statistics& statistics) {
                statistics_.set_flat(statistics_rows(statistics));
                statistics_view_->resizeColumnsToContents();
            });
    });
}

void TensorsPanel::save() {
    if (!tensor_ || !document())
        return;
    const Tensor tensor = *tensor_;
    ask_where_to_save(
        this, "Save Tensor", tensor.name(), {"NumPy array (*.npy)"},
        [this, tensor, model = document()->path(), source = document()->source()](const std::string& path) {
            const auto work = [tensor, path, model, source](const Progress& progress) {
                refuse_to_overwrite(path, model);
                files_behind(*source).refuse_to_replace(path);
                save_npy(tensor, path, progress);
                const bool is_widened = npy_dtype(tensor.dtype()) != tensor.dtype();
                return to_qt(cat("Saved ", printable(path),
                                 is_widened ? cat(" as ", to_string(npy_dtype(tensor.dtype()))) : ""));
            };
            save_job_.start("Saving a tensor", work,
                            [this](const QString& message) { Q_EMIT workspace_.done(message); });
        });
}

} // namespace nodeglass
