#pragma once

#include "cli/command.h"
#include "retention/copy/copier.h"
#include "util/units.h"

namespace heapsnoop::cli {

/// --max-pause and --copy-dir.
struct CopyOptions {
    std::optional<std::chrono::nanoseconds> max_pause;
    std::optional<std::string> directory;

    void add_to(Command& command) {
        command.option("--max-pause", "TIME", into(max_pause, parse_duration),
                       "Let the search pause the JVM for at most this long in all (default: 2s)");
        command.option("--copy-dir", "DIR", into(directory),
                       "Keep the copy of the heap in a nameless file there, and not in memory");
    }

    retention::CopyLimits checked() const {
        retention::CopyLimits limits{.directory = directory.value_or("")};
        limits.max_pause = max_pause.value_or(limits.max_pause);
        if (limits.max_pause < std::chrono::milliseconds(1) || limits.max_pause > std::chrono::hours(1)) {
            throw UsageError("--max-pause is out of range; give a time from 1ms to 1h");
        }
        return limits;
    }
};

}  // namespace heapsnoop::cli
