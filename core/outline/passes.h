// The passes that build an outline, in the order in which they run. Each has a file of its own.
#pragma once

#include "core/outline/draft.h"

namespace nodeglass {

/// More members than this in one scope are cut into sections, which bounds what Graphviz is given.
inline constexpr size_t kMostMembers = 300;

/// A graph of a few operators is read most easily whole, unless most only serve its recurrent layers. `parts` may
/// be null.
bool is_shown_whole(const Flow& flow, const Parts* parts);

/// The innermost name that holds all the items. There must be one.
int module_of(const NameTree& tree, const std::vector<int>& items);
/// Whether the file names no module for the operator, as for one that an optimiser has fused.
bool is_nameless(const Flow& flow, int item);
/// Before the parts get their names.
void mend_stack_names(NameTree& tree, const Flow& flow, const Parts& parts);

/// Makes the root and a scope for each named module, and runs the next six passes on each.
void build_scopes(Draft& draft, const Progress& progress);

/// Finds repeats among loose operators.
std::vector<int> gather_blocks(Draft& draft, int scope);
/// Folds consecutive equal siblings, and notes how the others differ.
std::vector<int> gather_runs(Draft& draft, int scope);
/// Divides a detector into its backbone, neck and heads.
std::vector<int> gather_detector(Draft& draft, int scope);
/// Divides a crowded scope of a convolutional network where the resolution changes.
std::vector<int> gather_stages(Draft& draft, int scope);
/// Gathers loose operators, so that the first view shows the scopes around them.
std::vector<int> gather_groups(Draft& draft, int scope);
/// Gathers the small operators between the layers of a stack's sample.
void gather_arithmetic(Draft& draft, int block);
/// Cuts a scope of more than kMostMembers at its narrowest places, again and again.
void gather_sections(Draft& draft, int scope);

void title_scopes(Draft& draft);
/// Also cuts the long stacks into sections, which build_scopes() has left whole.
void set_samples_apart(Draft& draft);
void describe_contents(Draft& draft);
/// By item.
std::unordered_map<int, LonePart> find_lone_parts(const Draft& draft);
/// Returns the scopes that it has opened and could do without, in that order.
std::vector<int> choose_first_view(Draft& draft);
/// Adds them to the root, with those of like names in families.
void add_inputs_and_outputs(Draft& draft);

// For groups and sections. Positions are among the members of one scope, and ascend.

/// Into about equal stretches, each cut moved to the narrowest place near it.
std::vector<std::vector<int>> cut_evenly(const std::vector<int>& positions, size_t parts,
                                         const std::vector<int>& widths);
/// Into a trunk, the parallel branches that leave it, and what joins them. Into one piece if there are none.
std::vector<std::vector<int>> split_into_branches(const Digraph& digraph, const std::vector<int>& positions);
Gathering stretch_of(const Draft& draft, int scope, ScopeKind kind, std::vector<int> positions);

} // namespace nodeglass
