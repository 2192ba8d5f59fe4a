// Which parts of a JVM's heap hold objects.
#pragma once

#include "hotspot/heap/z_heap.h"
#include "hotspot/vm_flags.h"

namespace heapsnoop::hotspot {

uint64_t total_bytes(const std::vector<Range>& ranges);
/// Drops empty ranges and joins adjacent ones. Returns false if any overlap, or are not of whole words.
bool sort_and_join(std::vector<Range>& ranges);

struct HeapExtent {
    std::vector<Range> ranges;  // rising, and not adjacent
    uint64_t used_bytes = 0;    // 0 on CMS, whose old space has free lists
    ZState z;

    uint64_t bytes() const { return total_bytes(ranges); }
};

struct HeapLayout {
    /// A space or a region. It is in use from the address at `bottom` up to the one at `top`.
    struct Space {
        Address address;
        uint32_t bottom, top;
    };

    events::Collector collector;
    Address is_collecting;  // a byte that is set during each pause of the collector
    Range reserved;
    std::vector<Space> spaces;
    bool has_free_lists;
    /// An array of `region_count` addresses, each 0 or that of a space with these offsets.
    Space regions;
    uint64_t region_count;
    ZLayout z;

    static HeapLayout read(vmstructs::Lookup& in, const VmFlags& flags);

    /// Empty if it makes no sense, as can happen while the JVM runs.
    std::optional<HeapExtent> extent(const Memory& memory) const;
};

}  // namespace heapsnoop::hotspot
