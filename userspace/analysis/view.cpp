#include "analysis/view.h"

namespace heapsnoop::analysis {
namespace {

template <Tally Profile::Row::*kTotal>
ViewRows rows_of_total(const Profile& profile, const Survivors& /*survivors*/) {
    return sampled_rows(profile, [&rows = profile.rows()](uint32_t row) {
        return RowTallies{row, &(rows[row].*kTotal)};
    });
}

}  // namespace

void Survivors::add(const TrackedObject& object, Evidence evidence) {
    if (places_[object.row] == 0) {
        sums_.emplace_back();
        places_[object.row] = sums_.size();
    }
    Sums& sums = sums_[places_[object.row] - 1];
    sums.all.add(object.weighted());
    if (evidence == Evidence::kUnchecked) sums.unchecked.add(object.weighted());
}

RowTallies Survivors::of(uint32_t row) const {
    if (places_.get(row) == 0) return {row};
    const Sums& sums = sums_[places_.get(row) - 1];
    return {row, &sums.all, &sums.unchecked};
}

ViewRows surviving_rows(const Profile& profile, const Survivors& survivors) {
    return sampled_rows(profile, [&](uint32_t row) { return survivors.of(row); });
}

constinit const View View::kLive{.word = "live", .rows = surviving_rows};
constinit const View View::kAlloc{
    .word = "alloc", .rows = rows_of_total<&Profile::Row::allocated>, .counts_allocations = true};
constinit const View View::kGarbage{.word = "garbage", .rows = rows_of_total<&Profile::Row::freed>};

}  // namespace heapsnoop::analysis
