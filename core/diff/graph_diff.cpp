#include "core/diff/graph_diff.h"

#include "core/analysis/weights.h"
#include "core/base/text.h"
#include "core/graph/traversal.h"
#include "core/graph/unpacking.h"
#include "core/outline/noise.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

void note_difference(NodeChange& change, const char* aspect, Difference difference) {
    if (std::ranges::count(change.aspects, aspect) == 0)
        change.aspects.emplace_back(aspect);
    const std::string& subject = difference.subject;
    change.details.push_back(cat(subject, subject.empty() ? "" : ": ", join(difference.parts, ", ")));
    difference.aspect = aspect;
    change.differences.push_back(std::move(difference));
}

void note_difference(NodeChange& change, const char* aspect, const std::string& subject, std::string text) {
    note_difference(change, aspect, Difference{subject, {std::move(text)}});
}

void compare_attributes(const NodeData& before, const NodeData& after, NodeChange& change) {
    constexpr size_t kMostEntries = 8;
    if (before.attributes == after.attributes || before.op->code() == OpCode::Constant)
        return;
    std::map<std::string, std::pair<AttrValue, AttrValue>> both;
    for (const Attr& attribute : attributes_with_defaults(before))
        both[attribute.name].first = attribute.value;
    for (const Attr& attribute : attributes_with_defaults(after))
        both[attribute.name].second = attribute.value;
    const auto text = [](const AttrValue& value) {
        return std::holds_alternative<std::monostate>(value) ? "unset" : to_string(value, kMostEntries);
    };
    for (const auto& [name, values] : both)
        if (hash_of(values.first) != hash_of(values.second) &&
            (before.find_attribute(name) || after.find_attribute(name)))
            note_difference(change, "attribute", name, cat(text(values.first), " → ", text(values.second)));
}

/// Only what both declare can differ, unless it is an input's.
void compare_types(const Type& before, const Type& after, bool is_input, NodeChange& change) {
    if (before.dtype != after.dtype &&
        (is_input || (before.dtype != DType::Unknown && after.dtype != DType::Unknown)))
        note_difference(change, "dtype", {}, cat(to_string(before.dtype), " → ", to_string(after.dtype)));
    // Exporters number the symbols that they make up anew each time.
    const auto is_alike = [is_input](const Dim& a, const Dim& b) {
        return a == b || (!is_input && (!a.size() || !b.size()));
    };
    const bool differs = before.shape && after.shape ? !std::ranges::equal(*before.shape, *after.shape, is_alike)
                                                     : is_input && before.shape != after.shape;
    if (differs || (is_input && before.dtype == after.dtype && before != after))
        note_difference(change, "shape", {}, cat(to_string(before), " → ", to_string(after)));
}

void add_distance(std::vector<std::string>& parts, const Distance& distance) {
    parts.push_back("largest error " + format_number(distance.largest, 3));
    parts.push_back("relative " + format_number(distance.relative, 3));
    parts.push_back("cosine " + format_number(distance.cosine, 6));
    if (distance.not_finite > 0)
        parts.push_back(group_digits(distance.not_finite) + " not finite");
}

/// Axes, sizes and the like, which say what a node does and are not learned.
std::optional<std::string> setting_text(const Tensor& tensor) {
    constexpr uint64_t kLongest = 16;
    if ((tensor.dtype() != DType::Int64 && tensor.dtype() != DType::Bool) || tensor.shape().size() > 1 ||
        tensor.element_count() > kLongest || !tensor.available())
        return std::nullopt;
    const std::string numbers =
        join(tensor.read(0, tensor.element_count()), ", ", [](const Scalar& number) { return to_string(number); });
    return tensor.shape().empty() ? numbers : cat('[', numbers, ']');
}

bool is_commutative(const NodeData& node) {
    constexpr std::array kCodes = {OpCode::Add,       OpCode::Mul,   OpCode::And,        OpCode::Or,
                                   OpCode::Xor,       OpCode::Equal, OpCode::Max,        OpCode::Min,
                                   OpCode::Sum,       OpCode::Mean,  OpCode::BitwiseAnd, OpCode::BitwiseOr,
                                   OpCode::BitwiseXor};
    // With an axis, as before opset 7, only the second operand is broadcast.
    return node.inputs.size() == 2 && std::ranges::count(node.inputs, ValueId::None) == 0 &&
           std::ranges::count(kCodes, node.op->code()) > 0 && !node.find_attribute("axis") &&
           !node.find_attribute("alpha");
}

bool is_generated(const NodeData& node) {
    return node.details().file_name.has_value();
}

} // namespace

GraphDiff::GraphDiff(Diff& diff, const GraphPath& before, const GraphPath& after, const GraphDiff* outer,
                     const Progress& progress)
    : diff_(diff), old_path_(before), new_path_(after), old_(diff.before->find_graph(before)),
      new_(diff.after->find_graph(after)), outer_(outer), progress_(progress),
      matching_(match_nodes(*old_, *new_, progress)) {}

/// It looks through the nodes that only this graph has, so that one that was put in or taken out is the only
/// change.
std::vector<GraphDiff::Source> GraphDiff::sources_of(ValueId value, bool is_old) const {
    constexpr size_t kMostPassed = 256;
    const GraphData& graph = is_old ? *old_ : *new_;
    std::vector<Source> sources;
    std::vector<ValueId> passed = {value};
    for (size_t at = 0; at < passed.size(); ++at) {
        const ValueData& data = graph.value(passed[at]);
        if (data.producer == NodeId::None || data.tensor)
            continue;
        if (const NodeId other = (is_old ? matching_.new_of_old : matching_.old_of_new)[index(data.producer)];
            other != NodeId::None)
            sources.emplace_back(is_old ? other : data.producer, data.port);
        else
            graph.for_each_read(data.producer, [&](ValueId read, uint32_t) {
                if (passed.size() < kMostPassed && std::ranges::count(passed, read) == 0)
                    passed.push_back(read);
            });
    }
    return sources;
}

// Recurses outwards through bodies, whose nesting is limited.
bool GraphDiff::is_same_source(ValueId before, ValueId after) const {
    const ValueData& a = old_->value(before);
    const ValueData& b = new_->value(after);
    if (a.producer != NodeId::None && matching_.new_of_old[index(a.producer)] == b.producer &&
        b.producer != NodeId::None)
        return a.port == b.port;
    if (outer_ && a.origin == ValueOrigin::Captured && b.origin == ValueOrigin::Captured) {
        const std::optional<ValueId> ours = outer_->old_->find_value(a.name);
        const std::optional<ValueId> theirs = outer_->new_->find_value(b.name);
        return ours && theirs && outer_->is_same_source(*ours, *theirs);
    }
    const std::vector<Source> ours = sources_of(before, true);
    const std::vector<Source> theirs = sources_of(after, false);
    return (ours.empty() && theirs.empty()) || std::ranges::find_first_of(ours, theirs) != ours.end();
}

bool GraphDiff::compare_weights(const Tensor& before, const Tensor& after, const std::string& slot,
                                NodeChange& change) {
    if (const std::optional<std::string> was = setting_text(before), is = setting_text(after); was && is) {
        if (was != is)
            note_difference(change, "attribute", slot, cat(*was, " → ", *is));
        return was == is;
    }
    // Constants have no names to tell them apart.
    const bool is_named = before.element_count() > 1 && !before.name().empty() && !after.name().empty();
    if (const auto known = is_named ? compared_.find({before.name(), after.name()}) : compared_.end();
        known != compared_.end()) {
        if (!known->second.empty())
            note_difference(change, "weights", {slot, known->second});
        return known->second.empty();
    }
    const bool fits = before.shape() == after.shape();
    const std::optional<Distance> distance =
        fits && before.available() && after.available() ? distance_between(before, after, progress_) : std::nullopt;
    std::vector<std::string> parts;
    if (!fits)
        parts.push_back(cat(shape_text(before), " → ", shape_text(after)));
    if (stored_dtype_text(before) != stored_dtype_text(after))
        parts.push_back(cat(stored_dtype_text(before), " → ", stored_dtype_text(after)));
    if (distance)
        add_distance(parts, *distance);
    if (const Tensor& absent = before.available() ? after : before;
        fits && !absent.available() && !absent.data().is_state && diff_.notices.empty())
        diff_.notices.push_back(cat("the values of some weights were not compared, such as ", quote(absent.name()),
                                    ": ", absent.absence()));
    if (is_named)
        compared_[{before.name(), after.name()}] = parts;
    if (parts.empty())
        return true;
    const std::string node = change.after.value_or(NodeAddress()).node;
    diff_.weights.push_back({before.name().empty() ? change.before.value_or(NodeAddress()).node : before.name(),
                             after.name().empty() ? node : after.name(), node, distance, join(parts, ", ")});
    note_difference(change, "weights", {slot, parts});
    return false;
}

bool GraphDiff::has_swapped_operands(const NodeData& before, const NodeData& after) const {
    if (!is_commutative(before) || !is_commutative(after))
        return false;
    const auto fit = [&](size_t old_port, size_t new_port) {
        const ValueId a = before.inputs[old_port];
        const ValueId b = after.inputs[new_port];
        const bool is_weight = tensor_behind(*old_, a) != nullptr;
        return is_weight == (tensor_behind(*new_, b) != nullptr) && (is_weight || is_same_source(a, b)) ? 1 : 0;
    };
    return fit(0, 1) + fit(1, 0) > fit(0, 0) + fit(1, 1);
}

void GraphDiff::compare_operands(const NodeData& before, const NodeData& after, NodeChange& change) {
    const bool is_swapped = has_swapped_operands(before, after);
    for (size_t port = 0; port < std::max(before.inputs.size(), after.inputs.size()); ++port) {
        const ValueId a = port < before.inputs.size() ? before.inputs[is_swapped ? 1 - port : port] : ValueId::None;
        const ValueId b = port < after.inputs.size() ? after.inputs[port] : ValueId::None;
        const auto slot = [&] {
            return slot_name((b == ValueId::None ? before : after).op->schema->inputs, port, "input");
        };
        const auto name = [](const GraphData& graph, ValueId id) {
            return id == ValueId::None ? "none" : quote(graph.value(id).name);
        };
        const bool has_both = a != ValueId::None && b != ValueId::None;
        // A node that makes a constant answers for it itself.
        const bool is_same_result = has_both && old_->value(a).producer != NodeId::None &&
                                    new_->value(b).producer != NodeId::None &&
                                    matching_.new_of_old[index(old_->value(a).producer)] == new_->value(b).producer;
        const std::optional<Tensor> ours = has_both && !is_same_result ? real_weight(*old_, a) : std::nullopt;
        const std::optional<Tensor> theirs = ours ? real_weight(*new_, b) : std::nullopt;
        if (ours && theirs)
            compare_weights(*ours, *theirs, slot(), change);
        else if (has_both ? !is_same_source(a, b) : a != b)
            note_difference(change, "wiring", slot(), cat(name(*old_, a), " → ", name(*new_, b)));
    }
    std::set<NodeId> waits;
    for (const NodeId earlier : before.details().control_dependencies)
        waits.insert(matching_.new_of_old[index(earlier)]);
    if (const std::vector<NodeId>& now = after.details().control_dependencies;
        waits != std::set(now.begin(), now.end()))
        note_difference(change, "wiring", {}, "its control dependencies");
}

NodeChange GraphDiff::compare_nodes(NodeId before, NodeId after, bool follows_change) {
    const NodeData& a = old_->node(before);
    const NodeData& b = new_->node(after);
    NodeChange change{NodeAddress{old_path_, a.name}, NodeAddress{new_path_, b.name}};
    change.is_renamed = a.name != b.name && !(is_generated(a) && a.details().file_name == b.details().file_name);
    if (a.op->type != b.op->type || (a.op->domain != b.op->domain && &dialect_of(*a.op) == &dialect_of(*b.op)))
        note_difference(change, "operator", {},
                        a.op->type != b.op->type ? cat(a.op->type, " → ", b.op->type)
                                                 : cat("domain ", quote(a.op->domain), " → ", quote(b.op->domain)));
    compare_attributes(a, b, change);
    compare_operands(a, b, change);
    for (const BoundTensor& ours : a.details().tensors)
        if (const auto theirs = std::ranges::find(b.details().tensors, ours.slot, &BoundTensor::slot);
            theirs != b.details().tensors.end() || a.op->code() == OpCode::Constant)
            compare_weights(ours.tensor.renamed({}),
                            (theirs != b.details().tensors.end() ? theirs->tensor
                             : b.details().tensors.empty()       ? ours.tensor
                                                                 : b.details().tensors[0].tensor)
                                .renamed({}),
                            ours.slot, change);
    // A type that merely follows from an earlier change is none.
    for (size_t port = 0; (a.is_input() || (!follows_change && !change.is_changed())) &&
                          port < std::min(a.outputs.size(), b.outputs.size());
         ++port)
        if (a.outputs[port] != ValueId::None && b.outputs[port] != ValueId::None &&
            old_->value(a.outputs[port]).declared != new_->value(b.outputs[port]).declared &&
            !(outer_ && follows_change))
            compare_types(old_->value(a.outputs[port]).type(), new_->value(b.outputs[port]).type(),
                          a.is_input() && !outer_, change);
    if (!std::ranges::is_permutation(a.details().bodies, b.details().bodies, {}, &BodyData::name, &BodyData::name))
        note_difference(change, "body", {}, "it has other bodies");
    return change;
}

void GraphDiff::compare_outputs() {
    const std::string where = new_path_.is_top() ? "" : " in " + to_string(new_path_);
    std::vector<bool> is_kept(old_->outputs.size());
    std::unordered_map<std::string_view, size_t> by_name;
    for (size_t at = 0; at < old_->outputs.size(); ++at)
        by_name.try_emplace(old_->value(old_->outputs[at]).name, at);
    for (size_t at = 0; at < new_->outputs.size(); ++at) {
        constexpr size_t kFarthest = 200;
        const std::string& name = new_->value(new_->outputs[at]).name;
        const auto fits = [&](size_t other) {
            return other < is_kept.size() && !is_kept[other] &&
                   is_same_source(old_->outputs[other], new_->outputs[at]);
        };
        size_t found = by_name.contains(name) && fits(by_name.at(name)) ? by_name.at(name) : at;
        for (size_t step = 0; !fits(found) && step <= 2 * kFarthest; ++step)
            found = step % 2 == 0 ? at + step / 2 : at - step / 2 - 1;
        if (!fits(found)) {
            const bool was_output = by_name.contains(name) && !is_kept[by_name.at(name)];
            diff_.changes.push_back(
                {"model", cat("output ", quote(name), where, was_output ? " has another source" : " was added")});
            if (was_output)
                is_kept[by_name.at(name)] = true;
            continue;
        }
        is_kept[found] = true;
        if (const std::string& was = old_->value(old_->outputs[found]).name; was != name && new_path_.is_top())
            diff_.changes.push_back({"renamed", cat("output ", quote(was), " → ", quote(name))});
        if (found != at && is_kept.size() == new_->outputs.size())
            diff_.changes.push_back(
                {"model", cat("output ", quote(name), where, " moved from place ", found, " to ", at)});
    }
    for (size_t at = 0; at < is_kept.size(); ++at)
        if (!is_kept[at])
            diff_.changes.push_back(
                {"model", cat("output ", quote(old_->value(old_->outputs[at]).name), where, " was removed")});
}

void GraphDiff::compare_unread_weights() {
    for (const ValueId id : new_->value_ids()) {
        const ValueData& value = new_->value(id);
        const std::optional<ValueId> was = value.origin == ValueOrigin::Constant && value.uses.empty()
                                               ? old_->find_value(value.name)
                                               : std::nullopt;
        const std::optional<Tensor>& before = was ? old_->value(*was).tensor : std::nullopt;
        if (NodeChange unused; before && value.tensor && !compare_weights(*before, *value.tensor, "", unused))
            diff_.changes.push_back({"model", cat("weight ", quote(value.name), ": ", unused.details[0])});
    }
}

// Recurses over bodies, whose nesting is limited.
void GraphDiff::run() {
    diff_.graphs.push_back({old_path_, new_path_, matching_});
    const bool outer_has_changed = outer_ && (!outer_->of_old_.empty() || !outer_->of_new_.empty());
    NodeSet follows_change(new_->node_count(), outer_has_changed);
    for (const NodeId id : old_->node_ids()) {
        if (matching_.new_of_old[index(id)] != NodeId::None)
            continue;
        of_old_[id] = diff_.nodes.size();
        diff_.nodes.push_back({NodeAddress{old_path_, old_->node(id).name}});
        old_->for_each_consumer(id, [&](NodeId reader) {
            if (const NodeId other = matching_.new_of_old[index(reader)]; other != NodeId::None)
                follows_change[index(other)] = true;
        });
    }
    std::vector<std::pair<NodeId, NodeId>> owners;
    size_t done = 0;
    for (const NodeId id : topological_order(*new_)) {
        progress_.report(done++, new_->node_count());
        const NodeId was = matching_.old_of_new[index(id)];
        new_->for_each_producer(id, [&](NodeId producer) {
            follows_change[index(id)] = follows_change[index(id)] || follows_change[index(producer)];
        });
        NodeChange change =
            was == NodeId::None
                ? NodeChange{{}, NodeAddress{new_path_, new_->node(id).name}}
                : compare_nodes(was, id, follows_change[index(id)] || !new_->node(id).details().bodies.empty());
        if (was == NodeId::None || change.is_changed()) {
            follows_change[index(id)] = true;
            of_new_[id] = diff_.nodes.size();
        }
        if (was != NodeId::None && change.is_changed())
            of_old_[was] = diff_.nodes.size();
        if (was == NodeId::None || change.is_changed() || change.is_renamed)
            diff_.nodes.push_back(std::move(change));
        if (was != NodeId::None && !new_->node(id).details().bodies.empty())
            owners.emplace_back(was, id);
    }
    group();
    compare_outputs();
    compare_unread_weights();
    for (const auto& [was, id] : owners)
        for (const BodyData& body : new_->node(id).details().bodies)
            if (std::ranges::count(old_->node(was).details().bodies, body.name, &BodyData::name) > 0)
                GraphDiff(diff_, old_path_.child(old_->node(was).name, body.name),
                          new_path_.child(new_->node(id).name, body.name), this, progress_)
                    .run();
}

} // namespace nodeglass
