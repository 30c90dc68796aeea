// The modules that a file names for its nodes: in slashes, in dots, or in the dynamo exporter's metadata.
#pragma once

#include "core/base/progress.h"
#include "core/outline/flow.h"
#include "core/parts/part.h"

namespace nodeglass {

struct NameTree {
    /// Deeper parts of a name are ignored.
    static constexpr int kMaxDepth = 32;

    struct Name {
        int parent = -1;
        int depth = 0;
        std::string label;
        /// The module's class, where the file gives it.
        std::string type;
        /// It holds one match of a pattern.
        bool is_match = false;
        /// It is not the file's, but was given to a part.
        bool is_found = false;
        /// The kind of that part.
        std::optional<PartKind> part;
    };

    /// The first is the root.
    std::vector<Name> names;
    /// By item. An operator without a scope has that of its neighbours; inputs and outputs have the root.
    std::vector<int> of_item;

    /// The ancestor of `name` at `depth`, which is at most its own.
    int ancestor(int name, int depth) const;
    int common_ancestor(int a, int b) const;
    /// Labels from the root, joined by slashes. That of one of the file's names has only the file's.
    std::string path(int name) const;
};

NameTree read_name_tree(const Flow& flow);
/// Whether the node's name in both states leads to the same module.
bool names_same_scope(const GraphData& before, const GraphData& after, NodeId node);
/// Adds a name for each part that the file has none for.
void add_part_names(NameTree& tree, const Flow& flow, const Parts& parts);
/// Those of its nodes that have a box.
std::vector<int> items_of(const Flow& flow, const ModelPart& part);
/// The first of the items that does the heaviest kind of work.
int heart_of(const Flow& flow, const std::vector<int>& items);
/// Whether a part of so many operators is what a module of so many is, give or take a residual sum or a norm.
constexpr bool is_most_of(size_t part, size_t module) {
    return 10 * part >= 7 * module;
}
/// Attention or an MLP is still what a module is that adds no layer to it, and no more operators than a spelled-out
/// norm and a residual sum take.
constexpr bool is_sublayer(PartKind kind, size_t other_operators) {
    constexpr size_t kMostOthers = 24;
    return (kind == PartKind::Attention || kind == PartKind::Mlp || kind == PartKind::Experts) &&
           other_operators <= kMostOthers;
}

/// Adds a name for each match of the flow's pattern folds.
void add_pattern_names(NameTree& tree, const Flow& flow, const Facts& facts, const Progress& progress);

} // namespace nodeglass
