// A library with its own operators new and delete, which count their blocks.
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<long> made, deleted;

}  // namespace

[[gnu::noipa]] void* operator new(size_t bytes) {
    made++;
    return malloc(bytes);
}

[[gnu::noipa]] void operator delete(void* block) noexcept {
    deleted++;
    free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept { ::operator delete(block); }

/// For arrays it is libstdc++ that calls them.
extern "C" bool reaches_own_operators(bool for_array) {
    const long made_before = made, deleted_before = deleted;
    void* volatile block = for_array ? ::operator new[](100) : ::operator new(100);
    for_array ? ::operator delete[](block) : ::operator delete(block);
    return made > made_before && deleted > deleted_before;
}
