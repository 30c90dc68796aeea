// Finds the operators that are a whole part and do not say so themselves.
#include "core/outline/passes.h"

namespace nodeglass {

std::unordered_map<int, LonePart> find_lone_parts(const Draft& draft) {
    std::unordered_map<int, LonePart> lone;
    for (const ModelPart& part : draft.parts->all) {
        const bool is_table = part.kind == PartKind::Embedding || part.kind == PartKind::Positions;
        // ONNX Runtime's name for it would not tell.
        const bool is_rms =
            part.kind == PartKind::Norm && part.nodes.size() == 1 &&
            draft.flow.graph().node(part.nodes[0]).op->code() == OpCode::SimplifiedLayerNormalization;
        if (!is_table && !is_rms && part.kind != PartKind::Attention && part.kind != PartKind::Experts)
            continue;
        if (const std::vector<int> items = items_of(draft.flow, part); items.size() == 1)
            lone[items[0]] = is_table || is_rms ? LonePart{part.title, ""} : LonePart{"", facts_line(part)};
    }
    for (const auto& [node, contents] : draft.parts->calls)
        if (draft.flow.noise_of(node) == Noise::None)
            lone[draft.flow.item_of(node)] = {contents.title, contents.facts};
    return lone;
}

} // namespace nodeglass
