#pragma once

#include <cstddef>

namespace heapsnoop {

struct TerminalSize {
    size_t columns = 80;
    size_t rows = 24;
    bool operator==(const TerminalSize&) const = default;
};

/// Whether `fd` is a terminal that understands escape sequences.
bool is_terminal(int fd);

/// False while a shell has given the terminal to another job.
bool is_foreground(int fd);

/// Only on a terminal, and never with NO_COLOR.
bool wants_colour(int fd);

/// The default where the terminal does not say.
TerminalSize terminal_size(int fd);

}  // namespace heapsnoop
