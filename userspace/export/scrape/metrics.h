#pragma once

#include "export/push/pusher.h"

namespace heapsnoop::fleet {

struct DaemonFigures {
    std::vector<const Digest*> jvms;  // no two with one pid
    std::vector<Untraced> untraced;
    Storage storage;
    std::vector<PushCounts> pushes;
    uint64_t skipped_windows = 0;
    std::chrono::duration<double> heartbeat_age{};
    WallTime started;
};

/// In Prometheus's text format, with this process's CPU time and memory.
std::string metrics_text(const DaemonFigures& figures);

}  // namespace heapsnoop::fleet
