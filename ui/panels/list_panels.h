// The panels that list places to go: problems, search hits and bookmarks.
#pragma once

#include "ui/panels/panel.h"
#include "ui/views/item_views.h"

#include <QLabel>

namespace nodeglass {

class ReplaceBar;
class Search;
class SelectionLink;

/// A table of links, or a hint while it has none.
class ListPanel : public Panel {
protected:
    ListPanel(const QString& title, const QStringList& columns, Workspace& workspace);

    void build() override;
    void show_rows(Section rows, const QString& hint);

    RowModel rows_;
    QTableView* table_ = nullptr;

private:
    QLabel* hint_ = nullptr;
};

class ProblemsPanel : public ListPanel {
public:
    explicit ProblemsPanel(Workspace& workspace);

private:
    void build() override;
    void refresh() override;
    void show_report(const Analysis& analysis);

    std::weak_ptr<const Analysis> shown_;
    /// The checksums of a file are read once, however often the model is edited. Empty until they have been.
    std::weak_ptr<const File> checked_;
    std::optional<std::vector<Problem>> damage_;
    Job job_;
};

class HitsPanel : public ListPanel {
public:
    explicit HitsPanel(Workspace& workspace);

private:
    void build() override;
    void refresh() override;

    void show_hits();
    /// -1 if the selection is no hit.
    int row_of_selection(const Search& search) const;

    SelectionLink* link_ = nullptr;
    QWidget* match_tools_ = nullptr;
    ReplaceBar* replace_bar_ = nullptr;
    /// Search::generation() of the hits that are shown.
    std::pair<const void*, uint64_t> shown_;
};

class BookmarksPanel : public ListPanel {
public:
    explicit BookmarksPanel(Workspace& workspace);

private:
    void build() override;
    void refresh() override;

    std::vector<Node> shown_;
    std::weak_ptr<SceneSource> state_;
};

} // namespace nodeglass
