// What no real JVM gives on demand. tests/e2e/test_jfr.py has the real readers.
#include <gmock/gmock.h>

#include "render/jfr/constants.h"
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

}  // namespace
}  // namespace heapsnoop::render::jfr
