#pragma once

#include <optional>

#include "analysis/cuts.h"
#include "analysis/stats/tally.h"
#include "events/watched_object.h"

namespace heapsnoop::analysis {

using events::ages_objects;
using events::NumberedCollection;

/// As the heap in use of a collection that stands for a total off the heap: none of its totals can be trusted.
inline constexpr uint64_t kTotalIsLost = 1;

/// What a stream has said about the JVM and the recording as a whole.
struct History : events::Horizons {
    events::Start start;
    bool is_off_heap = false;  // the samples are those of malloc and mmap; see OffHeapFilter
    bool has_lost_total = false;
    uint64_t duration_ns = 0;     // the latest time of any event
    uint64_t to_ns = UINT64_MAX;  // where --to cuts the stream off
    std::optional<events::End> end;
    events::Quality quality;
    uint64_t evicted_samples = 0;  // watched objects that were dropped to make room
    Cuts cuts;                     // of the samples, and of the objects of a checkpoint

    Coarseness coarseness;
    Coarseness live_coarseness;  // of the watched set

    Tally allocated;
    Tally counted;  // the samples up to the moment of `last_gauges.allocated_bytes`
    uint64_t counted_ns = 0;
    Tally small;  // the samples that weigh so much more than their size that they tell the interval
    std::vector<Tally> blocks_by_size;  // off the heap, for each power of two
    uint64_t largest_in_tlab_bytes = 0;
    double earliness = 0;  // the sum of 1 / n over the nth samples of all threads, for small n

    /// The earliest and the latest known value of each gauge.
    events::Gauges first_gauges;
    events::Gauges last_gauges;
    uint64_t gauge_readings = 0;
    uint64_t peak_heap_committed_bytes = 0;
    uint64_t least_heap_used_bytes = 0;  // after any collection; 0 is unknown

    uint64_t collections = 0;                           // without the pauses of concurrent cycles
    std::optional<NumberedCollection> last_collection;  // of those
    uint64_t first_collection_ns = UINT64_MAX;
    bool begins_with_forced_gc = false;

    uint64_t out_of_memory_errors = 0;
    events::OutOfMemory first_out_of_memory;

    std::optional<events::Retention> search;  // the last one

    void add(const events::Start& event);
    void add(const events::Quality& event) { quality = event; }
    void add_collection(const NumberedCollection& collection);
    void add_past_collection(const NumberedCollection& past);
    void add(const events::Gauges& gauges);
    void add(const events::OutOfMemory& error);
    void add(const events::End& event);
    void add(const events::Retention& event) { search = event; }
    void add_sample(uint64_t time_ns, const Weighted& sample, bool in_tlab) {
        if (in_tlab && sample.size_bytes > largest_in_tlab_bytes) largest_in_tlab_bytes = sample.size_bytes;
        reach(time_ns);
        allocated.add(sample);
        coarseness.add(sample);
        if (sample.size_bytes <= sample.weight_bytes / 8) small.add(sample);
        if (time_ns <= counted_ns) counted.add(sample);
        if (is_off_heap) add_block(sample);
    }
    void add_block(const Weighted& sample);
    /// Off the heap each power of two of sizes has an interval of its own. This is its mean.
    uint64_t interval_for_blocks_of(uint64_t size_bytes) const;

    /// What the JVM counted and no sample stands for, of which any part may lie after `from_ns`. After an attach, a
    /// thread is sampled only once its TLAB is full or a collection retires it. 0 where chance can explain the gap.
    uint64_t unseen_bytes(uint64_t from_ns) const;

    /// An upper bound, also where chance can explain the gap, on what threads allocated after `from_ns` while they
    /// still had an old TLAB, or a draw from a coarser interval. Rows share it by their earliness. `check` adds all of
    /// it to an amount, unless the range begins after the first collection, and `compare` adds none.
    uint64_t hidden_bytes(uint64_t from_ns) const;

    /// The mean interval that was in force. A budget, --rate and thinning make it another than was asked for.
    uint64_t effective_interval_bytes() const;

    /// Older recordings tell that only by how they end.
    bool is_by_daemon() const { return start.by_daemon || (end && end->ending == events::Ending::kRotated); }

    /// How long the segment is, which for a first one is `duration_ns`.
    uint64_t length_ns() const { return duration_ns - start.segment_ns; }

    /// How much a gauge rose from its first known value to its last, or 0.
    uint64_t growth(uint64_t events::Gauges::*gauge) const;

private:
    void reach(uint64_t time_ns) { duration_ns = time_ns > duration_ns ? time_ns : duration_ns; }
};

}  // namespace heapsnoop::analysis
