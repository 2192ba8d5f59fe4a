#include "util/impatience.h"

#include <sys/eventfd.h>

#include "util/error.h"
#include "util/text.h"
#include "util/wait.h"

namespace heapsnoop {
namespace {

/// `timeout` and `sudo` can deliver one signal twice: to the process, and to its group.
constexpr std::chrono::milliseconds kEchoPeriod{50};
constexpr std::chrono::milliseconds kGracePeriod{500};

void watch_for_signal(const StopSignals& signals, bool after_signal, int over_fd,
                      const std::function<void()>& last_words) {
    if (wait_readable({over_fd}, Clock::now() + kEchoPeriod)) return;
    while (after_signal && signals.take()) {
    }
    while (!wait_readable({over_fd, signals.fd()}, Clock::time_point::max())) {
    }
    if (wait_readable({over_fd}, Clock::now() + kGracePeriod)) return;
    try {
        if (last_words) last_words();
    } catch (const std::exception& error) {
        fmt::print(stderr, "heapsnoop: {}\n", printable(error.what()));
    }
    std::fputs("heapsnoop: gave up waiting for the JVM\n", stderr);
    _exit(128 + signals.take().value_or(StopSignals::Received{SIGINT}).number);
}

}  // namespace

Impatience::Impatience(const StopSignals& signals, bool after_signal, std::function<void()> last_words)
    : over_(eventfd(0, EFD_CLOEXEC)) {
    if (!over_) throw Error("cannot wait for signals ({}); raise the limit on open files", errno_text());
    watcher_ = std::jthread(watch_for_signal, std::cref(signals), after_signal, over_.get(), std::move(last_words));
}

Impatience::~Impatience() { eventfd_write(over_.get(), 1); }

}  // namespace heapsnoop
