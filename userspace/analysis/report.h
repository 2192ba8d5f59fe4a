#pragma once

#include <vector>

#include "analysis/view_tallies.h"

namespace heapsnoop::analysis {

enum class Measure : uint8_t { kBytes, kObjects };

inline const Interval& measured(const Estimate& estimate, Measure measure) {
    return measure == Measure::kBytes ? estimate.bytes : estimate.objects;
}

/// One view of a profile at one moment. The profile must keep the view's detail, and outlive it.
struct Report {
    struct Row {
        RowKey key;
        uint32_t index = 0;  // in the profile
        Estimate estimate;
        Estimate part;  // the second amount of a view that has one
    };

    Report(const Profile& profile, const View& view, Measure sort);
    /// With only the first `top` rows.
    Report(ViewTallies&& tallies, Measure sort, size_t top);

    const Profile& profile;
    const Names& names;
    const History& history;
    const Grouper& grouper;
    View view;
    Measure sort;

    Estimate total;
    std::vector<Row> rows;  // in the view's order, which is largest first for most
    std::any extra;         // see ViewRows

    /// The selected objects at the end of the range, or at the moment that the view is about.
    Estimate confirmed;
    Estimate unchecked;
    Estimate unexamined;

    const By& by() const { return grouper.grouping().by; }
    /// The one of a row's two amounts that the view ranks it by.
    const Estimate& ranking_amount(const Row& row) const {
        return view.order == View::Order::kByPart ? row.part : row.estimate;
    }
    /// The heap in use at the end that the watched objects do not explain, up to what was in use at the start.
    uint64_t predating_bytes() const;

private:
    uint64_t watched_bytes_ = 0;  // selected or not
};

}  // namespace heapsnoop::analysis
