// What TorchScript's code has and an export lacks: its own control flow, lists, and questions about tensors. A list
// of integers is an int64 vector, and a list of tensors whose length only a run tells is a sequence.
#include "core/codec/torch_tensors.h"
#include "core/formats/pytorch/operators.h"

#include <algorithm>

namespace nodeglass::pytorch {
namespace {

using enum OpCode;

/// Its bodies take no inputs, and read the values around them.
void choose_block(Translation& t) {
    t.run(Choice{t.in(0), {"then"}, {"else"}});
}

/// The operands are the most trips, whether there is a first, and those that are carried. The body takes the
/// counter and those, and gives them and then whether there is another trip.
void loop(Translation& t) {
    Repetition repetition{.body = "body", .trips = t.maybe(0), .starts = t.maybe(1)};
    repetition.inputs.push_back({LoopInput::Kind::Counter, t.size(0)});
    for (size_t port = 0; port < t.output_count(); ++port) {
        repetition.inputs.push_back({LoopInput::Kind::Carried, t.in(port + 2), port});
        repetition.results.push_back({LoopResult::Kind::Last, port});
    }
    if (t.has(1))
        repetition.goes_on = t.output_count();
    t.run(std::move(repetition));
}

void constant(Translation& t) {
    const Attr* value = t.node().find_attribute("value");
    if (!value || value->kind() < AttrKind::Bool || value->kind() > AttrKind::Float)
        t.lack("that is no number");
    const Operand number = number_argument(t, "value");
    const DType dtype = value->kind() == AttrKind::Float ? DType::Float64 : result_dtype(t, {number});
    t.give(t.apply(Identity, {as_tensor(t, number, dtype)}));
}

bool is_sequence(Translation& t, Local list) {
    if (t.fact(list).kind == TypeKind::Unknown)
        throw NotKnown();
    return t.fact(list).kind == TypeKind::Sequence;
}

void make_list(Translation& t) {
    if (t.is_set("items"))
        t.give(t.apply(Identity, {t.sizes(size_list(t, "items"))}));
    else
        t.give(t.apply(t.input_count() == 0 ? SequenceEmpty : SequenceConstruct, t.inputs()));
}

bool is_computed_item(const AttrItem& item) {
    return std::holds_alternative<std::string>(item);
}

/// Its numbers have the first ports.
void make_computed_tensor(Translation& t, const AttrList& list) {
    if (!std::ranges::all_of(list, is_computed_item) || t.input_count() < list.size())
        t.lack("of numbers of which only some are computed");
    Locals items = t.inputs();
    items.resize(list.size());
    const Local exact = stacked(t, items, 0);
    const bool is_real = t.dtype(exact) == DType::Float64 && !is_given(t, "dtype");
    t.give(t.apply(Cast, {exact}, {{"to", is_real ? DType::Float32 : dtype_argument(t, exact)}}));
}

void make_tensor(Translation& t) {
    const Attr* data = t.node().find_attribute("data");
    const auto* list = data ? std::get_if<AttrList>(&data->value) : nullptr;
    if (!list || list->empty())
        t.lack("of other than a list of numbers");
    if (std::ranges::any_of(*list, is_computed_item))
        return make_computed_tensor(t, *list);
    const bool is_real = std::holds_alternative<double>(list->front());
    Array numbers(is_real ? DType::Float64 : DType::Int64, {std::ssize(*list)});
    if (is_real)
        numbers.reals = t.reals("data");
    else
        numbers.integers = t.integers("data");
    if (numbers.size() != std::ssize(*list))
        t.lack("of numbers of several kinds");
    const Local exact = t.constant(std::move(numbers));
    const DType dtype = is_real && !is_given(t, "dtype") ? DType::Float32 : dtype_argument(t, exact);
    t.give(t.apply(Cast, {exact}, {{"to", dtype}}));
}

void append(Translation& t) {
    if (is_sequence(t, t.in(0)))
        t.give(t.apply(SequenceInsert, {t.in(0), t.in(1)}));
    else
        t.give(t.apply(Concat, {t.in(0), unsqueezed(t, t.in(1), {0})}, {{"axis", 0}}));
}

void item_at(Translation& t) {
    const Local place = as_tensor(t, number_argument(t, "index"), DType::Int64);
    t.give(t.apply(is_sequence(t, t.in(0)) ? SequenceAt : Gather, {t.in(0), place}));
}

void set_item(Translation& t) {
    const Local given = as_tensor(t, number_argument(t, "index"), DType::Int64);
    // A place that counts from the end would be another once the item is gone.
    const Local place = floor_remainder(t, given, t.apply(SequenceLength, {t.in(0)}));
    t.give(t.apply(SequenceInsert, {t.apply(SequenceErase, {t.in(0), place}), t.in(1), place}));
}

void length(Translation& t) {
    t.give(t.apply(is_sequence(t, t.in(0)) ? SequenceLength : Size, {t.in(0)}));
}

void size(Translation& t) {
    const Local sizes = t.apply(OpCode::Shape, {t.in(0)});
    if (!is_given(t, "dim"))
        return t.give(sizes);
    t.give(t.adapt(Gather, {sizes, as_tensor(t, number_argument(t, "dim"), DType::Int64)}));
}

void rank(Translation& t) {
    t.give(t.apply(Size, {t.adapt(OpCode::Shape, {t.in(0)})}));
}

void number_of_dtype(Translation& t) {
    constexpr int64_t kNumbers = 16;
    for (int64_t number = 0; number < kNumbers; ++number)
        if (torch_dtype_of(number) == t.dtype(t.in(0)))
            return t.give(t.apply(Identity, {t.size(number)}));
    t.lack("of this dtype");
}

template <NumberKind kKind>
void has_kind(Translation& t) {
    t.give(t.apply(Identity, {t.scalar(number_kind(t.dtype(t.in(0))) == kKind ? 1 : 0, DType::Bool)}));
}

template <DType kDType>
void to_number(Translation& t) {
    t.give(t.apply(Cast, {reshaped(t, t.in(0), {})}, {{"to", kDType}}));
}

void truth(Translation& t) {
    t.give(t.apply(Identity, {as_tensor(t, number_argument(t, "a"), DType::Bool)}));
}

void real_power(Translation& t) {
    t.give(t.apply(Pow, promoted(t, {number_argument(t, "a"), number_argument(t, "b")}, DType::Float64)));
}

} // namespace

void join_sequence(Translation& t) {
    const bool stacks = t.op().type == "stack";
    if (!stacks && t.code() != Concat)
        t.lack("with a list of tensors whose length only a run tells");
    t.give(t.apply(ConcatFromSequence, {t.in(0)}, {{"axis", whole_argument(t, "dim", 0)}, {"new_axis", stacks}}));
}

OperatorRows script_operators() {
    using enum OpFamily;
    Slot any = variadic_slot("inputs");
    any.is_optional = true;
    return {
        {{"prim.If"}, If, choose_block, {"condition"}},
        {{"prim.Loop"}, Loop, loop, {optional_slot("trips"), optional_slot("condition"), any}},
        uncoded(OpFamily::Constant, {"prim.Constant"}, constant, {}),
        // The code never reads it, so any value is right.
        uncoded(OpFamily::Constant, {"prim.Uninitialized"},
                [](Translation& t) { t.give(filled(t, {0}, 0, DType::Float32)); }, {}),
        uncoded(Data, {"prim.ListConstruct"}, make_list, {any}),
        uncoded(OpFamily::Constant, {"tensor", "as_tensor"}, make_tensor, {any}),
        uncoded(Data, {"append"}, append, {"list", "item"}),
        uncoded(Data, {"__getitem__"}, item_at, {"list"}),
        uncoded(Data, {"_set_item"}, set_item, {"list", "item"}),
        uncoded(OpFamily::Shape, {"len"}, length, {"list"}),
        {{"size"}, OpCode::Shape, size, {"data"}},
        {{"numel"}, Size, same_operator, {"data"}},
        uncoded(OpFamily::Shape, {"dim"}, rank, {"data"}),
        uncoded(OpFamily::Shape, {"prim.dtype"}, number_of_dtype, {"data"}),
        uncoded(OpFamily::Shape, {"is_floating_point"}, has_kind<NumberKind::Float>, {"data"}),
        uncoded(OpFamily::Shape, {"is_complex"}, has_kind<NumberKind::Complex>, {"data"}),
        uncoded(OpFamily::Shape, {"Int"}, to_number<DType::Int64>, {"data"}),
        uncoded(OpFamily::Shape, {"Float"}, to_number<DType::Float64>, {"data"}),
        uncoded(OpFamily::Shape, {"Bool"}, to_number<DType::Bool>, {"data"}),
        uncoded(Math, {"_operator.truth"}, truth),
        uncoded(Math, {"math.pow"}, real_power, {"a", optional_slot("b")}),
    };
}

} // namespace nodeglass::pytorch
