#include "analysis/leaks/rounds.h"

#include <ranges>

namespace heapsnoop::analysis {
namespace {

/// Enough for --gc to collect once more.
bool has_freed_much(const events::Collection& earlier, const events::Collection& later) {
    return earlier.heap_used_bytes >= later.heap_used_bytes + later.heap_used_bytes / 32 + (1 << 20);
}

/// When the last of the survivors that were born by then became old.
uint64_t all_old_ns(const SiteHistory& site, uint64_t born_by_ns) {
    uint64_t time_ns = born_by_ns;
    for (const TrackedObject& object : site.survivors) {
        if (object.born_ns <= born_by_ns)
            time_ns = std::max(time_ns, is_young(object.space) ? UINT64_MAX : object.old_since_ns);
    }
    return time_ns;
}

}  // namespace

bool repeats(const events::Collection& earlier, const events::Collection& later) {
    constexpr uint64_t kLongestWaitNs = 2'000'000'000;
    const uint64_t begun_ns = std::max(later.young_horizon_ns, later.old_horizon_ns);
    return earlier.forced && later.forced && begun_ns <= earlier.start_ns + earlier.pause_ns + kLongestWaitNs;
}

bool has_jvm_ended(const History& history) {
    using enum events::Ending;
    if (!history.end) return false;
    const events::Ending ending = history.end->ending;
    return ending != kDuration && ending != kInterrupted && ending != kRotated;
}

void Rounds::add(const events::Collection& collection) {
    const bool is_news = collection.young_horizon_ns > young_horizon_ns_ || collection.old_horizon_ns > old_horizon_ns_;
    young_horizon_ns_ = std::max(young_horizon_ns_, collection.young_horizon_ns);
    old_horizon_ns_ = std::max(old_horizon_ns_, collection.old_horizon_ns);
    if (!is_news) return;
    collections_.push_back(collection);

    // The latest stay, since they may be the last of --gc. An earlier one goes if both its neighbours are much like it.
    constexpr ptrdiff_t kLatest = 4 * kMostRepeats;
    if (std::ssize(collections_) < kLatest + 2) return;
    const auto middle = collections_.end() - kLatest - 1;
    const auto is_much_like = [&next = middle[1]](const events::Collection& earlier) {
        return earlier.forced == next.forced && earlier.kind == next.kind &&
               next.start_ns < earlier.start_ns + earlier.start_ns / 256;
    };
    if (is_much_like(middle[-1]) && is_much_like(*middle)) collections_.erase(middle);
}

uint64_t Rounds::last_seen_ns(const TrackedObject& object) const {
    if (is_young(object.space)) return std::max(object.born_ns, young_horizon_ns_);
    const uint64_t promoted_ns = object.old_since_ns == events::kNotYetKnown ? object.born_ns : object.old_since_ns;
    return std::max(promoted_ns, old_horizon_ns_);
}

/// --gc repeats a collection once, and then only for as long as the heap shrinks. That tells its series from a stream
/// whose collections are all forced.
uint64_t Rounds::horizon_ns(uint64_t from_ns) const {
    if (collections_.empty() || !collections_.back().forced) return young_horizon_ns_;
    const events::Collection* first = nullptr;
    int count = 0;
    for (const events::Collection& earlier : std::views::reverse(collections_)) {
        // On generational ZGC one has several events.
        if (!earlier.forced || !ages_objects(earlier)) continue;
        if (earlier.young_horizon_ns < from_ns / 2 + young_horizon_ns_ / 2 || count > kMostRepeats) break;
        if (first != nullptr && !repeats(earlier, *first)) break;
        if (count++ > 1 && !has_freed_much(earlier, *first)) break;
        first = &earlier;
    }
    return first == nullptr ? young_horizon_ns_ : first->young_horizon_ns;
}

uint64_t Rounds::horizon_before_ns(uint64_t to_ns) const {
    uint64_t horizon_ns = 0;
    for (const events::Collection& collection : collections_) {
        if (collection.young_horizon_ns < to_ns) horizon_ns = std::max(horizon_ns, collection.young_horizon_ns);
    }
    return horizon_ns;
}

std::optional<events::Collection> Rounds::interim(uint64_t from_ns, uint64_t to_ns) const {
    const uint64_t sixth_ns = (to_ns - from_ns) / 6, best_ns = to_ns - 2 * sixth_ns;
    std::optional<events::Collection> nearest;
    std::pair best_rank(true, sixth_ns);
    for (const events::Collection& collection : collections_) {
        const auto [early_ns, late_ns] = std::minmax(collection.old_horizon_ns, best_ns);
        const std::pair rank(!collection.forced, late_ns - early_ns);
        if (rank.second >= sixth_ns || rank >= best_rank) continue;
        best_rank = rank;
        nearest = collection;
    }
    return nearest;
}

bool Rounds::has_second_round(const SiteHistory& site, const Growth& growth, const History& history) const {
    if (growth.period_ns == 0) return true;
    uint64_t early_ns = growth.since_ns + (site.to_ns - growth.since_ns) / 4;
    const bool ends_forced = history.young_basis && history.young_basis->forced;
    // Its young collections treat every reference as strong.
    const bool needs_old = history.start.collector == events::Collector::kGenerationalZ && !ends_forced;
    if (needs_old) early_ns = all_old_ns(site, early_ns);
    const bool is_young_enough =
        ends_forced || (!needs_old && std::ranges::all_of(site.survivors, events::is_young,
                                                          [](const TrackedObject& object) { return object.space; }));
    const uint64_t last_ns = is_young_enough ? young_horizon_ns_ : old_horizon_ns_;
    return std::ranges::any_of(collections_, [&](const events::Collection& first) {
        if (first.forced && has_jvm_ended(history) && first.young_horizon_ns >= site.to_ns) return false;
        const uint64_t horizon_ns = is_young_enough ? first.young_horizon_ns : first.old_horizon_ns;
        return horizon_ns >= early_ns && first.start_ns + first.pause_ns + growth.period_ns <= last_ns;
    });
}

}  // namespace heapsnoop::analysis
