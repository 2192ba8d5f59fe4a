#pragma once

#include <atomic>
#include <cerrno>

#include "jvmti-map/base/socket.h"

namespace helper {

/// Wakes the helper's thread with an empty message on the control socket. That leaves a file, a pipe or a stream
/// unchanged, should the application reuse the number between the check and the call.
class Wakeup {
public:
    /// A `send` that sees half of the change fails the socket's check.
    void set_socket(const Socket& socket) {
        fd_ = socket.fd();
        cookie_ = socket.cookie();
    }

    /// For the helper's thread, before it looks for work. An exchange, so that it sees the work of each `send` that
    /// found a message pending.
    void rearm() { pending_.exchange(false); }

    /// Makes the helper's thread go round its loop. Never blocks.
    void send() {
        if (pending_.exchange(true)) return;
        const int callers_errno = errno;
        ::send(Socket(fd_, cookie_).fd(), "", 0, MSG_DONTWAIT | MSG_NOSIGNAL);
        errno = callers_errno;
    }

private:
    std::atomic<int> fd_ = -1;
    std::atomic<uint64_t> cookie_ = 0;
    std::atomic<bool> pending_ = false;
};

}  // namespace helper
