// What the helper can see of the Java heap by reading the collector's own tables.
#pragma once

#include "jvmti-map/base/common.h"
#include "vmstructs/z_tables.h"

namespace helper::heap {

enum class Tracking : uint8_t {
    kInPause,       // G1, Parallel, Serial: a handle's slot is current when a pause ends
    kPollWhole,     // ZGC, Shenandoah: every cycle covers the whole heap
    kPollPartial,   // generational Shenandoah and unknown collectors: only a forced GC is known to cover it all
    kByAddress,     // generational ZGC, where a weak handle keeps a young object alive
    kPollIfForced,  // the same, if its tables cannot be read
};

Tracking tracking();
bool is_g1();
bool checks_jni();

/// Reads no Java object, so a stale address is harmless.
hs_space space_of(uintptr_t address);

/// The same, but it knows a humongous object even where G1's tables cannot be read.
hs_space birth_space(uintptr_t address, uint64_t size_bytes);

struct Counts {
    uint32_t young = 0;
    uint32_t full = 0;
};
Counts collections();

/// Rises at least with each GC that posts no event, as some full ones of Parallel and Serial do.
uint32_t unannounced_collections();

/// Without the performance counters, the counts come from words that no check at the start can confirm.
bool has_collection_counters();

/// How long the last young collection took; 0 with -XX:-UsePerfData.
uint64_t last_young_ns();

/// The cause of the collection that is ending; empty with -XX:-UsePerfData.
const char* cause();

/// Writes the addresses of G1's humongous objects in rising order, and returns how many there are.
size_t list_humongous(uintptr_t* addresses, size_t capacity);
/// The same for arrays of one class and length, whatever they hold and wherever they are moved. For all of them, if
/// the layout of their header is unknown.
uint64_t shape_of_array(uintptr_t address);
bool has_eden_regions();
bool starts_humongous(uintptr_t address);

/// Whether a few small objects would fit now. An allocation that fails costs full collections, and can set off the
/// JVM's actions on OutOfMemoryError.
bool has_room();

/// The same on ZGC, which is often nearly full just before it collects.
bool has_free_z_pages();

/// For Tracking::kByAddress. A pause may be changing them.
vmstructs::ZPhases z_phases();
/// Ends Tracking::kByAddress for good. Any thread may call it.
void distrust_z_tables();

/// Updates the heap's use in `heapsnoop_state`, and returns it. 0 is unknown.
uint64_t publish_usage();

}  // namespace helper::heap
