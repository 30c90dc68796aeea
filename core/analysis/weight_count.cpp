#include "core/analysis/weight_count.h"

#include "core/tensor/storage.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>

namespace nodeglass {
namespace {

class WeightCounter {
public:
    explicit WeightCounter(const ModelData& model) : model_(model) {}

    void add_graph(const GraphData& graph) {
        if (seen_.insert(&graph).second)
            waiting_.push_back(&graph);
    }

    void add_node(const GraphData& graph, NodeId id) {
        graph.for_each_read(id, [&](ValueId read, uint32_t) { add_value(graph.value(read)); });
        for (const ValueId result : graph.node(id).outputs)
            if (result != ValueId::None)
                add_value(graph.value(result));
        add_graphs_of(graph.node(id));
    }

    WeightCount finish() {
        while (!waiting_.empty()) {
            const GraphData& graph = *waiting_.back();
            waiting_.pop_back();
            for (const ValueId id : graph.value_ids())
                add_value(graph.value(id));
            if (graph.owners.empty() && model_.functions.empty())
                continue;
            for (const NodeId id : graph.node_ids())
                add_graphs_of(graph.node(id));
        }
        const auto is_before = [](const Entry& a, const Entry& b) { return a.key < b.key; };
        WeightCount count;
        // Each list is nearly in order, which the two together are not.
        for (std::vector<Entry>* entries : {&in_files_, &in_memory_}) {
            if (!std::ranges::is_sorted(*entries, is_before))
                std::ranges::stable_sort(*entries, is_before);
            for (size_t at = 0; at < entries->size(); ++at) {
                const Entry& entry = (*entries)[at];
                if (at > 0 && entry.key == (*entries)[at - 1].key)
                    continue;
                ++count.tensors;
                count.left_out += entry.has_shape ? 0 : 1;
                count.parameters += entry.has_shape ? entry.parameters : 0;
                count.bytes += entry.has_shape ? entry.bytes : 0;
            }
        }
        return count;
    }

private:
    /// Where the bytes start, how many they are, and their file. Those in no file are known by an address.
    using Key = std::tuple<uint64_t, uint64_t, std::string_view>;

    struct Entry {
        Key key;
        uint64_t parameters = 0;
        uint64_t bytes = 0;
        bool has_shape = true;
    };

    static Key key_of(const Tensor& tensor) {
        const Storage* storage = tensor.data().storage.get();
        if (!storage)
            return {reinterpret_cast<uintptr_t>(&tensor.data()), 0, {}};
        if (const std::optional<Storage::Place> place = storage->place())
            return {place->offset, tensor.parameter_bytes(), place->file};
        return {reinterpret_cast<uintptr_t>(storage), tensor.parameter_bytes(), {}};
    }

    void add_value(const ValueData& value) {
        if (!value.tensor)
            return;
        const Tensor& tensor = *value.tensor;
        const Entry entry{key_of(tensor), tensor.parameter_count(), tensor.parameter_bytes(), tensor.has_shape()};
        (std::get<std::string_view>(entry.key).empty() ? in_memory_ : in_files_).push_back(entry);
    }

    void add_graphs_of(const NodeData& node) {
        if (node.rare)
            for (const BodyData& body : node.rare->bodies)
                add_graph(*body.graph);
        if (node.op->function.empty())
            return;
        if (const auto called = model_.functions.find(node.op->function); called != model_.functions.end())
            add_graph(*called->second);
    }

    const ModelData& model_;
    std::unordered_set<const GraphData*> seen_;
    std::vector<const GraphData*> waiting_;
    std::vector<Entry> in_files_;
    std::vector<Entry> in_memory_;
};

} // namespace

WeightCount count_weights(const ModelData& model) {
    WeightCounter counter(model);
    counter.add_graph(*model.graph);
    for (const auto& [key, function] : model.functions)
        counter.add_graph(*function);
    return counter.finish();
}

WeightCount count_weights(const ModelData& model, const GraphData& graph, const std::vector<NodeId>& nodes) {
    WeightCounter counter(model);
    for (const NodeId id : nodes)
        counter.add_node(graph, id);
    return counter.finish();
}

} // namespace nodeglass
