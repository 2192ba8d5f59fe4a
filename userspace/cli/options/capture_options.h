#pragma once

#include "capture/session.h"
#include "cli/command.h"

namespace heapsnoop::cli {

/// Throws UsageError for a size outside these bounds.
uint64_t parse_bytes_within(const std::string& text, uint64_t least, uint64_t most);

/// The options of every command that traces a JVM for a while.
struct CaptureOptions {
    capture::Options session;
    uint64_t ring_bytes = capture::kDefaultRingBytes;
    std::optional<std::chrono::nanoseconds> duration;

    /// This object must outlive the parsing.
    void add_to(Command& command);

    /// Throws UsageError for options that contradict each other.
    capture::Options checked() const;

    Clock::time_point deadline() const { return duration ? Clock::now() + *duration : Clock::time_point::max(); }

    bool live = false, no_live = false;
};

}  // namespace heapsnoop::cli
