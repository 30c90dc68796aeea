// A finished drawing. The canvas and every export are painted from it, so they cannot differ.
#pragma once

#include "core/layout/layout.h"
#include "core/scene/card.h"
#include "core/scene/colouring.h"
#include "core/scene/spatial_index.h"

namespace nodeglass {

struct Scene;

/// A body or a function that is drawn within the box of its node.
struct Inset {
    static constexpr double kTitleHeight = 12;

    int box = 0;
    std::string title;
    std::shared_ptr<const Scene> scene;
    /// Of that scene, which is below the title.
    Point corner;

    Point size() const;
};

struct Scene {
    /// The model's file name.
    std::string title;
    ViewSpec spec;
    View view;
    /// By box.
    std::vector<Card> cards;
    /// Its edges are the view's lines.
    Layout layout;
    /// All three are empty in a scene that is not to be painted.
    SpatialIndex frame_index;
    SpatialIndex box_index;
    SpatialIndex line_index;
    /// What its types and problems come from.
    AnalysisPtr analysis;
    /// It shows an edit, with the outline and the analysis of the state before.
    bool is_provisional = false;
    /// Null where boxes have the colours of their operators' families.
    ColouringPtr colouring;
    Legend legend;
    /// Why it lacks the overlay, the folds or the labels that were asked for.
    std::string omission;
    /// In the order of their boxes.
    std::vector<Inset> insets;
    /// By line: it bears the number of its port.
    std::vector<bool> is_numbered;

    Type type_of(ValueId value) const {
        return shown_type(flow().graph(), analysis->inference().facts(spec.graph), value);
    }

    const Flow& flow() const { return view.outline->flow(); }
    const Link& link_of(int line) const { return flow().links()[view.lines[line].link]; }
    Rect bounds() const { return {0, 0, layout.size.x, layout.size.y}; }
    /// The room that a frame's title takes.
    Rect title_of(int frame) const;
    /// The top left corner of a box's title, with its sign.
    Point heading_start(int box) const;
    /// The line as a run of short straight pieces.
    std::vector<Point> points_of(int line) const;

    /// What the user should know of how it was made; usually nothing.
    std::string notice() const;

    /// Where a reader starts: the input that is drawn first, or else the first box that is no frame. -1 for none.
    int first_box() const;
    /// The box there, or else the innermost frame; -1 for none.
    int box_at(Point point) const;
    /// The nearest line within `reach`; -1 for none.
    int line_at(Point point, double reach) const;
};
using ScenePtr = std::shared_ptr<const Scene>;

/// `outline` is that of `spec`'s graph and switches, and `analysis` that of its model and bindings.
ScenePtr make_scene(const AnalysisPtr& analysis, const OutlinePtr& outline, const ViewSpec& spec, Placer& placer,
                    const Progress& progress = {}, bool is_provisional = false,
                    const ColouringPtr& colouring = nullptr, bool is_painted = true);

/// What ViewSpec::moved calls the box. A stub has its owner's key, and so goes with it.
std::string move_key(const Scene& scene, int box);

} // namespace nodeglass
