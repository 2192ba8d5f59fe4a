#include "tracing/running_recording.h"

#include <sys/prctl.h>

#include "recording/writer.h"
#include "streams.h"
#include "util/wait.h"

namespace heapsnoop::tracing {
namespace {

using enum RunningRecording::Writers;

/// This process stands in for the JVM.
class RunningRecordingTest : public testing::Test {
protected:
    static events::Start start(uint64_t jvm_clock_ns = 0, uint64_t segment_ns = 0) {
        const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
        return {.unix_time_ns = static_cast<uint64_t>(now.count()),
                .pid = static_cast<uint32_t>(getpid()),
                .segment_ns = segment_ns,
                .jvm_clock_ns = jvm_clock_ns};
    }

    std::string record(const std::string& name, const events::Start& first, std::optional<events::End> end = {}) const {
        OutputFile file(scratch.path + '/' + name, Overwrite::kYes);
        recording::Writer writer(file);
        writer.accept(first);
        writer.flush();
        writer.accept(events::Gauges{.time_ns = 5000});
        if (end) writer.accept(*end);
        writer.flush();
        std::filesystem::permissions(file.path(), std::filesystem::perms(0600));
        return file.path();
    }

    /// Until the test ends, a shell with this program's name and the argument `command` holds these redirections.
    void pose_as(const std::string& command, const std::string& redirections) {
        char name[16];
        prctl(PR_GET_NAME, name);
        if (shells.empty()) std::filesystem::create_symlink("/bin/sh", scratch.path + '/' + name);
        scratch.write(command, ": > $0.ready; read line");
        const std::string line = fmt::format("cd {} && exec ./{} {} {}", scratch.path, name, command, redirections);
        shells.emplace_back(popen(line.c_str(), "we"), pclose);
        ASSERT_TRUE(wait_until(std::chrono::minutes(1),
                               [&] { return std::filesystem::exists(scratch.path + '/' + command + ".ready"); }));
    }

    std::string found(RunningRecording::Writers writers) const {
        const auto recording = RunningRecording::find(jvm, writers);
        return recording ? std::filesystem::path(recording->name()).filename() : "none";
    }

    ScratchDirectory scratch;
    target::Process jvm{getpid()};
    std::vector<std::unique_ptr<FILE, int (*)(FILE*)>> shells;
};

TEST_F(RunningRecordingTest, TheLatestFileOfTheOldestTracingIsFoundAmongTheWrittenOnes) {
    record("read", start(1));
    record("earlier", start(2, 0));
    record("later", start(2, 1000));
    record("younger", start(3));
    scratch.write("log", "not a recording");
    EXPECT_EQ(found(kAny), "none");
    pose_as("record", "3<read 4>>log 5>>earlier 6>>later 7>>younger");
    EXPECT_EQ(found(kAny), "later");
    EXPECT_EQ(found(kDaemons), "none");
}

TEST_F(RunningRecordingTest, ADaemonsFileCountsOnlyIfOthersCannotChangeIt) {
    const std::string path = record("segment", start());
    pose_as("daemon", "3>>segment");
    EXPECT_EQ(found(kDaemons), "segment");
    std::filesystem::permissions(path, std::filesystem::perms(0620));
    EXPECT_EQ(found(kAny), "none");
}

TEST_F(RunningRecordingTest, ItMustBeOfThisVeryProcessAndItsLiveObjects) {
    const auto expect_refusal = [&](void (*change)(events::Start&), const char* words) {
        events::Start first = start();
        change(first);
        EXPECT_THAT([&] { RunningRecording(jvm, record("run", first)); }, ThrowsMessage<Error>(HasSubstr(words)));
    };
    expect_refusal([](events::Start& first) { first.pid++; }, "another process");
    expect_refusal([](events::Start& first) { first.unix_time_ns /= 2; }, "another process");
    expect_refusal([](events::Start& first) { first.liveness = events::Liveness::kOffByRequest; }, "does not follow");
}

TEST_F(RunningRecordingTest, OpeningReadsOnlyTheFirstBlock) {
    const std::string path = record("run", start());
    std::ofstream(path, std::ios::app) << "no block's header";
    const RunningRecording recording(jvm, path);
    Spelling stream;
    EXPECT_THAT([&] { recording.replay(stream); }, ThrowsMessage<Error>(HasSubstr("is damaged after")));
}

TEST_F(RunningRecordingTest, OnlyARotationMayEndIt) {
    const auto replay = [&](events::End end) {
        Spelling stream;
        EXPECT_EQ(RunningRecording(jvm, record("run", start(), end)).replay(stream), 5000);
        return stream.letters;
    };
    EXPECT_EQ(replay({3'600'000'000'000, events::Ending::kRotated}), "SG");
    EXPECT_THAT([&] { replay({5000, events::Ending::kDuration}); }, ThrowsMessage<Error>(HasSubstr("has ended")));
}

}  // namespace
}  // namespace heapsnoop::tracing
