#include "jvmti-map/heap.h"

#include "jvmti-map/vm.h"

namespace helper::heap {
namespace {

Tracking mode;
bool is_checking_jni;
uintptr_t total_collections;
uint64_t blind_humongous_bytes = UINT64_MAX;
uintptr_t young_count, young_entry, young_exit;
const char* current_cause = "";
const char* last_cause = "";
jlong (*total_memory)();
jlong (*free_memory)();

struct Regions {
    uintptr_t table = 0;
    uintptr_t count = 0;
    uintptr_t first = 0;
    uint32_t shift = 0;
    uintptr_t type_offset = 0;
} regions;

struct Generations {
    uintptr_t eden = 0;
    uintptr_t survivors[2] = {};
    uintptr_t bottom_offset = 0;
    uintptr_t end_offset = 0;
} generations;

// The bits of a G1 region's tag that are the same in every JDK.
constexpr uint32_t kEdenTag = 2, kSurvivorTag = 3, kHumongousBit = 4, kContinuesBit = 1;

bool find_regions(uintptr_t heap) {
    vm::Fields fields;
    // In JDK 12 to 15 it is a pointer.
    const uintptr_t manager = vm::is_pointer("G1CollectedHeap", "_hrm")
                                  ? fields.word(heap, "G1CollectedHeap", "_hrm")
                                  : heap + fields.offset("G1CollectedHeap", "_hrm");
    const uintptr_t table = manager + fields.offset("HeapRegionManager|G1HeapRegionManager", "_regions");
    const Regions found{fields.word(table, "G1HeapRegionTable", "_base"),
                        fields.word(table, "G1HeapRegionTable", "_length"),
                        fields.word(table, "G1HeapRegionTable", "_bias"),
                        static_cast<uint32_t>(fields.word(table, "G1HeapRegionTable", "_shift_by")),
                        fields.offset("HeapRegion|G1HeapRegion", "_type")};
    if (fields.whole()) regions = found;
    return regions.table != 0;
}

bool find_generations(vm::Fields& fields, uintptr_t young, const char* young_type, const char* space_types) {
    Generations found{fields.word(young, young_type, "_eden_space"),
                      {fields.word(young, young_type, "_from_space"), fields.word(young, young_type, "_to_space")},
                      fields.offset(space_types, "_bottom"),
                      fields.offset(space_types, "_end")};
    // "From" and "to" swap at each collection. Survivor 0 is the space that the collector made first.
    if (found.survivors[0] > found.survivors[1]) {
        found = {found.eden, {found.survivors[1], found.survivors[0]}, found.bottom_offset, found.end_offset};
    }
    if (fields.whole()) generations = found;
    return fields.whole();
}

bool find_spaces(uintptr_t heap) {
    vm::Fields fields;
    if (vm::flag_is_on("UseG1GC")) return find_regions(heap);
    if (vm::flag_is_on("UseParallelGC")) {
        const uintptr_t young = fields.word(0, "ParallelScavengeHeap", "_young_gen");
        return find_generations(fields, young, "PSYoungGen", "MutableSpace|ImmutableSpace");
    }
    if (vm::flag_is_on("UseSerialGC")) {
        const uintptr_t young = fields.word(heap, "GenCollectedHeap|SerialHeap", "_young_gen");
        return find_generations(fields, young, "DefNewGeneration", "Space|ContiguousSpace");
    }
    return false;
}

Tracking choose_tracking(uintptr_t heap) {
    if (total_collections != 0 && find_spaces(heap)) return Tracking::kInPause;
    if (vm::flag_is_on("UseZGC")) {
        const bool generational = vm::major_version() >= 24 || vm::flag_is_on("ZGenerational");
        return generational ? Tracking::kPollIfForced : Tracking::kPollWhole;
    }
    if (const uintptr_t kind = vm::flag("ShenandoahGCMode"); kind != 0 && vm::flag_is_on("UseShenandoahGC")) {
        return strcmp(load<const char*>(kind), "generational") == 0 ? Tracking::kPollPartial : Tracking::kPollWhole;
    }
    return Tracking::kPollPartial;
}

uint32_t region_tag(uintptr_t index) {
    const uintptr_t region = index < regions.count ? load<uintptr_t>(regions.table + index * sizeof(uintptr_t)) : 0;
    return region != 0 ? load<uint32_t>(region + regions.type_offset) : 0;
}

uint32_t tag_at(uintptr_t address) { return region_tag((address >> regions.shift) - regions.first); }

bool is_humongous_start(uint32_t tag) { return (tag & (kHumongousBit | kContinuesBit)) == kHumongousBit; }

bool contains(uintptr_t space, uintptr_t address) {
    return address >= load<uintptr_t>(space + generations.bottom_offset) &&
           address < load<uintptr_t>(space + generations.end_offset);
}

const char* perf_text(const char* name) {
    const uintptr_t text = vm::perf_counter(name);
    return text != 0 ? reinterpret_cast<const char*>(text) : "";
}

}  // namespace

void init() {
    const uintptr_t heap = vm::static_pointer("Universe", "_collectedHeap");
    const int64_t counter = vm::field("CollectedHeap", "_total_collections");
    if (heap != 0 && counter != vm::kMissing) total_collections = heap + counter;
    mode = choose_tracking(heap);
    is_checking_jni = vm::flag_is_on("CheckJNICalls");
    if (const uintptr_t region_bytes = vm::flag("G1HeapRegionSize");
        region_bytes != 0 && vm::flag_is_on("UseG1GC") && !is_g1()) {
        blind_humongous_bytes = load<uint64_t>(region_bytes) / 2;
    }
    current_cause = perf_text("sun.gc.cause");
    last_cause = perf_text("sun.gc.lastCause");
    young_count = vm::perf_counter("sun.gc.collector.0.invocations");
    young_entry = vm::perf_counter("sun.gc.collector.0.lastEntryTime");
    young_exit = vm::perf_counter("sun.gc.collector.0.lastExitTime");
    total_memory = reinterpret_cast<jlong (*)()>(vm::symbol("JVM_TotalMemory"));
    free_memory = reinterpret_cast<jlong (*)()>(vm::symbol("JVM_FreeMemory"));
}

Tracking tracking() { return mode; }

bool checks_jni() { return is_checking_jni; }

bool is_g1() { return regions.table != 0; }

hs_space space_of(uintptr_t address) {
    if (is_g1()) {
        const uint32_t tag = tag_at(address);
        if (tag == kEdenTag) return HS_SPACE_EDEN;
        if (tag == kSurvivorTag) return HS_SPACE_SURVIVOR;
        return (tag & kHumongousBit) != 0 ? HS_SPACE_HUMONGOUS : HS_SPACE_OLD;
    }
    if (generations.eden == 0) return HS_SPACE_UNKNOWN;
    if (contains(generations.eden, address)) return HS_SPACE_EDEN;
    if (contains(generations.survivors[0], address)) return HS_SPACE_SURVIVOR0;
    return contains(generations.survivors[1], address) ? HS_SPACE_SURVIVOR1 : HS_SPACE_OLD;
}

hs_space birth_space(uintptr_t address, uint64_t size_bytes) {
    return size_bytes > blind_humongous_bytes ? HS_SPACE_HUMONGOUS : space_of(address);
}

Counts collections() {
    if (total_collections == 0) return {};
    // `_total_full_collections` is not exported. It follows `_total_collections` in every JDK.
    const auto all = load<uint32_t>(total_collections), full = load<uint32_t>(total_collections + sizeof(uint32_t));
    // Serial counts a young collection and the full one that follows it as one.
    return {all, full, young_count != 0 ? load<uint32_t>(young_count) : all - full};
}

uint64_t last_young_ns() {
    // The counters' clock ticks in nanoseconds on Linux.
    return young_entry != 0 && young_exit != 0 ? load<uint64_t>(young_exit) - load<uint64_t>(young_entry) : 0;
}

const char* cause() {
    // Serial and Parallel before JDK 25 have reset the cause by the time that they post the event.
    return strcmp(current_cause, "No GC") == 0 ? last_cause : current_cause;
}

size_t list_humongous(uintptr_t* addresses, size_t capacity) {
    size_t count = 0;
    for (uintptr_t index = 0; index < regions.count && count < capacity; index++) {
        if (is_humongous_start(region_tag(index))) addresses[count++] = (regions.first + index) << regions.shift;
    }
    return count;
}

bool has_eden_regions() {
    for (uintptr_t index = regions.count; index-- > 0;) {
        if (region_tag(index) == kEdenTag) return true;
    }
    return false;
}

bool starts_humongous(uintptr_t address) { return is_humongous_start(tag_at(address)); }

void publish_usage() {
    if (total_memory == nullptr || free_memory == nullptr) return;
    const jlong committed = total_memory();
    const jlong free = free_memory();
    heapsnoop_state.heap_committed_bytes = committed;
    if (free <= committed) heapsnoop_state.heap_used_bytes = committed - free;
}

}  // namespace helper::heap
