// Dense layers and embeddings, and the layers that merge, reshape, or only act in training.
#include "core/base/text.h"
#include "core/formats/keras/meanings.h"

#include <algorithm>

namespace nodeglass::keras {
namespace {

using enum OpCode;

void dense(Translation& t) {
    const Local x = real_input(t);
    const Expr units = positive_attribute(t, "units");
    const std::optional<Dims> shape = t.fact(x).shape;
    const Local w = weight(t, 1, {shape ? (*shape)[-1] : Expr(), units}, x);
    if (shape && shape->size() == 2)
        t.give(activated(t, t.apply(Gemm, {x, w, weight(t, 2, {units}, x)})));
    else
        t.give(activated(t, biased(t, t.apply(MatMul, {x, w}), 2, {units})));
}

/// The size of each letter of a term. An ellipsis at one end stands for the axes that are left over.
void note_letters(std::string_view term, const Dims& shape, std::map<char, Expr>& sizes) {
    const bool is_from_end = term.starts_with("...");
    term = term.substr(is_from_end ? 3 : 0);
    term = term.substr(0, term.find('.'));
    for (int64_t at = 0; at < std::ssize(term); ++at)
        sizes.try_emplace(term[size_t(at)], shape[is_from_end ? at - std::ssize(term) : at]);
}

void einsum_dense(Translation& t) {
    std::string equation = t.text("equation");
    std::erase(equation, ' ');
    const size_t comma = equation.find(',');
    const size_t arrow = equation.find("->");
    if (comma == std::string::npos || arrow == std::string::npos || arrow < comma || equation.ends_with('.'))
        t.lack("with the equation " + quote(equation));
    const Local x = real_input(t);
    const std::string result = equation.substr(arrow + 2);
    const Attr* setting = t.node().find_attribute("output_shape");
    const auto* listed = setting ? std::get_if<AttrList>(&setting->value) : nullptr;
    Dims given = {Expr()};
    for (const AttrItem& size : listed ? *listed : AttrList{t.integer("output_shape")})
        given.push_back(std::holds_alternative<int64_t>(size) ? Expr(std::get<int64_t>(size)) : Expr());
    std::map<char, Expr> sizes;
    note_letters(equation.substr(0, comma), t.shape(x), sizes);
    note_letters(result, given, sizes);

    Dims kernel;
    for (const char letter : equation.substr(comma + 1, arrow - comma - 1))
        kernel.push_back(sizes[letter]);
    const Local y = t.apply(Einsum, {x, weight(t, 1, kernel, x)}, {{"equation", equation}});
    // The bias has the axes from the first of its own on.
    const std::string own = t.text("bias_axes");
    Dims bias;
    for (const char letter : result.substr(std::min(result.find_first_of(own), result.size())))
        bias.push_back(own.find(letter) == std::string::npos ? Expr(1) : sizes[letter]);
    t.give(activated(t, biased(t, y, 2, bias)));
}

void embedding(Translation& t) {
    const Local indices = is_integral(t.dtype(t.in(0))) && bit_width(t.dtype(t.in(0))) >= 32
                              ? t.in(0)
                              : converted(t, t.in(0), DType::Int64);
    const Dims shape = {positive_attribute(t, "input_dim"), positive_attribute(t, "output_dim")};
    t.give(t.apply(Gather, {weight(t, 1, shape, t.in(1)), indices}));
}

/// Operands of a lower rank get axes after the batch, where NumPy would put them before it.
Locals aligned_inputs(Translation& t) {
    Locals operands = t.inputs();
    if (operands.empty())
        t.fail("has no operands");
    int64_t rank = 0;
    for (const Local operand : operands)
        rank = std::max(rank, t.rank(operand));
    for (Local& operand : operands)
        while (t.rank(operand) < rank)
            operand = unsqueezed(t, operand, {1});
    return operands;
}

void merge(Translation& t) {
    const OpCode code = t.code();
    const Locals operands = aligned_inputs(t);
    if (code == Mean)
        return t.give(t.apply(Mean, operands));
    Local y = operands[0];
    for (size_t at = 1; at < operands.size(); ++at)
        y = t.apply(code, {y, operands[at]});
    t.give(y);
}

void concatenate(Translation& t) {
    t.give(t.apply(Concat, t.inputs(), {{"axis", whole_number(t, "axis")}}));
}

void dot(Translation& t) {
    const Sizes axes = whole_numbers(t, "axes");
    if (axes.empty())
        t.fail("has no axes");
    Local a = t.in(0);
    Local b = t.in(1);
    const Contraction pairs{{t.axis(a, axes.front())}, {t.axis(b, axes.back())}, {0}, {0}};
    if (t.flag("normalize")) {
        a = unit_length(t, a, pairs.summed_of_a);
        b = unit_length(t, b, pairs.summed_of_b);
    }
    const Local y = contracted(t, a, b, pairs);
    t.give(t.rank(y) == 1 ? unsqueezed(t, y, {1}) : y);
}

void reshape_layer(Translation& t) {
    const Dims shape = t.shape(t.in(0));
    Dims target;
    Expr known = 1;
    for (const int64_t size : whole_numbers(t, "target_shape")) {
        target.push_back(size);
        known = known * (size < 0 ? 1 : size);
    }
    if (const std::optional<int64_t> count = shape.slice(1).product().number();
        count && std::ranges::count(target, Expr(-1)) == 0 && known != Expr(*count))
        t.fail(cat("cannot reshape ", shape.slice(1).text(), " to ", target.text()));
    t.give(t.apply(Reshape, {t.in(0), t.sizes(Dims{0} + target)}));
}

/// With channels first it moves them last, so that the weights after it suit both layouts.
void flatten_layer(Translation& t) {
    const Local x = t.text("data_format") == "channels_first" ? channels_last(t, t.in(0)) : t.in(0);
    t.give(t.apply(Flatten, {x}, {{"axis", 1}}));
}

void permute(Translation& t) {
    Sizes order = whole_numbers(t, "dims");
    order.insert(order.begin(), 0);
    t.give(t.apply(Transpose, {t.in(0)}, {{"perm", order}}));
}

void repeat_vector(Translation& t) {
    t.give(t.apply(Tile, {unsqueezed(t, t.in(0), {1}), t.sizes(Sizes{1, positive_attribute(t, "n"), 1})}));
}

void pass_on(Translation& t) {
    t.give(t.apply(Identity, {t.in(0)}));
}

void augmentation(Translation& t) {
    t.give(t.apply(Identity, {real_input(t)}));
}

/// A step whose features all have the mask's value becomes zeros.
void masking(Translation& t) {
    const Local x = t.in(0);
    const Local differs = converted(t, not_equal(t, x, t.scalar_like(t.real("mask_value"), x)), t.dtype(x));
    t.give(t.apply(Mul, {x, reduced(t, ReduceMax, differs, {-1}, true)}));
}

/// Each text or number becomes the number of its class, by a table that is not read.
void classify(Translation& t) {
    if (t.is_set("output_mode") && t.text("output_mode") != "int")
        t.lack("with the output_mode " + quote(t.text("output_mode")));
    if (t.flag("invert") || t.flag("ragged") || t.flag("sparse"))
        t.lack("that is inverted, ragged or sparse");
    if (t.op().type != "TextVectorization")
        return t.give(t.opaque(DType::Int64, t.fact(t.in(0)).shape));
    if (t.text("split").empty() || t.rank(t.in(0)) == 0)
        t.lack("that does not split a batch of texts");
    const bool is_padded = t.integer("output_sequence_length") > 0;
    const Expr tokens = is_padded ? Expr(t.integer("output_sequence_length")) : t.invent("tokens", 0, Expr());
    t.give(t.opaque(DType::Int64, Dims{t.shape(t.in(0))[0], tokens}));
}

} // namespace

OperatorRows core_layers() {
    const std::vector<Slot> weights = {"x", "weight", optional_slot("bias")};
    const std::vector<Slot> many = {variadic_slot("inputs")};
    const std::vector<AttrSchema> axis = {int_attribute("axis", -1)};
    return {
        {{"Dense"}, Gemm, dense, weights, {int_attribute("units"), enum_attribute("activation")}},
        {{"EinsumDense"},
         Einsum,
         einsum_dense,
         weights,
         {string_attribute("equation"), enum_attribute("activation")}},
        {{"Embedding"}, Gather, embedding, {"indices", "weight"}},
        {{"Add"}, Add, merge, many},
        {{"Subtract"}, Sub, merge, many},
        {{"Multiply"}, Mul, merge, many},
        {{"Average"}, Mean, merge, many},
        {{"Maximum"}, Max, merge, many},
        {{"Minimum"}, Min, merge, many},
        {{"Concatenate", "concatenate", "tf.concat"}, Concat, concatenate, many, axis},
        {{"Dot"}, MatMul, dot, {"a", "b"}},
        {.types = {"Merge"}, .inputs = many},
        {.types = {"Merge"}, .code = Add, .meaning = merge, .inputs = many, .variant = "sum"},
        {.types = {"Merge"}, .code = Mul, .meaning = merge, .inputs = many, .variant = "mul"},
        {.types = {"Merge"}, .code = Mean, .meaning = merge, .inputs = many, .variant = "ave"},
        {.types = {"Merge"}, .code = Max, .meaning = merge, .inputs = many, .variant = "max"},
        {.types = {"Merge"},
         .code = Concat,
         .meaning = concatenate,
         .inputs = many,
         .attributes = axis,
         .variant = "concat"},
        {{"Reshape"}, Reshape, reshape_layer},
        {{"Flatten"}, Flatten, flatten_layer},
        {{"Permute"}, Transpose, permute},
        {{"RepeatVector"}, Tile, repeat_vector},
        {{"Identity", "ActivityRegularization", "stop_gradient", "tf.identity", "tf.stop_gradient"},
         Identity,
         pass_on},
        {{"Dropout", "SpatialDropout1D", "SpatialDropout2D", "SpatialDropout3D", "AlphaDropout", "GaussianDropout",
          "GaussianNoise"},
         Dropout,
         pass_on},
        {{"RandomFlip", "RandomRotation", "RandomZoom", "RandomTranslation", "RandomContrast", "RandomBrightness",
          "RandomShear", "RandomHue", "RandomSaturation", "RandomSharpness", "RandomGrayscale", "RandomInvert",
          "RandomPosterization", "RandomColorJitter", "RandomColorDegeneration", "RandomErasing",
          "RandomGaussianBlur", "RandomPerspective", "RandomElasticTransform"},
         Identity,
         augmentation},
        {.types = {"TextVectorization", "StringLookup", "IntegerLookup", "Hashing", "Discretization"},
         .meaning = classify,
         .family = OpFamily::Data},
        {.types = {"Masking"}, .meaning = masking, .family = OpFamily::Data},
    };
}

} // namespace nodeglass::keras
