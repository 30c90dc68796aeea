#include "core/formats/read_files.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/codec/weight_files.h"
#include "core/formats/registry.h"
#include "core/io/links.h"
#include "core/platform/paths.h"
#include "core/platform/utf8_path.h"

#include <set>

namespace nodeglass {

void ReadFiles::add(const ModelData& model) {
    if (model.stored)
        add(*model.stored.file, Role::Model);
    if (model.companion)
        add(*model.companion, Role::Weights);
    if (std::error_code error; std::filesystem::is_directory(platform::path_from(model.path), error))
        folders_.push_back(
            platform::utf8_of(std::filesystem::weakly_canonical(platform::path_from(model.path), error)) +
            platform::kSeparators[0]);
    // A shard may hold no tensor, and an index holds none.
    if (const Format* format = find_format(model.format);
        !model.has_graph && format && format->files_with && stamp_of(model.path))
        for (const std::string& path : format->files_with(Source(model.path)))
            files_.try_emplace({path, Role::Weights});
    std::set<const File*> seen = {model.stored.file.get(), nullptr};
    for_each_tensor(model, [&](const Tensor& tensor) {
        const File* file = tensor.stored().file.get();
        if (file && !tensor.location().empty())
            files_.try_emplace({sidecar_of(tensor), Role::Weights});
        // Where the format keeps no weights apart, another file is that of a model that was merged in.
        if (seen.insert(file).second)
            add(*file, model.companion || !model.has_graph ? Role::Weights : Role::Model);
    });
}

void ReadFiles::add(const std::string& path, const std::string& what) {
    files_.try_emplace({path, Role::Other}, Entry{what});
}

void ReadFiles::add(const File& file, Role role) {
    files_.try_emplace({file.path(), role}, Entry{"", file.stamp()});
}

void ReadFiles::refuse_to_replace(const std::string& output) const {
    check(output, false);
}

void ReadFiles::refuse_to_replace_by_model(const std::string& output) const {
    check(output, true);
}

void ReadFiles::check(const std::string& output, bool is_model) const {
    const std::optional<FileStamp> stamp = stamp_of(output);
    if (!stamp)
        return;
    for (const std::string& folder : folders_)
        if (place_of_file(output).starts_with(folder))
            throw FileError(cat(printable(output), ": is in the folder that is the model; choose another name"));
    for (const auto& [key, file] : files_) {
        const auto& [path, role] = key;
        if ((is_model && role == Role::Model) || (file.stamp != stamp && !is_same_file(output, path)))
            continue;
        std::string clash = "is " + file.what;
        if (role != Role::Other)
            clash = role == Role::Model ? "is the model itself" : "holds the model's weights";
        throw FileError(cat(printable(output), ": ", clash, "; choose another name"));
    }
}

} // namespace nodeglass
