#include "core/formats/ncnn/param.h"

#include "core/codec/text_model.h"
#include "core/formats/ncnn/layers.h"
#include "core/io/byte_cursor.h"
#include "core/io/text_file.h"

#include <algorithm>
#include <array>
#include <bit>

namespace nodeglass::ncnn {
namespace {

constexpr std::string_view kMagic = "7767517";
constexpr std::string_view kBinaryMagic("\xdd\x85\x76\x00", 4);
/// An id from the first down is that of a list, and in the binary form one from the second down that of a text.
constexpr int64_t kFirstList = -23300;
constexpr int64_t kFirstText = -23400;
constexpr int64_t kShapeHints = 30;
constexpr int64_t kFeatureMask = 31;

/// By their numbers in the binary form.
constexpr std::array kTypes = {"AbsVal",
                               "ArgMax",
                               "BatchNorm",
                               "Bias",
                               "BNLL",
                               "Concat",
                               "Convolution",
                               "Crop",
                               "Deconvolution",
                               "Dropout",
                               "Eltwise",
                               "ELU",
                               "Embed",
                               "Exp",
                               "Flatten",
                               "InnerProduct",
                               "Input",
                               "Log",
                               "LRN",
                               "MemoryData",
                               "MVN",
                               "Pooling",
                               "Power",
                               "PReLU",
                               "Proposal",
                               "Reduction",
                               "ReLU",
                               "Reshape",
                               "ROIPooling",
                               "Scale",
                               "Sigmoid",
                               "Slice",
                               "Softmax",
                               "Split",
                               "SPP",
                               "TanH",
                               "Threshold",
                               "Tile",
                               "RNN",
                               "LSTM",
                               "BinaryOp",
                               "UnaryOp",
                               "ConvolutionDepthWise",
                               "Padding",
                               "Squeeze",
                               "ExpandDims",
                               "Normalize",
                               "Permute",
                               "PriorBox",
                               "DetectionOutput",
                               "Interp",
                               "DeconvolutionDepthWise",
                               "ShuffleChannel",
                               "InstanceNorm",
                               "Clip",
                               "Reorg",
                               "YoloDetectionOutput",
                               "Quantize",
                               "Dequantize",
                               "Yolov3DetectionOutput",
                               "PSROIPooling",
                               "ROIAlign",
                               "Packing",
                               "Requantize",
                               "Cast",
                               "HardSigmoid",
                               "SELU",
                               "HardSwish",
                               "Noop",
                               "PixelShuffle",
                               "DeepCopy",
                               "Mish",
                               "StatisticsPooling",
                               "Swish",
                               "Gemm",
                               "GroupNorm",
                               "LayerNorm",
                               "Softplus",
                               "GRU",
                               "MultiHeadAttention",
                               "GELU",
                               "Convolution1D",
                               "Pooling1D",
                               "ConvolutionDepthWise1D",
                               "Convolution3D",
                               "ConvolutionDepthWise3D",
                               "Pooling3D",
                               "MatMul",
                               "Deconvolution1D",
                               "DeconvolutionDepthWise1D",
                               "Deconvolution3D",
                               "DeconvolutionDepthWise3D",
                               "Einsum",
                               "DeformableConv2D",
                               "GLU",
                               "Fold",
                               "Unfold",
                               "GridSample",
                               "CumulativeSum",
                               "CopyTo",
                               "Erf",
                               "Diag",
                               "CELU",
                               "Shrink",
                               "RMSNorm",
                               "Spectrogram",
                               "InverseSpectrogram",
                               "Flip",
                               "SDPA",
                               "RotaryEmbed"};

const Parameter* parameter_of(const Record& record, int64_t id) {
    const Layer* layer = find_layer(record.type);
    if (!layer)
        return nullptr;
    const auto found = std::ranges::find(layer->parameters, id, &Parameter::id);
    return found == layer->parameters.end() ? nullptr : &*found;
}

/// The number of axes, and then the width, the height, the depth in newer files, and the channels.
Sizes shape_in_hints(const AttrList& hints, size_t tops) {
    const size_t step = tops == 0 ? 0 : hints.size() / tops;
    Sizes numbers;
    for (size_t at = 0; at < step; ++at)
        if (const auto* number = std::get_if<int64_t>(&hints[at]))
            numbers.push_back(*number);
    if (numbers.size() == 5 && numbers[0] < 4)
        numbers.erase(numbers.begin() + 3);
    if (numbers.empty() || numbers[0] < 1 || numbers[0] >= std::ssize(numbers))
        return {};
    return {numbers.rend() - 1 - numbers[0], numbers.rend() - 1};
}

void set_parameter(Record& record, int64_t id, AttrValue value) {
    if (id == kShapeHints || id == kFeatureMask) {
        record.notes.emplace_back(id == kShapeHints ? "shape_hints" : "featmask", to_string(value));
        if (const auto* hints = std::get_if<AttrList>(&value))
            record.hinted_shape = shape_in_hints(*hints, record.tops.size());
        return;
    }
    const Parameter* known = parameter_of(record, id);
    const auto* held = std::get_if<int64_t>(&value);
    if (const int64_t number = held ? *held : 0; known && held) {
        if (number >= 0 && number < std::ssize(known->choices))
            value = EnumValue{known->choices[size_t(number)].first};
        else if (known->schema.kind == AttrKind::Float)
            value = double(number);
        else if (known->schema.kind == AttrKind::String)
            value = cat(number);
    }
    const std::string name = known ? known->schema.name : cat("param_", id);
    std::erase_if(record.attributes, [&name](const Attr& attribute) { return attribute.name == name; });
    record.attributes.push_back({name, std::move(value)});
}

void expect_id(int64_t id) {
    if (id < 0 || id > kFeatureMask)
        throw InvalidArgumentError(cat("a parameter has the number ", id, ", and they go from 0 to 31"));
}

/// White space parts them, except within quotes.
std::vector<std::string_view> words_of(std::string_view line) {
    std::vector<std::string_view> words;
    while (!(line = trimmed(line)).empty()) {
        size_t end = std::min(line.find_first_of(" \t"), line.size());
        if (const size_t opening = line.substr(0, end).find("=\""); opening != std::string_view::npos)
            end = std::min(line.find('"', opening + 2), line.size() - 1) + 1;
        words.push_back(line.substr(0, end));
        line.remove_prefix(end);
    }
    return words;
}

int64_t integer_in(std::string_view word) {
    const std::optional<int64_t> number = integer_of_text(word);
    if (!number || *number < INT32_MIN || *number > INT32_MAX)
        throw InvalidArgumentError(cat(quote(word), " is not a whole number of 32 bits"));
    return *number;
}

AttrItem number_in(std::string_view word) {
    // ncnn passes over the suffix that C has for a float.
    if (word.ends_with('f') && word.find('.') != std::string_view::npos)
        word.remove_suffix(1);
    const AttrValue value = setting_of_text(word.substr(word.starts_with('+') ? 1 : 0), nullptr);
    if (const auto* number = std::get_if<double>(&value))
        return *number;
    return integer_in(word);
}

void read_parameter(Record& record, std::string_view word) {
    const size_t equals = word.find('=');
    if (equals == std::string_view::npos || equals + 1 == word.size())
        throw InvalidArgumentError(cat(quote(word), " is not a parameter, such as 0=16"));
    int64_t id = integer_in(word.substr(0, equals));
    const bool is_counted = id <= kFirstList;
    id = is_counted ? kFirstList - id : id;
    expect_id(id);
    std::string_view text = word.substr(equals + 1);
    if (text.starts_with('"'))
        return set_parameter(record, id, std::string(text.substr(1, text.rfind('"') - 1)));
    if (lowercase(text)[0] >= 'a' && text != "inf" && text != "nan")
        return set_parameter(record, id, std::string(text));
    AttrList list;
    for (const std::string_view entry : split(text, ','))
        if (!entry.empty())
            list.push_back(number_in(entry));
    if (is_counted) {
        if (list.empty() || list.front() != AttrItem(std::ssize(list) - 1))
            throw InvalidArgumentError(cat("the list ", quote(word), " is not as long as it says"));
        list.erase(list.begin());
    }
    if (is_counted || text.find(',') != std::string_view::npos)
        set_parameter(record, id, std::move(list));
    else if (const auto* number = std::get_if<double>(&list.at(0)))
        set_parameter(record, id, *number);
    else
        set_parameter(record, id, std::get<int64_t>(list[0]));
}

Record record_of(const std::vector<std::string_view>& words) {
    const int64_t bottoms = words.size() < 4 ? -1 : integer_in(words[2]);
    const int64_t tops = words.size() < 4 ? -1 : integer_in(words[3]);
    if (bottoms < 0 || tops < 0 || 4 + bottoms + tops > std::ssize(words))
        throw InvalidArgumentError("a layer needs a type, a name, two counts and that many blobs");
    const auto blobs = words.begin() + 4;
    Record record{std::string(words[0]),
                  std::string(words[1]),
                  {blobs, blobs + bottoms},
                  {blobs + bottoms, blobs + bottoms + tops}};
    for (auto word = blobs + bottoms + tops; word != words.end(); ++word)
        read_parameter(record, *word);
    return record;
}

void read_text(const File& file, Param& param, const Progress& progress) {
    std::string text = model_text(file);
    if (text.find('\n') == std::string::npos)
        std::ranges::replace(text, '\r', '\n');
    std::vector<int64_t> header;
    size_t line = 0;
    try {
        for (const std::string_view content : split(text, '\n')) {
            progress.check();
            ++line;
            const std::vector<std::string_view> words = words_of(content);
            if (header.size() < 3)
                std::ranges::transform(words, std::back_inserter(header), integer_in);
            else if (!words.empty() && std::ssize(param.records) < header[1])
                param.records.push_back(record_of(words));
            else if (!words.empty())
                ++param.spare_lines;
        }
        if (header.size() < 3 || std::ssize(param.records) < header[1])
            throw InvalidArgumentError(cat("it ends after ", count_of(param.records.size(), "layer"),
                                           header.size() < 3 ? "" : cat(" of ", header[1])));
    } catch (const InvalidArgumentError& error) {
        param.fault = cat("line ", line, ": ", error.what());
    }
}

/// Only the table tells a float from an integer. It comes out as its shortest text would.
AttrItem number_of_bits(int32_t bits, bool is_float) {
    if (!is_float)
        return int64_t(bits);
    const AttrSchema kind = float_attribute("");
    const AttrValue value = setting_of_text(format_number(std::bit_cast<float>(bits)), &kind);
    const auto* number = std::get_if<double>(&value);
    return number ? *number : double(std::bit_cast<float>(bits));
}

void read_binary_parameter(ByteCursor& cursor, Record& record, int64_t id) {
    if (id <= kFirstText) {
        expect_id(kFirstText - id);
        const uint64_t size = cursor.read<uint32_t>();
        return set_parameter(record, kFirstText - id, std::string(cursor.take((size + 3) / 4 * 4).substr(0, size)));
    }
    const bool is_list = id <= kFirstList;
    id = is_list ? kFirstList - id : id;
    expect_id(id);
    const Parameter* known = parameter_of(record, id);
    const bool is_float = known && (is_list ? known->schema.item_kind : known->schema.kind) == AttrKind::Float;
    AttrList list;
    for (uint32_t count = is_list ? cursor.read<uint32_t>() : 1; count > 0; --count)
        list.push_back(number_of_bits(cursor.read<int32_t>(), is_float));
    if (is_list)
        set_parameter(record, id, std::move(list));
    else if (is_float)
        set_parameter(record, id, std::get<double>(list[0]));
    else
        set_parameter(record, id, std::get<int64_t>(list[0]));
}

Record read_binary_record(ByteCursor& cursor, size_t place) {
    constexpr int32_t kEnd = -233;
    const auto type = cursor.read<uint32_t>();
    Record record{type < kTypes.size() ? kTypes[type] : cat("Custom", type)};
    record.name = cat(record.type, '_', place);
    const auto bottoms = cursor.read<uint32_t>();
    const auto tops = cursor.read<uint32_t>();
    for (uint64_t at = 0; at < uint64_t(bottoms) + tops; ++at)
        (at < bottoms ? record.bottoms : record.tops).push_back(cat("blob_", cursor.read<int32_t>()));
    for (auto id = cursor.read<int32_t>(); id != kEnd; id = cursor.read<int32_t>())
        read_binary_parameter(cursor, record, id);
    return record;
}

void read_binary(const File& file, Param& param, const Progress& progress) {
    ByteCursor cursor(file);
    try {
        cursor.skip(kBinaryMagic.size());
        const auto count = cursor.read<uint32_t>();
        cursor.skip(sizeof(int32_t));
        while (param.records.size() < count) {
            progress.check();
            param.records.push_back(read_binary_record(cursor, param.records.size()));
        }
    } catch (const InvalidArgumentError& error) {
        param.fault = cat("layer ", param.records.size(), ": ", error.what());
    }
}

} // namespace

bool is_param(const Source& source) {
    if (source.has_signature(kBinaryMagic))
        return true;
    const std::string head = decode_text(std::string(source.head().substr(0, 256)));
    const std::string_view text = trimmed(head);
    return text.starts_with(kMagic) && trimmed(text.substr(kMagic.size(), 1)).empty();
}

Param read_param(const File& file, const Progress& progress) {
    Param param;
    if (file.head(kBinaryMagic.size()) == kBinaryMagic)
        read_binary(file, param, progress);
    else
        read_text(file, param, progress);
    return param;
}

bool is_built_in(std::string_view type) {
    return std::ranges::count(kTypes, type) > 0;
}

} // namespace nodeglass::ncnn
