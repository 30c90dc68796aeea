// The JSON in which Model Explorer takes graphs of any origin.
#pragma once

#include "core/codec/format.h"

namespace nodeglass::explorer {

/// A node's label is its type.
const Dialect& dialect();
ModelData read(const Reading& reading);

} // namespace nodeglass::explorer
