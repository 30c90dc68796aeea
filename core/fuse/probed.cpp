// Norms and GELUs have many spellings. So a fused operator is guessed from a part's constants, and taken only if
// both give the same numbers on probes from the tiny to the large.
#include "core/eval/node_run.h"
#include "core/fuse/fusers.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace nodeglass::fuse {
namespace {

using enum OpCode;

/// Computes values from one that is given, and from constants. Throws Error where that cannot be done.
class Probe {
public:
    Probe(const Rewriter& rewriter, ValueId input, ArrayPtr given)
        : rewriter_(rewriter), values_{{input, std::move(given)}} {}

    // Recurses over the nodes above, whose number is limited.
    ArrayPtr value_of(ValueId value) {
        constexpr size_t kMostValues = 200;
        constexpr uint64_t kLargestConstant = 1 << 22;
        if (value == ValueId::None)
            return nullptr;
        if (const auto known = values_.find(value); known != values_.end())
            return known->second;
        if (const std::optional<Tensor> tensor = rewriter_.constant(value);
            tensor && tensor->element_count() <= kLargestConstant)
            return values_[value] = std::make_shared<const Array>(*tensor);
        if (const ArrayPtr& fixed = rewriter_.fact(value).array)
            return fixed;
        const NodeId id = rewriter_.producer(value);
        // A quantiser within the part would be lost.
        if (rewriter_.code(id) == Custom || !is_pure(rewriter_.node(id)) ||
            rewriter_.node(id).op->family() == OpFamily::Quantize || ++steps_ > kMostValues)
            throw InvalidArgumentError("it depends on more");
        Arrays operands;
        for (const ValueId read : rewriter_.node(id).inputs)
            operands.push_back(value_of(read));
        return values_[value] =
                   run_node(nullptr, rewriter_.node(id), operands).at(rewriter_.graph().value(value).port);
    }

private:
    const Rewriter& rewriter_;
    std::map<ValueId, ArrayPtr> values_;
    size_t steps_ = 0;
};

/// Null unless it is the same on every run.
ArrayPtr fixed_value(const Rewriter& rewriter, ValueId value) {
    try {
        return Probe(rewriter, ValueId::None, nullptr).value_of(value);
    } catch (const Error&) {
        return nullptr;
    }
}

ArrayPtr random_array(DType dtype, const Sizes& shape, double size) {
    std::mt19937 generator(1);
    std::normal_distribution<double> normal(size / 2, size);
    Array array(dtype, shape);
    for (double& element : array.reals)
        element = normal(generator);
    array.narrow();
    return std::make_shared<const Array>(std::move(array));
}

/// `constants` are the fused operator's other operands.
bool computes_the_same(const Rewriter& rewriter, const ModelPart& part, const ArrayPtr& x, const std::string& type,
                       std::vector<Attr> attributes, Arrays constants) {
    const NodeData fused{.op = standard_operator(type, newest_opset()),
                         .inputs = std::vector(constants.size() + 1, ValueId::None),
                         .outputs = {ValueId::None},
                         .attributes = std::move(attributes)};
    constants.insert(constants.begin(), x);
    try {
        const ArrayPtr wanted = Probe(rewriter, part.input, x).value_of(part.output);
        const ArrayPtr given = run_node(nullptr, fused, constants).front();
        const double tolerance = bit_width(x->dtype) >= 32 ? 2e-5 : 2e-2;
        double largest = 0;
        for (const double element : wanted->reals)
            largest = std::max(largest, std::abs(element));
        return wanted->shape == given->shape && wanted->dtype == given->dtype &&
               std::ranges::equal(wanted->reals, given->reals,
                                  [&](double a, double b) { return std::abs(a - b) <= tolerance * largest; });
    } catch (const Error&) {
        return false;
    }
}

/// The input's shape with short leading axes. Empty unless the last `kept` sizes are numbers, and the part gives
/// that shape again.
std::optional<Sizes> probe_shape(const Rewriter& rewriter, const ModelPart& part, int64_t kept) {
    constexpr uint64_t kMostElements = 1 << 20;
    if (!rewriter.graph().has(part.input) || !rewriter.graph().has(part.output))
        return std::nullopt;
    const Fact& input = rewriter.fact(part.input);
    if (!input.shape || input.shape->rank() < kept || number_kind(input.dtype) != NumberKind::Float ||
        rewriter.fact(part.output).shape != input.shape)
        return std::nullopt;
    Dims shape = *input.shape;
    for (int64_t axis = 0; axis < shape.rank() - kept; ++axis)
        shape[axis] = std::min<int64_t>(shape[axis].number().value_or(2), 2);
    std::optional<Sizes> sizes = shape.numbers();
    return sizes && Tensor::count_elements(*sizes).value_or(UINT64_MAX) <= kMostElements ? sizes : std::nullopt;
}

/// A scale or a shift.
struct Weight {
    ValueId value = ValueId::None;
    ArrayPtr array;
};

/// What a spelled-out norm is made of.
struct NormGuess {
    /// How many of the last axes it is over.
    int64_t axes = 0;
    std::vector<double> epsilons = {0};
    Weight scale;
    Weight shift;
};

NormGuess guess_norm(const Rewriter& rewriter, const ModelPart& part) {
    NormGuess guess;
    for (const NodeId id : part.nodes) {
        const OpCode code = rewriter.graph().has(id) ? rewriter.code(id) : Custom;
        if (code == ReduceMean || code == ReduceSum)
            guess.axes = std::ssize(rewriter.list(id, "axes", 1).value_or(Sizes()));
        if (code != Add && code != Sub && code != Mul)
            continue;
        for (const ValueId read : rewriter.node(id).inputs) {
            const ArrayPtr fixed = std::ranges::count(part.nodes, rewriter.producer(read)) > 0 || read == part.input
                                       ? nullptr
                                       : fixed_value(rewriter, read);
            if (fixed && fixed->size() == 1 && code == Add)
                guess.epsilons.insert(guess.epsilons.begin(), fixed->real(0));
            else if (fixed && fixed->size() > 1)
                (code == Mul ? guess.scale : guess.shift) = {read, fixed};
        }
    }
    return guess;
}

/// Null if it is not of the normalised axes.
ArrayPtr in_shape(const ArrayPtr& array, const Sizes& shape) {
    if (!array || array->size() != product_of(shape))
        return nullptr;
    Array reshaped = *array;
    reshaped.shape = shape;
    return std::make_shared<const Array>(std::move(reshaped));
}

ValueId affine_operand(Composer& parts, const Weight& affine, const ArrayPtr& wanted) {
    if (!wanted || (affine.array && affine.array->shape == wanted->shape))
        return affine.value;
    return parts.constant(wanted->to_tensor("weight"));
}

} // namespace

std::optional<Proposal> propose_norm(const Rewriter& rewriter, const ModelPart& part, Shared& /*shared*/) {
    const NormGuess guess = guess_norm(rewriter, part);
    const std::optional<Sizes> shape = guess.axes > 0 ? probe_shape(rewriter, part, guess.axes) : std::nullopt;
    if (!shape)
        return std::nullopt;
    const bool is_rms = part.title == "RMSNorm";
    const std::string type = is_rms ? "RMSNormalization" : "LayerNormalization";
    const DType dtype = rewriter.fact(part.input).dtype;
    const Sizes normalized(shape->end() - guess.axes, shape->end());
    Array ones(dtype, normalized);
    std::ranges::fill(ones.reals, 1);
    const ArrayPtr scale = guess.scale.array ? in_shape(guess.scale.array, normalized)
                                             : std::make_shared<const Array>(std::move(ones));
    const ArrayPtr shift = is_rms ? nullptr : in_shape(guess.shift.array, normalized);
    if (!scale || scale->dtype != dtype)
        return std::nullopt;

    for (const double epsilon : guess.epsilons) {
        const std::vector<Attr> attributes = {{"axis", -guess.axes}, {"epsilon", double(float(epsilon))}};
        const auto holds_at = [&](double size) {
            return computes_the_same(rewriter, part, random_array(dtype, *shape, size), type, attributes,
                                     shift ? Arrays{scale, shift} : Arrays{scale});
        };
        // The epsilon only shows where the variance is about as small.
        const double least = bit_width(dtype) >= 32 ? 1e-7 : 1e-3;
        if (epsilon >= 0 && holds_at(1) && holds_at(20) && holds_at(std::max(std::sqrt(epsilon), least)))
            return Proposal{type, is_rms ? 23 : 17, part.output, [=, input = part.input](Composer& parts) {
                                return parts.add(type,
                                                 {input, affine_operand(parts, guess.scale, scale),
                                                  affine_operand(parts, guess.shift, shift)},
                                                 attributes);
                            }};
    }
    return std::nullopt;
}

std::optional<Proposal> propose_gelu(const Rewriter& rewriter, const ModelPart& part, Shared& /*shared*/) {
    constexpr int64_t kPoints = 256;
    constexpr double kReach = 6;
    if (!probe_shape(rewriter, part, 0))
        return std::nullopt;
    const Fact& input = rewriter.fact(part.input);
    Sizes shape(std::max<size_t>(input.shape.value_or(Dims()).size(), 1), 1);
    shape.back() = kPoints;
    Array x(input.dtype, shape);
    for (int64_t at = 0; at < kPoints; ++at)
        x.set_real(at, kReach * (2 * double(at) / kPoints - 1));
    const bool has_tanh = std::ranges::any_of(
        part.nodes, [&](NodeId id) { return rewriter.graph().has(id) && rewriter.code(id) == Tanh; });
    const std::vector<Attr> attributes = {{"approximate", EnumValue{has_tanh ? "tanh" : "none"}}};
    if (!computes_the_same(rewriter, part, std::make_shared<const Array>(std::move(x)), "Gelu", attributes, {}))
        return std::nullopt;
    return Proposal{"Gelu", 20, part.output,
                    [=, source = part.input](Composer& parts) { return parts.add("Gelu", {source}, attributes); }};
}

} // namespace nodeglass::fuse
