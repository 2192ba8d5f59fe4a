#pragma once

#include <vector>

#include "analysis/profile.h"
#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

enum class View : uint8_t { kLive, kAlloc, kGarbage, kPeak, kLeaks, kLifetimes, kGc };
enum class Measure : uint8_t { kBytes, kObjects };

inline const Interval& measured(const Estimate& estimate, Measure measure) {
    return measure == Measure::kBytes ? estimate.bytes : estimate.objects;
}

/// What a profile must keep for a view.
inline Details details_for(View view) {
    return {.lifetimes = view == View::kLifetimes,
            .collections = view == View::kGc,
            .peak = view == View::kPeak,
            .leaks = view == View::kLeaks};
}

/// One view of a profile at one moment. The profile must keep the view's details, and outlive it.
struct Report {
    struct Row {
        RowKey key;
        uint32_t index = 0;  // in the profile
        Estimate estimate;   // allocated for lifetimes, freed for gc, and live for leaks
        Estimate unchecked;  // in live, peak and leaks: the part that may be promoted garbage
        Estimate promoted;   // in gc
        Growth growth;       // in leaks
    };

    Report(const Profile& profile, View view, Measure sort);

    const Profile& profile;
    const Names& names;
    const History& history;
    const Grouper& grouper;
    View view;
    Measure sort;

    Estimate total;
    std::vector<Row> rows;  // largest first; leaks by rank, and gc by what was promoted

    /// The selected objects at the end of the range, or for peak at the peak.
    Estimate confirmed;
    Estimate unchecked;
    Estimate unexamined;

    By by() const { return grouper.grouping().by; }
    /// The heap in use at the end that the watched objects do not explain, up to what was in use at the start.
    uint64_t predating_bytes() const;
    /// The growth of resident memory beyond the most that the heap can explain.
    uint64_t outside_heap_growth_bytes() const;

private:
    uint64_t watched_bytes_ = 0;  // selected or not
};

}  // namespace heapsnoop::analysis
