#include "core/parts/chains.h"

#include "core/base/hash.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

using enum OpCode;

/// Kinds that take each other's place from layer to layer have one token.
uint64_t token_of(const ModelPart& part) {
    switch (part.kind) {
    case PartKind::Attention: return hash_text(part.flag("cross") ? "cross" : "mixer");
    case PartKind::StateSpace: return hash_text("mixer");
    case PartKind::Experts:
    case PartKind::Mlp: return hash_text(part.flag("mixes_tokens") ? "mixer" : "feed forward");
    case PartKind::Convolution: return mix(hash_text(part.title), part.text("activation").empty() ? 1 : 2);
    case PartKind::Recurrent: return hash_text(part.title);
    case PartKind::Activation:
    case PartKind::Rope: return 0;
    default: return hash_text(to_string(part.kind));
    }
}

bool is_layer(PartKind kind) {
    return kind == PartKind::Attention || kind == PartKind::Mlp || kind == PartKind::Experts ||
           kind == PartKind::Convolution || kind == PartKind::Recurrent || kind == PartKind::StateSpace;
}

Unit unit_of(const Stream& stream, NodeId node) {
    const Operator& op = *stream.node(node).op;
    const bool scales = op.code() == Div && stream.number(stream.operand(node, 1));
    Unit unit{.is_layer = !op.function.empty(),
              .is_tail = op.family() == OpFamily::Activation || stream.passes(node, Passing::Glue) || scales,
              .output = stream.result(node),
              .reduces = op.family() == OpFamily::Reduction || op.family() == OpFamily::Pooling};
    if (unit.is_layer || op.family() <= OpFamily::Normalization)
        unit.token = hash_text(op.type);
    return unit;
}

/// By node id, with -1 for a node that gives no activation.
std::vector<int> make_units(const Survey& survey, std::vector<Unit>& units) {
    const Stream& stream = survey.stream;
    std::vector<int> unit_of_node(stream.graph().node_count(), -1);
    std::vector<int> unit_of_part(survey.parts.all.size(), -1);
    units.reserve(std::min(stream.order().size(), 2 * survey.parts.all.size()));
    // Backwards, so that a part takes the place of its last node.
    for (auto node = stream.order().rbegin(); node != stream.order().rend(); ++node) {
        const ModelPart* part = survey.owner(*node);
        const int at = part ? int(part - survey.parts.all.data()) : -1;
        int unit = part ? unit_of_part[size_t(at)] : -1;
        if (unit < 0) {
            unit = int(units.size());
            units.push_back(part ? Unit{{},
                                        at,
                                        token_of(*part),
                                        is_layer(part->kind),
                                        part->kind == PartKind::Activation,
                                        part->output}
                                 : unit_of(stream, *node));
        }
        if (part && std::exchange(unit_of_part[size_t(at)], unit) < 0)
            units.back().nodes.reserve(part->nodes.size());
        units[size_t(unit)].nodes.push_back(*node);
        unit_of_node[index(*node)] = unit;
    }
    std::ranges::reverse(units);
    for (int& unit : unit_of_node)
        unit = unit < 0 ? unit : int(units.size()) - 1 - unit;
    return unit_of_node;
}

/// How far a path is, counted first in the units that have a token, and then in layers.
int64_t length_of(const Unit& unit) {
    constexpr int64_t kMarked = 1 << 20;
    constexpr int64_t kLayer = 1 << 8;
    return unit.token != 0 ? kMarked + (unit.is_layer ? kLayer : 0) : 1;
}

/// Of a sum or a product, the operand that has the size of the result where the other is only spread over it, as a
/// condition is. None for any other node.
ValueId conditioned_operand(const Stream& stream, NodeId node) {
    const Dims* whole = stream.shape(stream.result(node));
    if (!whole || !is_among(stream.code(node), {Add, Mul}))
        return ValueId::None;
    for (const size_t port : {0, 1}) {
        const ValueId other = stream.operand(node, 1 - port);
        const Dims* own = stream.shape(stream.operand(node, port));
        if (stream.flows(other) && stream.flows(stream.operand(node, port)) && own && *own == *whole &&
            stream.shape(other) && stream.size(other, -2) == 1 && stream.size(stream.result(node), -2) != 1)
            return stream.operand(node, port);
    }
    return ValueId::None;
}

/// A DETR adds positions to its queries, and may compute those from the last layer's boxes. The blocks follow each
/// other along the residual.
ValueId before_positions(const Stream& stream, const ModelPart& attention) {
    const NodeId residual = stream.next(attention.output, Passing::Glue);
    if (stream.code(attention.input) == Add && stream.code(residual) == Add)
        for (const ValueId term : stream.operands(stream.producer(attention.input)))
            if (std::ranges::count(stream.node(residual).inputs, term) > 0)
                return term;
    return attention.input;
}

void link(const Survey& survey, const std::vector<int>& unit_of_node, std::vector<Unit>& units) {
    const Stream& stream = survey.stream;
    const auto unit_giving = [&](ValueId value) {
        return stream.producer(value) == NodeId::None ? -1 : unit_of_node[index(stream.producer(value))];
    };
    std::vector<int64_t> depths(units.size());
    for (int at = 0; at < int(units.size()); ++at) {
        Unit& unit = units[size_t(at)];
        for (const NodeId node : unit.nodes) {
            stream.for_each_operand(node, [&](ValueId read) {
                // A norm may start with a Cast whose result the residual takes too.
                const bool is_within = unit_giving(read) >= 0 && unit_giving(read) != at &&
                                       units[size_t(unit_giving(read))].output != read;
                const int source = unit_giving(is_within ? stream.above(read, Passing::Glue) : read);
                if (source < 0 || source >= at ||
                    (!units[size_t(source)].readers.empty() && units[size_t(source)].readers.back() == at))
                    return;
                unit.sources.push_back(source);
                units[size_t(source)].readers.push_back(at);
                if (unit.main < 0 || depths[size_t(source)] > depths[size_t(unit.main)])
                    unit.main = source;
            });
        }
        // However deep an encoder is, a decoder follows its queries.
        if (const ModelPart* part = unit.part < 0 ? nullptr : &survey.parts.all[size_t(unit.part)];
            part && part->kind == PartKind::Attention && unit_giving(part->input) < at)
            unit.main = unit_giving(before_positions(stream, *part));
        // However deep the embedding of a time step is, the blocks that it conditions follow each other.
        if (const int source = unit.part < 0 ? unit_giving(conditioned_operand(stream, unit.nodes.front())) : -1;
            source >= 0 && source < at)
            unit.main = source;
        depths[size_t(at)] = (unit.main < 0 ? 0 : depths[size_t(unit.main)]) + length_of(unit);
    }
}

/// Of the units that follow one, the one with the longest way on continues its chain.
void cut_into_chains(std::vector<Unit>& units, std::vector<Chain>& chains) {
    std::vector<int64_t> heights(units.size());
    std::vector<int> heirs(units.size(), -1);
    for (size_t at = units.size(); at-- > 0;) {
        heights[at] += length_of(units[at]);
        if (const int main = units[at].main; main >= 0 && heights[at] > heights[size_t(main)]) {
            heights[size_t(main)] = heights[at];
            heirs[size_t(main)] = int(at);
        }
    }
    for (int at = 0; at < int(units.size()); ++at) {
        Unit& unit = units[size_t(at)];
        const bool continues = unit.main >= 0 && heirs[size_t(unit.main)] == at;
        if (!continues)
            chains.emplace_back();
        unit.chain = continues ? units[size_t(unit.main)].chain : int(chains.size()) - 1;
        Chain& chain = chains[size_t(unit.chain)];
        unit.position = int(chain.units.size());
        chain.units.push_back(at);
        if (unit.token != 0)
            chain.marks.push_back(unit.position);
    }
}

bool is_sum(const Stream& stream, const Unit& unit) {
    return is_among(stream.code(unit.nodes.front()),
                    {Add, Sum, SkipLayerNormalization, SkipSimplifiedLayerNormalization}) &&
           stream.operands(unit.nodes.front()).size() > 1;
}

/// Whether it is a fused sum and norm where the residual is the sum itself. Its norm then starts the next layer.
bool is_fused_pre_norm(const Survey& survey, NodeId node) {
    const Stream& stream = survey.stream;
    const auto is_fused = [&stream](NodeId id) {
        return is_among(stream.code(id), {SkipLayerNormalization, SkipSimplifiedLayerNormalization});
    };
    const auto is_normed_before = [&](ValueId term) {
        if (is_fused(stream.producer(term)))
            return term != stream.result(stream.producer(term));
        return std::ranges::any_of(stream.readers(term), [&](NodeId reader) {
            return reader != node && survey.owner(reader, PartKind::Norm);
        });
    };
    return is_fused(node) && std::ranges::any_of(stream.operands(node), is_normed_before);
}

/// A shortcut may pass a projection, a pool and some casts. What passes a logarithm is none, but a box that each
/// layer refines.
std::optional<int> start_of_shortcut(const Stream& stream, const std::vector<Unit>& units, int source, int chain) {
    constexpr int kMostSteps = 10;
    for (int step = 0; step < kMostSteps && source >= 0; ++step) {
        if (units[size_t(source)].chain == chain)
            return units[size_t(source)].position;
        source = stream.code(units[size_t(source)].output) == Log ? -1 : units[size_t(source)].main;
    }
    return std::nullopt;
}

/// The joining of branches finishes them, as the joining of a skip from afar does not.
void mark_joins(const Stream& stream, std::vector<Unit>& units) {
    const auto ends_here = [&units](int source) { return units[size_t(source)].readers.size() == 1; };
    for (Unit& unit : units)
        if (unit.part < 0 && unit.sources.size() > 1 && stream.code(unit.nodes.front()) == Concat)
            unit.is_tail = std::ranges::all_of(unit.sources, ends_here);
}

void find_skips(const Survey& survey, const std::vector<Unit>& units, std::vector<Chain>& chains) {
    const Stream& stream = survey.stream;
    for (const Unit& unit : units) {
        if (!is_sum(stream, unit))
            continue;
        Chain& chain = chains[size_t(unit.chain)];
        const int end = unit.position - (is_fused_pre_norm(survey, unit.nodes.front()) ? 1 : 0);
        for (const int source : unit.sources)
            if (const std::optional<int> from =
                    source == unit.main ? std::nullopt : start_of_shortcut(stream, units, source, unit.chain))
                chain.skips.push_back({*from, end});
        // The graph's input is no unit.
        const std::vector<ValueId> firsts = stream.operands(units[size_t(chain.units.front())].nodes.back());
        if (unit.position > 0 && unit.sources.size() == 1 &&
            std::ranges::any_of(stream.operands(unit.nodes.front()),
                                [&](ValueId read) { return std::ranges::count(firsts, read) > 0; }))
            chain.skips.push_back({-1, end});
    }
}

/// A pool within a residual block is that block's stride, and does not make it unlike the others.
void pass_over_pools(const Survey& survey, const std::vector<Unit>& units, Chain& chain) {
    constexpr int kLongestBlock = 16;
    const auto part_at = [&](int position) {
        const int part = units[size_t(chain.units[size_t(position)])].part;
        return part < 0 ? nullptr : &survey.parts.all[size_t(part)];
    };
    std::erase_if(chain.marks, [&](int position) {
        if (!part_at(position) || part_at(position)->kind != PartKind::Downsampling)
            return false;
        const auto skip = std::ranges::lower_bound(chain.skips, position, {}, &Skip::to);
        if (skip == chain.skips.end() || skip->from >= position || skip->to - skip->from > kLongestBlock)
            return false;
        for (int later = position; later < skip->to; ++later)
            if (part_at(later) && raises_resolution(*part_at(later)))
                return false;
        return true;
    });
}

void find_fires(const Survey& survey, const std::vector<Unit>& units, std::vector<Chain>& chains) {
    for (const Unit& unit : units)
        if (const Unit* start = start_of_fire(survey, units, unit); start && start->chain == unit.chain)
            chains[size_t(unit.chain)].fires.push_back({start->position - 1, unit.position});
}

} // namespace

const Unit* start_of_fire(const Survey& survey, const std::vector<Unit>& units, const Unit& join) {
    if (join.part >= 0 || join.sources.size() < 2 || survey.stream.code(join.nodes.front()) != Concat)
        return nullptr;
    const auto convolution_of = [&survey](const Unit& unit) {
        const ModelPart* part = unit.part < 0 ? nullptr : &survey.parts.all[size_t(unit.part)];
        return part && part->kind == PartKind::Convolution ? part : nullptr;
    };
    const int fork = units[size_t(join.sources.front())].main;
    const ModelPart* first = fork < 0 ? nullptr : convolution_of(units[size_t(fork)]);
    if (!first || first->number("out") >= first->number("in") ||
        units[size_t(fork)].readers.size() != join.sources.size())
        return nullptr;
    const bool all_widen = std::ranges::all_of(join.sources, [&](int source) {
        const Unit& branch = units[size_t(source)];
        const ModelPart* part = convolution_of(branch);
        return part && branch.main == fork && branch.readers.size() == 1 &&
               part->number("out") > part->number("in");
    });
    return all_widen ? &units[size_t(fork)] : nullptr;
}

Chains::Chains(const Survey& survey) {
    link(survey, make_units(survey, units), units);
    mark_joins(survey.stream, units);
    cut_into_chains(units, all);
    find_skips(survey, units, all);
    find_fires(survey, units, all);
    for (Chain& chain : all)
        pass_over_pools(survey, units, chain);
}

} // namespace nodeglass
