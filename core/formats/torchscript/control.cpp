// Branches and loops that only a run can decide, as nodes with bodies.
#include "core/base/text.h"
#include "core/formats/torchscript/machine.h"

#include <algorithm>
#include <array>
#include <set>

namespace nodeglass::torchscript {
namespace {

using Kind = Term::Kind;

bool is_filled_text(const Term& term) {
    if (term.kind == Kind::Text)
        return !term.text.empty();
    return term.kind == Kind::Value && term.sort == Sort::Other && term.integer == 1;
}

/// Makes one state of the two that the ways of an If leave. It recurses over tuples, to a limited depth.
class Joining {
public:
    Joining(Machine& machine, const Trial& then, const Trial& otherwise, Step& choice)
        : machine_(machine), ways_{&then, &otherwise}, choice_(choice) {}

    void join_cells() {
        std::set<Cell> cells;
        for (const Trial* way : ways_)
            for (const auto& [cell, content] : way->writes)
                cells.insert(cell);
        // A tensor is up to date or not by the last write to its elements.
        for (const Cell cell : cells)
            if (const Pair last = both({cell, cell}); last[0].kind == Kind::Write)
                joined_[cell] = last[0].integer > last[1].integer ? last[0] : last[1];
        for (const Cell cell : cells)
            if (!joined_.contains(cell))
                joined_[cell] = join_contents({cell, cell});
        for (auto& [cell, content] : joined_)
            machine_.write(cell, std::move(content));
    }

private:
    using Pair = std::array<Term, 2>;

    Pair both(std::array<Cell, 2> cells) {
        Pair contents;
        for (const size_t at : {0, 1})
            machine_.within(*ways_[at], [&] { contents[at] = machine_.at(cells[at]); });
        return contents;
    }

    /// What the joined cell is to hold.
    Term join_contents(std::array<Cell, 2> cells) {
        const Pair contents = both(cells);
        if (contents[0].kind == Kind::Value && contents[0].sort == Sort::Tensor)
            return join_tensors(cells, contents);
        const Term joined = join(contents);
        return machine_.is_list(cells[0]) && joined.kind == Kind::List ? machine_.at(joined.cell) : joined;
    }

    Term join_tensors(std::array<Cell, 2> cells, const Pair& contents) {
        Term now = contents[0];
        // The older elements are those that other tensors may share.
        now.cell = std::min(contents[0].cell, contents[1].cell);
        now.text =
            give({Term{.kind = Kind::Tensor, .cell = cells[0]}, Term{.kind = Kind::Tensor, .cell = cells[1]}});
        now.integer = last_write(now.cell);
        return now;
    }

    int64_t last_write(Cell elements) const {
        const auto written = joined_.find(elements);
        return written == joined_.end() ? machine_.at(elements).integer : written->second.integer;
    }

    /// A result of the If.
    std::string give(const Pair& terms) {
        std::array<std::string, 2> names;
        for (const size_t at : {0, 1})
            machine_.within(*ways_[at], [&] { names[at] = machine_.name_of(terms[at]); });
        std::vector<std::string>& outputs = choice_.spec.outputs;
        const auto [port, is_new] = ports_.try_emplace(names, outputs.size());
        if (is_new) {
            machine_.spend(4 + choice_.spec.name.size() / 16);
            outputs.push_back(cat(choice_.spec.name, ':', outputs.size()));
            for (const size_t at : {0, 1})
                ways_[at]->block->outputs.push_back(names[at]);
        }
        return outputs[port->second];
    }

    Term join_items(const Pair& terms) {
        const Terms& known = *terms[terms[0].items ? 0 : 1].items;
        Terms items;
        for (size_t at = 0; at < known.size(); ++at)
            items.push_back(join({terms[0].items ? (*terms[0].items)[at] : terms[0],
                                  terms[1].items ? (*terms[1].items)[at] : terms[1]}));
        Term joined = machine_.tuple(std::move(items));
        joined.sort = terms[0].sort;
        return joined;
    }

    Term join(const Pair& terms) {
        const Machine::Level level(machine_);
        const auto& [a, b] = terms;
        if (a == b)
            return a;
        if (a.kind == Kind::Unset || b.kind == Kind::Unset)
            return {};
        const bool has_blank = a.kind == Kind::Blank || b.kind == Kind::Blank;
        const Term& known = a.kind == Kind::Blank ? b : a;
        if (known.kind == Kind::Tuple && (has_blank || (b.items && a.items->size() == b.items->size())))
            return join_items(terms);
        if (has_blank && known.kind <= Kind::Object)
            return known;
        if (a.kind == b.kind && (a.kind == Kind::List || a.kind == Kind::Dict))
            return machine_.holding(join_contents({a.cell, b.cell}), a.kind);
        if (a.kind == b.kind && a.kind == Kind::Tensor)
            return {.kind = a.kind, .sort = a.sort, .cell = machine_.new_cell(join_contents({a.cell, b.cell}))};
        std::array<Sort, 2> sorts{};
        for (const size_t at : {0, 1})
            machine_.within(*ways_[at], [&] { sorts[at] = machine_.sort_of(terms[at]); });
        if (has_blank)
            sorts.fill(sorts[a.kind == Kind::Blank ? 1 : 0]);
        Term joined = machine_.value(give(terms), sorts[0] == sorts[1] ? sorts[0] : Sort::Other);
        // PyTorch's transformers keep the reason against their fused form in a text, and test its length.
        joined.integer = is_filled_text(a) && is_filled_text(b) ? 1 : 0;
        return joined;
    }

    Machine& machine_;
    std::array<const Trial*, 2> ways_;
    Step& choice_;
    std::map<Cell, Term> joined_;
    std::map<std::array<std::string, 2>, size_t> ports_;
};

/// The cells that a loop changes, as values that go from trip to trip. It recurses over tuples, to a limited depth.
class Carrying {
public:
    explicit Carrying(Machine& machine) : machine_(machine) {}

    /// Whether the trial changed a cell that is not carried yet.
    bool learn(const Trial& trial) {
        const size_t before = cells_.size() + written_.size();
        for (const auto& [cell, content] : trial.writes) {
            if (content.kind == Kind::Write)
                written_[cell] = content;
            else if (machine_.at(cell).kind != Kind::Unset && !cells_.contains(cell) && !stays_none(cell, content))
                machine_.within(trial, [&, &own = cell, &last = content] { cells_[own] = form_of(own, last); });
        }
        return cells_.size() + written_.size() > before;
    }

    /// The values that the cells hold now.
    std::vector<std::string> names() {
        std::vector<std::string> found;
        for (const auto& [cell, form] : cells_)
            add_names(form, form.is_tensor_itself ? Term{.kind = Kind::Tensor, .cell = cell} : machine_.at(cell),
                      found);
        return found;
    }

    /// Puts other values into the cells, in the order of names().
    void assign(const std::vector<std::string>& values) {
        for (const auto& [cell, write] : written_)
            machine_.write(cell, write);
        size_t next = 0;
        for (const auto& [cell, form] : cells_) {
            const Term old = machine_.at(cell);
            Term fresh = form.is_tensor_itself ? machine_.value(values.at(next++), Sort::Tensor, old.cell)
                                               : made(form, old, values, next);
            if (form.is_tensor_itself || (form.is_list_itself && fresh.kind == Kind::List))
                fresh = machine_.at(fresh.cell);
            machine_.write(cell, std::move(fresh));
        }
    }

private:
    struct Form {
        Sort sort = Sort::Other;
        /// Of a tuple.
        std::optional<std::vector<Form>> parts;
        /// The cell is that of a tensor or a list, and no variable.
        bool is_tensor_itself = false;
        bool is_list_itself = false;
    };

    /// Code that checks an optional argument assigns it anew on each trip.
    bool stays_none(Cell cell, const Term& last) const {
        return last.kind == Kind::None && machine_.at(cell).kind == Kind::None;
    }

    Form form_of(const Term& term) {
        const Machine::Level level(machine_);
        if (term.kind != Kind::Tuple)
            return {machine_.sort_of(term)};
        Form form{.parts = std::vector<Form>()};
        for (const Term& item : *term.items)
            form.parts->push_back(form_of(item));
        return form;
    }

    Form form_of(Cell cell, const Term& last) {
        if (last.kind == Kind::Value && last.sort == Sort::Tensor)
            return {.sort = Sort::Tensor, .is_tensor_itself = true};
        if (machine_.is_list(cell))
            return {.sort = machine_.sort_of(last), .is_list_itself = true};
        return form_of(last);
    }

    void add_names(const Form& form, const Term& term, std::vector<std::string>& found) {
        if (!form.parts)
            return found.push_back(machine_.name_of(term));
        if (term.kind != Kind::Blank && (!term.items || term.items->size() != form.parts->size()))
            throw InvalidArgumentError("a loop turns something else into a tuple, which Nodeglass does not follow");
        for (size_t at = 0; at < form.parts->size(); ++at)
            add_names((*form.parts)[at], term.items ? (*term.items)[at] : term, found);
    }

    Term made(const Form& form, const Term& old, const std::vector<std::string>& values, size_t& next) {
        // What starts as None may be anything later.
        if (!form.parts)
            return machine_.value(values.at(next++), old.kind == Kind::None ? Sort::Other : form.sort);
        Terms items;
        for (size_t at = 0; at < form.parts->size(); ++at)
            items.push_back(made((*form.parts)[at], old.items && at < old.items->size() ? (*old.items)[at] : old,
                                 values, next));
        return machine_.tuple(std::move(items));
    }

    Machine& machine_;
    std::map<Cell, Form> cells_;
    std::map<Cell, Term> written_;
};

} // namespace

void branch(Machine& machine, const Term& condition, const std::function<void()>& then,
            const std::function<void()>& otherwise) {
    const std::string tested = machine.name_of(condition);
    const Trial first = machine.attempt(then);
    if (first.raises) {
        ++machine.dropped_checks;
        return otherwise();
    }
    const Trial second = machine.attempt(otherwise);
    if (second.raises) {
        ++machine.dropped_checks;
        return machine.adopt(first);
    }
    // The If comes after the nodes that joining adds to its bodies.
    Step joined;
    joined.spec.name = machine.name_for("prim.If");
    Joining(machine, first, second, joined).join_cells();
    Step& choice = machine.emit("prim.If", {tested}, {}, 0, joined.spec.name);
    choice.spec.outputs = std::move(joined.spec.outputs);
    choice.bodies = {{"then", first.block}, {"else", second.block}};
}

void repeat(Machine& machine, const Term* trips, const std::function<Term()>& goes_on,
            const std::function<void(const Term& counter)>& trip) {
    const std::string name = machine.name_for("prim.Loop");
    std::vector<std::string> operands = {trips ? machine.name_of(*trips) : "",
                                         goes_on ? machine.name_of(goes_on()) : ""};
    Carrying carrying(machine);
    Trial body;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    size_t round = 0;
    // What one trip changes may open a branch for the next, so it is followed until nothing new is changed.
    do {
        size_t count = 0;
        machine.attempt([&] { count = carrying.names().size(); });
        inputs = {cat(name, ":trip", round)};
        for (size_t at = 0; at < count; ++at)
            inputs.push_back(cat(name, ":carried", round, '_', at));
        ++round;
        body = machine.attempt([&] {
            carrying.assign({inputs.begin() + 1, inputs.end()});
            trip(machine.value(inputs[0], Sort::Int));
            outputs = carrying.names();
            if (goes_on)
                outputs.push_back(machine.name_of(goes_on()));
        });
        if (body.raises) {
            ++machine.dropped_checks;
            return;
        }
    } while (carrying.learn(body));
    for (const std::string& input : inputs)
        body.block->inputs.emplace_back(input, Type());
    body.block->outputs = std::move(outputs);
    const std::vector<std::string> first = carrying.names();
    operands.insert(operands.end(), first.begin(), first.end());
    Step& loop = machine.emit("prim.Loop", std::move(operands), {}, first.size(), name);
    loop.bodies = {{"body", body.block}};
    carrying.assign(loop.spec.outputs);
}

} // namespace nodeglass::torchscript
