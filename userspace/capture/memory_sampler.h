#pragma once

#include "target/memory/memory_meter.h"
#include "util/wait.h"

namespace heapsnoop::capture {

/// Fills in the gauges that cost more than a few reads. It measures only a JVM whose size has changed, and rests in
/// proportion to what that took, so that a large one is measured less often.
class MemorySampler {
public:
    /// `jvm` must outlive this.
    MemorySampler(const target::Jvm& jvm, bool on_budget) : jvm_(jvm), on_budget_(on_budget) {}

    /// Needs their time and RSS.
    void fill(events::Gauges& gauges);

    /// Whatever the budget, and whether or not anything seems to have changed.
    void measure_next_time() { is_wanted_ = true; }

private:
    Clock::duration rest_after(Clock::duration cost, Clock::duration elapsed) const;

    const target::Jvm& jvm_;
    bool on_budget_;
    std::optional<target::MemoryMeter> meter_;
    bool is_wanted_ = true;
    Clock::time_point begun_at_ = Clock::now(), due_, stale_at_;
    events::Gauges measured_;
};

}  // namespace heapsnoop::capture
