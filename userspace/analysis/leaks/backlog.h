// Tells a queue that falls behind from a window, a batch or a cache. A collection of the whole heap at about two thirds
// of the recording must show all of these:
// - The objects die in order of birth: some before that collection, some after it, and some that it saw are still
//   alive.
// - Since then the site has surely gained more than it lost, and the wait has grown by a fifth of that time.
// - The heap grew at half that rate throughout, and by more than the site lost.
#pragma once

#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

/// The growth of a site whose oldest objects die first, if it held more, and for longer, at the end than at `interim`,
/// a collection of the whole heap. `heap_bytes_per_s` is the least growth of the heap that nothing else explains.
std::optional<Growth> find_backlog(const SiteHistory& site, const events::Collection& interim, double heap_bytes_per_s);

}  // namespace heapsnoop::analysis
