// Telling DOT by the words that open a graph.
#include "core/codec/drawn_graphs.h"
#include "core/formats/dot/dot.h"
#include "core/io/text_file.h"
#include "core/ops/dialect.h"

namespace nodeglass::dot {
namespace {

Confidence probe(const Source& source) {
    // A long comment may come first. Protobuf's text can open with "graph {" too, and its formats are surer.
    const bool opens = opens_graph(decode_text(std::string(source.head()))) || opens_graph(source.text("/")) ||
                       opens_graph(source.text("#"));
    return opens ? Confidence::Likely : Confidence::None;
}

} // namespace

const Dialect& dialect() {
    static const Dialect own{
        .domain = "dot", .operators = {drawn_operators}, .spells_out_unpacking = false, .allows_cycles = true};
    return own;
}

Format format() {
    return {
        .key = "dot",
        .name = "DOT",
        .extensions = {"dot", "gv"},
        .probe = probe,
        .read = read,
        .dialects = {&dialect()},
    };
}

} // namespace nodeglass::dot
