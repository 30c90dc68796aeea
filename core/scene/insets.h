// The bodies of an If, a Loop or a call, drawn within the box of that node. Each is a scene of its own.
#pragma once

#include "core/scene/scene.h"

namespace nodeglass {

/// Those that the node can unfold to, with their titles.
std::vector<std::pair<std::string, GraphPath>> graphs_within(const Scene& scene, int box);

/// How those are drawn that the user has neither opened nor folded.
enum class Bodies : uint8_t {
    Folded,
    Brief, ///< With their own scopes folded, and one line in each box.
    Open,
};

/// Draws the bodies of the nodes that are open, and makes room for them.
void make_insets(Scene& scene, Bodies by_default, Placer& placer, const Progress& progress);
/// Once the scene is laid out.
void place_insets(Scene& scene);

/// A box of a scene, or of one of its insets at any depth.
struct InnerBox {
    const Scene* scene = nullptr;
    int box = -1;
    /// From its scene's coordinates to the outermost one's.
    Point offset;
    /// What goes before its key in the outermost ViewSpec::opened.
    std::string prefix;

    Rect rect() const { return scene->layout.boxes[box].moved(offset); }
    bool is_open() const;
    /// Its entry in the outermost ViewSpec::opened.
    std::string key() const;
};

/// Both are empty for what is in no inset.
std::optional<InnerBox> inner_box_at(const Scene& scene, Point point);
std::optional<InnerBox> inner_box_of(const Scene& scene, const NodeAddress& node);

} // namespace nodeglass
