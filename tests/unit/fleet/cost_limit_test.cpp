#include "fleet/cost_limit.h"

#include <gtest/gtest.h>

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;

/// The second at which a JVM is found too costly, or 0 if it is not within a minute.
int second_of_excess(const auto& taken_in_second) {
    CostLimit limit(Clock::time_point{});
    Clock::duration taken{};
    for (int second = 1; second <= 60; ++second) {
        taken += taken_in_second(second);
        if (limit.is_exceeded(taken, Clock::time_point(second * 1s))) return second;
    }
    return 0;
}

TEST(CostLimit, IsHalfOfTheTime) {
    EXPECT_EQ(second_of_excess([](int) { return 500ms; }), 0);
    EXPECT_EQ(second_of_excess([](int) { return 501ms; }), 10);
}

TEST(CostLimit, AllowsABurst) {
    EXPECT_EQ(second_of_excess([](int second) { return second <= 4 ? 1s : 0s; }), 0);
}

TEST(CostLimit, GivesNoCreditForAQuietPast) {
    EXPECT_EQ(second_of_excess([](int second) { return second > 40 ? 700ms : 0ms; }), 50);
}

}  // namespace
}  // namespace heapsnoop::fleet
