#include <gmock/gmock.h>
#include <zlib.h>

#include <map>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <set>

#include "render/formats.h"
#include "render/pprof/gzip.h"
#include "render/pprof/pprof.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::render {
namespace {

using namespace analysis;
using namespace events;
using nlohmann::json;
using testing::ElementsAre;
using testing::Pair;

std::string gunzipped(std::string packed) {
    std::string plain(4 << 20, '\0');
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                    .avail_in = static_cast<uInt>(packed.size()),
                    .next_out = reinterpret_cast<Bytef*>(plain.data()),
                    .avail_out = static_cast<uInt>(plain.size())};
    inflateInit2(&stream, MAX_WBITS + 16);
    EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
    plain.resize(stream.total_out);
    inflateEnd(&stream);
    return plain;
}

/// Any message, by field number.
struct Message {
    explicit Message(const std::string& bytes) {
        for (protozero::pbf_reader reader(bytes); reader.next();) {
            const uint32_t field = reader.tag();
            if (reader.wire_type() == protozero::pbf_wire_type::varint) {
                numbers[field] = reader.get_uint64();
            } else {
                parts[field].push_back(reader.get_string());
            }
        }
    }

    std::vector<uint64_t> packed(uint32_t field) {
        const std::string& bytes = parts[field].at(0);
        std::vector<uint64_t> values;
        for (const char *next = bytes.data(), *end = next + bytes.size(); next != end;) {
            values.push_back(protozero::decode_varint(&next, end));
        }
        return values;
    }

    std::map<uint32_t, uint64_t> numbers;
    std::map<uint32_t, std::vector<std::string>> parts;
};

/// Finds functions and locations by position, as Parca does.
struct ParsedPprof : Message {
    explicit ParsedPprof(const std::string& file) : Message(gunzipped(file)) {
        EXPECT_EQ(text(0), "");
        for (const std::string& type : parts[1]) types.push_back(text(Message(type).numbers[1]));
        std::vector<std::string> places;
        for (const std::string& bytes : parts[4]) {
            Message location(bytes), line(location.parts[4].at(0)), function(parts[5].at(line.numbers[1] - 1));
            places.push_back(text(function.numbers[2]) + " " + text(function.numbers[4]) + ":" +
                             std::to_string(line.numbers[2]));
            EXPECT_EQ(location.numbers[1], places.size());
            EXPECT_EQ(function.numbers[1], line.numbers[1]);
            addresses[places.back()] = location.numbers[3];
        }
        for (const std::string& bytes : parts[2]) {
            Message sample(bytes);
            std::string path;
            for (const uint64_t id : sample.packed(1)) path += (path.empty() ? "" : " < ") + places.at(id - 1);
            samples[path] = sample.packed(2);
        }
    }

    const std::string& text(uint64_t id) { return parts[6].at(id); }

    std::vector<std::string> types;
    std::map<std::string, uint64_t> addresses;
    std::map<std::string, std::vector<uint64_t>> samples;
};

std::string exported(decltype(write_pprof) write, const Report& report, size_t top = kAllRows) {
    std::string bytes;
    write(report, top, [&bytes](std::string_view piece) { bytes += piece; });
    return bytes;
}

/// 2 MiB that survive, then 3 MiB that no collection examines.
void keep_then_churn(Stream& stream) {
    stream.samples(2, stream.stack({"app.Main.run", "app.Cache.put"}));
    stream.young_gc();
    stream.samples(3, stream.stack({"Top.parse"}, 7));
}

constexpr char kKeptPath[] = "byte[] :0 < app.Cache.put app/File.java:42 < app.Main.run app/File.java:42";
constexpr char kChurnedPath[] = "byte[] :0 < Top.parse File.java:7";

TEST(Gzip, KeepsDataThatOverflowsItsBuffer) {
    std::string noise(300'000, '\0'), packed;
    std::ranges::generate(noise, std::minstd_rand());
    const Output out = [&packed](std::string_view piece) { packed += piece; };
    Gzip gzip(out);
    gzip.write(noise);
    gzip.write("");
    gzip.finish();
    EXPECT_EQ(gunzipped(packed), noise);
}

TEST(Pprof, HasGosTypesAndLeafFirstStacks) {
    Stream stream({By::kStack}, {.unix_time_ns = 100 * kSecond, .interval_bytes = kMiB});
    keep_then_churn(stream);
    ParsedPprof profile(exported(write_pprof, stream.report()));
    EXPECT_THAT(profile.types, ElementsAre("alloc_objects", "alloc_space", "inuse_objects", "inuse_space"));
    EXPECT_THAT(profile.samples, ElementsAre(Pair(kChurnedPath, ElementsAre(3072, 3 * kMiB, 0, 0)),
                                             Pair(kKeptPath, ElementsAre(2048, 2 * kMiB, 2048, 2 * kMiB))));
    EXPECT_EQ(profile.numbers[9], 100 * kSecond);
    EXPECT_EQ(profile.numbers[10], 6 * kSecond);
    EXPECT_EQ(profile.numbers[12], kMiB);
    EXPECT_EQ(profile.text(profile.numbers[14]), "");

    ParsedPprof allocations(exported(write_pprof, stream.report(View::kAlloc)));
    EXPECT_EQ(allocations.samples, profile.samples);
    EXPECT_EQ(allocations.text(allocations.numbers[14]), "alloc_space");
    EXPECT_THAT(ParsedPprof(exported(write_pprof, stream.report(View::kAlloc), 1)).samples,
                ElementsAre(testing::Key(kChurnedPath)));
}

TEST(Pprof, WritesEitherHalfAlone) {
    Stream stream({By::kStack});
    keep_then_churn(stream);
    const auto half = [&](PprofHeader::Types types) {
        std::string bytes;
        encode_pprof({.types = types}, pprof_rows(stream.report()), By::kStack, stream.profile.names(),
                     [&bytes](std::string_view piece) { bytes += piece; });
        return ParsedPprof(bytes);
    };
    const ParsedPprof in_use = half(PprofHeader::Types::kInUse);
    EXPECT_THAT(in_use.types, ElementsAre("inuse_objects", "inuse_space"));
    EXPECT_THAT(in_use.samples, ElementsAre(Pair(kKeptPath, ElementsAre(2048, 2 * kMiB))));
    const ParsedPprof allocated = half(PprofHeader::Types::kAllocated);
    EXPECT_THAT(allocated.types, ElementsAre("alloc_objects", "alloc_space"));
    EXPECT_THAT(allocated.samples.at(kChurnedPath), ElementsAre(3072, 3 * kMiB));
}

TEST(Pprof, AddressesAreDistinctAndTheSameInEveryProfile) {
    Stream first({By::kStack}), second({By::kStack});
    second.samples(1, second.stack({"app.Cache.put"}, 43));
    keep_then_churn(first);
    keep_then_churn(second);
    const auto addresses = ParsedPprof(exported(write_pprof, second.report())).addresses;
    EXPECT_THAT(addresses, testing::IsSupersetOf(ParsedPprof(exported(write_pprof, first.report())).addresses));
    std::set<uint64_t> distinct{0};
    for (const auto& [place, address] : addresses) EXPECT_TRUE(distinct.insert(address).second) << place;
}

TEST(Pprof, SourcePathsStayBelowTheSourceFolder) {
    Stream stream({By::kSite});
    stream.add(Frame{FrameKind::kJava, stream.text("...etc.A"), stream.text("m"), stream.text("/a/../../b"), 1});
    stream.add(Stack{0, 1});
    stream.samples(1, 1);
    EXPECT_TRUE(ParsedPprof(exported(write_pprof, stream.report())).addresses.contains("...etc.A.m etc/b:1"));
}

std::vector<json> trace_events(const Stream& stream, std::string_view member, std::string_view value) {
    const json trace = json::parse(exported(write_trace, stream.report()));
    std::vector<json> found;
    std::ranges::copy_if(trace["traceEvents"], std::back_inserter(found),
                         [&](const json& event) { return event[member] == value; });
    return found;
}

TEST(Trace, ShowsWhatARowHasInTheHeapAndWhoFreedIt) {
    Stream stream({}, {.collector = Collector::kG1, .interval_bytes = kMiB});
    const StackId stack = stream.stack({"app.Cache.put"});
    stream.samples(2, stack);
    stream.add(Free{stream.sample({.stack = stack, .space = Space::kEden})});
    stream.young_gc();

    std::vector<uint64_t> levels;
    for (const json& event : trace_events(stream, "name", "In heap 01: app.Cache.put(File.java:42)  byte[]")) {
        levels.push_back(event["args"]["bytes"]);
    }
    EXPECT_THAT(levels, ElementsAre(0, kMiB, 2 * kMiB, 3 * kMiB, 2 * kMiB));
    const json pause = trace_events(stream, "ph", "X").at(0);
    EXPECT_EQ(pause["ts"], 4e6);
    EXPECT_EQ(pause["dur"], 1);
    EXPECT_EQ(pause["args"]["freed_bytes"], kMiB);
    EXPECT_EQ(pause["args"]["freed_most"][0]["name"], "app.Cache.put(File.java:42)  byte[]");
}

TEST(Trace, ASampleAtTheVeryEndMakesNoSpike) {
    Stream stream;
    stream.now_ns = 0 - kSecond;
    stream.sample();
    stream.now_ns = 100'000'000 - kSecond;  // where a slot of 1 ms begins
    stream.sample();
    std::vector<uint64_t> rates;
    for (const json& event : trace_events(stream, "name", "Allocation")) rates.push_back(event["args"]["bytes/s"]);
    EXPECT_EQ(std::ranges::max(rates), 1000 * kMiB);
}

TEST(Trace, PausesNeverOverlap) {
    Stream stream;
    stream.add(Collection{CollectionKind::kFull, 0, 5000, 4000});
    stream.add(Collection{CollectionKind::kYoung, 0, 1000, 6000});
    stream.add(Collection{CollectionKind::kCycle, 0, 2000, 0});
    std::vector<std::pair<double, double>> slices;
    for (const json& event : trace_events(stream, "ph", "X")) slices.emplace_back(event["ts"], event["dur"]);
    EXPECT_THAT(slices, ElementsAre(Pair(1, 6), Pair(7, 2)));
    EXPECT_EQ(trace_events(stream, "name", "cycle").size(), 1);
}

}  // namespace
}  // namespace heapsnoop::render
