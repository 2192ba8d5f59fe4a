#pragma once

#include "capture/session.h"
#include "retention/copy/copier.h"

namespace heapsnoop::tracing {

struct Settings {
    capture::Options session;
    uint64_t ring_bytes = capture::kDefaultRingBytes;
    std::optional<std::chrono::nanoseconds> duration;
    /// Whether a Tracer begins with the live objects that a daemon has seen in its JVM, if one traces it.
    bool joins_daemon = false;
    /// With these limits the stream gets a search; see RecordSearch.
    std::optional<retention::CopyLimits> search;

    Clock::time_point deadline() const { return duration ? Clock::now() + *duration : Clock::time_point::max(); }
};

}  // namespace heapsnoop::tracing
