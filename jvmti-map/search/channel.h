#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "jvmti-map/base/common.h"
#include "jvmti-map/base/socket.h"
#include "jvmti-map/search/protocol.h"

namespace helper::search {

/// The helper's end of a search. Once the consumer has gone or stalled, every call fails at once.
class Channel {
public:
    /// Calls `meanwhile` before each message, and every few milliseconds while it waits.
    Channel(int fd, JNIEnv* jni, void (*meanwhile)(JNIEnv*)) : socket_(fd), jni_(jni), meanwhile_(meanwhile) {}

    bool receive(Command& command) {
        return check(await(POLLIN) && recv(socket_.fd(), &command, sizeof command, MSG_DONTWAIT) == sizeof command &&
                     command.id_count <= kIdsPerCommand);
    }

    template <typename T>
    void send(Content content, std::span<T> items) {
        for (auto rest = std::as_bytes(items); !rest.empty() && open_;) {
            const size_t length = std::min(rest.size(), kPartBytes / sizeof(T) * sizeof(T));
            Part part{.content = content};
            iovec pieces[] = {{&part, sizeof part}, {const_cast<std::byte*>(rest.data()), length}};
            const msghdr message{.msg_iov = pieces, .msg_iovlen = 2};
            check(await(POLLOUT) && sendmsg(socket_.fd(), &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0);
            rest = rest.subspan(length);
        }
    }

    /// With its NUL.
    void send_text(const char* text) { send(Content::kText, std::span(text, strlen(text) + 1)); }

    /// Never blocks, so it may be asked during a pause.
    bool abandoned() const {
        pollfd state{socket_.fd(), 0};
        return state.fd < 0 || poll(&state, 1, 0) > 0;
    }

private:
    bool await(short event) const {
        constexpr int kSliceMs = 10;
        pollfd state{-1, event};
        int ready = 0;
        const uint64_t deadline_ns = now_ns() + kPatienceMs * uint64_t{1'000'000};
        while (open_ && (ready == 0 || (ready < 0 && errno == EINTR)) && now_ns() < deadline_ns) {
            meanwhile_(jni_);
            if ((state.fd = socket_.fd()) < 0) return false;
            ready = poll(&state, 1, kSliceMs);
        }
        return ready > 0 && (state.revents & POLLHUP) == 0;
    }

    bool check(bool worked) {
        if (!worked) shutdown(socket_.fd(), SHUT_RDWR);
        return open_ = worked;
    }

    Socket socket_;
    JNIEnv* jni_;
    void (*meanwhile_)(JNIEnv*);
    bool open_ = true;
};

}  // namespace helper::search
