#include "render/notes/notes.h"

#include <gmock/gmock.h>

#include <csignal>

#include "render/notes/ending.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::render {
namespace {

using namespace analysis;
using namespace events;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string_view> kinds(const Stream& stream, View view = View::kLive) {
    std::vector<std::string_view> result;
    for (const Note& note : notes_for(stream.report(view))) result.push_back(note.kind);
    return result;
}

/// The notes that these events add to a recording that has none.
std::vector<std::string_view> kinds_after(const std::vector<Event>& events) {
    Stream stream;
    stream.add(Gauges{0, 0, 10 * kMiB, 200 * kMiB, 20 * kMiB, 20, 300 * kMiB, 400 * kMiB, 1000 * kMiB, 2});
    stream.samples(100);
    stream.full_gc();
    for (const Event& event : events) stream.add(event);
    return kinds(stream);
}

TEST(Notes, ExplainAnEmptyLiveView) {
    const std::pair<Start, const char*> cases[] = {
        {{.collector = Collector::kG1}, "No GC has run"},
        {{.collector = Collector::kEpsilon}, "Epsilon"},
        {{.liveness = Liveness::kOffByRequest}, "--no-live"},
        {{.liveness = Liveness::kOffForCollector}, "--live --gc"},
    };
    for (const auto& [start, words] : cases) {
        Stream stream({}, start);
        stream.samples(100);
        EXPECT_THAT(notes_for(stream.report()).at(0).text, HasSubstr(words));
        EXPECT_THAT(kinds(stream, View::kAlloc), IsEmpty());
    }
}

TEST(Notes, DoNotAskForAGcThatOnlyToCutsOff) {
    Stream stream({}, {.interval_bytes = kMiB}, {.to_ns = 80 * kSecond});
    const auto force_gc = [&] {
        const uint64_t time_ns = stream.now_ns += kSecond / 10;
        stream.add(Collection{CollectionKind::kFull, 0, time_ns, 0, time_ns, time_ns, true});
    };
    force_gc();
    stream.samples(100);
    force_gc();
    stream.heap_holds(kMiB);
    std::string text;
    for (const Note& note : notes_for(stream.report(View::kLeaks))) text += note.text;
    EXPECT_THAT(text, testing::AllOf(HasSubstr("leave out --to"), testing::Not(HasSubstr("record"))));
}

TEST(Notes, AppearOnlyWithTheirCause) {
    EXPECT_THAT(kinds_after({}), IsEmpty());
    EXPECT_THAT(kinds_after({Gauges{0, 110 * kMiB, 0, 0, 30 * kMiB, 40, 500 * kMiB, 600 * kMiB, 0, 2}}), IsEmpty());
    const auto with_malloc = [](uint64_t mib) {
        Gauges gauges{.time_ns = mib, .rss_bytes = (100 + mib) * kMiB, .resident = {.time_ns = mib}};
        gauges.resident.bytes[Resident::kHeap] = 100 * kMiB;
        gauges.resident.bytes[Resident::kMalloc] = mib * kMiB;
        return gauges;
    };
    EXPECT_THAT(kinds_after({with_malloc(20), with_malloc(600)}), ElementsAre("outside_heap"));
    EXPECT_THAT(kinds_after({Gauges{.metaspace_bytes = 90 * kMiB}}), ElementsAre("metaspace"));
    EXPECT_THAT(kinds_after({Gauges{.threads = 500}}), ElementsAre("threads"));
    EXPECT_THAT(kinds_after({Gauges{.cgroup_used_bytes = 990 * kMiB}}), ElementsAre("cgroup"));
    EXPECT_THAT(kinds_after({Gauges{.cgroup_oom_kills = 3}}), ElementsAre("cgroup"));
    EXPECT_THAT(kinds_after({Gauges{.allocated_bytes = 200 * kMiB}}), ElementsAre("unseen"));
    EXPECT_THAT(kinds_after({Gauges{.allocated_bytes = 50 * kMiB}}), ElementsAre("counter_gap"));
    EXPECT_THAT(kinds_after({Gauges{.allocated_bytes = 200 * kMiB}, Quality{.lost_bytes = 99 * kMiB}}),
                ElementsAre("lost"));
    EXPECT_THAT(kinds_after({Quality{.lost_live_bytes = 1}}), ElementsAre("lost"));
    EXPECT_THAT(kinds_after({Quality{.thinned_samples = 1}}), ElementsAre("thinned"));
    EXPECT_THAT(kinds_after({Reweigh{1, 0}}), ElementsAre("thinned"));
    EXPECT_THAT(kinds_after({Quality{.failed_stacks = 1, .verified_stacks = 5}}),
                ElementsAre("failed_stacks", "verified_stacks"));
    EXPECT_THAT(kinds_after({Reweigh{1, 50 * kMiB}, Move{1, Space::kOld}}), ElementsAre("unchecked"));
}

TEST(Notes, CallFewSamplesThinUnlessTheyAreExact) {
    Stream small_objects;
    small_objects.samples(3);
    EXPECT_THAT(kinds(small_objects, View::kAlloc), ElementsAre("thin"));
    Stream large_object;
    large_object.sample({.size_bytes = 64 * kMiB, .weight_bytes = 64 * kMiB});
    EXPECT_THAT(kinds(large_object, View::kAlloc), IsEmpty());
}

TEST(Notes, AdviseAnIntervalThatIsFinerThanTheOneAskedFor) {
    Stream stream({}, {.interval_bytes = kMiB / 2, .by_daemon = true});
    for (int sample = 0; sample < 20; sample++) stream.sample({.weight_bytes = 17 * kMiB});
    EXPECT_THAT(notes_for(stream.report(View::kAlloc)).at(0).text, testing::HasSubstr("-i 256k"));
}

TEST(Notes, AdviseNoFinerIntervalForWhatWentUnseen) {
    Stream stream;
    stream.add(Gauges{.allocated_bytes = 17 * kMiB});
    const Report report = stream.report(View::kAlloc);
    EXPECT_THAT(kinds(stream, View::kAlloc), ElementsAre("unseen"));
    EXPECT_THAT(notes_for(report).at(0).text, HasSubstr("past the next GC"));
    EXPECT_GE(report.total.bytes.high, 17 * kMiB);
}

TEST(Notes, PointOutAnAppThatMatchesNothing) {
    Stream stream({By::kSite, {"com.shop"}});
    stream.samples(100, stream.stack({"com.other.A.b"}));
    EXPECT_THAT(kinds(stream, View::kAlloc), ElementsAre("app_unmatched"));
}

TEST(Ending, TellsDeathsApart) {
    const std::tuple<End, const char*, const char*> cases[] = {
        {{0, Ending::kExited, 3}, "exited", "status 3"},
        {{0, Ending::kSignalled, SIGKILL}, "signalled", "SIGKILL"},
        {{0, Ending::kSignalled, SIGABRT}, "crashed", "hs_err"},
        {{0, Ending::kKilledForMemory}, "killed_for_memory", "killed for memory"},
        {{0, Ending::kOutOfMemoryExit}, "out_of_memory_exit", "ExitOnOutOfMemoryError"},
        {{0, Ending::kGone}, "gone", "unknown"},
    };
    for (const auto& [end, kind, words] : cases) {
        Stream stream;
        stream.add(end);
        const EndingText ending = describe_ending(stream.report());
        EXPECT_EQ(ending.kind, kind);
        EXPECT_THAT(ending.text, HasSubstr(words));
        EXPECT_FALSE(ending.is_routine);
    }
}

TEST(Ending, ShowsACutAndAnOutOfMemoryError) {
    Stream stream;
    stream.add(OutOfMemory{2 * kSecond, stream.text("Java heap space")});
    const EndingText ending = describe_ending(stream.report());
    EXPECT_EQ(ending.kind, "cut_short");
    EXPECT_THAT(ending.text, HasSubstr("OutOfMemoryError (Java heap space) was thrown at 2 s."));
}

}  // namespace
}  // namespace heapsnoop::render
