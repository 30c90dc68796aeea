// Writes a view's cards, with as much on them as lets it be read in a window.
#pragma once

#include "core/scene/insets.h"

namespace nodeglass {

/// In full, with the colouring and the options of a figure.
void write_cards(Scene& scene);
/// Gives the scene its cards, insets and layout. False if no level of detail makes it readable.
bool fit_window(Scene& scene, Bodies bodies, Placer& placer, const Progress& progress, bool may_wrap = true);
/// The least that a view can be drawn with: a short title in each box.
void draw_titles_only(Scene& scene, Placer& placer, const Progress& progress);

} // namespace nodeglass
