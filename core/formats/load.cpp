#include "core/formats/load.h"

#include "core/base/text.h"
#include "core/codec/reading.h"
#include "core/formats/model_folder.h"
#include "core/formats/not_a_model.h"
#include "core/formats/registry.h"
#include "core/ops/dialect.h"
#include "core/platform/paths.h"
#include "core/tensor/npy.h"

#include <algorithm>

namespace nodeglass {
namespace {

FormatInfo info_of(const Format& format) {
    return {format.key, format.name, format.extensions};
}

std::string format_names() {
    return join(registry(), ", ", [](const Format& format) { return format.name; });
}

bool mentions(const ModelData& model, std::string_view damage) {
    return std::ranges::any_of(model.read_problems,
                               [damage](const Problem& problem) { return problem.message.ends_with(damage); });
}

Graph read_as(const Format& format, const Reading& reading) {
    ModelData model = format.read(reading);
    if (const std::string& cut = reading.source->archive_damage(); !cut.empty() && !mentions(model, cut))
        note_damage(model, "the file " + cut);
    if (!model.stored && reading.file)
        model.stored = {reading.file, 0, reading.file->size()};
    if (model.stored) {
        model.path = model.stored.file->path();
        model.file_size = model.stored.size();
    } else {
        model.path = reading.source->path();
        model.file_size = size_of_folder(model.path, reading.progress);
    }
    model.format = format.key;
    if (const Dialect& dialect = dialect_of(model); !dialect.imports_opsets)
        model.opsets[std::string(dialect.domain)] = 1;
    return Graph(std::make_shared<const ModelData>(std::move(model)));
}

std::string ask_which(std::vector<std::string> models) {
    constexpr size_t kMostNamed = 5;
    const size_t count = models.size();
    models.resize(std::min(count, kMostNamed));
    return cat("is a folder that holds ", count_of(count, "model"), " (",
               join(models, ", ", [](const std::string& path) { return quote(file_name(path)); }),
               count > kMostNamed ? ", …" : "", "); open one of them");
}

/// Throws InvalidArgumentError with what follows the source's name in a message.
Graph read_source(const Reading& reading) {
    const Source& source = *reading.source;
    const Claim claim = probe_formats(source);
    if (claim.confidence >= Confidence::Likely)
        return read_as(*claim.format, reading);
    const FolderContent inside = source.file() ? FolderContent() : find_models_in(source, reading.progress);
    if (inside.models.size() == 1)
        return load(inside.models[0], reading.progress, reading.companion);
    if (!inside.models.empty())
        throw InvalidArgumentError(ask_which(inside.models));
    if (const std::optional<std::string> explanation = explain_not_a_model(source))
        throw InvalidArgumentError(*explanation);
    if (claim.format)
        return read_as(*claim.format, reading);
    if (source.file())
        throw InvalidArgumentError(cat("is not in a format that Nodeglass reads (", format_names(), ')'));
    throw InvalidArgumentError(cat("is a folder that holds no model that Nodeglass reads",
                                   inside.hint.empty() ? cat(" (", format_names(), ')') : "; " + inside.hint));
}

} // namespace

Graph load(const std::string& path, const Progress& progress, const std::string& companion) {
    const auto source = std::make_shared<const Source>(platform::without_final_separators(path));
    try {
        return read_source({source->file(), progress, companion, source});
    } catch (const InvalidArgumentError& error) {
        // Whatever an archive lacks, it lacks for that reason.
        const std::string& cut = source->archive_damage();
        throw FileError(cat(printable(path), ": ", cut.empty() ? error.what() : cut));
    }
}

Tensor load_tensor(const std::string& path) {
    const auto file = std::make_shared<const File>(path);
    if (file->head(6) == "\x93NUMPY")
        return load_npy(path);
    for (const Format& format : registry())
        if (std::optional<Tensor> tensor = format.read_tensor ? format.read_tensor(file) : std::nullopt)
            return *tensor;
    // It says what is wrong with the file.
    return load_npy(path);
}

std::vector<FormatInfo> readable_formats() {
    std::vector<FormatInfo> formats;
    for (const Format& format : registry())
        formats.push_back(info_of(format));
    return formats;
}

FormatInfo format_of(const ModelData& model) {
    const Format* format = find_format(model.format);
    return format ? info_of(*format) : FormatInfo{model.format, model.format, {}};
}

} // namespace nodeglass
