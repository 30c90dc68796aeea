#include "core/base/text.h"
#include "core/codec/weights_only.h"
#include "core/formats/tensorflow/bundle.h"
#include "core/formats/tensorflow/meanings.h"
#include "core/formats/tensorflow/network.h"
#include "core/formats/tensorflow/tensorflow.h"
#include "core/io/text_file.h"
#include "core/tensor/storage.h"

#include <algorithm>
#include <set>

namespace nodeglass::tensorflow {
namespace {

using Checkpoint = std::map<std::string, Tensor>;

/// Past the end of a file that is cut off, so that its last message is read as far as it goes.
uint64_t declared_end(WireSource& source) {
    WireMessage message(source, {0, uint64_t(INT64_MAX)});
    try {
        while (message.next())
            if (message.whole().end >= source.size())
                return message.whole().end;
    } catch (const WireError&) { // The reader meets it too, and reports it.
    }
    return source.size();
}

Definitions definitions_in(const std::shared_ptr<const File>& file, FileForm form, const Progress& progress) {
    constexpr uint64_t kLongestText = 1 << 30;
    if (!form.is_text) {
        WireSource source(*file);
        return read_definitions(Fields(WireMessage(source, {0, declared_end(source)})), form.kind, file, progress);
    }
    const TextMessage text = parse_protobuf_text(read_text_file(*file, kLongestText), progress);
    Definitions definitions = read_definitions(Fields(text.root), form.kind, file, progress);
    if (!text.error.empty())
        definitions.damage.push_back(text.error);
    return definitions;
}

/// A RestoreV2 gives the tensors that a list of keys names, and each goes to the assignment of one variable.
std::map<std::string, std::string> keys_restored_by(const Network& restorer) {
    constexpr int kMostCopies = 32;
    std::unordered_map<std::string, std::pair<const Step*, size_t>> producers;
    for (const Step& step : restorer.steps)
        for (size_t port = 0; port < step.outputs.size(); ++port)
            producers.try_emplace(step.outputs[port], &step, port);
    const auto source_of = [&](const Step* reader, size_t port) {
        std::pair<const Step*, size_t> source;
        for (int copies = 0; reader && port < reader->inputs.size() && copies < kMostCopies; ++copies, port = 0) {
            source = producers[reader->inputs[port]];
            reader = source.first && source.first->type == "Identity" ? source.first : nullptr;
        }
        return source;
    };
    std::map<std::string, std::string> keys;
    for (const Step& step : restorer.steps) {
        if (step.type != "Assign" && step.type != "AssignVariableOp")
            continue;
        const Step* variable = source_of(&step, 0).first;
        const auto [restore, port] = source_of(&step, 1);
        const Step* list = restore && restore->type == "RestoreV2" ? source_of(restore, 1).first : nullptr;
        if (!variable || !list || list->tensors.empty())
            continue;
        const Tensor& names = list->tensors[0].tensor;
        if (names.dtype() == DType::String && names.available() && port < names.element_count())
            keys[variable->name] = names.data().storage->strings()[port];
    }
    return keys;
}

std::string signature_text(const Signature& signature) {
    const auto port_text = [](const Port& port) { return cat(port.key, ": ", to_string(port.type)); };
    return cat('(', join(signature.inputs, ", ", port_text), ") → (", join(signature.outputs, ", ", port_text),
               ')');
}

std::string signature_text(const Checkpoint& checkpoint) {
    uint64_t elements = 0;
    for (const auto& [key, tensor] : checkpoint)
        elements += tensor.element_count();
    return cat(count_of(checkpoint.size(), "tensor"), ", ", count_of(elements, "element"));
}

/// The one that serves, of those that a SavedModel has for training, evaluating and serving.
const MetaGraph& chosen_of(const std::vector<MetaGraph>& graphs) {
    const auto serves = [](const MetaGraph& graph) { return std::ranges::count(graph.tags, "serve") > 0; };
    const auto found = std::ranges::find_if(graphs, serves);
    return found == graphs.end() ? graphs.front() : *found;
}

class Reader {
public:
    Reader(const Reading& reading, ModelData& model, const MetaGraph& graph)
        : state_(reading, dialect(), model), graph_(graph), expansion_{graph, state_} {
        constexpr int64_t kLeastBudget = 100'000;
        constexpr int64_t kBudgetForEachNode = 200;
        for (const auto& [name, function] : graph.functions)
            function_nodes_ += function.nodes.size();
        expansion_.budget = kLeastBudget + kBudgetForEachNode * int64_t(graph.nodes.size() + function_nodes_);
    }

    void read_checkpoint(const std::string& prefix) {
        ModelData& model = state_.model;
        if (prefix.empty() || std::ranges::none_of(graph_.nodes, is_variable))
            return;
        const std::string path = state_.reading.companion.empty() ? prefix + ".index" : state_.reading.companion;
        if (!stamp_of(path))
            return note_missing_companion(model, file_name(path), "the values of the variables");
        model.companion = std::make_shared<const File>(path);
        checkpoint_ = read_bundle(model.companion, model, state_.reading.progress);
        if (!graph_.restorer.empty())
            state_.attempt({}, [&] {
                keys_ = keys_restored_by(expansion_.of_signature({{}, {{graph_.restorer}}}));
            });
    }

    void read_graphs() {
        ModelData& model = state_.model;
        const std::string served = served_signature();
        const int64_t budget = expansion_.budget;
        if (!served.empty())
            state_.attempt({}, [&] {
                model.graph = graph_of(expansion_.of_signature(graph_.signatures.at(served)), {}, true);
            });
        else
            state_.attempt({}, [&] { model.graph = graph_of(expansion_.of_whole_graph(true), {}, false); });
        if (!model.graph) {
            expansion_.budget = budget;
            model.graph = graph_of(expansion_.of_whole_graph(false), {}, false);
        }
        for (const auto& entry : graph_.signatures)
            if (entry.first != served && is_callable(entry))
                add_function(
                    "signature " + entry.first, [&] { return expansion_.of_signature(entry.second); }, true);
        if (!served.empty())
            add_function(
                "whole graph", [&] { return expansion_.of_whole_graph(false); }, false);
        for (const auto& entry : graph_.functions)
            add_function(
                entry.first, [&] { return expansion_.of_function(entry.second); }, false);
        describe(served);
        note_unread_losses();
    }

private:
    /// Names with two underscores are those of what runs on loading.
    static bool is_callable(const std::pair<const std::string, Signature>& entry) {
        return !entry.first.starts_with("__") &&
               std::ranges::any_of(entry.second.outputs, [](const Port& output) { return !output.name.empty(); });
    }

    std::string served_signature() const {
        auto found = graph_.signatures.find("serving_default");
        if (found == graph_.signatures.end() || !is_callable(*found))
            found = std::ranges::find_if(graph_.signatures, is_callable);
        return found == graph_.signatures.end() ? "" : found->first;
    }

    void describe(const std::string& served) {
        ModelData& model = state_.model;
        model.format_version = graph_.producer;
        if (!graph_.release.empty())
            model.properties.emplace_back("Producer", "TensorFlow " + graph_.release);
        model.properties.emplace_back("Graph version", cat(graph_.producer));
        if (!graph_.tags.empty())
            model.properties.emplace_back("Tags", join(graph_.tags, ", "));
        model.properties.emplace_back("Nodes in the file", group_digits(graph_.nodes.size()));
        if (!graph_.functions.empty())
            model.properties.emplace_back("Library", cat(count_of(graph_.functions.size(), "function"), ", ",
                                                         count_of(function_nodes_, "node")));
        if (model.companion)
            model.properties.emplace_back("Checkpoint", signature_text(checkpoint_));
        if (!served.empty())
            model.properties.emplace_back("Shown", "signature " + served);
        for (const auto& entry : graph_.signatures)
            if (is_callable(entry))
                model.properties.emplace_back("Signature " + entry.first, signature_text(entry.second));
    }

    /// No node tells of a cut that only takes an optimiser's state.
    void note_unread_losses() {
        const auto is_lost = [](const auto& entry) {
            return !entry.second.available() && !entry.second.data().is_absence_expected;
        };
        const auto first = std::ranges::find_if(checkpoint_, is_lost);
        if (first != checkpoint_.end() && !lacks_values_)
            state_.model.read_problems.push_back(
                {Severity::Error, cat(count_of(uint64_t(std::ranges::count_if(checkpoint_, is_lost)), "tensor"),
                                      " of the checkpoint that the graph does not need cannot be read: ",
                                      first->second.data().absence)});
    }

    void add_function(const std::string& key, const std::function<Network()>& expand, bool is_signature) {
        const GraphPath path{key, {}};
        if (expansion_.budget >= 0)
            state_.attempt({},
                           [&] { state_.model.functions.emplace(key, graph_of(expand(), path, is_signature)); });
    }

    GraphDataPtr graph_of(Network network, const GraphPath& path, bool is_signature) {
        take_placeholders(network);
        lift_control_flow(network, state_.reading.progress);
        bind_weights(
            network, [&](const Step& step) { return weight_of(step, path.is_top(), is_signature); }, is_signature);
        pass_operands_to_bodies(network);
        if (is_signature)
            drop_unneeded(network);
        describe_loops(network);
        return build_graph(std::move(network), path, state_);
    }

    void take_placeholders(Network& network) const {
        // Before this version, the shape of a scalar also stood for an unknown one.
        constexpr int64_t kFirstWithScalars = 22;
        std::erase_if(network.steps, [&](const Step& step) {
            if ((step.type != "Placeholder" && step.type != "PlaceholderV2") || step.outputs.size() != 1)
                return false;
            PartialShape shape = step.shape();
            if (shape && shape->empty() && graph_.producer < kFirstWithScalars)
                shape.reset();
            if (!shape && !step.result_shapes.empty())
                shape = step.result_shapes[0];
            network.inputs.push_back({step.name, type_of(step.dtype(), shape)});
            return true;
        });
    }

    /// Only the weights of the top graph and of signatures are parameters. The others serve saving and training.
    std::optional<Tensor> weight_of(const Step& step, bool is_top, bool is_signature) {
        const bool is_constant = (step.type == "Const" || step.type == "HostConst") && step.tensors.size() == 1;
        if (!is_constant && !is_variable(step))
            return std::nullopt;
        TensorData tensor = is_constant ? step.tensors[0].tensor.data() : variable_of(step);
        if (tensor.storage && (is_top || is_signature))
            counted_.insert(tensor.storage.get());
        tensor.is_tied = !is_top && !counted_.contains(tensor.storage.get());
        tensor.is_absence_expected |= !is_top && !is_constant;
        lacks_values_ |= !is_constant && !tensor.storage && !tensor.is_absence_expected;
        return Tensor(std::move(tensor));
    }

    TensorData variable_of(const Step& step) const {
        const PartialShape shape = step.shape();
        const bool is_shaped = shape && Tensor::count_elements(*shape);
        const auto key = keys_.find(step.name);
        const auto saved = checkpoint_.find(key == keys_.end() ? step.name : key->second);
        if (saved != checkpoint_.end() && saved->second.dtype() == step.dtype() &&
            (!is_shaped || saved->second.shape() == *shape))
            return saved->second.data();
        TensorData tensor{.name = step.name, .dtype = step.dtype(), .shape = is_shaped ? *shape : Sizes()};
        tensor.has_shape = is_shaped;
        tensor.is_absence_expected = true;
        if (saved != checkpoint_.end())
            tensor.absence = "the checkpoint has it in slices, or with another type or shape";
        else if (state_.model.companion)
            tensor.absence = "the checkpoint lacks this variable";
        else
            tensor.absence = "it is a variable, whose values are in a checkpoint";
        return tensor;
    }

    ReadingState state_;
    const MetaGraph& graph_;
    Expansion expansion_;
    size_t function_nodes_ = 0;
    bool lacks_values_ = false;
    std::set<const Storage*> counted_;
    Checkpoint checkpoint_;
    /// By the name of the variable.
    std::map<std::string, std::string> keys_;
};

ModelData read_graph_file(const Reading& reading, const std::shared_ptr<const File>& file, FileForm form) {
    const Definitions definitions = definitions_in(file, form, reading.progress);
    const MetaGraph& graph = chosen_of(definitions.graphs);
    if (graph.nodes.empty() && graph.functions.empty())
        throw InvalidArgumentError(definitions.damage.empty() ? "holds no graph" : definitions.damage.front());
    ModelData model;
    model.stored = {file, 0, file->size()};
    for (const std::string& damage : definitions.damage)
        note_damage(model, damage);
    Reader reader(reading, model, graph);
    reader.read_checkpoint(checkpoint_for(file->path(), form.kind));
    reader.read_graphs();
    for (const MetaGraph& other : definitions.graphs)
        if (&other != &graph)
            model.properties.emplace_back("Not shown", "the graph with the tags " + join(other.tags, ", "));
    return model;
}

ModelData read_lone_checkpoint(const Reading& reading) {
    constexpr std::string_view kValueSuffix = "/.ATTRIBUTES/VARIABLE_VALUE";
    ModelData model;
    const auto index = std::make_shared<const File>(bundle_prefix(reading.source->path()) + ".index");
    model.stored = {index, 0, index->size()};
    const Checkpoint checkpoint = read_bundle(index, model, reading.progress);
    if (checkpoint.empty() && !model.read_problems.empty())
        throw InvalidArgumentError(model.read_problems.front().message);
    std::vector<Tensor> tensors;
    for (const auto& [key, tensor] : checkpoint) {
        std::string name =
            key.substr(0, key.ends_with(kValueSuffix) ? key.size() - kValueSuffix.size() : key.size());
        std::erase(name, '.');
        std::ranges::replace(name, '/', '.');
        tensors.push_back(tensor.renamed(name));
    }
    add_modules(model, std::move(tensors));
    return model;
}

} // namespace

ModelData read(const Reading& reading) {
    if (const std::optional<FileForm> form = form_of(*reading.source))
        return read_graph_file(reading, reading.file, *form);
    const std::string path = graph_file_for(*reading.source);
    if (path.empty())
        return read_lone_checkpoint(reading);
    const Source source(path);
    if (const std::optional<FileForm> form = form_of(source))
        return read_graph_file(reading, source.file(), *form);
    if (reading.file)
        return read_lone_checkpoint(reading);
    throw InvalidArgumentError(
        cat("its ", quote(file_name(path)), " is no SavedModel; it may be truncated or a Git LFS pointer"));
}

} // namespace nodeglass::tensorflow
