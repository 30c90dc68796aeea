// The boxes and lines that a ViewSpec shows of an Outline, before they have sizes or places.
#pragma once

#include "core/outline/outline.h"
#include "core/view/view_spec.h"

namespace nodeglass {

enum class BoxKind : uint8_t { Node, Input, Output, Folded, Frame, Stub };

enum class StubKind : uint8_t {
    From,      ///< Above a reader, in place of edges that are not drawn.
    To,        ///< Below their source.
    MoreAbove, ///< Producers that the focus or the scope leaves out.
    MoreBelow, ///< Readers that it leaves out.
};

struct Stub {
    StubKind kind = StubKind::From;
    /// The box that it hangs on, and the line that joins them.
    int owner = 0;
    int line = 0;
    /// The items at the far ends.
    std::vector<int> others;
    /// The first of the values that it stands for, and the others.
    ValueId value = ValueId::None;
    std::vector<ValueId> more_values;
    bool closes_cycle = false;

    bool is_above() const { return kind == StubKind::From || kind == StubKind::MoreAbove; }
};

struct Box {
    BoxKind kind = BoxKind::Node;
    /// The frame around it, which comes before it; -1 for none.
    int parent = -1;
    /// What it stands for; for a stub, what its owner does.
    Member member;
    /// Its place in View::stubs, or -1.
    int stub = -1;
};

struct Line {
    int from = 0;
    int to = 0;
    /// The first link that it stands for, and how many. Only lines at a folded box or a stub stand for several.
    int link = 0;
    int links = 1;
};

/// Edges between two boxes that are drawn as a pair of stubs.
struct StubbedLine {
    int from = 0;
    int to = 0;
    /// Places in View::stubs.
    int below_source = 0;
    int above_reader = 0;
};

inline constexpr size_t kLargestNeighbourhood = 2000;

struct View {
    OutlinePtr outline;
    std::vector<Box> boxes;
    /// They form no cycle.
    std::vector<Line> lines;
    std::vector<Stub> stubs;
    std::vector<StubbedLine> stubbed;
    /// The box that holds each item, and the box or frame of each scope; -1 for those that are not in sight.
    std::vector<int> box_of_item;
    std::vector<int> box_of_scope;
    bool is_focused = false;
    /// The focus asks for more than kLargestNeighbourhood nodes in one direction.
    bool is_cut_short = false;

    int box_of(NodeId node) const { return box_of_item[outline->flow().item_of(node)]; }
    /// The box of the member, or of the folded scope around it.
    int box_of(Member member) const;
    /// The nodes that a box stands for, the constants drawn in it too. None for a frame or a stub.
    std::vector<NodeId> nodes_of(int box) const;
};

/// The outline with its spare folds if `spec` names one of them, and else itself.
OutlinePtr with_folds_of(const OutlinePtr& outline, const ViewSpec& spec);

/// Throws InvalidArgumentError if the focus or the scope names nothing.
View build_view(const OutlinePtr& outline, const ViewSpec& spec);

/// Opens the scopes around the item in `spec`.
void unfold_way_to(const Outline& outline, Member member, ViewSpec& spec);

} // namespace nodeglass
