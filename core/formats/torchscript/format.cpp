// Telling a TorchScript archive, packed or unpacked.
#include "core/base/text.h"
#include "core/codec/module_order.h"
#include "core/codec/reading.h"
#include "core/codec/torch_tensors.h"
#include "core/codec/weights_only.h"
#include "core/formats/torchscript/reader.h"

#include <algorithm>

namespace nodeglass::torchscript {
namespace {

/// Up to PyTorch 1.2, the module was described in JSON.
bool is_early(const Archive& archive) {
    return std::ranges::any_of(archive.list(), [&archive](const std::string& top) {
        return top.ends_with('/') && archive.has(top + "model.json") && archive.has(top + "version") &&
               !archive.list(top + "code/").empty();
    });
}

/// The numbered storages come first, so they are all that an early cut leaves.
std::vector<std::string> storages_before_cut(const Source& source) {
    if (source.archive_damage().empty())
        return {};
    for (const std::string& top : source.archive()->list())
        if (source.archive()->has(top + "data/0"))
            return source.archive()->list(top + "data/");
    return {};
}

ModelData describe_storages(const Archive& archive, std::vector<std::string> storages) {
    ModelData model;
    std::ranges::sort(storages, {}, natural_key);
    for (const std::string& name : storages)
        model.metadata.emplace_back(name, count_of(archive.size_of(name).value_or(0), "byte"));
    note_damage(model, cat("only the bytes of ", count_of(storages.size(), "storage"),
                           " are left, which the metadata lists; "
                           "their names, their shapes and the code would follow them"));
    add_modules(model, {});
    return model;
}

Confidence probe(const Source& source) {
    try {
        const Archive* archive = source.archive();
        if (!archive || (!source.file() && !archive->has("data.pkl")))
            return Confidence::None;
        const std::optional<Archive> root = torch_root_of(*archive);
        if (root)
            return root->has("constants.pkl") || !root->list("code/").empty() ? Confidence::Certain
                                                                              : Confidence::None;
        if (is_early(*archive))
            return Confidence::Certain;
        return storages_before_cut(source).empty() ? Confidence::None : Confidence::Likely;
    } catch (const InvalidArgumentError&) { // Not even its members can be found.
        return Confidence::None;
    }
}

ModelData read_archive(const Reading& reading) {
    const Archive& archive = *reading.source->archive();
    if (const std::optional<Archive> root = torch_root_of(archive))
        return read(reading, *root);
    if (is_early(archive))
        throw InvalidArgumentError("is a TorchScript archive of PyTorch 1.2 or earlier, which Nodeglass does not "
                                   "read; load it in PyTorch 1.3 to 1.13 and save it again");
    return describe_storages(archive, storages_before_cut(*reading.source));
}

} // namespace

Format format() {
    return {
        .key = "torchscript",
        .name = "TorchScript",
        .extensions = {"pt", "torchscript", "jit", "ptl"},
        .probe = probe,
        .read = read_archive,
    };
}

} // namespace nodeglass::torchscript
