#include "util/wait.h"

#include <poll.h>

#include <algorithm>
#include <climits>

namespace heapsnoop {

bool wait_readable(const std::vector<int>& fds, Clock::time_point deadline) {
    std::vector<pollfd> waited;
    waited.reserve(fds.size());
    for (const int fd : fds) waited.push_back({fd, POLLIN});
    const int64_t left_ms = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    return poll(waited.data(), waited.size(), static_cast<int>(std::clamp<int64_t>(left_ms, 0, INT_MAX))) > 0;
}

}  // namespace heapsnoop
