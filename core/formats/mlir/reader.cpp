// From MLIR's operations to graphs: a function is a function, a region a body, and a constant a weight.
#include "core/base/text.h"
#include "core/codec/reading.h"
#include "core/codec/text_model.h"
#include "core/formats/mlir/mlir.h"
#include "core/formats/mlir/scope.h"
#include "core/meaning/xla_operators.h"

#include <algorithm>
#include <set>

namespace nodeglass::mlir {
namespace {

/// One number that stands for more elements than this is an operator that fills a tensor, and no weight.
constexpr uint64_t kLargestRepeatedWeight = 8;
constexpr size_t kDeepestTuple = 64;
constexpr const char* kModuleGraph = "(module)";

struct Program {
    ReadingState& state;
    Document& document;
    /// In the file's order.
    std::vector<const Statement*> functions;
    std::map<std::string, OperatorPtr> calls;
    std::set<std::string> called;
    /// Those that never change.
    std::map<std::string, Tensor> globals;
    /// What lies in a module and is neither.
    std::vector<const Statement*> loose;
    std::map<std::string, size_t> operations_by_dialect;
};

std::string short_name(std::string_view operation) {
    return std::string(operation.substr(operation.rfind('.') + 1));
}

bool loads_global(std::string_view name) {
    return name.ends_with(".global.load") || name.ends_with(".global_load") ||
           name.ends_with(".global_load_const") || name.ends_with(".get_global");
}

/// These have the type of an operand after their colon.
Type result_type(const Statement& statement, const Definition& result, Document& document) {
    Type type = type_of(result.type, document);
    const std::string& name = statement.name;
    if (name == "arith.cmpi" || name == "arith.cmpf" || name == "math.isnan" || name == "math.isinf")
        type.dtype = DType::Bool;
    else if (name == "tensor.extract" || name == "memref.load" || name == "affine.load")
        type.shape = Shape();
    else if (name == "tensor.dim" || name == "memref.dim" || name == "tensor.rank" || name == "affine.apply")
        type = Type::tensor(DType::Int64, {});
    else if (name == "arith.constant" && type.kind == TypeKind::Unknown)
        type = Type::tensor(DType::Bool, {});
    return type;
}

/// The custom syntax has it as a list of one.
std::optional<size_t> tuple_index(const Statement& statement) {
    const AttrValue& index = statement.attribute("index");
    const auto* list = std::get_if<AttrList>(&index);
    const auto* number =
        list && list->size() == 1 ? std::get_if<int64_t>(list->data()) : std::get_if<int64_t>(&index);
    return number ? std::optional(size_t(*number)) : std::nullopt;
}

std::vector<const Statement*> pointers_to(const Block& block) {
    std::vector<const Statement*> all;
    for (const Statement& statement : block.statements)
        all.push_back(&statement);
    return all;
}

/// Tells what a region computes, for a search and for the title.
void summarize_body(const Statement& statement, std::vector<Attr>& attributes) {
    if (statement.regions.size() != 1)
        return;
    std::vector<std::string> names;
    for (const Statement& inner : statement.regions[0].blocks[0].statements)
        if (!is_terminator(inner.name) && !inner.name.ends_with("constant") && inner.name != "cf.assert" &&
            inner.name.find("index") == std::string::npos)
            names.push_back(short_name(inner.name));
    if (names.size() == 1 && statement.name.find("hlo.reduce") != std::string::npos)
        attributes.push_back({kAppliedOperator, names[0]});
    if (statement.name == "linalg.generic")
        attributes.push_back({kComputes, names.empty() ? "copy" : elide(join(names, " "), 32)});
}

bool takes_captures(std::string_view name) {
    return name == "linalg.generic" || name == "tensor.pad" || name == "scf.if" || name == "scf.for" ||
           name == "torch.prim.If" || name.ends_with("hlo.while") || name.ends_with("hlo.if") ||
           name.ends_with("hlo.case");
}

// Recurses over regions, whose nesting is limited.
void find_captures(const Statement& owner, std::set<std::string_view>& seen, std::vector<std::string>& captures) {
    for (const Region& region : owner.regions) {
        for (const Block& block : region.blocks) {
            for (const Definition& argument : block.arguments)
                seen.insert(argument.name);
            for (const Statement& inner : block.statements) {
                for (const std::string& operand : inner.operands)
                    if (seen.insert(operand).second)
                        captures.push_back(operand);
                find_captures(inner, seen, captures);
                for (const Definition& result : inner.results)
                    seen.insert(result.name);
            }
        }
    }
}

// It recurses over regions, whose nesting is limited.
class RegionReader {
public:
    RegionReader(Program& program, UniqueNames& values, GraphPath path, RegionReader* outer = nullptr)
        : program_(program), document_(program.document), values_(values),
          builder_(std::move(path), program.state.model.read_problems, outer ? &outer->builder_ : nullptr),
          scope_{outer ? &outer->scope_ : nullptr} {}

    /// `passed` are values of the graph around it that it takes as further inputs.
    GraphDataPtr read(const Region& region, const std::string& name, const std::vector<Definition>& passed = {}) {
        const Block& entry = region.blocks.front();
        has_branches_ = region.blocks.size() > 1;
        add_inputs(entry);
        for (const Definition& value : passed) {
            const Binding& outside = *scope_.outer->find(value.name);
            const Type type = outside.tensor ? type_of(outside.type, document_) : outside.declared;
            builder_.add_input(define(value), type);
            scope_.bindings[value.name].declared = type;
        }
        for (const Block& block : region.blocks) {
            if (&block != &entry)
                add_label(block);
            add_all(pointers_to(block));
        }
        return finish(name);
    }

    GraphDataPtr read(const std::vector<const Statement*>& statements) {
        add_all(statements);
        return finish({});
    }

private:
    struct Owner {
        NodeId node;
        const Statement* statement;
        std::vector<Definition> passed;
    };

    std::string define(const Definition& definition, const std::string& wanted = {}) {
        Binding binding{values_.take(wanted.empty() ? definition.name : wanted), definition.type};
        return (scope_.bindings[definition.name] = std::move(binding)).value;
    }

    /// The values that some stand for, with tuples taken apart. Both recurse over tuples, to a limited depth.
    std::vector<Definition> leaves_of(const std::vector<Definition>& definitions, size_t depth = 0) {
        std::vector<Definition> leaves;
        for (const Definition& definition : definitions) {
            const auto types = depth < kDeepestTuple ? tuple_items(definition.type, document_) : std::nullopt;
            if (!types) {
                leaves.push_back(definition);
                continue;
            }
            std::vector<Definition> items;
            std::vector<std::string> names;
            for (const std::string_view type : *types)
                items.push_back({names.emplace_back(cat(definition.name, '#', names.size())), type});
            scope_.bindings[definition.name] = {.type = definition.type, .items = std::move(names)};
            std::ranges::move(leaves_of(items, depth + 1), std::back_inserter(leaves));
        }
        return leaves;
    }

    std::vector<std::string> leaves_of(const std::vector<std::string>& names, size_t depth = 0) const {
        std::vector<std::string> leaves;
        for (const std::string& name : names) {
            const Binding* binding = scope_.find(name);
            if (!binding || !binding->items || depth == kDeepestTuple) {
                leaves.push_back(name);
                continue;
            }
            document_.spend((1 + binding->items->size()) * sizeof(Definition) * 8);
            std::ranges::move(leaves_of(*binding->items, depth + 1), std::back_inserter(leaves));
        }
        return leaves;
    }

    /// False unless it only makes a tuple, or takes an item of one.
    bool add_tuple_operation(const Statement& statement) {
        if (statement.results.size() != 1)
            return false;
        const Definition& result = statement.results[0];
        if (statement.name.ends_with("hlo.tuple")) {
            scope_.bindings[result.name] = {.type = result.type, .items = statement.operands};
            return true;
        }
        if (!statement.name.ends_with("hlo.get_tuple_element") || statement.operands.size() != 1)
            return false;
        const Binding* tuple = scope_.find(statement.operands[0]);
        const std::optional<size_t> index = tuple_index(statement);
        if (!tuple || !tuple->items || !index || *index >= tuple->items->size() ||
            !scope_.find((*tuple->items)[*index]))
            return false;
        scope_.bindings[result.name] = Binding(*scope_.find((*tuple->items)[*index]));
        return true;
    }

    void declare(const std::string& value, Type type, std::string_view text) {
        builder_.declare(value, std::move(type));
        if (is_quantized(text, document_) || text.starts_with("memref") || text.starts_with("vector"))
            builder_.describe(value, {}, {{"MLIR type", elide(text, 200)}});
    }

    void add_inputs(const Block& block) {
        std::map<std::string, std::string> symbols;
        std::map<std::string, const Statement*> shapes;
        for (const Statement& statement : block.statements) {
            if (statement.name == "torch.symbolic_int" && statement.results.size() == 1)
                symbols[statement.results[0].name] = add_symbol(statement);
            else if (statement.name == "torch.bind_symbolic_shape" && !statement.operands.empty())
                shapes.emplace(statement.operands[0], &statement);
        }
        for (const Definition& argument : leaves_of(block.arguments)) {
            Type type = type_of(argument.type, document_);
            if (const auto bound = shapes.find(argument.name); bound != shapes.end() && type.shape)
                name_sizes(*type.shape, *bound->second, symbols);
            const std::string value =
                define(argument, scope_.outer ? "" : origin_of(argument.location, document_).name);
            builder_.add_input(value, type);
            declare(value, type, argument.type);
            scope_.bindings[argument.name].declared = type;
        }
    }

    /// As a part of an expression.
    std::string add_symbol(const Statement& statement) {
        std::string name = to_string(statement.attribute("symbol_name"));
        if (name.find_first_of("*+-/ ") != std::string::npos)
            return cat('(', name, ')');
        const auto* least = std::get_if<int64_t>(&statement.attribute("min_val"));
        const auto* most = std::get_if<int64_t>(&statement.attribute("max_val"));
        if (least && most && *least >= 0 && *least <= *most && builder_.path().is_top())
            program_.state.model.symbol_ranges[name] = {*least, *most};
        return name;
    }

    /// The arguments of a later block are the results of a node without a meaning.
    void add_label(const Block& block) {
        Statement label{.name = "block", .results = block.arguments};
        label.attributes = {{"label", std::string(block.label)}};
        add_node(label);
    }

    void add_all(const std::vector<const Statement*>& statements) {
        for (const Statement* statement : statements)
            if (statement->name == "torch.prim.ListUnpack" && statement->operands.size() == 1)
                unpackings_.emplace(statement->operands[0], statement);
        for (const Statement* statement : statements) {
            const size_t dot = statement->name.find('.');
            ++program_.operations_by_dialect[dot == std::string::npos ? "func" : statement->name.substr(0, dot)];
            program_.state.attempt(builder_.path(), [&] { add(*statement); });
        }
    }

    void add(const Statement& statement) {
        if (is_terminator(statement.name) && statement.results.empty())
            return add_outputs(statement);
        if (statement.name == "torch.symbolic_int" || statement.name == "torch.bind_symbolic_shape" ||
            unpacked_.contains(&statement) || add_tuple_operation(statement))
            return;
        if (is_torch_argument(statement))
            scope_.bindings[statement.results[0].name] = {{}, statement.results[0].type, &statement};
        else if (statement.results.size() != 1 || !add_weight(statement))
            add_node(statement);
        // From here on the mutable tensor holds the new value.
        if (statement.name == "torch.overwrite.tensor.contents" && statement.operands.size() == 2)
            if (const Binding* source = scope_.find(statement.operands[0]))
                scope_.bindings[statement.operands[1]] = Binding(*source);
    }

    void add_outputs(const Statement& statement) {
        std::vector<std::string> values;
        if (has_branches_) {
            // Which return is reached is not followed, so no output may seem to come straight from one.
            Statement exit = statement;
            for (const std::string& operand : statement.operands)
                exit.results.push_back(
                    {operand + "_returned", scope_.find(operand) ? scope_.find(operand)->type : ""});
            exit.regions.clear();
            values = add_node(exit);
        } else {
            for (const std::string& operand : leaves_of(statement.operands))
                values.push_back(value_of(operand));
        }
        outputs_ = std::move(values);
    }

    /// False if its result is no weight.
    bool add_weight(const Statement& statement) {
        const Definition& result = statement.results[0];
        if (statement.name == "torch_c.from_builtin_tensor" && statement.operands.size() == 1) {
            const Binding* source = scope_.find(statement.operands[0]);
            if (!source || !source->tensor || source->tensor->dtype() != type_of(result.type, document_).dtype)
                return false;
            scope_.bindings[result.name] = {source->value, result.type, nullptr, source->tensor};
            return true;
        }
        if (const auto global = program_.globals.find(statement.symbol);
            global != program_.globals.end() && loads_global(statement.name)) {
            const auto [loaded, is_new] = loaded_.try_emplace(statement.symbol, global->second);
            if (const std::string name = is_new ? values_.take(statement.symbol) : ""; is_new) {
                loaded->second = name == statement.symbol ? global->second : global->second.renamed(name);
                builder_.add_constant(loaded->second);
            }
            scope_.bindings[result.name] = {loaded->second.name(), result.type, nullptr, loaded->second};
            return true;
        }
        const std::string name = lowercase(statement.name);
        if (statement.literals.size() != 1 || !statement.operands.empty() ||
            (name.find("const") == std::string::npos && !name.ends_with(".literal")) || fills(statement))
            return false;
        const std::string_view literal = statement.literals[0].text;
        const std::string key = literal.starts_with("dense_resource<") ? unquoted(within_angles(literal)) : "";
        const std::string value = define(result, key == "__elided__" ? "" : key);
        const Tensor tensor =
            tensor_of(value, literal, result_type(statement, statement.results[0], document_), document_);
        builder_.add_constant(tensor);
        declare(value, {}, result.type);
        scope_.bindings[result.name].tensor = tensor;
        return true;
    }

    bool fills(const Statement& statement) {
        if (statement.literals.size() != 1 || statement.results.size() != 1 || !statement.operands.empty())
            return false;
        const Type type = result_type(statement, statement.results[0], document_);
        return is_splat(statement.literals[0].text, type) &&
               tensor_of({}, {}, type, document_).element_count() > kLargestRepeatedWeight;
    }

    /// A folded constant or list comes into the graph here. It recurses once, into a list.
    std::string value_of(const std::string& name, bool is_in_list = false) {
        const Binding* binding = scope_.find(name);
        if (!binding)
            return cat('%', name);
        if (!binding->folded)
            return binding->value;
        const Statement& statement = *binding->folded;
        NodeSpec spec{.op = program_.state.operator_named(statement.name), .attributes = statement.attributes};
        document_.spend(statement.operands.size() * sizeof(Use));
        for (const std::string& operand : is_in_list ? std::vector<std::string>() : statement.operands)
            spec.inputs.push_back(value_of(operand, true));
        std::string value = values_.take(name);
        spec.name = nodes_.take(value);
        spec.outputs = {value};
        builder_.add_node(std::move(spec));
        return value;
    }

    /// What its bodies read from outside. As further operands they are within reach of its meaning. Weights need
    /// not be, but a table should be bound to the linalg operation that looks things up in it.
    std::vector<Definition> passed_to_bodies(const Statement& statement) const {
        std::vector<Definition> passed;
        if (!takes_captures(statement.name))
            return passed;
        std::set<std::string_view> seen;
        std::vector<std::string> captures;
        find_captures(statement, seen, captures);
        for (const std::string& name : leaves_of(captures)) {
            const Binding* binding = scope_.find(name);
            if (binding && !binding->folded &&
                (!binding->tensor || (statement.name == "linalg.generic" && !binding->tensor->shape().empty())))
                passed.push_back({name, binding->type});
        }
        return passed;
    }

    NodeSpec plain_node(const Statement& statement) {
        NodeSpec spec{.attributes = statement.attributes};
        bool has_quantized = false;
        for (const std::string& operand : leaves_of(statement.operands)) {
            spec.inputs.push_back(value_of(operand));
            const Binding* binding = scope_.find(operand);
            has_quantized |= binding && is_quantized(binding->type, document_);
        }
        for (const Definition& result : statement.results)
            has_quantized |= is_quantized(result.type, document_);
        if (has_quantized)
            spec.attributes.push_back({kQuantized, true});
        summarize_body(statement, spec.attributes);
        for (const Literal& literal : statement.literals) {
            Type type = type_of(literal.type, document_);
            if (fills(statement))
                type = Type::tensor(result_type(statement, statement.results[0], document_).dtype, {});
            spec.details.tensors.push_back({literal.name, tensor_of(literal.name, literal.text, type, document_)});
        }
        const bool may_call = (statement.name.ends_with("call") && !statement.name.ends_with("custom_call")) ||
                              statement.name.ends_with("hlo.composite");
        if (const auto call = program_.calls.find(statement.symbol); may_call && call != program_.calls.end()) {
            spec.op = call->second;
            spec.details.rt_info = {{"operation", statement.name}};
            std::erase_if(spec.attributes, [](const Attr& attribute) { return attribute.name == "callee"; });
        } else {
            spec.op = program_.state.operator_named(statement.name, 1, spec.attributes);
        }
        return spec;
    }

    void add_origin(const Statement& statement, NodeDetails& details) const {
        const Origin origin = origin_of(statement.location, document_);
        if (!origin.line.empty())
            details.tags = {origin.line};
        if (!origin.name.empty())
            details.rt_info.emplace_back("location", origin.name);
        // JAX puts the settings of a primitive after its name, and TensorFlow joins fused names with semicolons.
        if (std::string path = origin.name.substr(0, origin.name.find_first_of("[;"));
            path.find('/') != std::string::npos)
            details.rt_info.emplace_back("namespace", std::move(path));
    }

    /// Gives the names of its results.
    std::vector<std::string> add_node(const Statement& statement) {
        const std::vector<Definition>& own_results = statement.results;
        std::optional<NodeSpec> aten = aten_node(statement, scope_, document_);
        // An operator of PyTorch gives the tensors of a list one by one.
        const Statement* giver = &statement;
        if (const auto unpacking =
                aten && own_results.size() == 1 ? unpackings_.find(own_results[0].name) : unpackings_.end();
            unpacking != unpackings_.end())
            unpacked_.insert(giver = unpacking->second);
        NodeSpec spec = aten ? std::move(*aten) : plain_node(statement);
        std::vector<Definition> passed = passed_to_bodies(statement);
        for (const Definition& value : passed)
            spec.inputs.push_back(value_of(value.name));
        const std::vector<Definition> results = leaves_of(giver->results);
        for (const Definition& result : results)
            spec.outputs.push_back(define(result));
        add_origin(statement, spec.details);

        std::string name = short_name(spec.op->type);
        if (!spec.outputs.empty())
            name = is_digit(spec.outputs[0][0]) ? cat(name, '_', spec.outputs[0]) : spec.outputs[0];
        spec.name = nodes_.take(name);
        std::vector<std::string> outputs = spec.outputs;
        const NodeId id = builder_.add_node(std::move(spec));
        for (size_t port = 0; port < outputs.size(); ++port) {
            const Definition& result = results[port];
            const Type& type = scope_.bindings[result.name].declared = result_type(*giver, result, document_);
            declare(outputs[port], type, result.type);
        }
        if (!statement.regions.empty())
            owners_.push_back({id, &statement, std::move(passed)});
        return outputs;
    }

    void add_bodies(const Owner& owner) {
        const std::vector<Region>& regions = owner.statement->regions;
        UniqueNames names;
        for (size_t place = 0; place < regions.size(); ++place) {
            const std::string usual = regions.size() == 1 ? "body" : cat("region_", place);
            const std::string name =
                names.take(regions[place].name.empty() ? usual : std::string(regions[place].name));
            RegionReader body(program_, values_, ReadingState::path_of_body(builder_, owner.node, name), this);
            builder_.add_body(owner.node, name, body.read(regions[place], name, owner.passed));
        }
    }

    GraphDataPtr finish(const std::string& name) {
        for (const std::string& output : outputs_)
            builder_.add_output(output, {});
        builder_.name_nodes();
        for (const Owner& owner : owners_)
            program_.state.attempt(builder_.path(), [&] { add_bodies(owner); });
        builder_.graph().name = name;
        return builder_.finish();
    }

    Program& program_;
    Document& document_;
    /// Of the whole function, so that no value of a body hides one that it captures.
    UniqueNames& values_;
    UniqueNames nodes_;
    GraphBuilder builder_;
    Scope scope_;
    bool has_branches_ = false;
    std::vector<std::string> outputs_;
    std::vector<Owner> owners_;
    std::map<std::string, Tensor> loaded_;
    std::map<std::string, const Statement*> unpackings_;
    std::set<const Statement*> unpacked_;
};

// These two recurse over regions, whose nesting is limited.
void find_callees(const Statement& statement, Program& program) {
    if (!statement.is_function() && !statement.symbol.empty())
        program.called.insert(statement.symbol);
    for (const Region& region : statement.regions)
        for (const Block& block : region.blocks)
            for (const Statement& inner : block.statements)
                find_callees(inner, program);
}

void gather(const Region& region, Program& program) {
    ModelData& model = program.state.model;
    for (const Statement& statement : region.blocks.front().statements) {
        if (statement.is_module()) {
            if (!statement.symbol.empty() && model.property("Module").empty())
                model.properties.emplace_back("Module", statement.symbol);
            for (const Attr& attribute : statement.attributes)
                if (attribute.name.find('.') != std::string::npos)
                    model.metadata.emplace_back(attribute.name, to_string(attribute.value));
            for (const Region& inner : statement.regions)
                gather(inner, program);
        } else if (statement.is_function()) {
            if (statement.regions.empty() || statement.regions[0].blocks[0].statements.empty())
                continue;
            Operator call = *program.state.operator_named("func.call");
            call.type = call.function = statement.symbol.empty() ? "(unnamed)" : statement.symbol;
            if (!program.calls.emplace(call.function, std::make_shared<const Operator>(call)).second) {
                note_damage(model, cat("two functions are named ", quote(call.function), "; the first is shown"));
                continue;
            }
            program.functions.push_back(&statement);
            find_callees(statement, program);
        } else if (statement.is_global() && statement.attribute("is_mutable") == AttrValue()) {
            const Literal literal = statement.literals.empty() ? Literal() : statement.literals[0];
            const Type type = type_of(literal.type.empty() ? statement.type : literal.type, program.document);
            program.globals.emplace(statement.symbol,
                                    tensor_of(statement.symbol, literal.text, type, program.document));
        } else {
            program.loose.push_back(&statement);
        }
    }
}

/// "main", or else the first that is public and that no other calls. Null if there is none.
const Statement* main_function(const Program& program) {
    const auto rank = [&program](const Statement* function) {
        const bool is_private = to_string(function->attribute("sym_visibility")) == "private";
        return std::tuple(program.called.contains(function->symbol), function->symbol != "main", is_private);
    };
    return program.functions.empty() ? nullptr : *std::ranges::min_element(program.functions, {}, rank);
}

GraphDataPtr read_function(Program& program, const Statement& function, GraphPath path) {
    UniqueNames values;
    return RegionReader(program, values, std::move(path)).read(function.regions[0], function.symbol);
}

void describe(const Program& program, ModelData& model) {
    size_t count = 0;
    for (const auto& [dialect, own] : program.operations_by_dialect)
        count += own;
    model.properties.emplace_back("Operations", cat(count));
    model.properties.emplace_back("Dialects", join(program.operations_by_dialect, ", ", [](const auto& entry) {
                                      return cat(entry.first, " (", entry.second, ')');
                                  }));
}

} // namespace

ModelData read(const Reading& reading) {
    if (reading.source->has_signature(kBytecodeSignature))
        throw InvalidArgumentError(
            "is MLIR bytecode, which Nodeglass does not read; print it as text with mlir-opt, "
            "or with stablehlo-translate --deserialize");
    ModelData model;
    ReadingState state(reading, dialect(), model);
    Document document{std::make_shared<const std::string>(model_text(*reading.file))};
    const TermTree tree = read_terms(*document.text, reading.progress);
    if (!tree.fault.empty())
        document.note(tree.place, tree.fault);
    const Region file = read_statements(tree.terms, document);

    Program program{state, document};
    gather(file, program);
    if (program.functions.empty() && program.loose.empty())
        throw InvalidArgumentError(document.faults.empty() ? "is MLIR without any operation"
                                                           : document.faults.front());
    for (const std::string& fault : document.faults)
        note_damage(model, fault);

    const Statement* main = main_function(program);
    if (main) {
        model.properties.emplace_back("Function", main->symbol);
        model.graph = read_function(program, *main, {});
    }
    for (const Statement* function : program.functions) {
        const std::string key = function->symbol.empty() ? "(unnamed)" : function->symbol;
        if (function != main || program.called.contains(key))
            model.functions[key] = read_function(program, *function, {key});
    }
    if (UniqueNames values; !main)
        model.graph = RegionReader(program, values, {}).read(program.loose);
    else if (!program.loose.empty())
        model.functions[kModuleGraph] = RegionReader(program, values, {kModuleGraph}).read(program.loose);
    describe(program, model);
    return model;
}

} // namespace nodeglass::mlir
