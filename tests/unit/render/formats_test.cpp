#include "render/formats.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "render/text/summary.h"
#include "tests/unit/analysis/stream.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using namespace analysis;
using namespace events;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string rendered(decltype(write_text) write, const Report& report, size_t top = kAllRows) {
    std::string text;
    write(report, top, [&text](std::string_view piece) { text += piece; });
    return text;
}

void leak(Stream& stream) {
    stream.add(Gauges{.heap_used_bytes = 50 * kMiB});
    stream.samples(300, stream.stack({"java.lang.Thread.run", "app.Cache.put", "java.util.Arrays.copyOf"}));
    stream.add(Move{stream.sample({.stack = stream.stack({"app.Main.start"}, 7), .space = Space::kEden}), Space::kOld});
    stream.young_gc();
    stream.samples(400, stream.stack({"app.Handler.parse"}));
    stream.add(Gauges{.time_ns = stream.now_ns, .allocated_bytes = 700 * kMiB, .heap_used_bytes = 741 * kMiB});
    stream.add(Quality{.walked_stacks = 701});
    stream.add(End{stream.now_ns, Ending::kInterrupted});
}

TEST(Text, LeadsToTheGuiltyLine) {
    Stream stream({}, {1'700'000'000 * kSecond, 42, "21.0.1", "app.Main", {}, Collector::kG1, {}, kMiB, 1024 * kMiB});
    leak(stream);
    EXPECT_EQ(rendered(write_text, stream.report()),
              R"(app.Main (pid 42, Java 21.0.1, G1), 11 min 42 s from 2023-11-14 22:13:20 UTC

Live: 301 MiB (268 MiB to 337 MiB) in 308k objects, from 301 samples
share     bytes (95%)       objects (95%)       samples unchecked  site and class
 100%   300 MiB ±12%           307k ±12%            300        0%  app.Cache.put(File.java:42)  byte[]
  <1%  1.00 MiB -99% +457%    1.02k -99% +457%        1      100%  app.Main.start(File.java:7)  byte[]

Basis:     As of collection 1 (young, Allocation Failure) at 5 min 2 s. 300 MiB is confirmed alive,
           and 1.00 MiB is unchecked: it may be garbage in the old generation. Another 400 MiB is
           left out, since no collection has examined it yet.
Heap:      50.0 MiB in use at the start and 741 MiB at the end, of at most 1.00 GiB. Both include
           uncollected garbage, so they do not show growth. Up to about 40.0 MiB is older than the
           recording, so no row shows it.
Sampling:  701 samples, one per 1.00 MiB allocated. The samples add up to 701 MiB (650 MiB to 755
           MiB), and the JVM's own count is 700 MiB. Ranges and the columns (95%) are 95% confidence
           intervals.
Ending:    The recording was stopped at 11 min 42 s.
Next:      --view leaks shows which rows keep growing. --by stack shows the callers, and --app
           PACKAGE charges rows to your own code.
)");
}

TEST(Text, CountsTheRowsAndFramesThatItLeavesOut) {
    Stream stream({By::kStack});
    stream.samples(3, stream.stack(std::vector<std::string>(2048, "app.Deep.call")));
    stream.samples(1, stream.stack({"app.Main.start"}));
    EXPECT_THAT(
        rendered(write_text, stream.report(View::kAlloc), 1),
        AllOf(
            HasSubstr(
                "at app.Deep.call(File.java:42)\n        ... 2024 more frames\n  25% of the total is in 1 more row\n"),
            Not(HasSubstr("app.Main"))));
}

TEST(Summary, ShowsLiveAndAllocatingSites) {
    Stream stream;
    leak(stream);
    const std::string text = summary(stream.profile);
    const size_t split = text.find("Allocated: 701 MiB");
    ASSERT_NE(split, std::string::npos) << text;
    EXPECT_THAT(text.substr(0, split), AllOf(HasSubstr("app.Cache.put"), Not(HasSubstr("app.Handler.parse"))));
    EXPECT_THAT(text.substr(split), AllOf(HasSubstr("app.Handler.parse"), HasSubstr("--view leaks")));
}

TEST(Summary, SaysHowToGetMoreEvidence) {
    Stream stream;
    stream.samples(10);
    EXPECT_THAT(summary(stream.profile), AllOf(HasSubstr("--gc"), HasSubstr("-d 2m"), HasSubstr("64k")));
}

TEST(Json, CarriesWhatTheTextDoes) {
    Stream stream;
    leak(stream);
    const json report = json::parse(rendered(write_json, stream.report(), 1));
    EXPECT_EQ(report["view"], "live");
    EXPECT_EQ(report["total"]["bytes"]["estimate"], 301 * kMiB);
    EXPECT_EQ(report["row_count"], 2);
    ASSERT_EQ(report["rows"].size(), 1);
    const json& row = report["rows"][0];
    EXPECT_EQ(row["site"], R"({"class":"app.Cache","method":"put","file":"File.java","line":42,"kind":"java"})"_json);
    EXPECT_EQ(row["class"], "byte[]");
    EXPECT_EQ(row["objects"]["estimate"], 300 * 1024);
    EXPECT_EQ(row["samples"], 300);
    EXPECT_EQ(row["unchecked"]["samples"], 0);
    EXPECT_EQ(report["live"]["unchecked"]["samples"], 1);
    EXPECT_EQ(report["live"]["unexamined"]["samples"], 400);
    EXPECT_EQ(report["collections"]["basis"]["cause"], "Allocation Failure");
    EXPECT_EQ(report["collections"]["old_basis"], nullptr);
    EXPECT_EQ(report["allocation"]["jvm_bytes"], 700 * kMiB);
    EXPECT_EQ(report["heap"]["predating_bytes"], 40 * kMiB);
    EXPECT_EQ(report["quality"]["walked_stacks"], 701);
    EXPECT_EQ(report["ending"]["kind"], "interrupted");
    EXPECT_EQ(report["notes"], json::array());
}

TEST(Json, ListsStacksRootFirst) {
    Stream stream({By::kStack});
    leak(stream);
    const json stack = json::parse(rendered(write_json, stream.report()))["rows"][0]["stack"];
    ASSERT_EQ(stack.size(), 3);
    EXPECT_EQ(stack[0]["method"], "run");
    EXPECT_EQ(stack[2]["method"], "copyOf");
}

TEST(Collapsed, MergesStacksThatDifferOnlyInLines) {
    Stream stream({By::kStack});
    stream.samples(2, stream.stack({"java.lang.Thread.run", "app.Cache.put"}, 1));
    stream.samples(2, stream.stack({"java.lang.Thread.run", "app.Cache.put"}, 2));
    stream.samples(3, stream.stack({"[truncated]", "app.Cache.put"}));
    stream.samples(1);
    EXPECT_EQ(rendered(write_collapsed, stream.report(View::kAlloc)),
              "java.lang.Thread.run;app.Cache.put;byte[] 4194304\n"
              "[truncated];app.Cache.put;byte[] 3145728\n"
              "byte[] 1048576\n");
    EXPECT_EQ(rendered(write_collapsed, stream.report(View::kAlloc, Measure::kObjects), 1),
              "java.lang.Thread.run;app.Cache.put;byte[] 4096\n");
}

TEST(Formats, KeepHostileNamesHarmless) {
    const std::string name = "a;b\n\x1b[2J\"\u202e\u202c线";
    const std::string method = name + "." + name;
    for (const By by : {By::kSite, By::kStack, By::kClass, By::kThread}) {
        Stream stream({by, {name + "x"}}, {.java_version = name, .main = name, .flags = {name}});
        const TextId text = stream.text(name);
        stream.add(Thread{9, text});
        stream.sample({.type = text, .stack = stream.stack({method}), .thread = 1, .space = Space::kEden});
        stream.add(Collection{.cause = text, .young_horizon_ns = stream.now_ns});
        stream.add(OutOfMemory{0, text});
        const Report report = stream.report();

        const std::string collapsed = rendered(write_collapsed, report);
        EXPECT_THAT(collapsed, testing::EndsWith(R"(a\x3bb\n\x1b[2J"\u202e\u202c线 1048576)"
                                                 "\n"));
        const std::string as_json = rendered(write_json, report);
        const json row = json::parse(as_json)["rows"][0];
        EXPECT_EQ(by == By::kThread ? row["thread"]["name"] : row["class"], name);

        std::string all = collapsed + as_json + rendered(write_text, report) + summary(stream.profile);
        EXPECT_THAT(all, Not(HasSubstr("b\n")));
        std::erase(all, '\n');
        EXPECT_EQ(printable(all), all);
    }
}

}  // namespace
}  // namespace heapsnoop::render
