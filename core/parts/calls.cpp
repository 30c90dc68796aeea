#include "core/parts/calls.h"

#include "core/base/text.h"
#include "core/graph/calls.h"
#include "core/graph/graph_builder.h"
#include "core/graph/traversal.h"
#include "core/meaning/meaning.h"

#include <algorithm>

namespace nodeglass {
namespace {

/// One run of a graph.
struct GraphRun {
    const GraphData& graph;
    GraphPath path;
    /// Null outside a function.
    const NodeData* caller = nullptr;
    size_t depth = 0;
    /// By value id: what it is in the opened graph.
    std::vector<ValueId> values = std::vector<ValueId>(graph.value_count(), ValueId::None);

    ValueId at(ValueId own) const { return own == ValueId::None ? own : values[index(own)]; }
};

/// Calls within calls can multiply without end.
constexpr size_t kMostOpened = 400'000;

/// The nodes and values that its calls and bodies would add, up to just over the most. A function that calls itself
/// has more.
// Recurses over calls, to a limited depth.
size_t size_within(const ModelData& model, const GraphData& graph, size_t depth,
                   std::unordered_map<const GraphData*, size_t>& known) {
    if (const auto [entry, is_new] = known.try_emplace(&graph, kMostOpened + 1); !is_new || depth > kMaxCallDepth)
        return entry->second;
    size_t size = 0;
    const auto add = [&](const GraphData& inner) {
        if (size <= kMostOpened)
            size += 1 + inner.node_count() + inner.value_count() + size_within(model, inner, depth + 1, known);
    };
    for (const NodeId id : graph.node_ids()) {
        if (const auto function = model.functions.find(graph.node(id).op->function);
            function != model.functions.end())
            add(*function->second);
        for (const BodyData& body : graph.node(id).details().bodies)
            add(*body.graph);
    }
    return known[&graph] = std::min(size, kMostOpened + 1);
}

class CallOpener {
public:
    CallOpener(const Inference& inference, const Progress& progress) : inference_(inference), progress_(progress) {}

    std::optional<OpenedGraph> open(const GraphData& graph, const GraphPath& path) && {
        GraphRun run{graph, path};
        result_.is_call.resize(graph.node_count());
        for (const ValueId id : graph.value_ids()) {
            const ValueData& value = graph.value(id);
            const bool is_input = value.producer != NodeId::None && graph.node(value.producer).is_input();
            if (!is_input && (value.origin != ValueOrigin::Captured || value.tensor))
                continue;
            const std::string name = cat(names_++);
            builder_.add_input(name, value.type());
            settle(run, id, name, nullptr);
        }
        add_nodes(run);
        if (result_.opened.empty())
            return std::nullopt;
        for (const ValueId output : graph.outputs)
            if (run.at(output) != ValueId::None)
                builder_.add_output(name_of(run.at(output)), {});
        builder_.name_nodes();
        result_.flat.graph = builder_.finish();
        result_.flat.values = std::move(run.values);
        return std::move(result_);
    }

private:
    std::string name_of(ValueId value) const {
        return value == ValueId::None ? std::string() : builder_.graph().value(value).name;
    }

    /// Without `fact`, or with one that has no shape, the value gets the one that holds for all runs of its graph.
    void settle(GraphRun& run, ValueId own, const std::string& name, FactPtr fact) {
        const ValueId value = builder_.graph().find_value(name).value_or(ValueId::None);
        run.values[index(own)] = value;
        if (const Facts& shared = inference_.facts(run.path); (!fact || !fact->shape) && index(own) < shared.size())
            fact = shared[index(own)];
        result_.flat.facts.resize(builder_.graph().value_count());
        result_.flat.facts[index(value)] = std::move(fact);
    }

    // Recurses over calls, to a limited depth.
    void add_nodes(GraphRun& run) {
        for (const ValueId id : run.graph.value_ids()) {
            const ValueData& value = run.graph.value(id);
            if (!value.tensor || value.producer != NodeId::None)
                continue;
            const std::string name = cat(names_++);
            builder_.add_constant(value.tensor->renamed(name));
            settle(run, id, name, nullptr);
        }
        for (const NodeId id : topological_order(run.graph)) {
            progress_.check();
            source_ = run.depth == 0 ? id : source_;
            const NodeData& node = run.graph.node(id);
            if (run.caller && has_references(node))
                add_node(run, as_called(node, *run.caller));
            else if (!node.is_input())
                add_node(run, node);
        }
    }

    /// A function's facts hold for all its calls, and so say little of one. Its nodes are inferred for each.
    std::optional<Meaning> meaning_in(const GraphRun& run, const NodeData& node) const {
        if (!run.caller && node.details().bodies.empty())
            return std::nullopt;
        std::vector<FactPtr> operands;
        for (const ValueId read : node.inputs) {
            const FactPtr known = run.at(read) == ValueId::None ? nullptr : result_.flat.facts[index(run.at(read))];
            operands.push_back(known || run.at(read) == ValueId::None ? known : std::make_shared<const Fact>());
        }
        try {
            Meaning meaning = meaning_of(&run.graph, node, std::move(operands), cat('c', names_));
            meaning.infer();
            return meaning;
        } catch (const Conflict&) {
            return std::nullopt;
        }
    }

    /// Null unless the node runs one body once.
    static const BodyRun* body_run(const GraphRun& run, Meaning& meaning) {
        const auto* choice = std::get_if<Choice>(&meaning.control);
        if (!choice)
            return std::get_if<BodyRun>(&meaning.control);
        const FactPtr condition = run.caller && !choice->test ? meaning.inferred(choice->condition) : nullptr;
        const std::optional<int64_t> number = condition ? only_element(*condition).number() : std::nullopt;
        if (!number)
            return nullptr;
        return *number != 0 ? &choice->then : &choice->otherwise;
    }

    /// False if the graph is not there, or too deep.
    bool add_call(GraphRun& run, const NodeData& node, const BodyRun* body) {
        const GraphPath path = body ? run.path.child(node.name, body->body) : GraphPath{node.op->function, {}};
        const GraphDataPtr graph = inference_.model()->find_graph(path);
        if (!graph || run.depth > kMaxCallDepth)
            return false;
        GraphRun inner{*graph, path, body ? run.caller : &node, run.depth + 1};
        for (size_t port = 0; port < graph->inputs.size(); ++port) {
            size_t from = port;
            if (body)
                from = port < body->inputs.size() ? index(body->inputs[port]) : SIZE_MAX;
            if (from < node.inputs.size())
                inner.values[index(graph->node(graph->inputs[port]).outputs.front())] = run.at(node.inputs[from]);
        }
        for (const ValueId id : graph->value_ids())
            if (graph->value(id).origin == ValueOrigin::Captured)
                inner.values[index(id)] =
                    run.at(run.graph.find_value(graph->value(id).name).value_or(ValueId::None));
        result_.is_call[index(source_)] = true;
        result_.opened.push_back(path);
        add_nodes(inner);
        for (size_t port = 0; port < node.outputs.size(); ++port) {
            const size_t from = body && port < body->outputs.size() ? body->outputs[port] : port;
            if (node.outputs[port] != ValueId::None && from < graph->outputs.size())
                run.values[index(node.outputs[port])] = inner.at(graph->outputs[from]);
        }
        return true;
    }

    void add_node(GraphRun& run, const NodeData& node) {
        std::optional<Meaning> meaning = node.op->function.empty() ? meaning_in(run, node) : std::nullopt;
        const BodyRun* body = meaning ? body_run(run, *meaning) : nullptr;
        if ((body || !node.op->function.empty()) && add_call(run, node, body))
            return;
        if (!node.details().bodies.empty())
            result_.unopened.push_back({run.path, node.name});
        NodeSpec spec{.name = cat(names_++), .op = node.op, .attributes = node.attributes};
        spec.details.tensors = node.details().tensors;
        for (const auto* reads : {&node.inputs, &node.details().captures})
            for (const ValueId read : *reads)
                spec.inputs.push_back(name_of(run.at(read)));
        for (const ValueId result : node.outputs)
            spec.outputs.push_back(result == ValueId::None ? std::string() : cat(names_++));
        const std::vector<std::string> names = spec.outputs;
        result_.flat.sources.resize(index(builder_.add_node(std::move(spec))), NodeId::None);
        result_.flat.sources.push_back(source_);
        for (size_t port = 0; port < names.size(); ++port) {
            if (names[port].empty())
                continue;
            builder_.declare(names[port], run.graph.value(node.outputs[port]).type());
            settle(run, node.outputs[port], names[port],
                   meaning ? meaning->inferred(meaning->results[port]) : nullptr);
        }
    }

    const Inference& inference_;
    const Progress& progress_;
    /// The source has reported its own.
    std::vector<Problem> problems_;
    GraphBuilder builder_{{}, problems_};
    OpenedGraph result_;
    /// The node of the outermost graph that is being added.
    NodeId source_ = NodeId::None;
    size_t names_ = 0;
};

/// The outermost parts that lie wholly within one call.
struct PartsInCall {
    /// Titles, with how often each occurs.
    std::vector<std::pair<std::string, size_t>> titles;
    std::string facts;
    bool flows = false;
    /// Those that give activations, without identities.
    size_t operators = 0;
    /// The first that does the heaviest kind of work.
    NodeId heart = NodeId::None;
    bool is_heart_covered = false;
};

void describe_call(const PartsInCall& within, CallContents& contents) {
    constexpr size_t kMostTitles = 3;
    const auto text_of = [](const auto& entry) {
        return entry.second > 1 ? cat(entry.first, " ×", entry.second) : entry.first;
    };
    if (within.titles.size() == 1 && within.is_heart_covered) {
        contents.title = text_of(within.titles.front());
        contents.facts = within.facts;
        return;
    }
    contents.facts =
        join(std::span(within.titles).first(std::min(within.titles.size(), kMostTitles)), ", ", text_of);
    contents.facts += within.titles.size() > kMostTitles ? ", …" : "";
}

} // namespace

std::optional<OpenedGraph> open_calls(const Inference& inference, const GraphPath& path, const Progress& progress) {
    const GraphDataPtr graph = inference.model()->find_graph(path);
    if (!graph || (graph->owners.empty() && inference.model()->functions.empty()))
        return std::nullopt;
    bool has_call = false;
    for (const NodeId id : graph->node_ids())
        has_call = has_call || may_be_call(graph->node(id));
    std::unordered_map<const GraphData*, size_t> sizes;
    if (!has_call || size_within(*inference.model(), *graph, 0, sizes) > kMostOpened)
        return std::nullopt;
    return CallOpener(inference, progress).open(*graph, path);
}

void close_calls(Parts& parts, OpenedGraph& opened) {
    const GraphData& flat = *opened.flat.graph;
    const auto source_of = [&opened](NodeId id) { return opened.flat.sources[index(id)]; };
    const auto counts = [&](NodeId id) { return parts.flows(id) && flat.node(id).op->code() != OpCode::Identity; };
    const auto rank_of = [&](NodeId id) { return std::pair(!counts(id), flat.node(id).op->family()); };
    std::vector<PartsInCall> calls(opened.is_call.size());
    for (const NodeId id : flat.node_ids()) {
        if (flat.node(id).is_input())
            continue;
        PartsInCall& call = calls[index(source_of(id))];
        call.flows |= parts.flows(id);
        call.operators += counts(id) ? 1 : 0;
        if (call.heart == NodeId::None || rank_of(id) < rank_of(call.heart))
            call.heart = id;
    }

    std::vector<bool> is_covered(flat.node_count());
    for (ModelPart& part : parts.all) {
        const NodeId last = source_of(part.nodes.back());
        if (source_of(part.nodes.front()) == last && !is_covered[index(part.nodes.back())]) {
            PartsInCall& call = calls[index(last)];
            call.facts = call.titles.empty() || call.facts == facts_line(part) ? facts_line(part) : "";
            auto known = std::ranges::find(call.titles, part.title, &std::pair<std::string, size_t>::first);
            if (known == call.titles.end())
                known = call.titles.insert(known, {part.title, 0});
            ++known->second;
            for (const NodeId id : part.nodes) {
                call.is_heart_covered |= id == call.heart;
                is_covered[index(id)] = true;
            }
        }
        // A fusion may end one part and start the next. It goes with its heart, so that parts still nest.
        std::erase_if(part.nodes, [&](NodeId id) { return calls[index(source_of(id))].heart != id; });
        std::ranges::transform(part.nodes, part.nodes.begin(), source_of);
        if (part.nodes.empty())
            part.nodes = {last};
        std::ranges::sort(part.nodes);
    }
    for (Stack& stack : parts.stacks)
        for (size_t at = 1; at < stack.blocks.size(); ++at)
            for (const NodeId id : parts.all[stack.blocks[at]].nodes)
                stack.is_within_call |= std::ranges::binary_search(parts.all[stack.blocks[at - 1]].nodes, id);

    std::vector<bool> gives_activations(calls.size());
    for (size_t at = 0; at < calls.size(); ++at) {
        gives_activations[at] = calls[at].heart == NodeId::None ? opened.is_call[at] : calls[at].flows;
        if (!opened.is_call[at] || calls[at].heart == NodeId::None)
            continue;
        CallContents& contents = parts.calls[NodeId(at)];
        contents.family = flat.node(calls[at].heart).op->family();
        describe_call(calls[at], contents);
        if (calls[at].titles.empty() && (calls[at].operators == 1 || is_heavy(contents.family)))
            contents.title = flat.node(calls[at].heart).op->type;
    }
    parts.gives_activations = std::move(gives_activations);
    parts.opened = std::move(opened.opened);
    parts.unopened = std::move(opened.unopened);
}

} // namespace nodeglass
