// How a reader makes a GraphData. It takes values by name in any order, and damaged graphs too.
#pragma once

#include "core/graph/model_data.h"

#include <unordered_map>

namespace nodeglass {

struct NodeSpec {
    /// As in the file: may be empty, or taken.
    std::string name;
    OperatorPtr op;
    /// An empty name is an omitted port.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<Attr> attributes;
    NodeDetails details;
    /// By name, since they may come later in the file.
    std::vector<std::string> control_dependencies;
    std::vector<std::string> group;
    Stored stored;
};

/// Use it in this order: constants, inputs, nodes and outputs; name_nodes(); bodies; finish().
class GraphBuilder {
public:
    /// `outer` is the builder of the enclosing graph, whose values this one may capture.
    GraphBuilder(GraphPath path, std::vector<Problem>& problems, GraphBuilder* outer = nullptr);

    const GraphPath& path() const { return path_; }
    GraphData& graph() { return *graph_; }
    const GraphData& graph() const { return *graph_; }

    /// About how many are to come. It only saves time.
    void expect_values(size_t count);
    void add_constant(const Tensor& tensor);
    /// An input that is also a constant is a weight, and gets no node.
    void add_input(const std::string& name, Type type, const Stored& stored = {});
    NodeId add_node(NodeSpec spec);
    /// For a reader that keeps the names of ports itself, and leaves those of `spec` empty.
    NodeId add_node(NodeSpec&& spec, std::span<const std::string> inputs, std::span<const std::string> outputs);
    void add_output(const std::string& name, Type type, const Stored& stored = {});
    /// Gives a type to a value that has none yet.
    void declare(const std::string& name, Type type, const Stored& stored = {});

    /// Gives a value, if there is one of that name, these of its Declarations.
    void describe(const std::string& name, std::vector<std::string> aliases, Metadata details,
                  std::shared_ptr<const Quantization> quantization = nullptr);

    /// Makes the names unique. The first node to have a name keeps it.
    void name_nodes();
    void add_body(NodeId owner, std::string name, const GraphDataPtr& body);
    GraphDataPtr finish();

private:
    /// A node that names another in one of its lists.
    struct Mention {
        NodeId node;
        std::string other;
        bool is_dependency;
    };

    void set_type(ValueId id, Type type, Stored Declarations::*role, const Stored& stored);
    void link_mentions();
    ValueId value_named(std::string_view name);
    /// The same, for an operand.
    ValueId value_read(std::string_view name);
    ValueId add_value(std::string_view name);
    /// The value that a graph nested in this one means by `name`, or null.
    const ValueData* resolve(std::string_view name);
    void report(Severity severity, std::string message, std::string node = {});

    GraphPath path_;
    std::vector<Problem>& problems_;
    GraphBuilder* outer_;
    size_t listed_inputs_ = 0;
    std::vector<Mention> mentions_;
    std::shared_ptr<GraphData> graph_ = std::make_shared<GraphData>();
    /// Nodes that produce a value which was already defined, to be reported once they have their names.
    std::vector<std::pair<NodeId, std::string>> redefinitions_;
};

} // namespace nodeglass
