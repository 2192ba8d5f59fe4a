#include "capture/lease.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include "util/error.h"
#include "util/wait.h"

namespace heapsnoop::capture {
namespace {

bool pass_descriptor(const Fd& control_socket, const Fd& passed) {
    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    const int fd = passed.get();
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
    return sendmsg(control_socket.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

/// The JVM names the descriptor. A socket with a name, or with a named peer, leads to somebody else.
bool is_socket_pair(const Fd& control_socket) {
    sockaddr_storage peer{};
    socklen_t length = sizeof peer;
    errno = ENOTSOCK;
    return getpeername(control_socket.get(), reinterpret_cast<sockaddr*>(&peer), &length) == 0 &&
           peer.ss_family == AF_UNIX && length == sizeof peer.ss_family;
}

/// Empty, with errno set, if it cannot be had. A helper replaces one that the application has closed.
Fd copy_control_socket(const target::Helper& helper) {
    Fd control_socket;
    wait_until(std::chrono::seconds(2), [&] {
        const hs_state state = helper.state();
        control_socket = Fd(static_cast<int>(syscall(SYS_pidfd_getfd, helper.process().pidfd(), state.control_fd, 0)));
        if (!control_socket) return errno != EBADF || helper.process().ended();
        uint64_t cookie = 0;
        socklen_t length = sizeof cookie;
        if (getsockopt(control_socket.get(), SOL_SOCKET, SO_COOKIE, &cookie, &length) == 0 &&
            cookie == state.control_cookie)
            return true;
        control_socket = Fd();
        errno = EBADF;
        return false;
    });
    return control_socket;
}

[[noreturn]] void throw_refusal(pid_t pid, const hs_notice& answer) {
    switch (answer.status) {
        case HS_SAMPLER_TAKEN:
            throw Error(
                "another profiler, such as async-profiler, holds the allocation sampler of process {}, and was "
                "left running; stop its allocation profiling and try again",
                pid);
        case HS_PERF_MAP_FAILED:
            throw Error(
                "process {} cannot write its symbols for perf ({}); give it a writable (for a jitdump, also "
                "executable) /tmp with no such file of another "
                "user in it",
                pid, text_of(answer));
        case HS_UNKNOWN_JVM:
            throw Error(
                "heapsnoop cannot confirm how process {} refers to its objects, and has left it alone; try a newer "
                "heapsnoop, or a standard HotSpot build",
                pid);
        case HS_DRAWS_UNPROVED:
            throw Error(
                "-i 0 writes to the threads of process {}, whose layout heapsnoop could not prove; give a small "
                "interval instead, such as -i 1k",
                pid);
        case HS_MALLOC_NOT_REDIRECTED:
            throw Error(
                "--off-heap cannot redirect malloc in process {}, and has left it alone: another tool has, such as "
                "async-profiler's nativemem, or malloc and free come from different libraries; stop that tool, or use "
                "`heapsnoop memory {}`",
                pid, pid);
        case HS_TOO_MANY_LEASES:
            throw Error("too many heapsnoop commands are tracing process {}; end one and try again", pid);
        default:
            throw Error("process {} refused to start allocation sampling; check that it is not shutting down", pid);
    }
}

}  // namespace

Lease::Lease(const target::Helper& helper) : pid_(helper.process().pid()) {
    const Fd control_socket = copy_control_socket(helper);
    int ends[2] = {-1, -1};
    const bool made = control_socket && is_socket_pair(control_socket) &&
                      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    socket_ = Fd(ends[0]);
    if (!made || !pass_descriptor(control_socket, Fd(ends[1]))) {
        throw Error(
            "cannot reach the helper in process {} ({}); check that it is still running, and that heapsnoop has "
            "CAP_SYS_PTRACE",
            pid_, errno_text());
    }
}

void Lease::send(const hs_request& request) const {
    ::send(fd(), &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<hs_notice> Lease::receive() {
    hs_notice notice{};
    const ssize_t received = recv(fd(), &notice, sizeof notice, MSG_DONTWAIT);
    if (received == sizeof notice) return notice;
    if (received >= 0 || errno != EAGAIN) close();
    return std::nullopt;
}

hs_notice Lease::hold(const hs_request& request, std::chrono::seconds timeout) {
    send(request);
    const auto deadline = Clock::now() + timeout;
    while (is_open() && Clock::now() < deadline) {
        wait_readable({fd()}, deadline);
        const auto notice = receive();
        if (notice && notice->kind == HS_NOTICE_EXITING) close();
        if (!notice || notice->kind != HS_NOTICE_DONE) continue;
        if (notice->status != HS_OK) throw_refusal(pid_, *notice);
        return *notice;
    }
    if (!is_open())
        throw Error("process {} ended before heapsnoop could begin; use `heapsnoop record -- COMMAND`", pid_);
    throw Error("process {} did not answer within {} seconds; check that it is not stopped or stuck in a collection",
                pid_, timeout.count());
}

std::string_view text_of(const hs_notice& notice) { return {notice.text, strnlen(notice.text, sizeof notice.text)}; }

}  // namespace heapsnoop::capture
