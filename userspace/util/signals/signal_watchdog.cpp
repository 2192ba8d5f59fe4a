#include "util/signals/signal_watchdog.h"

#include <sys/eventfd.h>

#include "util/error.h"
#include "util/text.h"
#include "util/wait.h"

namespace heapsnoop {
namespace {

/// `timeout` and `sudo` can deliver one signal twice: to the process, and to its group.
constexpr std::chrono::milliseconds kDuplicatePeriod{50};
constexpr std::chrono::milliseconds kGracePeriod{500};

void watch_for_signal(const StopSignals& signals, bool after_signal, int finished_fd,
                      const std::function<void()>& on_abort) {
    if (wait_readable({finished_fd}, Clock::now() + kDuplicatePeriod)) return;
    while (after_signal && signals.take()) {
    }
    while (!wait_readable({finished_fd, signals.fd()}, Clock::time_point::max())) {
    }
    if (wait_readable({finished_fd}, Clock::now() + kGracePeriod)) return;
    try {
        if (on_abort) on_abort();
    } catch (const std::exception& error) {
        fmt::print(stderr, "heapsnoop: {}\n", printable(error.what()));
    }
    std::fputs("heapsnoop: gave up waiting for the JVM\n", stderr);
    _exit(128 + signals.take().value_or(StopSignals::Received{SIGINT}).number);
}

}  // namespace

SignalWatchdog::SignalWatchdog(const StopSignals& signals, bool after_signal, std::function<void()> on_abort)
    : finished_(eventfd(0, EFD_CLOEXEC)) {
    if (!finished_) throw Error("cannot wait for signals ({}); raise the limit on open files", errno_text());
    thread_ = std::jthread(watch_for_signal, std::cref(signals), after_signal, finished_.get(), std::move(on_abort));
}

SignalWatchdog::~SignalWatchdog() { eventfd_write(finished_.get(), 1); }

}  // namespace heapsnoop
