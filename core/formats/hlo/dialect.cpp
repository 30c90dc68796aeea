// HLO's operators: XLA's under their names here, and those that only a compiled module has.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/hlo/hlo.h"
#include "core/meaning/xla_operators.h"

#include <algorithm>
#include <array>

namespace nodeglass::hlo {
namespace {

std::string spelled(std::string_view name) {
    static const std::map<std::string_view, std::string_view> others = {{"broadcast_in_dim", "broadcast"},
                                                                        {"dot_general", "dot"},
                                                                        {"case", "conditional"},
                                                                        {"optimization_barrier", "opt-barrier"}};
    const auto other = others.find(name);
    std::string type(other == others.end() ? name : other->second);
    std::ranges::replace(type, '_', '-');
    return type;
}

/// The axes in the order of memory. A layout lists them from the fastest.
Sizes order_in_memory(Translation& t, const std::string& layout, int64_t rank) {
    Sizes order;
    for (const std::string_view axis : words_in(std::string_view(layout).substr(0, layout.find(':'))))
        order.push_back(integer_of_text(axis).value_or(-1));
    std::ranges::reverse(order);
    if (!order.empty() && !std::ranges::is_permutation(order, first_axes(rank)))
        t.fail(cat("has the impossible layout ", quote(layout)));
    return order.empty() ? first_axes(rank) : order;
}

/// The same memory in another shape.
void bitcast(Translation& t) {
    const Dims shape = stated_shape(t);
    if (t.dtype(t.in(0)) != stated_dtype(t) || t.shape(t.in(0)).product() != shape.product())
        return move_unknowably(t);
    if (cat(t.text(kOperandLayout), t.text(kResultLayout)).find("T(") != std::string::npos)
        t.withhold_values("between layouts with tiles");
    const Local stored = permuted(t, t.in(0), order_in_memory(t, t.text(kOperandLayout), t.rank(t.in(0))));
    const Sizes order = order_in_memory(t, t.text(kResultLayout), shape.rank());
    Dims sizes;
    for (const int64_t axis : order)
        sizes.push_back(shape[axis]);
    const Local reread = t.apply(OpCode::Reshape, {stored, t.sizes(sizes)}, {{"allowzero", true}});
    t.give(spread(t, reread, order, shape.rank()));
}

void start_copy(Translation& t) {
    t.give({t.apply(OpCode::Identity, {t.in(0)}), t.in(0), t.scalar(0, DType::UInt32)});
}

void first_operand(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, t.apply(OpCode::Identity, {t.in(port)}));
}

void finish(Translation& t) {
    if (t.input_count() != t.output_count())
        return only_stated_types(t);
    first_operand(t);
}

void run_asynchronously(Translation& t) {
    if (t.node().details().bodies.empty())
        return only_stated_types(t);
    t.run(BodyRun{t.node().details().bodies.front().name, t.inputs()});
}

OperatorRows own_operators() {
    const std::vector<Slot> many = {variadic_slot("inputs")};
    return {
        {{"bitcast"}, OpCode::Reshape, bitcast, {"data"}},
        {{"copy-start"}, OpCode::Identity, start_copy},
        {{"copy-done", "add-dependency", "domain"}, OpCode::Identity, first_operand, many},
        {{"async-done", "all-gather-done", "all-reduce-done", "all-to-all-done", "collective-permute-done",
          "reduce-scatter-done", "slice-done", "dynamic-slice-done", "dynamic-update-slice-done", "fusion-done"},
         OpCode::Identity,
         finish,
         many},
        {.types = {"async-start"}, .meaning = run_asynchronously, .inputs = many, .family = OpFamily::Control},
        {.types = {"async-update", "rng-get-and-update-state"}, .meaning = only_stated_types, .inputs = many},
        {.types = {"call"}, .inputs = many},
    };
}

/// The start of an asynchronous operation does the work, and its end hands the result on.
OperatorRows xla_operators_and_starts() {
    constexpr std::array kStarts = {"all-gather-start",         "all-reduce-start",           "all-to-all-start",
                                    "collective-permute-start", "reduce-scatter-start",       "slice-start",
                                    "dynamic-slice-start",      "dynamic-update-slice-start", "fusion-start"};
    OperatorRows rows = xla_operators(spelled);
    for (OperatorRow& row : rows)
        for (const char* start : kStarts)
            if (std::ranges::any_of(row.types, [start](const char* type) { return cat(type, "-start") == start; }))
                row.types.push_back(start);
    return rows;
}

void around(Translation& t, void (*meaning)(Translation&)) {
    if (t.flag(kKeepsContext))
        return give_stated_types(t, "whose context is handed on");
    meaning(t);
}

} // namespace

const Dialect& dialect() {
    static const Dialect own{.domain = "hlo",
                             .operators = {own_operators, xla_operators_and_starts, library_calls},
                             .around = around,
                             .title_of = xla_title,
                             .declares_every_type = true,
                             .spells_out_unpacking = false};
    return own;
}

} // namespace nodeglass::hlo
