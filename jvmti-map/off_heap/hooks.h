// What the JVM and its libraries call in place of malloc, mmap and their kin.
#pragma once

#include "jvmti-map/off_heap/redirection.h"

namespace helper::off_heap {

/// Finds the real functions, and gives the redirection the hooks. Once, unless it fails.
bool prepare_hooks(Redirection& redirection);

/// Whether the allocator tells the sizes of its blocks. Otherwise the total means nothing.
bool can_count_frees();

}  // namespace helper::off_heap
