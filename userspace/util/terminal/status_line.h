#pragma once

#include <functional>
#include <string>

#include "util/wait.h"

namespace heapsnoop {

/// A line on stderr that rewrites itself and is erased at the end. Only a foreground process on a terminal shows it.
class StatusLine {
public:
    StatusLine() = default;
    StatusLine(const StatusLine&) = delete;
    StatusLine& operator=(const StatusLine&) = delete;
    ~StatusLine();

    /// Asks for the text, which must be ASCII, a few times a second at most.
    void update(const std::function<std::string()>& text);

private:
    Clock::time_point due_;
    bool is_shown_ = false;
};

}  // namespace heapsnoop
