#include "analysis/compare/comparison.h"

#include <array>
#include <cmath>
#include <map>
#include <set>

#include "analysis/views/collection_log.h"
#include "analysis/views/lifetimes.h"

namespace heapsnoop::analysis {
namespace {

uint64_t range_ns(const Profile& run) { return run.end_ns() - std::min(run.end_ns(), run.begin_ns()); }

bool knows_live(const Profile& run) {
    return run.history().start.liveness == events::Liveness::kTracked && run.history().young_basis;
}

Interval times(const Interval& interval, double factor) {
    const auto scaled = [factor](uint64_t value) { return rounded(factor * static_cast<double>(value)); };
    return {scaled(interval.estimate), scaled(interval.low), scaled(interval.high)};
}

/// How many sigmas each of so many tests must ask for, so that all together raise a false alarm once in 20.
double sigmas_for(size_t tests) {
    double sigmas = 1.96;
    while (std::erfc(sigmas / std::sqrt(2.0)) * static_cast<double>(tests) > 0.05) sigmas += 0.01;
    return sigmas;
}

UnsampledBound unsampled_in(const Profile& run, const View& view) {
    return view.counts_allocations ? run.unsampled_allocation() : run.unsampled_live();
}

struct MatchedSite {
    std::array<Tally, 2> tallies;
    std::array<double, 2> largest_line_bytes{};
    const Names* names = nullptr;
    RowKey key;
};

using MatchedSites = std::map<std::pair<std::string, std::string_view>, MatchedSite>;

std::string lasting_name(uint32_t place, const By& by, const Names& names) {
    if (by.label != nullptr) return by.label(place, names);
    if (by.place == By::Place::kThread) return thread_label(place, names);
    return by.place == By::Place::kSite ? method_label(place, names) : "";
}

void match_sites(const Profile& run, size_t side, const View& view, MatchedSites& sites) {
    const Names& names = run.names();
    const ViewTallies tallies(run, view);
    for (const RowTallies& row : tallies.found.rows) {
        const RowKey key = run.rows()[row.index].key;
        const Tally& tally = *row.amount;
        MatchedSite& site = sites[{lasting_name(key.place, run.grouper().grouping().by, names), names.texts[key.type]}];
        site.tallies[side] += tally;
        if (tally.bytes() <= site.largest_line_bytes[side]) continue;
        site.largest_line_bytes[side] = tally.bytes();
        site.names = &names;
        site.key = key;
    }
}

Changes changes_of(const Profile& before, const Profile& after, const View& view, Per per) {
    MatchedSites sites;
    match_sites(before, 0, view, sites);
    match_sites(after, 1, view, sites);
    Changes changes{view, per, sites.size(), {}, after.grouper().grouping().by};
    const ChangeTest test(before, after, changes);
    for (const auto& [name, site] : sites) {
        if (const auto difference = test.difference(site.tallies))
            changes.sites.push_back({*difference, site.names, site.key});
    }
    std::ranges::stable_sort(changes.sites, {}, [](const SiteChange& site) { return -std::abs(site.estimate); });
    return changes;
}

}  // namespace

ChangeTest::ChangeTest(const Profile& before, const Profile& after, const Changes& changes)
    : unsampled_{unsampled_in(before, changes.view), unsampled_in(after, changes.view)},
      scales_{scale_of(before, changes.per), scale_of(after, changes.per)},
      widening_(sigmas_for(changes.compared_sites) / sigmas_for(1)) {}

std::optional<Difference> ChangeTest::difference(const std::array<Tally, 2>& tallies) const {
    const auto gap = [](uint64_t from, uint64_t to) { return static_cast<double>(to) - static_cast<double>(from); };
    const auto whole = [](double value) { return std::llround(std::clamp(value, -0x1p62, 0x1p62)); };
    const Interval was = times(tallies[0].bounds(unsampled_[0]).bytes, scales_[0]);
    const Interval is = times(tallies[1].bounds(unsampled_[1]).bytes, scales_[1]);
    // Donner and Zou's interval of a difference, from the skewed intervals of its terms.
    const double change = gap(was.estimate, is.estimate);
    const double below = std::hypot(gap(is.low, is.estimate), gap(was.estimate, was.high));
    const double above = std::hypot(gap(is.estimate, is.high), gap(was.low, was.estimate));
    if (std::abs(change) <= widening_ * (change > 0 ? below : above)) return {};
    return Difference{was, is, whole(change), whole(change - below), whole(change + above)};
}

Details compared_details() { return {kKeep<Lifetimes>, kKeep<CollectionLog, CollectionLog::Depth::kTotals>}; }

RunFigures::RunFigures(const Profile& profile)
    : duration_ns(range_ns(profile)),
      allocated_bytes(Report(profile, View::kAlloc, Measure::kBytes).total.bytes),
      allocated_bytes_per_s(times(allocated_bytes, scale_of(profile, Per::kSecond))) {
    if (knows_live(profile)) live_bytes = Report(profile, View::kLive, Measure::kBytes).total.bytes;
    const LifetimeSummary lifetimes = LifetimeTable(profile).total();
    in_tlab = lifetimes.in_tlab;
    promoted = lifetimes.promoted;
    if (shows_moves(profile.history().start)) {
        promoted_bytes_per_s =
            times(lifetimes.parts.promoted.bounds(profile.unsampled_live()).bytes, scale_of(profile, Per::kSecond));
    }

    std::vector<uint64_t> pauses_ns;
    for (const CollectionLog::Entry& entry : profile.kept<CollectionLog>().entries()) {
        if (entry.collection.forced) continue;
        collections += ages_objects(entry.collection) ? 1 : 0;
        paused_ns += entry.collection.pause_ns;
        if (entry.collection.kind != events::CollectionKind::kCycle) pauses_ns.push_back(entry.collection.pause_ns);
    }
    if (pauses_ns.empty()) return;
    std::ranges::sort(pauses_ns);
    median_pause_ns = pauses_ns[(pauses_ns.size() - 1) / 2];
    longest_pause_ns = pauses_ns.back();
}

std::vector<JvmFlag> flags_of(const events::Start& start) {
    const std::set<std::string> ergonomic(start.ergonomic_flags.begin(), start.ergonomic_flags.end());
    std::vector<JvmFlag> flags;
    for (const std::string& flag : start.flags) {
        const size_t equals = std::min(flag.find('='), flag.size());
        const std::string name = flag.substr(0, equals);
        flags.push_back({name, flag.substr(std::min(equals + 1, flag.size())), ergonomic.contains(name)});
    }
    return flags;
}

std::vector<DifferingFlag> differing_flags(std::span<const Profile* const> runs) {
    std::map<std::string, DifferingFlag> by_name;
    std::set<std::string> given;
    for (size_t run = 0; run < runs.size(); ++run) {
        for (const auto& [name, value, is_ergonomic] : flags_of(runs[run]->history().start)) {
            if (!is_ergonomic) given.insert(name);
            DifferingFlag& flag = by_name.try_emplace(name, DifferingFlag{name}).first->second;
            flag.values.resize(runs.size());
            flag.is_ergonomic.resize(runs.size());
            flag.values[run] = value;
            flag.is_ergonomic[run] = is_ergonomic;
        }
    }
    std::vector<DifferingFlag> flags;
    for (const std::string& name : given) {
        const DifferingFlag& flag = by_name[name];
        if (std::ranges::adjacent_find(flag.values, std::not_equal_to()) != flag.values.end()) flags.push_back(flag);
    }
    return flags;
}

Per natural_unit(const Profile& before, const Profile& after) {
    const auto ran_to_its_end = [](const Profile& run) {
        const auto& end = run.history().end;
        return end && end->ending == events::Ending::kExited && end->code == 0 && !run.selection().has_range();
    };
    return ran_to_its_end(before) && ran_to_its_end(after) ? Per::kRun : Per::kSecond;
}

double scale_of(const Profile& run, Per per) {
    return per == Per::kRun ? 1 : 1e9 / static_cast<double>(std::max<uint64_t>(range_ns(run), 1));
}

std::vector<Changes> find_changes(const Profile& before, const Profile& after, Per per) {
    std::vector<Changes> all;
    if (knows_live(before) && knows_live(after)) all.push_back(changes_of(before, after, View::kLive, Per::kRun));
    all.push_back(changes_of(before, after, View::kAlloc, per));
    return all;
}

}  // namespace heapsnoop::analysis
