// The names of the arguments of ATen's operators, which the code gives only by position.
#include "core/formats/torchscript/calls.h"

#include <algorithm>

namespace nodeglass::torchscript {
namespace {

using Kind = Term::Kind;
using ParameterNames = std::vector<const char*>;

struct Signature {
    ParameterNames types;
    ParameterNames arguments;
};

// Operators that take only tensors need no row.

std::vector<Signature> layer_signatures() {
    return {
        {{"conv1d", "conv2d", "conv3d", "_convolution_mode"},
         {"input", "weight", "bias", "stride", "padding", "dilation", "groups"}},
        {{"conv_transpose1d", "conv_transpose2d", "conv_transpose3d"},
         {"input", "weight", "bias", "stride", "padding", "output_padding", "groups", "dilation"}},
        {{"convolution", "_convolution"},
         {"input", "weight", "bias", "stride", "padding", "dilation", "transposed", "output_padding", "groups",
          "benchmark", "deterministic", "cudnn_enabled", "allow_tf32"}},
        {{"max_pool1d", "max_pool2d", "max_pool3d", "max_pool1d_with_indices", "max_pool2d_with_indices",
          "max_pool3d_with_indices"},
         {"self", "kernel_size", "stride", "padding", "dilation", "ceil_mode"}},
        {{"avg_pool1d", "avg_pool2d", "avg_pool3d"},
         {"self", "kernel_size", "stride", "padding", "ceil_mode", "count_include_pad", "divisor_override"}},
        {{"adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "_adaptive_avg_pool2d",
          "adaptive_max_pool1d", "adaptive_max_pool2d", "adaptive_max_pool3d"},
         {"self", "output_size"}},
        {{"unfold"}, {"self", "dimension", "size", "step"}},
        {{"im2col"}, {"self", "kernel_size", "dilation", "padding", "stride"}},
        {{"col2im"}, {"self", "output_size", "kernel_size", "dilation", "padding", "stride"}},
        {{"quantized.add", "quantized.add_relu", "quantized.mul", "quantized.mul_relu", "quantized.matmul"},
         {"self", "other", "scale", "zero_point"}},
        {{"quantized.add_scalar", "quantized.mul_scalar"}, {"self", "other"}},
        {{"quantized.cat", "quantized.softmax"}, {"tensors", "dim", "scale", "zero_point"}},
        {{"quantized.hardswish", "quantized.sigmoid"}, {"self", "scale", "zero_point"}},
        {{"quantized.leaky_relu"}, {"self", "negative_slope", "inplace", "scale", "zero_point"}},
        {{"quantized.relu6"}, {"self", "inplace"}},
        {{"quantized.batch_norm2d", "quantized.batch_norm2d_relu", "quantized.batch_norm3d"},
         {"input", "weight", "bias", "running_mean", "running_var", "eps", "scale", "zero_point"}},
        {{"quantized.layer_norm"}, {"input", "normalized_shape", "weight", "bias", "eps", "scale", "zero_point"}},
        {{"linear"}, {"input", "weight", "bias"}},
        {{"bilinear"}, {"input1", "input2", "weight", "bias"}},
        {{"einsum"}, {"equation", "tensors"}},
        {{"tensordot"}, {"self", "other", "dims_self", "dims_other"}},
        {{"scaled_dot_product_attention"}, {"query", "key", "value", "attn_mask", "dropout_p", "is_causal"}},
        {{"batch_norm", "native_batch_norm"},
         {"input", "weight", "bias", "running_mean", "running_var", "training", "momentum", "eps",
          "cudnn_enabled"}},
        {{"instance_norm"},
         {"input", "weight", "bias", "running_mean", "running_var", "use_input_stats", "momentum", "eps",
          "cudnn_enabled"}},
        {{"layer_norm", "native_layer_norm"},
         {"input", "normalized_shape", "weight", "bias", "eps", "cudnn_enable"}},
        {{"rms_norm"}, {"input", "normalized_shape", "weight", "eps"}},
        {{"group_norm"}, {"input", "num_groups", "weight", "bias", "eps", "cudnn_enabled"}},
        {{"_weight_norm"}, {"v", "g", "dim"}},
        {{"lstm", "gru", "rnn_tanh", "rnn_relu"},
         {"input", "hx", "params", "has_biases", "num_layers", "dropout", "train", "bidirectional", "batch_first"}},
        {{"lstm_cell", "gru_cell", "rnn_tanh_cell", "rnn_relu_cell"},
         {"input", "hx", "w_ih", "w_hh", "b_ih", "b_hh"}},
        {{"embedding"}, {"weight", "indices", "padding_idx", "scale_grad_by_freq", "sparse"}},
        {{"dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout", "native_dropout"},
         {"input", "p", "train"}},
        {{"upsample_nearest1d", "_upsample_nearest_exact1d"}, {"self", "output_size", "scales"}},
        {{"upsample_nearest2d", "_upsample_nearest_exact2d"}, {"self", "output_size", "scales_h", "scales_w"}},
        {{"upsample_nearest3d", "_upsample_nearest_exact3d"},
         {"self", "output_size", "scales_d", "scales_h", "scales_w"}},
        {{"upsample_linear1d"}, {"self", "output_size", "align_corners", "scales"}},
        {{"upsample_bilinear2d", "upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"},
         {"self", "output_size", "align_corners", "scales_h", "scales_w"}},
        {{"upsample_trilinear3d"}, {"self", "output_size", "align_corners", "scales_d", "scales_h", "scales_w"}},
        {{"grid_sampler"}, {"input", "grid", "interpolation_mode", "padding_mode", "align_corners"}},
        {{"pad"}, {"self", "pad", "mode", "value"}},
        {{"constant_pad_nd"}, {"self", "pad", "value"}},
        {{"reflection_pad1d", "reflection_pad2d", "reflection_pad3d", "replication_pad1d", "replication_pad2d",
          "replication_pad3d"},
         {"self", "padding"}},
        {{"pixel_shuffle"}, {"self", "upscale_factor"}},
        {{"pixel_unshuffle"}, {"self", "downscale_factor"}},
        {{"channel_shuffle"}, {"self", "groups"}},
        {{"cross_entropy_loss", "nll_loss_nd", "nll_loss"},
         {"self", "target", "weight", "reduction", "ignore_index", "label_smoothing"}},
        {{"mse_loss", "l1_loss"}, {"self", "target", "reduction"}},
    };
}

std::vector<Signature> arithmetic_signatures() {
    return {
        {{"add", "_add_relu", "sub", "subtract", "rsub"}, {"self", "other", "alpha"}},
        {{"mul",        "multiply",   "div",         "divide",     "true_divide", "floor_divide",
          "remainder",  "fmod",       "eq",          "ne",         "lt",          "le",
          "gt",         "ge",         "less",        "greater",    "less_equal",  "not_equal",
          "__and__",    "__or__",     "__xor__",     "__iand__",   "__ior__",     "__ixor__",
          "__lshift__", "__rshift__", "bitwise_and", "bitwise_or", "bitwise_xor", "greater_equal"},
         {"self", "other"}},
        {{"pow"}, {"self", "exponent"}},
        {{"lerp"}, {"self", "end", "weight"}},
        {{"where"}, {"condition", "self", "other"}},
        {{"masked_fill"}, {"self", "mask", "value"}},
        {{"clamp", "clip"}, {"self", "min", "max"}},
        {{"clamp_min"}, {"self", "min"}},
        {{"clamp_max"}, {"self", "max"}},
        {{"hardtanh"}, {"self", "min_val", "max_val"}},
        {{"gelu"}, {"self", "approximate"}},
        {{"elu", "celu"}, {"self", "alpha", "scale", "input_scale"}},
        {{"leaky_relu"}, {"self", "negative_slope"}},
        {{"softplus"}, {"self", "beta", "threshold"}},
        {{"softshrink", "hardshrink"}, {"self", "lambd"}},
        {{"threshold"}, {"self", "threshold", "value"}},
        {{"softmax", "log_softmax", "cumsum", "cumprod"}, {"self", "dim", "dtype"}},
        {{"_softmax", "_log_softmax"}, {"self", "dim", "half_to_float"}},
        {{"nan_to_num"}, {"self", "nan", "posinf", "neginf"}},
        {{"mean", "sum", "prod", "amax", "amin", "max", "min", "argmax", "argmin", "logsumexp", "any", "all",
          "frobenius_norm"},
         {"self", "dim", "keepdim"}},
        {{"var", "std", "var_mean", "std_mean"}, {"self", "dim", "unbiased", "keepdim"}},
        {{"norm"}, {"self", "p", "dim", "keepdim"}},
        {{"linalg_vector_norm", "linalg_norm"}, {"self", "ord", "dim", "keepdim"}},
        {{"cosine_similarity"}, {"x1", "x2", "dim", "eps"}},
        {{"diff"}, {"self", "n", "dim", "prepend", "append"}},
        {{"topk"}, {"self", "k", "dim", "largest", "sorted"}},
        {{"sort", "argsort"}, {"self", "dim", "descending"}},
        {{"histc"}, {"self", "bins", "min", "max"}},
    };
}

std::vector<Signature> layout_signatures() {
    return {
        {{"view", "_unsafe_view", "expand", "broadcast_to", "new_zeros", "new_ones", "new_empty"},
         {"self", "size"}},
        {{"reshape"}, {"self", "shape"}},
        {{"flatten"}, {"self", "start_dim", "end_dim"}},
        {{"unflatten"}, {"self", "dim", "sizes"}},
        {{"squeeze", "unsqueeze", "unbind", "glu", "size", "count_nonzero"}, {"self", "dim"}},
        {{"transpose", "swapaxes", "swapdims"}, {"self", "dim0", "dim1"}},
        {{"permute", "flip", "tile"}, {"self", "dims"}},
        {{"movedim", "moveaxis"}, {"self", "source", "destination"}},
        {{"repeat", "repeat_interleave"}, {"self", "repeats", "dim"}},
        {{"as_strided"}, {"self", "size", "stride", "storage_offset"}},
        {{"slice"}, {"self", "dim", "start", "end", "step"}},
        {{"narrow"}, {"self", "dim", "start", "length"}},
        {{"select", "index_select", "gather"}, {"self", "dim", "index"}},
        {{"slice_scatter"}, {"self", "src", "dim", "start", "end", "step"}},
        {{"select_scatter"}, {"self", "src", "dim", "index"}},
        {{"split", "unsafe_split"}, {"self", "split_size", "dim"}},
        {{"split_with_sizes"}, {"self", "split_sizes", "dim"}},
        {{"chunk", "unsafe_chunk"}, {"self", "chunks", "dim"}},
        {{"tensor_split"}, {"self", "sections", "dim"}},
        {{"cat", "concat", "concatenate", "stack", "hstack", "vstack", "meshgrid", "broadcast_tensors"},
         {"tensors", "dim"}},
        {{"roll"}, {"self", "shifts", "dims"}},
        {{"tril", "triu"}, {"self", "diagonal"}},
        {{"diagonal"}, {"self", "offset", "dim1", "dim2"}},
        {{"index", "index_put"}, {"self", "indices", "values", "accumulate"}},
        {{"scatter", "scatter_add", "index_add", "index_copy", "index_fill"}, {"self", "dim", "index", "value"}},
        {{"scatter_reduce"}, {"self", "dim", "index", "src", "reduce"}},
        {{"take_along_dim"}, {"self", "indices", "dim"}},
        {{"one_hot"}, {"self", "num_classes"}},
        {{"copy"}, {"self", "src", "non_blocking"}},
        {{"fill"}, {"self", "value"}},
        {{"zeros", "ones", "empty", "rand", "randn"}, {"size"}},
        {{"full"}, {"size", "fill_value"}},
        {{"new_full"}, {"self", "size", "fill_value"}},
        {{"full_like"}, {"self", "fill_value"}},
        {{"tensor", "as_tensor"}, {"data"}},
        {{"scalar_tensor"}, {"s"}},
        {{"arange"}, {"start", "end", "step"}},
        {{"linspace"}, {"start", "end", "steps"}},
        {{"eye"}, {"n", "m"}},
        {{"quantize_per_tensor"}, {"self", "scale", "zero_point", "dtype"}},
    };
}

const ParameterNames& usual_names(std::string_view type) {
    static const std::map<std::string_view, ParameterNames> table = [] {
        std::map<std::string_view, ParameterNames> by_type;
        for (const auto part : {layer_signatures, arithmetic_signatures, layout_signatures})
            for (const Signature& signature : part())
                for (const char* name : signature.types)
                    by_type.emplace(name, signature.arguments);
        return by_type;
    }();
    static const ParameterNames none;
    const auto found = table.find(type);
    return found == table.end() ? none : found->second;
}

ParameterNames names_for_conversion(const Terms& arguments) {
    constexpr size_t kMostWithoutLayout = 5;
    const Term& second = arguments[1];
    if (second.sort == Sort::Bool)
        return {"self", "non_blocking", "copy"};
    const bool has_third = arguments.size() > 2 && arguments[2].sort != Sort::Bool;
    if (second.kind == Kind::Text || (second.kind == Kind::None && has_third))
        return {"self", "device", "dtype", "non_blocking", "copy", "memory_format"};
    if (arguments.size() > kMostWithoutLayout)
        return {"self", "dtype", "layout", "device", "pin_memory", "non_blocking", "copy", "memory_format"};
    return {"self", "dtype", "non_blocking", "copy", "memory_format"};
}

} // namespace

ParameterNames argument_names(std::string_view type, const Terms& arguments) {
    if (type == "arange" && arguments.size() == 1)
        return {"end"};
    ParameterNames names = usual_names(type);
    if (arguments.size() < 2)
        return names;
    const Term& second = arguments[1];
    if (type == "to")
        return names_for_conversion(arguments);
    if (type == "view" && second.sort == Sort::Int)
        return {"self", "dtype"};
    if (type == "tensor_split" && second.kind == Kind::List)
        return {"self", "indices", "dim"};
    if ((type.starts_with("var") || type.starts_with("std")) && second.sort == Sort::Bool)
        return {"self", "unbiased"};
    // Those for packed sequences have a tensor more, which moves all that follows.
    if (arguments.size() > 3 && names.size() > 3 && names[3] == std::string_view("has_biases") &&
        arguments[3].kind == Kind::List)
        return {"data",       "batch_sizes", "hx",    "params",       "has_biases",
                "num_layers", "dropout",     "train", "bidirectional"};
    if (type.find("upsample_") != std::string_view::npos && arguments.size() > 2 &&
        arguments.size() <= names.size() && arguments.back().kind == Kind::List)
        names[arguments.size() - 1] = "scale_factors";
    return names;
}

} // namespace nodeglass::torchscript
