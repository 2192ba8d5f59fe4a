#include "target/process/process.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/syscall.h>

#include <atomic>
#include <ctime>

#include "target/process/kernel_text.h"
#include "target/process/restrictions.h"
#include "util/error.h"

namespace heapsnoop::target {
namespace {

[[noreturn]] void explain_missing(pid_t pid, int error) {
    const auto status = ProcessStatus::of(pid);
    if (status && status->process != pid) {
        throw Error("{} is the id of a thread; give the pid of its process, {}", pid, status->process);
    }
    if (error == ESRCH || error == ENOENT || error == EINVAL) {
        throw Error("there is no process {}; `heapsnoop ps` lists the JVMs that are running", pid);
    }
    throw Error("cannot open process {} ({}); run `heapsnoop doctor` to see what is missing", pid, strerror(error));
}

}  // namespace

Process::Process(pid_t pid) : pid_(pid) {
    for (const SystemCall call : {SystemCall::kPidfdOpen, SystemCall::kOpenat2}) require_system_call(call);
    pidfd_ = open_pidfd(pid);
    if (!pidfd_) explain_missing(pid, errno);
    const auto pidfd_info = read_kernel_file(AT_FDCWD, fmt::format("/proc/self/fdinfo/{}", pidfd()).c_str());
    if (!ended() && number_after(pidfd_info.value_or(""), "Pid:") != static_cast<uint64_t>(pid)) {
        throw Error("/proc does not show heapsnoop's own pid namespace; mount it anew with `mount -t proc proc /proc`");
    }
    directory_ = Fd(open(fmt::format("/proc/{}", pid).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    memory_ = Fd(openat(directory(), "mem", O_RDONLY | O_CLOEXEC));
    const int error = directory_ ? errno : EACCES;  // /proc can hide other users' processes
    ns_pid_ = status().ns_pid;

    // While the pidfd's process lives, its pid was not reused, so the directory is its own.
    if (ended()) throw Error("process {} has already ended; `heapsnoop ps` lists the JVMs that are running", pid);
    if (memory_) return;
    if (error == ESRCH)
        throw Error("process {} is exiting, or is not a JVM; `heapsnoop ps` lists the JVMs that are running", pid);
    if (const auto refusal = yama_refusal()) throw Error("{}", *refusal);
    throw AccessDenied(
        "cannot read the memory of process {} ({}); {}", pid, strerror(error),
        geteuid() == 0 ? "give heapsnoop CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH" : "run heapsnoop with sudo");
}

bool Process::ended() const {
    pollfd request{.fd = pidfd(), .events = POLLIN};
    return poll(&request, 1, 0) > 0;
}

bool Process::read(hotspot::Address address, std::span<std::byte> out) const {
    // What was read is often checked by a later read.
    std::atomic_thread_fence(std::memory_order_acquire);
    return pread(memory_.get(), out.data(), out.size(), static_cast<off_t>(address)) == std::ssize(out);
}

std::string Process::file(const char* name) const { return read_kernel_file(directory(), name).value_or(""); }

ProcessStatus Process::status() const { return ProcessStatus::parse(file("status")); }

std::vector<MappedFile> Process::mapped_files() const { return MappedFile::parse(file("maps")); }

double Process::age_seconds() const {
    constexpr size_t kStartField = 19;  // counted from the one after the name, which may hold anything
    const std::string stat = file("stat");
    const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
    const uint64_t start_ticks = fields.size() > kStartField ? leading_number(fields[kStartField]).value_or(0) : 0;
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9 -
           static_cast<double>(start_ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

Fd Process::open_path(const std::string& path, int more_flags) const {
    const Fd root(openat(directory(), "root", O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!root) return {};
    open_how how{.flags = static_cast<uint64_t>(O_PATH | O_CLOEXEC | more_flags),
                 .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return Fd(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
}

Fd Process::open_directory(const std::string& path) const { return open_path(path, O_DIRECTORY); }

Fd open_pidfd(pid_t pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

bool send_signal(int pidfd, int signal) { return syscall(SYS_pidfd_send_signal, pidfd, signal, nullptr, 0) == 0; }

std::string descriptor_path(const Fd& fd) { return fmt::format("/proc/self/fd/{}", fd.get()); }

}  // namespace heapsnoop::target
