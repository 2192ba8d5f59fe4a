#include "capture/stacks/code_turnover.h"

#include <gtest/gtest.h>

namespace heapsnoop::capture {
namespace {

void lose_one_in(int period, int samples, CodeTurnover& turnover) {
    for (int sample = 1; sample <= samples; sample++) turnover.observe(sample % period == 0);
}

TEST(CodeTurnover, ToleratesRareLosses) {
    CodeTurnover turnover;
    lose_one_in(1, 3, turnover);
    lose_one_in(600, 600'000, turnover);
    EXPECT_FALSE(turnover.is_too_fast());
    lose_one_in(200, 2000, turnover);
    EXPECT_TRUE(turnover.is_too_fast());
}

TEST(CodeTurnover, OutlastsALullButNotTheEnd) {
    CodeTurnover turnover;
    lose_one_in(10, 1'000'000, turnover);
    lose_one_in(1'000'000, 50'000, turnover);
    EXPECT_TRUE(turnover.is_too_fast());
    lose_one_in(1'000'000, 50'000, turnover);
    EXPECT_FALSE(turnover.is_too_fast());
}

}  // namespace
}  // namespace heapsnoop::capture
