#include "tracing/loop.h"

#include <sys/eventfd.h>

#include <list>

#include "streams.h"
#include "util/fd.h"

namespace heapsnoop::tracing {
namespace {

using namespace std::chrono_literals;

// A turn that waits for the wrong thing waits for an hour.
class LoopTest : public testing::Test {
protected:
    struct Programs {
        int wakeup_fd() const { return wakeup.get(); }
        Clock::duration poll_period() const { return period; }
        void drain() { calls += 'd'; }

        std::string& calls;
        Fd wakeup{eventfd(0, 0)};
        Clock::duration period = 1h;
    };

    struct Session {
        std::vector<int> fds() const { return {-1, notices.get()}; }
        bool ended() const { return has_ended; }
        void service() { calls += name; }

        std::string& calls;
        char name;
        Fd notices{eventfd(0, 0)};
        bool has_ended = false;
    };

    LoopTest() {
        for (const char name : {'1', '2'}) sessions.push_back({calls, name});
    }

    static int raised(const Fd& event) {
        eventfd_write(event.get(), 1);
        return event.get();
    }

    std::string turn(Wait wait = {}) {
        step(programs, sessions, std::move(wait));
        return std::exchange(calls, "");
    }

    std::string calls;
    Programs programs{calls};
    std::list<Session> sessions;
};

TEST_F(LoopTest, TheProgramsWakeItAndAreDrainedBeforeAnySessionIsServiced) {
    raised(programs.wakeup);
    EXPECT_EQ(turn(), "d12");
}

TEST_F(LoopTest, AnySessionWakesIt) {
    raised(sessions.back().notices);
    EXPECT_EQ(turn(), "d12");
}

TEST_F(LoopTest, TheCallersDescriptorWakesItWithNoSession) {
    const Fd event(eventfd(0, 0));
    sessions.clear();
    EXPECT_EQ(turn({.fds = {raised(event)}}), "d");
}

TEST_F(LoopTest, ItWaitsForTheDeadlineOrThePeriodWhicheverIsFirst) {
    const auto start = Clock::now();
    EXPECT_EQ(turn({.deadline = start + 2ms}), "d12");
    EXPECT_GE(Clock::now(), start + 2ms);
    EXPECT_EQ(turn({.period = 1ms}), "d12");
    programs.period = 1ms;
    EXPECT_EQ(turn({.deadline = start + 1h}), "d12");
}

TEST_F(LoopTest, TheCallersPeriodReplacesAShorterOneOfThePrograms) {
    programs.period = 0ms;
    const auto deadline = Clock::now() + 10ms;
    turn({.deadline = deadline, .period = 1h});
    EXPECT_GE(Clock::now(), deadline);
}

TEST_F(LoopTest, ASessionThatHasEndedNeitherWakesItNorIsServiced) {
    raised(sessions.front().notices);
    sessions.front().has_ended = true;
    const auto deadline = Clock::now() + 10ms;
    EXPECT_EQ(turn({.deadline = deadline}), "d2");
    EXPECT_GE(Clock::now(), deadline);
}

}  // namespace
}  // namespace heapsnoop::tracing
