// Arithmetic, comparisons, activations and reductions.
#include "core/base/text.h"
#include "core/formats/tensorflow/meanings.h"
#include "core/meaning/tensorflow_operators.h"

#include <cmath>

namespace nodeglass::tensorflow {
namespace {

template <Local (*kCombine)(Translation&, Local, Local)>
void broadcast(Translation& t) {
    t.broadcasts({BroadcastRule::NumPy});
    t.give(kCombine(t, t.in(0), t.in(1)));
}

template <Local (*kMap)(Translation&, Local)>
void each(Translation& t) {
    t.broadcasts({});
    t.give(kMap(t, t.in(0)));
}

Local squared(Translation& t, Local x) {
    return t.apply(OpCode::Mul, {x, x});
}

Local squared_difference(Translation& t, Local a, Local b) {
    return squared(t, t.apply(OpCode::Sub, {a, b}));
}

Local truncated_remainder(Translation& t, Local a, Local b) {
    return t.apply(OpCode::Mod, {a, b}, {{"fmod", true}});
}

/// 0 wherever `b` is.
template <OpCode kCode>
Local without_nan(Translation& t, Local a, Local b) {
    const Local zero = t.scalar_like(0, b);
    return t.apply(OpCode::Where, {t.apply(OpCode::Equal, {b, zero}), zero, t.apply(kCode, {a, b})});
}

Local complementary_error(Translation& t, Local x) {
    return t.apply(OpCode::Sub, {t.scalar_like(1, x), t.apply(OpCode::Erf, {x})});
}

/// In doubles, so that the 1 does not swallow a small float.
Local logarithm_of_next(Translation& t, Local x) {
    const Local wide = converted(t, x, DType::Float64);
    return in_dtype_of(t, t.apply(OpCode::Log, {t.apply(OpCode::Add, {wide, t.scalar_like(1, wide)})}), x);
}

Local exponential_less_one(Translation& t, Local x) {
    const Local wide = converted(t, x, DType::Float64);
    return in_dtype_of(t, t.apply(OpCode::Sub, {t.apply(OpCode::Exp, {wide}), t.scalar_like(1, wide)}), x);
}

Local is_finite(Translation& t, Local x) {
    return t.apply(OpCode::Not, {t.apply(OpCode::Or, {t.apply(OpCode::IsInf, {x}), t.apply(OpCode::IsNaN, {x})})});
}

Local half_squared_norm(Translation& t, Local x) {
    return t.apply(OpCode::Mul,
                   {reduced(t, OpCode::ReduceSumSquare, x, axes_from(t, x), false), t.scalar_like(0.5, x)});
}

Local relu_gradient(Translation& t, Local gradient, Local x) {
    const Local zero = t.scalar_like(0, x);
    return t.apply(OpCode::Where, {t.apply(OpCode::Greater, {x, zero}), gradient, zero});
}

void clip(Translation& t) {
    if (t.rank(t.in(1)) == 0 && t.rank(t.in(2)) == 0)
        return same_operator(t);
    t.give(t.apply(OpCode::Max, {t.apply(OpCode::Min, {t.in(0), t.in(2)}), t.in(1)}));
}

/// A condition of one axis chooses whole rows.
void select(Translation& t) {
    Local condition = t.in(0);
    if (t.rank(condition) == 1)
        condition = unsqueezed(t, condition, axes_from(t, t.in(1), 1));
    t.give(t.apply(OpCode::Where, {condition, t.in(1), t.in(2)}));
}

void cast(Translation& t) {
    if (t.dtype("DstT") == DType::Unknown)
        t.lack("to this type");
    if (t.flag("Truncate"))
        t.withhold_values("that cuts bits off instead of rounding");
    t.give(t.apply(OpCode::Cast, {t.in(0)}, {{"to", t.dtype("DstT")}}));
}

void leaky_relu(Translation& t) {
    t.give(t.apply(OpCode::LeakyRelu, {t.in(0)}, {{"alpha", t.real("alpha")}}));
}

/// Its range is moved so that 0 is one of its steps. Floats, since that is what decides a tie in TensorFlow.
void fake_quantize(Translation& t) {
    const bool has_operands = t.input_count() > 1;
    const int64_t bits = t.integer("num_bits");
    if (bits < 2 || bits > 16)
        t.fail(cat("has ", bits, " bits"));
    const auto number = [&t](double value) { return t.scalar(value, DType::Float32); };
    const auto rounded = [&](Local x) { return t.adapt(OpCode::Floor, {t.adapt(OpCode::Add, {x, number(0.5)})}); };
    const Local low = has_operands ? t.in(1) : number(t.real("min"));
    const Local high = has_operands ? t.in(2) : number(t.real("max"));
    const double first = t.flag("narrow_range") ? 1 : 0;
    const Local steps = number(double((1 << bits) - 1) - first);
    const Local span = t.adapt(OpCode::Sub, {high, low});
    const Local is_empty = t.adapt(OpCode::Equal, {span, number(0)});
    const Local scale = t.adapt(OpCode::Where, {is_empty, number(1), t.adapt(OpCode::Div, {span, steps})});
    const Local below = t.adapt(OpCode::Neg, {t.adapt(OpCode::Div, {low, scale})});
    const Local zero = rounded(t.adapt(OpCode::Clip, {below, number(0), steps}));
    const Local level = rounded(t.adapt(OpCode::Add, {t.apply(OpCode::Div, {t.in(0), scale}), zero}));
    const Local centred = t.adapt(OpCode::Sub, {t.adapt(OpCode::Clip, {level, number(0), steps}), zero});
    t.broadcasts({});
    t.give(t.adapt(OpCode::Where, {is_empty, number(0), t.apply(OpCode::Mul, {centred, scale})}));
}

/// An axis may be named twice.
template <OpCode kCode>
void reduce(Translation& t) {
    t.give(reduced_along_operand(t, kCode));
}

void position_of_extreme(Translation& t) {
    const Local positions = t.apply(t.code(), {t.in(0)}, {{"axis", number_in(t, 1)}, {"keepdims", false}});
    t.give(t.is_set("output_type") ? as_index(t, positions, "output_type") : positions);
}

void top_k(Translation& t) {
    const Expr count = t.has(1) ? size_in(t, 1) : t.integer("k");
    const Locals results = t.apply_for(2, OpCode::TopK, {t.in(0), t.sizes(Dims{count})});
    t.give({results[0], as_index(t, results[1], "index_type")});
}

void cumulative_sum(Translation& t) {
    t.give(t.apply(OpCode::CumSum, {t.in(0), t.in(1)},
                   {{"exclusive", t.flag("exclusive")}, {"reverse", t.flag("reverse")}}));
}

} // namespace

OperatorRows elementwise_operators() {
    const std::vector<Slot> pair{"a", "b"};
    const std::vector<Slot> axes{"data", "axes"};
    const std::vector<AttrSchema> keeps{bool_attribute("keep_dims", false)};
    OperatorRows rows = {
        {{"AddV2", "Add"}, OpCode::Add, same_operator, pair},
        {{"Sub"}, OpCode::Sub, same_operator, pair},
        {{"Mul"}, OpCode::Mul, same_operator, pair},
        {{"RealDiv", "Div"}, OpCode::Div, same_operator, pair},
        {{"Maximum"}, OpCode::Max, same_operator, pair},
        {{"Minimum"}, OpCode::Min, same_operator, pair},
        {{"Pow"}, OpCode::Pow, same_operator, pair},
        {{"AddN", "AccumulateNV2"}, OpCode::Sum, same_operator, {variadic_slot("inputs")}},
        {{"FloorMod"}, OpCode::Mod, broadcast<floor_remainder>, pair},
        {{"Mod", "TruncateMod"}, OpCode::Mod, broadcast<truncated_remainder>, pair},
        uncoded({"FloorDiv"}, OpFamily::Math, broadcast<floor_quotient>, pair),
        uncoded({"DivNoNan"}, OpFamily::Math, broadcast<without_nan<OpCode::Div>>, pair),
        uncoded({"MulNoNan"}, OpFamily::Math, broadcast<without_nan<OpCode::Mul>>, pair),
        uncoded({"SquaredDifference"}, OpFamily::Math, broadcast<squared_difference>, pair),
        uncoded({"NotEqual"}, OpFamily::Math, broadcast<not_equal>, pair),
        uncoded({"ReluGrad"}, OpFamily::Math, broadcast<relu_gradient>, pair),
        uncoded({"Rsqrt"}, OpFamily::Math, each<reciprocal_root>),
        uncoded({"Square"}, OpFamily::Math, each<squared>),
        uncoded({"Erfc"}, OpFamily::Math, each<complementary_error>),
        uncoded({"Log1p"}, OpFamily::Math, each<logarithm_of_next>),
        uncoded({"Expm1"}, OpFamily::Math, each<exponential_less_one>),
        uncoded({"IsFinite"}, OpFamily::Math, each<is_finite>),
        uncoded({"L2Loss"}, OpFamily::Reduction, each<half_squared_norm>),

        {{"Equal"}, OpCode::Equal, same_operator, pair},
        {{"Less"}, OpCode::Less, same_operator, pair},
        {{"LessEqual"}, OpCode::LessOrEqual, same_operator, pair},
        {{"Greater"}, OpCode::Greater, same_operator, pair},
        {{"GreaterEqual"}, OpCode::GreaterOrEqual, same_operator, pair},
        {{"LogicalAnd"}, OpCode::And, same_operator, pair},
        {{"LogicalOr"}, OpCode::Or, same_operator, pair},
        {{"LogicalNot"}, OpCode::Not, same_operator},
        {{"BitwiseAnd"}, OpCode::BitwiseAnd, same_operator, pair},
        {{"BitwiseOr"}, OpCode::BitwiseOr, same_operator, pair},
        {{"BitwiseXor"}, OpCode::BitwiseXor, same_operator, pair},
        {{"Invert"}, OpCode::BitwiseNot, same_operator},
        {{"SelectV2"}, OpCode::Where, same_operator, {"condition", "x", "y"}},
        {{"Select"}, OpCode::Where, select, {"condition", "x", "y"}},
        {{"Cast"}, OpCode::Cast, cast, {"x"}, {dtype_attribute("DstT")}},

        {{"Reciprocal", "Inv"}, OpCode::Reciprocal, same_operator},
        {{"Round", "Rint"}, OpCode::Round, same_operator},
        {{"IsNan"}, OpCode::IsNaN, same_operator},
        {{"Relu6"}, OpCode::Clip, [](Translation& t) { t.give(clipped(t, t.in(0), 0, 6)); }},
        {{"ClipByValue"}, OpCode::Clip, clip, {"x", "min", "max"}},
        {{"LeakyRelu"}, OpCode::LeakyRelu, leaky_relu, {"x"}, {float_attribute("alpha", 0.2)}},
        {.types = {"FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel", "FakeQuantWithMinMaxArgs"},
         .meaning = fake_quantize,
         .inputs = {"x", optional_slot("min"), optional_slot("max")},
         .attributes = {int_attribute("num_bits", 8), float_attribute("min", -6), float_attribute("max", 6)},
         .family = OpFamily::Quantize},

        {{"Mean"}, OpCode::ReduceMean, reduce<OpCode::ReduceMean>, axes, keeps},
        {{"Sum"}, OpCode::ReduceSum, reduce<OpCode::ReduceSum>, axes, keeps},
        {{"Prod"}, OpCode::ReduceProd, reduce<OpCode::ReduceProd>, axes, keeps},
        {{"Max"}, OpCode::ReduceMax, reduce<OpCode::ReduceMax>, axes, keeps},
        {{"Min"}, OpCode::ReduceMin, reduce<OpCode::ReduceMin>, axes, keeps},
        uncoded({"Any"}, OpFamily::Reduction, reduce<OpCode::ReduceMax>, axes),
        uncoded({"All"}, OpFamily::Reduction, reduce<OpCode::ReduceMin>, axes),
        {{"ArgMax"}, OpCode::ArgMax, position_of_extreme, {"data", "axis"}},
        {{"ArgMin"}, OpCode::ArgMin, position_of_extreme, {"data", "axis"}},
        {{"TopKV2", "TopK"}, OpCode::TopK, top_k, {"x", optional_slot("k")}},
        {{"Cumsum"}, OpCode::CumSum, cumulative_sum, {"x", "axis"}},
    };
    for (const char* type :
         {"Abs",   "Neg",   "Sign", "Floor", "Ceil", "Exp",     "Log",      "Sqrt",     "Erf",     "Sin",
          "Cos",   "Tan",   "Asin", "Acos",  "Atan", "Sinh",    "Cosh",     "Tanh",     "Asinh",   "Acosh",
          "Atanh", "IsInf", "Relu", "Elu",   "Selu", "Sigmoid", "Softplus", "Softsign", "Softmax", "LogSoftmax"})
        rows.push_back({{type}, op_code_named(type), same_operator});
    return rows;
}

} // namespace nodeglass::tensorflow
