#include "core/parts/part.h"

#include "core/base/text.h"

#include <algorithm>

namespace nodeglass {
namespace {

template <class Value>
const Value* fact_named(const ModelPart& part, std::string_view name) {
    const auto found = std::ranges::find(part.facts, name, &PartFact::name);
    return found == part.facts.end() ? nullptr : std::get_if<Value>(&found->value);
}

/// The phrases of a line of facts, without those that are not known.
class Line {
public:
    explicit Line(const ModelPart& part) : part_(part) {}

    void add(std::string phrase) {
        if (!phrase.empty())
            phrases_.push_back(std::move(phrase));
    }
    void add_flag(std::string_view fact, const char* word) { add(part_.flag(fact) ? word : ""); }
    void add_count(std::string_view fact, std::string_view noun) {
        if (const std::optional<int64_t> count = part_.number(fact))
            add(count_of(uint64_t(*count), noun));
    }
    void add_number(std::string_view fact, std::string_view word) {
        if (const std::optional<int64_t> number = part_.number(fact))
            add(cat(word, ' ', *number));
    }
    /// "64 → 256 → 64"
    void add_widths(std::initializer_list<std::string_view> facts) {
        std::vector<std::string> widths;
        for (const std::string_view fact : facts)
            if (const std::optional<int64_t> width = part_.number(fact))
                widths.push_back(cat(*width));
        add(widths.size() == facts.size() ? join(widths, " → ") : "");
    }
    std::string text() const { return join(phrases_, " · "); }

private:
    const ModelPart& part_;
    std::vector<std::string> phrases_;
};

std::string heads_text(const ModelPart& part) {
    const std::optional<int64_t> heads = part.number("heads");
    const std::optional<int64_t> shared = part.number("kv_heads");
    if (!heads)
        return {};
    return cat(count_of(uint64_t(*heads), "head"), shared && shared != heads ? cat(", ", *shared, " KV") : "");
}

} // namespace

std::string_view to_string(PartKind kind) {
    switch (kind) {
    case PartKind::Attention: return "attention";
    case PartKind::Rope: return "rope";
    case PartKind::Mask: return "mask";
    case PartKind::Embedding: return "embedding";
    case PartKind::Positions: return "positions";
    case PartKind::Norm: return "norm";
    case PartKind::Activation: return "activation";
    case PartKind::Linear: return "linear";
    case PartKind::Mlp: return "mlp";
    case PartKind::Experts: return "experts";
    case PartKind::Recurrent: return "recurrent";
    case PartKind::StateSpace: return "state_space";
    case PartKind::Convolution: return "convolution";
    case PartKind::SqueezeExcite: return "squeeze_excite";
    case PartKind::Upsampling: return "upsampling";
    case PartKind::Downsampling: return "downsampling";
    case PartKind::Nms: return "nms";
    case PartKind::BoxDecoding: return "box_decoding";
    case PartKind::RoiPooling: return "roi_pooling";
    case PartKind::Residual: return "residual";
    case PartKind::Branches: return "branches";
    default: return "block";
    }
}

std::optional<int64_t> ModelPart::number(std::string_view fact) const {
    const auto* value = fact_named<int64_t>(*this, fact);
    return value ? std::optional(*value) : std::nullopt;
}

bool ModelPart::flag(std::string_view fact) const {
    const auto* value = fact_named<bool>(*this, fact);
    return value && *value;
}

std::string ModelPart::text(std::string_view fact) const {
    const auto* value = fact_named<std::string>(*this, fact);
    return value ? *value : std::string();
}

void ModelPart::add(std::string_view fact, std::optional<int64_t> number) {
    if (number)
        facts.push_back({fact, *number});
}

std::string facts_line(const ModelPart& part) {
    Line line(part);
    switch (part.kind) {
    case PartKind::Attention:
        line.add(heads_text(part));
        line.add_flag("rope", "RoPE");
        line.add_flag("causal", "causal");
        line.add_flag("windowed", "windowed");
        line.add_flag("cache", "cache");
        break;
    case PartKind::Embedding:
    case PartKind::Positions:
        if (part.number("entries") && part.number("width"))
            line.add(cat(part.number("entries").value_or(0), " × ", part.number("width").value_or(0)));
        break;
    case PartKind::Mlp:
        if (part.number("layers") > 2) {
            line.add_widths({"in", "out"});
            line.add_count("layers", "layer");
        }
        line.add_widths({"in", "hidden", "out"});
        break;
    case PartKind::Experts:
        line.add_count("experts", "expert");
        line.add_number("chosen", "top");
        break;
    case PartKind::Norm: line.add_count("groups", "group"); break;
    case PartKind::StateSpace:
        line.add_number("hidden", "hidden");
        line.add_number("state", "state");
        break;
    case PartKind::RoiPooling:
        line.add(part.text("size"));
        line.add_count("levels", "level");
        break;
    case PartKind::Branches: line.add(cat(part.number("branches").value_or(0), " branches")); break;
    default:
        line.add(part.text("patch"));
        if (part.number("width"))
            line.add_number("width", "width");
        else
            line.add_widths({"in", "out"});
        line.add_number("hidden", "hidden");
        line.add_flag("bidirectional", "bidirectional");
        line.add_count("heads", "head");
        if (part.text("patch").empty())
            line.add_number("stride", "stride");
        line.add_flag("batch_norm", "BatchNorm");
        line.add_flag("squeeze_excite", "SE");
    }
    line.add(part.text("activation"));
    return line.text();
}

std::string label_of(const ModelPart& part) {
    const std::string line = facts_line(part);
    return line.empty() ? part.title : cat(part.title, " · ", line);
}

bool raises_resolution(const ModelPart& part) {
    return part.kind == PartKind::Upsampling || part.flag("transposed");
}

bool lowers_resolution(const ModelPart& part) {
    return part.kind == PartKind::Downsampling ||
           (part.kind == PartKind::Convolution && part.number("stride") && !part.flag("transposed"));
}

std::string label_of(const Parts& parts, const Stack& stack) {
    const auto has_block = [&](std::string_view title) {
        return std::ranges::any_of(stack.blocks, [&](size_t block) { return parts.all[block].title == title; });
    };
    if (has_block("State-space layer") && has_block("Transformer layer"))
        return cat("Hybrid layer ×", stack.blocks.size());
    // The first of a stage often lacks the residual that the others have.
    return cat(parts.all[stack.blocks.back()].title, " ×", stack.blocks.size());
}

std::string facts_line(const Parts& parts, const Stack& stack) {
    ModelPart common = parts.all[stack.blocks.back()];
    for (const size_t block : stack.blocks)
        std::erase_if(common.facts,
                      [&](const PartFact& fact) { return std::ranges::count(parts.all[block].facts, fact) == 0; });
    return facts_line(common);
}

const ModelPart* first_within(const Parts& parts, size_t block, PartKind kind) {
    // Those within it follow it, but among them may be others that only start meanwhile.
    constexpr size_t kFarthest = 2000;
    for (size_t at = block + 1; at < std::min(parts.all.size(), block + kFarthest); ++at)
        if (parts.all[at].kind == kind && std::ranges::includes(parts.all[block].nodes, parts.all[at].nodes))
            return &parts.all[at];
    return nullptr;
}

std::vector<const ModelPart*> Parts::around(NodeId node) const {
    std::vector<const ModelPart*> found;
    for (const ModelPart& part : all)
        if (std::ranges::binary_search(part.nodes, node))
            found.push_back(&part);
    std::ranges::stable_sort(found, std::greater(), [](const ModelPart* part) { return part->nodes.size(); });
    return found;
}

} // namespace nodeglass
