// Verdicts on simulated sites, each over many random runs.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "analysis/check/verdict.h"
#include "analysis/views/leaks.h"
#include "stream.h"

namespace heapsnoop::analysis {
namespace {

using namespace events;

constexpr double kNever = 1e9;
constexpr int kRuns = 200;

/// When an object born at `time` dies, or kUnborn. `chance` is uniform from 0 to 1.
using Death = std::function<double(double time, double chance)>;
constexpr double kUnborn = -1e9;

/// One site in a run that lasts from 0 to 1.
struct Behaviour {
    Death death;
    double samples = 300;  // if it allocated throughout
    int young_gcs = 50;
    bool forces_gc = true;
    double warm_up = 0;        // how long it ran before
    double other_mib[2] = {};  // what else the heap holds at the start and at the end
    int sites = 1;             // over which it is spread, each in a class of its own
    bool has_interim = false;  // a forced collection at two thirds
};

uint64_t to_ns(double time) { return static_cast<uint64_t>(time * 100 * kSecond); }

/// The true size of the heap.
uint64_t heap_bytes(const Behaviour& site, double time) {
    constexpr int kSteps = 1000;
    double mib = 8 + std::lerp(site.other_mib[0], site.other_mib[1], time);
    for (int step = static_cast<int>(-site.warm_up * kSteps); step < time * kSteps; ++step) {
        const double chance = std::fmod((step + 10 * kSteps) * std::numbers::phi, 1);
        mib += site.death(static_cast<double>(step) / kSteps, chance) >= time ? site.samples / kSteps : 0;
    }
    return rounded(mib * kMiB);
}

Verdict verdict_on(const Behaviour& site, uint64_t seed, const Selection& selection = {}) {
    std::mt19937_64 random(seed);
    const auto uniform = [&] { return std::uniform_real_distribution<>()(random); };
    Stream stream({}, {.collector = Collector::kG1, .interval_bytes = kMiB}, selection, {kKeep<Leaks>});
    std::vector<StackId> stacks(site.sites);
    for (int index = 0; StackId & stack : stacks) stack = stream.stack({"app.Site" + std::to_string(index++) + ".run"});
    struct Object {
        ObjectId id;
        double death;
        bool is_old;
    };
    std::vector<Object> objects;
    ObjectId id = 0;
    double time = 0;
    if (site.forces_gc) force_gc(stream, 1, heap_bytes(site, 0));
    for (int gc = 1; gc <= site.young_gcs + 1; ++gc) {
        const double gc_time = gc / (site.young_gcs + 1.0);
        const bool is_interim = site.has_interim && gc == (site.young_gcs + 1) * 2 / 3;
        const bool is_full = is_interim || (gc > site.young_gcs && site.forces_gc);
        while ((time -= std::log1p(-uniform()) / site.samples) < gc_time) {
            stream.add(Sample{++id, to_ns(time), 1024, kMiB, 0});  // other work, so that the JVM is never idle
            const double death = site.death(time, uniform());
            if (death == kUnborn) continue;
            stream.add(
                Sample{++id, to_ns(time), 1024, kMiB, kMiB, 1, stacks[random() % stacks.size()], 0, Space::kEden});
            objects.push_back({id, death, false});
        }
        time = gc_time;
        std::erase_if(objects, [&](Object& object) {
            const bool is_freed = object.death < gc_time && (is_full || !object.is_old);
            if (is_freed) stream.add(Free{object.id});
            if (!is_freed && !std::exchange(object.is_old, true)) stream.add(Move{object.id, Space::kOld});
            return is_freed;
        });
        if (!is_full) stream.add(Collection{CollectionKind::kYoung, 0, to_ns(time), 0, to_ns(time), 0});
        if (is_interim) force_gc(stream, to_ns(time), heap_bytes(site, time));
    }
    for (int round = 0; round < 2 && site.forces_gc; ++round)
        force_gc(stream, to_ns(1) + round * kSecond / 10, heap_bytes(site, 1));
    return decide(Rule::parse("no leaks"), stream.profile);
}

std::vector<Finding> leaks_of(const Behaviour& site, uint64_t seed) { return verdict_on(site, seed).leaks.findings; }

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
    return [end](double time, double /*chance*/) { return time < end ? kNever : kUnborn; };
}
auto evicts_at_random(double lifetime) {
    return [lifetime](double time, double chance) { return time - lifetime * std::log1p(-chance); };
}

double in_three_steps(double time, double /*chance*/) {
    return std::fmod(time, 0.33) < 0.01 && time < 0.9 ? kNever : kUnborn;
}

/// From 0.2 on, as many survive from each moment as from any other, but of ever fewer.
double evicts_as_the_load_falls(double time, double chance) {
    if (time > 0.2 && chance < 0.1) return kNever;
    return chance < 1 - time ? 0.99 : kUnborn;
}

double half_taken(double time, double /*chance*/) { return 2 * time; }
auto flushed_at(const std::vector<double>& times) {
    return [times](double time, double /*chance*/) { return *std::ranges::upper_bound(times, time); };
}

/// Beside something else that grows by 100 MiB, so that the heap does not rule it out.
Behaviour with_interim(Death death, double warm_up = 0) {
    return {.death = std::move(death), .warm_up = warm_up, .other_mib = {0, 100}, .has_interim = true};
}

const Case kCases[] = {
    {"Steady", {kept}, 198, 200},
    {"SteadyWithNoYoungGc", {kept, 300, 0}, 198, 200},
    {"SteadyWith30Samples", {kept, 30}, 165, 200, 190},
    {"SpreadOver200Sites", {.death = kept, .samples = 100, .sites = 200}, 190, 200, 198},
    {"OneInTwentyKept", {twentieth_kept, 2000}, 190, 200},
    {"OneInTwentyKeptWithNoYoungGc", {twentieth_kept, 2000, 0}, 60, 200, 198},
    {"Late", {[](double time, double) { return time > 0.7 ? kNever : kUnborn; }}, 190, 200},
    {"BesideDataInFlight",
     {[](double time, double chance) { return chance < 0.3 ? kNever : time + 0.1; }, 1000},
     175,
     200,
     198},
    {"InBursts", {[](double time, double) { return std::fmod(time, 0.15) < 0.02 ? kNever : kUnborn; }, 1000}, 190, 200},
    {"InThreeSteps", {in_three_steps, 3000}, 190, 200, 198},
    {"BesideAShrinkingCache", {.death = kept, .samples = 40, .other_mib = {300, 100}}, 0, 0, 198},
    {"Backlog", {half_taken}, 0, 0, 198},
    {"BacklogWithAnInterimCollection", {.death = half_taken, .has_interim = true}, 190, 200, 198},
    {"WindowStillFilling", with_interim(lives_for(0.8)), 0, 0},
    {"WindowFullHalfway", with_interim(lives_for(0.5)), 0, 0},
    {"EverLargerBatches", with_interim(flushed_at({0.1, 0.25, 0.45, 2})), 0, 0},
    {"BatchFlushedAfterTheInterim", with_interim(flushed_at({0.4, 0.7, 2})), 0, 0},
    {"WindowOfTwoBuckets",
     {.death = [](double time, double) { return (std::floor(time / 0.27 + 0.1) + 1.9) * 0.27; },
      .warm_up = 1,
      .has_interim = true},
     0,
     0},
    {"Unconfirmed", {kept, 300, 50, false}, 0, 0, 198},
    {"PromotedGarbage", {lives_for(0.05), 300, 50, false}, 0, 0, 198},
    {"PromotedGarbageCollected", {lives_for(0.05), 300, 50, true, 1}, 0, 0, 0, 2},
    {"SmallCacheFullEarly", {fills_by(0.2), 30}, 0, 0, 0, 40},
    {"LargeCacheFullEarly", {fills_by(0.3)}, 0, 0, 198},
    {"LargeCacheFullLate", {fills_by(0.8)}, 0, 0, 198},
    {"CacheFillingEverSlower",
     {[](double time, double chance) { return chance < std::exp(-5 * time) ? kNever : kUnborn; }, 2000},
     0,
     4,
     198},
    {"Expiring", {lives_for(0.3), 300, 50, true, 1}, 0, 0, 0, 2},
    {"ExpiringSlowly", {lives_for(0.7), 300, 50, true, 1}, 0, 0, 0, 2},
    {"ExpiringAfterTheRecording", {lives_for(1.5), 300, 50, true, 2}, 0, 0, 0, 2},
    {"ExpiringWithNoYoungGc", {lives_for(0.3), 300, 0, true, 1}, 0, 0, 0, 2},
    {"ExpiringOver200Sites", {.death = lives_for(1.5), .warm_up = 2, .sites = 200}, 0, 0, 0, 10},
    {"Evicting", {evicts_at_random(0.1), 2000, 50, true, 1}, 0, 0, 0, 4},
    {"EvictingSlowly", {evicts_at_random(0.3), 1000, 50, true, 3}, 0, 0, 0, 4},
    {"EvictingAsTheLoadFalls", {evicts_as_the_load_falls, 2000}, 0, 0},
    {"FlushedNowAndThen", {[](double time, double) { return std::ceil(time / 0.35) * 0.35; }}, 0, 0},
};

class LeakVerdicts : public testing::TestWithParam<Case> {};

TEST_P(LeakVerdicts, AreRightNearlyAlways) {
    int leaks = 0;
    int named = 0;
    for (int seed = 0; seed < kRuns; ++seed) {
        const std::vector<Finding> found = leaks_of(GetParam().behaviour, seed);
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

TEST(Leaks, OfABacklogHaveItsNetRate) {
    int covered = 0;
    for (int seed = 0; seed < kRuns; ++seed) {
        const Interval rate = leaks_of({.death = half_taken, .has_interim = true}, seed).at(0).bytes_per_s;
        covered += rate.low <= 3 * kMiB / 2 && 3 * kMiB / 2 <= rate.high ? 1 : 0;
    }
    EXPECT_GE(covered, 0.95 * kRuns - 4 * std::sqrt(kRuns * 0.95 * 0.05));  // 4 sigmas
}

TEST(Leaks, OneThatSpeedsUpHasItsMeanRate) {
    // 2,000 samples of 1 MiB in 100 s. Their count is within 4.5 sigmas, 10%, and the first is born by 15 s.
    const auto leaks =
        leaks_of({[](double time, double chance) { return chance < time * time ? kNever : kUnborn; }, 6000}, 1);
    const double mib_per_s = static_cast<double>(leaks.at(0).bytes_per_s.estimate) / kMiB;
    EXPECT_GT(mib_per_s, 0.9 * 2000 / 100);
    EXPECT_LT(mib_per_s, 1.1 * 2000 / 85);
}

TEST(Leaks, AreNeverMadeByARange) {
    const Behaviour healthy[] = {{lives_for(0.3), 600, 50, true, 1},
                                 {lives_for(0.6), 600},
                                 {fills_by(0.6), 600},
                                 {[](double time, double) { return std::ceil(time / 0.35) * 0.35; }, 600}};
    for (const Behaviour& site : healthy) {
        for (const double from : {0.0, 0.4, 0.72, 0.85}) {
            for (const uint64_t until_ns : {to_ns(0.9), kForever})
                EXPECT_NE(verdict_on(site, 1, {to_ns(from), until_ns}).result, Verdict::Result::kFail) << from;
        }
    }
    EXPECT_EQ(verdict_on(healthy[0], 1, {to_ns(0.72)}).result, Verdict::Result::kPass);
    EXPECT_EQ(verdict_on({kept}, 1, {to_ns(0.5)}).result, Verdict::Result::kFail);
}

TEST(Leaks, AreNotRuledOutWhileTheHeapGrows) {
    const Behaviour garbage{lives_for(0), 300};
    EXPECT_EQ(verdict_on(garbage, 1).result, Verdict::Result::kPass);
    EXPECT_EQ(verdict_on({.death = lives_for(0), .other_mib = {0, 40}}, 1).obstacle, Verdict::Obstacle::kHeapGrew);
}

}  // namespace
}  // namespace heapsnoop::analysis
