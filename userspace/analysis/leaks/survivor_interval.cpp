#include "analysis/leaks/survivor_interval.h"

namespace heapsnoop::analysis {

/// The count of stacks tells how finely the daemon sampled before it thinned. Only a survivor's weight tells whether a
/// full table, or the wait for its turn, left it coarser than that. So with no survivor nothing finer is known.
UnsampledBound unsampled_survivors(const Profile& profile) {
    constexpr uint64_t kUsualWaitNs = 2'000'000'000;
    UnsampledBound unsampled = profile.unsampled_live();
    const History& history = profile.history();
    // Only the sizes that churn are coarser, and the total shows a leak among those.
    if (history.is_off_heap) unsampled.interval_bytes = history.start.interval_bytes;
    const events::Quality& quality = history.quality;
    const uint64_t taken = quality.walked_stacks + quality.jvmti_stacks + quality.failed_stacks;
    if (!history.is_by_daemon() || history.is_off_heap || taken == 0) return unsampled;

    std::optional<uint64_t> widest_bytes;
    profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
        if (evidence == Evidence::kUnexamined || object.born_ns + kUsualWaitNs > history.duration_ns) return;
        widest_bytes = std::max(widest_bytes.value_or(0), object.weighted().weight_bytes - object.size_bytes);
    });
    if (!widest_bytes) return unsampled;
    const uint64_t mean_bytes = rounded(history.allocated.bytes() / static_cast<double>(taken));
    unsampled.interval_bytes =
        std::min(unsampled.interval_bytes, std::max({history.start.interval_bytes, mean_bytes, *widest_bytes}));
    return unsampled;
}

}  // namespace heapsnoop::analysis
