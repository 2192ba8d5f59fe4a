#pragma once

#include <map>
#include <mutex>

#include "export/status.h"

namespace heapsnoop::fleet {

/// What the daemon's thread and the server's tell each other.
struct Notices {
    using Clock = std::chrono::steady_clock;

    /// How long a scrape makes the daemon keep working for the next one.
    static constexpr std::chrono::minutes kDemandLasts{15};

    std::mutex mutex;
    // From the daemon.
    std::vector<Untraced> untraced;
    Storage storage;
    Clock::time_point heartbeat = Clock::now();
    uint64_t skipped_windows = 0;
    // From the server.
    Clock::time_point metrics_wanted_until;
    std::map<uint64_t, Clock::time_point> stacks_wanted_until;  // by trace
};

}  // namespace heapsnoop::fleet
