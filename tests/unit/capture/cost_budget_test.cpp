#include "capture/cost_budget.h"

#include <gtest/gtest.h>

namespace heapsnoop::capture::budgeting {
namespace {

using namespace std::chrono_literals;

constexpr double kFinestBytes = 512 << 10, kCoarsestBytes = 1 << 30;

struct Load {
    double cores;
    double bytes_per_second;
    double reader_ns_per_sample = 2000;
    uint64_t walked_frames = 30, jvmti_frames = 0;
    double watch_threshold_bytes = 0;
};

/// Runs a load under a budget of 1%, in windows of a quarter of a second.
struct SteeredJvm {
    /// Returns the cost as a share of a core.
    double run(const Load& load, std::chrono::duration<double> length, double most_cores = 1) {
        const auto duration_of = [](double seconds) { return Clock::duration(static_cast<int64_t>(seconds * 1e9)); };
        double cost_seconds = 0;
        for (auto left = length; left > 0s; left -= 250ms) {
            const double bytes = load.bytes_per_second / 4;
            const auto samples = static_cast<uint64_t>(bytes / interval_bytes);
            const auto watched = static_cast<uint64_t>(bytes / std::max(interval_bytes, load.watch_threshold_bytes));
            CostBudget::Window window{250ms,
                                      static_cast<uint64_t>(interval_bytes),
                                      static_cast<uint64_t>(std::max(kFinestBytes, interval_bytes / 16)),
                                      {samples, watched, static_cast<uint64_t>(bytes), samples * load.walked_frames,
                                       samples * load.jvmti_frames}};
            const double inside = CostBudget::seconds_in_jvm(window);
            const double reading = static_cast<double>(samples) * load.reader_ns_per_sample * 1e-9;
            window.jvm_cpu = duration_of(load.cores / 4 + inside);
            window.reader_cpu = duration_of(reading);
            cost_seconds += inside + reading;
            interval_bytes = std::clamp(budget.update(window, most_cores), kFinestBytes, kCoarsestBytes);
        }
        return cost_seconds / length.count();
    }

    CostBudget budget{0.01};
    double interval_bytes = kFinestBytes;
};

TEST(CostBudget, SpendsItsShareOfTheJvmsOwnTime) {
    for (const Load& load : {Load{1, 2.6e9}, Load{8, 20e9}, Load{0.2, 0.1e9, 20'000}, Load{2, 27e9, 1000, 100},
                             Load{1, 0.6e9, 2000, 0, 100}, Load{0.5, 5e9}, Load{0.25, 0.5e9}}) {
        SteeredJvm jvm;
        jvm.run(load, 30s);
        EXPECT_NEAR(jvm.run(load, 10s) / load.cores, 0.01, 0.0005) << load.bytes_per_second;
    }
}

TEST(CostBudget, CountsAJvmThatOnlyAllocatesAsUsingUpToHalfACore) {
    SteeredJvm slow, fast;
    slow.run({0.08, 1e9, 1000, 4}, 30s);
    EXPECT_LT(slow.interval_bytes, 1e6);
    fast.run({0.4, 5e9}, 30s);
    EXPECT_NEAR(fast.run({0.4, 5e9}, 10s), 0.005, 0.00025);
}

TEST(CostBudget, AJvmThatWakesUpIsSteeredWithinAWindow) {
    constexpr Load kBusy{4, 20e9};
    SteeredJvm steady, woken;
    steady.run(kBusy, 60s);
    woken.run({0.002, 3e6, 80'000}, 600s);
    woken.run(kBusy, 250ms);
    EXPECT_NEAR(woken.interval_bytes / steady.interval_bytes, 1, 0.25);
}

TEST(CostBudget, StaysWithinTheMostCores) {
    SteeredJvm jvm;
    jvm.run({64, 64e9}, 30s, 0.1);
    EXPECT_NEAR(jvm.run({64, 64e9}, 10s, 0.1), 0.1, 0.005);
}

TEST(CostBudget, TakesFewSamplesThatCannotBeWatched) {
    SteeredJvm jvm;
    jvm.run({.cores = 8, .bytes_per_second = 4e9, .watch_threshold_bytes = 8 << 20}, 30s);
    EXPECT_NEAR(jvm.interval_bytes / (4 << 20), 1, 0.1);
}

}  // namespace
}  // namespace heapsnoop::capture::budgeting
