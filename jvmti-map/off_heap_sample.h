// The path from a block that the sampler has found due to `heapsnoop:off_heap_alloc`.
#pragma once

#include "jvmti-map/off_heap/thread_slots.h"

namespace helper::off_heap {

/// For a block that is freed whole.
void sample_block(ThreadSlot& slot, const void* block, uint64_t size_bytes, hs_space space);
void sample_mapping(ThreadSlot& slot, const void* start, uint64_t size_bytes);

}  // namespace helper::off_heap
