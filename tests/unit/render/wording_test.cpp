// What the text says must fit the recording, and need no manual.
#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "render/formats.h"
#include "render/memory/growth_text.h"
#include "render/notes/advice.h"
#include "render/notes/limits.h"
#include "render/retention/retention.h"
#include "render/text/verdicts.h"
#include "render/words.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::render {
namespace {

using namespace analysis;
using namespace events;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string unwrapped(const std::string& text) { return boost::replace_all_copy(text, "\n           ", " "); }

std::string prose(const Stream& stream, View view = View::kLive) {
    std::string text;
    write_text(stream.report(view), 10, [&](std::string_view piece) { text += piece; });
    return unwrapped(text);
}

std::string checked(const Stream& stream, const char* text) {
    const Rule rule = Rule::parse(text);
    return describe_verdict(rule, decide(rule, stream.profile), stream.profile);
}

TEST(Wording, AHeapThatWasJustCollectedIsNotSaidToHoldGarbage) {
    Stream stream;
    stream.heap_holds(90 * kMiB);
    stream.samples(40);
    const uint64_t now_ns = stream.now_ns += kSecond;
    stream.add(Collection{CollectionKind::kFull, 0, now_ns, 1000, now_ns, now_ns, true, 60 * kMiB});
    stream.heap_holds(61 * kMiB);
    EXPECT_THAT(prose(stream), AllOf(HasSubstr("The forced collection at 41 s left 60.0 MiB."),
                                     HasSubstr("All of it is confirmed alive."), Not(HasSubstr("Both include"))));
    stream.samples(5);
    EXPECT_THAT(prose(stream), HasSubstr("Both include"));
}

TEST(Wording, ASuspectIsExplainedOnceAndWithoutIdentifiers) {
    Stream stream({}, {.collector = Collector::kG1, .interval_bytes = kMiB});
    const StackId stack = stream.stack({"app.Cache.put"});
    for (int count = 0; count < 40; ++count)
        stream.add(Move{stream.sample({.stack = stack, .space = Space::kEden}), Space::kOld});
    stream.young_gc();
    const std::string text = prose(stream, View::kLeaks);
    EXPECT_THAT(text,
                AllOf(HasSubstr("began at"), HasSubstr("suspect: may be garbage"), Not(HasSubstr("unconfirmed"))));
    EXPECT_NE(text.find("Not proved"), std::string::npos);
    EXPECT_EQ(text.find("record with --gc"), text.rfind("record with --gc"));
    for (const auto& [word, doubt] : kDoubts) {
        EXPECT_THAT(std::string(doubt_label(doubt)), testing::MatchesRegex("[A-Za-z]+( [A-Za-z]+)+")) << word;
        EXPECT_LE(doubt_label(doubt).size(), 15) << word;
    }
    EXPECT_THAT(checked(stream, "live bytes < 1MiB"), HasSubstr("The upper bound adds what may be garbage"));

    EXPECT_THAT(text, HasSubstr("While the JVM runs"));
    stream.add(End{stream.now_ns, Ending::kExited});
    EXPECT_THAT(prose(stream, View::kLeaks), Not(HasSubstr("While the JVM runs")));
}

TEST(Wording, NoLongerRecordingIsAdvisedForAProgramThatEnded) {
    Stream stream;
    stream.samples(10);
    EXPECT_THAT(prose(stream, View::kAlloc), HasSubstr("Record for longer"));
    stream.add(End{stream.now_ns, Ending::kExited});
    for (const View& view : {View::kAlloc, View::kLive}) EXPECT_THAT(prose(stream, view), Not(HasSubstr("for longer")));
}

TEST(Wording, AFilterThatMatchesNothingIsNamedAndNotBlamedOnSampling) {
    Stream stream({}, {.interval_bytes = kMiB}, {.include = {Pattern::parse("class:Shop")}});
    stream.samples(10);
    EXPECT_THAT(prose(stream, View::kAlloc),
                AllOf(HasSubstr("--include class:Shop"), Not(HasSubstr("evidence is thin"))));
}

TEST(Wording, TheRemedyForNoLiveIsToLeaveItOut) {
    const Stream stream({}, {.liveness = Liveness::kOffByRequest});
    EXPECT_THAT(checked(stream, "no leaks"), HasSubstr("without --no-live"));
}

TEST(Wording, ThePartsOfMemoryChangeOverTheSameTimeAsTheirTotal) {
    Stream stream({}, {.interval_bytes = kMiB}, {.from_ns = kSecond});
    for (const auto& [second, measured, heap_mib] : {std::tuple(2, 1, 100), {3, 3, 250}, {4, 4, 300}}) {
        Gauges gauges{.time_ns = second * kSecond,
                      .rss_bytes = (100 + 50 * second) * kMiB,
                      .resident = {.time_ns = measured * kSecond}};
        gauges.resident.bytes[Resident::kHeap] = heap_mib * kMiB;
        stream.add(gauges);
    }
    EXPECT_THAT(unwrapped(resident_paragraph(stream.profile)),
                AllOf(HasSubstr("300 MiB (+50.0 MiB) resident at the end: Java heap 300 MiB (+50.0 MiB)"),
                      HasSubstr("since 3 s")));
}

TEST(Wording, TheCollectorsFillerIsExplained) {
    RetentionReport report{RetentionReport::Subject::kHistogram};
    report.classes = {{"jdk.internal.vm.FillerElement[]", {64, 1}}, {"byte[]", {32, 1}}};
    std::string text;
    write_retention_text(report, 5, [&](std::string_view piece) { text += piece; });
    EXPECT_THAT(text, AllOf(HasSubstr("FillerElement[]  (padding"), HasSubstr("byte[]\n")));
}

TEST(Limits, AreForeseenOnlyWhereTheyApply) {
    const Start shenandoah{.flags = {"DisableExplicitGC=true"}, .collector = Collector::kShenandoah};
    EXPECT_THAT(foreseen_limits({.flags = shenandoah.flags, .collector = Collector::kG1}, true), IsEmpty());
    EXPECT_THAT(foreseen_limits(shenandoah, false), IsEmpty());
    EXPECT_THAT(foreseen_limits(shenandoah, true), ElementsAre(HasSubstr("ignores --gc")));
    EXPECT_THAT(foreseen_limits({.collector = Collector::kGenerationalShenandoah}, false),
                ElementsAre(HasSubstr("use --gc")));
    EXPECT_THAT(foreseen_limits({.collector = Collector::kGenerationalShenandoah}, true), IsEmpty());
    EXPECT_THAT(foreseen_limits({.liveness = Liveness::kOffForCollector}, false),
                ElementsAre(HasSubstr("--live --gc")));
    EXPECT_THAT(foreseen_limits({.collector = Collector::kEpsilon, .liveness = Liveness::kOffByRequest}, false),
                IsEmpty());
    EXPECT_THAT(foreseen_limits({.liveness = Liveness::kOffByRequest}, true), ElementsAre(HasSubstr("--no-live")));
    Start unknown;
    unknown.turn_off(Feature::kWalker);
    unknown.turn_off(Feature::kOutOfMemory);
    EXPECT_THAT(foreseen_limits(unknown, false), ElementsAre(HasSubstr("JVMTI"), HasSubstr("OutOfMemoryErrors")));
}

}  // namespace
}  // namespace heapsnoop::render
