// The parts of each fused operator.
#include "core/base/text.h"
#include "core/rewrite/expansion.h"
#include "core/rules/rule.h"
#include "core/tensor/encode.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace nodeglass {
namespace {

ValueId times_number(Expansion& parts, ValueId x, double factor) {
    return factor == 1 ? x : parts.add("Mul", {x, parts.scalar(factor)});
}

ValueId plus(Expansion& parts, ValueId x, size_t port) {
    return parts.has(port) ? parts.add("Add", {x, parts.in(port)}) : x;
}

ValueId activated(Expansion& parts, ValueId x) {
    const std::string name = parts.text("activation");
    if (name.empty())
        return x;
    std::vector<double> given = parts.is_set("activation_params")
                                    ? parts.reals("activation_params")
                                    : std::vector{parts.real("activation_alpha"), parts.real("activation_beta")};
    given.resize(2);
    if (name == "Clip")
        return parts.opset() >= 11 ? parts.add(name, {x, parts.scalar(given[0]), parts.scalar(given[1])})
                                   : parts.add(name, {x}, {{"min", given[0]}, {"max", given[1]}});
    std::vector<Attr> attributes;
    if (const std::shared_ptr<const OpSchema> schema = find_schema("", name, parts.opset()))
        for (const Attr& attribute :
             {Attr{"alpha", given[0]}, Attr{"beta", given[1]}, Attr{"gamma", parts.real("activation_gamma")}})
            if (schema->attribute(attribute.name))
                attributes.push_back(attribute);
    return parts.add(name, {x}, attributes);
}

/// The node's own settings, without those of its activation.
std::vector<Attr> plain_settings(const Expansion& parts) {
    std::vector<Attr> attributes = parts.whole().attributes;
    std::erase_if(attributes, [](const Attr& attribute) { return attribute.name.starts_with("activation"); });
    return attributes;
}

void fused_conv(Expansion& parts) {
    parts.give(
        0, activated(
               parts,
               plus(parts, parts.add("Conv", {parts.in(0), parts.in(1), parts.in(2)}, plain_settings(parts)), 3)));
}

ValueId as_multiplied(Expansion& parts, size_t port, bool moves_batch, bool is_transposed) {
    if (!moves_batch && !is_transposed)
        return parts.in(port);
    std::vector<int64_t> order(parts.code() == OpCode::Gemm ? 2 : size_t(parts.rank_of(parts.in(port))));
    std::iota(order.begin(), order.end(), 0);
    if (moves_batch && order.size() > 2)
        std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (is_transposed && order.size() > 1)
        std::swap(order.back(), order[order.size() - 2]);
    return parts.transposed(parts.in(port), order);
}

void matmul(Expansion& parts) {
    const ValueId a = as_multiplied(parts, 0, parts.flag("transBatchA"), parts.flag("transA"));
    const ValueId b = as_multiplied(parts, 1, parts.flag("transBatchB"), parts.flag("transB"));
    ValueId y = times_number(parts, parts.add("MatMul", {a, b}), parts.real("alpha", 1));
    // With a beta of 0 the operand is not read, even if it is not finite.
    if (parts.has(2) && parts.real("beta", 1) != 0)
        y = parts.add("Add", {y, times_number(parts, parts.in(2), parts.real("beta", 1))});
    parts.give(0, activated(parts, y));
}

void gelu(Expansion& parts) {
    constexpr double kCubic = 0.044715;
    const ValueId x = plus(parts, parts.in(0), 1);
    ValueId curve = ValueId::None;
    if (parts.code() == OpCode::FastGelu || parts.text("approximate") == "tanh") {
        const ValueId cube = parts.add("Pow", {x, parts.scalar(3)});
        curve = parts.add("Tanh", {times_number(parts, parts.add("Add", {x, times_number(parts, cube, kCubic)}),
                                                std::sqrt(2 / std::numbers::pi))});
    } else {
        curve = parts.add("Erf", {parts.add("Div", {x, parts.scalar(std::numbers::sqrt2)})});
    }
    parts.give(0, times_number(parts, parts.add("Mul", {x, parts.add("Add", {curve, parts.scalar(1)})}), 0.5));
}

/// x times a gate of x.
void gated(Expansion& parts) {
    const ValueId x = parts.in(0);
    const ValueId gate =
        parts.code() == OpCode::HardSwish ? parts.add("HardSigmoid", {x}, {{"alpha", 1.0 / 6}, {"beta", 0.5}})
        : parts.code() == OpCode::Mish    ? parts.add("Tanh", {parts.add("Softplus", {x})})
                                          : parts.add("Sigmoid", {times_number(parts, x, parts.real("alpha", 1))});
    parts.give(0, parts.add("Mul", {x, gate}));
}

void normalize_layer(Expansion& parts) {
    const OpCode code = parts.code();
    const bool skips = code == OpCode::SkipLayerNormalization || code == OpCode::SkipSimplifiedLayerNormalization;
    const bool centres = code == OpCode::LayerNormalization || code == OpCode::SkipLayerNormalization;
    const int64_t first = parts.integer("axis", -1);
    std::vector<int64_t> axes(
        size_t(std::clamp<int64_t>(first < 0 ? -first : parts.rank_of(parts.in(0)) - first, 1, UINT8_MAX)));
    std::iota(axes.begin(), axes.end(), -std::ssize(axes));
    const auto mean_of = [&](ValueId x) { return parts.add_along("ReduceMean", x, axes); };
    // Half precision would overflow in the squares, so they are taken in float32, as the operator does.
    const DType dtype = parts.dtype_of(parts.in(0));
    const bool widens = bit_width(dtype) < 32;
    const size_t scale = skips ? 2 : 1;
    if (parts.dtype_of(parts.in(scale)) != dtype)
        Expansion::refuse(cat("its scale is ", to_string(parts.dtype_of(parts.in(scale))), " and its operand ",
                              to_string(dtype), ", which its parts cannot mix"));
    // The statistics have the dtype that `stash_type` names, whatever the operand's is.
    const DType stash = parts.is_set("stash_type") ? parts.dtype("stash_type") : DType::Float32;
    const auto stashed = [&](ValueId x) {
        return (widens ? DType::Float32 : dtype) == stash ? x : parts.add("Cast", {x}, {{"to", stash}});
    };
    const auto cast = [&](ValueId x, DType to) { return widens ? parts.add("Cast", {x}, {{"to", to}}) : x; };

    const ValueId sum = skips ? plus(parts, plus(parts, parts.in(0), 1), centres ? 4 : 3) : parts.in(0);
    ValueId x = cast(sum, DType::Float32);
    const ValueId mean = centres ? mean_of(x) : ValueId::None;
    x = centres ? parts.add("Sub", {x, mean}) : x;
    const ValueId variance = mean_of(parts.add("Mul", {x, x}));
    const ValueId deviation = parts.add(
        "Sqrt",
        {parts.add("Add", {variance, parts.number(parts.real("epsilon"), widens ? DType::Float32 : dtype)})});
    const ValueId y = parts.add("Mul", {cast(parts.add("Div", {x, deviation}), dtype), parts.in(scale)});
    parts.give(0, centres ? plus(parts, y, scale + 1) : y);
    if (const size_t port = code == OpCode::SimplifiedLayerNormalization ? 1 : 2; parts.needs(port))
        parts.give(port, stashed(parts.add("Reciprocal", {deviation})));
    if (centres && parts.needs(1))
        parts.give(1, stashed(mean));
    parts.give(3, sum);
}

void normalize_batch(Expansion& parts) {
    // Before opset 14, it is the number of its results that says so.
    if (parts.flag("training_mode") || parts.whole().outputs.size() > 1)
        Expansion::refuse("a BatchNormalization in training mode has no fixed parts");
    if (parts.integer("spatial", 1) == 0)
        Expansion::refuse(
            "a BatchNormalization that is not spatial has a weight for each position, which its parts would not");
    for (size_t port = 1; port <= 4; ++port)
        if (parts.dtype_of(parts.in(port)) != parts.dtype_of(parts.in(0)))
            Expansion::refuse(cat("its operands are ", to_string(parts.dtype_of(parts.in(0))), " and ",
                                  to_string(parts.dtype_of(parts.in(port))), ", which its parts cannot mix"));
    std::vector<int64_t> shape(size_t(std::max<int64_t>(parts.rank_of(parts.in(0)) - 1, 1)), 1);
    shape[0] = -1;
    const ValueId channels = parts.numbers(shape);
    const ValueId factor = parts.add(
        "Div",
        {parts.in(1), parts.add("Sqrt", {parts.add("Add", {parts.in(4), parts.scalar(parts.real("epsilon"))})})});
    const ValueId shift = parts.add("Sub", {parts.in(2), parts.add("Mul", {parts.in(3), factor})});
    const ValueId stretched = parts.add("Mul", {parts.in(0), parts.add("Reshape", {factor, channels})});
    parts.give(0, parts.add("Add", {stretched, parts.add("Reshape", {shift, channels})}));
}

/// Before opset 21, the scale and the shift are by group.
void normalize_groups(Expansion& parts) {
    const ValueId x = parts.in(0);
    const int64_t groups = parts.integer("num_groups");
    const bool is_by_group = parts.since() < 21;
    if (groups < 1 || groups > INT32_MAX)
        Expansion::refuse("it needs a number of groups");
    const auto for_each_group = [&](size_t port, double usual) {
        if (is_by_group)
            return parts.in(port);
        return parts.constant(
            make_tensor({}, parts.dtype_of(x), {groups}, std::vector<Scalar>(size_t(groups), usual)));
    };
    const ValueId grouped = parts.add("Reshape", {x, parts.numbers({0, groups, -1})});
    const ValueId normalized =
        parts.add("InstanceNormalization", {grouped, for_each_group(1, 1), for_each_group(2, 0)},
                  {{"epsilon", parts.real("epsilon")}});
    const ValueId y = parts.add("Reshape", {normalized, parts.add("Shape", {x})});
    if (is_by_group)
        return parts.give(0, y);
    Sizes shape(size_t(std::max<int64_t>(parts.rank_of(x) - 1, 1)), 1);
    shape[0] = -1;
    const ValueId channels = parts.numbers(shape);
    const ValueId stretched = parts.add("Mul", {y, parts.add("Reshape", {parts.in(1), channels})});
    parts.give(0, parts.add("Add", {stretched, parts.add("Reshape", {parts.in(2), channels})}));
}

void compare_or_equal(Expansion& parts) {
    const bool is_greater = parts.code() == OpCode::GreaterOrEqual;
    const std::vector<ValueId> operands = {parts.in(0), parts.in(1)};
    // A NaN is neither.
    if (is_integral(parts.dtype_of(operands[0])))
        return parts.give(0, parts.add("Not", {parts.add(is_greater ? "Less" : "Greater", operands)}));
    parts.give(
        0, parts.add("Or", {parts.add(is_greater ? "Greater" : "Less", operands), parts.add("Equal", operands)}));
}

void cast_like(Expansion& parts) {
    std::vector<Attr> attributes = parts.whole().attributes;
    attributes.push_back({"to", parts.dtype_of(parts.in(1))});
    parts.give(0, parts.add("Cast", {parts.in(0)}, std::move(attributes)));
}

void celu(Expansion& parts) {
    const double alpha = parts.real("alpha");
    parts.give(0, times_number(parts, parts.add("Elu", {times_number(parts, parts.in(0), 1 / alpha)}), alpha));
}

void fill(Expansion& parts) {
    const std::vector<BoundTensor>& given = parts.whole().details().tensors;
    const ValueId element =
        given.empty() ? parts.number(0, DType::Float32)
                      : parts.constant(make_tensor({}, given[0].tensor.dtype(), {}, given[0].tensor.read(0, 1)));
    parts.give(0, parts.add("Expand", {element, parts.in(0)}));
}

/// Of the operators that ONNX has and ONNX Runtime may have in another form.
Recipe standard_recipe(OpCode code) {
    switch (code) {
    case OpCode::Attention: return expand_attention;
    case OpCode::CastLike: return cast_like;
    case OpCode::Celu: return celu;
    case OpCode::ConstantOfShape: return fill;
    case OpCode::GreaterOrEqual:
    case OpCode::LessOrEqual: return compare_or_equal;
    case OpCode::GroupNormalization: return normalize_groups;
    case OpCode::RotaryEmbedding: return expand_rotation;
    case OpCode::Trilu: return expand_triangle;
    default: return nullptr;
    }
}

} // namespace

Recipe recipe_for(const NodeData& node) {
    if (!is_plain_domain(*node.op) || node.inputs.empty() || node.inputs[0] == ValueId::None)
        return nullptr;
    switch (node.op->code()) {
    case OpCode::Conv: return node.op->domain.empty() ? nullptr : fused_conv;
    case OpCode::FusedMatMul:
    case OpCode::FusedMatMulActivation:
    case OpCode::Gemm:
    case OpCode::TransposeMatMul: return matmul;
    case OpCode::BiasGelu:
    case OpCode::FastGelu:
    case OpCode::Gelu: return gelu;
    case OpCode::HardSwish:
    case OpCode::Mish:
    case OpCode::QuickGelu:
    case OpCode::Swish: return gated;
    case OpCode::LayerNormalization:
    case OpCode::RMSNormalization:
    case OpCode::SimplifiedLayerNormalization:
    case OpCode::SkipLayerNormalization:
    case OpCode::SkipSimplifiedLayerNormalization: return normalize_layer;
    case OpCode::BatchNormalization: return normalize_batch;
    default: return node.op->domain.empty() ? standard_recipe(node.op->code()) : nullptr;
    }
}

} // namespace nodeglass
