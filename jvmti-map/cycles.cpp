#include "jvmti-map/cycles.h"

#include <algorithm>

#include "jvmti-map/batches.h"
#include "jvmti-map/findings.h"
#include "jvmti-map/heap.h"
#include "jvmti-map/pauses.h"
#include "jvmti-map/watched.h"

namespace helper::cycles {
namespace {

// A cycle has at most four pauses, and its marking ends at the second. So five in a row hold a whole marking.
constexpr uint32_t kPausesToCover = 5;
constexpr uint32_t kPausesToClear = 7;
constexpr int kMaxRounds = 3;

std::atomic<uint64_t> forced_start_ns;
uint64_t polled_edges;
uint64_t latest_dead_ns;
uint32_t announced_at_pause;
bool unannounced_deaths;

bool is_cleared(JNIEnv* jni, jweak handle) {
    // Unlike a new reference, IsSameObject does not keep the object alive through a marking, except with -Xcheck:jni.
    // Then the slot is read, which the collector clears a little later. Generational ZGC's null has 16 bits of colour.
    return heap::checks_jni() ? raw_address(handle) >> 16 == 0 : jni->IsSameObject(handle, nullptr) == JNI_TRUE;
}

void find_dead(JNIEnv* jni) {
    Batch freed(HS_BATCH_FREE), lost(HS_BATCH_LOST);
    watched::for_each([&](uint32_t index) {
        if (watched::table.places[index].handle == nullptr) {
            watched::take(index);
            return lost.add(watched::describe(index));
        }
        if (!is_cleared(jni, watched::table.places[index].handle)) return;
        watched::take(index);
        latest_dead_ns = std::max(latest_dead_ns, watched::table.details[index].since_ns);
        unannounced_deaths = true;
        freed.add(watched::describe(index));
    });
}

}  // namespace

void poll(JNIEnv* jni) {
    const heap::Tracking tracking = heap::tracking();
    if (tracking == heap::Tracking::kInPause || pauses::forcing) return;
    if (pauses::edges == polled_edges && forced_start_ns == 0) return;
    const uint64_t forced_ns = forced_start_ns.exchange(0);
    const uint64_t covered_ns =
        findings::earlier(heap::checks_jni() ? kPausesToClear - 1 : kPausesToCover - 1).start_ns;

    // A marking takes what was born before it began, so any death shows that it began after that birth. But if it
    // ended while the handles were being asked, that says nothing of those asked first.
    uint64_t dead_ns = 0;
    for (int round = 0; round < kMaxRounds; round++) {
        polled_edges = pauses::edges;
        dead_ns = latest_dead_ns;
        find_dead(jni);
        if (pauses::edges != polled_edges) continue;
        dead_ns = latest_dead_ns;
        break;
    }

    if (heap::checks_jni()) dead_ns = 0;

    // All the deaths of a cycle show at once. Where nothing dies, cycles can only be told by their pauses.
    const bool cycle_passed =
        heapsnoop_state.watched != 0 && findings::reported() - announced_at_pause >= kPausesToCover;
    if (!unannounced_deaths && forced_ns == 0 && !cycle_passed) return;
    unannounced_deaths = false;
    announced_at_pause = findings::reported();

    const bool whole = tracking == heap::Tracking::kPollWhole;
    hs_gc cycle = findings::earlier(0);
    cycle.kind = HS_GC_CYCLE;
    cycle.forced = forced_ns != 0 ? 1 : 0;
    cycle.pause_ns = 0;
    cycle.young_horizon_ns =
        std::max({forced_ns, tracking != heap::Tracking::kPollIfForced ? dead_ns : 0, whole ? covered_ns : 0});
    cycle.old_horizon_ns = whole ? cycle.young_horizon_ns : forced_ns;
    cycle.start_ns = std::max(cycle.start_ns, cycle.young_horizon_ns);
    announce(cycle);
}

void note_forced(uint64_t start_ns) { forced_start_ns = start_ns; }

}  // namespace helper::cycles
