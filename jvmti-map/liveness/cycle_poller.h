// Finds deaths on the concurrent collectors, where a handle's slot cannot be trusted at the end of a pause.
#pragma once

#include "jvmti-map/liveness/gc_event_queue.h"

namespace helper {

class CyclePoller {
public:
    constexpr CyclePoller(const PauseCounters& pauses, WatchedSet& watched, const GcEventQueue& gc_events,
                          ChangeReporter& reporter)
        : pauses_(pauses), watched_(watched), gc_events_(gc_events), reporter_(reporter) {}

    /// Asks the JVM about every handle, if a pause has passed since the last time. For the helper's thread.
    void poll(JNIEnv* jni);

    /// Any thread may call this after a forced collection that began at `start_ns`.
    void note_forced(uint64_t start_ns) { forced_start_ns_ = start_ns; }

private:
    void find_dead(JNIEnv* jni);

    const PauseCounters& pauses_;
    WatchedSet& watched_;
    const GcEventQueue& gc_events_;
    ChangeReporter& reporter_;

    std::atomic<uint64_t> forced_start_ns_;
    uint64_t polled_sequence_ = 0, latest_dead_ns_ = 0;
    uint32_t announced_at_pause_ = 0;
    bool unannounced_deaths_ = false;
};

}  // namespace helper
