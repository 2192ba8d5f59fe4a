#include "capture/rate_control.h"

#include <gtest/gtest.h>

#include <random>

namespace heapsnoop::capture {
namespace {

using namespace std::chrono_literals;

TEST(RateControl, HoldsTheRateAtAnyAllocationRate) {
    for (const double bytes_per_second : {1e6, 1e8, 1e10}) {
        std::mt19937 random(static_cast<unsigned>(bytes_per_second / 1e6));
        Clock::time_point now;
        uint32_t interval_bytes = 512 << 10;
        RateControl control(100, interval_bytes, now, 1024);
        uint64_t samples = 0;
        const auto run_for = [&](Clock::duration time) {
            for (const auto end = now + time; now < end;) {
                samples += std::poisson_distribution<uint64_t>(bytes_per_second / 40 / interval_bytes)(random);
                interval_bytes = control.update(samples, now += 25ms).value_or(interval_bytes);
            }
            return samples;
        };
        const uint64_t settled = run_for(2s);
        // 5 sigmas of an unsteered count of 10,000.
        EXPECT_NEAR(static_cast<double>(run_for(100s) - settled), 10'000, 500) << bytes_per_second;
    }
}

TEST(RateControl, StaysWithinItsBounds) {
    Clock::time_point now;
    RateControl control(400, 512 << 10, now, 64 << 10, 512 << 10);
    EXPECT_EQ(control.update(0, now += 1s), 64 << 10);
    EXPECT_EQ(control.update(0, now += 1s), 64 << 10);
    EXPECT_EQ(control.update(100'000, now += 1s), 512 << 10);
}

}  // namespace
}  // namespace heapsnoop::capture
