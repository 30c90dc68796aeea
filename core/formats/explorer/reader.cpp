#include "core/base/text.h"
#include "core/codec/drawn_graphs.h"
#include "core/codec/json_model.h"
#include "core/formats/explorer/explorer.h"
#include "core/tensor/array.h"

#include <algorithm>
#include <set>

namespace nodeglass::explorer {
namespace {

using Json = nlohmann::json;

constexpr int64_t kMostPorts = 4096;

const Json& member(const Json& object, const char* key) {
    static const Json none;
    const auto found = object.find(key);
    return found == object.end() ? none : *found;
}

const Json& list_at(const Json& object, const char* key) {
    static const Json none = Json::array();
    return member(object, key).is_array() ? member(object, key) : none;
}

std::string text_at(const Json& object, const char* key, const char* usual = "") {
    return member(object, key).is_null() ? usual : plain_text_of(member(object, key));
}

Metadata attributes_of(const Json& object) {
    Metadata attributes;
    for (const Json& entry : list_at(object, "attrs"))
        attributes.emplace_back(text_at(entry, "key"), text_at(entry, "value"));
    return attributes;
}

const std::string* find(const Metadata& metadata, std::string_view key) {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    return found == metadata.end() ? nullptr : &found->second;
}

/// Collections hold graphs, and a file may be a graph, a collection or a list of either. Recurses as deep as that.
void list_graphs(const Json& json, std::vector<const Json*>& graphs, int levels = 4) {
    if (member(json, "nodes").is_array())
        return graphs.push_back(&json);
    if (levels == 0)
        return;
    if (json.is_array())
        for (const Json& entry : json)
            list_graphs(entry, graphs, levels - 1);
    for (const char* key : {"graphCollections", "graphs", "subgraphs"})
        for (const Json& entry : list_at(json, key))
            list_graphs(entry, graphs, levels - 1);
}

/// Ports have texts as ids. Numbers sort as such, and before the others.
using PortKey = std::pair<int64_t, std::string>;

PortKey key_of(std::string id) {
    const int64_t number = integer_of_text(id).value_or(-1);
    return {number < 0 ? INT64_MAX : number, std::move(id)};
}

struct Result {
    std::string value;
    Type type;
    Metadata details;
};

struct Vertex {
    const Json* json;
    std::string id;
    std::string label;
    std::map<PortKey, Result> results;
};

Type type_in(const Metadata& details) {
    Type type;
    for (const char* key : {"tensor_shape", "shape"})
        if (const std::string* text = find(details, key); text && !type.is_tensor())
            type = type_of_text(*text);
    if (const std::string* text = find(details, "dtype"); text && type.dtype == DType::Unknown) {
        type.dtype = type_of_text(*text).dtype;
        type.kind = type.dtype == DType::Unknown ? type.kind : TypeKind::Tensor;
    }
    return type;
}

/// The file has only the first few elements of a constant, as text, so a small one of integers may be whole.
Tensor weight_of(const Result& result, const std::string* text) {
    TensorData data{result.value, result.type.dtype};
    for (const Dim& dim : *result.type.shape)
        data.shape.push_back(*dim.size());
    if (text && is_integral(data.dtype) &&
        Tensor::count_elements(data.shape).value_or(UINT64_MAX) <= text->size()) {
        std::string flat = *text;
        std::erase_if(flat, [](char c) { return c == '[' || c == ']'; });
        Array array(data.dtype, data.shape);
        Sizes numbers;
        const std::vector<std::string_view> entries = split(flat, ',');
        for (const std::string_view entry : entries)
            if (const std::optional<int64_t> number = integer_of_text(trimmed(entry)))
                numbers.push_back(*number);
        if (numbers.size() == entries.size() && numbers.size() == array.integers.size()) {
            array.integers = std::move(numbers);
            return array.to_tensor(result.value);
        }
    }
    data.absence = "the file does not hold its values";
    data.is_absence_expected = true;
    return Tensor(std::move(data));
}

class GraphReader {
public:
    GraphReader(ReadingState& state, const Json& graph, const GraphPath& path)
        : state_(state), graph_(graph), builder_(path, state.model.read_problems), drawn_(state) {}

    GraphDataPtr read() {
        list_vertices();
        name_values();
        std::vector<const Vertex*> operators;
        for (const Vertex& vertex : vertices_)
            if (!add_weight(vertex) && !add_inputs(vertex))
                operators.push_back(&vertex);
        for (const Vertex* vertex : operators) {
            state_.attempt(builder_.path(), [&] {
                const bool is_output = vertex->label == "GraphOutputs" || vertex->label == "Graph Outputs";
                if (!is_output || !vertex->results.empty())
                    return add_operator(*vertex);
                for (const std::string& value : operands_of(*vertex))
                    if (!value.empty())
                        builder_.add_output(value, {});
            });
        }
        for (const Vertex& vertex : vertices_) {
            for (const auto& [port, result] : vertex.results) {
                builder_.declare(result.value, result.type);
                builder_.describe(result.value, {}, result.details);
            }
        }
        builder_.name_nodes();
        builder_.graph().name = text_at(graph_, "id");
        return builder_.finish();
    }

private:
    void list_vertices() {
        for (const Json& node : list_at(graph_, "nodes")) {
            if (member(node, "id").is_null()) {
                if (!state_.model.incomplete)
                    note_damage(state_.model, cat("node ", vertices_.size() + 1, " has no id"), builder_.path());
                continue;
            }
            Vertex vertex{&node, text_at(node, "id"), text_at(node, "label")};
            for (const Json& port : list_at(node, "outputsMetadata")) {
                Metadata details = attributes_of(port);
                is_of_tflite_ |= find(details, "tensor_index") && find(details, "tensor_name");
                vertex.results[key_of(text_at(port, "id", "0"))] = {"", type_in(details), std::move(details)};
            }
            positions_.try_emplace(vertex.id, vertices_.size());
            vertices_.push_back(std::move(vertex));
        }
    }

    /// A result may be known only from an edge that reads it.
    void name_values() {
        for (const Vertex& vertex : vertices_)
            for (const Json& edge : list_at(*vertex.json, "incomingEdges"))
                if (const auto source = positions_.find(text_at(edge, "sourceNodeId")); source != positions_.end())
                    vertices_[source->second].results[key_of(text_at(edge, "sourceNodeOutputId", "0"))];
        for (Vertex& vertex : vertices_)
            for (auto& [port, result] : vertex.results)
                result.value = names_.take(name_of(vertex, port.second, result));
    }

    /// Converters join the names of fused tensors with semicolons. An input must not have the name of a node.
    std::string name_of(const Vertex& vertex, const std::string& port, const Result& result) const {
        const std::string* given = find(result.details, "tensor_name");
        if (std::string name = given ? given->substr(0, given->find(';')) : "";
            !name.empty() && !positions_.contains(name))
            return name;
        return port == "0" && !vertex.id.empty() ? vertex.id : cat(vertex.id, ':', port);
    }

    static bool is_source(const Vertex& vertex) { return list_at(*vertex.json, "incomingEdges").empty(); }
    static bool has_shape(const Vertex& vertex) {
        return !vertex.results.empty() && vertex.results.begin()->second.type.shape;
    }
    static bool is_input(const Vertex& vertex) {
        return (vertex.label == "GraphInputs" || vertex.label == "Graph Inputs") && is_source(vertex);
    }

    bool add_inputs(const Vertex& vertex) {
        if (is_input(vertex))
            for (const auto& [port, result] : vertex.results)
                builder_.add_input(result.value, result.type);
        return is_input(vertex);
    }

    bool add_weight(const Vertex& vertex) {
        const Metadata attributes = attributes_of(*vertex.json);
        const std::string* elements = find(attributes, "__value");
        const bool is_constant =
            elements || vertex.label.ends_with("pseudo_const") || vertex.label.ends_with("pseudo_qconst");
        if (!is_constant || !is_source(vertex) || vertex.results.size() != 1)
            return false;
        const Result& result = vertex.results.begin()->second;
        if (result.type.is_dynamic() || result.type.dtype == DType::Unknown)
            return false;
        builder_.add_constant(weight_of(result, elements));
        return true;
    }

    /// Each at the port that its edge names, if those are small numbers and none comes twice.
    std::vector<std::string> operands_of(const Vertex& vertex) {
        std::multimap<PortKey, std::string> edges;
        for (const Json& edge : list_at(*vertex.json, "incomingEdges")) {
            const std::string source = text_at(edge, "sourceNodeId");
            const auto found = positions_.find(source);
            edges.emplace(
                key_of(text_at(edge, "targetNodeInputId", "0")),
                found == positions_.end()
                    ? source
                    : vertices_[found->second].results[key_of(text_at(edge, "sourceNodeOutputId", "0"))].value);
        }
        std::vector<std::string> operands;
        for (auto& [port, value] : edges) {
            if (port.first < kMostPorts && port.first > std::ssize(operands) &&
                port.first < 2 * std::ssize(edges) + 32)
                operands.resize(size_t(port.first));
            operands.push_back(std::move(value));
        }
        return operands;
    }

    /// The TFLite adapter keeps that format's operators and options, in lower case. Null for any other node.
    OperatorPtr borrowed_operator(const std::string& label, const Metadata& attributes) {
        constexpr std::string_view kDomain = "tflite";
        const Dialect* lender = is_of_tflite_ ? find_dialect(kDomain) : nullptr;
        std::string type = label;
        for (char& c : type)
            c = c >= 'a' && c <= 'z' ? char(c - 'a' + 'A') : c;
        if (!lender || !schemas_of(*lender).contains(type))
            return nullptr;
        OperatorPtr& op = borrowed_[label];
        if (!op)
            op = make_operator(type, std::string(kDomain), 1);
        const auto is_known = [&op](const auto& entry) {
            return entry.first.starts_with("__") || op->schema->attribute(entry.first);
        };
        return op->family() != OpFamily::Control && std::ranges::all_of(attributes, is_known) ? op : nullptr;
    }

    void add_operator(const Vertex& vertex) {
        const Metadata attributes = attributes_of(*vertex.json);
        NodeSpec spec{vertex.id, borrowed_operator(vertex.label, attributes), operands_of(vertex)};
        if (!spec.op)
            spec.op = drawn_.named(vertex.label.empty() ? "node" : vertex.label,
                                   has_shape(vertex) && !is_of_tflite_, is_source(vertex));
        for (const auto& [port, result] : vertex.results)
            spec.outputs.push_back(result.value);
        for (const auto& [key, text] : attributes)
            spec.attributes.push_back({key, setting_of_text(text, spec.op->schema->attribute(key))});
        // The outline takes scopes from this entry, up to its last slash.
        Metadata& info = spec.details.rt_info;
        info.emplace_back("namespace", cat('/', text_at(*vertex.json, "namespace"), '/'));
        for (const Json& id : list_at(*vertex.json, "subgraphIds"))
            info.emplace_back("subgraph", plain_text_of(id));
        for (const Json& port : list_at(*vertex.json, "inputsMetadata"))
            for (const auto& [key, text] : attributes_of(port))
                info.emplace_back(cat("input ", text_at(port, "id"), ' ', key), text);
        builder_.add_node(std::move(spec));
    }

    ReadingState& state_;
    const Json& graph_;
    GraphBuilder builder_;
    DrawnOperators drawn_;
    std::vector<Vertex> vertices_;
    std::unordered_map<std::string, size_t> positions_;
    UniqueNames names_;
    bool is_of_tflite_ = false;
    std::map<std::string, OperatorPtr> borrowed_;
};

} // namespace

ModelData read(const Reading& reading) {
    ModelData model;
    ReadingState state(reading, dialect(), model);
    const Json document = parse_model_json(model_text(*reading.file), &model);
    std::vector<const Json*> graphs;
    list_graphs(document, graphs);
    if (graphs.empty())
        throw InvalidArgumentError(model.read_problems.empty() ? "holds no graph"
                                                               : model.read_problems.front().message);
    if (std::string label = text_at(document.is_array() ? document.front() : document, "label"); !label.empty())
        model.properties.emplace_back("Label", std::move(label));
    model.properties.emplace_back("Graphs", cat(graphs.size()));

    // The top graph is the first that no node leads into.
    std::set<std::string> inner;
    for (const Json* graph : graphs)
        for (const Json& node : list_at(*graph, "nodes"))
            for (const Json& id : list_at(node, "subgraphIds"))
                inner.insert(plain_text_of(id));
    const auto top = std::ranges::find_if(
        graphs, [&inner](const Json* graph) { return !inner.contains(text_at(*graph, "id")); });
    if (top != graphs.end())
        std::rotate(graphs.begin(), top, top + 1);
    model.graph = GraphReader(state, *graphs.front(), {}).read();
    UniqueNames keys;
    for (size_t at = 1; at < graphs.size(); ++at) {
        const std::string id = text_at(*graphs[at], "id");
        const std::string key = keys.take(id.empty() ? cat("graph ", at) : id);
        model.functions.emplace(key, GraphReader(state, *graphs[at], {key, {}}).read());
    }
    return model;
}

} // namespace nodeglass::explorer
