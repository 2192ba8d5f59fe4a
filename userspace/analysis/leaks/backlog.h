// Tells a queue that falls behind from a window, a batch or a cache. docs/estimates.md gives the reasoning.
#pragma once

#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

/// The growth of a site whose oldest objects die first, if it held more, and for longer, at the end than at `interim`,
/// a collection of the whole heap. `heap_bytes_per_s` is the least growth of the heap that nothing else explains.
std::optional<Growth> find_backlog(const SiteHistory& site, const events::Collection& interim, double heap_bytes_per_s);

}  // namespace heapsnoop::analysis
