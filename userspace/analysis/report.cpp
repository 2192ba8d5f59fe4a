#include "analysis/report.h"

#include <algorithm>

#include "analysis/leaks/survivor_interval.h"

namespace heapsnoop::analysis {
namespace {

uint64_t minus(uint64_t from, uint64_t amount) { return from - std::min(from, amount); }

/// The weight that a view may be missing. Lost samples are taken to fall into views as the others do.
double lost_bytes(const History& history, const View& view, double view_bytes) {
    const double share = history.allocated.samples() == 0 ? 1 : std::min(1.0, view_bytes / history.allocated.bytes());
    const auto lost_live_bytes = static_cast<double>(view.counts_allocations ? 0 : history.quality.lost_live_bytes);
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

Estimate estimate_of_nothing(const UnsampledBound& unsampled, double lost_bytes) {
    Estimate nothing = Tally().bounds(unsampled);
    nothing.bytes.high =
        rounded(static_cast<double>(std::max(nothing.bytes.high, unsampled.hidden_bytes)) + lost_bytes);
    nothing.objects.high = nothing.bytes.high / kSmallestObjectBytes;
    return nothing;
}

/// Moves only small keys about, since rows are large.
std::vector<RowTallies> largest_first(const std::vector<RowTallies>& drafts, const Profile& profile, const View& view,
                                      Measure sort) {
    const auto size_of = [sort](const Tally* tally) {
        return rounded(sort == Measure::kBytes ? tally->bytes() : tally->objects());
    };
    const std::vector<Profile::Row>& rows = profile.rows();
    std::vector<std::tuple<uint64_t, uint64_t, RowKey, const RowTallies*>> order;
    order.reserve(drafts.size());
    for (const RowTallies& draft : drafts) {
        order.emplace_back(view.order == View::Order::kByPart ? ~size_of(draft.part) : 0, ~size_of(draft.amount),
                           rows[draft.index].key, &draft);
    }
    std::ranges::sort(order);
    std::vector<RowTallies> sorted;
    sorted.reserve(drafts.size());
    for (const auto& key : order) sorted.push_back(*std::get<const RowTallies*>(key));
    return sorted;
}

}  // namespace

Report::Report(const Profile& profile, const View& view, Measure sort)
    : profile(profile),
      names(profile.names()),
      history(profile.history()),
      grouper(profile.grouper()),
      view(view),
      sort(sort) {
    Tally by_evidence[3];
    Survivors survivors;
    const auto count = [&](const TrackedObject& object, Evidence evidence) {
        by_evidence[static_cast<size_t>(evidence)].add(object.weighted());
        if (evidence != Evidence::kUnexamined) survivors.add(object, evidence);
    };
    profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
        watched_bytes_ += object.weighted().weight_bytes;
        if (view.for_each_survivor == nullptr && object.is_selected(profile.selection().from_ns))
            count(object, evidence);
    });
    if (view.for_each_survivor != nullptr) view.for_each_survivor(profile, count);
    confirmed = by_evidence[static_cast<size_t>(Evidence::kConfirmed)].estimate();
    unchecked = by_evidence[static_cast<size_t>(Evidence::kUnchecked)].estimate();
    unexamined = by_evidence[static_cast<size_t>(Evidence::kUnexamined)].estimate();

    ViewRows found = view.rows(profile, survivors);
    std::vector<RowTallies>& drafts = found.rows;
    Tally sum;
    double earliness = 0;
    for (const RowTallies& draft : drafts) {
        sum += *draft.amount;
        earliness += earliness_of(profile.rows()[draft.index], *draft.amount);
    }
    const double lost = lost_bytes(history, view, sum.bytes());
    const double lost_share = sum.samples() == 0 ? 0 : lost / sum.bytes();
    const UnsampledBound unsampled = view.counts_allocations                       ? profile.unsampled_allocation()
                                     : view == View::kLive || view == View::kLeaks ? unsampled_survivors(profile)
                                                                                   : profile.unsampled_live();
    const auto estimate = [&](const Tally& tally, double earliness, uint64_t hidden_bytes) {
        return tally.estimate(lost_share, tally.part_of_hidden(hidden_bytes, early_share(history, tally, earliness)));
    };
    total = sum.samples() == 0
                ? estimate_of_nothing(unsampled, lost)
                : with_room_for(estimate(sum, earliness, minus(unsampled.hidden_bytes, unsampled.unseen_bytes)),
                                static_cast<double>(unsampled.unseen_bytes));

    if (view.order != View::Order::kAsGiven) drafts = largest_first(drafts, profile, view, sort);
    rows.reserve(drafts.size());
    for (const RowTallies& draft : drafts) {
        const Profile::Row& source = profile.rows()[draft.index];
        const Estimate amount = estimate(*draft.amount, earliness_of(source, *draft.amount), unsampled.hidden_bytes);
        rows.push_back({source.key, draft.index, amount, draft.part->estimate()});
    }
    extra = std::move(found.extra);
}

uint64_t Report::predating_bytes() const {
    return std::min(minus(history.last_gauges.heap_used_bytes, watched_bytes_), history.first_gauges.heap_used_bytes);
}

}  // namespace heapsnoop::analysis
