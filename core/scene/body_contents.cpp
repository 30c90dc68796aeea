#include "core/scene/body_contents.h"

#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace nodeglass {
namespace {

/// By title.
using PartCounts = std::map<std::string, size_t>;

// Recurses over bodies, to a limited depth. Only one branch of an If runs, so the fullest counts.
PartCounts count_within(const Analysis& analysis, const GraphPath& path, const NodeData& node, int depth) {
    constexpr int kDeepest = 3;
    PartCounts most;
    for (const BodyData& body : node.details().bodies) {
        const GraphPath inner = path.child(node.name, body.name);
        PartCounts counts;
        const PartsPtr parts = analysis.parts(inner, {});
        for (const ModelPart& part : parts->all)
            if (part.kind == PartKind::Recurrent || part.kind == PartKind::Attention)
                ++counts[part.title];
        for (const NodeId id : body.graph->node_ids())
            if (depth < kDeepest)
                for (const auto& [title, count] : count_within(analysis, inner, body.graph->node(id), depth + 1))
                    counts[title] += count;
        for (const auto& [title, count] : counts)
            most[title] = std::max(most[title], count);
    }
    return most;
}

} // namespace

void describe_bodies(Scene& scene) {
    constexpr size_t kMostBoxes = 70;
    constexpr double kWidest = 250;
    // A provisional scene has the analysis of an earlier state.
    if (scene.is_provisional || scene.cards.size() > kMostBoxes)
        return;
    for (size_t at = 0; at < scene.cards.size(); ++at) {
        const Box& box = scene.view.boxes[at];
        if (box.kind != BoxKind::Node)
            continue;
        const NodeData& node = scene.flow().graph().node(scene.flow().items()[box.member.index()].node);
        std::vector<std::string> phrases;
        for (const auto& [title, count] : count_within(*scene.analysis, scene.spec.graph, node, 1))
            phrases.push_back(count > 1 ? cat(title, " ×", count) : title);
        if (!phrases.empty())
            scene.cards[at].subtitle = fit_text(join(phrases, ", "), Font::Body, kWidest);
    }
}

} // namespace nodeglass
