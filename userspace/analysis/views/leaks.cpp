#include "analysis/views/leaks.h"

#include <map>

#include "events/long_lived.h"

namespace heapsnoop::analysis {
namespace {

struct SiteObjects {
    std::vector<TrackedObject> survivors;
    std::vector<Departed> departed;
};

RowKey site_key(const Profile& profile, uint32_t row) {
    return profile.grouper().without_callers(profile.rows()[row].key);
}

/// The site as far as collections have proved it, if that covers most of its growth.
std::optional<SiteHistory> confirmed_part(SiteHistory site, uint64_t since_ns, const History& history) {
    const uint64_t least_ns = site.to_ns - (site.to_ns - since_ns) / 4;
    const bool is_old_fresh = history.old_basis && history.old_basis->old_horizon_ns >= least_ns;
    const auto unproved = std::ranges::find_if(site.survivors, [&](const TrackedObject& object) {
        return object.evidence(history) != Evidence::kConfirmed || !(is_young(object.space) || is_old_fresh);
    });
    if (unproved == site.survivors.end()) return site;
    if (unproved->born_ns < least_ns) return {};
    site.to_ns = unproved->born_ns;
    site.survivors = {site.survivors.begin(), unproved};
    return site;
}

/// Shares a site's growth among its rows.
void add_rows(std::vector<Leak>& leaks, const Growth& growth, std::span<const TrackedObject> survivors,
              const History& history) {
    std::map<uint32_t, Leak> rows;
    Tally all;
    for (const TrackedObject& object : survivors) {
        Leak& leak = rows.try_emplace(object.row, Leak{growth, object.row}).first->second;
        leak.live.add(object.weighted());
        if (object.evidence(history) == Evidence::kUnchecked) leak.unchecked.add(object.weighted());
        all.add(object.weighted());
    }
    for (auto& [row, leak] : rows) {
        if (rows.size() > 1) {
            const double scale = static_cast<double>(growth.bytes_per_s.estimate) / all.bytes();
            const auto [estimate, low, high] = leak.live.estimate().bytes;
            const auto scaled = [scale](uint64_t bytes) { return rounded(scale * static_cast<double>(bytes)); };
            leak.bytes_per_s = {scaled(estimate), scaled(low), scaled(high)};
        }
        leaks.push_back(leak);
    }
}

ViewRows leaking_rows(const Profile& profile, const Survivors& /*survivors*/) {
    ViewRows found;
    for (const Leak& leak : found.extra.emplace<std::vector<Leak>>(profile.kept<Leaks>().find(profile))) {
        found.rows.push_back({leak.row, &leak.live, &leak.unchecked});
    }
    return found;
}

}  // namespace

void Leaks::born(std::span<const Birth> births) {
    double allocated_bytes = allocated_bytes_;  // a member would be stored and loaded at each step
    for (const Birth& birth : births) {
        const uint64_t born_ns = birth.object.born_ns;
        if (born_ns < from_ns_) continue;
        // Ever longer steps keep this to a few thousand entries.
        if (progress_.empty() || born_ns > progress_.back().time_ns + (progress_.back().time_ns - from_ns_) / 256) {
            progress_.push_back({born_ns, allocated_bytes});
        }
        allocated_bytes += static_cast<double>(birth.weight_bytes);
    }
    allocated_bytes_ = allocated_bytes;
}

double Leaks::allocated_before(uint64_t time_ns) const {
    const auto next = std::ranges::lower_bound(progress_, time_ns, {}, &Progress::time_ns);
    return next == progress_.end() ? allocated_bytes_ : next->allocated_bytes;
}

void Leaks::remember(const TrackedObject& object, uint64_t lifetime_ns) {
    const uint64_t long_ns = events::long_lifetime_ns(now_ns_ - from_ns_);
    if (lifetime_ns < long_ns || !object.is_selected(from_ns_)) return;
    departed_.push_back({object.born_ns, lifetime_ns, object.size_bytes, object.weight_bytes, object.row});
    if (departed_.size() < prune_at_) return;
    std::erase_if(departed_, [long_ns](const Departed& object) { return object.lifetime_ns < long_ns; });
    prune_at_ = std::max(prune_at_, departed_.size() / 2 * 3);
}

[[gnu::flatten]] void Leaks::collected(const CollectionOutcome& outcome) {
    now_ns_ = std::max(now_ns_, outcome.collection.start_ns);
    for (const TrackedObject& object : outcome.dead) remember(object);
}

/// A leak stops when the load does. So does a cache that is loaded and then left alone, but that is most of the work.
std::optional<Growth> Leaks::growth_until_idle(SiteHistory site) const {
    const uint64_t last_ns = site.survivors.back().born_ns;
    const double busy_bytes = allocated_before(last_ns) - allocated_before(site.survivors.front().born_ns);
    const double later_bytes = allocated_bytes_ - allocated_before(last_ns);
    double kept_bytes = 0;
    for (const TrackedObject& object : site.survivors) kept_bytes += static_cast<double>(object.weight_bytes);
    if (later_bytes > busy_bytes / 10 || kept_bytes > busy_bytes / 4) return {};
    site.to_ns = last_ns;
    std::optional<Growth> growth = find_growth(site);
    if (!growth || growth->doubt != Doubt::kNone) return {};
    growth->doubt = Doubt::kIdle;
    return growth;
}

std::optional<Growth> Leaks::judge(const SiteHistory& site, const History& history) const {
    std::optional<Growth> growth = find_growth(site);
    if (!growth) growth = growth_until_idle(site);
    if (!growth) return {};
    const std::optional<SiteHistory> confirmed = confirmed_part(site, growth->since_ns, history);
    const std::optional<Growth> proved = confirmed ? find_growth(*confirmed) : std::nullopt;
    const bool is_proved = proved && proved->doubt == Doubt::kNone;
    if (!confirmed || (growth->doubt == Doubt::kNone && !is_proved)) growth->doubt = Doubt::kUnconfirmed;
    return growth;
}

std::vector<Leak> Leaks::find(const Profile& profile) const {
    const History& history = profile.history();
    if (!history.young_basis || history.young_basis->young_horizon_ns <= from_ns_) return {};
    const uint64_t to_ns = history.young_basis->young_horizon_ns;

    std::map<RowKey, SiteObjects> sites;
    profile.for_each_live([&](const TrackedObject& object, Evidence /*evidence*/) {
        if (object.is_selected(from_ns_) && object.born_ns <= to_ns)
            sites[site_key(profile, object.row)].survivors.push_back(object);
    });
    for (const Departed& object : departed_) {
        if (object.lifetime_ns < events::long_lifetime_ns(to_ns - from_ns_)) continue;
        const auto site = sites.find(site_key(profile, object.row));
        if (site != sites.end()) site->second.departed.push_back(object);
    }

    std::vector<Leak> leaks;
    for (auto& [key, site] : sites) {
        std::ranges::sort(site.survivors, {}, &TrackedObject::born_ns);
        std::ranges::sort(site.departed, {}, &Departed::born_ns);
        if (const auto growth = judge({from_ns_, to_ns, site.survivors, site.departed}, history)) {
            add_rows(leaks, *growth, site.survivors, history);
        }
    }
    std::ranges::sort(leaks, {}, [](const Leak& leak) {
        return std::tuple(leak.doubt != Doubt::kNone, ~leak.bytes_per_s.estimate, leak.row);
    });
    return leaks;
}

const Growth& growth_of(const Report& report, const Report::Row& row) {
    return std::any_cast<const std::vector<Leak>&>(report.extra).at(&row - report.rows.data());
}

constinit const View View::kLeaks{
    .word = "leaks", .detail = kKeep<Leaks>, .rows = leaking_rows, .order = View::Order::kAsGiven};

}  // namespace heapsnoop::analysis
