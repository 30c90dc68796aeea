// The part of Python in which an archive has its code: no operators, and one return at the end of a function.
#pragma once

#include "core/ops/attr.h"

#include <map>
#include <optional>
#include <set>

namespace nodeglass::torchscript {

struct Expression {
    enum class Kind : uint8_t {
        Literal,
        Name,
        /// `parts[0].name`
        Member,
        /// Of `parts[0]`, with the other parts.
        Call,
        Index,
        /// `name=parts[0]` among the arguments of a call.
        Keyword,
        /// `parts[0]:parts[1]` as an index.
        Span,
        Tuple,
        List,
        /// Keys and values in turn.
        Dict,
    };

    Kind kind = Kind::Literal;
    std::string name;
    std::vector<Expression> parts;
    AttrValue literal;
};

/// "a.b.c", or nothing for an expression of another form.
std::string dotted_name(const Expression& expression);

struct Statement {
    enum class Kind : uint8_t {
        /// To any number of targets.
        Assign,
        Return,
        If,
        /// `value` is the number of trips.
        For,
        While,
        With,
        /// A function without parameters, for a fork.
        Define,
        /// It could not be parsed, and `value.name` says why.
        Broken,
    };

    Kind kind = Kind::Assign;
    size_t line = 0;
    std::vector<Expression> targets;
    /// The targets take the value apart.
    bool unpacks = false;
    Expression value;
    std::vector<Statement> body;
    std::vector<Statement> otherwise;
};

struct Parameter {
    std::string name;
    Expression type;
    std::optional<Expression> usual;
};

struct Function {
    std::string name;
    /// The member of the archive.
    std::string file;
    std::vector<Parameter> parameters;
    /// Its parameters too.
    std::set<std::string> variables;
    std::vector<Statement> body;
};

struct Class {
    /// "Module", "NamedTuple" or another.
    std::string base;
    /// In the file's order.
    std::vector<std::string> method_names;
    bool has_hooks = false;
    /// Of an Enum.
    std::map<std::string, Expression> members;
};

/// By their qualified names. That of a method has its class in front.
struct Definitions {
    std::map<std::string, Class> classes;
    std::map<std::string, Function> functions;
};

/// `qualifier` is the name of the file as a Python module. What does not parse becomes a Broken statement.
void parse_source(std::string_view text, const std::string& file, const std::string& qualifier,
                  Definitions& definitions);

} // namespace nodeglass::torchscript
