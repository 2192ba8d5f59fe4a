#include "vmstructs/z_tables.h"

#include <bit>

namespace vmstructs {
namespace {

constexpr Address kZReachBytes = 32 << 10;

/// A ZGeneration lies inside the ZHeap and is not exported. Its vtable is followed by its id, the addresses of the page
/// allocator and the page table, and its forwarding table.
void find_generations(Lookup& in, Address heap, Address page_table, ZMaps& maps) {
    const Address allocator = heap + in[Id::kZPageAllocator];
    for (Address at = page_table; at < heap + kZReachBytes && !in.gap(); at += sizeof(Address)) {
        const auto words = in.at<std::array<uint64_t, 5>>(at);
        const uint8_t id = words[0];
        if (id < 2 && words[1] == allocator && words[2] == page_table && words[3] <= maps.granules) {
            maps.granules = words[3];  // From JDK 25 on the page table's size is rounded up.
            maps.forwardings[id] = words[4];
            maps.generations[id] = at - sizeof(Address);
        }
        if (maps.forwardings[kZYoung] != 0 && maps.forwardings[kZOld] != 0) return;
    }
    in.require(false);
}

/// The phase follows the three members that point back to their generation: marking, relocation and the relocation
/// set. A new page says what the cycles are.
uint32_t find_phase(Lookup& in, const ZMaps& maps, const ZPageHead& page) {
    int back_pointers = 0;
    for (uint32_t offset = 0; offset < kZReachBytes && !in.gap(); offset += sizeof(ZPhase)) {
        const auto holds = [&](int generation, uint32_t cycle) {
            const auto phase = in.at<ZPhase>(maps.generations[generation] + offset);
            return phase.stage <= ZPhase::kRelocate && phase.cycle == cycle && cycle != 0;
        };
        if (back_pointers < 3) {
            back_pointers += in.at(maps.generations[kZYoung] + offset) == maps.generations[kZYoung] ? 1 : 0;
        } else if (holds(kZYoung, page.cycle) && holds(kZOld, page.other_cycle)) {
            return offset;
        }
    }
    in.require(false);
    return 0;
}

}  // namespace

ZMaps ZMaps::read(Lookup& in, Address collected_heap) {
    using enum Id;
    const Address heap = collected_heap + in[kZHeap];
    const Address page_table = heap + in[kZPageTable];
    ZMaps maps{.pages = in.value(kZPageMap, page_table),
               .granules = in.at(page_table),
               .offset_mask = in.at(in.value(kZOffsetMask, in.value(kZGlobals)))};
    in.require(maps.granules <= kZMaxGranules && is_power_of_two(maps.base()) && maps.offset_mask >> kZOffsetBits == 0);
    find_generations(in, heap, page_table, maps);
    return maps;
}

ZTables ZTables::read(Lookup& in) {
    using enum Id;
    const ZTables tables{.maps = ZMaps::read(in, in.value(kHeap)),
                         .forwarding_bytes = static_cast<uint32_t>(in[kZForwardingBytes]),
                         .extent_is_size = in.prefers(kZRangeBytes, kZRangeEnd) ? 1U : 0U};
    in.require(in[kZRangeStart] == 0 && in[tables.extent_is_size != 0 ? kZRangeBytes : kZRangeEnd] == sizeof(uint64_t));
    in.require(in[kZPageType] == offsetof(ZPageHead, type) && in[kZPageCycle] == offsetof(ZPageHead, cycle) &&
               in[kZPageRange] == offsetof(ZPageHead, start) && in[kZPageTop] == offsetof(ZPageHead, top));
    in.require(in[kZForwardingRange] == offsetof(ZForwardingHead, start) &&
               in[kZForwardingShift] == offsetof(ZForwardingHead, alignment_shift) &&
               in[kZForwardingEntries] == offsetof(ZForwardingHead, length));
    const ZMaps& maps = tables.maps;
    for (const Address map : {maps.pages, maps.forwardings[kZYoung], maps.forwardings[kZOld]}) {
        in.at(map);
        in.at(map + (maps.granules - 1) * sizeof(Address));
    }
    return tables;
}

void ZTables::probe(Lookup& in, Address object) {
    const uint64_t offset = object - maps.base();
    in.require(offset >> kZGranuleShift < maps.granules);
    const auto page = in.at<ZPageHead>(in.at(maps.pages + (offset >> kZGranuleShift) * sizeof(Address)));
    in.require(page.type == 0 && page.generation == kZYoung && page.age == ZPageHead::kEdenAge);
    in.require(bytes_of(page) == 1 << kZGranuleShift && page.start <= offset && offset < page.top &&
               page.top <= page.start + bytes_of(page));
    // From JDK 25 on a live map starts with the size of its segments, and the logarithm of that.
    const auto [size, shift] = std::bit_cast<std::array<uint32_t, 2>>(page.rest[0]);
    live_map_words = shift != 0 && shift < 32 && size == 1U << shift ? 1 : 0;
    in.require(static_cast<uint32_t>(page.rest[live_map_words]) == 0);  // no cycle has filled it
    phase = find_phase(in, maps, page);
}

}  // namespace vmstructs
