// Telling a Core ML model, and finding it in a package from the folder, its manifest or its weights.
#include "core/base/text.h"
#include "core/formats/coreml/coreml.h"
#include "core/io/json_document.h"
#include "core/io/text_file.h"
#include "core/platform/utf8_path.h"

namespace nodeglass::coreml {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "Manifest.json";
constexpr const char* kRootKey = "rootModelIdentifier";

/// A model has no signature, but only a version, a description and a flag come before its kind.
Confidence probe_model(const Source& source) {
    constexpr int64_t kLatestPlausible = 64;
    constexpr uint32_t kIsUpdatable = 10;
    if (!source.has_signature("\x08"))
        return Confidence::None;
    WireSource wire(*source.file(), 4096);
    WireMessage message(wire, {0, uint64_t(INT64_MAX)});
    try {
        if (!message.next() || message.integer() < 1 || message.integer() > kLatestPlausible || !message.next() ||
            message.field() != 2 || message.wire_type() != WireType::Bytes || !message.next())
            return Confidence::None;
        if (message.field() == kIsUpdatable && !message.next())
            return Confidence::None;
    } catch (const WireError&) {
        return Confidence::None;
    }
    if (message.field() < kFirstKind || message.wire_type() != WireType::Bytes)
        return Confidence::None;
    return kind_name(message.field()).empty() ? Confidence::Likely : Confidence::Certain;
}

bool is_weight_file(const Source& source) {
    return source.has_signature({"\2\0\0\0", 4}, 4) && source.has_signature("\xef\xbe\xad\xde", 64);
}

std::vector<std::string> models_in(const fs::path& folder) {
    std::vector<std::string> models;
    for (const std::string& name : Archive::of_folder(platform::utf8_of(folder)).list())
        if (name.ends_with(".mlmodel"))
            models.push_back(platform::utf8_of(folder / platform::path_from(name)));
    return models;
}

/// Those where Apple's tools put a package's model, for a manifest that does not say.
std::vector<std::string> usual_models(const fs::path& manifest) {
    return models_in(manifest.parent_path() / "Data" / "com.apple.CoreML");
}

bool is_manifest(const Source& source) {
    if (source.has_json_key(kRootKey) && source.has_json_key("itemInfoEntries"))
        return true;
    return file_name(source.path()) == kManifest && !usual_models(platform::path_from(source.path())).empty();
}

bool is_package(const Source& source) {
    const fs::path manifest = platform::path_from(source.path()) / kManifest;
    if (source.file())
        return false;
    if (const std::string path = platform::utf8_of(manifest); stamp_of(path))
        return is_manifest(Source(path));
    return !usual_models(manifest).empty();
}

Confidence probe(const Source& source) {
    if (is_package(source) || is_weight_file(source) || is_manifest(source))
        return Confidence::Certain;
    return probe_model(source);
}

std::string model_named_in(const fs::path& manifest) {
    constexpr uint64_t kLargestManifest = 16 << 20;
    if (!stamp_of(platform::utf8_of(manifest)))
        throw InvalidArgumentError("the package's manifest is missing");
    const JsonDocument document =
        parse_json_document(read_text_file(platform::utf8_of(manifest), kLargestManifest));
    const auto member = [](const nlohmann::json& object, const std::string& key) {
        return object.is_object() && object.contains(key) ? &object[key] : nullptr;
    };
    const nlohmann::json* root = member(document.json, kRootKey);
    const nlohmann::json* items = member(document.json, "itemInfoEntries");
    const nlohmann::json* item = root && items && root->is_string() ? member(*items, *root) : nullptr;
    const nlohmann::json* path = item ? member(*item, "path") : nullptr;
    if (!path || !path->is_string())
        throw InvalidArgumentError(
            cat("the package's manifest ", document.fault.empty() ? "names no model" : document.fault));
    const std::string name = *path;
    const std::string model = platform::utf8_of(manifest.parent_path() / "Data" / platform::path_from(name));
    if (leaves_folder(name) || !stamp_of(model))
        throw InvalidArgumentError(cat("the package lacks its model, ", quote("Data/" + name)));
    return model;
}

/// The weights lie in a folder beside their model.
std::string model_of_weights(const std::string& weights) {
    const fs::path folder =
        fs::absolute(platform::path_from(weights)).lexically_normal().parent_path().parent_path();
    const std::vector<std::string> models = models_in(folder);
    if (models.size() != 1)
        throw InvalidArgumentError("holds the weights of a Core ML program, without names or shapes; open the "
                                   ".mlpackage that it belongs to");
    return models.front();
}

ModelData read_stored(const Reading& reading, const std::string& path) {
    const auto file = std::make_shared<const File>(path);
    ModelData model = read_model(reading, file);
    // A folder stands for all its files.
    if (reading.file)
        model.stored = {file, 0, file->size()};
    return model;
}

ModelData read_package(const Reading& reading, const fs::path& manifest) {
    std::string path;
    try {
        path = model_named_in(manifest);
    } catch (const InvalidArgumentError& error) {
        const std::vector<std::string> models = usual_models(manifest);
        if (models.size() != 1)
            throw;
        ModelData model = read_stored(reading, models[0]);
        model.read_problems.push_back(
            {Severity::Error, cat(error.what(), "; ", quote(file_name(models[0])), " is shown")});
        return model;
    }
    return read_stored(reading, path);
}

ModelData read(const Reading& reading) {
    const Source& source = *reading.source;
    if (!source.file())
        return read_package(reading, platform::path_from(source.path()) / kManifest);
    if (probe_model(source) != Confidence::None)
        return read_model(reading, reading.file);
    if (is_weight_file(source))
        return read_stored(reading, model_of_weights(source.path()));
    return read_package(reading, platform::path_from(source.path()));
}

} // namespace

Format format() {
    return {
        .key = "coreml",
        .name = "Core ML",
        .extensions = {"mlmodel", "mlpackage"},
        .probe = probe,
        .read = read,
        .dialects = {&layer_dialect(), &program_dialect()},
    };
}

} // namespace nodeglass::coreml
