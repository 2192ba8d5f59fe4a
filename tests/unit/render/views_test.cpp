#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "render/formats.h"
#include "render/text/verdicts.h"
#include "render/views/view_output.h"
#include "tests/unit/analysis/stream.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using namespace analysis;
using namespace events;
using testing::AllOf;
using testing::HasSubstr;

const Start kOnG1{.collector = Collector::kG1, .interval_bytes = kMiB};

void grow(Stream& stream, const std::string& leaking_method = "app.Cache.put") {
    const StackId leaking = stream.stack({"app.Main.run", leaking_method});
    const StackId passing = stream.stack({"app.Main.run", "app.Parser.parse"});
    stream.heap_holds(kMiB);
    for (int round = 0; round < 40; ++round) {
        stream.add(Move{stream.sample({.stack = leaking, .space = Space::kEden}), Space::kOld});
        stream.add(Free{stream.sample({.stack = passing, .space = Space::kEden, .in_tlab = true})});
    }
    stream.full_gc();
    stream.full_gc();
}

std::string view_as(decltype(write_text) write, const Stream& stream, View view) {
    std::string text;
    write(stream.report(view), kAllRows, [&text](std::string_view piece) { text += piece; });
    return text;
}

TEST(Views, NameTheirResultsInText) {
    Stream stream({}, kOnG1);
    grow(stream);
    EXPECT_THAT(
        view_as(write_text, stream, View::kLeaks),
        AllOf(HasSubstr("1 leak and 0 suspects"), HasSubstr("506 KiB/s"), HasSubstr("app.Cache.put(File.java:42)")));
    EXPECT_THAT(view_as(write_text, stream, View::kGc),
                AllOf(HasSubstr("System.gc()"), HasSubstr("promoted  40.0 MiB  app.Cache.put")));
    EXPECT_THAT(view_as(write_text, stream, View::kPeak), HasSubstr("fullest after collection 1 (full"));
    EXPECT_THAT(view_as(write_text, stream, View::kLifetimes), HasSubstr("Born in a TLAB: 50.0%"));
}

TEST(Views, SayNoLeaksOnlyOnEvidence) {
    Stream stream({}, kOnG1);
    for (const char* verdict : {"undecided", "no_leak"}) {
        for (int count = 0; count < 100; ++count) stream.add(Free{stream.sample()});
        stream.full_gc();
        EXPECT_EQ(nlohmann::json::parse(view_as(write_json, stream, View::kLeaks))["verdict"], verdict);
        EXPECT_THAT(view_as(write_text, stream, View::kLeaks),
                    HasSubstr(verdict == std::string("no_leak") ? "No leaks found" : "Undecided"));
    }
}

TEST(Views, GiveTheDaemonItsOwnAdviceAndItsRealInterval) {
    Stream stream({}, {.interval_bytes = kMiB / 2, .heap_max_bytes = 1024 * kMiB, .by_daemon = true});
    stream.heap_holds(800 * kMiB);
    for (int count = 0; count < 6; ++count) stream.sample({.weight_bytes = 17 * kMiB, .live_weight_bytes = 17 * kMiB});
    stream.full_gc();
    stream.heap_holds(910 * kMiB);
    for (const View& view : {View::kLive, View::kLeaks}) {
        std::string text;
        for (const auto& note : notes_for(stream.report(view))) text += note.text;
        EXPECT_THAT(text, AllOf(HasSubstr("heapsnoop why PID --tree"), testing::Not(HasSubstr("-d ")),
                                testing::Not(HasSubstr("ecord for longer"))));
        EXPECT_THAT(view_as(write_text, stream, view), HasSubstr("one per 17.0 MiB"));
    }
}

TEST(Views, HeadCollapsedStacksWithTheirFate) {
    Stream stream({By::kStack}, kOnG1);
    grow(stream);
    EXPECT_THAT(view_as(write_collapsed, stream, View::kLifetimes),
                AllOf(HasSubstr("[promoted];app.Main.run;app.Cache.put;byte[] 41943040\n"),
                      HasSubstr("[died young];app.Main.run;app.Parser.parse;byte[] 41943040\n")));
    EXPECT_THAT(view_as(write_collapsed, stream, View::kGc), HasSubstr("[freed];app.Main.run;app.Parser.parse;"));
    EXPECT_EQ(view_as(write_collapsed, stream, View::kLeaks), "app.Main.run;app.Cache.put;byte[] 41943040\n");
}

TEST(Views, AreValidAndSafeWithAnyNamesAndWithNone) {
    for (const By& by : kGroupings) {
        for (const bool is_empty : {true, false}) {
            Stream stream({by}, kOnG1);
            if (!is_empty) grow(stream, "app.\x1b[2J\"{};\n.put");
            std::string text = describe_verdict(Rule::parse("no leaks"),
                                                decide(Rule::parse("no leaks"), stream.profile), stream.profile);
            for (const ViewOutput* output : kViews) {
                const View& view = output->view;
                EXPECT_EQ(nlohmann::json::parse(view_as(write_json, stream, view))["view"], view.word);
                for (const auto write : {write_text, write_json, write_collapsed}) text += view_as(write, stream, view);
            }
            std::erase(text, '\n');
            EXPECT_EQ(printable(text), text);
        }
    }
}

TEST(Views, AGroupingWithLabelsMergesPlacesAndShowsThem) {
    const auto owner_of = [](uint32_t frame, const analysis::Names& names) {
        return "in " + names.texts[names.frames[frame].type];
    };
    Stream stream({By{.word = "owner", .heading = "owner and class", .place = By::Place::kSite, .label = owner_of}});
    for (const char* method : {"app.Cache.put", "app.Parser.parse", "app.Cache.grow"})
        stream.samples(2, stream.stack({method}));

    EXPECT_THAT(view_as(write_text, stream, View::kAlloc),
                AllOf(HasSubstr("owner and class\n"), HasSubstr(" 4  in app.Cache  byte[]\n")));
    EXPECT_EQ(view_as(write_collapsed, stream, View::kAlloc),
              "in app.Cache;byte[] 4194304\nin app.Parser;byte[] 2097152\n");
    const auto json = nlohmann::json::parse(view_as(write_json, stream, View::kAlloc));
    EXPECT_EQ(json["by"], "owner");
    EXPECT_EQ(json["rows"][0]["owner"], "in app.Cache");
    EXPECT_EQ(json["rows"][0]["class"], "byte[]");
}

}  // namespace
}  // namespace heapsnoop::render
