// Telling a step that only renamed operators, after which nearly all that was worked out still holds.
#pragma once

#include "core/graph/model_data.h"

namespace nodeglass {

/// The operators of the top graph that have other names in `after`. Nothing if the two differ in anything else that
/// is inferred, checked or drawn, or if one of those nodes runs a graph, whose path has its name.
std::optional<std::vector<NodeId>> only_renamed(const ModelData& before, const ModelData& after);

} // namespace nodeglass
