// Text in the DOT language as plain data. Graphviz parses it in a worker, since it is not thread-safe and can
// crash.
#pragma once

#include "core/base/progress.h"

#include <string>
#include <vector>

namespace nodeglass {

struct DotAttribute {
    std::string name;
    std::string value;
    /// It stood between angle brackets.
    bool is_html = false;
};

/// Those that are not empty, with the defaults that apply.
using DotAttributes = std::vector<DotAttribute>;

struct DotGraph {
    static constexpr uint32_t kNoCluster = UINT32_MAX;

    /// A node, or a cluster.
    struct Member {
        std::string name;
        DotAttributes attributes;
        /// The innermost that holds it. A cluster comes after the one that holds it.
        uint32_t cluster = kNoCluster;
    };
    struct Edge {
        uint32_t tail = 0;
        uint32_t head = 0;
        DotAttributes attributes;
    };

    /// Empty for a graph without one.
    std::string name;
    bool is_directed = false;
    DotAttributes attributes;
    /// In the order of the text.
    std::vector<Member> clusters;
    std::vector<Member> nodes;
    std::vector<Edge> edges;
};

struct DotDocument {
    /// Those before the fault.
    std::vector<DotGraph> graphs;
    /// In Graphviz's words, which name the line. Empty for a sound text.
    std::string fault;
};

inline constexpr uint64_t kLargestDotText = uint64_t(64) << 20;

/// Throws InvalidArgumentError if the worker dies, overruns its deadline or answers nonsense.
DotDocument parse_dot(std::string_view text, const Progress& progress);
/// For a program that is not its own worker, such as Python. Call it before any parse_dot().
void set_dot_worker_command(std::vector<std::string> command);

/// A request to parse starts with this in place of a count of vertices, and then has the size of its text.
inline constexpr uint32_t kDotRequest = UINT32_MAX;
/// In the worker: calls Graphviz, and returns all that is to be sent back.
std::string answer_dot_request(std::string_view text);

} // namespace nodeglass
