#include "util/signals/stop_signals.h"

#include <sys/signalfd.h>

#include "util/error.h"

namespace heapsnoop {

bool is_ignored(int signal) {
    struct sigaction action {};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

StopSignals::StopSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (!is_ignored(SIGHUP)) sigaddset(&signals, SIGHUP);
    fd_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!fd_) throw Error("cannot wait for signals ({}); raise the limit on open files", errno_text());
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
}

StopSignals::~StopSignals() {
    while (take()) {
    }
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

std::optional<StopSignals::Received> StopSignals::take() const {
    signalfd_siginfo info{};
    if (read(fd(), &info, sizeof info) != sizeof info) return std::nullopt;
    return Received{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL};
}

}  // namespace heapsnoop
