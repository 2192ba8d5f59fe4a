#include "jvmti-map/leases.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

namespace helper {
namespace {

/// An application that has closed its standard streams still reads and writes them, or opens files to take their place.
int off_standard_streams(int fd) {
    if (fd < 0 || fd > STDERR_FILENO) return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

/// Returns the descriptor that came through the socket, or -1.
int receive_descriptor(const Socket& socket) {
    char byte = 0;
    iovec data{&byte, 1};
    // Without the padding of CMSG_SPACE there is room for exactly one. The kernel closes any more.
    alignas(cmsghdr) char control[CMSG_LEN(sizeof(int))];
    msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    int fd = -1;
    if (recvmsg(socket.fd(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return fd;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    }
    return fd;
}

}  // namespace

void Leases::admit() {
    const int fd = off_standard_streams(receive_descriptor(receiving_end_));
    if (fd < 0) return;
    Socket socket(fd);
    if (socket.cookie() == 0) {
        close(fd);
        return;
    }
    if (count_ < kMaxLeases) {
        table_[count_++] = {socket};
        return;
    }
    notify(socket, {.kind = HS_NOTICE_DONE, .status = HS_TOO_MANY_LEASES});
    socket.close();
}

bool Leases::open_control_socket() {
    if (is_control_socket_whole()) return true;
    heapsnoop_state.control_fd = -1;
    receiving_end_.close();
    sending_end_.close();
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends);
    receiving_end_ = Socket(off_standard_streams(ends[0]));
    sending_end_ = Socket(off_standard_streams(ends[1]));
    heapsnoop_state.control_cookie = sending_end_.cookie();
    sending_fd_ = sending_end_.fd();
    wakeup_.set_socket(sending_end_);
    return is_control_socket_whole();
}

void Leases::wait(int timeout_ms) {
    pollfd waited[kMaxLeases + 1] = {{receiving_end_.fd(), POLLIN}};
    for (size_t i = 0; i < count_; i++) waited[i + 1] = {table_[i].socket.fd(), POLLIN};
    poll(waited, count_ + 1, timeout_ms);
    if ((waited[0].revents & POLLIN) != 0) admit();
    if (open_control_socket()) announce_control_socket();
    wakeup_.rearm();
}

Lease* Leases::next_request(hs_request& request) {
    for (size_t i = 0; i < count_;) {
        const ssize_t received = recv(table_[i].socket.fd(), &request, sizeof request, MSG_DONTWAIT);
        if (received == sizeof request) return &table_[i];
        if (received < 0 && (errno == EAGAIN || errno == EINTR)) {
            i++;
            continue;
        }
        table_[i].socket.close();
        table_[i] = table_[--count_];
    }
    return nullptr;
}

void notify(const Socket& socket, const hs_notice& notice) {
    send(socket.fd(), &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void wait_for_launcher(const char* socket_name) {
    sockaddr_un address{AF_UNIX};
    const size_t length = strnlen(socket_name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, socket_name, length);
    Socket launcher(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const socklen_t address_bytes = offsetof(sockaddr_un, sun_path) + 1 + length;
    if (connect(launcher.fd(), reinterpret_cast<sockaddr*>(&address), address_bytes) == 0) {
        pollfd waited{launcher.fd(), POLLIN};
        while (poll(&waited, 1, HS_START_WAIT_MS) < 0 && errno == EINTR) {
        }
    }
    launcher.close();
}

}  // namespace helper
