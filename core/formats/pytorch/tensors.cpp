// The types and the weights of an exported program.
#include "core/base/text.h"
#include "core/codec/json_model.h"
#include "core/codec/reading.h"
#include "core/formats/pytorch/nodes.h"
#include "core/formats/pytorch/pytorch.h"
#include "core/rules/expr.h"
#include "core/tensor/storage.h"

#include <algorithm>
#include <array>
#include <utility>

namespace nodeglass::pytorch {
namespace {

Expr combined(std::string_view function, const Expr& a, const Expr& b) {
    constexpr int64_t kHighestPower = 8;
    if (function == "Add")
        return a + b;
    if (function == "Mul")
        return a * b;
    if (function == "Min")
        return minimum(a, b);
    if (function == "Max")
        return maximum(a, b);
    if (function == "FloorDiv" || function == "CleanDiv")
        return floor_div(a, b);
    if (function == "Mod" || function == "PythonMod")
        return a - b * floor_div(a, b);
    const int64_t exponent = b.number().value_or(0);
    if ((function != "Pow" && function != "PowByNatural") || exponent < 1 || exponent > kHighestPower)
        return {};
    Expr power = a;
    for (int64_t step = 1; step < exponent; ++step)
        power = power * a;
    return power;
}

/// Reads one term of SymPy's srepr, such as Mul(Integer(2), Symbol('s0', positive=True)). It recurses over
/// brackets, in a text of bounded length.
Expr read_term(std::string_view& text) {
    const auto take_until = [&text](std::string_view signs) {
        const std::string_view taken = text.substr(0, text.find_first_of(signs));
        text.remove_prefix(taken.size());
        return trimmed(taken);
    };
    const std::string_view head = take_until("(,)");
    if (!text.starts_with('(')) {
        const std::optional<int64_t> number = integer_of_text(head);
        return number ? Expr(*number)
               : head.size() > 2 && head.starts_with('\'')
                   ? Expr::symbol(std::string(head.substr(1, head.size() - 2)))
                   : Expr();
    }
    std::vector<Expr> terms;
    while (!text.empty() && !text.starts_with(')')) {
        text.remove_prefix(1);
        terms.push_back(read_term(text));
    }
    text.remove_prefix(text.empty() ? 0 : 1);
    if (head == "Integer" || head == "Symbol")
        return terms.empty() ? Expr() : terms[0];
    if (terms.size() < 2)
        return {};
    Expr result = terms[0];
    for (size_t at = 1; at < terms.size(); ++at)
        result = combined(head, result, terms[at]);
    return result;
}

Dim dim_of(const JsonField& size) {
    constexpr size_t kLongest = 4000;
    if (size["as_expr"].is_absent())
        return Dim(size["as_int"].integer(-1));
    const std::string written = size["as_expr"]["expr_str"].text();
    std::string_view text = written;
    const Expr expr = text.size() <= kLongest ? read_term(text) : Expr();
    return expr.number() ? Dim(expr.number().value_or(0)) : expr.is_known() ? Dim(expr.text()) : Dim();
}

std::vector<int64_t> numbers_of(const JsonField& list) {
    std::vector<int64_t> numbers;
    for (const JsonField& entry : list.entries())
        numbers.push_back(entry["as_int"].integer(-1));
    return numbers;
}

/// A transposed or otherwise strided weight is gathered at its first read.
StoragePtr strided_storage(const StoragePtr& source, uint64_t span, const TensorData& tensor,
                           const std::vector<int64_t>& strides) {
    return lazy_storage([source, span, strides, shape = tensor.shape, width = bit_width(tensor.dtype) / 8,
                         bytes = dense_bytes(tensor)] {
        std::string stored(span, '\0');
        source->read(0, stored);
        std::string dense;
        for (uint64_t element = 0; element < bytes / width; ++element) {
            uint64_t place = 0;
            uint64_t rest = element;
            for (size_t axis = shape.size(); axis-- > 0; rest /= uint64_t(shape[axis]))
                place += rest % uint64_t(shape[axis]) * uint64_t(strides[axis]);
            dense.append(stored, place * width, width);
        }
        return dense;
    });
}

/// A weight, and the bytes of a member from its first element to its last.
struct StoredWeight {
    TensorData tensor;
    std::string member;
    double start = 0;
    double span = 0;
    bool is_input = false;
};

StoredWeight read_weight(const Archive& archive, const std::string& folder, const std::string& name,
                         const JsonField& entry) {
    constexpr double kLargestGathered = 1 << 30;
    const JsonField meta = entry["tensor_meta"];
    TensorData tensor{name, dtype_of(meta["dtype"].integer()), numbers_of(meta["sizes"])};
    const std::vector<int64_t> strides = numbers_of(meta["strides"]);
    const std::string member = folder + entry["path_name"].text();
    const auto width = double(bit_width(tensor.dtype) / 8U); // NOLINT(bugprone-integer-division): whole bytes
    const double start = width * double(meta["storage_offset"]["as_int"].integer());
    double span = width;
    double dense_stride = 1;
    bool is_dense = true;
    bool is_sound =
        Tensor::count_elements(tensor.shape) && strides.size() == tensor.shape.size() && start >= 0 && width > 0;
    for (size_t axis = tensor.shape.size(); is_sound && axis-- > 0; dense_stride *= double(tensor.shape[axis])) {
        is_sound = strides[axis] >= 0;
        is_dense &= tensor.shape[axis] == 1 || double(strides[axis]) == dense_stride;
        span += width * double(strides[axis]) * double(tensor.shape[axis] - 1);
    }
    const bool is_pickled = entry["use_pickle"].flag(false);
    const bool is_empty = dense_bytes(tensor) == 0 && is_sound;
    // A tensor on the meta device, or a fake one, is saved as an empty member.
    const bool has_no_values = is_sound && !is_empty && archive.size_of(member) == 0U;
    tensor.is_absence_expected = is_pickled || has_no_values;
    if (is_pickled)
        tensor.absence = "it is pickled, and Nodeglass never unpickles";
    else if (has_no_values)
        tensor.absence = "it was saved without values, as a tensor on the meta device is";
    else if (is_empty)
        tensor.storage = memory_storage({});
    else if (!is_sound || start + span > double(archive.size_of(member).value_or(0)) || !archive.has(member))
        tensor.absence = cat("the archive's member ", quote(member), " is missing, or does not fit its shape");
    else if (is_dense)
        tensor.storage = member_storage(archive, member, uint64_t(start));
    else if (std::max(span, double(dense_bytes(tensor))) > kLargestGathered)
        tensor.absence = "it is not contiguous, and larger than the limit of 1 GiB for those";
    else
        tensor.storage =
            strided_storage(member_storage(archive, member, uint64_t(start)), uint64_t(span), tensor, strides);
    return {std::move(tensor), member, start, span};
}

/// One that the archive does not list.
TensorData pickled_weight(const std::string& name, const Type& type) {
    TensorData tensor{
        name, type.dtype, {}, nullptr, "the archive has it only as a pickle, and Nodeglass never unpickles"};
    for (const Dim& dim : type.shape.value_or(Shape()))
        tensor.shape.push_back(dim.size().value_or(-1));
    tensor.is_absence_expected = true;
    return tensor;
}

/// Of weights that are views of the same elements one counts: the widest, and of equal ones the first.
void tie(std::vector<StoredWeight*> weights) {
    std::ranges::stable_sort(weights, [](const StoredWeight* a, const StoredWeight* b) {
        return std::tie(a->member, a->start, b->span) < std::tie(b->member, b->start, a->span);
    });
    const StoredWeight* whole = nullptr;
    for (StoredWeight* weight : weights) {
        if (!weight->tensor.storage)
            continue;
        weight->tensor.is_tied =
            whole && whole->member == weight->member && weight->start + weight->span <= whole->start + whole->span;
        // One with gaps does not hold what lies between its elements.
        if (!weight->tensor.is_tied && double(dense_bytes(weight->tensor)) == weight->span)
            whole = weight;
    }
}

void leave_unread_if_wide(TensorData& tensor) {
    if (!tensor.storage || bit_width(tensor.dtype) <= 8)
        return;
    tensor.storage = nullptr;
    tensor.absence = "it is big-endian, which Nodeglass does not read";
    tensor.is_absence_expected = true;
}

/// By their names in the module.
std::map<std::string, StoredWeight> read_listings(const Archive& archive, const std::string& program) {
    std::map<std::string, StoredWeight> weights;
    for (const std::string kind : {"weights", "constants"}) {
        const std::string folder = cat("data/", kind, '/');
        const std::string listing = cat(folder, program, '_', kind, "_config.json");
        const nlohmann::json json =
            archive.has(listing) ? parse_model_json(archive.text(listing)) : nlohmann::json();
        const JsonField config = JsonField(json, listing)["config"];
        for (const std::string& name : config.keys())
            weights.emplace(name, read_weight(archive, folder, name, config[name]));
    }
    return weights;
}

} // namespace

DType dtype_of(int64_t number) {
    using enum DType;
    constexpr std::array kFirst = {Unknown, UInt8,   Int8,    Int16,     Int32,      Int64, Float16,
                                   Float32, Float64, Unknown, Complex64, Complex128, Bool,  BFloat16};
    constexpr std::array kLater = {UInt16,         Float8E4M3FN,  Float8E5M2, Float8E4M3FNUZ,
                                   Float8E5M2FNUZ, Float8E8M0FNU, UInt32,     UInt64};
    constexpr int64_t kLaterStart = 28;
    if (number >= 0 && number < std::ssize(kFirst))
        return kFirst[size_t(number)];
    if (number >= kLaterStart && number < kLaterStart + std::ssize(kLater))
        return kLater[size_t(number - kLaterStart)];
    return Unknown;
}

Type type_of(const JsonField& meta) {
    Shape shape;
    for (const JsonField& size : meta["sizes"].entries())
        shape.push_back(dim_of(size));
    return meta.is_absent() ? Type() : Type{TypeKind::Tensor, dtype_of(meta["dtype"].integer()), std::move(shape)};
}

Weights read_weights(const Archive& archive, const std::string& program, const JsonField& module) {
    std::map<std::string, StoredWeight> stored = read_listings(archive, program);
    std::map<std::string, StoredWeight*> by_input;
    std::vector<StoredWeight*> in_order;
    for (const JsonField& input : module["signature"]["input_specs"].entries()) {
        const std::string kind = kind_of(input);
        if (kind != "parameter" && kind != "buffer" && kind != "tensor_constant")
            continue;
        const std::string argument = input[kind]["arg"]["name"].text();
        const std::string name = input[kind][kind + "_name"].text();
        if (!stored.contains(name))
            stored[name].tensor = pickled_weight(name, type_of(module["graph"]["tensor_values"][argument]));
        by_input.emplace(argument, &stored[name]);
        if (!std::exchange(stored[name].is_input, true))
            in_order.push_back(&stored[name]);
    }
    tie(std::move(in_order));
    if (archive.has("byteorder") && archive.text("byteorder") == "big")
        for (auto& [name, weight] : stored)
            leave_unread_if_wide(weight.tensor);
    Weights weights;
    for (const auto& [argument, weight] : by_input)
        weights.emplace(argument, Tensor(weight->tensor));
    return weights;
}

} // namespace nodeglass::pytorch
