// The layers that move elements, those that hold some, and those of detectors.
#include "core/formats/ncnn/layers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace nodeglass::ncnn {
namespace {

using enum OpCode;

constexpr int64_t kUnset = -233;

/// The letters of a blob's axes, from the outermost.
std::string_view axis_letters(const Translation& t, int64_t rank) {
    if (rank < 1 || rank > 4)
        t.fail(cat("needs a blob of 1 to 4 axes, and gets ", rank));
    return std::array{"w", "hw", "chw", "cdhw"}[size_t(rank - 1)];
}

void copies(Translation& t) {
    t.give(Locals(t.output_count(), t.adapt(Identity, {t.in(0)})));
}

void no_operation(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, t.adapt(Identity, {t.in(port)}));
}

/// The size of one axis. A blob that lacks it has a size of 1.
Expr size_named(Translation& t, Local x, char letter) {
    const size_t axis = axis_letters(t, t.rank(x)).find(letter);
    return axis == std::string_view::npos ? Expr(1) : t.shape(x)[int64_t(axis)];
}

/// Reads "-1,*(0h,2),1c", in which 0h is the height of the first bottom. The sizes go from the innermost axis.
class SizeExpression {
public:
    explicit SizeExpression(Translation& t) : t_(t), text_(t.text("shape_expr")) {}

    Dims sizes() {
        constexpr size_t kLongest = 255;
        if (text_.size() > kLongest)
            refuse();
        Dims all;
        do
            all.insert(all.begin(), term());
        while (take(","));
        if (at_ != text_.size())
            refuse();
        return all;
    }

private:
    [[noreturn]] void refuse() const { t_.lack(cat("with the shape ", quote(text_))); }

    bool take(std::string_view word) {
        const bool is_next = std::string_view(text_).substr(at_).starts_with(word);
        at_ += is_next ? word.size() : 0;
        return is_next;
    }

    // Recurses over brackets, of which a text of limited length has few.
    Expr term() {
        for (const std::string_view operation : {"+(", "-(", "*(", "//(", "max(", "min("}) {
            if (!take(operation))
                continue;
            const Expr a = term();
            const Expr b = take(",") ? term() : Expr();
            if (!take(")"))
                refuse();
            switch (operation[0]) {
            case '+': return a + b;
            case '-': return a - b;
            case '*': return a * b;
            case '/': return floor_div(a, b);
            default: return operation == "max(" ? maximum(a, b) : minimum(a, b);
            }
        }
        int32_t number = 0;
        const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), number);
        if (error != std::errc())
            refuse();
        at_ = size_t(end - text_.data());
        for (const char* letter : {"w", "h", "d", "c"})
            if (take(letter))
                return size_named(t_, t_.in(size_t(number)), *letter);
        return number;
    }

    Translation& t_;
    std::string text_;
    size_t at_ = 0;
};

void reshape(Translation& t) {
    Dims shape;
    if (t.is_set("shape_expr")) {
        shape = SizeExpression(t).sizes();
    } else {
        int64_t rank = 0;
        while (rank < 4 && t.integer(std::string(1, "whcd"[rank]), kUnset) != kUnset)
            ++rank;
        for (const char letter : axis_letters(t, rank)) {
            const int64_t size = t.integer(std::string(1, letter));
            shape.push_back(size == 0 ? size_named(t, t.in(0), letter) : Expr(size));
        }
    }
    t.give(t.apply(Reshape, {t.in(0), t.sizes(shape)}, {{"allowzero", true}}));
}

/// The types count through the orders of the axes as a dictionary lists them.
void permute(Translation& t) {
    Sizes order = axes_from(t, t.in(0));
    if (t.integer("order_type") < 0 || order.size() > 4)
        t.lack("with that order_type");
    for (int64_t type = 0; order.size() > 1 && type < t.integer("order_type"); ++type)
        if (!std::ranges::next_permutation(order).found)
            t.fail(cat("has an order_type that is not one for ", order.size(), " axes"));
    t.give(t.apply(Transpose, {t.in(0)}, {{"perm", order}}));
}

void slice(Translation& t) {
    const Expr size = t.shape(t.in(0))[t.integer("axis")];
    const Sizes slices = t.integers("slices");
    const Sizes indices = t.integers("indices");
    const size_t count = t.output_count();
    Dims sizes;
    Expr start = 0;
    for (size_t top = 0; top < count; ++top) {
        Expr end = size;
        if (indices.empty())
            end = start + (slices.at(top) == kUnset ? floor_div(size - start, int64_t(count - top)) : slices[top]);
        else if (top + 1 < count)
            end = indices.at(top) < 0 ? size + indices[top] : indices[top];
        sizes.push_back(end - start);
        start = end;
    }
    // The slices need not take all of it.
    const Local x = start == size ? t.in(0) : part_of(t, t.in(0), t.integer("axis"), 0, start);
    t.give(t.apply_for(count, Split, {x, t.sizes(sizes)}, {{"axis", t.integer("axis")}}));
}

void crop(Translation& t) {
    const Local x = t.in(0);
    const Dims shape = t.shape(x);
    if (t.is_set("starts_expr") || t.integer("woffset") == kUnset)
        t.lack("with limits that are computed");
    Sizes axes = axes_from(t, x);
    Sizes starts;
    Dims ends;
    if (t.length("starts") > 0 && t.length("ends") > 0 && !t.has(1)) {
        axes = t.integers("axes", axes);
        for (size_t at = 0; at < axes.size(); ++at) {
            const int64_t start = t.integers("starts").at(at);
            const int64_t end = t.integers("ends").at(at);
            starts.push_back(start == kUnset ? 0 : start);
            ends.emplace_back(end == kUnset || end == 0 || end == INT32_MAX ? INT64_MAX : end);
        }
    } else {
        for (const char letter : axis_letters(t, shape.rank())) {
            const Expr& size = shape[ends.rank()];
            const int64_t start = starts.emplace_back(t.integer(cat(letter, "offset")));
            const int64_t most = t.integer(cat("out", letter));
            const Expr end = size - t.integer(cat(letter, "offset2"));
            if (!t.has(1))
                ends.push_back(most == kUnset ? end : minimum(end, start + most));
            else if (letter == 'c' && t.rank(t.in(1)) != shape.rank())
                ends.push_back(size);
            else
                ends.push_back(size_named(t, t.in(1), letter) + start);
        }
    }
    t.give(t.apply(Slice, {x, t.sizes(starts), t.sizes(ends), t.sizes(axes)}));
}

/// It passes over an axis whose size is not 1.
void squeeze(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    Sizes axes = t.integers("axes");
    if (axes.empty())
        for (int64_t axis = 0; axis < shape.rank(); ++axis)
            if (t.flag(cat("squeeze_", axis_letters(t, shape.rank())[size_t(axis)])))
                axes.push_back(axis);
    std::erase_if(axes, [&shape](int64_t axis) {
        if (!shape[axis].number())
            throw NotKnown();
        return shape[axis] != 1;
    });
    if (std::ssize(axes) == shape.rank())
        axes.pop_back();
    t.give(axes.empty() ? t.in(0) : t.apply(Squeeze, {t.in(0), t.sizes(axes)}));
}

void tile(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const Sizes listed = t.integers("repeats");
    Dims repeats(listed.begin(), listed.end());
    if (listed.empty())
        repeats = Dims(shape.size(), 1).with(shape.rank() == 1 ? 0 : t.integer("axis"), t.integer("tiles"));
    const size_t rank = std::max(shape.size(), repeats.size());
    const Local x = reshaped(t, t.in(0), Dims(rank - shape.size(), 1) + shape);
    t.give(t.apply(Tile, {x, t.sizes(Dims(rank - repeats.size(), 1) + repeats)}));
}

void flip(Translation& t) {
    const size_t count = t.length("axes");
    const Local back = t.sizes(Sizes(count, -1));
    t.give(t.apply(Slice, {t.in(0), back, t.sizes(Sizes(count, -INT64_MAX)), t.sizes(t.integers("axes")), back}));
}

void shuffle_channels(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const Expr groups = positive_attribute(t, "group");
    const Expr others = floor_div(shape[0], groups);
    const Dims split = t.flag("reverse") ? Dims{others, groups} : Dims{groups, others};
    const Local grouped = reshaped(t, t.in(0), split + Dims{shape.slice(1).product()});
    t.give(reshaped(t, t.apply(Transpose, {grouped}, {{"perm", Sizes{1, 0, 2}}}), shape));
}

void load_memory(Loading& layer) {
    Sizes shape;
    for (const char* axis : {"c", "d", "h", "w"})
        if (layer.flag(axis) || (!shape.empty() && *axis != 'd'))
            shape.push_back(layer.integer(axis));
    layer.is_unknown = layer.integer("load_type") != 0 && layer.integer("load_type") != 1;
    if (!shape.empty())
        layer.weights.push_back({"value", shape, layer.integer("load_type") == 0});
}

/// The width and height of each box of one cell, in pixels.
std::vector<std::pair<double, double>> prior_sizes(const Translation& t) {
    constexpr size_t kMostListed = 256;
    const std::vector<double> least = t.reals("min_sizes");
    const std::vector<double> most = t.reals("max_sizes");
    if (least.size() + t.length("aspect_ratios") > kMostListed || (!most.empty() && most.size() != least.size()))
        t.lack("with these sizes");
    std::vector<std::pair<double, double>> sizes;
    for (size_t at = 0; at < least.size(); ++at) {
        sizes.emplace_back(least[at], least[at]);
        if (!most.empty())
            sizes.emplace_back(std::sqrt(least[at] * most[at]), std::sqrt(least[at] * most[at]));
        for (const double ratio : t.reals("aspect_ratios")) {
            sizes.emplace_back(least[at] * std::sqrt(ratio), least[at] / std::sqrt(ratio));
            if (t.flag("flip"))
                sizes.emplace_back(least[at] / std::sqrt(ratio), least[at] * std::sqrt(ratio));
        }
    }
    return sizes;
}

void prior_box(Translation& t) {
    constexpr int64_t kMostElements = 1 << 20;
    const Dims cells = shape_of_rank(t, t.in(0), 3).slice(1);
    if (!t.has(1) && t.integer("image_width") == kUnset && t.integer("image_height") == kUnset &&
        t.length("max_sizes") == 0) {
        const int64_t count = int64_t(t.length("min_sizes") + t.length("aspect_ratios")) - 1;
        return t.give(t.opaque(DType::Float32, Dims{cells.product() * count * 4}, "in MXNet's form"));
    }
    const std::vector<std::pair<double, double>> sizes = prior_sizes(t);
    const Expr count = cells.product() * std::ssize(sizes) * 4;
    const auto side = [&t](const char* name, char letter) {
        return t.integer(name) == kUnset ? size_named(t, t.in(1), letter) : Expr(t.integer(name));
    };
    const std::optional<Sizes> known =
        (cells + Dims{side("image_height", 'h'), side("image_width", 'w')}).numbers();
    if (!known || count.number().value_or(0) < 1 || *count.number() > kMostElements)
        return t.give(t.opaque(DType::Float32, Dims{2, count}, "without the sizes of a small image"));
    const int64_t columns = (*known)[1];
    const auto height = double((*known)[2]);
    const auto width = double((*known)[3]);
    const auto step = [&t](const char* name, double even) {
        if (t.real(name) != kUnset)
            return t.real(name);
        return t.flag("step_mmdetection") ? std::ceil(even) : even;
    };
    const double down = step("step_height", height / double((*known)[0]));
    const double across = step("step_width", width / double(columns));
    const double inset = t.flag("center_mmdetection") ? 1 : 0;
    const std::array variances = {t.real("variance_0"), t.real("variance_1"), t.real("variance_2"),
                                  t.real("variance_3")};
    Array boxes(DType::Float32, {2, *count.number()});
    int64_t at = 0;
    for (int64_t cell = 0; cell < (*known)[0] * columns; ++cell) {
        const int64_t row = cell / columns;
        const double x = double(cell % columns) * across + t.real("offset") * (across - inset);
        const double y = double(row) * down + t.real("offset") * (down - inset);
        for (const auto& [w, h] : sizes) {
            for (const double edge :
                 {(x - w / 2) / width, (y - h / 2) / height, (x + w / 2) / width, (y + h / 2) / height}) {
                boxes.set_real(*count.number() + at, variances[size_t(at % 4)]);
                boxes.set_real(at++, t.flag("clip") ? std::clamp(edge, 0.0, 1.0) : edge);
            }
        }
    }
    t.give(t.constant(std::move(boxes)));
}

void detections(Translation& t) {
    t.give(t.opaque(DType::Float32, Dims{t.invent("detections", 0, Expr()), 6}));
}

void proposals(Translation& t) {
    const Expr count = t.invent("proposals", 0, positive_attribute(t, "after_nms_topN"));
    t.give({t.opaque(DType::Float32, Dims{count, 1, 4}), t.opaque(DType::Float32, Dims{count, 1, 1})});
}

/// Of one region.
void pool_region(Translation& t) {
    const Expr channels = t.op().type == "PSROIPooling" ? positive_attribute(t, "output_dim") : t.shape(t.in(0))[0];
    t.give(t.opaque(DType::Float32,
                    Dims{channels, positive_attribute(t, "pooled_height"), positive_attribute(t, "pooled_width")}));
}

void sample_grid(Translation& t) {
    const auto word = [&t](const char* name, const std::vector<std::string>& words) {
        return words.at(size_t(positive_attribute(t, name)) - 1);
    };
    const Local grid = unsqueezed(t, t.in(1), {0});
    const Local result =
        t.apply(GridSample, {unsqueezed(t, t.in(0), {0}), t.flag("permute_fusion") ? channels_last(t, grid) : grid},
                {{"mode", word("sample_type", {"linear", "nearest", "cubic"})},
                 {"padding_mode", word("padding_mode", {"zeros", "border", "reflection"})},
                 {"align_corners", t.flag("align_corner")}});
    t.give(squeezed(t, result, {0}));
}

Layers detection_layers() {
    const Parameters region = {whole(0, "pooled_width"), whole(1, "pooled_height"), real(2, "spatial_scale", 1)};
    const Parameters yolo = {whole(0, "num_class", 20), whole(1, "num_box", 5),
                             real(2, "confidence_threshold", 0.01), real(3, "nms_threshold", 0.45),
                             reals(4, "biases")};
    return {
        {"PriorBox",
         Custom,
         prior_box,
         {reals(0, "min_sizes"), reals(1, "max_sizes"), reals(2, "aspect_ratios"), real(3, "variance_0", 0.1),
          real(4, "variance_1", 0.1), real(5, "variance_2", 0.2), real(6, "variance_3", 0.2), whole(7, "flip", 1),
          whole(8, "clip"), whole(9, "image_width"), whole(10, "image_height"), real(11, "step_width", kUnset),
          real(12, "step_height", kUnset), real(13, "offset", 0), whole(14, "step_mmdetection"),
          whole(15, "center_mmdetection")},
         {"x", optional_slot("image")},
         nullptr,
         OpFamily::Constant},
        {"DetectionOutput",
         NonMaxSuppression,
         detections,
         {whole(0, "num_class"), real(1, "nms_threshold", 0.05), whole(2, "nms_top_k", 300),
          whole(3, "keep_top_k", 100), real(4, "confidence_threshold", 0.5), real(5, "variance_0", 0.1),
          real(6, "variance_1", 0.1), real(7, "variance_2", 0.2), real(8, "variance_3", 0.2)},
         {"boxes", "scores", "priors"}},
        {"Proposal",
         NonMaxSuppression,
         proposals,
         {whole(0, "feat_stride", 16), whole(1, "base_size", 16), whole(2, "pre_nms_topN", 6000),
          whole(3, "after_nms_topN", 300), real(4, "nms_thresh", 0.7), whole(5, "min_size", 16)},
         {"scores", "boxes", "image"}},
        {"ROIPooling", MaxRoiPool, pool_region, region, {"x", "rois"}},
        {"ROIAlign",
         RoiAlign,
         pool_region,
         joined(region, {whole(3, "sampling_ratio"), whole(4, "aligned"), whole(5, "version")}),
         {"x", "rois"}},
        {"PSROIPooling",
         Custom,
         pool_region,
         {whole(0, "pooled_width", 7), whole(1, "pooled_height", 7), real(2, "spatial_scale", 0.0625),
          whole(3, "output_dim")},
         {"x", "rois"},
         nullptr,
         OpFamily::Pooling},
        {"GridSample",
         GridSample,
         sample_grid,
         {whole(0, "sample_type", 1), whole(1, "padding_mode", 1), whole(2, "align_corner"),
          whole(3, "permute_fusion")},
         {"x", "grid"}},
        {"YoloDetectionOutput", NonMaxSuppression, detections, yolo, {variadic_slot("inputs")}},
        {"Yolov3DetectionOutput",
         NonMaxSuppression,
         detections,
         joined(yolo, {reals(5, "mask"), reals(6, "anchors_scale")}),
         {variadic_slot("inputs")}},
    };
}

} // namespace

Layers shape_layers() {
    const Parameters sizes = {whole(0, "w"), whole(1, "h"), whole(11, "d"), whole(2, "c")};
    Layers layers = {
        {"Input", Custom, nullptr, sizes, {}},
        {"MemoryData",
         Identity,
         [](Translation& t) { t.give(t.adapt(Identity, {converted(t, t.in(0), DType::Float32)})); },
         joined(sizes, {whole(21, "load_type", 1)}),
         {"value"},
         load_memory},
        {"Split", Identity, copies},
        {"DeepCopy", Identity, copies},
        {"Noop", Identity, no_operation, {}, {variadic_slot("inputs")}},
        {"Concat",
         Concat,
         [](Translation& t) {
             t.give(t.apply(Concat, t.inputs(), {{"axis", t.integer("axis")}}));
         },
         {whole(0, "axis")},
         {variadic_slot("inputs")}},
        {"Flatten", Flatten,
         [](Translation& t) {
             t.give(t.apply(Reshape, {t.in(0), t.sizes(Sizes{-1})}));
         }},
        {"Reshape",
         Reshape,
         reshape,
         {whole(0, "w", {}),
          whole(1, "h", {}),
          whole(11, "d", {}),
          whole(2, "c", {}),
          {6, string_attribute("shape_expr")}},
         {"x", optional_slot("like")}},
        {"Permute", Transpose, permute, {whole(0, "order_type")}},
        {"Slice", Split, slice, {wholes(0, "slices"), whole(1, "axis"), wholes(2, "indices")}},
        {"Crop",
         Slice,
         crop,
         {whole(0, "woffset"),
          whole(1, "hoffset"),
          whole(13, "doffset"),
          whole(2, "coffset"),
          whole(3, "outw"),
          whole(4, "outh"),
          whole(14, "outd"),
          whole(5, "outc"),
          whole(6, "woffset2"),
          whole(7, "hoffset2"),
          whole(15, "doffset2"),
          whole(8, "coffset2"),
          wholes(9, "starts"),
          wholes(10, "ends"),
          wholes(11, "axes"),
          {19, string_attribute("starts_expr")},
          {20, string_attribute("ends_expr")},
          {21, string_attribute("axes_expr")}},
         {"x", optional_slot("like")}},
        {"Squeeze",
         Squeeze,
         squeeze,
         {whole(0, "squeeze_w"), whole(1, "squeeze_h"), whole(11, "squeeze_d"), whole(2, "squeeze_c"),
          wholes(3, "axes")}},
        {"ExpandDims",
         Unsqueeze,
         [](Translation& t) {
             t.give(t.apply(Unsqueeze, {t.in(0), t.sizes(t.integers("axes"))}));
         },
         {wholes(3, "axes")}},
        {"Tile", Tile, tile, {whole(0, "axis"), whole(1, "tiles", 1), wholes(2, "repeats")}},
        {"Flip", Slice, flip, {wholes(0, "axes")}},
        {.type = "ShuffleChannel",
         .meaning = shuffle_channels,
         .parameters = {whole(0, "group", 1), whole(1, "reverse")},
         .family = OpFamily::Shape},
    };
    std::ranges::move(detection_layers(), std::back_inserter(layers));
    return layers;
}

} // namespace nodeglass::ncnn
