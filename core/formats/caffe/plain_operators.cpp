// The layers without weights: pools, activations, arithmetic, changes of shape, data, and SSD's boxes.
#include "core/formats/caffe/operators.h"
#include "core/meaning/caffe_operators.h"
#include "core/meaning/rearranged.h"

#include <algorithm>
#include <cmath>

namespace nodeglass::caffe {
namespace {

using enum OpCode;

/// Whether rounding up makes a last window that holds nothing. Caffe drops that only where there is padding.
bool may_leave_image(const Expr& size, int64_t kernel, int64_t stride) {
    return kernel < stride && !is_at_most(ceil_div(size - kernel, stride) * stride + 1, size);
}

void pooling(Translation& t) {
    const Local x = t.in(0);
    const std::string kind = t.text("pool");
    if (kind != "MAX" && kind != "AVE")
        t.lack(cat("of the kind ", quote(kind)));
    if (t.flag("global_pooling"))
        return t.give(t.apply(kind == "MAX" ? GlobalMaxPool : GlobalAveragePool, {x}));
    const Sizes kernel = by_axis(t, "kernel_size", "kernel", 2, 0);
    const Sizes strides = by_axis(t, "stride", "stride", 2, 1);
    Sizes pads = at_both_ends(by_axis(t, "pad", "pad", 2, 0));
    if (std::ranges::count(kernel, 0) + std::ranges::count(strides, 0) > 0)
        t.fail("needs a kernel_size and a stride above 0");
    const bool has_padding = pads != Sizes(4);
    bool rounds_up = t.flag("ceil_mode") && t.text("round_mode") != "FLOOR" && t.text("round_mode") != "1";
    const Dims shape = shape_of_rank(t, x, 4);
    if (rounds_up && !has_padding &&
        (may_leave_image(shape[2], kernel[0], strides[0]) || may_leave_image(shape[3], kernel[1], strides[1]))) {
        pads = {0, 0, strides[0] - 1, strides[1] - 1};
        rounds_up = false;
        t.withhold_values("with a last window outside the image");
    }
    Arguments window = {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}, {"ceil_mode", rounds_up}};
    if (kind == "AVE")
        window.emplace_back("count_include_pad", has_padding);
    t.give(t.apply(kind == "MAX" ? MaxPool : AveragePool, {x}, window));
    if (t.output_count() > 1)
        t.give(1, stand_in_for(t, t.given(0)));
}

void relu(Translation& t) {
    const double slope = t.real("negative_slope");
    t.give(slope == 0 ? t.apply(Relu, {t.in(0)}) : t.apply(LeakyRelu, {t.in(0)}, {{"alpha", slope}}));
}

void eltwise(Translation& t) {
    const std::string operation = t.text("operation");
    if (operation != "SUM" && operation != "PROD" && operation != "MAX")
        t.lack(cat("with the operation ", quote(operation)));
    const std::vector<double> factors = operation == "SUM" ? t.reals("coeff") : std::vector<double>();
    if (!factors.empty() && factors.size() != t.input_count())
        t.fail("needs a coeff for each bottom");
    t.give(combined_elements(t, factors));
}

void axpy(Translation& t) {
    const Dims shape = shape_of_rank(t, t.in(1), 4);
    t.give(t.apply(Add, {t.apply(Mul, {t.in(1), reshaped(t, t.in(0), {shape[0], shape[1], 1, 1})}), t.in(2)}));
}

void reduction(Translation& t) {
    const std::map<std::string, OpCode> codes = {
        {"SUM", ReduceSum}, {"ASUM", ReduceL1}, {"SUMSQ", ReduceSumSquare}, {"MEAN", ReduceMean}};
    const auto code = codes.find(t.text("operation"));
    if (code == codes.end())
        t.lack(cat("with the operation ", quote(t.text("operation"))));
    const Sizes axes = axes_from(t, t.in(0), t.axis(t.in(0), t.integer("axis")));
    t.give(times(t, reduced(t, code->second, t.in(0), axes, false), t.real("coeff")));
}

void arg_max(Translation& t) {
    const bool has_axis = t.is_set("axis");
    const int64_t count = positive_attribute(t, "top_k");
    const Local x = has_axis ? t.in(0) : t.adapt(Flatten, {t.in(0)}, {{"axis", 1}});
    const Locals best = t.apply_for(2, TopK, {x, t.sizes(Sizes{count})}, {{"axis", t.integer("axis", 1)}});
    const Local places = converted(t, best[1], t.dtype(x));
    if (has_axis)
        return t.give(t.flag("out_max_val") ? best[0] : places);
    const Local rows = t.flag("out_max_val") ? stacked(t, {places, best[0]}, 1) : unsqueezed(t, places, {1});
    t.give(reshaped(t, rows, t.shape(rows) + Dims(size_t(std::max<int64_t>(t.rank(t.in(0)) - 3, 0)), 1)));
}

void copies(Translation& t) {
    t.give(Locals(t.output_count(), t.adapt(Identity, {t.in(0)})));
}

/// The fork of Faster R-CNN may scale in tests, in place of training. SegNet's may drop in tests too.
void dropout(Translation& t) {
    copies(t);
    if (!t.flag("scale_train"))
        t.give(times(t, t.in(0), 1 - t.real("dropout_ratio")));
    if (t.flag("sample_weights_test"))
        t.withhold_values("that drops elements in tests too");
}

void slice(Translation& t) {
    const int64_t axis = t.integer(t.is_set("slice_dim") ? "slice_dim" : "axis");
    const Expr size = t.shape(t.in(0))[axis];
    const Sizes points = t.integers("slice_point");
    const auto count = int64_t(t.output_count());
    if (count == 0 || (!points.empty() && std::ssize(points) != count - 1))
        t.fail("needs one top more than it has slice points");
    Dims sizes;
    Expr start = 0;
    for (int64_t top = 0; top < count; ++top) {
        Expr end = size;
        if (points.empty())
            end = floor_div(size, count) * (top + 1);
        else if (top < count - 1)
            end = points[size_t(top)];
        sizes.push_back(end - start);
        start = end;
    }
    t.give(t.apply_for(t.output_count(), Split, {t.in(0), t.sizes(sizes)}, {{"axis", axis}}));
}

void give_reshaped(Translation& t, const Dims& shape) {
    t.give(t.apply(Reshape, {t.in(0), t.sizes(shape)}, {{"allowzero", true}}));
}

void flatten(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const int64_t first = t.axis(t.in(0), t.integer("axis"));
    const int64_t end = t.axis(t.in(0), t.integer("end_axis")) + 1;
    if (first == 1 && end == shape.rank())
        return t.give(t.apply(Flatten, {t.in(0)}, {{"axis", 1}}));
    give_reshaped(t, shape.slice(0, first) + Dims{shape.slice(first, end).product()} + shape.slice(end));
}

void reshape(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    const int64_t axis = t.integer("axis");
    const int64_t count = t.integer("num_axes");
    const int64_t first = axis < 0 ? shape.rank() + 1 + axis : axis;
    if (first < 0 || first > shape.rank() || count < -1 || count > shape.rank() - first)
        t.fail(cat("has an axis or a num_axes outside ", shape.text()));
    Dims wanted = shape.slice(0, first);
    for (const int64_t size : t.integers("shape.dim"))
        wanted.push_back(size == 0 ? shape[wanted.rank()] : size);
    give_reshaped(t, wanted + shape.slice(count < 0 ? shape.rank() : first + count));
}

void permute(Translation& t) {
    Sizes order = t.integers("order");
    for (const int64_t axis : axes_from(t, t.in(0)))
        if (std::ranges::count(order, axis) == 0)
            order.push_back(axis);
    t.give(t.apply(Transpose, {t.in(0)}, {{"perm", order}}));
}

void tile(Translation& t) {
    const Dims repeats = Dims(size_t(t.rank(t.in(0))), 1).with(t.integer("axis"), positive_attribute(t, "tiles"));
    t.give(t.apply(Tile, {t.in(0), t.sizes(repeats)}));
}

void crop(Translation& t) {
    const Dims like = shape_of_rank(t, t.in(1), t.rank(t.in(0)));
    const Sizes axes = axes_from(t, t.in(0), t.axis(t.in(0), t.integer("axis")));
    Sizes starts = t.integers("offset", {0});
    if (starts.size() == 1)
        starts = Sizes(axes.size(), starts[0]);
    if (starts.size() != axes.size())
        t.fail("needs one offset, or one for each axis that it crops");
    Dims ends;
    Dims shape = t.shape(t.in(0));
    for (size_t at = 0; at < axes.size(); ++at) {
        shape[axes[at]] = like[axes[at]];
        ends.push_back(like[axes[at]] + starts[at]);
    }
    t.give(reshaped(t, t.apply(Slice, {t.in(0), t.sizes(starts), t.sizes(ends), t.sizes(axes)}), shape));
}

void shuffle_channels(Translation& t) {
    const Dims shape = shape_of_rank(t, t.in(0), 4);
    const int64_t groups = positive_attribute(t, "group");
    const Local grouped = reshaped(t, t.in(0), {shape[0], groups, floor_div(shape[1], groups), shape[2], shape[3]});
    t.give(reshaped(t, t.apply(Transpose, {grouped}, {{"perm", Sizes{0, 2, 1, 3, 4}}}), shape));
}

/// SegNet's puts each element back where a pool has found it.
void unpool(Translation& t) {
    Dims shape = shape_of_rank(t, t.in(0), 4);
    const double both = t.real("scale", 2);
    if (!(both >= 1 && both <= INT32_MAX))
        t.fail("needs a scale of at least 1");
    for (const auto& [axis, end] : {std::pair(2, "_h"), {3, "_w"}}) {
        const int64_t factor = t.integer(cat("scale", end), int64_t(both));
        if (t.is_set("upsample_h") && t.is_set("upsample_w"))
            shape[axis] = positive_attribute(t, cat("upsample", end).c_str());
        else
            shape[axis] = shape[axis] * factor - (t.flag(cat("pad_out", end)) ? 1 : 0);
    }
    t.give(rearranged(t, {t.in(0)}, shape, DType::Unknown));
    t.withhold_values("with a mask");
}

void upsample(Translation& t) {
    if (t.input_count() != 1)
        return unpool(t);
    if (t.node().attributes.size() > 1)
        t.lack("with sizes and no mask");
    const Dims shape = shape_of_rank(t, t.in(0), 4);
    const double factor = t.real("scale");
    if (!(factor >= 1 && factor <= INT32_MAX) || factor != std::floor(factor))
        t.lack("without a whole scale");
    const Dims wanted = {shape[0], shape[1], shape[2] * int64_t(factor), shape[3] * int64_t(factor)};
    t.give(t.apply(
        Resize, {t.in(0), Local::None, Local::None, t.sizes(wanted)},
        {{"coordinate_transformation_mode", std::string("asymmetric")}, {"nearest_mode", std::string("floor")}}));
}

/// DeepLab's. Its pads only crop, and the corners of the image stay where they are.
void interpolate(Translation& t) {
    const Dims shape = shape_of_rank(t, t.in(0), 4);
    const int64_t before = t.integer("pad_beg");
    const int64_t after = t.integer("pad_end");
    if (std::max(before, after) > 0 || std::min(before, after) < INT32_MIN)
        t.fail("has a pad above 0");
    Local x = t.in(0);
    Dims wanted = shape;
    for (const int64_t axis : {2, 3}) {
        if (before != 0 || after != 0)
            x = part_of(t, x, axis, -before, shape[axis] + after);
        const Expr gaps = shape[axis] + before + after - 1;
        if (t.is_set("shrink_factor") || t.is_set("zoom_factor"))
            wanted[axis] =
                floor_div(gaps, positive_attribute(t, "shrink_factor")) * positive_attribute(t, "zoom_factor") + 1;
        else if (t.has(1) && !t.is_set("height"))
            wanted[axis] = shape_of_rank(t, t.in(1), 4)[axis];
        else
            wanted[axis] = positive_attribute(t, axis == 2 ? "height" : "width");
    }
    t.give(t.apply(
        Resize, {x, Local::None, Local::None, t.sizes(wanted)},
        {{"mode", std::string("linear")}, {"coordinate_transformation_mode", std::string("align_corners")}}));
}

/// The width and height of each box of one cell, in pixels.
std::vector<std::pair<double, double>> prior_sizes(const Translation& t) {
    constexpr size_t kMostListed = 256;
    const std::vector<double> least = t.reals("min_size");
    const std::vector<double> most = t.reals("max_size");
    if (least.empty() || (!most.empty() && most.size() != least.size()))
        t.fail("needs a min_size, and one for each max_size");
    if (least.size() + t.length("aspect_ratio") > kMostListed)
        t.lack("with so many sizes");
    std::vector<double> ratios = {1};
    for (const double ratio : t.reals("aspect_ratio")) {
        if (std::ranges::any_of(ratios, [ratio](double known) { return std::abs(known - ratio) < 1e-6; }))
            continue;
        ratios.push_back(ratio);
        if (t.flag("flip"))
            ratios.push_back(1 / ratio);
    }
    std::vector<std::pair<double, double>> sizes;
    for (size_t at = 0; at < least.size(); ++at) {
        // Caffe keeps these two in ints.
        const double side = std::trunc(least[at]);
        sizes.emplace_back(side, side);
        if (!most.empty())
            sizes.emplace_back(std::sqrt(side * std::trunc(most[at])), std::sqrt(side * std::trunc(most[at])));
        for (size_t ratio = 1; ratio < ratios.size(); ++ratio)
            sizes.emplace_back(side * std::sqrt(ratios[ratio]), side / std::sqrt(ratios[ratio]));
    }
    return sizes;
}

void prior_box(Translation& t) {
    constexpr int64_t kMostElements = 1 << 20;
    const std::vector<std::pair<double, double>> sizes = prior_sizes(t);
    const Dims cells = shape_of_rank(t, t.in(0), 4).slice(2);
    const Expr count = cells.product() * std::ssize(sizes) * 4;
    const std::optional<Sizes> known = (cells + shape_of_rank(t, t.in(1), 4).slice(2)).numbers();
    const std::vector<double> variances = t.length("variance") > 0 ? t.reals("variance") : std::vector{0.1};
    if (!known || count.number().value_or(0) < 1 || *count.number() > kMostElements)
        return t.give(t.opaque(DType::Float32, Dims{1, 2, count}, "without the sizes of a small image"));
    const auto setting = [&t](const char* own, const char* both, double otherwise) {
        const double number = t.real(own, t.real(both));
        return number > 0 ? number : otherwise;
    };
    const int64_t rows = (*known)[0];
    const int64_t columns = (*known)[1];
    const double height = setting("img_h", "img_size", double((*known)[2]));
    const double width = setting("img_w", "img_size", double((*known)[3]));
    const double down = setting("step_h", "step", height / double(rows));
    const double across = setting("step_w", "step", width / double(columns));
    Array boxes(DType::Float32, {1, 2, *count.number()});
    int64_t at = 0;
    for (int64_t cell = 0; cell < rows * columns; ++cell) {
        const int64_t row = cell / columns;
        const double x = (double(cell % columns) + t.real("offset")) * across;
        const double y = (double(row) + t.real("offset")) * down;
        for (const auto& [w, h] : sizes) {
            for (const double edge :
                 {(x - w / 2) / width, (y - h / 2) / height, (x + w / 2) / width, (y + h / 2) / height}) {
                boxes.set_real(*count.number() + at, variances[size_t(at) % variances.size()]);
                boxes.set_real(at++, t.flag("clip") ? std::clamp(edge, 0.0, 1.0) : edge);
            }
        }
    }
    t.give(t.constant(std::move(boxes)));
}

void detection_output(Translation& t) {
    t.give(t.opaque(DType::Float32, Dims{1, 1, t.invent("detections", 1, Expr()), 7}));
}

/// A layer in Python, whose shapes are not known, often proposes them.
Expr region_count(Translation& t) {
    return t.fact(t.in(1)).shape ? t.shape(t.in(1))[0] : t.invent("regions", 0, Expr());
}

void roi_pooling(Translation& t) {
    const Dims shape = {region_count(t), shape_of_rank(t, t.in(0), 4)[1], positive_attribute(t, "pooled_h"),
                        positive_attribute(t, "pooled_w")};
    t.give(t.opaque(DType::Float32, shape));
}

void position_sensitive_pooling(Translation& t) {
    const int64_t side = positive_attribute(t, "group_size");
    t.give(t.opaque(DType::Float32, Dims{region_count(t), positive_attribute(t, "output_dim"), side, side}));
}

/// It hands on the inputs that stand for what it loads. One that runs in another phase has none.
void data(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, t.has(port) ? t.in(port) : t.stand_in(DType::Float32, std::nullopt));
}

OperatorRows arithmetic_operators() {
    const AttrSchema scale = float_attribute("scale", 1);
    const AttrSchema shift = float_attribute("shift", 0);
    const AttrSchema base = float_attribute("base", -1);
    return {
        {{"ReLU"}, Relu, relu, {"x"}, {float_attribute("negative_slope", 0)}},
        {{"ReLU6"}, Clip, [](Translation& t) { t.give(clipped(t, t.in(0), 0, 6)); }},
        {{"Clip"},
         Clip,
         [](Translation& t) { t.give(clipped(t, t.in(0), t.real("min"), t.real("max"))); },
         {"x"},
         {required(float_attribute("min")), required(float_attribute("max"))}},
        {{"ELU"},
         Elu,
         [](Translation& t) {
             t.give(t.apply(Elu, {t.in(0)}, {{"alpha", t.real("alpha")}}));
         },
         {"x"},
         {float_attribute("alpha", 1)}},
        {{"Swish"},
         Swish,
         [](Translation& t) {
             t.give(t.apply(Swish, {t.in(0)}, {{"alpha", t.real("beta")}}));
         },
         {"x"},
         {float_attribute("beta", 1)}},
        {{"Sigmoid"}, Sigmoid, same_operator},
        {{"TanH"}, Tanh, same_operator},
        {{"AbsVal"}, Abs, same_operator},
        {{"BNLL"}, Softplus, same_operator},
        {{"Softmax"},
         Softmax,
         [](Translation& t) {
             t.give(t.apply(Softmax, {t.in(0)}, {{"axis", t.integer("axis")}}));
         },
         {"x"},
         // It passes over the settings of a loss, which nets keep from their training.
         {int_attribute("axis", 1), int_attribute("ignore_label"), bool_attribute("normalize")}},
        {{"Power"}, Pow, power_of_shifted, {"x"}, {float_attribute("power", 1), scale, shift}},
        {{"Exp"}, Exp, exponential_of_base, {"x"}, {base, scale, shift}},
        {{"Log"}, Log, logarithm_of_base, {"x"}, {base, scale, shift}},
        {{"Threshold"}, Greater, above_threshold, {"x"}, {float_attribute("threshold", 0)}},
        {{"Axpy"}, Custom, axpy, {"scale", "x", "y"}, {}, OpFamily::Math},
        {{"ArgMax"},
         ArgMax,
         arg_max,
         {"x"},
         {bool_attribute("out_max_val", false), int_attribute("top_k", 1), int_attribute("axis")}},
    };
}

OperatorRows layout_operators() {
    const AttrSchema axis = int_attribute("axis", 1);
    return {
        {{"Split"}, Identity, copies},
        {{"Dropout"},
         Dropout,
         dropout,
         {"x"},
         {float_attribute("dropout_ratio", 0.5), bool_attribute("scale_train", true),
          bool_attribute("sample_weights_test", false)}},
        {{"Concat"},
         Concat,
         [](Translation& t) {
             t.give(t.apply(Concat, t.inputs(),
                            {{"axis", t.integer(t.is_set("concat_dim") ? "concat_dim" : "axis")}}));
         },
         {variadic_slot("inputs")},
         {axis, int_attribute("concat_dim")}},
        {{"Slice"}, Split, slice, {"x"}, {axis, ints_attribute("slice_point"), int_attribute("slice_dim")}},
        {{"Flatten"}, Flatten, flatten, {"x"}, {axis, int_attribute("end_axis", -1)}},
        {{"Reshape"},
         Reshape,
         reshape,
         {"x"},
         {ints_attribute("shape.dim"), int_attribute("axis", 0), int_attribute("num_axes", -1)}},
        {{"Permute"}, Transpose, permute, {"x"}, {ints_attribute("order")}},
        {{"Tile"}, Tile, tile, {"x"}, {axis, required(int_attribute("tiles"))}},
        {{"Crop"}, Slice, crop, {"x", "like"}, {int_attribute("axis", 2), ints_attribute("offset")}},
        {{"ShuffleChannel"}, Custom, shuffle_channels, {"x"}, {int_attribute("group", 1)}, OpFamily::Shape},
        {{"Interp"},
         Resize,
         interpolate,
         {"x", optional_slot("like")},
         {int_attribute("height"), int_attribute("width"), int_attribute("zoom_factor", 1),
          int_attribute("shrink_factor", 1), int_attribute("pad_beg", 0), int_attribute("pad_end", 0)}},
        {{"Upsample"},
         Resize,
         upsample,
         {"x", optional_slot("mask")},
         {float_attribute("scale"), int_attribute("scale_h"), int_attribute("scale_w"), bool_attribute("pad_out_h"),
          bool_attribute("pad_out_w"), int_attribute("upsample_h"), int_attribute("upsample_w")}},
    };
}

} // namespace

OperatorRows plain_operators() {
    OperatorRows rows = {
        {{"PriorBox"},
         Custom,
         prior_box,
         {"x", "image"},
         {floats_attribute("min_size"), floats_attribute("max_size"), floats_attribute("aspect_ratio"),
          bool_attribute("flip", true), bool_attribute("clip", false), floats_attribute("variance"),
          int_attribute("img_size"), int_attribute("img_h"), int_attribute("img_w"), float_attribute("step"),
          float_attribute("step_h"), float_attribute("step_w"), float_attribute("offset", 0.5)},
         OpFamily::Constant},
        {{"DetectionOutput"}, NonMaxSuppression, detection_output, {"boxes", "scores", "priors"}},
        {{"ROIPooling"},
         MaxRoiPool,
         roi_pooling,
         {"x", "rois"},
         {int_attribute("pooled_h"), int_attribute("pooled_w"), float_attribute("spatial_scale", 1)}},
        {{"PSROIPooling"},
         Custom,
         position_sensitive_pooling,
         {"x", "rois"},
         {int_attribute("output_dim"), int_attribute("group_size"), float_attribute("spatial_scale", 1)},
         OpFamily::Pooling},
        {.types = {"Data", "ImageData", "MemoryData", "HDF5Data", "WindowData", "DummyData", "AnnotatedData",
                   "DenseImageData", "Input"},
         .meaning = data,
         .inputs = {optional_slot("data"), optional_slot("labels")},
         .family = OpFamily::Data},
        {.types = {"Silence", "HDF5Output"},
         .meaning = [](Translation&) {},
         .inputs = {variadic_slot("inputs")},
         .family = OpFamily::Data},
    };
    for (const auto part : {arithmetic_operators, layout_operators})
        std::ranges::move(part(), std::back_inserter(rows));
    add_variants(
        rows,
        {{"Pooling"},
         MaxPool,
         pooling,
         {"x"},
         {enum_attribute("pool", "MAX"), int_attribute("kernel_size"), int_attribute("stride", 1),
          int_attribute("pad", 0), bool_attribute("global_pooling", false), enum_attribute("round_mode", "CEIL"),
          bool_attribute("ceil_mode", true), int_attribute("kernel_h"), int_attribute("kernel_w"),
          int_attribute("stride_h"), int_attribute("stride_w"), int_attribute("pad_h"), int_attribute("pad_w")}},
        {{"AVE", AveragePool}});
    add_variants(rows,
                 {{"Eltwise"},
                  Add,
                  eltwise,
                  {variadic_slot("inputs")},
                  {enum_attribute("operation", "SUM"), floats_attribute("coeff")}},
                 {{"PROD", Mul}, {"MAX", Max}});
    add_variants(rows,
                 {{"Reduction"},
                  ReduceSum,
                  reduction,
                  {"x"},
                  {enum_attribute("operation", "SUM"), int_attribute("axis", 0), float_attribute("coeff", 1)}},
                 {{"ASUM", ReduceL1}, {"SUMSQ", ReduceSumSquare}, {"MEAN", ReduceMean}});
    return rows;
}

} // namespace nodeglass::caffe
