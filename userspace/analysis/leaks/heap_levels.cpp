#include "analysis/leaks/heap_levels.h"

#include <algorithm>
#include <bit>

#include "analysis/leaks/rounds.h"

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

/// As in ZHeuristics::set_medium_page_size.
void HeapLevels::start(const events::Start& start) {
    constexpr uint64_t kLargestPageBytes = 32 << 20;
    if (start.collector == Collector::kZ || start.collector == Collector::kGenerationalZ)
        medium_page_bytes_ = std::bit_floor(std::min(start.heap_max_bytes / 32, kLargestPageBytes));
}

void HeapLevels::add(std::span<const Birth> births) {
    constexpr uint64_t kLargestSmallBytes = 256 << 10;
    if (medium_page_bytes_ == 0 || uses_medium_pages_) return;
    uses_medium_pages_ = std::ranges::any_of(births, [this](const Birth& birth) {
        return birth.object.size_bytes > kLargestSmallBytes && birth.object.size_bytes <= medium_page_bytes_ / 8;
    });
}

void HeapLevels::add_ceiling(uint64_t time_ns, uint64_t used_bytes) {
    if (used_bytes != 0 && (ceilings_.empty() || used_bytes < ceilings_.back().bytes - ceilings_.back().bytes / 32))
        ceilings_.push_back({time_ns, used_bytes});
}

void HeapLevels::add(const events::Collection& collection, double fresh_bytes) {
    add_ceiling(collection.start_ns, collection.heap_used_bytes);
    if (collection.heap_used_bytes == 0 || !leaves_only_the_live(collection)) return;
    const uint64_t bytes = rounded(static_cast<double>(collection.heap_used_bytes) - fresh_bytes);
    levels_.push_back({collection.old_horizon_ns, bytes, fresh_bytes, collection.forced, repeats(last_, collection)});
    last_ = collection;
}

/// One collection leaves what finalizers and weak maps hold, and Shenandoah's can leave most garbage. A leak could take
/// that room unseen. So a lone forced one is passed over, and a series counts once it has stopped freeing.
const HeapLevels::Level& HeapLevels::level_at_start(uint64_t from_ns) const {
    size_t first = 0;
    for (size_t index = 1; index + 1 < levels_.size() && levels_[index].time_ns <= from_ns; ++index) {
        if (!levels_[index].is_forced || levels_[index].is_repeat) first = index;
    }
    const uint64_t latest_ns = levels_[first].time_ns / 4 * 3 + levels_.back().time_ns / 4;
    for (int repeat = 0; repeat < kMostRepeats && first + 2 < levels_.size(); ++repeat, ++first) {
        const Level& next = levels_[first + 1];
        if (!next.is_repeat || next.used_bytes() > levels_[first].used_bytes() || next.time_ns > latest_ns) break;
    }
    return levels_[first];
}

double HeapLevels::growth_since(uint64_t time_ns) const {
    auto level = std::ranges::find(levels_, time_ns, &Level::time_ns);
    if (level == levels_.end()) return 0;
    while (level + 1 != levels_.end() && level[1].is_repeat && level[1].bytes < level->bytes) ++level;
    return static_cast<double>(levels_.back().bytes) - static_cast<double>(level->bytes);
}

std::optional<HeapChange> HeapLevels::change(uint64_t from_ns, uint64_t to_ns, const History& history) const {
    if (levels_.size() < 2 || history.has_lost_total) return {};
    const Level &first = level_at_start(from_ns), &last = levels_.back();
    if (first.time_ns >= to_ns || last.time_ns <= from_ns) return {};

    constexpr double kCompilersBytes = 4 << 20;  // come and go
    if (history.is_off_heap)
        return HeapChange{first.time_ns, last.time_ns, first.bytes, last.bytes, kCompilersBytes, 0};

    const Collector collector = history.start.collector;
    const auto older_bytes = static_cast<double>(first.bytes);
    const auto committed_bytes = static_cast<double>(history.peak_heap_committed_bytes);
    // A page counts whole from its first object on. The usual noise has room for two small ones.
    constexpr double kSmallPagesBytes = 4 << 20;
    const double page_bytes = uses_medium_pages_ ? static_cast<double>(medium_page_bytes_) - kSmallPagesBytes : 0;
    const double noise_bytes = usual_noise_bytes(collector, older_bytes, committed_bytes) + page_bytes +
                               (first.fresh_bytes + last.fresh_bytes) / 2;
    return HeapChange{first.time_ns, last.time_ns, first.bytes,
                      last.bytes,    noise_bytes,  most_garbage_bytes(collector, older_bytes, committed_bytes)};
}

}  // namespace heapsnoop::analysis
