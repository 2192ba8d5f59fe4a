#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

namespace heapsnoop {

/// The one way that userspace/ reports a failure. The message is one sentence that names the cause and, after a
/// semicolon, the remedy. `main` prints it and exits with 1.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A mistake on the command line. `main` exits with 2.
class UsageError : public Error {
public:
    using Error::Error;
};

inline const char* errno_text() { return std::strerror(errno); }

}  // namespace heapsnoop
