#pragma once

#include <csignal>
#include <optional>

#include "util/fd.h"

namespace heapsnoop {

/// As nohup leaves SIGHUP. If such a signal is blocked, it is queued all the same.
bool is_ignored(int signal);

/// While this lives, Ctrl-C, SIGTERM and a hang-up arrive on a descriptor and do not end the process.
class StopSignals {
public:
    struct Received {
        int number;
        bool from_terminal;  // then the whole foreground process group has got it
    };

    StopSignals();
    StopSignals(const StopSignals&) = delete;
    StopSignals& operator=(const StopSignals&) = delete;
    ~StopSignals();

    int fd() const { return fd_.get(); }

    /// Never blocks.
    std::optional<Received> take() const;

private:
    sigset_t before_{};
    Fd fd_;
};

}  // namespace heapsnoop
