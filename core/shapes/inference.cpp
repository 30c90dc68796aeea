#include "core/base/text.h"
#include "core/graph/default_inputs.h"
#include "core/graph/traversal.h"
#include "core/ops/dialect.h"
#include "core/shapes/walker.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

constexpr size_t kMostConflicts = 1000;

bool has_hooks(const InferenceOptions& options) {
    return options.before_reshape || options.before_node || options.supersedes;
}

/// Completes the fact from the declared one. Empty if they disagree.
std::optional<Fact> completed(const Fact& fact, const Fact& declared) {
    if (fact.kind == TypeKind::Unknown ||
        (fact.kind == declared.kind && fact.kind != TypeKind::Tensor && !fact.element))
        return declared;
    if (fact.kind != TypeKind::Tensor || declared.kind != TypeKind::Tensor)
        return fact;
    Fact merged = fact;
    merged.dtype = fact.dtype == DType::Unknown ? declared.dtype : fact.dtype;
    bool agrees = declared.dtype == DType::Unknown || declared.dtype == merged.dtype;
    if (!merged.shape) {
        merged.shape = declared.shape;
    } else if (declared.shape) {
        agrees &= declared.shape->size() == merged.shape->size();
        for (int64_t axis = 0; agrees && axis < merged.shape->rank(); ++axis) {
            Expr& size = (*merged.shape)[axis];
            const Expr& stated = (*declared.shape)[axis];
            agrees = !size.number() || !stated.number() || size == stated;
            if (!size.is_known() || (size.has_invented_symbol() && stated.number() && !fact.has_values()))
                size = stated;
        }
    }
    return agrees ? std::optional(std::move(merged)) : std::nullopt;
}

/// As far as they have been inferred.
std::vector<Fact> results_of(const NodeData& node, const Meaning& meaning) {
    std::vector<Fact> results;
    results.reserve(meaning.results.size());
    for (const Local result : meaning.results) {
        const FactPtr fact = meaning.inferred(result);
        results.push_back(fact ? *fact : Fact());
        // What a state holds differs from run to run.
        if (meaning.withholds_values || node.op->schema->has_effect)
            results.back() = results.back().without_values();
    }
    return results;
}

} // namespace

Inference::Inference(ModelDataPtr model, InferenceOptions options, const Progress& progress,
                     const Inference* previous)
    : model_(std::move(model)), options_(std::move(options)) {
    const bool is_related = previous && previous->model_->graph->shares_ids_with(*model_->graph) &&
                            previous->options_.use_declared == options_.use_declared &&
                            previous->options_.trusts_defaults == options_.trusts_defaults &&
                            previous->options_.bindings == options_.bindings && !has_hooks(previous->options_) &&
                            !has_hooks(options_);
    Walker(*this, progress, is_related ? previous : nullptr).run();
}

Inference Inference::after_renames(ModelDataPtr model) const {
    Inference same = *this;
    same.model_ = std::move(model);
    same.work_done_ = 0;
    return same;
}

const Facts& Inference::facts(const GraphPath& graph) const {
    static const Facts none;
    if (graph.is_top())
        return top_;
    const auto found = nested_.find(to_string(graph));
    return found == nested_.end() ? none : found->second;
}

const Fact& Inference::fact(const GraphPath& graph, ValueId value) const {
    return fact_at(facts(graph), value);
}

const Fact& fact_at(const Facts& facts, ValueId value) {
    static const Fact unknown;
    return index(value) < facts.size() && facts[index(value)] ? *facts[index(value)] : unknown;
}

std::vector<FactPtr> Walker::Frame::results() const {
    std::vector<FactPtr> all;
    all.reserve(graph.outputs.size());
    for (const ValueId id : graph.outputs)
        all.push_back(facts[index(id)] ? facts[index(id)] : shared({}));
    return all;
}

Walker::Walker(Inference& result, const Progress& progress, const Inference* previous)
    : result_(result), model_(*result.model_), progress_(progress), previous_(previous) {
    constexpr int64_t kLeastBudget = 2'000'000;
    constexpr int64_t kBudgetForEachNode = 10;
    budget_ = kLeastBudget + kBudgetForEachNode * int64_t(model_.graph->node_count());
}

void Walker::run() {
    Frame top{*model_.graph};
    std::vector<FactPtr> inputs;
    inputs.reserve(top.graph.inputs.size());
    for (const NodeId input : top.graph.inputs)
        inputs.push_back(input_fact(top.graph.value(top.graph.node(input).outputs.front())));
    seed(top, inputs);
    walk(top);
    result_.top_ = std::move(top.facts);
    result_.problems_ = std::move(top.problems);
}

FactPtr Walker::input_fact(const ValueData& input) {
    const Type type = input.type();
    Fact fact = Fact::of(type, result_.options_.bindings);
    std::map<std::string, Interval> symbols;
    for (const Expr& size : Fact::of(type, {}).shape.value_or(Dims()))
        size.list_symbols(symbols);
    for (auto& [name, bounds] : symbols)
        if (const auto range = model_.symbol_ranges.find(name); range != model_.symbol_ranges.end())
            bounds = {range->second.first, range->second.second};
    for (int64_t axis = 0; fact.shape && axis < fact.shape->rank(); ++axis) {
        if (!model_.symbol_ranges.empty())
            (*fact.shape)[axis] = (*fact.shape)[axis].bounded(symbols);
        Expr& size = (*fact.shape)[axis];
        // Two axes with the same interval, "1..8", need not be equal.
        const std::string& symbol = (*type.shape)[size_t(axis)].symbol();
        const bool repeats_interval =
            !size.number() && symbol.find("..") != std::string::npos && !intervals_.insert(symbol).second;
        if (!size.is_known() || repeats_interval) {
            const std::string name = unnamed_axis_symbol(input.name, size_t(axis));
            const auto bound = result_.options_.bindings.find(name);
            const Interval bounds = repeats_interval ? size.bounds() : Interval{0, INT64_MAX};
            size = bound == result_.options_.bindings.end() ? Expr::symbol(name, bounds, true) : bound->second;
            symbols[name];
        }
    }
    for (const auto& [name, bounds] : symbols)
        if (listed_symbols_.insert(name).second)
            result_.input_symbols_.push_back(name);
    return memo_.intern(std::move(fact));
}

void Walker::seed(Frame& frame, const std::vector<FactPtr>& inputs) {
    const GraphData& graph = frame.graph;
    frame.facts.assign(graph.value_count(), nullptr);
    for (const ValueId id : graph.value_ids()) {
        const ValueData& value = graph.value(id);
        if (!result_.options_.trusts_defaults && frame.depth == 0 && is_default_input(model_, value))
            store(frame, id, shared(Fact::of(type_as_input(value), result_.options_.bindings)));
        else if (value.origin == ValueOrigin::Constant && value.tensor)
            store(frame, id, memo_.intern(*value.tensor));
        else if (const std::optional<ValueId> outside = value.origin == ValueOrigin::Captured && frame.outer
                                                            ? frame.outer->graph.find_value(value.name)
                                                            : std::nullopt)
            store(frame, id, frame.outer->facts[index(*outside)]);
    }
    for (size_t at = 0; at < graph.inputs.size(); ++at) {
        const ValueId id = graph.node(graph.inputs[at]).outputs.front();
        FactPtr given = at < inputs.size() ? inputs[at] : nullptr;
        // A body's declarations are often those of the export's example, so they only stand in for what is unknown.
        if (frame.outer && (!given || given->kind == TypeKind::Unknown) && result_.options_.use_declared)
            given = shared(Fact::of(graph.value(id).type(), result_.options_.bindings));
        if (frame.outer && given && result_.options_.supersedes) {
            std::vector<FactPtr> offered = {given};
            result_.options_.supersedes(frame.path, graph, graph.inputs[at], offered);
        }
        store(frame, id, std::move(given));
    }
}

void Walker::walk(Frame& frame) {
    size_t done = 0;
    for (const NodeId id : topological_order(frame.graph)) {
        if (frame.depth == 0)
            progress_.report(done++, frame.graph.node_count());
        else
            progress_.check();
        if (!frame.graph.node(id).is_input() && !reuse(frame, id))
            infer(frame, id);
    }
}

bool Walker::reuse(Frame& frame, NodeId id) const {
    if (!previous_ || frame.depth > 0 || !previous_->model_->graph->has(id))
        return false;
    const GraphData& before = *previous_->model_->graph;
    const NodeData& was = before.node(id);
    const NodeData& node = frame.graph.node(id);
    const auto is_unchanged = [&](ValueId read) {
        return read == ValueId::None || frame.facts[index(read)] == previous_->top_[index(read)];
    };
    // A node with a conflict is inferred again, so that its problem is listed.
    const auto still_holds = [&](ValueId result) {
        return result == ValueId::None || (before.value(result).declared == frame.graph.value(result).declared &&
                                           !fact_at(previous_->top_, result).is_spoilt);
    };
    if (was.op != node.op || was.rare != node.rare || was.inputs != node.inputs || was.outputs != node.outputs ||
        was.attributes != node.attributes || node.outputs.empty() || !node.details().bodies.empty() ||
        !node.op->function.empty() || !std::ranges::all_of(node.inputs, is_unchanged) ||
        !std::ranges::all_of(node.outputs, still_holds))
        return false;
    for (const ValueId result : node.outputs)
        if (result != ValueId::None)
            frame.facts[index(result)] = previous_->top_[index(result)];
    return true;
}

bool Walker::gather_operands(const Frame& frame, const NodeData& node) {
    static const FactPtr unknown = shared({});
    operands_.clear();
    bool is_spoilt = false;
    for (const ValueId read : node.inputs) {
        const FactPtr& fact = read == ValueId::None ? unknown : frame.facts[index(read)];
        // In a function, an input that the call leaves out is omitted wherever it is read.
        const NodeId producer =
            fact || !frame.caller || frame.outer ? NodeId::None : frame.graph.value(read).producer;
        const bool is_omitted =
            read == ValueId::None || (producer != NodeId::None && frame.graph.node(producer).is_input());
        operands_.push_back(is_omitted ? nullptr : fact ? fact : unknown);
        is_spoilt |= fact && fact->is_spoilt;
    }
    return is_spoilt;
}

void Walker::report(Frame& frame, const NodeData& node, Severity severity, const Conflict& conflict) const {
    if (frame.problems.size() < kMostConflicts)
        frame.problems.push_back({severity,
                                  cat(printable(node.op->type), ' ', quote(node.name), ' ', conflict.text),
                                  frame.path, node.name, conflict.text});
}

void Walker::infer(Frame& frame, NodeId id) {
    ++result_.work_done_;
    const NodeData& stored = frame.graph.node(id);
    const std::unique_ptr<NodeData> called = frame.caller && has_references(stored)
                                                 ? std::make_unique<NodeData>(as_called(stored, *frame.caller))
                                                 : nullptr;
    const NodeData& node = called ? *called : stored;
    const NodeDetails& details = node.details();
    if (node.op->code() == OpCode::Constant && details.tensors.size() == 1 && node.outputs.size() == 1)
        return settle(frame, id, std::array{memo_.intern(details.tensors.front().tensor)});

    bool is_spoilt = gather_operands(frame, node);
    if (result_.options_.before_reshape && frame.depth == 0 && node.op->code() == OpCode::Reshape &&
        node.op->domain.empty())
        result_.options_.before_reshape(id, operands_);
    if (result_.options_.before_node && frame.depth == 0)
        result_.options_.before_node(id, operands_);
    const bool is_plain =
        !called && !is_spoilt && details.bodies.empty() && details.tensors.empty() && node.op->function.empty();
    if (const std::vector<FactPtr>* known = is_plain ? memo_.recall(node, operands_) : nullptr)
        return settle(frame, id, *known);

    Meaning meaning = meaning_of(&frame.graph, node, operands_, cat(frame.tag, index(id)));
    std::vector<Fact> facts;
    try {
        if (meaning.state == Meaning::State::Conflicting)
            throw Conflict{meaning.reason};
        meaning.infer();
        facts = std::holds_alternative<std::monostate>(meaning.control) ? results_of(node, meaning)
                                                                        : infer_control(frame, id, node, meaning);
    } catch (const Conflict& conflict) {
        if (!std::exchange(is_spoilt, true))
            report(frame, node, Severity::Error, conflict);
        facts = results_of(node, meaning);
    }
    facts.resize(node.outputs.size());
    std::vector<FactPtr> results;
    results.reserve(facts.size());
    for (Fact& result : facts) {
        result.is_spoilt |= is_spoilt;
        results.push_back(memo_.intern(std::move(result)));
    }
    settle(frame, id, results);
    // An input without a shape gets the one that its reader needs: a label that of the scores, say.
    for (const auto& [port, shape] : meaning.needed_shapes) {
        const ValueId read = node.inputs[port];
        if (const NodeId source = frame.graph.value(read).producer;
            source != NodeId::None && frame.graph.node(source).is_input())
            store(frame, read, memo_.intern(*meaning.inferred(Local(port))));
    }
    if (is_plain && !is_spoilt && meaning.needed_shapes.empty() && !meaning.has_invented() &&
        !meaning.reads_declarations)
        memo_.remember(node, operands_, std::move(results));
}

void Walker::settle(Frame& frame, NodeId id, std::span<const FactPtr> results) {
    const NodeData& node = frame.graph.node(id);
    bool uses_declared = result_.options_.use_declared;
    std::vector<FactPtr> revised;
    if (result_.options_.supersedes) {
        revised.assign(results.begin(), results.end());
        uses_declared &= !result_.options_.supersedes(frame.path, frame.graph, id, revised);
        results = revised;
    }
    for (size_t port = 0; port < results.size(); ++port) {
        if (node.outputs[port] == ValueId::None)
            continue;
        const ValueData& value = frame.graph.value(node.outputs[port]);
        store(frame, node.outputs[port],
              uses_declared && value.declared ? with_declaration(frame, node, value, results[port])
                                              : results[port]);
    }
}

FactPtr Walker::with_declaration(Frame& frame, const NodeData& node, const ValueData& value, const FactPtr& fact) {
    const Bindings& bindings = result_.options_.bindings;
    // There the types are the framework's own findings, which are surer than ours.
    const bool is_authority = dialect_of(*node.op).declares_every_type;
    if (fact->is_spoilt && is_authority && value.declared->shape)
        return memo_.intern(Fact::of(*value.declared, bindings));
    if (fact->is_spoilt)
        return fact;
    auto& heeded = heeded_[fact];
    if (heeded.first && *heeded.first == *value.declared)
        return heeded.second;
    Fact declared = Fact::of(*value.declared, bindings);
    if (std::optional<Fact> merged = completed(*fact, declared)) {
        heeded = {value.declared.get(), memo_.intern(std::move(*merged))};
        return heeded.second;
    }
    // They were found for other sizes than the bound ones.
    if (is_authority && !bindings.empty())
        return fact;
    // Before opset 22, onnx's own inference counts a last window that starts in the padding, which no run has.
    const OpSettings attributes(*node.op, node.attributes);
    const bool is_known_miscount =
        node.op->family() == OpFamily::Pooling && attributes.flag("ceil_mode") && attributes.since() < 22;
    // Runtimes pass over the declarations within a body.
    const bool is_error = frame.depth == 0 && !is_authority && !is_known_miscount;
    report(frame, node, is_error ? Severity::Error : Severity::Warning,
           {cat("gives ", printable(to_string(fact->type())), " for ", quote(value.name), ", which is declared as ",
                printable(to_string(*value.declared)))});
    if (is_authority)
        return memo_.intern(std::move(declared));
    Fact doubted = *fact;
    doubted.is_spoilt = is_error || is_known_miscount;
    return shared(std::move(doubted));
}

/// A fact that is as it was stays the same object, which tells reuse() that nothing has changed.
void Walker::store(Frame& frame, ValueId value, FactPtr fact) const {
    const bool has_old = previous_ && frame.depth == 0 && fact && index(value) < previous_->top_.size() &&
                         previous_->top_[index(value)];
    if (has_old && *previous_->top_[index(value)] == *fact)
        fact = previous_->top_[index(value)];
    frame.facts[index(value)] = std::move(fact);
}

void Walker::keep(Frame& frame) {
    const auto [kept, is_new] = result_.nested_.try_emplace(to_string(frame.path), frame.facts);
    for (size_t at = 0; !is_new && at < frame.facts.size() && at < kept->second.size(); ++at) {
        FactPtr& fact = kept->second[at];
        fact = fact && frame.facts[at] ? shared(either(*fact, *frame.facts[at])) : nullptr;
    }
}

void Walker::adopt(Frame& frame, Frame& inner) {
    keep(inner);
    for (Problem& problem : inner.problems) {
        const auto is_same = [&problem](const Problem& other) {
            return other.node == problem.node && other.graph == problem.graph;
        };
        if (frame.problems.size() < kMostConflicts && std::ranges::none_of(frame.problems, is_same))
            frame.problems.push_back(std::move(problem));
    }
}

} // namespace nodeglass
