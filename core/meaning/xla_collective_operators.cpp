// XLA's collectives, as one device sees them. What the other devices bring is not in the file, so none has values.
#include "core/meaning/rearranged.h"
#include "core/meaning/xla_operators.h"

#include <algorithm>

namespace nodeglass {
namespace {

constexpr const char* kOfOtherDevices = "across devices";

/// Each result is made of its operand and of theirs.
void exchange(Translation& t) {
    t.withhold_values(kOfOtherDevices);
    for (size_t port = 0; port < t.output_count(); ++port) {
        const Local own = t.in(std::min(port, t.input_count() - 1));
        const Dims shape = stated_shape(t, port);
        t.give(port, t.shape(own) == shape ? t.apply(OpCode::Identity, {own})
                                           : rearranged(t, {own}, shape, stated_dtype(t, port)));
    }
}

/// A device combines each element of its operand once, however the work is shared.
void combine_across(Translation& t) {
    using enum OpCode;
    const OpCode combiner = combiner_of(t);
    if (std::ranges::count(std::vector{Add, Mul, Max, Min, And, Or}, combiner) == 0 ||
        t.input_count() != t.output_count())
        return give_stated_types(t, "whose body is no sum, product, maximum or minimum");
    t.withhold_values(kOfOtherDevices);
    for (size_t port = 0; port < t.output_count(); ++port) {
        const Local all = t.apply(combiner, {t.in(port), stand_in_for(t, t.in(port))});
        const Dims shape = stated_shape(t, port);
        const DType dtype = stated_dtype(t, port);
        t.give(port, t.shape(all) == shape ? converted(t, all, dtype) : rearranged(t, {all}, shape, dtype));
    }
}

} // namespace

void move_unknowably(Translation& t) {
    t.withhold_values("whose result depends on the device");
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, rearranged(t, t.inputs(), declared_shape(t, port), stated_dtype(t, port)));
}

OperatorRows xla_collective_operators() {
    const std::vector<Slot> many = {variadic_slot("inputs")};
    return {
        {.types = {"all_gather", "all_to_all", "collective_permute", "collective_broadcast"},
         .meaning = exchange,
         .inputs = many,
         .family = OpFamily::Data},
        {.types = {"all_reduce", "reduce_scatter"}, .meaning = combine_across, .inputs = many},
        {.types = {"replica_id", "partition_id"},
         .meaning = move_unknowably,
         .inputs = many,
         .family = OpFamily::Data},
    };
}

} // namespace nodeglass
