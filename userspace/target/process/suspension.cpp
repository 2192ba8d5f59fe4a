#include "target/process/suspension.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "target/process/kernel_text.h"
#include "util/text.h"

namespace heapsnoop::target {
namespace {

using namespace std::chrono_literals;

/// While this lives the kernel sends this process SIGCONT twenty times a second.
class Unstoppable {
public:
    Unstoppable() {
        // The timer of a signal that is ignored does not repeat.
        struct sigaction heed {};
        heed.sa_handler = [](int) {};
        heed.sa_flags = SA_RESTART;
        sigaction(SIGCONT, &heed, &before_);
        sigevent event{.sigev_signo = SIGCONT, .sigev_notify = SIGEV_SIGNAL};
        constexpr itimerspec kPeriod{{0, 50'000'000}, {0, 50'000'000}};
        if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
            throw Error("cannot make a timer: {}; raise the limit on pending signals", errno_text());
        }
        timer_settime(timer_, 0, &kPeriod, nullptr);
    }
    Unstoppable(const Unstoppable&) = delete;
    Unstoppable& operator=(const Unstoppable&) = delete;
    ~Unstoppable() {
        timer_delete(timer_);
        sigaction(SIGCONT, &before_, nullptr);
    }

private:
    struct sigaction before_ {};
    timer_t timer_{};
};

}  // namespace

void Suspension::run(const Process& process, const std::function<void(Suspension&)>& work) {
    const Unstoppable unstoppable;
    // A thread that has not stopped cannot be detached, except by the end of its tracer.
    std::async(std::launch::async, [&] {
        Suspension suspension(process);
        work(suspension);
        suspension.resume_if([](const Registers&) { return true; });
    }).get();
}

bool Suspension::seize(pid_t thread) const {
    const std::string path = fmt::format("task/{}/status", thread);
    // The check keeps it from stopping another process that has just been given the id.
    if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0) {
        return faccessat(process_.directory(), path.c_str(), F_OK, 0) == 0;
    }
    const int error = errno;
    const std::string status = process_.file(path.c_str());
    const auto state = words_after(status, "State:");
    if (error == ESRCH || state.empty() || state[0] == "Z" || state[0] == "X") return false;
    if (const uint64_t tracer = number_after(status, "TracerPid:"); tracer != 0) {
        const std::string of_tracer =
            read_kernel_file(AT_FDCWD, fmt::format("/proc/{}/status", tracer).c_str()).value_or("");
        const auto name = words_after(of_tracer, "Name:");
        throw Error(
            "process {} is being traced by process {} ({}), and can have only one tracer; try again when that "
            "has let go",
            process_.pid(), number_after(of_tracer, "Tgid:"), printable(name.empty() ? "?" : name[0]));
    }
    throw AccessDenied(
        "cannot stop process {} with ptrace: {}; run as root, outside any seccomp filter that forbids it",
        process_.pid(), std::strerror(error));
}

bool Suspension::has_stopped(pid_t thread, Tracee& tracee) {
    if (tracee.registers || tracee.has_ended) return true;
    // With WNOWAIT the kernel keeps the signal, and delivers it even if this process is killed. It also leaves the
    // exit status of a child for whoever waits for that.
    siginfo_t info{};
    if (waitid(P_PID, thread, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && info.si_pid == 0) {
        return false;
    }
    if (info.si_code == CLD_TRAPPED) {
        tracee.signal = info.si_status >> 8 == 0 ? info.si_status : 0;
        tracee.registers = Registers::read(thread);
    }
    tracee.has_ended = !tracee.registers;
    return true;
}

bool Suspension::stop_all(std::chrono::steady_clock::time_point deadline) {
    // Until all have stopped, they can start more.
    for (bool found_more = true; found_more;) {
        std::vector<pid_t> seized;
        for (const pid_t thread : numbered_entries(process_.directory(), "task")) {
            if (!tracees_.contains(thread) && seize(thread)) seized.push_back(thread);
        }
        for (const pid_t thread : seized) {
            ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
            tracees_[thread] = {};
        }
        for (auto& [thread, tracee] : tracees_) {
            while (!has_stopped(thread, tracee)) {
                if (std::chrono::steady_clock::now() > deadline) return false;
                std::this_thread::sleep_for(20us);
            }
        }
        found_more = !seized.empty();
    }
    return true;
}

void Suspension::resume_if(const std::function<bool(const Registers&)>& should_run) {
    std::erase_if(tracees_, [&](const auto& entry) {
        const auto& [thread, tracee] = entry;
        if (!tracee.registers || !should_run(*tracee.registers)) return false;
        ptrace(PTRACE_DETACH, thread, nullptr, static_cast<intptr_t>(tracee.signal));
        return true;
    });
}

std::vector<Registers> Suspension::registers() const {
    std::vector<Registers> all;
    for (const auto& [thread, tracee] : tracees_) {
        if (tracee.registers) all.push_back(*tracee.registers);
    }
    return all;
}

}  // namespace heapsnoop::target
