#include "analysis/report.h"

#include <algorithm>
#include <map>

namespace heapsnoop::analysis {
namespace {

using events::Gauges;

/// With no sample, a Poisson count's 95% interval reaches this far.
constexpr double kIntervalsUnseen = 3.689;
constexpr double kSmallestObjectBytes = 8;

struct LiveTallies {
    Tally examined;
    Tally unchecked;
};

uint64_t minus(uint64_t from, uint64_t amount) { return from - std::min(from, amount); }

/// The weight that a view may be missing. Lost samples are taken to fall into views as the others do.
double lost_bytes(const History& history, View view, double view_bytes) {
    const double share = view == View::kAlloc || history.allocated.samples() == 0
                             ? 1
                             : std::min(1.0, view_bytes / history.allocated.bytes());
    const auto lost_live_bytes = static_cast<double>(view == View::kAlloc ? 0 : history.quality.lost_live_bytes);
    return share * static_cast<double>(history.quality.lost_bytes) + lost_live_bytes;
}

Estimate estimate_of_nothing(const History& history, double lost_bytes) {
    const double high_bytes = kIntervalsUnseen * static_cast<double>(history.start.interval_bytes) + lost_bytes;
    return {.bytes = {.high = rounded(high_bytes)}, .objects = {.high = rounded(high_bytes / kSmallestObjectBytes)}};
}

}  // namespace

Report::Report(const Profile& profile, View view, Measure sort)
    : names(profile.names()), history(profile.history()), grouper(profile.grouper()), view(view), sort(sort) {
    Tally by_evidence[3];
    std::map<size_t, LiveTallies> live_rows;
    profile.for_each_live([&](size_t row, const Weighted& object, Evidence evidence) {
        by_evidence[static_cast<size_t>(evidence)].add(object);
        if (view != View::kLive || evidence == Evidence::kUnexamined) return;
        LiveTallies& tallies = live_rows[row];
        tallies.examined.add(object);
        if (evidence == Evidence::kUnchecked) tallies.unchecked.add(object);
    });
    confirmed = by_evidence[static_cast<size_t>(Evidence::kConfirmed)].estimate();
    unchecked = by_evidence[static_cast<size_t>(Evidence::kUnchecked)].estimate();
    unexamined = by_evidence[static_cast<size_t>(Evidence::kUnexamined)].estimate();

    const auto for_each_row = [&](const auto& visit) {
        for (const auto& [row, live] : live_rows) visit(profile.rows()[row].key, live.examined, live.unchecked);
        if (view == View::kLive) return;
        for (const Profile::Row& row : profile.rows()) {
            const Tally& tally = view == View::kAlloc ? row.allocated : row.freed;
            if (tally.samples() != 0) visit(row.key, tally, Tally());
        }
    };

    Tally sum;
    size_t row_count = 0;
    for_each_row([&](RowKey /*key*/, const Tally& tally, const Tally& /*unchecked_part*/) {
        sum += tally;
        ++row_count;
    });
    const double lost = lost_bytes(history, view, sum.bytes());
    if (row_count == 0) {
        total = estimate_of_nothing(history, lost);
        return;
    }
    const double lost_share = lost / sum.bytes();
    total = sum.estimate(lost_share);

    rows.reserve(row_count);
    for_each_row([&](RowKey key, const Tally& tally, const Tally& unchecked_part) {
        rows.push_back({key, tally.estimate(lost_share), unchecked_part.estimate()});
    });
    std::ranges::sort(rows, [sort](const Row& left, const Row& right) {
        const uint64_t left_value = measured(left.estimate, sort).estimate;
        const uint64_t right_value = measured(right.estimate, sort).estimate;
        return left_value != right_value ? left_value > right_value : left.key < right.key;
    });
}

uint64_t Report::predating_bytes() const {
    uint64_t unexplained = history.last_gauges.heap_used_bytes;
    for (const Estimate* part : {&confirmed, &unchecked, &unexamined}) {
        unexplained = minus(unexplained, part->bytes.estimate);
    }
    return std::min(unexplained, history.first_gauges.heap_used_bytes);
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
