#include "core/rewrite/graph_editor.h"

#include "core/base/digraph.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace nodeglass {
namespace {

/// Appends `entry` under an id that no other state of the graph has given out.
template <class Entry>
uint32_t append(CowVector<Entry>& table, std::atomic<size_t>& issued, Entry entry, const Entry& gap) {
    size_t highest = issued.load();
    while (!issued.compare_exchange_weak(highest, std::max(highest, table.size()) + 1)) {
    }
    while (table.size() < highest)
        table.push_back(gap);
    table.push_back(std::move(entry));
    return uint32_t(table.size() - 1);
}

ValueData removed_value() {
    return {{}, ValueOrigin::Removed};
}

/// As unshare(), but without a copy of what nothing else holds. No such record is made const.
template <class Record>
std::shared_ptr<Record> owned(std::shared_ptr<const Record>& record) {
    if (record.use_count() != 1)
        unshare(record);
    return std::const_pointer_cast<Record>(record);
}

std::optional<ValueId> find_capture(const GraphData& body, std::string_view name) {
    const std::optional<ValueId> id = body.find_value(name);
    return id && body.value(*id).origin == ValueOrigin::Captured ? id : std::nullopt;
}

/// Walks from both ends in turn, so it costs as much as the smaller side.
bool leads_to(const GraphData& graph, NodeId from, NodeId to) {
    struct Walk {
        std::vector<bool> seen;
        std::vector<NodeId> pending;

        void operator()(NodeId id) {
            if (!seen[index(id)])
                pending.push_back(id);
            seen[index(id)] = true;
        }
        NodeId next() {
            const NodeId id = pending.back();
            pending.pop_back();
            return id;
        }
    };
    Walk down{std::vector<bool>(graph.node_count())};
    Walk up = down;
    down(from);
    up(to);
    while (!down.pending.empty() && !up.pending.empty()) {
        graph.for_each_consumer(down.next(), std::ref(down));
        graph.for_each_producer(up.next(), std::ref(up));
    }
    return down.seen[index(to)] || up.seen[index(from)];
}

/// By node id, a number that is equal for those that would be on one cycle with these arcs added.
std::vector<int> knots_with(const GraphData& graph, const std::vector<std::pair<NodeId, NodeId>>& added) {
    std::vector<Arc> arcs;
    for (const NodeId id : graph.node_ids())
        graph.for_each_consumer(id, [&](NodeId next) { arcs.push_back({int(index(id)), int(index(next))}); });
    for (const auto& [earlier, later] : added)
        arcs.push_back({int(index(earlier)), int(index(later))});
    return Digraph(graph.node_count(), arcs).strong_components();
}

} // namespace

GraphEditor::GraphEditor(const GraphData& graph, GraphPath path, ModelData& model, GraphEditor* outer)
    : graph_(std::make_shared<GraphData>(graph)), path_(std::move(path)), model_(model), outer_(outer) {
    graph_->is_known_in_order_ = false;
}

GraphEditor::GraphEditor(std::shared_ptr<GraphData> body, GraphPath path, GraphEditor& outer)
    : graph_(std::move(body)), path_(std::move(path)), model_(outer.model_), outer_(&outer) {
    graph_->is_known_in_order_ = false;
}

NodeDetails& GraphEditor::details(NodeId id) {
    return *owned(edit(id).rare);
}

NodeId GraphEditor::node_named(std::string_view name) const {
    if (const std::optional<NodeId> id = graph_->find_node(name))
        return *id;
    throw InvalidArgumentError(graph_->explain_no_node(name));
}

NodeId GraphEditor::operator_named(std::string_view name) const {
    const NodeId id = node_named(name);
    if (graph_->node(id).is_input())
        throw InvalidArgumentError(cat(quote(name), " is an input, and this needs an operator"));
    return id;
}

std::optional<ValueId> GraphEditor::resolve(std::string_view name) {
    if (const std::optional<ValueId> own = graph_->find_value(name))
        return own;
    const std::optional<ValueId> outside = outer_ ? outer_->resolve(name) : std::nullopt;
    if (!outside)
        return std::nullopt;
    const ValueId id = add_value(std::string(name));
    edit(id).origin = ValueOrigin::Captured;
    edit(id).tensor = outer_->graph().value(*outside).tensor;
    edit(id).declared = outer_->graph().value(*outside).declared;
    return id;
}

ValueId GraphEditor::value_named(std::string_view name) {
    if (const std::optional<ValueId> id = resolve(name))
        return *id;
    throw InvalidArgumentError(graph_->explain_no_value(name));
}

bool GraphEditor::is_value_name_taken(std::string_view name) const {
    for (const GraphEditor* scope = this; scope; scope = scope->outer_)
        if (scope->graph_->find_value(name))
            return true;
    return is_defined_within(name);
}

std::string GraphEditor::free_node_name(const std::string& base) const {
    return names_.nodes.first_free(base,
                                   [this](const std::string& name) { return graph_->find_node(name).has_value(); });
}

std::string GraphEditor::free_value_name(const std::string& base) const {
    return names_.values.first_free(base, [this](const std::string& name) { return is_value_name_taken(name); });
}

ValueId GraphEditor::add_value(const std::string& name) {
    const uint32_t id = append(graph_->values_, graph_->issued_->values, ValueData{name}, removed_value());
    graph_->value_index_.insert(name, id);
    return ValueId(id);
}

NodeId GraphEditor::add_node(const std::string& name, OperatorPtr op) {
    const size_t before = graph_->nodes_.size();
    const uint32_t id = append(graph_->nodes_, graph_->issued_->nodes, NodeData{name, std::move(op)}, {});
    graph_->removed_nodes_ += id - before;
    graph_->node_index_.insert(name, id);
    return NodeId(id);
}

NodeId GraphEditor::add_copy(const NodeData& node, const std::string& name) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it may be in a chunk that is about to grow.
    const NodeData original = node;
    const NodeId id = add_node(name, original.op);
    edit(id).attributes = original.attributes;
    edit(id).stored = original.stored;
    if (!original.rare)
        return id;
    const NodeDetails& theirs = *original.rare;
    const bool stays_nameless = name == original.name || theirs.file_name == "";
    details(id) = {stays_nameless ? theirs.file_name : std::nullopt, theirs.doc, theirs.rt_info, theirs.tensors,
                   theirs.bodies};
    add_tags(id, theirs.tags);
    if (!theirs.bodies.empty()) {
        graph_->owners.push_back(id);
        take_in_bodies(id);
    }
    return id;
}

void GraphEditor::add_result(NodeId node, ValueId value) {
    if (value != ValueId::None) {
        ValueData& result = edit(value);
        result.origin = ValueOrigin::Produced;
        result.producer = node;
        result.port = uint32_t(graph_->node(node).outputs.size());
        if (const NodeData& producer = graph_->node(node);
            producer.op->code() == OpCode::Constant && !producer.details().tensors.empty())
            result.tensor = producer.details().tensors.front().tensor.renamed(result.name);
    }
    edit(node).outputs.push_back(value);
}

NodeId GraphEditor::add_input(ValueId value) {
    const NodeId id = add_node(free_node_name(graph_->value(value).name), placeholder_operator());
    add_result(id, value);
    graph_->inputs.push_back(id);
    return id;
}

void GraphEditor::set_outputs(std::vector<ValueId> outputs) {
    // Only the values that change are written to, since that copies their chunks.
    const auto first_changed = std::ranges::mismatch(graph_->outputs, outputs).in1;
    for (const ValueId id : std::span(first_changed, graph_->outputs.end()))
        if (graph_->has(id))
            edit(id).is_output = false;
    for (const ValueId id : outputs)
        if (!graph_->value(id).is_output)
            edit(id).is_output = true;
    graph_->outputs = std::move(outputs);
}

void GraphEditor::drop_use(ValueId value, Use use) {
    std::vector<Use>& uses = edit(value).uses;
    const auto found =
        std::ranges::find_if(uses, [use](const Use& own) { return own.node == use.node && own.port == use.port; });
    if (found != uses.end())
        uses.erase(found);
}

void GraphEditor::drop_dead_uses(ValueId value, size_t count) {
    std::vector<Use>& uses = edit(value).uses;
    auto kept = uses.begin();
    auto next = uses.begin();
    for (; next != uses.end() && count > 0; ++next) {
        if (graph_->has(next->node))
            *kept++ = *next;
        else
            --count;
    }
    uses.erase(kept, next);
}

void GraphEditor::drop_capture_if_unread(ValueId value) {
    if (graph_->value(value).origin == ValueOrigin::Captured && !graph_->value(value).is_read())
        edit(value) = removed_value();
}

void GraphEditor::set_inputs(NodeId node, std::vector<ValueId> inputs) {
    const std::vector<ValueId> old = graph_->node(node).inputs;
    for (uint32_t port = 0; port < std::max(old.size(), inputs.size()); ++port) {
        const ValueId was = port < old.size() ? old[port] : ValueId::None;
        const ValueId now = port < inputs.size() ? inputs[port] : ValueId::None;
        if (was != now && was != ValueId::None)
            drop_use(was, {node, port});
        if (was != now && now != ValueId::None)
            edit(now).uses.push_back({node, port});
    }
    edit(node).inputs = std::move(inputs);
}

void GraphEditor::redirect_captures(ValueId from, ValueId to) {
    const std::string name = graph_->value(to).name;
    if (graph_->value(from).origin != ValueOrigin::Missing && is_defined_within(name))
        throw InvalidArgumentError(
            cat("a body that would capture ", quote(name), " has a value of that name; rename one"));
    if (from == to)
        return;
    const auto captures_name = [&](NodeId owner) {
        return std::ranges::any_of(graph_->node(owner).details().bodies, [&name](const BodyData& body) {
            return find_capture(*body.graph, name).has_value();
        });
    };
    std::vector<std::pair<NodeId, bool>> owners;
    for (const Use& use : graph_->value(from).uses)
        if (use.is_capture())
            owners.emplace_back(use.node, captures_name(use.node));
    edit_captures(from, [&name](GraphEditor& body, ValueId captured) {
        const ValueId replacement = body.value_named(name);
        body.redirect(captured, replacement);
        if (body.graph().value(captured).is_output) {
            std::vector<ValueId> outputs = body.graph().outputs;
            std::ranges::replace(outputs, captured, replacement);
            body.set_outputs(std::move(outputs));
        }
        body.drop_capture_if_unread(captured);
        body.drop_capture_if_unread(replacement);
    });
    std::erase_if(edit(from).uses, std::mem_fn(&Use::is_capture));
    for (const auto& [owner, had_it] : owners) {
        std::vector<ValueId>& captures = details(owner).captures;
        const auto place = std::ranges::find(captures, from);
        if (had_it || !captures_name(owner)) {
            captures.erase(place);
        } else {
            *place = to;
            note_capture(owner, to);
        }
    }
}

void GraphEditor::redirect(ValueId from, ValueId to, NodeId except) {
    if (std::ranges::any_of(graph_->value(from).uses, &Use::is_capture))
        redirect_captures(from, to);
    for (const Use& use : std::exchange(edit(from).uses, {})) {
        const bool stays = use.node == except || use.is_capture();
        if (!stays)
            edit(use.node).inputs[use.port] = to;
        edit(stays ? from : to).uses.push_back(use);
    }
}

void GraphEditor::take_over(ValueId from, ValueId to) {
    redirect(from, to);
    edit(graph_->value(from).producer).outputs[graph_->value(from).port] = to;
    edit(graph_->value(to).producer).outputs[graph_->value(to).port] = from;
    std::swap(edit(from).producer, edit(to).producer);
    std::swap(edit(from).port, edit(to).port);
}

void GraphEditor::note_capture(NodeId owner, ValueId value) {
    edit(value).uses.push_back({owner, Use::kCapture});
    if (const NodeId producer = graph_->value(value).producer; producer != NodeId::None)
        expect_order(producer, owner);
}

void GraphEditor::take_in_bodies(NodeId owner) {
    names_.add_bodies(owner, graph_->node(owner));
    std::vector<ValueId> captures;
    std::unordered_set<ValueId> fresh;
    for (const BodyData& body : graph_->node(owner).details().bodies) {
        for (const ValueId inner : body.graph->value_ids()) {
            if (body.graph->value(inner).origin != ValueOrigin::Captured)
                continue;
            if (const ValueId id = value_named(body.graph->value(inner).name); fresh.insert(id).second)
                captures.push_back(id);
        }
    }
    for (const ValueId id : std::exchange(details(owner).captures, captures))
        if (fresh.erase(id) == 0)
            drop_use(id, {owner, Use::kCapture});
    for (const ValueId id : captures)
        if (fresh.contains(id))
            note_capture(owner, id);
}

void GraphEditor::set_body(NodeId owner, const std::string& body, GraphDataPtr graph) {
    names_.release_bodies(graph_->node(owner));
    std::ranges::find(details(owner).bodies, body, &BodyData::name)->graph = std::move(graph);
    take_in_bodies(owner);
}

void GraphEditor::edit_bodies(NodeId owner, const std::function<void(GraphEditor&)>& change) {
    std::vector<BodyData> bodies = graph_->node(owner).details().bodies;
    for (BodyData& body : bodies) {
        GraphEditor inner(*body.graph, path_.child(graph_->node(owner).name, body.name), model_, this);
        change(inner);
        body.graph = inner.finish();
    }
    names_.release_bodies(graph_->node(owner));
    details(owner).bodies = std::move(bodies);
    take_in_bodies(owner);
}

void GraphEditor::edit_captures(ValueId value, const std::function<void(GraphEditor&, ValueId)>& change) {
    const std::string name = graph_->value(value).name;
    for (const Use& use : std::vector(graph_->value(value).uses)) {
        if (!use.is_capture())
            continue;
        for (BodyData& body : details(use.node).bodies) {
            const std::optional<ValueId> id = find_capture(*body.graph, name);
            if (!id)
                continue;
            GraphEditor inner(owned(body.graph), path_.child(graph_->node(use.node).name, body.name), *this);
            change(inner, *id);
            inner.refuse_cycles();
        }
    }
}

void GraphEditor::declare(ValueId value, std::shared_ptr<const Type> type) {
    edit_captures(value, [&type](GraphEditor& body, ValueId captured) { body.declare(captured, type); });
    edit(value).declared = std::move(type);
    unshare(edit(value).rare).is_retyped = true;
}

void GraphEditor::set_tensor(ValueId value, const Tensor& tensor) {
    edit_captures(value, [&tensor](GraphEditor& body, ValueId captured) { body.set_tensor(captured, tensor); });
    if (const Type type = Type::tensor(tensor.dtype(), tensor.shape());
        graph_->value(value).rare && type != graph_->value(value).type()) {
        edit(value).declared = nullptr;
        unshare(edit(value).rare).is_retyped = true;
    }
    edit(value).tensor = tensor;
}

void GraphEditor::rename(NodeId node, const std::string& name) {
    names_.nodes.release(graph_->node(node).name);
    model_.departures.push_back({path_, std::exchange(edit(node).name, name), name, false});
    graph_->node_index_.insert(name, index(node));
    if (graph_->node(node).details().file_name)
        details(node).file_name.reset();
}

void GraphEditor::rename(ValueId value, const std::string& name) {
    const std::string old = graph_->value(value).name;
    edit_captures(value, [&name](GraphEditor& body, ValueId captured) { body.rename(captured, name); });
    names_.values.release(old);
    ValueData& data = edit(value);
    data.name = name;
    if (data.tensor)
        data.tensor = data.tensor->renamed(name);
    if (data.declarations().former_name.empty())
        unshare(data.rare).former_name = old;
    graph_->value_index_.insert(name, index(value));
    model_.departures.push_back({path_, old, name, true});
}

void GraphEditor::unlink(NodeId node) {
    const NodeDetails links = graph_->node(node).details();
    for (const NodeId earlier : links.control_dependencies)
        remove_dependency(node, earlier);
    for (const NodeId later : links.control_dependents)
        remove_dependency(later, node);
    for (const NodeId member : links.group)
        remove_from_group(node, member);
    for (const NodeId owner : links.group_owners)
        remove_from_group(owner, node);
}

void GraphEditor::remove(const std::vector<NodeId>& nodes) {
    /// With the number of reads.
    std::unordered_map<ValueId, size_t> read;
    std::vector<ValueId> results;
    bool has_input = false;
    bool has_owner = false;
    for (const NodeId id : nodes) {
        unlink(id);
        graph_->for_each_read(id, [&read](ValueId value, uint32_t) { ++read[value]; });
        const NodeData node = std::exchange(edit(id), {});
        has_input |= node.op && node.is_input();
        has_owner |= !node.details().bodies.empty();
        names_.nodes.release(node.name);
        names_.release_bodies(node);
        results.insert(results.end(), node.outputs.begin(), node.outputs.end());
        model_.departures.push_back({path_, node.name, {}, false});
    }
    graph_->removed_nodes_ += nodes.size();
    const auto is_gone = [this](NodeId id) { return !graph_->has(id); };
    if (has_input)
        std::erase_if(graph_->inputs, is_gone);
    if (has_owner && nodes.size() == 1)
        std::erase(graph_->owners, nodes.front());
    else if (has_owner)
        std::erase_if(graph_->owners, is_gone);
    for (const auto& [id, count] : read)
        drop_dead_uses(id, count);
    for (const ValueId id : results) {
        if (id == ValueId::None)
            continue;
        edit(id).origin = ValueOrigin::Missing;
        edit(id).producer = NodeId::None;
        edit(id).tensor.reset();
        read.try_emplace(id);
    }
    for (const auto& [id, count] : read)
        if (graph_->value(id).origin == ValueOrigin::Missing && !graph_->value(id).is_read())
            remove(id);
}

void GraphEditor::remove(ValueId value) {
    names_.values.release(graph_->value(value).name);
    model_.departures.push_back({path_, std::exchange(edit(value), removed_value()).name, {}, true});
}

void GraphEditor::detach(ValueId value) {
    const ValueData was = graph_->value(value);
    if (was.producer != NodeId::None) {
        const ValueId unread = add_value(free_value_name(was.name + "_unread"));
        edit(unread) = {
            graph_->value(unread).name, was.origin, false, was.producer, was.port, was.declared, was.tensor};
        edit(was.producer).outputs[was.port] = unread;
    }
    ValueData& data = edit(value);
    data.origin = ValueOrigin::Missing;
    data.producer = NodeId::None;
    data.tensor.reset();
}

void GraphEditor::add_dependency(NodeId later, NodeId earlier) {
    if (std::ranges::count(graph_->node(later).details().control_dependencies, earlier) > 0)
        return;
    details(later).control_dependencies.push_back(earlier);
    details(earlier).control_dependents.push_back(later);
    expect_order(earlier, later);
}

void GraphEditor::remove_dependency(NodeId later, NodeId earlier) {
    std::erase(details(later).control_dependencies, earlier);
    std::erase(details(earlier).control_dependents, later);
}

void GraphEditor::add_to_group(NodeId owner, NodeId member) {
    if (owner == member || std::ranges::count(graph_->node(member).details().group_owners, owner) > 0)
        return;
    details(owner).group.push_back(member);
    details(member).group_owners.push_back(owner);
}

void GraphEditor::remove_from_group(NodeId owner, NodeId member) {
    std::erase(details(owner).group, member);
    std::erase(details(member).group_owners, owner);
}

void GraphEditor::add_tags(NodeId node, const std::vector<std::string>& tags) {
    if (tags.empty())
        return;
    std::vector<std::string> all = tags;
    const std::vector<std::string>& own = graph_->node(node).details().tags;
    all.insert(all.end(), own.begin(), own.end());
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    details(node).tags = std::move(all);
}

void GraphEditor::refuse_cycles() const {
    // Of many arcs, one pass over the graph leaves only those to be looked at that may be on a cycle.
    constexpr size_t kFewArcs = 16;
    const std::vector<int> knots =
        new_arcs_.size() > kFewArcs ? knots_with(*graph_, new_arcs_) : std::vector<int>();
    for (const auto& [earlier, later] : new_arcs_) {
        const bool may_close = knots.empty() || knots[index(earlier)] == knots[index(later)];
        if (may_close && graph_->has(earlier) && graph_->has(later) && leads_to(*graph_, later, earlier))
            throw InvalidArgumentError(
                cat("that would make a cycle: node ", quote(graph_->node(later).name), " would depend on ",
                    earlier == later ? "itself" : cat(quote(graph_->node(earlier).name), ", which depends on it")));
    }
}

GraphDataPtr GraphEditor::finish() {
    refuse_cycles();
    if (outer_)
        for (const ValueId id : graph_->value_ids())
            drop_capture_if_unread(id);
    return std::move(graph_);
}

} // namespace nodeglass
