#include "target/process/restrictions.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/fd.h"

namespace heapsnoop::target {
namespace {

struct CallFacts {
    long number;
    const char* name;
    const char* granted_with;  // the capability with which container runtimes allow it
};

// In the order of SystemCall.
constexpr std::array<CallFacts, 8> kCallFacts{{
    {SYS_bpf, "bpf", "CAP_SYS_ADMIN"},
    {SYS_perf_event_open, "perf_event_open", "CAP_PERFMON"},
    {SYS_pidfd_open, "pidfd_open", nullptr},
    {SYS_pidfd_getfd, "pidfd_getfd", "CAP_SYS_PTRACE"},
    {SYS_pidfd_send_signal, "pidfd_send_signal", nullptr},
    {SYS_openat2, "openat2", nullptr},
    {SYS_ptrace, "ptrace", "CAP_SYS_PTRACE"},
    {SYS_process_vm_readv, "process_vm_readv", "CAP_SYS_PTRACE"},
}};

/// All of them reject these arguments, with an error that no filter uses.
int error_of_call(long number) { return syscall(number, -1L, -1L, -1L, -1L, -1L, -1L) < 0 ? errno : 0; }

/// Empty if the call is deadly, and 0 if there can be no child.
std::optional<int> error_of_call_in_child(long number) {
    std::array<int, 2> ends{-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return 0;
    const Fd in(ends[0]), out(ends[1]);
    const pid_t child = fork();
    if (child < 0) return 0;
    int error = 0;
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        error = error_of_call(number);
        _exit(write(out.get(), &error, sizeof error) < 0 ? 1 : 0);
    }
    // The status is of no use, since there is none while SIGCHLD is ignored.
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
    return read(in.get(), &error, sizeof error) == sizeof error ? std::optional(error) : std::nullopt;
}

std::optional<std::string> try_call(const CallFacts& call) {
    if (!has_seccomp_filter()) {
        if (error_of_call(call.number) != ENOSYS) return std::nullopt;
        return fmt::format("the kernel lacks the system call {}; use Linux 5.10 or later, built with it", call.name);
    }
    const std::optional<int> error = error_of_call_in_child(call.number);
    if (error && error != EPERM && error != EACCES && error != ENOSYS) return std::nullopt;
    return fmt::format(
        "a seccomp filter {} the system call {}{}; allow it in the unit's SystemCallFilter or the container's "
        "profile{}",
        error ? "refuses" : "kills whoever makes", call.name, error == ENOSYS ? ", unless the kernel lacks it" : "",
        call.granted_with != nullptr ? fmt::format(", which often comes with {}", call.granted_with) : "");
}

}  // namespace

bool has_seccomp_filter() {
    return number_after(read_kernel_file(AT_FDCWD, "/proc/self/status").value_or(""), "Seccomp:") != 0;
}

std::optional<std::string> refusal_of(SystemCall call) {
    static std::array<std::atomic<bool>, kCallFacts.size()> is_allowed;
    const auto index = static_cast<size_t>(call);
    if (is_allowed.at(index)) return std::nullopt;
    auto refusal = try_call(kCallFacts.at(index));
    is_allowed.at(index) = !refusal;
    return refusal;
}

void require_system_call(SystemCall call) {
    if (const auto refusal = refusal_of(call)) throw Error("{}", *refusal);
}

std::optional<std::string> yama_refusal() {
    constexpr uint64_t kNoAttach = 3;  // the lower scopes yield to CAP_SYS_PTRACE
    const auto scope = read_kernel_file(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope");
    if (leading_number(scope.value_or("")) != kNoAttach) return std::nullopt;
    return "Yama's kernel.yama.ptrace_scope is 3, which keeps even root out of other processes' memory; set it to 2 or "
           "less in /etc/sysctl.d and reboot, since a running kernel does not lower it";
}

}  // namespace heapsnoop::target
