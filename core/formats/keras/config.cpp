// Reading a model's JSON, in the forms of Keras 1, 2 and 3. The code of a Lambda stays text.
#include "core/codec/json_model.h"
#include "core/codec/reading.h"
#include "core/formats/keras/layer.h"

#include <algorithm>

namespace nodeglass::keras {
namespace {

using Json = nlohmann::json;

constexpr size_t kDeepestModel = 64;
constexpr size_t kMostSettings = 1000;

void limit_settings(const Json& settings) {
    if (settings.size() > kMostSettings)
        throw InvalidArgumentError(cat("it has more than the limit of ", count_of(kMostSettings, "setting")));
}

/// Null for what is no object, or lacks it.
const Json& member(const Json& json, const char* key) {
    static const Json none;
    const auto found = json.find(key);
    return found == json.end() ? none : *found;
}

std::string text_at(const Json& json, const char* key) {
    const Json& value = member(json, key);
    return value.is_string() ? value.get<std::string>() : "";
}

/// Tuples, shapes and arrays become plain lists. Recurses over a document, whose nesting is limited.
void unwrap_lists(Json& json) {
    const std::string kind = text_at(json, "class_name");
    if (kind == "__tuple__" || kind == "TensorShape" || kind == "__numpy__" || kind == "__tensor__") {
        Json content = std::move(json[json.contains("items") ? "items" : "config"]);
        json = content.contains("value") ? std::move(content["value"]) : std::move(content);
    }
    if (json.is_structured())
        for (Json& part : json)
            unwrap_lists(part);
}

/// False unless it is a list of plain entries, or lists of one length of such.
bool flatten(const Json& json, size_t depth, AttrList& items, Sizes& shape) {
    if (json.is_array()) {
        if (depth == shape.size() && items.empty())
            shape.push_back(std::ssize(json));
        return depth < shape.size() && shape[depth] == std::ssize(json) &&
               std::all_of(json.begin(), json.end(),
                           [&](const Json& entry) { return flatten(entry, depth + 1, items, shape); });
    }
    if (json.is_number_integer())
        items.emplace_back(json.get<int64_t>());
    else if (json.is_number())
        items.emplace_back(json.get<double>());
    else if (json.is_string())
        items.emplace_back(json.get<std::string>());
    else
        items.emplace_back();
    return depth == shape.size() && !json.is_object() && !json.is_boolean();
}

AttrValue attribute_value_of(const Json& json, Sizes& shape) {
    if (json.is_null())
        return {};
    if (json.is_boolean())
        return json.get<bool>();
    if (json.is_number_integer())
        return json.get<int64_t>();
    if (json.is_number())
        return json.get<double>();
    if (AttrList items; json.is_array() && flatten(json, 0, items, shape))
        return items;
    shape.clear();
    return plain_text_of(json);
}

/// The first axis is the batch, by Keras' convention.
Type type_of(const Json& shape, const std::string& dtype) {
    Type type{TypeKind::Tensor, dtype.empty() ? DType::Float32 : dtype_named(dtype)};
    if (!shape.is_array())
        return type;
    type.shape.emplace();
    for (const Json& size : shape) {
        if (size.is_number_float() || size.is_string())
            throw InvalidArgumentError(cat("the size ", dump_json(size), " is not written as a whole number"));
        if (size.is_number_integer())
            type.shape->emplace_back(size.get<int64_t>());
        else
            type.shape->push_back(type.shape->empty() ? Dim("batch") : Dim());
    }
    return type;
}

/// A dtype, or the name of a policy.
std::string policy_of(const Json& dtype) {
    return dtype.is_string() ? dtype.get<std::string>() : text_at(member(dtype, "config"), "name");
}

bool is_history(const Json& json) {
    return json.is_array() && (json.size() == 3 || (json.size() == 4 && json[3].is_object())) &&
           json[0].is_string() && json[1].is_number_integer();
}

std::optional<Reference> reference_of(const Json& json) {
    const Json& config = member(json, "config");
    const bool is_typed = text_at(json, "class_name") == "__keras_tensor__";
    const Json& history = is_typed ? member(config, "keras_history") : json;
    if (!is_history(history) || history[1] < 0 || !history[2].is_number_integer())
        return std::nullopt;
    return Reference{history[0].get<std::string>(), history[1].get<int64_t>(), history[2].get<int64_t>(),
                     is_typed ? type_of(member(config, "shape"), text_at(config, "dtype")) : Type()};
}

/// In the order in which Keras flattens them, which for a dictionary is that of its sorted keys.
void list_references(const Json& json, std::vector<Reference>& references) {
    if (std::optional<Reference> reference = reference_of(json))
        references.push_back(std::move(*reference));
    else if (json.is_structured())
        for (const Json& part : json)
            list_references(part, references);
}

/// As Python writes it between brackets.
std::string subscript_of(const Json& key, bool is_whole = true) {
    if (key.is_array() && is_whole)
        return join(key, ", ", [](const Json& entry) { return subscript_of(entry, false); });
    if (key.is_null())
        return "None";
    if (text_at(key, "class_name") == "__ellipsis__")
        return "...";
    const Json& slice = key.contains("config") ? member(key, "config") : key;
    if (!slice.contains("start"))
        return dump_json(key);
    const auto bound = [&slice](const char* name) {
        return member(slice, name).is_null() ? "" : dump_json(member(slice, name));
    };
    return cat(bound("start"), ':', bound("stop"), bound("step").empty() ? "" : ":", bound("step"));
}

void add_operands(Call& call, const std::string& keyword, const Json& json, bool is_subscript = false) {
    std::vector<Reference> references;
    list_references(json, references);
    if (references.empty()) {
        Operand constant{is_subscript ? "key" : keyword};
        constant.constant = is_subscript ? subscript_of(json) : attribute_value_of(json, constant.shape);
        call.push_back(std::move(constant));
    } else if (json.is_array() && !reference_of(json)) {
        for (const Json& entry : json)
            add_operands(call, is_subscript ? "key" : keyword, entry);
    } else {
        for (Reference& reference : references)
            call.push_back({is_subscript ? "key" : keyword, std::move(reference)});
    }
}

void add_keywords(Call& call, const Json& keywords) {
    limit_settings(keywords);
    for (auto entry = keywords.begin(); keywords.is_object() && entry != keywords.end(); ++entry)
        if (entry.key() != "name" && !entry->is_null())
            add_operands(call, entry.key(), *entry, entry.key() == "slice_spec");
}

/// Before Keras 3, each tensor of the first argument is listed with all the other arguments.
void add_first_argument(Call& call, const Json& json, const Json*& keywords) {
    if (is_history(json)) {
        add_operands(call, "", reference_of(json) ? json : json[2]);
        keywords = json.size() > 3 ? &json[3] : keywords;
    } else if (json.is_structured()) {
        for (const Json& part : json)
            add_first_argument(call, part, keywords);
    } else {
        throw InvalidArgumentError("its inbound nodes name no layer");
    }
}

Call call_of(const Json& node, const Layer& layer) {
    Call call;
    const Json* keywords = &member(node, "kwargs");
    if (const Json& arguments = member(node, "args"); arguments.is_array()) {
        for (const Json& argument : arguments)
            add_operands(call, "", argument, layer.type == "get_item" && !call.empty());
    } else {
        add_first_argument(call, node, keywords);
    }
    add_keywords(call, *keywords);
    return call;
}

bool is_for_training(const std::string& key) {
    return key.ends_with("initializer") || key.ends_with("regularizer") || key.ends_with("constraint") ||
           key.ends_with("init") || key == "seed";
}

void add_settings(Layer& layer, const Json& config) {
    limit_settings(config);
    for (auto entry = config.begin(); config.is_object() && entry != config.end(); ++entry) {
        const std::string& key = entry.key();
        Sizes shape;
        if (entry->is_null() || key == "name" || key == "trainable" || key == "batch_input_shape")
            continue;
        if (is_for_training(key) || (key == "function" && !entry->is_string()))
            layer.notes.emplace_back(key, plain_text_of(*entry));
        else
            layer.set(key, key == "dtype" ? policy_of(*entry) : attribute_value_of(*entry, shape));
    }
}

bool is_custom(const Json& entry) {
    const std::string module = text_at(entry, "module");
    return entry.contains("module") && module != "keras" && !module.starts_with("keras.") &&
           !module.starts_with("tf_keras");
}

/// A layer of Keras 3 has a dtype or can be frozen. An HDF5 file has no other sign of an operation.
bool is_operation(const Json& entry) {
    if (entry.contains("module"))
        return !is_custom(entry) && text_at(entry, "module").find(".ops") != std::string::npos;
    const Json& config = member(entry, "config");
    const Json& nodes = member(entry, "inbound_nodes");
    return nodes.is_array() && !nodes.empty() && nodes[0].contains("args") && !config.contains("trainable") &&
           (!config.contains("dtype") || text_at(entry, "class_name") == "Cast");
}

/// A recurrent layer takes on the settings of what it wraps.
void absorb(Layer& layer, const Json& config, const char* key) {
    const Json& inner = member(config, key);
    add_settings(layer, member(inner, "config"));
    layer.set(key, text_at(inner, "class_name"));
    layer.is_custom |= is_custom(inner);
    const Json& backward = member(config, "backward_layer");
    if (backward.is_null())
        return;
    layer.set("backward_layer", text_at(backward, "class_name"));
    layer.is_custom |= layer.text("backward_layer") != layer.text(key);
    for (const char* setting : {"units", "activation", "recurrent_activation", "use_bias", "reset_after"})
        layer.is_custom |= member(member(inner, "config"), setting) != member(member(backward, "config"), setting);
}

/// TensorFlow 2.0 to 2.3 keep an operation's constant operands apart, by their positions.
void insert_constants(Call& call, const Json& constants) {
    for (size_t port = 0; port <= call.size(); ++port) {
        if (const Json& value = member(constants, cat(port).c_str()); !value.is_null()) {
            Operand constant;
            constant.constant = attribute_value_of(value, constant.shape);
            call.insert(call.begin() + std::ptrdiff_t(port), std::move(constant));
        }
    }
}

/// Keras counts the call that made a nested model, though it does not list that one. Keras 3 does so only among
/// the outputs, and only for a Functional model.
void renumber_calls(Layer& model, bool is_keras3) {
    std::map<std::string, std::vector<Reference*>> reads;
    for (Layer& layer : model.layers)
        for (Call& call : layer.calls)
            for (Operand& operand : call)
                if (operand.source && operand.source->type.kind == TypeKind::Unknown)
                    reads[operand.source->layer].push_back(&*operand.source);
    for (Reference& output : model.outputs)
        reads[output.layer].push_back(&output);
    for (const Layer& layer : model.layers) {
        const std::vector<Reference*>& own = reads[layer.name];
        if (layer.kind == Layer::Kind::Model && layer.time_axes == 0 &&
            !(is_keras3 && layer.type == "Sequential") &&
            std::ranges::all_of(own, [](const Reference* read) { return read->call > 0; }))
            for (Reference* read : own)
                --read->call;
    }
}

class ConfigReader {
public:
    ConfigReader(const Writer& writer, ModelData& model, const Progress& progress)
        : writer_(writer), model_(model), progress_(progress) {}

    // Recurses over nested models and wrappers, whose nesting is limited.
    Layer read_layer(const Json& entry, size_t depth) {
        progress_.check();
        if (depth > kDeepestModel)
            throw InvalidArgumentError(cat("models are nested deeper than the limit of ", kDeepestModel));
        const Json& config = member(entry, "config");
        const std::string registered = text_at(entry, "class_name");
        const bool is_wrapper = registered == "TimeDistributed" && !is_custom(entry);
        Layer layer = is_wrapper ? read_layer(member(config, "layer"), depth + 1) : Layer();
        layer.class_name = registered.substr(registered.rfind('>') + 1);
        layer.name = entry.contains("name") ? text_at(entry, "name") : text_at(config, "name");
        if (layer.name.empty())
            layer.name = snake_case(layer.class_name);
        layer.is_trainable &= member(config, "trainable") != false;
        const Json& shape = member(config, config.contains("batch_shape") ? "batch_shape" : "batch_input_shape");
        layer.input_type =
            type_of(shape, policy_of(member(config, config.contains("input_dtype") ? "input_dtype" : "dtype")));
        if (is_wrapper) {
            ++layer.time_axes;
            return layer;
        }
        layer.type = layer.class_name;
        // Where keys are sorted, a file that is cut off may have lost the class.
        if (registered == "Sequential" || config.contains("input_layers") ||
            (depth == 0 && config.contains("layers") && registered.empty()))
            read_model(layer, entry, depth);
        else if (registered.empty())
            throw InvalidArgumentError("it has no \"class_name\"");
        else if (registered == "InputLayer")
            layer.kind = Layer::Kind::Input;
        else
            read_plain(layer, entry);
        return layer;
    }

private:
    void read_plain(Layer& layer, const Json& entry) const {
        const Json& config = member(entry, "config");
        layer.is_custom = is_custom(entry) || layer.class_name != text_at(entry, "class_name");
        // A .keras names it as it is exported, and the group of its weights after its class.
        if (layer.type == "GroupQueryAttention")
            layer.type = layer.class_name = "GroupedQueryAttention";
        if (layer.type == "TFOpLambda" || layer.type == "SlicingOpLambda") {
            layer.type = "tf." + text_at(config, "function");
            return;
        }
        if (layer.type == "TensorFlowOpLayer") {
            layer.type = "tf." + text_at(member(config, "node_def"), "op");
            layer.notes.emplace_back("node_def", dump_json(member(config, "node_def")));
            return;
        }
        add_settings(layer, config);
        if (is_operation(entry))
            layer.type = snake_case(layer.type);
        else if (layer.type == "Bidirectional")
            absorb(layer, config, "layer");
        else if (layer.type == "RNN" && member(config, "cell").is_object())
            absorb(layer, config, "cell");
        respell_qkeras(layer);
        if (writer_.version.starts_with("1.") && layer.type != "Lambda")
            respell_keras1(layer);
        if (writer_.backend == "theano" && config.contains("kernel_size"))
            layer.set(kWithheld, "from Theano, which flips its kernels");
        if (layer.type == "UpSampling2D" && layer.text("interpolation") == "bilinear" &&
            (writer_.version.starts_with("2.2.") || writer_.version.starts_with("2.3.")))
            layer.set(kWithheld, "from Keras 2.2 or 2.3, where the pixels' places depend on TensorFlow's version");
        if (!is_keras3() &&
            (layer.text("activation") == "hard_sigmoid" || layer.text("recurrent_activation") == "hard_sigmoid"))
            layer.set(kHardSigmoidSlope, 0.2);
    }

    void read_model(Layer& model, const Json& entry, size_t depth) {
        const Json& config = member(entry, "config");
        const Json& entries = config.is_array() ? config : member(config, "layers");
        model.kind = Layer::Kind::Model;
        if (!entries.is_array())
            throw InvalidArgumentError("has no list of \"layers\"");
        bool is_chain = !config.contains("input_layers");
        for (size_t at = 0; at < entries.size(); ++at) {
            try {
                Layer layer = read_layer(entries[at], depth + 1);
                // In a Sequential, a shared layer lists the calls that another model makes.
                is_chain &= model.type == "Sequential" || !entries[at].contains("inbound_nodes");
                for (const Json& node : member(entries[at], "inbound_nodes")) {
                    layer.calls.push_back(call_of(node, layer));
                    if (layer.class_name == "TensorFlowOpLayer")
                        insert_constants(layer.calls.back(), member(member(entries[at], "config"), "constants"));
                }
                model.layers.push_back(std::move(layer));
            } catch (const InvalidArgumentError& error) {
                note_damage(model_,
                            cat("layer ", at + 1, " of ", quote(model.name), " cannot be read: ", error.what()));
                // A chain must not close over the gap.
                if (is_chain)
                    model.layers.push_back(
                        {.name = cat("layer_", at + 1), .type = "Unreadable", .is_custom = true});
            }
        }
        if (is_chain)
            return chain(model, config.contains("build_input_shape")
                                    ? member(config, "build_input_shape")
                                    : member(member(entry, "build_config"), "input_shape"));
        list_references(member(config, "input_layers"), model.inputs);
        list_references(member(config, "output_layers"), model.outputs);
        renumber_calls(model, is_keras3());
    }

    /// Gives a Sequential model the input and the calls that it leaves unsaid.
    static void chain(Layer& model, const Json& built_shape) {
        std::vector<Layer>& layers = model.layers;
        if (layers.empty() || layers[0].kind != Layer::Kind::Input) {
            Layer input{Layer::Kind::Input, layers.empty() ? "input" : layers[0].name + "_input"};
            input.input_type = type_of(built_shape, "");
            if (!layers.empty() && layers[0].input_type.shape)
                input.input_type = layers[0].input_type;
            else if (!layers.empty() && !layers[0].layers.empty() && layers[0].time_axes == 0 &&
                     !input.input_type.shape)
                input.input_type = layers[0].layers[0].input_type;
            layers.insert(layers.begin(), std::move(input));
        }
        UniqueNames names;
        for (size_t at = 0; at < layers.size(); ++at) {
            layers[at].name = names.take(layers[at].name);
            if (at > 0)
                layers[at].calls = {Call{Operand{"", Reference{layers[at - 1].name}}}};
        }
        model.inputs = {{layers.front().name}};
        model.outputs = {{layers.back().name}};
    }

    bool is_keras3() const { return !writer_.version.starts_with('1') && !writer_.version.starts_with('2'); }

    const Writer& writer_;
    ModelData& model_;
    const Progress& progress_;
};

} // namespace

Layer read_config(std::string text, Writer& writer, ModelData& model, const Progress& progress) {
    // Keras 3 writes no version here, and neither did the first releases of Keras 1.
    std::string guess = "2";
    if (text.find("\"batch_shape\"") != std::string::npos || text.find("\"DTypePolicy\"") != std::string::npos)
        guess = "3";
    else if (text.find("\"W_constraint\"") != std::string::npos)
        guess = "1.x";
    Json document = parse_model_json(std::move(text), &model);
    unwrap_lists(document);
    const Json* root = &document;
    // TensorFlow.js keeps the same configuration within its own.
    for (const char* key : {"modelTopology", "model_config", ""}) {
        if (writer.version.empty())
            writer.version = text_at(*root, "keras_version");
        if (writer.backend.empty())
            writer.backend = text_at(*root, "backend");
        if (root->contains(key))
            root = &member(*root, key);
    }
    if (document.contains("weightsManifest"))
        model.read_problems.push_back({Severity::Warning, "the weights of TensorFlow.js are not read"});
    const Writer assumed{writer.version.empty() ? guess : writer.version, writer.backend};
    try {
        return ConfigReader(assumed, model, progress).read_layer(*root, 0);
    } catch (const InvalidArgumentError& error) {
        throw InvalidArgumentError(model.incomplete ? model.read_problems.back().message
                                                    : cat("the configuration is no Keras model: ", error.what()));
    }
}

Metadata read_metadata(std::string text) {
    const Json json = parse_json_document(std::move(text)).json;
    Metadata metadata;
    for (auto entry = json.begin(); json.is_object() && entry != json.end(); ++entry)
        metadata.emplace_back(entry.key(), plain_text_of(*entry));
    return metadata;
}

} // namespace nodeglass::keras
