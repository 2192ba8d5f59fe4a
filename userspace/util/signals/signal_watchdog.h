#pragma once

#include <functional>
#include <thread>

#include "util/fd.h"
#include "util/signals/stop_signals.h"

namespace heapsnoop {

/// Lets Ctrl-C end a wait that cannot look for signals. While this lives, a stop signal gives the wait half a second
/// more; then another thread calls `on_abort` and ends the process, without destructors, with 128 plus the signal.
class SignalWatchdog {
public:
    /// If a signal has just started the wait, its duplicates do not count.
    SignalWatchdog(const StopSignals& signals, bool after_signal, std::function<void()> on_abort);
    SignalWatchdog(const SignalWatchdog&) = delete;
    SignalWatchdog& operator=(const SignalWatchdog&) = delete;
    ~SignalWatchdog();

private:
    Fd finished_;
    std::jthread thread_;
};

}  // namespace heapsnoop
