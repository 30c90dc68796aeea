// ATen's elementwise operators of several operands, any of which may be a number.
#include "core/base/text.h"
#include "core/formats/pytorch/operators.h"

#include <numbers>

namespace nodeglass::pytorch {
namespace {

using enum OpCode;

std::vector<Operand> both(Translation& t) {
    return operands(t, {"self", "other"});
}

Locals both_real(Translation& t) {
    const std::vector<Operand> pair = both(t);
    return promoted(t, pair, real_dtype(result_dtype(t, pair)));
}

Local times_argument(Translation& t, Local x, std::string_view name) {
    const Operand factor = number_argument(t, name, 1);
    return is_literally(factor, 1) ? x : t.apply(Mul, {x, as_tensor(t, factor, t.dtype(x))});
}

template <OpCode kCode>
void combine(Translation& t) {
    t.give(t.apply(kCode, promoted(t, both(t))));
}

void add_or_subtract(Translation& t) {
    const Locals x = promoted(t, both(t));
    const bool joins_truths = t.code() == Add && t.dtype(x[0]) == DType::Bool;
    t.give(t.apply(joins_truths ? Or : t.code(), {x[0], times_argument(t, x[1], "alpha")}));
}

void add_and_rectify(Translation& t) {
    add_or_subtract(t);
    t.give(t.apply(Relu, {t.given(0)}));
}

void subtract_from(Translation& t) {
    const Locals x = promoted(t, both(t));
    t.give(t.apply(Sub, {x[1], times_argument(t, x[0], "alpha")}));
}

/// A factor or a divisor is not rounded to 16 bits.
Local scaled(Translation& t, OpCode code, const std::vector<Operand>& pair, DType dtype) {
    const bool is_narrow = dtype == DType::Float16 || dtype == DType::BFloat16;
    const DType working = is_narrow && pair[1].is_number ? DType::Float32 : dtype;
    return converted(t, t.apply(code, promoted(t, pair, working)), dtype);
}

void multiply(Translation& t) {
    const std::vector<Operand> pair = both(t);
    t.give(scaled(t, Mul, pair, result_dtype(t, pair)));
}

/// Python's: the remainder is exact, so that 1.0 // 0.1 is 9 though 1.0 / 0.1 rounds to 10.
Local remainder_of(Translation& t, Local a, Local b) {
    if (is_integral(t.dtype(a)))
        return floor_remainder(t, a, b);
    const Local rest = t.apply(Mod, {a, b}, {{"fmod", true}});
    const Local signs = t.adapt(Mul, {t.adapt(Sign, {rest}), t.adapt(Sign, {b})});
    return t.adapt(Where, {t.adapt(Less, {signs, t.scalar_like(0, a)}), t.adapt(Add, {rest, b}), rest});
}

void floor_divide(Translation& t) {
    const Locals x = promoted(t, both(t));
    if (is_integral(t.dtype(x[0])))
        return t.give(floor_quotient(t, x[0], x[1]));
    const Local whole = t.adapt(Round, {t.apply(Div, {t.adapt(Sub, {x[0], remainder_of(t, x[0], x[1])}), x[1]})});
    // By 0 there is no remainder, and the quotient is infinite.
    const Local is_by_zero = t.adapt(Equal, {x[1], t.scalar_like(0, x[1])});
    t.give(t.adapt(Where, {is_by_zero, t.adapt(Div, x), whole}));
}

void divide(Translation& t) {
    const std::vector<Operand> pair = both(t);
    const std::string mode = t.text("rounding_mode");
    if (mode.empty())
        return t.give(scaled(t, Div, pair, real_dtype(result_dtype(t, pair))));
    if (mode == "floor")
        return floor_divide(t);
    if (mode != "trunc")
        t.fail(cat("has the unknown rounding_mode ", quote(mode)));
    t.give(truncated(t, t.apply(Div, promoted(t, pair))));
}

void remainder(Translation& t) {
    const Locals x = promoted(t, both(t));
    t.give(remainder_of(t, x[0], x[1]));
}

void truncated_remainder(Translation& t) {
    t.give(t.apply(Mod, promoted(t, both(t)), {{"fmod", true}}));
}

void power(Translation& t) {
    t.give(t.apply(Pow, promoted(t, operands(t, {"self", "exponent"}))));
}

void differ(Translation& t) {
    const Locals x = promoted(t, both(t));
    t.give(not_equal(t, x[0], x[1]));
}

template <OpCode kCode>
void logical(Translation& t) {
    t.give(t.apply(kCode, promoted(t, both(t), DType::Bool)));
}

template <OpCode kOfTruths, OpCode kOfIntegers>
void bitwise(Translation& t) {
    const Locals x = promoted(t, both(t));
    t.give(t.apply(t.dtype(x[0]) == DType::Bool ? kOfTruths : kOfIntegers, x));
}

void shift_left(Translation& t) {
    t.give(t.apply(BitShift, promoted(t, both(t)), {{"direction", "LEFT"}}));
}

/// The sign stays.
void shift_right(Translation& t) {
    const std::vector<Operand> pair = both(t);
    const Locals x = promoted(t, pair, DType::Int64);
    const Local signs = t.adapt(Neg, {converted(t, t.adapt(Less, {x[0], t.size(0)}), DType::Int64)});
    const Local shifted = t.apply(BitShift, {t.adapt(BitwiseXor, {x[0], signs}), x[1]}, {{"direction", "RIGHT"}});
    t.give(converted(t, t.adapt(BitwiseXor, {shifted, signs}), result_dtype(t, pair)));
}

void angle(Translation& t) {
    const Locals given = both_real(t);
    const Local y = given[0];
    const Local x = given[1];
    const Local zero = t.scalar_like(0, x);
    // The reciprocal shows the sign of a zero too.
    const auto is_negative = [&](Local number) {
        return t.adapt(Less, {t.adapt(Add, {number, t.adapt(Reciprocal, {number})}), zero});
    };
    const Local slope = t.adapt(Where, {t.adapt(Equal, {y, zero}), zero, t.apply(Div, {y, x})});
    const Local turn =
        t.adapt(Where, {is_negative(y), t.scalar_like(-std::numbers::pi, x), t.scalar_like(std::numbers::pi, x)});
    t.give(t.apply(Add, {t.apply(Atan, {slope}), t.adapt(Where, {is_negative(x), turn, zero})}));
}

void add_exponentials(Translation& t) {
    const Locals x = both_real(t);
    const Local pair = stacked(t, {expanded_like(t, x[0], x[1]), expanded_like(t, x[1], x[0])}, 0);
    t.give(reduced(t, ReduceLogSumExp, pair, {0}, false));
}

template <OpCode kCode>
void add_combined(Translation& t) {
    const Locals x = promoted(t, operands(t, {"self", "tensor1", "tensor2"}));
    t.give(t.apply(Add, {x[0], times_argument(t, t.apply(kCode, {x[1], x[2]}), "value")}));
}

void interpolate_linearly(Translation& t) {
    const Locals x = promoted(t, operands(t, {"self", "end", "weight"}));
    t.give(t.apply(Add, {x[0], t.apply(Mul, {t.apply(Sub, {x[1], x[0]}), x[2]})}));
}

void nonzero_by_axis(Translation& t) {
    t.give(unstacked(t, t.apply(NonZero, {t.in(0)}), 0, t.output_count()));
}

void choose_elements(Translation& t) {
    const std::vector<Operand> given = operands(t, {"condition", "self", "other"});
    if (given[1].is_none())
        return nonzero_by_axis(t);
    const Locals x = promoted(t, {given[1], given[2]});
    t.give(t.apply(Where, {as_tensor(t, given[0], DType::Bool), x[0], x[1]}));
}

void fill_where(Translation& t) {
    const Local value = as_tensor(t, operands(t, {"self", "mask", "value"})[2], t.dtype(t.in(0)));
    t.give(t.apply(Where, {converted(t, t.in(1), DType::Bool), value, t.in(0)}));
}

void is_among(Translation& t) {
    const Locals x = promoted(t, operands(t, {t.is_set("element") ? "element" : "elements",
                                              t.is_set("test_element") ? "test_element" : "test_elements"}));
    const Local equal = t.apply(Equal, {unsqueezed(t, x[0], {-1}), reshaped(t, x[1], {-1})});
    const Local found = reduced(t, ReduceMax, equal, {-1}, false);
    t.give(t.flag("invert") ? t.apply(Not, {found}) : found);
}

} // namespace

OperatorRows binary_operators() {
    using enum OpFamily;
    const std::vector<Slot> two = {"a", optional_slot("b")};
    const std::vector<Slot> many = {variadic_slot("inputs")};
    return {
        {{"add", "add_"}, Add, add_or_subtract, two},
        {{"_add_relu", "_add_relu_"}, Add, add_and_rectify, two},
        {{"sub", "sub_", "subtract"}, Sub, add_or_subtract, two},
        {{"rsub"}, Sub, subtract_from, two},
        {{"mul", "mul_", "multiply"}, Mul, multiply, two},
        {{"div", "div_", "divide", "true_divide"}, Div, divide, two},
        uncoded(Math, {"floor_divide", "floor_divide_"}, floor_divide, two),
        {{"remainder", "remainder_"}, Mod, remainder, two},
        {{"fmod", "fmod_"}, Mod, truncated_remainder, two},
        {{"pow", "pow_"}, Pow, power, two},
        {{"maximum"}, Max, combine<Max>, two},
        {{"minimum"}, Min, combine<Min>, two},
        {{"eq", "eq_"}, Equal, combine<Equal>, two},
        {{"lt", "lt_", "less"}, Less, combine<Less>, two},
        {{"le", "le_", "less_equal"}, LessOrEqual, combine<LessOrEqual>, two},
        {{"gt", "gt_", "greater"}, Greater, combine<Greater>, two},
        {{"ge", "ge_", "greater_equal"}, GreaterOrEqual, combine<GreaterOrEqual>, two},
        uncoded(Math, {"ne", "ne_", "not_equal"}, differ, two),
        {{"logical_and", "logical_and_"}, And, logical<And>, two},
        {{"logical_or", "logical_or_"}, Or, logical<Or>, two},
        {{"logical_xor", "logical_xor_"}, Xor, logical<Xor>, two},
        {{"__and__", "__iand__"}, And, bitwise<And, BitwiseAnd>, two},
        {{"__or__", "__ior__"}, Or, bitwise<Or, BitwiseOr>, two},
        {{"__xor__", "__ixor__"}, Xor, bitwise<Xor, BitwiseXor>, two},
        {{"bitwise_and", "bitwise_and_"}, BitwiseAnd, bitwise<And, BitwiseAnd>, two},
        {{"bitwise_or", "bitwise_or_"}, BitwiseOr, bitwise<Or, BitwiseOr>, two},
        {{"bitwise_xor", "bitwise_xor_"}, BitwiseXor, bitwise<Xor, BitwiseXor>, two},
        {{"bitwise_left_shift", "__lshift__"}, BitShift, shift_left, two},
        {{"bitwise_right_shift", "__rshift__"}, BitShift, shift_right, two},
        uncoded(Math, {"atan2", "arctan2"}, angle, two),
        uncoded(Math, {"logaddexp"}, add_exponentials, two),
        uncoded(Math, {"isin"}, is_among, two),
        uncoded(Math, {"addcmul", "addcmul_"}, add_combined<Mul>, many),
        uncoded(Math, {"addcdiv", "addcdiv_"}, add_combined<Div>, many),
        uncoded(Math, {"lerp", "lerp_"}, interpolate_linearly, many),
        {{"where"}, Where, choose_elements, many},
        uncoded(Data, {"masked_fill", "masked_fill_"}, fill_where, many),
        {{"nonzero_numpy"}, NonZero, nonzero_by_axis},
    };
}

} // namespace nodeglass::pytorch
