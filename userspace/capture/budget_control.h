#pragma once

#include "capture/cost_budget.h"
#include "target/attach/helper.h"

namespace heapsnoop::capture {

/// Measures the windows of a running JVM's CostBudget.
class BudgetControl {
public:
    /// `helper` must outlive this.
    BudgetControl(const target::Helper& helper, double cpu_share) : helper_(helper), budget_(cpu_share) {}

    /// Adds CPU time that this process has spent on the JVM, which is one of `jvms`.
    void charge(Clock::duration cpu, size_t jvms);

    /// Whether there are so many new samples that the window should end now.
    bool is_due(const SampleTotals& totals) const;

    /// Ends the window, in which `interval_bytes` was in force, and gives the interval that the budget allows.
    double update(const SampleTotals& totals, uint64_t interval_bytes);

private:
    Clock::duration jvm_cpu() const;

    const target::Helper& helper_;
    CostBudget budget_;
    size_t jvms_ = 1;
    double interval_bytes_ = 0;
    Clock::duration reader_cpu_{};
    // At the window's start.
    Clock::time_point since_ = Clock::now();
    SampleTotals totals_;
    Clock::duration jvm_cpu_ = jvm_cpu();
};

}  // namespace heapsnoop::capture
