// MLIR's attributes, aliases and locations.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/mlir/syntax.h"
#include "core/tensor/array.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace nodeglass::mlir {
namespace {

using Kind = Term::Kind;

constexpr int kMostAliasSteps = 32;

/// A float that is not finite is written as its bits.
AttrItem number_of(std::string_view text, std::string_view type) {
    const char* end = text.data() + text.size();
    if (uint64_t bits = 0; text.starts_with("0x") && std::from_chars(text.data() + 2, end, bits, 16).ptr == end) {
        if (type == "f32" || type == "bf16")
            return double(std::bit_cast<float>(uint32_t(type == "f32" ? bits : bits << 16)));
        if (type == "f16" && (bits & 0x7fff) == 0x7c00)
            return bits == 0x7c00 ? HUGE_VAL : -HUGE_VAL;
        if (type == "f64")
            return std::bit_cast<double>(bits);
        return type.starts_with('f') ? AttrItem(std::string(text)) : AttrItem(int64_t(bits));
    }
    if (const std::optional<int64_t> whole = integer_of_text(text))
        return *whole;
    if (double real = 0; std::from_chars(text.data(), end, real).ptr == end)
        return real;
    return std::string(text);
}

bool is_name(std::string_view text) {
    return !text.empty() && std::ranges::all_of(lowercase(text), [](char c) {
        return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_';
    });
}

/// A value in a list is absent: it is one of the operands.
AttrItem item_of(Terms value, Document& document) {
    value = document.resolved(value);
    const Term& first = term_at(value, 0);
    if (first.is(Kind::Number))
        return number_of(first.text, term_at(value, 2).text);
    if (first.is(Kind::Value))
        return {};
    if (first.is("true") || first.is("false"))
        return int64_t(first.is("true"));
    if (value.size() == 1 && (first.is(Kind::String) || first.is(Kind::Symbol)))
        return unquoted(first.text);
    // An enumerator: #stablehlo<precision DEFAULT>, #linalg.iterator_type<parallel>.
    const std::string_view inner = first.text.starts_with('#') ? within_angles(first.text) : "";
    const size_t space = inner.find(' ');
    if (const std::string_view last = inner.substr(space + 1);
        is_name(last) && !is_digit(last[0]) && is_name(inner.substr(0, space)))
        return std::string(last);
    return std::string(text_of(value));
}

AttrList list_of(Terms items, bool is_flat, Document& document) {
    AttrList list;
    for (const Terms entry : between_commas(items)) {
        if (!is_flat || !entry[0].is(Kind::Square)) {
            list.push_back(item_of(entry, document));
            continue;
        }
        for (const Terms inner : between_commas(entry[0].items))
            list.push_back(item_of(inner, document));
    }
    return list;
}

/// The labels of one tensor, from "input_batch_dimension = 0, ..., input_spatial_dimensions = [2, 3]".
std::string raw_labels_of(Terms terms, std::initializer_list<std::pair<const char*, char>> fields) {
    std::map<int64_t, char> labels;
    for (size_t at = 0; at + 2 < terms.size(); ++at) {
        for (auto [name, label] : fields) {
            if (!terms[at].is(name))
                continue;
            const Terms value =
                terms[at + 2].is(Kind::Square) ? Terms(terms[at + 2].items) : terms.subspan(at + 2, 1);
            for (const Terms axis : between_commas(value))
                labels[integer_of_text(axis[0].text).value_or(-1)] = label++;
        }
    }
    std::string text;
    for (const auto& [axis, label] : labels)
        text += axis == std::ssize(text) ? label : '?';
    return text;
}

/// From [b, 0, f]x[0, i, o]->[b, 0, f], or from the raw form of that, to HLO's "b0f_0io->b0f".
std::string dimension_labels_of(std::string_view text) {
    if (trimmed(text).starts_with("raw")) {
        const std::vector<Term> terms = read_terms(text).terms;
        return cat(raw_labels_of(terms, {{"input_batch_dimension", 'b'},
                                         {"input_feature_dimension", 'f'},
                                         {"input_spatial_dimensions", '0'}}),
                   '_',
                   raw_labels_of(terms, {{"kernel_output_feature_dimension", 'o'},
                                         {"kernel_input_feature_dimension", 'i'},
                                         {"kernel_spatial_dimensions", '0'}}),
                   "->",
                   raw_labels_of(terms, {{"output_batch_dimension", 'b'},
                                         {"output_feature_dimension", 'f'},
                                         {"output_spatial_dimensions", '0'}}));
    }
    std::string labels(text);
    std::erase_if(labels, [](char c) { return std::string_view("[], \t\r\n").find(c) != std::string_view::npos; });
    std::ranges::replace(labels, 'x', '_');
    return labels;
}

/// Older dialects write lists of sizes as small tensors.
std::optional<AttrList> small_integers(const Literal& literal, Document& document) {
    constexpr uint64_t kMostEntries = 64;
    const Tensor tensor = tensor_of({}, literal.text, type_of(literal.type, document), document);
    if (!tensor.available() || !is_integral(tensor.dtype()) || tensor.element_count() > kMostEntries)
        return std::nullopt;
    try {
        const Sizes numbers = Array(tensor).integers;
        return AttrList(numbers.begin(), numbers.end());
    } catch (const FileError& error) {
        throw InvalidArgumentError(error.what());
    }
}

bool holds_elements(const Statement& statement, std::string_view name, const Term& value) {
    if (name != "value" && name != "values" && name != "initial_value")
        return false;
    const bool is_number = value.is(Kind::Number) || value.is("true") || value.is("false");
    return is_literal(value) || (is_number && (statement.name.ends_with("constant") || statement.is_global()));
}

/// The dimension numbers of StableHLO and MHLO.
bool is_structure(std::string_view text) {
    const std::string_view head = text.substr(0, text.find('<'));
    return text.starts_with('#') &&
           (head.ends_with("hlo.dot") || head.ends_with("hlo.gather") || head.ends_with("hlo.scatter"));
}

void add_plain_attribute(Statement& statement, const std::string& name, Terms value, Document& document) {
    const Term& first = term_at(value, 0);
    const auto add = [&statement](std::string own_name, AttrValue own) {
        statement.attributes.push_back({std::move(own_name), std::move(own)});
    };
    if (value.empty() || first.is("true") || first.is("false"))
        return add(name, !first.is("false"));
    if (is_literal(first)) {
        Literal literal{name, first.text, term_at(value, 2).text};
        if (std::optional<AttrList> list = small_integers(literal, document))
            return add(name, std::move(*list));
        return statement.literals.push_back(std::move(literal));
    }
    if (name == "dim_numbers" ||
        (first.text.starts_with('#') && first.text.find("hlo.conv<") < first.text.find('<')))
        return add("dim_labels",
                   dimension_labels_of(first.is(Kind::Word) ? within_angles(first.text) : text_of(value)));
    if (value.size() == 3 && value[1].is("x") && name.ends_with("_dims")) {
        const std::string_view role = std::string_view(name).substr(0, name.rfind('_'));
        add(cat("lhs_", role, "_dimensions"), list_of(value[0].items, false, document));
        return add(cat("rhs_", role, "_dimensions"), list_of(value[2].items, false, document));
    }
    if (first.is(Kind::Square))
        return add(name, list_of(first.items, name == "pad" || name == "padding", document));
    if (first.text.starts_with("array<")) {
        const std::vector<Term> terms = read_terms(within_angles(first.text)).terms;
        return add(name, list_of(Terms(terms).subspan(std::min<size_t>(2, terms.size())), false, document));
    }
    if (statement.name == "torch.constant.float" && first.is(Kind::Number))
        return add(name, std::visit([](auto item) { return AttrValue(item); }, number_of(first.text, "f64")));
    add(name, std::visit([](auto item) { return AttrValue(std::move(item)); }, item_of(value, document)));
}

// Recurses over brackets and aliases, for a limited number of steps.
void search_location(Terms terms, const Document& document, int& steps, Origin& origin) {
    for (size_t at = 0; at < terms.size() && --steps > 0; ++at) {
        const Term& term = terms[at];
        if (!term.is(Kind::String)) {
            const auto alias = term.is(Kind::Word) ? document.aliases.find(term.text) : document.aliases.end();
            search_location(alias == document.aliases.end() ? Terms(term.items) : alias->second, document, steps,
                            origin);
            continue;
        }
        constexpr size_t kLongestName = 2000;
        const std::string text = term.text.size() > kLongestName ? "" : unquoted(term.text);
        if (!term_at(terms, at + 1).is(":")) {
            if (origin.name.empty() ||
                (origin.name.find('/') == std::string::npos && text.find('/') != std::string::npos))
                origin.name = text;
        } else if (origin.line.empty()) {
            origin.line = cat(text.substr(text.rfind('/') + 1), ':', term_at(terms, at + 2).text);
        }
    }
}

} // namespace

void Document::note(const char* place, std::string_view fault) {
    constexpr size_t kMostFaults = 100;
    if (faults.size() == kMostFaults)
        return;
    const std::string_view before(text->data(), place);
    const auto line = std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r')) + 1;
    faults.push_back(cat("line ", line, ": ", fault));
}

void Document::spend(size_t bytes) {
    if ((budget -= int64_t(bytes)) < 0)
        throw FileError("aliases and counts of results unfold to more than the limit of 1 GiB");
}

Terms Document::resolved(Terms terms) {
    for (int step = 0; step < kMostAliasSteps && terms.size() == 1 && terms[0].is(Kind::Word); ++step) {
        const auto found = aliases.find(terms[0].text);
        if (found == aliases.end())
            break;
        terms = found->second;
        spend(text_of(terms).size());
    }
    return terms;
}

bool is_literal(const Term& term) {
    const std::string_view head = term.text.substr(0, term.is(Kind::Word) ? term.text.find('<') : 0);
    return head.size() < term.text.size() && (head == "dense" || head == "dense_resource" || head == "sparse" ||
                                              head == "opaque" || head.ends_with(".parameter.named"));
}

void add_attribute(Statement& statement, const std::string& name, Terms value, Document& document) {
    value = document.resolved(value);
    const Term& first = term_at(value, 0);
    const bool is_window = name == "window" && first.is(Kind::Brace);
    if (holds_elements(statement, name, first))
        return statement.literals.push_back({name, first.text, term_at(value, 2).text});
    if (!is_window && !is_structure(first.text))
        return add_plain_attribute(statement, name, value, document);
    const std::vector<Term> inner = is_window ? std::vector<Term>() : read_terms(within_angles(first.text)).terms;
    for (const Terms field : between_commas(is_window ? first.items : inner))
        if (term_at(field, 1).is("="))
            add_plain_attribute(statement, std::string(field[0].text), field.subspan(2), document);
}

void add_dictionary(Statement& statement, Terms entries, Document& document) {
    for (const Terms entry : between_commas(entries))
        add_attribute(statement, unquoted(entry[0].text), entry.subspan(std::min<size_t>(2, entry.size())),
                      document);
}

Origin origin_of(Terms location, const Document& document) {
    int steps = 100;
    Origin origin;
    search_location(location, document, steps, origin);
    return origin;
}

} // namespace nodeglass::mlir
