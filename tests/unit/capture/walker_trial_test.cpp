#include "capture/stacks/walker_trial.h"

#include <gtest/gtest.h>

#include <array>

namespace heapsnoop::capture {
namespace {

using enum WalkerTrial::Outcome;
using enum WalkerTrial::Verdict;

constexpr uint64_t kInterpretedStack = 1, kCompiledStack = 2;

WalkerTrial trial_of(bool jvm_compiles) {
    WalkerTrial trial(jvm_compiles);
    trial.note_stack(kInterpretedStack, std::array{hs_frame{8, 16}});
    trial.note_stack(kCompiledStack, std::array{hs_frame{8, HS_COMPILED | 16}, hs_frame{8, 16}});
    return trial;
}

WalkerTrial::Verdict after(WalkerTrial& trial, int samples, uint64_t stack, WalkerTrial::Outcome outcome) {
    for (int i = 0; i < samples; i++) trial.observe(stack, outcome);
    return trial.verdict();
}

TEST(WalkerTrial, NeedsCompiledFramesWhereTheJvmCompiles) {
    WalkerTrial trial = trial_of(true), interpreted = trial_of(false);
    EXPECT_EQ(after(trial, 1000, kInterpretedStack, kAgreed), kOpen);
    EXPECT_EQ(after(trial, 8, kCompiledStack, kAgreed), kTrusted);
    EXPECT_EQ(after(interpreted, 8, kInterpretedStack, kAgreed), kTrusted);
}

TEST(WalkerTrial, OneDifferenceEndsIt) {
    WalkerTrial trial = trial_of(true);
    after(trial, 1, kInterpretedStack, kDiffered);
    EXPECT_EQ(after(trial, 1000, kCompiledStack, kAgreed), kDistrusted);
}

TEST(WalkerTrial, AWalkerThatOftenFailsIsNotTrusted) {
    WalkerTrial trial = trial_of(true);
    for (int i = 0; i < 1000; i++) {
        after(trial, 1, kCompiledStack, kFailed);
        after(trial, 3, kCompiledStack, kAgreed);
    }
    EXPECT_EQ(trial.verdict(), kDistrusted);
}

}  // namespace
}  // namespace heapsnoop::capture
