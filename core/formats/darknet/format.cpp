// Tells a .cfg by its first section, and pairs it with its .weights.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/darknet/darknet.h"
#include "core/io/links.h"
#include "core/io/text_file.h"

#include <algorithm>
#include <set>

namespace nodeglass::darknet {
namespace {

constexpr std::string_view kWeights = ".weights";

bool is_config(const Source& source) {
    const std::string head = lowercase(trimmed(decode_text(std::string(source.head()))));
    if (!head.starts_with('#') && !head.starts_with(';') && !head.starts_with("[net"))
        return false;
    const std::vector<Section> sections = parse_config(lowercase(source.text().substr(0, 1 << 14))).sections;
    // Other programs have a section of that name too.
    const auto is_size = [](const auto& option) {
        return option.first == "channels" || option.first == "inputs" || option.first == "subdivisions";
    };
    return !sections.empty() && (sections[0].type == "net" || sections[0].type == "network") &&
           std::ranges::any_of(sections[0].options, is_size);
}

/// Training adds "_final", "_best", "_last" or the number of an iteration to the name.
std::string find_config(const std::string& weights) {
    for (const std::string& path : {weights, follow_links(weights)}) {
        const std::string stem = with_suffix(path, "");
        const size_t mark = stem.rfind('_');
        const std::string ending = stem.substr(mark + 1);
        const bool is_snapshot =
            mark != std::string::npos &&
            (ending == "final" || ending == "best" || ending == "last" || std::ranges::all_of(ending, is_digit));
        for (std::string config : {stem + ".cfg", stem.substr(0, is_snapshot ? mark : stem.size()) + ".cfg"})
            if (stamp_of(config) && is_config(Source(config)))
                return config;
    }
    return "";
}

std::string find_weights(const std::string& config) {
    for (const std::string& path : {config, follow_links(config)})
        for (const char* ending : {"", "_final", "_best", "_last"})
            if (std::string weights = with_suffix(path, cat(ending, kWeights)); stamp_of(weights))
                return weights;
    return "";
}

/// It has no signature, but starts with three small numbers of a version.
bool is_weights(const Source& source) {
    const std::string_view head = source.head();
    const auto is_small = [head](size_t at) {
        return uint8_t(head[at]) < 16 && head.substr(at + 1, 3) == std::string_view("\0\0\0", 3);
    };
    return source.path().ends_with(kWeights) && head.size() >= 16 && is_small(0) && is_small(4) && is_small(8);
}

Confidence probe(const Source& source) {
    if (is_config(source))
        return Confidence::Certain;
    return is_weights(source) ? Confidence::Likely : Confidence::None;
}

std::string find_other(const Source& source) {
    return is_config(source) ? find_weights(source.path()) : find_config(source.path());
}

ModelData read(const Reading& reading) {
    const std::string other = reading.companion.empty() ? find_other(*reading.source) : reading.companion;
    ModelData model;
    std::shared_ptr<const File> file = reading.file;
    model.companion = other.empty() ? nullptr : std::make_shared<const File>(other);
    if (!is_config(*reading.source)) {
        if (!model.companion)
            throw InvalidArgumentError(
                cat("holds Darknet's weights, which have no names or shapes without their graph; put ",
                    quote(file_name(with_suffix(file->path(), ".cfg"))), " beside it"));
        std::swap(file, model.companion);
    }
    model.stored = {file, 0, file->size()};
    const Config config = parse_config(model_text(*file), reading.progress);
    if (config.sections.empty())
        throw InvalidArgumentError(cat(quote(file_name(file->path())), " has no section [net]"));
    if (!config.fault.empty())
        note_damage(model,
                    cat("the file ", quote(file_name(file->path())), " is truncated or damaged: ", config.fault));
    model.metadata = config.sections[0].options;
    if (model.companion)
        model.properties.emplace_back("Weights", file_name(model.companion->path()));
    else
        note_missing_companion(model, file_name(with_suffix(file->path(), kWeights)), "the weights");
    ReadingState state(reading, dialect(), model);
    add_graph(state, config);
    return model;
}

std::vector<std::string> files_with(const Source& source) {
    const std::string other = find_other(source);
    return other.empty() ? std::vector<std::string>() : std::vector{other};
}

} // namespace

Config parse_config(std::string_view text, const Progress& progress) {
    Config config;
    std::set<std::string> keys;
    size_t number = 0;
    for (const std::string_view whole : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
        progress.check();
        ++number;
        // Darknet drops all white space, also within a line.
        std::string line(whole.substr(0, whole.find_first_of("#;")));
        std::erase_if(line, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
        if (line.empty())
            continue;
        if (line.size() > 2 && line.starts_with('[') && line.ends_with(']')) {
            config.sections.push_back({line.substr(1, line.size() - 2), number});
            keys.clear();
        } else if (const size_t equals = line.find('='); equals != std::string::npos && !config.sections.empty()) {
            if (keys.insert(line.substr(0, equals)).second)
                config.sections.back().options.emplace_back(line.substr(0, equals), line.substr(equals + 1));
        } else {
            // Darknet passes over such a line, too.
            if (config.fault.empty())
                config.fault =
                    cat("line ", number, ": ", quote(trimmed(whole)), " is neither a [section] nor a key=value");
            if (config.sections.empty())
                break;
        }
    }
    return config;
}

Format format() {
    return {
        .key = "darknet",
        .name = "Darknet",
        .extensions = {"cfg", "weights"},
        .probe = probe,
        .read = read,
        .files_with = files_with,
        .dialects = {&dialect()},
    };
}

} // namespace nodeglass::darknet
