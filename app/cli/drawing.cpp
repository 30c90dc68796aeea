#include "app/cli/drawing.h"

#include "app/cli/desktop.h"
#include "app/cli/keep.h"
#include "app/cli/output.h"
#include "app/cli/shape_options.h"
#include "app/cli/view_options.h"
#include "core/analysis/lookup.h"
#include "core/base/text.h"
#include "core/report/files_behind.h"
#include "core/view/saved_view.h"

namespace nodeglass::cli {
namespace {

Figure read_figure(const Arguments& arguments) {
    Figure figure{.page_width = double(arguments.count("--page-width").value_or(0)),
                  .is_for_print = arguments.has("--print"),
                  .is_transparent = arguments.has("--transparent")};
    if (const std::optional<size_t> detail = arguments.choice("--detail", {"full", "compact", "titles"}))
        figure.detail = Detail(*detail);
    for (const std::string& label : arguments.list("--label")) {
        const size_t sign = label.find('=');
        if (sign == std::string::npos)
            throw InvalidArgumentError(cat("--label needs BOX=TEXT, not ", quote(label)));
        figure.labels[label.substr(0, sign)] = label.substr(sign + 1);
    }
    return figure;
}

ViewSpec choose_view(const Arguments& arguments, const Graph& graph) {
    ViewSpec spec;
    if (const std::optional<std::string> saved = arguments.text("--view")) {
        spec = read_saved_view(*saved).spec;
        for (const std::string& dropped : fit_to_model(spec, *graph.model()))
            warn(cat(printable(*saved), ": ", dropped));
    }
    apply_view_options(arguments, spec);
    spec.figure = read_figure(arguments);
    if (arguments.has("--around") && arguments.has("--scope"))
        throw InvalidArgumentError("give --around or --scope, not both");
    if (const std::optional<std::string> scope = arguments.text("--scope")) {
        spec.scope = *scope;
        spec.focus.reset();
    }
    if (const std::optional<std::string> name = arguments.text("--around")) {
        const Node node = lookup_node(graph, *name);
        spec.graph = node.graph().path();
        const std::optional<size_t> direction = arguments.choice("--direction", {"upstream", "downstream", "both"});
        spec.focus = Focus{node.name(),
                           arguments.count("--hops").value_or(Focus().hops),
                           direction ? Direction(*direction) : Direction::Both,
                           {},
                           arguments.has("--hide")};
    } else if (arguments.has("--hops") || arguments.has("--direction")) {
        throw InvalidArgumentError("--hops and --direction need --around NODE");
    }
    return spec;
}

} // namespace

std::vector<Option> drawing_options() {
    std::vector<Option> options = {
        {"--around", "NODE", "Only this node's neighbourhood"},
        {"--hops", "N", "How far that reaches (default: 2)"},
        {"--direction", "WAY", "upstream, downstream or both (the default)"},
        {"--scope", "PATH", "Only this scope"},
        {"--scale", "N", "A PNG's pixels to the point (default: 2)"},
        {"--detail", "full|compact|titles", "How much each box says"},
        {"--page-width", "POINTS", "Wrap the drawing to this width"},
        {"--print", "", "Leave out the arrows that unfold, and the counts of nodes and readers"},
        {"--transparent", "", "No background"},
        {"--label", "BOX=TEXT", "Your own title for a scope, a node, a value or a title; may be repeated"}};
    for (Option& option : view_options())
        options.push_back(std::move(option));
    return options;
}

Drawing::Drawing(const Arguments& arguments, std::string path)
    : arguments_(arguments), path_(std::move(path)), form_(text_form_of(export_format_of(path_))),
      theme_(wants_dark(arguments).value_or(false) ? dark_theme() : light_theme()),
      scale_(std::max(1, arguments.count("--scale").value_or(2))) {
    if (!form_)
        require_desktop();
    placer_->warm_up();
}

ScenePtr Drawing::write(const Graph& graph, const ColouringPtr& marks) {
    const ViewSpec spec = choose_view(arguments_, graph);
    SceneSource source(graph.model(), placer_, nullptr, marks);
    ReadFiles read = files_behind(source, spec);
    read.add(arguments_.text("--view").value_or(""), "the saved view");
    read.refuse_to_replace(path_);
    const SceneReport report = source.make_exactly(spec, /*is_painted=*/!form_ || form_ == TextForm::Svg);
    keep_until_exit(report.scene);
    if (!marks)
        warn_of(report.scene->analysis->problems(), graph.model()->path);
    warn_of(report.notices);

    if (form_)
        save_scene(*report.scene, *form_, theme_, path_);
    else if (const std::string notice = save_picture(*report.scene, path_, theme_, scale_); !notice.empty())
        warn(cat(printable(path_), ": ", notice));
    return report.scene;
}

} // namespace nodeglass::cli
