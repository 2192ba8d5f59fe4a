// All the helper's state, and who may use it. Beside it there are only `jvmti` and `hotspot::layout`, which are set
// once, and `heapsnoop_state`, which the loader reads. Nothing here has a constructor that runs, or a destructor.
//
// Three kinds of thread come here: the JVM's own in their JVMTI callbacks, the VM thread inside a pause, and the
// helper's thread. None waits for another, except that the helper's thread waits for the others.
#pragma once

#include "jvmti-map/hotspot/continuation_fields.h"
#include "jvmti-map/leases.h"
#include "jvmti-map/liveness/forced_gc.h"
#include "jvmti-map/liveness/pause_observer.h"
#include "jvmti-map/liveness/watched_set_maintainer.h"
#include "jvmti-map/off_heap/tracker.h"
#include "jvmti-map/out_of_memory.h"
#include "jvmti-map/sampling/class_name.h"
#include "jvmti-map/sampling/jvmti_stack.h"
#include "jvmti-map/sampling/thread_identity.h"
#include "jvmti-map/symbols/perf_map.h"

namespace helper {

/// Megabytes, which must stay all zero here, so that a page becomes resident only when it is used.
struct Tables {
    WatchedSet watched;          // any thread, as its comments say
    ClassNameCache class_names;  // allocating threads; the helper's thread empties it
    KnownFrames known_frames;    // the same
    HumongousMoves humongous;    // the VM thread
    SampleBatcher::Buffer waiting_samples;
    GcEventQueue::Storage gc_events;
    ZFollower::Storage z_following;
    off_heap::Tracker off_heap;  // as its comments say
};
extern constinit Tables tables;

/// Which of HotSpot's allocation events become samples.
struct SampleFilter {
    std::atomic<uint32_t> interval_bytes;  // 0 for none
    std::atomic<uint32_t> in_flight;       // the threads that are working on a sample
    std::atomic<uint64_t> last_id;
    std::atomic<bool> wants_jvmti_stacks, wants_virtual_jvmti_stacks, wants_native_frames, samples_off_heap;
};

struct alignas(64) Instances {
    // Any thread. A sample runs on cold caches, so what it uses lies together, and gets its collaborators as arguments,
    // which become constant addresses.
    SampleFilter filter;
    uintptr_t compiles_counter;  // these two are set once, before the helper's thread starts
    hotspot::ThreadFields thread_fields;
    PauseCounters pauses;
    SampleBatcher batcher{tables.waiting_samples};
    Sampler sampler;
    Wakeup wakeup;
    hotspot::ContinuationFields continuation_fields;

    // The helper's thread.
    ChangeReporter reporter{batcher, pauses};
    // From the VM thread to the helper's.
    GcEventQueue gc_events{tables.gc_events, tables.watched, reporter};
    // All three kinds, as its comments say.
    ZFollower z_follower{tables.z_following, pauses, tables.watched, reporter};
    // The VM thread.
    PauseObserver pause_observer{pauses,     tables.watched, gc_events, tables.humongous,
                                 z_follower, sampler,        batcher,   wakeup};

    // The helper's thread, and any other for the calls that say so.
    WatchedSetMaintainer maintainer{tables.watched, gc_events, reporter};
    CyclePoller cycles{pauses, tables.watched, gc_events, reporter};
    ForcedGc forced_gc{pauses, cycles};
    OutOfMemoryListener out_of_memory{wakeup};
    PerfMap perf_map;
    Leases leases{wakeup};

    // Between the helper's thread and the one that ends the JVM.
    std::atomic<bool> observing, exiting, drained_for_exit;

    // The thread that loads the helper.
    bool started;
    char launcher_socket[108];
};
extern constinit Instances instances;

/// Each thread's own.
struct PerThread {
    Draw draw;
    ThreadIdentity::LastSeen identity;
    uint64_t counted_at_end_bytes;
};
PerThread& this_thread();

}  // namespace helper
