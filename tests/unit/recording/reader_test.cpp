#include <gmock/gmock.h>
#include <zstd.h>

#include "files.h"
#include "recording/blocks.h"
#include "recording/decoder.h"

namespace heapsnoop::recording {
namespace {

using namespace events;
using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kStartRecord("\x01\x00", 2);

std::string file_of(const std::string& records) { return std::string(BlockPacker().pack(records)); }
std::string started_file_of(const std::string& records) { return file_of(std::string(kStartRecord) + records); }

void expect_refusal(std::string_view bytes, const std::string& words) {
    EXPECT_THAT([&] { read_all(bytes); }, ThrowsMessage<Error>(HasSubstr(words)));
}

/// A file whose only block has a right header, whatever its payload.
std::string file_with_payload(const std::string& payload, uint32_t claimed_bytes) {
    const uint32_t words[] = {kFormatVersion, claimed_bytes, ~claimed_bytes};
    return std::string(kMagic) + std::string(reinterpret_cast<const char*>(words), sizeof words) + payload;
}

std::string zstd_frame(const std::string& contents, int checksum_flag) {
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_checksumFlag, checksum_flag);
    std::string frame(ZSTD_compressBound(contents.size()), '\0');
    frame.resize(ZSTD_compress2(zstd.get(), frame.data(), frame.size(), contents.data(), contents.size()));
    return frame;
}

// version1.hsnp must never change: every later version has to read these events from it.
TEST(Reader, OpensTheFirstVersionsFile) {
    const Events expected = {
        Start{1'700'000'000'000'000'000,
              42,
              "21.0.1",
              "app.Main",
              {"MaxHeapSize=1073741824", "UseG1GC=true"},
              Collector::kG1,
              Liveness::kTracked,
              524288,
              1073741824},
        Text{"app.Cache"},
        Text{"put"},
        Text{"Cache.java"},
        Text{"byte[]"},
        Text{"main"},
        Text{"G1 Evacuation Pause"},
        Text{"Java heap space"},
        Frame{FrameKind::kJava, 1, 2, 3, 17},
        Frame{FrameKind::kJava, 1, 5, 3, 9},
        Stack{0, 2},
        Stack{1, 1},
        Thread{1, 5},
        Sample{10, 1'000'000, 1040, 524808, 524808, 4, 2, 1, Space::kEden, true, 0},
        Sample{12, 2'000'001, 16, 524296, 1048576, 4, 1, 1, Space::kEden, false, 3},
        Sample{11, 1'999'000, 16, 524296, 0, 4, 0, 0, Space::kUnknown, true, 0},
        Reweigh{10, 1048576},
        Free{12, true},
        Move{10, Space::kOld},
        Collection{CollectionKind::kFull, 6, 3'000'000, 500'000, 2'900'000, 2'800'000, true},
        Gauges{4'000'000, 1, 2, 3, 4, 5, 6, 7, 8, 9},
        Quality{1, 2, 3, 4, 5, 6, 7, 8, 9},
        OutOfMemory{5'000'000, 7},
        End{6'000'000, Ending::kExited, 3},
    };
    EventList list;
    replay(HEAPSNOOP_TESTS_DIR "/recordings/version1.hsnp", list);
    EXPECT_TRUE(same(list.events, expected));
}

TEST(Reader, SkipsUnknownRecordsAndFieldsAndZeroesMissingOnes) {
    const std::string unknown_record = "\xc8\x01\x03\xff\xff\xff";
    const std::string longer_free = "\x07\x04\x0a\x01\xff\xff";
    const std::string shorter_free = "\x07\x01\x02";
    EXPECT_TRUE(same(read_all(started_file_of(unknown_record + longer_free + shorter_free)),
                     {Start{}, Free{5, true}, Free{6, false}}));
}

TEST(Reader, KnowsThatTheFirstReleaseSawNoSpacesOnGenerationalZgc) {
    const auto has_spaces = [](const std::string& bytes) {
        return std::get<Start>(read_all(bytes).at(0)).has(Feature::kSpaces);
    };
    const auto ending_at_collector = [](Collector collector) {
        return file_of("\x01\x06\0\0\0\0\0"s + static_cast<char>(collector));
    };
    EXPECT_FALSE(has_spaces(ending_at_collector(Collector::kGenerationalZ)));
    EXPECT_TRUE(has_spaces(ending_at_collector(Collector::kG1)));
    EXPECT_TRUE(has_spaces(write_all({Start{.collector = Collector::kGenerationalZ}}).bytes));
}

TEST(Reader, RefusesForeignAndNewerFiles) {
    expect_refusal("JAVA PROFILE 1.0.2", "not a heapsnoop recording");
    expect_refusal("x", "not a heapsnoop recording");
    expect_refusal(std::string(kMagic) + "\x02\0\0\0"s, "newer heapsnoop");
}

TEST(Reader, RefusesPathsThatItCannotRead) {
    EventList list;
    EXPECT_THAT([&] { replay(HEAPSNOOP_TESTS_DIR "/missing", list); }, ThrowsMessage<Error>(HasSubstr("No such file")));
    EXPECT_THAT([&] { replay(HEAPSNOOP_TESTS_DIR, list); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
}

TEST(Reader, SaysWhichPartOfADamagedFileOpens) {
    const Written written = write_all({Start{}, Text{"a"}, Text{"b"}}, 1);
    const std::string first = written.bytes.substr(0, written.size_after_flush[0]);
    const std::string third = written.bytes.substr(written.size_after_flush[1]);
    expect_refusal(first + third, fmt::format("'head -c {}'", first.size()));
    EXPECT_TRUE(same(read_all(first), {Start{}}));
}

TEST(Reader, RefusesBlocksPastTheLimits) {
    expect_refusal(file_with_payload("", 1 << 30), "over the size limit");

    const std::string dense = zstd_frame(std::string(100'000, '\0'), 1);
    expect_refusal(file_with_payload(dense, dense.size()), "more than the limit");

    const std::string large = zstd_frame(std::string(kMaxBlockBytes + 2, '\0'), 1) + std::string(500'000, '\0');
    expect_refusal(file_with_payload(large, large.size()), "more than the limit");

    const std::string unchecked = zstd_frame(std::string(kStartRecord), 0);
    expect_refusal(file_with_payload(unchecked, unchecked.size()), "not compressed as it should be");
}

TEST(Reader, AcceptsTheWritersDensestBlocks) {
    Events events(200'000, Free{});
    events[0] = Start{};
    EXPECT_TRUE(same(read_all(write_all(events).bytes), events));
}

TEST(Reader, RefusesIdsThatAreNotDefined) {
    for (const Event& bad :
         Events{Frame{.method = 1}, Stack{.caller = 1}, Stack{.frame = 1}, Thread{.name = 1}, Sample{.type = 1},
                Sample{.stack = 1}, Sample{.thread = 2}, Collection{.cause = 1}, OutOfMemory{.reason = 1}}) {
        expect_refusal(write_all({Start{}, bad}).bytes, "id is not defined");
    }
}

TEST(Reader, RefusesMalformedRecords) {
    expect_refusal(file_of("\x02\x01\x00"s), "start record");
    expect_refusal(started_file_of(std::string(kStartRecord)), "start record");
    expect_refusal(started_file_of("\x02"), "record is cut off");
    expect_refusal(started_file_of("\x02\x05x"), "past the end");
    expect_refusal(started_file_of("\x07\x01\x80"), "number is cut off");
    expect_refusal(started_file_of("\x07\x0b" + std::string(11, '\xff')), "too large");
    expect_refusal(file_of("\x01\x09\0\0\0\0\xff\xff\xff\xff\x0f"s), "list is cut off");
}

TEST(Reader, RepairsTextThatIsNotUtf8) {
    EXPECT_TRUE(same(read_all(write_all({Start{}, Text{"a\xff"}}).bytes), {Start{}, Text{"a\ufffd"}}));
}

TEST(Reader, LimitsTheDepthOfStacks) {
    Events events{Start{}, Frame{}};
    for (StackId caller = 0; caller < Decoder::kMaxStackDepth; ++caller) events.emplace_back(Stack{caller, 1});
    EXPECT_EQ(read_all(write_all(events).bytes).size(), events.size());
    events.emplace_back(Stack{Decoder::kMaxStackDepth, 1});
    expect_refusal(write_all(events).bytes, "deeper than");
}

}  // namespace
}  // namespace heapsnoop::recording
