// A library that Mallocs loads and unloads.
#include <cstdlib>

extern "C" void* plugin_allocate(size_t bytes) { return malloc(bytes); }
