// The bound tensors of the selection, with the statistics and the values of one of them.
#pragma once

#include "ui/models/tensor_value_model.h"
#include "ui/panels/panel.h"
#include "ui/views/item_views.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QTabBar>
#include <QToolButton>

namespace nodeglass {

class TensorsPanel : public Panel {
public:
    explicit TensorsPanel(Workspace& workspace);

    /// Those of the selection, and its results in the last run. `document` may be null.
    static std::vector<BoundTensor> tensors_in(const Document* document);

private:
    void build() override;
    QWidget* make_tools();
    QWidget* make_view_choice();
    void refresh() override;
    void show_tensor(int row);
    /// Fills the view that is chosen, with the tensor that has been read.
    void show_view();
    void use_field();
    void show_message(const QString& message);
    void save();
    /// The weight that the chosen row shows, if it is one.
    std::optional<Value> chosen_weight() const;

    Selection shown_;
    std::vector<BoundTensor> tensors_;
    RowModel list_{{"Slot", "Dtype", "Shape", "Bytes"}, -1};
    RowModel statistics_{{"", "", "", "", "", ""}, -1};
    TensorValueModel values_;
    QTableView* list_view_ = nullptr;
    QTableView* statistics_view_ = nullptr;
    QTableView* values_view_ = nullptr;
    QLabel* message_ = nullptr;
    /// The table of values, and then the plots.
    QStackedWidget* views_ = nullptr;
    QTabBar* view_choice_ = nullptr;
    /// Until the user chooses one, a feature map is shown as pictures.
    bool is_view_chosen_ = false;
    QWidget* view_row_ = nullptr;
    QCheckBox* dequantise_ = nullptr;
    /// As it is shown, which may be dequantised.
    std::optional<Tensor> tensor_;
    QWidget* tools_ = nullptr;
    QWidget* replace_ = nullptr;
    QLineEdit* position_ = nullptr;
    std::vector<QToolButton*> page_buttons_;
    Job values_job_;
    Job statistics_job_;
    Job save_job_;
};

} // namespace nodeglass
