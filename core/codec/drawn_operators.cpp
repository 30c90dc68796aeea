// What the nodes of a drawing compute, as far as their names and shapes tell. None gives values.
#include "core/base/text.h"
#include "core/codec/drawn_graphs.h"
#include "core/meaning/compounds.h"
#include "core/meaning/rearranged.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

constexpr const char* kSourceRow = "(source)";
constexpr const char* kOfDrawing = "of a drawing, which lacks its values and settings";

/// A node of a drawing, with the type that it states for its first result.
class Drawn {
public:
    explicit Drawn(Translation& of_t) : t(of_t), operands(t.inputs()), shape(declared_shape(t)) {
        std::erase(operands, Local::None);
        if (const ValueData* result = t.output_value(0))
            dtype = result->type().dtype;
        if (!shape || operands.empty())
            throw NotKnown();
        t.withhold_values(kOfDrawing);
    }

    std::optional<Dims> shape_of(size_t place) const {
        return place < operands.size() ? t.fact(operands[place]).shape : std::nullopt;
    }

    /// Edges may come in any order and constants may have none, so an operand is made to fit.
    Local operand(size_t place, const Dims& wanted, DType wanted_dtype) const {
        if (place >= operands.size())
            return t.stand_in(wanted_dtype, wanted);
        if (shape_of(place) == wanted)
            return wanted_dtype == DType::Unknown ? operands[place] : converted(t, operands[place], wanted_dtype);
        return rearranged(t, {operands[place]}, wanted, wanted_dtype);
    }
    Local operand(size_t place, const Dims& wanted) const { return operand(place, wanted, dtype); }

    /// Further results, such as the statistics of a norm, cost nothing.
    void give(Local result) const {
        t.give(t.fact(result).shape == shape ? result : rearranged(t, {result}, shape, DType::Unknown));
        for (size_t port = 1; port < t.output_count(); ++port)
            if (const ValueData* other = t.output_value(port))
                t.give(port, t.stand_in(other->type().dtype, declared_shape(t, port)));
    }

    Translation& t;
    Locals operands;
    std::optional<Dims> shape;
    DType dtype = DType::Unknown;
};

void drawn_types(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        if (const ValueData* result = t.output_value(port))
            t.give(port, t.opaque(result->type().dtype, declared_shape(t, port), kOfDrawing));
}

/// A scalar is a constant. Any other source may be data, which must not be folded away as a constant would be.
void drawn_source(Translation& t) {
    if (t.output_count() != 1 || declared_shape(t) != Dims())
        return drawn_types(t);
    t.give(t.stand_in(t.output_value(0)->type().dtype, Dims()));
    t.withhold_values(kOfDrawing);
}

void drawn_move(Translation& t) {
    const Drawn node(t);
    for (size_t port = 0; port < t.output_count(); ++port)
        if (const ValueData* result = t.output_value(port))
            t.give(port, rearranged(t, node.operands, declared_shape(t, port), result->type().dtype));
}

void drawn_unary(Translation& t) {
    const Drawn node(t);
    node.give(t.apply(t.code(), {node.operand(0, *node.shape)}));
}

void drawn_binary(Translation& t) {
    const Drawn node(t);
    Local result = t.apply(t.code(), {node.operand(0, *node.shape), node.operand(1, *node.shape)});
    for (size_t place = 2; place < node.operands.size(); ++place)
        result = t.apply(t.code(), {result, node.operand(place, *node.shape)});
    node.give(result);
}

/// XLA's operators of logic also work on the bits of integers.
void drawn_logic(Translation& t) {
    const Drawn node(t);
    const Locals truths = {node.operand(0, *node.shape, DType::Bool), node.operand(1, *node.shape, DType::Bool)};
    const Local result = t.apply(t.code() == OpCode::BitShift ? OpCode::And : t.code(), truths);
    node.give(node.dtype == DType::Unknown ? result : converted(t, result, node.dtype));
}

void drawn_comparison(Translation& t) {
    const Drawn node(t);
    const DType compared = t.fact(node.operands[0]).dtype;
    const Local truths =
        t.apply(OpCode::Equal, {node.operand(0, *node.shape, compared), node.operand(1, *node.shape, compared)});
    node.give(node.dtype == DType::Unknown ? truths : converted(t, truths, node.dtype));
}

void drawn_selection(Translation& t) {
    const Drawn node(t);
    node.give(t.apply(OpCode::Where, {node.operand(0, *node.shape, DType::Bool), node.operand(1, *node.shape),
                                      node.operand(2, *node.shape)}));
}

/// The operand with the most axes is the data, and not a start or a list of axes.
void drawn_reduction(Translation& t) {
    const Drawn node(t);
    size_t data = 0;
    for (size_t place = 1; place < node.operands.size(); ++place)
        if (node.shape_of(place).value_or(Dims()).size() > node.shape_of(data).value_or(Dims()).size())
            data = place;
    if (!node.shape_of(data) || node.shape_of(data)->product() == 1)
        throw NotKnown();
    const OpCode code =
        t.op().family() == OpFamily::Reduction && t.code() != OpCode::Custom ? t.code() : OpCode::ReduceSum;
    node.give(t.apply(code, {node.operand(data, *node.shape_of(data))}));
}

/// Its window is known only if it leaves one position.
void drawn_adaptive_pool(Translation& t) {
    const Drawn node(t);
    const std::optional<Dims> image = node.shape_of(0);
    if (!image || image->rank() < 3 || node.shape->slice(2).product() != 1)
        return drawn_types(t);
    node.give(t.apply(t.code(), {node.operand(0, *image)}));
}

void drawn_norm(Translation& t) {
    const Drawn node(t);
    const bool is_of_last_axis = t.code() == OpCode::LayerNormalization || t.code() == OpCode::RMSNormalization;
    if (node.shape->rank() < (is_of_last_axis ? 1 : 2))
        throw NotKnown();
    const Local each = t.stand_in(node.dtype, Dims{(*node.shape)[is_of_last_axis ? -1 : 1]});
    Locals operands = {node.operand(0, *node.shape), each};
    if (!is_of_last_axis)
        operands.resize(t.code() == OpCode::BatchNormalization ? 5 : 3, each);
    Arguments arguments;
    if (t.code() == OpCode::GroupNormalization)
        arguments.emplace_back("num_groups", 1);
    node.give(t.apply(t.code(), operands, arguments));
}

/// The length of a product's sums. Its result has the batch axes, then the other axes of one factor, then those of
/// the other. Unknown unless all ways to read the shapes so agree.
Expr summed_length(const Dims& a, const Dims& b, const Dims& result) {
    constexpr int64_t kMostAxes = 32;
    if (a.rank() > kMostAxes || !a.numbers() || !b.numbers() || !result.numbers() || result.product() == 0)
        return {};
    std::set<int64_t> lengths;
    for (const auto& [left, right] : {std::pair(&a, &b), std::pair(&b, &a)}) {
        for (int64_t summed = 1; summed <= std::min(a.rank(), b.rank()); ++summed) {
            const int64_t batch = a.rank() + b.rank() - result.rank() - 2 * summed;
            const int64_t middle = left->rank() - summed;
            if (batch < 0 || batch > middle || middle > result.rank())
                continue;
            const Expr rows = result.slice(0, middle).product();
            const Expr columns = result.slice(0, batch).product() * result.slice(middle).product();
            const std::optional<int64_t> length = floor_div(left->product(), rows).number();
            if (length && left->product() == rows * *length && right->product() == columns * *length)
                lengths.insert(*length);
        }
    }
    return lengths.size() == 1 ? Expr(*lengths.begin()) : Expr();
}

void give_drawn_product(const Drawn& node, size_t first, const Expr& length) {
    const Dims result = node.shape->empty() ? Dims{1} : *node.shape;
    const Local rows = node.operand(first, result.with(-1, length));
    node.give(node.t.apply(OpCode::MatMul, {rows, node.operand(first + 1, {length, result[-1]})}));
}

/// `kFirst` operands, a bias, come before its factors.
template <size_t kFirst>
void drawn_product(Translation& t) {
    const Drawn node(t);
    const std::optional<Dims> a = node.shape_of(kFirst);
    const std::optional<Dims> b = node.shape_of(kFirst + 1);
    give_drawn_product(node, kFirst, a && b ? summed_length(*a, *b, *node.shape) : Expr());
}

void drawn_linear(Translation& t) {
    const Drawn node(t);
    const std::optional<Dims> x = node.shape_of(0);
    const bool keeps_rows = x && !x->empty() && x->rank() == node.shape->rank() &&
                            x->slice(0, -1).text() == node.shape->slice(0, -1).text();
    give_drawn_product(node, 0, keeps_rows ? (*x)[-1] : Expr());
}

/// Whether the shapes are those of a convolution with channels first, and of no other.
bool has_plain_filter(const Dims& x, const Dims& filter, const Dims& result) {
    if (!x.slice(1).numbers() || !filter.numbers() || !result.slice(1).numbers() || x.rank() != result.rank() ||
        filter.rank() != result.rank())
        return false;
    const int64_t channels = *filter[1].number();
    const bool fits_channels_last = filter[-2] == x[-1] && filter[-1] == result[-1];
    const bool grows = !is_at_most(result.slice(2).product(), x.slice(2).product());
    return filter[0] == result[1] && channels > 0 && *x[1].number() % channels == 0 && !fits_channels_last &&
           !grows;
}

/// Where no edge brings the filter, its size and so the cost are unknown.
void drawn_convolution(Translation& t) {
    const Drawn node(t);
    const Dims& result = *node.shape;
    if (result.rank() < 3)
        throw NotKnown();
    const std::optional<Dims> x = node.shape_of(0);
    const std::optional<Dims> filter = node.shape_of(1);
    if (t.code() != OpCode::Conv || !x || !filter || !has_plain_filter(*x, *filter, result)) {
        const Dims open(result.size());
        const Dims image = x && x->rank() == result.rank() ? *x : open;
        return node.give(t.apply(t.code(), {node.operand(0, image), t.stand_in(node.dtype, open)}));
    }
    Dims image = result.with(1, (*x)[1]);
    for (int64_t axis = 2; axis < image.rank(); ++axis)
        image[axis] = result[axis] + (*filter)[axis] - 1;
    node.give(t.apply(OpCode::Conv, {node.operand(0, image), node.operand(1, *filter)},
                      {{"group", *(*x)[1].number() / *(*filter)[1].number()}}));
}

OperatorRow drawn_row(std::vector<const char*> types, OpCode code, void (*meaning)(Translation&),
                      OpFamily family = OpFamily::Other) {
    Slot any = variadic_slot("inputs");
    any.is_optional = true;
    return {.types = std::move(types), .code = code, .meaning = meaning, .inputs = {any}, .family = family};
}

/// "torch.ops.aten.max_pool2d.default" is "maxpool": the last part that is no overload, without signs and axes.
std::string plain_spelling(std::string_view type) {
    static const std::set<std::string_view> overloads = {
        "default", "Tensor", "Scalar", "int", "dim", "out", "self", "dims", "vec", "dtype", "dim_IntList"};
    std::vector<std::string_view> parts = split(type.substr(type.rfind(':') + 1), '.');
    if (parts.size() > 1 && overloads.contains(parts.back()))
        parts.pop_back();
    std::string plain = lowercase(parts.empty() ? "" : parts.back());
    std::erase_if(plain, [](char c) { return c == '_' || c == '-'; });
    for (const std::string_view axes : {"1d", "2d", "3d", "v2", "v3"})
        if (const size_t at = plain.find(axes); at != std::string::npos)
            plain.erase(at, axes.size());
    return plain;
}

} // namespace

OperatorRows drawn_operators() {
    using enum OpCode;
    OperatorRows rows = {
        drawn_row({kSourceRow}, Custom, drawn_source, OpFamily::Data),
        drawn_row({"conv", "convolution", "depthwiseconv", "depthwiseconvnative"}, Conv, drawn_convolution),
        drawn_row({"convtranspose", "transposeconv", "deconvolution"}, ConvTranspose, drawn_convolution),
        drawn_row({"linear", "lazylinear", "dense", "fullyconnected"}, Gemm, drawn_linear),
        drawn_row({"matmul", "mm", "bmm", "batchmatmul", "dot", "dotgeneral"}, MatMul, drawn_product<0>),
        drawn_row({"gemm"}, Gemm, drawn_product<0>),
        drawn_row({"addmm"}, Gemm, drawn_product<1>),
        drawn_row({"batchnorm", "batchnormalization", "fusedbatchnorm", "batchnorminference", "batchnormtraining",
                   "nativebatchnormlegitnotraining"},
                  BatchNormalization, drawn_norm),
        drawn_row({"layernorm", "layernormalization", "nativelayernorm"}, LayerNormalization, drawn_norm),
        drawn_row({"rmsnorm", "rmsnormalization"}, RMSNormalization, drawn_norm),
        drawn_row({"groupnorm", "groupnormalization"}, GroupNormalization, drawn_norm),
        drawn_row({"instancenorm", "instancenormalization"}, InstanceNormalization, drawn_norm),
        drawn_row({"adaptiveavgpool", "globalaveragepool"}, GlobalAveragePool, drawn_adaptive_pool),
        drawn_row({"adaptivemaxpool", "globalmaxpool"}, GlobalMaxPool, drawn_adaptive_pool),
        drawn_row({"maxpool", "maxpooling"}, MaxPool, drawn_types),
        drawn_row({"avgpool", "averagepool", "averagepooling"}, AveragePool, drawn_types),
        drawn_row({"resize", "upsample", "upsampling", "interpolate"}, Resize, drawn_types),
        drawn_row({"reducewindow"}, Custom, drawn_types, OpFamily::Pooling),
        drawn_row({"allreduce", "reducescatter"}, Custom, drawn_types),
        drawn_row({"customcall"}, Custom, drawn_types),
        drawn_row({"call", "fusion", "while", "conditional"}, Custom, drawn_types, OpFamily::Control),
        drawn_row({"sort", "selectandscatter", "rng", "rngbitgenerator", "batchnormgrad"}, Custom, drawn_types),
        drawn_row({"and"}, And, drawn_logic),
        drawn_row({"or"}, Or, drawn_logic),
        drawn_row({"xor"}, Xor, drawn_logic),
        drawn_row({"shiftleft", "shiftrightlogical", "shiftrightarithmetic"}, BitShift, drawn_logic),
        drawn_row({"cumsum"}, CumSum, drawn_types),
        drawn_row({"tuple", "allgather", "alltoall"}, Custom, drawn_types, OpFamily::Data),
        drawn_row({"lstm"}, LSTM, drawn_types),
        drawn_row({"gru"}, GRU, drawn_types),
        drawn_row({"multiheadattention", "scaleddotproductattention"}, Attention, drawn_types),
        drawn_row({"reduce"}, Custom, drawn_reduction, OpFamily::Reduction),
        drawn_row({"sum", "reducesum"}, ReduceSum, drawn_reduction),
        drawn_row({"mean", "reducemean", "globalaveragepooling"}, ReduceMean, drawn_reduction),
        drawn_row({"amax", "reducemax", "globalmaxpooling"}, ReduceMax, drawn_reduction),
        drawn_row({"compare", "eq", "ne", "lt", "le", "gt", "ge", "equal", "notequal", "less", "greater"}, Custom,
                  drawn_comparison, OpFamily::Math),
        drawn_row({"where", "maskedfill", "selectn"}, Where, drawn_selection),
        // XLA's chooses between two operands, and PyTorch's takes a slice.
        drawn_row(
            {"select"}, Custom, [](Translation& t) { t.input_count() == 3 ? drawn_selection(t) : drawn_move(t); },
            OpFamily::Data),
    };

    using Spellings = std::initializer_list<std::pair<OpCode, std::vector<const char*>>>;
    for (const auto& [code, types] : Spellings{{Relu, {"relu"}},
                                               {Clip, {"relu6", "clip", "clamp", "hardtanh"}},
                                               {LeakyRelu, {"leakyrelu"}},
                                               {Elu, {"elu"}},
                                               {Gelu, {"gelu"}},
                                               {Sigmoid, {"sigmoid", "logistic"}},
                                               {Swish, {"silu", "swish"}},
                                               {HardSigmoid, {"hardsigmoid"}},
                                               {HardSwish, {"hardswish"}},
                                               {Mish, {"mish"}},
                                               {Softplus, {"softplus"}},
                                               {Softmax, {"softmax"}},
                                               {LogSoftmax, {"logsoftmax"}},
                                               {Tanh, {"tanh"}},
                                               {Exp, {"exp", "exponential", "expm1", "exponentialminusone"}},
                                               {Log, {"log", "log1p", "logplusone"}},
                                               {Sqrt, {"sqrt", "rsqrt"}},
                                               {Erf, {"erf"}},
                                               {Sin, {"sin", "sine"}},
                                               {Cos, {"cos", "cosine"}},
                                               {Neg, {"neg", "negate"}},
                                               {Floor, {"floor"}},
                                               {Sign, {"sign"}},
                                               {Abs, {"abs"}}})
        rows.push_back(drawn_row(types, code, drawn_unary));
    for (const auto& [code, types] : Spellings{{Add, {"add", "iadd", "radd", "addany", "biasadd"}},
                                               {Sub, {"sub", "rsub", "subtract"}},
                                               {Mul, {"mul", "rmul", "multiply"}},
                                               {Div, {"div", "divide", "truediv", "realdiv"}},
                                               {Pow, {"pow", "power"}},
                                               {Max, {"maximum"}},
                                               {Min, {"minimum"}}})
        rows.push_back(drawn_row(types, code, drawn_binary));
    for (const auto& [code, types] :
         Spellings{{Reshape, {"reshape", "view", "viewcopy", "unsafeview", "bitcast"}},
                   {Flatten, {"flatten"}},
                   {Squeeze, {"squeeze"}},
                   {Unsqueeze, {"unsqueeze", "expanddims"}},
                   {Transpose, {"transpose", "permute", "permutecopy", "t"}},
                   {Expand, {"expand", "broadcast", "broadcastindim"}},
                   {Tile, {"tile", "repeat"}},
                   {Concat, {"concat", "cat", "concatenate", "stack"}},
                   {Split, {"split", "chunk", "splitwithsizes"}},
                   {Slice, {"slice", "stridedslice", "reverse", "dynamicslice", "getitem"}},
                   {Pad, {"pad", "zeropadding"}},
                   {Gather, {"gather", "embedding"}},
                   {ScatterND, {"scatter", "scatteradd", "dynamicupdateslice"}},
                   {Cast, {"cast", "convert", "convertelementtype", "to", "tocopy", "rescale"}},
                   {Identity,
                    {"identity", "copy", "clone", "contiguous", "detach", "dropout", "gettupleelement", "root",
                     "outputtensor", "hiddentensor", "parameter"}}})
        rows.push_back(drawn_row(types, code, drawn_move));
    return rows;
}

OperatorPtr DrawnOperators::named(const std::string& type, bool is_of_network, bool is_source) {
    std::string row = is_source ? kSourceRow : plain_spelling(type);
    if (!is_of_network || !schemas_of(dialect_of(state_.model)).contains(row))
        row.clear();
    OperatorPtr& op = operators_[{type, row}];
    if (!op) {
        Operator spelled = *state_.operator_named(row);
        spelled.type = type;
        op = std::make_shared<const Operator>(std::move(spelled));
    }
    return op;
}

} // namespace nodeglass
