#include "tracing/recorder.h"

#include "streams.h"

namespace heapsnoop::tracing {
namespace {

class RecorderTest : public testing::Test {
protected:
    ScratchDirectory scratch;
    std::string path = scratch.write("run.hsnp", "old");
    OutputFile file{path, Overwrite::kYes};
    OutputFile full_disk{"/dev/full", Overwrite::kNo};
    Recorder recorder{&file};
};

TEST_F(RecorderTest, TheFileIsUntouchedUntilItBegins) {
    recorder.accept(events::Start{.pid = 7});
    recorder.accept(events::Gauges{});
    EXPECT_EQ(std::filesystem::file_size(path), 3);
    EXPECT_EQ(recorder.profile().history().start.pid, 7);
    recorder.begin();
    EXPECT_EQ(spell(path).letters, "SG");
}

TEST_F(RecorderTest, ItFlushesAtGaugesAtOutOfMemoryAndAtTheEnd) {
    recorder.accept(events::Start{});
    recorder.begin();
    recorder.accept(events::Text{"Java heap space"});
    EXPECT_EQ(spell(path).letters, "S");
    recorder.accept(events::Gauges{});
    EXPECT_EQ(spell(path).letters, "STG");
    recorder.accept(events::OutOfMemory{.reason = 1});
    EXPECT_EQ(spell(path).letters, "STGO");
    EXPECT_FALSE(recorder.written_end());
    recorder.accept(events::End{.ending = events::Ending::kExited, .code = 3});
    EXPECT_EQ(recorder.written_end()->code, 3);
    EXPECT_FALSE(recorder.cut_short());
    EXPECT_EQ(spell(path).letters, "STGOE");
}

TEST_F(RecorderTest, CutShortItEndsTheFileOnceAndForAll) {
    recorder.accept(events::Start{});
    recorder.begin();
    recorder.accept(events::Gauges{.time_ns = 5000});
    EXPECT_TRUE(recorder.cut_short());
    recorder.accept(events::Gauges{.time_ns = 6000});
    EXPECT_FALSE(recorder.cut_short());
    const Spelling written = spell(path);
    EXPECT_EQ(written.letters, "SGE");
    EXPECT_EQ(written.end.ending, events::Ending::kInterrupted);
    EXPECT_EQ(written.end.time_ns, 5000);
}

TEST_F(RecorderTest, AFailedWriteThrowsOnceAndTheProfileGoesOn) {
    Recorder failing(&full_disk);
    failing.accept(events::Start{});
    EXPECT_THAT([&] { failing.begin(); }, ThrowsMessage<Error>(HasSubstr("the disk is full")));
    EXPECT_FALSE(failing.is_writing());
    failing.accept(events::Gauges{.time_ns = 5000});
    EXPECT_EQ(failing.profile().history().duration_ns, 5000);
}

TEST_F(RecorderTest, AnEndThatFailedIsReportedAndDoesNotCountAsWritten) {
    std::vector<std::string> failures;
    Recorder failing(&full_disk, {}, [&](const Error& error) { failures.emplace_back(error.what()); });
    failing.begin();
    failing.accept(events::Start{});
    failing.accept(events::End{});
    EXPECT_FALSE(failing.written_end() || failing.cut_short());
    EXPECT_THAT(failures, ElementsAre(HasSubstr("the disk is full")));
    EXPECT_TRUE(failing.profile().history().end);
}

TEST_F(RecorderTest, WithoutAFileItKeepsTheProfile) {
    Recorder fileless(nullptr);
    fileless.accept(events::Start{.pid = 7});
    fileless.begin();
    EXPECT_FALSE(fileless.is_writing());
    EXPECT_EQ(fileless.profile().history().start.pid, 7);
}

}  // namespace
}  // namespace heapsnoop::tracing
