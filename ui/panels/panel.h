// A side panel. It shows the current document, and does no work while it is hidden.
#pragma once

#include "ui/document/workspace.h"

#include <QDockWidget>

namespace nodeglass {

class Panel : public QDockWidget {
public:
    Panel(const QString& title, Workspace& workspace);

    /// Makes its content, unless it has that. Coming into sight does so too.
    void prepare();

protected:
    /// For a panel that starts out of sight: making all of them at once would delay the window by a sixth.
    virtual void build() {}
    /// Null while no model is open.
    Document* document() const { return workspace_.ready_document(); }
    /// Called when anything in the document may have changed, and when the panel comes into sight.
    virtual void refresh() = 0;
    /// For content that needs height. It scrolls where there is less, or it would push the window off a low screen.
    void set_scrolling_widget(QWidget* content);
    /// Goes to the target in the current document.
    std::function<void(const Target&)> follower() const;

    Workspace& workspace_;

private:
    bool is_built_ = false;
    bool is_in_sight_ = false;
};

} // namespace nodeglass
