#include <gmock/gmock.h>

#include <random>

#include "tests/unit/hotspot/fake_jvm.h"
#include "util/text.h"

namespace heapsnoop::hotspot {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> labels(const std::vector<FrameDecoder::Location>& locations) {
    std::vector<std::string> out;
    out.reserve(locations.size());
    for (const auto& [method, line] : locations) {
        out.push_back(method->type + "." + method->name + "(" + method->file + ":" + std::to_string(line) + ")");
    }
    return out;
}

class FrameDecoderTest : public testing::TestWithParam<int> {
protected:
    FakeJvm jvm{GetParam()};
    FrameDecoder decoder = jvm.decoder();
};

TEST_P(FrameDecoderTest, NamesInterpretedAndInlinedFrames) {
    EXPECT_THAT(labels(decoder.decode(FakeJvm::kInterpreted, 0)), ElementsAre("app.Cache.put(Cache.java:22)"));
    EXPECT_THAT(labels(decoder.decode(FakeJvm::kCompiled, 0)),
                ElementsAre("app.Cache.grow(Cache.java:42)", "app.Cache.put(Cache.java:20)"));
}

TEST_P(FrameDecoderTest, RefusesAnNmethodThatWasReplaced) {
    jvm.memory.put(FakeJvm::kBlob + 8, FakeJvm::kCompileId + 1);
    EXPECT_THAT(decoder.decode(FakeJvm::kCompiled, 0), IsEmpty());
}

TEST_P(FrameDecoderTest, RefusesAnNmethodThatWasFreed) {
    jvm.memory.put<uint8_t>(FakeJvm::kBlob - 4, 0);
    EXPECT_THAT(decoder.decode(FakeJvm::kCompiled, 0), IsEmpty());
}

TEST_P(FrameDecoderTest, AfterAnUnloadingTrustsOnlyClassesThatItHasSeen) {
    jvm.memory.put<uint64_t>(FakeJvm::kEpoch, 1);
    EXPECT_THAT(decoder.decode(FakeJvm::kInterpreted, 0), IsEmpty());
    EXPECT_EQ(decoder.decode(FakeJvm::kInterpreted, 1).size(), 1);

    jvm.memory.put<uint64_t>(FakeJvm::kEpoch, 3);
    EXPECT_EQ(decoder.decode(FakeJvm::kInterpreted, 2).size(), 1);

    jvm.symbol(0, "app/Other");
    jvm.memory.put<uint64_t>(FakeJvm::kEpoch, 5);
    EXPECT_THAT(decoder.decode(FakeJvm::kInterpreted, 4), IsEmpty());
    EXPECT_THAT(labels(decoder.decode(FakeJvm::kInterpreted, 5)), ElementsAre("app.Other.put(Cache.java:22)"));
}

TEST_P(FrameDecoderTest, AClassThatIsRememberedDoesNotVouchForTheOneThatTookItsPlace) {
    EXPECT_EQ(decoder.decode(FakeJvm::kInterpreted, 0).size(), 1);
    jvm.symbol(0, "app/Other");
    jvm.memory.put<uint64_t>(FakeJvm::kEpoch, 1);
    EXPECT_THAT(decoder.decode({FakeJvm::kInner, FakeJvm::kInner + 48}, 0), IsEmpty());
}

TEST_P(FrameDecoderTest, ReadsASymbolOfAnyLengthUpToTheEndOfWhatIsMapped) {
    jvm.memory.bytes.resize(4096);
    for (const size_t length : {6, 94, 95, 300}) {
        const Address symbol = 4096 - 2 - length;
        jvm.memory.put(symbol, static_cast<uint16_t>(length));
        std::fill_n(&jvm.memory.bytes[symbol + 2], length, 'x');
        jvm.memory.put(FakeJvm::kClass, symbol);
        EXPECT_EQ(read_symbol(jvm.memory, jvm.layout.method.symbol, FakeJvm::kClass), std::string(length, 'x'));
    }
}

TEST_P(FrameDecoderTest, DamagedMemoryGivesBoundedValidTextOrNothing) {
    int named = 0;
    for (unsigned seed = 0; seed < 4000; seed++) {
        std::mt19937 random(seed);
        FakeJvm damaged(GetParam());
        for (unsigned left = 1 + seed % 40; left > 0; left--) damaged.memory.bytes[random() % 1024] = random();
        FrameDecoder reader = damaged.decoder();
        for (const hs_frame& frame : {FakeJvm::kInterpreted, FakeJvm::kCompiled}) {
            for (const std::string& label : labels(reader.decode(frame, 0))) {
                ASSERT_EQ(label, valid_utf8(label)) << "seed " << seed;
                ASSERT_LT(label.size(), 10 * HS_MAX_TEXT_BYTES) << "seed " << seed;
                named++;
            }
        }
    }
    EXPECT_GT(named, 1000);
}

INSTANTIATE_TEST_SUITE_P(Jdks, FrameDecoderTest, testing::Values(17, 21, 25));

}  // namespace
}  // namespace heapsnoop::hotspot
