#include "core/formats/safetensors/reader.h"

#include "core/base/text.h"
#include "core/codec/json_model.h"
#include "core/codec/reading.h"
#include "core/codec/shards.h"
#include "core/codec/weights_only.h"
#include "core/io/byte_cursor.h"

#include <algorithm>

namespace nodeglass::safetensors {
namespace {

/// The format's own limit.
constexpr uint64_t kLargestHeader = 100'000'000;

DType dtype_of(const std::string& name) {
    static const std::map<std::string, DType> known = {{"BOOL", DType::Bool},
                                                       {"U8", DType::UInt8},
                                                       {"I8", DType::Int8},
                                                       {"U16", DType::UInt16},
                                                       {"I16", DType::Int16},
                                                       {"U32", DType::UInt32},
                                                       {"I32", DType::Int32},
                                                       {"U64", DType::UInt64},
                                                       {"I64", DType::Int64},
                                                       {"F16", DType::Float16},
                                                       {"BF16", DType::BFloat16},
                                                       {"F32", DType::Float32},
                                                       {"F64", DType::Float64},
                                                       {"C64", DType::Complex64},
                                                       {"F8_E4M3", DType::Float8E4M3FN},
                                                       {"F8_E5M2", DType::Float8E5M2},
                                                       {"F8_E4M3FNUZ", DType::Float8E4M3FNUZ},
                                                       {"F8_E5M2FNUZ", DType::Float8E5M2FNUZ},
                                                       {"F8_E8M0", DType::Float8E8M0FNU},
                                                       {"F4", DType::Float4E2M1FN}};
    const auto found = known.find(name);
    return found == known.end() ? DType::Unknown : found->second;
}

/// Of the dtypes that have no DType. The format does not say in which order their bits lie, so they are not
/// decoded.
std::optional<unsigned> packed_bits_of(const std::string& dtype) {
    if (dtype == "F6_E2M3" || dtype == "F6_E3M2")
        return 6;
    return std::nullopt;
}

Tensor read_tensor(const JsonField& entry, const std::string& name, const std::shared_ptr<const File>& file,
                   uint64_t start) {
    const std::string dtype = entry["dtype"].text();
    TensorData tensor{name, dtype_of(dtype), entry["shape"].integers()};
    const std::vector<int64_t> range = entry["data_offsets"].integers();
    if (range.size() != 2 || range[0] < 0 || range[1] < range[0]) {
        tensor.absence = "its data_offsets are no range";
        return Tensor(std::move(tensor));
    }
    const uint64_t offset = start + uint64_t(range[0]);
    const auto size = uint64_t(range[1] - range[0]);
    const unsigned bits = packed_bits_of(dtype).value_or(bit_width(tensor.dtype));
    const std::optional<uint64_t> count = Tensor::count_elements(tensor.shape);
    if (tensor.dtype == DType::Unknown) {
        tensor.encoding = elide(dtype, 40);
        tensor.stored = {file, offset, offset + size};
    }
    if (bits == 0) {
        tensor.absence = cat("its dtype ", quote(dtype), " is unknown");
    } else if (!count || size != (*count * bits + 7) / 8) {
        tensor.absence = cat("it has ", count_of(size, "byte"), ", which do not fit its shape and dtype");
    } else if (tensor.dtype == DType::Unknown) {
        tensor.dtype = DType::Float32;
        bind_undecoded(tensor, file, offset, size);
    } else {
        bind_bytes(tensor, file, offset, size);
    }
    return Tensor(std::move(tensor));
}

void add_metadata(const JsonField& entries, ModelData& model) {
    for (const std::string& key : entries.keys())
        if (std::ranges::count(model.metadata, key, &Metadata::value_type::first) == 0)
            model.metadata.emplace_back(key, plain_text_of(entries[key].json()));
}

/// The format's own library writes by dtype and then by name. Any other order of the bytes is the model's.
std::vector<std::string> names_in_order(const nlohmann::json& header, std::vector<std::string> names) {
    std::vector<std::tuple<uint64_t, std::string, std::string>> stored;
    for (const std::string& name : names) {
        const nlohmann::json& entry = header.at(name);
        const bool is_tensor = entry.is_object() && entry.contains("dtype") && entry.contains("data_offsets");
        const nlohmann::json range = is_tensor ? entry.at("data_offsets") : nlohmann::json();
        if (range.is_array() && !range.empty() && range[0].is_number_unsigned() && entry.at("dtype").is_string())
            stored.emplace_back(range[0].get<uint64_t>(), name, entry.at("dtype").get<std::string>());
        else
            stored.emplace_back(0, name, "");
    }
    std::ranges::sort(stored);
    const auto steps_back = [](const auto& a, const auto& b) {
        return std::get<2>(a) == std::get<2>(b) && std::get<1>(a) > std::get<1>(b);
    };
    if (std::ranges::adjacent_find(stored, steps_back) != stored.end())
        std::ranges::transform(stored, names.begin(), [](const auto& one) { return std::get<1>(one); });
    return names;
}

void read_shard(const std::shared_ptr<const File>& file, ModelData& model, std::vector<Tensor>& tensors) {
    ByteCursor cursor(*file);
    const uint64_t size = cursor.count(1);
    if (size > kLargestHeader)
        cursor.fail(cat("the header is larger than the limit of ", format_bytes(kLargestHeader)));
    const nlohmann::json json = parse_model_json(std::string(cursor.take(size)));
    const JsonField header(json, "");
    for (const std::string& name : names_in_order(json, header.keys())) {
        try {
            if (name == "__metadata__")
                add_metadata(header[name], model);
            else
                tensors.push_back(read_tensor(header[name], name, file, cursor.offset()));
        } catch (const InvalidArgumentError& error) {
            note_damage(model, error.what());
        }
    }
}

} // namespace

ShardIndex shards_with(const std::string& path) {
    std::optional<ShardIndex> index = find_shard_index(path, ".safetensors.index");
    return index ? std::move(*index) : ShardIndex{shards_of(path)};
}

ModelData read(const Reading& reading) {
    ModelData model;
    std::vector<std::string> shards;
    if (has_header(*reading.source)) {
        shards = shards_with(reading.file->path()).shards;
    } else {
        ShardIndex index = read_shard_index(*reading.file);
        shards = std::move(index.shards);
        model.metadata = std::move(index.metadata);
    }
    model.properties = {{"Shards", cat(shards.size())}};
    add_modules(model, read_shards(reading, shards, model, read_shard));
    return model;
}

} // namespace nodeglass::safetensors
