#pragma once

#include <cstdint>

#include "util/wait.h"

namespace heapsnoop::capture {

/// The most that the helper spends on correcting the sampler's bias, for a consumer on a budget.
inline constexpr uint32_t kBudgetEventsPerSample = 16;

/// Sums over samples, from which follows what they cost inside the JVM.
struct SampleTotals {
    uint64_t samples = 0;
    uint64_t watched = 0;
    uint64_t weight_bytes = 0;
    uint64_t walked_frames = 0;
    uint64_t jvmti_frames = 0;
};

/// Finds the finest interval at which sampling costs a share of the JVM's own CPU time. Both grow with the load, so the
/// interval follows what the program does for each byte, and is still right when an idle JVM wakes up.
class CostBudget {
public:
    /// What happened while one interval was in force.
    struct Window {
        Clock::duration length{};
        uint64_t interval_bytes = 0;
        uint64_t jvm_interval_bytes = 0;  // of the events, from which the helper picks the samples
        SampleTotals taken;
        Clock::duration jvm_cpu{};
        Clock::duration reader_cpu{};  // of this process, for this JVM
    };

    explicit CostBudget(double cpu_share) : cpu_share_(cpu_share) {}

    /// The window must have samples. The budget is at most `most_cores`, however many the JVM uses.
    double update(const Window& window, double most_cores);

    /// On the allocating threads and in the helper, by fixed costs that follow the benchmark.
    static double seconds_in_jvm(const Window& window);

private:
    double cpu_share_;
    // Over the last few seconds. Cost is inversely proportional to the interval, so their product is what adds up.
    double cost_times_interval_ = 0;
    double allowed_seconds_ = 0;
};

}  // namespace heapsnoop::capture
