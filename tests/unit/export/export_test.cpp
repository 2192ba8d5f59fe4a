#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "../analysis/stream.h"
#include "export/escaping.h"
#include "export/exporters.h"
#include "export/scrape/routes.h"
#include "util/error.h"

namespace heapsnoop::exporting {
namespace {

using namespace std::chrono_literals;
using analysis::kMiB;
using analysis::Stream;

/// Feeds a summarizer with windows that follow one another.
struct ExportedTrace {
    WindowSummary window(const Stream& stream, Summarizer::Needs needs = {.profile = true}, uint64_t segment = 0) {
        now += 10s;
        return summarizer.summarize({1, labels, stream.profile, segment, {}, now - 10s, now, {}, false}, needs);
    }

    Labels labels{.service = "shop", .pid = 7};
    Summarizer summarizer;
    WallTime now;
};

uint64_t allocated_in(std::span<const analysis::UsageRow> rows) {
    uint64_t bytes = 0;
    for (const analysis::UsageRow& row : rows) bytes += row.allocated.bytes;
    return bytes;
}

/// Gzip's last four bytes.
uint32_t unzipped_size(const std::string& gzipped) {
    uint32_t size = 0;
    std::memcpy(&size, gzipped.data() + gzipped.size() - sizeof size, sizeof size);
    return size;
}

TEST(Summarizer, CountsEachAllocationOnceWhateverWasSkipped) {
    ExportedTrace trace;
    Stream first({analysis::By::kStack}), second({analysis::By::kStack});
    const auto stack = first.stack({"app.Main.run", "app.Cache.put"});
    first.samples(3, stack);
    EXPECT_EQ(allocated_in(trace.window(first).profile->rows), 3 * kMiB);
    first.samples(4, stack);
    const WindowSummary unwanted = trace.window(first, {});
    EXPECT_FALSE(unwanted.profile || unwanted.sites);
    first.young_gc();
    const WindowSummary wanted = trace.window(first, {true, 1, true});
    EXPECT_EQ(allocated_in(wanted.profile->rows), 4 * kMiB);
    EXPECT_EQ(wanted.end - wanted.profile->start, 20s);
    EXPECT_EQ(wanted.sites->live_bytes, 7 * kMiB);
    EXPECT_EQ(wanted.sites->by_live_bytes.at(0).site, "app.Cache.put(File.java:42)");
    EXPECT_DOUBLE_EQ(wanted.sites->by_bytes_per_second.at(0).value, 7.0 * kMiB / 30);

    second.samples(1, second.stack({"app.Other.run"}));
    const WindowSummary rotated = trace.window(second, {true}, 1);
    EXPECT_EQ(allocated_in(rotated.profile->rows), kMiB);
    EXPECT_EQ(rotated.totals.allocated.bytes, 8 * kMiB);
}

TEST(Summarizer, KeepsTheLeafEndOfADeepStack) {
    Stream stream({analysis::By::kStack});
    std::vector<std::string> methods(3000, "app.Tree.walk");
    methods.emplace_back("app.Tree.leaf");
    stream.samples(1, stream.stack(methods));
    const WindowProfile profile = *ExportedTrace().window(stream).profile;
    const analysis::Names& names = profile.names;
    const auto frames = names.frames_of(profile.rows.at(0).key.place);
    EXPECT_EQ(frames.size(), NamePool::kMaxFrames);
    EXPECT_EQ(names.texts[names.frames[frames.front()].method], "[truncated]");
    EXPECT_EQ(names.texts[names.frames[frames.back()].method], "leaf");
}

TEST(Escaping, StayWholeCharactersOnOneLine) {
    EXPECT_EQ(bounded_text("a\u20ac\u20ac", 6), "a\u20ac");
    EXPECT_EQ(quoted_text(bounded_text("\"\n\xff", 100)), R"("\"\\n\\xff")");
}

TEST(Cumulative, StaysBoundedAndLosesNothing) {
    constexpr size_t kLimitBytes = 64 << 10;
    ExportedTrace trace;
    Cumulative cumulative;
    Cumulative::Reading earlier;
    for (uint64_t segment = 0; segment < 40; ++segment) {
        Stream stream({analysis::By::kStack});
        stream.samples(1, stream.stack({"app.Main.run", "app.Cache.put"}));
        for (int site = 0; site < 49; ++site) {
            stream.samples(1,
                           stream.stack({"app.Main.run", "app.Made" + std::to_string(segment * 49 + site) + ".run"}));
        }
        const WindowSummary summary = trace.window(stream, {segment % 10 != 5}, segment);
        if (!summary.profile) continue;
        cumulative.add(summary, kLimitBytes);

        const Cumulative::Reading reading = cumulative.read();
        uint64_t total_bytes = 0;
        for (const auto& usage : reading) total_bytes += usage.bytes;
        EXPECT_EQ(total_bytes, (segment + 1) * 50 * kMiB);
        for (size_t row = 0; row < earlier.size(); ++row) EXPECT_GE(reading.at(row).bytes, earlier[row].bytes);
        earlier = reading;
    }
    EXPECT_EQ(earlier.at(0).bytes, 36 * kMiB);
    EXPECT_LT(cumulative.size_bytes(), kLimitBytes + 2048);
}

TEST(Thinning, IsUnbiasedWhenTheSizeLimitFavoursShortNames) {
    constexpr int kRuns = 1000;
    constexpr double kSigmas = 4.5;
    Stream stream({analysis::By::kStack});
    for (size_t site = 0; site < 100; ++site) {
        const std::string name = std::string(site % 2 * 300, 'x') + std::to_string(site) + ".run";
        stream.samples(1 + site % 7 * (site % 7), stream.stack({name}));
    }
    const WindowProfile profile = *ExportedTrace().window(stream).profile;
    const auto long_named_bytes = [&](std::vector<analysis::UsageRow> rows) {
        std::erase_if(rows, [&](const analysis::UsageRow& row) {
            const analysis::Names& names = profile.names;
            return names.texts[names.frames[names.stacks[row.key.place].frame].type].size() < 300;
        });
        return static_cast<double>(allocated_in(rows));
    };

    std::mt19937_64 random(1);
    double sum = 0, squares = 0;
    for (int run = 0; run < kRuns; ++run) {
        const auto rows = thin(profile, {1000, 16'000}, random);
        ASSERT_LT(rows.size(), 50);
        const double error = long_named_bytes(rows) / long_named_bytes(profile.rows) - 1;
        sum += error;
        squares += error * error;
    }
    EXPECT_LT(std::abs(sum), kSigmas * std::sqrt(squares));
    EXPECT_LT(std::sqrt(squares / kRuns), 0.5);
    EXPECT_EQ(allocated_in(thin(profile, kPyroscope.limits, random)), allocated_in(profile.rows));
}

TEST(Thinning, MeetsEachReceiversLimits) {
    Stream stream({analysis::By::kStack});
    for (int site = 0; site < 17'000; ++site) {
        stream.samples(1, stream.stack({std::string(150, 'p') + std::to_string(site) + ".C.run"}));
    }
    stream.young_gc();
    const WindowSummary summary = ExportedTrace().window(stream);
    std::mt19937_64 random(1);
    EXPECT_EQ(thin(*summary.profile, {16'000, SIZE_MAX}, random).size(), 16'000);
    const auto pprof = pprof_bytes({}, thin(*summary.profile, kPyroscope.limits, random), summary.profile->names);
    EXPECT_LE(unzipped_size(pprof), kPyroscope.limits.bytes);
    EXPECT_GE(unzipped_size(pprof), kPyroscope.limits.bytes / 2);
    const auto requests = kOtlp.encode(summary, thin(*summary.profile, kOtlp.limits, random));
    EXPECT_EQ(requests.size(), 4);
    for (const std::string& request : requests) EXPECT_LE(unzipped_size(request), 2'000'000);
}

TEST(Routes, FailTheHealthCheckWithoutAHeartbeat) {
    http::Loop loop([](const char* what) { ADD_FAILURE() << what; });
    SharedState shared;
    Routes routes(loop, shared, {});
    std::vector<unsigned> statuses;
    for (const auto age : {0s, Routes::kStalledAfter + 1s}) {
        shared.heartbeat = SharedState::Clock::now() - age;
        routes.handle({{"/healthz"}}, [&](const http::Response& response) { statuses.push_back(response.status); });
    }
    EXPECT_EQ(statuses, (std::vector<unsigned>{200, 503}));
}

TEST(Exporters, MoveTheirServerOnlyIfEverySettingIsRight) {
    Exporters exporters({.listen = "127.0.0.1:0"}), other({.listen = "127.0.0.1:0"});
    const std::string first = exporters.address();
    EXPECT_THROW(exporters.reconfigure({.listen = other.address()}), Error);
    EXPECT_THROW(exporters.reconfigure({.listen = "", .otlp = ReceiverConfig{.url = "nonsense"}}), Error);
    EXPECT_EQ(exporters.address(), first);
    EXPECT_THROW(other.reconfigure({.listen = first}), Error);

    exporters.reconfigure({.listen = ""});
    exporters.flush(std::chrono::steady_clock::now() + 60s);
    EXPECT_EQ(exporters.address(), "");
    other.reconfigure({.listen = first});
    EXPECT_EQ(other.address(), first);
}

TEST(Exporters, EndALongWindowInTimeForPyroscope) {
    const ReceiverConfig receiver{.url = "http://127.0.0.1:1"};
    const Exporters pushing({.listen = "", .pyroscope = receiver});
    EXPECT_TRUE(pushing.wants_window(1, kPyroscope.max_age - receiver.queue_age));
    EXPECT_FALSE(pushing.wants_window(1, 10min));
    EXPECT_FALSE(Exporters({.listen = ""}).wants_window(1, 1h));
}

TEST(HttpAddress, TakesEveryKindOfHost) {
    for (const std::string authority : {"10.0.0.1:81", "10.0.0.1.example.com:81", "3a_b:81", "[::ffff:1.2.3.4]:81"}) {
        EXPECT_EQ(http::Address::parse(authority).value().text(), authority);
        const http::Url url = http::Url::parse("http://" + authority + "/a%20b").value();
        EXPECT_EQ(url.address.text(), authority);
        EXPECT_EQ(url.authority + url.path, authority + "/a%20b");
    }
    for (const char* text : {"", ":80", "host", "1@host:80", "[v1.a]:80", "a%0d%0a:80", "[::1:80", "host:80/"}) {
        EXPECT_FALSE(http::Address::parse(text)) << text;
    }
    for (const char* text : {"http://host/#a", "http://host:80x"}) EXPECT_FALSE(http::Url::parse(text)) << text;
}

TEST(HttpTarget, IsPercentDecoded) {
    const http::Target target = http::Target::parse("/%6avms?gc&pid=%37&pid=8&a%5B%5D=%26").value();
    EXPECT_EQ(target.path, "/jvms");
    EXPECT_EQ(target.parameter("pid"), "7");
    EXPECT_EQ(target.parameter("a[]"), "&");
    EXPECT_EQ(target.parameter("gc") + target.parameter("seconds"), "");
    EXPECT_FALSE(http::Target::parse("/?pid=%7"));
}

TEST(HttpAddress, ParsesOnlyWhatItCanUse) {
    const auto url = http::Url::parse("https://[::1]/a/b/");
    ASSERT_TRUE(url);
    EXPECT_EQ(url->address.text() + url->path, "[::1]:443/a/b");
    for (const char* text : {"", "host:80", "ftp://host", "http://", "http://a:b@host", "http://host:65536",
                             "http://host:", "http://::1", "http://host/a b", "http://host/?a", "http://host/\r\nA:"}) {
        EXPECT_FALSE(http::Url::parse(text)) << text;
    }
    EXPECT_EQ(http::parse_retry_after("120"), 120);
    EXPECT_EQ(http::parse_retry_after("Wed, 21 Oct 2015 07:28:00 GMT"), 0);
    EXPECT_GT(http::parse_retry_after("Fri, 31 Dec 2100 23:59:59 GMT"), 3600);
    EXPECT_FALSE(http::parse_retry_after("-1"));
}

}  // namespace
}  // namespace heapsnoop::exporting
