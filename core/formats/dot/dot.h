// Graphs in Graphviz's DOT language.
#pragma once

#include "core/codec/format.h"
#include "core/layout/dot_parser.h"

namespace nodeglass::dot {

/// The first line of a node's label is its type.
const Dialect& dialect();
ModelData read(const Reading& reading);

/// Whether it begins as a graph does, up to the first brace.
bool opens_graph(std::string_view text);
/// The text up to each of the last few places before that line where a statement may end, with its braces closed.
/// The longest comes first.
std::vector<std::string> sound_beginnings(std::string_view text, size_t line);

/// The lines of a plain label, the fields of a record or the cells of an HTML table, without those that are blank.
std::vector<std::string> lines_of(const DotAttribute& label, bool is_record, std::string_view own_name);

/// The type of a node's result, from the first line after its title that states one and is not about an input.
Type type_in(const std::vector<std::string>& lines);

} // namespace nodeglass::dot
