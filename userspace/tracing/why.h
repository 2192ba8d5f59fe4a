// Searches a JVM's heap for `heapsnoop why`, with the samples of a recording or its own. It says what it does on
// stderr.
#pragma once

#include "retention/search.h"

namespace heapsnoop::tracing {

struct SampleSource {
    std::optional<std::string> recording;  // a running one; otherwise it looks for one
    /// Any of these makes it sample by itself.
    std::optional<std::chrono::nanoseconds> duration;
    std::optional<uint64_t> interval_bytes;
    bool live = false;  // with handles, if the tables of generational ZGC cannot be read

    bool asks_to_sample() const { return duration || interval_bytes || live; }
};

analysis::RetentionReport search_heap(const target::Jvm& jvm, const retention::Query& query,
                                      const SampleSource& source);

}  // namespace heapsnoop::tracing
