// Tests the growth of sites against the whole heap's. Survivors that only replace older objects are turnover, and
// objects that are older than the recording have no samples to show that. Either of these rules it out:
// - The site has kept more since some moment than the whole heap held then. That soon holds for a JVM that is traced
//   from its start.
// - The heap grew with the site between two full collections. If several sites grow and the heap grew by less, each
//   must be twice the shortfall. If a job or a batch holds enough to explain half the growth, only the rest counts.
// A load at once, far beyond the site's rate, makes the heap grow too, and is left out of both.
// Neither counts if sites that have ceased to allocate lost half as much meanwhile. A site is cleared as turnover only
// if the heap stayed level apart from proved leaks, and the site is large enough to have shown in it. Beside
// such a heap, sites that are too small to be listed at the stated interval are dropped, if others keep ten times as
// much as all of them.
#pragma once

#include "analysis/leaks/groups.h"

namespace heapsnoop::analysis {

struct TurnoverEvidence {
    uint64_t from_ns;
    uint64_t to_ns;
    std::optional<HeapChange> heap;
    std::span<const HeapLevels::Ceiling> ceilings;
    /// All watched survivors that were born within `heap`, selected or not.
    double newer_bytes;
    /// The long-lived dead of sites that have ceased to allocate, whose place another site may have taken.
    std::vector<Departed> retired;
    /// See steady_bytes.
    double steady_bytes;
    /// Held by small caches that filled early, and are not listed. The heap may have grown by that.
    double filled_bytes;
    /// The least growth that samples show.
    double least_bytes;
};

/// What sites hold whose oldest object is as old at the end as it was at the interim collection, as in a full cache
/// with expiry. They have added nothing to the heap. Any other site may have added all that it holds.
double steady_bytes(const std::map<RowKey, SiteGroup>& sites, uint64_t from_ns, uint64_t to_ns, uint64_t interim_ns);

/// Removes the groups that the heap proves to be turnover, and puts in doubt those that it does not prove to be more.
/// Returns whether the heap grew by more than the groups explain.
bool test_against_heap(std::vector<SiteGroup>& groups, const TurnoverEvidence& evidence);

}  // namespace heapsnoop::analysis
