// Convolutions and products of matrices.
#include "core/base/text.h"
#include "core/formats/tflite/meanings.h"
#include "core/meaning/tensorflow_operators.h"

#include <algorithm>

namespace nodeglass::tflite {
namespace {

bool has_depth(const Translation& t) {
    return t.op().schema->attribute("stride_d") != nullptr;
}

Sizes strides_in(Translation& t) {
    Sizes strides{positive_attribute(t, "stride_h"), positive_attribute(t, "stride_w")};
    if (has_depth(t))
        strides.insert(strides.begin(), positive_attribute(t, "stride_d"));
    return strides;
}

Sizes dilations_in(const Translation& t) {
    Sizes dilations{t.integer("dilation_h_factor", 1), t.integer("dilation_w_factor", 1)};
    if (has_depth(t))
        dilations.insert(dilations.begin(), t.integer("dilation_d_factor", 1));
    return dilations;
}

bool is_padded(Translation& t) {
    const std::string padding = t.text("padding");
    if (padding != "SAME" && padding != "VALID")
        t.fail(cat("has the unknown padding ", quote(padding)));
    return padding == "SAME";
}

/// Unlike channels_first(), it also serves for an operand whose rank is not known.
Local planar(Translation& t, Local x) {
    return permuted(t, x, has_depth(t) ? Sizes{0, 4, 1, 2, 3} : Sizes{0, 3, 1, 2});
}

void convolve(Translation& t, const Sizes& weight_order, int64_t groups) {
    Arguments arguments = window_of(t);
    arguments.emplace_back("dilations", dilations_in(t));
    arguments.emplace_back("group", groups);
    const Locals operands{planar(t, t.in(0)), permuted(t, t.in(1), weight_order), t.maybe(2)};
    t.give(channels_last(t, t.apply(OpCode::Conv, operands, arguments)));
}

/// Its weight is [filters, height, width, channels of a group].
void conv_2d(Translation& t) {
    const Expr groups = floor_div(shape_of_rank(t, t.in(0), 4)[3], shape_of_rank(t, t.in(1), 4)[3]);
    convolve(t, {0, 3, 1, 2}, std::max<int64_t>(1, groups.number().value_or(1)));
}

/// Its weight is [1, height, width, filters]. Runtimes go by the shapes, since depth_multiplier is often wrong.
void depthwise_conv_2d(Translation& t) {
    std::optional<int64_t> channels = shape_of_rank(t, t.in(0), 4)[3].number();
    if (!channels)
        channels = floor_div(shape_of_rank(t, t.in(1), 4)[3], t.integer("depth_multiplier")).number();
    if (!channels)
        throw NotKnown();
    convolve(t, {3, 0, 1, 2}, *channels);
}

/// What a transposed convolution cuts off the two ends of each axis. Where it is negative, zeros are added.
struct Margins {
    Dims before;
    Dims after;
};

/// Both operands have their channels first.
void convolve_transposed(Translation& t, Local x, Local weight, Local bias, const Margins& margins) {
    Arguments arguments{{"strides", strides_in(t)}, {"dilations", dilations_in(t)}};
    const Dims both = margins.before + margins.after;
    if (std::optional<Sizes> pads = both.numbers()) {
        Sizes added;
        for (size_t at = margins.before.size(); at < pads->size(); ++at) {
            added.push_back(std::max<int64_t>(0, -std::max(pads->at(at), -int64_t(INT32_MAX))));
            pads->at(at) += added.back();
        }
        arguments.emplace_back("pads", *pads);
        arguments.emplace_back("output_padding", added);
        return t.give(channels_last(t, t.apply(OpCode::ConvTranspose, {x, weight, bias}, arguments)));
    }
    Dims pads;
    for (const Expr& margin : both)
        pads.push_back(margin * -1);
    const Local whole = t.apply(OpCode::ConvTranspose, {x, weight}, arguments);
    const Local cut = t.adapt(OpCode::Pad, {whole, t.sizes(pads), Local::None, t.sizes(axes_from(t, whole, 2))});
    const Local result = channels_last(t, cut);
    t.give(bias == Local::None ? result : t.apply(OpCode::Add, {result, bias}));
}

/// The gradient of the convolution that would take a tensor of the wanted shape.
void transpose_conv(Translation& t) {
    const Local x = planar(t, t.in(2));
    const Local weight = permuted(t, t.in(1), has_depth(t) ? Sizes{4, 3, 0, 1, 2} : Sizes{3, 0, 1, 2});
    const Dims wanted = t.elements(t.in(0));
    if (wanted.rank() != t.rank(x))
        t.fail(cat("cannot give the shape ", wanted.text()));
    const Sizes strides = strides_in(t);
    const Sizes dilations = dilations_in(t);
    Margins margins;
    for (int64_t axis = 0; axis < std::ssize(strides); ++axis) {
        const int64_t stride = strides[size_t(axis)];
        const Expr& size = wanted[axis + 1];
        const Expr reach = (t.shape(weight)[axis + 2] - 1) * dilations[size_t(axis)] + 1;
        const Expr overhang = maximum((ceil_div(size, stride) - 1) * stride + reach - size, 0);
        margins.before.push_back(is_padded(t) ? floor_div(overhang, 2) : 0);
        margins.after.push_back((t.shape(x)[axis + 2] - 1) * stride + reach - margins.before.back() - size);
    }
    convolve_transposed(t, x, weight, t.maybe(3), margins);
}

/// MediaPipe's, which works out the shape of its result.
void transpose_conv_with_bias(Translation& t) {
    const Local x = planar(t, t.in(0));
    const Local weight = permuted(t, t.in(1), {3, 0, 1, 2});
    const Sizes strides = strides_in(t);
    Margins margins;
    for (const int64_t axis : {2, 3}) {
        const int64_t stride = strides[size_t(axis - 2)];
        const Expr last = t.shape(x)[axis] - 1;
        const Expr rest = last - floor_div(last, stride) * stride;
        const Expr overhang = is_padded(t) ? maximum(t.shape(weight)[axis] - rest - 1, 0) : 0;
        margins.before.push_back(floor_div(overhang, 2));
        margins.after.push_back(overhang - margins.before.back());
    }
    convolve_transposed(t, x, weight, t.maybe(2), margins);
}

/// It takes its operand as rows of the weight's width, whatever its shape.
void fully_connected(Translation& t) {
    const Dims weight = shape_of_rank(t, t.in(1), 2);
    const Local rows = reshaped(t, t.in(0), {-1, weight[1]});
    Local result = t.apply(OpCode::Gemm, {rows, t.in(1), t.maybe(2)}, {{"transB", true}});
    if (t.text("weights_format") != "DEFAULT")
        t.withhold_values("with shuffled weights");
    if (t.flag("keep_num_dims"))
        result = reshaped(t, result, t.shape(t.in(0)).with(-1, weight[0]));
    t.give(result);
}

void batch_matmul(Translation& t) {
    t.give(t.apply(OpCode::MatMul, {adjoint_if(t, t.in(0), "adj_x"), adjoint_if(t, t.in(1), "adj_y")}));
}

} // namespace

Arguments window_of(Translation& t) {
    return {{"strides", strides_in(t)}, {"auto_pad", std::string(is_padded(t) ? "SAME_UPPER" : "VALID")}};
}

OperatorRows product_operators() {
    const std::vector<Slot> forward{"x", "weight", optional_slot("bias")};
    return {
        {{"CONV_2D"}, OpCode::Conv, conv_2d, forward},
        {{"DEPTHWISE_CONV_2D"}, OpCode::Conv, depthwise_conv_2d, forward},
        {{"CONV_3D"},
         OpCode::Conv,
         [](Translation& t) {
             convolve(t, {4, 3, 0, 1, 2}, 1);
         },
         forward},
        {{"TRANSPOSE_CONV", "CONV_3D_TRANSPOSE"},
         OpCode::ConvTranspose,
         transpose_conv,
         {"output_shape", "weight", "x", optional_slot("bias")}},
        {.types = {"Convolution2DTransposeBias"},
         .meaning = transpose_conv_with_bias,
         .inputs = {},
         .family = OpFamily::Convolution},
        {{"FULLY_CONNECTED"}, OpCode::Gemm, fully_connected, {"a", "b", optional_slot("bias")}},
        {{"BATCH_MATMUL"}, OpCode::MatMul, batch_matmul, {"a", "b"}},
    };
}

} // namespace nodeglass::tflite
