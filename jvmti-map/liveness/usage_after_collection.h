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
        if (heap::tracking() != heap::Tracking::kInPause) return note_concurrent(follows_pause);
        const auto kind = gc_events.earlier(0).kind;
        if (follows_pause && (kind == HS_GC_YOUNG || kind == HS_GC_FULL)) {
            heapsnoop_state.heap_after_collection_bytes = heapsnoop_state.heap_used_bytes;
        }
    }

private:
    /// A concurrent cycle frees memory after its pauses, of which it has at most four. So the end of some cycle lies
    /// among five in a row, and the least reading of that stretch stands for it.
    void note_concurrent(bool follows_pause) {
        constexpr uint32_t kPausesToCover = 5;
        if (follows_pause) heap::publish_usage();
        least_bytes_ = std::min<uint64_t>(least_bytes_, heapsnoop_state.heap_used_bytes);
        if (seen_pauses_ - stretch_start_ < kPausesToCover) return;
        heapsnoop_state.heap_after_collection_bytes = least_bytes_;
        least_bytes_ = UINT64_MAX;
        stretch_start_ = seen_pauses_;
    }

    uint32_t seen_pauses_ = 0, stretch_start_ = 0;
    uint64_t least_bytes_ = UINT64_MAX;
};

}  // namespace helper
