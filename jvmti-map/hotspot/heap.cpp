#include "jvmti-map/hotspot/heap.h"

#include <atomic>
#include <bit>

#include "jvmti-map/hotspot/layout.h"

namespace helper::heap {
namespace {

using hotspot::layout;
using hotspot::load;

const vmstructs::G1Regions& regions() { return layout.spaces.regions; }

/// A region that was never committed is free.
uint32_t region_tag(uintptr_t index) {
    const uintptr_t region = index < regions().count ? load<uintptr_t>(regions().table + index * sizeof(uintptr_t)) : 0;
    return region != 0 ? load<uint32_t>(region + regions().type) : vmstructs::G1Regions::kFreeTag;
}

uint32_t tag_at(uintptr_t address) { return region_tag((address >> regions().shift) - regions().first); }

bool contains(uintptr_t space, uintptr_t address) {
    return address >= load<uintptr_t>(space + layout.spaces.young.bottom) &&
           address < load<uintptr_t>(space + layout.spaces.young.end);
}

const char* text_at(uintptr_t counter) { return counter != 0 ? reinterpret_cast<const char*>(counter) : ""; }

}  // namespace

Tracking tracking() {
    using enum vmstructs::Collector;
    if (layout.spaces.heap_end != 0) return Tracking::kInPause;
    if (layout.collector == kGenerationalZ) {
        const bool has_tables = (std::atomic_ref(heapsnoop_state.unconfirmed) & HS_NEED_SPACES) == 0;
        return has_tables ? Tracking::kByAddress : Tracking::kPollIfForced;
    }
    return layout.collector == kZ || layout.collector == kShenandoah ? Tracking::kPollWhole : Tracking::kPollPartial;
}

bool checks_jni() { return layout.checks_jni; }

bool is_g1() { return regions().table != 0; }

hs_space space_of(uintptr_t address) {
    if (is_g1()) {
        const uint32_t tag = tag_at(address);
        if (tag == regions().eden_tag) return HS_SPACE_EDEN;
        if (tag == regions().survivor_tag) return HS_SPACE_SURVIVOR;
        const bool humongous = tag == regions().starts_humongous_tag || tag == regions().continues_humongous_tag;
        return humongous ? HS_SPACE_HUMONGOUS : HS_SPACE_OLD;
    }
    const vmstructs::YoungSpaces& young = layout.spaces.young;
    if (young.eden == 0) return HS_SPACE_UNKNOWN;
    if (contains(young.eden, address)) return HS_SPACE_EDEN;
    if (contains(young.survivors[0], address)) return HS_SPACE_SURVIVOR0;
    return contains(young.survivors[1], address) ? HS_SPACE_SURVIVOR1 : HS_SPACE_OLD;
}

hs_space birth_space(uintptr_t address, uint64_t size_bytes) {
    if (layout.collector == vmstructs::Collector::kGenerationalZ)
        return tracking() == Tracking::kByAddress ? HS_SPACE_EDEN : HS_SPACE_UNKNOWN;
    const bool is_blind = !is_g1() && layout.collector == vmstructs::Collector::kG1;
    return is_blind && size_bytes > layout.g1_region_bytes / 2 ? HS_SPACE_HUMONGOUS : space_of(address);
}

bool has_collection_counters() {
    return layout.counters.young_collections != 0 && layout.counters.full_collections != 0;
}

Counts collections() {
    if (tracking() != Tracking::kInPause) return {};
    if (has_collection_counters())
        return {load<uint32_t>(layout.counters.young_collections), load<uint32_t>(layout.counters.full_collections)};
    // `_total_full_collections` is not exported. Serial counts a young collection and the full one after it as one.
    const auto all = load<uint32_t>(layout.spaces.collections);
    const auto full = load<uint32_t>(layout.spaces.collections + sizeof all);
    return {all - full, full};
}

uint32_t unannounced_collections() { return is_g1() ? 0 : collections().full; }

uint64_t last_young_ns() {
    // The counters' clock ticks in nanoseconds on Linux.
    const hotspot::Counters& counters = layout.counters;
    if (counters.young_entry_ns == 0 || counters.young_exit_ns == 0) return 0;
    return load<uint64_t>(counters.young_exit_ns) - load<uint64_t>(counters.young_entry_ns);
}

const char* cause() {
    // Serial and Parallel before JDK 25 have reset the cause by the time that they post the event.
    const char* current = text_at(layout.counters.cause);
    return strcmp(current, "No GC") == 0 ? text_at(layout.counters.last_cause) : current;
}

size_t list_humongous(uintptr_t* addresses, size_t capacity) {
    size_t count = 0;
    for (uintptr_t index = 0; index < regions().count && count < capacity; index++) {
        if (region_tag(index) == regions().starts_humongous_tag)
            addresses[count++] = (regions().first + index) << regions().shift;
    }
    return count;
}

uint64_t shape_of_array(uintptr_t address) {
    uint64_t shape = 0;
    for (const uint64_t mask : layout.array_header) {
        shape = mix(shape, load<uint64_t>(address) & mask);
        address += sizeof mask;
    }
    return shape;
}

bool has_eden_regions() {
    for (uintptr_t index = regions().count; index-- > 0;) {
        if (region_tag(index) == regions().eden_tag) return true;
    }
    return false;
}

bool starts_humongous(uintptr_t address) { return tag_at(address) == regions().starts_humongous_tag; }

bool has_room() {
    if (const vmstructs::YoungSpaces& young = layout.spaces.young; young.eden != 0) {
        constexpr uint64_t kLeastFreeBytes = 256 << 10;
        return load<uintptr_t>(young.eden + young.top) + kLeastFreeBytes <= load<uintptr_t>(young.eden + young.end);
    }
    if (is_g1()) {
        int missing = 2;
        for (uintptr_t index = 0; index < regions().count && missing > 0; index++)
            missing -= region_tag(index) == vmstructs::G1Regions::kFreeTag ? 1 : 0;
        return missing == 0;
    }
    publish_usage();
    return layout.max_memory != nullptr && heapsnoop_state.heap_used_bytes < layout.max_memory() / 8ULL * 7;
}

bool has_free_z_pages() {
    constexpr uint64_t kLeastFreeBytes = 2 << vmstructs::kZGranuleShift;
    publish_usage();
    return layout.max_memory != nullptr &&
           heapsnoop_state.heap_used_bytes + kLeastFreeBytes <= static_cast<uint64_t>(layout.max_memory());
}

vmstructs::ZPhases z_phases() {
    const auto phase = [](int generation) {
        return std::bit_cast<vmstructs::ZPhase>(load<uint64_t>(layout.z.maps.generations[generation] + layout.z.phase));
    };
    return {phase(vmstructs::kZYoung), phase(vmstructs::kZOld)};
}

void distrust_z_tables() { std::atomic_ref(heapsnoop_state.unconfirmed) |= HS_NEED_SPACES; }

uint64_t publish_usage() {
    if (layout.total_memory == nullptr || layout.free_memory == nullptr) return 0;
    const jlong committed = layout.total_memory();
    const jlong free = layout.free_memory();
    heapsnoop_state.heap_committed_bytes = committed;
    if (free > committed) return 0;
    heapsnoop_state.heap_used_bytes = committed - free;
    return committed - free;
}

}  // namespace helper::heap
