#include "util/terminal/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace heapsnoop {
namespace {

std::string_view environment_value(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

}  // namespace

bool is_terminal(int fd) { return isatty(fd) == 1 && environment_value("TERM") != "dumb"; }

bool is_foreground(int fd) {
    const pid_t group = tcgetpgrp(fd);
    return group <= 0 || group == getpgrp();
}

bool wants_colour(int fd) { return is_terminal(fd) && environment_value("NO_COLOR").empty(); }

TerminalSize terminal_size(int fd) {
    winsize size{};
    if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {};
    return {size.ws_col, size.ws_row};
}

}  // namespace heapsnoop
