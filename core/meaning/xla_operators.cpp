// The table of XLA's operators, and those that work element by element or only move elements.
#include "core/meaning/xla_operators.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <set>

namespace nodeglass {
namespace {

using enum OpCode;

/// A row only points to its types.
const char* lasting(std::string text) {
    static std::mutex mutex;
    static std::set<std::string> texts;
    const std::scoped_lock lock(mutex);
    return texts.insert(std::move(text)).first->c_str();
}

template <OpCode kBitwise>
void logical_or_bitwise(Translation& t) {
    t.give(t.apply(t.dtype(t.in(0)) == DType::Bool ? t.code() : kBitwise, t.inputs()));
}

/// Of truths, sums and maxima are disjunctions, and products and minima are conjunctions.
template <OpCode kOfTruths>
void arithmetic(Translation& t) {
    t.give(t.apply(t.fact(t.in(0)).dtype == DType::Bool ? kOfTruths : t.code(), {t.in(0), t.in(1)}));
}

void compare(Translation& t) {
    static const std::map<std::string, OpCode> codes = {
        {"EQ", Equal}, {"NE", Equal}, {"GE", GreaterOrEqual}, {"GT", Greater}, {"LE", LessOrEqual}, {"LT", Less}};
    const std::string direction = t.text(t.is_set("direction") ? "direction" : "comparison_direction");
    const auto code = codes.find(direction);
    if (code == codes.end())
        t.lack(cat("in the direction ", quote(direction)));
    if (t.text("compare_type") == "TOTALORDER" || t.text("type") == "TOTALORDER")
        t.withhold_values("with the total order of floats");
    const Local result = t.apply(code->second, {t.in(0), t.in(1)});
    t.give(direction == "NE" ? t.apply(Not, {result}) : result);
}

DType unsigned_like(Translation& t, Local x) {
    switch (bit_width(t.dtype(x))) {
    case 8: return DType::UInt8;
    case 16: return DType::UInt16;
    case 32: return DType::UInt32;
    case 64: return DType::UInt64;
    default: t.lack(cat("of ", to_string(t.dtype(x))));
    }
}

/// A shift by all bits or more leaves none.
void shift(Translation& t, const char* direction) {
    const DType bits = unsigned_like(t, t.in(0));
    const Local count = converted(t, t.in(1), bits);
    const Local moved =
        t.apply(BitShift, {converted(t, t.in(0), bits), count}, {{"direction", std::string(direction)}});
    const Local is_within = t.adapt(Less, {count, t.scalar(bit_width(bits), bits)});
    t.give(converted(t, t.adapt(Mul, {moved, converted(t, is_within, bits)}), t.dtype(t.in(0))));
}

void is_finite(Translation& t) {
    t.give(t.apply(Not, {t.adapt(Or, {t.adapt(IsNaN, {t.in(0)}), t.adapt(IsInf, {t.in(0)})})}));
}

void cube_root(Translation& t) {
    const Local root = t.apply(Pow, {t.adapt(Abs, {t.in(0)}), t.scalar_like(1.0 / 3, t.in(0))});
    t.give(t.adapt(Mul, {root, t.adapt(Sign, {t.in(0)})}));
}

/// Out of range, XLA stops at the ends of a byte, and overflows a float8. A Cast would do the opposite of each.
void convert_elements(Translation& t) {
    const DType dtype = stated_dtype(t);
    Arguments arguments = {{"to", dtype}};
    Local x = t.in(0);
    if ((dtype == DType::Int8 || dtype == DType::UInt8) && number_kind(t.dtype(x)) == NumberKind::Float) {
        const double least = dtype == DType::Int8 ? -128 : 0;
        x = t.adapt(Clip, {x, t.scalar_like(least, x), t.scalar_like(least + 255, x)});
    }
    if (bit_width(dtype) == 8 && number_kind(dtype) == NumberKind::Float)
        arguments.emplace_back("saturate", false);
    t.give(t.apply(Cast, {x}, arguments));
}

void reinterpret_bits(Translation& t) {
    if (bit_width(t.dtype(t.in(0))) != bit_width(stated_dtype(t)))
        return give_stated_types(t, "between dtypes of different widths");
    t.give(t.apply(BitCast, {t.in(0)}, {{"to", stated_dtype(t)}}));
}

void dot(Translation& t) {
    const Contraction axes{listed(t, {"lhs_contracting_dimensions", "lhs_contracting_dims"}),
                           listed(t, {"rhs_contracting_dimensions", "rhs_contracting_dims"}),
                           listed(t, {"lhs_batching_dimensions", "lhs_batch_dims"}),
                           listed(t, {"rhs_batching_dimensions", "rhs_batch_dims"})};
    if (t.input_count() != 2)
        t.lack("with other than two operands");
    const DType dtype = stated_dtype(t);
    t.give(contracted(t, converted(t, t.in(0), dtype), converted(t, t.in(1), dtype), axes));
}

/// The dynamic form of an operator has its result's shape as the operand at `port`.
Dims wanted_shape(Translation& t, size_t port) {
    Dims shape = stated_shape(t);
    if (!shape.numbers() && t.has(port))
        shape = t.elements(t.in(port));
    if (!std::ranges::all_of(shape, &Expr::is_known))
        throw NotKnown();
    return shape;
}

void broadcast(Translation& t) {
    const Dims shape = wanted_shape(t, 1);
    const Sizes places = listed(t, {"broadcast_dimensions", "dims", "dimensions"});
    const Local x = places.empty() ? t.in(0) : spread(t, t.in(0), places, shape.rank());
    t.give(t.apply(Expand, {x, t.sizes(shape)}));
}

void iota(Translation& t) {
    const Dims shape = wanted_shape(t, 0);
    const auto axis = int64_t(shape.position(t.integer("iota_dimension", t.integer("dim"))));
    t.give(expanded(t, converted(t, positions_along(t, shape[axis], axis, shape.rank()), stated_dtype(t)), shape));
}

void slice(Translation& t) {
    const auto list = [&t](const char* name) { return t.sizes(t.integers(name)); };
    const Sizes axes = axes_from(t, t.in(0));
    if (axes.empty())
        return t.give(t.apply(Identity, {t.in(0)}));
    t.give(t.apply(Slice, {t.in(0), list("start_indices"), list("limit_indices"), t.sizes(axes), list("strides")}));
}

/// With `gap` copies of `filler` between neighbours.
Local with_gaps(Translation& t, Local x, int64_t axis, int64_t gap, Local filler) {
    const Dims shape = t.shape(x);
    Sizes pads(2 * (shape.size() + 1));
    pads.at(shape.size() + 1 + size_t(axis) + 1) = gap;
    const Local padded = t.adapt(Pad, {unsqueezed(t, x, {axis + 1}), t.sizes(pads), filler});
    const Expr length = shape[axis] * (Expr(gap) + 1);
    return part_of(t, reshaped(t, padded, shape.with(axis, length)), axis, 0, maximum(length - gap, 0));
}

void pad(Translation& t) {
    Local x = t.in(0);
    const Sizes gaps = listed(t, {"interior_padding", "interior"});
    for (size_t axis = 0; axis < gaps.size(); ++axis)
        if (gaps[axis] != 0)
            x = with_gaps(t, x, int64_t(axis), gaps[axis], t.in(1));
    Sizes pads = listed(t, {"edge_padding_low", "low"});
    std::ranges::copy(listed(t, {"edge_padding_high", "high"}), std::back_inserter(pads));
    // A negative pad may cut into what the other end adds.
    Sizes cuts = pads;
    for (size_t at = 0; at < pads.size(); ++at)
        (pads[at] < 0 ? pads : cuts)[at] = 0;
    x = t.apply(Pad, {x, t.sizes(pads), t.in(1)});
    t.give(cuts == Sizes(cuts.size()) ? x : t.adapt(Pad, {x, t.sizes(cuts)}));
}

void size_of_axis(Translation& t) {
    const int64_t axis = listed(t, {"dimensions"}, {t.integer("dimension", t.integer("dim"))}).front();
    t.give(converted(t, t.size(t.shape(t.in(0))[axis]), DType::Int32));
}

void hand_on(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, t.apply(Identity, {t.in(port)}));
}

void top_k(Translation& t) {
    const Locals found = t.apply_for(2, TopK, {t.in(0), t.sizes(Sizes{t.integer("k")})},
                                     {{"largest", t.integer("largest", 1) != 0}});
    t.give({found[0], converted(t, found[1], DType::Int32)});
}

OperatorRow math(std::vector<const char*> types, void (*meaning)(Translation&), std::vector<Slot> inputs = {"x"}) {
    return {.types = std::move(types), .meaning = meaning, .inputs = std::move(inputs), .family = OpFamily::Math};
}

} // namespace

OperatorRows xla_element_operators() {
    const std::vector<Slot> two = {"a", "b"};
    OperatorRows rows = {
        {{"add"}, Add, arithmetic<Or>, two},
        {{"subtract"}, Sub, same_operator, two},
        {{"multiply"}, Mul, arithmetic<And>, two},
        {{"divide"}, Div, same_operator, two},
        {{"maximum"}, Max, arithmetic<Or>, two},
        {{"minimum"}, Min, arithmetic<And>, two},
        {{"power"}, Pow, same_operator, two},
        {{"remainder"},
         Mod,
         [](Translation& t) {
             t.give(t.apply(Mod, t.inputs(), {{"fmod", true}}));
         },
         two},
        {{"and"}, And, logical_or_bitwise<BitwiseAnd>, two},
        {{"or"}, Or, logical_or_bitwise<BitwiseOr>, two},
        {{"xor"}, Xor, logical_or_bitwise<BitwiseXor>, two},
        {{"not"}, Not, logical_or_bitwise<BitwiseNot>},
        {{"shift_left"}, BitShift, [](Translation& t) { shift(t, "LEFT"); }, two},
        {{"shift_right_logical"}, BitShift, [](Translation& t) { shift(t, "RIGHT"); }, two},
        {{"select"}, Where, same_operator, {"condition", "a", "b"}},
        {{"clamp"},
         Clip,
         [](Translation& t) {
             if (t.rank(t.in(0)) == 0 && t.rank(t.in(2)) == 0)
                 return t.give(t.apply(Clip, {t.in(1), t.in(0), t.in(2)}));
             t.give(t.apply(Min, {t.apply(Max, {t.in(1), t.in(0)}), t.in(2)}));
         },
         {"min", "x", "max"}},
        {{"convert"}, Cast, convert_elements},
        {{"bitcast_convert"}, BitCast, reinterpret_bits},
        {{"dot_general"}, MatMul, dot, two},
        math({"compare"}, compare, two),
        math({"is_finite"}, is_finite),
        math({"cbrt"}, cube_root),
        math({"rsqrt"}, [](Translation& t) { t.give(reciprocal_root(t, t.in(0))); }),
        math({"round_nearest_afz"}, [](Translation& t) { t.give(rounded_away(t, t.in(0))); }),
        math({"square"},
             [](Translation& t) {
                 t.give(t.apply(Mul, {t.in(0), t.in(0)}));
             }),
        math({"erfc"},
             [](Translation& t) {
                 t.give(t.apply(Sub, {t.scalar_like(1, t.in(0)), t.apply(Erf, {t.in(0)})}));
             }),
        math({"exponential_minus_one"},
             [](Translation& t) {
                 t.give(t.apply(Sub, {t.apply(Exp, {t.in(0)}), t.scalar_like(1, t.in(0))}));
             }),
        math({"log_plus_one"},
             [](Translation& t) {
                 t.give(t.apply(Log, {t.apply(Add, {t.in(0), t.scalar_like(1, t.in(0))})}));
             }),
        math({"atan2", "shift_right_arithmetic", "complex"}, only_stated_types, two),
        math({"real", "imag", "popcnt", "count_leading_zeros", "reduce_precision", "fft", "cholesky", "erf_inv"},
             only_stated_types),
    };
    const std::initializer_list<std::pair<const char*, OpCode>> plain = {{"abs", Abs},
                                                                         {"negate", Neg},
                                                                         {"sign", Sign},
                                                                         {"floor", Floor},
                                                                         {"ceil", Ceil},
                                                                         {"exponential", Exp},
                                                                         {"log", Log},
                                                                         {"sqrt", Sqrt},
                                                                         {"tanh", Tanh},
                                                                         {"logistic", Sigmoid},
                                                                         {"sine", Sin},
                                                                         {"cosine", Cos},
                                                                         {"tan", Tan},
                                                                         {"erf", Erf},
                                                                         {"asin", Asin},
                                                                         {"acos", Acos},
                                                                         {"atan", Atan},
                                                                         {"sinh", Sinh},
                                                                         {"cosh", Cosh},
                                                                         {"asinh", Asinh},
                                                                         {"acosh", Acosh},
                                                                         {"atanh", Atanh},
                                                                         {"round_nearest_even", Round}};
    for (const auto& [type, code] : plain)
        rows.push_back({{type}, code, same_operator});
    return rows;
}

OperatorRows xla_layout_operators() {
    const std::vector<Slot> many = {variadic_slot("inputs")};
    const std::vector<Slot> shaped = {"data", optional_slot("shape")};
    OperatorRows rows = {
        {{"broadcast_in_dim", "dynamic_broadcast_in_dim"}, Expand, broadcast, shaped},
        {{"reshape", "dynamic_reshape"},
         Reshape,
         [](Translation& t) {
             t.give(t.apply(Reshape, {t.in(0), t.sizes(wanted_shape(t, 1))}, {{"allowzero", true}}));
         },
         shaped},
        {{"transpose"},
         Transpose,
         [](Translation& t) {
             t.give(t.apply(Transpose, {t.in(0)}, {{"perm", listed(t, {"permutation", "dims", "dimensions"})}}));
         },
         {"data"}},
        {{"concatenate"},
         Concat,
         [](Translation& t) {
             const Sizes axis = listed(t, {"dimensions"}, {t.integer("dimension", t.integer("dim"))});
             t.give(t.apply(Concat, t.inputs(), {{"axis", axis.front()}}));
         },
         many},
        {{"slice"}, Slice, slice, {"data"}},
        {{"reverse"},
         Slice,
         [](Translation& t) {
             t.give(reversed(t, t.in(0), listed(t, {"dimensions", "dims"})));
         },
         {"data"}},
        {{"pad"}, Pad, pad, {"data", "constant_value"}},
        {{"iota", "dynamic_iota"}, Range, iota, {optional_slot("shape")}},
        {{"get_dimension_size"}, OpCode::Shape, size_of_axis, {"data"}},
        {{"copy", "optimization_barrier"}, Identity, hand_on, many},
        {{"top_k", "topk"}, TopK, top_k},
        {.types = {"after_all", "create_token", "real_dynamic_slice", "dynamic_pad"},
         .meaning = only_stated_types,
         .inputs = many,
         .family = OpFamily::Data},
        {.types = {"sort", "rng", "rng_bit_generator", "select_and_scatter", "triangular_solve", "map"},
         .meaning = only_stated_types,
         .inputs = many},
        {.types = {"infeed", "outfeed", "send", "recv"}, .inputs = many, .has_effect = true},
        {.types = {"custom_call"}, .inputs = many},
        {.types = {"custom_call"}, .code = Gelu, .meaning = same_operator, .variant = "AwsNeuronGelu"},
        {.types = {"custom_call"},
         .code = Gelu,
         .meaning =
             [](Translation& t) {
                 t.give(t.apply(Gelu, {t.in(0)}, {{"approximate", std::string("tanh")}}));
             },
         .variant = "AwsNeuronGeluApprxTanh"},
        {.types = {"custom_call"}, .code = Erf, .meaning = same_operator, .variant = "mhlo.erf"},
    };
    // These only tell the compiler where a value lies, or what it may assume.
    for (const char* target : {"Sharding", "LayoutConstraint", "annotate_device_placement", "MoveToHost",
                               "MoveToDevice", "AssumeGatherIndicesInBound", "AwsNeuronTransferWithStaticRing"})
        rows.push_back({.types = {"custom_call"}, .code = Identity, .meaning = hand_on, .variant = target});
    return rows;
}

OperatorRows xla_operators(std::string (*spell)(std::string_view name)) {
    OperatorRows all;
    for (const auto part : {xla_element_operators, xla_layout_operators, xla_window_operators,
                            xla_indexing_operators, xla_control_operators, xla_collective_operators}) {
        for (OperatorRow& row : part()) {
            for (const char*& type : row.types)
                type = lasting(spell(type));
            all.push_back(std::move(row));
        }
    }
    return all;
}

std::string xla_title(const std::string&, const std::vector<Attr>& attributes) {
    for (const Attr& attribute : attributes)
        if (attribute.name == "custom_call_target" || attribute.name == "call_target_name")
            return to_string(attribute.value);
    return "";
}

Sizes listed(const Translation& t, std::initializer_list<std::string_view> names, Sizes otherwise) {
    for (const std::string_view name : names) {
        if (!t.is_set(name))
            continue;
        if (t.node().find_attribute(name)->kind() != AttrKind::List || t.integers(name).size() != t.length(name))
            t.lack(cat("whose ", quote(name), " is no list of whole numbers"));
        return t.integers(name, std::move(otherwise));
    }
    return otherwise;
}

Sizes first_axes(int64_t count) {
    Sizes axes(size_t(std::max<int64_t>(count, 0)));
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

DType stated_dtype(Translation& t, size_t port) {
    const ValueData* value = t.output_value(port);
    if (!value || value->type().dtype == DType::Unknown)
        throw NotKnown();
    return value->type().dtype;
}

Dims stated_shape(Translation& t, size_t port) {
    std::optional<Dims> shape = declared_shape(t, port);
    if (!shape)
        throw NotKnown();
    return std::move(*shape);
}

void give_stated_types(Translation& t, const std::string& form) {
    if (t.output_count() == 0)
        t.lack(form);
    for (size_t port = 0; port < t.output_count(); ++port) {
        const ValueData* value = t.output_value(port);
        t.give(port, t.opaque(value ? value->type().dtype : DType::Unknown, declared_shape(t, port), form));
    }
}

void only_stated_types(Translation& t) {
    give_stated_types(t, "");
}

Local spread(Translation& t, Local x, const Sizes& places, int64_t rank) {
    const Dims own = shape_of_rank(t, x, std::ssize(places));
    Dims shape(size_t(rank), 1);
    std::map<size_t, int64_t> axes;
    for (int64_t axis = 0; axis < own.rank(); ++axis) {
        shape[places[size_t(axis)]] = own[axis];
        if (!axes.emplace(shape.position(places[size_t(axis)]), axis).second)
            t.lack("with an axis that comes twice");
    }
    Sizes order;
    Sizes added;
    for (int64_t place = 0; place < rank; ++place) {
        if (const auto found = axes.find(size_t(place)); found != axes.end())
            order.push_back(found->second);
        else
            added.push_back(place);
    }
    return unsqueezed(t, permuted(t, x, order), added);
}

Local expanded(Translation& t, Local x, const Dims& shape) {
    if (!std::ranges::all_of(shape, &Expr::is_known))
        throw NotKnown();
    return t.fact(x).shape == shape ? x : t.adapt(Expand, {x, t.sizes(shape)});
}

Local reversed(Translation& t, Local x, const Sizes& axes) {
    if (axes.empty())
        return x;
    const Local back = t.sizes(Sizes(axes.size(), -1));
    return t.adapt(Slice, {x, back, t.sizes(Sizes(axes.size(), -INT64_MAX)), t.sizes(axes), back});
}

Local positions_along(Translation& t, const Expr& count, int64_t axis, int64_t rank) {
    return spread(t, positions_up_to(t, count), {axis}, rank);
}

} // namespace nodeglass
