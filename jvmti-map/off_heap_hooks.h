// What the JVM and its libraries call in place of malloc, mmap and their kin.
//
// These run on any thread, in any state of the JVM and under any lock. So they make no call of JNI or JVMTI that enters
// the JVM, and wait for nothing that the real function would not.
#pragma once

#include "jvmti-map/off_heap/real_functions.h"
#include "jvmti-map/off_heap/redirection.h"

namespace helper::off_heap {

/// The hooks for any allocator. malloc, free and the operators are at the indices of their real functions.
using Redirects = std::array<Redirect, kFunctions>;
Redirects list_redirects();

/// Quicker ones, which need `real.has_chunk_sizes`. `free` serves operator delete too.
struct GlibcHooks {
    void *malloc, *operator_new, *free;
};
GlibcHooks glibc_hooks();

/// The destructor of the key `real.sampled_thread`.
void end_sampled_thread(void* own);

}  // namespace helper::off_heap
