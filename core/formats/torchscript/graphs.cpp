// All of these recurse over bodies, whose nesting is limited.
#include "core/formats/torchscript/graphs.h"

#include "core/ops/settings.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace nodeglass::torchscript {
namespace {

using Names = std::unordered_set<std::string>;

bool is_choice(const Step& step) {
    return step.bodies.size() == 2;
}

bool has_effect(const Step& step) {
    return step.has_effect || std::ranges::any_of(step.bodies, [](const auto& body) {
               return std::ranges::any_of(body.second->steps, [](const Step* inner) { return has_effect(*inner); });
           });
}

void drop_unread_results(Step& choice, const Names& read) {
    const auto keep_read = [&](std::vector<std::string>& list) {
        std::vector<std::string> kept;
        for (size_t port = 0; port < choice.spec.outputs.size(); ++port)
            if (read.contains(choice.spec.outputs[port]))
                kept.push_back(list.at(port));
        list = std::move(kept);
    };
    for (const auto& [name, body] : choice.bodies)
        keep_read(body->outputs);
    keep_read(choice.spec.outputs);
}

void drop_unread(Block& block, Names& read) {
    read.insert(block.outputs.begin(), block.outputs.end());
    std::vector<Step*> kept;
    for (Step* step : std::views::reverse(block.steps)) {
        if (std::ranges::none_of(step->spec.outputs, [&read](const auto& name) { return read.contains(name); }) &&
            !has_effect(*step))
            continue;
        if (is_choice(*step))
            drop_unread_results(*step, read);
        for (const auto& [name, body] : step->bodies)
            drop_unread(*body, read);
        read.insert(step->spec.inputs.begin(), step->spec.inputs.end());
        kept.push_back(step);
    }
    block.steps.assign(kept.rbegin(), kept.rend());
}

/// Hands the dtype of each layer's weights back to its operands, as far as operators keep a dtype.
class Needs {
public:
    explicit Needs(const Weights& weights) : weights_(weights) {}

    void look_at(const Block& block) {
        for (const Step* step : std::views::reverse(block.steps)) {
            const NodeSpec& spec = step->spec;
            for (const auto& [name, body] : step->bodies) {
                for (size_t port = 0; is_choice(*step) && port < spec.outputs.size(); ++port)
                    hand_on(spec.outputs[port], body->outputs[port]);
                look_at(*body);
                for (size_t at = 1; at < body->inputs.size(); ++at)
                    hand_on(body->inputs[at].first, spec.inputs.at(at + 1));
            }
            if (step->bodies.empty() && !spec.inputs.empty() && !spec.outputs.empty())
                look_at(spec);
        }
    }

    const Tensor* weight(const std::string& name) const {
        const auto found = weights_.find(name);
        return found == weights_.end() ? nullptr : &found->second;
    }

    std::unordered_map<std::string, DType> dtypes;

private:
    void hand_on(const std::string& result, const std::string& operand) {
        if (const auto needed = dtypes.find(result); needed != dtypes.end())
            dtypes.emplace(operand, DType(needed->second));
    }

    static bool keeps_dtype(const NodeSpec& spec) {
        using enum OpCode;
        static const std::set<OpCode> codes = {Add,     Sub,       Mul,   Div,         Pad,      Reshape,   Flatten,
                                               Squeeze, Unsqueeze, Slice, Split,       Identity, Transpose, Dropout,
                                               Resize,  MaxPool,   Relu,  AveragePool, Expand,   ReduceMean};
        const bool has_dtype = std::ranges::any_of(spec.attributes, [](const Attr& attribute) {
            return attribute.name == "dtype" && attribute.kind() != AttrKind::None;
        });
        const bool only_moves = spec.op->type == "to" && spec.inputs.size() == 1;
        return !has_dtype && (codes.contains(spec.op->code()) || only_moves || spec.op->type == "select" ||
                              spec.op->type == "unbind");
    }

    void look_at(const NodeSpec& spec) {
        const OpFamily family = spec.op->family();
        if (spec.op->type == "embedding") {
            dtypes.emplace(spec.inputs.back(), DType::Int64);
        } else if (spec.op->type.starts_with("quantize")) {
            dtypes.emplace(spec.inputs.front(), DType::Float32);
        } else if (family == OpFamily::Convolution || family == OpFamily::Matrix || family == OpFamily::Recurrent ||
                   family == OpFamily::Normalization) {
            const auto weighty =
                std::ranges::find_if(spec.inputs, [this](const auto& name) { return weight(name); });
            for (size_t port = 0; weighty != spec.inputs.end() && port < spec.inputs.size(); ++port)
                dtypes.emplace(spec.inputs[port], weight(*weighty)->dtype());
        } else if (spec.op->code() == OpCode::Concat) {
            for (const std::string& input : spec.inputs)
                hand_on(spec.outputs[0], input);
        } else if (keeps_dtype(spec)) {
            hand_on(spec.outputs[0], spec.inputs[0]);
        }
    }

    const Weights& weights_;
};

/// That of a batch of images, if the node is a convolution that tells it.
std::optional<Shape> shape_needed(const NodeSpec& spec, const Tensor* weight, const std::string& prefix) {
    constexpr const char* kAxes[] = {"depth", "height", "width"};
    size_t rank = weight ? weight->shape().size() : 0;
    const int64_t groups = OpSettings(*spec.op, spec.attributes).integer("groups", 1);
    if (spec.op->code() != OpCode::Conv || rank < 3 || rank > 5 || weight->element_count() == 0 || groups < 1 ||
        groups > weight->shape()[0])
        return std::nullopt;
    // One of one axis may be packed as one of two.
    if (spec.op->type.starts_with("quantized.conv1d"))
        rank = 3;
    Shape shape = {Dim(prefix + "batch"), Dim(weight->shape()[1] * groups)};
    for (size_t axis = 5 - rank; axis < 3; ++axis)
        shape.emplace_back(prefix + (rank == 3 ? "length" : kAxes[axis]));
    return shape;
}

GraphDataPtr build(Block& block, GraphBuilder& builder, ModelData& model) {
    for (const auto& [name, type] : block.inputs)
        builder.add_input(name, type);
    std::vector<NodeId> ids;
    for (Step* step : block.steps)
        ids.push_back(builder.add_node(std::move(step->spec)));
    for (const std::string& output : block.outputs)
        builder.add_output(output, {});
    builder.name_nodes();
    for (size_t at = 0; at < ids.size(); ++at) {
        for (const auto& [name, body] : block.steps[at]->bodies) {
            GraphBuilder inner(ReadingState::path_of_body(builder, ids[at], name), model.read_problems, &builder);
            builder.add_body(ids[at], name, build(*body, inner, model));
        }
    }
    return builder.finish();
}

} // namespace

void drop_unread(Block& top) {
    Names read;
    drop_unread(top, read);
}

std::map<std::string, Type> types_needed(const Block& top, const Weights& weights) {
    Needs needs(weights);
    needs.look_at(top);
    std::map<std::string, Type> types;
    for (const auto& [name, type] : top.inputs)
        if (const auto needed = needs.dtypes.find(name);
            needed != needs.dtypes.end() && type.dtype == DType::Unknown)
            types[name] = {TypeKind::Tensor, needed->second};
    std::map<std::string, std::string> unquantized;
    std::map<std::string, std::string> lifted;
    for (const Step* step : top.steps) {
        const std::vector<std::string>& inputs = step->spec.inputs;
        if (step->spec.op->type == "quantize_per_tensor" && !inputs.empty() && !step->spec.outputs.empty())
            unquantized[step->spec.outputs[0]] = inputs[0];
        // For phones, a convolution along one axis becomes one along two.
        if (step->spec.op->type == "unsqueeze" && inputs.size() == 1 && !step->spec.outputs.empty() &&
            OpSettings(*step->spec.op, step->spec.attributes).integer("dim") == 2)
            lifted[step->spec.outputs[0]] = inputs[0];
        if (inputs.size() < 2)
            continue;
        std::string image = unquantized.contains(inputs[0]) ? unquantized[inputs[0]] : inputs[0];
        const bool is_lifted = lifted.contains(image);
        image = is_lifted ? lifted[image] : image;
        const auto type = types.find(image);
        if (type == types.end() || type->second.shape)
            continue;
        std::optional<Shape>& shape = type->second.shape;
        shape = shape_needed(step->spec, needs.weight(inputs[1]), image == top.inputs[0].first ? "" : image + '_');
        if (shape && is_lifted)
            shape->erase(shape->begin() + 2);
    }
    return types;
}

GraphDataPtr build_graph(Block& top, const std::vector<Tensor>& weights, ModelData& model) {
    GraphBuilder builder({}, model.read_problems);
    for (const Tensor& weight : weights)
        builder.add_constant(weight);
    return build(top, builder, model);
}

} // namespace nodeglass::torchscript
