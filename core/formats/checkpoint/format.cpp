// Telling a file of torch.save or the index of its shards, and reading all of them as one model.
#include "core/base/text.h"
#include "core/codec/shards.h"
#include "core/formats/checkpoint/containers.h"

#include <algorithm>
#include <array>

namespace nodeglass::checkpoint {
namespace {

Confidence probe_archive(const Source& source) {
    const Archive& archive = *source.archive();
    const std::optional<Archive> root = torch_root_of(archive);
    if (!root || (!source.file() && !archive.has("data.pkl")))
        return Confidence::None;
    if (root->has("constants.pkl") || !root->list("code/").empty())
        return Confidence::None;
    if (!root->list("data/").empty() || source.head().find("torch._utils") != std::string_view::npos)
        return Confidence::Certain;
    // One without tensors, such as a trainer's arguments, is not the model of its folder.
    return source.file() ? Confidence::Possible : Confidence::None;
}

bool is_index(const Source& source) {
    const auto has = [&source](const char* end) { return source.text().find(end) != std::string_view::npos; };
    return source.has_json_key("weight_map") && std::ranges::any_of(std::array{".bin\"", ".pt\"", ".pth\""}, has);
}

Confidence probe(const Source& source) {
    const Container container = container_of(source.head());
    if (container == Container::Tar || container == Container::Pickles)
        return Confidence::Certain;
    if (container == Container::Zip && !source.archive_damage().empty())
        return Confidence::Certain;
    try {
        if (source.archive())
            return probe_archive(source);
    } catch (const InvalidArgumentError&) { // Not even its members can be found.
        return Confidence::None;
    }
    return is_index(source) ? Confidence::Likely : Confidence::None;
}

ShardIndex index_of(const Source& source) {
    if (is_index(source))
        return read_shard_index(*source.file());
    std::optional<ShardIndex> index = find_shard_index(source.path(), ".index");
    return index ? std::move(*index) : ShardIndex{shards_of(source.path())};
}

std::vector<std::string> files_with(const Source& source) {
    ShardIndex index = source.file() ? index_of(source) : ShardIndex();
    if (!index.path.empty())
        index.shards.push_back(index.path);
    return std::move(index.shards);
}

void read_shard(const std::shared_ptr<const File>& file, ModelData& model, std::vector<Tensor>& tensors) {
    const Contents contents = read_file(file, model, {});
    tensors.insert(tensors.end(), contents.tensors.begin(), contents.tensors.end());
}

Contents read_contents(const Reading& reading, ModelData& model) {
    // The pickle of a cut TorchScript archive follows its tensors.
    const bool is_searched =
        !reading.source->archive_damage().empty() && container_of(reading.source->head()) != Container::Zip;
    if (!reading.file || is_searched)
        return read_archive(torch_root_of(*reading.source->archive()).value(), model, reading.progress);
    ShardIndex index = index_of(*reading.source);
    if (index.shards == std::vector{reading.file->path()})
        return read_file(reading.file, model, reading.progress);
    model.metadata = std::move(index.metadata);
    model.properties = {{"Shards", cat(index.shards.size())}};
    return {read_shards(reading, index.shards, model, read_shard)};
}

ModelData read(const Reading& reading) {
    ModelData model;
    add_contents(model, read_contents(reading, model));
    return model;
}

} // namespace

Format format() {
    return {
        .key = "checkpoint",
        .name = "PyTorch checkpoint",
        .extensions = {"pth", "pt", "ckpt", "bin", "tar", "json"},
        .probe = probe,
        .read = read,
        .files_with = files_with,
    };
}

} // namespace nodeglass::checkpoint
