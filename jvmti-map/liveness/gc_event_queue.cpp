#include "jvmti-map/liveness/gc_event_queue.h"

namespace helper {

void GcEventQueue::add(uint32_t index, hs_batch_kind kind, bool promoted) {
    overflowed_ |= !storage_.changes.push(
        {static_cast<uint16_t>(index), static_cast<uint8_t>(kind), promoted, watched_.space(index)});
}

void GcEventQueue::end_watch(uint32_t index, hs_batch_kind kind) {
    watched_.mark_dead(index);
    add(index, kind, false);
}

void GcEventQueue::close_pause(const hs_gc& gc) {
    overflowed_ = !storage_.pauses.push({gc, storage_.changes.pushed(), overflowed_});
}

void GcEventQueue::report_changes(const Pause& pause) {
    ChangeBatch freed(reporter_, HS_BATCH_FREE), moved(reporter_, HS_BATCH_MOVE), lost(reporter_, HS_BATCH_LOST);
    for (Change found{}; storage_.changes.popped() < pause.changes_end && storage_.changes.pop(found);) {
        hs_change change = watched_.describe(found.index);
        change.space = found.space;
        if (found.kind == HS_BATCH_MOVE) {
            if (found.promoted) watched_.note_promotion(found.index, pause.gc.start_ns);
            moved.add(change);
        } else if (watched_.retire(found.index, WatchedSet::State::kDead)) {
            (found.kind == HS_BATCH_FREE ? freed : lost).add(change);
        }
    }
}

void GcEventQueue::report() {
    using enum WatchedSet::State;
    for (Pause pause{}; storage_.pauses.pop(pause);) {
        if (pause.overflowed) reporter_.report_loss();
        report_changes(pause);
        // The deaths that did not fit into the queue show in the resync that follows a gap.
        if (pause.overflowed) watched_.for_each_in<kDead>([&](uint32_t index) { watched_.retire(index, kDead); });
        reporter_.report(pause.gc);
        storage_.reported[++reported_ % kRemembered] = pause.gc;
    }
}

void GcEventQueue::reset() {
    report();
    storage_.changes.touch();
}

void GcEventQueue::drain_after_safepoint(JNIEnv* jni) {
    wait_out_safepoint(jni);
    report();
}

}  // namespace helper
