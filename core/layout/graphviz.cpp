// Placing a piece with dot. It passes sizes and edges, never a user's text.
#include "core/layout/worker.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include <gvc.h>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library; // NOLINT(readability-identifier-naming)

namespace nodeglass {
namespace {

constexpr double kPointsPerInch = 72;

/// Graphviz declares strings that it only reads without const.
char* writable(const char* constant) {
    return const_cast<char*>(constant);
}

/// A port's name is its distance from the centre of its node.
port offset_port(node_t* node, char* name, char* /*compass*/) {
    constexpr double kOrders = 255;
    port result{};
    result.p.x = double(std::strtol(name, nullptr, 10));
    result.defined = result.p.x != 0;
    result.order = static_cast<unsigned char>(
        kOrders * std::clamp(0.5 + result.p.x / (ND_width(node) * kPointsPerInch), 0.0, 1.0));
    return result;
}

Agraph_t* open_graph() {
    Agraph_t* graph = agopen(writable("piece"), Agdirected, nullptr);
    const std::string separation = std::to_string(Piece::kSeparation / kPointsPerInch);
    agattr(graph, AGRAPH, writable("nodesep"), writable(separation.c_str()));
    agattr(graph, AGRAPH, writable("splines"), writable("none"));
    // The older ranking tidies up in time that is quadratic in the edges.
    agattr(graph, AGRAPH, writable("newrank"), writable("true"));
    agattr(graph, AGNODE, writable("shape"), writable("box"));
    agattr(graph, AGNODE, writable("label"), writable(""));
    agattr(graph, AGNODE, writable("fixedsize"), writable("true"));
    return graph;
}

/// dot honours the place of a port, but only record and HTML labels can state one, and neither exactly.
/// So the box shape gets a port function of ours; laying out one node is the way to reach that shape.
GVC_t* make_context() {
    static const std::array<lt_symlist_t, 2> plugins = {
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {nullptr, nullptr}}};
    GVC_t* context = gvContextPlugins(plugins.data(), 0);
    Agraph_t* graph = open_graph();
    Agnode_t* node = agnode(graph, nullptr, 1);
    if (gvLayout(context, graph, "dot") == 0) {
        static shape_functions functions = *ND_shape(node)->fns;
        functions.portfn = offset_port;
        ND_shape(node)->fns = &functions;
        gvFreeLayout(context, graph);
    }
    agclose(graph);
    return context;
}

} // namespace

Placement place_with_dot(const Piece& piece) {
    static GVC_t* const context = make_context();
    Agraph_t* graph = open_graph();
    const auto set = [](void* object, Agsym_t* attribute, auto value) {
        agxset(object, attribute, writable(std::to_string(value).c_str()));
    };
    Agsym_t* width = agattr(graph, AGNODE, writable("width"), writable("1"));
    Agsym_t* weight = agattr(graph, AGEDGE, writable("weight"), writable("1"));
    Agsym_t* tail_port = agattr(graph, AGEDGE, writable("tailport"), writable(""));
    Agsym_t* head_port = agattr(graph, AGEDGE, writable("headport"), writable(""));

    std::vector<Agnode_t*> nodes;
    for (const Piece::Vertex& vertex : piece.vertices) {
        nodes.push_back(agnode(graph, nullptr, 1));
        set(nodes.back(), width, vertex.width / kPointsPerInch);
    }
    for (const Piece::Segment& segment : piece.segments) {
        Agedge_t* edge = agedge(graph, nodes[segment.from], nodes[segment.to], nullptr, 1);
        set(edge, weight, segment.weight);
        if (segment.from_offset != 0)
            set(edge, tail_port, segment.from_offset);
        if (segment.to_offset != 0)
            set(edge, head_port, segment.to_offset);
    }
    Placement placement;
    if (gvLayout(context, graph, "dot") == 0) {
        for (Agnode_t* node : nodes)
            placement.push_back(ND_coord(node).x);
        gvFreeLayout(context, graph);
    }
    agclose(graph);
    return placement;
}

} // namespace nodeglass
