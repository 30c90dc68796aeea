// Has mimalloc ask for huge pages: faults on small ones are a fifth of opening a large model.
// Only a program that allocates with mimalloc links this file.
#ifdef __linux__

#include <cstdint>

#include <mimalloc.h>
#include <sys/mman.h>

namespace {

/// What mimalloc hands to a thread at a time.
constexpr size_t kSegment = size_t(32) << 20;

/// Once these are used up, the first segment of a further thread gets small pages, and keeps them when another
/// thread takes it over. They are never given back, so the window has only one for itself and one for reading.
void reserve_first_segments() {
    constexpr size_t kReserved = NODEGLASS_HUGE_SEGMENTS * kSegment;
    constexpr size_t kSmallStart = size_t(2) << 20;
    void* const mapped = ::mmap(nullptr, kReserved + kSegment, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        return;
    const size_t skipped = kSegment - reinterpret_cast<uintptr_t>(mapped) % kSegment;
    char* const start = static_cast<char*>(mapped) + skipped;
    ::madvise(start, kSegment, MADV_HUGEPAGE);
    // An idle thread or a small model never gets past the start of one.
    for (size_t offset = kSegment; offset < kReserved; offset += kSegment)
        ::madvise(start + offset + kSmallStart, kSegment - kSmallStart, MADV_HUGEPAGE);
    mi_manage_os_memory(start, kReserved, /*is_committed=*/true, /*is_large=*/false, /*is_zero=*/true, -1);
}

void ask_for_huge_pages() {
    mi_option_enable(mi_option_large_os_pages);
    // From version 3 on, threads share one arena.
    if (MI_MALLOC_VERSION < 300)
        reserve_first_segments();
}

// By main(), the C++ library has made mimalloc take its first 32 MiB.
__attribute__((used, section(".preinit_array"))) void (*const kBeforeAnyLibrary)() = ask_for_huge_pages;

} // namespace

#endif
