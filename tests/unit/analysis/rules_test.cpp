#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "analysis/check/verdict.h"
#include "stream.h"
#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

using namespace events;
using enum Verdict::Result;

Verdict::Result result_of(const Stream& stream, std::string_view rule) {
    return decide(Rule::parse(rule), stream.profile).result;
}

TEST(Rules, AreReadWithOrWithoutSpaces) {
    const Rule rule = Rule::parse(" live bytes of site app.Cache.<init> in thread http-*<=1.5 MiB ");
    EXPECT_EQ(rule.metric, Rule::Metric::kLiveBytes);
    ASSERT_EQ(rule.subjects.size(), 2);
    EXPECT_EQ(rule.subjects[0].name, "app.Cache.<init>");
    EXPECT_EQ(rule.subjects[1].name, "http-*");
    EXPECT_EQ(rule.relation, Rule::Relation::kAtMost);
    EXPECT_EQ(rule.limit, 1.5 * kMiB);
}

TEST(Rules, ThatAreWrongShowTheRightForm) {
    for (const char* text :
         {"", "live", "live bytes", "live bytes < ", "live bytes < -1", "live bytes < 5%", "live objects < 1MiB",
          "tlab share > 90", "tlab share > 101%", "tlab share > nan%", "tlab share > %", "live bytes of app < 1",
          "live bytes of class < 1", "live bytes != 1", "no leaks < 1"}) {
        EXPECT_THAT([text] { Rule::parse(text); },
                    testing::ThrowsMessage<UsageError>(testing::HasSubstr("write it like '")))
            << text;
    }
}

TEST(Verdicts, RestOnTheInterval) {
    Stream stream;
    stream.samples(100);
    EXPECT_EQ(result_of(stream, "allocated bytes < 125MiB"), kPass);
    EXPECT_EQ(result_of(stream, "allocated bytes < 110MiB"), kUndecided);
    EXPECT_EQ(result_of(stream, "allocated bytes = 100MiB"), kUndecided);
    EXPECT_EQ(result_of(stream, "allocated bytes < 80MiB"), kFail);
    EXPECT_EQ(result_of(stream, "allocated bytes > 80MiB"), kPass);
    stream.add(Quality{.lost_bytes = 10 * kMiB});
    EXPECT_EQ(result_of(stream, "allocated bytes < 125MiB"), kUndecided);
}

TEST(Verdicts, OnNoSamplesPassOnlyAGenerousLimit) {
    Stream stream;
    stream.now_ns = kSecond;
    stream.full_gc();
    EXPECT_EQ(result_of(stream, "live bytes < 4MiB"), kPass);
    for (const char* rule :
         {"live bytes < 3MiB", "allocated objects = 0", "tlab share >= 0%", "promoted share < 5%", "no leaks"}) {
        EXPECT_EQ(result_of(stream, rule), kUndecided) << rule;
    }
}

TEST(Verdicts, AllowForWhatPassedBeforeTheFirstSample) {
    Stream stream({}, {.interval_bytes = 1024});
    for (int count = 0; count < 1000; ++count) stream.sample({.size_bytes = 100'000, .weight_bytes = 100'000});
    stream.add(Gauges{.time_ns = stream.now_ns + 1, .allocated_bytes = 1003 * 100'000});
    EXPECT_EQ(result_of(stream, "allocated bytes < 100200000"), kUndecided);
    EXPECT_EQ(result_of(stream, "allocated bytes < 100400000"), kPass);
}

TEST(Verdicts, AllowForALongFirstDrawWhereTheIntervalWasRefined) {
    Stream stream({}, {.interval_bytes = 512 << 10});
    for (int count = 0; count < 100; ++count) stream.sample({.weight_bytes = 64 << 10});
    EXPECT_GT(stream.profile.history().hidden_bytes(0), 512 << 10);
}

TEST(Verdicts, AreExactUntilSamplesAreThinned) {
    Stream stream({}, {.interval_bytes = 1});
    const ObjectId id = stream.sample({.size_bytes = 24, .weight_bytes = 24, .live_weight_bytes = 24});
    stream.full_gc();
    EXPECT_EQ(result_of(stream, "live objects = 1"), kPass);
    EXPECT_EQ(result_of(stream, "live bytes < 24"), kFail);
    EXPECT_EQ(result_of(stream, "tlab share = 0%"), kPass);
    stream.add(Reweigh{id, 1000});
    stream.add(Free{id});
    stream.full_gc();
    EXPECT_EQ(result_of(stream, "live objects = 0"), kUndecided);
    EXPECT_EQ(result_of(stream, "allocated objects = 1"), kPass);
}

TEST(Verdicts, NeitherPassNorFailOnWhatMayBeGarbage) {
    Stream stream;
    stream.heap_holds(kMiB);
    for (int count = 0; count < 100; ++count) stream.add(Move{stream.sample(), Space::kOld});
    stream.young_gc();
    EXPECT_EQ(result_of(stream, "live bytes < 10MiB"), kUndecided);
    EXPECT_EQ(result_of(stream, "no leaks"), kUndecided);
    stream.full_gc();
    EXPECT_EQ(result_of(stream, "live bytes < 10MiB"), kFail);
    stream.full_gc();
    EXPECT_EQ(result_of(stream, "no leaks"), kFail);
}

TEST(Verdicts, OnNoSamplesAllowForTheCoarsestSample) {
    Stream stream;
    stream.add(Free{stream.sample({.weight_bytes = 8 * kMiB, .live_weight_bytes = 8 * kMiB})});
    stream.full_gc();
    EXPECT_EQ(result_of(stream, "live bytes < 10MiB"), kUndecided);
    EXPECT_EQ(result_of(stream, "live bytes < 11MiB"), kPass);
}

TEST(Verdicts, AllowForWhatOnlyTheJvmCounted) {
    Stream stream;
    stream.samples(2);
    stream.full_gc();
    stream.add(Gauges{stream.now_ns, 40 * kMiB});
    for (const char* rule : {"live bytes < 30MiB", "allocated bytes < 40MiB", "no leaks"}) {
        const Verdict verdict = decide(Rule::parse(rule), stream.profile);
        EXPECT_EQ(verdict.result, kUndecided) << rule;
        EXPECT_EQ(verdict.obstacle, Verdict::Obstacle::kUnseen) << rule;
    }
    EXPECT_EQ(result_of(stream, "live bytes < 50MiB"), kPass);
    EXPECT_GE(stream.report().total.bytes.high, 40 * kMiB);
    EXPECT_EQ(stream.profile.history().unseen_bytes(stream.now_ns), 0);
}

TEST(Verdicts, StayExactBesideTheHelpersOwnAllocation) {
    Stream stream({}, {.interval_bytes = 0});
    stream.sample({.size_bytes = 24, .weight_bytes = 24});
    stream.add(Gauges{stream.now_ns, kMiB});
    EXPECT_EQ(result_of(stream, "allocated bytes = 24"), kPass);
}

TEST(UnseenBytes, ComeByChanceInUnderOneRecordingOf1000) {
    constexpr int kTrials = 10'000;
    std::mt19937_64 random(1);
    for (const uint64_t true_mib : {4, 8, 12, 30, 300}) {
        int alarms = 0;
        for (int trial = 0; trial < kTrials; ++trial) {
            History history;
            history.add(Start{.interval_bytes = kMiB});
            for (int count = std::poisson_distribution<>(static_cast<double>(true_mib))(random); count > 0; --count) {
                history.add_sample(1, {24, kMiB}, true);
            }
            history.add(Gauges{1, true_mib * kMiB});
            alarms += history.unseen_bytes(0) != 0 ? 1 : 0;
        }
        EXPECT_LE(alarms, 0.001 * kTrials + 4 * std::sqrt(0.001 * kTrials)) << true_mib;  // 4 sigmas
    }
}

TEST(Verdicts, TakeAForcedCollectionForTheEndOnlyIfLittleFollows) {
    Stream stream;
    for (int count = 0; count < 200; ++count) stream.add(Free{stream.sample()});
    const uint64_t start_ns = stream.now_ns += kSecond;
    stream.add(Collection{CollectionKind::kFull, 0, start_ns, 1000, start_ns, start_ns, true});
    stream.samples(1);
    EXPECT_EQ(result_of(stream, "live bytes < 4MiB"), kPass);
    EXPECT_EQ(result_of(stream, "no leaks"), kPass);
    stream.samples(100);
    EXPECT_EQ(result_of(stream, "live bytes < 50MiB"), kUndecided);
    EXPECT_EQ(result_of(stream, "no leaks"), kUndecided);
}

TEST(Verdicts, DoNotPassABurstThatCameAfterTheLastCollection) {
    for (const bool is_forced : {false, true}) {
        Stream stream;
        for (int count = 0; count < 200; ++count) stream.add(Free{stream.sample()});
        const uint64_t start_ns = stream.now_ns += 1000 * kSecond;
        stream.add(Collection{CollectionKind::kFull, 0, start_ns, 1000, start_ns, start_ns, is_forced});
        stream.samples(20);
        EXPECT_EQ(result_of(stream, "no leaks"), kPass);
        stream.samples(150);
        EXPECT_EQ(result_of(stream, "no leaks"), kUndecided);
    }
}

TEST(ShareCoverage, IsAtLeast95Percent) {
    constexpr int kTrials = 2000;
    std::mt19937_64 random(1);
    const auto amount = [&](double expected_samples) {
        Tally tally;
        for (int count = std::poisson_distribution<>(expected_samples)(random); count > 0; --count)
            tally.add({24, kMiB});
        return tally.bounds({kMiB}).bytes;
    };
    for (const double samples : {3, 30, 300}) {
        for (const double truth : {0.02, 0.5, 0.9}) {
            int covered = 0;
            for (int trial = 0; trial < kTrials; ++trial) {
                const Share share = share_of(amount(samples * truth), amount(samples * (1 - truth)));
                covered += share.low <= truth && truth <= share.high ? 1 : 0;
            }
            EXPECT_GE(covered, 0.95 * kTrials - 4 * std::sqrt(kTrials * 0.95 * 0.05))
                << samples << " " << truth;  // 4 sigmas
        }
    }
}

}  // namespace
}  // namespace heapsnoop::analysis
