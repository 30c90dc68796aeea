// ONNX Runtime's FlatBuffers, whose tables say what ONNX's messages do.
#include "core/base/text.h"
#include "core/codec/onnx_fields.h"
#include "core/formats/ort/lost_texts.h"
#include "core/io/flat_file.h"

#include <queue>
#include <set>
#include <unordered_map>

namespace nodeglass::ort {
namespace {

// The fields of ort.fbs.
struct SessionField {
    enum { Version, Model };
};
struct ModelField {
    enum { IrVersion, Opsets, Producer, ProducerVersion, Domain, Version, Doc, Graph, GraphDoc, Metadata };
};
struct GraphField {
    enum { Weights, Values, Nodes, Inputs = 5, Outputs, SparseWeights };
};
struct NodeField {
    enum { Name, Doc, Domain, Version, Type = 5, Provider = 7, Inputs, Outputs, Attributes, Captures = 12 };
};
struct AttributeField {
    enum { Name, Doc, Kind, Float, Int, String, Tensor, Graph, Floats, Ints, Strings, Tensors, Graphs };
};
struct AttributeKind {
    enum { Float = 1, Int, String, Tensor, Graph, Floats, Ints, Strings, Tensors, Graphs };
};
struct TensorField {
    enum { Name, Doc, Dims, DataType, Bytes, Strings };
};
struct SparseField {
    enum { Values, Indices, Dims };
};
struct ValueField {
    enum { Name, Doc, Type };
};
struct TypeField {
    enum { Denotation, Kind, Value };
};
struct TypeKind {
    enum { Tensor = 1, Sequence, Map };
};
struct SizeField {
    enum { Kind, Number, Symbol };
};
struct SizeKind {
    enum { Number = 1, Symbol };
};
/// An opset, an entry, a dimension, and the types of tensors, sequences and maps.
struct PairField {
    enum { First, Second };
};

constexpr int kNewestVersion = 6;
constexpr size_t kDeepestType = 64;

void copy_text(TextField& message, const char* name, const FlatTable& table, int field) {
    if (std::string text = table.text(field); !text.empty())
        add_string(message, name, std::move(text));
}

void copy_integers(TextField& message, const char* name, const FlatTable& table, int field) {
    if (const std::vector<int64_t> numbers = table.numbers<int64_t>(field); !numbers.empty())
        add_word(message, name, join(numbers, ",", [](int64_t number) { return cat(number); }));
}

/// The runtime lists the nodes that its optimiser made last. Those on a cycle keep their order.
std::vector<size_t> running_order(const std::vector<std::vector<std::string>>& reads,
                                  const std::unordered_map<std::string, size_t>& producers) {
    std::vector<std::vector<size_t>> consumers(reads.size());
    std::vector<size_t> awaited(reads.size());
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
    for (size_t node = 0; node < reads.size(); ++node) {
        for (const std::string& name : reads[node]) {
            if (const auto producer = producers.find(name); producer != producers.end()) {
                consumers[producer->second].push_back(node);
                ++awaited[node];
            }
        }
        if (awaited[node] == 0)
            ready.push(node);
    }
    std::vector<size_t> order;
    while (!ready.empty()) {
        order.push_back(ready.top());
        ready.pop();
        for (const size_t consumer : consumers[order.back()])
            if (--awaited[consumer] == 0)
                ready.push(consumer);
    }
    for (size_t node = 0; node < reads.size(); ++node)
        if (awaited[node] > 0)
            order.push_back(node);
    return order;
}

/// Of these names, those that are no weights or inputs of the graph. A cut has taken their tables.
std::set<std::string> undefined_in(const TextField& graph, std::set<std::string> names) {
    for (const TextField& field : graph.fields)
        if (const TextField* name = field.name == "node" ? nullptr : field.find("name"))
            names.erase(name->text);
    return names;
}

/// Recurses over bodies and types, whose nesting is limited.
class Reader {
public:
    explicit Reader(const Reading& reading) : reading_(reading), file_(*reading.file) {}

    ModelData read() {
        const FlatTable session = file_.root();
        std::string version;
        attempt("the version", [&] { version = session.text(SessionField::Version); });
        read_model(fields_.model, session.table(SessionField::Model));
        for (const auto& [cause, parts] : losses_)
            fields_.damage.push_back(cat(cause, "; left out: ", join(parts, ", ")));
        if (!file_.damage.empty() && !losses_.contains(file_.damage))
            fields_.damage.push_back(file_.damage);
        if (!fields_.damage.empty())
            domains_.mend(fields_.model);

        ModelData model = read_onnx_fields(reading_, std::move(fields_));
        if (!version.empty())
            model.properties.emplace(model.properties.begin(), "Format version", version);
        if (!providers_.empty())
            model.properties.emplace_back("Execution providers",
                                          join({providers_.begin(), providers_.end()}, ", "));
        if (version.size() > 1 || version > cat(kNewestVersion))
            model.read_problems.push_back(
                {Severity::Warning, cat("format version ", printable(version), " is newer than ", kNewestVersion,
                                        "; what it adds is not shown")});
        return model;
    }

private:
    /// Only the first loss of each kind is listed, and each cause once, since one cut causes thousands.
    void attempt(const char* what, const std::function<void()>& read) {
        reading_.progress.check();
        try {
            read();
        } catch (const InvalidArgumentError& error) {
            if (lost_.insert(what).second)
                losses_[error.what()].emplace_back(what);
        }
    }

    /// For each sound table of a list.
    void for_each(const char* what, const FlatTable& owner, int field,
                  const std::function<void(const FlatTable&)>& read) {
        attempt(what, [&] {
            for (const FlatTable& table : owner.tables(field))
                if (table)
                    attempt(what, [&] { read(table); });
        });
    }

    std::string text_at(uint64_t place) {
        const File& file = *reading_.file;
        uint32_t size = 0;
        if (place + sizeof size <= file.size())
            file.read(place, {reinterpret_cast<char*>(&size), sizeof size});
        if (place + sizeof size + size > file.size()) {
            if (lost_.insert("a name").second)
                fields_.damage.push_back(cat("names lie past the end of the file, at byte ",
                                             group_digits(file.size()),
                                             ", so they are shown by their places; it is truncated or damaged"));
            return lost_text(place);
        }
        // Names are shared, and each use is a copy.
        if ((text_bytes_ += size) > 64 * file.size() || text_bytes_ > INT32_MAX / 2)
            throw FileError(cat(printable(file.path()), ": its names expand far past the file's size"));
        std::string text(size, '\0');
        file.read(place + sizeof size, text);
        return text;
    }

    std::string name_in(const FlatTable& table, int field) {
        try {
            return table.text(field);
        } catch (const InvalidArgumentError&) {
            return text_at(table.target_of(field));
        }
    }

    void copy_name(TextField& message, const char* name, const FlatTable& table, int field) {
        if (std::string text = name_in(table, field); !text.empty())
            add_string(message, name, std::move(text));
    }

    std::vector<std::string> texts(const FlatTable& table, int field) {
        std::vector<std::string> all;
        const uint64_t first = table.vector_at(field, 4).offset;
        for (const uint32_t distance : table.numbers<uint32_t>(field))
            all.push_back(text_at(first + 4 * all.size() + distance));
        return all;
    }

    void copy_texts(TextField& message, const char* name, const FlatTable& table, int field) {
        for (std::string& text : texts(table, field))
            add_string(message, name, std::move(text));
    }

    void read_model(TextField& model, const FlatTable& table) {
        attempt("part of the header", [&] {
            add_word(model, "ir_version", cat(table.number<int64_t>(ModelField::IrVersion)));
            copy_text(model, "producer_name", table, ModelField::Producer);
            copy_text(model, "producer_version", table, ModelField::ProducerVersion);
            copy_text(model, "domain", table, ModelField::Domain);
            copy_text(model, "doc_string", table, ModelField::Doc);
            // The largest number stands for none.
            if (const auto version = table.number<int64_t>(ModelField::Version); version != INT64_MAX)
                add_word(model, "model_version", cat(version));
        });
        for_each("an opset", table, ModelField::Opsets, [&](const FlatTable& given) {
            TextField opset{.name = "opset_import"};
            add_string(opset, "domain", given.text(PairField::First));
            add_word(opset, "version", cat(given.number<int64_t>(PairField::Second)));
            model.fields.push_back(std::move(opset));
        });
        for_each("an entry of the metadata", table, ModelField::Metadata, [&](const FlatTable& given) {
            add_entry(model, "metadata_props", given.text(PairField::First), given.text(PairField::Second));
        });
        if (const FlatTable given = table.table(ModelField::Graph)) {
            TextField& graph = add_message(model, "graph");
            read_graph(graph, given, "main", 0);
            attempt("the graph's description",
                    [&] { copy_text(graph, "doc_string", table, ModelField::GraphDoc); });
        }
    }

    static void add_entry(TextField& message, const char* name, std::string key, std::string value) {
        TextField& entry = add_message(message, name);
        add_string(entry, "key", std::move(key));
        add_string(entry, "value", std::move(value));
    }

    /// The format keeps no names of graphs, and ONNX needs one.
    void read_graph(TextField& graph, const FlatTable& table, const std::string& name, size_t depth) {
        if (depth > kMaxGraphNesting)
            throw InvalidArgumentError(cat("bodies are nested deeper than the limit of ", kMaxGraphNesting));
        add_string(graph, "name", name);
        for_each("a weight", table, GraphField::Weights,
                 [&](const FlatTable& weight) { graph.fields.push_back(tensor_of("initializer", weight, true)); });
        for_each("a weight", table, GraphField::SparseWeights, [&](const FlatTable& weight) {
            TextField sparse{.name = "sparse_initializer"};
            sparse.fields = {tensor_of("values", weight.table(SparseField::Values)),
                             tensor_of("indices", weight.table(SparseField::Indices))};
            copy_integers(sparse, "dims", weight, SparseField::Dims);
            graph.fields.push_back(std::move(sparse));
        });
        std::set<std::string> read;
        const std::vector<std::string> produced = read_nodes(graph, table, depth, read);

        std::unordered_map<std::string, FlatTable> values;
        for_each("a declared type", table, GraphField::Values,
                 [&](const FlatTable& value) { values.emplace(name_in(value, ValueField::Name), value); });
        const auto declare = [&](const char* role, const std::string& value) {
            TextField& declaration = add_message(graph, role);
            add_string(declaration, "name", value);
            if (const auto found = values.find(value); found != values.end())
                attempt("a declared type", [&] { describe(declaration, found->second); });
        };
        attempt("an input", [&] {
            for (const std::string& input : texts(table, GraphField::Inputs))
                declare("input", input);
        });
        if (depth == 0 && !lost_.empty())
            for (const std::string& input : undefined_in(graph, std::move(read)))
                if (const auto found = values.find(input);
                    found != values.end() && found->second.has(ValueField::Type))
                    declare("input", input);
        std::set<std::string> outputs;
        attempt("an output", [&] {
            for (const std::string& output : texts(table, GraphField::Outputs))
                declare("output", *outputs.insert(output).first);
        });
        for (const std::string& value : produced)
            if (const auto found = values.find(value);
                found != values.end() && found->second.has(ValueField::Type) && !outputs.contains(value))
                declare("value_info", value);
    }

    /// Gives the names of their results, and adds those that they read from elsewhere to `read`.
    std::vector<std::string> read_nodes(TextField& graph, const FlatTable& table, size_t depth,
                                        std::set<std::string>& read) {
        std::vector<TextField> nodes;
        std::vector<std::vector<std::string>> reads;
        std::vector<std::string> produced;
        std::unordered_map<std::string, size_t> producers;
        for_each("a node", table, GraphField::Nodes, [&](const FlatTable& given) {
            TextField node = node_of(given, depth);
            reads.push_back(texts(given, NodeField::Captures));
            for (const TextField& field : node.fields) {
                if (field.name == "input")
                    reads.back().push_back(field.text);
                else if (field.name == "output" && !field.text.empty() &&
                         producers.emplace(field.text, nodes.size()).second)
                    produced.push_back(field.text);
            }
            nodes.push_back(std::move(node));
        });
        for (const size_t at : running_order(reads, producers)) {
            graph.fields.push_back(std::move(nodes[at]));
            for (std::string& name : reads[at])
                if (!producers.contains(name))
                    read.insert(std::move(name));
        }
        return produced;
    }

    TextField node_of(const FlatTable& table, size_t depth) {
        TextField node{.name = "node"};
        copy_name(node, "name", table, NodeField::Name);
        copy_name(node, "doc_string", table, NodeField::Doc);
        const std::string type = name_in(table, NodeField::Type);
        add_string(node, "op_type", type);
        copy_texts(node, "input", table, NodeField::Inputs);
        copy_texts(node, "output", table, NodeField::Outputs);
        if (std::string provider = name_in(table, NodeField::Provider); !provider.empty() && !is_lost(provider))
            providers_.insert(std::move(provider));
        uint64_t attributes = 0;
        for_each("an attribute", table, NodeField::Attributes, [&](const FlatTable& attribute) {
            node.fields.push_back(attribute_of(attribute, depth));
            ++attributes;
        });
        // With the default in place of an attribute, it would have a wrong meaning.
        std::string domain = "damaged";
        attempt("an attribute", [&] {
            if (4 * attributes == table.vector_at(NodeField::Attributes, 4).size)
                domain = name_in(table, NodeField::Domain);
        });
        domains_.note(domain, type, table.number<int32_t>(NodeField::Version));
        if (!domain.empty())
            add_string(node, "domain", std::move(domain));
        return node;
    }

    TextField attribute_of(const FlatTable& table, size_t depth) {
        TextField attribute{.name = "attribute"};
        const std::string name = table.text(AttributeField::Name);
        const auto kind = table.number<int32_t>(AttributeField::Kind);
        add_string(attribute, "name", name);
        add_word(attribute, "type", cat(kind));
        copy_text(attribute, "doc_string", table, AttributeField::Doc);
        switch (kind) {
        case AttributeKind::Float:
            add_word(attribute, "f", word_of(table.number<float>(AttributeField::Float)));
            break;
        case AttributeKind::Int: add_word(attribute, "i", cat(table.number<int64_t>(AttributeField::Int))); break;
        case AttributeKind::String: add_string(attribute, "s", table.text(AttributeField::String)); break;
        case AttributeKind::Tensor:
            attribute.fields.push_back(tensor_of("t", table.table(AttributeField::Tensor)));
            break;
        case AttributeKind::Graph:
            read_graph(add_message(attribute, "g"), table.table(AttributeField::Graph), name, depth + 1);
            break;
        case AttributeKind::Floats:
            if (const std::vector<float> numbers = table.numbers<float>(AttributeField::Floats); !numbers.empty())
                add_word(attribute, "floats", join(numbers, ",", word_of));
            break;
        case AttributeKind::Ints: copy_integers(attribute, "ints", table, AttributeField::Ints); break;
        case AttributeKind::Strings: copy_texts(attribute, "strings", table, AttributeField::Strings); break;
        case AttributeKind::Tensors:
            for (const FlatTable& tensor : table.tables(AttributeField::Tensors))
                attribute.fields.push_back(tensor_of("tensors", tensor));
            break;
        case AttributeKind::Graphs:
            for (const FlatTable& graph : table.tables(AttributeField::Graphs))
                read_graph(add_message(attribute, "graphs"), graph, name, depth + 1);
            break;
        default: throw InvalidArgumentError(cat(quote(name), " is of the unknown kind ", kind));
        }
        return attribute;
    }

    /// With the digits of a double, which is what it is read as.
    static std::string word_of(float number) { return format_number(number, 17); }

    TextField tensor_of(const char* role, const FlatTable& table, bool may_stay = false) {
        constexpr uint64_t kLargestCopied = 256;
        TextField tensor{.name = role};
        copy_text(tensor, "name", table, TensorField::Name);
        copy_text(tensor, "doc_string", table, TensorField::Doc);
        copy_integers(tensor, "dims", table, TensorField::Dims);
        add_word(tensor, "data_type", cat(table.number<int32_t>(TensorField::DataType)));
        copy_texts(tensor, "string_data", table, TensorField::Strings);
        if (const FlatTable::Range bytes = table.vector_at(TensorField::Bytes, 1);
            may_stay && bytes.size > kLargestCopied) {
            add_word(tensor, "data_location", "EXTERNAL");
            add_entry(tensor, "external_data", "offset", cat(bytes.offset));
            add_entry(tensor, "external_data", "length", cat(bytes.size));
        } else {
            copy_text(tensor, "raw_data", table, TensorField::Bytes);
        }
        return tensor;
    }

    static void describe(TextField& declaration, const FlatTable& value) {
        if (const FlatTable type = value.table(ValueField::Type))
            declaration.fields.push_back(type_of("type", type, 0));
        copy_text(declaration, "doc_string", value, ValueField::Doc);
    }

    static TextField type_of(const char* role, const FlatTable& table, size_t depth) {
        if (depth > kDeepestType)
            throw InvalidArgumentError(cat("types nest more than ", kDeepestType, " deep"));
        TextField type{.name = role};
        copy_text(type, "denotation", table, TypeField::Denotation);
        const FlatTable value = table.table(TypeField::Value);
        const auto kind = table.number<uint8_t>(TypeField::Kind);
        if (kind == TypeKind::Tensor) {
            TextField& tensor = add_message(type, "tensor_type");
            add_word(tensor, "elem_type", cat(value.number<int32_t>(PairField::First)));
            if (const FlatTable shape = value.table(PairField::Second))
                read_shape(add_message(tensor, "shape"), shape);
        } else if (kind == TypeKind::Sequence) {
            add_message(type, "sequence_type").fields = {
                type_of("elem_type", value.table(PairField::First), depth + 1)};
        } else if (kind == TypeKind::Map) {
            TextField& map = add_message(type, "map_type");
            add_word(map, "key_type", cat(value.number<int32_t>(PairField::First)));
            map.fields.push_back(type_of("value_type", value.table(PairField::Second), depth + 1));
        }
        return type;
    }

    static void read_shape(TextField& shape, const FlatTable& table) {
        for (const FlatTable& given : table.tables(PairField::First)) {
            TextField& dim = add_message(shape, "dim");
            const FlatTable size = given.table(PairField::First);
            if (const auto kind = size.number<int8_t>(SizeField::Kind); kind == SizeKind::Number)
                add_word(dim, "dim_value", cat(size.number<int64_t>(SizeField::Number)));
            else if (kind == SizeKind::Symbol)
                copy_text(dim, "dim_param", size, SizeField::Symbol);
            copy_text(dim, "denotation", given, PairField::Second);
        }
    }

    const Reading& reading_;
    FlatFile file_;
    OnnxFields fields_{.lends_weights = true};
    DomainUses domains_;
    std::set<std::string> providers_;
    std::set<std::string_view> lost_;
    /// By their cause.
    std::map<std::string, std::vector<std::string>> losses_;
    uint64_t text_bytes_ = 0;
};

Confidence probe(const Source& source) {
    return source.has_signature("ORTM", 4) ? Confidence::Certain : Confidence::None;
}

ModelData read(const Reading& reading) {
    return Reader(reading).read();
}

} // namespace

Format format() {
    return {.key = "ort", .name = "ONNX Runtime", .extensions = {"ort"}, .probe = probe, .read = read};
}

} // namespace nodeglass::ort
