#pragma once

#include <algorithm>

#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/liveness/gc_event_queue.h"

namespace helper {

/// Picks, from the readings of the heap in use, those that say what a collection left. For the helper's thread.
class UsageAfterCollection {
public:
    /// Call it after the pauses have been reported, which takes a reading for each young or full collection.
    void note(const GcEventQueue& gc_events) {
        const bool follows_pause = gc_events.reported() != seen_pauses_;
        seen_pauses_ = gc_events.reported();
        if (heap::tracking() != heap::Tracking::kInPause) {
            if (follows_pause) heap::publish_usage();
        } else if (!follows_pause) {
            return;
        } else if (gc_events.earlier(0).kind == HS_GC_FULL) {
            return publish(heapsnoop_state.heap_used_bytes);
        }
        least_bytes_ = std::min<uint64_t>(least_bytes_, heapsnoop_state.heap_used_bytes);
        if (follows_pause && ++readings_ == kReadingsToCover) publish(least_bytes_);
    }

private:
    /// The least of this many stands for them all. A concurrent cycle frees memory after its pauses, of which it has at
    /// most four. And a reading after a young pause can come so late that eden has filled again.
    static constexpr uint32_t kReadingsToCover = 5;

    void publish(uint64_t bytes) {
        heapsnoop_state.heap_after_collection_bytes = bytes;
        least_bytes_ = UINT64_MAX;
        readings_ = 0;
    }

    uint32_t seen_pauses_ = 0, readings_ = 0;
    uint64_t least_bytes_ = UINT64_MAX;
};

}  // namespace helper
