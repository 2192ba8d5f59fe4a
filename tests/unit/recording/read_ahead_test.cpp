#include "recording/read_ahead.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "files.h"
#include "synthetic_service.h"

namespace heapsnoop::recording {
namespace {

class ReadAhead : public testing::Test {
protected:
    void SetUp() override {
        OutputFile file(memory.path(), Overwrite::kNo);
        Writer writer(file);
        synthetic::run_service({130'000, 2000}, writer, [&] { writer.flush(); });
        ASSERT_GT(memory.size(), 1 << 20) << "a smaller file gets no second thread";
    }

    MemoryFile memory;
};

TEST_F(ReadAhead, GivesWhatReplayDoesUpToTheSameError) {
    const Fd file(open(memory.path().c_str(), O_WRONLY | O_CLOEXEC));
    ASSERT_EQ(pwrite(file.get(), "damage", 6, memory.size() - 1000), 6);
    const auto is_damaged = testing::ThrowsMessage<Error>(testing::HasSubstr("is damaged after byte"));
    EventList plain, ahead;
    EXPECT_THAT([&] { replay(memory.path(), plain); }, is_damaged);
    EXPECT_THAT([&] { replay_reading_ahead(memory.path(), ahead); }, is_damaged);
    EXPECT_GT(ahead.events.size(), 250'000);
    EXPECT_TRUE(same(ahead.events, plain.events));
}

TEST_F(ReadAhead, ReachesTheEndAndStopsWhenTheSinkFails) {
    struct Picky : events::Sink {
        void accept(const events::Event& event) override {
            if (event.index() == refused.index()) throw Error("refused");
        }
        events::Event refused;
    } sink;
    for (const events::Event& refused : Events{events::Start{}, events::Collection{}, events::End{}}) {
        sink.refused = refused;
        EXPECT_THAT([&] { replay_reading_ahead(memory.path(), sink); },
                    testing::ThrowsMessage<Error>(testing::StrEq("refused")));
    }
}

}  // namespace
}  // namespace heapsnoop::recording
