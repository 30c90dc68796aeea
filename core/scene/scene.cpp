#include "core/scene/scene.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/scene/arrange.h"
#include "core/scene/compose.h"
#include "core/scene/course.h"
#include "core/scene/insets.h"
#include "core/scene/moves.h"

#include <cmath>

namespace nodeglass {
namespace {

void build_indices(Scene& scene) {
    std::vector<SpatialIndex::Entry> frames;
    std::vector<SpatialIndex::Entry> boxes;
    std::vector<SpatialIndex::Entry> lines;
    boxes.reserve(scene.view.boxes.size());
    lines.reserve(scene.view.lines.size());
    for (int box = 0; box < int(scene.view.boxes.size()); ++box)
        (scene.view.boxes[box].kind == BoxKind::Frame ? frames : boxes).push_back({scene.layout.boxes[box], box});
    for (int line = 0; line < int(scene.view.lines.size()); ++line) {
        const std::span<const Point> path = scene.layout.path(size_t(line));
        Rect bounds{path[0].x, path[0].y, 0, 0};
        for (const Point point : path)
            bounds = bounds.united({point.x, point.y, 0, 0});
        lines.push_back({bounds, line});
    }
    scene.frame_index = SpatialIndex(std::move(frames));
    scene.box_index = SpatialIndex(std::move(boxes));
    scene.line_index = SpatialIndex(std::move(lines));
}

double distance_to_segment(Point point, Point from, Point to) {
    const Point along = to - from;
    const Point offset = point - from;
    const double length = along.x * along.x + along.y * along.y;
    const double share = length == 0 ? 0 : std::clamp((offset.x * along.x + offset.y * along.y) / length, 0.0, 1.0);
    const Point apart = offset - along * share;
    return std::hypot(apart.x, apart.y);
}

} // namespace

Point Inset::size() const {
    return {std::max(scene->layout.size.x, text_width(printable(title), Font::Small) + 2 * Card::kPadding),
            scene->layout.size.y + kTitleHeight};
}

Rect Scene::title_of(int frame) const {
    const Point size = cards[frame].size(BoxKind::Frame);
    return {layout.labels[frame].x, layout.labels[frame].y, size.x, size.y};
}

Point Scene::heading_start(int box) const {
    const Rect& rect = layout.boxes[box];
    return view.boxes[box].kind == BoxKind::Frame ? layout.labels[box]
                                                  : Point{rect.centre().x - cards[box].heading_width() / 2, rect.y};
}

std::vector<Point> Scene::points_of(int line) const {
    constexpr int kSteps = 6;
    const std::span<const Point> path = layout.path(size_t(line));
    // Most lines run straight down.
    const auto is_bend = [](Point from, Point to) { return from.x != to.x || from.y > to.y; };
    if (std::ranges::adjacent_find(path, is_bend) == path.end())
        return {path.front(), path.back()};
    std::vector<Point> points;
    points.reserve(kSteps * path.size());
    for (const PathStep& piece : course_of(path, layout.left_right).steps) {
        const Point from = points.empty() ? piece.to : points.back();
        for (int step = 1; piece.controls && step < kSteps; ++step) {
            const double t = double(step) / kSteps;
            const double s = 1 - t;
            points.push_back(from * (s * s * s) + piece.controls->first * (3 * s * s * t) +
                             piece.controls->second * (3 * s * t * t) + piece.to * (t * t * t));
        }
        points.push_back(piece.to);
    }
    return points;
}

std::string Scene::notice() const {
    if (view.is_cut_short)
        return cat("the neighbourhood has more than ", count_of(kLargestNeighbourhood, "node"),
                   "; the nearest are shown");
    if (layout.failures > 0)
        return cat("Graphviz failed on ", count_of(layout.failures, "piece"),
                   " of the drawing, so a plainer layout stands in");
    if (const double page = spec.figure.page_width; page > 0 && layout.size.x > page)
        return cat("the drawing is ", int(layout.size.x), " points wide, and cannot be wrapped to ", int(page));
    return omission;
}

int Scene::first_box() const {
    const auto rank = [this](int box) {
        const Rect& rect = layout.boxes[box];
        return std::pair(view.boxes[box].kind != BoxKind::Input, layout.left_right ? rect.x : rect.y);
    };
    int first = -1;
    for (int box = 0; box < int(view.boxes.size()); ++box)
        if (view.boxes[box].kind != BoxKind::Frame && (first < 0 || rank(box) < rank(first)))
            first = box;
    return first;
}

int Scene::box_at(Point point) const {
    for (const SpatialIndex* within : {&box_index, &frame_index})
        if (const std::vector<int> found = within->find({point.x, point.y, 0, 0}); !found.empty())
            return found.back();
    return -1;
}

int Scene::line_at(Point point, double reach) const {
    int nearest = -1;
    for (const int line : line_index.find(Rect{point.x, point.y, 0, 0}.grown(reach))) {
        const std::vector<Point> points = points_of(line);
        for (size_t i = 1; i < points.size(); ++i) {
            if (const double distance = distance_to_segment(point, points[i - 1], points[i]); distance < reach) {
                reach = distance;
                nearest = line;
            }
        }
    }
    return nearest;
}

ScenePtr make_scene(const AnalysisPtr& analysis, const OutlinePtr& outline, const ViewSpec& spec, Placer& placer,
                    const Progress& progress, bool is_provisional, const ColouringPtr& colouring, bool is_painted) {
    const auto scene =
        std::make_shared<Scene>(Scene{file_name(analysis->model()->path), spec, build_view(outline, spec)});
    scene->analysis = analysis;
    scene->is_provisional = is_provisional;
    progress.check();
    scene->colouring = colouring;
    compose(*scene, placer, progress);
    apply_moves(*scene);
    place_insets(*scene);
    scene->is_numbered = find_numbered_lines(*scene);
    if (!scene->legend.title.empty()) {
        constexpr double kMargin = 16;
        const Point size = scene->legend.size();
        scene->legend.rect = {scene->layout.size.x + kMargin, kMargin, size.x, size.y};
        scene->layout.size = {scene->legend.rect.right() + kMargin,
                              std::max(scene->layout.size.y, size.y + 2 * kMargin)};
    }
    if (is_painted)
        build_indices(*scene);
    return scene;
}

} // namespace nodeglass
