#include "hotspot/heap/heap_extent.h"

#include <algorithm>

#include "hotspot/cached_memory.h"
#include "vmstructs/spaces.h"

namespace heapsnoop::hotspot {
namespace {

constexpr uint64_t kMaxRegions = 1 << 22;

void add_young_spaces(const vmstructs::YoungSpaces& young, HeapLayout& layout) {
    for (const Address space : {young.eden, young.survivors[0], young.survivors[1]}) {
        layout.spaces.push_back({space, young.bottom, young.top});
    }
}

void read_spaces(vmstructs::Lookup& in, Address heap, bool is_cms, HeapLayout& layout) {
    using enum vmstructs::Id;
    using Kind = vmstructs::Collector;
    const auto space = [&](Address address, vmstructs::Id bottom, vmstructs::Id top) {
        return HeapLayout::Space{address, static_cast<uint32_t>(in[bottom]), static_cast<uint32_t>(in[top])};
    };
    switch (is_cms ? events::Collector::kSerial : layout.collector) {
        case events::Collector::kG1: {
            const vmstructs::G1Regions regions = vmstructs::Spaces::read(in, Kind::kG1).regions;
            const bool is_a_space = !in.has(kG1RegionBottom) && in.has(kCmsSpace);  // JDK 11
            layout.regions = space(regions.table, is_a_space ? kSerialBottom : kG1RegionBottom, kG1RegionTop);
            layout.region_count = regions.count;
            break;
        }
        case events::Collector::kShenandoah:
        case events::Collector::kGenerationalShenandoah:
            layout.regions = space(in.value(kShenandoahRegions, heap), kShenandoahBottom, kShenandoahTop);
            layout.region_count = in.value(kShenandoahRegionCount, heap);
            break;
        case events::Collector::kParallel: {
            add_young_spaces(vmstructs::Spaces::read(in, Kind::kParallel).young, layout);
            const Address old = in.prefers(kParallelOld, kParallelOldStatic) ? in.value(kParallelOld, heap)
                                                                             : in.value(kParallelOldStatic);
            layout.spaces.push_back(space(in.value(kParallelOldSpace, old), kParallelBottom, kParallelTop));
            break;
        }
        case events::Collector::kSerial: {
            add_young_spaces(vmstructs::Spaces::read(in, Kind::kSerial).young, layout);
            const Address old = in.value(is_cms ? kCmsSpace : kSerialOldSpace, in.value(kSerialOld, heap));
            layout.spaces.push_back(space(old, kSerialBottom, is_cms ? kSerialEnd : kSerialTop));
            break;
        }
        case events::Collector::kEpsilon:
            layout.spaces.push_back(space(in.value(kEpsilonSpace, heap), kSerialBottom, kSerialTop));
            break;
        default:
            in.require(false);
    }
    in.require(layout.region_count <= kMaxRegions);
}

}  // namespace

bool sort_and_join(std::vector<Range>& ranges) {
    std::ranges::sort(ranges, {}, &Range::start);
    std::vector<Range> joined;
    for (const Range& range : ranges) {
        if (range.start == range.end) continue;
        if (range.start > range.end || (range.start | range.end) % sizeof(Address) != 0) return false;
        if (!joined.empty() && range.start < joined.back().end) return false;
        if (!joined.empty() && range.start == joined.back().end) {
            joined.back().end = range.end;
        } else {
            joined.push_back(range);
        }
    }
    ranges = std::move(joined);
    return true;
}

uint64_t total_bytes(const std::vector<Range>& ranges) {
    uint64_t sum = 0;
    for (const Range& range : ranges) sum += range.bytes();
    return sum;
}

HeapLayout HeapLayout::read(vmstructs::Lookup& in, const VmFlags& flags) {
    using enum vmstructs::Id;
    const Address heap = in.value(kHeap);
    HeapLayout layout{.collector = flags.collector(),
                      .is_collecting = heap + in[kIsCollecting],
                      .has_free_lists = flags.boolean("UseConcMarkSweepGC").value_or(false)};
    const Address reserved = heap + in[kHeapReserved];
    // A wrong place would let a copy be taken while objects move.
    in.require(layout.is_collecting == reserved + 2 * sizeof(Address));
    if (layout.collector == events::Collector::kZ || layout.collector == events::Collector::kGenerationalZ) {
        layout.z = ZLayout::read(in, heap, layout.collector);
        return layout;
    }
    layout.reserved.start = in.value(kMemRegionStart, reserved);
    layout.reserved.end = layout.reserved.start + in.value(kMemRegionWords, reserved) * sizeof(Address);
    read_spaces(in, heap, layout.has_free_lists, layout);
    return layout;
}

std::optional<HeapExtent> HeapLayout::extent(const Memory& memory) const {
    HeapExtent extent;
    if (z.kind != ZKind::kNone) {
        const bool is_sound = z.read_pages(memory, extent.ranges, extent.used_bytes, extent.z);
        return is_sound && sort_and_join(extent.ranges) ? std::optional(extent) : std::nullopt;
    }
    const CachedMemory cached(memory, 256 << 20);
    std::vector<Space> all = spaces;
    for (const Address region : memory.array<Address>(regions.address, region_count)) {
        if (region != 0) all.push_back({region, regions.bottom, regions.top});
    }
    for (const Space& space : all) {
        const Range range{cached.at(space.address + space.bottom), cached.at(space.address + space.top)};
        if (range.start < reserved.start || range.end > reserved.end) return std::nullopt;
        extent.ranges.push_back(range);
    }
    if (!sort_and_join(extent.ranges) || extent.ranges.empty()) return std::nullopt;
    extent.used_bytes = has_free_lists ? 0 : extent.bytes();
    return extent;
}

}  // namespace heapsnoop::hotspot
