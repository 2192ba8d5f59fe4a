#pragma once

#include <functional>
#include <thread>

#include "util/fd.h"
#include "util/stop_signals.h"

namespace heapsnoop {

/// Lets Ctrl-C end a wait that cannot look for signals. While this lives, a stop signal gives the wait half a second
/// more; then another thread calls `last_words` and ends the process, without destructors, with 128 plus the signal.
class Impatience {
public:
    /// If a signal has just started the wait, its echoes do not count.
    Impatience(const StopSignals& signals, bool after_signal, std::function<void()> last_words);
    Impatience(const Impatience&) = delete;
    Impatience& operator=(const Impatience&) = delete;
    ~Impatience();

private:
    Fd over_;
    std::jthread watcher_;
};

}  // namespace heapsnoop
