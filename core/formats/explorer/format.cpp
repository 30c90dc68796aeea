// Telling Model Explorer's JSON by the keys that only it has together.
#include "core/base/text.h"
#include "core/codec/drawn_graphs.h"
#include "core/formats/explorer/explorer.h"
#include "core/ops/dialect.h"

namespace nodeglass::explorer {
namespace {

/// Source::has_json_key() looks only at an object, and the file may be a list.
bool has_key(std::string_view json, std::string_view key) {
    const std::string quoted = cat('"', key, '"');
    for (size_t at = json.find(quoted); at != std::string_view::npos; at = json.find(quoted, at + 1))
        if (trimmed(json.substr(at + quoted.size())).starts_with(':'))
            return true;
    return false;
}

Confidence probe(const Source& source) {
    const std::string_view json = source.text("{").empty() ? source.text("[") : source.text("{");
    if (!has_key(json, "nodes") || !has_key(json, "id") || !has_key(json, "label"))
        return Confidence::None;
    if (has_key(json, "incomingEdges") || has_key(json, "outputsMetadata"))
        return Confidence::Certain;
    const bool has_graphs = has_key(json, "graphs") || has_key(json, "subgraphs");
    return has_graphs && has_key(json, "namespace") ? Confidence::Likely : Confidence::None;
}

} // namespace

const Dialect& dialect() {
    static const Dialect own{
        .domain = "explorer", .operators = {drawn_operators}, .spells_out_unpacking = false, .allows_cycles = true};
    return own;
}

Format format() {
    return {
        .key = "explorer",
        .name = "Model Explorer",
        .extensions = {"json"},
        .probe = probe,
        .read = read,
        .dialects = {&dialect()},
    };
}

} // namespace nodeglass::explorer
