#pragma once

#include <fmt/core.h>

#include <cstdio>

#include "util/text.h"

namespace heapsnoop {

/// One line on stderr. A log that nobody reads any more is no reason to stop.
template <typename... Args>
void log_line(fmt::format_string<Args...> format, Args&&... args) {
    std::fputs((printable(fmt::format(format, std::forward<Args>(args)...)) + '\n').c_str(), stderr);
}

}  // namespace heapsnoop
