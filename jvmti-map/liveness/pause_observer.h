#pragma once

#include "jvmti-map/base/wakeup.h"
#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/liveness/gc_event_queue.h"
#include "jvmti-map/liveness/humongous.h"
#include "jvmti-map/liveness/z_follower.h"
#include "jvmti-map/sampling/sampler.h"

namespace helper {

/// The helper's work inside GC pauses.
class PauseObserver {
public:
    constexpr PauseObserver(PauseCounters& pauses, WatchedSet& watched, GcEventQueue& gc_events,
                            HumongousMoves& humongous, ZFollower& z_follower, Sampler& sampler, SampleBatcher& batcher,
                            Wakeup& wakeup)
        : pauses_(pauses),
          watched_(watched),
          gc_events_(gc_events),
          humongous_(humongous),
          z_follower_(z_follower),
          sampler_(sampler),
          batcher_(batcher),
          wakeup_(wakeup) {}

    // These run on the VM thread, where JNI is forbidden.
    void on_start();
    void on_finish();

    /// Forgets the pauses of earlier leases. For the helper's thread, while those two events are off.
    void reset();

private:
    void follow_humongous(uint32_t index);
    uint64_t sweep(hs_gc_kind kind, bool humongous_moved = false);
    void describe_marking_pause(hs_gc& gc, uint64_t latest_dead_ns);
    void split_off_young(hs_gc& gc);
    hs_gc_kind kind_of_pause(const heap::Counts& counts) const;
    bool confirm_counts(const heap::Counts& counts);
    bool examine(hs_gc& gc);
    void catch_up();

    PauseCounters& pauses_;
    WatchedSet& watched_;
    GcEventQueue& gc_events_;
    HumongousMoves& humongous_;
    ZFollower& z_follower_;
    Sampler& sampler_;
    SampleBatcher& batcher_;
    Wakeup& wakeup_;

    std::atomic<uint64_t> start_ns_, finish_ns_;
    heap::Counts counts_at_start_, counts_at_finish_;
    bool counts_confirmed_ = false;
    hs_gc_kind previous_kind_ = HS_GC_YOUNG, previous_marking_kind_ = HS_GC_PAUSE;
    uint64_t marking_pauses_ns_[2]{};
};

}  // namespace helper
