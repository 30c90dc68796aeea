// The layers that have weights, the norms, and the losses that train them.
#include "core/formats/caffe/operators.h"

#include <algorithm>

namespace nodeglass::caffe {
namespace {

using enum OpCode;

/// None if it is omitted.
Local weight_at(Translation& t, size_t port, Dims shape) {
    t.need_shape(port, std::move(shape));
    return in_dtype_of(t, t.maybe(port), t.in(0));
}

void convolution(Translation& t) {
    if (t.output_count() > 1)
        t.lack("with several bottoms");
    const Local x = t.in(0);
    const int64_t rank = t.fact(x).shape ? t.rank(x) : std::max<int64_t>(int64_t(t.length("kernel_size")), 2) + 2;
    if (t.integer("axis") != 1 && t.integer("axis") != 1 - rank)
        t.lack("with its channels on another axis than 1");
    if (rank < 3)
        t.lack("without axes of space");
    const auto space = size_t(rank - 2);
    const int64_t outputs = positive_attribute(t, "num_output");
    const int64_t groups = t.op().type == "ConvolutionDepthwise" ? outputs : positive_attribute(t, "group");
    const Sizes kernel = by_axis(t, "kernel_size", "kernel", space, 0);
    if (std::ranges::count(kernel, 0) > 0)
        t.fail("needs a kernel_size");
    const Expr channels = shape_of_rank(t, x, rank)[1];
    const Dims filters =
        t.code() == ConvTranspose ? Dims{channels, outputs / groups} : Dims{outputs, floor_div(channels, groups)};
    const Local weight = weight_at(t, 1, filters + Dims(kernel.begin(), kernel.end()));
    t.give(t.apply(t.code(), {x, weight, weight_at(t, 2, {outputs})},
                   {{"kernel_shape", kernel},
                    {"strides", by_axis(t, "stride", "stride", space, 1)},
                    {"dilations", by_axis(t, "dilation", "dilation", space, 1)},
                    {"pads", at_both_ends(by_axis(t, "pad", "pad", space, 0))},
                    {"group", groups}}));
    if (const Expr given = shape_of_rank(t, t.given(0), rank)[1]; given.number() && given != outputs)
        t.fail(cat("has a num_output of ", outputs, ", and its weight has ", given.text()));
}

void inner_product(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const int64_t axis = t.axis(t.in(0), t.integer("axis"));
    const Expr outputs = positive_attribute(t, "num_output");
    const Expr inputs = shape.slice(axis).product();
    const bool is_transposed = t.flag("transpose");
    const Local weight = weight_at(t, 1, is_transposed ? Dims{inputs, outputs} : Dims{outputs, inputs});
    const Local rows = shape.rank() == 2 && axis == 1 ? t.in(0) : t.apply(Flatten, {t.in(0)}, {{"axis", axis}});
    const Local product = t.apply(Gemm, {rows, weight, weight_at(t, 2, {outputs})}, {{"transB", !is_transposed}});
    t.give(reshaped(t, product, shape.slice(0, axis) + Dims{outputs}));
}

void embed(Translation& t) {
    const int64_t outputs = positive_attribute(t, "num_output");
    const Local table = weight_at(t, 1, {positive_attribute(t, "input_dim"), outputs});
    const Local rows = t.apply(Gather, {table, converted(t, t.in(0), DType::Int64)});
    t.give(t.has(2) ? t.apply(Add, {rows, weight_at(t, 2, {outputs})}) : rows);
}

/// Its statistics are sums, and the third blob is what to divide them by.
void batch_norm(Translation& t) {
    if (t.input_count() != 4)
        t.lack("with other blobs than a mean, a variance and their factor");
    const Local x = t.in(0);
    const Dims channels{t.shape(x)[1]};
    const Local factor = reshaped(t, weight_at(t, 3, {1}), {1});
    const Local zero = t.scalar_like(0, x);
    const Local share = t.adapt(Where, {t.adapt(Equal, {factor, zero}), zero, t.adapt(Reciprocal, {factor})});
    const auto statistic = [&](size_t port) {
        return t.adapt(Mul, {reshaped(t, weight_at(t, port, channels), {-1}), share});
    };
    t.give(t.apply(
        BatchNormalization,
        {x, filled(t, channels, 1, t.dtype(x)), filled(t, channels, 0, t.dtype(x)), statistic(1), statistic(2)},
        {{"epsilon", t.real("eps")}}));
    if (t.integer("use_global_stats", 1) == 0)
        t.withhold_values("with the statistics of the batch");
}

/// SegNet's keeps no statistics. For inference they are folded into its scale and its shift.
void folded_norm(Translation& t) {
    if (t.input_count() != 3 || t.output_count() != 1)
        t.lack("in another form than SegNet's");
    const Local x = t.in(0);
    const Expr channels = shape_of_rank(t, x, 4)[1];
    const auto blob = [&](size_t port) { return reshaped(t, weight_at(t, port, {1, channels, 1, 1}), {-1}); };
    const auto each = [&](double number) { return filled(t, {channels}, number, t.dtype(x)); };
    t.give(t.apply(BatchNormalization, {x, blob(1), blob(2), each(0), each(1)}, {{"epsilon", 0.0}}));
    if (t.text("bn_mode") != "INFERENCE")
        t.withhold_values("with the statistics of the batch");
}

/// An operand of Scale or Bias, with axes of size 1 after its own. `usual` is its shape if it is a weight.
Local from_axis(Translation& t, size_t port, const Dims& usual) {
    const Local operand = weight_at(t, port, usual);
    const int64_t rank = t.rank(operand);
    const int64_t rest = rank == 0 ? 0 : t.rank(t.in(0)) - t.axis(t.in(0), t.integer("axis")) - rank;
    if (rest < 0)
        t.fail("has an operand with more axes than follow its axis");
    return reshaped(t, operand, t.shape(operand) + Dims(size_t(rest), 1));
}

void scale(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const int64_t count = std::min(t.integer("num_axes"), shape.rank());
    const int64_t axis = count == 0 ? 0 : t.axis(t.in(0), t.integer("axis"));
    const Local result =
        t.apply(t.code(), {t.in(0), from_axis(t, 1, shape.slice(axis, count < 0 ? shape.rank() : axis + count))});
    t.give(t.has(2) ? t.apply(Add, {result, from_axis(t, 2, t.shape(t.in(1)))}) : result);
}

Local by_channel(Translation& t, size_t port) {
    const Dims shape = t.shape(t.in(0));
    const Local weight = weight_at(t, port, t.flag("channel_shared") ? Dims() : Dims{shape[1]});
    return along_axis(t, weight, 1, shape.rank());
}

void prelu(Translation& t) {
    t.give(t.apply(PRelu, {t.in(0), by_channel(t, 1)}));
}

void normalize(Translation& t) {
    const Local x = t.in(0);
    const Local squares =
        reduced(t, ReduceSumSquare, x, t.flag("across_spatial") ? axes_from(t, x, 1) : Sizes{1}, true);
    const Local length = t.apply(Sqrt, {t.apply(Add, {squares, t.scalar_like(t.real("eps"), x)})});
    t.give(t.apply(Mul, {t.apply(Div, {x, length}), by_channel(t, 1)}));
}

void local_response(Translation& t) {
    const Local x = t.in(0);
    const int64_t size = positive_attribute(t, "local_size");
    if (size % 2 == 0)
        t.fail("needs an odd local_size");
    if (t.text("norm_region") == "ACROSS_CHANNELS")
        return t.give(
            t.apply(LRN, {x},
                    {{"size", size}, {"alpha", t.real("alpha")}, {"beta", t.real("beta")}, {"bias", t.real("k")}}));
    if (t.text("norm_region") != "WITHIN_CHANNEL")
        t.lack(cat("in the region ", quote(t.text("norm_region"))));
    const Local mean =
        t.apply(AveragePool, {t.apply(Mul, {x, x})},
                {{"kernel_shape", Sizes(2, size)}, {"pads", Sizes(4, size / 2)}, {"count_include_pad", true}});
    const Local base = t.apply(Add, {t.apply(Mul, {mean, t.scalar_like(t.real("alpha"), x)}), t.scalar_like(1, x)});
    t.give(t.apply(Mul, {x, t.apply(Pow, {base, t.scalar_like(-t.real("beta"), x)})}));
}

void mean_variance(Translation& t) {
    const Local x = t.in(0);
    const Sizes axes = axes_from(t, x, t.flag("across_channels") ? 1 : 2);
    const Local centred = t.apply(Sub, {x, reduced(t, ReduceMean, x, axes, true)});
    if (!t.flag("normalize_variance"))
        return t.give(centred);
    const Local deviation = t.apply(Sqrt, {reduced(t, ReduceMean, t.apply(Mul, {centred, centred}), axes, true)});
    t.give(t.apply(Div, {centred, t.apply(Add, {deviation, t.scalar_like(t.real("eps"), x)})}));
}

void recurrent(Translation& t) {
    const bool is_lstm = t.code() == LSTM;
    if (t.input_count() != (is_lstm ? 5 : 7) || t.flag("expose_hidden"))
        t.lack("with a static input or an exposed state");
    const Dims shape = t.shape(t.in(0));
    const int64_t hidden = positive_attribute(t, "num_output");
    const int64_t rows = is_lstm ? 4 * hidden : hidden;
    const Expr inputs = shape.slice(2).product();
    const Local bias = weight_at(t, 3, {rows});
    const Local states = t.apply(t.code(),
                                 {reshaped(t, t.in(0), {shape[0], shape[1], inputs}),
                                  unsqueezed(t, weight_at(t, 2, {rows, inputs}), {0}),
                                  unsqueezed(t, weight_at(t, 4, {rows, hidden}), {0}),
                                  unsqueezed(t, t.adapt(Concat, {bias, bias}, {{"axis", 0}}), {0})},
                                 {{"hidden_size", hidden}});
    Local result = squeezed(t, states, {1});
    if (!is_lstm) {
        const Local product = t.apply(MatMul, {result, permuted(t, weight_at(t, 5, {hidden, hidden}), {1, 0})});
        result = t.apply(Tanh, {t.apply(Add, {product, weight_at(t, 6, {hidden})})});
    }
    t.give(result);
    t.withhold_values("with markers that reset its state");
}

/// Scores as [before, classes, after], and whole labels as [before, after].
std::pair<Local, Local> scores_and_labels(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const int64_t axis = t.axis(t.in(0), t.integer("axis"));
    const Expr before = shape.slice(0, axis).product();
    const Expr after = shape.slice(axis + 1).product();
    t.need_shape(1, shape.slice(0, axis) + shape.slice(axis + 1));
    return {reshaped(t, t.in(0), {before, shape[axis], after}),
            reshaped(t, converted(t, t.in(1), DType::Int64), {before, after})};
}

void softmax_loss(Translation& t) {
    const auto [scores, labels] = scores_and_labels(t);
    std::string over = t.text("normalization");
    if (!t.is_set("normalization") && t.integer("normalize", 1) == 0)
        over = "BATCH_SIZE";
    Arguments arguments = {{"reduction", std::string(over == "VALID" ? "mean" : "sum")}};
    if (t.is_set("ignore_label"))
        arguments.emplace_back("ignore_index", t.integer("ignore_label"));
    Local loss = t.apply(SoftmaxCrossEntropyLoss, {scores, labels}, arguments);
    if (over == "FULL" || over == "BATCH_SIZE") {
        const Expr count = over == "FULL" ? t.shape(labels).product() : t.shape(labels)[0];
        loss = t.adapt(Div, {loss, converted(t, t.size(count), t.dtype(scores))});
    }
    t.give(loss);
    if (t.output_count() > 1)
        t.give(1, t.apply(Softmax, {t.in(0)}, {{"axis", t.integer("axis")}}));
}

void accuracy(Translation& t) {
    const auto [scores, labels] = scores_and_labels(t);
    const DType dtype = t.dtype(scores);
    const Local own = t.apply(GatherElements, {scores, unsqueezed(t, labels, {1})}, {{"axis", 1}});
    const Local place =
        reduced(t, ReduceSum, converted(t, t.apply(GreaterOrEqual, {scores, own}), dtype), {1}, false);
    const Local hits = t.apply(LessOrEqual, {place, t.scalar(double(t.integer("top_k")), dtype)});
    t.give(reduced(t, ReduceMean, converted(t, hits, dtype), {0, 1}, false));
    if (t.output_count() > 1)
        t.give(1, t.stand_in(dtype, Dims{t.shape(scores)[1]}));
    if (t.is_set("ignore_label"))
        t.withhold_values("with a label to ignore");
}

void euclidean_loss(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    t.need_shape(1, shape);
    const Local error = t.apply(Sub, {t.in(0), reshaped(t, t.in(1), shape)});
    const Local sum = reduced(t, ReduceSumSquare, error, axes_from(t, error), false);
    t.give(t.adapt(Div, {sum, converted(t, t.size(shape[0] * 2), t.dtype(error))}));
}

void other_loss(Translation& t) {
    t.give(t.opaque(DType::Float32, Dims()));
}

} // namespace

OperatorRows learning_operators() {
    const std::vector<Slot> weighted = {"x", "weight", optional_slot("bias")};
    const std::vector<Slot> labelled = {"x", "labels"};
    const AttrSchema outputs = required(int_attribute("num_output"));
    const AttrSchema bias = bool_attribute("bias_term", true);
    const AttrSchema axis = int_attribute("axis", 1);
    const std::vector<AttrSchema> window = {outputs,
                                            bias,
                                            ints_attribute("kernel_size"),
                                            ints_attribute("stride"),
                                            ints_attribute("pad"),
                                            ints_attribute("dilation"),
                                            int_attribute("group", 1),
                                            axis,
                                            int_attribute("kernel_h"),
                                            int_attribute("kernel_w"),
                                            int_attribute("stride_h"),
                                            int_attribute("stride_w"),
                                            int_attribute("pad_h"),
                                            int_attribute("pad_w")};
    const std::vector<AttrSchema> cell = {outputs, bool_attribute("expose_hidden", false)};
    return {
        {{"Convolution", "DepthwiseConvolution", "ConvolutionDepthwise"}, Conv, convolution, weighted, window},
        {{"Deconvolution"}, ConvTranspose, convolution, weighted, window},
        {{"InnerProduct"},
         Gemm,
         inner_product,
         weighted,
         {outputs, bias, axis, bool_attribute("transpose", false)}},
        {{"Embed"},
         Gather,
         embed,
         {"indices", "weight", optional_slot("bias")},
         {outputs, required(int_attribute("input_dim")), bias}},
        {{"BatchNorm"},
         BatchNormalization,
         batch_norm,
         {"x", "mean", "var", "factor"},
         {float_attribute("eps", 1e-5), bool_attribute("use_global_stats"),
          float_attribute("moving_average_fraction", 0.999)}},
        {{"BN"},
         BatchNormalization,
         folded_norm,
         {"x", optional_slot("scale"), optional_slot("shift")},
         {enum_attribute("bn_mode", "LEARN")}},
        {{"Scale"},
         Mul,
         scale,
         {"x", "scale", optional_slot("bias")},
         {axis, int_attribute("num_axes", 1), bool_attribute("bias_term", false)}},
        {{"Bias"}, Add, scale, {"x", "bias"}, {axis, int_attribute("num_axes", 1)}},
        {{"PReLU"}, PRelu, prelu, {"x", "slope"}, {bool_attribute("channel_shared", false)}},
        {{"Normalize"},
         LpNormalization,
         normalize,
         {"x", "scale"},
         {bool_attribute("across_spatial", true), bool_attribute("channel_shared", true),
          float_attribute("eps", 1e-10)}},
        {{"LRN"},
         LRN,
         local_response,
         {"x"},
         {int_attribute("local_size", 5), float_attribute("alpha", 1), float_attribute("beta", 0.75),
          float_attribute("k", 1), enum_attribute("norm_region", "ACROSS_CHANNELS")}},
        {{"MVN"},
         MeanVarianceNormalization,
         mean_variance,
         {"x"},
         {bool_attribute("normalize_variance", true), bool_attribute("across_channels", false),
          float_attribute("eps", 1e-9)}},
        {{"LSTM"}, LSTM, recurrent, {"x", "continues", "weight", "bias", "recurrence"}, cell},
        {{"RNN"},
         RNN,
         recurrent,
         {"x", "continues", "weight", "bias", "recurrence", "output_weight", "output_bias"},
         cell},
        {{"SoftmaxWithLoss"},
         SoftmaxCrossEntropyLoss,
         softmax_loss,
         labelled,
         {axis, int_attribute("ignore_label"), enum_attribute("normalization", "VALID"),
          bool_attribute("normalize")}},
        {{"Accuracy"},
         Custom,
         accuracy,
         labelled,
         {int_attribute("top_k", 1), axis, int_attribute("ignore_label")},
         OpFamily::Reduction},
        {{"EuclideanLoss"}, Custom, euclidean_loss, labelled, {}, OpFamily::Reduction},
        {{"SigmoidCrossEntropyLoss", "HingeLoss", "InfogainLoss", "ContrastiveLoss", "MultinomialLogisticLoss",
          "MultiBoxLoss", "SmoothL1Loss"},
         Custom,
         other_loss,
         {variadic_slot("inputs")},
         {},
         OpFamily::Reduction},
    };
}

} // namespace nodeglass::caffe
