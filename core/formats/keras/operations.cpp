// The operations between layers: those of keras.ops, and TensorFlow's in Keras 2. An operand that is a constant is
// an attribute with the name of its slot.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/keras/meanings.h"

#include <algorithm>

namespace nodeglass::keras {
namespace {

using enum OpCode;

/// The two libraries have their own names for a setting.
const char* either(const Translation& t, const char* name, const char* other) {
    return t.is_set(name) ? name : other;
}

bool is_real_constant(const Translation& t, const std::string& name) {
    const Attr* setting = t.node().find_attribute(name);
    return setting && (setting->kind() == AttrKind::Float || t.integers(name).size() < t.length(name));
}

/// The operands from `first` on, in one dtype. Whole numbers give way to floats, and those to wider ones.
Locals promoted(Translation& t, size_t first = 0, bool needs_floats = false) {
    const std::vector<PortSchema>& slots = t.op().schema->inputs;
    DType dtype = DType::Unknown;
    for (size_t port = first; port < first + 2; ++port) {
        needs_floats |= !t.has(port) && is_real_constant(t, slots.at(port).slot);
        const DType own = t.has(port) ? t.dtype(t.in(port)) : dtype;
        if (dtype == DType::Unknown || dtype == DType::Bool || (is_integral(dtype) && !is_integral(own)))
            dtype = own;
        else if (number_kind(own) == NumberKind::Float && !is_integral(dtype) && bit_width(own) != bit_width(dtype))
            dtype = bit_width(own) > bit_width(dtype) ? own : dtype;
        else if (own != dtype && own != DType::Bool && is_integral(own) == is_integral(dtype))
            t.lack(cat("on ", to_string(dtype), " and ", to_string(own)));
    }
    if (dtype == DType::Unknown ||
        (dtype == DType::Bool && t.is_set(slots.at(first + 1).slot) && t.code() != And && t.code() != Or))
        dtype = DType::Int32;
    if (needs_floats && is_integral(dtype))
        dtype = DType::Float32;
    Locals operands;
    for (size_t port = first; port < first + 2; ++port)
        operands.push_back(t.has(port) ? converted(t, t.in(port), dtype) : constant_of(t, slots[port].slot, dtype));
    return operands;
}

void binary(Translation& t) {
    t.give(t.apply(t.code(), promoted(t, 0, t.code() == Div)));
}

void differs(Translation& t) {
    const Locals operands = promoted(t);
    t.give(not_equal(t, operands[0], operands[1]));
}

void floor_divide(Translation& t) {
    const Locals operands = promoted(t);
    t.give(floor_quotient(t, operands[0], operands[1]));
}

void bias_add(Translation& t) {
    if (t.text("data_format").starts_with("NC"))
        t.lack("with channels first");
    t.give(t.apply(Add, promoted(t)));
}

void where(Translation& t) {
    if (!t.has(1) && !t.is_set("x"))
        t.lack("with a condition alone");
    const Locals choices = promoted(t, 1);
    t.give(t.apply(Where, {converted(t, t.in(0), DType::Bool), choices[0], choices[1]}));
}

void unary(Translation& t) {
    t.give(t.apply(t.code(), {t.in(0)}));
}

void real_unary(Translation& t) {
    t.give(t.apply(t.code(), {real_input(t)}));
}

void square(Translation& t) {
    t.give(t.apply(Mul, {t.in(0), t.in(0)}));
}

void clip(Translation& t) {
    const auto bound = [&t](const char* name) {
        return t.is_set(name) ? constant_of(t, name, t.dtype(t.in(0))) : Local::None;
    };
    t.give(t.apply(
        Clip, {t.in(0), bound(either(t, "x_min", "clip_value_min")), bound(either(t, "x_max", "clip_value_max"))}));
}

void cast(Translation& t) {
    const DType dtype = dtype_named(t.text("dtype"));
    if (dtype == DType::Unknown)
        t.lack("to " + quote(t.text("dtype")));
    t.give(t.apply(Cast, {t.in(0)}, {{"to", dtype}}));
}

void matmul(Translation& t) {
    Locals operands = promoted(t);
    for (size_t port = 0; port < 2; ++port) {
        const char letter = port == 0 ? 'a' : 'b';
        if (!t.flag(cat("transpose_", letter)) && !t.flag(cat("adjoint_", letter)))
            continue;
        Sizes order = axes_from(t, operands[port]);
        std::swap(order.at(order.size() - 2), order.back());
        operands[port] = permuted(t, operands[port], order);
    }
    t.give(t.apply(MatMul, operands));
}

void einsum(Translation& t) {
    t.give(t.apply(Einsum, t.inputs(), {{"equation", t.text("subscripts")}}));
}

void reduction(Translation& t) {
    if (t.is_set("initial"))
        t.lack("with an initial value");
    const bool counts = t.code() == ReduceSum && t.dtype(t.in(0)) == DType::Bool;
    Local x = counts ? converted(t, t.in(0), DType::Int32) : t.in(0);
    // TensorFlow's mean of whole numbers is a whole number.
    if (t.op().type == "mean")
        x = real_input(t);
    t.give(reduced(t, t.code(), x, t.is_set("axis") ? axes_of(t, x, "axis") : axes_from(t, x), t.flag("keepdims")));
}

void position_of_extreme(Translation& t) {
    const Arguments arguments = {{"axis", whole_number(t, "axis")}, {"keepdims", t.flag("keepdims")}};
    t.give(converted(t, t.apply(t.code(), {t.in(0)}, arguments), DType::Int32));
}

void reshape(Translation& t) {
    t.give(t.apply(Reshape, {t.in(0), t.sizes(whole_numbers(t, either(t, "newshape", "shape")))},
                   {{"allowzero", true}}));
}

void transpose(Translation& t) {
    Sizes order = whole_numbers(t, either(t, "axes", "perm"));
    for (int64_t& axis : order)
        axis = t.axis(t.in(0), axis);
    t.give(t.apply(Transpose, {t.in(0)}, order.empty() ? Arguments() : Arguments{{"perm", order}}));
}

void swap_axes(Translation& t) {
    const Local x = t.in(0);
    Sizes order = axes_from(t, x);
    std::swap(order[size_t(t.axis(x, whole_number(t, "axis1")))],
              order[size_t(t.axis(x, whole_number(t, "axis2")))]);
    t.give(t.apply(Transpose, {x}, {{"perm", order}}));
}

void change_rank(Translation& t) {
    const Sizes axes = whole_numbers(t, "axis");
    t.give(t.apply(t.code(), {t.in(0), axes.empty() ? Local::None : t.sizes(axes)}));
}

void stack(Translation& t) {
    t.give(stacked(t, t.inputs(), whole_number(t, "axis")));
}

/// Keras lists the places of the cuts, and TensorFlow the sizes of the parts.
void split_up(Translation& t) {
    const char* name = either(t, "indices_or_sections", "num_or_size_splits");
    const Sizes numbers = whole_numbers(t, name);
    const int64_t axis = whole_number(t, "axis");
    if (t.length(name) == 0) {
        const auto count = size_t(positive_attribute(t, name));
        return t.give(t.apply_for(count, Split, {t.in(0)}, {{"axis", axis}, {"num_outputs", count}}));
    }
    if (std::ranges::min(numbers) < 0)
        t.lack("with a negative size");
    Dims sizes(numbers.begin(), numbers.end());
    if (t.is_set("indices_or_sections")) {
        sizes.push_back(t.shape(t.in(0))[axis]);
        for (int64_t at = sizes.rank() - 1; at > 0; --at)
            sizes[at] = sizes[at] - sizes[at - 1];
    }
    t.give(t.apply_for(sizes.size(), Split, {t.in(0), t.sizes(sizes)}, {{"axis", axis}}));
}

void tile(Translation& t) {
    Sizes repeats = whole_numbers(t, either(t, "repeats", "multiples"));
    if (std::ssize(repeats) > t.rank(t.in(0)))
        t.lack("with more repeats than axes");
    repeats.insert(repeats.begin(), size_t(t.rank(t.in(0))) - repeats.size(), 1);
    t.give(t.apply(Tile, {t.in(0), t.sizes(repeats)}));
}

void pad(Translation& t) {
    const Sizes pairs = whole_numbers(t, either(t, "pad_width", "paddings"));
    const std::string mode = lowercase(t.text("mode"));
    if (std::ssize(pairs) != 2 * t.rank(t.in(0)) || (mode != "constant" && mode != "reflect"))
        t.lack("with this mode, or without two margins for each axis");
    Sizes pads;
    for (size_t side = 0; side < 2; ++side)
        for (size_t at = side; at < pairs.size(); at += 2)
            pads.push_back(pairs[at]);
    const bool has_value = t.has(1) || t.is_set("constant_values");
    t.give(t.apply(Pad, {t.in(0), t.sizes(pads), has_value ? promoted(t)[1] : Local::None}, {{"mode", mode}}));
}

/// Its key is Python's text: ":, 0, ::2".
void get_item(Translation& t) {
    constexpr size_t kMostEntries = 64;
    const std::string key = t.text("key");
    const auto number = [&](std::string_view text, int64_t otherwise) {
        const std::optional<int64_t> parsed = text.empty() ? otherwise : integer_of_text(text);
        if (!parsed || *parsed < INT32_MIN || *parsed > INT32_MAX || key.empty())
            t.lack("with the key " + quote(key));
        return *parsed;
    };
    StridedSlice slice;
    for (const std::string_view written : split(key, ',')) {
        if (slice.strides.size() == kMostEntries)
            t.lack("with so long a key");
        const uint64_t bit = uint64_t(1) << slice.strides.size();
        const std::string_view entry = trimmed(written);
        const bool is_word = entry == "None" || entry == "...";
        std::vector<std::string_view> parts = split(is_word ? "0" : entry, ':');
        if (is_word)
            (entry == "None" ? slice.new_axis_mask : slice.ellipsis_mask) |= bit;
        else if (parts.size() == 1)
            slice.shrink_axis_mask |= bit;
        const bool is_range = parts.size() > 1;
        parts.resize(3);
        slice.begin_mask |= is_range && parts[0].empty() ? bit : 0;
        slice.end_mask |= is_range && parts[1].empty() ? bit : 0;
        slice.begin.push_back(number(parts[0], 0));
        slice.end.push_back(number(parts[1], number(parts[0], 0) + 1));
        slice.strides.push_back(number(parts[2], 1));
    }
    t.give(sliced(t, t.in(0), slice));
}

/// Another setting may change what the operation computes.
void expect_only(Translation& t, std::initializer_list<std::string_view> settings) {
    for (const Attr& setting : t.node().attributes)
        if (setting.kind() != AttrKind::None && setting.name != "name" &&
            std::ranges::count(settings, setting.name) == 0)
            t.lack(cat("with the setting ", quote(setting.name)));
}

void move_blocks(Translation& t) {
    expect_only(t, {"block_size"});
    const Local x = channels_first(t, t.in(0));
    t.give(channels_last(t, t.apply(t.code(), {x}, {{"blocksize", whole_number(t, "block_size")}})));
}

void resize_image(Translation& t) {
    expect_only(t, {"size", "method"});
    const std::string method = t.is_set("method") ? t.text("method") : "bilinear";
    const Sizes size = whole_numbers(t, "size");
    if ((method != "bilinear" && method != "nearest") || size.size() != 2 || t.rank(t.in(0)) != 4)
        t.lack("other than of a batch of images to a fixed size, bilinear or to the nearest");
    const bool is_nearest = method == "nearest";
    const Local x = channels_first(t, is_nearest ? t.in(0) : converted(t, t.in(0), DType::Float32));
    const Arguments arguments = {{"mode", std::string(is_nearest ? "nearest" : "linear")},
                                 {"nearest_mode", std::string("round_prefer_ceil")},
                                 {"axes", Sizes{2, 3}}};
    t.give(channels_last(t, t.apply(Resize, {x, Local::None, Local::None, t.sizes(size)}, arguments)));
}

void gather(Translation& t) {
    if (t.integer("batch_dims") != 0)
        t.lack("with batch_dims");
    const Local indices = t.has(1) ? t.in(1) : constant_of(t, "indices", DType::Int64);
    t.give(t.apply(Gather, {t.in(0), indices}, {{"axis", t.integer("axis")}}));
}

/// A number outside the depth gives only zeros, also a negative one.
void one_hot(Translation& t) {
    expect_only(t, {"depth"});
    const Local classes = positions_up_to(t, positive_attribute(t, "depth"));
    const Local numbers = unsqueezed(t, converted(t, t.in(0), DType::Int64), {-1});
    t.give(converted(t, t.apply(Equal, {numbers, classes}), DType::Float32));
}

void normalize_length(Translation& t) {
    expect_only(t, {"axis"});
    const Sizes axes = axes_of(t, t.in(0), "axis");
    t.give(unit_length(t, t.in(0), axes.empty() ? axes_from(t, t.in(0)) : axes));
}

void squared_difference(Translation& t) {
    const Local difference = t.apply(Sub, promoted(t));
    t.give(t.apply(Mul, {difference, difference}));
}

} // namespace

OperatorRows operations() {
    const std::vector<Slot> two = {optional_slot("x"), optional_slot("y")};
    const std::vector<Slot> many = {variadic_slot("inputs")};
    const std::vector<AttrSchema> axis = {int_attribute("axis", 0)};
    return {
        {{"add", "tf.__operators__.add", "tf.math.add", "tf.AddV2", "tf.Add"}, Add, binary, two},
        {{"subtract", "tf.math.subtract", "tf.Sub"}, Sub, binary, two},
        {{"multiply", "tf.math.multiply", "tf.Mul"}, Mul, binary, two},
        {{"true_divide", "divide", "tf.math.truediv", "tf.math.divide", "tf.RealDiv"}, Div, binary, two},
        {{"floor_divide", "tf.math.floordiv", "tf.compat.v1.floor_div"}, Div, floor_divide, two},
        {{"power", "tf.math.pow", "tf.Pow"}, Pow, binary, two},
        {{"maximum", "tf.math.maximum", "tf.Maximum"}, Max, binary, two},
        {{"minimum", "tf.math.minimum", "tf.Minimum"}, Min, binary, two},
        {{"equal", "tf.math.equal"}, Equal, binary, two},
        {{"not_equal", "tf.math.not_equal"}, Equal, differs, two},
        {{"greater", "tf.math.greater"}, Greater, binary, two},
        {{"greater_equal", "tf.math.greater_equal"}, GreaterOrEqual, binary, two},
        {{"less", "tf.math.less"}, Less, binary, two},
        {{"less_equal", "tf.math.less_equal"}, LessOrEqual, binary, two},
        {{"logical_and", "tf.math.logical_and"}, And, binary, two},
        {{"logical_or", "tf.math.logical_or"}, Or, binary, two},
        {{"tf.nn.bias_add"}, Add, bias_add, {"x", optional_slot("bias")}},
        {{"where", "tf.where"}, Where, where, {"condition", optional_slot("x"), optional_slot("y")}},
        {{"negative", "tf.math.negative", "tf.Neg"}, Neg, unary},
        {{"absolute", "abs", "tf.math.abs", "tf.Abs"}, Abs, unary},
        {{"sign", "tf.math.sign"}, Sign, unary},
        {{"logical_not", "tf.math.logical_not"}, Not, unary},
        {{"exp", "tf.math.exp", "tf.Exp"}, Exp, real_unary},
        {{"log", "tf.math.log", "tf.Log"}, Log, real_unary},
        {{"sqrt", "tf.math.sqrt", "tf.Sqrt"}, Sqrt, real_unary},
        {{"rsqrt", "tf.math.rsqrt", "tf.Rsqrt"},
         Sqrt,
         [](Translation& t) { t.give(reciprocal_root(t, real_input(t))); }},
        {{"reciprocal", "tf.math.reciprocal"}, Reciprocal, real_unary},
        {{"sin", "tf.math.sin"}, Sin, real_unary},
        {{"cos", "tf.math.cos"}, Cos, real_unary},
        {{"erf", "tf.math.erf"}, Erf, real_unary},
        {{"floor", "tf.math.floor"}, Floor, real_unary},
        {{"ceil", "tf.math.ceil"}, Ceil, real_unary},
        {{"square", "tf.math.square", "tf.Square"}, Mul, square},
        {{"clip", "tf.clip_by_value"}, Clip, clip},
        {{"cast", "tf.cast"}, Cast, cast},
        {{"matmul", "tf.linalg.matmul"}, MatMul, matmul, two},
        {{"einsum"}, Einsum, einsum, many},
        {{"mean", "tf.math.reduce_mean"}, ReduceMean, reduction},
        {{"sum", "tf.math.reduce_sum"}, ReduceSum, reduction},
        {{"max", "amax", "tf.math.reduce_max"}, ReduceMax, reduction},
        {{"min", "amin", "tf.math.reduce_min"}, ReduceMin, reduction},
        {{"prod", "tf.math.reduce_prod"}, ReduceProd, reduction},
        {{"argmax"}, ArgMax, position_of_extreme},
        {{"argmin"}, ArgMin, position_of_extreme},
        {{"reshape", "tf.reshape"}, Reshape, reshape},
        {{"transpose", "tf.compat.v1.transpose", "tf.transpose"}, Transpose, transpose},
        {{"swapaxes"}, Transpose, swap_axes},
        {{"expand_dims", "tf.expand_dims"}, Unsqueeze, change_rank},
        {{"squeeze", "tf.compat.v1.squeeze", "tf.squeeze"}, Squeeze, change_rank},
        {{"stack", "tf.stack"}, Concat, stack, many, axis},
        {{"split", "tf.split"}, Split, split_up, {"x"}, axis},
        {{"tile", "tf.tile"}, Tile, tile},
        {{"pad", "tf.compat.v1.pad", "tf.pad"},
         Pad,
         pad,
         {"x", optional_slot("constant_values")},
         {string_attribute("mode", "constant")}},
        {{"tf.nn.depth_to_space"}, DepthToSpace, move_blocks},
        {{"tf.nn.space_to_depth"}, SpaceToDepth, move_blocks},
        {{"tf.image.resize"}, Resize, resize_image},
        {{"tf.compat.v1.gather", "tf.gather"}, Gather, gather, {"x", optional_slot("indices")}},
        {{"tf.one_hot"}, OneHot, one_hot},
        {{"tf.math.l2_normalize"}, LpNormalization, normalize_length},
        {{"tf.math.squared_difference"}, Sub, squared_difference, two},
        {{"get_item", "tf.__operators__.getitem"}, Slice, get_item},
    };
}

} // namespace nodeglass::keras
