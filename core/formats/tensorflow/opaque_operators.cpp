// Operators of which we know only the types: those of sound, pictures, texts, chance, sparse tensors and training.
#include "core/formats/tensorflow/meanings.h"
#include "core/meaning/rearranged.h"

#include <algorithm>
#include <set>

namespace nodeglass::tensorflow {
namespace {

/// Unknown for what is not a positive number.
Expr count_in(const Translation& t, const char* attribute) {
    return t.integer(attribute) > 0 ? Expr(t.integer(attribute)) : Expr();
}

void decode_wav(Translation& t) {
    t.give({t.opaque(DType::Float32, Dims{count_in(t, "desired_samples"), count_in(t, "desired_channels")}),
            t.opaque(DType::Int32, Dims())});
}

void cepstrum(Translation& t) {
    t.give(t.opaque(DType::Float32, shape_of_rank(t, t.in(0), 3).with(2, t.integer("dct_coefficient_count", 13))));
}

void decode_picture(Translation& t) {
    const DType dtype = t.is_set("dtype") ? t.dtype("dtype") : DType::UInt8;
    t.give(t.opaque(dtype, Dims{Expr(), Expr(), count_in(t, "channels")}));
}

void random_numbers(Translation& t) {
    const bool is_whole = t.op().type == "RandomUniformInt";
    const DType dtype = t.dtype(is_whole ? "Tout" : "dtype");
    t.give(t.opaque(dtype == DType::Unknown ? DType::Float32 : dtype, t.elements(t.in(0))));
}

/// What only keeps the books of training does no arithmetic, so it leaves the cost complete.
Local without_arithmetic(Translation& t, DType dtype, std::optional<Dims> shape) {
    t.withhold_values("outside TensorFlow");
    return t.stand_in(dtype, std::move(shape));
}

template <DType kDtype>
void scalar_of(Translation& t) {
    t.give(without_arithmetic(t, kDtype, Dims()));
}

template <DType kDtype>
void for_each_element(Translation& t) {
    t.give(t.opaque(kDtype, t.fact(t.in(0)).shape));
}

template <size_t kPort>
void like_operand(Translation& t) {
    t.give(opaque_like(t, t.in(kPort)));
}

/// A gradient whose shape is an operand, and whose dtype is that of the last.
template <size_t kPort>
void shaped_by_operand(Translation& t) {
    t.give(t.opaque(t.fact(t.in(t.input_count() - 1)).dtype, t.elements(t.in(kPort))));
}

/// Each element of the filter is a sum over all positions of the gradient.
void filter_gradient(Translation& t) {
    const Dims filter = t.elements(t.in(1));
    const Dims gradient = shape_of_rank(t, t.in(2), 4);
    const Expr positions =
        t.text("data_format") == "NCHW" ? gradient.with(1, 1).product() : gradient.with(3, 1).product();
    const DType dtype = t.fact(t.in(2)).dtype;
    const Local windows = rearranged(t, {t.in(0)}, Dims{filter.slice(0, -1).product(), positions}, dtype);
    const Local rows = rearranged(t, {t.in(2)}, Dims{positions, filter[-1]}, dtype);
    t.give(rearranged(t, {t.apply(OpCode::MatMul, {windows, rows})}, filter, dtype));
    t.withhold_values("in training");
}

void restore(Translation& t) {
    const std::vector<std::string> dtypes = t.texts("dtypes");
    for (size_t port = 0; port < dtypes.size(); ++port)
        t.give(port, without_arithmetic(t, dtype_named(dtypes[port]), std::nullopt));
}

/// A scalar joins each element of the others.
void join_texts(Translation& t) {
    Dims shape;
    for (const Local part : t.inputs())
        if (t.rank(part) > 0)
            shape = t.shape(part);
    t.give(without_arithmetic(t, DType::String, shape));
}

void look_up(Translation& t) {
    const std::optional<Dims> keys = t.fact(t.in(1)).shape;
    t.give(t.opaque(t.dtype("Tout"), keys && t.fact(t.in(2)).shape == Dims() ? keys : std::nullopt));
}

void difference_of_lists(Translation& t) {
    const Dims shape{t.invent("kept", 0, shape_of_rank(t, t.in(0), 1)[0])};
    t.give({t.opaque(t.fact(t.in(0)).dtype, shape),
            t.opaque(t.is_set("out_idx") ? t.dtype("out_idx") : DType::Int32, shape)});
}

void reshape_sparse(Translation& t) {
    const Expr rank = shape_of_rank(t, t.in(2), 1)[0];
    t.give(
        {t.opaque(DType::Int64, Dims{shape_of_rank(t, t.in(0), 2)[0], rank}), t.opaque(DType::Int64, Dims{rank})});
}

void reorder_sparse(Translation& t) {
    t.give({opaque_like(t, t.in(0)), opaque_like(t, t.in(1))});
}

void combine_segments(Translation& t) {
    t.give(t.opaque(t.fact(t.in(0)).dtype, t.shape(t.in(0)).with(0, t.invent("segments", 0, {}))));
}

void suppress(Translation& t) {
    const Expr most = size_in(t, 2);
    const Dims shape{t.flag("pad_to_max_output_size") ? most : t.invent("boxes", 0, most)};
    Locals results{t.opaque(DType::Int32, shape), t.opaque(DType::Int32, Dims())};
    if (t.op().type.ends_with("V5"))
        results.insert(results.begin() + 1, t.opaque(t.fact(t.in(1)).dtype, shape));
    t.give(results);
}

void crop_and_resize(Translation& t) {
    t.give(t.opaque(DType::Float32, Dims{shape_of_rank(t, t.in(1), 2)[0]} + t.elements(t.in(3)) +
                                        Dims{shape_of_rank(t, t.in(0), 4)[3]}));
}

void key_and_counter(Translation& t) {
    t.give({without_arithmetic(t, DType::UInt64, Dims{1}), without_arithmetic(t, DType::UInt64, Dims{2})});
}

void transform_images(Translation& t) {
    const Dims images = shape_of_rank(t, t.in(0), 4);
    t.give(t.opaque(t.fact(t.in(0)).dtype, Dims{images[0]} + t.elements(t.in(2)) + Dims{images[3]}));
}

/// Its operands are lists of places, and then as many lists of rows to put there.
void stitch(Translation& t) {
    const Local rows = t.in(t.input_count() / 2);
    t.give(t.opaque(t.fact(rows).dtype, Dims{Expr()} + t.shape(rows).slice(t.rank(t.in(0)))));
}

/// Keras saves these beside each LSTM and GRU, for a GPU. A GRU has no cell.
void recur_on_gpu(Translation& t) {
    const Dims x = shape_of_rank(t, t.in(0), 3);
    const Expr width = shape_of_rank(t, t.in(1), 3)[2] * (t.text("direction") == "bidirectional" ? 2 : 1);
    const DType dtype = t.fact(t.in(0)).dtype;
    const bool has_cell = !t.is_set("rnn_mode") || t.text("rnn_mode") == "lstm";
    t.give({t.opaque(dtype, x.with(2, width)), opaque_like(t, t.in(1)),
            has_cell ? opaque_like(t, t.in(2)) : t.opaque(dtype, Dims()), t.opaque(dtype, std::nullopt),
            t.opaque(DType::Int8, std::nullopt)});
}

/// Each result is like one operand, from `kFirst` on.
template <size_t kFirst>
void like_each_operand(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, opaque_like(t, t.in(kFirst + port)));
}

void transform_signal(Translation& t) {
    const bool is_inverse = t.op().type == "IRFFT";
    const DType given = t.dtype(t.in(0));
    const bool is_wide = given == DType::Float64 || given == DType::Complex128;
    const DType real = is_wide ? DType::Float64 : DType::Float32;
    const DType complex = is_wide ? DType::Complex128 : DType::Complex64;
    const Expr length = is_inverse ? size_in(t, 1) : floor_div(size_in(t, 1), 2) + 1;
    t.give(t.opaque(is_inverse ? real : complex, t.shape(t.in(0)).with(-1, length)));
}

void part_of_complex(Translation& t) {
    const bool is_wide = t.dtype(t.in(0)) == DType::Complex128;
    t.give(t.opaque(is_wide ? DType::Float64 : DType::Float32, t.fact(t.in(0)).shape));
}

OperatorRow typed(std::vector<const char*> types, void (*meaning)(Translation&),
                  OpFamily family = OpFamily::Other) {
    return uncoded(std::move(types), family, meaning, {any_operands()});
}

} // namespace

OperatorRows opaque_operators() {
    return {
        typed({"DecodeWav"}, decode_wav),
        typed({"Mfcc"}, cepstrum),
        typed({"DecodeJpeg", "DecodePng"}, decode_picture),
        typed({"RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal",
               "StatelessRandomUniformV2", "StatelessRandomNormalV2"},
              random_numbers, OpFamily::Constant),
        typed({"ScalarSummary", "HistogramSummary", "ImageSummary", "MergeSummary", "ShardedFilename",
               "ShardedFilespec"},
              scalar_of<DType::String>),
        typed({"IsVariableInitialized", "VarIsInitializedOp"}, scalar_of<DType::Bool>),
        typed({"StringToHashBucketFast", "StringToHashBucket", "StringToHashBucketStrong"},
              for_each_element<DType::Int64>),
        typed({"AsString", "StringLower", "StaticRegexReplace"}, for_each_element<DType::String>),
        typed({"StaticRegexFullMatch"}, for_each_element<DType::Bool>),
        typed({"Bucketize"}, for_each_element<DType::Int32>),
        typed({"StringJoin"}, join_texts),
        typed({"RestoreV2"}, restore),
        typed({"LookupTableFindV2"}, look_up),
        typed({"ListDiff"}, difference_of_lists, OpFamily::Data),
        typed({"SparseReshape"}, reshape_sparse, OpFamily::Shape),
        typed({"SparseReorder"}, reorder_sparse, OpFamily::Data),
        typed({"SegmentSum", "SegmentMean", "SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"},
              combine_segments, OpFamily::Reduction),
        typed({"NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3", "NonMaxSuppressionV4",
               "NonMaxSuppressionV5"},
              suppress),
        typed({"StatelessRandomGetKeyCounter"}, key_and_counter),
        typed({"ImageProjectiveTransformV2", "ImageProjectiveTransformV3"}, transform_images),
        typed({"DynamicStitch"}, stitch, OpFamily::Data),
        typed({"CudnnRNN", "CudnnRNNV2", "CudnnRNNV3"}, recur_on_gpu, OpFamily::Recurrent),
        typed({"CudnnRNNBackprop", "CudnnRNNBackpropV2", "CudnnRNNBackpropV3"}, like_each_operand<0>,
              OpFamily::Recurrent),
        typed({"InvertPermutation"}, like_operand<0>, OpFamily::Shape),
        typed({"ConcatOffset"}, like_each_operand<1>, OpFamily::Shape),
        typed({"RFFT", "IRFFT"}, transform_signal, OpFamily::Math),
        typed({"ComplexAbs", "Angle"}, part_of_complex, OpFamily::Math),
        typed({"CropAndResize"}, crop_and_resize),
        typed({"SigmoidGrad", "TanhGrad", "SqrtGrad", "RsqrtGrad", "Relu6Grad", "EluGrad", "LeakyReluGrad",
               "MaxPoolGrad", "LRNGrad"},
              like_operand<0>, OpFamily::Math),
        typed({"Conv2DBackpropFilter", "DepthwiseConv2dNativeBackpropFilter"}, filter_gradient,
              OpFamily::Convolution),
        typed({"DepthwiseConv2dNativeBackpropInput", "AvgPoolGrad", "StridedSliceGrad"}, shaped_by_operand<0>),
        {.types = {"AssignAdd", "AssignSub", "ScatterAdd", "ScatterSub", "ScatterUpdate", "ApplyGradientDescent",
                   "ApplyMomentum", "ApplyAdam", "ApplyAdagrad", "ApplyAdadelta", "ApplyRMSProp", "ApplyFtrl",
                   "SparseApplyAdagrad", "SparseApplyFtrl", "SparseApplyMomentum"},
         .meaning = like_operand<0>,
         .inputs = {"variable", variadic_slot("inputs")},
         .has_effect = true},
        {.types = {"ResourceApplyGradientDescent", "ResourceApplyMomentum", "ResourceApplyKerasMomentum",
                   "ResourceApplyAdam", "ResourceApplyAdagrad", "ResourceApplyAdagradV2", "ResourceApplyAdadelta",
                   "ResourceApplyRMSProp", "ResourceApplyFtrl"},
         .meaning = [](Translation& t) { t.opaque(DType::Unknown, std::nullopt); },
         .inputs = {"variable", variadic_slot("inputs")},
         .has_effect = true},
    };
}

bool has_only_types(const std::string& type) {
    static const std::set<std::string> types = [] {
        std::set<std::string> all;
        for (const OperatorRow& row : opaque_operators())
            all.insert(row.types.begin(), row.types.end());
        return all;
    }();
    return types.contains(type);
}

} // namespace nodeglass::tensorflow
