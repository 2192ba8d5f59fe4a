#pragma once

#include <optional>

#include "analysis/tally.h"
#include "events/events.h"

namespace heapsnoop::analysis {

struct NumberedCollection : events::Collection {
    uint64_t number = 0;  // counts from 1 in the recording
};

/// What a stream has said about the JVM and the recording as a whole.
struct History {
    events::Start start;
    uint64_t duration_ns = 0;  // the latest time of any event
    std::optional<events::End> end;
    events::Quality quality;

    /// The earliest and the latest known value of each gauge.
    events::Gauges first_gauges;
    events::Gauges last_gauges;
    /// The samples up to the moment of `last_gauges.allocated_bytes`.
    Tally counted;

    uint64_t collections = 0;
    /// The collections with the latest young and old horizons.
    std::optional<NumberedCollection> young_basis;
    std::optional<NumberedCollection> old_basis;

    uint64_t out_of_memory_errors = 0;
    events::OutOfMemory first_out_of_memory;

    /// The samples that had a live weight at birth, and the watched objects that were dropped to make room.
    uint64_t watched_samples = 0;
    uint64_t evicted_samples = 0;
};

}  // namespace heapsnoop::analysis
