// What a stream's collections, taken together, prove about survivors.
#pragma once

#include <vector>

#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

class Rounds {
public:
    void add(const events::Collection& collection);

    /// When it was last known to be alive. For an object that has died since the last `add`.
    uint64_t last_seen_ns(const TrackedObject& object) const;

    /// The latest birth that can be judged. What is born between the last collections of --gc has been through fewer.
    uint64_t horizon_ns(uint64_t from_ns) const;

    /// Whether a collection examined the start of that growth, and left the program time to let go before the last
    /// one. A finalizer, a cleaner or a weak map keeps its objects through the first.
    bool has_second_round(const SiteHistory& site, const Growth& growth, const History& history) const;

private:
    std::vector<events::Collection> collections_;  // thinned to a few thousand
    uint64_t young_horizon_ns_ = 0;
    uint64_t old_horizon_ns_ = 0;
};

}  // namespace heapsnoop::analysis
