// The model of a heap profile that pprof and the exporters share.
#pragma once

#include <algorithm>

#include "analysis/rows/grouping.h"

namespace heapsnoop::analysis {

/// Estimates, rounded and without their intervals, so that they can be added and subtracted.
struct Usage {
    uint64_t objects = 0;
    uint64_t bytes = 0;

    void operator+=(const Usage& other) {
        objects += other.objects;
        bytes += other.bytes;
    }

    /// The difference, but never below zero.
    Usage minus(const Usage& other) const {
        return {objects - std::min(objects, other.objects), bytes - std::min(bytes, other.bytes)};
    }
};

struct UsageRow {
    RowKey key;
    Usage allocated;
    Usage in_use;
};

}  // namespace heapsnoop::analysis
