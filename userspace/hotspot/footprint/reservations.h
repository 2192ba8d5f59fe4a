// The address ranges that HotSpot reserves for metaspace and for its collectors' tables. VMStructs exports neither, so
// the structures that describe them are known by their shape. What is not found is reported as other memory.
#pragma once

#include "events/events.h"
#include "hotspot/ranges.h"

namespace heapsnoop::hotspot {

/// Where a search may look.
struct SearchSpace {
    const Memory& memory;
    Range statics;           // libjvm's variables
    const Ranges& readable;  // private memory outside the heap; a read of anything else could make it resident
    const Ranges& reserved;  // that, and what is inaccessible
};

/// One of metaspace's VirtualSpaceLists: that of the classes, or that of the rest. It lasts as long as the JVM.
struct MetaspaceList {
    Address address = 0;
    Address head = 0;  // where it points to its first node

    /// Empty unless the nodes' sizes add up to the list's own count, which they may fail to do while the JVM runs.
    std::vector<Range> nodes(const Memory& memory) const;

    static std::vector<MetaspaceList> find(const SearchSpace& space);
};

/// Card tables, mark bitmaps, offset tables and the like. They are reserved at the start, in proportion to the heap.
/// `heap` is the CollectedHeap.
std::vector<Range> find_collector_tables(const SearchSpace& space, events::Collector collector, Address heap,
                                         uint64_t heap_bytes);

}  // namespace heapsnoop::hotspot
