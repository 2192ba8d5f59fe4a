#include "jvmti-map/liveness/z_cycles.h"

namespace helper {

using vmstructs::kZOld;
using vmstructs::kZYoung;
using vmstructs::ZPhase;

bool ZCycles::begin_young(const Pause& pause, const hs_gc& gc) {
    const bool begins_old = pause.enters(kZOld, ZPhase::kMark);
    const bool is_second = begins_old && has_precleaned_;
    has_precleaned_ = pause.is_major && !begins_old;

    hs_gc outcome = gc;
    outcome.forced = pause.is_forced ? 1 : 0;
    strncpy(outcome.cause, pause.is_major ? "Major Collection" : "Minor Collection", sizeof outcome.cause);
    if (begins_old) {
        // What this cycle promotes, it does not examine as old. Recordings count microseconds.
        constexpr uint64_t kTickNs = 1000;
        marking_[kZOld] = {outcome, pause.after[kZOld].cycle};
        marking_[kZOld].gc.kind = HS_GC_REMARK;
        marking_[kZOld].gc.old_horizon_ns = gc.start_ns - kTickNs;
    }
    outcome.young_horizon_ns = gc.start_ns;
    if (!is_second) {
        outcome.kind = HS_GC_CYCLE;
        outcome.pause_ns = 0;
    }
    marking_[kZYoung] = {outcome, pause.after[kZYoung].cycle};
    return !is_second;
}

bool ZCycles::add(const Pause& pause, const hs_gc& gc) {
    if (pause.enters(kZYoung, ZPhase::kMark)) return begin_young(pause, gc);
    // A cycle that began before the first lease has examined no sample.
    const auto is_known = [&](int generation) { return marking_[generation].cycle == pause.after[generation].cycle; };
    if (pause.enters(kZOld, ZPhase::kMarkComplete) && is_known(kZOld)) {
        marking_[kZOld].gc.start_ns = gc.start_ns;
        marking_[kZOld].gc.pause_ns = gc.pause_ns;
        return false;
    }
    // If the queue is full, a later cycle is credited with this one's deaths.
    for (const int generation : {kZYoung, kZOld}) {
        if (pause.enters(generation, ZPhase::kRelocate) && is_known(generation))
            relocating_[generation].push(marking_[generation]);
    }
    return true;
}

void ZCycles::reset() {
    has_precleaned_ = false;
    for (const int generation : {kZYoung, kZOld}) {
        marking_[generation] = {};
        while (next(generation) != nullptr) drop_next(generation);
    }
}

}  // namespace helper
