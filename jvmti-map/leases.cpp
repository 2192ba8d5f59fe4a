#include "jvmti-map/leases.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

#include "jvmti-map/wakeup.h"

namespace helper::leases {
namespace {

constexpr size_t kMaxLeases = 32;

HS_APART Lease table[kMaxLeases];
size_t count;
int door = -1, outer_door = -1;

/// Returns the descriptor that came through the door, or -1.
int receive_descriptor() {
    char byte = 0;
    iovec data{&byte, 1};
    // Without the padding of CMSG_SPACE there is room for exactly one. The kernel closes any more.
    alignas(cmsghdr) char control[CMSG_LEN(sizeof(int))];
    msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    int fd = -1;
    if (recvmsg(door, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return fd;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    }
    return fd;
}

void admit() {
    const int fd = receive_descriptor();
    if (fd < 0) return;
    if (count < kMaxLeases) {
        table[count++] = {fd};
        return;
    }
    notify(fd, {.kind = HS_NOTICE_DONE, .status = HS_TOO_MANY_LEASES});
    close(fd);
}

}  // namespace

int open_door() {
    if (outer_door >= 0) return outer_door;
    int ends[2];
    wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wakeup_fd < 0) return -1;
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) != 0) {
        close(wakeup_fd);
        return -1;
    }
    door = ends[0];
    return outer_door = ends[1];
}

void wait(int timeout_ms) {
    pollfd waited[kMaxLeases + 2] = {{wakeup_fd, POLLIN}, {door, POLLIN}};
    for (size_t i = 0; i < count; i++) waited[i + 2] = {table[i].fd, POLLIN};
    poll(waited, count + 2, timeout_ms);
    // An application that closes descriptors it does not own must not make this thread spin.
    if (((waited[0].revents | waited[1].revents) & POLLNVAL) != 0) usleep(timeout_ms * 1000);
    eventfd_t wakeups = 0;
    if ((waited[0].revents & POLLIN) != 0) eventfd_read(wakeup_fd, &wakeups);
    if ((waited[1].revents & POLLIN) != 0) admit();
}

std::span<Lease> all() { return {table, count}; }

Lease* next_request(hs_request& request) {
    for (size_t i = 0; i < count;) {
        const ssize_t received = recv(table[i].fd, &request, sizeof request, MSG_DONTWAIT);
        if (received == sizeof request) return &table[i];
        if (received < 0 && (errno == EAGAIN || errno == EINTR)) {
            i++;
            continue;
        }
        close(table[i].fd);
        table[i] = table[--count];
    }
    return nullptr;
}

void notify(int fd, const hs_notice& notice) { send(fd, &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL); }

void wait_for_launcher(const char* socket_name) {
    sockaddr_un address{AF_UNIX};
    const size_t length = strnlen(socket_name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, socket_name, length);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0) return;
    if (connect(fd, reinterpret_cast<sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + 1 + length) == 0) {
        pollfd waited{fd, POLLIN};
        while (poll(&waited, 1, HS_START_WAIT_MS) < 0 && errno == EINTR) {
        }
    }
    close(fd);
}

}  // namespace helper::leases
