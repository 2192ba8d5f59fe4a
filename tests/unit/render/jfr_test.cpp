// What no real JVM gives on demand. tests/e2e/test_jfr.py has the real readers.
#include <gmock/gmock.h>

#include "render/jfr/chunk_writer.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::render::jfr {
namespace {

std::string flushed(Constants& constants) {
    const uint64_t promised_bytes = constants.size_bytes();
    std::string pools;
    constants.flush([&](std::string_view piece) { pools += piece; });
    EXPECT_EQ(pools.size(), promised_bytes);
    return pools;
}

TEST(JfrBytes, TheNinthByteOfANumberHasEightBits) {
    EXPECT_EQ(Bytes::of(127, 128).view(), "\x7f\x80\x01");
    EXPECT_EQ(Bytes::of(UINT64_MAX).view(), std::string(9, '\xff'));
    EXPECT_EQ(Bytes::of(kNoLong).view(), std::string(9, '\x80'));
}

TEST(JfrBytes, AnEventsSizeCountsItself) {
    for (const auto& [rest, size] : {std::pair{126, 127}, {127, 129}, {16381, 16383}, {16382, 16385}}) {
        Bytes bytes;
        bytes.add_event_size(rest);
        EXPECT_EQ(bytes.view(), Bytes::of(size).view());
    }
}

TEST(JfrConstants, OnlyAnArraysNameBeginsWithABracket) {
    analysis::Stream stream;
    Constants constants(stream.profile.names(), stream.profile.grouper());
    for (const auto& [name, internal] : {std::pair{"[too many names]", "(too many names)"},
                                         {"", "(unknown class)"},
                                         {"long[][]", "[[J"},
                                         {"app.Odd;Name[]", R"([Lapp/Odd\x3bName;)"}}) {
        constants.allocated_class(stream.text(name));
        EXPECT_THAT(flushed(constants), testing::HasSubstr(std::string(Bytes::of(internal).view())));
    }
}

TEST(JfrConstants, AChunkHoldsWhatItUsesUnderTheKeysOfEarlierChunks) {
    analysis::Stream stream;
    Constants constants(stream.profile.names(), stream.profile.grouper());
    const events::StackId put = stream.stack({"app.Main.main", "app.Cache.put"}), get = stream.stack({"app.Cache.get"});
    constants.stack(put);
    const std::string first = flushed(constants);
    constants.stack(get);
    EXPECT_THAT(flushed(constants), testing::AllOf(testing::HasSubstr("app/Cache"), Not(testing::HasSubstr("Main"))));
    constants.stack(put);
    EXPECT_EQ(flushed(constants), first);
}

/// The start times of the chunks, for 1,000 events of 10 bytes at one time, which share a stack of about 2,000 bytes.
std::vector<uint64_t> chunk_starts(const ChunkLimits& limits) {
    analysis::Stream stream;
    const events::StackId stack = stream.stack(std::vector<std::string>(250, "app.Tree.walk"));
    Constants constants(stream.profile.names(), stream.profile.grouper());
    std::string file;
    ChunkWriter chunks(
        constants, 0, 0, [&](std::string_view piece) { file += piece; }, limits);
    for (int count = 0; count < 1000; ++count)
        chunks.add(kAllocationSample, 0, kNull, constants.stack(stack), kNull, 1 << 20);
    chunks.finish(0);

    const auto long_at = [&](size_t offset) {
        uint64_t value = 0;
        for (const uint8_t byte : file.substr(offset, 8)) value = value << 8 | byte;
        return value;
    };
    std::vector<uint64_t> starts;
    for (size_t offset = 0; offset != file.size(); offset += long_at(offset + 8))
        starts.push_back(long_at(offset + 32));
    return starts;
}

TEST(JfrChunks, LastUntilTheirEventsOutweighTheirConstantsAndBeginAtDifferentTimes) {
    EXPECT_THAT(chunk_starts({100, 100'000, 100'000, 1}), testing::ElementsAre(0, 1, 2, 3, 4));
    EXPECT_EQ(chunk_starts({6000, 100'000, 100'000, 1}).size(), 2);
    EXPECT_EQ(chunk_starts({100, 1100, 100'000, 1}).size(), 10);
    EXPECT_EQ(chunk_starts({100'000, 100'000, 1000, 2500}).size(), 5);
}

}  // namespace
}  // namespace heapsnoop::render::jfr
