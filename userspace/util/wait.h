#pragma once

#include <chrono>
#include <vector>

namespace heapsnoop {

using Clock = std::chrono::steady_clock;

/// Returns once any of `fds` is readable or closed, or at `deadline`, and says which it was. Negative ones are ignored.
bool wait_readable(const std::vector<int>& fds, Clock::time_point deadline);

inline bool is_readable(int fd) { return wait_readable({fd}, {}); }

}  // namespace heapsnoop
