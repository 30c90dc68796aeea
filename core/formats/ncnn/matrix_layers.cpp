// Products of matrices, embeddings, attention and recurrent cells.
#include "core/formats/ncnn/layers.h"

#include <algorithm>

namespace nodeglass::ncnn {
namespace {

using enum OpCode;

/// From this quantize_term on, weights are packed in blocks.
constexpr int64_t kFirstBlockTerm = 400;

void load_inner_product(Loading& layer) {
    const int64_t outputs = layer.integer("num_output");
    layer.tagged("weight", {outputs, layer.quotient("weight_data_size", {outputs})});
    if (layer.flag("bias_term"))
        layer.plain("bias", {outputs});
    if (layer.flag("int8_scale_term")) {
        layer.plain("weight_scales", {outputs});
        layer.plain("input_scale", {1});
    }
}

void inner_product(Translation& t) {
    const Local x = as_int8_sees(t, t.in(0), t.maybe(4));
    const Dims shape = t.shape(x);
    const Expr inputs = t.shape(t.in(1))[1];
    const bool has_rows = shape.rank() == 2 && (shape[1] == inputs || !shape[1].number());
    Local rows = x;
    if (!has_rows)
        rows = shape.rank() == 1 ? unsqueezed(t, x, {0}) : t.apply(Flatten, {x}, {{"axis", 0}});
    const Local result = activated(t, t.apply(Gemm, {rows, weight_at(t, 1, 3), t.maybe(2)}, {{"transB", true}}));
    t.give(has_rows ? result : squeezed(t, result, {0}));
}

void load_gemm(Loading& layer) {
    const int64_t m = layer.integer("constantM");
    const int64_t n = layer.integer("constantN");
    const int64_t k = layer.integer("constantK");
    const int64_t term = layer.integer("quantize_term");
    layer.is_unknown = term >= kFirstBlockTerm;
    if (layer.flag("constantA"))
        layer.tagged("a", layer.flag("transA") ? Sizes{k, m} : Sizes{m, k});
    if (layer.flag("constantB"))
        layer.tagged("b", layer.flag("transB") ? Sizes{n, k} : Sizes{k, n});
    const std::vector<Sizes> shapes = {{1}, {m, 1}, {m, 1}, {m, n}, {n}};
    const int64_t kind = layer.integer("constant_broadcast_type_C");
    if (layer.flag("constantC") && kind >= 0 && kind < std::ssize(shapes))
        layer.tagged("c", shapes[size_t(kind)]);
    if (term != 0 && layer.flag("constantA"))
        layer.plain("a_scales", {m});
    if (term != 0 && layer.flag("constantB"))
        layer.plain("b_scale", {1});
}

void gemm(Translation& t) {
    const auto matrix = [&t](size_t port) {
        const Local x = floats_at(t, port);
        const int64_t rank = t.fact(x).shape ? t.rank(x) : 2;
        if (rank == 1)
            return unsqueezed(t, x, {0});
        return rank == 3 ? squeezed(t, x, {1}) : x;
    };
    const Local a = matrix(0);
    const Local b = matrix(1);
    Local c = floats_at(t, 2);
    // A vector that is computed goes along the columns if it fits those.
    if (t.has(2) && !t.flag("constantC") && t.rank(c) == 1 && t.shape(c)[0] != t.shape(b)[t.flag("transB") ? 0 : 1])
        c = unsqueezed(t, c, {1});
    // ncnn applies alpha to the sum.
    Local result = t.apply(Gemm, {a, b, c},
                           {{"alpha", t.real("alpha")},
                            {"beta", t.real("alpha") * t.real("beta")},
                            {"transA", t.flag("transA")},
                            {"transB", t.flag("transB")}});
    if (t.flag("output_transpose"))
        result = permuted(t, result, {1, 0});
    t.give(t.flag("output_N1M") ? unsqueezed(t, result, {1}) : result);
    if (t.flag("quantize_term"))
        t.withhold_values("with operands that it quantises as it runs");
}

void matrix_product(Translation& t) {
    Local b = t.in(1);
    if (t.flag("transB") && t.rank(b) > 1) {
        Sizes order = axes_from(t, b);
        std::swap(order.back(), order[order.size() - 2]);
        b = permuted(t, b, order);
    }
    t.give(t.apply(MatMul, {t.in(0), b}));
}

void load_embed(Loading& layer) {
    const int64_t outputs = layer.integer("num_output");
    layer.tagged("weight", {layer.quotient("weight_data_size", {outputs}), outputs});
    if (layer.flag("bias_term"))
        layer.plain("bias", {outputs});
    if (layer.flag("int8_scale_term"))
        layer.plain("weight_scales", {1});
}

void embed(Translation& t) {
    if (!is_integral(t.dtype(t.in(0))))
        t.withhold_values("with the bits of floats as its indices");
    const Local rows =
        t.apply(Gather, {weight_at(t, 1, 3), reshaped(t, converted(t, t.in(0), DType::Int64), {-1})});
    t.give(t.has(2) ? t.apply(Add, {rows, t.in(2)}) : rows);
}

void rotary_embedding(Translation& t) {
    const Dims own = t.shape(t.in(0));
    const Dims shape = own.rank() == 2 ? Dims{1} + own : shape_of_rank(t, t.in(0), 3);
    const Expr half = floor_div(shape[2], 2);
    // A table may be larger than what is read of it.
    const auto table = [&](size_t port) {
        t.need_shape(port, {shape[1], half});
        Local x = t.in(port);
        if (t.shape(x)[-1] != half)
            x = part_of(t, x, -1, 0, half);
        if (t.shape(x).slice(0, -1).product() != shape[1])
            x = part_of(t, x, -2, 0, shape[1]);
        return reshaped(t, x, {1, shape[1], half});
    };
    const Locals operands = {reshaped(t, t.in(0), Dims{1} + shape), table(1), table(2)};
    t.give(reshaped(t, t.apply(RotaryEmbedding, operands, {{"interleaved", t.flag("interleaved")}}), own));
}

/// Of [heads, length, width] each. The mask is at port 3, and the caches, if any, at the next two.
Local attended(Translation& t, const Locals& heads, double scale) {
    Locals operands;
    for (const Local x : heads)
        operands.push_back(unsqueezed(t, x, {0}));
    Expr length = shape_of_rank(t, heads[1], 3)[1];
    Locals caches;
    for (size_t port = 4; port < 6 && t.has(port); ++port) {
        t.need_shape(port, shape_of_rank(t, heads[port - 3], 3).with(1, Expr::symbol("past")));
        caches.push_back(unsqueezed(t, t.in(port), {0}));
    }
    if (!caches.empty())
        length = length + t.shape(t.in(4))[1];
    t.need_shape(3, {shape_of_rank(t, heads[0], 3)[1], length});
    operands.push_back(t.maybe(3));
    operands.insert(operands.end(), caches.begin(), caches.end());
    const Locals results =
        t.apply_for(1 + caches.size(), Attention, operands, scale == 0 ? Arguments() : Arguments{{"scale", scale}});
    for (size_t port = 1; port < results.size(); ++port)
        t.give(port, squeezed(t, results[port], {0}));
    return squeezed(t, results[0], {0});
}

void scaled_attention(Translation& t) {
    t.give(attended(t, {t.in(0), t.in(1), t.in(2)}, t.real("scale")));
    if (t.flag("int8_scale_term"))
        t.withhold_values("with operands that it quantises as it runs");
}

void load_attention(Loading& layer) {
    const int64_t width = layer.integer("embed_dim");
    const int64_t queries = layer.quotient("weight_data_size", {width});
    const std::vector<std::pair<std::string, Sizes>> matrices = {{"q", {width, queries}},
                                                                 {"k", {width, layer.integer("kdim", width)}},
                                                                 {"v", {width, layer.integer("vdim", width)}},
                                                                 {"out", {queries, width}}};
    for (const auto& [name, shape] : matrices) {
        layer.tagged(name + "_weight", shape);
        layer.plain(name + "_bias", {shape[0]});
    }
    const int64_t term = layer.integer("quantize_term");
    layer.is_unknown = term >= kFirstBlockTerm;
    for (const auto& [name, shape] : matrices)
        if (term != 0)
            layer.plain(name + "_scales", {name == "out" ? 1 : width});
    const size_t others = (layer.flag("attn_mask") ? 1U : 0U) + (layer.flag("kv_cache") ? 2U : 0U);
    if (layer.bottom_count < others + 3)
        layer.omitted.emplace_back("v");
    if (layer.bottom_count < others + 2)
        layer.omitted.emplace_back("k");
    if (!layer.flag("attn_mask"))
        layer.omitted.emplace_back("attn_mask");
}

void multi_head_attention(Translation& t) {
    constexpr size_t kFirstWeight = 6;
    if (t.flag("kv_cache"))
        t.lack("with a cache");
    const int64_t heads = positive_attribute(t, "num_heads");
    const int64_t width = positive_attribute(t, "embed_dim");
    const auto projected = [&t](Local x, size_t matrix) {
        const size_t port = kFirstWeight + 2 * matrix;
        return t.apply(Gemm, {x, floats_at(t, port), t.in(port + 1)}, {{"transB", true}});
    };
    Locals parts;
    Local x = t.in(0);
    for (size_t port = 0; port < 3; ++port) {
        x = t.has(port) ? t.in(port) : x;
        const Dims split = {shape_of_rank(t, x, 2)[0], heads, width / heads};
        parts.push_back(permuted(t, reshaped(t, projected(x, port), split), {1, 0, 2}));
    }
    const Local mixed = permuted(t, attended(t, parts, t.real("scale")), {1, 0, 2});
    t.give(projected(reshaped(t, mixed, {shape_of_rank(t, t.in(0), 2)[0], width}), 3));
    if (t.flag("quantize_term"))
        t.withhold_values("with operands that it quantises as it runs");
}

/// The gates as the vocabulary orders them. ncnn has input, forget, output, cell; and reset, update, new.
Sizes gates_of(const OpSettings& cell) {
    if (cell.code() == LSTM)
        return {0, 2, 1, 3};
    return cell.code() == GRU ? Sizes{1, 0, 2} : Sizes{0};
}

void load_cell(Loading& layer) {
    const int64_t directions = layer.text("direction") == "bidirectional" ? 2 : 1;
    const int64_t outputs = layer.integer("num_output");
    const int64_t hidden = layer.integer("hidden_size", outputs);
    const int64_t gates = std::ssize(gates_of(layer));
    layer.tagged("weight",
                 {directions, gates * hidden, layer.quotient("weight_data_size", {directions, gates, hidden})});
    layer.tagged("bias", {directions, (gates == 1 ? 1 : 4) * hidden});
    layer.tagged("recurrence", {directions, gates * hidden, outputs});
    if (hidden != outputs)
        layer.tagged("projection", {directions, outputs, hidden});
    if (layer.flag("int8_scale_term")) {
        layer.plain("weight_scales", {directions, gates * hidden});
        layer.plain("recurrence_scales", {directions, gates * hidden});
    }
}

void cell(Translation& t) {
    const int64_t hidden = positive_attribute(t, "num_output");
    const Expr directions = t.shape(t.in(3))[0];
    const Dims shape = {shape_of_rank(t, t.in(0), 2)[0], directions * hidden};
    if (t.has(6))
        return t.give(t.opaque(DType::Float32, shape, "with a projection"));
    const auto zeros = [&](int64_t blocks) { return filled(t, {directions, blocks * hidden}, 0, DType::Float32); };
    const Sizes gates = gates_of(t);
    // A GRU has a fourth bias, for the state's share of the new gate.
    const Local bias = floats_at(t, 4);
    Locals biases = {reordered_blocks(t, part_of(t, bias, 1, 0, std::ssize(gates) * hidden), 1, gates)};
    if (t.code() == GRU)
        biases.insert(biases.end(), {zeros(2), part_of(t, bias, 1, 3 * hidden, 4 * hidden)});
    else
        biases.push_back(zeros(std::ssize(gates)));
    const auto state = [&](size_t port) {
        t.need_shape(port, {directions, hidden});
        return t.has(port) ? reshaped(t, t.in(port), {directions, 1, hidden}) : Local::None;
    };
    Arguments arguments = {{"hidden_size", hidden}, {"direction", t.text("direction")}};
    if (t.code() == GRU)
        arguments.emplace_back("linear_before_reset", 1);
    const Locals results = t.apply_for(t.code() == LSTM ? 3 : 2, t.code(),
                                       {unsqueezed(t, t.in(0), {1}), reordered_blocks(t, floats_at(t, 3), 1, gates),
                                        reordered_blocks(t, floats_at(t, 5), 1, gates),
                                        t.adapt(Concat, biases, {{"axis", 1}}), Local::None, state(1), state(2)},
                                       arguments);
    t.give(reshaped(t, results[0], shape));
    for (size_t port = 1; port < results.size(); ++port)
        t.give(port, squeezed(t, results[port], {1}));
    if (t.flag("int8_scale_term"))
        t.withhold_values("with operands that it quantises as it runs");
}

std::vector<Slot> with_optional(std::vector<Slot> slots, std::initializer_list<const char*> names) {
    for (const char* name : names)
        slots.push_back(optional_slot(name));
    return slots;
}

/// Its equation is a list of character codes. A blob has an axis even if the result has none.
void einsum(Translation& t) {
    std::string equation;
    for (const int64_t code : t.integers("equation"))
        equation += char(code);
    const Local result = t.apply(OpCode::Einsum, t.inputs(), {{"equation", equation}});
    t.give(t.rank(result) == 0 ? unsqueezed(t, result, {0}) : result);
}

} // namespace

Layers matrix_layers() {
    const Parameters recurrent = {
        whole(0, "num_output"), whole(1, "weight_data_size"),
        choice(2, "direction", {{"forward", Custom}, {"reverse", Custom}, {"bidirectional", Custom}}),
        whole(8, "int8_scale_term")};
    const std::vector<Slot> cell_slots =
        with_optional({"x"}, {"initial_h", "initial_c", "weight", "bias", "recurrence", "projection",
                              "weight_scales", "recurrence_scales"});
    return {
        {"InnerProduct", Gemm, inner_product,
         joined({whole(0, "num_output"), whole(1, "bias_term"), whole(2, "weight_data_size"),
                 whole(8, "int8_scale_term")},
                fused_activation()),
         with_optional({"x", "weight"}, {"bias", "weight_scales", "input_scale"}), load_inner_product},
        {"Gemm",
         Gemm,
         gemm,
         {real(0, "alpha", 1), real(1, "beta", 1), whole(2, "transA"), whole(3, "transB"), whole(4, "constantA"),
          whole(5, "constantB"), whole(6, "constantC"), whole(7, "constantM"), whole(8, "constantN"),
          whole(9, "constantK"), whole(10, "constant_broadcast_type_C"), whole(11, "output_N1M"),
          whole(12, "output_elempack"), whole(13, "output_elemtype"), whole(14, "output_transpose"),
          whole(18, "quantize_term"), whole(20, "constant_TILE_M"), whole(21, "constant_TILE_N"),
          whole(22, "constant_TILE_K")},
         with_optional({"a", "b"}, {"c", "a_scales", "b_scale"}),
         load_gemm},
        {"Einsum", OpCode::Einsum, einsum, {wholes(0, "equation")}, {variadic_slot("inputs")}},
        {"MatMul", MatMul, matrix_product, {whole(0, "transB")}, {"a", "b"}},
        {"Embed",
         Gather,
         embed,
         {whole(0, "num_output"), whole(1, "input_dim"), whole(2, "bias_term"), whole(3, "weight_data_size"),
          whole(18, "int8_scale_term")},
         with_optional({"indices", "weight"}, {"bias", "weight_scales"}),
         load_embed},
        {"RotaryEmbed",
         RotaryEmbedding,
         rotary_embedding,
         {whole(0, "interleaved")},
         {"x", "cos_cache", "sin_cache"}},
        {"SDPA",
         Attention,
         scaled_attention,
         {whole(5, "attn_mask"), real(6, "scale", 0), whole(7, "kv_cache"), whole(18, "int8_scale_term")},
         with_optional({"q", "k", "v"}, {"attn_mask", "past_key", "past_value"}),
         [](Loading& layer) {
             if (!layer.flag("attn_mask"))
                 layer.omitted = {"attn_mask"};
         }},
        {"MultiHeadAttention",
         Attention,
         multi_head_attention,
         {whole(0, "embed_dim"), whole(1, "num_heads", 1), whole(2, "weight_data_size"), whole(3, "kdim", {}),
          whole(4, "vdim", {}), whole(5, "attn_mask"), real(6, "scale", {}), whole(7, "kv_cache"),
          whole(18, "quantize_term")},
         with_optional({"q"}, {"k", "v", "attn_mask", "past_key", "past_value", "q_weight", "q_bias", "k_weight",
                               "k_bias", "v_weight", "v_bias", "out_weight", "out_bias", "q_scales", "k_scales",
                               "v_scales", "out_scales"}),
         load_attention},
        {"LSTM", LSTM, cell, joined(recurrent, {whole(3, "hidden_size", {})}), cell_slots, load_cell},
        {"GRU", GRU, cell, recurrent, cell_slots, load_cell},
        {"RNN", RNN, cell, recurrent, cell_slots, load_cell},
    };
}

} // namespace nodeglass::ncnn
