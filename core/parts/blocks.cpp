// The parts that are made of others: residual blocks, parallel branches, and the blocks of stacks.
#include "core/base/text.h"
#include "core/parts/chains.h"

#include <algorithm>
#include <map>
#include <set>

namespace nodeglass {
namespace {

using enum OpCode;

/// The positions of a chain from `begin` up to `end`.
struct Span {
    const Chain& chain;
    int begin;
    int end;
};

/// What the units along a span are.
struct Contents {
    std::vector<const ModelPart*> convolutions;
    const ModelPart* attention = nullptr;
    const ModelPart* last_layer = nullptr;
    /// Of that layer, or of a linear one after it.
    std::optional<int64_t> width;
    const Operator* call = nullptr;
    int64_t attentions = 0;
    int64_t feed_forwards = 0;
    bool has_cross = false;
    bool has_excitation = false;
    bool has_skip = false;
    bool has_branches = false;
    bool has_fire = false;
    bool has_upsampling = false;
    bool mixes_tokens = false;
    bool has_state_space = false;
};

class BlockMaker {
public:
    explicit BlockMaker(const Survey& survey)
        : survey_(survey), stream_(survey.stream), chains_(survey), used_readers_(chains_.units.size()) {
        const auto is_output = [this](ValueId value) {
            return value != ValueId::None && stream_.graph().value(value).is_output;
        };
        const auto gives_output = [&](NodeId node) {
            return std::ranges::any_of(stream_.node(node).outputs, is_output);
        };
        for (size_t at = chains_.units.size(); at-- > 0;)
            if (used_readers_[at] > 0 || std::ranges::any_of(chains_.units[at].nodes, gives_output))
                for (const int source : chains_.units[at].sources)
                    ++used_readers_[size_t(source)];
    }

    const Chains& chains() const { return chains_; }

    Contents contents_of(const Span& span) const {
        Contents contents;
        for (int position = span.begin; position < span.end; ++position) {
            const Unit& unit = unit_at(span.chain, position);
            const ModelPart* part = unit.part < 0 ? nullptr : &survey_.parts.all[size_t(unit.part)];
            if (!part && stream_.code(unit.nodes.front()) == Concat && unit.sources.size() > 1) {
                contents.has_branches = true;
                // The last layer before it gives only some of the channels.
                if (!contents.convolutions.empty())
                    contents.width.reset();
            }
            contents.has_fire |= start_of_fire(survey_, chains_.units, unit) != nullptr;
            if (!part && unit.is_layer)
                contents.call = stream_.node(unit.nodes.front()).op.get();
            if (!part)
                continue;
            if (part->kind == PartKind::Convolution)
                contents.convolutions.push_back(part);
            if (part->kind == PartKind::Attention && !contents.attention)
                contents.attention = part;
            contents.attentions += part->kind == PartKind::Attention ? 1 : 0;
            contents.feed_forwards += part->kind == PartKind::Mlp || part->kind == PartKind::Experts ? 1 : 0;
            contents.has_upsampling |= raises_resolution(*part);
            contents.mixes_tokens |= part->flag("mixes_tokens");
            contents.has_state_space |= part->kind == PartKind::StateSpace;
            contents.has_cross |= part->flag("cross");
            contents.has_excitation |= part->kind == PartKind::SqueezeExcite;
            if (unit.is_layer || (part->kind == PartKind::Linear && contents.attention))
                contents.width = part->number("out");
            contents.last_layer = unit.is_layer ? part : contents.last_layer;
        }
        const auto first = std::ranges::lower_bound(span.chain.skips, span.begin, {}, &Skip::to);
        contents.has_skip = std::any_of(first, std::ranges::lower_bound(span.chain.skips, span.end, {}, &Skip::to),
                                        [&span](const Skip& skip) { return skip.from + 1 >= span.begin; });
        return contents;
    }

    ModelPart block_of(PartKind kind, const Span& span) const {
        constexpr size_t kLargestTangle = 5000;
        Contents contents = contents_of(span);
        const Unit& first = unit_at(span.chain, span.begin);
        ModelPart part{.kind = kind, .nodes = nodes_of(span)};
        // Attention may lie beside the MLP, and so off the chain.
        for (size_t at = 0; at < part.nodes.size() && !contents.attention; ++at)
            contents.attention = survey_.owner(part.nodes[at], PartKind::Attention);
        part.title = title_of(contents);
        // Every few layers may be followed by one of another kind.
        if (const int64_t layers = std::min(contents.attentions, contents.feed_forwards); layers > 1) {
            part.title = contents.convolutions.empty() ? cat("Group of ", layers, " layers") : part.title;
            part.add("layers", layers);
        }
        part.input = first.main < 0 ? ValueId::None : chains_.units[size_t(first.main)].output;
        part.output = unit_at(span.chain, span.end - 1).output;
        // A layer that we do not know may be a tangle, of which the chain has one strand.
        if (!contents.attention && contents.convolutions.empty() && contents.has_skip &&
            part.input != ValueId::None)
            std::ranges::copy(stream_.between({part.input}, part.output, kLargestTangle),
                              std::back_inserter(part.nodes));
        // Among convolutions, the last axis of an image is seldom its channels.
        const Dims* attended = contents.attention ? stream_.shape(contents.attention->input) : nullptr;
        const bool is_of_image = attended && attended->size() > 3 && !contents.convolutions.empty();
        if (contents.has_fire)
            part.add("width", width_of_join(unit_at(span.chain, span.end - 1)));
        else if (contents.width)
            part.add("width", contents.width);
        else if (contents.attention && starts_at_width(*contents.attention) && !is_of_image)
            part.add("width", stream_.size(contents.attention->input, -1));
        if (contents.attention)
            part.add("heads", contents.attention->number("heads"));
        for (const ModelPart* convolution : contents.convolutions)
            if (!part.number("stride"))
                part.add("stride", convolution->number("stride"));
        if (contents.last_layer && contents.last_layer->kind == PartKind::Recurrent && !contents.attention)
            std::ranges::copy(contents.last_layer->facts, std::back_inserter(part.facts));
        part.facts.push_back({"squeeze_excite", contents.has_excitation});
        return part;
    }

    /// Empty nodes unless at least two rows of layers go from one value to this unit.
    ModelPart branches_into(const Unit& join) const {
        constexpr int kLongestBranch = 40;
        std::map<int, int64_t> rows_from;
        for (int at : join.sources) {
            bool has_layer = false;
            bool has_join = false;
            for (int step = 0; step < kLongestBranch && at >= 0 && has_one_reader(at); ++step) {
                const Unit& unit = chains_.units[size_t(at)];
                // The levels of a pyramid are no branches.
                if (has_join && unit.part >= 0 && raises_resolution(survey_.parts.all[size_t(unit.part)]))
                    return {};
                has_layer |= unit.token != 0;
                has_join |= unit.sources.size() > 1;
                at = unit.main;
            }
            rows_from[at] += has_layer ? 1 : 0;
        }
        const auto [fork, rows] =
            *std::ranges::max_element(rows_from, {}, [](const auto& entry) { return entry.second; });
        if (fork < 0 || rows < 2)
            return {};
        const Unit* fire = start_of_fire(survey_, chains_.units, join);
        const ValueId source =
            fire ? survey_.parts.all[size_t(fire->part)].input : chains_.units[size_t(fork)].output;
        ModelPart part{PartKind::Branches,
                       fire ? "Fire module" : "Parallel branches",
                       {},
                       stream_.between({source}, join.output),
                       source,
                       join.output};
        // Some may have no layer.
        part.add("branches", std::ranges::count_if(join.sources, [&](int last) {
                     return std::ranges::count(part.nodes, chains_.units[size_t(last)].nodes.front()) > 0;
                 }));
        return part;
    }

    /// Whether it is just two convolutions, after which a bare 1×1 one makes a prediction.
    bool is_pair_in_head(const Chain& chain, const Repeat& repeat) const {
        if (repeat.cuts.size() != 3 || repeat.cuts.back() == int(chain.units.size()))
            return false;
        const std::vector<const ModelPart*> all =
            contents_of({chain, repeat.cuts.front(), repeat.cuts.back() + 1}).convolutions;
        return all.size() == 3 && all[2]->title.ends_with(" 1×1") && all[2]->text("activation").empty() &&
               !all[2]->flag("batch_norm");
    }

    const Unit& unit_at(const Chain& chain, int position) const {
        return chains_.units[size_t(chain.units[size_t(position)])];
    }

private:
    /// Those that lead to no output do not count.
    bool has_one_reader(int unit) const {
        return chains_.units[size_t(unit)].readers.size() == 1 || used_readers_[size_t(unit)] == 1;
    }

    /// Where its projections were not found, its operand may be divided into heads already.
    bool starts_at_width(const ModelPart& attention) const {
        return attention.nodes.size() == 1 || stream_.size(attention.input, -1) != attention.number("head_size") ||
               attention.number("heads") == 1;
    }

    /// Of the convolutions that it joins, together. Empty if it joins anything else.
    std::optional<int64_t> width_of_join(const Unit& join) const {
        if (!start_of_fire(survey_, chains_.units, join))
            return std::nullopt;
        int64_t width = 0;
        for (const int source : join.sources)
            width += survey_.parts.all[size_t(chains_.units[size_t(source)].part)].number("out").value_or(0);
        return width;
    }

    static std::string title_of_convolutions(const Contents& contents) {
        const std::vector<const ModelPart*>& all = contents.convolutions;
        const auto is_pointwise = [](const ModelPart* part) { return part->title.ends_with(" 1×1"); };
        if (all.size() == 3 && is_pointwise(all[0]) && is_pointwise(all[2])) {
            if (all[1]->flag("depthwise") && all[1]->number("out") > all[2]->number("out"))
                return contents.has_skip ? "Inverted residual" : "Inverted bottleneck";
            if (contents.has_skip && all[1]->number("out") < all[2]->number("out"))
                return "Bottleneck";
        }
        if (contents.has_fire && all.size() == 2)
            return "Fire module";
        if (contents.has_skip)
            return "Residual block";
        if (all.size() == 2 && all[0]->flag("depthwise") && is_pointwise(all[1]))
            return "Separable conv";
        return all.size() == 1 && !contents.has_branches ? all[0]->title : "Conv block";
    }

    static std::string title_of(const Contents& contents) {
        if (contents.attention && !contents.convolutions.empty())
            return "Conv and attention block";
        if (contents.attention)
            return contents.has_cross && !contents.attention->flag("cross") ? "Decoder layer" : "Transformer layer";
        if (!contents.convolutions.empty())
            return title_of_convolutions(contents);
        if (contents.mixes_tokens)
            return "Mixer layer";
        if (contents.call)
            return contents.call->type;
        if (contents.has_state_space)
            return "State-space layer";
        if (contents.last_layer && contents.last_layer->kind == PartKind::Recurrent)
            return contents.last_layer->title;
        return contents.has_skip ? "Residual block" : "MLP block";
    }

    /// With the short chains beside it that serve it alone: shortcuts and branches.
    std::vector<NodeId> nodes_of(const Span& span) const {
        constexpr size_t kLongestSide = 8;
        const int own_chain = unit_at(span.chain, span.begin).chain;
        std::set<int> sides;
        const auto is_inside = [&](int at) {
            const Unit& unit = chains_.units[size_t(at)];
            return unit.chain == own_chain ? unit.position >= span.begin && unit.position < span.end
                                           : sides.contains(at);
        };
        std::vector<NodeId> nodes;
        // Downwards in number, so all the readers of a unit come before it.
        std::set<int, std::greater<>> pending;
        const auto add = [&](const Unit& unit) {
            nodes.insert(nodes.end(), unit.nodes.begin(), unit.nodes.end());
            for (const int source : unit.sources)
                if (chains_.units[size_t(source)].chain != own_chain)
                    pending.insert(source);
        };
        for (int position = span.begin; position < span.end; ++position)
            add(unit_at(span.chain, position));
        for (const int at : pending) {
            const Unit& unit = chains_.units[size_t(at)];
            if (chains_.all[size_t(unit.chain)].marks.size() <= kLongestSide &&
                std::ranges::all_of(unit.readers, is_inside)) {
                sides.insert(at);
                add(unit);
            }
        }
        return nodes;
    }

    const Survey& survey_;
    const Stream& stream_;
    Chains chains_;
    /// By unit: how many of its readers lead to an output.
    std::vector<int> used_readers_;
};

void add_residuals(const BlockMaker& maker, const Chain& chain, std::vector<ModelPart>& blocks) {
    constexpr int kLongestBlock = 40;
    for (const Skip& skip : chain.skips) {
        Span span{chain, skip.from + 1, skip.to + 1};
        if (span.end - span.begin > kLongestBlock)
            continue;
        while (span.end < int(chain.units.size()) && maker.unit_at(chain, span.end).is_tail &&
               maker.unit_at(chain, span.end - 1).readers.size() == 1)
            ++span.end;
        // A sum around a level of a pyramid is no shortcut.
        if (const Contents contents = maker.contents_of(span);
            !contents.attention && !contents.has_upsampling && !contents.convolutions.empty())
            blocks.push_back(maker.block_of(PartKind::Residual, span));
    }
}

} // namespace

void find_blocks(Survey& survey) {
    const BlockMaker maker(survey);
    std::vector<ModelPart> blocks;
    for (const Unit& unit : maker.chains().units)
        if (unit.part < 0 && unit.sources.size() > 1 &&
            is_among(survey.stream.code(unit.nodes.front()), {Concat, Sum, Mean}))
            if (ModelPart part = maker.branches_into(unit); !part.nodes.empty())
                blocks.push_back(std::move(part));
    const bool has_residuals =
        std::ranges::any_of(maker.chains().all, [](const Chain& chain) { return !chain.skips.empty(); });
    for (const Chain& chain : maker.chains().all) {
        survey.progress.check();
        add_residuals(maker, chain, blocks);
        for (const Repeat& repeat : find_repeats(survey, maker.chains(), chain)) {
            // The last layer of one branch is no block with all the others.
            const auto joins = [&](size_t at) {
                return maker.contents_of({chain, repeat.cuts[at], repeat.cuts[at + 1]}).has_branches;
            };
            if (!joins(0) && joins(repeat.cuts.size() - 2) && (repeat.is_nested || repeat.cuts.size() == 3))
                continue;
            // Beside residual blocks, such a pair is too little to count.
            if (has_residuals && maker.is_pair_in_head(chain, repeat))
                continue;
            // Where two streams attend to each other, what the second does is no layer of its own.
            if (const Contents last = maker.contents_of({chain, repeat.cuts.end()[-2], repeat.cuts.back()});
                last.attentions == 1 && last.has_cross && last.feed_forwards == 0 && last.convolutions.empty())
                continue;
            Stack& stack = survey.parts.stacks.emplace_back(Stack{{}, repeat.is_nested});
            for (size_t at = 0; at + 1 < repeat.cuts.size(); ++at) {
                stack.blocks.push_back(survey.parts.all.size() + blocks.size());
                blocks.push_back(maker.block_of(PartKind::Block, {chain, repeat.cuts[at], repeat.cuts[at + 1]}));
            }
        }
    }
    for (ModelPart& block : blocks)
        survey.add(std::move(block));
}

} // namespace nodeglass
