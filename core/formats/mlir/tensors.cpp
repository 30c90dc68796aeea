// MLIR's types, and the elements of its tensors.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/mlir/syntax.h"
#include "core/tensor/encode.h"
#include "core/tensor/storage.h"

#include <algorithm>
#include <charconv>

namespace nodeglass::mlir {
namespace {

std::string_view without_alias(std::string_view type, Document& document) {
    const Term word{.kind = Term::Kind::Word, .text = type};
    return type.starts_with('!') ? text_of(document.resolved({&word, 1})) : type;
}

/// An integer without a sign counts as a signed one.
DType dtype_of(std::string_view name) {
    using enum DType;
    static const std::map<std::string_view, DType> dtypes = {{"i1", Bool},
                                                             {"i2", Int2},
                                                             {"i4", Int4},
                                                             {"i8", Int8},
                                                             {"i16", Int16},
                                                             {"i32", Int32},
                                                             {"i64", Int64},
                                                             {"u2", UInt2},
                                                             {"u4", UInt4},
                                                             {"u8", UInt8},
                                                             {"u16", UInt16},
                                                             {"u32", UInt32},
                                                             {"u64", UInt64},
                                                             {"index", Int64},
                                                             {"f16", Float16},
                                                             {"bf16", BFloat16},
                                                             {"f32", Float32},
                                                             {"f64", Float64},
                                                             {"complex<f32>", Complex64},
                                                             {"complex<f64>", Complex128},
                                                             {"f8E4M3FN", Float8E4M3FN},
                                                             {"f8E4M3FNUZ", Float8E4M3FNUZ},
                                                             {"f8E5M2", Float8E5M2},
                                                             {"f8E5M2FNUZ", Float8E5M2FNUZ},
                                                             {"f4E2M1FN", Float4E2M1FN},
                                                             {"f8E8M0FNU", Float8E8M0FNU},
                                                             {"!torch.int", Int64},
                                                             {"!torch.float", Float64},
                                                             {"!torch.bool", Bool},
                                                             {"!tf_type.string", String}};
    if (name.starts_with("!quant.uniform<")) {
        name = within_angles(name);
        name = name.substr(0, name.find_first_of(":<"));
    }
    std::string plain(name);
    if (name.starts_with("si") || name.starts_with("ui"))
        plain.erase(name[0] == 's' ? 0 : 1, 1);
    const auto found = dtypes.find(plain);
    return found == dtypes.end() ? Unknown : found->second;
}

Dim dim_of(std::string_view text) {
    return Dim(integer_of_text(text).value_or(-1));
}

/// "2x?xf32, #encoding". It leaves `text` at the type of the elements.
std::optional<Shape> take_shape(std::string_view& text) {
    std::optional<Shape> shape = Shape();
    while (!text.empty() && (is_digit(text[0]) || text[0] == '?' || text[0] == '*' || text[0] == '[')) {
        const size_t end = std::min(text.find('x'), text.size() - 1);
        if (text[0] == '*')
            shape.reset();
        else if (shape)
            shape->push_back(dim_of(text.substr(0, end)));
        text = trimmed(text.substr(end + 1));
    }
    if (!text.starts_with("!quant"))
        text = trimmed(text.substr(0, text.find(',')));
    return shape;
}

/// "[2,?],f32"
Type torch_tensor(std::string_view text) {
    Type type{TypeKind::Tensor};
    const size_t end = text.find(']');
    if (text.starts_with('[') && end != std::string_view::npos) {
        type.shape.emplace();
        for (const std::string_view size : split(text.substr(1, end - 1), ','))
            if (!trimmed(size).empty())
                type.shape->push_back(dim_of(size));
        text.remove_prefix(end);
    }
    if (const std::vector<std::string_view> parts = split(text, ','); parts.size() > 1)
        type.dtype = dtype_of(trimmed(parts[1]));
    return type;
}

char byte_of(const char* digits) {
    unsigned byte = 0;
    if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
        throw FileError(cat("a tensor holds ", quote({digits, 2}), ", which is not hexadecimal"));
    return char(byte);
}

class HexStorage final : public Storage {
public:
    HexStorage(std::shared_ptr<const std::string> text, std::string_view digits)
        : text_(std::move(text)), digits_(digits) {}

    void read(uint64_t offset, std::span<char> out) const override {
        for (char& byte : out)
            byte = byte_of(digits_.data() + 2 * offset++);
    }

private:
    /// Keeps the digits.
    std::shared_ptr<const std::string> text_;
    std::string_view digits_;
};

template <class Number, class... Base>
bool read_number(std::string_view word, Number& number, Base... base) {
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number, base...);
    return error == std::errc() && end == word.data() + word.size();
}

void encode(std::string_view word, DType dtype, Encoder& encoder) {
    if (word == "true" || word == "false")
        encoder.add_bits(word == "true" ? 1 : 0);
    else if (uint64_t bits = 0; word.starts_with("0x") && read_number(word.substr(2), bits, 16))
        encoder.add_bits(bits);
    else if (double real = 0; !is_integral(dtype) && read_number(word, real))
        encoder.add_float(real);
    else if (int64_t whole = 0; read_number(word, whole))
        encoder.add_bits(dtype == DType::Bool ? uint64_t(whole != 0) : uint64_t(whole));
    else if (uint64_t large = 0; read_number(word, large))
        encoder.add_bits(large);
    else
        throw FileError(cat("a tensor holds ", quote(word), ", which is no number"));
}

/// It goes through the list `rounds` times.
std::string encoded(std::string_view list, DType dtype, uint64_t count, uint64_t rounds) {
    const auto is_between = [](char c) {
        return c <= ' ' || c == ',' || c == '[' || c == ']' || c == '(' || c == ')';
    };
    const bool is_complex = number_kind(dtype) == NumberKind::Complex;
    const DType part = dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
    Encoder encoder(is_complex ? part : dtype);
    uint64_t found = 0;
    for (uint64_t round = 0; round < rounds; ++round) {
        for (auto at = std::ranges::find_if_not(list, is_between); at != list.end(); ++found) {
            const auto end = std::find_if(at, list.end(), is_between);
            encode({at, end}, dtype, encoder);
            at = std::find_if_not(end, list.end(), is_between);
        }
    }
    if (found != count * (is_complex ? 2 : 1))
        throw FileError(cat("a tensor has ", count_of(found, "number"), " for ", count_of(count, "element")));
    return encoder.take();
}

/// The most elements that one number is repeated for.
constexpr uint64_t kLargestSplat = uint64_t(1) << 24;

void bind_digits(TensorData& tensor, std::string_view digits, const Document& document) {
    const uint64_t count = Tensor::count_elements(tensor.shape).value_or(0);
    const unsigned bits = bit_width(tensor.dtype);
    const uint64_t bytes = digits.size() / 2;
    const uint64_t each = (bits + 7) / 8;
    const bool is_packed = tensor.dtype == DType::Bool && bytes == (count + 7) / 8 && bytes != count;
    if (bits >= 8 && bytes == count * each && tensor.dtype != DType::Bool) {
        tensor.storage = std::make_shared<HexStorage>(document.text, digits);
    } else if (is_packed || bytes == count * each || (bytes == each && count <= kLargestSplat)) {
        // Each element has at least a byte, or else there is one for all, unless they are bits.
        tensor.storage = lazy_storage([=, text = document.text, dtype = tensor.dtype] {
            Encoder encoder(bits < 8 ? dtype : DType::UInt8);
            for (uint64_t at = 0; at < count * each; ++at) {
                const auto byte = uint8_t(byte_of(digits.data() + 2 * (is_packed ? at / 8 : at % bytes)));
                encoder.add_bits(dtype == DType::Bool ? byte >> (is_packed ? at % 8 : 0) & 1 : byte);
            }
            return encoder.take();
        });
    } else {
        tensor.absence = cat("it has ", count_of(bytes, "byte"), " for ", count_of(count, "element"));
    }
}

void leave_absent(TensorData& tensor, std::string reason) {
    tensor.absence = std::move(reason);
    tensor.is_absence_expected = true;
}

void bind_resource(TensorData& tensor, const std::string& key, const Document& document) {
    // A blob starts with its alignment.
    constexpr size_t kHeadDigits = 8;
    if (const auto found = document.resources.find(key); found != document.resources.end())
        bind_digits(tensor, found->second.substr(std::min(kHeadDigits, found->second.size())), document);
    else
        leave_absent(tensor, "its values were left out when the file was printed");
}

void bind_list(TensorData& tensor, std::string_view list, bool is_one_for_all, const Document& document) {
    const uint64_t count = Tensor::count_elements(tensor.shape).value_or(0);
    if (is_one_for_all && count > kLargestSplat)
        return leave_absent(tensor, "it repeats one number more than 2^24 times");
    if (!is_one_for_all && count > list.size()) {
        tensor.absence = "it has fewer numbers than elements";
        return;
    }
    tensor.storage = lazy_storage([=, text = document.text, dtype = tensor.dtype] {
        return encoded(list, dtype, count, is_one_for_all ? count : 1);
    });
}

} // namespace

Type type_of(std::string_view text, Document& document) {
    text = without_alias(text, document);
    const std::string_view head = text.substr(0, text.find('<'));
    std::string_view inner = within_angles(text);
    if (head == "tensor" || head == "memref" || head == "vector") {
        std::optional<Shape> shape = take_shape(inner);
        return {TypeKind::Tensor, dtype_of(without_alias(inner, document)), std::move(shape)};
    }
    if (head == "!torch.vtensor" || head == "!torch.tensor")
        return torch_tensor(inner);
    if (head == "!tosa.shape")
        return {TypeKind::Tensor, DType::Int64, Shape{dim_of(inner)}};
    if (const DType dtype = dtype_of(text); dtype != DType::Unknown)
        return Type::tensor(dtype, {});
    return text.empty() ? Type() : Type{.kind = TypeKind::Opaque, .opaque_name = std::string(text)};
}

std::optional<std::vector<std::string_view>> tuple_items(std::string_view type, Document& document) {
    type = without_alias(type, document);
    if (!type.starts_with("tuple<"))
        return std::nullopt;
    const std::vector<Term> terms = read_terms(within_angles(type)).terms;
    document.spend(type.size() + terms.size() * sizeof(Term));
    std::vector<std::string_view> items;
    for (const Terms item : between_commas(terms))
        items.push_back(text_of(item));
    return items;
}

bool is_quantized(std::string_view type, Document& document) {
    type = without_alias(type, document);
    if (type.find("!quant.") != std::string_view::npos)
        return true;
    const size_t alias = type.find('!', 1);
    return alias != std::string_view::npos &&
           without_alias(type.substr(alias, type.find_first_of(",>", alias) - alias), document)
               .starts_with("!quant.");
}

bool is_splat(std::string_view literal, const Type& type) {
    const std::string_view list = literal.starts_with("dense<") ? within_angles(literal) : "";
    if (list.starts_with("\"0x"))
        return bit_width(type.dtype) >= 8 && type.dtype != DType::Bool &&
               list.size() == 4 + bit_width(type.dtype) / 4;
    return !list.empty() && !list.starts_with('[') && !list.starts_with('"');
}

Tensor tensor_of(std::string name, std::string_view literal, const Type& type, const Document& document) {
    TensorData tensor{.name = std::move(name), .dtype = type.dtype};
    tensor.has_shape = !type.is_dynamic();
    for (const Dim& size : tensor.has_shape ? *type.shape : Shape())
        tensor.shape.push_back(*size.size());
    const std::string_view head = literal.substr(0, literal.find('<'));
    const std::string_view inner = head.size() == literal.size() ? literal : within_angles(literal);
    if (literal.empty())
        leave_absent(tensor, "the file gives it no values");
    else if (head.ends_with(".parameter.named"))
        leave_absent(tensor, cat("it is the external parameter ", printable(elide(inner, 200))));
    else if (head == "opaque")
        leave_absent(tensor, "its values were left out when the file was printed");
    else if (head == "sparse" || bit_width(type.dtype) == 0 || !tensor.has_shape)
        leave_absent(tensor, cat("Nodeglass does not decode ", head == "sparse" ? "sparse literals" : "its type"));
    else if (head == "dense_resource")
        bind_resource(tensor, unquoted(inner), document);
    else if (inner.starts_with("\"0x"))
        bind_digits(tensor, inner.substr(3, std::max<size_t>(inner.size(), 4) - 4), document);
    else
        bind_list(tensor, inner, !inner.empty() && !inner.starts_with('['), document);
    return Tensor(std::move(tensor));
}

} // namespace nodeglass::mlir
