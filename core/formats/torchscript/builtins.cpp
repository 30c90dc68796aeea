// The operators on Python's own values. Each is worked out if its operands are known, and else becomes a node.
#include "core/base/text.h"
#include "core/formats/torchscript/calls.h"
#include "core/platform/integers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

namespace nodeglass::torchscript {
namespace {

using Kind = Term::Kind;
using Result = std::optional<Term>;

bool is_known(const Term& term) {
    return term.kind >= Kind::None && term.kind <= Kind::Name;
}

Result whole(double number) {
    return std::abs(number) < 0x1p63 ? Result(Term::of_int(int64_t(number))) : std::nullopt;
}

template <class Number>
std::optional<bool> compared(std::string_view type, Number a, Number b) {
    if (type == "eq" || type == "ne")
        return (a == b) == (type == "eq");
    if (type == "lt" || type == "gt")
        return type == "lt" ? a < b : a > b;
    if (type == "le" || type == "ge")
        return type == "le" ? a <= b : a >= b;
    return std::nullopt;
}

/// Empty where it overflows, or is left to a node.
Result of_integers(std::string_view type, int64_t a, int64_t b) {
    int64_t result = 0;
    if ((type == "add" && !platform::add_overflows(a, b, result)) ||
        (type == "sub" && !platform::subtract_overflows(a, b, result)) ||
        (type == "mul" && !platform::multiply_overflows(a, b, result)))
        return Term::of_int(result);
    if ((type != "floordiv" && type != "remainder") || b == 0 || a == INT64_MIN)
        return std::nullopt;
    const bool is_rounded_up = a % b != 0 && (a < 0) != (b < 0);
    if (type == "floordiv")
        return Term::of_int(a / b - (is_rounded_up ? 1 : 0));
    return Term::of_int(a % b + (is_rounded_up ? b : 0));
}

Result of_two_numbers(std::string_view type, const Term& a, const Term& b) {
    const bool is_real = a.kind == Kind::Float || b.kind == Kind::Float;
    if (const auto truth = is_real ? compared(type, a.number(), b.number()) : compared(type, a.integer, b.integer))
        return Term::of_bool(*truth);
    if (type == "div" || type == "pow")
        return Term::of_float(type == "div" ? a.number() / b.number() : std::pow(a.number(), b.number()));
    if (type == "prim.min" || type == "prim.max") {
        const Term& chosen = (a.number() < b.number()) == (type == "prim.min") ? a : b;
        return is_real ? Term::of_float(chosen.number()) : chosen;
    }
    if (a.kind == Kind::Bool && (type == "__and__" || type == "__or__"))
        return Term::of_bool((type == "__and__" ? a.integer & b.integer : a.integer | b.integer) != 0);
    if (!is_real)
        return of_integers(type, a.integer, b.integer);
    if (type == "add" || type == "sub")
        return Term::of_float(type == "add" ? a.number() + b.number() : a.number() - b.number());
    return type == "mul" ? Result(Term::of_float(a.number() * b.number())) : std::nullopt;
}

Result of_one_number(std::string_view type, const Term& a) {
    if (type == "neg")
        return a.kind == Kind::Float ? Term::of_float(-a.real) : of_integers("sub", 0, a.integer);
    if (type == "__not__" || type == "Bool")
        return Term::of_bool((a.number() != 0) == (type == "Bool"));
    if (type == "Float" || type == "sqrt")
        return Term::of_float(type == "sqrt" ? std::sqrt(a.number()) : a.number());
    if (type != "Int" && type != "floor" && type != "ceil")
        return std::nullopt;
    if (a.kind != Kind::Float)
        return Term::of_int(a.integer);
    if (type == "Int")
        return whole(a.real);
    return whole(type == "floor" ? std::floor(a.real) : std::ceil(a.real));
}

struct NumberOperator {
    const char* type;
    size_t operand_count;
    /// Other for that of its operands.
    Sort sort;
};

/// With the names that an export has for them.
const NumberOperator* find_number_operator(std::string_view type) {
    using enum Sort;
    static const std::map<std::string_view, NumberOperator> table = {
        {"add", {"_operator.add", 2, Other}},
        {"sub", {"_operator.sub", 2, Other}},
        {"mul", {"_operator.mul", 2, Other}},
        {"div", {"_operator.truediv", 2, Float}},
        {"floordiv", {"_operator.floordiv", 2, Other}},
        {"remainder", {"_operator.mod", 2, Other}},
        {"pow", {"math.pow", 2, Float}},
        {"neg", {"_operator.neg", 1, Other}},
        {"eq", {"_operator.eq", 2, Bool}},
        {"ne", {"_operator.ne", 2, Bool}},
        {"lt", {"_operator.lt", 2, Bool}},
        {"le", {"_operator.le", 2, Bool}},
        {"gt", {"_operator.gt", 2, Bool}},
        {"ge", {"_operator.ge", 2, Bool}},
        {"__and__", {"_operator.and_", 2, Other}},
        {"__or__", {"_operator.or_", 2, Other}},
        {"__not__", {"torch.sym_not", 1, Bool}},
        {"prim.min", {"torch.sym_min", 2, Other}},
        {"prim.max", {"torch.sym_max", 2, Other}},
        {"floor", {"math.floor", 1, Int}},
        {"ceil", {"math.ceil", 1, Int}},
        {"sqrt", {"torch.sym_sqrt", 1, Float}},
        {"Int", {"torch.sym_int", 1, Int}},
        {"Float", {"torch.sym_float", 1, Float}},
        {"Bool", {"_operator.truth", 1, Bool}},
    };
    const auto found = table.find(type);
    return found == table.end() ? nullptr : &found->second;
}

AttrValue attribute_of(const Term& number) {
    switch (number.kind) {
    case Kind::Bool: return number.integer != 0;
    case Kind::Int: return number.integer;
    case Kind::Float: return number.real;
    default: return number.text;
    }
}

class Builtins {
public:
    Builtins(Machine& machine, const Call& call)
        : machine_(machine), call_(call), type_(call.type), a_(argument(0)), b_(argument(1)) {}

    Result result() {
        if (Result settled = of_anything())
            return settled;
        if (a_.kind == Kind::Tensor)
            return of_tensor();
        if (a_.kind == Kind::Value && a_.integer == 1)
            if (Result known = of_filled_text())
                return known;
        if (a_.is_number())
            return of_numbers();
        if (a_.kind == Kind::Text)
            return of_text();
        if (a_.kind == Kind::Dict && machine_.at(a_.cell).items)
            return of_dictionary(*machine_.at(a_.cell).items);
        if (const Terms* items = machine_.items_of(a_))
            if (Result known = of_known_list(*items))
                return known;
        return a_.kind == Kind::List ? of_open_list() : std::nullopt;
    }

private:
    Term argument(size_t at) const { return at < call_.arguments.size() ? call_.arguments[at] : Term::none(); }

    Term apply(const char* type, Terms arguments) {
        const Machine::Level level(machine_);
        const Call call{type, std::move(arguments)};
        const Result known = call_builtin(machine_, call);
        return known ? *known : call_operator(machine_, call);
    }

    /// A node whose tensors and lists are ports, and whose numbers have these names.
    Term node(const std::string& type, const Terms& operands, Sort sort,
              const std::vector<const char*>& names = {}) {
        std::vector<std::string> ports;
        std::vector<Attr> attributes;
        for (const Term& operand : operands) {
            if (operand.is_number() && attributes.size() < names.size()) {
                attributes.push_back({names[attributes.size()], attribute_of(operand)});
                if (operand.kind != Kind::Value)
                    continue;
            }
            ports.push_back(machine_.name_of(operand));
        }
        return machine_.compute(type, std::move(ports), sort, std::move(attributes));
    }

    /// A tensor by its name, for what does not depend on its elements.
    Term as_shape_only(const Term& tensor) const { return machine_.at(tensor.cell); }

    Result of_anything() {
        if (type_ == "prim.RaiseException")
            throw Raised();
        if (type_ == "warn" || type_ == "prim.Print" || type_ == "set_grad_enabled")
            return Term::none();
        // The graph is that of dense tensors on the CPU. With gradients, layers are spelled out and not fused.
        if (type_.starts_with("is_autocast_") || type_ == "prim.is_cuda" || type_ == "prim.is_nested" ||
            type_ == "prim.is_sparse")
            return Term::of_bool(false);
        if (type_ == "is_grad_enabled" || type_ == "prim.requires_grad")
            return Term::of_bool(true);
        if (type_ == "prim.device")
            return Term::of_text("cpu");
        if (type_ == "dict")
            return dictionary_of_pairs();
        if (type_ == "str" && a_.kind == Kind::Int)
            return Term::of_text(cat(a_.integer));
        if (type_ == "prim.layout")
            return Term::of_int(0);
        if (type_ == "device" || type_ == "prim.data" || type_ == "cpu" || type_ == "wait")
            return a_;
        if (type_ == "_unwrap_optional" || type_ == "prim.unchecked_unwrap_optional")
            return a_;
        if (type_ != "__is__" && type_ != "__isnot__")
            return std::nullopt;
        const auto is_open = [](const Term& term) { return term.kind == Kind::Value && term.sort == Sort::Other; };
        const bool has_none = a_.kind == Kind::None || b_.kind == Kind::None;
        if (is_open(a_) || is_open(b_) || (!has_none && (a_.kind == Kind::Value || b_.kind == Kind::Value)))
            return node(type_, {a_, b_}, Sort::Bool);
        return Term::of_bool((a_ == b_) == (type_ == "__is__"));
    }

    Result dictionary_of_pairs() {
        const Terms none;
        const Terms* pairs = call_.arguments.empty() ? &none : machine_.items_of(a_);
        if (!pairs || a_.kind == Kind::Dict)
            return std::nullopt;
        Term dictionary = machine_.list({}, Kind::Dict);
        for (const Term& pair : Terms(*pairs)) {
            if (pair.kind != Kind::Tuple || pair.items->size() != 2 || !is_known(pair.items->front()))
                return std::nullopt;
            apply("_set_item", {dictionary, pair.items->front(), pair.items->back()});
        }
        return dictionary;
    }

    Term rank_of(const Term& value) {
        const std::optional<int64_t> rank = machine_.rank_of(value.text);
        return rank ? Term::of_int(*rank) : node("dim", {value}, Sort::Int);
    }

    Result of_tensor() {
        const Term shaped = as_shape_only(a_);
        if (type_ == "size")
            return b_.is_number() ? node("size", {shaped, b_}, Sort::Int, {"dim"})
                                  : node("size", {shaped}, Sort::Numbers);
        if (type_ == "len")
            return node("size", {shaped, Term::of_int(0)}, Sort::Int, {"dim"});
        if (type_ == "dim")
            return rank_of(shaped);
        if (type_ == "numel" || type_ == "prim.dtype")
            return node(type_, {shaped}, Sort::Int);
        if (type_ == "is_floating_point" || type_ == "is_complex")
            return node(type_, {shaped}, Sort::Bool);
        static const std::map<std::string_view, Sort> conversions = {
            {"Int", Sort::Int}, {"Float", Sort::Float}, {"Bool", Sort::Bool}, {"item", Sort::Float}};
        const auto conversion = conversions.find(type_);
        if (conversion == conversions.end())
            return std::nullopt;
        const auto wrapped = machine_.wrapped_numbers.find(shaped.text);
        if (wrapped != machine_.wrapped_numbers.end() && (type_ == "item" || wrapped->second == conversion->second))
            return machine_.value(shaped.text, wrapped->second);
        return node(type_, {a_}, conversion->second);
    }

    Term as_tensor() {
        if (a_.kind == Kind::Value) {
            machine_.wrapped_numbers[a_.text] = a_.sort;
            return machine_.value(a_.text, Sort::Tensor);
        }
        return machine_.value(machine_.name_of(a_), Sort::Tensor);
    }

    /// `tensor(3)` has the dtype of its number, but a float is a float32.
    Term new_scalar() {
        constexpr int64_t kInt64 = 4;
        constexpr int64_t kBool = 11;
        Call call{"scalar_tensor", {a_}, call_.keywords};
        std::erase_if(call.keywords, [](const auto& keyword) { return keyword.second.kind == Kind::None; });
        if (a_.sort != Sort::Float &&
            std::ranges::count(call.keywords, "dtype", &decltype(call.keywords)::value_type::first) == 0)
            call.keywords.emplace_back("dtype", Term::of_int(a_.sort == Sort::Int ? kInt64 : kBool));
        return call_operator(machine_, call);
    }

    Result of_numbers() {
        if (type_ == "prim.NumToTensor")
            return as_tensor();
        if (type_ == "tensor" || type_ == "as_tensor")
            return new_scalar();
        if (type_ == "__derive_index")
            return apply("add", {b_, apply("mul", {a_, argument(2)})});
        if (type_ == "__range_length") {
            const Term rounded_up = apply("neg", {apply("floordiv", {apply("sub", {a_, b_}), argument(2)})});
            return apply("prim.max", {rounded_up, Term::of_int(0)});
        }
        const NumberOperator* known = find_number_operator(type_);
        if (!known || known->operand_count != call_.arguments.size() ||
            !std::ranges::all_of(call_.arguments, &Term::is_number))
            return std::nullopt;
        if (std::ranges::all_of(call_.arguments, is_known))
            if (Result number =
                    known->operand_count == 1 ? of_one_number(type_, a_) : of_two_numbers(type_, a_, b_))
                return number;
        if (known->sort == a_.sort && (type_ == "Int" || type_ == "Float" || type_ == "Bool"))
            return a_;
        const Sort wider = b_.is_number() ? std::max(a_.sort, b_.sort) : a_.sort;
        return node(known->type, call_.arguments, known->sort == Sort::Other ? wider : known->sort, {"a", "b"});
    }

    Result of_filled_text() {
        if (type_ == "Bool" || (type_ == "gt" && b_ == Term::of_int(0)))
            return Term::of_bool(true);
        if (type_ != "len")
            return std::nullopt;
        Term length = machine_.compute(type_, {a_.text}, Sort::Int, {{kUnreadArgument, true}});
        length.integer = 1;
        return length;
    }

    Term formatted() {
        constexpr size_t kLongest = 1000;
        std::string text = a_.text;
        size_t place = 0;
        for (size_t at = 1; at < call_.arguments.size(); ++at) {
            const Term& part = call_.arguments[at];
            place = text.find("{}", place);
            if (place > kLongest || (part.kind != Kind::Int && part.kind != Kind::Text)) {
                Term open = call_operator(machine_, call_);
                open = machine_.value(machine_.name_of(open), Sort::Other);
                open.integer = a_.text.find_first_not_of("{}") == std::string::npos ? 0 : 1;
                return open;
            }
            const std::string words = part.kind == Kind::Int ? cat(part.integer) : part.text;
            text.replace(place, 2, words);
            place += words.size();
        }
        return Term::of_text(std::move(text));
    }

    Result of_text() {
        if (type_ == "format")
            return formatted();
        if (type_ == "prim.type")
            return Term::of_text(a_.text.substr(0, a_.text.find(':')));
        if (type_ == "len")
            return Term::of_int(std::ssize(a_.text));
        if (type_ == "Float" && (a_.text == "inf" || a_.text == "-inf" || a_.text == "nan"))
            return Term::of_float(a_.text == "nan" ? NAN : (a_.text == "inf" ? HUGE_VAL : -HUGE_VAL));
        if (b_.kind != Kind::Text)
            return std::nullopt;
        const std::optional<bool> truth = compared<std::string_view>(type_, a_.text, b_.text);
        return truth ? Result(Term::of_bool(*truth)) : std::nullopt;
    }

    Result of_dictionary(const Terms& entries) {
        machine_.spend(entries.size());
        std::array<Terms, 3> columns;
        size_t found = entries.size();
        for (size_t at = 0; at + 1 < entries.size(); at += 2) {
            if (!is_known(entries[at]))
                return std::nullopt;
            found = entries[at] == b_ ? at : found;
            columns[0].push_back(entries[at]);
            columns[1].push_back(entries[at + 1]);
            if (type_ == "items")
                columns[2].push_back(machine_.tuple({entries[at], entries[at + 1]}));
        }
        if (type_ == "len")
            return Term::of_int(std::ssize(columns[0]));
        if (type_ == "keys" || type_ == "values" || type_ == "items")
            return machine_.list(type_ == "items" ? columns[2] : columns[type_ == "keys" ? 0 : 1]);
        if (!is_known(b_))
            return std::nullopt;
        const bool has_key = found < entries.size();
        if (type_ == "__contains__")
            return Term::of_bool(has_key);
        if (type_ == "__getitem__" && !has_key)
            throw Raised();
        if (type_ == "__getitem__" || type_ == "get")
            return has_key ? entries[found + 1] : argument(2);
        if (type_ != "_set_item")
            return std::nullopt;
        Terms changed = entries;
        changed.resize(std::max(entries.size(), found + 2), b_);
        changed[found + 1] = argument(2);
        return replace(std::move(changed));
    }

    Term replace(Terms items) {
        Term content = machine_.tuple(std::move(items));
        content.sort = machine_.at(a_.cell).sort;
        machine_.write(a_.cell, std::move(content));
        return a_;
    }

    Result slice_of(const Terms& items) {
        const Term end = argument(2);
        const Term step = argument(3);
        if (!is_known(b_) || !is_known(end) || !is_known(step) || (step.kind == Kind::Int && step.integer < 1))
            return std::nullopt;
        const int64_t count = std::ssize(items);
        const auto place = [count](const Term& given, int64_t usual) {
            const int64_t at = given.kind == Kind::Int ? given.integer : usual;
            return std::clamp<int64_t>(at < 0 ? at + count : at, 0, count);
        };
        Terms part;
        for (int64_t at = place(b_, 0); at < place(end, count); at += std::clamp<int64_t>(step.integer, 1, count))
            part.push_back(items[size_t(at)]);
        return like_list(std::move(part));
    }

    Term like_list(Terms items) {
        Term content = machine_.tuple(std::move(items));
        if (a_.kind == Kind::Tuple)
            return content;
        content.sort = machine_.sort_of(a_);
        return machine_.holding(std::move(content));
    }

    Result with_other_list(Terms items, const Terms& others) {
        if ((type_ == "eq" || type_ == "ne") && items.size() != others.size())
            return Term::of_bool(type_ == "ne");
        if (type_ == "eq" || type_ == "ne") {
            Term all = Term::of_bool(true);
            for (size_t at = 0; at < items.size(); ++at)
                all = apply("__and__", {all, apply("eq", {items[at], others[at]})});
            return type_ == "eq" ? all : apply("__not__", {all});
        }
        items.insert(items.end(), others.begin(), others.end());
        if (type_ == "add")
            return like_list(std::move(items));
        return (type_ == "extend" || type_ == "add_") && a_.kind == Kind::List ? replace(std::move(items))
                                                                               : Result();
    }

    Result changed_list(Terms items) {
        const int64_t count = std::ssize(items);
        const int64_t given = b_.kind == Kind::Int ? b_.integer : -1;
        const int64_t at = given < 0 ? given + count : given;
        if (type_ == "append") {
            items.push_back(b_);
        } else if (type_ == "reverse") {
            std::ranges::reverse(items);
        } else if (type_ == "insert" && is_known(b_)) {
            items.insert(items.begin() + std::clamp<int64_t>(at, 0, count), argument(2));
        } else if ((type_ == "pop" || type_ == "_set_item") && is_known(b_)) {
            if (at < 0 || at >= count)
                throw Raised();
            const Term taken = std::exchange(items[size_t(at)], argument(2));
            if (type_ == "pop")
                items.erase(items.begin() + at);
            replace(std::move(items));
            return type_ == "pop" ? taken : a_;
        } else {
            return std::nullopt;
        }
        return replace(std::move(items));
    }

    Result of_known_list(const Terms& items) {
        const int64_t count = std::ssize(items);
        if (type_ == "len")
            return Term::of_int(count);
        if (type_ == "__getitem__" && b_.kind == Kind::Int) {
            if (b_.integer < -count || b_.integer >= count)
                throw Raised();
            return items[size_t(b_.integer < 0 ? b_.integer + count : b_.integer)];
        }
        machine_.spend(items.size());
        if (type_ == "slice")
            return slice_of(items);
        if (type_ == "list" || type_ == "copy")
            return machine_.list(items);
        if ((type_ == "all" || type_ == "any") && std::ranges::all_of(items, &Term::is_number)) {
            Term truth = Term::of_bool(type_ == "all");
            for (const Term& item : items)
                truth = apply(type_ == "all" ? "__and__" : "__or__", {truth, apply("Bool", {item})});
            return truth;
        }
        if ((type_ == "sum" || type_ == "prim.min" || type_ == "prim.max") && call_.arguments.size() == 1 &&
            !items.empty() && std::ranges::all_of(items, &Term::is_number)) {
            Term all = items.front();
            for (size_t at = 1; at < items.size(); ++at)
                all = apply(type_ == "sum" ? "add" : type_.c_str(), {all, items[at]});
            return all;
        }
        if (type_ == "__contains__") {
            Term any = Term::of_bool(false);
            for (const Term& item : items)
                any = apply("__or__", {any, apply("eq", {item, b_})});
            return any;
        }
        if (type_ == "mul" && b_.kind == Kind::Int) {
            Terms repeated;
            for (int64_t round = 0; round < b_.integer; ++round) {
                machine_.spend(1 + 4 * items.size());
                repeated.insert(repeated.end(), items.begin(), items.end());
            }
            return like_list(std::move(repeated));
        }
        if (const Result tensor = type_ == "eq" || type_ == "ne" ? measured_tensor(b_) : std::nullopt)
            spell_out(*tensor, b_);
        if (const Terms* others = machine_.items_of(b_); others && type_ != "append")
            return with_other_list(items, *others);
        return a_.kind == Kind::List ? changed_list(items) : std::nullopt;
    }

    /// The tensor whose sizes the list is. Empty for another list.
    Result measured_tensor(const Term& list) const {
        if (list.kind != Kind::List || machine_.items_of(list))
            return std::nullopt;
        const Step* source = machine_.producer_of(machine_.at(list.cell).text);
        if (!source || source->spec.op->type != "size" || source->spec.inputs.empty())
            return std::nullopt;
        return Term{.kind = Kind::Value, .text = source->spec.inputs[0]};
    }

    /// The sizes of a tensor of a known rank are as many numbers.
    bool spell_out(const Term& tensor, Term& list) {
        const std::optional<int64_t> rank = machine_.rank_of(tensor.text);
        Terms sizes;
        for (int64_t axis = 0; axis < rank.value_or(0); ++axis)
            sizes.push_back(node("size", {tensor, Term::of_int(axis)}, Sort::Int, {"dim"}));
        if (rank)
            list = like_list(std::move(sizes));
        return rank.has_value();
    }

    Term overwrite(const Term& list) {
        machine_.write(a_.cell, list.kind == Kind::List ? machine_.at(list.cell) : list);
        return a_;
    }

    Result of_open_list() {
        const Sort sort = machine_.sort_of(a_);
        if (const Result tensor = measured_tensor(a_)) {
            if (type_ == "__getitem__")
                return node("size", {*tensor, b_}, Sort::Int, {"dim"});
            if (type_ == "len")
                return rank_of(*tensor);
            if ((type_ == "slice" || type_ == "list" || type_ == "add" || type_ == "eq" || type_ == "ne") &&
                spell_out(*tensor, a_))
                if (Result known = of_known_list(*machine_.items_of(a_)))
                    return known;
        }
        if (type_ == "len")
            return node("len", {a_}, Sort::Int);
        if (type_ == "__getitem__" && (sort == Sort::Numbers || sort == Sort::Tensors))
            return node(type_, {a_, b_}, sort == Sort::Numbers ? Sort::Int : Sort::Tensor, {"index"});
        if (type_ == "list" || type_ == "copy")
            return machine_.holding(machine_.at(a_.cell));
        if (type_ == "append")
            return overwrite(node(type_, {a_, b_}, b_.kind == Kind::Tensor ? Sort::Tensors : sort));
        if (type_ == "_set_item" && sort == Sort::Tensors && b_.is_number() && argument(2).kind == Kind::Tensor)
            return overwrite(node(type_, {a_, argument(2), b_}, sort, {"index"}));
        if (sort == Sort::Numbers && type_ == "add")
            return node("cat", {a_, b_}, sort);
        if (sort == Sort::Numbers && type_ == "slice") {
            const Term vector = machine_.value(machine_.name_of(a_), Sort::Tensor);
            const Term part = apply("slice", {vector, Term::of_int(0), b_, argument(2), argument(3)});
            return machine_.value(machine_.name_of(part), sort);
        }
        return std::nullopt;
    }

    Machine& machine_;
    const Call& call_;
    const std::string& type_;
    Term a_;
    Term b_;
};

/// What is left of the operators on lists and dictionaries has no meaning, and nor has a list that one changes.
Term opaque_call(Machine& machine, const Call& call, bool changes) {
    std::vector<std::string> ports;
    for (const Term& argument : call.arguments)
        ports.push_back(machine.name_of(argument));
    const Step& step = machine.emit(call.type, std::move(ports), {{kUnreadArgument, true}}, changes ? 2 : 1);
    if (changes)
        machine.write(call.arguments[0].cell, machine.value(step.spec.outputs[1], Sort::Other));
    const bool is_test = call.type == "eq" || call.type == "ne" || call.type == "__contains__";
    if (call.type == "len")
        return machine.value(step.spec.outputs[0], Sort::Int);
    return machine.value(step.spec.outputs[0], is_test ? Sort::Bool : Sort::Other);
}

} // namespace

std::optional<Term> call_builtin(Machine& machine, const Call& call) {
    static const std::set<std::string_view> changing = {"_set_item", "append", "extend", "add_",       "insert",
                                                        "pop",       "remove", "clear",  "sort",       "reverse",
                                                        "update",    "Delete", "mul_",   "setdefault", "popitem"};
    static const std::set<std::string_view> reading = {"__getitem__", "__contains__", "len",  "eq",
                                                       "ne",          "add",          "slice"};
    if (Result result = Builtins(machine, call).result())
        return result;
    const Kind kind = call.arguments.empty() ? Kind::None : call.arguments[0].kind;
    if (kind == Kind::Value && call.arguments[0].sort == Sort::Other && reading.contains(call.type))
        return opaque_call(machine, call, false);
    if (kind != Kind::List && kind != Kind::Dict && kind != Kind::Tuple)
        return std::nullopt;
    const bool changes = kind != Kind::Tuple && changing.contains(call.type);
    return changes || reading.contains(call.type) ? Result(opaque_call(machine, call, changes)) : std::nullopt;
}

} // namespace nodeglass::torchscript
