#include "jvmti-map/liveness/cycle_poller.h"

#include <algorithm>

#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/hotspot/memory.h"

namespace helper {
namespace {

// A cycle has at most four pauses, and its marking ends at the second. So five in a row hold a whole marking.
constexpr uint32_t kPausesToCover = 5;
constexpr uint32_t kPausesToClear = 7;
constexpr int kMaxRounds = 3;

bool is_cleared(JNIEnv* jni, jweak handle) {
    // Unlike a new reference, IsSameObject does not keep the object alive through a marking, except with -Xcheck:jni.
    // Then the slot is read, which the collector clears a little later.
    return heap::checks_jni() ? hotspot::holds_null(handle) : jni->IsSameObject(handle, nullptr) == JNI_TRUE;
}

}  // namespace

void CyclePoller::find_dead(JNIEnv* jni) {
    ChangeBatch freed(reporter_, HS_BATCH_FREE), lost(reporter_, HS_BATCH_LOST);
    watched_.for_each([&](uint32_t index) {
        if (watched_.place(index).handle == nullptr) {
            watched_.retire(index);
            return lost.add(watched_.describe(index));
        }
        if (!is_cleared(jni, watched_.place(index).handle)) return;
        watched_.retire(index);
        latest_dead_ns_ = std::max(latest_dead_ns_, watched_.since_ns(index));
        unannounced_deaths_ = true;
        freed.add(watched_.describe(index));
    });
}

void CyclePoller::poll(JNIEnv* jni) {
    const heap::Tracking tracking = heap::tracking();
    if (tracking == heap::Tracking::kInPause || tracking == heap::Tracking::kByAddress || pauses_.forcing) return;
    if (pauses_.sequence() == polled_sequence_ && forced_start_ns_ == 0) return;
    const uint64_t forced_ns = forced_start_ns_.exchange(0);
    const uint64_t covered_ns =
        gc_events_.earlier(heap::checks_jni() ? kPausesToClear - 1 : kPausesToCover - 1).start_ns;

    // A marking takes what was born before it began, so any death shows that it began after that birth. But if it
    // ended while the handles were being asked, that says nothing of those asked first.
    uint64_t dead_ns = 0;
    for (int round = 0; round < kMaxRounds; round++) {
        polled_sequence_ = pauses_.sequence();
        dead_ns = latest_dead_ns_;
        find_dead(jni);
        if (!pauses_.is_still_at(polled_sequence_)) continue;
        dead_ns = latest_dead_ns_;
        break;
    }

    if (heap::checks_jni()) dead_ns = 0;

    // All the deaths of a cycle show at once. Where nothing dies, cycles can only be told by their pauses.
    const bool cycle_passed =
        heapsnoop_state.watched != 0 && gc_events_.reported() - announced_at_pause_ >= kPausesToCover;
    if (!unannounced_deaths_ && forced_ns == 0 && !cycle_passed) return;
    unannounced_deaths_ = false;
    announced_at_pause_ = gc_events_.reported();

    const bool whole = tracking == heap::Tracking::kPollWhole;
    hs_gc cycle = gc_events_.earlier(0);
    cycle.kind = HS_GC_CYCLE;
    cycle.forced = forced_ns != 0 ? 1 : 0;
    cycle.pause_ns = 0;
    cycle.young_horizon_ns =
        std::max({forced_ns, tracking != heap::Tracking::kPollIfForced ? dead_ns : 0, whole ? covered_ns : 0});
    cycle.old_horizon_ns = whole ? cycle.young_horizon_ns : forced_ns;
    cycle.start_ns = std::max(cycle.start_ns, cycle.young_horizon_ns);
    reporter_.report(cycle);
}

}  // namespace helper
