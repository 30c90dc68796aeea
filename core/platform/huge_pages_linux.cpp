// Has mimalloc ask for huge pages: faults on small ones are a fifth of opening a large model.
// Only a program that allocates with mimalloc links this file.
#ifdef __linux__

#include <mimalloc.h>

namespace {

void ask_for_huge_pages() {
    mi_option_enable(mi_option_large_os_pages);
}

// By main(), the C++ library has made mimalloc take its first 32 MiB.
__attribute__((used, section(".preinit_array"))) void (*const kBeforeAnyLibrary)() = ask_for_huge_pages;

} // namespace

#endif
