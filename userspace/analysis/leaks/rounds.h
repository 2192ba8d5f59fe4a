// What a stream's collections, taken together, prove about survivors.
#pragma once

#include <vector>

#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

/// How often --gc may repeat a collection, until what references and finalizers release is gone.
inline constexpr int kMostRepeats = 5;

/// Whether both were forced, and the later one came as soon as such a repeat does.
bool repeats(const events::Collection& earlier, const events::Collection& later);

/// Whether its last collections ran in a shutdown hook, with nothing left to use a weak map.
bool has_jvm_ended(const History& history);

class Rounds {
public:
    void add(const events::Collection& collection);

    /// When it was last known to be alive. For an object that has died since the last `add`.
    uint64_t last_seen_ns(const TrackedObject& object) const;

    /// The latest birth that can be judged. What is born between the last collections of --gc has been through fewer.
    uint64_t horizon_ns(uint64_t from_ns) const;

    /// The horizon of the last collection before the ones that `horizon_ns` gave `to_ns` for, or 0.
    uint64_t horizon_before_ns(uint64_t to_ns) const;

    /// Of the collections of the whole heap in the later part of the range, the nearest to two thirds of it.
    /// A forced one comes first, since only that tells what a concurrent cycle has left in the heap.
    std::optional<events::Collection> interim(uint64_t from_ns, uint64_t to_ns) const;

    /// Whether a collection examined the start of that growth, and left the program time to let go before the last
    /// one. A finalizer, a cleaner or a weak map keeps its objects through the first.
    bool has_second_round(const SiteHistory& site, const Growth& growth, const History& history) const;

private:
    std::vector<events::Collection> collections_;  // thinned to a few thousand
    uint64_t young_horizon_ns_ = 0;
    uint64_t old_horizon_ns_ = 0;
};

}  // namespace heapsnoop::analysis
