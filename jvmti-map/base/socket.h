#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>

namespace helper {

/// A socket of the helper's. An application may close descriptors that it does not own, and the numbers are then
/// reused for its files, so a number is used only while it still has the socket's cookie, which the kernel never
/// reuses.
class Socket {
public:
    constexpr Socket() = default;
    explicit Socket(int fd) : Socket(fd, cookie_of(fd)) {}
    constexpr Socket(int fd, uint64_t cookie) : fd_(fd), cookie_(cookie) {}

    /// -1 once the socket is lost, which every system call rejects and poll ignores. Ask anew for each call.
    int fd() const { return cookie_ != 0 && cookie_of(fd_) == cookie_ ? fd_ : -1; }
    uint64_t cookie() const { return cookie_; }

    void close() {
        if (const int own = fd(); own >= 0) ::close(own);
        *this = {};
    }

private:
    /// 0 for what is no socket. Unlike fstat, this cannot block on the application's file system.
    static uint64_t cookie_of(int fd) {
        uint64_t cookie = 0;
        socklen_t length = sizeof cookie;
        return getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &length) == 0 ? cookie : 0;
    }

    int fd_ = -1;
    uint64_t cookie_ = 0;
};

}  // namespace helper
