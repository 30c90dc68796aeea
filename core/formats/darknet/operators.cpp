// Darknet's layers, as they run outside training. Every value has four axes: batch, channels, height and width.
#include "core/base/text.h"
#include "core/formats/darknet/darknet.h"
#include "core/meaning/caffe_operators.h"
#include "core/meaning/compounds.h"
#include "core/meaning/rearranged.h"

#include <algorithm>

namespace nodeglass::darknet {
namespace {

using enum OpCode;

Dims image_shape(Translation& t, size_t port = 0) {
    return shape_of_rank(t, t.in(port), 4);
}

Local weight_at(Translation& t, size_t port, Dims shape) {
    t.need_shape(port, std::move(shape));
    return t.in(port);
}

Local plus(Translation& t, Local x, double number) {
    return number == 0 ? x : t.apply(Add, {x, t.scalar_like(number, x)});
}

Local activated(Translation& t, Local x) {
    const std::map<std::string_view, OpCode> plain = {{"logistic", Sigmoid}, {"relu", Relu}, {"swish", Swish},
                                                      {"mish", Mish},        {"tanh", Tanh}, {"elu", Elu}};
    const std::string kind = t.text("activation");
    if (const auto code = plain.find(kind); code != plain.end())
        return t.apply(code->second, {x});
    if (kind == "leaky" || kind == "relie")
        return t.apply(LeakyRelu, {x}, {{"alpha", kind == "leaky" ? 0.1 : 0.01}});
    if (kind == "relu6" || kind == "hardtan")
        return kind == "relu6" ? clipped(t, x, 0, 6) : clipped(t, x, -1, 1);
    if (kind == "selu")
        return t.apply(Selu, {x}, {{"alpha", 1.6732}, {"gamma", 1.0507}});
    if (kind == "gelu")
        return t.apply(Gelu, {x}, {{"approximate", std::string("tanh")}});
    if (kind == "ramp")
        return t.apply(Add, {t.apply(Relu, {x}), times(t, x, 0.1)});
    if (kind == "loggy")
        return plus(t, times(t, t.apply(Sigmoid, {x}), 2), -1);
    if (kind != "linear")
        t.withhold_values(cat("with the activation ", quote(kind)));
    return x;
}

/// The bias, the scale, the mean and the variance are at `port` and after it.
Local normalized(Translation& t, Local x, size_t port, const Expr& channels) {
    const auto at = [&](size_t step) { return weight_at(t, port + step, {channels}); };
    return t.apply(BatchNormalization, {x, at(1), at(0), at(2), at(3)}, {{"epsilon", 1e-5}});
}

Sizes strides_in(const Translation& t) {
    Sizes strides;
    for (const char* name : {"stride_y", "stride_x"})
        strides.push_back(positive_attribute(t, t.integer(name) > 0 ? name : "stride"));
    return strides;
}

/// With antialiasing, a layer takes every position, and a fixed blur then takes the strides.
Local blurred(Translation& t, Local x) {
    if (!t.flag("antialiasing"))
        return x;
    const bool is_small = t.integer("antialiasing") == 2;
    const int64_t size = is_small ? 2 : 3;
    const std::vector<double> line = is_small ? std::vector{0.5, 0.5} : std::vector{0.25, 0.5, 0.25};
    Array filter(DType::Float32, {1, 1, size, size});
    for (size_t at = 0; at < line.size() * line.size(); ++at)
        filter.set_real(int64_t(at), line[at / line.size()] * line[at % line.size()]);
    const std::optional<int64_t> channels = t.shape(x)[1].number();
    if (!channels)
        throw NotKnown();
    const Local filters =
        t.adapt(Expand, {t.constant(std::move(filter)), t.sizes(Sizes{*channels, 1, size, size})});
    return t.apply(Conv, {x, filters},
                   {{"strides", strides_in(t)}, {"pads", Sizes(4, is_small ? 0 : 1)}, {"group", *channels}});
}

void convolutional(Translation& t) {
    const int64_t filters = positive_attribute(t, "filters");
    const int64_t size = positive_attribute(t, "size");
    const int64_t groups = std::max<int64_t>(t.integer("groups"), 1);
    const int64_t dilation = size == 1 ? 1 : positive_attribute(t, "dilation");
    const int64_t padding = t.flag("pad") ? size / 2 : t.integer("padding");
    if (dilation > 1 && padding * 2 != size - 1)
        t.lack("with a dilation and a padding that changes the size");
    const Dims shape = {filters, floor_div(image_shape(t)[1], groups), size, size};
    const Local weight =
        t.flag("flipped")
            ? reshaped(t, permuted(t, weight_at(t, 1, {shape.slice(1).product(), filters}), {1, 0}), shape)
            : weight_at(t, 1, shape);
    const Local result = t.apply(Conv, {t.in(0), weight, t.has(3) ? Local::None : weight_at(t, 2, {filters})},
                                 {{"kernel_shape", Sizes(2, size)},
                                  {"strides", t.flag("antialiasing") ? Sizes(2, 1) : strides_in(t)},
                                  {"dilations", Sizes(2, dilation)},
                                  {"pads", Sizes(4, padding * dilation)},
                                  {"group", groups}});
    t.give(blurred(t, activated(t, t.has(3) ? normalized(t, result, 2, filters) : result)));
    for (const char* option : {"binary", "xnor", "coordconv"})
        if (t.flag(option))
            t.withhold_values(cat("with the option ", option));
}

void connected(Translation& t) {
    const int64_t outputs = positive_attribute(t, "output");
    const Dims shape = image_shape(t);
    const Local weight = weight_at(t, 1, {outputs, shape.slice(1).product()});
    const Local result =
        t.apply(Gemm, {t.apply(Flatten, {t.in(0)}), weight, t.has(3) ? Local::None : weight_at(t, 2, {outputs})},
                {{"transB", true}});
    t.give(unsqueezed(t, activated(t, t.has(3) ? normalized(t, result, 2, outputs) : result), {2, 3}));
}

/// A convolution with filters of its own at each position.
void local(Translation& t) {
    const int64_t filters = positive_attribute(t, "filters");
    const int64_t size = positive_attribute(t, "size");
    const Dims shape = image_shape(t);
    const auto positions = [&](int64_t axis) {
        return floor_div(shape[axis] - (t.flag("pad") ? 1 : size), positive_attribute(t, "stride")) + 1;
    };
    t.need_shape(1, {positions(2), positions(3), filters, shape[1], size, size});
    t.need_shape(2, {filters, positions(2), positions(3)});
    const Local windows = rearranged(
        t, {t.in(0)}, Dims{shape[0], shape[1], positions(2) + size - 1, positions(3) + size - 1}, DType::Unknown);
    const Local filter = t.stand_in(DType::Float32, Dims{filters, shape[1], size, size});
    t.give(activated(t, t.apply(Conv, {windows, filter, t.stand_in(DType::Float32, Dims{filters})})));
    t.withhold_values("with filters of its own at each position");
}

void pool(Translation& t) {
    if (t.flag("maxpool_depth")) {
        const Dims shape = image_shape(t);
        const int64_t channels = positive_attribute(t, "out_channels");
        return t.give(
            reduced(t, ReduceMax, reshaped(t, t.in(0), {shape[0], -1, channels, shape[2], shape[3]}), {1}, false));
    }
    const int64_t size = positive_attribute(t, t.is_set("size") ? "size" : "stride");
    const int64_t padding = t.integer("padding", size - 1);
    const Sizes pads = {padding / 2, padding / 2, padding - padding / 2, padding - padding / 2};
    t.give(blurred(t, t.apply(t.code(), {t.in(0)},
                              {{"kernel_shape", Sizes(2, size)},
                               {"strides", t.flag("antialiasing") ? Sizes(2, 1) : strides_in(t)},
                               {"pads", pads}})));
    if (t.flag("maxpool_zero_nonmax"))
        t.withhold_values("with the option maxpool_zero_nonmax");
}

void route(Translation& t) {
    const int64_t groups = positive_attribute(t, "groups");
    const int64_t group = t.integer("group_id");
    if (group < 0 || group >= groups)
        t.fail("has a group_id outside its groups");
    Locals parts = t.inputs();
    for (size_t port = 0; groups > 1 && port < parts.size(); ++port) {
        const Expr share = floor_div(image_shape(t, port)[1], groups);
        parts[port] = part_of(t, parts[port], 1, share * group, share * (group + 1));
    }
    t.give(parts.size() == 1 ? t.adapt(Identity, parts) : t.apply(Concat, parts, {{"axis", 1}}));
}

/// The result has the first operand's shape. Another operand is cut, or filled with zeros, to have its channels.
Local fitted_summand(Translation& t, size_t port) {
    const Dims shape = image_shape(t);
    const Dims own = image_shape(t, port);
    if (own.slice(2) != shape.slice(2) && own.numbers() && shape.numbers()) {
        t.withhold_values("of images of two sizes, which Darknet's forks add differently");
        return stand_in_for(t, t.in(0));
    }
    if (own[1] == shape[1] || !own[1].number() || !shape[1].number())
        return t.in(port);
    if (is_at_most(shape[1], own[1]))
        return part_of(t, t.in(port), 1, 0, shape[1]);
    return t.adapt(Pad, {t.in(port), t.sizes(Dims(8, 0).with(5, shape[1] - own[1]))});
}

void shortcut(Translation& t) {
    const std::string kind = t.text("weights_type");
    const size_t count = t.input_count() - (kind == "none" ? 0 : 1);
    if (count < 2 || count > t.input_count())
        t.fail("needs a layer to add");
    const Expr each = kind == "per_channel" ? image_shape(t)[1] : 1;
    const auto summand = [&](size_t port) {
        const Local x = fitted_summand(t, port);
        if (kind == "none")
            return x;
        const Local weights = weight_at(t, count, {int64_t(count), each});
        return t.apply(Mul, {x, along_axis(t, part_of(t, weights, 0, int64_t(port), int64_t(port) + 1), 1, 4)});
    };
    Local sum = summand(0);
    for (size_t port = 1; port < count; ++port)
        sum = t.apply(Add, {sum, summand(port)});
    t.give(activated(t, sum));
    if (t.text("weights_normalization") != "none" || t.real("alpha", 1) != 1 || t.real("beta", 1) != 1)
        t.withhold_values("with factors of its own");
}

void upsample(Translation& t) {
    const Dims shape = image_shape(t);
    if (t.integer("stride") < 0)
        t.lack("with a negative stride");
    const int64_t stride = positive_attribute(t, "stride");
    const Dims wanted = {shape[0], shape[1], shape[2] * stride, shape[3] * stride};
    const Local result = t.apply(
        Resize, {t.in(0), Local::None, Local::None, t.sizes(wanted)},
        {{"coordinate_transformation_mode", std::string("asymmetric")}, {"nearest_mode", std::string("floor")}});
    t.give(times(t, result, t.real("scale")));
}

void reorganize(Translation& t) {
    if (t.flag("reverse") || t.flag("flatten") || t.flag("extra"))
        t.lack("in reverse, flat or with extra elements");
    const Dims shape = image_shape(t);
    const int64_t stride = positive_attribute(t, "stride");
    if (t.op().type == "reorg3d")
        return t.give(t.apply(SpaceToDepth, {t.in(0)}, {{"blocksize", stride}}));
    // The old layer takes the same elements for a larger image of fewer channels.
    const Local x = reshaped(
        t, t.in(0), {shape[0], floor_div(shape[1], stride * stride), shape[2] * stride, shape[3] * stride});
    t.give(
        reshaped(t, t.apply(SpaceToDepth, {x}, {{"blocksize", stride}}),
                 {shape[0], shape[1] * stride * stride, floor_div(shape[2], stride), floor_div(shape[3], stride)}));
}

void softmax(Translation& t) {
    const Dims shape = image_shape(t);
    const Local rows = reshaped(t, t.in(0), {shape[0], positive_attribute(t, "groups"), -1});
    t.give(reshaped(t, t.apply(Softmax, {times(t, rows, 1 / t.real("temperature"))}, {{"axis", 2}}), shape));
    if (t.is_set("tree") || t.flag("spatial"))
        t.withhold_values("over a tree or over positions");
}

void crop(Translation& t) {
    Local x = t.in(0);
    for (const int64_t axis : {2, 3}) {
        const Expr size = positive_attribute(t, axis == 2 ? "crop_height" : "crop_width");
        const Expr start = floor_div(image_shape(t)[axis] - size, 2);
        x = part_of(t, x, axis, start, start + size);
    }
    t.give(t.flag("noadjust") ? x : plus(t, times(t, x, 2), -1));
}

/// Each anchor has channels for a centre, a size, an object and the classes. The size stays as it is.
void boxes(Translation& t) {
    const bool is_region = t.op().type == "region";
    const Dims shape = image_shape(t);
    const int64_t anchors =
        t.length("mask") > 0 && !is_region ? int64_t(t.length("mask")) : positive_attribute(t, "num");
    const Expr classes = t.integer("classes");
    if (t.integer("coords", 4) != 4 || t.is_set("tree") || t.flag("background"))
        return t.give(opaque_like(t, t.in(0)));
    if (shape[1].number() && shape[1] != (classes + 5) * anchors)
        t.fail(cat("needs ", ((classes + 5) * anchors).text(), " channels for its anchors and classes, and gets ",
                   shape[1].text()));
    const Local x = reshaped(t, t.in(0), {shape[0], anchors, classes + 5, shape[2], shape[3]});
    const auto squashed = [&](const Expr& begin, const Expr& end) {
        const Local part = part_of(t, x, 2, begin, end);
        return t.flag("new_coords") ? part : t.apply(Sigmoid, {part});
    };
    const double spread = t.real("scale_x_y", 1);
    const Local scores = is_region && t.flag("softmax")
                             ? t.apply(Softmax, {part_of(t, x, 2, 5, classes + 5)}, {{"axis", 2}})
                             : squashed(5, classes + 5);
    const Locals parts = {plus(t, times(t, squashed(0, 2), spread), (1 - spread) / 2), part_of(t, x, 2, 2, 4),
                          squashed(4, 5), scores};
    t.give(reshaped(t, t.adapt(Concat, parts, {{"axis", 2}}), shape));
    if (is_region && !t.flag("softmax"))
        t.withhold_values("without a softmax, where Darknet's forks differ");
}

/// One of the connected or convolutional layers within a recurrent one, each of which has five ports.
Local inner_layer(Translation& t, size_t place, Local x, const Expr& outputs) {
    const size_t port = 1 + 5 * place;
    const Dims shape = shape_of_rank(t, x, 4);
    const Local bias = t.has(port + 2) ? Local::None : weight_at(t, port + 1, {outputs});
    Local result = Local::None;
    if (t.op().type == "crnn") {
        const int64_t size = positive_attribute(t, "size");
        const int64_t groups = positive_attribute(t, "groups");
        result = t.apply(Conv, {x, weight_at(t, port, {outputs, floor_div(shape[1], groups), size, size}), bias},
                         {{"pads", Sizes(4, t.flag("pad") ? size / 2 : t.integer("padding"))}, {"group", groups}});
    } else {
        const Local weight = weight_at(t, port, {outputs, shape.slice(1).product()});
        result = unsqueezed(t, t.apply(Gemm, {t.adapt(Flatten, {x}), weight, bias}, {{"transB", true}}), {2, 3});
    }
    return t.has(port + 2) ? normalized(t, result, port + 1, outputs) : result;
}

constexpr const char* kKeepsState = "which keeps a state from one run to the next";

/// One step. The first Darknet has as many hidden units as outputs.
void recurrent(Translation& t) {
    if (t.is_set("output_filters") || t.integer("stride", 1) != 1 || t.integer("dilation", 1) != 1)
        t.lack("with strides, dilations or the options of the first Darknet");
    const int64_t outputs = positive_attribute(t, "output");
    const int64_t hidden = t.is_set("hidden") ? positive_attribute(t, "hidden") : outputs;
    const Local fresh = activated(t, inner_layer(t, 0, t.in(0), hidden));
    const Local kept = activated(t, inner_layer(t, 1, stand_in_for(t, fresh), hidden));
    t.give(activated(t, inner_layer(t, 2, t.apply(Add, {fresh, kept}), outputs)));
    t.withhold_values(kKeepsState);
}

/// One step. A GRU has the layers of its input first, and an LSTM those of its state.
void gated(Translation& t) {
    const int64_t outputs = positive_attribute(t, "output");
    const Local state = t.stand_in(DType::Float32, Dims{image_shape(t)[0], outputs, 1, 1});
    const auto gate = [&](size_t place, OpCode code, Local memory) {
        const bool is_lstm = t.code() == LSTM;
        const Local fresh = inner_layer(t, is_lstm ? place + 4 : place, t.in(0), outputs);
        return t.apply(code, {t.apply(Add, {fresh, inner_layer(t, is_lstm ? place : place + 3, memory, outputs)})});
    };
    const Local kept = t.apply(Mul, {gate(0, Sigmoid, state), state});
    const Local second = gate(1, Sigmoid, state);
    if (t.code() == LSTM) {
        const Local cell = t.apply(Add, {kept, t.apply(Mul, {second, gate(2, Tanh, state)})});
        t.give(t.apply(Mul, {gate(3, Sigmoid, state), t.apply(Tanh, {cell})}));
    } else {
        const Local fresh = gate(2, Tanh, t.apply(Mul, {second, state}));
        t.give(t.apply(Add, {kept, t.apply(Mul, {t.apply(Sub, {t.scalar_like(1, state), second}), fresh})}));
    }
    t.withhold_values(kKeepsState);
}

std::vector<Slot> recurrent_slots(std::string_view type) {
    // A slot only points to its name.
    static const auto names = [] {
        std::map<std::string_view, std::vector<std::string>> all;
        for (const char* section : {"rnn", "crnn", "gru", "lstm"})
            for (const char* inner : inner_layers(section))
                for (const char* weight : {"weight", "bias", "scale", "mean", "var"})
                    all[section].push_back(cat(inner, '_', weight));
        return all;
    }();
    std::vector<Slot> slots = {"x"};
    for (const std::string& name : names.at(type))
        slots.push_back(optional_slot(name.c_str()));
    return slots;
}

void copy(Translation& t) {
    t.give(t.adapt(Identity, {t.in(0)}));
}

void product(Translation& t) {
    t.give(activated(t, t.apply(Mul, {t.in(0), t.in(1)})));
}

OperatorRows operator_rows() {
    const std::vector<Slot> weighted = {
        "x", "weight", "bias", optional_slot("scale"), optional_slot("mean"), optional_slot("var")};
    const AttrSchema logistic = enum_attribute("activation", "logistic");
    const AttrSchema linear = enum_attribute("activation", "linear");
    const AttrSchema norm = int_attribute("batch_normalize", 0);
    const AttrSchema filters = int_attribute("filters", 1);
    const AttrSchema size = int_attribute("size", 1);
    const AttrSchema stride = int_attribute("stride", 1);
    const AttrSchema pad = int_attribute("pad", 0);
    const AttrSchema groups = int_attribute("groups", 1);
    const AttrSchema output = int_attribute("output", 1);
    const AttrSchema from = required(ints_attribute("from"));
    const std::vector<AttrSchema> window = {int_attribute("size"),     stride,
                                            int_attribute("stride_x"), int_attribute("stride_y"),
                                            int_attribute("padding"),  int_attribute("out_channels", 1)};
    const std::vector<AttrSchema> anchors = {int_attribute("classes", 20), int_attribute("num", 1),
                                             ints_attribute("mask"), floats_attribute("anchors")};
    return {
        {{"convolutional", "conv"},
         Conv,
         convolutional,
         weighted,
         {filters, size, stride, int_attribute("stride_x"), int_attribute("stride_y"), pad,
          int_attribute("padding", 0), groups, int_attribute("dilation", 1), norm, logistic}},
        {{"connected", "conn"}, Gemm, connected, weighted, {output, norm, logistic}},
        {{"local"},
         Custom,
         local,
         {"x", "weight", "bias"},
         {filters, size, stride, pad, logistic},
         OpFamily::Convolution},
        {{"batchnorm"},
         BatchNormalization,
         [](Translation& t) { t.give(normalized(t, t.in(0), 1, image_shape(t)[1])); },
         {"x", "bias", "scale", "mean", "var"}},
        {{"maxpool", "max"}, MaxPool, pool, {"x"}, window},
        {{"local_avgpool", "local_avg"}, AveragePool, pool, {"x"}, window},
        {{"avgpool", "avg"}, GlobalAveragePool, same_operator},
        {{"route"},
         Concat,
         route,
         {variadic_slot("inputs")},
         {required(ints_attribute("layers")), groups, int_attribute("group_id", 0)}},
        {{"shortcut"},
         Add,
         shortcut,
         {variadic_slot("inputs")},
         {from, linear, enum_attribute("weights_type", "none"), enum_attribute("weights_normalization", "none")}},
        {{"scale_channels", "sam"}, Mul, product, {"a", "b"}, {from, linear}},
        {{"upsample"}, Resize, upsample, {"x"}, {int_attribute("stride", 2), float_attribute("scale", 1)}},
        {{"reorg", "reorg3d"}, SpaceToDepth, reorganize, {"x"}, {stride}},
        {{"softmax", "soft"}, Softmax, softmax, {"x"}, {groups, float_attribute("temperature", 1)}},
        {{"activation"},
         Custom,
         [](Translation& t) { t.give(activated(t, t.in(0))); },
         {"x"},
         {linear},
         OpFamily::Activation},
        {{"logistic"}, Sigmoid, same_operator},
        {{"crop"}, Slice, crop, {"x"}, {int_attribute("crop_height", 1), int_attribute("crop_width", 1)}},
        {{"dropout"}, Dropout, copy},
        {{"cost", "empty", "silence"}, Identity, copy},
        {{"yolo", "region"}, Custom, boxes, {"x"}, anchors, OpFamily::Activation},
        {{"Gaussian_yolo", "detection", "normalization", "lrn", "l2norm", "contrastive"},
         Custom,
         [](Translation& t) { t.give(opaque_like(t, t.in(0))); }},
        {{"rnn"}, RNN, recurrent, recurrent_slots("rnn"), {output, int_attribute("hidden"), norm, logistic}},
        {{"crnn"},
         RNN,
         recurrent,
         recurrent_slots("crnn"),
         {output, int_attribute("hidden"), int_attribute("size", 3), pad, int_attribute("padding", 0), groups, norm,
          logistic}},
        {{"gru"}, GRU, gated, recurrent_slots("gru"), {output, norm}},
        {{"lstm"}, LSTM, gated, recurrent_slots("lstm"), {output, norm}},
    };
}

/// An option whose text is not of its kind would otherwise pass for its default.
void refuse_odd_options(Translation& t, void (*meaning)(Translation&)) {
    for (const Attr& attribute : t.node().attributes)
        if (const AttrSchema* known = t.op().schema->attribute(attribute.name);
            known && known->kind != attribute.kind())
            t.lack(cat("with ", printable(attribute.name), " = ", quote(to_string(attribute.value, 4))));
    meaning(t);
}

} // namespace

std::vector<const char*> inner_layers(std::string_view type) {
    if (type == "rnn" || type == "crnn")
        return {"input", "self", "output"};
    if (type == "gru")
        return {"input_z", "input_r", "input_h", "state_z", "state_r", "state_h"};
    if (type == "lstm")
        return {"wf", "wi", "wg", "wo", "uf", "ui", "ug", "uo"};
    return {};
}

const Dialect& dialect() {
    static const Dialect own{
        .domain = "darknet", .operators = {operator_rows}, .around = refuse_odd_options, .lacks_shapes = true};
    return own;
}

} // namespace nodeglass::darknet
