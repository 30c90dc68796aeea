#include "core/io/libzip.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/platform/program.h"

namespace nodeglass {

void* Libzip::symbol_named(const char* name) {
    static void* const library = platform::load_library(NODEGLASS_LIBZIP);
    void* const symbol = library ? platform::find_symbol(library, name) : nullptr;
    if (!symbol)
        throw InvalidArgumentError(cat("needs the library ", NODEGLASS_LIBZIP, ", which cannot be loaded"));
    return symbol;
}

const Libzip& libzip() {
    static const Libzip functions;
    return functions;
}

} // namespace nodeglass
