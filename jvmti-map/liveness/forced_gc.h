// Collections that a consumer asks for.
#pragma once

#include "jvmti-map/liveness/cycle_poller.h"

namespace helper {

class ForcedGc {
public:
    constexpr ForcedGc(PauseCounters& pauses, CyclePoller& cycles) : pauses_(pauses), cycles_(cycles) {}

    /// For any thread. Returns false if the JVM did not collect.
    bool collect();

    /// Adds or removes a shutdown hook that collects. VMDeath would be too late: the collector's threads are gone by
    /// then.
    void collect_at_exit(JNIEnv* jni, bool wanted);

    /// The hook is a thread with no code of its own. It collects in its ThreadStart event.
    void thread_started(JNIEnv* jni, jthread thread);

private:
    PauseCounters& pauses_;
    CyclePoller& cycles_;
    std::atomic<jobject> hook_;  // made once and kept, since any starting thread may be comparing itself with it
    bool hook_added_ = false;
};

}  // namespace helper
