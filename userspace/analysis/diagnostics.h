// When something is worth a note beside a report. render/notes/ words the notes.
#pragma once

#include <optional>

#include "analysis/report.h"

namespace heapsnoop::analysis {

bool has_metaspace_grown(const History& history);
bool have_threads_grown(const History& history);
/// It had an OOM kill, or is near its limit.
bool is_cgroup_short_of_memory(const History& history);
/// No collection has left it under half full, and most of that is older than the recording.
bool was_heap_mostly_full(const Report& report);
/// Of a view of live objects.
bool is_much_unchecked(const Report& report);
/// Whether the samples and the JVM's own count of allocation differ by more than chance and loss explain.
bool contradicts_jvm_count(const History& history);

/// A first row with too few samples, and either of two ways to get enough.
struct ThinEvidence {
    uint64_t samples = 0;
    std::optional<double> advised_seconds;  // unless nobody would wait that long
    std::optional<uint64_t> advised_interval_bytes;
};

std::optional<ThinEvidence> thin_evidence(const Report& report);

}  // namespace heapsnoop::analysis
