// For a meaning that knows which operands a result is made of, and not how.
#pragma once

#include "core/meaning/translation.h"

namespace nodeglass {

/// Elements of `parts`, in an order that is not known. It costs nothing, and unlike a stand-in it keeps the flow.
/// An unknown `dtype` converts nothing.
Local rearranged(Translation& t, const Locals& parts, std::optional<Dims> shape, DType dtype);

} // namespace nodeglass
