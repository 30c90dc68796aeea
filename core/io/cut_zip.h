// Zip files that have lost their end, and with it their directory. Each member also has a header of its own.
#pragma once

#include "core/base/file.h"

namespace nodeglass {

/// The directory of the members before the cut, to follow the file's bytes. It has a stored member that the cut
/// passes through, as far as that goes.
std::string rebuilt_directory(const File& file);

} // namespace nodeglass
