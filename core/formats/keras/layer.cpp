#include "core/formats/keras/layer.h"

#include "core/base/text.h"

#include <algorithm>
#include <set>

namespace nodeglass::keras {
namespace {

bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

AttrItem item_of(const AttrValue& value) {
    const auto* number = std::get_if<int64_t>(&value);
    return number ? AttrItem(*number) : AttrItem();
}

void rename_settings(Layer& layer) {
    static const std::map<std::string, std::string> names = {
        {"nb_filter", "filters"},
        {"subsample", "strides"},
        {"border_mode", "padding"},
        {"bias", "use_bias"},
        {"atrous_rate", "dilation_rate"},
        {"pool_length", "pool_size"},
        {"stride", "strides"},
        {"length", "size"},
        {"concat_axis", "axis"},
        {"dot_axes", "axes"},
        {"inner_activation", "recurrent_activation"},
        {"p", "rate"},
    };
    for (Attr& setting : layer.settings) {
        if (const auto found = names.find(setting.name); found != names.end())
            setting.name = found->second;
        else if (setting.name == "output_dim" && layer.type != "Embedding")
            setting.name = "units";
    }
}

} // namespace

const AttrValue& Layer::setting(std::string_view wanted) const {
    static const AttrValue none;
    const auto found = std::ranges::find(settings, wanted, &Attr::name);
    return found == settings.end() ? none : found->value;
}

bool Layer::flag(std::string_view wanted, bool otherwise) const {
    if (const auto* number = std::get_if<int64_t>(&setting(wanted)))
        return *number != 0;
    const auto* value = std::get_if<bool>(&setting(wanted));
    return value ? *value : otherwise;
}

std::string Layer::text(std::string_view wanted) const {
    return setting(wanted) == AttrValue() ? "" : to_string(setting(wanted));
}

void Layer::set(const std::string& wanted, AttrValue value) {
    if (const auto found = std::ranges::find(settings, wanted, &Attr::name); found != settings.end())
        found->value = std::move(value);
    else
        settings.push_back({wanted, std::move(value)});
}

void respell_keras1(Layer& layer) {
    rename_settings(layer);
    if (const std::string order = layer.text("dim_ordering"); !order.empty())
        layer.set("data_format", order == "th" ? "channels_first" : "channels_last");
    if (layer.flag("nb_row", false))
        layer.set("kernel_size", AttrList{item_of(layer.setting("nb_row")), item_of(layer.setting("nb_col"))});
    // Its kernels then have another layout.
    layer.is_custom |= layer.type == "SeparableConvolution2D" && layer.text("dim_ordering") == "th";
    if (layer.type == "Convolution2D" || layer.type == "AtrousConvolution2D") {
        layer.set(kWithheld, "from Keras 1, whose files do not say whether kernels are flipped");
    } else if (layer.type == "BatchNormalization" && layer.flag("mode", false)) {
        layer.set(kWithheld, "with the statistics of each batch");
    }
}

void respell_qkeras(Layer& layer) {
    static const std::set<std::string_view> types = {"QDense",
                                                     "QConv1D",
                                                     "QConv2D",
                                                     "QConv2DTranspose",
                                                     "QDepthwiseConv2D",
                                                     "QSeparableConv1D",
                                                     "QSeparableConv2D",
                                                     "QActivation",
                                                     "QBatchNormalization",
                                                     "QAveragePooling2D",
                                                     "QGlobalAveragePooling2D"};
    if (!types.contains(layer.type))
        return;
    layer.set(kWithheld, cat("as ", layer.type, ", whose quantisers are not applied"));
    layer.type.erase(0, 1);
    layer.is_custom = false;
}

std::string snake_case(std::string_view name) {
    std::string snake;
    for (size_t at = 0; at < name.size(); ++at) {
        const bool starts_word = at + 1 < name.size() && is_lower(name[at + 1]);
        if (at > 0 && is_upper(name[at]) && (starts_word || is_lower(name[at - 1])))
            snake += '_';
        snake += name[at];
    }
    return lowercase(snake);
}

} // namespace nodeglass::keras
