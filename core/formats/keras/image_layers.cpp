// Convolutions, pools and the other layers over one, two or three axes of space.
#include "core/base/text.h"
#include "core/formats/keras/meanings.h"
#include "core/meaning/rearranged.h"

#include <algorithm>

namespace nodeglass::keras {
namespace {

using enum OpCode;

/// A layer's input with its channels first, and the settings that have an entry for each axis of space.
class Space {
public:
    explicit Space(Translation& t) : t_(t), is_planar_(t.text("data_format") == "channels_first") {
        // The class says how many axes there are: Conv2D.
        const std::string& type = t.op().type;
        const size_t digit = type.find_first_of("123");
        rank = digit == std::string::npos ? 2 : type[digit] - '0';
        const Dims own = shape_of_rank(t, t.in(0), rank + 2);
        batch = own[0];
        channels = own[is_planar_ ? 1 : -1];
        sizes = is_planar_ ? own.slice(2) : own.slice(1, rank + 1);
    }

    Local planar(Local x) const { return is_planar_ ? x : permuted(t_, x, with_axes({0, rank + 1}, 1, {})); }
    Local restored(Local y) const { return is_planar_ ? y : permuted(t_, y, with_axes({0}, 2, {1})); }
    /// Those of space, in the layer's own layout.
    Sizes axes() const { return with_axes({}, is_planar_ ? 2 : 1, {}); }
    /// Keras has a kernel's two axes of channels last, and the other way round.
    Local kernel(Local w) const { return permuted(t_, w, with_axes({rank + 1, rank}, 0, {})); }

    Sizes each(const char* name, const Sizes& otherwise = {}) const {
        Sizes numbers = whole_numbers(t_, name);
        if (numbers.empty())
            numbers = otherwise;
        if (numbers.size() == 1)
            numbers = Sizes(size_t(rank), numbers[0]);
        if (std::ssize(numbers) != rank || std::ranges::min(numbers) < 1)
            t_.fail(cat("needs ", count_of(uint64_t(rank), "positive number"), " for ", quote(name)));
        return numbers;
    }

    /// All the margins before, then all those after.
    Sizes margins(const char* name) const {
        const Sizes given = whole_numbers(t_, name);
        const auto count = size_t(rank);
        if (given.size() != 1 && given.size() != count && given.size() != 2 * count)
            t_.fail(cat("has ", count_of(given.size(), "number"), " for ", quote(name)));
        Sizes margins(2 * count);
        for (size_t axis = 0; axis < count; ++axis)
            for (size_t side = 0; side < 2; ++side)
                margins[side * count + axis] =
                    given[given.size() == 2 * count ? 2 * axis + side : axis % given.size()];
        return margins;
    }

    int64_t rank = 0;
    Expr batch;
    Expr channels;
    Dims sizes;

private:
    Sizes with_axes(Sizes before, int64_t first, const Sizes& after) const {
        for (int64_t axis = 0; axis < rank; ++axis)
            before.push_back(first + axis);
        before.insert(before.end(), after.begin(), after.end());
        return before;
    }

    Translation& t_;
    bool is_planar_;
};

Dims dims_of(const Sizes& sizes) {
    return {sizes.begin(), sizes.end()};
}

Arguments window(Translation& t, const Sizes& kernel, const Sizes& strides, const Sizes& dilations) {
    Arguments arguments = {{"kernel_shape", kernel}, {"strides", strides}};
    const bool is_dilated = !dilations.empty() && std::ranges::max(dilations) > 1;
    if (is_dilated)
        arguments.emplace_back("dilations", dilations);
    const std::string padding = t.text("padding");
    if (padding == "valid")
        return arguments;
    if (padding != "same" && padding != "causal")
        t.lack("with the padding " + quote(padding));
    if (padding == "same" && std::ranges::max(strides) > 1) {
        arguments.emplace_back("auto_pad", "SAME_UPPER");
        return arguments;
    }
    Sizes pads(2 * kernel.size());
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
        const int64_t total = (kernel[axis] - 1) * (is_dilated ? dilations[axis] : 1);
        pads[axis] = padding == "causal" ? total : total / 2;
        pads[kernel.size() + axis] = total - pads[axis];
    }
    arguments.emplace_back("pads", pads);
    return arguments;
}

Arguments convolution_window(Translation& t, const Space& space, int64_t groups) {
    Arguments arguments =
        window(t, space.each("kernel_size"), space.each("strides", {1}), space.each("dilation_rate", {1}));
    arguments.emplace_back("group", groups);
    return arguments;
}

void convolution(Translation& t) {
    const Space space(t);
    const Local x = real_input(t);
    const Expr filters = positive_attribute(t, "filters");
    const int64_t groups = positive_attribute(t, "groups");
    const Dims kernel = dims_of(space.each("kernel_size"));
    // For Theano, Keras 1 has its kernels as ONNX does.
    const Local w = t.text("dim_ordering") == "th"
                        ? weight(t, 1, Dims{filters, space.channels} + kernel, x)
                        : space.kernel(weight(t, 1, kernel + Dims{floor_div(space.channels, groups), filters}, x));
    const Local y =
        t.apply(Conv, {space.planar(x), w, weight(t, 2, {filters}, x)}, convolution_window(t, space, groups));
    t.give(activated(t, space.restored(y)));
}

/// All steps at once, with a stand-in for their states, which gives its shapes and its cost.
void convolutional_lstm(Translation& t) {
    const Dims sequence = t.shape(t.in(0));
    if (sequence.rank() < 4)
        t.fail("needs a sequence of images");
    t.substitute(0, reshaped(t, t.in(0), Dims{sequence[0] * sequence[1]} + sequence.slice(2)));
    const Space space(t);
    const Local x = real_input(t);
    const Expr filters = positive_attribute(t, "filters");
    const Sizes kernel = space.each("kernel_size");
    const Local w = space.kernel(weight(t, 1, dims_of(kernel) + Dims{space.channels, filters * 4}, x));
    const Local r = space.kernel(weight(t, 2, dims_of(kernel) + Dims{filters, filters * 4}, x));
    const Local fresh =
        t.apply(Conv, {space.planar(x), w, weight(t, 3, {filters * 4}, x)}, convolution_window(t, space, 1));
    const Local state = t.stand_in(t.dtype(x), t.shape(fresh).with(1, filters));
    const Local kept = t.apply(Conv, {state, r}, {{"auto_pad", "SAME_UPPER"}});
    const Locals gates = t.apply_for(4, Split, {t.apply(Add, {fresh, kept})}, {{"axis", 1}, {"num_outputs", 4}});
    const auto gated = [&](size_t gate, Local y) { return t.apply(Mul, {t.apply(Sigmoid, {gates[gate]}), y}); };
    const Local cell = t.apply(Add, {gated(0, activated(t, gates[2])), gated(1, state)});
    const Local steps = space.restored(gated(3, activated(t, cell)));

    const Dims image = t.shape(steps).slice(1);
    const Local last = rearranged(t, {steps}, Dims{sequence[0]} + image, DType::Unknown);
    t.give({t.flag("return_sequences") ? reshaped(t, steps, sequence.slice(0, 2) + image) : last, last, last});
    t.withhold_values("whose steps the vocabulary cannot chain");
}

/// Both are planar.
Local depthwise(Translation& t, const Space& space, Local x, std::optional<size_t> bias_port) {
    const Dims kernel = dims_of(space.each("kernel_size"));
    const Expr multiplier = positive_attribute(t, "depth_multiplier");
    const Local w = weight(t, 1, kernel + Dims{space.channels, multiplier}, x);
    const std::optional<int64_t> groups = t.shape(w)[-2].number();
    if (!groups)
        throw NotKnown();
    const Expr filters = multiplier * *groups;
    const Local bias = bias_port ? weight(t, *bias_port, {filters}, x) : Local::None;
    return t.apply(Conv, {x, space.kernel(reshaped(t, w, kernel + Dims{1, filters})), bias},
                   convolution_window(t, space, *groups));
}

void depthwise_convolution(Translation& t) {
    const Space space(t);
    t.give(activated(t, space.restored(depthwise(t, space, space.planar(real_input(t)), 2))));
}

void separable_convolution(Translation& t) {
    const Space space(t);
    const Local x = depthwise(t, space, space.planar(real_input(t)), std::nullopt);
    const Expr filters = positive_attribute(t, "filters");
    const Dims shape = dims_of(Sizes(size_t(space.rank), 1)) + Dims{t.shape(x)[1], filters};
    const Local y = t.apply(Conv, {x, space.kernel(weight(t, 2, shape, x)), weight(t, 3, {filters}, x)});
    t.give(activated(t, space.restored(y)));
}

void transposed_convolution(Translation& t) {
    const Space space(t);
    const Sizes kernel = space.each("kernel_size");
    const Sizes strides = space.each("strides", {1});
    const Sizes dilations = space.each("dilation_rate", {1});
    const Sizes given = whole_numbers(t, "output_padding");
    const bool is_same = t.text("padding") == "same";
    if (!is_same && t.text("padding") != "valid")
        t.lack("with the padding " + quote(t.text("padding")));
    Sizes pads(2 * kernel.size());
    Sizes added(kernel.size());
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
        const int64_t reach = (kernel[axis] - 1) * dilations[axis] + 1;
        // By how much the result is shorter than all that the kernel touches.
        int64_t cut = is_same ? reach - strides[axis] : std::min<int64_t>(reach - strides[axis], 0);
        if (!given.empty())
            cut = (is_same ? reach / 2 * 2 : 0) - given[axis % given.size()];
        added[axis] = std::max<int64_t>(-cut, 0);
        pads[axis] = (cut + added[axis]) / 2;
        pads[kernel.size() + axis] = cut + added[axis] - pads[axis];
    }
    const Local x = real_input(t);
    const Expr filters = positive_attribute(t, "filters");
    const Local w = space.kernel(weight(t, 1, dims_of(kernel) + Dims{filters, space.channels}, x));
    const Local y =
        t.apply(ConvTranspose, {space.planar(x), w, weight(t, 2, {filters}, x)},
                {{"strides", strides}, {"dilations", dilations}, {"pads", pads}, {"output_padding", added}});
    t.give(activated(t, space.restored(y)));
}

void pool(Translation& t) {
    const Space space(t);
    const Sizes size = space.each("pool_size");
    t.give(space.restored(
        t.apply(t.code(), {space.planar(t.in(0))}, window(t, size, space.each("strides", size), {}))));
}

void global_pool(Translation& t) {
    const Space space(t);
    const Local y = space.restored(t.apply(t.code(), {space.planar(t.in(0))}));
    t.give(t.flag("keepdims") ? y : squeezed(t, y, space.axes()));
}

void zero_padding(Translation& t) {
    const Space space(t);
    t.give(t.apply(Pad, {t.in(0), t.sizes(space.margins("padding")), Local::None, t.sizes(space.axes())}));
}

void cropping(Translation& t) {
    const Space space(t);
    const Sizes margins = space.margins("cropping");
    const Sizes starts(margins.begin(), margins.begin() + space.rank);
    Sizes ends(margins.begin() + space.rank, margins.end());
    for (int64_t& end : ends)
        end = end == 0 ? INT64_MAX : -end;
    t.give(t.apply(Slice, {t.in(0), t.sizes(starts), t.sizes(ends), t.sizes(space.axes())}));
}

void center_crop(Translation& t) {
    const Space space(t);
    Local x = real_input(t);
    for (const int64_t axis : {0, 1}) {
        const Expr size = positive_attribute(t, axis == 0 ? "height" : "width");
        if (!is_at_most(size, space.sizes[axis]))
            t.lack("of an image that may be smaller than its result");
        const Expr start = floor_div(space.sizes[axis] - size, 2);
        x = part_of(t, x, space.axes()[size_t(axis)], start, start + size);
    }
    t.give(t.apply(Identity, {x}));
}

Arguments interpolation(Translation& t) {
    const std::string method = t.text("interpolation");
    if (method != "nearest" && method != "bilinear")
        t.withhold_values("with the interpolation " + quote(method));
    if (t.flag("antialias") || t.flag("crop_to_aspect_ratio") || t.flag("pad_to_aspect_ratio"))
        t.withhold_values("with antialiasing, or keeping the aspect ratio");
    if (method == "nearest")
        return {{"mode", "nearest"}, {"nearest_mode", "round_prefer_ceil"}};
    return {{"mode", "linear"}};
}

void up_sampling(Translation& t) {
    const Space space(t);
    Array scales(DType::Float32, {space.rank + 2});
    scales.reals = {1, 1};
    for (const int64_t factor : space.each("size"))
        scales.reals.push_back(double(factor));
    const Locals operands = {space.planar(t.in(0)), Local::None, t.constant(std::move(scales))};
    t.give(space.restored(t.apply(Resize, operands, interpolation(t))));
}

void resizing(Translation& t) {
    const Space space(t);
    const Local sizes =
        t.sizes(Dims{space.batch, space.channels, positive_attribute(t, "height"), positive_attribute(t, "width")});
    t.give(space.restored(
        t.apply(Resize, {space.planar(real_input(t)), Local::None, Local::None, sizes}, interpolation(t))));
}

} // namespace

OperatorRows image_layers() {
    const std::vector<Slot> weights = {"x", "weight", optional_slot("bias")};
    const std::vector<AttrSchema> pooling = {ints_attribute("pool_size"), ints_attribute("strides"),
                                             enum_attribute("padding", "valid")};
    const auto convolving = [](std::vector<AttrSchema> own) {
        own.insert(own.end(),
                   {ints_attribute("kernel_size"), ints_attribute("strides"), enum_attribute("padding", "valid"),
                    ints_attribute("dilation_rate"), enum_attribute("activation")});
        return own;
    };
    const AttrSchema filters = int_attribute("filters");
    const AttrSchema multiplier = int_attribute("depth_multiplier", 1);
    return {
        {{"Conv2D", "Conv1D", "Conv3D", "Convolution2D", "AtrousConvolution2D"},
         Conv,
         convolution,
         weights,
         convolving({filters, int_attribute("groups", 1)})},
        {{"DepthwiseConv2D", "DepthwiseConv1D"}, Conv, depthwise_convolution, weights, convolving({multiplier})},
        {{"SeparableConv2D", "SeparableConv1D", "SeparableConvolution2D"},
         Conv,
         separable_convolution,
         {"x", "weight", "pointwise_weight", optional_slot("bias")},
         convolving({filters, multiplier})},
        {{"Conv2DTranspose", "Conv1DTranspose", "Conv3DTranspose"},
         ConvTranspose,
         transposed_convolution,
         weights,
         convolving({filters})},
        {{"ConvLSTM2D", "ConvLSTM1D", "ConvLSTM3D"},
         Custom,
         convolutional_lstm,
         {"x", "weight", "r", optional_slot("bias"), optional_slot("initial_h"), optional_slot("initial_c")},
         convolving({filters}),
         OpFamily::Recurrent},
        {{"CenterCrop"}, Slice, center_crop},
        {{"MaxPooling2D", "MaxPooling1D", "MaxPooling3D"}, MaxPool, pool, {"x"}, pooling},
        {{"AveragePooling2D", "AveragePooling1D", "AveragePooling3D"}, AveragePool, pool, {"x"}, pooling},
        {{"GlobalMaxPooling2D", "GlobalMaxPooling1D", "GlobalMaxPooling3D"}, GlobalMaxPool, global_pool},
        {{"GlobalAveragePooling2D", "GlobalAveragePooling1D", "GlobalAveragePooling3D"},
         GlobalAveragePool,
         global_pool},
        {{"ZeroPadding2D", "ZeroPadding1D", "ZeroPadding3D"}, Pad, zero_padding},
        {{"Cropping2D", "Cropping1D", "Cropping3D"}, Slice, cropping},
        {{"UpSampling2D", "UpSampling1D", "UpSampling3D"},
         Resize,
         up_sampling,
         {"x"},
         {enum_attribute("interpolation", "nearest")}},
        {{"Resizing"}, Resize, resizing, {"x"}, {enum_attribute("interpolation", "bilinear")}},
    };
}

} // namespace nodeglass::keras
