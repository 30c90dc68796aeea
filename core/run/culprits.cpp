#include "core/run/culprits.h"

#include "core/analysis/weights.h"
#include "core/base/text.h"
#include "core/edit/convert.h"
#include "core/edit/cut.h"
#include "core/formats/read_files.h"
#include "core/formats/save.h"
#include "core/graph/traversal.h"
#include "core/io/atomic_file.h"
#include "core/io/zip_writer.h"
#include "core/run/run.h"
#include "core/tensor/npy.h"
#include "core/tensor/npy_parts.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

constexpr int kDigits = 3;

std::string range_text(std::pair<double, double> range) {
    return cat('[', format_number(range.first, kDigits), ", ", format_number(range.second, kDigits), ']');
}

std::string percent(double share) {
    return format_number(100 * share, kDigits) + '%';
}

std::string clipping_text(const Clipping& clipping) {
    return cat("it quantises to ", range_text(clipping.range), ", and the real range is ",
               range_text(clipping.real_range), ", so ",
               clipping.clipped == 0 ? "nothing" : percent(double(clipping.clipped) / double(clipping.count)),
               " is clipped");
}

/// Of the two nodes' weights at the same ports, the one that differs most. Empty if none does.
std::string weight_text(const GraphData& before, const NodeData& was, const GraphData& after,
                        const NodeData& node) {
    std::string text;
    double worst = 0;
    for (size_t port = 0;
         port < std::min(was.inputs.size(), node.inputs.size()) && was.op->code() == node.op->code(); ++port) {
        if (was.inputs[port] == ValueId::None || node.inputs[port] == ValueId::None)
            continue;
        const std::optional<Tensor> ours = real_weight(before, was.inputs[port]);
        const std::optional<Tensor> theirs = ours ? real_weight(after, node.inputs[port]) : std::nullopt;
        if (!theirs || !ours->available() || !theirs->available() || ours->shape() != theirs->shape())
            continue;
        const Distance distance = distance_between(*ours, *theirs).value_or(Distance());
        if (const double error = distance.not_finite > 0 ? HUGE_VAL : distance.relative; error > worst) {
            worst = error;
            text = cat("its weight ", quote(after.value(node.inputs[port]).name),
                       std::isinf(error) ? " differs" : " is off by " + percent(error));
        }
    }
    return text;
}

std::string reason_for(const ValuePair& pair, double snr, const GraphData& before, const GraphData& after) {
    const NodeData& node = after.node(pair.maker);
    const NodeData& was = before.node(before.value(pair.before).producer);
    std::vector<std::string> parts;
    if (pair.clipping)
        parts.push_back(clipping_text(*pair.clipping));
    if (std::string weight = weight_text(before, was, after, node); !weight.empty())
        parts.push_back(std::move(weight));
    if (was.op->code() == node.op->code() && was.op->schema->since_version == node.op->schema->since_version)
        for (const Attr& attribute : node.attributes)
            if (const Attr* old = was.find_attribute(attribute.name); old && old->value != attribute.value)
                parts.push_back(cat("its ", attribute.name, " is ", printable(to_string(attribute.value, 8)),
                                    ", not ", printable(to_string(old->value, 8))));
    parts.push_back(snr <= -Closeness::kMostDecibels
                        ? "it makes a NaN or an infinity, or loses one"
                        : cat("the error that it makes itself is at ", format_number(snr, kDigits), " dB"));
    return join(parts, "; ");
}

/// The culprit's operands, and the inputs that it needs besides.
std::vector<ValueId> sources_of(const GraphData& graph, const Culprit& culprit) {
    std::vector<ValueId> sources;
    const std::set<ValueId> operands(culprit.operands.begin(), culprit.operands.end());
    std::set<ValueId> seen = {culprit.value};
    for (std::vector<ValueId> pending = {culprit.value}; !pending.empty();) {
        const ValueId value = pending.back();
        const NodeId node = graph.value(value).producer;
        pending.pop_back();
        if (node == NodeId::None)
            continue;
        // Sizes come as they were, in place of all that they were taken from.
        const bool is_size = value != culprit.value && graph.node(node).op->code() == OpCode::Shape;
        if (graph.node(node).is_input() || is_size || operands.contains(value))
            sources.push_back(value);
        else
            graph.for_each_read(node, [&](ValueId read, uint32_t) {
                if (seen.insert(read).second)
                    pending.push_back(read);
            });
    }
    return sources;
}

std::string npy_bytes(const Tensor& tensor) {
    Array array(tensor);
    array.dtype = npy_dtype(array.dtype);
    const Tensor plain = array.to_tensor({});
    std::string bytes(plain.byte_size(), '\0');
    plain.read_bytes(0, bytes);
    return npy_header(plain) + bytes;
}

/// From how much the value is worse than the worst of those that it comes from.
double estimated_snr(const Pairing& pairing, const ValuePair& pair) {
    double inherited = 0;
    for (const ValueId above : pairing.paired_above(pair.after))
        inherited = std::max(inherited, pairing.pairs.at(above).closeness.relative());
    Closeness own;
    own.add(1, pair.closeness.relative() > inherited ? 1 + pair.closeness.relative() - inherited : 1);
    return own.snr_db();
}

constexpr double kRounding = 90;

/// The paired values that differ in a plain run. One that is nothing like its pair, while all that follows from it
/// agrees, has only been given the wrong pair.
std::set<ValueId> erring_values(const Pairing& pairing, const GraphData& after) {
    std::set<ValueId> erring;
    std::set<ValueId> with_pair_below;
    std::set<ValueId> with_error_below;
    const std::vector<ValueId> values = values_of_a_run(after);
    for (auto value = values.rbegin(); value != values.rend(); ++value) {
        const auto pair = pairing.pairs.find(*value);
        if (pair == pairing.pairs.end())
            continue;
        const double snr = pair->second.closeness.snr_db();
        const bool goes_on =
            after.value(*value).is_output || !with_pair_below.contains(*value) || with_error_below.contains(*value);
        const bool errs = !(snr >= kRounding) && (snr >= kAlike || goes_on);
        if (errs)
            erring.insert(*value);
        for (const ValueId above : pairing.paired_above(*value)) {
            with_pair_below.insert(above);
            if (errs)
                with_error_below.insert(above);
        }
    }
    return erring;
}

} // namespace

double made_snr(const Pairing& pairing, const ValuePair& pair) {
    return pair.made ? pair.made->snr_db() : estimated_snr(pairing, pair);
}

std::optional<Culprit> find_amplifier(const Pairing& pairing) {
    constexpr double kPlainToSee = 60;
    std::optional<Culprit> worst;
    for (const auto& [value, pair] : pairing.pairs)
        if (const double snr = estimated_snr(pairing, pair); snr < (worst ? worst->made_snr_db : kPlainToSee))
            worst = {pair.maker, value, snr,
                     cat("no node makes more of an error than rounding does, but here that grows to ",
                         format_number(snr, kDigits), " dB, as where a choice falls between near equals"),
                     pairing.paired_above(value)};
    return worst;
}

std::vector<Culprit> find_culprits(const Pairing& pairing, const GraphData& before, const GraphData& after) {
    const std::set<ValueId> erring = erring_values(pairing, after);
    std::vector<std::pair<double, const ValuePair*>> ranked;
    for (const auto& [value, pair] : pairing.pairs)
        if (const double snr = made_snr(pairing, pair); snr < kRounding && erring.contains(value))
            ranked.emplace_back(snr, &pair);
    std::ranges::stable_sort(ranked, {}, &std::pair<double, const ValuePair*>::first);
    std::vector<Culprit> culprits;
    for (const auto& [snr, pair] : ranked)
        if (culprits.size() < RunComparison::kMostCulprits &&
            std::ranges::count(culprits, pair->maker, &Culprit::node) == 0)
            culprits.push_back({pair->maker, pair->after, snr, reason_for(*pair, snr, before, after),
                                pairing.paired_above(pair->after)});
    return culprits;
}

std::vector<std::string> extract_culprit(const RunComparison& comparison, const Culprit& culprit,
                                         const EngineChoice& engine, const std::string& path,
                                         const Progress& progress) {
    const ModelDataPtr& model = comparison.after;
    const GraphData& graph = *model->graph;
    const std::string inputs_path = path + ".npz";
    ReadFiles read(*comparison.before);
    read.add(*model);
    for (const std::string& file : {path, inputs_path})
        read.refuse_to_replace(file);
    const std::vector<ValueId> sources = sources_of(graph, culprit);
    std::vector<std::string> names;
    for (const ValueId source : sources)
        names.push_back(graph.value(source).name);
    EditResult part = make_part(model, plan_extract(model, {}, names, {graph.value(culprit.value).name}), progress);
    const ModelDataPtr saved = convert_model(part.model, {.verifies = false}, progress).model;
    std::vector<ZipMember> members;
    for (const auto& [value, tensor] : fetch_values(model, comparison.new_feeds, engine, sources, progress))
        members.push_back({graph.value(value).name + ".npy", npy_bytes(tensor)});
    const std::string archive = zip_of(std::move(members));
    std::ranges::move(save(Graph(saved), path, progress, {.weights = WeightPlacement::Inside}),
                      std::back_inserter(part.notices));
    write_file(inputs_path, archive);
    return part.notices;
}

} // namespace nodeglass
