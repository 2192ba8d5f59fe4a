#include "analysis/diagnostics.h"

#include <algorithm>
#include <bit>

namespace heapsnoop::analysis {

using events::Gauges;

bool has_metaspace_grown(const History& history) { return history.growth(&Gauges::metaspace_bytes) >= 32 << 20; }

bool have_threads_grown(const History& history) { return history.growth(&Gauges::threads) >= 100; }

bool is_cgroup_short_of_memory(const History& history) {
    const Gauges& last = history.last_gauges;
    return history.growth(&Gauges::cgroup_oom_kills) != 0 ||
           (last.cgroup_limit_bytes != 0 && last.cgroup_used_bytes >= last.cgroup_limit_bytes / 10 * 9);
}

bool was_heap_mostly_full(const Report& report) {
    const History& history = report.history;
    const uint64_t least_bytes = history.least_heap_used_bytes != 0 ? history.least_heap_used_bytes : UINT64_MAX;
    const uint64_t half_bytes = history.start.heap_max_bytes / 2;
    return half_bytes != 0 && history.collections != 0 && std::min(least_bytes, report.predating_bytes()) > half_bytes;
}

bool is_much_unchecked(const Report& report) {
    return report.unchecked.bytes.estimate > report.total.bytes.estimate / 10;
}

bool contradicts_jvm_count(const History& history) {
    constexpr double kTolerance = 0.05;
    const Interval sampled = history.counted.estimate().bytes;
    const auto counted = static_cast<double>(history.last_gauges.allocated_bytes);
    const double slack = counted * kTolerance + 4 * static_cast<double>(history.start.interval_bytes);
    const double high = static_cast<double>(sampled.high) + static_cast<double>(history.quality.lost_bytes);
    // Unless every object is sampled, a shortfall counts as History::unseen_bytes.
    const bool is_short = history.start.interval_bytes == 0 && counted - slack > high;
    return counted != 0 && (is_short || counted + slack < static_cast<double>(sampled.low));
}

std::optional<ThinEvidence> thin_evidence(const Report& report) {
    constexpr uint64_t kThinSamples = 30;
    constexpr double kEnoughSamples = 100;  // an interval of about 20% either way
    constexpr uint64_t kFinestAdvisedIntervalBytes = 1024;
    constexpr double kLongestAdvisedSeconds = 600;
    const History& history = report.history;
    // A finer interval does not help where most allocation passed before the threads were sampled at all.
    if (static_cast<double>(report.profile.unsampled_allocation().unseen_bytes) > history.allocated.bytes()) return {};
    const Estimate first = report.rows.empty() ? Estimate() : report.rows.front().estimate;
    const uint64_t interval_bytes = history.effective_interval_bytes();
    if (first.samples >= kThinSamples || history.start.interval_bytes == 0) return {};
    // Objects much larger than the interval are all seen, so that a few of them are evidence enough.
    if (first.samples != 0 && first.bytes.high - first.bytes.estimate <= first.bytes.estimate / 4) return {};

    const double factor = kEnoughSamples / static_cast<double>(std::max<uint64_t>(first.samples, 1));
    // A budget or --rate can have made the interval far coarser than the one that `record` starts with.
    const uint64_t enough_bytes =
        std::min(rounded(static_cast<double>(interval_bytes) / factor), history.start.interval_bytes / 2);
    const uint64_t finer_bytes = std::max(kFinestAdvisedIntervalBytes, std::bit_floor(enough_bytes));
    const double seconds = std::max(1.0, factor * static_cast<double>(history.length_ns()) / 1e9);
    return ThinEvidence{first.samples, seconds <= kLongestAdvisedSeconds ? std::optional(seconds) : std::nullopt,
                        finer_bytes < interval_bytes ? std::optional(finer_bytes) : std::nullopt};
}

}  // namespace heapsnoop::analysis
