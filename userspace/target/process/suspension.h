#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "target/process/process.h"

namespace heapsnoop::target {

struct Registers {
    uint64_t sp = 0, pc = 0, fp = 0;
    std::vector<uint64_t> general;

    /// Of a thread that this one has stopped. Empty if it has been killed since.
    static std::optional<Registers> read(pid_t thread);
};

/// Stops the threads of a process with ptrace. Unlike SIGSTOP, that sends no signal, and the kernel undoes it when the
/// tracer ends, however it ends. A signal that is on its way to a thread meanwhile is delivered afterwards.
class Suspension {
public:
    /// Calls `work` on a thread of its own, and lets the process run on when it returns or throws. Meanwhile this
    /// process cannot be kept stopped either, by Ctrl-Z or SIGSTOP.
    static void run(const Process& process, const std::function<void(Suspension&)>& work);

    /// Returns false if some thread has not stopped by the deadline. Throws if it may not be traced.
    bool stop_all(std::chrono::steady_clock::time_point deadline);
    void resume_if(const std::function<bool(const Registers&)>& should_run);

    /// Of the threads that are stopped.
    std::vector<Registers> registers() const;

private:
    struct Tracee {
        std::optional<Registers> registers;  // once it has stopped
        int signal = 0;                      // that it was about to receive
        bool has_ended = false;
    };

    explicit Suspension(const Process& process) : process_(process) {}
    bool seize(pid_t thread) const;
    static bool has_stopped(pid_t thread, Tracee& tracee);

    const Process& process_;
    std::map<pid_t, Tracee> tracees_;
};

}  // namespace heapsnoop::target
