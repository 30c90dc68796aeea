#include "core/formats/keras/weights.h"

#include "core/base/text.h"
#include "core/codec/reading.h"

#include <algorithm>
#include <set>

namespace nodeglass::keras {
namespace {

using Roles = std::vector<WeightRole>;

/// The group of the layers in a .keras of Keras 2.13 or earlier.
constexpr std::string_view kOldLayers = "_layer_checkpoint_dependencies";

Roles recurrent_roles(const Layer& layer) {
    Roles roles;
    const auto add = [&](const std::string& slot, const std::string& name, const std::string& holder) {
        roles.push_back({slot + "weight", name + "kernel", true, holder});
        roles.push_back({slot + "r", name + "recurrent_kernel", true, holder});
        roles.push_back({slot + "bias", name + "bias", layer.flag("use_bias", true), holder});
    };
    if (layer.type == "Bidirectional") {
        add("", "forward_", "forward_layer/cell/");
        add("backward_", "backward_", "backward_layer/cell/");
    } else {
        add("", "", "cell/");
    }
    return roles;
}

Roles attention_roles(const Layer& layer) {
    Roles roles;
    for (const std::string part : {"query", "key", "value", "output"}) {
        roles.push_back({part + "_weight", part + "_kernel", true, part + "_dense/"});
        roles.push_back({part + "_bias", part + "_bias", layer.flag("use_bias", true), part + "_dense/"});
    }
    return roles;
}

Roles present_roles(const Layer& layer) {
    Roles roles = roles_of(layer);
    std::erase_if(roles, [](const WeightRole& role) { return !role.is_present; });
    return roles;
}

/// A dataset, under the name that it has within its layer or group.
struct Found {
    std::string name;
    /// Null if it is listed but lost.
    const TensorData* tensor = nullptr;
};
using Founds = std::vector<Found>;

struct Group {
    std::string name;
    Founds weights;
};

std::string without_port(const std::string& name) {
    return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

/// The older layout has a group for each layer of the outermost model, which lists its weights in Keras' order.
std::vector<Group> groups_of(const Hdf5Content& file) {
    const std::string root = file.attributes.contains("model_weights") ? "model_weights" : "";
    std::vector<Group> groups;
    std::set<std::string> seen;
    for (const std::string& layer : file.texts(root, "layer_names")) {
        const std::string path = root.empty() ? layer : cat(root, '/', layer);
        Group group{layer};
        for (const std::string& name :
             seen.insert(layer).second ? file.texts(path, "weight_names") : std::vector<std::string>()) {
            const auto dataset = file.datasets.find(cat(path, '/', name));
            group.weights.push_back(
                {without_port(name), dataset == file.datasets.end() ? nullptr : &dataset->second});
        }
        if (!group.weights.empty())
            groups.push_back(std::move(group));
    }
    return groups;
}

/// Releases and systems differ in how they spell the paths of the newer layout.
std::string usual_path(std::string path) {
    std::ranges::replace(path, '\\', '/');
    return join(split(path, '/'), "/", [](std::string_view part) {
        if (part == kOldLayers)
            return std::string_view("layers");
        return part.starts_with('_') && part.ends_with("_dense") ? part.substr(1) : part;
    });
}

/// "dense/vars/0" is "dense/0", and "dense/dense/kernel:0" is "dense/kernel".
std::string short_path(const std::string& path) {
    const std::string usual = without_port(usual_path(path));
    std::vector<std::string> parts;
    for (const std::string_view part : split(usual, '/'))
        if (part != "vars" && (parts.empty() ? part != "model_weights"
                                             : part != parts.back() || is_digit(part.empty() ? ' ' : part[0])))
            parts.emplace_back(part);
    return parts.empty() ? path : join(parts, "/");
}

struct Leaf {
    Layer* layer;
    /// Its name, after those of the models around it.
    std::string path;
    bool is_trainable = true;
};

// Recurses over nested models, whose nesting is limited.
void list_leaves(Layer& layer, const std::string& scope, bool is_trainable, std::vector<Leaf>& leaves) {
    if (layer.kind == Layer::Kind::Plain)
        leaves.push_back({&layer, scope + layer.name, is_trainable && layer.is_trainable});
    for (Layer& inner : layer.layers)
        list_leaves(inner, cat(scope, layer.name, '/'), is_trainable && layer.is_trainable, leaves);
}

/// The leaf whose name comes first among the parts of a weight's. A name may itself have slashes.
std::optional<size_t> owner_of(const std::string& name, const std::map<std::string, size_t, std::less<>>& leaves) {
    constexpr size_t kLongestName = 1024;
    for (std::string_view rest = std::string_view(name).substr(0, kLongestName);
         rest.find('/') != std::string_view::npos; rest.remove_prefix(rest.find('/') + 1))
        for (size_t end = rest.rfind('/'); end != std::string_view::npos && end > 0; end = rest.rfind('/', end - 1))
            if (const auto found = leaves.find(rest.substr(0, end)); found != leaves.end())
                return found->second;
    return std::nullopt;
}

/// Keras lists all that is trained, and then the rest. Empty unless the count is what the classes have.
std::vector<Founds> dealt_in_order(const std::vector<Leaf>& leaves, const Founds& weights) {
    std::vector<Founds> shares(leaves.size());
    size_t next = 0;
    for (const bool is_trained : {true, false})
        for (size_t at = 0; at < leaves.size(); ++at)
            for (const WeightRole& role : present_roles(*leaves[at].layer))
                if ((role.is_trainable && leaves[at].is_trainable) == is_trained && next++ < weights.size())
                    shares[at].push_back(weights[next - 1]);
    return next == weights.size() ? shares : std::vector<Founds>();
}

/// The weights of a nested model are one list. Their names tell the layers, unless TensorFlow has numbered them.
std::vector<Founds> dealt(const std::vector<Leaf>& leaves, const Founds& weights) {
    if (leaves.size() == 1)
        return {weights};
    std::map<std::string, size_t, std::less<>> by_name;
    for (size_t at = 0; at < leaves.size(); ++at)
        by_name.emplace(leaves[at].layer->name, at);
    std::vector<Founds> shares(leaves.size());
    for (const Found& weight : weights)
        if (const std::optional<size_t> owner = owner_of(weight.name, by_name))
            shares[*owner].push_back(weight);
    bool fits = true;
    for (size_t at = 0; at < leaves.size(); ++at)
        if (const size_t count = present_roles(*leaves[at].layer).size(); count > 0)
            fits &= shares[at].size() == count;
    const std::vector<Founds> ordered = fits ? std::vector<Founds>() : dealt_in_order(leaves, weights);
    return ordered.empty() ? shares : ordered;
}

class Binder {
public:
    Binder(const Hdf5Content& file, std::string absence, bool is_absence_expected)
        : file_(file), absence_(std::move(absence)), is_absence_expected_(is_absence_expected) {
        for (const auto& [path, tensor] : file.datasets) {
            by_usual_path_[usual_path(path)] = &tensor;
            counts_twice_ |= path.starts_with(kOldLayers);
        }
    }

    void bind_by_names(Layer& model, const std::vector<Group>& groups) {
        std::map<std::string, const Group*> named;
        for (const Group& group : groups)
            named[group.name] = &group;
        std::vector<std::vector<Leaf>> leaves(model.layers.size());
        std::vector<size_t> weighted;
        size_t matches = 0;
        for (size_t at = 0; at < leaves.size(); ++at) {
            list_leaves(model.layers[at], "", true, leaves[at]);
            matches += named.count(model.layers[at].name);
            if (std::ranges::any_of(leaves[at],
                                    [](const Leaf& leaf) { return !present_roles(*leaf.layer).empty(); }))
                weighted.push_back(at);
        }
        // As Keras does, for weights that were saved from another run of the same script.
        if (matches < groups.size() && weighted.size() == groups.size() && file_.text("model_config").empty()) {
            named.clear();
            for (size_t at = 0; at < weighted.size(); ++at)
                named[model.layers[weighted[at]].name] = &groups[at];
        }
        for (size_t at = 0; at < leaves.size(); ++at) {
            const auto group = named.find(model.layers[at].name);
            const std::vector<Founds> shares =
                dealt(leaves[at], group == named.end() ? Founds() : group->second->weights);
            for (size_t inner = 0; inner < shares.size(); ++inner)
                bind(*leaves[at][inner].layer, leaves[at][inner].path, shares[inner]);
        }
    }

    /// The newer layout names a group after its layer's class, and its place among those of that class.
    void bind_by_classes(Layer& model, const std::string& group, const std::string& scope) {
        std::map<std::string, size_t> counts;
        std::map<std::string, size_t> left;
        for (const Layer& layer : model.layers)
            ++left[layer.class_name];
        for (Layer& layer : model.layers) {
            const std::string name = snake_case(layer.class_name);
            const auto numbered = [&](size_t count) {
                return cat(group, "layers/", name, count > 0 ? cat('_', count) : "", '/');
            };
            std::string own = numbered(counts[name]);
            const std::string last = numbered(counts[name] + --left[layer.class_name]);
            const bool is_repeated = !seen_.emplace(layer.class_name, layer.name).second;
            // Later releases of Keras 2 give no number to a layer that is stored with another model. It shows in
            // that the groups run out before the layers do.
            if (is_repeated && !counts_twice_ && has_group(own) && !has_group(last))
                own = last;
            else
                counts[name] += counts_twice_ && has_group(own) ? 2 : 1;
            for (int64_t wrapper = 0; wrapper < layer.time_axes; ++wrapper)
                own += "layer/";
            if (layer.kind == Layer::Kind::Model)
                bind_by_classes(layer, own, cat(scope, layer.name, '/'));
            else if (layer.kind == Layer::Kind::Plain)
                bind_group(layer, own, scope + layer.name);
        }
    }

    std::vector<Tensor> rest() {
        std::vector<Tensor> tensors;
        for (const auto& [path, tensor] : file_.datasets)
            if (!taken_.contains(&tensor) && !is_training_state(path))
                tensors.push_back(tensor_of(&tensor, short_path(path)));
        return tensors;
    }

private:
    bool has_group(const std::string& group) const {
        const auto first = by_usual_path_.lower_bound(group);
        return first != by_usual_path_.end() && first->first.starts_with(group);
    }

    void bind_group(Layer& layer, const std::string& group, const std::string& path) {
        Founds all;
        for (auto entry = by_usual_path_.lower_bound(group);
             entry != by_usual_path_.end() && entry->first.starts_with(group); ++entry)
            all.push_back({short_path(entry->first.substr(group.size())), entry->second});
        // A layer that several models share is stored with the first.
        const auto [first, is_new] = firsts_.try_emplace({layer.class_name, layer.name}, &layer);
        if (all.empty() && !is_new && !file_.datasets.empty() && layer.settings == first->second->settings) {
            layer.weights = first->second->weights;
            layer.has_odd_weights = first->second->has_odd_weights;
            return;
        }
        Founds ordered;
        std::map<std::string, size_t> counts;
        size_t matches = 0;
        for (const WeightRole& role : present_roles(layer)) {
            const auto found = by_usual_path_.find(cat(group, role.holder, "vars/", counts[role.holder]++));
            ordered.push_back({role.name, found == by_usual_path_.end() ? nullptr : found->second});
            matches += ordered.back().tensor ? 1 : 0;
        }
        if (matches == all.size())
            bind(layer, path, ordered);
        else
            bind_as_named(layer, path, all);
    }

    void bind(Layer& layer, const std::string& path, const Founds& found) {
        const Roles roles = present_roles(layer);
        if (!found.empty() && found.size() != roles.size())
            return bind_as_named(layer, path, found);
        for (size_t at = 0; at < roles.size(); ++at)
            layer.weights.push_back({roles[at].slot, tensor_of(found.empty() ? nullptr : found[at].tensor,
                                                               cat(path, '/', roles[at].name))});
    }

    void bind_as_named(Layer& layer, const std::string& path, const Founds& found) {
        layer.has_odd_weights = true;
        UniqueNames slots;
        for (const Found& weight : found) {
            const size_t own = weight.name.find(layer.name + '/');
            const std::string slot =
                slots.take(weight.name.substr(own == std::string::npos ? 0 : own + layer.name.size() + 1));
            layer.weights.push_back({slot, tensor_of(weight.tensor, cat(path, '/', slot))});
        }
    }

    Tensor tensor_of(const TensorData* dataset, const std::string& name) {
        TensorData tensor{.dtype = DType::Float32,
                          .absence = absence_,
                          .is_absence_expected = is_absence_expected_,
                          .has_shape = false,
                          .is_shape_inferred = true};
        if (dataset) {
            tensor = *dataset;
            tensor.is_tied = !taken_.insert(dataset).second;
        }
        tensor.name = names_.take(name);
        return Tensor(std::move(tensor));
    }

    const Hdf5Content& file_;
    std::string absence_;
    bool is_absence_expected_;
    /// The old group lists a layer with weights twice, so the numbers skip one after it.
    bool counts_twice_ = false;
    std::map<std::string, const TensorData*> by_usual_path_;
    /// By class and name.
    std::map<std::pair<std::string, std::string>, const Layer*> firsts_;
    std::set<std::pair<std::string, std::string>> seen_;
    std::set<const TensorData*> taken_;
    UniqueNames names_;
};

} // namespace

std::vector<WeightRole> roles_of(const Layer& layer) {
    if (layer.is_custom)
        return {};
    const auto is = [&layer](std::initializer_list<std::string_view> types) {
        return std::ranges::count(types, layer.type) > 0;
    };
    const WeightRole bias{"bias", "bias", layer.flag("use_bias", true)};
    const WeightRole gamma{"scale", "gamma", layer.flag("scale", true)};
    const WeightRole beta{"bias", "beta", layer.flag("center", true)};
    if (is({"Dense", "Conv1D", "Conv2D", "Conv3D", "Convolution2D", "AtrousConvolution2D", "Conv1DTranspose",
            "Conv2DTranspose", "Conv3DTranspose", "DepthwiseConv1D", "DepthwiseConv2D"}))
        return {{"weight", "kernel"}, bias};
    if (is({"SeparableConv1D", "SeparableConv2D", "SeparableConvolution2D"}))
        return {{"weight", "depthwise_kernel"}, {"pointwise_weight", "pointwise_kernel"}, bias};
    if (is({"EinsumDense"}))
        return {{"weight", "kernel"}, {"bias", "bias", !layer.text("bias_axes").empty()}};
    if (is({"Embedding"}))
        return {{"weight", "embeddings"}};
    if (is({"BatchNormalization", "BatchNormalizationV1", "BatchNormalizationV2", "SyncBatchNormalization"}))
        return {gamma, beta, {"mean", "moving_mean", true, "", false}, {"var", "moving_variance", true, "", false}};
    if (is({"LayerNormalization"}) && layer.flag("rms_scaling", false))
        return {{"scale", "gamma"}};
    if (is({"LayerNormalization", "GroupNormalization"}))
        return {gamma, beta};
    if (is({"RMSNormalization"}))
        return {{"scale", "scale"}};
    if (is({"Normalization"}) && layer.text("mean").empty())
        return {{"mean", "mean", true, "", false},
                {"var", "variance", true, "", false},
                {"count", "count", true, "", false}};
    if (is({"PReLU"}))
        return {{"slope", "alpha"}};
    if (is({"LSTM", "GRU", "SimpleRNN", "RNN", "Bidirectional", "ConvLSTM1D", "ConvLSTM2D", "ConvLSTM3D",
            "CuDNNLSTM", "CuDNNGRU"}))
        return recurrent_roles(layer);
    if (is({"MultiHeadAttention"}) && !layer.text("key_dim").empty())
        return attention_roles(layer);
    if (is({"GroupedQueryAttention"}))
        return attention_roles(layer);
    if (is({"Attention", "AdditiveAttention"}))
        return {{"scale", "scale", layer.flag("use_scale", false)}};
    return {};
}

bool is_training_state(std::string_view path) {
    const std::string_view top = path.substr(0, path.find_first_of("/\\"));
    return top == "optimizer" || top == "optimizer_weights" ||
           (top.ends_with("metrics") && path.find("vars/") != std::string_view::npos);
}

std::vector<Tensor> bind_weights(Layer& model, const Hdf5Content& file, const std::string& absence,
                                 bool is_absence_expected) {
    Binder binder(file, absence, is_absence_expected);
    if (const std::vector<Group> groups = groups_of(file); !groups.empty())
        binder.bind_by_names(model, groups);
    else
        binder.bind_by_classes(model, "", "");
    return binder.rest();
}

std::vector<Tensor> weights_alone(const Hdf5Content& file) {
    std::vector<Tensor> tensors;
    UniqueNames names;
    std::set<const TensorData*> seen;
    const auto add = [&](const TensorData* dataset) {
        if (!dataset || is_training_state(dataset->name) || !seen.insert(dataset).second)
            return;
        TensorData tensor = *dataset;
        std::string name = short_path(tensor.name);
        std::ranges::replace(name, '/', '.');
        tensor.name = names.take(name);
        tensors.emplace_back(std::move(tensor));
    };
    // The groups have the layers in the order in which they run.
    for (const Group& group : groups_of(file))
        for (const Found& weight : group.weights)
            add(weight.tensor);
    for (const auto& [path, dataset] : file.datasets)
        add(&dataset);
    return tensors;
}

} // namespace nodeglass::keras
