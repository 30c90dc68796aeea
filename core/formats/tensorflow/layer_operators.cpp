// Products, and the operators over the space of an image, whose channels may come first or last.
#include "core/base/text.h"
#include "core/formats/tensorflow/meanings.h"
#include "core/meaning/tensorflow_operators.h"

#include <algorithm>
#include <bit>

namespace nodeglass::tensorflow {
namespace {

/// A window that slides over 2 or 3 axes.
class Window {
public:
    explicit Window(Translation& t)
        : t_(t), rank_(t.op().type.find("3D") == std::string::npos ? 4 : 5), is_planar_(has_channels_first(t)) {}

    /// It also serves for an operand whose rank is not known.
    Local planar(Local x) const {
        return is_planar_ ? x : permuted(t_, x, rank_ == 4 ? Sizes{0, 3, 1, 2} : Sizes{0, 4, 1, 2, 3});
    }
    Local restored(Local x) const { return is_planar_ ? x : channels_last(t_, x); }
    /// From [space..., a, b] to [b, a, space...].
    Local kernel(Local x) const { return permuted(t_, x, rank_ == 4 ? Sizes{3, 2, 0, 1} : Sizes{4, 3, 0, 1, 2}); }
    int64_t rank() const { return rank_; }
    /// Where an axis of the space is among all.
    int64_t position(int64_t axis) const { return axis + (is_planar_ ? 2 : 1); }

    /// The entries for the space, of a list that has one for each axis.
    Sizes in_space(const char* attribute) const {
        const Sizes all = t_.integers(attribute, Sizes(size_t(rank_), 1));
        const auto is_sound = [](int64_t size) { return size >= 1 && size <= INT32_MAX; };
        if (std::ssize(all) != rank_ || !std::ranges::all_of(all, is_sound))
            t_.fail(cat("needs ", rank_, " positive numbers in ", quote(attribute)));
        if (all[0] != 1 || all[is_planar_ ? 1 : all.size() - 1] != 1)
            t_.lack(cat("with ", quote(attribute), " over the batch or the channels"));
        return {all.begin() + position(0), all.begin() + position(rank_ - 2)};
    }

    /// All beginnings, and then all ends.
    Sizes explicit_pads() const {
        const Sizes pairs = t_.integers("explicit_paddings");
        if (std::ssize(pairs) != 2 * rank_)
            t_.fail("needs two explicit paddings for each axis");
        Sizes pads;
        for (const int64_t end : {0, 1})
            for (int64_t axis = 0; axis < rank_ - 2; ++axis)
                pads.push_back(pairs[size_t(2 * position(axis) + end)]);
        return pads;
    }

    std::string padding() const {
        std::string padding = t_.text("padding");
        if (padding != "SAME" && padding != "VALID" && padding != "EXPLICIT")
            t_.fail(cat("has the unknown padding ", quote(padding)));
        return padding;
    }

    Arguments arguments() const {
        Arguments arguments{{"strides", in_space("strides")}};
        if (padding() == "EXPLICIT")
            arguments.emplace_back("pads", explicit_pads());
        else
            arguments.emplace_back("auto_pad", std::string(padding() == "SAME" ? "SAME_UPPER" : "VALID"));
        return arguments;
    }

private:
    Translation& t_;
    int64_t rank_;
    bool is_planar_;
};

Local convolved(Translation& t, const Window& window, Local x, Local kernel, const Expr& groups, Local bias) {
    Arguments arguments = window.arguments();
    arguments.emplace_back("dilations", window.in_space("dilations"));
    arguments.emplace_back("group", std::max<int64_t>(1, groups.number().value_or(1)));
    return window.restored(t.apply(OpCode::Conv, {x, kernel, bias}, arguments));
}

/// Its weight is [space..., channels of a group, filters].
Local convolution_of(Translation& t, Local bias) {
    const Window window(t);
    if (t.fact(t.in(0)).shape && t.rank(t.in(0)) > window.rank())
        t.lack("with several axes for the batch");
    const Local x = window.planar(t.in(0));
    const Expr groups =
        floor_div(shape_of_rank(t, x, window.rank())[1], shape_of_rank(t, t.in(1), window.rank())[-2]);
    return convolved(t, window, x, window.kernel(t.in(1)), groups, bias);
}

/// Its weight is [height, width, channels, filters for each].
Local depthwise_convolution_of(Translation& t, Local bias) {
    const Window window(t);
    const Dims shape = shape_of_rank(t, t.in(1), 4);
    if (!shape[2].number())
        throw NotKnown();
    const Local kernel = window.kernel(reshaped(t, t.in(1), {shape[0], shape[1], 1, shape[2] * shape[3]}));
    return convolved(t, window, window.planar(t.in(0)), kernel, shape[2], bias);
}

/// The gradient of the convolution that would take a tensor of the wanted shape.
void transposed_convolution(Translation& t) {
    const Window window(t);
    const int64_t count = window.rank() - 2;
    const Dims wanted = t.elements(t.in(0));
    if (wanted.rank() != window.rank() && wanted.rank() != count)
        t.fail(cat("cannot give the shape ", wanted.text()));
    const Local x = window.planar(t.in(2));
    const Local kernel = window.kernel(t.in(1));
    const Sizes strides = window.in_space("strides");
    const Sizes dilations = window.in_space("dilations");
    // What is cut off the whole result. Where it is negative, zeros are added.
    Dims margins(size_t(2 * count), 0);
    for (int64_t axis = 0; axis < count; ++axis) {
        const Expr& size = wanted[wanted.rank() == count ? axis : window.position(axis)];
        const Expr whole = (t.shape(x)[axis + 2] - 1) * strides[size_t(axis)] +
                           (t.shape(kernel)[axis + 2] - 1) * dilations[size_t(axis)] + 1;
        if (window.padding() == "SAME")
            margins[axis] = floor_div(maximum(whole - size, 0), 2);
        else if (window.padding() == "EXPLICIT")
            margins[axis] = window.explicit_pads()[size_t(axis)];
        margins[axis + count] = whole - size - margins[axis];
    }
    Arguments arguments{{"strides", strides}, {"dilations", dilations}};
    const std::optional<Sizes> pads = margins.numbers();
    if (pads && std::ranges::min(*pads) >= 0) {
        arguments.emplace_back("pads", *pads);
        return t.give(window.restored(t.apply(OpCode::ConvTranspose, {x, kernel}, arguments)));
    }
    for (Expr& margin : margins)
        margin = margin * -1;
    const Local whole = t.apply(OpCode::ConvTranspose, {x, kernel}, arguments);
    t.give(window.restored(
        t.adapt(OpCode::Pad, {whole, t.sizes(margins), Local::None, t.sizes(axes_from(t, whole, 2))})));
}

void pool(Translation& t) {
    const Window window(t);
    Arguments arguments = window.arguments();
    arguments.emplace_back("kernel_shape", window.in_space("ksize"));
    t.give(window.restored(t.apply(t.code(), {window.planar(t.in(0))}, arguments)));
}

Local product_of_matrices(Translation& t, Local bias) {
    return t.apply(OpCode::Gemm, {t.in(0), t.in(1), bias},
                   {{"transA", t.flag("transpose_a")}, {"transB", t.flag("transpose_b")}});
}

/// What the graph optimiser makes of a product, its bias and an activation.
template <Local (*kProduct)(Translation&, Local)>
void fused(Translation& t) {
    const std::string steps = join(t.texts("fused_ops"), "+");
    const std::string activation = steps.substr(std::min(steps.size(), std::string_view("BiasAdd+").size()));
    const OpCode code = op_code_named(activation);
    const bool is_plain =
        code == OpCode::Relu || code == OpCode::Elu || code == OpCode::Tanh || code == OpCode::Sigmoid;
    if (!steps.starts_with("BiasAdd") || !(is_plain || activation.empty() || activation == "Relu6"))
        t.lack(cat("with ", quote(steps)));
    const Local result = kProduct(t, t.in(2));
    if (activation.empty())
        return t.give(result);
    t.give(is_plain ? t.apply(code, {result}) : clipped(t, result, 0, 6));
}

template <Local (*kProduct)(Translation&, Local)>
void unfused(Translation& t) {
    t.give(kProduct(t, Local::None));
}

void batch_matmul(Translation& t) {
    const auto widened = [&t](Local x) { return t.is_set("Tout") ? converted(t, x, t.dtype("Tout")) : x; };
    t.give(t.apply(OpCode::MatMul,
                   {adjoint_if(t, widened(t.in(0)), "adj_x"), adjoint_if(t, widened(t.in(1)), "adj_y")}));
}

void einsum(Translation& t) {
    t.give(t.apply(OpCode::Einsum, t.inputs(), {{"equation", t.text("equation")}}));
}

void add_bias(Translation& t) {
    const Local bias = has_channels_first(t) ? along_axis(t, t.in(1), 1, t.rank(t.in(0))) : t.in(1);
    t.give(t.apply(OpCode::Add, {t.in(0), bias}));
}

void bias_gradient(Translation& t) {
    Sizes axes = axes_from(t, t.in(0));
    std::erase(axes, t.axis(t.in(0), has_channels_first(t) ? 1 : -1));
    t.give(reduced(t, OpCode::ReduceSum, t.in(0), axes, false));
}

/// In training it takes the statistics of the batch, and its other results are no longer the given ones.
void batch_normalization(Translation& t) {
    const bool is_planar = has_channels_first(t);
    const Local x = is_planar ? t.in(0) : channels_first(t, t.in(0));
    const Local wide = in_dtype_of(t, x, t.in(1));
    Local mean = t.in(3);
    Local variance = t.in(4);
    if (t.flag("is_training")) {
        Sizes axes = axes_from(t, x);
        std::erase(axes, 1);
        const Arguments drops_axes{{"keepdims", false}};
        mean = t.adapt(OpCode::ReduceMean, {wide, t.sizes(axes)}, drops_axes);
        const Local centred = t.adapt(OpCode::Sub, {wide, along_axis(t, mean, 1, t.rank(x))});
        variance =
            t.adapt(OpCode::ReduceMean, {t.adapt(OpCode::Mul, {centred, centred}), t.sizes(axes)}, drops_axes);
    }
    const Local normal = t.apply(OpCode::BatchNormalization, {wide, t.in(1), t.in(2), mean, variance},
                                 {{"epsilon", t.real("epsilon")}});
    const Local y = in_dtype_of(t, normal, x);
    t.give(is_planar ? y : channels_last(t, y));
    for (size_t port = 1; port < t.output_count(); ++port)
        t.give(port, t.stand_in(t.fact(t.in(1)).dtype, port < 5 ? t.fact(t.in(1)).shape : std::nullopt));
}

/// Its operands are the tensor, the mean, the variance, the bias and the scale.
void old_batch_normalization(Translation& t) {
    const Local scale =
        t.flag("scale_after_normalization") ? t.in(4) : filled(t, t.shape(t.in(1)), 1, t.dtype(t.in(1)));
    t.give(channels_last(t, t.apply(OpCode::BatchNormalization,
                                    {channels_first(t, t.in(0)), scale, t.in(3), t.in(1), t.in(2)},
                                    {{"epsilon", t.real("variance_epsilon")}})));
}

/// Its alpha is a factor of the sum, where the vocabulary's is one of the mean.
void local_response_normalization(Translation& t) {
    const int64_t radius = t.integer("depth_radius");
    if (radius < 0 || radius > INT32_MAX)
        t.fail(cat("has the radius ", radius));
    const int64_t size = 2 * radius + 1;
    const Arguments arguments{{"size", size},
                              {"alpha", t.real("alpha") * double(size)},
                              {"beta", t.real("beta")},
                              {"bias", t.real("bias")}};
    t.give(channels_last(t, t.apply(OpCode::LRN, {Window(t).planar(t.in(0))}, arguments)));
}

void resize(Translation& t) {
    const bool is_nearest = t.op().type == "ResizeNearestNeighbor";
    const bool is_bilinear = t.op().type == "ResizeBilinear";
    const bool aligns = t.flag("align_corners");
    const bool centres = t.flag("half_pixel_centers");
    if (aligns && centres)
        t.fail("has both align_corners and half_pixel_centers");
    if (!is_nearest && !is_bilinear)
        t.withhold_values("with the weights that TensorFlow gives the neighbours");
    std::string coordinates = "asymmetric";
    if (aligns || centres)
        coordinates = aligns ? "align_corners" : "half_pixel";
    const Local x = Window(t).planar(is_nearest ? t.in(0) : converted(t, t.in(0), DType::Float32));
    const Local sizes = t.sizes(t.shape(x).slice(0, 2) + t.elements(t.in(1)));
    const Arguments arguments{{"mode", std::string(is_nearest ? "nearest" : "linear")},
                              {"coordinate_transformation_mode", coordinates},
                              {"nearest_mode", std::string(aligns || centres ? "round_prefer_ceil" : "floor")}};
    t.give(channels_last(t, t.apply(OpCode::Resize, {x, Local::None, Local::None, sizes}, arguments)));
}

void move_blocks(Translation& t) {
    const Window window(t);
    t.give(window.restored(
        t.apply(t.code(), {window.planar(t.in(0))}, {{"blocksize", positive_attribute(t, "block_size")}})));
}

/// The margins may depend on open axes, so they are a Pad of their own.
void move_batches(Translation& t) {
    const bool is_to_batch = t.op().type.starts_with("Space");
    const bool has_block = t.op().type.ends_with("ND");
    const Sizes block = has_block ? t.numbers(t.in(1)) : Sizes(2, positive_attribute(t, "block_size"));
    const Dims pairs = t.elements(t.in(has_block ? 2 : 1));
    if (pairs.size() != 2 * block.size())
        t.fail(cat("has ", count_of(pairs.size(), "pad"), " for blocks of rank ", block.size()));
    Dims margins;
    for (const int64_t end : {0, 1})
        for (int64_t at = end; at < pairs.rank(); at += 2)
            margins.push_back(pairs[at] * (is_to_batch ? 1 : -1));
    Sizes axes;
    while (axes.size() < block.size())
        axes.push_back(std::ssize(axes) + 1);
    const auto padded = [&](Local x) {
        return t.apply(OpCode::Pad, {x, t.sizes(margins), Local::None, t.sizes(axes)});
    };
    const Sizes zeros(block.size());
    t.give(is_to_batch ? space_to_batch(t, padded(t.in(0)), block, zeros, zeros)
                       : padded(batch_to_space(t, t.in(0), block, zeros, zeros)));
}

/// Its second result is the gradient.
void cross_entropy(Translation& t) {
    const Local logs = t.apply(OpCode::LogSoftmax, {t.in(0)});
    Local labels = t.in(1);
    if (t.op().type.starts_with("Sparse")) {
        const Local classes = positions_up_to(t, shape_of_rank(t, t.in(0), 2)[1]);
        const Local wanted = unsqueezed(t, converted(t, labels, DType::Int64), {-1});
        labels = converted(t, t.adapt(OpCode::Equal, {wanted, classes}), t.dtype(logs));
    }
    t.broadcasts({});
    t.give(
        t.apply(OpCode::Neg, {reduced(t, OpCode::ReduceSum, t.apply(OpCode::Mul, {labels, logs}), {-1}, false)}));
    if (t.output_count() > 1)
        t.give(1, t.apply(OpCode::Sub, {t.apply(OpCode::Exp, {logs}), labels}));
}

/// Of [samples, channels]. Each frame has a periodic Hann window, and zeros up to a power of two.
void spectrogram(Translation& t) {
    using enum OpCode;
    constexpr int64_t kLongestWindow = 1 << 20;
    const Dims audio = shape_of_rank(t, t.in(0), 2);
    const int64_t size = positive_attribute(t, "window_size");
    const int64_t stride = positive_attribute(t, "stride");
    const auto length = int64_t(std::bit_ceil(uint64_t(size)));
    if (size > kLongestWindow || audio[0].number().value_or(size) < size) {
        const Expr frames = maximum(floor_div(audio[0] - size, stride) + 1, 0);
        return t.give(t.opaque(DType::Float32, Dims{audio[1], frames, length / 2 + 1}, "with so long a window"));
    }
    const Local window = t.adapt(Pad, {t.adapt(HannWindow, {t.size(size)}), t.sizes(Sizes{0, length - size})});
    const Local signal = t.adapt(Pad, {permuted(t, t.in(0), {1, 0}), t.sizes(Sizes{0, 0, 0, length - size})});
    const Local parts = t.apply(STFT, {unsqueezed(t, signal, {2}), t.size(stride), window, t.size(length)});
    t.give(reduced(t, t.flag("magnitude_squared") ? ReduceSumSquare : ReduceL2, parts, {3}, false));
}

} // namespace

OperatorRows layer_operators() {
    const std::vector<Slot> layer{"x", "weight"};
    const std::vector<Slot> fused_layer{"x", "weight", "bias"};
    const std::vector<AttrSchema> window{ints_attribute("strides"), string_attribute("padding"),
                                         string_attribute("data_format"), ints_attribute("dilations")};
    const std::vector<AttrSchema> pooling{ints_attribute("ksize"), ints_attribute("strides"),
                                          string_attribute("padding"), string_attribute("data_format")};
    const std::vector<AttrSchema> transposes{bool_attribute("transpose_a", false),
                                             bool_attribute("transpose_b", false)};
    return {
        {{"AudioSpectrogram"}, OpCode::STFT, spectrogram},
        {{"Conv2D", "Conv3D"}, OpCode::Conv, unfused<convolution_of>, layer, window},
        {{"DepthwiseConv2dNative"}, OpCode::Conv, unfused<depthwise_convolution_of>, layer, window},
        {{"_FusedConv2D"}, OpCode::Conv, fused<convolution_of>, fused_layer, window},
        {{"_FusedDepthwiseConv2dNative"}, OpCode::Conv, fused<depthwise_convolution_of>, fused_layer, window},
        {{"Conv2DBackpropInput", "Conv3DBackpropInputV2"},
         OpCode::ConvTranspose,
         transposed_convolution,
         {"output_shape", "weight", "x"},
         window},
        {{"MatMul"}, OpCode::Gemm, unfused<product_of_matrices>, {"a", "b"}, transposes},
        {{"_FusedMatMul"}, OpCode::Gemm, fused<product_of_matrices>, {"a", "b", "bias"}, transposes},
        {{"BatchMatMulV2", "BatchMatMul", "BatchMatMulV3"},
         OpCode::MatMul,
         batch_matmul,
         {"a", "b"},
         {bool_attribute("adj_x", false), bool_attribute("adj_y", false)}},
        {{"Einsum"}, OpCode::Einsum, einsum, {variadic_slot("inputs")}, {string_attribute("equation")}},
        {{"BiasAdd", "BiasAddV1"}, OpCode::Add, add_bias, {"x", "bias"}},
        {{"BiasAddGrad"}, OpCode::ReduceSum, bias_gradient},
        {{"MaxPool", "MaxPool3D"}, OpCode::MaxPool, pool, {"x"}, pooling},
        {{"AvgPool", "AvgPool3D"}, OpCode::AveragePool, pool, {"x"}, pooling},
        {{"FusedBatchNormV3", "FusedBatchNormV2", "FusedBatchNorm"},
         OpCode::BatchNormalization,
         batch_normalization,
         {"x", "scale", "bias", "mean", "var"},
         {float_attribute("epsilon", 1e-4), bool_attribute("is_training", true),
          string_attribute("data_format", "NHWC")}},
        {{"BatchNormWithGlobalNormalization"},
         OpCode::BatchNormalization,
         old_batch_normalization,
         {"x", "mean", "var", "bias", "scale"}},
        {{"LRN"},
         OpCode::LRN,
         local_response_normalization,
         {"x"},
         {int_attribute("depth_radius", 5), float_attribute("bias", 1), float_attribute("alpha", 1),
          float_attribute("beta", 0.5)}},
        {{"ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea"},
         OpCode::Resize,
         resize,
         {"x", "sizes"}},
        {{"SpaceToDepth"}, OpCode::SpaceToDepth, move_blocks},
        {{"DepthToSpace"}, OpCode::DepthToSpace, move_blocks},
        uncoded({"SpaceToBatchND", "BatchToSpaceND"}, OpFamily::Shape, move_batches,
                {"data", "block_shape", "pads"}),
        uncoded({"SpaceToBatch", "BatchToSpace"}, OpFamily::Shape, move_batches, {"data", "pads"}),
        uncoded({"SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"}, OpFamily::Reduction,
                cross_entropy, {"scores", "labels"}),
    };
}

} // namespace nodeglass::tensorflow
