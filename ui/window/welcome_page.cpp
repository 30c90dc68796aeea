#include "ui/window/welcome_page.h"

#include "core/base/error.h"
#include "core/formats/load.h"
#include "core/io/atomic_file.h"
#include "ui/widgets/qt_bridge.h"

#include <QBoxLayout>
#include <QDir>
#include <QLabel>
#include <QPushButton>
#include <QStandardPaths>

namespace nodeglass {
namespace {

constexpr int kColumnWidth = 620;

/// Models are read by offset from a real file, so a sample is first copied out of the program.
void open_sample(Workspace& workspace, const QString& name) {
    QFile bundled(":/samples/" + name);
    if (!bundled.open(QIODevice::ReadOnly))
        return;
    const QByteArray bytes = bundled.readAll();
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) +
                      "/nodeglass/samples");
    folder.mkpath(".");
    try {
        if (QFile copy(folder.filePath(name)); !copy.open(QIODevice::ReadOnly) || copy.readAll() != bytes)
            write_file(folder.filePath(name).toStdString(), bytes.toStdString());
        workspace.open(folder.filePath(name).toStdString());
    } catch (const FileError& error) {
        Q_EMIT workspace.notice(error.what());
    }
}

QLabel* make_welcome_label(const QString& text, double scale, bool is_muted) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(is_muted);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setWeight(is_muted ? QFont::Normal : QFont::DemiBold);
    label->setFont(font);
    label->setForegroundRole(is_muted ? QPalette::PlaceholderText : QPalette::WindowText);
    return label;
}

QLayout* make_samples(Workspace& workspace) {
    struct Sample {
        const char* file;
        const char* title;
        const char* about;
    };
    auto* row = new QHBoxLayout;
    for (const Sample sample :
         {Sample{"transformer.onnx", "Transformer", "Six equal layers,\nfolded into one box"},
          Sample{"residual_network.onnx", "Residual network", "Convolutions with\nskip connections"},
          Sample{"branches.onnx", "Branches", "An If whose bodies\nyou can enter"}}) {
        auto* button = new QPushButton;
        button->setObjectName(sample.file);
        button->setAccessibleName(sample.title);
        auto* inside = new QVBoxLayout(button);
        inside->addWidget(make_welcome_label(sample.title, 1.1, false));
        inside->addWidget(make_welcome_label(sample.about, 1, true));
        button->setMinimumHeight(inside->sizeHint().height());
        QObject::connect(button, &QPushButton::clicked, &workspace,
                         [&workspace, sample] { open_sample(workspace, sample.file); });
        row->addWidget(button);
    }
    return row;
}

void add_recent_files(Workspace& workspace, QVBoxLayout& column) {
    constexpr int kMostShown = 6;
    const QStringList recent = Workspace::recent_files().mid(0, kMostShown);
    if (!recent.isEmpty())
        column.addWidget(make_welcome_label("Recent", 1.1, false));
    for (const QString& path : recent) {
        auto* button = new QPushButton;
        button->setText(without_mnemonics(
            button->fontMetrics().elidedText(shown(path.toStdString()), Qt::ElideMiddle, kColumnWidth - 40)));
        button->setFlat(true);
        button->setCursor(Qt::PointingHandCursor);
        QObject::connect(button, &QPushButton::clicked, &workspace,
                         [&workspace, path] { workspace.open(path.toStdString()); });
        column.addWidget(button, 0, Qt::AlignLeft);
    }
}

} // namespace

QWidget* make_welcome_page(Workspace& workspace) {
    constexpr int kGap = 22;
    constexpr int kIconSize = 64;
    auto* icon = new QLabel;
    icon->setPixmap(QIcon(":/icons/nodeglass.png").pixmap(kIconSize));
    auto* names = new QVBoxLayout;
    names->setSpacing(0);
    names->addWidget(make_welcome_label("Nodeglass", 2.4, false));
    names->addWidget(make_welcome_label("A viewer and editor for computation graphs", 1.1, true));
    auto* heading = new QHBoxLayout;
    heading->setSpacing(kGap / 2);
    heading->addWidget(icon);
    heading->addLayout(names, 1);

    auto* open = new QPushButton("Open a Model…");
    open->setMinimumSize(open->sizeHint() * 1.4);
    QObject::connect(open, &QPushButton::clicked, &workspace, &Workspace::ask_to_open);
    auto* opening = new QHBoxLayout;
    opening->addWidget(open);
    opening->addWidget(make_welcome_label("  or drop one on this window", 1, true), 1);

    auto* content = new QWidget;
    content->setMaximumWidth(kColumnWidth);
    auto* column = new QVBoxLayout(content);
    column->addStretch(2);
    column->addLayout(heading);
    column->addSpacing(kGap);
    column->addLayout(opening);
    column->addWidget(make_welcome_label(
        to_qt(join(readable_formats(), " · ", [](const FormatInfo& format) { return format.name; })), 1, true));
    column->addSpacing(kGap);
    column->addWidget(make_welcome_label("Samples", 1.1, false));
    column->addLayout(make_samples(workspace));
    column->addSpacing(kGap);
    add_recent_files(workspace, *column);
    column->addStretch(3);

    auto* page = new QWidget;
    page->setObjectName("Welcome");
    (new QHBoxLayout(page))->addWidget(content);
    return page;
}

} // namespace nodeglass
