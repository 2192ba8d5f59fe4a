// ZGC's pages. Its references carry a colour, and one of an old colour may hold the address from which the object has
// since moved. A forwarding table then has the new one.
#pragma once

#include "events/events.h"
#include "hotspot/vm_structs.h"

namespace heapsnoop::hotspot {

enum class ZKind : uint8_t { kNone, kJdk11, kOneGeneration, kGenerational };

/// Where the objects of one page have gone.
struct ZForwarding {
    Range page;  // as offsets in the heap
    uint32_t alignment_shift = 0;
    Range entries;  // 64 bits each, in the JVM's memory
};

/// What it takes to read references at one moment.
struct ZState {
    static constexpr int kYoung = 0, kOld = 1;

    ZKind kind = ZKind::kNone;
    Address base = 0;  // plus an offset is an address at which the heap can be read
    uint64_t offset_mask = 0;
    uint64_t stale_mask = 0;                              // with one generation: the colours that may need forwarding
    uint64_t good_colour = 0;                             // with two
    std::array<std::vector<ZForwarding>, 2> forwardings;  // rising; one generation counts as young
};

/// A reference of generational ZGC.
struct ZPointer {
    Address address = 0;  // 0 for null, and for what is no reference
    /// Bit 0 flips when a young collection starts to move objects, and bit 1 when an old one does.
    unsigned remapping = 0;
    bool is_old_to_old = false;

    static ZPointer decode(uint64_t coloured);
    static uint64_t encode(Address address, uint64_t colour);
};

struct ZLayout {
    ZKind kind;
    Address page_map;
    uint64_t granules;  // of the maps that are read
    std::array<Address, 2> forwarding_maps;
    uint32_t page_top;
    uint32_t page_forwarding;                                        // JDK 11
    uint32_t forwarding_shift, forwarding_length, forwarding_bytes;  // later ones
    Address good_mask, stale_mask;
    uint64_t offset_mask;

    static ZLayout read(vmstructs::Lookup& in, Address collected_heap, events::Collector collector);

    /// The maps cover terabytes, and reading them is part of a pause. Only what the JVM has mapped can hold pages.
    void limit_to(const Memory& memory, const std::vector<Range>& mappings);

    /// Returns false if they make no sense.
    bool read_pages(const Memory& memory, std::vector<Range>& ranges, uint64_t& used_bytes, ZState& state) const;
};

}  // namespace heapsnoop::hotspot
