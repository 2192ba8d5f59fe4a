#include "analysis/leaks/heap_levels.h"

#include <algorithm>

namespace heapsnoop::analysis {
namespace {

using events::Collector;

/// A cycle that was not forced is reported before it has given its garbage back, and an unannounced full collection
/// long after it ran.
bool leaves_only_the_live(const events::Collection& collection) {
    if (collection.forced) return collection.old_horizon_ns != 0;
    return collection.kind == events::CollectionKind::kFull && collection.old_horizon_ns == collection.start_ns;
}

/// Every collector leaves garbage where compacting would gain little. These follow the defaults of MarkSweepDeadRatio,
/// Parallel's dense prefix, ZFragmentationLimit and ShenandoahGarbageThreshold.
double most_garbage_bytes(Collector collector, double older_bytes, double committed_bytes) {
    switch (collector) {
        case Collector::kG1:
        case Collector::kGenerationalZ:
            return 0.05 * older_bytes;
        case Collector::kParallel:
            return 0.1 * older_bytes;
        case Collector::kSerial:
            return std::min(older_bytes, 0.05 * committed_bytes);
        default:
            return older_bytes / 3;  // a quarter of each page
    }
}

double usual_noise_bytes(Collector collector, double live_bytes, double committed_bytes) {
    constexpr double kMebibyte = 1 << 20;
    if (collector == Collector::kG1) return 2 * kMebibyte + 0.02 * live_bytes;
    // A new TLAB counts whole, and grows with eden.
    if (collector == Collector::kParallel || collector == Collector::kSerial)
        return 2 * kMebibyte + 0.02 * live_bytes + 0.005 * committed_bytes;
    return 6 * kMebibyte + 0.05 * live_bytes;
}

}  // namespace

void HeapLevels::add_ceiling(uint64_t time_ns, uint64_t used_bytes) {
    if (used_bytes != 0 && (ceilings_.empty() || used_bytes < ceilings_.back().bytes - ceilings_.back().bytes / 32))
        ceilings_.push_back({time_ns, used_bytes});
}

void HeapLevels::add(const events::Collection& collection, double fresh_bytes) {
    add_ceiling(collection.start_ns, collection.heap_used_bytes);
    if (collection.heap_used_bytes == 0 || !leaves_only_the_live(collection)) return;
    const uint64_t bytes = rounded(static_cast<double>(collection.heap_used_bytes) - fresh_bytes);
    levels_.push_back({collection.old_horizon_ns, bytes, fresh_bytes});
}

std::optional<HeapChange> HeapLevels::change(uint64_t from_ns, uint64_t to_ns, const History& history) const {
    if (levels_.size() < 2) return {};
    const Level* first = &levels_.front();
    const Level& last = levels_.back();
    while (first + 1 != &last && first[1].time_ns <= from_ns) ++first;
    if (first->time_ns >= to_ns || last.time_ns <= from_ns) return {};

    const Collector collector = history.start.collector;
    const auto older_bytes = static_cast<double>(first->bytes);
    const auto committed_bytes = static_cast<double>(history.peak_heap_committed_bytes);
    return HeapChange{
        first->time_ns,
        last.time_ns,
        first->bytes,
        last.bytes,
        usual_noise_bytes(collector, older_bytes, committed_bytes) + (first->fresh_bytes + last.fresh_bytes) / 2,
        most_garbage_bytes(collector, older_bytes, committed_bytes)};
}

}  // namespace heapsnoop::analysis
