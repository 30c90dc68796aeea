#include "core/formats/model_folder.h"

#include "core/base/text.h"
#include "core/formats/not_a_model.h"
#include "core/formats/registry.h"
#include "core/platform/utf8_path.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

/// The earliest place of the file's extension in the list of a format.
std::optional<size_t> rank_of(const std::string& name) {
    const std::string lower = lowercase(name);
    std::optional<size_t> rank;
    for (const Format& format : registry())
        for (size_t at = 0; at < format.extensions.size(); ++at)
            if (lower.ends_with('.' + format.extensions[at]))
                rank = std::min(at, rank.value_or(at));
    return rank;
}

std::string path_in(const Source& folder, const std::string& name) {
    return platform::utf8_of(platform::path_from(folder.path()) / platform::path_from(name));
}

/// Main files come first, so that a pair is opened by its graph.
std::vector<std::string> candidates_in(const Source& folder) {
    std::set<std::pair<size_t, std::string>> ranked;
    for (const std::string& name : folder.archive()->list())
        if (const std::optional<size_t> rank = rank_of(name); rank && !name.starts_with('.'))
            ranked.emplace(*rank, name);
    std::vector<std::string> paths;
    for (const auto& [rank, name] : ranked)
        paths.push_back(path_in(folder, name));
    return paths;
}

class ModelFinder {
public:
    void look_at(const std::string& path) {
        if (taken_.contains(path))
            return;
        try {
            const Source source(path);
            if (const Claim claim = probe_formats(source); claim.confidence >= Confidence::Likely)
                add_model(source, *claim.format);
            else if (claim.format && source.archive() &&
                     lowercase(path).ends_with('.' + claim.format->extensions[0]))
                archives.push_back(path);
            else if (const std::optional<std::string> explanation = explain_not_a_model(source))
                add_hint(cat(quote(file_name(path)), ' ', *explanation));
        } catch (const InvalidArgumentError& error) {
            add_hint(cat(quote(file_name(path)), ' ', error.what()));
        } catch (const FileError& error) {
            add_hint(error.what());
        }
    }

    FolderContent content;
    /// Such as a .npz, which beside a model is its input.
    std::vector<std::string> archives;

private:
    void add_model(const Source& source, const Format& format) {
        std::vector<std::string> files;
        if (format.files_with)
            files = format.files_with(source);
        if (std::ranges::none_of(files, [this](const std::string& file) { return taken_.contains(file); }))
            content.models.push_back(source.path());
        taken_.insert(files.begin(), files.end());
        taken_.insert(source.path());
    }

    void add_hint(std::string hint) {
        if (content.hint.empty())
            content.hint = std::move(hint);
    }

    std::set<std::string> taken_;
};

} // namespace

FolderContent find_models_in(const Source& folder, const Progress& progress) {
    ModelFinder finder;
    for (const std::string& path : candidates_in(folder)) {
        progress.check();
        finder.look_at(path);
    }
    if (finder.content.models.empty() && finder.content.hint.empty())
        finder.content.models = std::move(finder.archives);
    if (!finder.content.models.empty())
        return std::move(finder.content);
    // Compilers dump their graphs under this extension. Beside a model, it is that of labels and notes.
    ModelFinder texts;
    for (const std::string& name : folder.archive()->list()) {
        progress.check();
        if (lowercase(name).ends_with(".txt") && !name.starts_with('.'))
            texts.look_at(path_in(folder, name));
    }
    return {std::move(texts.content.models), std::move(finder.content.hint)};
}

} // namespace nodeglass
