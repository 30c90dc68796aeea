// Layers of Caffe that the formats after it have too, with the same attributes.
#pragma once

#include "core/meaning/idioms.h"

namespace nodeglass {

/// `x` itself for a factor of 1.
Local times(Translation& t, Local x, double factor);

// Of the operand times "scale" plus "shift". A "base" of -1 is e.
void exponential_of_base(Translation& t);
void logarithm_of_base(Translation& t);
void power_of_shifted(Translation& t);

/// 1 where the operand is above "threshold", and else 0.
void above_threshold(Translation& t);
/// All operands, joined by the node's code. `factors` is empty, or has one for each.
Local combined_elements(Translation& t, const std::vector<double>& factors);

} // namespace nodeglass
