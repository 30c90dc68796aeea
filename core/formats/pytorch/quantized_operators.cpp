// The operators that PyTorch 2's quantisation leaves around those of ATen, and TorchScript's quantised and packed
// layers. A quantised tensor of TorchScript is the real numbers that it stands for.
#include "core/formats/pytorch/operators.h"
#include "core/ops/dialect.h"

#include <cmath>

namespace nodeglass::pytorch {
namespace {

using enum OpCode;

/// The operand, its scale and its zero point.
Locals with_parameters(Translation& t, DType integers) {
    const std::vector<Operand> given = t.is_set("axis") ? operands(t, {"input", "scales", "zero_points"})
                                                        : operands(t, {"input", "scale", "zero_point"});
    const Local scale = as_tensor(t, given[1], DType::Float32);
    return {t.in(0), scale,
            given[2].is_none() ? filled(t, t.shape(scale), 0, integers) : as_tensor(t, given[2], integers)};
}

/// Its range may be narrower than its dtype's.
void quantize(Translation& t) {
    const DType dtype = dtype_argument(t, t.in(0));
    if (!is_integral(dtype))
        t.lack("to floats");
    if (!is_given(t, "quant_min"))
        t.lack("with its range in tensors");
    Locals x = with_parameters(t, dtype);
    x[0] = converted(t, x[0], DType::Float32);
    const Local steps = t.apply(QuantizeLinear, x, {{"axis", whole_argument(t, "axis", 0)}});
    t.give(t.adapt(Clip, {steps, as_tensor(t, number_argument(t, "quant_min"), dtype),
                          as_tensor(t, number_argument(t, "quant_max"), dtype)}));
}

void dequantize(Translation& t) {
    const Local reals =
        t.apply(DequantizeLinear, with_parameters(t, t.dtype(t.in(0))), {{"axis", whole_argument(t, "axis", 0)}});
    t.give(is_given(t, "out_dtype") ? converted(t, reals, t.OpSettings::dtype("out_dtype")) : reals);
}

/// To the nearest number that a quantised tensor with the node's scale and zero point can hold.
Local on_grid(Translation& t, Local x, DType integers) {
    const Local scale = as_tensor(t, number_argument(t, "scale"), DType::Float32);
    const Local zero = as_tensor(t, number_argument(t, "zero_point"), integers);
    return t.adapt(DequantizeLinear, {t.adapt(QuantizeLinear, {x, scale, zero}), scale, zero});
}

void quantize_to_grid(Translation& t) {
    const DType integers = dtype_argument(t, t.in(0));
    if (integers != DType::UInt8)
        t.withhold_values("to signed integers, which the layers after it do not state");
    t.give(on_grid(t, t.in(0), integers));
}

void dequantize_weights(Translation& t) {
    const Locals all = tensors(t);
    for (size_t port = 0; port < all.size(); ++port) {
        if (all[port] == Local::None || !is_integral(t.fact(all[port]).dtype))
            continue;
        const ValueData* value = t.input_value(port);
        const Quantization* scales = value && value->tensor ? value->tensor->quantization() : nullptr;
        if (!scales)
            t.withhold_values("whose weight has no scales here");
        t.substitute(port, scales ? dequantized(t, all[port], *scales) : converted(t, all[port], DType::Float32));
    }
}

/// "quantized.conv2d_relu" is "conv2d", and "prepacked.linear_clamp_run" is "linear".
std::string plain_type_of(std::string type) {
    type.erase(0, type.find_first_of("._") + 1);
    for (const std::string_view ending : {"_fp16", "_dynamic", "_scalar", "_clamp_run"})
        if (type.ends_with(ending))
            type.erase(type.size() - ending.size());
    if (type.ends_with("_relu") && type != "leaky_relu")
        type.resize(type.rfind('_'));
    if (type.starts_with("batch_norm"))
        return "batch_norm";
    return type == "conv2d_transpose" ? "conv_transpose2d" : type;
}

/// A convolution of one axis is packed as one of two, whose first has a size of 1.
void convolve_as_packed(Translation& t, void (*convolve)(Translation&)) {
    t.substitute(0, unsqueezed(t, t.in(0), {2}));
    convolve(t);
    t.give(squeezed(t, t.given(0), {2}));
}

/// The plain operator on real numbers, and then what is fused into it.
void run_packed(Translation& t) {
    const std::string& type = t.op().type;
    dequantize_weights(t);
    const std::string plain = plain_type_of(type);
    const auto meaning = schemas_of(dialect_of(t.op())).at(plain)->translate;
    if (plain.ends_with("1d") && t.rank(t.in(1)) == 4)
        convolve_as_packed(t, meaning);
    else if (meaning == same_operator)
        t.give(t.apply(t.code(), tensors(t)));
    else
        meaning(t);
    if (type.find("_relu") != std::string::npos && plain != "leaky_relu")
        t.give(t.apply(Relu, {t.given(0)}));
    if (is_given(t, "output_min") || is_given(t, "output_max"))
        t.give(clipped(t, t.given(0), is_given(t, "output_min") ? real_argument(t, "output_min") : -HUGE_VAL,
                       is_given(t, "output_max") ? real_argument(t, "output_max") : HUGE_VAL));
    if (is_given(t, "scale"))
        t.give(on_grid(t, t.given(0), DType::UInt8));
}

} // namespace

OperatorRows quantized_operators() {
    const std::vector<Slot> slots = {"x", optional_slot("scale"), optional_slot("zero_point")};
    const std::vector<Slot> layer = {"x", "weight", optional_slot("bias")};
    const std::vector<Slot> two = {"a", optional_slot("b")};
    const std::vector<Slot> many = {variadic_slot("inputs")};
    return {
        {{"quantized_decomposed.quantize_per_tensor", "quantized_decomposed.quantize_per_channel"},
         QuantizeLinear,
         quantize,
         slots},
        {{"quantized_decomposed.dequantize_per_tensor", "quantized_decomposed.dequantize_per_channel"},
         DequantizeLinear,
         dequantize,
         slots},
        {{"quantize_per_tensor"}, QuantizeLinear, quantize_to_grid, slots},
        {{"dequantize"}, DequantizeLinear, [](Translation& t) { t.give(t.apply(Identity, {t.in(0)})); }},
        {{"quantized.conv1d", "quantized.conv2d", "quantized.conv3d", "quantized.conv1d_relu",
          "quantized.conv2d_relu", "quantized.conv3d_relu", "prepacked.conv2d_clamp_run"},
         Conv,
         run_packed,
         layer},
        {{"quantized.conv_transpose1d", "quantized.conv_transpose2d", "quantized.conv_transpose3d",
          "prepacked.conv2d_transpose_clamp_run"},
         ConvTranspose,
         run_packed,
         layer},
        {{"quantized.linear", "quantized.linear_relu", "quantized.linear_dynamic", "quantized.linear_relu_dynamic",
          "quantized.linear_dynamic_fp16", "prepacked.linear_clamp_run"},
         Gemm,
         run_packed,
         layer},
        {{"quantized.matmul"}, MatMul, run_packed, two},
        {{"quantized.add", "quantized.add_relu", "quantized.add_scalar"}, Add, run_packed, two},
        {{"quantized.mul", "quantized.mul_relu", "quantized.mul_scalar"}, Mul, run_packed, two},
        {{"quantized.cat"}, Concat, run_packed, many},
        {{"quantized.softmax"}, Softmax, run_packed},
        {{"quantized.sigmoid"}, Sigmoid, run_packed},
        {{"quantized.hardswish"}, HardSwish, run_packed},
        {{"quantized.leaky_relu"}, LeakyRelu, run_packed},
        {{"quantized.relu6"}, Clip, run_packed},
        {{"quantized.batch_norm2d", "quantized.batch_norm2d_relu", "quantized.batch_norm3d"},
         BatchNormalization,
         run_packed,
         {"x", "scale", "bias", "mean", "variance"}},
        {{"quantized.layer_norm"},
         LayerNormalization,
         run_packed,
         {"x", optional_slot("scale"), optional_slot("bias")}},
        {{"quantized_lstm"}, LSTM, run_packed, many},
        {{"quantized_gru"}, GRU, run_packed, many},
    };
}

} // namespace nodeglass::pytorch
