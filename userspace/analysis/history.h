#pragma once

#include <optional>

#include "analysis/tally.h"
#include "events/events.h"

namespace heapsnoop::analysis {

/// Whether it adds to the age of what survives it. The pauses of a concurrent cycle do not.
inline bool ages_objects(const events::Collection& collection) {
    return collection.kind != events::CollectionKind::kRemark && collection.kind != events::CollectionKind::kPause;
}

struct NumberedCollection : events::Collection {
    uint64_t number = 0;  // from 1; a pause of a concurrent cycle repeats the number before it
};

/// What a stream has said about the JVM and the recording as a whole.
struct History {
    events::Start start;
    uint64_t duration_ns = 0;  // the latest time of any event
    std::optional<events::End> end;
    events::Quality quality;
    uint64_t evicted_samples = 0;  // watched objects that were dropped to make room

    Coarseness coarseness;
    Coarseness live_coarseness;  // of the watched set

    Tally allocated;
    Tally counted;  // the samples up to the moment of `last_gauges.allocated_bytes`
    uint64_t counted_ns = 0;

    /// The earliest and the latest known value of each gauge.
    events::Gauges first_gauges;
    events::Gauges last_gauges;
    uint64_t gauge_readings = 0;
    uint64_t peak_heap_committed_bytes = 0;

    uint64_t collections = 0;  // without the pauses of concurrent cycles
    /// The collections with the latest young and old horizons.
    std::optional<NumberedCollection> young_basis;
    std::optional<NumberedCollection> old_basis;

    uint64_t out_of_memory_errors = 0;
    events::OutOfMemory first_out_of_memory;

    void add(const events::Start& event);
    void add(const events::Quality& event) { quality = event; }
    void add(const events::Collection& collection);
    void add(const events::Gauges& gauges);
    void add(const events::OutOfMemory& error);
    void add(const events::End& event);
    void add_sample(uint64_t time_ns, const Weighted& sample) {
        reach(time_ns);
        allocated.add(sample);
        coarseness.add(sample);
        if (time_ns <= counted_ns) counted.add(sample);
    }

    /// For the next Collection of the stream.
    NumberedCollection numbered(const events::Collection& next) const {
        return {next, collections + (ages_objects(next) ? 1 : 0)};
    }

    /// How much a gauge rose from its first known value to its last, or 0.
    uint64_t growth(uint64_t events::Gauges::*gauge) const;

private:
    void reach(uint64_t time_ns) { duration_ns = time_ns > duration_ns ? time_ns : duration_ns; }
};

}  // namespace heapsnoop::analysis
