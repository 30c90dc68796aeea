// What the fields of one layer say: its attributes, its phase, its blobs, and the types that it feeds to the net.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/caffe/caffe.h"

#include <algorithm>

namespace nodeglass::caffe {
namespace {

using Groups = std::vector<std::pair<std::string, std::vector<const TextField*>>>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
}

bool is_note(std::string_view name) {
    return name.ends_with("filler") ||
           is_among(name, {"param", "include", "exclude", "phase", "loss_weight", "propagate_down", "blobs_lr",
                           "weight_decay", "blob_share_mode", "engine", "force_nd_im2col", "debug_info",
                           "stable_prod_grad", "transform_param"});
}

class Flattener {
public:
    explicit Flattener(Metadata& notes) : notes_(notes) {}

    // Recurses over messages, whose nesting is limited.
    void add(const TextField& message, const std::string& prefix, bool is_layer) {
        for (const TextField& field : message.fields) {
            const std::string name = prefix + field.name;
            if (is_note(field.name)) {
                notes_.emplace_back(name, text_of(field));
            } else if (field.kind == TextField::Kind::Message) {
                add(field, is_layer && name.ends_with("_param") ? "" : name + '.', false);
            } else {
                const auto [place, is_new] = places_.try_emplace(name, groups.size());
                if (is_new)
                    groups.push_back({name, {}});
                groups[place->second].second.push_back(&field);
            }
        }
    }

    /// The fields of each dotted name, in the file's order.
    Groups groups;

private:
    Metadata& notes_;
    std::map<std::string, size_t> places_;
};

AttrItem item_of(const TextField& field, AttrKind kind) {
    if (kind == AttrKind::Int)
        return field.integer();
    if (kind == AttrKind::Float)
        return field.real();
    const AttrValue value = setting_of_text(field.text, nullptr);
    if (const auto* whole = std::get_if<int64_t>(&value))
        return *whole;
    if (const auto* number = std::get_if<double>(&value))
        return *number;
    return field.text;
}

AttrValue value_of(const std::vector<const TextField*>& fields, const AttrSchema* known) {
    const TextField& last = *fields.back();
    if (known ? known->kind == AttrKind::List : fields.size() > 1) {
        AttrList list;
        for (const TextField* field : fields)
            list.push_back(item_of(*field, known ? known->item_kind : AttrKind::None));
        return list;
    }
    switch (known ? known->kind : AttrKind::None) {
    case AttrKind::Bool: return last.integer() != 0;
    case AttrKind::Int: return last.integer();
    case AttrKind::Float: return last.real();
    case AttrKind::Enum: return EnumValue{last.text};
    default: return last.kind == TextField::Kind::String ? last.text : setting_of_text(last.text, nullptr);
    }
}

bool meets(const TextField& rule, const TextField& state) {
    const TextField* own_level = state.find("level");
    const int64_t level = own_level ? own_level->integer() : 0;
    const auto has_stage = [&state](const std::string& stage) {
        return std::ranges::any_of(
            state.fields, [&](const TextField& field) { return field.name == "stage" && field.text == stage; });
    };
    return std::ranges::none_of(rule.fields, [&](const TextField& field) {
        return (field.name == "phase" && field.text != "TEST" && field.text != "1") ||
               (field.name == "min_level" && level < field.integer()) ||
               (field.name == "max_level" && level > field.integer()) ||
               (field.name == "stage" && !has_stage(field.text)) ||
               (field.name == "not_stage" && has_stage(field.text));
    });
}

/// The first that is above 0, of this field in any message of the layer. -1 if there is none.
int64_t size_named(const Layer& layer, std::string_view name) {
    for (const TextField& message : layer.settings.fields)
        if (const TextField* field = message.find(name); field && field->integer() > 0)
            return field->integer();
    return -1;
}

int64_t channels_of_pictures(const Layer& layer) {
    const TextField* transform = layer.settings.find("transform_param");
    if (const size_t means = transform ? transform->all("mean_value").size() : 0; means > 1)
        return int64_t(means);
    if (integer_in(layer.settings, "transform_param", "force_gray", 0) != 0)
        return 1;
    if (layer.type == "ImageData")
        return integer_in(layer.settings, "image_data_param", "is_color", 1) != 0 ? 3 : 1;
    if (layer.type == "WindowData" || integer_in(layer.settings, "transform_param", "force_color", 0) != 0)
        return 3;
    return size_named(layer, "channels");
}

/// One shape may stand for all tops.
std::optional<std::vector<int64_t>> listed_shape(const TextField& message, size_t top) {
    if (const std::vector<const TextField*> shapes = message.all("shape"); !shapes.empty())
        return integers_in(*shapes[std::min(top, shapes.size() - 1)], "dim");
    std::vector<int64_t> shape;
    for (const char* axis : {"num", "channels", "height", "width"}) {
        const std::vector<int64_t> sizes = integers_in(message, axis);
        if (sizes.empty())
            return std::nullopt;
        shape.push_back(sizes[std::min(top, sizes.size() - 1)]);
    }
    return shape;
}

std::optional<std::vector<int64_t>> source_shape(const Layer& layer, size_t top) {
    for (const char* name : {"input_param", "dummy_data_param"})
        if (const TextField* message = layer.settings.find(name))
            return listed_shape(*message, top);
    if (!is_among(layer.type, {"Data", "ImageData", "MemoryData", "WindowData", "AnnotatedData"}))
        return std::nullopt;
    const int64_t batch = size_named(layer, "batch_size");
    if (top > 0)
        return layer.type == "AnnotatedData" ? std::nullopt : std::optional(std::vector{batch});
    if (const int64_t crop = size_named(layer, "crop_size"); crop > 0)
        return std::vector{batch, channels_of_pictures(layer), crop, crop};
    return std::vector{batch, channels_of_pictures(layer),
                       std::max(size_named(layer, "height"), size_named(layer, "new_height")),
                       std::max(size_named(layer, "width"), size_named(layer, "new_width"))};
}

} // namespace

void add_settings(NodeSpec& spec, const Layer& layer, const OpSchema& schema) {
    Flattener flattener(spec.details.rt_info);
    flattener.add(layer.settings, "", true);
    for (const auto& [name, fields] : flattener.groups)
        spec.attributes.push_back({name, value_of(fields, schema.attribute(name))});
}

bool is_source(const Layer& layer) {
    return layer.bottoms.empty() && layer.blobs.empty() && layer.type != "Parameter";
}

Type source_type(const Layer& layer, size_t top) {
    const std::optional<std::vector<int64_t>> shape = source_shape(layer, top);
    return shape ? Type::tensor(DType::Float32, *shape) : Type{TypeKind::Tensor, DType::Float32};
}

bool runs_in_test(const Layer& layer, const TextField& state) {
    const auto is_met = [&state](const TextField* rule) { return meets(*rule, state); };
    const std::vector<const TextField*> includes = layer.settings.all("include");
    return includes.empty() ? std::ranges::none_of(layer.settings.all("exclude"), is_met)
                            : std::ranges::any_of(includes, is_met);
}

size_t blob_count(const Layer& layer, const OpSettings& settings) {
    const size_t bias = settings.flag("bias_term") ? 1 : 0;
    const size_t own_operand = layer.bottoms.size() == 1 ? 1 : 0;
    if (is_among(layer.type, {"Convolution", "DepthwiseConvolution", "ConvolutionDepthwise", "Deconvolution",
                              "InnerProduct", "Embed"}))
        return 1 + bias;
    if (is_among(layer.type, {"Scale", "Bias"}))
        return own_operand + bias;
    if (is_among(layer.type, {"PReLU", "Normalize"}))
        return 1;
    if (is_among(layer.type, {"BatchNorm", "LSTM"}))
        return 3;
    // Other forks than SegNet's have a layer of this name, with other blobs.
    if (const TextField* norm = layer.settings.find("bn_param"); norm && layer.type == "BN")
        return norm->find("bn_mode") || norm->find("shift_filler") ? 2 : 0;
    return layer.type == "RNN" ? 5 : 0;
}

} // namespace nodeglass::caffe
