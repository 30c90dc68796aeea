#include "core/formats/torchscript/interpreter.h"

#include "core/base/overloaded.h"
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/torchscript/calls.h"

#include <algorithm>
#include <cmath>

namespace nodeglass::torchscript {
namespace {

using Kind = Term::Kind;
using Form = Expression::Kind;

/// A loop of at most so many trips is unfolded. Most are over sizes or layers, which only then are known.
constexpr int64_t kMostUnfoldedTrips = 32;

Term term_of(const AttrValue& literal) {
    return std::visit(Overloaded{[](bool truth) { return Term::of_bool(truth); },
                                 [](int64_t number) { return Term::of_int(number); },
                                 [](double number) { return Term::of_float(number); },
                                 [](const std::string& text) { return Term::of_text(text); },
                                 [](const auto&) { return Term::none(); }},
                      literal);
}

/// "List" of "List[int]".
std::string head_of(const Expression& type) {
    return dotted_name(type.kind == Form::Index ? type.parts[0] : type);
}

/// Empty for a name that is no operator's.
std::string operator_type(std::string_view name) {
    static const std::map<std::string_view, const char*> python = {
        {"int", "Int"}, {"float", "Float"},   {"bool", "Bool"},       {"str", "str"},
        {"len", "len"}, {"sorted", "sorted"}, {"print", "prim.Print"}};
    for (const std::string_view prefix : {"torch.", "ops.aten.", "ops."})
        if (name.starts_with(prefix))
            return std::string(name.substr(prefix.size()));
    const auto found = python.find(name);
    return found == python.end() ? "" : found->second;
}

Term apply(Machine& machine, const Call& call) {
    std::optional<Term> known = call_builtin(machine, call);
    if (!known)
        known = call_packed(machine, call);
    return known ? *known : call_operator(machine, call);
}

} // namespace

Sort sort_of_type(const Expression& type) {
    static const std::map<std::string, Sort> plain = {{"Tensor", Sort::Tensor},
                                                      {"bool", Sort::Bool},
                                                      {"int", Sort::Int},
                                                      {"float", Sort::Float},
                                                      {"number", Sort::Float}};
    const std::string head = head_of(type);
    if (head == "List" && type.parts.size() == 2) {
        const Sort item = sort_of_type(type.parts[1]);
        if (item == Sort::Tensor || item == Sort::Int)
            return item == Sort::Tensor ? Sort::Tensors : Sort::Numbers;
    }
    const auto found = plain.find(head);
    return found == plain.end() ? Sort::Other : found->second;
}

void Code::load_file_of(const std::string& name) {
    constexpr uint64_t kMostBytes = uint64_t(32) << 20;
    const std::string qualifier = name.substr(0, name.rfind('.'));
    if (!loaded_.insert(qualifier).second)
        return;
    std::string path = qualifier;
    std::ranges::replace(path, '.', '/');
    const std::string file = cat("code/", path, ".py");
    if (!archive_.has(file))
        return;
    loaded_bytes_ += std::min(archive_.size_of(file).value_or(0), kMostBytes + 1);
    if (loaded_bytes_ > kMostBytes)
        throw InvalidArgumentError(cat("its code is longer than the limit of ", format_bytes(kMostBytes)));
    try {
        parse_source(archive_.text(file), file, qualifier, definitions_);
    } catch (const FileError&) {
        throw InvalidArgumentError(cat("its member ", quote(file), " is damaged"));
    }
}

const Class* Code::find_class(const std::string& name) {
    load_file_of(name);
    const auto found = definitions_.classes.find(name);
    return found == definitions_.classes.end() ? nullptr : &found->second;
}

const Function* Code::find_function(const std::string& name) {
    load_file_of(name);
    const auto found = definitions_.functions.find(name);
    return found == definitions_.functions.end() ? nullptr : &found->second;
}

const Function* Code::find_method(const std::string& class_name, const std::string& name) {
    load_file_of(class_name);
    const auto found = definitions_.functions.find(cat(class_name, '.', name));
    return found == definitions_.functions.end() ? nullptr : &found->second;
}

std::string Interpreter::place() const {
    return function_ ? cat("in ", quote(function_->file), ", line ", line_) : "in its code";
}

Term Interpreter::constant_of(const Expression& expression) {
    Frame frame;
    return evaluate(expression, frame);
}

Term Interpreter::call(const Function& function, const Terms& arguments) {
    const Machine::Level level(machine_);
    Frame frame{&function};
    for (const std::string& variable : function.variables)
        frame.variables.emplace(variable, machine_.new_cell({}));
    for (size_t at = 0; at < function.parameters.size(); ++at) {
        const Parameter& parameter = function.parameters[at];
        if (at >= arguments.size() && !parameter.usual)
            throw InvalidArgumentError(cat(quote(function.name), " is called without ", quote(parameter.name)));
        machine_.write(frame.variables.at(parameter.name),
                       at < arguments.size() ? arguments[at] : constant_of(*parameter.usual));
    }
    return run(function.body, frame).value_or(Term::none());
}

std::optional<Term> Interpreter::run(const std::vector<Statement>& block, Frame& frame) {
    using enum Statement::Kind;
    const Machine::Level level(machine_);
    for (const Statement& statement : block) {
        function_ = frame.function;
        line_ = statement.line;
        switch (statement.kind) {
        case Assign: run_assignment(statement, frame); break;
        case Return: return evaluate(statement.value, frame);
        case If: run_if(statement, frame); break;
        case For: run_for(statement, frame); break;
        case While: run_while(statement, frame); break;
        case With: {
            const Term manager = evaluate(statement.value, frame);
            const Term entered = call_method(manager, "__enter__", {});
            for (const Expression& target : statement.targets)
                assign(target, entered, frame);
            run_within(statement.body, frame);
            call_method(manager, "__exit__", Terms(3, Term::none()));
            break;
        }
        case Define: assign(statement.targets[0], {.kind = Kind::Closure, .closure = &statement}, frame); break;
        case Broken: throw InvalidArgumentError(statement.value.name);
        }
    }
    return std::nullopt;
}

void Interpreter::run_within(const std::vector<Statement>& block, Frame& frame) {
    if (run(block, frame))
        throw InvalidArgumentError("a block returns, which PyTorch never writes");
}

void Interpreter::run_assignment(const Statement& statement, Frame& frame) {
    const Term value = evaluate(statement.value, frame, std::max<size_t>(statement.targets.size(), 1));
    const Terms parts = statement.unpacks ? unpacked(machine_, value, statement.targets.size()) : Terms{value};
    for (size_t at = 0; at < statement.targets.size(); ++at)
        assign(statement.targets[at], parts[at], frame);
}

void Interpreter::run_if(const Statement& statement, Frame& frame) {
    const Term condition = evaluate(statement.value, frame);
    if (condition.kind == Kind::Bool)
        return run_within(condition.integer != 0 ? statement.body : statement.otherwise, frame);
    branch(
        machine_, condition, [&] { run_within(statement.body, frame); },
        [&] { run_within(statement.otherwise, frame); });
}

void Interpreter::run_for(const Statement& statement, Frame& frame) {
    const Term trips = evaluate(statement.value, frame);
    const auto trip = [&](const Term& counter) {
        assign(statement.targets[0], counter, frame);
        run_within(statement.body, frame);
    };
    if (trips.kind != Kind::Int || trips.integer > kMostUnfoldedTrips)
        return repeat(machine_, &trips, nullptr, trip);
    for (int64_t at = 0; at < trips.integer; ++at)
        trip(Term::of_int(at));
}

void Interpreter::run_while(const Statement& statement, Frame& frame) {
    const auto goes_on = [&] { return evaluate(statement.value, frame); };
    const auto trip = [&](const Term&) { run_within(statement.body, frame); };
    Term condition = goes_on();
    const Trial unfolded = machine_.attempt([&] {
        for (int64_t at = 0; at < kMostUnfoldedTrips && condition == Term::of_bool(true); ++at) {
            trip({});
            condition = goes_on();
        }
    });
    if (unfolded.raises)
        throw Raised();
    if (condition == Term::of_bool(false))
        machine_.adopt(unfolded);
    else
        repeat(machine_, nullptr, goes_on, trip);
}

void Interpreter::assign(const Expression& target, const Term& value, Frame& frame) {
    if (const auto variable = frame.variables.find(target.name);
        target.kind == Form::Name && variable != frame.variables.end())
        return machine_.write(variable->second, value);
    const Term owner = target.kind == Form::Member ? evaluate(target.parts[0], frame) : Term();
    if (owner.kind != Kind::Object)
        throw InvalidArgumentError(
            "something is assigned to that is no variable, and no attribute of a known object");
    if (!owner.object->fields.contains(target.name))
        owner.object->fields.emplace(target.name, machine_.new_cell({}));
    machine_.write(owner.object->fields.at(target.name), value);
}

Terms Interpreter::evaluate_parts(const Expression& expression, size_t first, Frame& frame) {
    Terms terms;
    for (size_t at = first; at < expression.parts.size(); ++at)
        if (expression.parts[at].kind != Form::Keyword)
            terms.push_back(evaluate(expression.parts[at], frame));
    return terms;
}

Term Interpreter::member_of(const Term& owner, const std::string& name) {
    if (owner.kind == Kind::Name && owner.text == "CONSTANTS" && !name.empty())
        return constant_(size_t(integer_of_text(std::string_view(name).substr(1)).value_or(-1)));
    if (owner.kind == Kind::Name) {
        machine_.spend(owner.text.size() / 256);
        if (const Class* named = owner.text.starts_with("__torch__.") ? code_.find_class(owner.text) : nullptr;
            named && named->members.contains(name))
            return constant_of(named->members.at(name));
        return {.kind = Kind::Name, .text = cat(owner.text, '.', name)};
    }
    if (owner.kind != Kind::Object)
        return machine_.compute("prim.GetAttr", {machine_.name_of(owner)}, Sort::Other,
                                {{"name", EnumValue{name}}});
    const auto field = owner.object->fields.find(name);
    if (field == owner.object->fields.end())
        throw InvalidArgumentError(cat(quote(owner.object->class_name), " has no attribute ", quote(name)));
    return machine_.at(field->second);
}

Term Interpreter::evaluate(const Expression& expression, Frame& frame, size_t result_count) {
    const Machine::Level level(machine_);
    switch (expression.kind) {
    case Form::Literal: return term_of(expression.literal);
    case Form::Name:
        if (const auto variable = frame.variables.find(expression.name); variable != frame.variables.end()) {
            if (machine_.at(variable->second).kind == Kind::Unset)
                throw InvalidArgumentError(cat(quote(expression.name), " is read before it has a value"));
            return machine_.at(variable->second);
        }
        if (expression.name == "inf" || expression.name == "nan")
            return Term::of_float(expression.name == "inf" ? HUGE_VAL : NAN);
        return {.kind = Kind::Name, .text = expression.name};
    case Form::Member: return member_of(evaluate(expression.parts[0], frame), expression.name);
    case Form::Call: return evaluate_call(expression, frame, result_count);
    case Form::Index: {
        const bool is_span = expression.parts.back().kind == Form::Span;
        Terms operands = evaluate_parts(expression, 0, frame);
        if (is_span)
            operands = {operands[0], (*operands.back().items)[0], (*operands.back().items)[1]};
        if (operands[0].kind == Kind::Object && operands.back().kind == Kind::Int)
            return member_of(operands[0], cat(operands.back().integer));
        return apply(machine_, {is_span ? "slice" : "__getitem__", std::move(operands)});
    }
    case Form::List: return machine_.list(evaluate_parts(expression, 0, frame));
    case Form::Dict: return machine_.list(evaluate_parts(expression, 0, frame), Kind::Dict);
    default: return machine_.tuple(evaluate_parts(expression, 0, frame));
    }
}

Term Interpreter::with_type(const Term& term, const Expression& type) {
    const Sort sort = sort_of_type(type);
    if (term.kind == Kind::Tensor && (sort == Sort::Int || sort == Sort::Float))
        return apply(machine_, {head_of(type) == "number" ? "item" : operator_type(head_of(type)), {term}});
    if (term.kind == Kind::Value && term.sort == Sort::Other)
        return machine_.value(term.text, sort);
    // An empty list tells nothing of what it is to hold.
    if (const Terms* items = machine_.items_of(term); term.kind == Kind::List && items && items->empty()) {
        Term content = machine_.at(term.cell);
        content.sort = sort;
        machine_.write(term.cell, std::move(content));
    }
    return term;
}

Term Interpreter::is_instance(const Term& term, const Expression& type) {
    const bool is_open = term.kind == Kind::Value && term.sort == Sort::Other;
    const Sort sort = sort_of_type(type);
    if (!is_open && sort != Sort::Other && (term.kind != Kind::List || machine_.sort_of(term) != Sort::Other))
        return Term::of_bool(term.kind != Kind::Tuple && machine_.sort_of(term) == sort);
    const std::string head = head_of(type);
    if (!is_open && (head == "str" || head == "NoneType"))
        return Term::of_bool(term.kind == (head == "str" ? Kind::Text : Kind::None));
    if (!is_open && ((head == "List" && term.kind != Kind::List) || (head == "Tuple" && term.kind != Kind::Tuple)))
        return Term::of_bool(false);
    return machine_.compute("prim.isinstance", {machine_.name_of(term)}, Sort::Bool);
}

/// Those with an argument that is a type or a name, and no value.
std::optional<Term> Interpreter::special_form(const Expression& expression, Frame& frame) {
    const std::vector<Expression>& parts = expression.parts;
    const std::string& name = parts[0].name;
    if (parts[0].kind != Form::Name || frame.variables.contains(name))
        return std::nullopt;
    if (name == "uninitialized")
        return Term{Kind::Blank};
    if (name == "fork" && parts.size() == 2) {
        const Term forked = evaluate(parts[1], frame);
        return forked.closure ? run(forked.closure->body, frame) : std::nullopt;
    }
    if (parts.size() != 3)
        return std::nullopt;
    if (name == "annotate" || name == "unchecked_cast")
        return with_type(evaluate(parts[2], frame), parts[1]);
    if (name == "isinstance")
        return is_instance(evaluate(parts[1], frame), parts[2]);
    if (name == "getattr")
        return member_of(evaluate(parts[1], frame), evaluate(parts[2], frame).text);
    return std::nullopt;
}

Term Interpreter::call_method(const Term& owner, const std::string& name, Terms arguments) {
    arguments.insert(arguments.begin(), owner);
    const Function* method = owner.object ? code_.find_method(owner.object->class_name, name) : nullptr;
    if (!method && owner.object && owner.object->is_module)
        throw InvalidArgumentError(cat(quote(owner.object->class_name), " has no method ", quote(name)));
    if (!method) {
        const Term result =
            call_operator(machine_, {"prim.CallMethod", std::move(arguments), {{"name", Term::of_text(name)}}});
        return name == "tolist" ? machine_.value(machine_.name_of(result), Sort::Other) : result;
    }
    const bool enters =
        owner.object->is_module && (machine_.modules.empty() || machine_.modules.back() != owner.object);
    if (enters)
        machine_.modules.push_back(owner.object);
    Term result = call(*method, arguments);
    if (enters)
        machine_.modules.pop_back();
    return result;
}

Term Interpreter::call_named(const std::string& name, const Expression& expression, Frame& frame,
                             size_t result_count) {
    constexpr std::string_view kNew = ".__new__";
    Call made{operator_type(name), evaluate_parts(expression, 1, frame), {}, result_count};
    for (const Expression& part : expression.parts)
        if (part.kind == Form::Keyword)
            made.keywords.emplace_back(part.name, evaluate(part.parts[0], frame));
    if (!made.type.empty())
        return apply(machine_, made);
    if (name.ends_with(kNew))
        return machine_.object({name.substr(0, name.size() - kNew.size())});
    if (const Function* function = code_.find_function(name))
        return call(*function, made.arguments);
    if (const Class* named = code_.find_class(name); named && named->base == "NamedTuple")
        return machine_.tuple(std::move(made.arguments));
    throw InvalidArgumentError(cat(quote(name), " is called, which the archive does not define"));
}

Term Interpreter::evaluate_call(const Expression& expression, Frame& frame, size_t result_count) {
    if (std::optional<Term> special = special_form(expression, frame))
        return *special;
    const Expression& callee = expression.parts[0];
    const bool is_member = callee.kind == Form::Member;
    const Term owner = evaluate(is_member ? callee.parts[0] : callee, frame);
    if (owner.kind == Kind::Name)
        return call_named(is_member ? cat(owner.text, '.', callee.name) : owner.text, expression, frame,
                          result_count);
    return call_method(owner, is_member ? callee.name : "forward", evaluate_parts(expression, 1, frame));
}

} // namespace nodeglass::torchscript
