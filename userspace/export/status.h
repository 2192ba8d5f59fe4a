// What the daemon tells its exporters.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "analysis/profile.h"
#include "export/labels.h"

namespace heapsnoop::exporting {

/// A traced JVM at the end of an export window. The references hold only during the call that gets it.
struct Window {
    uint64_t trace_id;  // new for each JVM and each time that its tracing starts afresh, which resets its live objects
    const Labels& labels;
    /// By stack, of the current segment. A segment begins with the live objects of the one before, and with no
    /// allocations and ids of its own. Its last moment is always a window's end.
    const analysis::Profile& profile;
    uint64_t segment;
    std::chrono::system_clock::time_point traced_since, start, end;
    std::chrono::nanoseconds reading_time;  // that the daemon has spent on this JVM, in all
    bool is_last;
    const analysis::Profile* off_heap_profile = nullptr;  // like `profile`, if that memory is sampled
};

/// The exporters follow the memory off a JVM's heap as a trace of its own.
inline uint64_t off_heap_trace_id(uint64_t trace_id) { return trace_id | uint64_t{1} << 63; }

/// A JVM on this host that is not being traced.
struct Untraced {
    uint32_t pid = 0;
    std::string main;
    std::string kind;    // one of a few fixed words, such as "excluded", "young" or "refused"
    std::string reason;  // a sentence
};

/// The directory of recordings.
struct Storage {
    uint64_t used_bytes = 0;
    uint64_t disk_free_bytes = 0;
    bool is_disk_short = false;
    uint64_t removed_for_quota = 0, removed_for_disk = 0;  // files, since the start
    uint64_t unrecorded_jvms = 0;                          // traced, but their files cannot be written
};

}  // namespace heapsnoop::exporting
