// What a detector does with boxes, without weights: it decodes them, picks the best, and pools features within
// them.
#include "core/base/text.h"
#include "core/parts/survey.h"

#include <algorithm>
#include <unordered_set>

namespace nodeglass {
namespace {

using enum OpCode;

bool pools_regions(OpCode code) {
    return is_among(code, {RoiAlign, MaxRoiPool, CropAndResize});
}

// Recurses over bodies, whose nesting is limited.
bool suppresses(const NodeData& node) {
    for (const BodyData& body : node.details().bodies)
        for (const NodeId id : body.graph->node_ids())
            if (suppresses(body.graph->node(id)))
                return true;
    return node.op->code() == NonMaxSuppression;
}

/// Nodes without weights that are in no part yet.
class Region {
public:
    Region(const Survey& survey, NodeId first) : survey_(survey), stream_(survey.stream) { add(first); }

    const std::vector<NodeId>& nodes() const { return nodes_; }

    /// With all that it is computed from, back to the last layers.
    void add(NodeId last) {
        if (!inside_.insert(last).second)
            return;
        size_t at = nodes_.size();
        for (nodes_.push_back(last); at < nodes_.size(); ++at) {
            const NodeId reader = nodes_[at];
            const ValueId features =
                pools_regions(stream_.code(reader)) ? stream_.operand(reader, 0) : ValueId::None;
            for (const ValueId read : stream_.operands(reader))
                if (const NodeId node = stream_.producer(read);
                    read != features && is_free(node) && inside_.insert(node).second)
                    nodes_.push_back(node);
        }
    }

    /// Adds what takes the chosen boxes, scores and labels by the indices that `suppression` gives.
    void add_selection(NodeId suppression) {
        const auto is_ready = [&](ValueId read) {
            const NodeId node = stream_.producer(stream_.above(read, Passing::Layout));
            return node == NodeId::None || inside_.contains(node) ||
                   stream_.position(node) < stream_.position(suppression);
        };
        for (std::vector<NodeId> pending = {suppression}; !pending.empty();) {
            const ValueId indices = stream_.result(pending.back());
            pending.pop_back();
            for (const NodeId reader : stream_.readers(indices)) {
                const OpCode code = stream_.code(reader);
                const bool selects = is_layout(code) || is_among(code, {Gather, GatherND, Slice, Cast, Identity});
                if (!selects || inside_.contains(reader) || !is_free(reader) ||
                    !std::ranges::all_of(stream_.operands(reader), is_ready))
                    continue;
                add(reader);
                if (stream_.operand(reader, 0) == indices)
                    pending.push_back(reader);
            }
        }
    }

    int64_t count(std::initializer_list<OpCode> codes) const {
        return std::ranges::count_if(nodes_, [&](NodeId node) { return is_among(stream_.code(node), codes); });
    }

private:
    bool is_free(NodeId node) const {
        return node != NodeId::None && !stream_.node(node).is_input() && !survey_.owner(node) &&
               stream_.node(node).op->family() > OpFamily::Normalization &&
               (!stream_.is_of(node, OpFamily::Pooling) || pools_regions(stream_.code(node)));
    }

    const Survey& survey_;
    const Stream& stream_;
    std::vector<NodeId> nodes_;
    std::unordered_set<NodeId> inside_;
};

/// An NMS within a body is a part there, and so is not counted here.
void add_suppression(Survey& survey, NodeId suppression) {
    Region region(survey, suppression);
    const bool decodes = region.count({Mul, Exp}) > 0;
    region.add_selection(suppression);
    survey.add({survey.stream.code(suppression) == NonMaxSuppression ? PartKind::Nms : PartKind::BoxDecoding,
                decodes ? "Box decoding and NMS" : "NMS",
                {{"nms", true}},
                region.nodes()});
}

/// With the choice of a pyramid's level for each box, and the merging of the levels' results.
void add_region_pooling(Survey& survey, NodeId pooling) {
    const Stream& stream = survey.stream;
    NodeId last = pooling;
    for (int step = 0; step < Stream::kLongestWalk; ++step) {
        const NodeId next = stream.only_reader(stream.result(last));
        if (!is_among(stream.code(next), {ScatterElements, ScatterND, Concat, Gather, Cast}) || survey.owner(next))
            break;
        last = next;
    }
    Region region(survey, last);
    ModelPart part{
        PartKind::RoiPooling, stream.code(pooling) == RoiAlign ? "RoI align" : "RoI pooling", {}, region.nodes()};
    part.input = stream.operand(pooling, 0);
    part.output = stream.result(last);
    const std::optional<int64_t> height = stream.size(stream.result(pooling), 2);
    const std::optional<int64_t> width = stream.size(stream.result(pooling), 3);
    if (height && width)
        part.facts.push_back({"size", shape_text(Sizes{*height, *width})});
    part.add("levels", region.count({stream.code(pooling)}));
    survey.add(std::move(part));
}

/// Corners that are joined as a centre less a distance, and plus one.
void add_decoding(Survey& survey, NodeId joining) {
    constexpr int64_t kCoordinates = 4;
    const Stream& stream = survey.stream;
    const std::vector<ValueId> corners = stream.operands(joining);
    if (stream.size(stream.result(joining), -1) != kCoordinates || corners.size() < 2 ||
        stream.code(stream.above(corners.front(), Passing::Layout)) != Sub ||
        stream.code(stream.above(corners.back(), Passing::Layout)) != Add)
        return;
    const Region region(survey, joining);
    survey.add({PartKind::BoxDecoding, "Box decoding", {}, region.nodes(), ValueId::None, stream.result(joining)});
}

} // namespace

void find_box_steps(Survey& survey) {
    const Stream& stream = survey.stream;
    const size_t earlier = survey.parts.all.size();
    std::vector<NodeId> joinings;
    for (const NodeId node : stream.order()) {
        if (survey.owner(node))
            continue;
        if (stream.code(node) == NonMaxSuppression ||
            (stream.is_of(node, OpFamily::Control) && suppresses(stream.node(node))))
            add_suppression(survey, node);
        else if (pools_regions(stream.code(node)))
            add_region_pooling(survey, node);
        else if (stream.code(node) == Concat)
            joinings.push_back(node);
    }
    // After an NMS, such arithmetic only scales or pads the boxes.
    if (survey.parts.convolutions == 0 || survey.parts.all.size() > earlier)
        return;
    for (const NodeId node : joinings)
        if (!survey.owner(node))
            add_decoding(survey, node);
}

} // namespace nodeglass
