// Sorts sites into the groups that are judged, so that a leak that is spread over many is seen, and is one finding.
#pragma once

#include <functional>
#include <map>

#include "analysis/leaks/findings.h"
#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// A site, or several. The objects are in the order of their births.
struct SiteGroup {
    std::vector<TrackedObject> survivors;
    std::vector<Departed> departed;
    std::optional<Growth> growth;
    Scope scope = Scope::kSite;
    events::FrameId caller = 0;
    bool is_shared_by_heap = false;

    /// Those born after one moment and by another.
    Tally born_between(uint64_t after_ns = 0, uint64_t by_ns = kForever) const;
};

/// With a grouping by stack, the key of the row's site.
inline RowKey site_key(const Profile& profile, uint32_t row) {
    return profile.grouper().without_callers(profile.rows()[row].key);
}

/// Whether its survivors say too little by themselves.
bool is_sparse(const SiteGroup& site);

/// Whether it kept too little to be listed by itself, and nothing after that time.
bool has_filled_by(const SiteGroup& site, uint64_t time_ns);

/// The groups that have growth: single sites, and those that have it together, being sparse, filled by `half_ns`, or
/// under `provable_bytes`, the least that the whole heap can prove. `judge` sets a group's growth.
std::vector<SiteGroup> growing_groups(std::map<RowKey, SiteGroup> sites, uint64_t half_ns, double provable_bytes,
                                      const Profile& profile, const std::function<void(SiteGroup&)>& judge);

/// Makes one of the leaks in each method, and of the suspects there that lack only samples.
void merge_leaks_by_method(std::vector<SiteGroup>& groups, const Profile& profile);

}  // namespace heapsnoop::analysis
