#include "ui/dialogs/boundary_list.h"

#include "ui/views/item_views.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/qt_bridge.h"

#include <QBoxLayout>
#include <QCompleter>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QRadioButton>
#include <QTableWidget>

namespace nodeglass {
namespace {

enum BoundaryColumn : uint8_t { ValueColumn, NameColumn, RemoveColumn, Columns };

/// Enter adds what it holds. Only while it is empty does that key go on to the dialog.
class AddingLine : public QLineEdit {
public:
    explicit AddingLine(std::function<void(const QString&)> add) : add_(std::move(add)) {}

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if ((event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) || text().isEmpty())
            return QLineEdit::keyPressEvent(event);
        // The completer takes the choice that is marked in its list.
        if (completer()->popup()->isVisible() && completer()->popup()->currentIndex().isValid())
            return event->ignore();
        completer()->popup()->hide();
        add_(text());
    }

private:
    std::function<void(const QString&)> add_;
};

} // namespace

BoundaryList::BoundaryList(const QString& label, const QStringList& offered, const QString& hint)
    : arm_(new QRadioButton(label)), table_(new QTableWidget(0, Columns)) {
    constexpr int kRowsShown = 3;
    setObjectName(label);
    auto* line = new AddingLine([this](const QString& text) {
        const std::string name = text.toStdString();
        findChild<QLineEdit*>()->clear();
        if (std::ranges::count(values(), name) == 0)
            toggle({name});
    });
    line->setObjectName("Add to " + label);
    line->setAccessibleName("Add a value to " + label);
    line->setPlaceholderText("Add a value by its name");
    auto* completer = new QCompleter(offered, line);
    completer->setFilterMode(Qt::MatchContains);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    line->setCompleter(completer);
    connect(
        completer, qOverload<const QString&>(&QCompleter::activated), this,
        [this, line](const QString& text) {
            line->clear();
            toggle({text.toStdString()});
        },
        Qt::QueuedConnection);

    style_table(*table_, label);
    show_when_empty(*table_, hint);
    table_->setSelectionBehavior(QAbstractItemView::SelectItems);
    table_->setEditTriggers(QAbstractItemView::DoubleClicked | QAbstractItemView::SelectedClicked |
                            QAbstractItemView::EditKeyPressed | QAbstractItemView::AnyKeyPressed);
    table_->setHorizontalHeaderLabels({"Value", "New name", ""});
    QHeaderView& header = *table_->horizontalHeader();
    header.setSectionResizeMode(ValueColumn, QHeaderView::Stretch);
    header.setMinimumSectionSize(1);
    header.resizeSection(RemoveColumn, 2 * fontMetrics().height());
    table_->setFixedHeight(header.sizeHint().height() +
                           kRowsShown * table_->verticalHeader()->defaultSectionSize());
    const auto remove = [this](int row) {
        table_->removeRow(row);
        Q_EMIT changed();
    };
    table_->addAction("Remove", QKeySequence::Delete, this, [this, remove] { remove(table_->currentRow()); })
        ->setShortcutContext(Qt::WidgetShortcut);
    connect(table_, &QTableWidget::cellClicked, this, [this, remove](int row, int column) {
        if (column == RemoveColumn)
            remove(row);
        else if (column == NameColumn)
            table_->editItem(table_->item(row, column));
    });
    connect(table_, &QTableWidget::cellChanged, this, &BoundaryList::changed);
    connect(arm_, &QRadioButton::clicked, this, [this] {
        set_armed(true);
        Q_EMIT armed();
    });

    arm_->setAutoExclusive(false);
    auto* head = new QHBoxLayout;
    head->addWidget(arm_);
    head->addWidget(line, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(2);
    column->addLayout(head);
    column->addWidget(table_);
    setFocusProxy(line);
}

std::vector<std::string> BoundaryList::values() const {
    std::vector<std::string> names;
    for (int row = 0; row < table_->rowCount(); ++row)
        names.push_back(table_->item(row, ValueColumn)->data(kCopyRole).toByteArray().toStdString());
    return names;
}

Metadata BoundaryList::new_names() const {
    const std::vector<std::string> old = values();
    Metadata names;
    for (int row = 0; row < table_->rowCount(); ++row)
        if (const std::string name = table_->item(row, NameColumn)->text().trimmed().toStdString();
            !name.empty() && name != old[size_t(row)])
            names.emplace_back(old[size_t(row)], name);
    return names;
}

void BoundaryList::toggle(const std::vector<std::string>& names) {
    const std::vector<std::string> present = values();
    std::vector<std::string> missing = names;
    std::erase_if(missing, [&present](const std::string& name) { return std::ranges::count(present, name) > 0; });
    QSignalBlocker quiet(table_);
    for (int row = table_->rowCount(); missing.empty() && row-- > 0;)
        if (std::ranges::count(names, present[size_t(row)]) > 0)
            table_->removeRow(row);
    for (const std::string& name : missing) {
        const int row = table_->rowCount();
        table_->insertRow(row);
        auto* value = new QTableWidgetItem(shown(name));
        value->setData(kCopyRole, QByteArray::fromStdString(name));
        value->setToolTip(tooltip(shown(name)));
        auto* cross = new QTableWidgetItem(icon_named("close"), "");
        cross->setData(Qt::AccessibleTextRole, "Remove");
        for (QTableWidgetItem* fixed : {value, cross})
            fixed->setFlags(fixed->flags() & ~Qt::ItemIsEditable);
        table_->setItem(row, ValueColumn, value);
        table_->setItem(row, NameColumn, new QTableWidgetItem);
        table_->setItem(row, RemoveColumn, cross);
    }
    quiet.unblock();
    Q_EMIT changed();
}

bool BoundaryList::is_armed() const {
    return arm_->isChecked();
}

void BoundaryList::set_armed(bool is_armed) {
    arm_->setChecked(is_armed);
}

} // namespace nodeglass
