#include "tracing/spool.h"

#include <sys/resource.h>

#include <csignal>

#include "streams.h"

namespace heapsnoop::tracing {
namespace {

class SpoolTest : public testing::Test {
protected:
    Spelling save(Spool& spool) const {
        spool.save(OutputFile(scratch.path + "/saved", Overwrite::kYes)).get();
        return spell(scratch.path + "/saved");
    }

    ScratchDirectory scratch;
};

TEST_F(SpoolTest, EachSaveIsAWholeRecordingOfTheEventsSoFar) {
    Spool spool(scratch.path);
    EXPECT_TRUE(std::filesystem::is_empty(scratch.path));
    spool.accept(events::Start{});
    spool.accept(events::Gauges{.time_ns = 5000});
    spool.accept(events::Text{"byte[]"});
    const Spelling early = save(spool);
    EXPECT_EQ(early.letters, "SGTE");
    EXPECT_EQ(early.end.ending, events::Ending::kInterrupted);
    EXPECT_EQ(early.end.time_ns, 5000);

    spool.accept(events::End{.ending = events::Ending::kExited});
    const Spelling whole = save(spool);
    EXPECT_EQ(whole.letters, "SGTE");
    EXPECT_EQ(whole.end.ending, events::Ending::kExited);
}

TEST_F(SpoolTest, EventsAfterTheRequestStayOutOfASave) {
    Spool spool(scratch.path);
    spool.accept(events::Start{});
    auto saving = spool.save(OutputFile(scratch.path + "/saved", Overwrite::kNo));
    spool.accept(events::Gauges{});
    saving.get();
    EXPECT_EQ(spell(scratch.path + "/saved").letters, "SE");
}

TEST_F(SpoolTest, WithoutADirectoryOnlySavingFails) {
    Spool spool(scratch.path + "/missing");
    spool.accept(events::Start{});
    EXPECT_THAT([&] { save(spool); }, ThrowsMessage<Error>(HasSubstr("set TMPDIR")));
}

TEST_F(SpoolTest, AfterAFailedWriteItSavesWhatItHas) {
    Spool spool(scratch.path);
    spool.accept(events::Start{});
    spool.accept(events::Gauges{});

    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit none{0, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &none);
    spool.accept(events::Gauges{});
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);

    spool.accept(events::Gauges{});
    EXPECT_THAT(spool.failure(), HasSubstr("no longer kept"));
    EXPECT_EQ(save(spool).letters, "SGE");
}

}  // namespace
}  // namespace heapsnoop::tracing
