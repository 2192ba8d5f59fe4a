#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "jvmti-map/common.h"
#include "jvmti-map/search/protocol.h"

namespace helper::search {

/// The helper's end of a search. Once the consumer has gone or stalled, every call fails at once.
class Channel {
public:
    explicit Channel(int fd) : fd_(fd) {}

    bool receive(Command& command) {
        return check(await(POLLIN) && recv(fd_, &command, sizeof command, MSG_DONTWAIT) == sizeof command &&
                     command.id_count <= kIdsPerCommand);
    }

    template <typename T>
    void send(Content content, std::span<T> items) {
        for (auto rest = std::as_bytes(items); !rest.empty() && open_;) {
            const size_t length = std::min(rest.size(), kPartBytes / sizeof(T) * sizeof(T));
            Part part{.content = content};
            iovec pieces[] = {{&part, sizeof part}, {const_cast<std::byte*>(rest.data()), length}};
            const msghdr message{.msg_iov = pieces, .msg_iovlen = 2};
            check(await(POLLOUT) && sendmsg(fd_, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0);
            rest = rest.subspan(length);
        }
    }

    /// With its NUL.
    void send_text(const char* text) { send(Content::kText, std::span(text, strlen(text) + 1)); }

    /// Never blocks, so it may be asked during a pause.
    bool abandoned() const {
        pollfd state{fd_, 0};
        return poll(&state, 1, 0) > 0;
    }

private:
    bool await(short event) const {
        pollfd state{fd_, event};
        int ready = 0;
        while (open_ && (ready = poll(&state, 1, kPatienceMs)) < 0 && errno == EINTR) {
        }
        return ready > 0 && (state.revents & POLLHUP) == 0;
    }

    bool check(bool worked) {
        if (!worked) shutdown(fd_, SHUT_RDWR);
        return open_ = worked;
    }

    int fd_;
    bool open_ = true;
};

}  // namespace helper::search
