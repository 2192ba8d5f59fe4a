#pragma once

#include <span>

#include "analysis/view.h"

namespace heapsnoop::analysis {

/// What a view counts in each row of a profile, before the rows are sorted and get their intervals. The profile must
/// keep the view's detail, and outlive it.
class ViewTallies {
public:
    using RowVisitor = std::function<void(uint32_t index, const Estimate& amount, const Estimate& part)>;

    ViewTallies(const Profile& profile, const View& view);
    ViewTallies(const ViewTallies&) = delete;
    ViewTallies& operator=(const ViewTallies&) = delete;

    /// With the interval of a row's amount.
    Estimate estimate(const RowTallies& row) const;
    /// The one of a row's two amounts that the view ranks it by.
    const Tally& ranking_tally(const RowTallies& row) const {
        return view.order == View::Order::kByPart ? *row.part : *row.amount;
    }
    /// Visits the rows that a coarser grouping has. `groups` has an index for each row of the profile.
    void for_each_group(std::span<const uint32_t> groups, const RowVisitor& visit) const;

    const Profile& profile;
    View view;
    ViewRows found;
    Estimate total;
    /// By Evidence: the selected objects at the end of the range, or at the moment that the view is about.
    std::array<Tally, 3> by_evidence;
    uint64_t watched_bytes = 0;  // selected or not

private:
    Estimate estimate(const Tally& tally, double earliness, uint64_t hidden_bytes, uint64_t interval_bytes) const;

    Survivors survivors_;
    UnsampledBound unsampled_;
    double lost_share_ = 0;
};

}  // namespace heapsnoop::analysis
