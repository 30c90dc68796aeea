#include "ui/dialogs/saving.h"

#include "core/base/error.h"
#include "core/edit/convert.h"
#include "core/edit/script.h"
#include "core/formats/load.h"
#include "core/formats/save.h"
#include "core/io/atomic_file.h"
#include "core/report/files_behind.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/qt_bridge.h"

#include <QFileInfo>
#include <QMessageBox>
#include <QPointer>
#include <QPushButton>

namespace nodeglass {
namespace {

constexpr const char* kScriptFilter = "Edit scripts (*.json)";

struct Answer {
    QString text;
    QMessageBox::ButtonRole role;
    Then act;
};

void ask_about_saving(Workspace& workspace, Document& document, const QString& title, const QString& text,
                      const std::vector<Answer>& answers) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Cancel, workspace.window());
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    for (const Answer& answer : answers) {
        QPushButton* button = box->addButton(answer.text, answer.role);
        button->setObjectName(answer.text);
        // The answer may close the document, or open the next question.
        QObject::connect(button, &QPushButton::clicked, &document,
                         [&document, act = answer.act] { QTimer::singleShot(0, &document, act); });
        if (answer.role == QMessageBox::AcceptRole)
            box->setDefaultButton(button);
    }
    box->open();
}

void write_model(Workspace& workspace, Document& document, const std::string& path, WeightPlacement weights,
                 const Then& then) {
    document.file().save(
        path,
        [&workspace, &document, path, then](const QString& failure) {
            if (!failure.isEmpty())
                return Q_EMIT document.notice("It was not saved, and your edits are still here. " +
                                              sentence(failure.toStdString()));
            Workspace::add_recent_file(path);
            Q_EMIT workspace.done("Saved " + shown(path));
            if (then)
                QTimer::singleShot(0, &document, then);
        },
        weights);
}

Answer script_answer(Workspace& workspace, Document& document, const Then& then) {
    return {"Save Edit Script…", QMessageBox::AcceptRole,
            [&workspace, &document, then] { save_script(workspace, document, then); }};
}

std::string stem_of(const Document& document) {
    return QFileInfo(to_qt(document.path())).completeBaseName().toStdString();
}

/// An entry of the Save dialog's list of types.
struct SaveChoice {
    std::string filter;
    WeightPlacement weights = WeightPlacement::AsTheyAre;
};

std::vector<SaveChoice> save_choices(const ModelData& model) {
    const FormatInfo format = format_of(model);
    std::vector<SaveChoice> choices;
    if (const std::vector<std::string> sidecars = sidecars_of(model); !sidecars.empty()) {
        std::string name = printable(sidecars.front());
        std::erase_if(name, [](char c) { return c == '(' || c == ')' || c == '*' || c == ';'; });
        choices.push_back({cat(format.name, " that needs ", name, " (*.", format.extensions.at(0), ')')});
    } else if (explain_read_only(model).empty()) {
        choices.push_back({cat(format.name, " (*.", format.extensions.at(0), ')')});
    }
    if (!sidecars_of(model).empty() || needs_conversion(model, ".onnx"))
        choices.push_back({"ONNX in one file (*.onnx)", WeightPlacement::Inside});
    choices.push_back({"ONNX with its own sidecar (*.onnx)", WeightPlacement::Beside});
    if (needs_conversion(model, ".rlx.json"))
        choices.push_back({"RLX (*.rlx.json)"});
    return choices;
}

} // namespace

void save_model_as(Workspace& workspace, Document& document, const Then& then) {
    const std::vector<SaveChoice> choices = save_choices(*document.source()->model());
    QStringList filters;
    for (const SaveChoice& choice : choices)
        filters.push_back(to_qt(choice.filter));
    const std::string part = document.file().part_name();
    const std::string stem = cat(stem_of(document), '_', part.empty() ? "edited" : part.substr(0, part.find(' ')));
    ask_where_and_how_to_save(
        &workspace, "Save Model", stem, filters,
        [&workspace, alive = QPointer(&document), choices, then](const std::string& path, size_t chosen) {
            if (alive)
                write_model(workspace, *alive, path, choices.at(chosen).weights, then);
        },
        QFileInfo(to_qt(document.path())).absolutePath());
}

void save_model(Workspace& workspace, Document& document, const Then& then) {
    if (const std::string reason = explain_read_only(*document.source()->model()); !reason.empty()) {
        std::vector<Answer> answers;
        if (document.editor().history().can_undo())
            answers.push_back(script_answer(workspace, document, then));
        if (document.source()->model()->has_graph)
            answers.push_back({"Save As ONNX…", QMessageBox::ActionRole,
                               [&workspace, &document, then] { save_model_as(workspace, document, then); }});
        return ask_about_saving(workspace, document, "Read-Only Format",
                                to_qt(reason) +
                                    ". You can still edit this graph, export it, and keep your edits as a script.",
                                answers);
    }
    if (!document.file().target())
        return save_model_as(workspace, document, then);
    const Then write = [&workspace, &document, then] {
        const ModelFile::Target* target = document.file().target();
        write_model(workspace, document, document.path(), target ? target->weights : WeightPlacement::AsTheyAre,
                    then);
    };
    if (!document.file().has_changed_on_disk() || !stamp_of(document.path()))
        return write();
    ask_about_saving(workspace, document, "Save",
                     "Another program has changed " + shown(file_name(document.path())) + " since it was opened.",
                     {{"Save As…", QMessageBox::AcceptRole,
                       [&workspace, &document, then] { save_model_as(workspace, document, then); }},
                      {"Replace It", QMessageBox::DestructiveRole, write}});
}

void ask_before_closing(Workspace& workspace, Document& document, const Then& then) {
    if (!document.is_ready() || !document.file().is_modified())
        return then();
    workspace.bring_forward(document);
    if (const std::string reason = explain_read_only(*document.source()->model()); !reason.empty())
        return ask_about_saving(
            workspace, document, "Unsaved Edits",
            to_qt(reason) + ". Keep your edits to " + document.title() + " as a script?",
            {script_answer(workspace, document, then), {"Discard", QMessageBox::DestructiveRole, then}});
    ask_about_saving(workspace, document, "Unsaved Edits", "Save " + document.title() + " before closing it?",
                     {{"Save", QMessageBox::AcceptRole,
                       [&workspace, &document, then] { save_model(workspace, document, then); }},
                      {"Discard", QMessageBox::DestructiveRole, then}});
}

void save_script(Workspace& workspace, Document& document, Then then) {
    ask_where_to_save(&workspace, "Save Edit Script", stem_of(document) + ".edits", {kScriptFilter},
                      [&workspace, alive = QPointer(&document), then = std::move(then),
                       edits = document.editor().history().script(), model = document.path(),
                       source = document.source()](const std::string& path) {
                          try {
                              refuse_to_overwrite(path, model);
                              files_behind(*source).refuse_to_replace(path);
                              write_file(path, script_text(edits));
                              Q_EMIT workspace.done("Saved " + shown(path));
                              if (then && alive)
                                  QTimer::singleShot(0, alive, then);
                          } catch (const Error& error) {
                              Q_EMIT workspace.notice(sentence(error.what()));
                          }
                      });
}

void open_script(Workspace& workspace, Document& document) {
    ask_what_to_open(&workspace, "Run Edit Script", {kScriptFilter, "All files (*)"},
                     [alive = QPointer(&document)](const std::string& path) {
                         if (alive)
                             alive->editor().push("Running the script",
                                                  [path](const Step& present, const Progress& progress) {
                                                      return run_script(present, read_script(path), path, progress);
                                                  });
                     });
}

} // namespace nodeglass
