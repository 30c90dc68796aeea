#include "core/convert/graph_writer.h"

#include "core/base/text.h"
#include "core/graph/traversal.h"
#include "core/simplify/passes.h"
#include "core/tensor/quantization.h"

#include <algorithm>
#include <cmath>

namespace nodeglass::converting {
namespace {

constexpr const char* kCellClip = "__cell_clip";

[[noreturn]] void refuse_writing(const std::string& reason) {
    throw InvalidArgumentError(reason);
}

} // namespace

std::string GraphWriter::free_name(const std::string& wanted) {
    const auto claim = [this](const std::string& name) {
        return !rewriter_.editor().is_value_name_taken(name) && writing_.names.insert(name).second;
    };
    if (!wanted.empty() && claim(wanted))
        return wanted;
    size_t& given = writing_.numbered[wanted];
    while (writing_.names.contains(cat(wanted, '_', given + 1)))
        ++given;
    size_t number = given + 1;
    while (!claim(cat(wanted, '_', number)))
        ++number;
    return cat(wanted, '_', number);
}

void GraphWriter::name(ValueId value, const std::string& wanted) {
    if (rewriter_.graph().value(value).name != wanted)
        rewriter_.editor().rename(value, free_name(wanted));
}

ValueId GraphWriter::add_input(const std::string& name, const FactPtr& fact, const Type& type) {
    GraphEditor& editor = rewriter_.editor();
    const ValueId value = editor.add_value(outer_ ? free_name(name) : name);
    editor.add_input(value);
    editor.declare(value, std::make_shared<const Type>(type));
    learn(value, fact);
    return value;
}

void GraphWriter::set_outputs(const Values& values, const std::vector<std::string>& names) {
    GraphEditor& editor = rewriter_.editor();
    Values outputs;
    for (size_t at = 0; at < values.size(); ++at) {
        if (values[at] == ValueId::None)
            continue;
        // A value of the top graph that is both an input and an output stays one value.
        const std::optional<ValueId> named =
            at < names.size() ? editor.graph().find_value(names[at]) : std::nullopt;
        outputs.push_back(named ? *named
                                : composer(at < names.size() ? names[at] : "output").add("Identity", {values[at]}));
        if (!named)
            editor.rename(outputs.back(), at < names.size() ? names[at] : free_name("output"));
        Type type = rewriter_.fact(values[at]).type(false);
        if (outer_)
            type.shape.reset();
        if (!editor.graph().value(outputs.back()).declared && type.kind != TypeKind::Unknown)
            editor.declare(outputs.back(), std::make_shared<const Type>(std::move(type)));
    }
    editor.set_outputs(std::move(outputs));
}

ValueId GraphWriter::captured(ValueId outside) {
    if (outside == ValueId::None)
        return outside;
    const ValueId value = rewriter_.editor().value_named(outer_->rewriter_.graph().value(outside).name);
    learn(value, shared(outer_->rewriter_.fact(outside)));
    return value;
}

ValueId GraphWriter::add_weight(const Tensor& tensor, const std::string& name) {
    const bool is_state = tensor.data().is_state;
    writing_.states += is_state ? 1 : 0;
    if (tensor.available())
        return rewriter_.add_constant(free_name(name),
                                      Tensor({{}, tensor.dtype(), tensor.shape(), tensor.data().storage}));
    if (!is_state)
        refuse_writing(cat("the weight ", quote(name), " has no values: ", tensor.absence()));
    Array zeros(tensor.dtype(), tensor.shape());
    if (const Quantization* scales = tensor.quantization(); scales && !scales->zero_points.empty())
        std::ranges::fill(zeros.integers, scales->zero_points.front());
    return rewriter_.add_constant(free_name(name), zeros.to_tensor({}));
}

// Recurses over bodies, whose nesting is limited.
Values GraphWriter::write(const GraphPath& path, const Values& inputs) {
    const GraphDataPtr found = writing_.inference.model()->find_graph(path);
    if (!found || found->inputs.size() > inputs.size())
        refuse_writing("its body does not fit it");
    const GraphData& graph = *found;
    Values values(graph.value_count(), ValueId::None);
    for (size_t at = 0; at < graph.inputs.size(); ++at)
        values[index(graph.node(graph.inputs[at]).outputs.front())] = inputs[at];
    const auto value_at = [&](ValueId id) {
        if (id != ValueId::None && values[index(id)] == ValueId::None && graph.value(id).tensor)
            values[index(id)] = add_weight(*graph.value(id).tensor, graph.value(id).name);
        return id == ValueId::None ? id : values[index(id)];
    };

    const NodeSet needed = nodes_reaching_outputs(graph);
    const std::vector<NodeId> order = topological_order(graph);
    for (size_t at = 0; at < order.size(); ++at) {
        const NodeData& node = graph.node(order[at]);
        writing_.context.progress.report(at, order.size());
        const bool is_weight =
            node.outputs.size() == 1 && node.outputs[0] != ValueId::None && graph.value(node.outputs[0]).tensor;
        // An assertion goes. So does an assignment, which matters only to a read, and that is refused.
        const bool changes_a_value = node.op->schema->has_effect && !node.outputs.empty();
        if (node.is_input() || is_weight || !(needed[index(order[at])] || changes_a_value))
            continue;
        writing_.refusals.attempt(path, node, [&] {
            Values operands;
            std::ranges::transform(node.inputs, std::back_inserter(operands), value_at);
            const Values results = write_node(path, graph, order[at], std::move(operands));
            for (size_t port = 0; port < std::min(results.size(), node.outputs.size()); ++port)
                if (node.outputs[port] != ValueId::None)
                    values[index(node.outputs[port])] = results[port];
        });
    }
    Values outputs;
    std::ranges::transform(graph.outputs, std::back_inserter(outputs), value_at);
    return outputs;
}

Values GraphWriter::write_node(const GraphPath& path, const GraphData& graph, NodeId id, Values operands) {
    const NodeData& node = graph.node(id);
    const Facts& facts = writing_.inference.facts(path);
    Source source{path, node, meaning_of(graph, id, facts), std::move(operands)};
    if (node.op->schema->has_effect)
        refuse_writing("it keeps a state from run to run");
    const bool lacks_operand = !std::ranges::equal(node.inputs, source.values, [](ValueId old, ValueId value) {
        return old == ValueId::None || value != ValueId::None;
    });
    // What follows from a node that was refused is no further reason.
    if (lacks_operand && !writing_.refusals.empty() && is_understood(*node.op) &&
        source.meaning.state != Meaning::State::TypesOnly)
        return {};
    if (source.meaning.state != Meaning::State::Complete || source.meaning.withholds_values)
        refuse_writing(source.meaning.reason.empty() ? "Nodeglass cannot compute it"
                                                     : cat("Nodeglass cannot compute it ", source.meaning.reason));
    if (lacks_operand)
        refuse_writing("nothing produces one of its operands");

    const size_t first_new = rewriter_.graph().value_count();
    source.values.resize(source.meaning.local_count(), ValueId::None);
    for (const Operation& operation : source.meaning.operations)
        write_operation(source, operation);
    const bool is_plain = std::holds_alternative<std::monostate>(source.meaning.control);
    Values results = is_plain ? Values(node.outputs.size(), ValueId::None) : write_control(source);
    for (size_t port = 0; port < std::min(results.size(), node.outputs.size()); ++port) {
        const ValueId old = node.outputs[port];
        if (old == ValueId::None || !graph.value(old).is_read())
            continue;
        results[port] = is_plain ? value_of(source, source.meaning.results[port]) : results[port];
        if (results[port] == ValueId::None && is_plain)
            refuse_writing(cat("Nodeglass cannot compute its result ", quote(graph.value(old).name)));
        if (results[port] == ValueId::None || index(results[port]) < first_new ||
            rewriter_.graph().value(results[port]).tensor)
            continue;
        if (const FactPtr& fact = facts.at(index(old)); fact && !fact->is_spoilt)
            learn(results[port], fact);
        if (!graph.value(old).is_output)
            name(results[port], graph.value(old).name);
    }
    return results;
}

void GraphWriter::write_operation(Source& source, const Operation& operation) {
    const NodeData& meant = *operation.node;
    if (!meant.op->domain.empty())
        refuse_writing(cat("it means ", meant.op->type, ", which is no standard operator"));
    Composer parts = composer(source.node.name);
    std::vector<Attr> attributes = meant.attributes;
    std::erase_if(attributes, [](const Attr& attribute) { return attribute.name == kCellClip; });
    Values operands;
    for (const Local local : operation.operands) {
        // Sizes that copy an axis, or take what is left, need no arithmetic.
        const Fact* sizes =
            operation.code() == OpCode::Reshape && operands.size() == 1 ? source.meaning.constant(local) : nullptr;
        const std::optional<Sizes> plain =
            sizes && sizes->elements
                ? passes::reshape_constant(rewriter_.fact(operands[0]).shape.value_or(Dims()), *sizes->elements)
                : std::nullopt;
        if (plain)
            attributes.clear();
        operands.push_back(plain ? parts.numbers(*plain) : value_of(source, local));
    }

    if (operation.code() == OpCode::TopK)
        operands.at(1) = parts.add("Reshape", {operands.at(1), parts.numbers({1})});
    // An empty list stands for the default, which a file says by leaving it out.
    std::erase_if(attributes, [&operation](const Attr& attribute) {
        return std::holds_alternative<AttrList>(attribute.value) &&
               operation.settings().length(attribute.name) == 0;
    });

    Values results;
    if (std::isfinite(operation.settings().real(kCellClip, HUGE_VAL))) {
        results = write_clipped_lstm(source.node.name, operation, operands);
    } else {
        const NodeId made = rewriter_.producer(
            parts.add(meant.op->type, operands, std::move(attributes), operation.result_count()));
        results = rewriter_.node(made).outputs;
        if (&operation == source.meaning.principal() && !rewriter_.graph().find_node(source.node.name))
            rewriter_.editor().rename(made, source.node.name);
    }
    for (size_t port = 0; port < operation.result_count(); ++port) {
        source.values[index(operation.result(port))] = results.at(port);
        learn(results[port], source.meaning.fact(operation.result(port)));
    }
}

ValueId GraphWriter::value_of(Source& source, Local local) {
    if (local == Local::None)
        return ValueId::None;
    ValueId& value = source.values[index(local)];
    const Fact* constant = value == ValueId::None ? source.meaning.constant(local) : nullptr;
    if (!constant)
        return value;
    Composer parts = composer(source.node.name);
    if (constant->tensor)
        value = add_weight(*constant->tensor, constant->tensor->name());
    else if (constant->array)
        value = parts.constant(constant->array->to_tensor({}));
    else if (constant->elements)
        value = computed_elements(parts, *constant);
    else
        refuse_writing("the file does not hold all that it computes with");
    return value;
}

Values GraphWriter::values_of(Source& source, const std::vector<Local>& locals) {
    Values values;
    for (const Local local : locals)
        values.push_back(value_of(source, local));
    return values;
}

} // namespace nodeglass::converting
