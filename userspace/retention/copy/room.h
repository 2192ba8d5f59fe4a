// Estimates of what a search will take, from samples of the heap of a JVM that is running.
#pragma once

#include "retention/copy/snapshot.h"
#include "target/process/process.h"

namespace heapsnoop::retention {

/// The memory that a search needs, and what this process can have.
class Room {
public:
    /// `snapshot` has the classes. The number of objects decides the size of their graph.
    Room(const target::Process& jvm, const Snapshot& snapshot, const hotspot::HeapExtent& extent, bool holds_copy);

    uint64_t needed_bytes(uint64_t heap_bytes) const;
    uint64_t most_heap_bytes() const;
    /// Throws unless a heap of that size fits.
    void require(uint64_t heap_bytes) const;

private:
    pid_t pid_;
    bool holds_copy_;
    double bytes_per_heap_byte_;
    uint64_t spare_bytes_;
    std::string_view whose_;
};

/// Copies a few pieces of the heap into `copy`, and extrapolates.
std::chrono::nanoseconds time_to_copy(pid_t pid, const hotspot::HeapExtent& extent, MemoryCopy& copy);

}  // namespace heapsnoop::retention
