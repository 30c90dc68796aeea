#include "core/rewrite/rewriter.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/default_inputs.h"
#include "core/graph/traversal.h"
#include "core/meaning/meaning.h"
#include "core/rewrite/composer.h"
#include "core/tensor/encode.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

constexpr uint64_t kMostNumbers = 1 << 16;

/// A little less than its record in a file takes.
int64_t bytes_held_by(const GraphData& graph, const NodeData& node) {
    size_t bytes = node.op->type.size() + (node.details().file_name ? 0 : node.name.size());
    for (const std::vector<ValueId>* values : {&node.inputs, &node.outputs})
        for (const ValueId value : *values)
            bytes += value == ValueId::None ? 0 : graph.value(value).name.size();
    return int64_t(bytes);
}

int64_t bytes_held_by(const ValueData& weight) {
    constexpr size_t kRecord = 12;
    return int64_t(weight.name.size() + kRecord + (weight.tensor ? weight.tensor->byte_size() : 0));
}

bool has_effect(const NodeData& node) {
    // Recurses over bodies, whose nesting is limited.
    for (const BodyData& body : node.details().bodies)
        for (const NodeId id : body.graph->node_ids())
            if (has_effect(body.graph->node(id)))
                return true;
    return node.op->schema->has_effect;
}

} // namespace

InferenceOptions sure_facts() {
    return {.use_declared = false, .trusts_defaults = false};
}

bool is_pure(const NodeData& node) {
    const Operator& op = *node.op;
    // Of a variable, a meaning only says what the first run reads.
    const bool may_read_state =
        op.code() == OpCode::Custom &&
        (!op.schema->translate || op.family() == OpFamily::Control || op.family() == OpFamily::Other);
    return !node.is_input() && !op.is_random() && !op.schema->has_effect && !may_read_state &&
           op.function.empty() && node.details().bodies.empty();
}

AttrList attribute_list(const Sizes& numbers) {
    return {numbers.begin(), numbers.end()};
}

FactSources facts_in(const Inference& inference) {
    return [&inference](const GraphEditor& editor) -> FactSource {
        // A body that has been moved to another path has the ids, and not the facts, of what was there.
        const GraphDataPtr inferred = inference.model()->find_graph(editor.path());
        if (!inferred || !inferred->shares_ids_with(editor.graph()))
            return [](ValueId) { return nullptr; };
        return [&facts = inference.facts(editor.path())](ValueId value) {
            return index(value) < facts.size() ? facts[index(value)] : nullptr;
        };
    };
}

ModelDataPtr rewritten(const ModelDataPtr& model, const Inference& inference, const Progress& progress,
                       const std::function<void(Rewriter&)>& change) {
    const auto next = std::make_shared<ModelData>(*model);
    RewriteContext context{*next, facts_in(inference), progress};
    GraphEditor editor(*next->graph, {}, *next);
    Rewriter top(editor, context);
    change(top);
    if (context.changes == 0)
        return model;
    next->graph = editor.finish();
    next->is_edited = true;
    return next;
}

// Recurses over bodies, whose nesting is limited.
void everywhere(Rewriter& rewriter, const std::function<void(Rewriter&)>& change) {
    change(rewriter);
    rewriter.for_each_body([&change](Rewriter& body) { everywhere(body, change); });
}

Rewriter::Rewriter(GraphEditor& editor, RewriteContext& context, const Rewriter* outer, NodeId owner)
    : editor_(editor), context_(context), outer_(outer), owner_(owner), source_(context.facts(editor)) {}

int64_t Rewriter::opset() const {
    // A function may import another than its model does.
    if (const auto function = context_.model.functions.find(editor_.path().function);
        function != context_.model.functions.end())
        for (const NodeId id : function->second->node_ids())
            if (const Operator& op = *function->second->node(id).op; op.domain.empty() && op.version > 0)
                return op.version;
    const auto found = context_.model.opsets.find("");
    return found == context_.model.opsets.end() ? 0 : found->second;
}

OpCode Rewriter::code(NodeId id) const {
    const bool is_standard = id != NodeId::None && node(id).op->domain.empty() && node(id).op->function.empty();
    return is_standard ? node(id).op->code() : OpCode::Custom;
}

NodeId Rewriter::producer(ValueId value) const {
    return value == ValueId::None ? NodeId::None : graph().value(value).producer;
}

ValueId Rewriter::operand(NodeId id, size_t port) const {
    return id == NodeId::None || port >= node(id).inputs.size() ? ValueId::None : node(id).inputs[port];
}

ValueId Rewriter::result(NodeId id) const {
    return id == NodeId::None || node(id).outputs.empty() ? ValueId::None : node(id).outputs.front();
}

FactPtr Rewriter::known(ValueId value) const {
    if (value == ValueId::None)
        return nullptr;
    const auto [entry, is_new] = learned_.try_emplace(value);
    if (is_new)
        entry->second = source_(value);
    return entry->second;
}

const Fact& Rewriter::fact(ValueId value) const {
    static const Fact nothing;
    const FactPtr found = known(value);
    return found && !found->is_spoilt ? *found : nothing;
}

const Dims* Rewriter::shape(ValueId value) const {
    const std::optional<Dims>& dims = fact(value).shape;
    return dims && std::ranges::all_of(*dims, &Expr::is_known) ? &*dims : nullptr;
}

// Both recurse over the graphs around this one.
bool Rewriter::is_default(ValueId value) const {
    const ValueData& data = graph().value(value);
    if (data.origin != ValueOrigin::Captured)
        return is_default_input(context_.model, data);
    const std::optional<ValueId> outside = outer_ ? outer_->graph().find_value(data.name) : std::nullopt;
    if (outside)
        return outer_->is_default(*outside);
    const std::optional<ValueId> top = context_.model.graph->find_value(data.name);
    return top && is_default_input(context_.model, context_.model.graph->value(*top));
}

bool Rewriter::is_private(ValueId value) const {
    if (value == ValueId::None || graph().value(value).is_output || graph().value(value).uses.size() != 1)
        return false;
    const ValueData& data = graph().value(value);
    const auto captures = [&data](const BodyData& body) { return body.graph->find_value(data.name).has_value(); };
    if (data.origin != ValueOrigin::Captured)
        return !data.uses[0].is_capture();
    const std::optional<ValueId> outside = outer_ ? outer_->graph().find_value(data.name) : std::nullopt;
    if (!outside)
        return false;
    const ValueData& own = outer_->graph().value(*outside);
    return own.origin != ValueOrigin::Captured && !own.is_output && own.uses.size() == 1 &&
           std::ranges::count_if(outer_->node(owner_).details().bodies, captures) == 1;
}

std::optional<Tensor> Rewriter::constant(ValueId value) const {
    std::optional<Tensor> tensor = value == ValueId::None ? std::nullopt : graph().value(value).tensor;
    if (!tensor || !tensor->available() || tensor->is_sparse() || tensor->data().is_state || is_default(value))
        return std::nullopt;
    return tensor;
}

std::optional<std::vector<double>> Rewriter::reals(ValueId value) const {
    const std::optional<Tensor> tensor = constant(value);
    if (!tensor || tensor->element_count() > kMostNumbers || !Array::can_hold(tensor->dtype()))
        return std::nullopt;
    return Array(*tensor).as_reals();
}

std::optional<Sizes> Rewriter::integers(ValueId value) const {
    const std::optional<Tensor> tensor = constant(value);
    if (!tensor || tensor->element_count() > kMostNumbers || !is_integral(tensor->dtype()))
        return std::nullopt;
    return Array(*tensor).integers;
}

std::optional<Sizes> Rewriter::list(NodeId id, const char* attribute, size_t port) const {
    return operand(id, port) == ValueId::None ? attributes(id).integers(attribute) : integers(operand(id, port));
}

void Rewriter::for_each_node(const std::function<void(NodeId)>& visit) const {
    for (const NodeId id : topological_order(graph())) {
        context_.progress.check();
        if (graph().has(id) && !node(id).is_input() && result(id) != ValueId::None)
            visit(id);
    }
}

void Rewriter::for_each_body(const std::function<void(Rewriter&)>& change) {
    for (const NodeId owner : std::vector(graph().owners)) {
        if (!graph().has(owner))
            continue;
        const std::vector<ValueId> captured = node(owner).details().captures;
        editor_.edit_bodies(owner, [&](GraphEditor& body) {
            Rewriter inner(body, context_, this, owner);
            change(inner);
        });
        release(captured);
    }
}

std::string Rewriter::infer(NodeId id) {
    std::vector<FactPtr> operands = operand_facts(graph(), node(id), {});
    for (size_t port = 0; port < operands.size(); ++port)
        if (FactPtr found = known(node(id).inputs[port]))
            operands[port] = std::move(found);
    for (const ValueId value : node(id).outputs)
        learn(value, nullptr);
    try {
        Meaning meaning = meaning_of(&graph(), node(id), std::move(operands), cat("new", index(id)));
        if (meaning.state == Meaning::State::Conflicting)
            return meaning.reason;
        for (size_t port = 0; port < meaning.results.size(); ++port)
            learn(node(id).outputs[port], meaning.fact(meaning.results[port]));
    } catch (const Conflict& conflict) {
        return conflict.text;
    }
    return {};
}

NodeId Rewriter::add_node(const std::string& name, OperatorPtr op, const std::vector<ValueId>& operands,
                          std::vector<Attr> attributes, size_t results, std::string_view infix) {
    const NodeId id = editor_.add_node(editor_.free_node_name(name), std::move(op));
    editor_.set_inputs(id, operands);
    editor_.edit(id).attributes = std::move(attributes);
    for (size_t port = 0; port < results; ++port)
        editor_.add_result(id, editor_.add_value(editor_.free_value_name(cat(node(id).name, infix, port))));
    context_.saved -= bytes_held_by(graph(), node(id));
    infer(id);
    return id;
}

ValueId Rewriter::add(NodeId beside, const std::string& type, const std::vector<ValueId>& operands,
                      std::vector<Attr> attributes, size_t results) {
    const std::string stem = node(beside).name.substr(0, node(beside).name.rfind('/') + 1);
    const NodeId id = add_node(cat(stem, type, '_', index(beside)), standard_operator(type, opset()), operands,
                               std::move(attributes), results, ":");
    if (!node(beside).details().rt_info.empty())
        editor_.details(id).rt_info = Metadata(node(beside).details().rt_info);
    return result(id);
}

ValueId Rewriter::add_constant(const std::string& name, const Tensor& tensor) {
    const ValueId id = editor_.add_value(editor_.free_value_name(name));
    const Tensor named = tensor.renamed(graph().value(id).name);
    if (editor_.path().function.empty()) {
        editor_.edit(id).origin = ValueOrigin::Constant;
        editor_.set_tensor(id, named);
    } else {
        const NodeId holder =
            editor_.add_node(editor_.free_node_name(named.name()), standard_operator("Constant", opset()));
        editor_.details(holder).tensors = {{"value", named}};
        editor_.add_result(holder, id);
    }
    learn(id, shared(Fact::of(tensor)));
    context_.saved -= bytes_held_by(graph().value(id));
    return id;
}

ValueId Rewriter::add_integers(NodeId beside, const Sizes& numbers) {
    return add_constant(cat("sizes_", index(beside)),
                        make_tensor({}, DType::Int64, {std::ssize(numbers)}, {numbers.begin(), numbers.end()}));
}

ValueId Rewriter::add_with_list(NodeId beside, const std::string& type, ValueId operand, const char* attribute,
                                const Sizes& numbers, std::vector<Attr> attributes, size_t results) {
    if (!standard_operator(type, opset())->schema->attribute(attribute))
        return add(beside, type, {operand, add_integers(beside, numbers)}, std::move(attributes), results);
    attributes.push_back({attribute, attribute_list(numbers)});
    return add(beside, type, {operand}, std::move(attributes), results);
}

void Rewriter::set_weight(NodeId id, size_t port, const Tensor& tensor, const std::string& name) {
    set_operand(id, port, ValueId::None);
    set_operand(id, port, add_constant(name, tensor));
    context_.changes -= 2;
}

void Rewriter::skip(NodeId id, ValueId source) {
    const std::vector<ValueId> operands = node(id).inputs;
    hand_on(editor_, id, {producer(source)});
    context_.saved += bytes_held_by(graph(), node(id));
    editor_.set_inputs(id, {});
    editor_.take_over(source, result(id));
    editor_.remove({id});
    release(operands);
    ++context_.changes;
}

void Rewriter::replace_result(NodeId id, ValueId made) {
    if (made != ValueId::None && !replace(result(id), made))
        release({made});
}

void Rewriter::set_operand(NodeId id, size_t port, ValueId value) {
    std::vector<ValueId> operands = node(id).inputs;
    operands.resize(std::max(operands.size(), port + 1), ValueId::None);
    const ValueId old = std::exchange(operands[port], value);
    while (!operands.empty() && operands.back() == ValueId::None)
        operands.pop_back();
    editor_.set_inputs(id, std::move(operands));
    release({old});
    ++context_.changes;
}

bool Rewriter::replace(ValueId old, ValueId value) {
    const NodeId maker = producer(old);
    const NodeId heir = producer(value);
    const bool is_computed = heir != NodeId::None && !node(heir).is_input() && !graph().value(value).tensor;
    const bool is_new = is_computed && !graph().value(value).is_read();
    const auto is_body_output = [&](const Use& use) {
        return use.is_capture() && std::ranges::any_of(node(use.node).details().bodies, [&](const BodyData& body) {
                   const std::optional<ValueId> inner = body.graph->find_value(graph().value(old).name);
                   return inner && body.graph->value(*inner).is_output;
               });
    };
    const std::vector<Use>& uses = graph().value(old).uses;
    if (old == value || std::ranges::any_of(uses, is_body_output) ||
        (std::ranges::any_of(uses, &Use::is_capture) && editor_.is_defined_within(graph().value(value).name)))
        return false;
    const bool wants_name = graph().value(old).is_output || is_new;
    const bool can_take_name = wants_name && is_computed && !graph().value(value).is_output &&
                               maker != NodeId::None &&
                               std::ranges::none_of(graph().value(value).uses, &Use::is_capture);
    if (graph().value(old).is_output && !can_take_name)
        return false;
    if (maker != NodeId::None && !graph().value(old).tensor)
        hand_on(editor_, maker, is_computed ? std::vector{heir} : std::vector<NodeId>());
    ++context_.changes;
    if (!graph().value(old).is_output && !(is_new && can_take_name && !graph().value(old).tensor)) {
        editor_.redirect(old, value);
        release({old});
        return true;
    }
    // The maker may read the value itself, and must not come to read its own result.
    const std::vector<ValueId> operands = node(maker).inputs;
    if (std::ranges::count(operands, value) > 0)
        editor_.set_inputs(maker, {});
    editor_.take_over(value, old);
    release({value});
    release(operands);
    return true;
}

void Rewriter::wrap(ValueId value, const std::function<ValueId(ValueId)>& make) {
    const auto put_at = [this](ValueId moved, NodeId maker, uint32_t port) {
        editor_.edit(maker).outputs[port] = moved;
        ValueData& data = editor_.edit(moved);
        data.origin = ValueOrigin::Produced;
        data.producer = maker;
        data.port = port;
    };
    const NodeId maker = producer(value);
    const ValueId inner = editor_.add_value(editor_.free_value_name(graph().value(value).name + "_inner"));
    put_at(inner, maker, graph().value(value).port);
    editor_.edit(inner).tensor = std::exchange(editor_.edit(value).tensor, std::nullopt);
    // The other results keep their facts.
    std::vector<std::pair<ValueId, FactPtr>> kept;
    for (const ValueId other : node(maker).outputs)
        if (other != inner)
            kept.emplace_back(other, known(other));
    infer(maker);
    for (auto& [other, its_fact] : kept)
        learn(other, std::move(its_fact));

    const ValueId made = make(inner);
    put_at(value, producer(made), graph().value(made).port);
    editor_.remove(made);
    ++context_.changes;
}

void Rewriter::turn_into_weights(NodeId id, const std::vector<Tensor>& tensors) {
    const std::vector<ValueId> results = node(id).outputs;
    const bool was_constant = node(id).op->code() == OpCode::Constant;
    const std::vector<ValueId> operands = remove(id);
    for (size_t port = 0; port < results.size(); ++port) {
        if (results[port] == ValueId::None || !graph().has(results[port]))
            continue;
        editor_.edit(results[port]).origin = ValueOrigin::Constant;
        editor_.set_tensor(results[port], tensors[port].renamed(graph().value(results[port]).name));
        learn(results[port], shared(Fact::of(tensors[port])));
        context_.saved -= was_constant ? 0 : bytes_held_by(graph().value(results[port]));
    }
    release(operands);
    ++context_.changes;
}

bool Rewriter::is_unread(NodeId id) const {
    return !node(id).is_input() && !has_effect(node(id)) &&
           std::ranges::none_of(node(id).outputs, [this](ValueId value) {
               return value != ValueId::None && graph().value(value).is_read();
           });
}

std::vector<ValueId> Rewriter::remove(NodeId id) {
    std::vector<ValueId> operands;
    graph().for_each_read(id, [&operands](ValueId read, uint32_t) { operands.push_back(read); });
    context_.saved += bytes_held_by(graph(), node(id));
    hand_on(editor_, id, {});
    editor_.remove({id});
    return operands;
}

void Rewriter::release(std::vector<ValueId> values) {
    while (!values.empty()) {
        const ValueId id = values.back();
        values.pop_back();
        if (id == ValueId::None || !graph().has(id) || graph().value(id).is_read())
            continue;
        const NodeId maker = producer(id);
        if (graph().value(id).origin == ValueOrigin::Constant && !is_default(id)) {
            context_.saved += bytes_held_by(graph().value(id));
            editor_.remove(id);
        } else if (maker != NodeId::None && is_unread(maker)) {
            std::ranges::copy(remove(maker), std::back_inserter(values));
        }
    }
}

} // namespace nodeglass
