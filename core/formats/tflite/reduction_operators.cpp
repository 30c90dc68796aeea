// Operators that combine the elements along axes, or choose among them.
#include "core/formats/tflite/meanings.h"
#include "core/meaning/tensorflow_operators.h"

#include <limits>

namespace nodeglass::tflite {
namespace {

/// An axis may be named twice.
template <OpCode kCode>
void reduce(Translation& t) {
    t.give(reduced_along_operand(t, kCode));
}

void position_of_extreme(Translation& t) {
    const int64_t axis = axis_named_by(t, t.in(0), t.in(1));
    const Local positions = t.apply(t.code(), {t.in(0)}, {{"axis", axis}, {"keepdims", false}});
    t.give(converted(t, positions, t.dtype("output_type") == DType::Int32 ? DType::Int32 : DType::Int64));
}

void top_k(Translation& t) {
    const Locals results = t.apply_for(2, OpCode::TopK, {t.in(0), t.sizes(t.elements(t.in(1)))});
    t.give({results[0], converted(t, results[1], declared_dtype(t, 1, DType::Int32))});
}

void cumulative_sum(Translation& t) {
    t.give(t.apply(OpCode::CumSum, {t.in(0), t.in(1)},
                   {{"exclusive", t.flag("exclusive")}, {"reverse", t.flag("reverse")}}));
}

/// Each row of the data is combined into the one that its id names. A negative id drops it.
void combine_segments(Translation& t, const Expr& count, const char* reduction, double start) {
    const Local ids = converted(t, t.in(1), DType::Int64);
    const Local spare = t.apply(OpCode::Where, {t.apply(OpCode::Less, {ids, t.size(0)}), t.size(count), ids});
    const Local rows = filled(t, Dims{count + 1} + t.shape(t.in(0)).slice(t.rank(ids)), start, t.dtype(t.in(0)));
    const Local combined = t.apply(OpCode::ScatterND, {rows, unsqueezed(t, spare, {-1}), t.in(0)},
                                   {{"reduction", std::string(reduction)}});
    t.broadcasts({});
    t.give(part_of(t, combined, 0, 0, count));
}

void combine_unsorted(Translation& t, const char* reduction, double start) {
    combine_segments(t, t.elements(t.in(2))[0], reduction, start);
}

/// The greatest number of the data's dtype, which the runtime has for float32 and int32.
double greatest(Translation& t) {
    return is_integral(t.dtype(t.in(0))) ? INT32_MAX : double(std::numeric_limits<float>::max());
}

void unsorted_segment_max(Translation& t) {
    combine_unsorted(t, "max", is_integral(t.dtype(t.in(0))) ? INT32_MIN : -greatest(t));
}

void segment_sum(Translation& t) {
    const Expr last = t.elements(part_of(t, t.in(1), 0, -1, INT32_MAX))[0];
    combine_segments(t, last.is_known() ? last + 1 : t.invent("segments", 0, {}), "add", 0);
}

} // namespace

OperatorRows reduction_operators() {
    const std::vector<Slot> axes{"data", "axes"};
    return {
        {{"MEAN"}, OpCode::ReduceMean, reduce<OpCode::ReduceMean>, axes},
        {{"SUM"}, OpCode::ReduceSum, reduce<OpCode::ReduceSum>, axes},
        {{"REDUCE_PROD"}, OpCode::ReduceProd, reduce<OpCode::ReduceProd>, axes},
        {{"REDUCE_MAX"}, OpCode::ReduceMax, reduce<OpCode::ReduceMax>, axes},
        {{"REDUCE_MIN"}, OpCode::ReduceMin, reduce<OpCode::ReduceMin>, axes},
        {.types = {"REDUCE_ANY"},
         .meaning = reduce<OpCode::ReduceMax>,
         .inputs = axes,
         .family = OpFamily::Reduction},
        {.types = {"REDUCE_ALL"},
         .meaning = reduce<OpCode::ReduceMin>,
         .inputs = axes,
         .family = OpFamily::Reduction},
        {{"ARG_MAX"}, OpCode::ArgMax, position_of_extreme, {"data", "axis"}},
        {{"ARG_MIN"}, OpCode::ArgMin, position_of_extreme, {"data", "axis"}},
        {{"TOPK_V2"}, OpCode::TopK, top_k},
        {{"CUMSUM"}, OpCode::CumSum, cumulative_sum, {"x", "axis"}},
        {{"SEGMENT_SUM"}, OpCode::Custom, segment_sum},
        {{"UNSORTED_SEGMENT_SUM"}, OpCode::Custom, [](Translation& t) { combine_unsorted(t, "add", 0); }},
        {{"UNSORTED_SEGMENT_PROD"}, OpCode::Custom, [](Translation& t) { combine_unsorted(t, "mul", 1); }},
        {{"UNSORTED_SEGMENT_MIN"}, OpCode::Custom, [](Translation& t) { combine_unsorted(t, "min", greatest(t)); }},
        {{"UNSORTED_SEGMENT_MAX"}, OpCode::Custom, unsorted_segment_max},
    };
}

} // namespace nodeglass::tflite
