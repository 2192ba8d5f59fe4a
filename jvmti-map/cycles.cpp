#include "jvmti-map/cycles.h"

#include <algorithm>

#include "jvmti-map/batches.h"
#include "jvmti-map/heap.h"
#include "jvmti-map/pauses.h"
#include "jvmti-map/watched.h"

namespace helper::cycles {
namespace {

// A cycle has at most four pauses, and its marking ends at the second. So five in a row hold a whole marking.
constexpr uint32_t kPausesToCover = 5;

std::atomic<uint64_t> forced_start_ns;
uint64_t polled_edges;
uint64_t latest_dead_ns;
uint64_t examined_ns;
bool unannounced_deaths;

void find_dead(JNIEnv* jni) {
    Batch freed(HS_BATCH_FREE);
    watched::for_each([&](uint32_t index) {
        // Unlike a new reference, this does not keep the object alive through a marking.
        if (jni->IsSameObject(watched::table.places[index].handle, nullptr) == JNI_FALSE) return;
        watched::take(index);
        latest_dead_ns = std::max(latest_dead_ns, watched::table.details[index].since_ns);
        unannounced_deaths = true;
        freed.add(watched::describe(index));
    });
}

}  // namespace

void poll(JNIEnv* jni) {
    const heap::Tracking tracking = heap::tracking();
    const uint64_t edges = pauses::edges;
    if (tracking == heap::Tracking::kInPause || (edges == polled_edges && forced_start_ns == 0)) return;
    const uint64_t forced_ns = forced_start_ns.exchange(0);
    polled_edges = edges;

    // A marking takes what was born before it began, so any death shows that it began after that birth. Deaths found
    // while a marking ended prove nothing of the handles asked before, and count from the next round on.
    const uint64_t earlier_dead_ns = latest_dead_ns;
    const uint64_t covered_ns = pauses::earlier_start_ns(kPausesToCover - 1);
    find_dead(jni);
    const uint64_t dead_ns = pauses::edges == edges ? latest_dead_ns : earlier_dead_ns;

    hs_gc cycle{.kind = HS_GC_CYCLE, .forced = forced_ns != 0, .young_horizon_ns = forced_ns};
    if (tracking != heap::Tracking::kPollIfForced) cycle.young_horizon_ns = std::max(forced_ns, dead_ns);
    if (tracking == heap::Tracking::kPollWhole)
        cycle.young_horizon_ns = std::max<uint64_t>(cycle.young_horizon_ns, covered_ns);
    cycle.old_horizon_ns = tracking == heap::Tracking::kPollWhole ? cycle.young_horizon_ns : forced_ns;
    if (cycle.young_horizon_ns <= examined_ns && !unannounced_deaths && forced_ns == 0) return;

    examined_ns = std::max<uint64_t>(examined_ns, cycle.young_horizon_ns);
    unannounced_deaths = false;
    cycle.start_ns = std::max<uint64_t>(pauses::earlier_start_ns(0), cycle.young_horizon_ns);
    announce(cycle);
}

void note_forced(uint64_t start_ns) { forced_start_ns = start_ns; }

}  // namespace helper::cycles
