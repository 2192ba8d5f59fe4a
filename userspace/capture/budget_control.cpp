#include "capture/budget_control.h"

#include <algorithm>
#include <utility>

#include "util/cpu_time.h"

namespace heapsnoop::capture {

void BudgetControl::charge(Clock::duration cpu, size_t jvms) {
    reader_cpu_ += cpu;
    jvms_ = jvms;
}

bool BudgetControl::is_due(const SampleTotals& totals) const {
    constexpr uint64_t kBurstSamples = 256;
    return totals.samples - totals_.samples >= kBurstSamples;
}

Clock::duration BudgetControl::jvm_cpu() const { return process_cpu_time(helper_.process().pid()); }

double BudgetControl::update(const SampleTotals& totals, uint64_t interval_bytes) {
    // One thread reads the samples of all JVMs.
    constexpr double kMostCoresForOne = 0.1, kMostCoresForAll = 0.5;
    const SampleTotals before = std::exchange(totals_, totals);
    const Clock::time_point now = Clock::now();
    CostBudget::Window window{
        .length = now - std::exchange(since_, now),
        .interval_bytes = interval_bytes,
        .taken = {totals.samples - before.samples, totals.watched - before.watched,
                  totals.weight_bytes - before.weight_bytes, totals.walked_frames - before.walked_frames,
                  totals.jvmti_frames - before.jvmti_frames},
        .reader_cpu = std::exchange(reader_cpu_, {})};
    if (window.taken.samples == 0) return interval_bytes_;

    // Events beyond these are another consumer's cost.
    window.jvm_interval_bytes = std::clamp<uint64_t>(helper_.state().jvm_interval_bytes,
                                                     interval_bytes / kBudgetEventsPerSample, interval_bytes);
    const Clock::duration cpu = jvm_cpu();
    window.jvm_cpu = cpu - std::exchange(jvm_cpu_, cpu);
    const double most_cores = std::min(kMostCoresForOne, kMostCoresForAll / static_cast<double>(jvms_));
    return interval_bytes_ = budget_.update(window, most_cores);
}

}  // namespace heapsnoop::capture
