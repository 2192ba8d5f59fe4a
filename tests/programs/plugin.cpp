// A library that Mallocs loads and unloads.
#include <cstdlib>
#include <new>

extern "C" {

/// libstdc++ makes the call of malloc, so it is sampled however new this library is.
[[gnu::noinline, gnu::visibility("hidden")]] void first_version(size_t bytes) {
    void* volatile block = ::operator new(bytes);
    ::operator delete(block);
}

void* plugin_allocate(size_t bytes) {
    first_version(bytes);
    return malloc(bytes);
}
}
