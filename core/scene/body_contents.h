// What the box of an If or a Loop says of the layers within it, while they are out of sight.
#pragma once

#include "core/scene/scene.h"

namespace nodeglass {

/// Gives the cards of such nodes a subtitle, as "GRU cell ×2", where their bodies have recurrent layers or
/// attention.
void describe_bodies(Scene& scene);

} // namespace nodeglass
