// What an engine's layers compute, as far as shapes and cost go. The file has neither weights nor scales, so each
// works on float32 here, and none gives values.
#include "core/base/text.h"
#include "core/formats/tensorrt/tensorrt.h"
#include "core/meaning/compounds.h"
#include "core/meaning/rearranged.h"

#include <algorithm>
#include <array>
#include <bit>

namespace nodeglass::tensorrt {
namespace {

using enum OpCode;

constexpr const char* kNoValues = "of an engine, whose weights and scales the file lacks";

Local real(Translation& t, size_t port) {
    return converted(t, t.in(port), DType::Float32);
}

DType result_dtype(Translation& t, size_t port = 0) {
    const ValueData* value = t.output_value(port);
    return value ? value->type().dtype : DType::Unknown;
}

Dims result_shape(Translation& t) {
    std::optional<Dims> shape = declared_shape(t);
    if (!shape)
        throw NotKnown();
    return std::move(*shape);
}

bool may_be_equal(const Expr& a, const Expr& b) {
    return !a.number() || !b.number() || a == b;
}

/// The format has no specification, so a reading that does not give the stated shape is not trusted for the cost.
void give(Translation& t, Local result, size_t port = 0) {
    const std::optional<Dims> stated = declared_shape(t, port);
    const std::optional<Dims> found = t.fact(result).shape;
    if (stated && found && !std::ranges::equal(*stated, *found, may_be_equal))
        t.lack("whose attributes do not explain the shape of its result");
    const DType dtype = result_dtype(t, port);
    t.give(port, dtype == DType::Unknown ? result : converted(t, result, dtype));
}

void around(Translation& t, void (*meaning)(Translation&)) {
    t.withhold_values(kNoValues);
    meaning(t);
}

void give_types(Translation& t, const char* form) {
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, t.opaque(result_dtype(t, port), declared_shape(t, port), form));
}

Local rearranged(Translation& t, const Locals& parts, std::optional<Dims> shape) {
    return nodeglass::rearranged(t, parts, std::move(shape), DType::Float32);
}

void only_types(Translation& t) {
    give_types(t, "(the file does not say what it computes)");
}

struct NamedCode {
    std::string_view name;
    OpCode code;
};

template <size_t kCount>
std::optional<OpCode> code_named(const std::array<NamedCode, kCount>& codes, std::string_view name) {
    const auto* found = std::ranges::find(codes, name, &NamedCode::name);
    return found == codes.end() ? std::nullopt : std::optional(found->code);
}

Local activated(Translation& t, Local x, const std::string& activation) {
    constexpr auto kCodes = std::to_array<NamedCode>({{"RELU", Relu},
                                                      {"CLIPPED_RELU", Clip},
                                                      {"CLIP", Clip},
                                                      {"LEAKY_RELU", LeakyRelu},
                                                      {"SIGMOID", Sigmoid},
                                                      {"TANH", Tanh},
                                                      {"SWISH", Swish},
                                                      {"ELU", Elu},
                                                      {"GELU_ERF", Gelu},
                                                      {"GELU_TANH", Gelu},
                                                      {"HARD_SIGMOID", HardSigmoid}});
    if (const std::optional<OpCode> code = code_named(kCodes, activation))
        return t.apply(*code, {x});
    if (!activation.empty() && activation != "NONE")
        t.withhold_values(cat(kNoValues, "; its cost leaves out the activation ", quote(activation)));
    return x;
}

/// `prefix` tells the attributes of the parts of a fused layer apart.
Arguments window(Translation& t, const std::string& prefix, const Sizes& kernel) {
    const Sizes ones(kernel.size(), 1);
    Arguments arguments = {{"kernel_shape", kernel},
                           {"strides", t.integers(prefix + "Stride", ones)},
                           {"dilations", t.integers(prefix + "Dilation", ones)}};
    const std::string mode = t.text(prefix + "PaddingMode");
    if (mode == "kSAME_UPPER" || mode == "kSAME_LOWER") {
        arguments.emplace_back("auto_pad", mode.substr(1));
        return arguments;
    }
    Sizes pads = t.integers(prefix + "PrePadding", Sizes(kernel.size(), 0));
    const Sizes after = t.integers(prefix + "PostPadding", pads);
    pads.insert(pads.end(), after.begin(), after.end());
    arguments.emplace_back("pads", pads);
    return arguments;
}

Local convolved(Translation& t, const std::string& prefix) {
    const Sizes kernel = t.integers(prefix + "Kernel");
    const int64_t groups = t.integer(prefix + "Groups", 1);
    if (!t.has(1) || t.input_count() > 4 || t.rank(t.in(1)) != std::ssize(kernel) + 2 ||
        t.rank(t.in(0)) != t.rank(t.in(1)))
        t.lack("whose operands are not an image and a filter of its kernel");
    const Dims filter = t.shape(t.in(1));
    if (!may_be_equal(t.shape(t.in(0))[1], t.code() == Conv ? filter[1] * groups : filter[0]))
        t.lack("whose count of weights does not fit its channels");
    Arguments arguments = window(t, prefix, kernel);
    arguments.emplace_back("group", groups);
    const Local bias = t.has(2) ? reshaped(t, real(t, 2), {-1}) : Local::None;
    const Local sum = t.apply(t.code(), {real(t, 0), real(t, 1), bias}, arguments);
    return activated(t, t.has(3) ? t.apply(Add, {sum, real(t, 3)}) : sum, t.text(prefix + "Activation"));
}

Local pooled(Translation& t, Local x, const std::string& prefix) {
    const std::string kind = t.text(prefix + "PoolingType");
    if (kind != "MAX" && kind != "AVERAGE")
        t.lack(cat("of the kind ", quote(kind)));
    Arguments arguments = window(t, prefix, t.integers(prefix + "WindowSize"));
    arguments.emplace_back("ceil_mode", t.text(prefix + "PaddingMode").ends_with("ROUND_UP"));
    return t.apply(kind == "MAX" ? MaxPool : AveragePool, {x}, arguments);
}

/// It works on the last three axes.
void connect_fully(Translation& t) {
    const Dims x = t.shape(t.in(0));
    const Dims result = result_shape(t);
    if (x.rank() < 3 || result.rank() < 3)
        t.lack("of fewer than three axes");
    const Expr features = x.slice(-3).product();
    const Local rows = reshaped(t, real(t, 0), {x.slice(0, -3).product(), features});
    const Local product =
        t.apply(Gemm, {rows, reshaped(t, real(t, 1), {result[-3], features}), t.has(2) ? real(t, 2) : Local::None},
                {{"transB", true}});
    give(t, reshaped(t, activated(t, product, t.text("Activation")), x.slice(0, -3) + result.slice(-3)));
}

/// The file may not list the second factor, nor say which is transposed. The result's rows tell the summed axis.
void multiply(Translation& t) {
    const Dims a = t.shape(t.in(0));
    const Dims result = result_shape(t);
    if (t.output_count() != 1 || a.rank() < 2 || result.rank() < 2 || !result.numbers() || !a.numbers())
        return give_types(t, "of sizes that vary, or of several results");
    const bool is_straight = a[-2] == result[-2];
    const Expr summed = is_straight ? a[-1] : a[-2];
    const Dims b = t.has(1) ? t.shape(t.in(1)) : Dims();
    const bool has_factor =
        b.rank() >= 2 && (b.slice(-2) == Dims{summed, result[-1]} || b.slice(-2) == Dims{result[-1], summed});
    if (!(is_straight && t.input_count() == 1) && !(has_factor && (is_straight || a[-1] == result[-2])))
        return give_types(t, "whose factors cannot be told from their shapes");
    const Dims left = result.with(-1, summed);
    const Local rows = a == left ? real(t, 0) : rearranged(t, {t.in(0)}, left);
    const Dims right = {summed, result[-1]};
    give(t, t.apply(MatMul, {rows, has_factor && b == right ? real(t, 1) : rearranged(t, t.inputs(1), right)}));
}

/// Its power, which is rare, is a third operation.
void scale(Translation& t) {
    Local x = real(t, 0);
    for (const auto& [port, code] : {std::pair(1, Mul), std::pair(2, Add), std::pair(3, Pow)})
        if (t.has(size_t(port)))
            x = t.apply(code, {x, rearranged(t, {t.in(size_t(port))}, Dims())});
    give(t, activated(t, x, t.text("Activation")));
}

/// One size that varies follows from the others. Empty if more do.
std::optional<Dims> reshaping_to(Dims shape) {
    const auto is_open = [](const Expr& size) { return !size.number(); };
    if (std::ranges::count_if(shape, is_open) > 1)
        return std::nullopt;
    std::ranges::replace_if(shape, is_open, Expr(-1));
    return shape;
}

void give_moved(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        give(t, rearranged(t, t.inputs(), declared_shape(t, port)), port);
}

/// Another layout or dtype, and for a NoOp perhaps another shape.
void reformat(Translation& t) {
    if (t.input_count() != 1 || t.output_count() != 1)
        return give_moved(t);
    const Dims from = t.shape(t.in(0));
    const Dims to = result_shape(t);
    if (std::ranges::equal(from, to, may_be_equal))
        return give(t, t.apply(Identity, {t.in(0)}));
    const std::optional<Dims> shape = reshaping_to(to);
    if (!shape || !may_be_equal(from.product(), to.product()))
        return give_moved(t);
    give(t, t.apply(Reshape, {t.in(0), t.sizes(*shape)}, {{"allowzero", true}}));
}

void shuffle(Translation& t) {
    const Sizes first = t.integers("FirstTranspose");
    const Sizes second = t.integers("SecondTranspose");
    if (std::ranges::is_sorted(first) && std::ranges::is_sorted(second))
        return reformat(t);
    if (t.is_set("Reshape") && t.length("Reshape") == 0 && std::ranges::is_sorted(second) && t.input_count() == 1 &&
        std::ssize(first) == t.rank(t.in(0)))
        return give(t, t.apply(Transpose, {t.in(0)}, {{"perm", first}}));
    give_moved(t);
}

/// Bit i of "Axes" is axis i.
void softmax(Translation& t) {
    const auto axes = uint64_t(t.integer("Axes"));
    if (!std::has_single_bit(axes))
        t.lack("along several axes, or none");
    give(t, t.apply(t.flag("HasLog") ? LogSoftmax : Softmax, {real(t, 0)}, {{"axis", std::countr_zero(axes)}}));
}

/// "const auto var1 = pwgen::iPlus(arg0, var0);" Empty for a function that we do not know.
std::optional<Local> evaluated(Translation& t, std::string_view line,
                               std::map<std::string, Local, std::less<>>& variables) {
    constexpr auto kCodes = std::to_array<NamedCode>({{"iPlus", Add},
                                                      {"iMinus", Sub},
                                                      {"iMul", Mul},
                                                      {"iDiv", Div},
                                                      {"iMax", Max},
                                                      {"iMin", Min},
                                                      {"iPow", Pow},
                                                      {"iNeg", Neg},
                                                      {"iAbs", Abs},
                                                      {"iExp", Exp},
                                                      {"iLog", Log},
                                                      {"iRcp", Reciprocal},
                                                      {"iSqrt", Sqrt},
                                                      {"iTanh", Tanh},
                                                      {"iErf", Erf},
                                                      {"iSigmoid", Sigmoid}});
    constexpr std::string_view kCall = " = pwgen::";
    const size_t call = line.find(kCall);
    const size_t open = line.find('(', std::min(call, line.size()));
    if (open == std::string_view::npos || !line.ends_with(");"))
        return std::nullopt;
    const std::optional<OpCode> code =
        code_named(kCodes, line.substr(call + kCall.size(), open - call - kCall.size()));
    if (!code)
        return std::nullopt;
    Locals operands;
    for (const std::string_view word : split(line.substr(open + 1, line.size() - open - 3), ',')) {
        const std::string_view name = trimmed(word);
        if (const auto found = variables.find(name); found != variables.end())
            operands.push_back(found->second);
        else if (name.starts_with("literal") || name.starts_with("param"))
            operands.push_back(t.stand_in(DType::Float32, Dims()));
        else
            return std::nullopt;
    }
    const std::string_view target = line.substr(0, call);
    return variables[std::string(target.substr(target.rfind(' ') + 1))] = t.apply(*code, operands);
}

void compute_pointwise(Translation& t) {
    const std::vector<std::string> arguments = t.texts("InputArgs");
    const std::vector<std::string> results = t.texts("OutputVars");
    if (arguments.size() > t.input_count() || results.size() != t.output_count())
        return only_types(t);
    std::map<std::string, Local, std::less<>> variables;
    for (size_t port = 0; port < arguments.size(); ++port)
        variables[arguments[port]] = real(t, port);
    for (const std::string& line : t.texts("Operations"))
        if (!evaluated(t, line, variables))
            return give_types(t, "with an operation that Nodeglass does not know");
    for (size_t port = 0; port < results.size(); ++port) {
        if (!variables.contains(results[port]))
            return only_types(t);
        give(t, variables[results[port]], port);
    }
}

/// "CaskConvolution int8", or the name where that is all there is.
std::string title_of_layer(const std::string& type, const std::vector<Attr>& attributes) {
    constexpr size_t kLongest = 48;
    std::string title = type;
    std::string precision;
    for (const Attr& attribute : attributes) {
        if (const auto* text = std::get_if<std::string>(&attribute.value);
            text && (attribute.name == "LayerType" || attribute.name == "Name"))
            title = elide(*text, kLongest);
        if (const auto* dtype = std::get_if<DType>(&attribute.value); dtype && attribute.name == kPrecision)
            precision = cat(' ', to_string(*dtype));
    }
    return title + precision;
}

OperatorRow row(std::vector<const char*> types, OpCode code, void (*meaning)(Translation&),
                OpFamily family = OpFamily::Other) {
    Slot any = variadic_slot("inputs");
    any.is_optional = true;
    return {.types = std::move(types), .code = code, .meaning = meaning, .inputs = {any}, .family = family};
}

OperatorRows layers() {
    const std::vector<Slot> filtered = {"x", "weight", optional_slot("bias"), optional_slot("residual")};
    const auto convolve = [](Translation& t) { give(t, convolved(t, "")); };
    const auto pool = [](Translation& t) { give(t, pooled(t, real(t, 0), "")); };
    return {
        {{"Convolution"}, Conv, convolve, filtered},
        {{"Deconvolution"}, ConvTranspose, convolve, filtered},
        {{"ConvActPool"},
         Conv,
         [](Translation& t) { give(t, pooled(t, convolved(t, "Conv"), "Pooling")); },
         filtered},
        {{"Pooling"}, AveragePool, pool},
        {.types = {"Pooling"}, .code = MaxPool, .meaning = pool, .variant = "MAX"},
        {{"FullyConnected"}, Gemm, connect_fully, {"a", "b", optional_slot("bias")}},
        {{"MatrixMultiply", "CaskGemmMatrixMultiply", "gemm"}, MatMul, multiply, {"a", optional_slot("b")}},
        {.types = {"Scale"},
         .meaning = scale,
         .inputs = {"x", optional_slot("scale"), optional_slot("shift"), optional_slot("power")},
         .family = OpFamily::Math},
        {{"SoftMax"}, Softmax, softmax},
        row({"PointWise"}, Custom, compute_pointwise, OpFamily::Math),
        row({"Reformat", "NoOp", kSharedMemory}, Custom, reformat, OpFamily::Shape),
        row({"Shuffle"}, Custom, shuffle, OpFamily::Shape),
        row({"Slice"}, Slice, give_moved),
        row({"Padding"}, Pad, give_moved),
        row({"Concatenation"}, Concat, give_moved),
        row({"Gather"}, Gather, give_moved),
        row({"Constant"}, Custom, give_moved, OpFamily::Data),
        row({"signal", "wait", "shape_call", "TrainStation"}, Custom, give_moved, OpFamily::Control),
        row({"Resize"}, Resize, only_types),
        row({"TopK"}, TopK, only_types),
        row({"NMS"}, NonMaxSuppression, only_types),
        row({"correlation"}, Conv, only_types),
        row({"Reduce"}, Custom, only_types, OpFamily::Reduction),
        row({"Activation"}, Custom, only_types, OpFamily::Activation),
        row({"ElementWise", "Unary"}, Custom, only_types, OpFamily::Math),
        row({"Myelin", "kgen", "fusion"}, Custom, only_types),
    };
}

} // namespace

const Dialect& dialect() {
    static const Dialect own{.domain = "tensorrt",
                             .operators = {layers},
                             .around = around,
                             .title_of = title_of_layer,
                             .declares_every_type = true};
    return own;
}

} // namespace nodeglass::tensorrt
