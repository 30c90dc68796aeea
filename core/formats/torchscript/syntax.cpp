#include "core/formats/torchscript/syntax.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace nodeglass::torchscript {
namespace {

using Syntax = Expression::Kind;

constexpr size_t kDeepestSyntax = 100;
constexpr size_t kLongestWord = 1000;

/// With those that follow it within brackets.
struct Line {
    size_t number = 0;
    size_t indent = 0;
    std::string_view text;
};

/// Just past the string that starts at `at`, or at the end of its line.
size_t end_of_string(std::string_view text, size_t at) {
    const char quote_mark = text[at++];
    while (at < text.size() && text[at] != quote_mark && text[at] != '\n')
        at += text[at] == '\\' ? 2 : 1;
    return std::min(at < text.size() && text[at] == quote_mark ? at + 1 : at, text.size());
}

std::vector<Line> lines_of(std::string_view text) {
    std::vector<Line> lines;
    for (size_t at = 0, number = 1; at < text.size(); ++at, ++number) {
        const size_t start = std::min(text.find_first_not_of(' ', at), text.size());
        Line line{number, start - at};
        int64_t depth = 0;
        for (at = start; at < text.size() && (text[at] != '\n' || depth > 0);) {
            const char c = text[at];
            number += c == '\n' ? 1 : 0;
            depth += int(c == '(' || c == '[' || c == '{') - int(c == ')' || c == ']' || c == '}');
            if (c == '#')
                at = std::min(text.find('\n', at), text.size());
            else
                at = c == '"' || c == '\'' ? end_of_string(text, at) : at + 1;
        }
        line.text = trimmed(text.substr(start, at - start));
        if (!line.text.empty() && !line.text.starts_with('#'))
            lines.push_back(line);
    }
    return lines;
}

bool is_letter(char c) {
    return c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || uint8_t(c) >= 0x80;
}

std::string unescaped(std::string_view quoted) {
    constexpr std::string_view kLetters = "abfnrtv";
    std::string text;
    for (size_t at = 1; at + 1 < quoted.size() && text.size() < kLongestWord; ++at) {
        char c = quoted[at];
        if (c == '\\') {
            c = quoted[++at];
            if (const size_t control = kLetters.find(c); control != std::string_view::npos)
                c = "\a\b\f\n\r\t\v"[control];
            const std::string_view digits = quoted.substr(at, 3);
            if (uint8_t code = 0; is_digit(c)) {
                std::from_chars(digits.data(), digits.data() + digits.size(), code, 8);
                c = char(code);
                at += 2;
            }
        }
        text += c;
    }
    return text;
}

/// Throws InvalidArgumentError. It recurses over brackets, to a limited depth.
class LineParser {
public:
    explicit LineParser(std::string_view text) : rest_(text) { advance(); }

    bool at_end() const { return token_.empty(); }

    bool accept(std::string_view token) {
        if (token_ != token)
            return false;
        advance();
        return true;
    }

    /// An empty token is the end of the line.
    void expect(std::string_view token) {
        if (!accept(token))
            fail();
    }

    std::string word() {
        if (at_end() || !is_letter(token_[0]) || token_.size() > kLongestWord)
            fail();
        return std::string(advance());
    }

    Expression expression(size_t depth = 0) {
        Expression whole = atom(depth);
        while (token_ == "." || token_ == "(" || token_ == "[") {
            check_depth(++depth);
            Expression outer;
            outer.parts.push_back(std::move(whole));
            if (accept(".")) {
                outer.kind = Syntax::Member;
                outer.name = word();
            } else {
                outer.kind = advance() == "(" ? Syntax::Call : Syntax::Index;
                read_items(outer, outer.kind == Syntax::Call ? ")" : "]", depth);
            }
            whole = std::move(outer);
        }
        return whole;
    }

    /// One expression, or a tuple without brackets.
    Expression expressions() {
        Expression first = expression();
        if (token_ != ",")
            return first;
        Expression tuple{Syntax::Tuple};
        tuple.parts.push_back(std::move(first));
        while (accept(",") && !at_end() && token_ != "=")
            tuple.parts.push_back(expression());
        return tuple;
    }

private:
    [[noreturn]] void fail() const {
        throw InvalidArgumentError(at_end() ? "the line ends early" : cat(quote(token_), " is not expected"));
    }

    static void check_depth(size_t depth) {
        if (depth > kDeepestSyntax)
            throw InvalidArgumentError(cat("an expression is nested deeper than the limit of ", kDeepestSyntax));
    }

    size_t token_size() const {
        if (rest_[0] == '"' || rest_[0] == '\'')
            return end_of_string(rest_, 0);
        if (!is_letter(rest_[0]))
            return 1;
        const auto goes_on_number = [this](size_t at) {
            const bool is_sign = rest_[at] == '-' || rest_[at] == '+';
            return is_digit(rest_[0]) && (rest_[at] == '.' || (is_sign && rest_[at - 1] == 'e'));
        };
        size_t size = 1;
        while (size < rest_.size() && (is_letter(rest_[size]) || goes_on_number(size)))
            ++size;
        return size;
    }

    /// Gives the token that it leaves.
    std::string_view advance() {
        const std::string_view left = token_;
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
        token_ = rest_.empty() || rest_[0] == '#' ? std::string_view() : rest_.substr(0, token_size());
        rest_.remove_prefix(token_.size());
        return left;
    }

    /// Says whether there was a comma.
    bool read_items(Expression& list, std::string_view closing, size_t depth) {
        bool has_comma = false;
        while (!accept(closing)) {
            Expression item = expression(depth + 1);
            const bool is_keyword = list.kind == Syntax::Call && item.kind == Syntax::Name && accept("=");
            if (is_keyword) {
                item.kind = Syntax::Keyword;
                item.parts.push_back(expression(depth + 1));
            } else if (list.kind == Syntax::Index && accept(":")) {
                item = {Syntax::Span, {}, {std::move(item), expression(depth + 1)}};
            }
            list.parts.push_back(std::move(item));
            if (list.kind == Syntax::Dict) {
                expect(":");
                list.parts.push_back(expression(depth + 1));
            }
            if (token_ != closing) {
                expect(",");
                has_comma = true;
            }
        }
        return has_comma;
    }

    AttrValue number(bool is_negative) {
        const std::string text = cat(is_negative ? "-" : "", token_);
        const auto is_whole_text = [&text](auto& number) {
            const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
            return error == std::errc() && end == text.data() + text.size();
        };
        int64_t integer = 0;
        double real = 0;
        const bool is_integer = is_whole_text(integer);
        if (!is_integer && !is_whole_text(real))
            fail();
        advance();
        return is_integer ? AttrValue(integer) : AttrValue(real);
    }

    Expression atom(size_t depth) {
        check_depth(depth);
        if (accept("-"))
            return {.literal = number(true)};
        if (at_end())
            fail();
        if (is_digit(token_[0]))
            return {.literal = number(false)};
        if (token_[0] == '"' || token_[0] == '\'')
            return {.literal = unescaped(advance())};
        if (token_ == "True" || token_ == "False")
            return {.literal = advance() == "True"};
        if (accept("None"))
            return {};
        const size_t bracket = std::string_view("([{").find(token_[0]);
        if (bracket == std::string_view::npos)
            return {Syntax::Name, word()};
        advance();
        constexpr Syntax kLists[] = {Syntax::Tuple, Syntax::List, Syntax::Dict};
        Expression list{kLists[bracket]};
        const bool has_comma = read_items(list, std::string_view(")]}").substr(bracket, 1), depth);
        if (list.kind == Syntax::Tuple && list.parts.size() == 1 && !has_comma)
            return std::move(list.parts[0]);
        return list;
    }

    std::string_view rest_;
    std::string_view token_;
};

/// It recurses over blocks, to a limited depth.
class SourceParser {
public:
    SourceParser(std::string_view text, const std::string& file, Definitions& definitions)
        : lines_(lines_of(text)), file_(file), definitions_(definitions) {}

    void read(const std::string& qualifier) {
        while (next_ < lines_.size()) {
            const Line& line = lines_[next_++];
            if (line.text.starts_with("def "))
                read_function(line, qualifier);
            else if (line.text.starts_with("class "))
                read_class(line, qualifier);
        }
    }

private:
    bool is_within(const Line& head) const { return next_ < lines_.size() && lines_[next_].indent > head.indent; }

    static std::string name_after(const Line& head, std::string_view keyword) {
        const std::string_view rest = head.text.substr(keyword.size(), kLongestWord);
        return std::string(rest.substr(0, rest.find_first_of("(:")));
    }

    static Statement broken(const Line& line, const char* cause) {
        return {.kind = Statement::Kind::Broken, .line = line.number, .value = {.name = cause}};
    }

    /// What its attributes are is in the pickle, and its constants are spelled out where they are read.
    void read_class(const Line& head, const std::string& qualifier) {
        const std::string name = cat(qualifier, '.', name_after(head, "class "));
        Class& defined = definitions_.classes[name];
        if (const size_t open = head.text.find('('); open != std::string_view::npos)
            defined.base = head.text.substr(open + 1, head.text.find(')') - open - 1);
        while (is_within(head)) {
            const Line& line = lines_[next_++];
            if (line.text.starts_with("def "))
                defined.method_names.push_back(read_function(line, name));
            else if (defined.base == "Enum")
                read_member(line, defined);
            defined.has_hooks |=
                line.text.starts_with("__forward_hooks__") || line.text.starts_with("__forward_pre_hooks__");
        }
    }

    static void read_member(const Line& line, Class& enumeration) {
        LineParser parser(line.text);
        const std::string name(parser.word());
        parser.expect("=");
        enumeration.members[name] = parser.expression();
    }

    static void read_parameters(const Line& head, Function& function) {
        LineParser parser(head.text);
        parser.expect("def");
        parser.word();
        parser.expect("(");
        while (!parser.accept(")")) {
            Parameter& parameter = function.parameters.emplace_back(Parameter{parser.word()});
            function.variables.insert(parameter.name);
            if (parser.accept(":"))
                parameter.type = parser.expression();
            if (parser.accept("="))
                parameter.usual = parser.expression();
            parser.accept(",");
        }
    }

    std::string read_function(const Line& head, const std::string& qualifier) {
        Function function{name_after(head, "def "), file_};
        function.body = read_block(head, function, 0);
        try {
            read_parameters(head, function);
        } catch (const InvalidArgumentError& error) {
            function.body = {broken(head, error.what())};
        }
        std::string name = function.name;
        definitions_.functions.try_emplace(cat(qualifier, '.', name), std::move(function));
        return name;
    }

    std::vector<Statement> read_block(const Line& head, Function& function, size_t depth) {
        std::vector<Statement> block;
        while (is_within(head)) {
            const Line& line = lines_[next_++];
            // Nothing after a broken statement is reached.
            if (line.text == "pass" || (!block.empty() && block.back().kind == Statement::Kind::Broken))
                continue;
            try {
                block.push_back(read_statement(line, function, depth));
            } catch (const InvalidArgumentError& error) {
                block.push_back(broken(line, error.what()));
            }
            for (const Expression& target : block.back().targets)
                if (target.kind == Syntax::Name)
                    function.variables.insert(target.name);
        }
        return block;
    }

    static void read_assignment(LineParser& parser, Statement& statement) {
        Expression left = parser.expressions();
        if (parser.accept(":"))
            parser.expression();
        if (!parser.accept("=")) {
            statement.value = std::move(left);
            return;
        }
        statement.unpacks = left.kind == Syntax::Tuple;
        if (statement.unpacks)
            statement.targets = std::move(left.parts);
        else
            statement.targets.push_back(std::move(left));
        statement.value = parser.expressions();
    }

    /// False for a statement without a block.
    static bool read_head(LineParser& parser, Statement& statement) {
        using enum Statement::Kind;
        if (parser.accept("for")) {
            statement.kind = For;
            statement.targets.push_back({Syntax::Name, parser.word()});
            parser.expect("in");
            parser.expect("range");
        } else if (parser.accept("def")) {
            statement.kind = Define;
            statement.targets.push_back({Syntax::Name, parser.word()});
        } else if (parser.accept("if")) {
            statement.kind = If;
        } else if (parser.accept("while")) {
            statement.kind = While;
        } else if (parser.accept("with")) {
            statement.kind = With;
        } else {
            return false;
        }
        statement.value = parser.expression();
        if (statement.kind == With && parser.accept("as"))
            statement.targets.push_back({Syntax::Name, parser.word()});
        parser.expect(":");
        return true;
    }

    Statement read_statement(const Line& line, Function& function, size_t depth) {
        if (depth > kDeepestSyntax)
            throw InvalidArgumentError(cat("blocks are nested deeper than the limit of ", kDeepestSyntax));
        LineParser parser(line.text);
        Statement statement{.line = line.number};
        if (read_head(parser, statement)) {
            statement.body = read_block(line, function, depth + 1);
        } else if (parser.accept("return")) {
            statement.kind = Statement::Kind::Return;
            statement.value = parser.at_end() ? Expression() : parser.expressions();
        } else {
            read_assignment(parser, statement);
        }
        parser.expect({});
        if (statement.kind == Statement::Kind::If && next_ < lines_.size() && lines_[next_].text == "else:" &&
            lines_[next_].indent == line.indent)
            statement.otherwise = read_block(lines_[next_++], function, depth + 1);
        return statement;
    }

    std::vector<Line> lines_;
    size_t next_ = 0;
    const std::string& file_;
    Definitions& definitions_;
};

} // namespace

std::string dotted_name(const Expression& expression) {
    if (expression.kind != Syntax::Member)
        return expression.kind == Syntax::Name ? expression.name : "";
    const std::string start = dotted_name(expression.parts[0]);
    return start.empty() ? start : cat(start, '.', expression.name);
}

void parse_source(std::string_view text, const std::string& file, const std::string& qualifier,
                  Definitions& definitions) {
    SourceParser(text, file, definitions).read(qualifier);
}

} // namespace nodeglass::torchscript
