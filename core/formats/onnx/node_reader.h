// Reading an ONNX node and its attributes.
#pragma once

#include "core/formats/onnx/tensor_reader.h"
#include "core/graph/graph_builder.h"

#include <array>

namespace nodeglass::onnx {

/// The operators that the nodes of one model or function may use, made once each.
class Operators {
public:
    /// `functions` holds the operator for each local function's key.
    Operators(std::map<std::string, int64_t> opsets, const std::map<std::string, OperatorPtr>& functions)
        : opsets_(std::move(opsets)), functions_(functions) {}

    const OperatorPtr& get(const std::string& domain, const std::string& type, const std::string& overload);

private:
    const OperatorPtr& find_or_make(const std::string& domain, const std::string& type,
                                    const std::string& overload);

    std::map<std::string, int64_t> opsets_;
    const std::map<std::string, OperatorPtr>& functions_;
    std::unordered_map<std::string, OperatorPtr> made_;
    /// Standard operators that were asked for lately, by a hash that costs less than the map's.
    std::array<const OperatorPtr*, 256> recent_{};
};

/// The standard domain has two spellings; we use the empty one.
std::string normal_domain(std::string domain);
/// "domain.name", with ":overload" where there is one.
std::string function_key(const std::string& domain, const std::string& name, const std::string& overload);

struct UnreadBody {
    std::string name;
    ByteRange range;
};

/// Its strings keep their room from one node to the next, since allocating them is a tenth of reading.
class PortNames {
public:
    void clear() { count_ = 0; }
    void add(std::string_view name) {
        if (count_ == names_.size())
            names_.emplace_back();
        names_[count_++] = name;
    }
    std::span<const std::string> all() const { return {names_.data(), count_}; }

private:
    std::vector<std::string> names_;
    size_t count_ = 0;
};

struct NodePorts {
    PortNames inputs;
    PortNames outputs;
};

struct ReadNode {
    /// Without its ports.
    NodeSpec spec;
    std::vector<UnreadBody> bodies;
};

ReadNode read_node(Message message, Operators& operators, TensorReader& tensors, NodePorts& ports);
/// An attribute of a node as read_node() gives it, and the fields that hold its tensors or graphs.
struct StoredAttribute {
    Attr attribute;
    /// The name of the bound tensor or the body in each such field, in the file's order.
    std::vector<std::string> slots;
};
StoredAttribute read_stored_attribute(Message message, const OpSchema& schema);

/// An attribute of a function's signature. Its value is none if it is a tensor or a graph.
Attr read_default_attribute(Message message);

} // namespace nodeglass::onnx
