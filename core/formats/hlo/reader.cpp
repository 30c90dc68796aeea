// From HLO's computations to graphs. A tuple is not a value: each of its leaves is one.
#include "core/base/text.h"
#include "core/codec/reading.h"
#include "core/codec/text_model.h"
#include "core/formats/hlo/hlo.h"
#include "core/meaning/xla_operators.h"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace nodeglass::hlo {
namespace {

/// One computation may be the body of many nodes, and one tuple the operand of many.
constexpr size_t kMostUnfoldedNodes = 20'000'000;
constexpr size_t kMostPorts = 50'000'000;

/// In the order in which meanings expect the bodies.
constexpr std::array kBodySettings = {
    "condition", "body",  "true_computation", "false_computation", "branch_computations",
    "to_apply",  "calls", "select",           "scatter",           "called_computations"};

struct Definition {
    GraphDataPtr graph;
    /// With the nodes of its bodies.
    size_t size = 0;
    size_t depth = 0;
    bool is_body = false;
    bool is_called = false;
};

struct Program {
    ReadingState& state;
    std::shared_ptr<const std::string> text;
    std::map<std::string_view, Definition> definitions;
    std::map<std::string_view, OperatorPtr> calls;
    size_t ports = 0;
};

/// One leaf of an instruction's result.
struct Held {
    std::string value;
    std::vector<size_t> path;
    std::string_view layout;
};

void add_metadata(std::string_view metadata, NodeDetails& details) {
    std::string file;
    for (const Setting& field : settings_in(metadata)) {
        const std::string text = unquoted(field.value);
        details.rt_info.emplace_back(field.name, text);
        // JAX puts the settings of a primitive after its name.
        if (const std::string path = text.substr(0, text.find_first_of("[;"));
            field.name == "op_name" && path.find('/') != std::string::npos)
            details.rt_info.emplace_back("namespace", path);
        if (field.name == "source_file")
            file = text.substr(text.rfind('/') + 1);
        if (field.name == "source_line" && !file.empty())
            details.tags = {cat(file, ':', text)};
    }
}

/// A TPU's compiler writes every product of matrices as a convolution. The operator that it came from tells which
/// those are, and without that a window of 1 does.
bool is_product(const Instruction& convolution) {
    const std::string_view window = convolution.setting("window");
    if (window.empty())
        return convolution.setting("feature_group_count").empty() &&
               convolution.setting("batch_group_count").empty();
    for (const Setting& field : settings_in(convolution.setting("metadata"))) {
        if (field.name != "op_name")
            continue;
        std::string origin = lowercase(unquoted(field.value));
        origin = origin.substr(0, origin.find_first_of("[;"));
        origin = origin.substr(origin.rfind('/') + 1);
        return std::ranges::any_of(std::array{"dot", "matmul", "einsum"},
                                   [&origin](const char* word) { return origin.find(word) != std::string::npos; });
    }
    const bool has_tiles =
        !convolution.leaves.empty() && convolution.leaves[0].layout.find("T(") != std::string_view::npos;
    return has_tiles && window.starts_with("{size=") &&
           window.find_first_not_of("1x}", window.find('=') + 1) == std::string_view::npos &&
           convolution.setting("feature_group_count").empty();
}

/// Its type is a tuple of its operands, its results and a context.
bool starts_with_context(const Instruction& instruction) {
    return instruction.opcode.ends_with("-start") && instruction.opcode != "copy-start" &&
           instruction.opcode != "all-reduce-start";
}

class ComputationReader {
public:
    ComputationReader(Program& program, const Computation& computation)
        : program_(program), computation_(computation), builder_({}, problems_) {}

    Definition read() && {
        std::multimap<int64_t, const Instruction*> parameters;
        for (const Instruction& instruction : computation_.instructions)
            if (instruction.opcode == "parameter")
                parameters.emplace(integer_of_text(instruction.literal).value_or(0), &instruction);
        for (const Instruction& instruction : computation_.instructions)
            if (instruction.opcode.ends_with("-done"))
                awaited_.insert(instruction.operands.begin(), instruction.operands.end());
        for (const auto& [number, parameter] : parameters)
            add_parameter(*parameter);
        for (const Instruction& instruction : computation_.instructions)
            if (instruction.opcode != "parameter")
                program_.state.attempt({}, [&] { add(instruction); });
        add_outputs();
        builder_.name_nodes();
        for (const auto& [owner, body] : bodies_)
            builder_.add_body(owner, body.name, body.graph);
        builder_.graph().name = computation_.name;
        definition_.size += builder_.graph().node_count();
        definition_.graph = builder_.finish();
        return std::move(definition_);
    }

private:
    /// Names its leaves.
    const std::vector<Held>& define(const Instruction& instruction) {
        std::vector<Held> leaves;
        for (const Leaf& leaf : instruction.leaves) {
            std::string name(instruction.name);
            for (const size_t element : leaf.path)
                name += cat('#', element);
            leaves.push_back({names_.take(name), leaf.path, leaf.layout});
        }
        return results_[instruction.name] = std::move(leaves);
    }

    void describe(const Held& leaf) {
        if (!leaf.layout.empty())
            builder_.describe(leaf.value, {}, {{"Layout", cat('{', leaf.layout, '}')}});
    }

    /// One that is not defined is a value that nothing produces.
    std::vector<Held> leaves_of(std::string_view operand) {
        const auto found = results_.find(operand);
        if (found == results_.end())
            return {{std::string(operand)}};
        if ((program_.ports += found->second.size()) > kMostPorts)
            throw FileError(cat("tuples unfold to more than the limit of ", group_digits(kMostPorts), " values"));
        return found->second;
    }

    void add_parameter(const Instruction& instruction) {
        size_t at = 0;
        for (const Held& leaf : define(instruction)) {
            builder_.add_input(leaf.value, instruction.leaves[at++].type);
            describe(leaf);
        }
    }

    void add(const Instruction& instruction) {
        std::vector<Held> leaves;
        if (instruction.opcode == "tuple") {
            for (size_t element = 0; element < instruction.operands.size(); ++element) {
                for (Held& leaf : leaves_of(instruction.operands[element])) {
                    leaf.path.insert(leaf.path.begin(), element);
                    leaves.push_back(std::move(leaf));
                }
            }
            if (leaves.size() != instruction.leaves.size() && instruction.leaves.size() != 1)
                throw InvalidArgumentError(cat("the tuple ", quote(instruction.name), " does not fit its type"));
        } else if (instruction.opcode == "get-tuple-element" && instruction.operands.size() == 1 &&
                   results_.contains(instruction.operands[0])) {
            leaves = element_of(instruction);
        } else if (instruction.opcode == "constant" && instruction.leaves.size() == 1) {
            return builder_.add_constant(constant_of(define(instruction).front().value, instruction.leaves[0].type,
                                                     instruction.literal, program_.text));
        } else if (starts_with_context(instruction) && awaited_.contains(instruction.name)) {
            return add_node(with_results_only(instruction));
        } else {
            return add_node(instruction);
        }
        results_[instruction.name] = std::move(leaves);
    }

    /// The other leaves of a start only keep memory alive for its end.
    static Instruction with_results_only(Instruction start) {
        std::erase_if(start.leaves, [](const Leaf& leaf) { return leaf.path.empty() || leaf.path[0] != 1; });
        for (Leaf& leaf : start.leaves)
            leaf.path.erase(leaf.path.begin());
        return start;
    }

    std::vector<Held> element_of(const Instruction& instruction) const {
        const auto element = size_t(integer_of_text(instruction.setting("index")).value_or(-1));
        const auto outermost = [](const Held& leaf) { return leaf.path.empty() ? SIZE_MAX - 1 : leaf.path[0]; };
        const auto range = std::ranges::equal_range(results_.at(instruction.operands[0]), element, {}, outermost);
        std::vector<Held> leaves(range.begin(), range.end());
        if (leaves.size() != instruction.leaves.size() || (!leaves.empty() && leaves[0].path.empty()))
            throw InvalidArgumentError(cat(quote(instruction.name), " takes an element that its tuple lacks"));
        for (Held& leaf : leaves)
            leaf.path.erase(leaf.path.begin());
        return leaves;
    }

    Definition& definition_named(std::string_view name, const Instruction& user) const {
        const auto found = program_.definitions.find(name);
        if (found == program_.definitions.end())
            throw InvalidArgumentError(
                cat(quote(user.name), " runs the computation ", quote(name), ", which does not come before it"));
        return found->second;
    }

    std::vector<BodyData> bodies_of(const Instruction& instruction) {
        std::vector<BodyData> bodies;
        for (const char* setting : kBodySettings) {
            const std::vector<std::string_view> names = words_in(instruction.setting(setting));
            for (size_t at = 0; at < names.size(); ++at) {
                Definition& body = definition_named(names[at], instruction);
                if (body.depth >= kMaxGraphNesting)
                    throw InvalidArgumentError(
                        cat("bodies are nested deeper than the limit of ", kMaxGraphNesting));
                if ((definition_.size += body.size) > kMostUnfoldedNodes)
                    throw FileError(cat("bodies unfold to more than the limit of ",
                                        group_digits(kMostUnfoldedNodes), " nodes"));
                body.is_body = true;
                definition_.depth = std::max(definition_.depth, body.depth + 1);
                bodies.push_back({names.size() == 1 ? setting : cat(setting, '_', at), body.graph});
            }
        }
        return bodies;
    }

    OperatorPtr call_of(const Instruction& instruction) {
        std::string_view name = instruction.setting("to_apply");
        name.remove_prefix(name.starts_with('%') ? 1 : 0);
        definition_named(name, instruction).is_called = true;
        OperatorPtr& op = program_.calls[name];
        if (!op) {
            Operator call = *program_.state.operator_named("call");
            call.type = call.function = name;
            op = std::make_shared<const Operator>(std::move(call));
        }
        return op;
    }

    static void read_settings(const Instruction& instruction, NodeSpec& spec) {
        for (const Setting& setting : instruction.settings) {
            if (setting.name == "metadata") {
                add_metadata(setting.value, spec.details);
            } else if (setting.name == "control-predecessors") {
                for (const std::string_view name : words_in(setting.value))
                    spec.control_dependencies.emplace_back(name);
            } else if (setting.name == "backend_config" || setting.name == "frontend_attributes") {
                spec.details.rt_info.emplace_back(setting.name, unquoted(setting.value));
            } else if (std::ranges::count(kBodySettings, setting.name) == 0) {
                add_attributes(setting, spec.attributes);
            }
        }
    }

    void add_node(const Instruction& instruction) {
        NodeSpec spec{.name = std::string(instruction.name)};
        std::string_view operand_layout;
        for (const std::string_view operand : instruction.operands) {
            for (Held& leaf : leaves_of(operand)) {
                spec.inputs.push_back(std::move(leaf.value));
                operand_layout = leaf.layout;
            }
        }
        read_settings(instruction, spec);
        if (instruction.opcode == "bitcast" && instruction.leaves.size() == 1) {
            spec.attributes.push_back({kOperandLayout, std::string(operand_layout)});
            spec.attributes.push_back({kResultLayout, std::string(instruction.leaves[0].layout)});
        }
        if (instruction.opcode == "convolution" && is_product(instruction))
            spec.attributes.push_back({kIsProduct, true});
        if (instruction.opcode == "while" || instruction.setting("custom_call_target").starts_with("\"__cu"))
            add_configured_attributes(unquoted(instruction.setting("backend_config")), spec.attributes);
        if (starts_with_context(instruction) && !awaited_.contains(instruction.name))
            spec.attributes.push_back({kKeepsContext, true});
        std::vector<BodyData> bodies;
        program_.state.attempt({}, [&] {
            if (instruction.opcode == "call")
                spec.op = call_of(instruction);
            else
                bodies = bodies_of(instruction);
        });
        if (bodies.size() == 1 && bodies[0].name == "to_apply" && bodies[0].graph->operator_count() == 1) {
            const GraphData& body = *bodies[0].graph;
            spec.attributes.push_back({kAppliedOperator, body.node(NodeId(body.inputs.size())).op->type});
        }
        if (!spec.op)
            spec.op = program_.state.operator_named(std::string(instruction.opcode), 1, spec.attributes);

        const std::vector<Held>& leaves = define(instruction);
        for (const Held& leaf : leaves)
            spec.outputs.push_back(leaf.value);
        const NodeId id = builder_.add_node(std::move(spec));
        for (size_t at = 0; at < leaves.size(); ++at) {
            builder_.declare(leaves[at].value, instruction.leaves[at].type);
            describe(leaves[at]);
        }
        for (BodyData& body : bodies)
            bodies_.emplace_back(id, std::move(body));
    }

    /// Without a ROOT, the last instruction is the root.
    void add_outputs() {
        const std::vector<Instruction>& all = computation_.instructions;
        const auto root = std::ranges::find_if(all, &Instruction::is_root);
        if (root == all.end() && (all.empty() || !computation_.is_whole))
            return;
        for (const Held& leaf : leaves_of(root == all.end() ? all.back().name : root->name))
            builder_.add_output(leaf.value, {});
    }

    Program& program_;
    const Computation& computation_;
    /// Where the graph will lie is not known yet. They can only be of names, and of control dependencies on tuples.
    std::vector<Problem> problems_;
    GraphBuilder builder_;
    UniqueNames names_;
    std::unordered_map<std::string_view, std::vector<Held>> results_;
    /// The starts of asynchronous operations that end in this computation.
    std::unordered_set<std::string_view> awaited_;
    std::vector<std::pair<NodeId, BodyData>> bodies_;
    Definition definition_;
};

/// Without an ENTRY it is the last, as XLA has it. Of a damaged file it is then the largest.
const Computation& main_computation(const Module& module, const Program& program) {
    const std::vector<Computation>& all = module.computations;
    if (const auto entry = std::ranges::find_if(all, &Computation::is_entry); entry != all.end())
        return *entry;
    ModelData& model = program.state.model;
    const bool was_printed = std::ranges::count(module.settings, "entry_computation_layout", &Setting::name) > 0;
    if (!model.incomplete && !was_printed)
        return all.back();
    const Computation& largest = *std::ranges::max_element(
        all, {}, [&program](const Computation& one) { return program.definitions.at(one.name).size; });
    note_damage(model, cat("the file has no ENTRY, so its largest computation is shown, ", quote(largest.name)));
    return largest;
}

} // namespace

ModelData read(const Reading& reading) {
    ModelData model;
    ReadingState state(reading, dialect(), model);
    Program program{state, std::make_shared<const std::string>(model_text(*reading.file))};
    const Module module = parse_module(*program.text, reading.progress);
    if (module.computations.empty())
        throw InvalidArgumentError(module.faults.empty()
                                       ? "is an HLO module without a computation; it may be cut short"
                                       : module.faults.front());
    for (const std::string& fault : module.faults)
        note_damage(model, fault);

    size_t instructions = 0;
    for (const Computation& computation : module.computations) {
        instructions += computation.instructions.size();
        if (!program.definitions.emplace(computation.name, ComputationReader(program, computation).read()).second)
            note_damage(model, cat("two computations are named ", quote(computation.name), "; the first is shown"));
    }
    const Computation& main = main_computation(module, program);
    model.graph = program.definitions.at(main.name).graph;
    for (const auto& [name, definition] : program.definitions)
        if (definition.is_called || (!definition.is_body && name != main.name))
            model.functions.emplace(name, definition.graph);

    model.properties = {{"Module", std::string(module.name)},
                        {"Computations", cat(module.computations.size())},
                        {"Instructions", cat(instructions)}};
    if (main.is_entry)
        model.properties.emplace_back("Instructions of the entry", cat(main.instructions.size()));
    for (const Setting& setting : module.settings)
        model.metadata.emplace_back(setting.name, unquoted(setting.value));
    return model;
}

} // namespace nodeglass::hlo
