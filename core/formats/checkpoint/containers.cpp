#include "core/formats/checkpoint/containers.h"

#include "core/base/text.h"
#include "core/codec/reading.h"
#include "core/io/byte_cursor.h"
#include "core/io/byte_range.h"

#include <algorithm>
#include <charconv>

namespace nodeglass::checkpoint {
namespace {

using namespace std::string_view_literals;
using FilePtr = std::shared_ptr<const File>;
using Places = std::map<std::string, ByteRange>;

constexpr std::string_view kZipMember = "PK\x03\x04";
constexpr size_t kZipHeader = 30;
constexpr size_t kTarBlock = 512;

MemberReader reader_of(const FilePtr& file) {
    return [file](uint64_t offset, std::span<char> out) { file->read(offset, out); };
}

FindTorchBytes bytes_at(const FilePtr& file, Places places, bool is_big_endian = false) {
    return [file, places = std::move(places), is_big_endian](const std::string& key) {
        const auto place = places.find(key);
        if (place == places.end())
            return TorchBytes();
        return TorchBytes{file_storage(file, place->second.begin), place->second.size(), is_big_endian};
    };
}

std::map<std::string, TorchStorage> storages_in(const Pickle& pickle) {
    std::map<std::string, TorchStorage> storages;
    for (const Pickled& value : pickle.values())
        if (const std::optional<TorchStorage> storage = torch_storage_of(value))
            storages.emplace(storage->key, *storage);
    return storages;
}

void name_container(ModelData& model, const char* name) {
    if (model.property("Container").empty())
        model.properties.emplace_back("Container", name);
}

/// Reads pickles and raw bytes in turn. Whatever is damaged throws InvalidArgumentError.
class Stream {
public:
    Stream(FilePtr file, uint64_t offset, const Progress& progress)
        : cursor(*file), file_(std::move(file)), progress_(progress) {
        cursor.skip(offset);
    }

    std::unique_ptr<Pickle> maybe_damaged_pickle() {
        auto next = std::make_unique<Pickle>(reader_of(file_), cursor.offset(), file_->size(), progress_);
        cursor.skip(next->end() - cursor.offset());
        return next;
    }

    std::unique_ptr<Pickle> pickle() {
        std::unique_ptr<Pickle> next = maybe_damaged_pickle();
        if (!next->fault().empty())
            throw InvalidArgumentError(next->fault());
        return next;
    }

    /// What is there of them gets its place before a cut throws.
    void pass_elements(const TorchStorage& storage, uint64_t count, Places& places) {
        if (storage.width == 0)
            cursor.fail(cat("the storage ", quote(storage.key), " has elements of an unknown size"));
        const uint64_t size = std::min(count, Tensor::kMaxElements) * storage.width;
        places[storage.key] = {cursor.offset(), std::min(cursor.offset() + size, file_->size())};
        cursor.skip(size);
    }

    ByteCursor cursor;

private:
    FilePtr file_;
    const Progress& progress_;
};

/// A signature, a version, a word on the system, the content, the keys of the storages, and then those.
Contents read_pickles(const FilePtr& file, ModelData& model, const Progress& progress) {
    constexpr int kLeadingPickles = 3;
    Stream stream(file, 0, progress);
    for (int passed = 0; passed < kLeadingPickles; ++passed)
        stream.pickle();
    const std::unique_ptr<Pickle> content = stream.maybe_damaged_pickle();
    Places places;
    try {
        std::map<std::string, TorchStorage> storages = storages_in(*content);
        const std::unique_ptr<Pickle> keys = content->fault().empty() ? stream.pickle() : nullptr;
        for (size_t at = 0; keys && at < keys->root().items.size(); ++at) {
            const auto storage = storages.find(to_string(keys->root().item(at)));
            if (storage == storages.end())
                stream.cursor.fail("there is a storage that no tensor names");
            stream.pass_elements(storage->second, stream.cursor.read<uint64_t>(), places);
        }
    } catch (const InvalidArgumentError& error) {
        note_damage(model, error.what());
    }
    name_container(model, "pickles, as before PyTorch 1.6");
    return contents_of(*content, TorchTensors(bytes_at(file, std::move(places))), model);
}

/// Where each member starts, as far as the file goes.
std::map<std::string, uint64_t> tar_members(const File& file) {
    constexpr size_t kMostMembers = 16;
    constexpr size_t kSizeField = 124;
    constexpr size_t kSizeDigits = 12;
    std::map<std::string, uint64_t> members;
    std::string header(kTarBlock, '\0');
    for (uint64_t at = 0, count = 0; at + kTarBlock <= file.size() && count < kMostMembers; ++count) {
        file.read(at, header);
        uint64_t size = 0;
        std::from_chars(&header[kSizeField], &header[kSizeField + kSizeDigits], size, 8);
        members.emplace(header.substr(0, header.find('\0')), at + kTarBlock);
        at += kTarBlock + (size + kTarBlock - 1) / kTarBlock * kTarBlock;
    }
    return members;
}

std::map<std::string, TorchStorage> read_tar_storages(Stream stream, Places& places) {
    std::map<std::string, TorchStorage> storages;
    for (int64_t left = stream.pickle()->root().integer; left > 0; --left) {
        const std::unique_ptr<Pickle> record = stream.pickle();
        TorchStorage storage = torch_storage_of_class(record->root().item(2).text);
        storage.key = to_string(record->root().item(0));
        stream.pass_elements(storage, stream.cursor.read<uint64_t>(), places);
        storages[storage.key] = storage;
    }
    const std::unique_ptr<Pickle> parts = stream.pickle();
    for (const Pickled* part : parts->root().items) {
        TorchStorage storage = storages[to_string(part->item(1))];
        storage.start = part->item(2).integer;
        storages[to_string(part->item(0))] = storage;
    }
    return storages;
}

std::map<std::string, TorchView> read_tar_tensors(Stream stream, std::map<std::string, TorchStorage> storages) {
    constexpr uint32_t kMostAxes = 64;
    std::map<std::string, TorchView> views;
    for (int64_t left = stream.pickle()->root().integer; left > 0; --left) {
        const std::unique_ptr<Pickle> record = stream.pickle();
        TorchView view{storages[to_string(record->root().item(1))]};
        // Four bytes of padding follow the rank.
        const auto rank = uint32_t(stream.cursor.read<uint64_t>());
        if (rank > kMostAxes)
            stream.cursor.fail(cat("a tensor has more than the limit of ", kMostAxes, " axes"));
        for (std::vector<int64_t>* list : {&view.shape, &view.strides})
            for (uint32_t axis = 0; axis < rank; ++axis)
                list->push_back(stream.cursor.read<int64_t>());
        view.offset = stream.cursor.read<int64_t>();
        // There were no scalars yet, and a tensor without axes was empty.
        if (rank == 0)
            view.shape = view.strides = {0};
        views[to_string(record->root().item(0))] = std::move(view);
    }
    return views;
}

Contents read_tar(const FilePtr& file, ModelData& model, const Progress& progress) {
    const std::map<std::string, uint64_t> members = tar_members(*file);
    const auto member = [&](const char* name) {
        if (!members.contains(name))
            throw InvalidArgumentError(cat("has no member ", quote(name), "; it is truncated or damaged"));
        return Stream(file, members.at(name), progress);
    };
    const std::unique_ptr<Pickle> content = member("pickle").maybe_damaged_pickle();
    Places places;
    std::map<std::string, TorchStorage> storages;
    try {
        storages = read_tar_storages(member("storages"), places);
    } catch (const InvalidArgumentError& error) {
        note_damage(model, error.what());
    }
    TorchTensors tensors(bytes_at(file, std::move(places)));
    tensors.views_by_id = read_tar_tensors(member("tensors"), std::move(storages));
    name_container(model, "tar, as in PyTorch 0.1");
    return contents_of(*content, std::move(tensors), model);
}

/// Moves to the content of the next member, whose header is near. Empty for one that is compressed.
std::string next_zip_member(ByteCursor& cursor) {
    constexpr size_t kFarthest = 4096;
    std::string recent;
    while (!recent.ends_with(kZipMember)) {
        if (recent.size() > kFarthest)
            cursor.fail("no member follows");
        recent += cursor.take(1);
    }
    cursor.skip(4);
    const bool is_compressed = cursor.read<uint16_t>() != 0;
    cursor.skip(16);
    const auto name_size = cursor.read<uint16_t>();
    const auto extra_size = cursor.read<uint16_t>();
    const std::string name(cursor.take(name_size));
    cursor.skip(extra_size);
    return is_compressed ? "" : name.substr(name.find('/') + 1);
}

/// Without the directory at its end. PyTorch leaves the sizes out of the members' headers, but the pickle has them.
std::optional<Contents> salvage_zip(const FilePtr& file, ModelData& model, const Progress& progress) {
    constexpr std::string_view kStorages = "data/";
    Stream stream(file, 0, progress);
    if (next_zip_member(stream.cursor) != "data.pkl")
        return std::nullopt;
    const std::unique_ptr<Pickle> content = stream.maybe_damaged_pickle();
    std::map<std::string, TorchStorage> storages = storages_in(*content);
    Places places;
    bool is_big_endian = false;
    try {
        while (content->fault().empty()) {
            progress.check();
            const std::string name = next_zip_member(stream.cursor);
            if (name == "byteorder")
                is_big_endian = stream.cursor.take(3) == "big";
            if (name.starts_with(kStorages)) {
                const TorchStorage& storage = storages[name.substr(kStorages.size())];
                stream.pass_elements(storage, uint64_t(storage.count), places);
            }
        }
    } catch (const InvalidArgumentError&) { // The caller reports the cut.
    }
    name_container(model, "zip");
    return contents_of(*content, TorchTensors(bytes_at(file, std::move(places), is_big_endian)), model);
}

Contents read_zip(const FilePtr& file, ModelData& model, const Progress& progress) {
    std::optional<Archive> root;
    try {
        root = torch_root_of(Archive::of_zip(file));
    } catch (const InvalidArgumentError& error) {
        // Its pickle finds the members sooner than a search through the file would.
        std::optional<Contents> contents = salvage_zip(file, model, progress);
        if (!contents || contents->tensors.empty())
            throw;
        note_damage(model, cat(quote(file_name(file->path())), ' ', error.what()));
        return std::move(*contents);
    }
    if (!root)
        throw InvalidArgumentError("has no member \"data.pkl\"");
    return read_archive(*root, model, progress);
}

} // namespace

Container container_of(std::string_view head) {
    constexpr size_t kSignatureWithin = 32;
    constexpr size_t kTarMark = 257;
    constexpr size_t kNameSize = 26;
    const auto has = [head](size_t at, std::string_view text) {
        return at <= head.size() && head.substr(at).starts_with(text);
    };
    if (head.starts_with("L119547037146038801333356L") ||
        (head.starts_with('\x80') &&
         head.substr(0, kSignatureWithin).find("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") < head.size()))
        return Container::Pickles;
    // An extended header may come before the first member.
    if (has(kTarMark, "ustar") && (has(0, "sys_info\0"sv) || has(2 * kTarBlock, "sys_info\0"sv)))
        return Container::Tar;
    if (head.starts_with(kZipMember) && head.size() > kZipHeader &&
        head.substr(kZipHeader, uint8_t(head[kNameSize])).ends_with("/data.pkl"))
        return Container::Zip;
    return Container::None;
}

Contents read_archive(const Archive& root, ModelData& model, const Progress& progress) {
    const Pickle pickle(root.reader("data.pkl"), 0, root.size_of("data.pkl").value_or(0), progress);
    name_container(model, "zip");
    return contents_of(pickle, TorchTensors(torch_bytes_in(root, "data")), model);
}

Contents read_file(const FilePtr& file, ModelData& model, const Progress& progress) {
    if (is_zip(*file))
        return read_zip(file, model, progress);
    const Container container = container_of(file->head(4 * kTarBlock));
    if (container == Container::None)
        throw InvalidArgumentError("is no PyTorch checkpoint");
    return container == Container::Tar ? read_tar(file, model, progress) : read_pickles(file, model, progress);
}

} // namespace nodeglass::checkpoint
