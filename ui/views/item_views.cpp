#include "ui/views/item_views.h"

#include "core/base/error.h"
#include "ui/views/field_editors.h"
#include "ui/widgets/names.h"

#include <QScrollBar>

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QPainter>
#include <QTimer>

#include <QLabel>
#include <utility>

namespace nodeglass {
namespace {

QString cell_text(const QModelIndex& index, bool among_others) {
    QString text = index.data(kCopyRole).toString();
    // Pasted into a spreadsheet, a name must stay one cell of text.
    bool is_number = false;
    text.toDouble(&is_number);
    if (among_others && !is_number && !text.isEmpty() && QString("=+-@").contains(text[0]))
        text.prepend('\'');
    return among_others ? text.replace('\t', ' ').replace('\n', ' ').replace('\r', ' ') : text;
}

void copy_selection(const QAbstractItemView& view) {
    constexpr int kMostCells = 200000;
    const QItemSelection selection = view.selectionModel()->selection();
    const bool is_one_row = selection.size() == 1 && selection[0].height() == 1;
    if (selection.isEmpty() ||
        (is_one_row && (selection[0].width() == 1 || view.selectionBehavior() == QAbstractItemView::SelectRows)))
        return QApplication::clipboard()->setText(cell_text(view.currentIndex(), false));
    QStringList lines;
    int cells = 0;
    for (const QItemSelectionRange& range : selection) {
        for (int row = range.top(); row <= range.bottom(); ++row) {
            if ((cells += range.width()) > kMostCells)
                return QApplication::clipboard()->setText(
                    lines.join('\n') + QString("\n… only the first %1 rows were copied").arg(lines.size()));
            QStringList line;
            for (int column = range.left(); column <= range.right(); ++column)
                line.push_back(cell_text(range.model()->index(row, column, range.parent()), true));
            lines.push_back(line.join('\t'));
        }
    }
    QApplication::clipboard()->setText(lines.join('\n'));
}

/// Gives a cell as many lines as it needs, so that no shape or name is cut.
class SectionDelegate : public FieldDelegate {
public:
    explicit SectionDelegate(SectionView& view) : FieldDelegate(&view), view_(view) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyleOptionViewItem placed = option;
        const bool spans = !index.parent().isValid() || view_.rows().row_at(index).spans;
        const int indent = index.column() == 0 ? view_.indentation() * (index.parent().isValid() ? 2 : 1) : 0;
        placed.rect =
            QRect(0, 0, (spans ? view_.viewport()->width() : view_.columnWidth(index.column())) - indent, 1);
        return FieldDelegate::sizeHint(placed, index);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        constexpr qsizetype kLongestWrapped = 400;
        FieldDelegate::initStyleOption(option, index);
        option->text = without_fused_names(option->text);
        if (option->rect.height() >= 2 * option->fontMetrics.height())
            option->displayAlignment = Qt::AlignLeft | Qt::AlignTop;
        if (option->text.size() <= kLongestWrapped) {
            option->features |= QStyleOptionViewItem::WrapText;
            // A name starts a line of its own after its type.
            option->text = breakable(option->text).replace("]  ", QString(']') + QChar::LineSeparator);
        }
    }

private:
    SectionView& view_;
};

class NameDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        constexpr int kPadding = 8;
        QStyleOptionViewItem cell = option;
        initStyleOption(&cell, index);
        if (!cell.features.testFlag(QStyleOptionViewItem::WrapText))
            cell.text = shortened(cell.text, cell.fontMetrics, cell.rect.width() - kPadding);
        cell.widget->style()->drawControl(QStyle::CE_ItemViewItem, &cell, painter, cell.widget);
    }
};

class EmptyHint : public QLabel {
public:
    explicit EmptyHint(QAbstractItemView& view) : QLabel(view.viewport()), view_(view) {
        constexpr int kMargin = 12;
        setObjectName("Empty hint");
        setTextFormat(Qt::PlainText);
        setAlignment(Qt::AlignCenter);
        setWordWrap(true);
        setMargin(kMargin);
        setForegroundRole(QPalette::PlaceholderText);
        setAttribute(Qt::WA_TransparentForMouseEvents);
        view.viewport()->installEventFilter(this);
        connect(view.model(), &QAbstractItemModel::modelReset, this, &EmptyHint::refresh);
        connect(view.model(), &QAbstractItemModel::rowsInserted, this, &EmptyHint::refresh);
        connect(view.model(), &QAbstractItemModel::rowsRemoved, this, &EmptyHint::refresh);
        refresh();
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::Resize)
            setGeometry(parentWidget()->rect());
        return false;
    }

private:
    void refresh() {
        setGeometry(parentWidget()->rect());
        setVisible(view_.model()->rowCount() == 0);
    }

    QAbstractItemView& view_;
};

} // namespace

void allow_copying(QAbstractItemView& view) {
    QAction* copy = view.addAction("Copy", QKeySequence::Copy, &view, [&view] { copy_selection(view); });
    copy->setShortcutContext(Qt::WidgetShortcut);
    view.setContextMenuPolicy(Qt::ActionsContextMenu);
    view.setEditTriggers(QAbstractItemView::NoEditTriggers);
    view.setTextElideMode(Qt::ElideMiddle);
    view.setFrameShape(QFrame::NoFrame);
}

void show_when_empty(QAbstractItemView& view, const QString& text) {
    auto* hint = view.viewport()->findChild<QLabel*>("Empty hint");
    (hint ? hint : new EmptyHint(view))->setText(text);
}

void style_table(QTableView& table, const QString& name) {
    constexpr int kRowPadding = 6;
    table.setObjectName(name);
    table.setAccessibleName(name);
    table.setItemDelegate(new NameDelegate(&table));
    table.setSelectionBehavior(QAbstractItemView::SelectRows);
    table.setShowGrid(false);
    table.setWordWrap(false);
    table.setTabKeyNavigation(false);
    table.setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table.verticalHeader()->hide();
    table.verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    table.verticalHeader()->setMinimumSectionSize(1);
    table.verticalHeader()->setDefaultSectionSize(table.fontMetrics().height() + kRowPadding);
    table.horizontalHeader()->setHighlightSections(false);
    table.horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    allow_copying(table);
}

QTableView* make_table(QAbstractItemModel& model, const QString& name) {
    auto* table = new QTableView;
    table->setModel(&model);
    style_table(*table, name);
    return table;
}

void follow_links(QAbstractItemView& view, const RowModel& model,
                  const std::function<void(const Target&)>& follow) {
    // Following a link may refill this very view, which must first finish with the click.
    const auto later = [&view, &model, follow](const QModelIndex& index) {
        if (const Target link = model.link_at(index);
            link.index() != 0 && QApplication::keyboardModifiers() == Qt::NoModifier)
            QTimer::singleShot(0, &view, [follow, link] { follow(link); });
    };
    QObject::connect(&view, &QAbstractItemView::clicked, &view, later);
    QAction* activate = view.addAction("Go There", QKeySequence(Qt::Key_Return), &view,
                                       [&view, later] { later(view.currentIndex()); });
    activate->setShortcutContext(Qt::WidgetShortcut);
    QObject::connect(
        view.selectionModel(), &QItemSelectionModel::currentChanged, activate,
        [activate, &model](const QModelIndex& index) { activate->setEnabled(model.link_at(index).index() != 0); });
}

SectionView::SectionView(const QString& name) {
    constexpr int kIndentation = 10;
    setObjectName(name);
    setAccessibleName(name);
    setModel(&rows_);
    setHeaderHidden(true);
    setItemDelegate(new SectionDelegate(*this));
    // By pixel, it would measure every row of a long list.
    setVerticalScrollMode(ScrollPerItem);
    connect(header(), &QHeaderView::sectionResized, this, [this] { scheduleDelayedItemsLayout(); });
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    header()->setMinimumSectionSize(1);
    header()->setDefaultSectionSize(1);
    setIndentation(kIndentation);
    setSelectionMode(ExtendedSelection);
    setSelectionBehavior(SelectRows);
    allow_copying(*this);
}

void SectionView::allow_editing(const std::function<Document*()>& document) {
    setEditTriggers(DoubleClicked);
    setMouseTracking(true);
    connect(&rows_, &RowModel::edited, this, [document](const Field& field, const std::string& text) {
        try {
            if (Document* current = document())
                current->editor().apply(field.edits_for ? field.edits_for(text)
                                                        : std::vector{field.edit_for(text)});
        } catch (const Error& error) {
            Q_EMIT document()->notice(QString("Nothing was changed: ") + error.what());
        }
    });
    QAction* change =
        addAction("Edit", QKeySequence(Qt::Key_F2), this, [this] { edit(currentIndex().siblingAtColumn(1)); });
    QAction* remove = addAction("Remove or Reset", QKeySequence(Qt::Key_Delete), this, [this, document] {
        if (const std::optional<Edit> removal =
                currentIndex().isValid() ? rows_.row_at(currentIndex()).removal : std::nullopt;
            removal && document())
            document()->editor().apply({*removal});
    });
    const auto refresh = [this, change, remove] {
        change->setEnabled(currentIndex().isValid() && rows_.row_at(currentIndex()).field);
        remove->setEnabled(currentIndex().isValid() && rows_.row_at(currentIndex()).removal);
    };
    for (QAction* action : {change, remove})
        action->setShortcutContext(Qt::WidgetShortcut);
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this, refresh);
    connect(&rows_, &QAbstractItemModel::modelReset, this, refresh, Qt::QueuedConnection);
}

void SectionView::closeEditor(QWidget* editor, QAbstractItemDelegate::EndEditHint /*hint*/) {
    QTreeView::closeEditor(editor, QAbstractItemDelegate::NoHint);
    if (std::optional<std::vector<Section>> sections = std::exchange(waiting_, std::nullopt))
        show_sections(std::move(*sections), hint_, true);
}

void SectionView::show_sections(std::vector<Section> sections, const QString& hint, bool is_update) {
    waiting_.reset();
    if (is_update && state() == EditingState) {
        waiting_ = std::move(sections);
        return;
    }
    const int place = is_update ? verticalScrollBar()->value() : 0;
    const std::pair current(is_update ? currentIndex().parent().row() : -1, currentIndex().row());
    hint_ = hint;
    show_when_empty(*this, hint);
    rows_.set_sections(std::move(sections));
    widest_name_ = 0;
    for (int at = 0; at < rows_.rowCount(); ++at) {
        const QModelIndex title = rows_.index(at, 0);
        setFirstColumnSpanned(at, {}, true);
        for (int row = 0; row < std::min(rows_.rowCount(title), kMostSpanning); ++row) {
            const QModelIndex name = rows_.index(row, 0, title);
            if (rows_.row_at(name).spans)
                setFirstColumnSpanned(row, title, true);
            else
                widest_name_ = std::max(widest_name_, fontMetrics().horizontalAdvance(name.data().toString()));
        }
    }
    // Last, and with the layout put off, or each step would measure all rows again.
    scheduleDelayedItemsLayout();
    for (int at = 0; at < rows_.rowCount(); ++at)
        setExpanded(rows_.index(at, 0), !rows_.sections()[size_t(at)].starts_folded);
    fit_columns();
    if (const QModelIndex row = rows_.index(current.second, 1, rows_.index(current.first, 0));
        current.first >= 0 && row.parent().isValid())
        setCurrentIndex(row);
    if (place > 0) {
        doItemsLayout();
        verticalScrollBar()->setValue(place);
    }
}

void SectionView::fit_columns() {
    const int em = fontMetrics().horizontalAdvance('M');
    const int most = std::max(7 * em, viewport()->width() * 2 / 5 - 2 * indentation());
    setColumnWidth(0, 2 * indentation() + em + std::clamp(widest_name_, 5 * em, most));
}

void SectionView::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    fit_columns();
}

} // namespace nodeglass
