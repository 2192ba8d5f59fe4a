#include "analysis/leaks/rounds.h"

#include <ranges>

namespace heapsnoop::analysis {
namespace {

/// Its last collections then ran in a shutdown hook, with nothing left to use a weak map.
bool has_jvm_ended(const History& history) {
    using enum events::Ending;
    if (!history.end) return false;
    const events::Ending ending = history.end->ending;
    return ending != kDuration && ending != kInterrupted && ending != kRotated;
}

}  // namespace

void Rounds::add(const events::Collection& collection) {
    const bool is_news = collection.young_horizon_ns > young_horizon_ns_ || collection.old_horizon_ns > old_horizon_ns_;
    young_horizon_ns_ = std::max(young_horizon_ns_, collection.young_horizon_ns);
    old_horizon_ns_ = std::max(old_horizon_ns_, collection.old_horizon_ns);
    if (!is_news) return;
    const auto is_much_like = [&](const events::Collection& earlier) {
        return !earlier.forced && earlier.kind == collection.kind &&
               collection.start_ns < earlier.start_ns + earlier.start_ns / 256;
    };
    const size_t count = collections_.size();
    if (!collection.forced && count >= 2 && is_much_like(collections_[count - 2]) && is_much_like(collections_.back()))
        collections_.pop_back();
    collections_.push_back(collection);
}

uint64_t Rounds::last_seen_ns(const TrackedObject& object) const {
    if (is_young(object.space)) return std::max(object.born_ns, young_horizon_ns_);
    const uint64_t promoted_ns = object.old_since_ns == events::kNotYetKnown ? object.born_ns : object.old_since_ns;
    return std::max(promoted_ns, old_horizon_ns_);
}

uint64_t Rounds::horizon_ns(uint64_t from_ns) const {
    constexpr uint64_t kLongestWaitNs = 2'000'000'000;
    if (collections_.empty() || !collections_.back().forced) return young_horizon_ns_;
    uint64_t horizon_ns = young_horizon_ns_;
    for (const events::Collection& earlier : std::views::reverse(collections_)) {
        if (earlier.start_ns + earlier.pause_ns + kLongestWaitNs < horizon_ns) break;
        if (earlier.forced && earlier.young_horizon_ns >= from_ns / 2 + young_horizon_ns_ / 2)
            horizon_ns = std::min(horizon_ns, earlier.young_horizon_ns);
    }
    return horizon_ns;
}

bool Rounds::has_second_round(const SiteHistory& site, const Growth& growth, const History& history) const {
    if (growth.period_ns == 0) return true;
    const uint64_t early_ns = growth.since_ns + (site.to_ns - growth.since_ns) / 4;
    const bool ends_forced = history.young_basis && history.young_basis->forced;
    const bool is_young_enough =
        ends_forced ||
        std::ranges::all_of(site.survivors, events::is_young, [](const TrackedObject& object) { return object.space; });
    const uint64_t last_ns = is_young_enough ? young_horizon_ns_ : old_horizon_ns_;
    return std::ranges::any_of(collections_, [&](const events::Collection& first) {
        if (first.forced && has_jvm_ended(history) && first.young_horizon_ns >= site.to_ns) return false;
        const uint64_t horizon_ns = is_young_enough ? first.young_horizon_ns : first.old_horizon_ns;
        return horizon_ns >= early_ns && first.start_ns + first.pause_ns + growth.period_ns <= last_ns;
    });
}

}  // namespace heapsnoop::analysis
