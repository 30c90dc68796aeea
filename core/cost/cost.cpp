#include "core/cost/cost.h"

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/cost/operation_cost.h"
#include "core/cost/ranking.h"
#include "core/cost/value_sizes.h"
#include "core/graph/calls.h"
#include "core/meaning/meaning.h"

#include <algorithm>
#include <bit>
#include <set>

namespace nodeglass {
namespace {

/// What could be counted, and the nodes that could not.
struct Count {
    Work work;
    std::vector<NodeAddress> left_out;
    /// How much less it is where the sizes that depend on data are at their least.
    Work spare;

    /// An upper bound, so that a sum needs no term for each such size.
    static Count of(const Work& exact) {
        if (!exact.flops.has_invented_symbol() && !exact.macs.has_invented_symbol())
            return {exact};
        const Work most{exact.macs.at_most(), exact.flops.at_most()};
        return most.is_known()
                   ? Count{most, {}, {most.macs - exact.macs.at_least(), most.flops - exact.flops.at_least()}}
                   : Count{exact};
    }
    void leave_out(const std::vector<NodeAddress>& more) {
        left_out.insert(left_out.end(), more.begin(), more.end());
    }
};

/// Keeps the first of each: a function's nodes are left out of each of its calls.
void drop_repeats(std::vector<NodeAddress>& nodes) {
    std::set<std::pair<std::string, std::string>> seen;
    std::erase_if(
        nodes, [&seen](const NodeAddress& node) { return !seen.emplace(to_string(node.graph), node.node).second; });
}

/// Of two branches. Where they cannot be compared, one of them is still the least that `owner` costs.
Count dearer(Count a, Count b, NodeAddress owner) {
    if (!a.work.is_known() || (b.work.is_known() && estimate(b.work.flops) > estimate(a.work.flops)))
        std::swap(a, b);
    a.leave_out(b.left_out);
    if (const Work most{maximum(a.work.macs, b.work.macs), maximum(a.work.flops, b.work.flops)}; most.is_known())
        a.work = most;
    else if (b.work.is_known() || b.left_out.empty())
        a.left_out.push_back(std::move(owner));
    return a;
}

/// Recurses over bodies and calls, whose nesting is limited.
class Counter {
public:
    Counter(const Inference& inference, const Progress& progress) : inference_(inference), progress_(progress) {}

    Count count(const GraphPath& path, const GraphData& graph, NodeId id) {
        return count_node({path, graph, inference_.facts(path), 0}, id);
    }

private:
    struct Place {
        const GraphPath& path;
        const GraphData& graph;
        const Facts& facts;
        size_t depth;
    };

    /// A node that has been counted, for others like it.
    struct Example {
        const Facts* facts;
        const NodeData* node;
        Count count;
    };

    static uint64_t hash_of(const Facts& facts, const NodeData& node) {
        uint64_t hash = std::bit_cast<uintptr_t>(node.op.get());
        for (const std::vector<ValueId>* ports : {&node.inputs, &node.outputs})
            for (const ValueId value : *ports)
                hash = mix(hash, std::bit_cast<uintptr_t>(&fact_at(facts, value)));
        return hash;
    }

    /// Inference makes equal facts one object.
    static bool is_like(const Facts& facts, const NodeData& node, const Example& example) {
        const auto is_same = [&](ValueId own, ValueId other) {
            return &fact_at(facts, own) == &fact_at(*example.facts, other) &&
                   (own == ValueId::None) == (other == ValueId::None);
        };
        return node.op == example.node->op && std::ranges::equal(node.inputs, example.node->inputs, is_same) &&
               std::ranges::equal(node.outputs, example.node->outputs, is_same) &&
               node.attributes == example.node->attributes;
    }

    Count count_node(const Place& place, NodeId id) {
        const NodeData& node = place.graph.node(id);
        if (node.is_input() || (only_moves(node.op->family()) && has_rule(*node.op)))
            return {};
        const uint64_t hash = hash_of(place.facts, node);
        if (const auto known = examples_.find(hash);
            known != examples_.end() && is_like(place.facts, node, known->second))
            return known->second.count;

        Meaning meaning = meaning_of(place.graph, id, place.facts);
        try {
            if (!std::holds_alternative<std::monostate>(meaning.control))
                return count_control(place, node, meaning);
            Count count = Count::of(count_operations(place, node, meaning));
            if (!meaning.reads_declarations && count.work.is_known())
                examples_.try_emplace(hash, Example{&place.facts, &node, count});
            return count;
        } catch (const Conflict&) {
            return {Work::unknown()};
        }
    }

    static Work count_operations(const Place& place, const NodeData& node, Meaning& meaning) {
        if (meaning.state != Meaning::State::Complete)
            return node.op->schema->translate && only_moves(node.op->family()) ? Work() : Work::unknown();
        // The declared types may have told inference more than the rules do.
        for (size_t port = 0; port < node.outputs.size(); ++port)
            if (const ValueId result = node.outputs[port];
                index(result) < place.facts.size() && place.facts[index(result)])
                meaning.assume(meaning.results[port], place.facts[index(result)]);
        Work work;
        for (const Operation& operation : meaning.operations)
            if (!operation.is_adapter)
                work = work + work_of(meaning.site_of(operation));
        return work;
    }

    Count count_control(const Place& place, const NodeData& node, Meaning& meaning) {
        const auto body = [&](const std::string& name) {
            return count_graph(place.path.child(node.name, name), place.depth + 1);
        };
        if (const auto* once = std::get_if<BodyRun>(&meaning.control))
            return body(once->body);
        if (const auto* choice = std::get_if<Choice>(&meaning.control)) {
            const FactPtr condition = meaning.fact(choice->condition);
            if (const std::optional<int64_t> number = condition ? only_element(*condition).number() : std::nullopt)
                return body(*number != 0 ? choice->then.body : choice->otherwise.body);
            Count count = dearer(body(choice->then.body), body(choice->otherwise.body), {place.path, node.name});
            const Count test = choice->test ? body(choice->test->body) : Count();
            count.work = count.work + test.work;
            count.leave_out(test.left_out);
            return count;
        }
        if (const auto* loop = std::get_if<Repetition>(&meaning.control)) {
            const Expr trips = maximum(most_trips(meaning, *loop), 0);
            // Exporters write the largest int64 for a loop that only its condition ends.
            if (trips.number() >= INT32_MAX || !trips.is_known() || loop->is_batched)
                return {Work::unknown()};
            Count count = body(loop->body);
            const Work least{(count.work.macs - count.spare.macs) * trips.at_least(),
                             (count.work.flops - count.spare.flops) * trips.at_least()};
            count.work = {count.work.macs * trips.at_most(), count.work.flops * trips.at_most()};
            count.spare = {count.work.macs - least.macs, count.work.flops - least.flops};
            return count;
        }
        return count_graph({node.op->function, {}}, place.depth + 1);
    }

    Count count_graph(const GraphPath& path, size_t depth) {
        const GraphDataPtr graph = inference_.model()->find_graph(path);
        if (!graph || depth > kMaxCallDepth)
            return {Work::unknown()};
        // A function that calls itself finds this.
        const auto [known, is_new] = graphs_.try_emplace(to_string(path), Count{Work::unknown()});
        if (!is_new)
            return known->second;
        const Place place{path, *graph, inference_.facts(path), depth};
        Count sum;
        for (const NodeId id : graph->node_ids()) {
            progress_.check();
            const Count count = count_node(place, id);
            if (const Work more = sum.work + count.work; more.is_known()) {
                sum.work = more;
                sum.spare = sum.spare + count.spare;
                sum.leave_out(count.left_out);
            } else {
                sum.left_out.push_back({path, graph->node(id).name});
            }
        }
        drop_repeats(sum.left_out);
        // Nothing but a 0 would stand for what was not counted.
        if (!sum.left_out.empty() && sum.work.flops == 0)
            sum.work = Work::unknown();
        return known->second = sum;
    }

    const Inference& inference_;
    const Progress& progress_;
    std::map<std::string, Count> graphs_;
    std::unordered_map<uint64_t, Example> examples_;
};

Expr bytes_given(const Facts& facts, const GraphData& graph, const std::vector<NodeId>& nodes) {
    Expr bytes = 0;
    for (const auto& [fact, count] : count_results(facts, graph, nodes))
        bytes = bytes + fact->byte_size() * count;
    return bytes;
}

/// Sums of formulas are slow, and most nodes do the work of an earlier one, so those are only counted.
class WorkSum {
public:
    /// False if the sum would have too many terms with it, or overflow.
    bool add(const Work& work) {
        if (!work.flops.number() || !work.macs.number()) {
            const auto [known, is_new] = repeats_.try_emplace(mix(work.flops.hash(), work.macs.hash()), work, 0);
            if (!is_new && known->second.first.flops == work.flops && known->second.first.macs == work.macs) {
                ++known->second.second;
                return true;
            }
            if (is_new && !(sum_ + work).is_known())
                repeats_.erase(known);
        }
        Work more = work.flops == 0 && work.macs == 0 ? sum_ : sum_ + work;
        const bool is_known = more.is_known();
        if (is_known)
            sum_ = std::move(more);
        return is_known;
    }

    Work total() const {
        Work all = sum_;
        for (const auto& [hash, repeat] : repeats_)
            all = all + Work{repeat.first.macs * repeat.second, repeat.first.flops * repeat.second};
        return all;
    }

private:
    Work sum_;
    /// By hash: a work that is in the sum once, and how many more times it was added.
    std::unordered_map<uint64_t, std::pair<Work, int64_t>> repeats_;
};

// Recurses over bodies, whose nesting is limited.
void add_weights(const GraphData& graph, NodeId id, std::vector<bool>& is_counted, Cost& cost, bool is_nested) {
    graph.for_each_read(id, [&](ValueId read, uint32_t) {
        const ValueData& value = graph.value(read);
        if (value.tensor && value.producer == NodeId::None &&
            !(is_nested && value.origin == ValueOrigin::Captured) && !is_counted[index(read)]) {
            is_counted[index(read)] = true;
            cost.parameters += value.tensor->parameter_count();
            cost.parameter_bytes += value.tensor->parameter_bytes();
        }
    });
    if (graph.owners.empty())
        return;
    for (const BodyData& body : graph.node(id).details().bodies) {
        std::vector<bool> is_counted_within(body.graph->value_count());
        for (const NodeId inner : body.graph->node_ids())
            add_weights(*body.graph, inner, is_counted_within, cost, true);
    }
}

} // namespace

NodeCost cost_of(const Inference& inference, const GraphPath& path, const GraphData& graph, NodeId node) {
    Count count = Counter(inference, {}).count(path, graph, node);
    return {count.work.macs,
            count.work.flops,
            bytes_given(inference.facts(path), graph, {node}),
            std::move(count.left_out),
            count.work.macs - count.spare.macs,
            count.work.flops - count.spare.flops};
}

Cost total_cost(const Inference& inference, const GraphPath& path, const std::vector<NodeId>& nodes,
                const Progress& progress) {
    return total_cost(inference, path, nodes, progress, {});
}

Cost total_cost(const Inference& inference, const GraphPath& path, const std::vector<NodeId>& nodes,
                const Progress& progress, const FlopsVisitor& visit) {
    const GraphDataPtr graph = inference.model()->find_graph(path);
    Counter counter(inference, progress);
    Cost total;
    total.bytes = bytes_given(inference.facts(path), *graph, nodes);
    std::vector<bool> is_weight_counted(graph->value_count());
    WorkSum sum;
    Work spare;
    for (const NodeId id : nodes) {
        progress.check();
        add_weights(*graph, id, is_weight_counted, total, false);
        const Count count = counter.count(path, *graph, id);
        const bool is_free = count.work.flops == 0 && count.work.macs == 0;
        if (is_free && count.left_out.empty())
            continue;
        if (visit && count.work.flops.is_known() && count.work.flops != 0)
            visit(id, count.work.flops);
        const bool is_counted = count.work.is_known() && sum.add(count.work);
        if (is_counted && count.spare.flops != 0)
            spare = spare + count.spare;
        if (is_counted)
            total.left_out.insert(total.left_out.end(), count.left_out.begin(), count.left_out.end());
        else
            total.left_out.push_back({path, graph->node(id).name});
        if (!is_counted || !count.left_out.empty())
            total.unknown.push_back(id);
    }
    const Work work = sum.total();
    total.macs = work.macs;
    total.flops = work.flops;
    total.least_macs = work.macs - spare.macs;
    total.least_flops = work.flops - spare.flops;
    drop_repeats(total.left_out);
    return total;
}

double estimate(const Expr& figure) {
    if (const std::optional<int64_t> number = figure.number())
        return double(*number);
    std::map<std::string, Interval> symbols;
    figure.list_symbols(symbols);
    Bindings ones;
    for (const auto& [name, bounds] : symbols)
        ones[name] = 1;
    return double(figure.substituted(ones).number().value_or(0));
}

std::string figure_text(const Expr& figure, std::string (*format)(uint64_t)) {
    if (const std::optional<int64_t> number = figure.number())
        return format(uint64_t(*number));
    if (!figure.is_known())
        return "unknown";
    // The numbers that lead its products are written as people read them.
    std::string text;
    const std::string exact = figure.text();
    int depth = 0;
    for (size_t at = 0; at < exact.size(); ++at) {
        const size_t end = std::min(exact.size(), exact.find_first_not_of("0123456789", at));
        depth += exact[at] == '(' ? 1 : exact[at] == ')' ? -1 : 0;
        if (depth == 0 && end > at && end - at < 20 && (at == 0 || exact[at - 1] == ' ') &&
            (end == exact.size() || exact[end] == '*' || exact[end] == ' ')) {
            text += format(std::stoull(exact.substr(at, end - at)));
            at = end - 1;
        } else {
            text += exact[at] == '*' ? " × " : exact.substr(at, 1);
        }
    }
    return text;
}

} // namespace nodeglass
