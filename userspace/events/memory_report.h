#pragma once

#include "events/events.h"

namespace heapsnoop::events {

/// What `heapsnoop memory` finds.
struct MemoryReport {
    Start jvm;
    Gauges gauges;
    std::string allocator;  // "glibc", "jemalloc"; empty if unknown
    uint64_t arenas = 0;    // of glibc
    /// ZGC's heap is a file in memory. The cgroup counts all that is committed, whether or not it has been touched.
    uint64_t heap_file_bytes = 0;
};

}  // namespace heapsnoop::events
