#include "core/formats/torchscript/reader.h"

#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/codec/torch_tensors.h"
#include "core/codec/weights_only.h"
#include "core/formats/torchscript/graphs.h"
#include "core/formats/torchscript/interpreter.h"

#include <algorithm>

namespace nodeglass::torchscript {
namespace {

using Kind = Term::Kind;

/// What is read once, however often the code is followed.
struct Content {
    Archive root;
    Code code;
    Pickle module;
    Pickle constants;
};

/// What following the code has shown, and changes how it must be followed.
struct Findings {
    /// The attributes that it assigns, by path. They are inputs and outputs, and no constants.
    std::set<std::string> state;
    std::map<std::string, Type> input_types;

    bool operator==(const Findings&) const = default;
};

std::string below(const std::string& path, std::string_view key) {
    return path.empty() ? std::string(key) : cat(path, '.', key);
}

Type type_of_sort(Sort sort) {
    switch (sort) {
    case Sort::Tensor: return {TypeKind::Tensor};
    case Sort::Bool: return Type::tensor(DType::Bool, {});
    case Sort::Int: return Type::tensor(DType::Int64, {});
    case Sort::Float: return Type::tensor(DType::Float64, {});
    case Sort::Numbers: return Type::tensor(DType::Int64, {-1});
    case Sort::Tensors: return {TypeKind::Sequence};
    default: return {};
    }
}

/// One pass over the module and its code. It recurses over values, to a limited depth.
class Unfolding {
public:
    Unfolding(const Reading& reading, Content& content, const Findings& known)
        : content_(content), known_(known), state_(reading, *find_dialect("aten"), model_), machine_(state_),
          interpreter_(machine_, content.code, [this](size_t index) { return constant(index); }),
          attributes_{TorchTensors(torch_bytes_in(content.root, "data"))}, constants_{TorchTensors(torch_bytes_in(
                                                                               content.root, "constants"))} {
        if (content.root.has("version"))
            machine_.version = integer_of_text(trimmed(content.root.text("version"))).value_or(0);
        else if (content.root.has(".data/version"))
            machine_.version = integer_of_text(trimmed(content.root.text(".data/version"))).value_or(0);
        model_.format_version = machine_.version;
    }

    Findings follow() {
        for (const auto& [name, pickle] :
             {std::pair("data.pkl", &content_.module), {"constants.pkl", &content_.constants}})
            if (!content_.root.has(name))
                note_damage(model_, cat("the archive lacks ", quote(name)));
            else if (!pickle->fault().empty())
                note_damage(model_, cat("in ", quote(name), ", ", pickle->fault()));
        try {
            follow_code();
            drop_unread(machine_.top);
        } catch (const InvalidArgumentError& error) {
            note_damage(model_, cat(interpreter_.place(), ", ", error.what()));
        } catch (const Raised&) {
            note_damage(model_,
                        cat(interpreter_.place(), ", the code raises an exception whatever its inputs are"));
        }
        weights_ = attributes_.tensors.take();
        for (Tensor& tensor : constants_.tensors.take())
            weights_.push_back(std::move(tensor));
        Weights by_name;
        for (const Tensor& weight : weights_)
            by_name.emplace(weight.name(), weight);
        found_.input_types.merge(types_needed(machine_.top, by_name));
        return found_;
    }

    /// Whether the code would go another way with what this pass has found.
    bool is_outdated() const {
        return found_.state != known_.state ||
               (machine_.has_asked_rank && found_.input_types != known_.input_types);
    }

    ModelData finish() {
        if (machine_.dropped_checks > 0)
            model_.properties.emplace_back("Left out", "branches that only raise an exception");
        if (!has_method_) {
            ModelData weights{.properties = model_.properties,
                              .read_problems = model_.read_problems,
                              .incomplete = model_.incomplete};
            add_modules(weights, std::move(weights_));
            return weights;
        }
        for (auto& [name, type] : machine_.top.inputs)
            if (found_.input_types.contains(name))
                type = found_.input_types.at(name);
        model_.graph = build_graph(machine_.top, weights_, model_);
        return std::move(model_);
    }

private:
    /// The values of one pickle.
    struct Loading {
        TorchTensors tensors;
        std::unordered_map<const Pickled*, Term> made;
    };

    /// An attribute that holds a tensor or a number.
    struct Attribute {
        std::string path;
        Cell cell = 0;
        Term first;
    };

    Term constant(size_t index) {
        const std::vector<const Pickled*>& items = content_.constants.root().items;
        if (index >= items.size() && !content_.constants.fault().empty())
            return machine_.value(cat("CONSTANTS.c", index), Sort::Tensor);
        if (index >= items.size())
            throw InvalidArgumentError("a constant is read that the archive lacks");
        return load(*items[index], cat("CONSTANTS.c", index), constants_);
    }

    Term load(const Pickled& value, const std::string& path, Loading& loading) {
        const Machine::Level level(machine_);
        machine_.spend(path.size() / 32);
        switch (value.kind) {
        case Pickled::Kind::None: return Term::none();
        case Pickled::Kind::Bool: return Term::of_bool(value.integer != 0);
        case Pickled::Kind::Int: return Term::of_int(value.integer);
        case Pickled::Kind::Float: return Term::of_float(value.real);
        case Pickled::Kind::Text:
        case Pickled::Kind::Bytes:
        case Pickled::Kind::Global: return Term::of_text(value.text.substr(0, 1000));
        default: break;
        }
        if (const auto made = loading.made.find(&value); made != loading.made.end())
            return made->second;
        Term term = load_compound(value, path, loading);
        return loading.made[&value] = std::move(term);
    }

    Term load_compound(const Pickled& value, const std::string& path, Loading& loading) {
        if (TensorData* tensor = loading.tensors.add({}, value)) {
            machine_.spend(20);
            tensor->name = machine_.names.take(path.empty() ? "tensor" : path);
            machine_.facts[tensor->name] = shared(Fact::of(Type::tensor(tensor->dtype, tensor->shape), {}));
            // A packed convolution has its settings in such a tensor.
            if (tensor->dtype == DType::Int16 && tensor->shape.size() == 1)
                machine_.facts[tensor->name] = shared(Fact::of(Tensor(*tensor)));
            return machine_.value(tensor->name, Sort::Tensor);
        }
        // These only tell the type of the list or the dictionary that they are given.
        if (value.class_name().starts_with("torch.jit._pickle."))
            return load(value.argument(0), path, loading);
        if (value.class_name() == "torch.device")
            return Term::of_text(to_string(value.argument(0)));
        if (value.kind == Pickled::Kind::Object)
            return load_object(value, path, loading);
        Terms items;
        for (const Pickled* item : value.items)
            items.push_back(load(*item, below(path, cat(items.size())), loading));
        for (const auto& [key, item] : value.entries) {
            items.push_back(load(*key, path, loading));
            items.push_back(load(*item, below(path, to_string(*key)), loading));
        }
        if (value.kind == Pickled::Kind::Tuple)
            return machine_.tuple(std::move(items));
        return machine_.list(std::move(items), value.kind == Pickled::Kind::Dict ? Kind::Dict : Kind::List);
    }

    Term load_object(const Pickled& value, const std::string& path, Loading& loading) {
        const std::string name(value.class_name().substr(0, 1000));
        const Class* defined = find_class(name);
        if (defined && defined->base == "Enum")
            return load(*value.arguments, path, loading);
        Term object = machine_.object({name, path, defined && defined->base == "Module"});
        loading.made[&value] = object;
        if (!value.state)
            return object;
        if (const Function* restore = defined ? content_.code.find_method(name, "__setstate__") : nullptr) {
            interpreter_.call(*restore, {object, load(*value.state, path, loading)});
        } else if (value.state->kind != Pickled::Kind::Dict) {
            object.object->fields["state"] = machine_.new_cell(load(*value.state, path, loading));
        } else {
            for (const auto& [key, item] : value.state->entries)
                add_field(*object.object, to_string(*key), load(*item, below(path, to_string(*key)), loading));
        }
        return object;
    }

    /// The weights are still read where the code is damaged.
    const Class* find_class(const std::string& name) {
        const Class* defined = nullptr;
        state_.attempt({}, [&] { defined = content_.code.find_class(name); });
        return defined;
    }

    void add_field(Instance& owner, const std::string& name, const Term& term) {
        const Cell cell = owner.fields[name] = machine_.new_cell(term);
        if (term.kind == Kind::Tensor || term.is_number())
            fields_.push_back({below(owner.path, name), cell, term});
    }

    /// A newer trace keeps the types of the inputs that it was made with.
    std::vector<Type> traced_types(const Function& method) {
        constexpr const char* kMember = "traced_inputs.pkl";
        const std::optional<uint64_t> size = content_.root.size_of(kMember);
        if (!size)
            return {};
        const auto untagged = [](const Pickled& value) {
            return value.kind == Pickled::Kind::Object ? &value.argument(0) : &value;
        };
        const Pickle pickle(content_.root.reader(kMember), 0, *size, state_.reading.progress);
        const Pickled* inputs = untagged(untagged(pickle.root())->entry(method.name));
        if (inputs->items.size() + 1 != method.parameters.size())
            return {};
        TorchTensors tensors([](const std::string&) { return TorchBytes(); });
        std::vector<Type> types;
        for (const Pickled* input : inputs->items) {
            const TensorData* tensor = tensors.add({}, *input);
            types.push_back(tensor ? Type::tensor(tensor->dtype, tensor->shape) : Type());
        }
        return types;
    }

    Term add_input(const std::string& wanted, Sort sort, const Type& traced = {}) {
        const std::string name = machine_.names.take(wanted);
        const auto known = known_.input_types.find(name);
        if (known != known_.input_types.end())
            found_.input_types.insert(*known);
        Type type = known == known_.input_types.end() ? type_of_sort(sort) : known->second;
        if (traced.is_tensor())
            type = traced;
        machine_.top.inputs.emplace_back(name, type);
        machine_.facts[name] = shared(Fact::of(type, {}));
        return machine_.value(name, sort);
    }

    Term input_of(const std::string& name, const Expression& type) {
        const std::string head = type.kind == Expression::Kind::Index ? dotted_name(type.parts[0]) : "";
        if (head == "Optional" && type.parts.size() == 2)
            return input_of(name, type.parts[1]);
        if (head != "Tuple")
            return add_input(name, sort_of_type(type));
        Terms items;
        for (size_t at = 1; at < type.parts.size(); ++at)
            items.push_back(input_of(cat(name, '.', at - 1), type.parts[at]));
        return machine_.tuple(std::move(items));
    }

    void add_outputs(const Term& term) {
        const Machine::Level level(machine_);
        const Terms* items = term.kind == Kind::Dict ? machine_.at(term.cell).items : machine_.items_of(term);
        const size_t stride = term.kind == Kind::Dict ? 2 : 1;
        for (size_t at = stride - 1; items && at < items->size(); at += stride)
            add_outputs((*items)[at]);
        if (term.kind == Kind::Object && !term.object->is_module)
            for (const auto& [name, cell] : term.object->fields)
                add_outputs(machine_.at(cell));
        else if (!items && term.kind != Kind::None && term.kind != Kind::Text)
            machine_.top.outputs.push_back(machine_.name_of(term));
    }

    const Function* choose_method(const std::string& class_name) {
        const Class* defined = find_class(class_name);
        if (!defined)
            throw InvalidArgumentError(cat("the class ", quote(class_name), " of its module is missing"));
        if (defined->has_hooks)
            model_.read_problems.push_back(
                {Severity::Warning, "the forward hooks of the top module are not shown"});
        std::vector<std::string> names = defined->method_names;
        std::erase_if(names, [](const std::string& name) { return name.starts_with('_'); });
        std::ranges::stable_partition(names, [](const std::string& name) { return name == "forward"; });
        if (names.empty())
            return nullptr;
        model_.properties.emplace_back("Method", names[0]);
        if (names.size() > 1)
            model_.properties.emplace_back("Other methods", join({names.begin() + 1, names.end()}, ", "));
        return content_.code.find_method(class_name, names[0]);
    }

    Terms arguments_for(const Function& method, const Term& module) {
        Terms arguments = {module};
        std::vector<std::string> defaults;
        const std::vector<Type> traced = traced_types(method);
        for (size_t at = 1; at < method.parameters.size(); ++at) {
            const Parameter& parameter = method.parameters[at];
            if (!traced.empty() && sort_of_type(parameter.type) == Sort::Tensor) {
                arguments.push_back(add_input(parameter.name, Sort::Tensor, traced[at - 1]));
                continue;
            }
            const bool is_left = parameter.usual && sort_of_type(parameter.type) != Sort::Tensor;
            arguments.push_back(is_left ? interpreter_.constant_of(*parameter.usual)
                                        : input_of(parameter.name, parameter.type));
            if (is_left)
                defaults.push_back(parameter.name);
        }
        if (!defaults.empty())
            model_.properties.emplace_back("At their defaults", join(defaults, ", "));
        return arguments;
    }

    void follow_code() {
        const Term module = load(content_.module.root(), "", attributes_);
        if (!module.object)
            throw InvalidArgumentError("there is no module");
        const std::string& class_name = module.object->class_name;
        model_.properties.emplace_back("Class", class_name.substr(class_name.rfind('.') + 1));
        const Function* method = choose_method(class_name);
        if (!method)
            return;
        has_method_ = true;
        const Terms arguments = arguments_for(*method, module);
        found_.state = known_.state;
        for (const Attribute& field : fields_)
            if (known_.state.contains(field.path))
                machine_.write(field.cell, add_input("self." + field.path, field.first.sort));
        machine_.modules = {module.object};
        add_outputs(interpreter_.call(*method, arguments));
        for (const Attribute& field : fields_) {
            if (machine_.at(field.cell) == field.first)
                continue;
            found_.state.insert(field.path);
            add_outputs(machine_.at(field.cell));
        }
        if (!found_.state.empty())
            model_.properties.emplace_back("State",
                                           join(found_.state, ", ", [](const auto& path) { return path; }));
    }

    Content& content_;
    const Findings known_;
    Findings found_;
    ModelData model_;
    ReadingState state_;
    Machine machine_;
    Interpreter interpreter_;
    Loading attributes_;
    Loading constants_;
    std::vector<Attribute> fields_;
    std::vector<Tensor> weights_;
    bool has_method_ = false;
};

} // namespace

ModelData read(const Reading& reading, const Archive& root) {
    constexpr int kMostPasses = 5;
    const auto pickle = [&](const char* name) {
        // One that a cut has taken is read as an empty one.
        return Pickle(root.has(name) ? root.reader(name) : MemberReader(), 0, root.size_of(name).value_or(0),
                      reading.progress);
    };
    Content content{root, Code(root), pickle("data.pkl"), pickle("constants.pkl")};
    Findings known;
    for (int pass = 1;; ++pass) {
        Unfolding unfolding(reading, content, known);
        known = unfolding.follow();
        if (!unfolding.is_outdated() || pass == kMostPasses)
            return unfolding.finish();
    }
}

} // namespace nodeglass::torchscript
