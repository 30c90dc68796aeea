#include "core/meaning/tensorflow_operators.h"

#include "core/base/text.h"
#include "core/meaning/compounds.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

/// The order of axes in which those from `middle` up to `last` come before those from `first` on.
Sizes rotated(Translation& t, Local x, int64_t first, int64_t middle, int64_t last) {
    Sizes order = axes_from(t, x);
    std::rotate(order.begin() + first, order.begin() + middle, order.begin() + last);
    return order;
}

} // namespace

void slice_by_sizes(Translation& t) {
    const Dims begins = t.elements(t.in(1));
    Dims sizes = t.elements(t.in(2));
    const Dims whole = shape_of_rank(t, t.in(0), sizes.rank());
    Dims ends;
    for (int64_t axis = 0; axis < sizes.rank(); ++axis) {
        if (sizes[axis] == -1)
            sizes[axis] = whole[axis] - begins[axis];
        ends.push_back(begins[axis] + sizes[axis]);
    }
    t.give(reshaped(t, t.apply(OpCode::Slice, {t.in(0), t.sizes(begins), t.sizes(ends)}), sizes));
}

StridedSlice strided_slice_of(Translation& t) {
    const auto mask = [&t](const char* name) { return uint64_t(uint32_t(t.integer(name))); };
    return {.begin = t.elements(t.in(1)),
            .end = t.elements(t.in(2)),
            .strides = t.numbers(t.in(3)),
            .begin_mask = mask("begin_mask"),
            .end_mask = mask("end_mask"),
            .ellipsis_mask = mask("ellipsis_mask"),
            .new_axis_mask = mask("new_axis_mask"),
            .shrink_axis_mask = mask("shrink_axis_mask")};
}

void gather_in_batches(Translation& t, std::optional<int64_t> named_axis) {
    const Local data = t.in(0);
    const Local indices = t.in(1);
    int64_t batches = t.integer("batch_dims");
    if (batches < 0)
        batches += t.rank(indices);
    const int64_t named = named_axis.value_or(batches);
    if (batches == 0)
        return t.give(t.apply(OpCode::Gather, {data, indices}, {{"axis", named}}));
    const int64_t axis = t.axis(data, named);
    if (batches < 0 || batches > axis || batches > t.rank(indices))
        t.fail(cat("has batch_dims ", t.integer("batch_dims"), ", which do not fit its axis ", axis,
                   " and its indices"));
    const Locals operands{permuted(t, data, rotated(t, data, batches, axis, axis + 1)),
                          unsqueezed(t, converted(t, indices, DType::Int64), {-1})};
    const Local taken = t.apply(OpCode::GatherND, operands, {{"batch_dims", batches}});
    t.give(permuted(t, taken, rotated(t, taken, batches, t.rank(indices), t.rank(indices) + axis - batches)));
}

void split_into(Translation& t, Local x, int64_t axis, const Dims& sizes) {
    t.give(t.apply_for(t.output_count(), OpCode::Split, {x, t.sizes(sizes)}, {{"axis", axis}}));
}

void split_by_sizes(Translation& t) {
    const int64_t axis = t.numbers(t.in(2)).at(0);
    Dims sizes = t.elements(t.in(1));
    Expr rest = t.shape(t.in(0))[axis];
    for (const Expr& size : sizes)
        rest = size == -1 ? rest : rest - size;
    for (Expr& size : sizes)
        size = size == -1 ? rest : size;
    split_into(t, t.in(0), axis, sizes);
}

void pack_operands(Translation& t) {
    t.give(stacked(t, t.inputs(), t.integer("axis")));
}

void unpack_operand(Translation& t) {
    t.give(unstacked(t, t.in(0), t.integer("axis"), t.output_count()));
}

Dims paired_pads(Translation& t) {
    const Dims pairs = t.elements(t.in(1));
    Dims pads;
    for (const int64_t end : {0, 1})
        for (int64_t at = end; at < pairs.rank(); at += 2)
            pads.push_back(pairs[at]);
    return pads;
}

Local reversed_along(Translation& t, Local x, const Sizes& axes) {
    if (axes.empty())
        return t.apply(OpCode::Identity, {x});
    const auto each = [&](int64_t number) { return t.sizes(Sizes(axes.size(), number)); };
    return t.apply(OpCode::Slice, {x, each(-1), each(INT64_MIN), t.sizes(axes), each(-1)});
}

void mirror_pad(Translation& t) {
    const Dims pads = paired_pads(t);
    Local x = t.in(0);
    if (t.text("mode") == "REFLECT")
        return t.give(t.apply(OpCode::Pad, {x, t.sizes(pads)}, {{"mode", std::string("reflect")}}));
    if (t.text("mode") != "SYMMETRIC")
        t.fail(cat("has the unknown mode ", quote(t.text("mode"))));
    // The vocabulary has no mirror that repeats the edge.
    const Dims sizes = shape_of_rank(t, x, pads.rank() / 2);
    for (int64_t axis = 0; axis < sizes.rank(); ++axis) {
        const Expr& before = pads[axis];
        const Expr& after = pads[axis + sizes.rank()];
        if (before == 0 && after == 0)
            continue;
        const Local mirror = reversed_along(t, x, {axis});
        const Local head = part_of(t, mirror, axis, sizes[axis] - before, sizes[axis]);
        x = t.apply(OpCode::Concat, {head, x, part_of(t, mirror, axis, 0, after)}, {{"axis", axis}});
    }
    t.give(x);
}

Local adjoint_if(Translation& t, Local x, const char* attribute) {
    if (!t.flag(attribute))
        return x;
    Sizes order = axes_from(t, x);
    std::swap(order[size_t(t.axis(x, -1))], order[size_t(t.axis(x, -2))]);
    return permuted(t, x, order);
}

Local reduced_along_operand(Translation& t, OpCode code) {
    std::set<int64_t> axes;
    for (const int64_t axis : t.numbers(t.in(1)))
        if (t.rank(t.in(0)) > 0)
            axes.insert(t.axis(t.in(0), axis));
    return reduced(t, code, t.in(0), {axes.begin(), axes.end()}, t.flag("keep_dims"));
}

} // namespace nodeglass
