#include "analysis/leaks/quiet.h"

namespace heapsnoop::analysis {
namespace {

/// With so few samples, the JVM's own count says much more than they do.
double dead_bytes(const Profile& profile, double alive_bytes) {
    const uint64_t counted_bytes = profile.history().last_gauges.allocated_bytes;
    if (counted_bytes != 0 && !profile.selection().has_patterns() && !profile.selection().has_range())
        return static_cast<double>(counted_bytes) - alive_bytes;
    Tally freed;
    for (const Profile::Row& row : profile.rows()) freed += row.freed;
    return freed.bytes();
}

}  // namespace

bool has_kept_nothing(const std::map<RowKey, SiteGroup>& sites, const Profile& profile, const QuietEvidence& evidence) {
    // Every program keeps something when it starts.
    const uint64_t warm_ns = evidence.from_ns + (evidence.to_ns - evidence.from_ns) / 10;
    Tally alive, kept, unreleased;
    for (const auto& [key, site] : sites) {
        if (site.survivors.empty()) continue;
        alive += site.born_between();
        const bool turns_over = !site.departed.empty() && site.survivors.front().born_ns > evidence.unreleased_from_ns;
        (turns_over ? unreleased : kept) += site.born_between(warm_ns);
    }
    const UnsampledBound unsampled{evidence.interval_bytes};
    const uint64_t most_bytes = kept.bounds(unsampled).bytes.high;
    if (most_bytes >= least_leak_bytes(unsampled) ||
        static_cast<double>(most_bytes) > dead_bytes(profile, alive.bytes()) / 3)
        return false;
    const auto excused_bytes = static_cast<double>(unreleased.estimate().bytes.high);
    return evidence.heap && evidence.heap->bytes() - excused_bytes <= profile.history().allocated.bytes() / 10;
}

}  // namespace heapsnoop::analysis
