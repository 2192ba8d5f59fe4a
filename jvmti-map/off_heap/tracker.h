#pragma once

#include "jvmti-map/base/wakeup.h"
#include "jvmti-map/off_heap/byte_sampler.h"
#include "jvmti-map/off_heap/redirection.h"
#include "jvmti-map/off_heap/watched_mallocs.h"
#include "jvmti-map/off_heap/watched_mappings.h"

namespace helper::off_heap {

/// All the state of the sampling of malloc and mmap. It is megabytes, and all zero until that is first asked for.
///
/// The hooks run on any thread, in any state of the JVM and under any lock. So they make no call of JNI or JVMTI that
/// enters the JVM, allocate nothing, and never wait.
struct Tracker {
    /// What all consumers together ask for.
    struct Demand {
        uint32_t interval_bytes = 0, samples_per_second = 0;
        uint64_t heap_start = 0, heap_end = 0;

        void add(const hs_request& held);
    };

    // For the helper's thread.

    /// Redirects the calls, or with an interval of 0 undoes that. False if it cannot.
    bool configure(JNIEnv* jni, const Demand& demand);
    /// Reports the frees so far, and then the total.
    void report(ChangeReporter& reporter);
    void report_if_due(ChangeReporter& reporter);
    void list(ChangeBatch& batch);

    // For the hooks.

    /// Fires the probe for a block that the sampler has found due, and watches it.
    void sample_block(ThreadSlot& slot, const void* block, uint64_t size_bytes, hs_space space);
    void sample_mapping(ThreadSlot& slot, const void* start, uint64_t size_bytes);

    ByteSampler sampler;
    ThreadSlots threads;
    WatchedMallocs mallocs;
    WatchedMappings mappings;
    Redirection redirection;
    std::atomic<uint64_t> heap_start, heap_end;
    std::atomic<uint64_t> started_threads, started_stack_bytes;

private:
    void sample(ThreadSlot& slot, uint64_t size_bytes, hs_space space, auto watch);

    JavaVM* java_vm_ = nullptr;
    std::atomic<pid_t> pid_;  // 0 until the hooks are ready
    std::atomic<bool> is_urgent_;
    bool is_on_ = false;
    uint64_t reported_ns_ = 0;
};

}  // namespace helper::off_heap
