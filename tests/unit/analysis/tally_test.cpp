#include "analysis/stats/tally.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace heapsnoop::analysis {
namespace {

constexpr double kIntervalBytes = 512 * 1024;
constexpr int kTrials = 4000;

struct Objects {
    uint64_t size_bytes;
    uint64_t count;
};

struct Scenario {
    const char* name;
    std::vector<Objects> population;
    std::vector<double> thresholds_bytes;  // each thins the samples once more
    uint8_t bias_percent = 0;              // each trial's sampler is off by a normal error with this 95% bound
};

Tally sample_once(const Scenario& scenario, std::mt19937_64& random) {
    const double bias = 1 + scenario.bias_percent / 196.0 * std::normal_distribution<>()(random);
    Tally tally;
    for (const Objects& objects : scenario.population) {
        const auto size = static_cast<double>(objects.size_bytes);
        const double chance = -std::expm1(-size / kIntervalBytes);
        uint64_t kept = std::binomial_distribution<uint64_t>(objects.count, std::min(1.0, chance * bias))(random);
        double weight = size / chance;
        for (const double threshold : scenario.thresholds_bytes) {
            kept = std::binomial_distribution<uint64_t>(kept, std::min(1.0, weight / threshold))(random);
            weight = std::max(weight, threshold);
        }
        for (; kept > 0; --kept) tally.add({objects.size_bytes, rounded(weight), scenario.bias_percent});
    }
    return tally;
}

class Coverage : public testing::TestWithParam<Scenario> {};

// A share near 96% of 4,000 trials has a standard deviation of 0.3%, so 90% and 99% are 19 and 9 sigmas away.
TEST_P(Coverage, IntervalsHoldTheTruthIn90To99PercentOfTrials) {
    uint64_t true_bytes = 0;
    uint64_t true_objects = 0;
    for (const Objects& objects : GetParam().population) {
        true_bytes += objects.size_bytes * objects.count;
        true_objects += objects.count;
    }
    std::mt19937_64 random(1);
    double bytes_held = 0;
    double objects_held = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
        const Estimate estimate = sample_once(GetParam(), random).estimate();
        bytes_held += estimate.bytes.low <= true_bytes && true_bytes <= estimate.bytes.high ? 1 : 0;
        objects_held += estimate.objects.low <= true_objects && true_objects <= estimate.objects.high ? 1 : 0;
    }
    for (const auto& [name, held] : {std::pair{"bytes", bytes_held}, {"objects", objects_held}}) {
        RecordProperty(name, std::to_string(held / kTrials));
        EXPECT_GE(held / kTrials, 0.90) << name;
        EXPECT_LE(held / kTrials, 0.99) << name;
    }
}

INSTANTIATE_TEST_SUITE_P(
    Tally, Coverage,
    testing::Values(Scenario{"FourSamples", {{64, 4 * 8192}}}, Scenario{"TenSamples", {{64, 10 * 8192}}},
                    Scenario{"ThirtySamples", {{64, 30 * 8192}}}, Scenario{"ManySamples", {{64, 500 * 8192}}},
                    Scenario{"ObjectsAsLargeAsTheInterval", {{512 << 10, 40}}},
                    Scenario{"MixedSizes", {{24, 400'000}, {4096, 2000}, {256 << 10, 40}, {8 << 20, 3}}},
                    Scenario{"Thinned", {{64, 500 * 8192}}, {8 << 20}},
                    Scenario{
                        "MixedAndThinnedTwice", {{24, 4'000'000}, {256 << 10, 400}, {3 << 20, 30}}, {2 << 20, 8 << 20}},
                    Scenario{"BiasedSampler", {{64, 500 * 8192}}, {}, 15}),
    [](const auto& info) { return info.param.name; });

TEST(Tally, FewSamplesGetAPoissonInterval) {
    Tally tally;
    for (int count = 0; count < 5; ++count) tally.add({16, 1'000'000});
    // The exact 95% limits for a Poisson count of 5 are 1.623 and 11.668.
    EXPECT_NEAR(tally.estimate().bytes.low, 1'623'000, 20'000);
    EXPECT_NEAR(tally.estimate().bytes.high, 11'668'000, 20'000);
}

TEST(Tally, ObjectsThatAreAlwaysSampledHaveNoError) {
    Tally tally;
    tally.add({64 << 20, 64 << 20});
    const Estimate estimate = tally.estimate();
    EXPECT_EQ(estimate.bytes.low, 64 << 20);
    EXPECT_EQ(estimate.bytes.high, 64 << 20);
    EXPECT_EQ(estimate.objects.high, 1);
}

TEST(Tally, TheLowerBoundIsAtLeastWhatWasSeen) {
    Tally tally;
    tally.add({1'000'000, 1'200'000});
    EXPECT_EQ(tally.estimate().bytes.low, 1'000'000);
    EXPECT_EQ(tally.estimate().objects.low, 1);
}

TEST(Tally, ALargeObjectThatMayHaveBeenMissedIsAllowedForWhole) {
    Tally tally;
    for (int count = 0; count < 9; ++count) tally.add({2'400'000, 2'424'000});
    EXPECT_EQ(tally.estimate().objects.high, 10);
    EXPECT_EQ(tally.estimate().bytes.high, 24'000'000);
}

TEST(Tally, HiddenBytesHoldOnlyObjectsThatFit) {
    Tally tally;
    tally.add({1'000'000, 1'000'000});
    EXPECT_EQ(tally.part_of_hidden(900'000, 1), 0);
    EXPECT_EQ(tally.part_of_hidden(2'500'000, 1), 2'000'000);
    EXPECT_EQ(tally.part_of_hidden(2'500'000, 0.001), 1'000'000);
    EXPECT_EQ(tally.estimate(0, 2'000'000).objects.high, 3);
    EXPECT_EQ(tally.estimate(0, 2'000'000).objects.low, 1);
}

TEST(Coarseness, RisesWithThinningAndNotWithScatter) {
    constexpr uint64_t kAsked = kJvmIntervalBytes;
    Coarseness coarseness(kAsked);
    for (int count = 0; count < 100; ++count) coarseness.add({24, count % 3 == 0 ? kAsked : 4 * kAsked});
    EXPECT_EQ(coarseness.interval_bytes(), kAsked);
    for (int count = 0; count < 100; ++count) coarseness.add({24, 2 * kAsked + 24});
    EXPECT_EQ(coarseness.interval_bytes(), 2 * kAsked);
}

TEST(Tally, BiasDoesNotAverageOut) {
    Tally tally;
    for (int count = 0; count < 100'000; ++count) tally.add({16, 10'000, 10});
    EXPECT_NEAR(tally.estimate().bytes.low, 0.9e9, 1e6);
    EXPECT_NEAR(tally.estimate().bytes.high, 1.1e9, 1e6);
}

}  // namespace
}  // namespace heapsnoop::analysis
