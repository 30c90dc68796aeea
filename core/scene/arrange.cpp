#include "core/scene/arrange.h"

#include "core/layout/fit.h"

#include <cmath>

namespace nodeglass {
namespace {

bool commutes(OpCode code) {
    using enum OpCode;
    const std::initializer_list<OpCode> codes = {Add, Mul, Sum, Mean, Max, Min, And, Or, Xor, Equal};
    return std::ranges::count(codes, code) > 0;
}

/// Calls `visit` with the lines into each operator whose operands have an order, by port.
template <class Visit>
void for_each_ordered(const Scene& scene, const Visit& visit) {
    const View& view = scene.view;
    std::vector<Arc> into;
    std::vector<int> lines_into(view.boxes.size());
    for (const Line& line : view.lines)
        ++lines_into[line.to];
    for (int line = 0; line < int(view.lines.size()); ++line)
        if (const int to = view.lines[line].to;
            lines_into[to] > 1 && view.boxes[to].kind == BoxKind::Node && scene.link_of(line).has_port())
            into.push_back({view.lines[line].to, line});
    std::ranges::sort(into, {}, [&](Arc arc) { return std::pair(arc.from, view.lines[arc.to].link); });
    std::vector<int> lines;
    for (size_t at = 0; at < into.size(); ++at) {
        lines.push_back(into[at].to);
        if (at + 1 < into.size() && into[at + 1].from == into[at].from)
            continue;
        const NodeId reader = scene.flow().items()[view.boxes[into[at].from].member.index()].node;
        if (lines.size() > 1 && !commutes(scene.flow().graph().node(reader).op->code()))
            visit(lines);
        lines.clear();
    }
}

int port_left_by(const Scene& scene, const Line& line) {
    const Link& link = scene.flow().links()[line.link];
    if (scene.view.boxes[line.from].kind != BoxKind::Node ||
        scene.flow().graph().node(scene.flow().items()[link.from].node).outputs.size() == 1)
        return 0;
    return scene.view.boxes[line.to].kind == BoxKind::Stub ? -1 : int(index(link.value));
}

LayoutRequest request_for(const Scene& scene) {
    constexpr size_t kMostOrdered = 12;
    const View& view = scene.view;
    LayoutRequest request;
    request.left_right = scene.spec.left_right;
    request.boxes.reserve(view.boxes.size());
    request.edges.reserve(view.lines.size());
    for (size_t at = 0; at < view.boxes.size(); ++at) {
        const Box& box = view.boxes[at];
        const Card& card = scene.cards[at];
        const Point size = card.size(box.kind);
        const Point label = card.edge_label.empty() ? Point()
                                                    : Point{std::ceil(text_width(card.edge_label, Font::Small)) + 4,
                                                            Card::kLabelHeight};
        request.boxes.push_back(
            {size, box.parent, box.kind == BoxKind::Frame, box.kind == BoxKind::Frame ? size : label});
    }
    for (const Line& line : view.lines)
        request.edges.push_back(
            {line.from, line.to, port_left_by(scene, line), int(scene.flow().links()[line.link].port)});
    const auto carries_sizes = [&scene](int line) {
        const ValueId value = scene.flow().links()[scene.view.lines[line].link].value;
        return value != ValueId::None && !scene.is_provisional &&
               scene.analysis->inference().fact(scene.spec.graph, value).dtype == DType::Int64;
    };
    for_each_ordered(scene, [&](const std::vector<int>& lines) {
        // The place of a size among the operands is not worth the crossings that it takes.
        if (std::ssize(lines) - std::ranges::count_if(lines, carries_sizes) < 2)
            return;
        for (size_t at = 0; at < lines.size() && lines.size() <= kMostOrdered; ++at)
            request.edges[lines[at]].arrival = 2 * int(at) + 1 - int(lines.size());
    });
    return request;
}

} // namespace

Layout arrange(const Scene& scene, bool may_wrap, Placer& placer, const Progress& progress) {
    const ViewSpec& spec = scene.spec;
    if (spec.figure.page_width > 0)
        return lay_out_for_page(request_for(scene), spec.figure.page_width, placer, progress);
    // Only a comparison is coloured without an overlay. Its sides are narrow, and must look alike.
    const bool is_compared = scene.colouring && !spec.overlay;
    if (!spec.depth && !spec.focus && !spec.left_right && spec.nesting == 0)
        return lay_out_to_fit(request_for(scene),
                              may_wrap && !is_compared ? std::optional(kUsualWindow) : std::nullopt, placer,
                              progress);
    return lay_out(request_for(scene), placer, progress);
}

std::vector<bool> find_numbered_lines(const Scene& scene) {
    std::vector<bool> is_numbered(scene.view.lines.size());
    const auto arrival = [&scene](int line) {
        const Point tip = scene.layout.path(size_t(line)).back();
        return scene.layout.left_right ? tip.transposed() : tip;
    };
    const auto is_out_of_order = [&](int a, int b) {
        return arrival(a).x >= arrival(b).x || arrival(a).y != arrival(b).y;
    };
    for_each_ordered(scene, [&](const std::vector<int>& lines) {
        if (std::ranges::adjacent_find(lines, is_out_of_order) != lines.end())
            for (const int line : lines)
                is_numbered[line] = true;
    });
    return is_numbered;
}

} // namespace nodeglass
