// The worker's side of parsing DOT. An answer is its size and then numbers of 32 bits, with a size before each
// text. dot_parser.cpp reads it.
#include "core/base/text.h"
#include "core/layout/dot_parser.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <unordered_map>

#include <cgraph.h>

namespace nodeglass {
namespace {

std::string& messages() {
    static std::string text;
    return text;
}

int keep_message(char* text) {
    constexpr size_t kMostKept = 1 << 20;
    if (messages().size() < kMostKept)
        messages() += text;
    return 0;
}

class Answer {
public:
    void number(size_t value) {
        const auto narrow = uint32_t(value);
        bytes.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
    }

    void text(std::string_view value) {
        // Defaults are repeated for each node, so an answer may be far larger than its text.
        if (bytes.size() > 8 * kLargestDotText)
            std::_Exit(1);
        number(value.size());
        bytes += value;
    }

    void graph(Agraph_t* root) {
        root_ = root;
        clusters_.clear();
        homes_.clear();
        // Graphviz numbers what has no name after a percent sign.
        const char* name = agnameof(root);
        text(name && *name != '%' ? name : "");
        number(agisdirected(root) != 0);
        attributes(root, AGRAPH);

        find_clusters(root, DotGraph::kNoCluster);
        number(clusters_.size());
        for (const auto& [cluster, outer] : clusters_)
            member(cluster, AGRAPH, outer);

        std::unordered_map<Agnode_t*, size_t> positions;
        std::vector<Agedge_t*> edges;
        number(size_t(agnnodes(root)));
        for (Agnode_t* node = agfstnode(root); node; node = agnxtnode(root, node)) {
            positions.emplace(node, positions.size());
            member(node, AGNODE, home_of(node));
            for (Agedge_t* edge = agfstout(root, node); edge; edge = agnxtout(root, edge))
                edges.push_back(edge);
        }
        std::ranges::sort(edges, {}, [](Agedge_t* edge) { return uint64_t(AGSEQ(edge)); });
        number(edges.size());
        for (Agedge_t* edge : edges) {
            number(positions[agtail(edge)]);
            number(positions[aghead(edge)]);
            attributes(edge, AGEDGE);
        }
    }

    std::string bytes;

private:
    void attributes(void* object, int kind) {
        std::vector<Agsym_t*> set;
        for (Agsym_t* symbol = agnxtattr(root_, kind, nullptr); symbol; symbol = agnxtattr(root_, kind, symbol))
            if (const char* value = agxget(object, symbol); value && *value)
                set.push_back(symbol);
        number(set.size());
        for (Agsym_t* symbol : set) {
            text(symbol->name);
            text(agxget(object, symbol));
            number(aghtmlstr(agxget(object, symbol)) != 0);
        }
    }

    void member(void* object, int kind, uint32_t cluster) {
        const char* name = agnameof(object);
        text(name ? name : "");
        attributes(object, kind);
        number(cluster);
    }

    uint32_t home_of(Agnode_t* node) const {
        const auto found = homes_.find(node);
        return found == homes_.end() ? DotGraph::kNoCluster : found->second;
    }

    static bool is_cluster(Agraph_t* graph) {
        std::string key = "cluster";
        const char* name = agnameof(graph);
        if (name && lowercase(name).starts_with(key))
            return true;
        const char* flag = agget(graph, key.data());
        return flag && std::string_view(flag) == "true";
    }

    /// Of two clusters beside each other, the first keeps a node that both name. Recurses as deep as Graphviz did.
    void find_clusters(Agraph_t* graph, uint32_t outer) {
        std::vector<Agraph_t*> parts;
        for (Agraph_t* part = agfstsubg(graph); part; part = agnxtsubg(part))
            parts.push_back(part);
        std::ranges::sort(parts, {}, [](Agraph_t* part) { return uint64_t(AGSEQ(part)); });
        for (Agraph_t* part : parts) {
            uint32_t own = outer;
            if (is_cluster(part)) {
                own = uint32_t(clusters_.size());
                clusters_.emplace_back(part, outer);
                for (Agnode_t* node = agfstnode(part); node; node = agnxtnode(part, node))
                    if (home_of(node) == outer)
                        homes_[node] = own;
            }
            find_clusters(part, own);
        }
    }

    Agraph_t* root_ = nullptr;
    std::vector<std::pair<Agraph_t*, uint32_t>> clusters_;
    std::unordered_map<Agnode_t*, uint32_t> homes_;
};

/// Newer releases forget what they have read past a graph, so a read ends with the character after a brace.
int read_to_brace(void* unread, char* buffer, int room) {
    std::string_view& rest = *static_cast<std::string_view*>(unread);
    int count = 0;
    while (count < room && !rest.empty() && (count < 2 || buffer[count - 2] != '}')) {
        buffer[count++] = rest.front();
        rest.remove_prefix(1);
    }
    return count;
}

Agdisc_t* reading_to_braces() {
    static Agiodisc_t input = AgIoDisc;
    static Agdisc_t discipline = AgDefaultDisc;
    input.afread = read_to_brace;
    discipline.io = &input;
    return &discipline;
}

} // namespace

std::string answer_dot_request(std::string_view text) {
    std::vector<Agraph_t*> graphs;
    messages().clear();
    agseterrf(keep_message);
    while (Agraph_t* graph = agread(&text, reading_to_braces()))
        graphs.push_back(graph);
    // Its warnings are of no use here.
    constexpr std::string_view kErrorMark = "Error: ";
    const size_t error = messages().find(kErrorMark);
    const std::string_view fault =
        error == std::string::npos ? "" : std::string_view(messages()).substr(error + kErrorMark.size());

    Answer answer;
    answer.text(fault.substr(0, fault.find('\n')));
    answer.number(graphs.size());
    for (Agraph_t* graph : graphs)
        answer.graph(graph);
    Answer whole;
    whole.text(answer.bytes);
    return std::move(whole.bytes);
}

} // namespace nodeglass
