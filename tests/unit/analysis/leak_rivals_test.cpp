// Verdicts where several things change the heap at once.
#include <gtest/gtest.h>

#include <functional>

#include "analysis/check/verdict.h"
#include "analysis/views/leaks.h"
#include "stream.h"

namespace heapsnoop::analysis {
namespace {

/// A run of 90 s with --gc. In each second each site allocates one object.
class Scene {
public:
    static constexpr int kEnd = 90, kNever = 1000;

    explicit Scene(events::Collector collector = events::Collector::kG1)
        : stream({}, {.collector = collector, .interval_bytes = kMiB}) {}

    /// Its size, and the second in which it dies. A size of 0 is no object.
    using Allocation = std::pair<uint64_t, int>;

    void add(const std::string& method, std::function<Allocation(int)> allocate, uint32_t line = 1) {
        sites_.push_back({stream.stack({method}, line), std::move(allocate)});
    }

    /// On the line that was added last.
    void add_class(const std::string& name, std::function<Allocation(int)> allocate) {
        sites_.push_back({sites_.back().stack, std::move(allocate), stream.text(name)});
    }

    /// For the site that was added last.
    void sample_finely(uint64_t interval_bytes) { sites_.back().interval_bytes = interval_bytes; }

    void add_cache(int lifetime_s) {
        add("app.Cache.put", [=](int second) { return Allocation(1024, second + lifetime_s); });
    }

    Verdict verdict() {
        collect(0);
        for (int second = 1; second <= kEnd; ++second) {
            for (int count = 0; count < 3; ++count) born(second, {.weight_bytes = kMiB});
            for (const Site& site : sites_) {
                const auto [size_bytes, death_s] = site.allocate(second);
                if (size_bytes == 0) continue;
                const uint64_t bytes = std::max(size_bytes, site.interval_bytes);
                const events::Sample sample{.size_bytes = size_bytes,
                                            .weight_bytes = bytes,
                                            .live_weight_bytes = bytes,
                                            .type = site.type,
                                            .stack = site.stack,
                                            .space = events::Space::kEden};
                alive_.emplace_back(born(second, sample), death_s);
            }
            if (second == kEnd / 3 * 2 || second == kEnd) collect(second);
        }
        collect(kEnd);
        return decide(Rule::parse("no leaks"), stream.profile);
    }

    Stream stream;

private:
    struct Site {
        events::StackId stack;
        std::function<Allocation(int)> allocate;
        events::TextId type = 0;
        uint64_t interval_bytes = kMiB;
    };

    events::ObjectId born(int second, const events::Sample& sample) {
        stream.now_ns = (second - 1) * kSecond;
        return stream.sample(sample);
    }

    void collect(int second) {
        std::erase_if(alive_, [&](const auto& object) {
            if (object.second <= second) stream.add(events::Free{object.first});
            return object.second <= second;
        });
        uint64_t heap_bytes = 100 * kMiB;
        for (const Site& site : sites_) {
            for (int born_s = -kNever; born_s <= second; ++born_s) {
                const auto [size_bytes, death_s] = site.allocate(born_s);
                if (size_bytes != 0 && death_s > second) heap_bytes += std::max(size_bytes, site.interval_bytes);
            }
        }
        const uint64_t time_ns = stream.now_ns += kSecond / 10;
        stream.add(
            events::Collection{events::CollectionKind::kFull, 0, time_ns, 0, time_ns, time_ns, true, heap_bytes});
    }

    std::vector<Site> sites_;
    std::vector<std::pair<events::ObjectId, int>> alive_;
};

auto keeps(int from_s, int to_s) {
    return [=](int second) { return Scene::Allocation(second >= from_s && second <= to_s ? 1024 : 0, Scene::kNever); };
}

TEST(LeakRivals, AJobThatKeepsALittleOnEachOfItsLinesDoesNotPass) {
    Scene scene;
    for (uint32_t line = 1; line <= 6; ++line) scene.add("app.Order.read", keeps(10, 23), line);
    const Verdict verdict = scene.verdict();
    EXPECT_EQ(verdict.result, Verdict::Result::kUndecided);
    EXPECT_EQ(verdict.leaks.findings.at(0).doubt, Doubt::kStopped);
    EXPECT_EQ(verdict.leaks.findings.at(0).sites, 6);
}

TEST(LeakRivals, TheSparseClassOfAJobThatIsDoneIsNoLeak) {
    Scene scene;
    scene.add("app.Cache.load", keeps(1, 80));
    scene.add_class("app.Entry", [](int second) { return keeps(1, 80)(second % 5 == 0 && second != 40 ? second : 0); });
    const Verdict verdict = scene.verdict();
    EXPECT_EQ(std::ranges::count(verdict.leaks.findings, Doubt::kStopped, &Finding::doubt), 2);
    EXPECT_EQ(verdict.result, Verdict::Result::kUndecided);
}

TEST(LeakRivals, AClassOfVeryFewSamplesStopsWithItsLine) {
    Scene scene;
    scene.add("app.Cache.load", keeps(1, 60));
    scene.add_class("app.Entry", [](int second) { return keeps(1, 60)(second % 20 < 2 ? second : 0); });
    const Verdict verdict = scene.verdict();
    EXPECT_EQ(std::ranges::count(verdict.leaks.findings, Doubt::kStopped, &Finding::doubt), 2);
}

TEST(LeakRivals, LinesThatEachGrowByLessThanTheHeapsNoiseAreOneLeak) {
    Scene scene(events::Collector::kShenandoah);
    for (uint32_t line = 1; line <= 20; ++line) {
        scene.add("app.Order.read", keeps(1, Scene::kEnd), line);
        scene.sample_finely(64 << 10);
    }
    const Verdict verdict = scene.verdict();
    EXPECT_EQ(verdict.result, Verdict::Result::kFail);
    ASSERT_EQ(verdict.leaks.findings.size(), 1);
    EXPECT_EQ(verdict.leaks.findings[0].sites, 20);
}

TEST(LeakRivals, ASmallSiteIsASuspectUnlessAFullCacheDwarfsIt) {
    for (const bool has_cache : {false, true}) {
        Scene scene;
        if (has_cache) scene.add_cache(200);
        scene.add("app.Cache.link", [](int second) { return Scene::Allocation(64, second + 200); });
        scene.sample_finely(32 << 10);
        EXPECT_EQ(scene.verdict().result, has_cache ? Verdict::Result::kPass : Verdict::Result::kUndecided);
    }
}

TEST(LeakRivals, ABufferThatWasMadeOnceDoesNotProveACacheALeak) {
    for (const bool is_one_site : {false, true}) {
        Scene scene;
        const Scene::Allocation buffer(15 * kMiB, Scene::kNever);
        scene.add("app.Cache.put", [=](int second) {
            return is_one_site && second == 5 ? buffer : Scene::Allocation(64, second + 200);
        });
        scene.sample_finely(32 << 10);
        scene.add("app.Export.run",
                  [=](int second) { return !is_one_site && second == 5 ? buffer : Scene::Allocation(); });
        EXPECT_NE(scene.verdict().result, Verdict::Result::kFail) << is_one_site;
    }
}

TEST(LeakRivals, ManySmallSitesAreNotDroppedBesideACache) {
    Scene scene(events::Collector::kShenandoah);
    scene.add_cache(200);
    for (uint32_t line = 1; line <= 12; ++line) {
        scene.add("app.Order.read", keeps(1, Scene::kEnd), line);
        scene.sample_finely(24 << 10);
    }
    const LeakFindings found = scene.verdict().leaks;
    EXPECT_GE(found.rows.size(), 12);
}

TEST(LeakRivals, ACacheThatStandsOutDoesNotJoinASpreadLeak) {
    Scene scene;
    scene.add_cache(200);
    scene.sample_finely(96 << 10);
    for (uint32_t line = 1; line <= 12; ++line) {
        scene.add("app.Order" + std::to_string(line) + ".read", keeps(1, Scene::kEnd));
        scene.sample_finely(48 << 10);
    }
    const Verdict verdict = scene.verdict();
    EXPECT_EQ(verdict.result, Verdict::Result::kFail);
    EXPECT_EQ(verdict.leaks.findings.at(0).sites, 12);
}

TEST(LeakRivals, TheInterimCollectionIsTheForcedOne) {
    Rounds rounds;
    for (const uint64_t second : {0, 59, 60, 90}) {
        const uint64_t time_ns = second * kSecond;
        rounds.add({events::CollectionKind::kCycle, 0, time_ns, 0, time_ns, time_ns, second != 60});
    }
    EXPECT_EQ(rounds.interim(0, 90 * kSecond).value_or(events::Collection{}).start_ns, 59 * kSecond);
}

TEST(LeakRivals, AClassThatOutlastsItsLineIsStillALeak) {
    Scene scene;
    scene.add("app.Cache.load", keeps(1, 60));
    scene.add_class("app.Entry", [](int second) { return keeps(1, Scene::kEnd)(second % 2 == 0 ? second : 0); });
    const Verdict verdict = scene.verdict();
    EXPECT_EQ(std::ranges::count(verdict.leaks.findings, Doubt::kStopped, &Finding::doubt), 1);
}

TEST(LeakRivals, ARowOfOneExactSampleHasNoExactRate) {
    Scene scene;
    scene.add("app.Log.add", keeps(1, Scene::kEnd));
    scene.add_class("Object[]",
                    [](int second) { return Scene::Allocation(second == 50 ? 8 * kMiB : 0, Scene::kNever); });
    const Verdict verdict = scene.verdict();
    ASSERT_EQ(verdict.leaks.rows.size(), 2);
    EXPECT_LT(verdict.leaks.rows[1].bytes_per_s.low, verdict.leaks.rows[1].bytes_per_s.estimate);
}

TEST(LeakRivals, AWarmCacheIsNotBlamedForWhatABatchHolds) {
    Scene scene;
    scene.add_cache(200);
    for (uint32_t line = 1; line <= 3; ++line) {
        scene.add(
            "app.Batch.add", [](int second) { return Scene::Allocation(second > 0 ? 1024 : 0, second / 31 * 31 + 31); },
            line);
    }
    EXPECT_EQ(scene.verdict().result, Verdict::Result::kUndecided);
}

TEST(LeakRivals, AFullCacheDoesNotHideALeak) {
    Scene scene;
    for (int copy = 0; copy < 3; ++copy) scene.add_cache(30);
    scene.add("app.Log.add", keeps(1, Scene::kEnd));
    EXPECT_EQ(scene.verdict().result, Verdict::Result::kFail);
}

TEST(LeakRivals, AnArrayThatIsCopiedForEachAdditionIsTheLeakAndTheCacheIsNot) {
    Scene scene;
    scene.add_cache(200);
    scene.add("app.Ids.add",
              [](int second) { return Scene::Allocation((200 + std::max(second, 0)) * kMiB, second + 1); });
    const Verdict verdict = scene.verdict();
    ASSERT_EQ(verdict.result, Verdict::Result::kFail);
    EXPECT_EQ(verdict.leaks.findings[0].bytes_per_s.estimate, kMiB);
    EXPECT_EQ(std::ranges::count(verdict.leaks.findings, Doubt::kNone, &Finding::doubt), 1);
}

TEST(LeakRivals, ArraysOfRandomSizesAreNoLeak) {
    Scene scene;
    scene.add("app.Reply.read", [](int second) {
        return Scene::Allocation(((second + Scene::kNever) * 37 % 50 + 1) * kMiB / 4, second + 1);
    });
    EXPECT_NE(scene.verdict().result, Verdict::Result::kFail);
}

TEST(LeakRivals, AWindowOfEverLargerArraysIsNoLeak) {
    Scene scene;
    scene.add("app.Session.open",
              [](int second) { return Scene::Allocation((100 + std::max(second, 0)) * kMiB / 8, second + 9); });
    EXPECT_NE(scene.verdict().result, Verdict::Result::kFail);
}

TEST(LeakRivals, SurvivorsThatWerePromotedAfterTheLastMarkingDoNotPutALeakInDoubt) {
    Stream stream;
    stream.heap_holds(kMiB);
    stream.samples(100, stream.stack({"app.Log.add"}));
    stream.full_gc();
    stream.full_gc();
    stream.add(events::Move{10, events::Space::kOld});
    stream.young_gc();
    EXPECT_EQ(findings_of(stream.report(View::kLeaks)).findings.at(0).doubt, Doubt::kNone);
}

TEST(LeakRivals, OnGenerationalZgcOnlyOldObjectsHaveHadTheirReferencesCleared) {
    const auto doubt_with = [](events::Space space) {
        Stream stream({}, {.collector = events::Collector::kGenerationalZ, .interval_bytes = kMiB});
        stream.heap_holds(kMiB);
        stream.samples(100, stream.stack({"app.WeakCache.put"}));
        for (events::ObjectId id = 1; id <= 100; ++id) stream.add(events::Move{id, space});
        stream.young_gc();
        stream.full_gc();
        stream.full_gc();
        return findings_of(stream.report(View::kLeaks)).findings.at(0).doubt;
    };
    EXPECT_EQ(doubt_with(events::Space::kSurvivor), Doubt::kUnreleased);
    EXPECT_EQ(doubt_with(events::Space::kOld), Doubt::kNone);
}

TEST(LeakRivals, ANameThatMatchesNothingDoesNotPass) {
    for (const char* name : {"app", "typo"}) {
        const Rule rule = Rule::parse(std::string("no leaks in package ") + name);
        Stream stream({}, {.interval_bytes = kMiB}, {.require = rule.subjects});
        const events::StackId stack = stream.stack({"app.Work.run"});
        for (int count = 0; count < 200; ++count) stream.add(events::Free{stream.sample({.stack = stack})});
        stream.full_gc();
        EXPECT_EQ(decide(rule, stream.profile).obstacle,
                  name[0] == 'a' ? Verdict::Obstacle::kNone : Verdict::Obstacle::kNoSamples);
    }
}

}  // namespace
}  // namespace heapsnoop::analysis
