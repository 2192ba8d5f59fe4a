// Everything that leaves the daemon over the network. docs/exporters.md describes it.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "export/config.h"
#include "export/status.h"

namespace heapsnoop::exporting {

/// Pushes profiles, and serves them with metrics and a health check. Call it from one thread. The network is left to
/// threads of its own, which take no signals, so only `flush` ever waits for a peer.
class Exporters {
public:
    /// Throws if a setting is wrong or the address is taken.
    explicit Exporters(const ExportConfig& config);
    ~Exporters();

    /// Every trace ends with a window that `is_last`.
    void publish(const Window& window);
    /// Whether a trace's window, which is that old, should end before its time.
    bool wants_window(uint64_t trace_id, std::chrono::nanoseconds age) const;
    /// Also the heartbeat behind the health check: call it about once a second.
    void set_untraced(std::vector<Untraced> untraced);
    void set_storage(const Storage& storage);
    /// Changes nothing if it throws. Totals and queued profiles are kept.
    void reconfigure(const ExportConfig& config);
    /// Returns when nothing is left to push, or at the deadline.
    void flush(std::chrono::steady_clock::time_point deadline);
    /// Where the server listens, such as "127.0.0.1:9747"; empty if there is none.
    std::string address() const;

private:
    struct Parts;

    void publish_one_memory(const Window& window);

    std::unique_ptr<Parts> parts_;
};

}  // namespace heapsnoop::exporting
