// The one loop of every command that traces, and of the daemon.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "util/wait.h"

namespace heapsnoop::tracing {

/// What ends the loop's wait, besides the eBPF programs and the sessions.
struct Wait {
    std::vector<int> fds;
    Clock::time_point deadline = Clock::time_point::max();
    /// The longest wait, in place of the programs' poll period.
    std::optional<Clock::duration> period;
};

/// One turn of the loop: waits, drains the ring into the sessions' sinks, and services each session.
///
/// `programs` is a capture::BpfPrograms. Each of `sessions` has the `fds`, `ended` and `service` of a capture::Session.
/// One that has ended is left alone, since its descriptors stay readable.
void step(auto& programs, auto&& sessions, Wait wait) {
    wait.fds.push_back(programs.wakeup_fd());
    for (const auto& session : sessions) {
        if (!session.ended()) std::ranges::copy(session.fds(), std::back_inserter(wait.fds));
    }
    wait_readable(wait.fds, std::min(wait.deadline, Clock::now() + wait.period.value_or(programs.poll_period())));
    programs.drain();
    for (auto& session : sessions) {
        if (!session.ended()) session.service();
    }
}

}  // namespace heapsnoop::tracing
