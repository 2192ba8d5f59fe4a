#include "capture/cost_budget.h"

#include <algorithm>
#include <cmath>

namespace heapsnoop::capture {
namespace {

double in_seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

/// A sample that a full watched set turns away adds nothing to the survivors. At this interval half are watched.
double finest_useful_bytes(const CostBudget::Window& window) {
    constexpr uint64_t kPrior = 8;  // against chance, in a window with few samples
    return static_cast<double>(window.interval_bytes * (window.taken.samples + kPrior)) /
           static_cast<double>(2 * (window.taken.watched + kPrior));
}

}  // namespace

double CostBudget::seconds_in_jvm(const Window& window) {
    constexpr double kEventNs = 300, kSampleNs = 1800, kWalkedFrameNs = 30, kJvmtiFrameNs = 400, kWatchingNs = 400;
    const auto times = [](uint64_t count, double each_ns) { return static_cast<double>(count) * each_ns * 1e-9; };
    const SampleTotals& taken = window.taken;
    return times(taken.weight_bytes / window.jvm_interval_bytes, kEventNs) + times(taken.samples, kSampleNs) +
           times(taken.walked_frames, kWalkedFrameNs) + times(taken.jvmti_frames, kJvmtiFrameNs) +
           times(taken.watched, kWatchingNs);
}

double CostBudget::update(const Window& window, double most_cores) {
    constexpr double kHalfLifeSeconds = 4;
    // A JVM that does little but allocate uses too little time to pay for the samples that show a small leak. It counts
    // as using what a real program would at twice the usual pace, up to half a core.
    constexpr double kBytesPerCpuSecond = 2e9, kMostCountedCores = 0.5;
    const double seconds = in_seconds(window.length), inside_seconds = seconds_in_jvm(window);
    const double own_seconds = std::max(
        in_seconds(window.jvm_cpu) - inside_seconds,
        std::min(static_cast<double>(window.taken.weight_bytes) / kBytesPerCpuSecond, kMostCountedCores * seconds));

    const double kept = std::exp2(-seconds / kHalfLifeSeconds);
    const double cost_seconds = inside_seconds + in_seconds(window.reader_cpu);
    cost_times_interval_ = kept * cost_times_interval_ + cost_seconds * static_cast<double>(window.interval_bytes);
    allowed_seconds_ = kept * allowed_seconds_ + std::min(cpu_share_ * own_seconds, most_cores * seconds);
    return std::max(cost_times_interval_ / allowed_seconds_, finest_useful_bytes(window));
}

}  // namespace heapsnoop::capture
