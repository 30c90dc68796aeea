#include "core/run/runtime_engine.h"

#include "core/base/text.h"
#include "core/edit/convert.h"
#include "core/eval/watched_run.h"
#include "core/formats/save.h"
#include "core/ops/dialect.h"
#include "core/rewrite/rewriter.h"
#include "core/run/inputs.h"
#include "core/run/worker.h"
#include "core/tensor/npy.h"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

namespace nodeglass {
namespace {

constexpr std::string_view kProviderEnding = "ExecutionProvider";

std::string short_provider_name(const std::string& provider) {
    return provider.substr(0, lowercase(provider).find(lowercase(kProviderEnding)));
}

/// Its nodes are all saved under their names, by which a profile and a message then know them.
ModelDataPtr with_outputs(const ModelData& model, const std::vector<ValueId>& outputs) {
    const auto next = std::make_shared<ModelData>(model);
    GraphEditor editor(*model.graph, {}, *next);
    editor.set_outputs(outputs);
    for (const NodeId id : model.graph->node_ids())
        if (model.graph->node(id).details().file_name)
            editor.details(id).file_name.reset();
    next->graph = editor.finish();
    next->is_edited = true;
    return next;
}

/// The longest name of a node that stands in the text between quotes or brackets.
std::optional<NodeAddress> node_named_in(const ModelData& model, const std::string& text) {
    std::optional<NodeAddress> found;
    model.for_each_graph([&](const GraphPath& path, const GraphDataPtr& graph) {
        for (const NodeId id : graph->node_ids()) {
            const NodeData& node = graph->node(id);
            for (const std::string& mention :
                 {cat('\'', node.name, '\''), cat('(', node.name, ')'), cat('"', node.name, '"')})
                if (!node.is_input() && (!found || node.name.size() > found->node.size()) &&
                    text.find(mention) != std::string::npos)
                    found = {path, node.name};
        }
    });
    return found;
}

/// An optimiser names a node that it makes after one that it replaces, or after its result, and adds an ending.
NodeId node_profiled_as(const GraphData& graph, std::string name) {
    for (;;) {
        if (const std::optional<NodeId> node = graph.find_node(name))
            return *node;
        if (const std::optional<ValueId> value = graph.find_value(name))
            return graph.value(*value).producer;
        const size_t ending = name.find_last_of("_/");
        if (ending == std::string::npos)
            return NodeId::None;
        name.resize(ending);
    }
}

class RuntimeEngine : public Engine {
public:
    RuntimeEngine(ModelDataPtr model, EngineChoice choice, const Progress& progress)
        : model_(std::move(model)), choice_(std::move(choice)), progress_(progress),
          worker_(choice_.patience, progress) {
        const std::vector<std::string>& known = worker_.providers();
        const auto found =
            std::ranges::find(known, lowercase(short_provider_name(choice_.provider)),
                              [](const std::string& name) { return lowercase(short_provider_name(name)); });
        if (found == known.end())
            throw InvalidArgumentError(cat("this ONNX Runtime has no provider ", quote(choice_.provider),
                                           "; it has ", join(known, ", ", short_provider_name)));
        choice_.provider = *found;
    }

    std::string title() const override {
        return cat("ONNX Runtime ", worker_.version(), " on ", short_provider_name(choice_.provider),
                   ", optimisation ", choice_.optimization);
    }

    void run(const Feeds& feeds, const std::vector<ValueId>& wanted, const Visitor& visit,
             std::map<NodeId, double>* seconds) override {
        const GraphData& graph = *model_->graph;
        const Inference inference(model_, {.bindings = bindings_in(graph, feeds)}, progress_);
        inputs_ = nlohmann::json::object();
        for (const auto& [name, tensor] : feeds) {
            const std::string path = worker_.path_of(cat("input", inputs_.size(), ".npy"));
            save_npy(tensor, path, progress_);
            inputs_[name] = path;
        }
        const std::set<ValueId> asked(wanted.begin(), wanted.end());
        const Visitor visit_asked = [&](ValueId value, const ArrayPtr& array) {
            if (asked.contains(value))
                visit(value, array);
        };
        // The outputs and the times are those of the model as it is: each further output holds an optimiser back.
        if (seconds || std::ranges::any_of(wanted, [&graph](ValueId id) { return graph.value(id).is_output; }))
            fetch(graph.outputs, visit_asked, seconds);
        const std::vector<std::vector<ValueId>> batches = batches_of(wanted, inference);
        for (size_t at = 0; at < batches.size(); ++at) {
            progress_.report(at, batches.size());
            fetch(batches[at], visit, nullptr);
        }
    }

private:
    /// As many at a time as fit in a bounded memory. NumPy could not take some dtypes.
    std::vector<std::vector<ValueId>> batches_of(const std::vector<ValueId>& wanted,
                                                 const Inference& inference) const {
        constexpr int64_t kLeastBatch = int64_t(64) << 20;
        constexpr int64_t kGuessedBytes = 1 << 18;
        const auto bytes_of = [&](ValueId id) {
            return inference.fact({}, id).byte_size().number().value_or(kGuessedBytes);
        };
        int64_t room = std::max<int64_t>(kLeastBatch, int64_t(model_->file_size / 2));
        for (const ValueId id : wanted)
            room = std::max(room, bytes_of(id));
        std::vector<std::vector<ValueId>> batches;
        int64_t left = 0;
        for (const ValueId id : wanted) {
            const DType dtype = inference.fact({}, id).dtype;
            if (model_->graph->value(id).is_output ||
                (dtype != DType::Unknown && (npy_dtype(dtype) != dtype || !Array::can_hold(dtype))))
                continue;
            if (batches.empty() || bytes_of(id) > left) {
                batches.emplace_back();
                left = room;
            }
            batches.back().push_back(id);
            left -= bytes_of(id);
        }
        return batches;
    }

    void fetch(const std::vector<ValueId>& values, const Visitor& visit, std::map<NodeId, double>* seconds) {
        ModelDataPtr copy = with_outputs(*model_, values);
        if (!dialect_of(*copy).is_vocabulary)
            copy = convert_model(copy, {.verifies = false}, progress_).model;
        const std::string path = worker_.path_of("model.onnx");
        save(Graph(copy), path, progress_);
        try {
            worker_.send({{"model", path},
                          {"inputs", inputs_},
                          {"provider", choice_.provider},
                          {"level", choice_.optimization},
                          {"times", seconds != nullptr}});
            nlohmann::json reply = worker_.receive();
            for (; reply.contains("place"); reply = worker_.receive())
                visit(values.at(reply["place"].get<size_t>()),
                      std::make_shared<const Array>(worker_.receive_array(reply)));
            if (!reply.contains("times"))
                throw Error(printable(trimmed(reply.value("error", ""))));
            if (seconds)
                add_times(reply["times"], *seconds);
        } catch (const Error& error) {
            const std::string message = cat("ONNX Runtime failed: ", error.what());
            if (const std::optional<NodeAddress> node = node_named_in(*model_, message))
                throw NodeFailure(cat("at node ", quote(node->node), ": ", message), *node);
            throw InvalidArgumentError(message);
        }
    }

    void add_times(const nlohmann::json& times, std::map<NodeId, double>& seconds) {
        constexpr double kMicrosecond = 1e-6;
        size_t strangers = 0;
        for (const auto& [name, time] : times.items()) {
            if (const NodeId node = node_profiled_as(*model_->graph, name); node != NodeId::None)
                seconds[node] += time.get<double>() * kMicrosecond;
            else
                ++strangers;
        }
        // The time of a body's nodes is within that of their owner.
        if (strangers > 0 && model_->graph->owners.empty() && notices.empty())
            notices.push_back(
                cat("the times of ", count_of(strangers, "node"), " that ONNX Runtime made itself are left out"));
    }

    ModelDataPtr model_;
    EngineChoice choice_;
    Progress progress_;
    Worker worker_;
    /// The file of each input of the present run.
    nlohmann::json inputs_;
};

} // namespace

std::unique_ptr<Engine> make_runtime_engine(ModelDataPtr model, const EngineChoice& choice,
                                            const Progress& progress) {
    return std::make_unique<RuntimeEngine>(std::move(model), choice, progress);
}

} // namespace nodeglass
