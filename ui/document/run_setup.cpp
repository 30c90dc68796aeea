#include "ui/document/run_setup.h"

#include "ui/document/opening.h"
#include "ui/widgets/appearance.h"
#include "ui/widgets/pictures.h"
#include "ui/widgets/qt_bridge.h"

#include <QFileInfo>

namespace nodeglass {
namespace {

using Texts = std::map<std::string, std::string>;

QString key_of(const std::string& model_path, const char* part) {
    return "runs/" + QFileInfo(to_qt(remembered_view_path(model_path))).baseName() + '/' + part;
}

Texts read_texts(const QString& key) {
    Texts texts;
    for (const auto& [name, text] : Settings().value(key).toMap().toStdMap())
        texts[name.toStdString()] = text.toString().toStdString();
    return texts;
}

void write_texts(const QString& key, const Texts& texts) {
    QVariantMap map;
    for (const auto& [name, text] : texts)
        map[to_qt(name)] = to_qt(text);
    Settings::store(key, map);
}

double typed_number(const std::string& text, const char* noun) {
    bool is_number = false;
    const double number = to_qt(text).toDouble(&is_number);
    if (!is_number || number < 0 || number > UINT32_MAX)
        throw InvalidArgumentError(cat("the ", noun, " needs a number from 0, not ", quote(text)));
    return number;
}

} // namespace

const Texts& RunSetup::usual_settings() {
    static const Texts usual = {{"seed", "0"},
                                {"engine", "reference"},
                                {"new engine", "reference"},
                                {"rtol", format_number(CompareOptions().rtol)},
                                {"atol", format_number(CompareOptions().atol)}};
    return usual;
}

std::string RunSetup::setting(const std::string& name) const {
    for (const Texts* texts : {&settings, &usual_settings()})
        if (const auto found = texts->find(name); found != texts->end() && !found->second.empty())
            return found->second;
    return {};
}

RunSetup RunSetup::remembered_for(const std::string& model_path) {
    return {read_texts(key_of(model_path, "sources")), read_texts(key_of(model_path, "settings"))};
}

void RunSetup::remember_for(const std::string& model_path) const {
    write_texts(key_of(model_path, "sources"), sources);
    write_texts(key_of(model_path, "settings"), settings);
}

CompareOptions RunSetup::options(const GraphData& graph, const Bindings& bindings) const {
    Inputs inputs{.bundle = setting("bundle"),
                  .makes_up_the_rest = true,
                  .seed = unsigned(typed_number(setting("seed"), "seed")),
                  .bindings = bindings};
    for (const auto& [name, source] : sources)
        if (graph.find_value(name))
            inputs.given.emplace(name, source);
    inputs.picture = {.is_bgr = setting("colours") == "BGR",
                      .mean = channel_numbers(setting("mean")),
                      .deviation = channel_numbers(setting("deviation")),
                      .read = read_picture};
    set_picture_size(inputs.picture, setting("size"));
    if (const std::string layout = setting("layout"); layout == "NCHW" || layout == "NHWC")
        inputs.picture.layout =
            layout == "NCHW" ? PictureOptions::Layout::ChannelsFirst : PictureOptions::Layout::ChannelsLast;
    return {inputs, engine_named(setting("engine")), engine_named(setting("new engine")),
            typed_number(setting("rtol"), "relative tolerance"),
            typed_number(setting("atol"), "absolute tolerance")};
}

} // namespace nodeglass
