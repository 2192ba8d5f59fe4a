#include "analysis/views/leaks.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "stream.h"

namespace heapsnoop::analysis {
namespace {

using namespace events;

constexpr double kNever = 1e9;
constexpr int kRuns = 200;

/// One site in a run that lasts from 0 to 1.
struct Behaviour {
    /// When an object born at `time` dies, or a negative number if none is born. `chance` is uniform from 0 to 1.
    std::function<double(double time, double chance)> death;
    double samples = 300;  // if it allocated throughout
    int young_gcs = 50;
    bool ends_with_full_gc = true;
};

std::vector<Leak> leaks_of(const Behaviour& site, uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto uniform = [&] { return std::uniform_real_distribution<>()(random); };
    const auto to_ns = [](double time) { return static_cast<uint64_t>(time * 100 * kSecond); };
    Stream stream;
    const StackId stack = stream.stack({"app.Site.run"});
    struct Object {
        ObjectId id;
        double death;
        bool is_old;
    };
    std::vector<Object> objects;
    ObjectId id = 0;
    double time = 0;
    for (int gc = 1; gc <= site.young_gcs + 1; ++gc) {
        const double gc_time = gc / (site.young_gcs + 1.0);
        const bool is_full = gc > site.young_gcs && site.ends_with_full_gc;
        while ((time -= std::log1p(-uniform()) / site.samples) < gc_time) {
            stream.add(Sample{++id, to_ns(time), 1024, 4 * kMiB, 0});  // other work, so that the JVM is never idle
            const double death = site.death(time, uniform());
            if (death < 0) continue;
            stream.add(Sample{++id, to_ns(time), 1024, kMiB, kMiB, 1, stack, 0, Space::kEden});
            objects.push_back({id, death, false});
        }
        time = gc_time;
        std::erase_if(objects, [&](Object& object) {
            const bool is_freed = object.death < gc_time && (is_full || !object.is_old);
            if (is_freed) stream.add(Free{object.id});
            if (!is_freed && !std::exchange(object.is_old, true)) stream.add(Move{object.id, Space::kOld});
            return is_freed;
        });
        stream.add(Collection{is_full ? CollectionKind::kFull : CollectionKind::kYoung, 0, to_ns(time), 0, to_ns(time),
                              is_full ? to_ns(time) : 0});
    }
    return stream.profile.kept<Leaks>().find(stream.profile);
}

struct Case {
    std::string name;
    Behaviour behaviour;
    // Of kRuns. The seeds are fixed, and each bound is 3 sigmas or more from the measured count.
    int least_leaks;
    int most_leaks;
    int least_named = 0;  // as a leak or a suspect
    int most_named = kRuns;
};

double kept(double /*time*/, double /*chance*/) { return kNever; }
double twentieth_kept(double time, double chance) { return chance < 0.05 ? kNever : time; }
auto lives_for(double lifetime) {
    return [lifetime](double time, double /*chance*/) { return time + lifetime; };
}
auto fills_by(double end) {
    return [end](double time, double /*chance*/) { return time < end ? kNever : -1; };
}
auto evicts_at_random(double fill) {
    return [fill](double time, double chance) { return std::max(time, fill) - fill * std::log1p(-chance); };
}

const Case kCases[] = {
    {"Steady", {kept}, 198, 200},
    {"SteadyWithOneGc", {kept, 300, 0}, 198, 200},
    {"SteadyWith30Samples", {kept, 30}, 165, 200, 190},
    {"OneInTwentyKept", {twentieth_kept, 2000}, 190, 200},
    {"OneInTwentyKeptWithOneGc", {twentieth_kept, 2000, 0}, 60, 200, 180},
    {"Late", {[](double time, double) { return time > 0.7 ? kNever : -1; }}, 190, 200},
    {"BesideDataInFlight",
     {[](double time, double chance) { return chance < 0.3 ? kNever : time + 0.1; }, 1000},
     175,
     200,
     196},
    {"InBursts", {[](double time, double) { return std::fmod(time, 0.15) < 0.02 ? kNever : -1; }, 1000}, 190, 200},
    {"Unconfirmed", {kept, 300, 50, false}, 0, 0, 198},
    {"PromotedGarbage", {lives_for(0.05), 300, 50, false}, 0, 0, 198},
    {"PromotedGarbageCollected", {lives_for(0.05)}, 0, 0, 0, 2},
    {"CacheFullEarly", {fills_by(0.3)}, 0, 0, 0, 2},
    {"CacheFullLate", {fills_by(0.8)}, 0, 0, 0, 2},
    {"CacheFillingEverSlower",
     {[](double time, double chance) { return chance < std::exp(-5 * time) ? kNever : -1; }, 2000},
     0,
     4},
    {"Expiring", {lives_for(0.3)}, 0, 0, 0, 2},
    {"ExpiringSlowly", {lives_for(0.7)}, 0, 0, 0, 2},
    {"ExpiringWithOneGc", {lives_for(0.3), 300, 0}, 0, 0, 0, 2},
    {"Evicting", {evicts_at_random(0.1), 2000}, 0, 0, 0, 4},
    {"EvictingSlowly", {evicts_at_random(0.3), 1000}, 0, 4},
    {"FlushedNowAndThen", {[](double time, double) { return std::ceil(time / 0.35) * 0.35; }}, 0, 0, 0, 2},
};

class LeakVerdicts : public testing::TestWithParam<Case> {};

TEST_P(LeakVerdicts, AreRightNearlyAlways) {
    int leaks = 0;
    int named = 0;
    for (int seed = 0; seed < kRuns; ++seed) {
        const std::vector<Leak> found = leaks_of(GetParam().behaviour, seed);
        named += found.empty() ? 0 : 1;
        leaks += !found.empty() && found[0].doubt == Doubt::kNone ? 1 : 0;
    }
    RecordProperty("leaks", leaks);
    RecordProperty("suspects", named - leaks);
    EXPECT_GE(leaks, GetParam().least_leaks);
    EXPECT_LE(leaks, GetParam().most_leaks);
    EXPECT_GE(named, GetParam().least_named);
    EXPECT_LE(named, GetParam().most_named);
}

INSTANTIATE_TEST_SUITE_P(Sites, LeakVerdicts, testing::ValuesIn(kCases),
                         [](const auto& info) { return info.param.name; });

TEST(Leaks, HaveARateWhoseIntervalCoversTheTruth) {
    int covered = 0;
    for (int seed = 0; seed < kRuns; ++seed) {
        const Interval rate = leaks_of({kept, 300, 0}, seed).at(0).bytes_per_s;
        covered += rate.low <= 3 * kMiB && 3 * kMiB <= rate.high ? 1 : 0;
    }
    EXPECT_GE(covered, 0.95 * kRuns - 4 * std::sqrt(kRuns * 0.95 * 0.05));  // 4 sigmas
}

TEST(Leaks, IncludeAnArrayThatKeepsDoubling) {
    for (const uint64_t end_s : {70, 400}) {
        Stream stream;
        for (uint64_t second = 1; second <= 64; second *= 2) {
            stream.now_ns = (second - 1) * kSecond;
            const ObjectId id = stream.sample({.size_bytes = 2 * second * kMiB,
                                               .weight_bytes = 2 * second * kMiB,
                                               .live_weight_bytes = 2 * second * kMiB});
            stream.add(Free{id - 1});
            stream.full_gc();
        }
        stream.now_ns = end_s * kSecond;
        stream.full_gc();
        const Report report = stream.report(View::kLeaks);
        ASSERT_EQ(report.rows.size(), end_s == 70 ? 1 : 0);
        if (report.rows.empty()) continue;
        EXPECT_EQ(growth_of(report, report.rows[0]).doubt, Doubt::kNone);
        EXPECT_EQ(growth_of(report, report.rows[0]).bytes_per_s.estimate, kMiB);
    }
}

TEST(Leaks, ThatStopWithTheLoadAreSuspects) {
    Stream stream;
    const StackId stack = stream.stack({"app.Cache.put"});
    for (int round = 0; round < 50; ++round) {
        stream.samples(1, stack);
        stream.sample({.weight_bytes = 20 * kMiB});
    }
    stream.now_ns *= 2;
    stream.full_gc();
    const Report report = stream.report(View::kLeaks);
    EXPECT_EQ(growth_of(report, report.rows.at(0)).doubt, Doubt::kIdle);
}

TEST(Leaks, OneThatSpeedsUpHasItsMeanRate) {
    // 2,000 samples of 1 MiB in 100 s. Their count is within 4.5 sigmas, 10%, and the first is born by 15 s.
    const auto leaks =
        leaks_of({[](double time, double chance) { return chance < time * time ? kNever : -1; }, 6000}, 1);
    const double mib_per_s = static_cast<double>(leaks.at(0).bytes_per_s.estimate) / kMiB;
    EXPECT_GT(mib_per_s, 0.9 * 2000 / 100);
    EXPECT_LT(mib_per_s, 1.1 * 2000 / 85);
}

TEST(Leaks, AreJudgedBySiteHoweverManyStacksLeadThere) {
    Stream stream({By::kStack});
    const FrameId site = stream.profile.names().stacks[stream.stack({"app.Cache.put"})].frame;
    for (int caller = 0; caller < 40; ++caller) {
        stream.add(Stack{stream.stack({"app.Caller.call"}, caller), site});
        stream.samples(1, stream.profile.names().stacks.size() - 1);
    }
    stream.full_gc();
    EXPECT_EQ(stream.report(View::kLeaks).rows.size(), 40);
}

}  // namespace
}  // namespace heapsnoop::analysis
