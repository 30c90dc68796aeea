// From terms to operations. Each dialect has a syntax of its own, but all use the same signs: a value that is read,
// a name with "=", types after a colon or an arrow, and regions in braces. So one reader serves all of them.
#include "core/base/text.h"
#include "core/codec/text_model.h"
#include "core/formats/mlir/syntax.h"

#include <algorithm>

namespace nodeglass::mlir {
namespace {

using Kind = Term::Kind;
using Types = std::vector<std::string_view>;

bool is_among(std::string_view text, std::initializer_list<std::string_view> texts) {
    return std::ranges::count(texts, text) > 0;
}

/// The first of several results goes by their common name.
std::string value_name(std::string_view text) {
    return std::string(text.substr(1, text.size() - (text.ends_with("#0") ? 3 : 1)));
}

bool names_operation(Terms terms, size_t at) {
    const Term& term = term_at(terms, at);
    if (term.is(Kind::String))
        return term_at(terms, at + 1).is(Kind::Round);
    return term.is(Kind::Word) && term.text.find_first_of("<#!") == std::string_view::npos &&
           (term.text.find('.') != std::string_view::npos ||
            is_among(term.text, {"return", "call", "call_indirect", "constant", "module", "func"}));
}

/// Past the values that start here, with their counts and commas.
size_t past_results(Terms terms, size_t at) {
    while (term_at(terms, at).is(Kind::Value)) {
        at += term_at(terms, at + 1).is(":") && term_at(terms, at + 2).is(Kind::Number) ? 3 : 1;
        if (!term_at(terms, at).is(","))
            break;
        ++at;
    }
    return at;
}

/// How many terms the label of a block has, if one starts here.
size_t label_length(Terms terms, size_t at) {
    if (!terms[at].is(Kind::Label) || (at > 0 && !terms[at].starts_line))
        return 0;
    const size_t colon = term_at(terms, at + 1).is(Kind::Round) ? 2 : 1;
    return term_at(terms, at + colon).is(":") ? colon + 1 : 0;
}

bool defines_alias(Terms terms, size_t at) {
    const Term& term = terms[at];
    return (term.text.starts_with('#') || term.text.starts_with('!')) && term_at(terms, at + 1).is("=") &&
           (at == 0 || term.starts_line);
}

bool starts_statement(Terms terms, size_t at) {
    const Term& term = terms[at];
    const Term& before = terms[at - 1];
    if (before.is(Kind::Mark) && is_among(before.text, {",", "=", ":", "->"}))
        return false;
    if (term.is(Kind::Value)) {
        const size_t sign = past_results(terms, at);
        return term_at(terms, sign).is("=") && names_operation(terms, sign + 1);
    }
    if (label_length(terms, at) > 0 || defines_alias(terms, at) || term.text.starts_with("{-#"))
        return true;
    if (!names_operation(terms, at) || before.is("applies"))
        return false;
    return term.starts_line || before.is(Kind::Brace) || is_terminator(unquoted(term.text));
}

bool is_dictionary(const Term& braces) {
    const Terms items = braces.items;
    if (items.empty())
        return true;
    if (!items[0].is(Kind::Word) && !items[0].is(Kind::String))
        return false;
    return items.size() == 1 ? !is_terminator(items[0].text) : items[1].is("=") || items[1].is(",");
}

/// IREE gives the open sizes of a type after it: tensor<?xf32>{%size}
bool lists_sizes(const Term& braces) {
    const auto is_of_list = [](const Term& item) { return item.is(Kind::Value) || item.is(","); };
    return !braces.items.empty() && std::ranges::all_of(braces.items, is_of_list);
}

/// "%x: tensor<2xf32> {attributes} loc(...)", or only the names.
std::vector<Definition> arguments_in(const Term& list) {
    std::vector<Definition> arguments;
    for (const Terms entry : between_commas(list.items)) {
        if (!entry[0].is(Kind::Value))
            continue;
        Definition& argument =
            arguments.emplace_back(Definition{value_name(entry[0].text), term_at(entry, 2).text});
        if (entry.size() > 2 && entry[entry.size() - 2].is("loc"))
            argument.location = entry.back().items;
    }
    return arguments;
}

/// What the generic form calls the attributes that a custom syntax gives without their names.
std::string positional_name(const std::string& operation, size_t place) {
    static const std::vector<std::pair<std::string_view, std::vector<const char*>>> names = {
        {"hlo.compare", {"comparison_direction", "compare_type"}},
        {"hlo.composite", {"name"}},
        {"hlo.get_tuple_element", {"index"}},
        {"arith.cmpi", {"predicate"}},
        {"arith.cmpf", {"predicate"}},
        {"cf.assert", {"msg"}},
        {"linalg.index", {"dim"}},
        {"tensor.expand_shape", {"reassociation"}},
        {"tensor.collapse_shape", {"reassociation"}},
        {"tensor.extract_slice", {"static_offsets", "static_sizes", "static_strides"}},
        {"tensor.insert_slice", {"static_offsets", "static_sizes", "static_strides"}},
        {"torch.operator", {"name"}},
        {"torch.symbolic_int", {"symbol_name"}},
        {"torch.bind_symbolic_shape", {"shape_expressions"}}};
    if (operation.starts_with("torch.constant."))
        return "value";
    for (const auto& [ending, list] : names)
        if (operation.ends_with(ending) && place < list.size())
            return list[place];
    return cat("argument_", place);
}

Region read_region(Terms terms, bool is_closed, Document& document);

class StatementReader {
public:
    explicit StatementReader(Document& document) : document_(document) {}

    /// Throws InvalidArgumentError if the terms are no operation.
    Statement read(Terms terms) && {
        size_t at = past_results(terms, 0);
        read_results(terms.first(at));
        const bool has_sign = at > 0 && term_at(terms, at).is("=");
        if ((at > 0 && !has_sign) || !names_operation(terms, at + (has_sign ? 1 : 0)))
            throw InvalidArgumentError(cat("an operation is expected, not ", quote(text_of(terms).substr(0, 30))));
        at += has_sign ? 1 : 0;
        is_generic_ = terms[at].is(Kind::String);
        statement_.name = unquoted(terms[at].text);
        has_braces_ = std::ranges::count(terms, Kind::Brace, &Term::kind) > 0;
        walk(terms.subspan(at + 1), {}, true);

        put_starts_last();
        type_results();
        for (const char* name : {"sym_name", "callee", "decomposition", "global", "global_name"})
            if (const auto* text = std::get_if<std::string>(&statement_.attribute(name));
                text && statement_.symbol.empty())
                statement_.symbol = *text;
        return std::move(statement_);
    }

private:
    void read_results(Terms terms) {
        for (const Terms entry : between_commas(terms)) {
            const std::string name = value_name(entry[0].text);
            const int64_t count = entry.size() == 3 ? integer_of_text(entry[2].text).value_or(0) : 1;
            constexpr int64_t kMostResults = 1 << 16;
            if (count < 1 || count > kMostResults)
                throw InvalidArgumentError(
                    cat("an operation has from 1 to ", group_digits(kMostResults), " results"));
            document_.spend(size_t(count - 1) * (name.size() + sizeof(ValueData)));
            for (int64_t port = 0; port < count; ++port)
                statement_.results.push_back({port == 0 ? name : cat(name, '#', port)});
        }
    }

    /// Takes the types that follow `at`, and leaves it at the last.
    static Types take_types(Terms terms, size_t& at) {
        Types types;
        if (term_at(terms, at + 1).is(Kind::Round)) {
            for (const Terms entry : between_commas(terms[++at].items))
                types.push_back(entry[0].text);
            return types;
        }
        while (term_at(terms, at + 1).is(Kind::Word) && !term_at(terms, at + 2).is("=") &&
               (types.empty() || terms[at].is(","))) {
            types.push_back(terms[++at].text);
            at += term_at(terms, at + 1).is(",") ? 1 : 0;
        }
        return types;
    }

    // Recurses over brackets and regions, whose depth is limited. `keyword` is the word before the bracket.
    void walk(Terms terms, std::string_view keyword, bool is_outermost) {
        for (size_t at = 0; at < terms.size(); ++at) {
            const Term& term = terms[at];
            const Term& before = term_at(terms, at - 1);
            const std::string_view word = before.is(Kind::Word) ? before.text : std::string_view();
            if (term.is(Kind::Value) && term_at(terms, at + 1).is("="))
                arguments_.push_back({value_name(term.text)});
            else if (term.is(Kind::Value))
                statement_.operands.push_back(value_name(term.text));
            else if (term.is(":") && is_outermost)
                listed_ = take_types(terms, at);
            else if (term.is(":") && keyword == "outs")
                outs_ = take_types(terms, at);
            else if (term.is("->") || (!listed_.empty() && leads_to_type(terms, at)))
                after_arrow(take_types(terms, at), is_outermost);
            else if (term.is(":"))
                take_types(terms, at);
            else if (term.is(Kind::Brace) && lists_sizes(term))
                walk(term.items, {}, false);
            else if (term.is(Kind::Brace))
                read_braces(term, word, is_generic_ && !is_outermost);
            else if (term.is(Kind::Round))
                read_round(terms, at, word);
            else if (term.is(Kind::Square))
                read_square(terms, at, word);
            else if (!term.is(Kind::Mark))
                read_plain(terms, at, keyword);
        }
    }

    /// What follows may be an attribute instead, such as a device.
    static bool leads_to_type(Terms terms, size_t at) {
        return (terms[at].is("to") || terms[at].is("into")) && !term_at(terms, at + 1).text.starts_with('#');
    }

    void after_arrow(Types types, bool is_outermost) {
        if (is_outermost)
            results_ = std::move(types);
    }

    void read_braces(const Term& braces, std::string_view word, bool is_region) {
        if (!is_region && (word == "attributes" || is_dictionary(braces)))
            return add_dictionary(statement_, braces.items, document_);
        Region region = read_region(braces.items, braces.is_closed, document_);
        region.name = word;
        if (region.blocks.front().label.empty()) {
            document_.spend(arguments_.size() * sizeof(Definition));
            region.blocks.front().arguments = arguments_;
        }
        statement_.regions.push_back(std::move(region));
    }

    void read_round(Terms terms, size_t at, std::string_view word) {
        const Term& round = terms[at];
        const Term& next = term_at(terms, at + 1);
        const bool is_typed = term_at(round.items, 0).is(Kind::Value) && term_at(round.items, 1).is(":") &&
                              (word.empty() || word == "reducer") && !term_at(terms, at - 1).is(Kind::Label);
        if (word == "loc")
            statement_.location = round.items;
        else if (!is_generic_ && ((is_typed && (has_braces_ || statement_.is_function())) ||
                                  (has_braces_ && at == 0 && (next.is("in") || next.is("=")))))
            add_arguments(arguments_in(round));
        else
            walk(round.items, word, false);
    }

    /// A reducer lists its arguments in pairs, and takes all first ones before the second ones.
    void add_arguments(const std::vector<Definition>& more) {
        if (is_short_reduce() && more.size() == 2)
            arguments_.insert(arguments_.begin() + std::ssize(arguments_) / 2, more[0]);
        arguments_.insert(arguments_.end(), more.begin() + (is_short_reduce() && more.size() == 2 ? 1 : 0),
                          more.end());
    }

    bool is_short_reduce() const { return !is_generic_ && statement_.name.ends_with("hlo.reduce"); }

    /// It lists each operand with its start.
    void put_starts_last() {
        if (!is_short_reduce())
            return;
        std::vector<std::string> operands;
        for (const size_t first : {0, 1})
            for (size_t port = first; port < statement_.operands.size(); port += 2)
                operands.push_back(statement_.operands[port]);
        statement_.operands = std::move(operands);
    }

    void read_square(Terms terms, size_t at, std::string_view word) {
        const Terms items = terms[at].items;
        if (statement_.name.ends_with("hlo.slice"))
            return read_ranges(items);
        bool has_only_values = true;
        for (const Term& item : items) {
            if (item.is(Kind::Value))
                statement_.operands.push_back(value_name(item.text));
            has_only_values &= item.is(Kind::Value) || item.is(",");
        }
        const std::string name = word.empty() ? positional_name(statement_.name, positionals_) : std::string(word);
        if (has_only_values && (name.starts_with("argument_") || name == "shape_expressions"))
            return;
        positionals_ += word.empty() ? 1 : 0;
        add_attribute(statement_, name, terms.subspan(at, 1), document_);
    }

    /// [0:4, 1:8:2]
    void read_ranges(Terms items) {
        size_t place = 0;
        for (const char* name : {"start_indices", "limit_indices", "strides"}) {
            AttrList list;
            for (const Terms range : between_commas(items))
                list.emplace_back(integer_of_text(term_at(range, place).text).value_or(1));
            statement_.attributes.push_back({name, std::move(list)});
            place += 2;
        }
    }

    void read_plain(Terms terms, size_t& at, std::string_view keyword) {
        const Term& term = terms[at];
        const Term& next = term_at(terms, at + 1);
        const bool holds_number = statement_.name.ends_with("constant") || statement_.is_global();
        if (term.is(Kind::Symbol) && statement_.symbol.empty()) {
            statement_.symbol = unquoted(term.text);
            add_attribute(statement_, symbol_attribute(), terms.subspan(at, 1), document_);
        } else if (term.is(Kind::Word) && next.is("=") && at + 2 < terms.size()) {
            const size_t length = value_length(terms.subspan(at + 2));
            add_attribute(statement_, std::string(term.text), terms.subspan(at + 2, length), document_);
            at += 1 + length;
        } else if (term.is("applies") && next.is(Kind::Word)) {
            statement_.attributes.push_back({"applies", std::string(next.text.substr(next.text.find('.') + 1))});
            ++at;
        } else if (is_literal(term) ||
                   (holds_number && (term.is(Kind::Number) || term.is("true") || term.is("false")))) {
            statement_.literals.push_back({"value", term.text, next.is(":") ? term_at(terms, at + 2).text : ""});
        } else if (is_among(term.text, {"private", "public", "nested", "\"private\""})) {
            statement_.attributes.push_back({"sym_visibility", unquoted(term.text)});
        } else if (term.is("mutable")) {
            statement_.attributes.push_back({"is_mutable", true});
        } else if (!keyword.empty() && terms.size() == 1) {
            add_attribute(statement_, std::string(keyword), terms, document_);
        } else if (!is_keyword(term, next)) {
            add_attribute(statement_, positional_name(statement_.name, positionals_++), terms.subspan(at, 1),
                          document_);
        }
    }

    /// It only leads to what follows it.
    static bool is_keyword(const Term& term, const Term& next) {
        if (!term.is(Kind::Word) || term.text.find_first_of("<#") != std::string_view::npos ||
            is_among(term.text, {"true", "false"}))
            return false;
        return next.kind >= Kind::Round || next.is(Kind::Value) ||
               is_among(term.text, {"across", "init", "to", "step"});
    }

    std::string symbol_attribute() const {
        if (statement_.name.ends_with("custom_call"))
            return "call_target_name";
        return statement_.name.ends_with("call") ? "callee" : "symbol";
    }

    /// Lists of axes come as "[0] x [1]" and "[b, f]x[o, i]->[b, f]".
    static size_t value_length(Terms terms) {
        if (!term_at(terms, 1).is("x") || !term_at(terms, 2).is(Kind::Square))
            return 1;
        return term_at(terms, 3).is("->") && term_at(terms, 4).is(Kind::Square) ? 5 : 3;
    }

    /// Where there is no arrow, the last types are those of the results, or else those of `outs`.
    void type_results() {
        statement_.type = listed_.empty() ? std::string_view() : listed_.back();
        const Types& types = !results_.empty() ? results_ : listed_.empty() ? outs_ : listed_;
        std::vector<Definition>& results = statement_.results;
        // "%x, %n : tensor<8xf32>, index" lists the operands, and does not say which of them the result is like.
        if (results_.empty() && listed_.size() > results.size() && listed_.back() == "index" &&
            listed_.size() == statement_.operands.size() && listed_.front().starts_with("tensor<"))
            return;
        for (size_t port = 0; port < results.size() && types.size() >= results.size(); ++port)
            results[port].type = types[types.size() - results.size() + port];
    }

    Document& document_;
    Statement statement_;
    bool is_generic_ = false;
    bool has_braces_ = false;
    size_t positionals_ = 0;
    /// Those of its regions, where it names them before the braces.
    std::vector<Definition> arguments_;
    Types listed_;
    Types outs_;
    Types results_;
};

// Recurses over braces, whose depth is limited.
void find_resources(Terms terms, Document& document) {
    for (size_t at = 0; at < terms.size(); ++at) {
        find_resources(terms[at].items, document);
        if (const std::string_view text = terms[at].text; at >= 2 && text.starts_with("\"0x"))
            document.resources[unquoted(terms[at - 2].text)] = text.substr(3, text.size() - 4);
    }
}

/// Each is a label, an alias, the resources or an operation.
std::vector<Terms> statements_in(Terms terms) {
    std::vector<Terms> all;
    for (size_t start = 0; start < terms.size();) {
        size_t end = start + label_length(terms, start);
        if (end == start) {
            end = std::max(past_results(terms, start), start + 1);
            while (end < terms.size() && !starts_statement(terms, end))
                end = std::max(past_results(terms, end), end + 1);
        }
        all.push_back(terms.subspan(start, end - start));
        start = end;
    }
    return all;
}

Region read_region(Terms terms, bool is_closed, Document& document) {
    Region region{.blocks = {{}}};
    for (const Terms own : statements_in(terms)) {
        if (label_length(own, 0) > 0) {
            if (own.data() != terms.data())
                region.blocks.emplace_back();
            region.blocks.back() = {own[0].text, arguments_in(own[1])};
            continue;
        }
        if (defines_alias(own, 0) || own[0].text.starts_with("{-#"))
            continue;
        try {
            Statement statement = StatementReader(document).read(own);
            // The last before a fault may lack a part.
            if (is_closed || &own.back() != &terms.back() || statement.is_module() || statement.is_function())
                region.blocks.back().statements.push_back(std::move(statement));
        } catch (const InvalidArgumentError& error) {
            if (is_closed || &own.back() != &terms.back())
                document.note(own[0].text.data(), error.what());
        }
    }
    return region;
}

} // namespace

const AttrValue& Statement::attribute(std::string_view wanted) const {
    static const AttrValue none;
    const auto found = std::ranges::find(attributes, wanted, &Attr::name);
    return found == attributes.end() ? none : found->value;
}

bool is_terminator(std::string_view name) {
    const std::string last = lowercase(name.substr(name.rfind('.') + 1));
    return last == "return" || last == "yield" || last == "condition" || name == "tf_executor.fetch";
}

Region read_statements(Terms file, Document& document) {
    for (const Terms own : statements_in(file)) {
        if (defines_alias(own, 0))
            document.aliases[own[0].text] = own.subspan(term_at(own, 2).is("type") ? 3 : 2);
        else if (own[0].text.starts_with("{-#"))
            find_resources(own[0].items, document);
    }
    return read_region(file, document.faults.empty(), document);
}

} // namespace nodeglass::mlir
