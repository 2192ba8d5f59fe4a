// Rules out a leak in a program that allocates too little for the usual count of samples.
#pragma once

#include "analysis/leaks/groups.h"

namespace heapsnoop::analysis {

struct QuietEvidence {
    uint64_t from_ns;
    uint64_t to_ns;
    /// The program ended before it could let go of what a later collection found unused.
    uint64_t unreleased_from_ns;
    std::optional<HeapChange> heap;
    uint64_t interval_bytes;
};

/// Whether what stayed is surely less than the least leak, and than a third of what died, and the heap agrees.
bool has_kept_nothing(const std::map<RowKey, SiteGroup>& sites, const Profile& profile, const QuietEvidence& evidence);

}  // namespace heapsnoop::analysis
