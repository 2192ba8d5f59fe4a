// The sockets through which consumers hold leases. bpf/protocol/leases.h describes the channel.
#pragma once

#include <span>

#include "jvmti-map/base/common.h"
#include "jvmti-map/base/wakeup.h"

namespace helper {

struct Lease {
    Socket socket;
    hs_request held;
};

/// Once the helper's thread has started, this is for that thread alone, except `announce_control_socket`.
class Leases {
public:
    explicit constexpr Leases(Wakeup& wakeup) : wakeup_(wakeup) {}

    /// Makes the socket pair through which consumers ask for leases, unless it is there.
    bool open_control_socket();

    /// Puts it into `hs_state`, which tells loaders that the helper is ready.
    void announce_control_socket() { std::atomic_ref(heapsnoop_state.control_fd) = sending_fd_; }

    /// Waits for a consumer, a wake-up or the timeout, then admits newcomers, and replaces a control socket that the
    /// application has closed.
    void wait(int timeout_ms);

    std::span<Lease> all() { return {table_, count_}; }

    /// Returns the lease that has sent a request, or null. Leases that have ended are dropped on the way.
    Lease* next_request(hs_request& request);

private:
    static constexpr size_t kMaxLeases = 32;

    void admit();
    bool is_control_socket_whole() const { return receiving_end_.fd() >= 0 && sending_end_.fd() >= 0; }

    Wakeup& wakeup_;
    Socket receiving_end_, sending_end_;
    std::atomic<int> sending_fd_ = -1;
    size_t count_ = 0;
    Lease table_[kMaxLeases]{};
};

/// Never blocks: a consumer that does not read misses the notice.
void notify(const Socket& socket, const hs_notice& notice);

/// Holds the calling thread until the loader that started this JVM has begun to record it.
void wait_for_launcher(const char* socket_name);

}  // namespace helper
