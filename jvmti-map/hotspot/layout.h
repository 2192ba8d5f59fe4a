// All that the helper knows of the JVM that it is in. A part that has not been confirmed is all zero.
#pragma once

#include "jvmti-map/hotspot/memory.h"
#include "vmstructs/spaces.h"
#include "vmstructs/threads.h"
#include "vmstructs/z_tables.h"

namespace helper::hotspot {

/// Addresses of performance counters; 0 with -XX:-UsePerfData.
struct Counters {
    uintptr_t young_collections, full_collections, young_entry_ns, young_exit_ns;
    uintptr_t cause, last_cause;
    uintptr_t compiles;  // 0 too from JDK 20 on, where code is freed only by collections
    uintptr_t unloaded_classes;
    uintptr_t z_major_pauses;
};

/// The bits of an array's first words that hold its class and its length.
using ArrayHeaderMask = std::array<uint64_t, 3>;

struct alignas(64) Layout {
    // Each sample reads these.
    uint32_t jni_offset;  // of the JNIEnv in a JavaThread
    vmstructs::ThreadCounters thread_counters;
    vmstructs::ThreadAnchor thread_anchor;
    vmstructs::Collector collector;
    bool uses_tlabs;
    bool sampler_miscounts;  // before JDK 25 (JDK-8356372)
    bool has_jdk11_sampler;  // with the three further faults in sampling/sampler.h
    vmstructs::Spaces spaces;
    vmstructs::ZTables z;  // in their place on generational ZGC

    int major_version;
    bool checks_jni;
    bool moves_humongous;  // G1's last-ditch full GC, from JDK 21 on
    uint64_t g1_region_bytes;
    Counters counters;
    vmstructs::ThreadList thread_list;
    ArrayHeaderMask array_header;
    uint32_t mirror_class;  // the offset of the Klass* in a java.lang.Class
    jlong (*max_memory)();
    jlong (*total_memory)();
    jlong (*free_memory)();
    uint32_t confirmed;  // bits of hs_need

    bool has(uint32_t needs) const { return (confirmed & needs) == needs; }

    /// Reads the JVM's description of itself, and checks it against this thread and a few objects that it makes. No
    /// read can fault. Empty if there is no descriptor or no room in the heap for that.
    static std::optional<Layout> confirm(JNIEnv* jni);
};

/// What libjvm exports under this name, or null.
void* libjvm_symbol(const char* name);

/// Set once, before the helper's thread starts.
inline constinit Layout layout{};

}  // namespace helper::hotspot
