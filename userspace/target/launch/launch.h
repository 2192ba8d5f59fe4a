#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "util/fd.h"

namespace heapsnoop::target {

/// A JVM that has just started with the helper in it. It waits, before any of the program runs, until `hold` is closed.
struct Arrival {
    pid_t pid = 0;
    Fd hold;
};

/// A command whose JVMs start with the helper, however deep in scripts and child processes they are. Under sudo it
/// runs as the invoking user. It keeps running if this object goes, and its later JVMs then start without waiting.
class Launch {
public:
    enum class Start : uint8_t { kWithHelper, kWithoutHelper };

    /// Throws if the command cannot be run. Without the helper no JVM arrives.
    Launch(const std::vector<std::string>& argv, Start start);

    /// Whether the process descends from the command.
    bool is_ours(pid_t pid) const;

    /// Readable when `accept` may have a JVM.
    int arrivals_fd() const { return listener_.get(); }
    /// Never blocks. Processes that do not descend from the command are turned away.
    std::optional<Arrival> accept();

    pid_t pid() const { return pid_; }
    /// Readable once the command has ended.
    int pidfd() const { return pidfd_.get(); }
    void signal(int number);
    /// Waits for the command's end, and gives its exit status, or 128 plus the signal that ended it.
    int wait();

private:
    std::string mark_;  // an entry of the command's environment that others cannot guess
    Fd listener_;
    pid_t pid_ = 0;
    Fd pidfd_;
    std::optional<int> status_;
};

}  // namespace heapsnoop::target
