#include "analysis/view_tallies.h"

#include <algorithm>

#include "analysis/leaks/survivor_interval.h"

namespace heapsnoop::analysis {
namespace {

/// The weight that a view may be missing. Lost samples are taken to fall into views as the others do.
double lost_bytes(const History& history, const View& view, double view_bytes) {
    const double share = history.allocated.samples() == 0 ? 1 : std::min(1.0, view_bytes / history.allocated.bytes());
    const auto lost_live_bytes = static_cast<double>(view.counts_allocations ? 0 : history.quality.lost_live_bytes);
    return share * static_cast<double>(history.quality.lost_bytes) + lost_live_bytes;
}

/// For the part of a row that a view shows.
double earliness_of(double earliness, double allocated_bytes, const Tally& part) {
    return allocated_bytes == 0 ? 0 : earliness * std::min(1.0, part.bytes() / allocated_bytes);
}

double earliness_of(const Profile::Row& row, const Tally& part) {
    return earliness_of(row.earliness, row.allocated.bytes(), part);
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

}  // namespace

ViewTallies::ViewTallies(const Profile& profile, const View& view) : profile(profile), view(view) {
    const auto count = [&](const TrackedObject& object, Evidence evidence) {
        by_evidence[static_cast<size_t>(evidence)].add(object.weighted());
        if (evidence != Evidence::kUnexamined) survivors_.add(object, evidence);
    };
    profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
        watched_bytes += object.weighted().weight_bytes;
        if (view.for_each_survivor == nullptr && object.is_selected(profile.selection().from_ns))
            count(object, evidence);
    });
    if (view.for_each_survivor != nullptr) view.for_each_survivor(profile, count);

    found = view.rows(profile, survivors_);
    const std::vector<Profile::Row>& sources = profile.rows();
    Tally sum;
    double earliness = 0;
    for (const RowTallies& row : found.rows) {
        sum += *row.amount;
        earliness += earliness_of(sources[row.index], *row.amount);
    }
    const double lost = lost_bytes(profile.history(), view, sum.bytes());
    lost_share_ = sum.samples() == 0 ? 0 : lost / sum.bytes();
    const bool is_of_survivors = view == View::kLeaks || (view == View::kLive && !profile.history().is_off_heap);
    unsampled_ = view.counts_allocations ? profile.unsampled_allocation()
                 : is_of_survivors       ? unsampled_survivors(profile)
                                         : profile.unsampled_live();
    const uint64_t hidden_bytes = unsampled_.hidden_bytes - std::min(unsampled_.hidden_bytes, unsampled_.unseen_bytes);
    total = sum.samples() == 0 ? estimate_of_nothing(unsampled_, lost)
                               : with_room_for(estimate(sum, earliness, hidden_bytes, unsampled_.interval_bytes),
                                               static_cast<double>(unsampled_.unseen_bytes));
}

/// Off the heap, the samples that are here may all be finer than those that are missing.
Estimate ViewTallies::estimate(const Tally& tally, double earliness, uint64_t hidden_bytes,
                               uint64_t interval_bytes) const {
    const double share = early_share(profile.history(), tally, earliness);
    const Estimate found = tally.estimate(lost_share_, tally.part_of_hidden(hidden_bytes, share));
    if (!profile.history().is_off_heap || tally.samples() == 0) return found;
    interval_bytes =
        std::max(interval_bytes, profile.history().interval_for_blocks_of(rounded(tally.bytes() / tally.objects())));
    const uint64_t high_bytes = tally.bounds({interval_bytes}).bytes.high;
    if (high_bytes <= found.bytes.high + found.bytes.high / 100) return found;
    return with_room_for(found, static_cast<double>(high_bytes - found.bytes.high));
}

Estimate ViewTallies::estimate(const RowTallies& row) const {
    const Profile::Row& source = profile.rows()[row.index];
    return estimate(*row.amount, earliness_of(source, *row.amount), unsampled_.hidden_bytes,
                    source.allocated.mean_interval_bytes());
}

void ViewTallies::for_each_group(std::span<const uint32_t> groups, const RowVisitor& visit) const {
    struct Sums {
        Tally amount;
        Tally part;
        double earliness = 0;
        double allocated_bytes = 0;
        uint64_t interval_bytes = 0;
    };
    std::vector<Sums> all;
    ByRow<uint32_t> places;  // in `all` by group, from 1
    std::vector<uint32_t> indexes;
    for (const RowTallies& row : found.rows) {
        uint32_t& place = places[groups[row.index]];
        if (place == 0) {
            indexes.push_back(groups[row.index]);
            all.emplace_back();
            place = all.size();
        }
        all[place - 1].amount += *row.amount;
        if (row.part->samples() != 0) all[place - 1].part += *row.part;
    }
    for (size_t index = 0; const Profile::Row& row : profile.rows()) {
        const uint32_t place = places.get(groups[index++]);
        if (place == 0) continue;
        all[place - 1].allocated_bytes += row.allocated.bytes();
        all[place - 1].earliness += row.earliness;
        all[place - 1].interval_bytes = std::max(all[place - 1].interval_bytes, row.allocated.mean_interval_bytes());
    }
    for (size_t place = 0; const Sums& sums : all) {
        const double earliness = earliness_of(sums.earliness, sums.allocated_bytes, sums.amount);
        visit(indexes[place++], estimate(sums.amount, earliness, unsampled_.hidden_bytes, sums.interval_bytes),
              sums.part.estimate());
    }
}

}  // namespace heapsnoop::analysis
