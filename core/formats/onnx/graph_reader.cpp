#include "core/formats/onnx/graph_reader.h"

#include "core/base/text.h"
#include "core/formats/onnx/fields.h"
#include "core/formats/onnx/type_reader.h"

#include <utility>

namespace nodeglass::onnx {

GraphReader::GraphReader(const std::shared_ptr<const File>& file, WireSource& source, ModelData& model,
                         Progress progress)
    : file_(file), source_(source), tensors_(file, source), model_(model), progress_(std::move(progress)) {}

void GraphReader::report(std::string_view what, const GraphPath& path, const WireError& error) {
    model_.incomplete = true;
    if (!error.truncated())
        model_.read_problems.push_back(
            {Severity::Error, cat(what, " is damaged and left out: ", error.what()), path, {}});
    else if (!std::exchange(reported_truncation_, true))
        model_.read_problems.push_back(
            {Severity::Error,
             cat("the file is truncated: it stops after ", count_of(source_.size(), "byte"),
                 ", so only its first part is shown; download or export it again"),
             {},
             {}});
}

void GraphReader::scan(ByteRange range, const GraphPath& path, GraphParts& parts) {
    parts.runs.push_back(range);
    attempt("the rest of the graph", path, [&] {
        for (Message message(source_, range); message.next();) {
            progress_.check();
            switch (message.field()) {
            case GraphField::Node: parts.nodes.push_back(message.bytes()); break;
            case GraphField::Initializer: parts.initializers.push_back(message.bytes()); break;
            case GraphField::SparseInitializer: parts.sparse_initializers.push_back(message.bytes()); break;
            case GraphField::Input: parts.inputs.push_back(message.bytes()); break;
            case GraphField::Output: parts.outputs.push_back(message.bytes()); break;
            case GraphField::ValueInfo: parts.value_infos.push_back(message.bytes()); break;
            case GraphField::Name: parts.name = message.text(); break;
            case GraphField::Doc: parts.doc = message.text(); break;
            case GraphField::Metadata: parts.metadata.push_back(read_entry(message.message())); break;
            default: break;
            }
        }
    });
}

GraphDataPtr GraphReader::read(GraphParts parts, GraphPath path, Operators& operators, GraphBuilder* outer) {
    GraphBuilder builder(std::move(path), model_.read_problems, outer);
    builder.graph().name = std::move(parts.name);
    builder.graph().doc = std::move(parts.doc);
    builder.graph().metadata = std::move(parts.metadata);
    for (const ByteRange& run : parts.runs)
        builder.graph().stored.push_back(stored(run));

    builder.expect_values(parts.nodes.size() + parts.initializers.size() + parts.inputs.size());

    const size_t total = parts.nodes.size() + parts.initializers.size() + parts.value_infos.size();
    size_t done = 0;
    const auto each = [&](const std::vector<ByteRange>& ranges, std::string_view what, const auto& read_one) {
        for (const ByteRange& range : ranges) {
            if (builder.path().is_top())
                progress_.report(std::min(++done, total), total);
            attempt(what, builder.path(), [&] { read_one(range); });
        }
    };
    const auto each_value = [&](const std::vector<ByteRange>& ranges, std::string_view what, auto add) {
        each(ranges, what, [&](ByteRange range) {
            ValueInfo info = read_value_info(Message(source_, range));
            (builder.*add)(info.name, std::move(info.type), stored(range));
        });
    };

    each(parts.initializers, "a weight",
         [&](ByteRange range) { builder.add_constant(tensors_.read_dense(range)); });
    each(parts.sparse_initializers, "a weight",
         [&](ByteRange range) { builder.add_constant(tensors_.read_sparse(range)); });
    each_value(parts.inputs, "an input", &GraphBuilder::add_input);
    for (const std::string& name : parts.input_names)
        builder.add_input(name, {});

    std::vector<std::pair<NodeId, std::vector<UnreadBody>>> owners;
    NodePorts ports;
    each(parts.nodes, "a node", [&](ByteRange range) {
        ReadNode node = read_node(Message(source_, range), operators, tensors_, ports);
        node.spec.stored = stored(range);
        const NodeId id = builder.add_node(std::move(node.spec), ports.inputs.all(), ports.outputs.all());
        if (!node.bodies.empty())
            owners.emplace_back(id, std::move(node.bodies));
    });

    each_value(parts.outputs, "an output", &GraphBuilder::add_output);
    for (const std::string& name : parts.output_names)
        builder.add_output(name, {});
    each_value(parts.value_infos, "a declared type", &GraphBuilder::declare);

    builder.name_nodes();
    for (const auto& [owner, bodies] : owners)
        read_bodies(owner, bodies, operators, builder);
    return builder.finish();
}

void GraphReader::read_bodies(NodeId owner, const std::vector<UnreadBody>& bodies, Operators& operators,
                              GraphBuilder& builder) {
    const std::string name = builder.graph().node(owner).name;
    if (builder.path().steps.size() >= kMaxGraphNesting) {
        model_.incomplete = true;
        model_.read_problems.push_back({Severity::Error,
                                        cat("the bodies of node ", quote(name), " nest deeper than the limit of ",
                                            kMaxGraphNesting, ", and are left out"),
                                        builder.path(), name});
        return;
    }
    for (const UnreadBody& body : bodies) {
        GraphPath path = builder.path().child(name, body.name);
        GraphParts parts;
        scan(body.range, path, parts);
        builder.add_body(owner, body.name, read(std::move(parts), std::move(path), operators, &builder));
    }
}

} // namespace nodeglass::onnx
