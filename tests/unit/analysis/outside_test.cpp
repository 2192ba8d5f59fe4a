#include <gmock/gmock.h>

#include "analysis/check/verdict.h"
#include "analysis/outside/outside_growth.h"
#include "analysis/outside/outside_log.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::analysis {
namespace outside_test {

using events::Gauges;
using events::Resident;
using Kind = OutsideFinding::Kind;
using Result = Verdict::Result;
using Shape = std::function<void(Gauges&, uint64_t second)>;

Gauges quiet_jvm(uint64_t time_ns) {
    Gauges gauges{.time_ns = time_ns, .threads = 20, .rss_bytes = 400 * kMiB, .classes = 900, .class_loaders = 3};
    gauges.resident = {.time_ns = time_ns, .malloc_free_bytes = kMiB, .has_direct = true};
    gauges.resident.bytes.fill(10 * kMiB);
    return gauges;
}

/// A JVM whose heap holds only garbage, so that `no leaks` passes unless something outside it grows.
class Outside : public testing::Test {
protected:
    void run(const Shape& shape, uint64_t seconds = 200) {
        const auto read = [&](uint64_t second) {
            Gauges gauges = quiet_jvm(stream.now_ns);
            shape(gauges, second);
            stream.add(gauges);
        };
        for (uint64_t second = 0; second < seconds; ++second) {
            read(second);
            stream.add(events::Free{stream.sample()});
        }
        collects_all ? stream.full_gc() : stream.young_gc();
        stream.now_ns += 1'000'000;
        read(seconds);
    }

    std::vector<Kind> kinds() const {
        std::vector<Kind> found;
        for (const OutsideFinding& finding : OutsideGrowth(stream.profile).findings) found.push_back(finding.kind);
        return found;
    }
    OutsideFinding finding() const { return OutsideGrowth(stream.profile).findings.at(0); }
    Result result() const { return decide_on({}, stream.profile).result; }

    std::string origin() const {
        const events::Frame& frame = stream.profile.names().frames[finding().origin.value_or(Origin()).site];
        return stream.profile.names().texts[frame.type] + "." + stream.profile.names().texts[frame.method];
    }

    std::vector<events::ObjectId> witnesses(int count, const std::vector<std::string>& methods, events::Memory memory) {
        const events::StackId stack = stream.stack(methods);
        std::vector<events::ObjectId> ids;
        for (; count > 0; --count) {
            ids.push_back(++last_id);
            stream.add(events::Sample{last_id, 1, 64, kMiB, kMiB, 0, stack, 0, {}, false, 0, memory});
        }
        return ids;
    }

    Stream stream;
    bool collects_all = true;
    events::ObjectId last_id = 1'000'000;
};

void leak_threads(Gauges& gauges, uint64_t second) { gauges.threads += 2 * second; }
void leak_loaders(Gauges& gauges, uint64_t second) { gauges.class_loaders += second / 10; }

TEST_F(Outside, AHeapThatIsTouchedForTheFirstTimeIsNoGrowth) {
    run([](Gauges& gauges, uint64_t second) {
        gauges.resident.bytes[Resident::kHeap] += second * 20 * kMiB;
        gauges.resident.bytes[Resident::kMappedBuffers] += second * 20 * kMiB;
    });
    EXPECT_EQ(OutsideGrowth(stream.profile).bytes, 0);
    EXPECT_EQ(result(), Result::kPass);
}

TEST_F(Outside, WarmingUpKeepsItsPass) {
    run([](Gauges& gauges, uint64_t second) {
        const double warmth = 1 - std::exp(-static_cast<double>(second) / 50);
        const auto warm = [&](Resident::Part part, double mib) {
            gauges.resident.bytes[part] += rounded(warmth * mib * kMiB);
        };
        warm(Resident::kHeap, 2000);
        warm(Resident::kCollector, 60);
        warm(Resident::kCode, 40);
        warm(Resident::kMetaspace, 60);
        warm(Resident::kStacks, 30);
        warm(Resident::kMalloc, 120);
        gauges.threads += rounded(200 * warmth);
    });
    EXPECT_GT(OutsideGrowth(stream.profile).bytes, 300 * kMiB);
    EXPECT_THAT(kinds(), testing::IsEmpty());
    EXPECT_EQ(result(), Result::kPass);
}

TEST_F(Outside, SteadyGrowthOfMallocIsUndecided) {
    run([](Gauges& gauges, uint64_t second) { gauges.resident.bytes[Resident::kMalloc] += second * kMiB / 10; });
    EXPECT_THAT(kinds(), testing::ElementsAre(Kind::kMalloc));
    EXPECT_EQ(finding().bytes, 20 * kMiB);
    EXPECT_TRUE(finding().is_growing);
    EXPECT_EQ(result(), Result::kUndecided);
}

TEST_F(Outside, OneSmallStepIsNothing) {
    run([](Gauges& gauges, uint64_t second) {
        gauges.resident.bytes[Resident::kOther] += second > 180 ? 40 * kMiB : 0;
    });
    EXPECT_EQ(result(), Result::kPass);
}

TEST_F(Outside, MuchThatHasStoppedIsStillReported) {
    run([](Gauges& gauges, uint64_t second) {
        gauges.resident.bytes[Resident::kOther] += second > 20 ? 90 * kMiB : 0;
    });
    EXPECT_THAT(kinds(), testing::ElementsAre(Kind::kMappings));
    EXPECT_FALSE(finding().is_growing);
}

TEST_F(Outside, BuffersThatCollectionsFreeAreNoGrowth) {
    run([](Gauges& gauges, uint64_t second) {
        gauges.resident.direct_bytes = second % 34 * 10 * kMiB;
        gauges.resident.bytes[Resident::kMalloc] += gauges.resident.direct_bytes;
    });
    EXPECT_EQ(result(), Result::kPass);
}

TEST_F(Outside, DirectBuffersAreNamedAndCountedOnce) {
    run([](Gauges& gauges, uint64_t second) {
        gauges.resident.direct_bytes = second * kMiB;
        gauges.resident.bytes[Resident::kMalloc] += second * kMiB;
    });
    EXPECT_THAT(kinds(), testing::ElementsAre(Kind::kDirectBuffers));
    EXPECT_EQ(OutsideGrowth(stream.profile).bytes, 200 * kMiB);
}

TEST_F(Outside, FreeMemoryInArenasIsToldFromWhatIsInUseThoughSomeReadingsLackIt) {
    run([](Gauges& gauges, uint64_t second) {
        gauges.resident.malloc_free_bytes = second % 7 == 0 ? 0 : second * kMiB;
        gauges.resident.bytes[Resident::kMalloc] += second * kMiB;
    });
    EXPECT_THAT(kinds(), testing::ElementsAre(Kind::kMallocFree));
}

TEST_F(Outside, ALeakThatGoesToSwapStillGrows) {
    run([](Gauges& gauges, uint64_t second) { gauges.resident.swapped_bytes = second * kMiB; });
    EXPECT_EQ(result(), Result::kUndecided);
}

TEST_F(Outside, AnOlderRecordingKnowsOnlyItsThreads) {
    run([](Gauges& gauges, uint64_t second) {
        gauges = {.time_ns = gauges.time_ns, .threads = 20 + 2 * second, .rss_bytes = (1 + second) * 10 * kMiB};
    });
    EXPECT_EQ(OutsideGrowth(stream.profile).bytes, std::nullopt);
    EXPECT_THAT(kinds(), testing::ElementsAre(Kind::kThreads));
}

TEST_F(Outside, APoolThatFillsAndStaysIsNoLeak) {
    run([](Gauges& gauges, uint64_t second) { gauges.threads += 10 * std::min<uint64_t>(second, 120); });
    EXPECT_EQ(result(), Result::kPass);
}

TEST_F(Outside, APoolThatMayStillBeFillingIsASuspect) {
    run([](Gauges& gauges, uint64_t second) { gauges.threads += second; });
    EXPECT_THAT(kinds(), testing::ElementsAre(Kind::kThreads));
    EXPECT_EQ(result(), Result::kUndecided);
}

TEST_F(Outside, AThreadLeakFailsAndHasNoLineWithoutSamples) {
    run(leak_threads);
    EXPECT_EQ(result(), Result::kFail);
    EXPECT_EQ(finding().after - finding().before, 400);
    EXPECT_FALSE(finding().origin);
}

TEST_F(Outside, TheLineIsThatOfTheThreadsThatHaveNotEnded) {
    using enum events::Memory;
    const std::string start = "java.lang.Thread.start", start0 = "java.lang.Thread.start0";
    for (const auto id : witnesses(50, {"app.Brief.run", start, start0}, kMmap)) stream.add(events::OffHeapFree{id, 2});
    witnesses(40, {"app.Other.run", start, start0}, kMalloc);
    witnesses(5, {"app.Main.main", "app.Mailer.send", "java.util.concurrent.Pool.addWorker", start, start0}, kMmap);
    run(leak_threads);
    EXPECT_EQ(origin(), "app.Mailer.send");
}

TEST_F(Outside, InTheHeapAThreadsConstructorTellsPastItsFactory) {
    using enum events::Memory;
    const std::string constructor = "java.lang.Thread.<init>";
    witnesses(9, {"app.Tasks.fork", "java.lang.VirtualThread.<init>", constructor}, kJavaHeap);
    witnesses(2, {"app.Mailer.send", "app.Named.newThread", "app.NamedThread.<init>", constructor, "java.lang.X.y"},
              kJavaHeap);
    run(leak_threads);
    EXPECT_EQ(origin(), "app.Mailer.send");
}

TEST_F(Outside, LoadersThatOutliveAFullCollectionLeakAndAreMadeByTheCallerOfTheirConstructor) {
    witnesses(3, {"app.Host.deploy", "app.PluginLoader.<init>", "java.lang.ClassLoader.<init>"}, {});
    witnesses(30, {"app.Host.call", "java.lang.ClassLoader.defineClass"}, events::Memory::kMalloc);
    run(leak_loaders);
    EXPECT_EQ(result(), Result::kFail);
    EXPECT_EQ(origin(), "app.Host.deploy");
}

TEST_F(Outside, WithoutConstructorsTheLineThatLoadsTheirClassesIsGiven) {
    witnesses(30,
              {"app.Host.call", "java.lang.ClassLoader.loadClass", "app.Plugins.findClass",
               "java.lang.ClassLoader.defineClass", "java.lang.ClassLoader.defineClass1"},
              events::Memory::kMalloc);
    run(leak_loaders);
    EXPECT_EQ(origin(), "app.Host.call");
    EXPECT_TRUE(finding().origin.value_or(Origin()).only_loads);
}

TEST_F(Outside, LoadersThatNoCollectionHasExaminedAreASuspect) {
    collects_all = false;
    run(leak_loaders);
    EXPECT_TRUE(finding().awaits_collection);
    EXPECT_EQ(result(), Result::kUndecided);
}

TEST_F(Outside, OnlyTheFinalCountFollowsACollectionWithALaterTime) {
    collects_all = false;
    run(leak_loaders);
    const uint64_t counted_ns = stream.now_ns;
    stream.add(events::Collection{events::CollectionKind::kFull, 0, counted_ns, 9'000'000, counted_ns, counted_ns});
    EXPECT_FALSE(finding().is_leak);
    stream.add(events::End{counted_ns});
    EXPECT_TRUE(finding().is_leak);
}

TEST_F(Outside, LoadersThatTheLastCollectionFreesAreNothing) {
    run([](Gauges& gauges, uint64_t second) { gauges.class_loaders += second == 200 ? 1 : 10 * second; });
    EXPECT_EQ(result(), Result::kPass);
}

TEST(OutsideLog, KeepsFewReadingsOfItsRangeEvenlyWithBothEnds) {
    OutsideLog log(100 * kSecond, 90'000 * kSecond);
    for (uint64_t second = 0; second < 100'000; ++second) log.accept(quiet_jvm(second * kSecond));
    const std::vector<Gauges>& readings = log.readings();
    ASSERT_LE(readings.size(), OutsideLog::kMaxReadings);
    EXPECT_EQ(readings.front().time_ns, 100 * kSecond);
    EXPECT_EQ(readings.back().time_ns, 90'000 * kSecond);
    for (size_t index = 1; index < readings.size(); ++index)
        EXPECT_LT(readings[index].time_ns - readings[index - 1].time_ns, 90'000 * kSecond / 40);
}

}  // namespace outside_test
}  // namespace heapsnoop::analysis
