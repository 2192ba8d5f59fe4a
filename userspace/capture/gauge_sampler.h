#pragma once

#include <optional>

#include "capture/memory_sampler.h"
#include "events/events.h"
#include "target/attach/helper.h"
#include "target/layouts.h"
#include "util/wait.h"

namespace heapsnoop::capture {

/// Takes a JVM's gauges, and counts them and the quality from the start of the present segment.
class GaugeSampler {
public:
    /// On a budget, thousands of threads are counted less often. The arguments must outlive this.
    GaugeSampler(const target::Jvm& jvm, const target::Helper& helper, const target::Layouts& layouts, bool on_budget)
        : jvm_(jvm), helper_(helper), layouts_(layouts), on_budget_(on_budget), memory_(jvm, on_budget) {}

    /// `quality` counts from the start of the session.
    void take(uint64_t time_ns, events::Quality quality, events::Sink& sink);

    /// Makes the next reading count the threads and measure the memory, whatever the budget.
    void count_next_time() {
        count_due_ = {};
        memory_.measure_next_time();
    }

    /// Gives a new segment the last reading, with its counts at 0.
    void begin_segment(events::Sink& sink);

    uint64_t last_time_ns() const { return last_gauges_.time_ns; }

private:
    uint64_t count_threads_bytes();

    const target::Jvm& jvm_;
    const target::Helper& helper_;
    const target::Layouts& layouts_;
    bool on_budget_;
    MemorySampler memory_;
    Clock::time_point count_due_;
    std::optional<uint64_t> allocated_before_bytes_;
    events::Gauges last_gauges_;
    events::Quality last_quality_;
    events::Quality earlier_quality_;  // the totals of the segments before
};

}  // namespace heapsnoop::capture
