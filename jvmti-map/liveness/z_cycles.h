#pragma once

#include "jvmti-map/base/common.h"
#include "jvmti-map/base/queue.h"
#include "vmstructs/z_tables.h"

namespace helper {

/// Turns the pauses of generational ZGC into collections, which wait here until their objects' fates are known.
///
/// What the GC log numbers is one HS_GC_CYCLE, with the outcome of its first young collection. A major cycle has
/// further parts, which add nothing to an object's age: maybe a second young collection, whose outcome goes with its
/// Mark Start as HS_GC_PAUSE, and the old one, whose outcome goes with its Mark End as HS_GC_REMARK.
class ZCycles {
public:
    struct Outcome {
        hs_gc gc;
        uint32_t cycle;  // of its generation
    };

    struct Pause {
        vmstructs::ZPhases before, after;
        bool is_major;
        bool is_forced;

        bool enters(int generation, vmstructs::ZPhase::Stage stage) const {
            return before[generation] != after[generation] && after[generation].stage == stage;
        }
    };

    /// For the VM thread. Returns false if `gc` is kept back, to be reported with an outcome.
    bool add(const Pause& pause, const hs_gc& gc);

    // The rest is for the helper's thread.

    /// The generation's oldest cycle that has begun to move objects and has not been reported, or null.
    const Outcome* next(int generation) const { return relocating_[generation].front(); }
    void drop_next(int generation) {
        Outcome dropped{};
        relocating_[generation].pop(dropped);
    }

    /// While no pause is observed.
    void reset();

private:
    bool begin_young(const Pause& pause, const hs_gc& gc);

    Outcome marking_[2]{};
    bool has_precleaned_ = false;  // a major cycle has collected the young generation, and has yet to start on the old
    Queue<Outcome, 128> relocating_[2];
};

}  // namespace helper
