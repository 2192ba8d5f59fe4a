#include "util/terminal/status_line.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "util/terminal/terminal.h"

namespace heapsnoop {

StatusLine::~StatusLine() {
    if (is_shown_) std::fputs("\r\x1b[K", stderr);
}

void StatusLine::update(const std::function<std::string()>& text) {
    if (Clock::now() < due_) return;
    due_ = Clock::now() + std::chrono::milliseconds(250);
    // After Ctrl-S a write would block, and hold up the recording.
    pollfd writable{.fd = STDERR_FILENO, .events = POLLOUT};
    if (!is_terminal(STDERR_FILENO) || !is_foreground(STDERR_FILENO) || poll(&writable, 1, 0) != 1) return;
    const std::string line = fmt::format("\r{}\x1b[K", text().substr(0, terminal_size(STDERR_FILENO).columns - 1));
    is_shown_ |= write(STDERR_FILENO, line.data(), line.size()) > 0;
}

}  // namespace heapsnoop
