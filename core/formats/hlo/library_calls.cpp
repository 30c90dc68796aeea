// The calls of libraries that XLA's back ends put in the place of products and convolutions.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/hlo/hlo.h"
#include "core/io/json_document.h"
#include "core/meaning/xla_operators.h"

#include <algorithm>

namespace nodeglass::hlo {
namespace {

/// The results after the first are work space.
void give_with_work_space(Translation& t, Local result) {
    t.give(converted(t, result, stated_dtype(t)));
    for (size_t port = 1; port < t.output_count(); ++port)
        t.give(port, t.stand_in(stated_dtype(t, port), declared_shape(t, port)));
}

/// Its operands are two factors, then what `beta` scales, then what its epilogue needs.
void call_gemm(Translation& t) {
    if (!t.is_set("lhs_contracting_dimensions"))
        t.lack("whose backend_config does not name its axes");
    const DType dtype = stated_dtype(t);
    Local result = contracted(t, converted(t, t.in(0), dtype), converted(t, t.in(1), dtype),
                              {listed(t, {"lhs_contracting_dimensions"}), listed(t, {"rhs_contracting_dimensions"}),
                               listed(t, {"lhs_batch_dimensions"}), listed(t, {"rhs_batch_dimensions"})});
    if (t.shape(result) != stated_shape(t))
        t.lack("whose axes do not explain the shape of its result");
    const auto scaled = [&t](Local x, double factor) {
        return factor == 1 ? x : t.adapt(OpCode::Mul, {x, t.scalar_like(factor, x)});
    };
    result = scaled(result, t.real("alpha_real", 1));
    const bool adds = t.real("beta") != 0;
    if (adds)
        result = t.apply(OpCode::Add, {result, scaled(converted(t, t.in(2), dtype), t.real("beta"))});
    const std::string epilogue = t.text("epilogue");
    if ((!epilogue.empty() && epilogue != "DEFAULT") || t.input_count() != (adds ? 3 : 2) ||
        t.real("alpha_imag") != 0)
        t.withhold_values("with an epilogue or scales, which its cost leaves out");
    give_with_work_space(t, result);
}

void call_convolution(Translation& t) {
    const Local result = convolution_of(t);
    if (t.shape(result) != stated_shape(t))
        t.lack("whose window does not explain the shape of its result");
    if (t.input_count() > 2 || t.real("conv_result_scale", 1) != 1)
        t.withhold_values("with a bias, an activation or a scale, which its cost leaves out");
    give_with_work_space(t, result);
}

/// Its comparator is the usual one, by its contract.
void call_top_k(Translation& t) {
    const Locals found = t.apply_for(2, OpCode::TopK, {t.in(0), t.sizes(stated_shape(t).slice(-1))});
    t.give({found[0], converted(t, found[1], DType::Int32)});
}

/// At any depth, since releases nest the settings differently. Null if there is none. Recurses over objects, whose
/// nesting is limited.
const nlohmann::json* configured(const nlohmann::json& config, const char* key) {
    if (!config.is_object())
        return nullptr;
    if (const auto own = config.find(key); own != config.end())
        return &*own;
    for (const nlohmann::json& inner : config)
        if (const nlohmann::json* found = configured(inner, key))
            return found;
    return nullptr;
}

/// Protobuf's JSON has 64-bit integers as texts.
AttrValue configured_value(const nlohmann::json& json) {
    return setting_of_text(plain_text_of(json), nullptr);
}

} // namespace

void add_configured_attributes(std::string config, std::vector<Attr>& attributes) {
    const nlohmann::json json = parse_json_document(std::move(config)).json;
    for (const char* key :
         {"lhs_contracting_dimensions", "rhs_contracting_dimensions", "lhs_batch_dimensions",
          "rhs_batch_dimensions", "alpha_real", "alpha_imag", "beta", "epilogue", "conv_result_scale"}) {
        const nlohmann::json* found = configured(json, key);
        if (found && found->is_array())
            add_attributes({key, cat('{', join(*found, ",", plain_text_of), '}')}, attributes);
        else if (found)
            attributes.push_back({key, configured_value(*found)});
    }
    if (const nlohmann::json* count = configured(json, "known_trip_count"))
        if (const nlohmann::json* trips = configured(*count, "n"))
            attributes.push_back({"known_trip_count", configured_value(*trips)});
}

OperatorRows library_calls() {
    OperatorRows rows;
    const auto add = [&rows](std::initializer_list<const char*> targets, OpCode code, void (*meaning)(Translation&),
                             const std::vector<Slot>& inputs) {
        for (const char* target : targets)
            rows.push_back(
                {.types = {"custom-call"}, .code = code, .meaning = meaning, .inputs = inputs, .variant = target});
    };
    Slot more = variadic_slot("inputs");
    more.is_optional = true;
    add({"__cublas$gemm", "__cublas$lt$matmul", "__cublas$lt$matmul$f8"}, OpCode::MatMul, call_gemm,
        {"a", "b", more});
    add({"__cudnn$convForward", "__cudnn$convBiasActivationForward"}, OpCode::Conv, call_convolution,
        {"x", "weight", more});
    add({"TopK"}, OpCode::TopK, call_top_k, {"x"});
    add({"ConcatBitcast"}, OpCode::Concat, move_unknowably, {more});
    add({"AllocateBuffer"}, OpCode::ConstantOfShape, move_unknowably, {more});
    return rows;
}

} // namespace nodeglass::hlo
