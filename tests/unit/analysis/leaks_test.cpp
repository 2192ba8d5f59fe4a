#include "analysis/views/leaks.h"

#include <gtest/gtest.h>

#include "analysis/check/verdict.h"
#include "stream.h"

namespace heapsnoop::analysis {
namespace {

using namespace events;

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

TEST(HeapLevels, GrowFromTheLastRepeatOfAnInterimCollection) {
    HeapLevels levels;
    for (const auto& [second, mib] : {std::pair{1, 50}, {60, 200}, {61, 120}, {62, 70}, {63, 72}, {90, 80}}) {
        const uint64_t time_ns = second * kSecond;
        levels.add({CollectionKind::kCycle, 0, time_ns, 0, time_ns, time_ns, true, mib * kMiB}, 0);
    }
    EXPECT_EQ(levels.growth_since(60 * kSecond), 10 * kMiB);
    EXPECT_EQ(levels.growth_since(kSecond), 30 * kMiB);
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

TEST(Leaks, IncludeAnArrayThatFillsUntilTheEnd) {
    // It has grown by 1 MiB/s, and was replaced at 64 s of `end_s`.
    const auto doubt_with = [](const std::vector<std::pair<uint64_t, uint64_t>>& seconds_and_mib,
                               uint64_t end_s = 120) {
        Stream stream;
        stream.heap_holds(kMiB);
        ObjectId id = 0;
        for (uint64_t second = 1; second <= 64; second *= 2) {
            stream.now_ns = (second - 1) * kSecond;
            const uint64_t bytes = 2 * second * kMiB;
            id = stream.sample({.size_bytes = bytes, .weight_bytes = bytes, .live_weight_bytes = bytes});
            stream.add(Free{id - 1});
            stream.full_gc();
        }
        stream.now_ns = (end_s - 1) * kSecond;
        stream.full_gc();
        for (const auto& [second, mib] : seconds_and_mib) stream.add(ArrayFill{id, second * kSecond, mib * kMiB});
        return findings_of(stream.report(View::kLeaks)).findings.at(0).doubt;
    };
    EXPECT_EQ(doubt_with({{80, 80}, {120, 120}}), Doubt::kNone);
    EXPECT_EQ(doubt_with({}), Doubt::kResized);
    EXPECT_EQ(doubt_with({{80, 80}, {120, 95}}), Doubt::kResized);
    EXPECT_EQ(doubt_with({{80, 128}, {120, 128}}), Doubt::kResized);  // a hash table
    EXPECT_EQ(doubt_with({{120, 120}}), Doubt::kResized);             // it may have filled at once
    EXPECT_EQ(doubt_with({{90, 128}}, 90), Doubt::kResized);          // a hash table, resized after the interim
    EXPECT_EQ(doubt_with({{75, 75}, {100, 100}}), Doubt::kResized);
    EXPECT_EQ(doubt_with({{80, 5}, {120, 45}}), Doubt::kResized);  // emptied, and being filled again
}

TEST(Leaks, OfManyArraysThatKeepDoublingGrowAtTheSumOfTheirRates) {
    constexpr uint64_t kArrays = 10, kFixedBytes = 64 * kMiB;
    Stream stream;
    stream.heap_holds(kMiB);
    stream.sample({.size_bytes = kFixedBytes, .weight_bytes = kFixedBytes, .live_weight_bytes = kFixedBytes});
    for (uint64_t second = 1; second <= 64; second *= 2) {
        const uint64_t bytes = 2 * second * kMiB;
        for (uint64_t array = 0; array < kArrays; ++array) {
            stream.now_ns = (second - 1) * kSecond;
            const ObjectId id = stream.sample({.size_bytes = bytes, .weight_bytes = bytes, .live_weight_bytes = bytes});
            if (second > 1) stream.add(Free{id - kArrays});
        }
        stream.full_gc();
    }
    stream.now_ns = 70 * kSecond;
    stream.full_gc();
    const Report report = stream.report(View::kLeaks);
    EXPECT_NEAR(growth_of(report, report.rows.at(0)).bytes_per_s.estimate, kArrays * kMiB, 0.1 * kMiB);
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

TEST(Leaks, AreNotRuledOutWhileSamplesAreCoarse) {
    Stream stream({}, {.interval_bytes = kMiB / 2, .heap_max_bytes = 1024 * kMiB});
    for (int count = 0; count < 200; ++count)
        stream.add(Free{stream.sample({.weight_bytes = 17 * kMiB, .live_weight_bytes = 17 * kMiB})});
    stream.full_gc();
    EXPECT_EQ(decide(Rule::parse("no leaks"), stream.profile).obstacle, Verdict::Obstacle::kCoarse);
    EXPECT_EQ(stream.profile.history().effective_interval_bytes(), 17 * kMiB);
}

}  // namespace
}  // namespace heapsnoop::analysis
