#pragma once

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

namespace heapsnoop {

using Clock = std::chrono::steady_clock;

/// Returns once any of `fds` is readable or closed, or at `deadline`, and says which it was. Negative ones are ignored.
bool wait_readable(const std::vector<int>& fds, Clock::time_point deadline);

inline bool is_readable(int fd) { return wait_readable({fd}, {}); }

/// Polls `done`, with growing pauses, until it is true or `limit` has passed. Gives its last result.
bool wait_until(std::chrono::milliseconds limit, auto done) {
    using namespace std::chrono_literals;
    const auto deadline = Clock::now() + limit;
    for (std::chrono::microseconds pause = 200us; !done(); pause = std::min(pause * 3 / 2, 20'000us)) {
        if (Clock::now() > deadline) return false;
        std::this_thread::sleep_for(pause);
    }
    return true;
}

}  // namespace heapsnoop
