#pragma once

#include <vector>

#include "analysis/profile.h"

namespace heapsnoop::analysis {

enum class View : uint8_t { kLive, kAlloc, kGarbage };
enum class Measure : uint8_t { kBytes, kObjects };

inline const Interval& measured(const Estimate& estimate, Measure measure) {
    return measure == Measure::kBytes ? estimate.bytes : estimate.objects;
}

/// One view of a profile at one moment. The profile must outlive it.
struct Report {
    struct Row {
        RowKey key;
        Estimate estimate;
        Estimate unchecked;  // the part of a live row that may be promoted garbage
    };

    Report(const Profile& profile, View view, Measure sort);

    const Names& names;
    const History& history;
    const Grouper& grouper;
    View view;
    Measure sort;

    Estimate total;
    std::vector<Row> rows;  // largest first

    /// The watched objects, in every view.
    Estimate confirmed;
    Estimate unchecked;
    Estimate unexamined;

    By by() const { return grouper.grouping().by; }
    /// The heap in use at the end that the watched objects do not explain, up to what was in use at the start.
    uint64_t predating_bytes() const;
    /// The growth of resident memory beyond the most that the heap can explain.
    uint64_t outside_heap_growth_bytes() const;
};

}  // namespace heapsnoop::analysis
