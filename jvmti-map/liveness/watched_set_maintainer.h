#pragma once

#include "jvmti-map/liveness/gc_event_queue.h"

namespace helper {

/// The changes to the watched set that no collection causes, with their reports. For the helper's thread.
class WatchedSetMaintainer {
public:
    constexpr WatchedSetMaintainer(WatchedSet& watched, GcEventQueue& gc_events, ChangeReporter& reporter)
        : watched_(watched), gc_events_(gc_events), reporter_(reporter) {}

    /// Frees the retired entries, thins the set if it is crowded, and admits more again when it has long had room.
    void balance(JNIEnv* jni) {
        if (!watched_.is_admitting()) return;
        watched_.relax_threshold(now_ns());
        free_retired(jni);
        // Entries that are still being announced cannot be thinned, so each call takes one step.
        if (!watched_.raise_threshold()) return;
        thin();
        free_retired(jni);
    }

    /// `list_others(batch)` adds what is watched elsewhere.
    void list_all(void (*list_others)(ChangeBatch&) = [](ChangeBatch&) {}) {
        using enum WatchedSet::State;
        ChangeBatch batch(reporter_, HS_BATCH_RESYNC);
        batch.open_list();
        watched_.for_each_in<kWatched, kClaimed>([&](uint32_t index) { batch.add(watched_.describe(index)); });
        list_others(batch);
        batch.close_list();
    }

    void drop_all(JNIEnv* jni) {
        if (watched_.size() == 0) return;
        watched_.for_each([&](uint32_t index) { watched_.retire(index); });
        free_retired(jni);
        watched_.reset_threshold();
    }

private:
    void thin() {
        ChangeBatch batch(reporter_, HS_BATCH_REWEIGH);
        watched_.for_each([&](uint32_t index) {
            if (watched_.thin(index)) batch.add(watched_.describe(index));
        });
    }

    void free_retired(JNIEnv* jni) {
        gc_events_.drain_after_safepoint(jni);
        watched_.free_retired(jni);
        heapsnoop_state.watched = watched_.size();
    }

    WatchedSet& watched_;
    GcEventQueue& gc_events_;
    ChangeReporter& reporter_;
};

}  // namespace helper
