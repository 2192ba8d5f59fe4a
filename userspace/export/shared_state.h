#pragma once

#include <map>
#include <mutex>
#include <set>

#include "export/status.h"

namespace heapsnoop::exporting {

/// What the daemon's thread and the server's both use, under its mutex.
struct SharedState {
    using Clock = std::chrono::steady_clock;

    /// Stacks and sites are worked out only for this long after a request for them.
    static constexpr std::chrono::minutes kOnDemandPeriod{15};

    std::mutex mutex;
    // From the daemon.
    std::vector<Untraced> untraced;
    Storage storage;
    Clock::time_point heartbeat = Clock::now();
    uint64_t skipped_windows = 0;
    // From the server.
    Clock::time_point metrics_wanted_until;
    std::map<uint64_t, Clock::time_point> stacks_wanted_until;  // by trace
    std::set<uint64_t> awaited_traces;                          // for whose first stacks a request waits
};

}  // namespace heapsnoop::exporting
