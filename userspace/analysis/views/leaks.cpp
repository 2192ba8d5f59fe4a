#include "analysis/views/leaks.h"

#include <utility>

#include "analysis/leaks/backlog.h"
#include "analysis/leaks/quiet.h"
#include "analysis/leaks/survivor_interval.h"
#include "analysis/leaks/turnover.h"
#include "events/long_lived.h"

namespace heapsnoop::analysis {
namespace {

/// The site as far as collections have proved it, if that covers most of its growth.
std::optional<SiteHistory> confirmed_part(SiteHistory site, uint64_t since_ns, const History& history) {
    const uint64_t least_ns = site.to_ns - (site.to_ns - since_ns) / 4;
    const bool is_old_fresh = history.old_basis && history.old_basis->old_horizon_ns >= least_ns;
    const auto unproved = std::ranges::find_if(site.survivors, [&](const TrackedObject& object) {
        // One that has been promoted since was alive then.
        const Evidence evidence = object.evidence(history);
        if (evidence == Evidence::kUnchecked) return !is_old_fresh || !is_young(object.birth_space);
        return evidence != Evidence::kConfirmed || !(is_young(object.space) || is_old_fresh);
    });
    if (unproved == site.survivors.end()) return site;
    if (unproved->born_ns < least_ns) return {};
    site.to_ns = unproved->born_ns;
    site.survivors = {site.survivors.begin(), unproved};
    return site;
}

/// Off the heap: --gc has just given cleaners their chance. The few blocks since then are left out.
bool ends_settled(const History& history) {
    constexpr uint64_t kMomentNs = 1'000'000'000;
    return history.is_off_heap && history.young_basis && history.young_basis->forced && history.old_basis &&
           history.old_basis->old_horizon_ns + kMomentNs >= history.young_horizon_ns();
}

std::vector<Departed> retired_objects(const std::map<RowKey, SiteGroup>& sites, uint64_t by_ns) {
    std::vector<Departed> retired;
    for (const auto& [key, site] : sites) {
        if (site.departed.empty() || site.departed.back().born_ns > by_ns) continue;
        if (!site.survivors.empty() && site.survivors.back().born_ns > by_ns) continue;
        std::ranges::copy_if(site.departed, std::back_inserter(retired),
                             [](const Departed& object) { return object.least_lifetime_ns != 0; });
    }
    return retired;
}

double filled_bytes(const std::map<RowKey, SiteGroup>& sites, uint64_t by_ns) {
    double bytes = 0;
    for (const auto& [key, site] : sites) bytes += has_filled_by(site, by_ns) ? site.born_between().bytes() : 0;
    return bytes < kMuchBytes ? bytes : 0;
}

double newer_bytes(const Profile& profile, const std::optional<HeapChange>& heap) {
    Tally newer;
    profile.for_each_live([&](const TrackedObject& object, Evidence /*evidence*/) {
        if (heap && object.born_ns >= heap->from_ns && object.born_ns <= heap->to_ns) newer.add(object.weighted());
    });
    return newer.bytes();
}

/// Drops what the whole recording clears, and puts in doubt what it does not call a leak.
void defer_to_whole(std::vector<SiteGroup>& groups, const Profile& profile, const Profile& whole) {
    const LeakFindings found = whole.kept<Leaks>().find(whole);
    std::set<RowKey> open = found.open_sites, leaking;
    for (const Leak& leak : found.rows) {
        open.insert(site_key(whole, leak.row));
        if (leak.doubt == Doubt::kNone) leaking.insert(site_key(whole, leak.row));
    }
    const auto is_mostly_in = [&](const SiteGroup& group, const std::set<RowKey>& sites) {
        const size_t count = std::ranges::count_if(group.survivors, [&](const TrackedObject& object) {
            return sites.contains(site_key(profile, object.row));
        });
        return 2 * count >= group.survivors.size();
    };
    std::erase_if(groups, [&](const SiteGroup& group) { return !is_mostly_in(group, open); });
    for (SiteGroup& group : groups) {
        if (group.growth && group.growth->doubt == Doubt::kNone && !is_mostly_in(group, leaking))
            group.growth->doubt = Doubt::kNarrowed;
    }
}

/// Shares a group's growth among its rows.
void add_finding(LeakFindings& found, const SiteGroup& group, const Growth& growth, const Profile& profile) {
    const auto index = static_cast<uint32_t>(found.findings.size());
    std::map<uint32_t, Leak> by_row;
    for (const TrackedObject& object : group.survivors) {
        Leak& leak = by_row.try_emplace(object.row, Leak{growth, object.row, index}).first->second;
        leak.live.add(object.weighted());
        if (object.evidence(profile.history()) == Evidence::kUnchecked) leak.unchecked.add(object.weighted());
    }
    Finding finding{growth, group.scope, 0, 0, group.caller, group.born_between()};
    const size_t first = found.rows.size();
    std::set<RowKey> sites;
    for (auto& [row, leak] : by_row) {
        if (by_row.size() > 1) {
            const Interval &rate = growth.bytes_per_s, live = leak.live.estimate().bytes;
            const auto share = [&](uint64_t bytes_per_s, uint64_t bytes) {
                return rounded(static_cast<double>(bytes_per_s) * static_cast<double>(bytes) / finding.live.bytes());
            };
            // A row whose size is exact is still no surer of its rate than the group is.
            leak.bytes_per_s = {share(rate.estimate, live.estimate),
                                std::min(share(rate.estimate, live.low), share(rate.low, live.estimate)),
                                std::max(share(rate.estimate, live.high), share(rate.high, live.estimate))};
        }
        sites.insert(site_key(profile, row));
        found.rows.push_back(leak);
    }
    std::ranges::stable_sort(std::span(found.rows).subspan(first), std::greater(),
                             [](const Leak& leak) { return leak.live.bytes(); });
    finding.row = found.rows[first].row;
    finding.sites = sites.size();
    found.findings.push_back(finding);
}

ViewRows leaking_rows(const Profile& profile, const Survivors& /*survivors*/) {
    ViewRows found;
    for (const Leak& leak : found.extra.emplace<LeakFindings>(profile.kept<Leaks>().find(profile)).rows) {
        found.rows.push_back({leak.row, &leak.live, &leak.unchecked});
    }
    return found;
}

}  // namespace

void Leaks::remember(const TrackedObject& object, uint64_t lifetime_ns, uint64_t least_lifetime_ns) {
    const uint64_t long_ns = events::long_lifetime_ns(now_ns_ - from_ns_);
    if (lifetime_ns < long_ns || !object.is_selected(from_ns_)) return;
    departed_.push_back(
        {object.born_ns, lifetime_ns, object.size_bytes, object.weight_bytes, object.row, least_lifetime_ns});
    if (departed_.size() < prune_at_) return;
    std::erase_if(departed_, [long_ns](const Departed& object) { return object.lifetime_ns < long_ns; });
    prune_at_ = std::max(prune_at_, departed_.size() / 2 * 3);
}

void Leaks::remember(const TrackedObject& object) {
    const auto age_at = [&](uint64_t time_ns) { return time_ns - std::min(time_ns, object.born_ns); };
    remember(object, age_at(now_ns_), age_at(rounds_.last_seen_ns(object)));
}

void Leaks::recalled(const events::Collection& collection) {
    now_ns_ = std::max(now_ns_, collection.start_ns);
    rounds_.add(collection);
    heap_.add_ceiling(collection.start_ns, collection.heap_used_bytes);
}

[[gnu::flatten]] void Leaks::collected(const CollectionOutcome& outcome) {
    const events::Collection& collection = outcome.collection;
    now_ns_ = std::max(now_ns_, collection.start_ns);
    for (const TrackedObject& object : outcome.dead) remember(object);
    rounds_.add(collection);
    if (outcome.is_off_heap) return heap_.add_off_heap_total(collection.start_ns, collection.heap_used_bytes);
    const uint64_t begun_ns = std::max(collection.young_horizon_ns, collection.old_horizon_ns);
    heap_.add(collection, clock_.bytes() - clock_.bytes_by(begun_ns));
}

/// By the clock of allocation, since by that of time a slow phase or a long pause can hide the end of a site's growth.
bool Leaks::has_jvm_gone_on_without(const SiteHistory& site) const {
    const double first_bytes = clock_.bytes_by(site.survivors.front().born_ns);
    double last_bytes = first_bytes, longest_gap_bytes = 0;
    for (const TrackedObject& object : site.survivors) {
        const double bytes = clock_.bytes_by(object.born_ns);
        longest_gap_bytes = std::max(longest_gap_bytes, bytes - std::exchange(last_bytes, bytes));
    }
    const double later_bytes = clock_.bytes_by(site.to_ns) - last_bytes;
    // A checkpoint does not say what was allocated before it.
    return first_bytes != 0 && later_bytes > (last_bytes - first_bytes) / 4 && later_bytes > 4 * longest_gap_bytes;
}

/// A leak stops when the load does. So does a cache that is loaded and then left alone, but that is most of the work.
bool Leaks::stopped_with_jvm(SiteHistory site) const {
    site.to_ns = site.survivors.back().born_ns;
    const double busy_bytes = clock_.bytes_by(site.to_ns) - clock_.bytes_by(site.survivors.front().born_ns);
    const double later_bytes = clock_.bytes() - clock_.bytes_by(site.to_ns);
    double kept_bytes = 0;
    for (const TrackedObject& object : site.survivors) kept_bytes += static_cast<double>(object.weight_bytes);
    if (later_bytes > busy_bytes / 10 || kept_bytes > busy_bytes / 4) return false;
    const std::optional<Growth> growth = find_growth(site);
    return growth && growth->doubt == Doubt::kNone;
}

std::optional<Growth> Leaks::shape_of(const SiteHistory& site) const {
    if (site.survivors.empty()) return {};
    const std::optional<Growth> growth = find_growth(site);
    // An array that is resized has no period, and only one survivor.
    if (growth && (growth->period_ns == 0 || !has_jvm_gone_on_without(site))) return growth;
    return stopped_with_jvm(site) ? mean_growth(site, Doubt::kIdle) : find_remainder(site);
}

void Leaks::prove_backlogs(std::vector<SiteGroup>& groups, const SiteHistory& range, const HeapChange& heap) const {
    const std::optional<events::Collection> interim = rounds_.interim(range.from_ns, range.to_ns);
    if (!interim || heap.from_ns >= interim->old_horizon_ns || heap.to_ns <= interim->start_ns) return;
    double heap_bytes = heap.least_bytes();
    for (const SiteGroup& group : groups)
        heap_bytes -= group.is_shared_by_heap ? group.born_between(heap.from_ns).bytes() : 0;
    const double heap_bytes_per_s = heap_bytes * 1e9 / static_cast<double>(heap.to_ns - heap.from_ns);
    for (SiteGroup& group : groups) {
        if (!group.growth || group.growth->doubt != Doubt::kBacklog) continue;
        const SiteHistory site{range.from_ns, range.to_ns, group.survivors, group.departed, range.least_bytes};
        if (const std::optional<Growth> growth = find_backlog(site, *interim, heap_bytes_per_s)) group.growth = growth;
    }
}

void Leaks::require_proof(const SiteHistory& site, Growth& growth, const History& history) const {
    const std::optional<SiteHistory> confirmed = confirmed_part(site, growth.since_ns, history);
    if (!confirmed) growth.doubt = Doubt::kUnconfirmed;
    if (!confirmed || growth.doubt != Doubt::kNone) return;
    if (confirmed->survivors.size() != site.survivors.size()) {
        const std::optional<Growth> proved = find_growth(*confirmed);
        if (!proved || proved->doubt != Doubt::kNone) growth.doubt = Doubt::kUnconfirmed;
    }
    if (growth.doubt == Doubt::kNone && !rounds_.has_second_round(*confirmed, growth, history))
        growth.doubt = Doubt::kUnreleased;
}

std::map<RowKey, SiteGroup> Leaks::sites_until(uint64_t to_ns, const Profile& profile) const {
    std::map<RowKey, SiteGroup> sites;
    profile.for_each_live([&](const TrackedObject& object, Evidence /*evidence*/) {
        if (object.is_selected(from_ns_) && object.born_ns <= to_ns)
            sites[site_key(profile, object.row)].survivors.push_back(object);
    });
    for (const Departed& object : departed_) {
        if (object.lifetime_ns >= events::long_lifetime_ns(to_ns - from_ns_))
            sites[site_key(profile, object.row)].departed.push_back(object);
    }
    for (auto& [key, site] : sites) {
        std::ranges::sort(site.survivors, {}, &TrackedObject::born_ns);
        std::ranges::sort(site.departed, {}, &Departed::born_ns);
    }
    return sites;
}

/// The latest copy can be younger than `to_ns`, and then the one before it is dead.
void Leaks::find_copied_arrays(std::map<RowKey, SiteGroup>& sites, uint64_t to_ns, const Profile& profile) const {
    std::map<uint32_t, TrackedObject> largest;  // by row
    profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
        if (object.size_bytes < kLeastLeakBytes || !object.is_selected(from_ns_) || evidence == Evidence::kUnexamined)
            return;
        if (TrackedObject& known = largest[object.row]; object.size_bytes > known.size_bytes) known = object;
    });
    for (const auto& [row, array] : largest) {
        const std::optional<Growth> growth = arrays_.growth_of(array, from_ns_, to_ns);
        if (!growth || growth->copied_gain_bytes < least_leak_bytes(unsampled_survivors(profile))) continue;
        SiteGroup& site = sites[site_key(profile, row)];
        // Among many, it only shows that the site's objects have become larger.
        if (site.born_between().bytes() > 3 * static_cast<double>(array.size_bytes)) continue;
        // What realloc grows shows its whole rate here, and elsewhere only its last steps.
        const bool is_one_block = profile.history().is_off_heap && site.survivors.size() <= 1;
        if (!site.growth || site.growth->doubt != Doubt::kNone || is_one_block)
            site = {.survivors = {array}, .growth = growth};
    }
}

LeakFindings Leaks::find(const Profile& profile) const {
    const History& history = profile.history();
    const UnsampledBound unsampled = unsampled_survivors(profile);
    LeakFindings found{.least_bytes = least_leak_bytes(unsampled)};
    const bool has_settled = ends_settled(history);
    const uint64_t to_ns = has_settled ? history.old_basis->old_horizon_ns : rounds_.horizon_ns(from_ns_);
    if (to_ns <= from_ns_) return found;
    const auto history_of = [&](const SiteGroup& group) {
        return SiteHistory{from_ns_, to_ns, group.survivors, group.departed, found.least_bytes, fills_};
    };
    const auto judge = [&](SiteGroup& group) { group.growth = shape_of(history_of(group)); };

    std::map<RowKey, SiteGroup> sites = sites_until(to_ns, profile);
    for (auto& [key, site] : sites) {
        judge(site);
        if (!site.survivors.empty() && (is_sparse(site) || is_in_flight(history_of(site))))
            found.open_sites.insert(key);
    }
    find_copied_arrays(sites, to_ns, profile);
    found.heap = heap_.change(from_ns_, to_ns, history);
    const uint64_t unreleased_from_ns = has_jvm_ended(history) ? rounds_.horizon_before_ns(to_ns) : to_ns;
    found.has_kept_nothing =
        has_kept_nothing(sites, profile, {from_ns_, to_ns, unreleased_from_ns, found.heap, unsampled.interval_bytes});
    // The last of a site's garbage would join a group that it has no part in.
    std::erase_if(sites, [&](const auto& entry) {
        const SiteGroup& site = entry.second;
        return !site.survivors.empty() && !site.growth && is_in_flight(history_of(site)) &&
               profile.rows()[site.survivors.front().row].freed.samples() != 0;
    });
    const uint64_t half_ns = from_ns_ + (to_ns - from_ns_) / 2;
    // A cache that is steady now may have been empty at the start. Then the heap's growth has ended too.
    const std::optional<events::Collection> interim = rounds_.interim(from_ns_, to_ns);
    const bool still_grows =
        interim && found.heap && heap_.growth_since(interim->old_horizon_ns) >= found.heap->bytes() / 6;
    const TurnoverEvidence evidence{from_ns_,
                                    to_ns,
                                    found.heap,
                                    heap_.ceilings(),
                                    newer_bytes(profile, found.heap),
                                    retired_objects(sites, to_ns - (to_ns - from_ns_) / 4),
                                    still_grows ? steady_bytes(sites, from_ns_, to_ns, interim->old_horizon_ns) : 0,
                                    filled_bytes(sites, half_ns),
                                    static_cast<double>(found.least_bytes)};

    found.kept_bytes = rounded(evidence.newer_bytes);

    const double provable_bytes = found.heap ? 2 * found.heap->doubtful_bytes() : 0;
    std::vector<SiteGroup> groups = growing_groups(std::move(sites), half_ns, provable_bytes, profile, judge);
    // The heap's growth says nothing about a part of the program.
    found.has_unexplained_growth = test_against_heap(groups, evidence) && !profile.selection().has_patterns();
    if (found.heap) prove_backlogs(groups, {from_ns_, to_ns, {}, {}, found.least_bytes}, *found.heap);
    for (SiteGroup& group : groups) {
        // A block that realloc keeps growing is always younger than the last collection.
        if (!group.growth || (has_settled && group.growth->copied_gain_bytes != 0)) continue;
        if (group.growth->doubt != Doubt::kBacklog) require_proof(history_of(group), *group.growth, history);
    }
    if (found.heap) found.least_bytes += rounded(found.heap->noise_bytes);
    if (const Profile* whole = profile.whole_stream()) defer_to_whole(groups, profile, *whole);
    merge_leaks_by_method(groups, profile);

    std::ranges::stable_sort(groups, {}, [](const SiteGroup& group) {
        const Growth growth = group.growth.value_or(Growth());
        return std::pair(growth.doubt != Doubt::kNone, ~growth.bytes_per_s.estimate);
    });
    for (const SiteGroup& group : groups) {
        if (group.growth) add_finding(found, group, *group.growth, profile);
    }
    return found;
}

const LeakFindings& findings_of(const Report& report) { return std::any_cast<const LeakFindings&>(report.extra); }

const Leak& growth_of(const Report& report, const Report::Row& row) {
    return findings_of(report).rows.at(&row - report.rows.data());
}

constinit const View View::kLeaks{
    .word = "leaks", .detail = kKeep<Leaks>, .rows = leaking_rows, .order = View::Order::kAsGiven};

}  // namespace heapsnoop::analysis
