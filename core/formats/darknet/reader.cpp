// Joins sections into a graph. The .weights has no shapes and no index, so inference gives each weight its shape,
// and its place follows from those before it.
#include "core/analysis/check.h"
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/darknet/darknet.h"
#include "core/io/byte_cursor.h"
#include "core/ops/settings.h"
#include "core/rewrite/declared_types.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nodeglass::darknet {
namespace {

struct Layer {
    NodeSpec spec;
    /// The names of those that it reads from the file, in the file's order.
    std::vector<std::string> weights;
    /// It may read more than these.
    bool is_unknown = false;
};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
}

std::vector<std::string> product_slots(bool is_convolution, bool has_norm) {
    if (!has_norm)
        return {"bias", "weight"};
    if (is_convolution)
        return {"bias", "scale", "mean", "var", "weight"};
    return {"bias", "weight", "scale", "mean", "var"};
}

/// In the order of the file.
std::vector<std::string> weight_slots(const OpSettings& layer) {
    const bool has_norm = layer.flag("batch_normalize") || layer.flag("cbn");
    if (layer.code() == OpCode::Conv || layer.code() == OpCode::Gemm)
        return product_slots(layer.code() == OpCode::Conv, has_norm);
    if (layer.op().type == "local")
        return {"bias", "weight"};
    if (layer.code() == OpCode::BatchNormalization)
        return {"bias", "scale", "mean", "var"};
    if (layer.op().type == "shortcut" && layer.text("weights_type") != "none")
        return {"weight"};
    std::vector<std::string> slots;
    for (const char* inner : inner_layers(layer.op().type))
        for (const std::string& slot : product_slots(layer.op().type == "crnn", has_norm))
            slots.push_back(cat(inner, '_', slot));
    return slots;
}

AttrValue value_of(const std::string& text, const AttrSchema* known) {
    AttrValue value = setting_of_text(text, known);
    // Darknet reads "1.0" as 1 where it wants a whole number.
    if (const auto* number = std::get_if<double>(&value);
        number && known && known->kind == AttrKind::Int && std::abs(*number) < INT32_MAX)
        return int64_t(*number);
    return value;
}

class Reader {
public:
    Reader(ReadingState& state, const Config& config) : state_(state), config_(config) {
        for (const Section& section : config.sections)
            warn_of_capitals(section);
        for (size_t at = 1; at < config.sections.size(); ++at) {
            state_.reading.progress.check();
            add_layer(config.sections[at]);
        }
    }

    void finish() {
        ModelData& model = state_.model;
        for (const Layer& layer : layers_)
            for (const std::string& name : layer.weights)
                weights_[name] = {.name = name,
                                  .dtype = DType::Float32,
                                  .absence = model.companion ? "its place in the .weights is not known"
                                                             : "the .weights is missing",
                                  .is_absence_expected = true,
                                  .has_shape = false,
                                  .is_shape_inferred = true};
        model.graph = build();
        shape_weights(model, state_.reading.progress);
        for (const Layer& layer : layers_)
            if (layer.is_unknown)
                warn(cat("any weights of ", quote(layer.spec.name), " are not shown or counted"));
        if (!model.companion)
            return;
        for (auto& [name, weight] : weights_)
            weight = model.graph->value(*model.graph->find_value(name)).tensor->data();
        state_.attempt({}, [&] { bind_weights(model.companion); });
        model.graph = build();
    }

private:
    void warn(std::string message) {
        if (state_.model.read_problems.size() < kMaxProblems)
            state_.model.read_problems.push_back({Severity::Warning, std::move(message)});
    }

    /// Darknet has none in its keys, but for Adam's B1 and B2.
    void warn_of_capitals(const Section& section) {
        for (const auto& [key, text] : section.options)
            if (key != lowercase(key) && !is_among(key, {"B1", "B2"}))
                return warn(cat("the section at line ", section.line, " has the key ", quote(key),
                                ", which Darknet passes over; write it in lower case"));
    }

    std::string result_of(int64_t index) const {
        if (index == -1 && layers_.empty())
            return "input";
        return index >= 0 && index < std::ssize(layers_) ? layers_[size_t(index)].spec.outputs[0]
                                                         : cat("layer ", index);
    }

    /// A negative number counts back from the layer that is being added.
    int64_t index_of(int64_t reference) const {
        return reference < 0 ? std::ssize(layers_) + reference : reference;
    }

    void add_layer(const Section& section) {
        const std::string name = cat(section.type, '_', layers_.size());
        Layer layer{{.name = name, .op = state_.operator_named(section.type), .outputs = {name}}};
        NodeSpec& spec = layer.spec;
        for (const auto& [key, text] : section.options) {
            const AttrSchema* known = spec.op->schema->attribute(key);
            spec.attributes.push_back({key, value_of(text, known)});
            if (known && known->kind != AttrKind::Enum && spec.attributes.back().kind() == AttrKind::String)
                warn(cat("the section at line ", section.line, " has ", quote(text), " for ", quote(key),
                         ", where a number belongs"));
        }
        const OpSettings settings(*spec.op, spec.attributes);
        if (section.type != "route")
            spec.inputs.push_back(result_of(std::ssize(layers_) - 1));
        for (const int64_t reference : settings.integers(section.type == "route" ? "layers" : "from"))
            spec.inputs.push_back(result_of(index_of(reference)));
        add_weights(layer, settings);
        layer.is_unknown = !spec.op->schema->translate;
        read_.insert(spec.inputs.begin(), spec.inputs.end());
        layers_.push_back(std::move(layer));
    }

    void add_weights(Layer& layer, const OpSettings& settings) {
        NodeSpec& spec = layer.spec;
        if (const int64_t owner = index_of(settings.integer("share_index"));
            settings.is_set("share_index") && owner >= 0 && owner < std::ssize(layers_)) {
            const std::vector<std::string>& shared = layers_[size_t(owner)].spec.inputs;
            if (!shared.empty())
                spec.inputs.insert(spec.inputs.end(), shared.begin() + 1, shared.end());
            return;
        }
        const std::vector<std::string> slots = weight_slots(settings);
        for (const std::string& slot : slots)
            layer.weights.push_back(cat(spec.name, '.', slot));
        if (spec.op->type == "shortcut")
            spec.inputs.insert(spec.inputs.end(), layer.weights.begin(), layer.weights.end());
        for (const PortSchema& port : spec.op->schema->inputs)
            if (std::ranges::count(slots, port.slot) > 0)
                spec.inputs.push_back(cat(spec.name, '.', port.slot));
            else if (spec.op->family() == OpFamily::Recurrent && port.slot != "x")
                spec.inputs.emplace_back();
    }

    Type input_type() const {
        const Metadata& options = config_.sections[0].options;
        const auto size = [&options](std::string_view key) {
            const auto option = std::ranges::find(options, key, &Metadata::value_type::first);
            const int64_t number = option == options.end() ? 0 : integer_of_text(option->second).value_or(0);
            return number > 0 ? number : -1;
        };
        if (size("channels") < 0 && size("inputs") > 0)
            return Type::tensor(DType::Float32, {1, size("inputs"), 1, 1});
        return Type::tensor(DType::Float32, {1, size("channels"), size("height"), size("width")});
    }

    GraphDataPtr build() {
        // Its names are unique by their numbers.
        std::vector<Problem> none;
        GraphBuilder builder({}, none);
        for (const Layer& layer : layers_)
            for (const std::string& name : layer.weights)
                builder.add_constant(Tensor(weights_.at(name)));
        builder.add_input("input", input_type());
        for (const Layer& layer : layers_)
            builder.add_node(layer.spec);
        for (const Layer& layer : layers_)
            if (!read_.contains(layer.spec.name) ||
                is_among(layer.spec.op->type, {"yolo", "Gaussian_yolo", "region"}))
                builder.add_output(layer.spec.name, {});
        builder.name_nodes();
        return builder.finish();
    }

    /// Returns where the weights start.
    uint64_t read_header(const File& file) {
        ByteCursor cursor(file);
        const int64_t major = cursor.read<int32_t>();
        const int64_t minor = cursor.read<int32_t>();
        const int64_t revision = cursor.read<int32_t>();
        if (major < 0 || major > 1000 || minor < 0 || minor > 1000)
            throw InvalidArgumentError(
                cat("the file ", quote(file_name(file.path())),
                    " does not start with a version of Darknet's weights; it may be a Git LFS pointer"));
        const uint64_t seen = major * 10 + minor >= 2 ? cursor.read<uint64_t>() : cursor.read<uint32_t>();
        state_.model.properties.emplace_back("Version", cat(major, '.', minor, '.', revision));
        state_.model.properties.emplace_back("Images seen", group_digits(seen));
        return cursor.offset();
    }

    void bind_weights(const std::shared_ptr<const File>& file) {
        const std::string name = quote(file_name(file->path()));
        uint64_t offset = read_header(*file);
        for (const Layer& layer : layers_) {
            const OpSettings settings(*layer.spec.op, layer.spec.attributes);
            if (settings.flag("dontload"))
                continue;
            const auto lacks_shape = [this](const std::string& weight) { return !weights_.at(weight).has_shape; };
            if (layer.is_unknown || settings.flag("dontloadscales") || settings.flag("numload") ||
                std::ranges::any_of(layer.weights, lacks_shape))
                return warn(cat("it is not known how much of ", name, " the layer ", quote(layer.spec.name),
                                " reads, so the weights from there on have no values"));
            for (const std::string& own : layer.weights) {
                TensorData& weight = weights_.at(own);
                weight = {.name = own, .dtype = DType::Float32, .shape = weight.shape};
                if (is_among(layer.spec.op->type, {"gru", "lstm"})) {
                    weight.absence = "Darknet's forks store the gates in different orders";
                    weight.is_absence_expected = true;
                } else {
                    bind_bytes(weight, file, offset, dense_bytes(weight));
                }
                offset += std::min(dense_bytes(weight), file->size());
            }
        }
        if (offset < file->size() && !state_.model.incomplete)
            warn(cat("no layer reads the last ", count_of(file->size() - offset, "byte"), " of ", name,
                     ", which may belong to another model"));
    }

    ReadingState& state_;
    const Config& config_;
    std::vector<Layer> layers_;
    std::set<std::string> read_;
    std::map<std::string, TensorData> weights_;
};

} // namespace

void add_graph(ReadingState& state, const Config& config) {
    Reader(state, config).finish();
}

} // namespace nodeglass::darknet
