#include "core/formats/tensorflow/bundle.h"

#include "core/base/text.h"
#include "core/codec/reading.h"
#include "core/codec/sidecars.h"
#include "core/formats/tensorflow/tensors.h"
#include "core/io/protobuf_wire.h"
#include "core/io/varint.h"
#include "core/platform/utf8_path.h"

#include <algorithm>
#include <cstring>

namespace nodeglass::tensorflow {
namespace {

constexpr std::string_view kIndexSuffix = ".index";
constexpr std::string_view kShardSuffix = ".data-";

constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr uint64_t kFooterSize = 48;

std::string in_five_digits(std::string number) {
    constexpr size_t kDigits = 5;
    return number.insert(0, kDigits - std::min(kDigits, number.size()), '0');
}

/// Takes bytes from the front of a text. Throws InvalidArgumentError if there are too few.
struct Cursor {
    std::string_view take(uint64_t count) {
        if (count > rest.size())
            throw InvalidArgumentError("a block is malformed");
        const std::string_view taken = rest.substr(0, count);
        rest.remove_prefix(count);
        return taken;
    }

    uint64_t fixed(size_t width) {
        uint64_t number = 0;
        std::memcpy(&number, take(width).data(), width);
        return number;
    }

    uint64_t varint() {
        const std::optional<uint64_t> number = take_varint(rest);
        if (!number)
            throw InvalidArgumentError("a block is malformed");
        return *number;
    }

    std::string_view rest;
};

/// Snappy has runs of plain bytes, and copies of up to 64 that came before. So the result is at most 22 times as
/// long.
std::string unpacked(Cursor packed) {
    const uint64_t size = packed.varint();
    std::string bytes;
    while (!packed.rest.empty() && bytes.size() < size) {
        const uint64_t tag = packed.fixed(1);
        const uint64_t kind = tag % 4;
        uint64_t length = tag / 4;
        if (kind == 0) {
            bytes += packed.take((length < 60 ? length : packed.fixed(length - 59)) + 1);
            continue;
        }
        const uint64_t distance = kind == 1 ? tag / 32 * 256 + packed.fixed(1) : packed.fixed(kind == 2 ? 2 : 4);
        if (distance == 0 || distance > bytes.size())
            break;
        for (length = kind == 1 ? length % 8 + 4 : length + 1; length > 0; --length)
            bytes.push_back(bytes[bytes.size() - distance]);
    }
    if (bytes.size() != size)
        throw InvalidArgumentError("a compressed block is malformed");
    return bytes;
}

/// Empty for a file that does not end as a table does.
std::string footer_of(const File& file) {
    if (file.size() < kFooterSize)
        return {};
    std::string footer(kFooterSize, '\0');
    file.read(file.size() - kFooterSize, footer);
    return footer.ends_with(kMagic) ? footer : "";
}

/// A sorted table of keys and values, in blocks that another block lists.
class Table {
public:
    using Visit = std::function<void(const std::string& key, std::string_view value)>;

    explicit Table(const File& file) : file_(file), place_(file.size()) {}

    /// Where the block starts that was read last.
    uint64_t place() const { return place_; }

    void for_each(const Visit& visit) {
        const std::string footer = footer_of(file_);
        if (footer.empty()) {
            salvage(visit);
            throw InvalidArgumentError("the file stops without its footer");
        }
        // The first of its two blocks is of no use here.
        Cursor handles{footer};
        handles.varint();
        handles.varint();
        const std::string index = read_block(handles);
        reached_ = 0;
        for_each_in(index, [&](const std::string& /*last_key*/, std::string_view handle) {
            for_each_in(read_block({handle}), visit);
        });
    }

private:
    static constexpr uint64_t kLargestBlock = 1 << 24;

    /// The first block starts the file, and has all entries of most checkpoints. Its keys ascend until it ends.
    void salvage(const Visit& visit) const {
        const std::string head = file_.head(kLargestBlock);
        std::optional<std::string> last;
        try {
            for_each_entry({head}, [&](const std::string& key, std::string_view value) {
                if (last && key <= *last)
                    throw InvalidArgumentError("the block ends");
                last = key;
                visit(key, value);
            });
        } catch (const InvalidArgumentError&) { // The caller reports the cut.
        }
    }

    /// The byte after a block says whether it is compressed.
    std::string read_block(Cursor handle) {
        const uint64_t offset = handle.varint();
        const uint64_t size = handle.varint();
        if (offset < reached_ || offset >= file_.size() || size >= file_.size() - offset)
            throw InvalidArgumentError("a block lies outside the file, or within another");
        place_ = offset;
        reached_ = offset + size;
        if (size > kLargestBlock)
            throw InvalidArgumentError(cat("a block is larger than the limit of ", format_bytes(kLargestBlock)));
        std::string block(size + 1, '\0');
        file_.read(offset, block);
        const char compression = block.back();
        block.pop_back();
        if (compression != 0 && compression != 1)
            throw InvalidArgumentError("a block has an unknown compression");
        return compression == 0 ? block : unpacked({block});
    }

    /// A block ends with a list of places, and then their number.
    static void for_each_in(std::string_view block, const Visit& visit) {
        constexpr size_t kWidth = 4;
        const uint64_t places = Cursor{block.substr(block.size() - std::min(block.size(), kWidth))}.fixed(kWidth);
        for_each_entry({Cursor{block}.take(block.size() - (places + 1) * kWidth)}, visit);
    }

    /// A key starts with some of the one before.
    static void for_each_entry(Cursor entries, const Visit& visit) {
        constexpr uint64_t kLongestKey = 1 << 12;
        std::string key;
        while (!entries.rest.empty()) {
            const uint64_t kept = entries.varint();
            const uint64_t added = entries.varint();
            const uint64_t size = entries.varint();
            if (kept > key.size())
                throw InvalidArgumentError("a key is malformed");
            key.resize(kept);
            key += entries.take(added);
            if (key.size() > kLongestKey)
                throw InvalidArgumentError(
                    cat("a key is longer than the limit of ", count_of(kLongestKey, "byte")));
            visit(key, entries.take(size));
        }
    }

    const File& file_;
    uint64_t place_;
    uint64_t reached_ = 0;
};

/// The fields of a message in memory, by number: its last varint, and all that have bytes.
struct Record {
    explicit Record(std::string_view bytes) {
        for (Cursor cursor{bytes}; !cursor.rest.empty();) {
            const uint64_t key = cursor.varint();
            const auto field = uint32_t(key >> 3U);
            switch (WireType(key & 7U)) {
            case WireType::Varint: numbers[field] = int64_t(cursor.varint()); break;
            case WireType::Bytes: messages[field].emplace_back(cursor.take(cursor.varint())); break;
            case WireType::Fixed32: cursor.take(4); break;
            case WireType::Fixed64: cursor.take(8); break;
            default: throw Error("a block is malformed");
            }
        }
    }

    std::map<uint32_t, int64_t> numbers;
    std::map<uint32_t, std::vector<std::string>> messages;
};

struct HeaderField {
    enum : uint8_t { Shards = 1, Endianness };
};
struct EntryField {
    enum : uint8_t { Dtype = 1, Shape, Shard, Offset, Size, Slices = 7 };
};

Sizes sizes_in(const std::vector<std::string>& shapes) {
    constexpr uint32_t kDim = 2;
    constexpr uint32_t kSize = 1;
    Sizes sizes;
    for (const std::string& bytes : shapes) {
        Record shape(bytes);
        for (const std::string& dim : shape.messages[kDim])
            sizes.push_back(Record(dim).numbers[kSize]);
    }
    return sizes;
}

class BundleReader {
public:
    explicit BundleReader(const File& index)
        : stem_(file_name(bundle_prefix(index.path()))), sidecars_(index.path()) {}

    void read_header(Record header) {
        shards_ = header.numbers[HeaderField::Shards];
        if (header.numbers[HeaderField::Endianness] != 0)
            throw InvalidArgumentError("Nodeglass does not read the big-endian order that is declared");
    }

    Tensor read_entry(Record entry, const std::string& key) {
        TensorData tensor{.name = key,
                          .dtype = dtype_of(entry.numbers[EntryField::Dtype]),
                          .shape = sizes_in(entry.messages[EntryField::Shape])};
        const auto size = uint64_t(entry.numbers[EntryField::Size]);
        const bool is_sliced = entry.messages.contains(EntryField::Slices);
        if (is_sliced || bit_width(tensor.dtype) == 0) {
            tensor.absence = is_sliced ? "Nodeglass does not join the slices of a partitioned variable"
                                       : "Nodeglass does not decode its type in a checkpoint";
            tensor.is_absence_expected = true;
        } else if (size != dense_bytes(tensor)) {
            tensor.absence = cat("it has ", count_of(size, "byte"), ", which do not fit its shape");
        } else {
            bind(tensor, entry);
        }
        return Tensor(std::move(tensor));
    }

    /// Empty if its bytes are there.
    std::string absence_of(Record entry) {
        TensorData tensor;
        bind(tensor, entry);
        return tensor.absence;
    }

private:
    void bind(TensorData& tensor, Record& entry) {
        const std::string shard = cat(stem_, kShardSuffix, in_five_digits(cat(entry.numbers[EntryField::Shard])),
                                      "-of-", in_five_digits(cat(shards_)));
        sidecars_.bind(tensor, shard, uint64_t(entry.numbers[EntryField::Offset]),
                       uint64_t(entry.numbers[EntryField::Size]));
    }

    std::string stem_;
    Sidecars sidecars_;
    int64_t shards_ = 1;
};

} // namespace

bool is_bundle_index(const Source& source) {
    // One that is cut off is told by a shard beside it.
    return source.file() &&
           (!footer_of(*source.file()).empty() || bundle_files(bundle_prefix(source.path())).size() > 1);
}

std::string bundle_prefix(const std::string& path) {
    constexpr std::string_view kNumbers = "00000-of-00001";
    if (path.ends_with(kIndexSuffix))
        return path.substr(0, path.size() - kIndexSuffix.size());
    const size_t at = path.rfind(kShardSuffix);
    const bool is_shard = at != std::string::npos && path.size() == at + kShardSuffix.size() + kNumbers.size();
    return is_shard ? path.substr(0, at) : "";
}

std::vector<std::string> bundle_files(const std::string& prefix) {
    const std::filesystem::path folder = platform::path_from(prefix).parent_path();
    std::vector<std::string> files;
    for (const std::string& name : Archive::of_folder(folder.empty() ? "." : platform::utf8_of(folder)).list())
        if (std::string path = platform::utf8_of(folder / platform::path_from(name)); bundle_prefix(path) == prefix)
            files.push_back(std::move(path));
    return files;
}

std::map<std::string, Tensor> read_bundle(const std::shared_ptr<const File>& index, ModelData& model,
                                          const Progress& progress) {
    Table table(*index);
    BundleReader reader(*index);
    std::map<std::string, Tensor> tensors;
    std::string objects;
    const auto report = [&](std::string_view cause) {
        model.read_problems.push_back({Severity::Error, cat("in ", quote(file_name(index->path())), ", ", cause,
                                                            " at byte ", group_digits(table.place()))});
    };
    try {
        table.for_each([&](const std::string& key, std::string_view value) {
            progress.check();
            // The key of a slice starts with a zero.
            if (key.empty())
                reader.read_header(Record(value));
            else if (key == "_CHECKPOINTABLE_OBJECT_GRAPH")
                objects = reader.absence_of(Record(value));
            else if (key[0] != '\0')
                tensors.emplace(key, reader.read_entry(Record(value), key));
        });
    } catch (const Error& error) {
        report(error.what());
    }
    // It is written last, so it may be all that a cut takes.
    const auto is_lost_alike = [&objects](const auto& entry) { return entry.second.data().absence == objects; };
    if (!objects.empty() && std::ranges::none_of(tensors, is_lost_alike))
        model.read_problems.push_back({Severity::Error, "the checkpoint's graph of objects is lost: " + objects});
    return tensors;
}

} // namespace nodeglass::tensorflow
