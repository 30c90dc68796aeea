// The dialects tensor and scf, and the operators with which the others make constants and hand values on.
#include "core/base/text.h"
#include "core/formats/mlir/operators.h"

#include <algorithm>

namespace nodeglass::mlir {
namespace {

using enum OpCode;

Expr size_at(Translation& t, size_t port) {
    return only_element(t.fact(t.in(port)));
}

/// A list of sizes, of which those that are absent or the least int64 are the operands from `port` on.
Dims mixed_list(Translation& t, const std::string& name, size_t& port) {
    const Attr* attribute = t.node().find_attribute(t.is_set(name) ? name : "static_" + name);
    const auto* list = attribute ? std::get_if<AttrList>(&attribute->value) : nullptr;
    if (!list)
        t.lack(cat("without ", quote(name)));
    Dims sizes;
    for (const AttrItem& item : *list) {
        const auto* number = std::get_if<int64_t>(&item);
        sizes.push_back(number && *number != INT64_MIN ? Expr(*number) : size_at(t, port++));
        if (!sizes.back().is_known())
            throw NotKnown();
    }
    return sizes;
}

/// With the operands from `port` on as the sizes that its type leaves open.
Dims completed_shape(Translation& t, size_t port) {
    Dims shape = stated_shape(t);
    for (Expr& size : shape)
        if (!size.is_known() && !(size = size_at(t, port++)).is_known())
            throw NotKnown();
    return shape;
}

void reshape_to(Translation& t, const Dims& shape) {
    t.give(t.apply(Reshape, {t.in(0), t.sizes(shape)}, {{"allowzero", true}}));
}

/// How many axes of the longer shape each one of the shorter has.
Sizes group_sizes(Translation& t) {
    Sizes sizes;
    for (const std::string& group : t.texts("reassociation"))
        sizes.push_back(std::ranges::count(group, ',') + 1);
    return sizes;
}

void collapse_shape(Translation& t) {
    const Dims own = t.shape(t.in(0));
    Dims shape;
    int64_t axis = 0;
    for (const int64_t count : group_sizes(t)) {
        shape.push_back(own.slice(axis, axis + count).product());
        axis += count;
    }
    reshape_to(t, shape);
}

void expand_shape(Translation& t) {
    if (t.input_count() > 1)
        return reshape_to(t, completed_shape(t, 1));
    Dims shape = stated_shape(t);
    int64_t first = 0;
    int64_t own = 0;
    for (const int64_t count : group_sizes(t)) {
        for (int64_t axis = first; axis < first + count; ++axis)
            if (!shape[axis].is_known())
                shape[axis] =
                    floor_div(t.shape(t.in(0))[own], shape.with(axis, 1).slice(first, first + count).product());
        first += count;
        ++own;
    }
    reshape_to(t, shape);
}

struct Window {
    Window(Translation& t, size_t port)
        : offsets(mixed_list(t, "offsets", port)), sizes(mixed_list(t, "sizes", port)),
          strides(mixed_list(t, "strides", port)) {}

    Dims offsets;
    Dims sizes;
    Dims strides;
};

void extract_slice(Translation& t) {
    const Window window(t, 1);
    Dims ends;
    for (int64_t axis = 0; axis < window.sizes.rank(); ++axis)
        ends.push_back(window.offsets[axis] + window.sizes[axis] * window.strides[axis]);
    const Local part = t.apply(Slice, {t.in(0), t.sizes(window.offsets), t.sizes(ends),
                                       t.sizes(first_axes(ends.rank())), t.sizes(window.strides)});
    // The result may lack axes of size 1.
    const Dims stated = stated_shape(t);
    Dims shape;
    int64_t spare = window.sizes.rank() - stated.rank();
    for (const Expr& size : window.sizes) {
        if (spare > 0 && size == 1 && (shape.size() == stated.size() || stated[shape.rank()] != 1))
            --spare;
        else
            shape.push_back(size);
    }
    t.give(reshaped(t, part, shape));
}

Local flat_position(Translation& t, const Dims& shape, const Locals& positions) {
    if (positions.size() != shape.size())
        t.fail(cat("has ", count_of(positions.size(), "position"), " for ", shape.text()));
    Local flat = t.size(0);
    for (int64_t axis = 0; axis < shape.rank(); ++axis)
        flat = t.adapt(Add, {t.adapt(Mul, {flat, t.size(shape[axis])}), positions[size_t(axis)]});
    return flat;
}

/// The second operand, with the first at these positions.
void insert_at(Translation& t, const Locals& positions, const Dims& part) {
    const Dims shape = t.shape(t.in(1));
    const Local places = reshaped(t, expanded(t, flat_position(t, shape, positions), part), {part.product()});
    const Local all = reshaped(t, t.in(1), {shape.product()});
    t.give(reshaped(t, t.apply(ScatterElements, {all, places, reshaped(t, t.in(0), {part.product()})}), shape));
}

void insert_slice(Translation& t) {
    const Window window(t, 2);
    Locals positions;
    for (int64_t axis = 0; axis < window.sizes.rank(); ++axis) {
        const Local steps = positions_along(t, window.sizes[axis], axis, window.sizes.rank());
        positions.push_back(
            t.adapt(Add, {t.adapt(Mul, {steps, t.size(window.strides[axis])}), t.size(window.offsets[axis])}));
    }
    insert_at(t, positions, window.sizes);
}

void pad(Translation& t) {
    size_t port = 1;
    const Dims low = mixed_list(t, "low", port);
    const Dims high = mixed_list(t, "high", port);
    const GraphData& body = *t.node().details().bodies.at(0).graph;
    const ValueData& filler = body.value(body.outputs.at(0));
    const bool is_passed =
        t.input_count() == port + 1 && !body.inputs.empty() && filler.producer == body.inputs.back();
    if (!filler.tensor && !is_passed)
        return give_stated_types(t, "whose body computes the padding");
    t.give(
        t.apply(Pad, {t.in(0), t.sizes(low + high), is_passed ? t.in(port) : t.stored_constant(*filler.tensor)}));
}

void size_of_axis(Translation& t) {
    const int64_t axis = t.axis(t.in(0), t.numbers(t.in(1)).at(0));
    t.give(squeezed(t, t.apply(OpCode::Shape, {t.in(0)}, {{"start", axis}, {"end", axis + 1}}), {0}));
}

void from_elements(Translation& t) {
    t.give(reshaped(t, stacked(t, t.inputs(), 0), stated_shape(t)));
}

void repeated_number(Translation& t) {
    t.give(t.apply(Expand, {t.stored_constant(t.node().details().tensors.at(0).tensor), t.sizes(stated_shape(t))}));
}

void torch_number(Translation& t) {
    if (t.op().type.ends_with("float"))
        return t.give(t.scalar(t.real("value"), DType::Float64));
    t.give(converted(t, t.size(t.integer("value")), t.op().type.ends_with("bool") ? DType::Bool : DType::Int64));
}

void hand_on(Translation& t) {
    for (size_t port = 0; port < t.output_count(); ++port)
        t.give(port, converted(t, t.apply(Identity, {t.in(port)}), stated_dtype(t, port)));
}

void choose(Translation& t) {
    const std::vector<BodyData>& bodies = t.node().details().bodies;
    if (bodies.size() != 2 || t.output_count() == 0)
        t.lack("that gives nothing");
    t.run(Choice{t.in(0), {bodies[0].name, t.inputs(1)}, {bodies[1].name, t.inputs(1)}});
}

void count_up(Translation& t) {
    constexpr size_t kBounds = 3;
    if (size_at(t, 0) != 0 || size_at(t, 2) != 1)
        return give_stated_types(t, "that does not count from 0 in steps of 1");
    Repetition loop{.body = t.node().details().bodies.at(0).name, .trips = t.in(1)};
    loop.inputs.push_back({LoopInput::Kind::Counter, t.in(0)});
    for (size_t port = 0; port < t.output_count(); ++port) {
        loop.inputs.push_back({LoopInput::Kind::Carried, t.in(kBounds + port), port});
        loop.results.push_back({LoopResult::Kind::Last, port});
    }
    for (const Local passed : t.inputs(kBounds + t.output_count()))
        loop.inputs.push_back({LoopInput::Kind::Fixed, passed});
    t.run(std::move(loop));
}

/// StableHLO's older forms of its broadcast and its product.
void broadcast_in_front(Translation& t) {
    const Sizes sizes = listed(t, {"broadcast_sizes", "sizes"});
    t.give(t.apply(Expand, {t.in(0), t.sizes(Dims(sizes.begin(), sizes.end()) + t.shape(t.in(0)))}));
}

void plain_product(Translation& t) {
    const DType dtype = stated_dtype(t);
    t.give(contracted(t, converted(t, t.in(0), dtype), converted(t, t.in(1), dtype), {{-1}, {0}}));
}

} // namespace

Local element_at(Translation& t, Local x, const Locals& positions) {
    const Dims shape = t.shape(x);
    return t.apply(Gather, {reshaped(t, x, {shape.product()}), flat_position(t, shape, positions)});
}

OperatorRows tensor_operators() {
    const std::vector<Slot> many = {variadic_slot("inputs")};
    const std::vector<Slot> sized = {"data", variadic_slot("sizes")};
    const std::vector<Slot> updating = {"updates", "data", variadic_slot("indices")};
    return {
        // Its elements are undefined.
        {{"tensor.empty"},
         ConstantOfShape,
         [](Translation& t) { t.give(filled(t, completed_shape(t, 0), 0, stated_dtype(t))); },
         {variadic_slot("sizes")}},
        {{"tensor.splat"},
         Expand,
         [](Translation& t) {
             t.give(t.apply(Expand, {t.in(0), t.sizes(completed_shape(t, 1))}));
         },
         sized},
        {{"tensor.collapse_shape"}, Reshape, collapse_shape, {"data"}},
        {{"tensor.expand_shape"}, Reshape, expand_shape, sized},
        {{"tensor.reshape"},
         Reshape,
         [](Translation& t) {
             t.give(t.apply(Reshape, {t.in(0), converted(t, t.in(1), DType::Int64)}, {{"allowzero", true}}));
         },
         {"data", "shape"}},
        {{"tensor.extract_slice"}, Slice, extract_slice, sized},
        {{"tensor.insert_slice"}, ScatterElements, insert_slice, updating},
        {{"tensor.extract"},
         Gather,
         [](Translation& t) { t.give(element_at(t, t.in(0), t.inputs(1))); },
         {"data", variadic_slot("indices")}},
        {{"tensor.insert"}, ScatterElements, [](Translation& t) { insert_at(t, t.inputs(2), {}); }, updating},
        {{"tensor.pad"}, Pad, pad, sized},
        {{"tensor.concat"},
         Concat,
         [](Translation& t) {
             t.give(t.apply(Concat, t.inputs(), {{"axis", t.integer("dim")}}));
         },
         many},
        {{"tensor.from_elements"}, Concat, from_elements, many},
        {{"tensor.dim"}, OpCode::Shape, size_of_axis, {"data", "axis"}},
        {{"shape.shape_of"}, OpCode::Shape, same_operator, {"data"}},
        {{"tensor.cast", "torch_c.from_builtin_tensor", "torch_c.to_builtin_tensor", "torch_c.from_i64",
          "torch_c.to_i64", "torch_c.from_f64", "torch_c.to_f64", "torch_c.from_i1", "torch_c.to_i1",
          "torch.copy.to_vtensor", "torch.copy.to_tensor", "torch.tensor_static_info_cast",
          "torch.prim.NumToTensor.Scalar", "util.optimization_barrier", "sdy.sharding_constraint"},
         Identity,
         hand_on,
         many},
        // IREE's: their further operands are sizes.
        {{"flow.tensor.transfer", "flow.tensor.barrier", "flow.tensor.clone"}, Identity, hand_on, sized},
        {{"arith.constant", "stablehlo.constant", "mhlo.constant", "chlo.constant", "tosa.const",
          "tosa.const_shape", "torch.vtensor.literal"},
         ConstantOfShape,
         repeated_number,
         {}},
        {.types = {"torch.constant.int", "torch.constant.float", "torch.constant.bool"},
         .meaning = torch_number,
         .inputs = {},
         .family = OpFamily::Constant},
        {{"stablehlo.broadcast", "mhlo.broadcast"}, Expand, broadcast_in_front, {"data"}},
        {{"stablehlo.dot", "mhlo.dot"}, MatMul, plain_product, {"a", "b"}},
        {{"stablehlo.uniform_quantize", "mhlo.uniform_quantize"}, QuantizeLinear, move_unknowably},
        {{"stablehlo.uniform_dequantize", "mhlo.uniform_dequantize"}, DequantizeLinear, move_unknowably},
        {{"scf.if", "torch.prim.If"}, If, choose, {"condition", variadic_slot("inputs")}},
        {{"scf.for"}, Loop, count_up, {"start", "limit", "step", variadic_slot("inputs")}},
        // These give no value. A run passes over them.
        {.types = {"cf.assert", "torch.runtime.assert", "torch.overwrite.tensor.contents"},
         .meaning = [](Translation&) {},
         .inputs = many,
         .family = OpFamily::Control,
         .has_effect = true},
        {.types = {"func.call"}, .inputs = many},
    };
}

} // namespace nodeglass::mlir
