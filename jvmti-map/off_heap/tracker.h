#pragma once

#include <pthread.h>

#include "jvmti-map/off_heap/byte_sampler.h"
#include "jvmti-map/off_heap/redirection.h"
#include "jvmti-map/off_heap/watched_mallocs.h"
#include "jvmti-map/off_heap/watched_mappings.h"

namespace helper::off_heap {

/// All the state of the sampling of malloc and mmap. It is megabytes, and all zero until that is first asked for.
struct Tracker {
    /// What all consumers together ask for.
    struct Demand {
        uint32_t interval_bytes = 0, samples_per_second = 0;
        uint64_t heap_start = 0, heap_end = 0;

        void add(const hs_request& held);
    };

    // For the helper's thread.

    /// Redirects the calls, which needs the hooks, or with an interval of 0 undoes that. False if it cannot.
    bool configure(const Demand& demand);
    /// Reports the frees so far, and then the total.
    void report(ChangeReporter& reporter);
    void report_if_due(ChangeReporter& reporter);
    void list(ChangeBatch& batch);

    // For the hooks.

    ByteSampler sampler;
    ThreadSlots threads;
    WatchedMallocs mallocs;
    WatchedMappings mappings;
    Redirection redirection;
    std::atomic<uint64_t> heap_start, heap_end;
    std::atomic<uint64_t> started_threads, started_stack_bytes;
    std::atomic<uint64_t> doubtful_bytes;  // by which the total may differ from what samples stand for; only rises
    std::atomic<bool> is_urgent;           // the next report should not wait
    // These are set once, before any hook is called.
    JavaVM* java_vm = nullptr;
    std::optional<pthread_key_t> thread_key;
    pid_t pid = 0;
    bool can_count_frees = false;  // the allocator tells the sizes of its blocks

private:
    bool is_on_ = false;
    uint64_t reported_ns_ = 0;
};

}  // namespace helper::off_heap
