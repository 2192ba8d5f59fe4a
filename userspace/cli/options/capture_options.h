#pragma once

#include "cli/command.h"
#include "tracing/settings.h"

namespace heapsnoop::cli {

/// Throws UsageError for a size outside these bounds.
uint64_t parse_bytes_within(const std::string& text, uint64_t least, uint64_t most);

/// The options of every command that traces a JVM for a while.
struct CaptureOptions {
    /// This object must outlive the parsing.
    void add_to(Command& command);
    /// Makes the command join a daemon's recording, and adds the flag that says otherwise.
    void add_joining_to(Command& command);

    /// Throws UsageError for options that contradict each other.
    tracing::Settings checked() const;

    tracing::Settings given;
    bool has_interval = false, live = false, no_live = false, no_join = false;
};

}  // namespace heapsnoop::cli
