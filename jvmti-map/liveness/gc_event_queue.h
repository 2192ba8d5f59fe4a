#pragma once

#include "jvmti-map/base/queue.h"
#include "jvmti-map/liveness/change_reporter.h"
#include "jvmti-map/liveness/watched_set.h"

namespace helper {

/// What the VM thread has found in pauses, on its way to the helper's thread, which fires the probes for it.
class GcEventQueue {
    /// Small, since a sweep writes it while the JVM stands still.
    struct Change {
        uint16_t index;
        uint8_t kind : 7;  // an hs_batch_kind
        bool promoted : 1;
        uint8_t space;
    };

    struct Pause {
        hs_gc gc;
        uint64_t changes_end;
        bool overflowed;
    };

    static constexpr uint32_t kRemembered = 8;

public:
    struct Storage {
        Queue<Change, 2 * HS_MAX_WATCHED> changes;
        Queue<Pause, 1024> pauses;
        hs_gc reported[kRemembered];
    };

    constexpr GcEventQueue(Storage& storage, WatchedSet& watched, ChangeReporter& reporter)
        : storage_(storage), watched_(watched), reporter_(reporter) {}

    // For the VM thread.

    void add_move(uint32_t index, bool promoted = false) { add(index, HS_BATCH_MOVE, promoted); }
    /// `kind` is HS_BATCH_FREE or HS_BATCH_LOST. The entry stays in the set until it has been reported.
    void end_watch(uint32_t index, hs_batch_kind kind);
    void close_pause(const hs_gc& gc);

    // The rest is for the helper's thread.

    /// Reports what is left of earlier leases, and makes room resident before a pause needs it.
    void reset();

    /// Waits out the pause that is under way, and fires the probes for all that have ended.
    ///
    /// The invariant that makes entries safe to reuse: afterwards no sweep uses, and no queued change names, an entry
    /// that was retired before the call. A sweep that saw it watched ran inside a safepoint that is now over, and has
    /// closed its pause. Later sweeps skip it.
    void drain_after_safepoint(JNIEnv* jni);

    /// The pause that was reported `back` pauses before the last one, up to 7; all zero if there is none.
    const hs_gc& earlier(uint32_t back) const { return storage_.reported[(reported_ - back) % kRemembered]; }
    uint32_t reported() const { return reported_; }

private:
    void add(uint32_t index, hs_batch_kind kind, bool promoted);
    void report_changes(const Pause& pause);
    void report();

    Storage& storage_;
    WatchedSet& watched_;
    ChangeReporter& reporter_;
    bool overflowed_ = false;  // the VM thread's own
    uint32_t reported_ = 0;
};

}  // namespace helper
