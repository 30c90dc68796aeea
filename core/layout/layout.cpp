#include "core/layout/layout.h"

#include "core/layout/frame.h"
#include "core/layout/pair_numbers.h"
#include "core/layout/placer.h"

#include <cmath>

namespace nodeglass {
namespace layout {
namespace {

/// Even, so that centres are whole numbers.
double round_up(double length) {
    return 2 * std::ceil(length / 2);
}

class NetBuilder {
public:
    explicit NetBuilder(State& state)
        : state_(state), bundles_(state.boxes.size()), nets_(state.boxes.size()), reached_(state.boxes.size()) {}

    void add(const LayoutEdge& edge) {
        const auto [bundle, is_new] = bundles_.number_of(edge.from, edge.from_port, bundle_count_);
        bundle_ = bundle;
        bundle_count_ += is_new ? 1 : 0;
        state_.boxes[edge.from].ports += is_new ? 1 : 0;

        Net::End source{edge.from};
        entered_.assign(1, edge.to);
        while (state_.frame_around(source.box) != state_.frame_around(entered_.back())) {
            const int frame = state_.frame_around(source.box);
            if (state_.frames[frame].depth < state_.frames[state_.frame_around(entered_.back())].depth) {
                entered_.push_back(state_.request.boxes[entered_.back()].parent);
                continue;
            }
            const int net = net_in(frame, source);
            state_.frames[frame].nets[net].leaves = true;
            state_.hops.push_back(net);
            source = {state_.frames[frame].box, net};
        }
        for (int net = net_in(state_.frame_around(source.box), source); !entered_.empty(); entered_.pop_back()) {
            const int box = entered_.back();
            const int inner = entered_.size() > 1 ? net_in(state_.boxes[box].frame, {}) : -1;
            if (reached_.number_of(box, bundle_, 0).second)
                state_.frames[state_.frame_around(box)].nets[net].targets.push_back({box, inner, edge.arrival});
            state_.hops.push_back(net);
            net = inner;
        }
        state_.first_hop.push_back(state_.hops.size());
    }

private:
    int net_in(int frame, Net::End source) {
        std::vector<Net>& nets = state_.frames[frame].nets;
        const auto [net, is_new] = nets_.number_of(bundle_, frame, int(nets.size()));
        if (is_new)
            nets.push_back({source});
        return net;
    }

    State& state_;
    int bundle_ = 0;
    int bundle_count_ = 0;
    /// The target, then the frames around it that the edge enters.
    std::vector<int> entered_;
    PairNumbers bundles_;
    PairNumbers nets_;
    PairNumbers reached_;
};

/// Frames of one depth go to the placer together, so that equal ones cost one and the others run in parallel.
void lay_out_frames(State& state, const std::vector<Frame*>& frames, Placer& placer, size_t& failures,
                    const Progress& progress) {
    std::vector<std::pair<Frame*, Component*>> pending;
    for (Frame* frame : frames) {
        progress.check();
        assign_rows(state, *frame);
        for (Component& component : frame->components) {
            make_piece(state, *frame, component);
            if (!place_dense_column(state, *frame, component))
                pending.emplace_back(frame, &component);
        }
    }
    constexpr int kRounds = 3;
    for (int round = 1; !pending.empty(); ++round) {
        std::vector<const Piece*> pieces;
        for (const auto& [frame, component] : pending) {
            if (round > 1)
                make_piece(state, *frame, *component);
            pieces.push_back(&component->piece);
        }
        std::vector<Placement> placements = placer.place(pieces, failures, progress);
        for (size_t i = 0; i < pending.size(); ++i)
            pending[i].second->placement = std::move(placements[i]);
        // Flipped columns would be read from the right.
        std::erase_if(pending, [&](const auto& entry) {
            return round == kRounds || state.has_turns || !flip_frames(state, *entry.second);
        });
    }
    for (Frame* frame : frames)
        assemble(state, *frame);
}

} // namespace

State::State(const LayoutRequest& of_request) : request(of_request), boxes(request.boxes.size()), frames(1) {
    for (int box = 0; box < int(boxes.size()); ++box) {
        const LayoutBox& wanted = request.boxes[box];
        const Point size = request.left_right ? wanted.size.transposed() : wanted.size;
        boxes[box].rect = {0, 0, round_up(size.x), round_up(size.y)};
        boxes[box].label = request.left_right ? wanted.label.transposed() : wanted.label;
        frames[frame_around(box)].children.push_back(box);
        if (wanted.is_frame) {
            boxes[box].frame = int(frames.size());
            frames.push_back({box, frames[frame_around(box)].depth + 1});
        }
    }
    // One for each child, and one that enters.
    for (Frame& frame : frames)
        frame.nets.reserve(frame.children.size() + 1);
    hops.reserve(request.edges.size() + 2 * frames.size());
    first_hop.reserve(request.edges.size() + 1);
    NetBuilder nets(*this);
    for (const LayoutEdge& edge : request.edges)
        nets.add(edge);
}

double State::offset_of(Net::End end) const {
    if (end.net < 0)
        return end.arrival;
    const Placed& child = boxes[end.box];
    const Net& inner = frames[child.frame].nets[end.net];
    const double offset = (inner.enters() ? inner.lane.front() : inner.lane.back()) - child.rect.w / 2;
    return child.flipped ? -offset : offset;
}

} // namespace layout

void Layout::move_to(const Rect& bounds) {
    const Point shift{-bounds.x, -bounds.y};
    size = {bounds.w, bounds.h};
    for (Rect& rect : boxes)
        rect = rect.moved(shift);
    for (std::vector<Point>* all : {&points, &labels})
        for (Point& point : *all)
            point = point + shift;
}

Layout lay_out(const LayoutRequest& request, Placer& placer, const Progress& progress) {
    layout::State state(request);
    std::vector<std::vector<layout::Frame*>> by_depth;
    for (layout::Frame& frame : state.frames) {
        by_depth.resize(std::max(by_depth.size(), size_t(frame.depth) + 1));
        by_depth[frame.depth].push_back(&frame);
    }
    size_t failures = 0;
    for (auto frames = by_depth.rbegin(); frames != by_depth.rend(); ++frames)
        layout::lay_out_frames(state, *frames, placer, failures, progress);
    Layout result = layout::route(state);
    result.failures = failures;
    result.turns = state.has_turns;
    return result;
}

} // namespace nodeglass
