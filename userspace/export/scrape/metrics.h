#pragma once

#include "export/push/pusher.h"

namespace heapsnoop::exporting {

struct DaemonMetrics {
    std::vector<const WindowSummary*> jvms;      // no two with one pid
    std::vector<const WindowSummary*> off_heap;  // of some of those
    std::vector<Untraced> untraced;
    Storage storage;
    std::vector<PushCounts> pushes;
    uint64_t skipped_windows = 0;
    std::chrono::duration<double> heartbeat_age{};
    WallTime started;
};

/// In Prometheus's text format, with this process's CPU time and memory.
std::string metrics_text(const DaemonMetrics& figures);

}  // namespace heapsnoop::exporting
