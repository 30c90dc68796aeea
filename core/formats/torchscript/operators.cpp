// Calls of ATen's and other libraries' operators, as nodes. Tensors are the first ports, and every other argument
// is an attribute. A computed number is a name in its attribute, and has a port after the tensors.
#include "core/base/text.h"
#include "core/codec/torch_tensors.h"
#include "core/formats/torchscript/calls.h"

#include <algorithm>
#include <set>

namespace nodeglass::torchscript {
namespace {

using Kind = Term::Kind;
using Words = std::set<std::string_view>;

bool works_in_place(std::string_view type) {
    if (type.starts_with("__"))
        return type == "__iand__" || type == "__ior__" || type == "__ixor__";
    return type.ends_with('_');
}

/// Its results are, or may be, views of its first operand. The unsafe splits are for parts that are
/// changed when the whole is no longer read.
bool gives_views(std::string_view type) {
    static const Words types = {"alias",
                                "as_strided",
                                "broadcast_to",
                                "chunk",
                                "contiguous",
                                "detach",
                                "diagonal",
                                "expand",
                                "expand_as",
                                "flatten",
                                "mT",
                                "moveaxis",
                                "movedim",
                                "narrow",
                                "numpy_T",
                                "permute",
                                "ravel",
                                "reshape",
                                "reshape_as",
                                "select",
                                "slice",
                                "split",
                                "squeeze",
                                "swapaxes",
                                "swapdims",
                                "split_with_sizes",
                                "t",
                                "tensor_split",
                                "to",
                                "type_as",
                                "transpose",
                                "unbind",
                                "unflatten",
                                "unfold",
                                "unsqueeze",
                                "view",
                                "view_as",
                                "real",
                                "imag",
                                "view_as_real",
                                "view_as_complex"};
    return types.contains(type);
}

bool gives_list(const Call& call) {
    static const Words types = {"split",         "unsafe_split",     "split_with_sizes", "chunk",
                                "unsafe_chunk",  "tensor_split",     "unbind",           "meshgrid",
                                "nonzero_numpy", "broadcast_tensors"};
    return types.contains(call.type) || (call.type == "where" && call.arguments.size() == 1);
}

class Arguments {
public:
    explicit Arguments(Machine& machine) : machine_(machine) {}

    void add(const std::string& name, const Term& term) {
        static const Words keep_their_ports = {"weight", "bias", "running_mean", "running_var", "attn_mask"};
        if (term.kind == Kind::Tensor)
            add_tensor(term);
        else if (term.kind == Kind::None && keep_their_ports.contains(name))
            ports_.emplace_back();
        else if (const Terms* items = machine_.items_of(term))
            add_list(name, *items);
        else if (term.kind == Kind::List || term.kind == Kind::Value)
            add_computed(name, term);
        else if (term.kind == Kind::Object || term.kind == Kind::Dict)
            add_opaque(term);
        else
            add_literal(name, term);
    }

    void mark(const char* name) {
        if (std::ranges::count(attributes_, name, &Attr::name) == 0)
            attributes_.push_back({name, true});
    }

    bool has(const char* name) const {
        return std::ranges::any_of(attributes_, [name](const Attr& attribute) {
            return attribute.name == name && attribute.kind() != AttrKind::None;
        });
    }

    Step& emit(const std::string& type, size_t result_count) {
        const bool reads_only_types = type == "size" || type.starts_with("new_") || type.ends_with("_like");
        if (!overwriter_.empty() && !reads_only_types)
            attributes_.push_back({"overwritten_by", overwriter_});
        ports_.insert(ports_.end(), numbers_.begin(), numbers_.end());
        while (!ports_.empty() && ports_.back().empty())
            ports_.pop_back();
        return machine_.emit(type, std::move(ports_), std::move(attributes_), result_count);
    }

private:
    void add_tensor(const Term& tensor) {
        ports_.push_back(machine_.at(tensor.cell).text);
        if (const std::string* writer = machine_.overwriter_of(tensor))
            overwriter_ = *writer;
    }

    void add_literal(const std::string& name, const Term& term) {
        AttrValue value;
        if (term.kind == Kind::Bool)
            value = term.integer != 0;
        else if (term.kind == Kind::Int && name == "dtype" && torch_dtype_of(term.integer) != DType::Unknown)
            value = torch_dtype_of(term.integer);
        else if (term.kind == Kind::Int)
            value = term.integer;
        else if (term.kind == Kind::Float)
            value = term.real;
        else if (term.kind == Kind::Text)
            value = term.text;
        if ((term.kind == Kind::Int && name == "dtype" && value.index() != size_t(AttrKind::DType)) ||
            (value.index() == 0 && term.kind != Kind::None))
            mark(kUnreadArgument);
        machine_.spend(term.text.size() / 32);
        attributes_.push_back({name, std::move(value)});
    }

    void add_computed(const std::string& name, const Term& term) {
        static const Words hold_lists = {"size",  "shape",   "sizes", "output_size", "normalized_shape",
                                         "pad",   "repeats", "dims",  "split_sizes", "kernel_size",
                                         "stride"};
        static const Words read_when_run = {
            "dim",      "start",      "end",       "step",       "index", "length", "other",  "self",
            "exponent", "alpha",      "value",     "fill_value", "min",   "max",    "k",      "s",
            "dtype",    "split_size", "repeats",   "diagonal",   "scale", "n",      "m",      "steps",
            "dim0",     "dim1",       "start_dim", "end_dim",    "eps",   "p",      "chunks", "zero_point"};
        const Sort sort = machine_.sort_of(term);
        if (sort == Sort::Tensors) {
            ports_.push_back(machine_.name_of(term));
            return mark(kOpenList);
        }
        numbers_.push_back(machine_.name_of(term));
        attributes_.push_back({name, numbers_.back()});
        // A meaning would take a computed flag or word for its default.
        if (sort == Sort::Other || !(sort == Sort::Numbers ? hold_lists : read_when_run).contains(name))
            mark(kUnreadArgument);
    }

    void add_list(const std::string& name, const Terms& items) {
        static const Words hold_tensors = {"tensors", "indices", "hx", "params"};
        machine_.spend(items.size());
        const auto is_tensor = [](const Term& item) { return item.kind == Kind::Tensor; };
        if (std::ranges::any_of(items, is_tensor)) {
            for (const Term& item : items)
                item.kind == Kind::None ? void(ports_.emplace_back()) : add_item(item);
            if (!hold_tensors.contains(name))
                mark(kUnreadArgument);
            return;
        }
        if (!std::ranges::all_of(items, &Term::is_number) || name == "self")
            return add_opaque(machine_.tuple(items));
        // An attribute has no list of truths.
        if (name == "data" && !items.empty() && items[0].sort == Sort::Bool)
            mark(kUnreadArgument);
        AttrList list;
        for (const Term& item : items) {
            if (item.kind == Kind::Value)
                list.emplace_back(numbers_.emplace_back(item.text));
            else
                list.push_back(item.kind == Kind::Float ? AttrItem(item.real) : AttrItem(item.integer));
        }
        attributes_.push_back({name, std::move(list)});
    }

    void add_item(const Term& item) { item.kind == Kind::Tensor ? add_tensor(item) : add_opaque(item); }

    /// Such as the packed weights of a quantised layer. The values within it keep their edges.
    void add_opaque(const Term& term) {
        const Machine::Level level(machine_);
        mark(kUnreadArgument);
        if (term.kind == Kind::Object && entered_.insert(term.object).second)
            for (const auto& [name, cell] : term.object->fields)
                add_item(machine_.at(cell));
        else if (term.kind == Kind::List || term.kind == Kind::Dict)
            add_opaque(machine_.at(term.cell));
        else if (term.kind == Kind::Value)
            ports_.push_back(term.text);
        for (size_t at = 0; term.items && at < term.items->size(); ++at)
            add_item((*term.items)[at]);
    }

    Machine& machine_;
    std::vector<std::string> ports_;
    std::vector<std::string> numbers_;
    std::vector<Attr> attributes_;
    std::string overwriter_;
    std::set<const Instance*> entered_;
};

/// Empty where only a run tells it, or the code when it unpacks the list.
std::optional<size_t> length_of_result(const Machine& machine, const Call& call) {
    const bool is_grid = call.type == "meshgrid" || call.type == "broadcast_tensors";
    const size_t at = is_grid ? 0 : 1;
    const Terms* items = at < call.arguments.size() ? machine.items_of(call.arguments[at]) : nullptr;
    if (items)
        return items->size() + (call.type == "tensor_split" ? 1 : 0);
    constexpr int64_t kMostChunks = 4096;
    if ((call.type.ends_with("chunk") || call.type == "tensor_split") && at < call.arguments.size() &&
        call.arguments[at].kind == Kind::Int && call.arguments[at].integer <= kMostChunks)
        return size_t(std::max<int64_t>(call.arguments[at].integer, 1));
    return std::nullopt;
}

/// Before version 4 integers were divided as in C, and before 5 `full` made floats of them.
void note_old_meaning(const Machine& machine, std::string_view type, Arguments& arguments) {
    if ((type == "div" && machine.version < 4 && !arguments.has("rounding_mode")) ||
        (type == "full" && machine.version < 5 && !arguments.has("dtype")))
        arguments.mark("has_old_integer_rule");
}

/// A trace keeps the 0.5 of `x * 0.5` as a float64 tensor, which PyTorch goes on to promote as a number.
bool is_traced_number(const Machine& machine, std::string_view type, const Term& term) {
    if (term.kind != Kind::Tensor || !(type == "add" || type == "sub" || type == "mul" || type == "div"))
        return false;
    const auto known = machine.facts.find(machine.at(term.cell).text);
    return known != machine.facts.end() && known->first.starts_with("CONSTANTS.") &&
           known->second->dtype == DType::Float64 && known->second->shape && known->second->shape->empty();
}

/// The code has now told how many results the node has. Others may read it as it was, so it stays.
Terms results_counted(Machine& machine, const Step& source, size_t count) {
    std::vector<Attr> attributes = source.spec.attributes;
    std::erase_if(attributes, [](const Attr& attribute) { return attribute.name == kOpenList; });
    const Step& step = machine.emit(source.spec.op->type, source.spec.inputs, std::move(attributes), count);
    Terms items;
    for (const std::string& output : step.spec.outputs)
        items.push_back(machine.value(output, Sort::Tensor, source.viewed));
    return items;
}

Term written_in_place(Machine& machine, const Term& target, Step& step) {
    static const Words keep_elements = {"detach_", "requires_grad_", "squeeze_", "t_", "transpose_", "unsqueeze_"};
    step.has_effect = true;
    if (!keep_elements.contains(step.spec.op->type))
        machine.note_write(target, step);
    const Term result = machine.value(step.spec.outputs[0], Sort::Tensor, machine.at(target.cell).cell);
    machine.write(target.cell, machine.at(result.cell));
    return target;
}

} // namespace

Term call_operator(Machine& machine, const Call& call) {
    const bool is_in_place = works_in_place(call.type);
    const std::string_view plain =
        std::string_view(call.type).substr(0, call.type.size() - (is_in_place && call.type[0] != '_' ? 1 : 0));
    const std::vector<const char*> names = argument_names(plain, call.arguments);
    Arguments arguments(machine);
    for (size_t at = 0; at < call.arguments.size(); ++at) {
        Term term = call.arguments[at];
        if (at == 1 && is_traced_number(machine, plain, term))
            term = machine.value(machine.at(term.cell).text, Sort::Float);
        arguments.add(at < names.size() ? names[at] : cat("argument_", at), term);
        if (at >= names.size() && call.arguments[at].kind != Kind::Tensor)
            arguments.mark(kUnreadArgument);
    }
    const Term* target =
        call.arguments.empty() || call.arguments[0].kind != Kind::Tensor ? nullptr : &call.arguments[0];
    const Term* out = nullptr;
    for (const auto& [name, term] : call.keywords) {
        arguments.add(name, term);
        if (name == "out" && term.kind == Kind::Tensor) {
            arguments.mark(kUnreadArgument);
            out = &term;
        }
    }
    note_old_meaning(machine, plain, arguments);
    if (plain == "squeeze" && arguments.has("dim"))
        arguments.mark("size_may_be_one");
    const bool is_list = gives_list(call);
    const std::optional<size_t> length = is_list ? length_of_result(machine, call) : call.result_count;
    if (!length)
        arguments.mark(kOpenList);
    Step& step = arguments.emit(call.type, length.value_or(1));
    if (target && gives_views(call.type))
        step.viewed = machine.at(target->cell).cell;
    if (!length)
        return machine.value(step.spec.outputs[0], Sort::Tensors);
    if (length == 1U && (out || (is_in_place && target)))
        return written_in_place(machine, out ? *out : *target, step);
    Terms results;
    for (const std::string& output : step.spec.outputs)
        results.push_back(machine.value(output, Sort::Tensor, step.viewed));
    if (is_list)
        return machine.list(std::move(results));
    return results.size() == 1 ? results[0] : machine.tuple(std::move(results));
}

Terms unpacked(Machine& machine, const Term& term, size_t count) {
    if (const Terms* items = machine.items_of(term)) {
        // A short axis gives fewer chunks than were asked for.
        if (items->size() > count && items->front().kind == Kind::Tensor)
            if (const Step* source = machine.producer_of(machine.at(items->front().cell).text);
                source && source->spec.op->type.ends_with("chunk"))
                return results_counted(machine, *source, count);
        if (items->size() != count)
            throw InvalidArgumentError(cat(count_of(items->size(), "value"), " cannot be unpacked to ", count));
        return *items;
    }
    if (term.kind == Kind::Blank)
        return Terms(count, term);
    Terms items;
    const Sort sort = machine.sort_of(term);
    if (sort != Sort::Numbers && sort != Sort::Tensors) {
        for (const std::string& output :
             machine.emit("prim.ListUnpack", {machine.name_of(term)}, {}, count).spec.outputs)
            items.push_back(machine.value(output, Sort::Tensor));
        return items;
    }
    const Step* source = machine.producer_of(machine.at(term.cell).text);
    if (!source || !gives_list({source->spec.op->type, Terms(source->spec.inputs.size())})) {
        for (size_t at = 0; at < count; ++at)
            items.push_back(
                call_builtin(machine, {"__getitem__", {term, Term::of_int(int64_t(at))}}).value_or(Term()));
        return items;
    }
    return results_counted(machine, *source, count);
}

} // namespace nodeglass::torchscript
