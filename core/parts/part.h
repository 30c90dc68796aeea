// The things that people see in a graph: attention, norms, blocks and stacks of them. They are found from the flow
// of data and the meanings of the nodes, never from names.
#pragma once

#include "core/shapes/inference.h"

namespace nodeglass {

enum class PartKind : uint8_t {
    Attention,
    Rope,
    Mask,
    Embedding,
    Positions,
    Norm,
    Activation,
    Linear,
    Mlp,
    Experts,
    Recurrent,
    StateSpace,
    Convolution,
    SqueezeExcite,
    Upsampling,
    Downsampling,
    Nms,
    BoxDecoding,
    RoiPooling,
    Residual,
    Branches,
    Block,
};

/// "attention", "squeeze_excite"
std::string_view to_string(PartKind kind);

/// Whether layers are built on such an operator: it has weights, or mixes activations as attention does.
constexpr bool is_heavy(OpFamily family) {
    return family <= OpFamily::Recurrent;
}

struct PartFact {
    std::string_view name;
    std::variant<bool, int64_t, std::string> value;

    bool operator==(const PartFact&) const = default;
};

struct ModelPart {
    PartKind kind = PartKind::Block;
    /// "RMSNorm", "Cross-attention"
    std::string title;
    /// Only those that the graph decides.
    std::vector<PartFact> facts;
    /// Ascending. Parts may lie within each other.
    std::vector<NodeId> nodes;
    /// Its main operand and result; either may be None.
    ValueId input = ValueId::None;
    ValueId output = ValueId::None;

    std::optional<int64_t> number(std::string_view fact) const;
    bool flag(std::string_view fact) const;
    std::string text(std::string_view fact) const;
    /// Passes over a number that is not known.
    void add(std::string_view fact, std::optional<int64_t> number);
};

/// "14 heads, 2 KV · RoPE · cache". May be empty.
std::string facts_line(const ModelPart& part);
/// The title, then that line.
std::string label_of(const ModelPart& part);

/// An upsampling or a transposed convolution; a downsampling or a convolution with a stride.
bool raises_resolution(const ModelPart& part);
bool lowers_resolution(const ModelPart& part);

/// A detector's steps without weights, between its heads or after them.
constexpr bool handles_boxes(PartKind kind) {
    return kind == PartKind::Nms || kind == PartKind::BoxDecoding || kind == PartKind::RoiPooling;
}

/// Two or more like blocks in a row.
struct Stack {
    /// Places in Parts::all, in the order of the flow.
    std::vector<size_t> blocks;
    /// It lies within a block of another.
    bool is_nested = false;
    /// One call holds several of its blocks, so they have no boxes of their own.
    bool is_within_call = false;
};

/// What a call or a fusion is, by what it runs.
struct CallContents {
    /// Of its heaviest operator.
    OpFamily family = OpFamily::Other;
    /// Empty unless it is one part, or several of one title.
    std::string title;
    /// Those of that part, or else the titles of its parts.
    std::string facts;
};

/// Those of one graph.
struct Parts {
    /// In the order of the flow; of two that start together, the larger first.
    std::vector<ModelPart> all;
    std::vector<Stack> stacks;

    /// By node id: it gives activations, and not only sizes, masks or tables.
    std::vector<bool> gives_activations;
    /// Casts to the dtype that their operand has, ascending.
    std::vector<NodeId> idle_casts;
    /// With those within other parts.
    size_t convolutions = 0;

    /// The calls and fusions whose insides count in these parts.
    std::map<NodeId, CallContents> calls;
    /// The graphs that those run, once for each run.
    std::vector<GraphPath> opened;
    /// If there are any: the nodes in them and in this graph whose bodies do not count, such as loops.
    std::vector<NodeAddress> unopened;

    bool flows(NodeId node) const {
        return index(node) < gives_activations.size() && gives_activations[index(node)];
    }
    /// Those that hold the node, the largest first.
    std::vector<const ModelPart*> around(NodeId node) const;
};

using PartsPtr = std::shared_ptr<const Parts>;

/// "Transformer layer ×12"
std::string label_of(const Parts& parts, const Stack& stack);
/// What all its blocks have in common.
std::string facts_line(const Parts& parts, const Stack& stack);
/// The first part of this kind within the block. Null if there is none.
const ModelPart* first_within(const Parts& parts, size_t block, PartKind kind);

/// Whether it calls a function, or has one body as a fusion does.
inline bool may_be_call(const NodeData& node) {
    return !node.op->function.empty() || (node.op->code() == OpCode::Custom && node.details().bodies.size() == 1);
}

/// False for a graph of thousands of operators, none of which is a layer or a call. It is not searched for parts.
bool may_have_parts(const GraphData& graph);
/// In time that is linear in the graph. A function's call is one node here.
Parts find_parts(const GraphData& graph, const Facts& facts, const Progress& progress = {});
/// The same through its calls and fusions. A part has the call in place of the nodes within that.
Parts find_parts(const Inference& inference, const GraphPath& path, const Progress& progress = {});

} // namespace nodeglass
