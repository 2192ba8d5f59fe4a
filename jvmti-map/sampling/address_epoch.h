#pragma once

#include "jvmti-map/base/pause_counters.h"
#include "jvmti-map/hotspot/heap.h"

namespace helper {

/// A time in which an address stands for one object. It ends with each pause, and with each full GC that has no event.
/// Such a GC is counted at its start, so take this before a call into the JVM, which waits for its end.
struct AddressEpoch {
    uint64_t pause_sequence;
    uint32_t full_collections;

    static AddressEpoch now(const PauseCounters& pauses) {
        return {pauses.sequence(), heap::unannounced_collections()};
    }

    /// Whether the addresses that were read since this was taken belong to it.
    bool lasts(const PauseCounters& pauses) const {
        return pause_sequence % 2 == 0 && pauses.is_still_at(pause_sequence) &&
               heap::unannounced_collections() == full_collections;
    }

    bool operator==(const AddressEpoch&) const = default;
};

}  // namespace helper
