#include "core/graph/graph_builder.h"

#include "core/base/text.h"

#include <algorithm>

namespace nodeglass {
namespace {

/// A name must be text that can be typed as an argument.
bool is_usable(const std::string& name) {
    return !name.empty() && name.find('\0') == std::string::npos && is_utf8(name);
}

} // namespace

GraphBuilder::GraphBuilder(GraphPath path, std::vector<Problem>& problems, GraphBuilder* outer)
    : path_(std::move(path)), problems_(problems), outer_(outer) {}

void GraphBuilder::report(Severity severity, std::string message, std::string node) {
    problems_.push_back({severity, std::move(message), path_, std::move(node)});
}

void GraphBuilder::expect_values(size_t count) {
    graph_->value_index_.reserve(count);
}

ValueId GraphBuilder::add_value(std::string_view name) {
    const auto id = uint32_t(graph_->values_.size());
    graph_->values_.emplace_back().name = std::string(name);
    graph_->value_index_.insert(name, id);
    return ValueId(id);
}

ValueId GraphBuilder::value_named(std::string_view name) {
    CowVector<ValueData>& values = graph_->values_;
    const auto name_of = [&values](uint32_t at) -> std::string_view { return values[at].name; };
    const uint32_t id = graph_->value_index_.find_or_insert(name, uint32_t(values.size()), name_of);
    if (id == values.size())
        values.emplace_back().name = std::string(name);
    return ValueId(id);
}

ValueId GraphBuilder::value_read(std::string_view name) {
    // Most operands were made just before, and a look at those is cheaper than one into a large table.
    constexpr size_t kRecent = 3;
    const CowVector<ValueData>& values = graph_->values_;
    for (size_t back = 1; back <= std::min(kRecent, values.size()) && redefinitions_.empty(); ++back)
        if (values[values.size() - back].name == name)
            return ValueId(values.size() - back);
    return value_named(name);
}

void GraphBuilder::add_constant(const Tensor& tensor) {
    ValueData& value = graph_->values_.edit(index(value_named(tensor.name())));
    if (value.origin != ValueOrigin::Missing)
        return report(Severity::Error, cat("two weights are named ", quote(tensor.name()), "; the first is shown"));
    value.origin = ValueOrigin::Constant;
    value.tensor = tensor;
}

void GraphBuilder::add_input(const std::string& name, Type type, const Stored& stored) {
    const size_t position = listed_inputs_++;
    const std::optional<ValueId> existing = graph_->find_value(name);
    if (existing && graph_->value(*existing).origin == ValueOrigin::Constant) {
        Declarations& declarations = unshare(graph_->values_.edit(index(*existing)).rare);
        declarations.as_input = stored;
        declarations.input_position = position;
        return;
    }
    if (name.empty())
        report(Severity::Error, "an input has no name");
    NodeSpec spec;
    spec.name = name;
    spec.op = placeholder_operator();
    spec.outputs = {name.empty() ? "(unnamed)" : name};
    graph_->inputs.push_back(add_node(std::move(spec)));
    set_type(graph_->node(graph_->inputs.back()).outputs.front(), std::move(type), &Declarations::as_input, stored);
}

NodeId GraphBuilder::add_node(NodeSpec spec) {
    const std::vector<std::string> inputs = std::move(spec.inputs);
    const std::vector<std::string> outputs = std::move(spec.outputs);
    return add_node(std::move(spec), inputs, outputs);
}

NodeId GraphBuilder::add_node(NodeSpec&& spec, std::span<const std::string> inputs,
                              std::span<const std::string> outputs) {
    const auto id = NodeId(graph_->nodes_.size());
    NodeData& node = graph_->nodes_.emplace_back();
    node.name = std::move(spec.name);
    node.op = std::move(spec.op);
    node.attributes = std::move(spec.attributes);
    node.stored = std::move(spec.stored);
    for (std::string& other : spec.control_dependencies)
        mentions_.push_back({id, std::move(other), true});
    for (std::string& other : spec.group)
        mentions_.push_back({id, std::move(other), false});
    node.inputs.reserve(inputs.size());
    for (const std::string& name : inputs) {
        const ValueId input = name.empty() ? ValueId::None : value_read(name);
        if (input != ValueId::None)
            graph_->values_.edit(index(input)).uses.push_back({id, uint32_t(node.inputs.size())});
        node.inputs.push_back(input);
    }
    for (const std::string& name : outputs) {
        ValueId output = name.empty() ? ValueId::None : value_named(name);
        if (output != ValueId::None && graph_->value(output).origin != ValueOrigin::Missing) {
            redefinitions_.emplace_back(id, name);
            output = add_value(cat(name, " (", redefinitions_.size() + 1, ')'));
        }
        if (output != ValueId::None) {
            ValueData& value = graph_->values_.edit(index(output));
            graph_->is_known_in_order_ &= value.uses.empty();
            value.origin = ValueOrigin::Produced;
            value.producer = id;
            value.port = uint32_t(node.outputs.size());
            if (node.op->code() == OpCode::Constant && !spec.details.tensors.empty())
                value.tensor = spec.details.tensors.front().tensor;
        }
        node.outputs.push_back(output);
    }
    if (!spec.details.doc.empty() || !spec.details.rt_info.empty() || !spec.details.tensors.empty() ||
        !spec.details.tags.empty())
        node.rare = std::make_shared<NodeDetails>(std::move(spec.details));
    return id;
}

void GraphBuilder::add_output(const std::string& name, Type type, const Stored& stored) {
    const ValueId id = value_named(name);
    graph_->values_.edit(index(id)).is_output = true;
    graph_->outputs.push_back(id);
    set_type(id, std::move(type), &Declarations::as_output, stored);
}

void GraphBuilder::declare(const std::string& name, Type type, const Stored& stored) {
    if (const std::optional<ValueId> id = graph_->find_value(name))
        set_type(*id, std::move(type), &Declarations::as_inner, stored);
    else if (stored)
        graph_->stray_declarations.push_back(stored);
}

void GraphBuilder::describe(const std::string& name, std::vector<std::string> aliases, Metadata details,
                            std::shared_ptr<const Quantization> quantization) {
    const bool says_something = !aliases.empty() || !details.empty() || quantization;
    if (const std::optional<ValueId> id = graph_->find_value(name); id && says_something) {
        Declarations& declarations = unshare(graph_->values_.edit(index(*id)).rare);
        declarations.aliases = std::move(aliases);
        declarations.details = std::move(details);
        declarations.quantization = std::move(quantization);
    }
}

void GraphBuilder::set_type(ValueId id, Type type, Stored Declarations::*role, const Stored& stored) {
    ValueData& value = graph_->values_.edit(index(id));
    if (type.kind != TypeKind::Unknown && !value.declared)
        value.declared = std::make_shared<const Type>(std::move(type));
    if (stored && !(value.declarations().*role))
        unshare(value.rare).*role = stored;
}

void GraphBuilder::link_mentions() {
    for (const Mention& mention : mentions_) {
        const std::optional<NodeId> other = graph_->find_node(mention.other);
        if (const std::string& name = graph_->node(mention.node).name; !other) {
            report(Severity::Warning,
                   cat("node ", quote(name), mention.is_dependency ? " waits for " : " has the group member ",
                       quote(mention.other), ", which the graph lacks"),
                   name);
            continue;
        }
        NodeDetails& own = unshare(graph_->nodes_.edit(index(mention.node)).rare);
        std::vector<NodeId>& listed = mention.is_dependency ? own.control_dependencies : own.group;
        if (std::ranges::count(listed, *other) > 0)
            continue;
        listed.push_back(*other);
        graph_->is_known_in_order_ &= !mention.is_dependency || *other < mention.node;
        NodeDetails& theirs = unshare(graph_->nodes_.edit(index(*other)).rare);
        (mention.is_dependency ? theirs.control_dependents : theirs.group_owners).push_back(mention.node);
    }
}

void GraphBuilder::name_nodes() {
    std::vector<NodeId> unnamed;
    const auto name_of = [this](uint32_t at) -> std::string_view { return graph_->nodes_[at].name; };
    graph_->node_index_.reserve(graph_->node_count());
    for (const NodeId id : graph_->node_ids()) {
        const std::string& name = graph_->node(id).name;
        if (!is_usable(name) || graph_->node_index_.find_or_insert(name, index(id), name_of) != index(id))
            unnamed.push_back(id);
    }

    std::vector<NodeId> renamed;
    std::unordered_map<std::string, size_t> last_suffix;
    for (const NodeId id : unnamed) {
        NodeData& node = graph_->nodes_.edit(index(id));
        const bool taken = is_usable(node.name);
        const std::string base = taken ? node.name
                                       : cat(printable(node.op->type), '_',
                                             index(id) - std::min<size_t>(index(id), graph_->inputs.size()));
        std::string name = base;
        while (graph_->find_node(name))
            name = cat(base, '_', ++last_suffix[base]);
        if (taken)
            renamed.push_back(id);
        // Nameless nodes are common, so those without other details share one record.
        static const auto nameless = std::make_shared<const NodeDetails>(NodeDetails{""});
        if (node.name.empty() && !node.rare)
            node.rare = nameless;
        else
            unshare(node.rare).file_name = node.name;
        node.name = std::move(name);
        graph_->node_index_.insert(node.name, index(id));
    }

    if (!renamed.empty()) {
        const NodeData& first = graph_->node(renamed.front());
        report(Severity::Warning,
               cat("the name ", quote(*first.details().file_name),
                   " is used more than once, so a node is shown as ", quote(first.name),
                   renamed.size() > 1 ? cat("; likewise ", count_of(renamed.size() - 1, "other node")) : ""),
               first.name);
    }
    for (const auto& [id, value] : redefinitions_) {
        const std::string& name = graph_->node(id).name;
        report(Severity::Error, cat("node ", quote(name), " produces ", quote(value), ", which is already defined"),
               name);
    }
}

const ValueData* GraphBuilder::resolve(std::string_view name) {
    const std::optional<ValueId> own = graph_->find_value(name);
    if (own && graph_->value(*own).origin != ValueOrigin::Missing)
        return &graph_->value(*own);
    const ValueData* outside = outer_ ? outer_->resolve(name) : nullptr;
    if (!outside)
        return nullptr;
    ValueData& value = graph_->values_.edit(index(own ? *own : add_value(name)));
    value.origin = ValueOrigin::Captured;
    value.tensor = outside->tensor;
    if (!value.declared)
        value.declared = outside->declared;
    return &value;
}

void GraphBuilder::add_body(NodeId owner, std::string name, const GraphDataPtr& body) {
    NodeDetails& details = unshare(graph_->nodes_.edit(index(owner)).rare);
    if (details.bodies.empty())
        graph_->owners.push_back(owner);
    details.bodies.push_back({std::move(name), body});
    for (const ValueId inner : body->value_ids()) {
        if (body->value(inner).origin != ValueOrigin::Captured)
            continue;
        const ValueId id = value_named(body->value(inner).name);
        std::vector<Use>& uses = graph_->values_.edit(index(id)).uses;
        // A node's bodies are added together, so an earlier capture by it is the last use.
        if (!uses.empty() && uses.back().is_capture() && uses.back().node == owner)
            continue;
        const NodeId producer = graph_->value(id).producer;
        graph_->is_known_in_order_ &= producer == NodeId::None || producer < owner;
        uses.push_back({owner, Use::kCapture});
        details.captures.push_back(id);
    }
}

GraphDataPtr GraphBuilder::finish() {
    link_mentions();
    if (outer_)
        for (const ValueId id : graph_->value_ids())
            if (graph_->value(id).origin == ValueOrigin::Missing)
                resolve(graph_->value(id).name);
    return std::move(graph_);
}

} // namespace nodeglass
