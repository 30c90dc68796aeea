// Zip files that have lost their end, and with it their directory. Each member also has a header of its own.
#pragma once

#include "core/base/file.h"

namespace nodeglass {

/// What to say of such a file, to follow its name. Empty for any other file.
std::string describe_cut_zip(const File& file);
/// Throws InvalidArgumentError with that, for a reader that needs all members or none.
void refuse_cut_zip(const File& file);
/// The directory of the members before the cut, to follow the file's bytes. It has a stored member that the cut
/// passes through, as far as that goes. Empty for a file that is not cut.
std::string rebuilt_directory(const File& file);

} // namespace nodeglass
