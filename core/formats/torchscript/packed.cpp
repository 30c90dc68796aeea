// The operators of quantised and mobile models, which take a layer's weights and settings packed in one object.
// Unpacked, they have the arguments of the plain operator.
#include "core/base/text.h"
#include "core/formats/torchscript/calls.h"

#include <algorithm>

namespace nodeglass::torchscript {
namespace {

using Kind = Term::Kind;
using Keywords = std::vector<std::pair<std::string, Term>>;
using ArgumentNames = std::vector<const char*>;

/// What its pickle holds, or the arguments that it was packed from. Null for any other term.
const Terms* state_of(const Machine& machine, const Term& packed) {
    if (packed.kind != Kind::Object || !packed.object->fields.contains("state"))
        return nullptr;
    return machine.items_of(machine.at(packed.object->fields.at("state")));
}

/// Empty if there are fewer terms than names.
std::optional<Keywords> named(const ArgumentNames& names, const Terms& terms, size_t first = 0) {
    if (terms.size() < first + names.size())
        return std::nullopt;
    Keywords keywords;
    for (const char* name : names)
        keywords.emplace_back(name, terms[first + keywords.size()]);
    return keywords;
}

/// Of a list, or of a small tensor of the archive.
Sizes whole_numbers_of(const Machine& machine, const Term& term) {
    Sizes numbers;
    if (const Terms* items = machine.items_of(term)) {
        for (const Term& item : *items)
            numbers.push_back(item.integer);
    } else if (term.kind == Kind::Tensor) {
        const auto fact = machine.facts.find(machine.at(term.cell).text);
        if (const ArrayPtr array =
                fact == machine.facts.end() || !fact->second ? nullptr : fact->second->concrete())
            numbers = array->integers;
    }
    return numbers;
}

/// A pickled quantised convolution is ("2", [settings, weight], [bias]) or (3, settings, [None, weight, bias]). The
/// settings are the number of axes, four lists of that length, the groups and a flag.
std::optional<Keywords> pickled_convolution(Machine& machine, const Terms& state) {
    const Terms* second = machine.items_of(state[1]);
    const Terms* third = machine.items_of(state[2]);
    if (!second || !third)
        return std::nullopt;
    const bool is_second_form = state[0] == Term::of_text("2") && second->size() == 2 && third->size() == 1;
    if (!is_second_form && (state[0] != Term::of_int(3) || third->size() != 3))
        return std::nullopt;
    const Sizes settings = whole_numbers_of(machine, is_second_form ? second->front() : state[1]);
    if (settings.empty() || settings[0] < 1 || settings[0] > 3 || std::ssize(settings) != 4 * settings[0] + 3)
        return std::nullopt;
    Keywords keywords = {{"weight", is_second_form ? (*second)[1] : (*third)[1]}, {"bias", third->back()}};
    size_t at = 1;
    for (const char* name : {"stride", "padding", "dilation", "output_padding"}) {
        Terms list;
        while (std::ssize(list) < settings[0])
            list.push_back(Term::of_int(settings[at++]));
        keywords.emplace_back(name, machine.list(std::move(list)));
    }
    keywords.emplace_back("groups", Term::of_int(settings[at]));
    return keywords;
}

std::optional<Keywords> packed_arguments(Machine& machine, const std::string& type, const Term& packed) {
    const Terms* state = state_of(machine, packed);
    if (!state)
        return std::nullopt;
    ArgumentNames names = {"weight", "bias"};
    if (type.find("conv") != std::string::npos) {
        if (state->size() == 3)
            return pickled_convolution(machine, *state);
        names.insert(names.end(), {"stride", "padding", "dilation", "groups"});
        if (type.find("transpose") != std::string::npos)
            names.insert(names.begin() + 4, "output_padding");
    }
    if (type.starts_with("prepacked."))
        names.insert(names.end(), {"output_min", "output_max"});
    return named(names, *state);
}

std::optional<Call> unpacked_layer(Machine& machine, const Call& call) {
    std::optional<Keywords> keywords =
        call.arguments.size() < 2 ? std::nullopt : packed_arguments(machine, call.type, call.arguments[1]);
    if (!keywords)
        return std::nullopt;
    if (const std::optional<Keywords> scales = named({"scale", "zero_point"}, call.arguments, 2))
        keywords->insert(keywords->end(), scales->begin(), scales->end());
    return Call{call.type, {call.arguments[0]}, std::move(*keywords)};
}

/// The last entry of a cell's state has its two packed products.
std::optional<Call> unpacked_recurrence(Machine& machine, const Call& call) {
    const std::optional<Keywords> settings =
        named({"has_biases", "num_layers", "dropout", "train", "bidirectional", "batch_first"}, call.arguments, 3);
    const Terms* cells = settings ? machine.items_of(call.arguments[2]) : nullptr;
    if (!cells)
        return std::nullopt;
    machine.spend(cells->size());
    Terms parameters;
    for (const Term& cell : *cells) {
        const Terms* state = state_of(machine, cell);
        const Terms* products = state && !state->empty() ? machine.items_of(state->back()) : nullptr;
        if (!products || products->size() != 2)
            return std::nullopt;
        for (size_t part = 0; part < (call.arguments[3].integer != 0 ? 2 : 1); ++part) {
            for (const Term& product : *products) {
                const Terms* weights = state_of(machine, product);
                if (!weights || weights->size() != 2)
                    return std::nullopt;
                parameters.push_back((*weights)[part]);
            }
        }
    }
    Keywords keywords = {{"hx", call.arguments[1]}, {"params", machine.list(std::move(parameters))}};
    keywords.insert(keywords.end(), settings->begin(), settings->end());
    return Call{call.type, {call.arguments[0]}, std::move(keywords), call.result_count};
}

/// The dtypes of quantised tensors have numbers of their own.
std::optional<Call> with_plain_dtype(const Call& call) {
    constexpr int64_t kQuantizedInt8 = 12;
    constexpr int64_t kQuantizedUInt8 = 13;
    constexpr int64_t kUInt8 = 0;
    constexpr int64_t kInt8 = 1;
    std::optional<Keywords> keywords = named({"scale", "zero_point", "dtype"}, call.arguments, 1);
    if (!keywords)
        return std::nullopt;
    Term& dtype = keywords->back().second;
    if (dtype != Term::of_int(kQuantizedInt8) && dtype != Term::of_int(kQuantizedUInt8))
        return std::nullopt;
    dtype.integer = dtype.integer == kQuantizedInt8 ? kInt8 : kUInt8;
    return Call{call.type, {call.arguments[0]}, std::move(*keywords)};
}

} // namespace

std::optional<Term> call_packed(Machine& machine, const Call& call) {
    const std::string& type = call.type;
    const bool is_of_library = type.starts_with("quantized.") || type.starts_with("prepacked.");
    const bool is_layer =
        is_of_library && (type.find(".conv") != std::string::npos || type.find(".linear") != std::string::npos);
    if (is_layer && type.find("_prepack") != std::string::npos && call.keywords.empty()) {
        Term packed = machine.object({type});
        packed.object->fields["state"] = machine.new_cell(machine.tuple(call.arguments));
        return packed;
    }
    std::optional<Call> plain;
    if (is_layer && type.find("_unpack") == std::string::npos)
        plain = unpacked_layer(machine, call);
    else if (type == "quantized_lstm" || type == "quantized_gru")
        plain = unpacked_recurrence(machine, call);
    else if (type == "quantize_per_tensor")
        plain = with_plain_dtype(call);
    return plain ? std::optional(call_operator(machine, *plain)) : std::nullopt;
}

} // namespace nodeglass::torchscript
