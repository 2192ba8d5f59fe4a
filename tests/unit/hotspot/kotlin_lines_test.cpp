#include "hotspot/kotlin_lines.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/unit/hotspot/fake_jvm.h"
#include "util/text.h"

namespace heapsnoop::hotspot {
namespace {

/// A file of 20 lines, which calls `map` on line 9 and has a lambda from another file.
constexpr std::string_view kMap =
    "SMAP\nK.kt\nKotlin\n*S Kotlin\n*F\n+ 1 K.kt\nacme/KKt\n+ 2 _Collections.kt\nkotlin/collections/CollectionsKt\n"
    "+ 3 fake.kt\nkotlin/jvm/internal/FakeKt\n4 Other.kt\n*L\n1#1,20:1\n1557#2:21\n1628#2,3:22\n1#3:25\n7#4,2:26,2\n"
    "40:30\n*S KotlinDebug\n*F\n+ 1 K.kt\nacme/KKt\n*L\n9#1:21\n9#1:22,3\n*E\n";

TEST(SourceMap, GivesTheCallSiteOrElseTheLineOfTheCode) {
    const SourceMap map(kMap);
    EXPECT_EQ(map.find(20), (SourceLine{"K.kt", 20}));
    for (const uint32_t line : {21, 22, 24}) EXPECT_EQ(map.find(line), (SourceLine{"K.kt", 9}));
    EXPECT_EQ(map.find(25), (SourceLine{"K.kt", 0}));
    EXPECT_EQ(map.find(27), (SourceLine{"Other.kt", 7}));
    EXPECT_EQ(map.find(28), (SourceLine{"Other.kt", 8}));
    EXPECT_EQ(map.find(30), (SourceLine{"Other.kt", 40}));
    EXPECT_EQ(map.find(31), std::nullopt);
}

TEST(SourceMap, SkipsWhatIsMalformed) {
    for (const char* entry : {"1#1:5,0", "1#2:5", "1#1:5x", "#1:5", "1#1,:5", "99999999999#1:5", "1#1,0:5", ""}) {
        EXPECT_EQ(SourceMap(std::string("SMAP\nK.kt\nKotlin\n*S Kotlin\n*F\n1 K.kt\n*L\n") + entry).find(5),
                  std::nullopt)
            << entry;
    }
}

class KotlinLinesTest : public testing::Test {
protected:
    struct CountingMemory : FakeMemory {
        bool read(Address address, std::span<std::byte> out) const override {
            ++reads;
            return FakeMemory::read(address, out);
        }
        mutable int reads = 0;
    };

    static constexpr Address kClass = 64, kPool = 128, kVmSymbols = 512, kSymbols = 1024;

    KotlinLinesTest() {
        memory.bytes.resize(kSymbols);
        memory.put(kVmSymbols + 8, symbol("SourceFile"));
        attribute = symbol("SourceDebugExtension");
        memory.put(kVmSymbols + 16, attribute);
        memory.put(kClass, symbol("acme/KKt"));
        memory.put(kClass + 8, kPool);
    }

    Address symbol(std::string_view text) {
        const Address address = memory.bytes.size();
        memory.bytes.resize(address + 2);
        memory.put(address, static_cast<uint16_t>(text.size()));
        memory.bytes.insert(memory.bytes.end(), text.begin(), text.end());
        return address;
    }

    void fill_pool(const std::vector<Address>& entries) {
        memory.put(kPool, static_cast<uint32_t>(entries.size()));
        for (size_t index = 0; index < entries.size(); ++index) memory.put(kPool + 8 + 8 * index, entries[index]);
        memory.bytes.resize(memory.bytes.size() + 8192);
    }

    std::optional<SourceLine> find(uint32_t line) { return lines.find(kClass, "acme.KKt", "K.kt", line); }

    CountingMemory memory;
    Address attribute = 0;
    KotlinLines lines{memory, {0, 8, 0, 8, {0, 2}, kVmSymbols}};
};

TEST_F(KotlinLinesTest, FindsTheMapInThePoolOnce) {
    fill_pool({0, symbol(kMap), 7, symbol("Code"), attribute});
    EXPECT_EQ(find(24), (SourceLine{"K.kt", 9}));
    memory.reads = 0;
    EXPECT_EQ(find(28), (SourceLine{"Other.kt", 8}));
    EXPECT_EQ(memory.reads, 0);
}

TEST_F(KotlinLinesTest, JoinsAMapThatFillsSeveralConstants) {
    std::string text(kMap);
    text.insert(text.find("acme/KKt"), UINT16_MAX, 'a');
    fill_pool({0, symbol(text.substr(0, UINT16_MAX)), symbol(text.substr(UINT16_MAX)), attribute});
    EXPECT_EQ(find(24), (SourceLine{"K.kt", 9}));
}

TEST_F(KotlinLinesTest, ReadsNothingForJavaAndNoConstantOfAClassWithoutAMap) {
    fill_pool(std::vector<Address>(40, symbol(kMap)));
    EXPECT_EQ(lines.find(kClass, "acme.KKt", "K.java", 24), std::nullopt);
    EXPECT_EQ(memory.reads, 0);
    EXPECT_EQ(find(24), std::nullopt);
    lines.forget();
    memory.reads = 0;
    EXPECT_EQ(find(24), std::nullopt);
    EXPECT_EQ(memory.reads, 5) << "two for the name, and three for the pool";
}

TEST_F(KotlinLinesTest, TakesNoMapOfAnotherClassOrFile) {
    fill_pool({0, symbol(kMap), attribute});
    EXPECT_EQ(lines.find(kClass, "acme.KKt", "L.kt", 24), std::nullopt);
    lines.forget();
    EXPECT_TRUE(find(24));
    EXPECT_EQ(lines.find(kClass, "acme.Unloaded", "K.kt", 24), std::nullopt);
    EXPECT_EQ(lines.find(0, "acme.KKt", "K.kt", 24), std::nullopt);
}

TEST_F(KotlinLinesTest, DamagedMemoryGivesValidTextOrNothing) {
    fill_pool({0, symbol(kMap), attribute});
    ASSERT_TRUE(find(24));
    const std::vector<uint8_t> sound = memory.bytes;
    int found = 0;
    for (unsigned seed = 0; seed < 2000; ++seed) {
        std::mt19937 random(seed);
        memory.bytes = sound;
        for (unsigned left = 1 + seed % 30; left > 0; --left) memory.bytes[random() % 1400] = random();
        lines.forget();
        const auto line = find(20 + seed % 10);
        if (!line) continue;
        ASSERT_EQ(line->file, valid_utf8(line->file)) << "seed " << seed;
        ++found;
    }
    EXPECT_GT(found, 200);
}

}  // namespace
}  // namespace heapsnoop::hotspot
