// Activations, arithmetic, reductions and norms.
#include "core/formats/ncnn/layers.h"
#include "core/meaning/caffe_operators.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

namespace nodeglass::ncnn {
namespace {

using enum OpCode;

/// For a layer whose parameters are floats that the vocabulary's operator has under the same names.
void with_its_floats(Translation& t) {
    Arguments arguments;
    for (const AttrSchema& attribute : t.op().schema->attributes)
        arguments.emplace_back(attribute.name.c_str(), t.real(attribute.name));
    t.give(t.apply(t.code(), {t.in(0)}, arguments));
}

void relu(Translation& t) {
    t.give(t.real("slope") == 0 ? t.apply(Relu, {t.in(0)})
                                : t.apply(LeakyRelu, {t.in(0)}, {{"alpha", t.real("slope")}}));
}

void hard_swish(Translation& t) {
    if (std::abs(t.real("alpha") - 1.0 / 6) < 1e-6 && t.real("beta") == 0.5)
        return t.give(t.apply(HardSwish, {t.in(0)}));
    t.give(t.apply(
        Mul, {t.in(0), t.apply(HardSigmoid, {t.in(0)}, {{"alpha", t.real("alpha")}, {"beta", t.real("beta")}})}));
}

void softmax(Translation& t) {
    if (t.integer("axis") != 0 && !t.flag("fixbug0"))
        t.lack("with an axis as old releases counted it");
    t.give(t.apply(Softmax, {t.in(0)}, {{"axis", t.integer("axis")}}));
}

void gated_linear_unit(Translation& t) {
    const Locals halves = t.apply_for(2, Split, {t.in(0)}, {{"axis", t.integer("axis")}, {"num_outputs", 2}});
    t.give(t.apply(Mul, {halves[0], t.apply(Sigmoid, {halves[1]})}));
}

void unary(Translation& t) {
    const std::string kind = t.text("op_type");
    const Local x = t.in(0);
    const auto one = [&] { return t.scalar_like(1, x); };
    if (kind == "square")
        t.give(t.apply(Mul, {x, x}));
    else if (kind == "rsqrt")
        t.give(reciprocal_root(t, x));
    else if (kind == "log10")
        t.give(times(t, t.apply(Log, {x}), std::numbers::log10e));
    else if (kind == "trunc")
        t.give(t.apply(Mul, {t.apply(Floor, {t.adapt(Abs, {x})}), t.adapt(Sign, {x})}));
    else if (kind == "expm1")
        t.give(t.apply(Sub, {t.apply(Exp, {x}), one()}));
    else if (kind == "log1p")
        t.give(t.apply(Log, {t.apply(Add, {x, one()})}));
    else
        t.give(t.apply(t.code(), {x}));
}

/// An operand with fewer axes lines up with the outer ones. A vector that does not fit those takes the innermost.
Local lined_up(Translation& t, Local x, Local other) {
    const Dims own = t.shape(x);
    const Dims wider = t.shape(other);
    if (own.rank() >= wider.rank())
        return x;
    if (own.rank() == 1 && own[0] != wider[0]) {
        if (own[0] != 1 && own[0] != wider[-1] && !(own[0].number() && wider[0].number()))
            throw NotKnown();
        return x;
    }
    return reshaped(t, x, own + Dims(size_t(wider.rank() - own.rank()), 1));
}

void binary(Translation& t) {
    const std::string kind = t.text("op_type");
    Local a = t.in(0);
    Local b = t.flag("with_scalar") ? t.scalar_like(t.real("b"), a) : lined_up(t, t.in(1), a);
    if (!t.flag("with_scalar"))
        a = lined_up(t, a, b);
    if (kind == "rsub" || kind == "rdiv" || kind == "rpow")
        std::swap(a, b);
    t.give(t.apply(t.code(), {a, b}));
}

void eltwise(Translation& t) {
    t.give(combined_elements(t, t.text("op_type") == "sum" ? t.reals("coeffs") : std::vector<double>()));
}

void reduction(Translation& t) {
    Sizes axes = t.flag("reduce_all") ? axes_from(t, t.in(0)) : t.integers("axes");
    // Old releases counted the axes from that of a batch.
    if (!t.flag("reduce_all") && !t.flag("fixbug0")) {
        if (std::ranges::count(axes, 0) > 0)
            t.lack("along the batch, as old releases counted axes");
        for (int64_t& axis : axes)
            axis -= axis > 0 ? 1 : 0;
    }
    const Local result = times(t, reduced(t, t.code(), t.in(0), axes, t.flag("keepdims")), t.real("coeff"));
    t.give(t.rank(result) == 0 ? unsqueezed(t, result, {0}) : result);
}

void batch_norm(Translation& t) {
    const Locals operands = {unsqueezed(t, t.in(0), {0}), t.in(1), t.in(2), t.in(3), t.in(4)};
    t.give(squeezed(t, t.apply(BatchNormalization, operands, {{"epsilon", t.real("eps")}}), {0}));
}

void scale(Translation& t) {
    const Local result = t.apply(t.code(), {t.in(0), by_channel(t, 1)});
    t.give(t.has(2) ? t.apply(Add, {result, by_channel(t, 2)}) : result);
}

void channel_norm(Translation& t) {
    const Dims channels{t.shape(t.in(0))[0]};
    const auto affine = [&](size_t port, double usual) {
        return t.has(port) ? t.in(port) : filled(t, channels, usual, DType::Float32);
    };
    Arguments arguments = {{"epsilon", t.real("eps")}};
    if (t.code() == GroupNormalization)
        arguments.emplace_back("num_groups", positive_attribute(t, "group"));
    t.give(
        squeezed(t, t.apply(t.code(), {unsqueezed(t, t.in(0), {0}), affine(1, 1), affine(2, 0)}, arguments), {0}));
}

/// Over the inner axes that hold affine_size elements, and never over the channels.
void layer_norm(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const int64_t size = t.integer("affine_size");
    int64_t axis = -1;
    while (shape.rank() + axis > 1 && shape.slice(axis).product() != size) {
        if (!shape[axis].number())
            throw NotKnown();
        --axis;
    }
    const Dims inner = shape.slice(axis);
    const Local weight = t.has(1) ? reshaped(t, t.in(1), inner) : filled(t, inner, 1, DType::Float32);
    const Local bias = t.has(2) ? reshaped(t, t.in(2), inner) : Local::None;
    t.give(t.apply(t.code(), {t.in(0), weight, bias}, {{"axis", axis}, {"epsilon", t.real("eps")}}));
}

void normalize(Translation& t) {
    const Local x = t.in(0);
    const Local tiny = t.scalar_like(t.real("eps"), x);
    if (t.rank(x) != 3 || (!t.flag("across_spatial") && !t.flag("across_channel")))
        return t.give(opaque_like(t, x));
    const Sizes axes = t.flag("across_spatial") ? axes_from(t, x, t.flag("across_channel") ? 0 : 1) : Sizes{0};
    const Local squares = reduced(t, ReduceSumSquare, x, axes, true);
    const int64_t mode = t.integer("eps_mode");
    const Local length = mode == 1 ? t.apply(Max, {t.apply(Sqrt, {squares}), tiny})
                                   : t.apply(Sqrt, {t.apply(mode == 0 ? Add : Max, {squares, tiny})});
    const Local weight = t.flag("channel_shared") ? part_of(t, t.in(1), 0, 0, 1) : by_channel(t, 1);
    t.give(t.apply(Mul, {t.apply(Div, {x, length}), weight}));
}

void load_affine(Loading& layer) {
    if (!layer.flag("affine"))
        return;
    const int64_t size = layer.integer("channels", layer.integer("affine_size"));
    layer.plain("scale", {size});
    if (layer.code() != RMSNormalization)
        layer.plain("bias", {size});
}

void load_batch_norm(Loading& layer) {
    for (const char* slot : {"scale", "mean", "var", "bias"})
        layer.plain(slot, {layer.integer("channels")});
}

void load_scale(Loading& layer) {
    constexpr int64_t kFromBottom = -233;
    if (layer.integer("scale_data_size") == kFromBottom)
        return;
    layer.plain("scale", {layer.integer("scale_data_size")});
    if (layer.flag("bias_term"))
        layer.plain("bias", {layer.integer("scale_data_size")});
}

/// Each slot has a parameter with its size.
void load_by_sizes(Loading& layer) {
    const std::vector<PortSchema>& ports = layer.op().schema->inputs;
    for (size_t port = 1; port < ports.size(); ++port)
        if (const int64_t size = layer.integer(ports[port].slot + "_data_size"); size != 0)
            layer.plain(ports[port].slot, {size});
}

template <DType Result>
void of_dtype(Translation& t) {
    t.give(t.opaque(Result, t.fact(t.in(0)).shape));
}

Layers activation_layers() {
    const Parameters exponential = {real(0, "base", -1), real(1, "scale", 1), real(2, "shift", 0)};
    const Parameters hard = {real(0, "alpha", 0.2), real(1, "beta", 0.5)};
    return {
        {"AbsVal", Abs, same_operator},
        {"BNLL", Softplus, same_operator},
        {"Erf", Erf, same_operator},
        {"Mish", Mish, same_operator},
        {"Sigmoid", Sigmoid, same_operator},
        {"Softplus", Softplus, same_operator},
        {"Swish", Swish, same_operator},
        {"TanH", Tanh, same_operator},
        {"ReLU", Relu, relu, {real(0, "slope", 0)}},
        {"ELU", Elu, with_its_floats, {real(0, "alpha", 0.1)}},
        {"CELU", Celu, with_its_floats, {real(0, "alpha", 1)}},
        {"Shrink", Shrink, with_its_floats, {real(0, "bias", 0), real(1, "lambd", 0.5)}},
        {"HardSigmoid", HardSigmoid, with_its_floats, hard},
        {"HardSwish", HardSwish, hard_swish, hard},
        {"SELU",
         Selu,
         [](Translation& t) {
             t.give(t.apply(Selu, {t.in(0)}, {{"alpha", t.real("alpha")}, {"gamma", t.real("lambda")}}));
         },
         {real(0, "alpha", 1.67326324), real(1, "lambda", 1.050700987)}},
        {"GELU",
         Gelu,
         [](Translation& t) {
             t.give(
                 t.apply(Gelu, {t.in(0)}, {{"approximate", std::string(t.flag("fast_gelu") ? "tanh" : "none")}}));
         },
         {whole(0, "fast_gelu")}},
        {"Clip",
         Clip,
         [](Translation& t) { t.give(clipped(t, t.in(0), t.real("min"), t.real("max"))); },
         {real(0, "min", -FLT_MAX), real(1, "max", FLT_MAX)}},
        {"Threshold", Greater, above_threshold, {real(0, "threshold", 0)}},
        {"Dropout",
         Dropout,
         [](Translation& t) { t.give(t.adapt(Identity, {times(t, t.in(0), t.real("scale"))})); },
         {real(0, "scale", 1)}},
        {"Exp", Exp, exponential_of_base, exponential},
        {"Log", Log, logarithm_of_base, exponential},
        {"Power", Pow, power_of_shifted, {real(0, "power", 1), real(1, "scale", 1), real(2, "shift", 0)}},
        {"PReLU",
         PRelu,
         scale,
         {whole(0, "num_slope")},
         {"x", "slope"},
         [](Loading& layer) { layer.plain("slope", {layer.integer("num_slope")}); }},
        {"Softmax", Softmax, softmax, {whole(0, "axis"), whole(1, "fixbug0")}},
        {.type = "GLU",
         .meaning = gated_linear_unit,
         .parameters = {whole(0, "axis")},
         .family = OpFamily::Activation},
    };
}

Layers arithmetic_layers() {
    return {
        {"UnaryOp",
         Abs,
         unary,
         {choice(0, "op_type", {{"abs", Abs},    {"neg", Neg},     {"floor", Floor}, {"ceil", Ceil},
                                {"square", Mul}, {"sqrt", Sqrt},   {"rsqrt", Sqrt},  {"exp", Exp},
                                {"log", Log},    {"sin", Sin},     {"cos", Cos},     {"tan", Tan},
                                {"asin", Asin},  {"acos", Acos},   {"atan", Atan},   {"reciprocal", Reciprocal},
                                {"tanh", Tanh},  {"log10", Log},   {"round", Round}, {"trunc", Floor},
                                {"sign", Sign},  {"expm1", Exp},   {"sinh", Sinh},   {"asinh", Asinh},
                                {"cosh", Cosh},  {"acosh", Acosh}, {"atanh", Atanh}, {"log1p", Log}})}},
        {"BinaryOp",
         Add,
         binary,
         {choice(0, "op_type",
                 {{"add", Add},
                  {"sub", Sub},
                  {"mul", Mul},
                  {"div", Div},
                  {"max", Max},
                  {"min", Min},
                  {"pow", Pow},
                  {"rsub", Sub},
                  {"rdiv", Div},
                  {"rpow", Pow}}),
          whole(1, "with_scalar"), real(2, "b", 0)},
         {"a", optional_slot("b")}},
        {"Eltwise",
         Mul,
         eltwise,
         {choice(0, "op_type", {{"prod", Mul}, {"sum", Add}, {"max", Max}}), reals(1, "coeffs")},
         {variadic_slot("inputs")}},
        {"Reduction",
         ReduceSum,
         reduction,
         {choice(0, "operation",
                 {{"sum", ReduceSum},
                  {"asum", ReduceL1},
                  {"sumsq", ReduceSumSquare},
                  {"mean", ReduceMean},
                  {"max", ReduceMax},
                  {"min", ReduceMin},
                  {"prod", ReduceProd},
                  {"l1", ReduceL1},
                  {"l2", ReduceL2},
                  {"logsum", ReduceLogSum},
                  {"logsumexp", ReduceLogSumExp}}),
          whole(1, "reduce_all", 1), real(2, "coeff", 1), wholes(3, "axes"), whole(4, "keepdims"),
          whole(5, "fixbug0")}},
        {"CumulativeSum",
         CumSum,
         [](Translation& t) {
             t.give(t.apply(CumSum, {t.in(0), t.size(t.integer("axis"))}));
         },
         {whole(0, "axis")}},
        {"Bias", Add, scale, {whole(0, "bias_data_size")}, {"x", "bias"}, load_by_sizes},
        {"Scale",
         Mul,
         scale,
         {whole(0, "scale_data_size"), whole(1, "bias_term")},
         {"x", "scale", optional_slot("bias")},
         load_scale},
        {"Quantize",
         QuantizeLinear,
         of_dtype<DType::Int8>,
         {whole(0, "scale_data_size", 1)},
         {"x", "scale"},
         load_by_sizes},
        {"Dequantize",
         DequantizeLinear,
         of_dtype<DType::Float32>,
         {whole(0, "scale_data_size", 1), whole(1, "bias_data_size")},
         {"x", "scale", optional_slot("bias")},
         load_by_sizes},
        {"Requantize",
         QuantizeLinear,
         of_dtype<DType::Int8>,
         {whole(0, "scale_in_data_size", 1), whole(1, "scale_out_data_size", 1), whole(2, "bias_data_size"),
          whole(3, "activation_type"), reals(4, "activation_params")},
         {"x", "scale_in", "scale_out", optional_slot("bias")},
         load_by_sizes},
    };
}

} // namespace

Layers element_layers() {
    const std::vector<Slot> affine = {"x", optional_slot("scale"), optional_slot("bias")};
    const Parameters inner = {whole(0, "affine_size"), real(1, "eps", 0.001), whole(2, "affine", 1)};
    Layers layers = {
        {"BatchNorm",
         BatchNormalization,
         batch_norm,
         {whole(0, "channels"), real(1, "eps", 0)},
         {"x", "scale", "bias", "mean", "var"},
         load_batch_norm},
        {"InstanceNorm",
         InstanceNormalization,
         channel_norm,
         {whole(0, "channels"), real(1, "eps", 0.001), whole(2, "affine", 1)},
         affine,
         load_affine},
        {"GroupNorm",
         GroupNormalization,
         channel_norm,
         {whole(0, "group", 1), whole(1, "channels"), real(2, "eps", 0.001), whole(3, "affine", 1)},
         affine,
         load_affine},
        {"LayerNorm", LayerNormalization, layer_norm, inner, affine, load_affine},
        {"RMSNorm", RMSNormalization, layer_norm, inner, {"x", optional_slot("scale")}, load_affine},
        {"Normalize",
         LpNormalization,
         normalize,
         {whole(0, "across_spatial"), whole(4, "across_channel", 1), whole(1, "channel_shared"),
          real(2, "eps", 0.0001), whole(9, "eps_mode"), whole(3, "scale_data_size")},
         {"x", "scale"},
         load_by_sizes},
        {"MVN",
         MeanVarianceNormalization,
         of_dtype<DType::Float32>,
         {whole(0, "normalize_variance"), whole(1, "across_channels"), real(2, "eps", 0.0001)}},
    };
    for (const auto part : {activation_layers, arithmetic_layers})
        std::ranges::move(part(), std::back_inserter(layers));
    return layers;
}

} // namespace nodeglass::ncnn
