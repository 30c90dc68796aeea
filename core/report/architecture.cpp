// The sentences that say what kind of model the parts make.
#include "core/base/text.h"
#include "core/graph/traversal.h"
#include "core/report/explanation.h"

#include <algorithm>
#include <map>

namespace nodeglass {
namespace {

/// "a, b and c"
std::string listed(std::vector<std::string> items) {
    if (items.size() < 2)
        return join(items, "");
    const std::string last = std::move(items.back());
    items.pop_back();
    return cat(join(items, ", "), " and ", last);
}

/// Each distinct text once, in the order of its first appearance.
std::vector<std::string> distinct(const std::vector<std::string>& texts) {
    std::vector<std::string> once;
    for (const std::string& text : texts)
        if (!text.empty() && std::ranges::count(once, text) == 0)
            once.push_back(text);
    return once;
}

class Describer {
public:
    Describer(const Inference& inference, const std::vector<Application>& applications)
        : inference_(inference), applications_(applications) {
        for (const Application& application : applications)
            for (const ModelPart& part : application.parts->all)
                by_kind_[part.kind].push_back(&part);
    }

    std::vector<std::string> sentences() {
        std::vector<std::string> all = {cat(kind(), depth(), '.'), attention(), feed_forward()};
        std::erase(all, "");
        return all;
    }

private:
    size_t count(PartKind kind) { return by_kind_[kind].size(); }
    size_t count(PartKind kind, std::string_view flag) {
        return size_t(
            std::ranges::count_if(by_kind_[kind], [flag](const ModelPart* part) { return part->flag(flag); }));
    }

    /// The values that the parts have for a fact, without repeats: "3, 6 and 12".
    std::string numbers(PartKind kind, std::string_view fact) {
        std::vector<std::string> texts;
        for (const ModelPart* part : by_kind_[kind])
            if (const std::optional<int64_t> number = part->number(fact))
                texts.push_back(cat(*number));
        return listed(distinct(texts));
    }

    /// The stacks that lie in no other, with attention or without.
    std::vector<std::pair<const Parts*, const Stack*>> stacks(bool with_attention) const {
        std::vector<std::pair<const Parts*, const Stack*>> found;
        for (const Application& application : applications_)
            for (const Stack& stack : application.parts->stacks)
                if (!stack.is_nested && bool(first_within(*application.parts, stack.blocks.back(),
                                                          PartKind::Attention)) == with_attention)
                    found.emplace_back(application.parts.get(), &stack);
        return found;
    }

    /// Attention outweighs the convolutions, or a stack of it follows them all.
    bool is_transformer() {
        if (count(PartKind::StateSpace) > 0)
            return false;
        if (count(PartKind::Attention) == 0 || count(PartKind::Attention) >= count(PartKind::Convolution))
            return count(PartKind::Attention) > 0;
        const std::vector<ModelPart>& all = applications_.front().parts->all;
        const auto last = std::ranges::find(all.rbegin(), all.rend(), PartKind::Convolution, &ModelPart::kind);
        const auto later = size_t(std::ranges::count(all.rbegin(), last, PartKind::Attention, &ModelPart::kind));
        return 2 * later > count(PartKind::Attention) + 1 && !stacks(true).empty();
    }

    /// Whether there are two stacks of attention, of which neither reads the other.
    bool has_two_towers() const {
        const auto towers = stacks(true);
        const Parts& parts = *applications_.front().parts;
        if (towers.size() != 2 || towers[0].first != &parts || towers[1].first != &parts)
            return false;
        const GraphData& graph = *applications_.front().graph;
        std::vector<uint8_t> sources(graph.node_count());
        for (const size_t tower : {0, 1})
            for (const NodeId id : parts.all[towers[tower].second->blocks.front()].nodes)
                sources[index(id)] |= uint8_t(1 << tower);
        for (const NodeId id : topological_order(graph))
            graph.for_each_producer(id, [&](NodeId above) { sources[index(id)] |= sources[index(above)]; });
        return std::ranges::none_of(towers, [&](const auto& tower) {
            return std::ranges::any_of(parts.all[tower.second->blocks.back()].nodes,
                                       [&](NodeId id) { return sources[index(id)] == 3; });
        });
    }

    bool has_patches() {
        return count(PartKind::Convolution) == 1 && !by_kind_[PartKind::Convolution][0]->text("patch").empty();
    }

    /// What comes before a transformer's first layer, if that is no table.
    std::string front() {
        if (has_patches())
            return cat(" on ", by_kind_[PartKind::Convolution][0]->text("patch"), " patches");
        if (count(PartKind::Convolution) == 0)
            return {};
        return count(PartKind::Residual) > 1 ? " with a convolutional backbone"
                                             : " with " + count_of(convolutions(), "convolution");
    }

    /// Whether values from before the last downsampling are joined to ones from after the first upsampling, and an
    /// output is as large as an input.
    bool is_u() const {
        const GraphData& graph = *applications_.front().graph;
        std::vector<size_t> positions(graph.node_count());
        size_t position = 0;
        for (const NodeId id : topological_order(graph))
            positions[index(id)] = position++;
        size_t bottom = 0;
        size_t ascent = SIZE_MAX;
        for (const ModelPart& part : applications_.front().parts->all) {
            if (raises_resolution(part))
                ascent = std::min(ascent, positions[index(part.nodes.front())]);
            else if (ascent == SIZE_MAX && lowers_resolution(part))
                bottom = positions[index(part.nodes.front())];
        }
        size_t skips = 0;
        for (const NodeId id : graph.node_ids())
            if (graph.node(id).op->code() == OpCode::Concat && positions[index(id)] > ascent)
                graph.for_each_producer(id, [&](NodeId source) {
                    skips +=
                        applications_.front().parts->flows(source) && positions[index(source)] < bottom ? 1 : 0;
                });
        return skips > 1 &&
               std::ranges::any_of(graph.outputs, [&](ValueId output) { return is_like_an_input(graph, output); });
    }

    bool is_like_an_input(const GraphData& graph, ValueId output) const {
        const std::optional<Dims>& shape = inference_.fact({}, output).shape;
        return shape && shape->size() > 2 && std::ranges::any_of(graph.inputs, [&](NodeId input) {
                   const std::optional<Dims>& given = inference_.fact({}, graph.node(input).outputs.front()).shape;
                   return given && given->size() == shape->size() &&
                          (!(*shape)[2].number() || (*given)[2] == (*shape)[2]);
               });
    }

    std::string transformer_kind() {
        size_t looking_back = 0;
        for (const ModelPart* part : by_kind_[PartKind::Attention])
            looking_back += !part->flag("cross") && (part->flag("causal") || part->flag("cache")) ? 1 : 0;
        const size_t cross = count(PartKind::Attention, "cross");
        const size_t unmasked = count(PartKind::Attention) - cross - looking_back;
        if (has_two_towers())
            return "Two transformers side by side";
        if (cross > 0 && unmasked > 0 && (looking_back > 0 || stacks(true).size() == 2))
            return "Encoder-decoder transformer" + front();
        if (cross > 0 && looking_back > 0)
            return "Transformer decoder with cross-attention";
        if (cross > 0 || (looking_back > 0 && unmasked > 0))
            return "Transformer" + front();
        return (looking_back > 0 ? "Decoder-only transformer" : "Transformer encoder") + front();
    }

    std::string kind() {
        if (is_transformer())
            return transformer_kind();
        const std::string with_attention = count(PartKind::Attention) > 0 ? " with attention" : "";
        if (count(PartKind::StateSpace) > 0)
            return "State-space model" + with_attention;
        if (count(PartKind::Recurrent) > 0)
            return cat(count(PartKind::Convolution) > 0 ? "Convolutional and recurrent" : "Recurrent", " network",
                       with_attention);
        if (count(PartKind::Mlp, "mixes_tokens") > count(PartKind::Convolution))
            return "MLP mixer" + front();
        if (count(PartKind::Convolution) > 0 && count(PartKind::Nms) + count(PartKind::BoxDecoding) > 0)
            return (count(PartKind::RoiPooling) > 0 ? "Two-stage convolutional detector"
                                                    : "Convolutional detector") +
                   with_attention;
        if (count(PartKind::Convolution) > 0)
            return (is_u() ? "U-Net" : "Convolutional network") + with_attention;
        size_t operators = 0;
        for (const Application& application : applications_)
            operators += application.graph->operator_count();
        if (count(PartKind::Mlp) > 0 && estimators().empty() && !multiplies_activations())
            return "Fully connected network";
        return "Graph of " + count_of(operators, "operator");
    }

    /// Outside any part, as layers do that mix tokens in a way that we do not know.
    bool multiplies_activations() const {
        const GraphData& graph = *applications_.front().graph;
        const Parts& parts = *applications_.front().parts;
        std::vector<bool> is_known(graph.node_count());
        for (const ModelPart& part : parts.all)
            for (const NodeId id :
                 part.kind < PartKind::Residual ? std::span(part.nodes) : std::span<const NodeId>())
                is_known[index(id)] = true;
        for (const NodeId id : graph.node_ids()) {
            const Operator& op = *graph.node(id).op;
            if (is_known[index(id)] || (op.code() != OpCode::Mul && op.family() != OpFamily::Matrix))
                continue;
            size_t factors = 0;
            graph.for_each_producer(id, [&](NodeId above) { factors += parts.flows(above) ? 1 : 0; });
            if (factors > 1)
                return true;
        }
        return false;
    }

    /// How often each of the trees, support vector machines and linear models of ONNX-ML occurs.
    std::map<std::string, size_t> estimators() const {
        std::map<std::string, size_t> found;
        for (const Application& application : applications_)
            for (const NodeId id : application.graph->node_ids())
                if (const Operator& op = *application.graph->node(id).op;
                    op.family() == OpFamily::Matrix && op.domain == "ai.onnx.ml")
                    ++found[op.type];
        return found;
    }

    /// What a count of the stacks' layers would leave out.
    std::string lone_layers() const {
        size_t lone = 0;
        for (const Application& application : applications_) {
            const Parts& parts = *application.parts;
            std::vector<bool> is_stacked(application.graph->node_count());
            for (const Stack& stack : parts.stacks)
                for (const size_t block : stack.blocks)
                    for (const NodeId id : parts.all[block].nodes)
                        is_stacked[index(id)] = true;
            lone += size_t(std::ranges::count_if(parts.all, [&](const ModelPart& part) {
                return part.kind == PartKind::Attention && !part.flag("cross") && !part.flag("pools") &&
                       std::ranges::none_of(part.nodes, [&](NodeId id) { return is_stacked[index(id)]; });
            }));
        }
        return lone == 0 ? "" : cat(" and ", lone, " more in no stack");
    }

    /// ": 24 layers, width 56"
    std::string depth() {
        constexpr size_t kMostStacks = 6;
        std::vector<std::string> sizes;
        std::vector<std::string> widths;
        std::vector<std::string> labels;
        const bool is_of_attention = is_transformer();
        for (const Application& application : applications_) {
            for (const Stack& stack : application.parts->stacks) {
                const ModelPart& block = application.parts->all[stack.blocks.back()];
                if (stack.is_nested || (is_of_attention && !first_within(*application.parts, stack.blocks.back(),
                                                                         PartKind::Attention)))
                    continue;
                sizes.push_back(cat(stack.blocks.size() * size_t(block.number("layers").value_or(1))));
                widths.push_back(block.number("width") ? cat(block.number("width").value_or(0)) : "");
                labels.push_back(label_of(*application.parts, stack));
            }
        }
        if (is_of_attention)
            return sizes.empty() || sizes.size() > kMostStacks
                       ? ""
                       : cat(": ", join(sizes, " + "), " layers", lone_layers(),
                             distinct(widths).empty() ? "" : ", width ", listed(distinct(widths)));
        std::vector<std::string> facts;
        if (count(PartKind::Convolution) > 0 && !has_patches())
            facts.push_back(count_of(convolutions(), "convolution"));
        if (count(PartKind::Recurrent) > 0)
            facts.push_back(count_of(count(PartKind::Recurrent), "recurrent layer"));
        if (!labels.empty())
            facts.push_back(labels.size() > kMostStacks ? count_of(labels.size(), "stack") + " of like blocks"
                                                        : join(labels, ", "));
        return facts.empty() ? "" : ": " + join(facts, "; ");
    }

    /// With those within attention and squeeze-excite, which are no parts of their own.
    size_t convolutions() const {
        size_t all = 0;
        for (const Application& application : applications_)
            all += application.parts->convolutions;
        return all;
    }

    std::string attention() {
        const size_t all = count(PartKind::Attention);
        if (all == 0)
            return {};
        std::string text = cat("Attention is applied ", all == 1 ? "once" : cat(all, " times"));
        if (const size_t cross = count(PartKind::Attention, "cross"); cross > 0)
            text += cat(" (", cross, " as cross-attention)");
        std::vector<std::string> facts;
        const std::string heads = numbers(PartKind::Attention, "heads");
        const std::string sizes = numbers(PartKind::Attention, "head_size");
        if (!heads.empty())
            facts.push_back(cat(heads, heads == "1" ? " head" : " heads", sizes.empty() ? "" : " of size ", sizes));
        if (const std::string shared = numbers(PartKind::Attention, "kv_heads"); !shared.empty() && shared != heads)
            facts.push_back(cat(shared, shared == "1" ? " key-value head" : " key-value heads"));
        for (const auto& [flag, words] :
             {std::pair("rope", "rotary positions"), {"windowed", "windows"}, {"cache", "a key-value cache"}})
            if (const size_t having = count(PartKind::Attention, flag); having > 0)
                facts.push_back(having == all ? words : cat(words, " in ", having));
        return cat(text, facts.empty() ? "" : ", with ", listed(facts), '.');
    }

    std::string feed_forward() {
        std::vector<std::string> facts;
        std::map<std::string, size_t> counts = estimators();
        for (const ModelPart* part : by_kind_[PartKind::Norm])
            ++counts[part->title];
        for (const auto& [title, number] : counts)
            facts.push_back(count_of(number, title));
        std::vector<std::string> activations;
        for (const ModelPart* part : by_kind_[PartKind::Mlp])
            activations.push_back(part->text("activation"));
        if (const size_t mixtures = count(PartKind::Experts); mixtures > 0) {
            const std::string experts = numbers(PartKind::Experts, "experts");
            const std::string chosen = numbers(PartKind::Experts, "chosen");
            facts.push_back(cat(count_of(mixtures, "mixture"), " of ", experts, experts.empty() ? "" : " ",
                                "experts", chosen.empty() ? "" : cat(" (", chosen, " chosen)")));
        } else if (const size_t mlps = count(PartKind::Mlp); mlps > 0) {
            facts.push_back(cat(count_of(mlps, count(PartKind::Mlp, "gated") == mlps ? "gated MLP" : "MLP"), " (",
                                listed(distinct(activations)), ')'));
        }
        if (count(PartKind::SqueezeExcite) > 0)
            facts.push_back(count_of(count(PartKind::SqueezeExcite), "squeeze-excite gate"));
        return facts.empty() ? "" : cat("It has ", listed(facts), '.');
    }

    const Inference& inference_;
    const std::vector<Application>& applications_;
    std::map<PartKind, std::vector<const ModelPart*>> by_kind_;
};

} // namespace

std::vector<std::string> describe_architecture(const Inference& inference,
                                               const std::vector<Application>& applications) {
    return Describer(inference, applications).sentences();
}

} // namespace nodeglass
