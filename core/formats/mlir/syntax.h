// What the terms of an MLIR file say: its operations, whichever syntax they have, and their types and attributes.
#pragma once

#include "core/formats/mlir/terms.h"
#include "core/graph/graph_data.h"

#include <map>

namespace nodeglass::mlir {

/// What holds for a whole file. It points into the file's terms.
struct Document {
    std::shared_ptr<const std::string> text;
    /// By their names, with "#" or "!".
    std::map<std::string_view, Terms> aliases;
    /// The hexadecimal digits of each blob.
    std::map<std::string, std::string_view> resources;
    /// Each with its line.
    std::vector<std::string> faults;
    /// How many more bytes aliases and counts of results may unfold to.
    int64_t budget = int64_t(1) << 30;

    void note(const char* place, std::string_view fault);
    /// Throws FileError once the budget is spent.
    void spend(size_t bytes);
    /// What an alias stands for. Other terms stay.
    Terms resolved(Terms terms);
};

/// The elements of a tensor as the text has them.
struct Literal {
    std::string name;
    std::string_view text;
    /// Empty if it is that of the operation's result.
    std::string_view type;
};

/// A value that a block takes or an operation gives. Its name lacks the "%".
struct Definition {
    std::string name;
    std::string_view type;
    Terms location;
};

struct Statement;

struct Block {
    std::string_view label;
    std::vector<Definition> arguments;
    std::vector<Statement> statements;
};

struct Region {
    /// The word before it, such as "else". Often empty.
    std::string_view name;
    std::vector<Block> blocks;
};

/// One of MLIR's operations.
struct Statement {
    std::string name;
    std::vector<Definition> results;
    std::vector<std::string> operands;
    std::vector<Attr> attributes;
    std::vector<Literal> literals;
    std::vector<Region> regions;
    /// The first that it names: a function's own, a callee or a global.
    std::string symbol;
    /// The last after a colon.
    std::string_view type;
    Terms location;

    /// None if there is no such attribute.
    const AttrValue& attribute(std::string_view wanted) const;
    bool is_module() const { return name == "module" || name.ends_with(".module"); }
    bool is_function() const { return name == "func" || name.ends_with(".func"); }
    bool is_global() const { return name.ends_with(".global"); }
};

/// Whether an operation of this name ends a block and gives its operands as the region's results.
bool is_terminator(std::string_view name);
/// Finds the aliases and resources too.
Region read_statements(Terms file, Document& document);

/// A structure such as the dimension numbers of a gather becomes an attribute for each field.
void add_attribute(Statement& statement, const std::string& name, Terms value, Document& document);
void add_dictionary(Statement& statement, Terms entries, Document& document);
bool is_literal(const Term& term);

/// A number is a tensor without axes. Quantised elements have the dtype that stores them.
Type type_of(std::string_view text, Document& document);
/// The types within "tuple<…>". Empty for any other type.
std::optional<std::vector<std::string_view>> tuple_items(std::string_view type, Document& document);
bool is_quantized(std::string_view type, Document& document);

/// Its elements are decoded when they are read.
Tensor tensor_of(std::string name, std::string_view literal, const Type& type, const Document& document);
/// Whether it gives one element for all.
bool is_splat(std::string_view literal, const Type& type);

/// What a location says, such as loc("dense/dot_general"("model.py":3:4)).
struct Origin {
    /// The first with a slash, or else the first.
    std::string name;
    /// "model.py:3"
    std::string line;
};
Origin origin_of(Terms location, const Document& document);

} // namespace nodeglass::mlir
