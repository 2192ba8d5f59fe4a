#include "analysis/views/leaks.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "analysis/check/verdict.h"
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

void force_gc(Stream& stream, uint64_t time_ns, uint64_t heap_bytes) {
    stream.add(Collection{CollectionKind::kFull, 0, time_ns, 0, time_ns, time_ns, true, heap_bytes});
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

/// 200 samples of garbage in 200 s, and among them so many that stay.
void add_load(Stream& stream, int kept_samples) {
    const StackId stack = stream.stack({"app.Cache.put"});
    for (int count = 1; count <= 200; ++count) {
        stream.sample({.weight_bytes = kMiB});
        if (count * kept_samples / 200 != (count - 1) * kept_samples / 200) stream.samples(1, stack);
    }
}

void force_gcs(Stream& stream, const std::vector<uint64_t>& heap_mib) {
    for (const uint64_t mib : heap_mib) force_gc(stream, stream.now_ns += kSecond / 10, mib * kMiB);
}

Verdict::Result result_of(const Stream& stream) { return decide(Rule::parse("no leaks"), stream.profile).result; }

TEST(Leaks, DoNotHideInTheGarbageThatTheFirstCollectionLeaves) {
    Stream stream({}, {.collector = Collector::kG1, .interval_bytes = kMiB});
    force_gcs(stream, {140, 100, 100});
    add_load(stream, 40);
    force_gcs(stream, {140, 140});
    EXPECT_EQ(result_of(stream), Verdict::Result::kFail);
}

TEST(Leaks, AreNotProvedByOneMorePageOfZgc) {
    for (const uint64_t size_bytes : {100'000, 400'000}) {
        Stream stream({},
                      {.collector = Collector::kGenerationalZ, .interval_bytes = kMiB, .heap_max_bytes = 2048 * kMiB});
        force_gcs(stream, {100, 100});
        for (int count = 0; count < 200; ++count) {
            stream.sample({.weight_bytes = kMiB});
            if (count % 5 == 0) stream.sample({.size_bytes = size_bytes, .space = Space::kEden});
            if (count == 100) stream.full_gc();
        }
        force_gcs(stream, {134, 134});
        EXPECT_EQ(result_of(stream), size_bytes == 100'000 ? Verdict::Result::kFail : Verdict::Result::kUndecided);
    }
}

TEST(Leaks, AreJudgedToTheEndWhereAllCollectionsAreForced) {
    Stream stream({}, {.collector = Collector::kG1, .interval_bytes = kMiB});
    const StackId stack = stream.stack({"app.Cache.put"});
    for (uint64_t second = 0; second < 300; ++second) {
        stream.sample({.weight_bytes = kMiB});
        stream.now_ns -= kSecond;
        const uint64_t kept_mib = second < 200 ? 0 : second - 199;
        if (kept_mib != 0) stream.samples(1, stack);
        force_gc(stream, stream.now_ns = (second + 1) * kSecond, (10 + kept_mib) * kMiB);
    }
    EXPECT_EQ(result_of(stream), Verdict::Result::kFail);
}

TEST(Leaks, AreRuledOutInAQuietProgramOnlyIfItKeptNothing) {
    const auto result_after = [](int dead, int kept_samples, uint64_t grown_mib) {
        Stream stream({}, {.collector = Collector::kG1, .interval_bytes = kMiB});
        force_gcs(stream, {50, 50});
        for (int count = 0; count < dead; ++count) stream.add(Free{stream.sample()});
        stream.samples(kept_samples);
        force_gcs(stream, {50 + grown_mib, 50 + grown_mib});
        return result_of(stream);
    };
    EXPECT_EQ(result_after(16, 0, 0), Verdict::Result::kPass);
    EXPECT_EQ(result_after(8, 0, 0), Verdict::Result::kUndecided);
    EXPECT_EQ(result_after(16, 2, 0), Verdict::Result::kUndecided);
    EXPECT_EQ(result_after(16, 0, 3), Verdict::Result::kUndecided);
}

TEST(Leaks, DoNotIncludeWhatAWeakMapHoldsAtTheExit) {
    Stream stream({}, {.collector = Collector::kG1, .interval_bytes = kMiB});
    const auto run_until = [&](uint64_t end_ns, uint64_t heap_bytes) {
        while (stream.now_ns < end_ns) {
            stream.now_ns -= kSecond - kSecond / 4;
            stream.sample();
        }
        force_gc(stream, stream.now_ns += 1, heap_bytes);
    };
    stream.now_ns = kSecond;
    force_gc(stream, kSecond, 2 * kMiB);
    run_until(5 * kSecond, 10 * kMiB + kMiB / 2);
    for (ObjectId id = 1; id <= 16; ++id) stream.add(Free{id});
    run_until(6 * kSecond + kSecond / 2, 10 * kMiB);
    force_gcs(stream, {10});
    stream.add(End{stream.now_ns, Ending::kExited});
    EXPECT_EQ(result_of(stream), Verdict::Result::kPass);
}

TEST(Leaks, HaveTheResolutionOfTheDaemonsSurvivors) {
    const auto interval_mib = [](uint64_t taken, std::optional<uint64_t> survivor_mib) {
        Stream stream({}, {.interval_bytes = kMiB, .by_daemon = true});
        const auto coarse = [&] { return stream.sample({.weight_bytes = 20 * kMiB, .live_weight_bytes = 20 * kMiB}); };
        const ObjectId first = coarse();
        for (int count = 1; count < 200; ++count) stream.add(Free{coarse()});
        stream.add(survivor_mib ? Event(Reweigh{first, *survivor_mib * kMiB}) : Free{first});
        stream.add(Quality{.walked_stacks = taken});
        stream.full_gc();
        const Report report = stream.report(View::kLeaks);
        const auto least_bytes = static_cast<double>(findings_of(report).least_bytes);
        EXPECT_NEAR(static_cast<double>(report.total.bytes.high), least_bytes / 12 * kIntervalsUnseen, 2 * kMiB);
        return rounded(least_bytes / 12 / kMiB);
    };
    EXPECT_EQ(interval_mib(4000, 1), 1);
    EXPECT_EQ(interval_mib(1000, 1), 4);  // sampling became coarser after that one
    EXPECT_EQ(interval_mib(4000, 8), 8);  // the table was thinned
    EXPECT_EQ(interval_mib(4000, {}), 20);
}

TEST(Leaks, IncludeAnArrayThatKeepsDoubling) {
    for (const uint64_t end_s : {70, 400}) {
        Stream stream;
        stream.heap_holds(kMiB);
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
        ASSERT_EQ(growth_of(report, report.rows.at(0)).doubt, end_s == 70 ? Doubt::kNone : Doubt::kStopped);
        if (end_s != 70) continue;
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
        leaks_of({[](double time, double chance) { return chance < time * time ? kNever : kUnborn; }, 6000}, 1);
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
    EXPECT_EQ(findings_of(stream.report(View::kLeaks)).findings.size(), 1);
}

TEST(Leaks, AreOneFindingForWhatTheirSitesShare) {
    const auto scope_of = [](const auto& stack_of, bool shares_class) {
        Stream stream;
        stream.heap_holds(kMiB);
        const StackId main = stream.stack({"app.Main.run"});
        for (uint32_t site = 0; site < 40; ++site) {
            const TextId type = shares_class ? 0 : stream.text("app.Type" + std::to_string(site));
            stream.sample({.type = type, .stack = stack_of(stream, main, site), .space = Space::kEden});
        }
        stream.full_gc();
        stream.full_gc();
        const std::vector<Finding> found = findings_of(stream.report(View::kLeaks)).findings;
        EXPECT_EQ(found.size(), 1);
        EXPECT_EQ(found.at(0).doubt, Doubt::kNone);
        EXPECT_EQ(found.at(0).sites, 40);
        return found.at(0).scope;
    };
    const auto own_method = [](Stream& stream, StackId /*main*/, uint32_t site) {
        return stream.stack({"app.Plugin" + std::to_string(site) + ".load"});
    };
    const auto called_by = [](Stream& stream, StackId caller, StackId callee) {
        stream.add(Stack{caller, stream.profile.names().stacks[callee].frame});
        return static_cast<StackId>(stream.profile.names().stacks.size() - 1);
    };
    const auto own_line = [](Stream& stream, StackId main, uint32_t site) {
        const Names& names = stream.profile.names();
        Frame frame = names.frames[names.stacks[main].frame];
        frame.line = 100 + site;
        stream.add(frame);
        stream.add(Stack{0, static_cast<FrameId>(names.frames.size() - 1)});
        return static_cast<StackId>(names.stacks.size() - 1);
    };
    EXPECT_EQ(scope_of([](Stream&, StackId main, uint32_t) { return main; }, false), Scope::kLine);
    EXPECT_EQ(scope_of(own_line, false), Scope::kMethod);
    EXPECT_EQ(scope_of([&](Stream& stream, StackId main,
                           uint32_t site) { return called_by(stream, main, own_method(stream, main, site)); },
                       false),
              Scope::kCaller);
    EXPECT_EQ(scope_of(own_method, true), Scope::kClass);
    EXPECT_EQ(scope_of(own_method, false), Scope::kTotal);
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

TEST(Leaks, OfACacheThatFillsBeforeToAreNone) {
    for (const uint64_t until_ns : {43 * kSecond, kForever}) {
        Stream stream({}, {.interval_bytes = kMiB}, {.to_ns = until_ns});
        stream.heap_holds(kMiB);
        stream.samples(40, stream.stack({"app.Cache.put"}));
        for (int gc = 0; gc < 60; ++gc) stream.full_gc();
        EXPECT_EQ(findings_of(stream.report(View::kLeaks)).findings.at(0).doubt,
                  until_ns == kForever ? Doubt::kStopped : Doubt::kNarrowed);
    }
}

TEST(Leaks, NeedASecondCollectionAndTheSizeOfTheHeap) {
    const auto doubt_after = [](int collections, uint64_t heap_bytes) {
        Stream stream;
        stream.heap_holds(heap_bytes);
        stream.samples(100, stream.stack({"app.Cache.put"}));
        for (; collections > 0; --collections) stream.full_gc();
        return findings_of(stream.report(View::kLeaks)).findings.at(0).doubt;
    };
    EXPECT_EQ(doubt_after(2, 10 * kMiB), Doubt::kNone);
    EXPECT_EQ(doubt_after(1, 10 * kMiB), Doubt::kUnreleased);
    EXPECT_EQ(doubt_after(2, 200 * kMiB), Doubt::kReplacing);
    EXPECT_EQ(doubt_after(2, 0), Doubt::kReplacing);
}

TEST(Leaks, DoNotIncludeASiteThatTakesTheEntriesOfAnother) {
    Stream stream;
    stream.heap_holds(kMiB);
    stream.samples(100, stream.stack({"app.Cache.load"}));
    stream.full_gc();
    const StackId refresh = stream.stack({"app.Cache.refresh"});
    for (ObjectId loaded = 1; loaded <= 100; ++loaded) {
        stream.samples(1, refresh);
        stream.add(Free{loaded});
        stream.full_gc();
    }
    EXPECT_EQ(findings_of(stream.report(View::kLeaks)).findings.at(0).doubt, Doubt::kReplacing);
}

TEST(Leaks, DoNotIncludeACacheWhoseEndIsNearOnlyInTime) {
    Stream stream;
    stream.heap_holds(kMiB);
    stream.samples(200, stream.stack({"app.Cache.put"}));
    stream.full_gc();
    for (int count = 0; count < 5; ++count) stream.sample({.weight_bytes = 50 * kMiB});
    stream.full_gc();
    EXPECT_EQ(findings_of(stream.report(View::kLeaks)).findings.at(0).doubt, Doubt::kStopped);
}

TEST(Leaks, AreNotRuledOutWhileTheHeapGrowsOrSamplesAreCoarse) {
    const Behaviour garbage{lives_for(0), 300};
    EXPECT_EQ(verdict_on(garbage, 1).result, Verdict::Result::kPass);
    EXPECT_EQ(verdict_on({.death = lives_for(0), .other_mib = {0, 40}}, 1).obstacle, Verdict::Obstacle::kHeapGrew);

    Stream stream({}, {.interval_bytes = kMiB / 2, .heap_max_bytes = 1024 * kMiB});
    for (int count = 0; count < 200; ++count)
        stream.add(Free{stream.sample({.weight_bytes = 17 * kMiB, .live_weight_bytes = 17 * kMiB})});
    stream.full_gc();
    EXPECT_EQ(decide(Rule::parse("no leaks"), stream.profile).obstacle, Verdict::Obstacle::kCoarse);
    EXPECT_EQ(stream.profile.history().effective_interval_bytes(), 17 * kMiB);
}

}  // namespace
}  // namespace heapsnoop::analysis
