#include "capture/memory_sampler.h"

#include "util/cpu_time.h"

namespace heapsnoop::capture {

/// A verdict needs readings in each quarter of a file, also while a leak of class loaders makes them ever more costly.
Clock::duration MemorySampler::rest_after(Clock::duration cost, Clock::duration elapsed) const {
    const Clock::duration needed = on_budget_ ? std::chrono::minutes(1) : elapsed / 6;
    const Clock::duration least = std::min<Clock::duration>(300 * cost, std::chrono::milliseconds(1500));
    return on_budget_ ? std::clamp(needed, 100 * cost, 2000 * cost)
                      : std::clamp(needed, std::max(least, 10 * cost), 1000 * cost);
}

void MemorySampler::fill(events::Gauges& gauges) {
    using namespace std::chrono_literals;
    constexpr uint64_t kChangeBytes = 2 << 20;
    if (gauges.rss_bytes == 0) return;
    if (!meter_) meter_.emplace(jvm_);
    gauges.classes = meter_->classes();

    // Blocks that malloc has kept are used and freed with no change in size, and so is what goes to swap.
    const Clock::time_point now = Clock::now();
    const auto [least_bytes, most_bytes] = std::minmax(gauges.rss_bytes, measured_.rss_bytes);
    const bool has_changed =
        most_bytes - least_bytes >= kChangeBytes || gauges.classes != measured_.classes || now >= stale_at_;
    if (is_wanted_ || (has_changed && now >= due_)) {
        const std::chrono::nanoseconds before = thread_cpu_time();
        measured_ = gauges;
        measured_.resident = meter_->resident();
        measured_.class_loaders = meter_->class_loaders();
        due_ = now + rest_after(thread_cpu_time() - before, now - begun_at_);
        stale_at_ = now + (on_budget_ ? 5min : 30s);
    } else if (has_changed) {
        gauges.resident = measured_.resident;
        gauges.class_loaders = measured_.class_loaders;
        return;
    }
    is_wanted_ = false;
    if (measured_.resident.is_known()) measured_.resident.time_ns = gauges.time_ns;
    gauges.resident = measured_.resident;
    gauges.class_loaders = measured_.class_loaders;
}

}  // namespace heapsnoop::capture
