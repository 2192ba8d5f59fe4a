#pragma once

#include <optional>

#include "events/events.h"
#include "target/jvm.h"
#include "util/wait.h"
#include "vmstructs/threads.h"

namespace heapsnoop::capture {

/// Takes a JVM's gauges, and counts them and the quality from the start of the present segment.
class GaugeSampler {
public:
    /// On a budget, thousands of threads are counted less often. `jvm` must outlive the meter.
    GaugeSampler(const target::Jvm& jvm, uint64_t helper_address, bool on_budget);

    /// `quality` counts from the start of the session.
    void take(uint64_t time_ns, events::Quality quality, events::Sink& sink);

    /// Makes the next reading count the threads, whatever the budget.
    void count_next_time() { count_due_ = {}; }

    /// Gives a new segment the last reading, with its counts at 0.
    void begin_segment(events::Sink& sink);

    uint64_t last_time_ns() const { return last_gauges_.time_ns; }

private:
    uint64_t count_threads_bytes();

    const target::Jvm& jvm_;
    uint64_t helper_address_;
    bool on_budget_;
    vmstructs::Confirmed<vmstructs::ThreadList> threads_;
    vmstructs::Confirmed<vmstructs::ThreadCounters> counters_;
    Clock::time_point count_due_;
    std::optional<uint64_t> allocated_before_bytes_;
    events::Gauges last_gauges_;
    events::Quality last_quality_;
    events::Quality earlier_quality_;  // the totals of the segments before
};

}  // namespace heapsnoop::capture
