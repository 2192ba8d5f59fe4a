// The three searches of `heapsnoop why`. Each says on stderr that it is about to pause the JVM.
#pragma once

#include "retention/heap_search.h"
#include "retention/retainers.h"
#include "retention/search_targets.h"
#include "target/jvm.h"

namespace heapsnoop::tracing {

using SearchLimits = capture::HeapSearch::Limits;

/// Throws now what a search for holders would throw because it could crash the JVM. Does not pause it.
void require_searchable(const target::Jvm& jvm);

/// Some lease must still be watching the suspects.
analysis::RetentionReport search_sites(const target::Jvm& jvm, const SearchLimits& limits,
                                       const analysis::SearchTargets& suspects, size_t top);

/// `name` may leave out the package and the outer classes.
analysis::RetentionReport search_class(const target::Jvm& jvm, const SearchLimits& limits, const std::string& name,
                                       size_t top);

enum class Collect : bool { kNo, kFirst };
analysis::RetentionReport count_classes(const target::Jvm& jvm, const SearchLimits& limits, Collect collect);

}  // namespace heapsnoop::tracing
