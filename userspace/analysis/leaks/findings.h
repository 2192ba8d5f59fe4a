// The outcome of the search for leaks.
#pragma once

#include <set>
#include <vector>

#include "analysis/leaks/heap_levels.h"
#include "analysis/rows/grouping.h"
#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

/// What the sites of a finding have in common, the narrowest first.
enum class Scope : uint8_t { kSite, kLine, kMethod, kCaller, kClass, kTotal };

/// Sites that grow together. It is a leak if there is no doubt, and otherwise a suspect.
struct Finding : Growth {
    Scope scope = Scope::kSite;
    uint64_t sites = 1;
    uint32_t row = 0;            // its largest, in the profile
    events::FrameId caller = 0;  // of Scope::kCaller
    Tally live;
};

/// One row of a finding, with its share of the rate.
struct Leak : Growth {
    uint32_t row = 0;  // of the profile
    uint32_t finding = 0;
    Tally live;
    Tally unchecked;  // the part of that which may be garbage
};

struct LeakFindings {
    std::vector<Finding> findings;  // leaks, then suspects, the fastest first
    std::vector<Leak> rows;         // in the order of their findings
    std::optional<HeapChange> heap;
    /// The heap grew by more than the findings and the noise explain.
    bool has_unexplained_growth = false;
    /// What all sites have kept while `heap` changed.
    uint64_t kept_bytes = 0;
    /// So much died, and so little stayed, that few samples are enough to rule out a leak.
    bool has_kept_nothing = false;
    /// Less growth than this may not show.
    uint64_t least_bytes = 0;
    /// The sites with survivors that are not listed, but are too few or too recent to be cleared.
    std::set<RowKey> open_sites;
};

}  // namespace heapsnoop::analysis
