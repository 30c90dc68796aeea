// Folds that follow only from where boxes lie. They are the last resort of a first view that cannot be read.
#pragma once

#include "core/outline/outline.h"

namespace nodeglass {

/// The key of each starts with this.
inline constexpr std::string_view kSparePrefix = "fold:";

/// Adds them to the scopes that the first view of `outline` opens. They are open and have no frame, so they change
/// nothing until they are closed. `scopes` is a copy of the outline's.
void add_spare_folds(const Outline& outline, CowVector<Scope>& scopes);

} // namespace nodeglass
