#include "analysis/leaks/groups.h"

#include <algorithm>
#include <utility>

namespace heapsnoop::analysis {
namespace {

using GroupKey = std::pair<uint32_t, uint32_t>;

bool has_frames(const Profile& profile) {
    const By& by = profile.grouper().grouping().by;
    return by.shows(By::Place::kSite) || by.shows(By::Place::kStack);
}

uint32_t first_row(const SiteGroup& group) {
    return group.survivors.empty() ? group.departed.front().row : group.survivors.front().row;
}

/// The site that the row's first stack would have without its own.
events::FrameId caller_of(uint32_t row, const Profile& profile) {
    const auto& stacks = profile.names().stacks;
    events::StackId stack = profile.rows()[row].first_stack;
    const events::FrameId site = profile.grouper().site_of(stack);
    while (stack != 0 && stacks[stack].frame != site) stack = stacks[stack].caller;
    return profile.grouper().site_of(stacks[stack].caller);
}

GroupKey key_in(Scope scope, const SiteGroup& group, const Profile& profile) {
    const RowKey key = site_key(profile, first_row(group));
    switch (scope) {
        case Scope::kSite:
            return {key.place, key.type};
        case Scope::kLine:
            return {key.place, 0};
        case Scope::kMethod:
            return {profile.names().frames[key.place].type, profile.names().frames[key.place].method};
        case Scope::kCaller:
            return {caller_of(first_row(group), profile), 0};
        case Scope::kClass:
            return {0, key.type};
        case Scope::kTotal:
            break;
    }
    return {};
}

std::map<GroupKey, std::vector<SiteGroup>> sorted_into(Scope scope, std::vector<SiteGroup> groups,
                                                       const Profile& profile) {
    std::map<GroupKey, std::vector<SiteGroup>> sorted;
    for (SiteGroup& group : groups) {
        const GroupKey key = key_in(scope, group, profile);
        sorted[key].push_back(std::move(group));
    }
    return sorted;
}

SiteGroup joined(Scope scope, std::span<const SiteGroup> members) {
    SiteGroup group{.scope = scope};
    for (const SiteGroup& member : members) {
        group.survivors.insert(group.survivors.end(), member.survivors.begin(), member.survivors.end());
        group.departed.insert(group.departed.end(), member.departed.begin(), member.departed.end());
    }
    std::ranges::stable_sort(group.survivors, {}, &TrackedObject::born_ns);
    std::ranges::stable_sort(group.departed, {}, &Departed::born_ns);
    return group;
}

void move_if(std::vector<SiteGroup>& from, std::vector<SiteGroup>& to, const auto& condition) {
    for (SiteGroup& site : std::exchange(from, {})) (condition(site) ? to : from).push_back(std::move(site));
}

bool has_doubt(const SiteGroup& group, Doubt doubt) { return group.growth && group.growth->doubt == doubt; }

/// The others add their share to the rate of the largest, which must have growth.
SiteGroup joined_to_largest(Scope scope, std::span<const SiteGroup> members) {
    const auto size_of = [](const SiteGroup& member) {
        return std::pair(member.growth && !has_doubt(member, Doubt::kFewSamples), member.born_between().bytes());
    };
    const SiteGroup& largest = *std::ranges::max_element(members, {}, size_of);
    SiteGroup group = joined(scope, members);
    group.growth = largest.growth;
    if (!group.growth) return group;
    Interval& rate = group.growth->bytes_per_s;
    const double scale = group.born_between().bytes() / largest.born_between().bytes();
    for (uint64_t* bound : {&rate.estimate, &rate.low, &rate.high})
        *bound = rounded(scale * static_cast<double>(*bound));
    return group;
}

/// Every program has sparse sites, and keeps something when it starts. So all of them together need more to be listed.
bool is_worth_listing(const SiteGroup& group) {
    if (!group.growth) return false;
    if (group.scope != Scope::kTotal) return has_doubt(group, Doubt::kNone);
    if (has_doubt(group, Doubt::kStopped)) return group.growth->lasts_past_half;
    if (has_doubt(group, Doubt::kBacklog)) return group.born_between().bytes() >= kMuchBytes;
    return !has_doubt(group, Doubt::kFewSamples);
}

/// The classes of one line stop together, and the one with the most samples shows that best.
void stop_with_their_lines(std::vector<SiteGroup>& listed, std::vector<SiteGroup>& sparse, const Profile& profile) {
    std::map<GroupKey, std::pair<size_t, Growth>> densest;  // by line, with its number of survivors
    for (const SiteGroup& site : listed) {
        auto& known = densest[key_in(Scope::kLine, site, profile)];
        if (site.survivors.size() > known.first) known = {site.survivors.size(), site.growth.value_or(Growth())};
    }
    for (std::vector<SiteGroup>* sites : {&listed, &sparse}) {
        for (SiteGroup& site : *sites) {
            if (!site.growth || site.growth->period_ns == 0 || !is_growing(site.growth->doubt)) continue;
            const auto& [survivors, line] = densest[key_in(Scope::kLine, site, profile)];
            if (line.doubt != Doubt::kStopped && line.doubt != Doubt::kIdle) continue;
            // By chance, one site in 1,000 goes on for that many mean gaps after its last sample.
            constexpr uint64_t kMostGaps = 7;
            if (site.growth->until_ns <= line.until_ns + kMostGaps * (line.until_ns - line.since_ns) / survivors)
                site.growth->doubt = line.doubt;
        }
    }
}

/// A line that surely grows takes in its other classes. Leaves the other sparse sites in `sparse`.
void join_lines(std::vector<SiteGroup>& listed, std::vector<SiteGroup>& sparse, const Profile& profile) {
    std::vector<SiteGroup> sure;
    move_if(listed, sure, [](const SiteGroup& site) { return has_doubt(site, Doubt::kNone); });
    auto lines = sorted_into(Scope::kLine, std::move(sure), profile);
    for (SiteGroup& site : std::exchange(sparse, {})) {
        const auto line = lines.find(key_in(Scope::kLine, site, profile));
        (line == lines.end() || site.survivors.empty() ? sparse : line->second).push_back(std::move(site));
    }
    for (auto& [key, members] : lines)
        listed.push_back(members.size() == 1 ? std::move(members.front()) : joined_to_largest(Scope::kLine, members));
}

/// Joins sites in ever wider scopes. A group that is accepted goes to `listed`, and its members leave `sites`.
void list_in_groups(std::vector<SiteGroup>& sites, std::vector<SiteGroup>& listed, const Profile& profile,
                    const std::function<bool(SiteGroup&)>& accept) {
    for (const Scope scope : {Scope::kLine, Scope::kMethod, Scope::kCaller, Scope::kClass, Scope::kTotal}) {
        if (scope != Scope::kTotal && !has_frames(profile)) continue;
        for (auto& [key, members] : sorted_into(scope, std::exchange(sites, {}), profile)) {
            const auto has_survivors = [](const SiteGroup& member) { return !member.survivors.empty(); };
            const bool is_callerless = scope == Scope::kCaller && key.first == 0;
            if (!is_callerless && std::ranges::count_if(members, has_survivors) > 1) {
                SiteGroup group = joined(scope, members);
                group.caller = scope == Scope::kCaller ? key.first : 0;
                if (accept(group)) {
                    listed.push_back(std::move(group));
                    continue;
                }
            }
            std::ranges::move(members, std::back_inserter(sites));
        }
    }
}

/// Sites that each grow by too little to show in the heap may show together. The group vouches for no member, so one
/// that stands out stays by itself: it may be a cache, or a buffer that was made once.
void join_the_small(std::vector<SiteGroup>& listed, std::vector<SiteGroup>& sparse, double provable_bytes,
                    const Profile& profile, const std::function<void(SiteGroup&)>& judge) {
    const auto is_provable = [&](const SiteGroup& group) { return group.born_between().bytes() >= provable_bytes; };
    const auto is_small = [&](const SiteGroup& site) {
        const bool is_steady = has_doubt(site, Doubt::kNone) || has_doubt(site, Doubt::kUneven);
        return is_steady && site.growth.value_or(Growth()).period_ns != 0 && !is_provable(site);
    };
    std::vector<double> sizes;
    for (const SiteGroup& site : listed) {
        if (is_small(site)) sizes.push_back(site.born_between().bytes());
    }
    if (sizes.empty()) return;
    std::ranges::sort(sizes);
    const auto is_usual = [usual_bytes = sizes[sizes.size() / 2]](const SiteGroup& site) {
        return static_cast<double>(site.born_between().estimate().bytes.low) <= 1.5 * usual_bytes;
    };
    std::vector<SiteGroup> sites;
    move_if(listed, sites, [&](const SiteGroup& site) { return is_small(site) && is_usual(site); });
    move_if(sparse, sites,
            [&](const SiteGroup& site) { return is_usual(site) && (!site.growth || is_growing(site.growth->doubt)); });
    list_in_groups(sites, listed, profile, [&](SiteGroup& group) {
        if (is_provable(group)) judge(group);
        return has_doubt(group, Doubt::kNone);
    });
    move_if(sites, sparse, is_sparse);
    std::ranges::move(sites, std::back_inserter(listed));
}

}  // namespace

Tally SiteGroup::born_between(uint64_t after_ns, uint64_t by_ns) const {
    Tally tally;
    for (const TrackedObject& object : survivors) {
        if (object.born_ns >= after_ns && object.born_ns <= by_ns) tally.add(object.weighted());
    }
    return tally;
}

bool is_sparse(const SiteGroup& site) {
    return site.survivors.size() < kLeastLeakSamples && !has_doubt(site, Doubt::kNone) &&
           site.born_between().bytes() < kMuchBytes;
}

bool has_filled_by(const SiteGroup& site, uint64_t time_ns) {
    return !site.growth && !is_sparse(site) && site.survivors.back().born_ns <= time_ns;
}

std::vector<SiteGroup> growing_groups(std::map<RowKey, SiteGroup> sites, uint64_t half_ns, double provable_bytes,
                                      const Profile& profile, const std::function<void(SiteGroup&)>& judge) {
    std::vector<SiteGroup> listed, sparse, filled;
    for (auto& entry : sites) {
        SiteGroup& site = entry.second;
        // A few dead can be a part of turnover that is spread out. Many are a site of garbage.
        if (site.survivors.empty() && site.departed.size() >= kLeastLeakSamples) continue;
        if (is_sparse(site)) {
            sparse.push_back(std::move(site));
        } else if (site.growth) {
            listed.push_back(std::move(site));
        } else if (has_filled_by(site, half_ns)) {
            filled.push_back(std::move(site));
        }
    }
    if (has_frames(profile)) {
        stop_with_their_lines(listed, sparse, profile);
        join_lines(listed, sparse, profile);
    }
    join_the_small(listed, sparse, provable_bytes, profile, judge);

    list_in_groups(sparse, listed, profile, [&](SiteGroup& group) {
        judge(group);
        return is_worth_listing(group);
    });
    list_in_groups(filled, listed, profile, [&](SiteGroup& group) {
        judge(group);
        return group.growth.has_value();
    });
    for (SiteGroup& site : sparse) {
        if (site.growth) listed.push_back(std::move(site));
    }
    return listed;
}

void merge_leaks_by_method(std::vector<SiteGroup>& groups, const Profile& profile) {
    if (!has_frames(profile)) return;
    std::vector<SiteGroup> mergeable;
    move_if(groups, mergeable, [](const SiteGroup& group) {
        return group.scope <= Scope::kMethod &&
               (has_doubt(group, Doubt::kNone) || has_doubt(group, Doubt::kFewSamples));
    });
    for (auto& [key, members] : sorted_into(Scope::kMethod, std::move(mergeable), profile)) {
        const auto is_leak = [](const SiteGroup& member) { return has_doubt(member, Doubt::kNone); };
        if (members.size() > 1 && std::ranges::any_of(members, is_leak)) {
            groups.push_back(joined_to_largest(Scope::kMethod, members));
        } else {
            std::ranges::move(members, std::back_inserter(groups));
        }
    }
}

}  // namespace heapsnoop::analysis
