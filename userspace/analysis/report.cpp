#include "analysis/report.h"

#include <algorithm>
#include <deque>

#include "analysis/rows/by_row.h"
#include "analysis/views/collection_log.h"
#include "analysis/views/leaks.h"
#include "analysis/views/peak.h"

namespace heapsnoop::analysis {
namespace {

using events::Gauges;

constexpr Tally kEmptyTally;
constexpr Growth kNoGrowth;

/// A row before its intervals are known.
struct Draft {
    uint32_t index = 0;
    const Tally* main = nullptr;
    const Tally* part = &kEmptyTally;  // unchecked, or for gc promoted
    const Growth* growth = &kNoGrowth;
};

/// Sums objects into drafts, which last as long as this.
class Survivors {
public:
    void add(const TrackedObject& life, Evidence evidence) {
        if (places_[life.row] == 0) {
            sums_.emplace_back();
            places_[life.row] = sums_.size();
        }
        Sums& sums = sums_[places_[life.row] - 1];
        sums.all.add(life.weighted());
        if (evidence == Evidence::kUnchecked) sums.unchecked.add(life.weighted());
    }

    Draft draft(uint32_t row) const {
        if (places_.get(row) == 0) return {row, &kEmptyTally};
        const Sums& sums = sums_[places_.get(row) - 1];
        return {row, &sums.all, &sums.unchecked};
    }

private:
    struct Sums {
        Tally all;
        Tally unchecked;
    };

    std::deque<Sums> sums_;
    ByRow<uint32_t> places_;  // from 1
};

uint64_t minus(uint64_t from, uint64_t amount) { return from - std::min(from, amount); }

bool counts_allocations(View view) { return view == View::kAlloc || view == View::kLifetimes; }

/// The weight that a view may be missing. Lost samples are taken to fall into views as the others do.
double lost_bytes(const History& history, View view, double view_bytes) {
    const double share = history.allocated.samples() == 0 ? 1 : std::min(1.0, view_bytes / history.allocated.bytes());
    const auto lost_live_bytes = static_cast<double>(counts_allocations(view) ? 0 : history.quality.lost_live_bytes);
    return share * static_cast<double>(history.quality.lost_bytes) + lost_live_bytes;
}

/// For the part of a row that a view shows.
double earliness_of(const Profile::Row& row, const Tally& part) {
    return row.allocated.samples() == 0 ? 0 : row.earliness * std::min(1.0, part.bytes() / row.allocated.bytes());
}

/// What threads allocated before their first samples is like those samples, or like the recording as a whole.
double early_share(const History& history, const Tally& tally, double earliness) {
    if (history.allocated.samples() == 0) return 0;
    // A few samples say little about a share.
    const double generous_bytes = 0.6 * (tally.bytes() + tally.noise_bytes());
    return std::max(earliness / history.earliness, generous_bytes / history.allocated.bytes());
}

Estimate estimate_of_nothing(const UnsampledBound& blindness, double lost_bytes) {
    Estimate nothing = Tally().bounds(blindness);
    nothing.bytes.high =
        rounded(static_cast<double>(std::max(nothing.bytes.high, blindness.hidden_bytes)) + lost_bytes);
    nothing.objects.high = nothing.bytes.high / kSmallestObjectBytes;
    return nothing;
}

std::vector<Draft> drafts_of(const Profile& profile, View view, const Survivors& survivors) {
    std::vector<Draft> drafts;
    for (uint32_t index = 0; const Profile::Row& row : profile.rows()) {
        Draft draft{index, counts_allocations(view) ? &row.allocated : &row.freed};
        if (view == View::kLive || view == View::kPeak) draft = survivors.draft(index);
        if (view == View::kGc) {
            draft = {index, &profile.collections().freed(index), &profile.collections().promoted(index)};
        }
        if (draft.main->samples() != 0 || draft.part->samples() != 0) drafts.push_back(draft);
        ++index;
    }
    return drafts;
}

/// Moves only small keys about, since rows are large.
std::vector<Draft> largest_first(const std::vector<Draft>& drafts, const Profile& profile, View view, Measure sort) {
    const auto size_of = [sort](const Tally* tally) {
        return rounded(sort == Measure::kBytes ? tally->bytes() : tally->objects());
    };
    const std::vector<Profile::Row>& rows = profile.rows();
    std::vector<std::tuple<uint64_t, uint64_t, RowKey, const Draft*>> order;
    order.reserve(drafts.size());
    for (const Draft& draft : drafts) {
        order.emplace_back(view == View::kGc ? ~size_of(draft.part) : 0, ~size_of(draft.main), rows[draft.index].key,
                           &draft);
    }
    std::ranges::sort(order);
    std::vector<Draft> sorted;
    sorted.reserve(drafts.size());
    for (const auto& key : order) sorted.push_back(*std::get<const Draft*>(key));
    return sorted;
}

}  // namespace

Report::Report(const Profile& profile, View view, Measure sort)
    : profile(profile),
      names(profile.names()),
      history(profile.history()),
      grouper(profile.grouper()),
      view(view),
      sort(sort) {
    const bool shows_survivors = view == View::kLive || view == View::kPeak;
    Tally by_evidence[3];
    Survivors survivors;
    const auto count = [&](const TrackedObject& life, Evidence evidence) {
        by_evidence[static_cast<size_t>(evidence)].add(life.weighted());
        if (shows_survivors && evidence != Evidence::kUnexamined) survivors.add(life, evidence);
    };
    profile.for_each_live([&](const TrackedObject& life, Evidence evidence) {
        watched_bytes_ += life.weighted().weight_bytes;
        if (view != View::kPeak && life.is_selected(profile.selection().from_ns)) count(life, evidence);
    });
    if (view == View::kPeak) {
        profile.peak().for_each_survivor(profile, [&](const TrackedObject& life, Evidence evidence) {
            if (life.row != TrackedObject::kNoRow) count(life, evidence);
        });
    }
    confirmed = by_evidence[static_cast<size_t>(Evidence::kConfirmed)].estimate();
    unchecked = by_evidence[static_cast<size_t>(Evidence::kUnchecked)].estimate();
    unexamined = by_evidence[static_cast<size_t>(Evidence::kUnexamined)].estimate();

    const std::vector<Leak> leaks = view == View::kLeaks ? profile.leaks().find(profile) : std::vector<Leak>();
    std::vector<Draft> drafts = view == View::kLeaks ? std::vector<Draft>() : drafts_of(profile, view, survivors);
    for (const Leak& leak : leaks) drafts.push_back({leak.row, &leak.live, &leak.unchecked, &leak});

    Tally sum;
    double earliness = 0;
    for (const Draft& draft : drafts) {
        sum += *draft.main;
        earliness += earliness_of(profile.rows()[draft.index], *draft.main);
    }
    const double lost = lost_bytes(history, view, sum.bytes());
    const double lost_share = sum.samples() == 0 ? 0 : lost / sum.bytes();
    const UnsampledBound blindness =
        counts_allocations(view) ? profile.allocation_blindness() : profile.live_blindness();
    const auto estimate = [&](const Tally& tally, double earliness, uint64_t hidden_bytes) {
        return tally.estimate(lost_share, tally.part_of_hidden(hidden_bytes, early_share(history, tally, earliness)));
    };
    total = sum.samples() == 0
                ? estimate_of_nothing(blindness, lost)
                : with_room_for(estimate(sum, earliness, minus(blindness.hidden_bytes, blindness.unseen_bytes)),
                                static_cast<double>(blindness.unseen_bytes));

    if (view != View::kLeaks) drafts = largest_first(drafts, profile, view, sort);
    rows.reserve(drafts.size());
    for (const Draft& draft : drafts) {
        const Profile::Row& source = profile.rows()[draft.index];
        const Estimate main = estimate(*draft.main, earliness_of(source, *draft.main), blindness.hidden_bytes);
        Row row{source.key, draft.index, main, {}, {}, *draft.growth};
        (view == View::kGc ? row.promoted : row.unchecked) = draft.part->estimate();
        rows.push_back(row);
    }
}

uint64_t Report::predating_bytes() const {
    return std::min(minus(history.last_gauges.heap_used_bytes, watched_bytes_), history.first_gauges.heap_used_bytes);
}

uint64_t Report::outside_heap_growth_bytes() const {
    if (history.peak_heap_committed_bytes == 0) return 0;
    // Committed heap becomes resident when it is first touched: at once with -XX:+AlwaysPreTouch, and otherwise by
    // allocation, or when a collection copies objects, older ones included.
    const uint64_t used_at_start = history.first_gauges.heap_used_bytes;
    const auto allocated =
        static_cast<double>(std::max(history.last_gauges.allocated_bytes, history.allocated.estimate().bytes.high));
    const bool may_have_copied = history.collections != 0 || history.start.liveness != events::Liveness::kTracked;
    const uint64_t touched = rounded(may_have_copied ? 2 * allocated + static_cast<double>(used_at_start) : allocated);
    const uint64_t untouched_at_start = minus(history.peak_heap_committed_bytes, used_at_start);
    const uint64_t heap_growth =
        std::max(history.growth(&Gauges::heap_committed_bytes), std::min(touched, untouched_at_start));
    return minus(history.growth(&Gauges::rss_bytes), heap_growth);
}

}  // namespace heapsnoop::analysis
