// A program's methods as graphs, with their jumps as branches and loops.
#include "core/base/text.h"
#include "core/formats/executorch/calls.h"
#include "core/formats/executorch/executorch.h"

#include <algorithm>

namespace nodeglass::executorch {
namespace {

// The numbers of the fields that are read.
struct MethodField {
    enum : uint8_t { Name, Values = 2, Inputs, Outputs, Chains, Operators, Delegates, Arenas };
};
struct ChainField {
    enum : uint8_t { Instructions = 2, Stacks };
};

/// In the order of the schema's union.
enum class InstructionKind : uint8_t { Damaged, Kernel, Delegate, Move, JumpIfFalse, Free };

struct Instruction {
    InstructionKind kind = InstructionKind::Damaged;
    /// The operator, the delegate, or the instruction to jump to.
    int64_t target = 0;
    std::vector<size_t> values;
    /// "model.py:42"
    std::vector<std::string> source_lines;
};

std::vector<MethodValue> read_values(const FlatTable& method, ReadingState& state) {
    std::vector<MethodValue> values;
    for (const FlatTable& table : method.tables(MethodField::Values)) {
        values.push_back({ValueKind::Damaged, table});
        state.attempt({}, [&] { values.back() = read_value(table); });
    }
    return values;
}

std::vector<std::string> source_lines(const FlatTable& stack) {
    std::vector<std::string> lines;
    for (const FlatTable& frame : stack.tables(0))
        lines.push_back(cat(file_name(frame.text(0)), ':', frame.number<int32_t>(1)));
    std::ranges::sort(lines);
    lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
    return lines;
}

/// It is the last of the tables, and so the first that a cut takes. Empty then.
std::string name_of_method(const FlatTable& method, ReadingState& state) {
    std::string name;
    state.attempt({}, [&] { name = method.text(MethodField::Name); });
    return name;
}

class MethodReader {
public:
    MethodReader(const FlatTable& method, Constants& constants, ReadingState& state)
        : method_(method), state_(state), flow_(read_values(method, state), constants, state),
          calls_(flow_, constants, state), last_use_(flow_.size()) {}

    /// What a method returns that only gives numbers and texts, such as the length of a context.
    std::optional<std::string> constant_result() const {
        const std::vector<FlatTable> chains = method_.tables(MethodField::Chains);
        if (!method_.numbers<int32_t>(MethodField::Inputs).empty() || chains.size() > 1 ||
            (!chains.empty() && !chains[0].tables(ChainField::Instructions).empty()))
            return std::nullopt;
        std::vector<std::string> texts;
        for (const int32_t output : method_.numbers<int32_t>(MethodField::Outputs)) {
            const MethodValue& value = flow_.value(flow_.checked(output));
            if (value.kind == ValueKind::Tensor)
                return std::nullopt;
            texts.push_back(to_string(value.literal()));
        }
        return join(texts, ", ");
    }

    GraphDataPtr read(const GraphPath& path, const std::string& name) {
        path_ = path;
        state_.attempt(path, [&] { operators_ = method_.tables(MethodField::Operators); });
        state_.attempt(path, [&] { delegates_ = method_.tables(MethodField::Delegates); });
        state_.attempt(path, [&] {
            for (const FlatTable& chain : method_.tables(MethodField::Chains))
                read_chain(chain);
        });
        const std::vector<size_t> outputs = values_in(MethodField::Outputs);
        for (const size_t output : outputs)
            last_use_[output] = SIZE_MAX;

        Block block;
        std::vector<std::string> inputs;
        for (const size_t input : values_in(MethodField::Inputs))
            inputs.push_back(flow_.write(input, block, cat("input_", inputs.size())));
        follow(0, instructions_.size(), block, 0, false);
        for (const size_t output : outputs)
            block.outputs.push_back(flow_.read(output, block));

        GraphBuilder builder(path, state_.model.read_problems);
        for (const Tensor& weight : flow_.weights())
            builder.add_constant(weight);
        for (const std::string& input : inputs)
            builder.add_input(input, {});
        builder.graph().name = name;
        state_.attempt(path, [&] { describe_memory(builder.graph().metadata); });
        return build(block, builder);
    }

    bool has_bounded_shapes() const { return has_bounded_shapes_; }

private:
    /// Only tensors and numbers: a graph has no place for a None or a text.
    std::vector<size_t> values_in(int field) {
        std::vector<size_t> numbers;
        state_.attempt(path_, [&] {
            for (const int32_t number : method_.numbers<int32_t>(field))
                if (flow_.value(flow_.checked(number)).type().is_tensor())
                    numbers.push_back(size_t(number));
        });
        return numbers;
    }

    void describe_memory(Metadata& metadata) const {
        const std::vector<int64_t> sizes = method_.numbers<int64_t>(MethodField::Arenas);
        // Arena 0 stands for the constants.
        for (size_t arena = 1; arena < sizes.size(); ++arena)
            metadata.emplace_back(cat("Planned memory ", arena), count_of(uint64_t(sizes[arena]), "byte"));
    }

    Instruction read_instruction(const FlatTable& table, size_t chain_start) const {
        const auto kind = table.number<uint8_t>(0);
        const FlatTable call = table.table(1);
        if (kind == 0 || kind > uint8_t(InstructionKind::Free))
            throw InvalidArgumentError(
                cat("instruction ", instructions_.size() - 1, " has the unknown kind ", kind));
        Instruction instruction{InstructionKind(kind)};
        const auto first = call.number<int32_t>(0);
        if (instruction.kind == InstructionKind::Move)
            instruction.values = {flow_.checked(first), flow_.checked(call.number<int32_t>(1))};
        else if (instruction.kind == InstructionKind::JumpIfFalse) {
            instruction.values = {flow_.checked(first)};
            instruction.target = int64_t(chain_start) + call.number<int32_t>(1);
        } else if (instruction.kind != InstructionKind::Free) {
            instruction.target = first;
            for (const int32_t number : call.numbers<int32_t>(1))
                instruction.values.push_back(flow_.checked(number));
        }
        return instruction;
    }

    void note_uses(size_t at) {
        const Instruction& instruction = instructions_[at];
        for (const size_t number : instruction.values) {
            last_use_[number] = at;
            for (const int64_t member : flow_.value(number).members())
                if (member != -1)
                    last_use_[flow_.checked(member)] = at;
        }
        if (instruction.kind == InstructionKind::JumpIfFalse && uint64_t(instruction.target) <= at)
            loop_ends_[size_t(instruction.target)].push_back(at + 1);
    }

    void read_chain(const FlatTable& chain) {
        const size_t start = instructions_.size();
        for (const FlatTable& table : chain.tables(ChainField::Instructions)) {
            instructions_.emplace_back();
            state_.attempt(path_, [&] {
                if (table)
                    instructions_.back() = read_instruction(table, start);
                note_uses(instructions_.size() - 1);
            });
        }
        const std::vector<FlatTable> stacks = chain.tables(ChainField::Stacks);
        for (size_t at = 0; stacks.size() == instructions_.size() - start && at < stacks.size(); ++at)
            instructions_[start + at].source_lines = source_lines(stacks[at]);
    }

    /// A condition jumps over the first branch, which ends in a jump over the second that is always taken.
    std::optional<size_t> end_of_choice(size_t at, size_t end) const {
        const Instruction& test = instructions_[at];
        if (test.kind != InstructionKind::JumpIfFalse || test.target < int64_t(at) + 2 ||
            test.target > int64_t(end))
            return std::nullopt;
        const Instruction& skip = instructions_[size_t(test.target) - 1];
        if (skip.kind != InstructionKind::JumpIfFalse || skip.target < test.target || skip.target > int64_t(end) ||
            flow_.is_written(skip.values[0]) || flow_.value(skip.values[0]).literal() != AttrValue(false))
            return std::nullopt;
        return size_t(skip.target);
    }

    /// Of the outermost loop that starts here and ends by `limit`.
    std::optional<size_t> end_of_loop(size_t at, size_t limit) const {
        const auto found = loop_ends_.find(at);
        if (found == loop_ends_.end())
            return std::nullopt;
        const auto beyond = std::ranges::upper_bound(found->second, limit);
        return beyond == found->second.begin() ? std::nullopt : std::optional(*std::prev(beyond));
    }

    // Recurses over bodies, whose nesting is limited.
    void follow(size_t begin, size_t end, Block& block, size_t depth, bool is_loop) {
        if (depth > kMaxGraphNesting)
            throw FileError(cat(printable(state_.reading.file->path()),
                                ": branches and loops are nested deeper than the limit of ", kMaxGraphNesting));
        for (size_t at = begin; at < end;) {
            if (const std::optional<size_t> loop_end = end_of_loop(at, is_loop && at == begin ? end - 1 : end)) {
                add_loop(at, *loop_end, block, depth);
                at = *loop_end;
            } else if (const std::optional<size_t> choice_end = end_of_choice(at, end)) {
                add_choice(at, *choice_end, block, depth);
                at = *choice_end;
            } else {
                state_.attempt(path_, [&] { add_instruction(at, block); });
                ++at;
            }
        }
    }

    void add_instruction(size_t at, Block& block) {
        const Instruction& instruction = instructions_[at];
        NodeSpec spec;
        switch (instruction.kind) {
        case InstructionKind::Kernel:
            spec = calls_.kernel(entry_of(operators_, instruction.target, "operator"), instruction.values, block);
            break;
        case InstructionKind::Delegate:
            spec = calls_.delegate(entry_of(delegates_, instruction.target, "delegate"), instruction.values, block,
                                   [&](size_t number) { return last_use_[number] > at; });
            break;
        case InstructionKind::JumpIfFalse:
            spec = {.name = kJump, .op = state_.operator_named(kJump)};
            spec.inputs = {flow_.read(instruction.values[0], block)};
            spec.attributes = {{"destination", instruction.target}};
            // Within a loop it is the loop's own.
            if (open_loops_ == 0)
                note_damage(state_.model,
                            cat("the jump at instruction ", at,
                                " forms neither a choice nor a loop, so the edges may be wrong"),
                            path_);
            break;
        case InstructionKind::Move: return flow_.move(instruction.values[0], instruction.values[1], block);
        default: return;
        }
        spec.name += cat('_', at);
        spec.details.tags = instruction.source_lines;
        block.nodes.push_back({std::move(spec)});
    }

    /// A body as it stands after its last instruction, with what it has changed.
    struct Body {
        Block block;
        Flow::Changes changes;
        /// The last name of each value that it wrote.
        std::map<size_t, std::string> results;
    };

    Body follow_body(const char* name, size_t begin, size_t end, size_t depth, bool is_loop) {
        Body body{{name}};
        Flow::Changes* outer = flow_.record(&body.changes);
        follow(begin, end, body.block, depth + 1, is_loop);
        for (const auto& written : body.changes.written)
            body.results[written.first] = flow_.read(written.first, body.block);
        flow_.record(outer);
        flow_.undo(body.changes);
        return body;
    }

    /// A node with bodies gives what they wrote, as far as it outlasts them.
    void add_owner(NodeSpec spec, std::vector<Body> bodies, size_t end, Block& block) {
        std::map<size_t, bool> results;
        for (const Body& body : bodies)
            for (const auto& [number, is_in_place] : body.changes.written)
                if (is_in_place || last_use_[number] >= end ||
                    (&body != bodies.data() && bodies[0].results.contains(number)))
                    results[number] |= is_in_place;
        PendingNode node{std::move(spec)};
        for (Body& body : bodies) {
            for (const auto& result : results) {
                const auto found = body.results.find(result.first);
                body.block.outputs.push_back(found == body.results.end() ? flow_.read(result.first, block)
                                                                         : found->second);
            }
            node.bodies.push_back(std::move(body.block));
        }
        for (const auto& [number, is_in_place] : results)
            node.spec.outputs.push_back(is_in_place ? flow_.change(number, block) : flow_.write(number, block));
        block.nodes.push_back(std::move(node));
    }

    void add_choice(size_t at, size_t end, Block& block, size_t depth) {
        const Instruction& test = instructions_[at];
        NodeSpec spec{.name = cat(kCond, '_', at), .op = state_.operator_named(kCond)};
        spec.inputs = {flow_.read(test.values[0], block)};
        std::vector<Body> bodies;
        bodies.push_back(follow_body(kThenBranch, at + 1, size_t(test.target) - 1, depth, false));
        bodies.push_back(follow_body(kElseBranch, size_t(test.target), end, depth, false));
        add_owner(std::move(spec), std::move(bodies), end, block);
    }

    void add_loop(size_t at, size_t end, Block& block, size_t depth) {
        std::vector<Body> bodies;
        ++open_loops_;
        bodies.push_back(follow_body("body", at, end, depth, true));
        --open_loops_;
        add_owner({.name = cat(kLoop, '_', at), .op = state_.operator_named(kLoop)}, std::move(bodies), end, block);
    }

    void declare(const std::string& name, const MethodValue& value, GraphBuilder& builder) {
        const std::optional<ValueId> id = builder.graph().find_value(name);
        if (!id)
            return;
        Type type = value.type();
        Metadata details;
        if (value.is_bounded) {
            has_bounded_shapes_ = true;
            details.emplace_back("Largest shape", shape_text(value.layout.shape));
            // What follows from the bounds of the operands may be tighter than the bound of the result.
            const NodeId producer = builder.graph().value(*id).producer;
            if (producer != NodeId::None && builder.graph().node(producer).op->domain == kAtenDomain)
                type.shape = Shape(value.layout.shape.size());
        }
        if (!value.layout.is_row_major())
            details.emplace_back("Order in memory",
                                 join(value.layout.order, ", ", [](uint8_t axis) { return cat(unsigned(axis)); }));
        if (value.address)
            details.emplace_back("Planned memory", cat("arena ", value.address->first, " at byte ",
                                                       group_digits(value.address->second)));
        builder.declare(name, std::move(type));
        builder.describe(name, {}, std::move(details));
    }

    // Recurses over bodies, whose nesting is limited.
    GraphDataPtr build(Block& block, GraphBuilder& builder) {
        std::vector<NodeId> ids;
        ids.reserve(block.nodes.size());
        for (PendingNode& node : block.nodes)
            ids.push_back(builder.add_node(std::move(node.spec)));
        for (const std::string& output : block.outputs)
            builder.add_output(output, {});
        for (const auto& [name, number] : block.given)
            declare(name, flow_.value(number), builder);
        builder.name_nodes();
        for (size_t at = 0; at < ids.size(); ++at) {
            for (Block& body : block.nodes[at].bodies) {
                GraphBuilder inner(ReadingState::path_of_body(builder, ids[at], body.name),
                                   state_.model.read_problems, &builder);
                builder.add_body(ids[at], body.name, build(body, inner));
            }
        }
        return builder.finish();
    }

    FlatTable method_;
    ReadingState& state_;
    Flow flow_;
    Calls calls_;
    GraphPath path_;
    std::vector<FlatTable> operators_;
    std::vector<FlatTable> delegates_;
    std::vector<Instruction> instructions_;
    /// By value: the last instruction that has it.
    std::vector<size_t> last_use_;
    /// By the instruction that a jump leads back to, in ascending order.
    std::map<size_t, std::vector<size_t>> loop_ends_;
    size_t open_loops_ = 0;
    bool has_bounded_shapes_ = false;
};

void describe_named_data(const FlatTable& program, const Constants& constants, ModelData& model) {
    const std::vector<FlatTable> entries = program.tables(ProgramField::NamedData);
    std::map<uint32_t, uint64_t> sizes;
    for (const FlatTable& entry : entries)
        sizes[entry.number<uint32_t>(1)] = constants.segment(entry.number<uint32_t>(1)).size;
    uint64_t bytes = 0;
    for (const auto& size : sizes)
        bytes += size.second;
    if (!entries.empty())
        model.properties.emplace_back("Data of delegates",
                                      cat(count_of(entries.size(), "blob"), ", ", format_bytes(bytes)));
}

} // namespace

ModelData read_program(const Reading& reading, const std::shared_ptr<const File>& program,
                       const std::shared_ptr<const File>& data) {
    ModelData model;
    ReadingState state(reading, dialect(), model);
    FlatFile file(*program);
    const FlatTable root = file.root();
    std::vector<std::pair<std::string, FlatTable>> methods;
    state.attempt({}, [&] {
        for (const FlatTable& method : root.tables(ProgramField::Methods))
            if (method)
                methods.emplace_back(name_of_method(method, state), method);
    });
    Constants constants(program, root, data, model);
    std::ranges::stable_partition(methods, [](const auto& method) { return method.first == "forward"; });

    UniqueNames keys;
    std::vector<std::string> names;
    bool has_bounded_shapes = false;
    for (const auto& method : methods) {
        state.attempt({}, [&] {
            const std::string& name = method.first;
            MethodReader reader(method.second, constants, state);
            if (std::optional<std::string> result = reader.constant_result()) {
                model.metadata.emplace_back(name, std::move(*result));
                return;
            }
            const std::string key = keys.take(name.empty() ? "method" : name);
            if (model.graph)
                model.functions.emplace(key, reader.read({key, {}}, name));
            else
                model.graph = reader.read({}, name);
            names.push_back(key);
            has_bounded_shapes |= reader.has_bounded_shapes();
        });
    }
    if (!file.damage.empty())
        note_damage(model, file.damage);
    if (!model.graph && model.metadata.empty())
        throw InvalidArgumentError(model.read_problems.empty()
                                       ? "holds no method"
                                       : "none of its methods, which follow its inline data, can be read: " +
                                             model.read_problems.front().message);
    if (!model.graph)
        model.graph = GraphBuilder({}, model.read_problems).finish();

    model.properties = {{"Methods", join(names, ", ")}};
    if (has_bounded_shapes)
        model.properties.emplace_back("Shapes", "dynamic, and shown at their upper bounds");
    state.attempt({}, [&] {
        model.format_version = root.number<uint32_t>(ProgramField::Version);
        describe_named_data(root, constants, model);
    });
    return model;
}

} // namespace nodeglass::executorch
