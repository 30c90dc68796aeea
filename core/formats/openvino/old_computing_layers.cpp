// The layers of IR 2 to 7 that compute. They hold their weights themselves, as flat runs of numbers.
#include "core/formats/openvino/operators.h"
#include "core/formats/openvino/sliding.h"
#include "core/meaning/caffe_operators.h"

#include <algorithm>
#include <array>

namespace nodeglass::openvino {
namespace {

/// In this shape and in the dtype of the first operand. None if the layer has none.
Local blob(Translation& t, size_t port, const Dims& shape) {
    if (!t.has(port))
        return Local::None;
    return reshaped(t, in_dtype_of(t, t.in(port), t.in(0)), shape);
}

Dims kernel_of(const Translation& t) {
    const Sizes kernel = stated_kernel(t);
    if (kernel.empty() || !t.has(1))
        t.lack("without a kernel and weights");
    return {kernel.begin(), kernel.end()};
}

void old_convolution(Translation& t) {
    const Local weight = blob(t, 1, Dims{positive_attribute(t, "output"), -1} + kernel_of(t));
    t.give(convolved(t, t.in(0), weight, blob(t, 2, {-1}), positive_attribute(t, "group")));
}

void old_binary_convolution(Translation& t) {
    t.give(convolved_by_bits(t, Dims{positive_attribute(t, "output"), t.shape(t.in(0))[1]} + kernel_of(t)));
}

void deconvolution(Translation& t) {
    const int64_t groups = positive_attribute(t, "group");
    const Dims kernel = kernel_of(t);
    Sliding sliding(t, kernel.rank());
    // The converters wrote the pads that they had worked out beside auto_pad.
    if (sliding.is_same() && t.is_set("pads_begin")) {
        sliding.auto_pad = "explicit";
        sliding.before = t.integers("pads_begin");
        sliding.after = t.integers("pads_end");
    }
    const Local weight = blob(t, 1, Dims{-1, positive_attribute(t, "output") / groups} + kernel);
    t.give(t.apply(OpCode::ConvTranspose, {t.in(0), weight, blob(t, 2, {-1})},
                   sliding.arguments({{"group", groups}})));
}

void pooling(Translation& t) {
    const std::string method = word_of(t, "pool-method");
    if (method != "max" && method != "avg")
        t.lack(cat("by the method ", quote(method)));
    const bool rounds_down = word_of(t, "rounding_type") == "floor" || word_of(t, "rounding-type") == "floor" ||
                             word_of(t, "auto_pad") == "valid";
    t.give(pooled(t, method == "max" ? OpCode::MaxPool : OpCode::AveragePool,
                  rounds_down ? Rounding::Down : Rounding::UpWithin, !t.flag("exclude-pad")));
}

void fully_connected(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    if (!t.has(1))
        t.lack("without weights");
    const int64_t size = positive_attribute(t, "out-size");
    const Local weight = blob(t, 1, {size, -1});
    // Only its output port says whether a sequence is one row or many.
    const Dims rows = shape.rank() == 3 && shape_on_port(t, 0).rank() == 3 ? shape.slice(0, 2) : shape.slice(0, 1);
    const Local x = reshaped(t, t.in(0), {rows.product(), shape.slice(rows.rank()).product()});
    t.give(
        reshaped(t, t.apply(OpCode::Gemm, {x, weight, blob(t, 2, {-1})}, {{"transB", true}}), rows + Dims{size}));
}

void general_product(Translation& t) {
    const Local product = times(t, matrix_product(t, t.in(0), in_dtype_of(t, t.in(1), t.in(0))), t.real("alpha"));
    t.give(t.has(2) ? t.apply(OpCode::Add, {product, times(t, t.in(2), t.real("beta"))}) : product);
}

Local channel_blob(Translation& t, size_t port) {
    return per_channel(t, in_dtype_of(t, t.in(port), t.in(0)), t.in(0));
}

void scale_and_shift(Translation& t) {
    const Local scaled = t.has(1) ? t.apply(OpCode::Mul, {t.in(0), channel_blob(t, 1)}) : t.in(0);
    t.give(t.has(2) ? t.apply(OpCode::Add, {scaled, channel_blob(t, 2)}) : scaled);
}

/// Its weights are the variances, and its biases the means.
void old_batch_norm(Translation& t) {
    const Local variance = blob(t, 1, {-1});
    const auto each = [&](double number) { return filled(t, t.shape(variance), number, t.dtype(variance)); };
    t.give(t.apply(OpCode::BatchNormalization, {t.in(0), each(1), each(0), blob(t, 2, {-1}), variance},
                   {{"epsilon", t.real("epsilon")}}));
}

void old_response_norm(Translation& t) {
    const int64_t size = positive_attribute(t, t.is_set("local_size") ? "local_size" : "local-size");
    t.give(response_normalized(t, t.in(0), word_of(t, "region") == "across", size, t.real("k")));
}

void power(Translation& t) {
    Local x = times(t, t.in(0), t.real("scale"));
    if (t.real("shift") != 0)
        x = t.apply(OpCode::Add, {x, t.scalar_like(t.real("shift"), x)});
    if (t.real("power") != 1)
        x = t.apply(OpCode::Pow, {x, t.scalar_like(t.real("power"), x)});
    t.give(x);
}

struct NamedCode {
    std::string_view name;
    OpCode code;
};

Local combination(Translation& t, const std::string& operation, Local a, Local b) {
    using enum OpCode;
    static constexpr auto kPlain = std::to_array<NamedCode>({{"", Add},
                                                             {"sum", Add},
                                                             {"prod", Mul},
                                                             {"mul", Mul},
                                                             {"max", Max},
                                                             {"min", Min},
                                                             {"sub", Sub},
                                                             {"div", Div},
                                                             {"pow", Pow},
                                                             {"equal", Equal},
                                                             {"less", Less},
                                                             {"less_equal", LessOrEqual},
                                                             {"greater", Greater},
                                                             {"greater_equal", GreaterOrEqual}});
    static constexpr auto kLogical =
        std::to_array<NamedCode>({{"logical_and", And}, {"logical_or", Or}, {"logical_xor", Xor}});
    if (const auto* plain = std::ranges::find(kPlain, operation, &NamedCode::name); plain != kPlain.end())
        return t.apply(plain->code, {a, b});
    if (const auto* logical = std::ranges::find(kLogical, operation, &NamedCode::name); logical != kLogical.end())
        return t.apply(logical->code, {converted(t, a, DType::Bool), converted(t, b, DType::Bool)});
    if (operation == "not_equal")
        return not_equal(t, a, b);
    if (operation == "floor_mod")
        return floor_remainder(t, a, b);
    if (operation != "squared_diff")
        t.lack(cat("with the operation ", quote(operation)));
    const Local difference = t.apply(Sub, {a, b});
    return t.apply(Mul, {difference, difference});
}

void elementwise(Translation& t) {
    const std::string operation = word_of(t, "operation");
    const std::vector<double> factors = reals_of(t, "coeff");
    t.broadcasts({BroadcastRule::NumPy});
    const auto operand = [&](size_t port) {
        const Local x = in_dtype_of(t, t.in(port), t.in(0));
        return factors.empty() ? x : times(t, x, factors.at(port));
    };
    Local result = operand(0);
    for (size_t port = 1; port < t.input_count(); ++port) {
        const Dims ours = t.shape(result);
        const Dims theirs = t.shape(t.in(port));
        // The releases of the runtime align these in different ways.
        if (ours.rank() != theirs.rank() && ours.product() != 1 && theirs.product() != 1)
            t.lack("with operands of different ranks");
        result = in_dtype_of(t, combination(t, operation, result, operand(port)), t.in(0));
    }
    t.give(result);
}

void activation(Translation& t) {
    using enum OpCode;
    static constexpr auto kPlain = std::to_array<NamedCode>({{"sigmoid", Sigmoid}, {"tanh", Tanh}, {"exp", Exp}});
    const std::string type = word_of(t, "type");
    const Local x = t.in(0);
    if (const auto* plain = std::ranges::find(kPlain, type, &NamedCode::name); plain != kPlain.end())
        t.give(t.apply(plain->code, {x}));
    else if (type == "relu" && t.real("negative_slope") == 0)
        t.give(t.apply(Relu, {x}));
    else if (type == "relu")
        t.give(t.apply(LeakyRelu, {x}, {{"alpha", t.real("negative_slope")}}));
    else if (type == "elu")
        t.give(t.apply(Elu, {x}, {{"alpha", t.real("alpha", 1)}}));
    else if (type == "relu6")
        t.give(clipped(t, x, 0, t.real("n", 6)));
    else
        t.give(opaque_like(t, x));
}

void arg_max(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const int64_t count = t.integer("top_k", 1);
    if (!t.is_set("axis")) {
        const Dims result = {shape[0], t.flag("out_max_val") ? 2 : 1, count};
        return t.give(t.opaque(t.dtype(t.in(0)), result + Dims(shape.slice(3).size(), 1)));
    }
    const Locals top =
        t.apply_for(2, OpCode::TopK, {t.in(0), t.sizes(Sizes{count})}, {{"axis", t.integer("axis")}});
    t.give(t.flag("out_max_val") ? top[0] : in_dtype_of(t, top[1], t.in(0)));
}

std::vector<AttrSchema> window_and(const std::vector<AttrSchema>& own) {
    std::vector<AttrSchema> attributes = old_window_attributes();
    attributes.insert(attributes.end(), own.begin(), own.end());
    return attributes;
}

OperatorRow as_variant(OperatorRow row, const char* variant, OpCode code) {
    row.variant = variant;
    row.code = code;
    return row;
}

} // namespace

OperatorRows old_computing_layers() {
    using enum OpCode;
    const std::vector<Slot> filtered = {"x", "weight", optional_slot("bias")};
    const std::vector<Slot> multiplied = {"a", "b", optional_slot("bias")};
    const std::vector<AttrSchema> of_filters = window_and({int_attribute("output"), int_attribute("group", 1)});
    const std::vector<AttrSchema> of_response = {float_attribute("alpha"), float_attribute("beta"),
                                                 float_attribute("k", 1)};
    const OperatorRow pool{
        .types = {"Pooling"},
        .meaning = pooling,
        .attributes = window_and({enum_attribute("pool-method", "max"), bool_attribute("exclude-pad", false)}),
        .family = OpFamily::Pooling};
    const OperatorRow eltwise{.types = {"Eltwise"},
                              .meaning = elementwise,
                              .inputs = {variadic_slot("inputs")},
                              .attributes = {enum_attribute("operation", "sum"), floats_attribute("coeff")},
                              .family = OpFamily::Math};
    const OperatorRow activate{.types = {"Activation"},
                               .meaning = activation,
                               .attributes = {enum_attribute("type"), float_attribute("alpha"),
                                              float_attribute("negative_slope"), float_attribute("n")},
                               .family = OpFamily::Activation};
    return {
        {.types = {"Convolution"},
         .code = Conv,
         .meaning = old_convolution,
         .inputs = filtered,
         .attributes = of_filters,
         .variant = kOld},
        {.types = {"BinaryConvolution"},
         .code = Conv,
         .meaning = old_binary_convolution,
         .inputs = filtered,
         .attributes = of_filters,
         .variant = kOld},
        {{"Deconvolution"}, ConvTranspose, deconvolution, filtered, of_filters},
        pool,
        as_variant(pool, "max", MaxPool),
        as_variant(pool, "avg", AveragePool),
        {{"FullyConnected", "InnerProduct"}, Gemm, fully_connected, multiplied, {int_attribute("out-size")}},
        {{"GEMM", "Gemm"},
         MatMul,
         general_product,
         multiplied,
         {float_attribute("alpha", 1), float_attribute("beta", 1), bool_attribute("transpose_a", false),
          bool_attribute("transpose_b", false)}},
        {.types = {"ScaleShift"},
         .meaning = scale_and_shift,
         .inputs = {"x", "scale", optional_slot("bias")},
         .family = OpFamily::Normalization},
        {.types = {"ScaleShift"},
         .meaning =
             [](Translation& t) {
                 t.give(t.apply(Add, {t.in(0), channel_blob(t, 1)}));
             },
         .inputs = {"x", "bias"},
         .family = OpFamily::Normalization,
         .variant = kShiftOnly},
        {.types = {"BatchNormalization"},
         .code = BatchNormalization,
         .meaning = old_batch_norm,
         .inputs = {"x", "var", "mean"},
         .attributes = {float_attribute("epsilon")},
         .variant = kOld},
        {{"Norm"}, LRN, old_response_norm, {"x"}, of_response},
        {.types = {"LRN"}, .code = LRN, .meaning = old_response_norm, .attributes = of_response, .variant = kOld},
        {.types = {"Power"},
         .code = Pow,
         .meaning = power,
         .attributes = {float_attribute("power", 1), float_attribute("scale", 1), float_attribute("shift", 0)},
         .variant = kOld},
        eltwise,
        as_variant(eltwise, "sum", Add),
        as_variant(eltwise, "prod", Mul),
        as_variant(eltwise, "mul", Mul),
        as_variant(eltwise, "max", Max),
        as_variant(eltwise, "min", Min),
        as_variant(eltwise, "sub", Sub),
        as_variant(eltwise, "div", Div),
        activate,
        as_variant(activate, "sigmoid", Sigmoid),
        as_variant(activate, "tanh", Tanh),
        as_variant(activate, "elu", Elu),
        {.types = {"ReLU6"},
         .code = Clip,
         .meaning = [](Translation& t) { t.give(clipped(t, t.in(0), 0, t.real("n"))); },
         .attributes = {float_attribute("n", 6)},
         .variant = kOld},
        {.types = {"Ceil"}, .code = Ceil, .meaning = same_operator, .variant = kOld},
        {.types = {"Neg"}, .code = Neg, .meaning = same_operator, .variant = kOld},
        {.types = {"Reciprocal"}, .code = Reciprocal, .meaning = same_operator, .variant = kOld},
        {.types = {"ArgMax"}, .code = ArgMax, .meaning = arg_max, .variant = kOld},
    };
}

} // namespace nodeglass::openvino
