// One immutable state of a graph, by id. Analyses and views read this; people use the handles in graph.h.
#pragma once

#include "core/base/cow_vector.h"
#include "core/base/name_index.h"
#include "core/base/stored.h"
#include "core/graph/ids.h"
#include "core/graph/type.h"
#include "core/ops/operator.h"
#include "core/tensor/tensor.h"

#include <atomic>

namespace nodeglass {

class GraphData;
using GraphDataPtr = std::shared_ptr<const GraphData>;

/// Keys and values in the file's order.
using Metadata = std::vector<std::pair<std::string, std::string>>;

struct BoundTensor {
    std::string slot;
    Tensor tensor;
};

struct BodyData {
    std::string name;
    GraphDataPtr graph;
};

/// What most nodes lack, kept apart so that a million plain nodes stay small.
struct NodeDetails {
    /// What the file called the node, where that could not be its name.
    std::optional<std::string> file_name;
    std::string doc;
    Metadata rt_info;
    /// Tensors stored in attributes.
    std::vector<BoundTensor> tensors;
    std::vector<BodyData> bodies;
    /// Values of this graph that the bodies read.
    std::vector<ValueId> captures;
    /// Nodes that must run before it and after it, though no value passes.
    std::vector<NodeId> control_dependencies;
    std::vector<NodeId> control_dependents;
    /// Sorted.
    std::vector<std::string> tags;
    /// The nodes that a tag given to this one also reaches, and those that list this one so.
    std::vector<NodeId> group;
    std::vector<NodeId> group_owners;
};

struct NodeData {
    std::string name;
    OperatorPtr op;
    /// By port; None where an operand or a result is omitted.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// Only those that the file sets.
    std::vector<Attr> attributes;
    std::shared_ptr<const NodeDetails> rare;
    Stored stored;

    /// Its id stays taken, and no table of a graph leads to it.
    bool is_removed() const { return !op; }

    const NodeDetails& details() const;
    const Attr* find_attribute(std::string_view attribute) const;
    bool is_input() const { return op->code() == OpCode::Placeholder; }
};

/// A read of a value by a node.
struct Use {
    /// The port of a capture, which has none.
    static constexpr uint32_t kCapture = UINT32_MAX;
    /// Stands for a control dependency where one is drawn. No Use has it.
    static constexpr uint32_t kControl = UINT32_MAX - 1;
    NodeId node = NodeId::None;
    uint32_t port = 0;
    bool is_capture() const { return port == kCapture; }
};

enum class ValueOrigin : uint8_t {
    Missing,  ///< Read, but nothing produces it.
    Produced, ///< By an operator or an input node.
    Constant, ///< A weight.
    Captured, ///< Belongs to an enclosing graph.
    Removed,  ///< Only its id is left.
};

/// Where a file speaks of a value, apart from the nodes that use it.
struct Declarations {
    Stored as_input;
    Stored as_output;
    Stored as_inner;
    /// For a weight that the file also lists as an input: its place among the inputs.
    std::optional<size_t> input_position;
    /// The name that it had before it was first renamed.
    std::string former_name;
    /// An edit has changed its declared type.
    bool is_retyped = false;
    /// All the names that the file has for it, where its format has several.
    std::vector<std::string> aliases;
    /// What else the file says of it, for people: its quantisation, its port.
    Metadata details;
    /// The real numbers that its integers stand for, where the file gives them with the value.
    std::shared_ptr<const Quantization> quantization;
};

struct ValueData {
    std::string name;
    ValueOrigin origin = ValueOrigin::Missing;
    bool is_output = false;
    NodeId producer = NodeId::None;
    uint32_t port = 0;
    std::shared_ptr<const Type> declared;
    /// Of a weight, of a Constant node's result, or of a capture of either.
    std::optional<Tensor> tensor;
    std::vector<Use> uses;
    std::shared_ptr<const Declarations> rare;

    const Declarations& declarations() const;
    bool is_removed() const { return origin == ValueOrigin::Removed; }

    /// The tensor's where there is one, else as declared.
    Type type() const;
    bool is_read() const { return is_output || !uses.empty(); }
};

class GraphData {
public:
    std::string name;
    std::string doc;
    Metadata metadata;
    std::vector<NodeId> inputs;
    std::vector<ValueId> outputs;
    /// The nodes that have bodies.
    std::vector<NodeId> owners;
    /// The runs of the file that it came from, and the declarations there that name no value.
    std::vector<Stored> stored;
    std::vector<Stored> stray_declarations;

    /// Without inputs.
    size_t operator_count() const { return nodes_.size() - removed_nodes_ - inputs.size(); }
    /// Whether ids mean the same in both, because edits led from one graph to both.
    bool shares_ids_with(const GraphData& other) const { return issued_ == other.issued_; }
    /// Whether no edit between the two has touched a value.
    bool shares_values_with(const GraphData& other) const { return values_.is_shared_with(other.values_); }
    /// True if each node is known to have a higher id than all that must run before it, as in most files.
    bool is_known_in_order() const { return is_known_in_order_; }
    bool has(NodeId id) const { return index(id) < nodes_.size() && !node(id).is_removed(); }
    bool has(ValueId id) const { return index(id) < values_.size() && !value(id).is_removed(); }
    /// One more than the highest id: the size of a table by id.
    size_t node_count() const { return nodes_.size(); }
    size_t value_count() const { return values_.size(); }
    IdRange<NodeId, NodeData> node_ids() const { return {nodes_}; }
    IdRange<ValueId, ValueData> value_ids() const { return {values_}; }

    const NodeData& node(NodeId id) const { return nodes_[index(id)]; }
    const ValueData& value(ValueId id) const { return values_[index(id)]; }
    std::optional<NodeId> find_node(std::string_view wanted) const;
    std::optional<ValueId> find_value(std::string_view wanted) const;

    /// Of the ids that both have given out, those whose nodes differ. It costs what the edits between the two
    /// touched.
    std::vector<NodeId> nodes_unlike(const GraphData& other) const;
    /// The same for the values that have another origin, tensor or declared type.
    std::vector<ValueId> values_unlike(const GraphData& other) const;
    /// The message for a name that is not there, with the nearest ones.
    std::string explain_no_node(std::string_view wanted) const;
    std::string explain_no_value(std::string_view wanted) const;

    /// Calls `visit(value id, port)` for each operand and then each capture, whose port is Use::kCapture.
    template <class Visit>
    void for_each_read(NodeId id, const Visit& visit) const {
        const NodeData& reader = node(id);
        for (uint32_t port = 0; port < reader.inputs.size(); ++port)
            if (reader.inputs[port] != ValueId::None)
                visit(reader.inputs[port], port);
        if (reader.rare)
            for (const ValueId captured : reader.rare->captures)
                visit(captured, Use::kCapture);
    }

    /// Calls `visit(node id)` for each node that must run before this one, once for each read and control
    /// dependency.
    template <class Visit>
    void for_each_producer(NodeId id, const Visit& visit) const {
        for_each_read(id, [&](ValueId read, uint32_t) {
            if (const NodeId producer = value(read).producer; producer != NodeId::None)
                visit(producer);
        });
        if (const NodeData& reader = node(id); reader.rare)
            for (const NodeId earlier : reader.rare->control_dependencies)
                visit(earlier);
    }

    /// The reverse of for_each_producer.
    template <class Visit>
    void for_each_consumer(NodeId id, const Visit& visit) const {
        for (const ValueId output : node(id).outputs)
            if (output != ValueId::None)
                for (const Use& use : value(output).uses)
                    visit(use.node);
        if (const NodeData& source = node(id); source.rare)
            for (const NodeId later : source.rare->control_dependents)
                visit(later);
    }

    size_t in_degree(NodeId id) const;
    size_t out_degree(NodeId id) const;
    std::vector<BoundTensor> bound_tensors(NodeId id) const;
    /// The elements of the weights that the node reads. Constant nodes are operators, and add none.
    uint64_t parameter_count(NodeId id) const;

private:
    friend class GraphBuilder;
    friend class GraphEditor;

    /// How many ids all states of the graph have given out, so that an edit after an undo takes new ones.
    struct Issued {
        std::atomic<size_t> nodes = 0;
        std::atomic<size_t> values = 0;
    };

    std::shared_ptr<Issued> issued_ = std::make_shared<Issued>();
    size_t removed_nodes_ = 0;
    bool is_known_in_order_ = true;
    CowVector<NodeData> nodes_;
    CowVector<ValueData> values_;
    NameIndex node_index_;
    NameIndex value_index_;
};

/// The node of `to` that is `id` of `from`: by id where edits led from one to the other, else by name.
std::optional<NodeId> same_node(const GraphData& from, NodeId id, const GraphData& to);

/// Whether any graph within the bodies of `graph` has a value of that name that is its own.
bool is_defined_within(const GraphData& graph, std::string_view name);

/// Replaces a shared record by a copy that may be changed.
template <class Record>
Record& unshare(std::shared_ptr<const Record>& record) {
    const auto own = record ? std::make_shared<Record>(*record) : std::make_shared<Record>();
    record = own;
    return *own;
}

/// The operator's settings in its order, defaults included, then those that it does not know.
std::vector<Attr> attributes_with_defaults(const NodeData& node);
/// In snake case, "identity" where the operator has the setting and applies none, and empty where it has none.
std::optional<std::string> fused_activation_of(const NodeData& node);

} // namespace nodeglass
