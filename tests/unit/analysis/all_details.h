#pragma once

#include "analysis/views/collection_log.h"
#include "analysis/views/leaks.h"
#include "analysis/views/lifetimes.h"
#include "analysis/views/peak.h"
#include "analysis/views/timeline.h"

namespace heapsnoop::analysis {

inline Details all_details() {
    return {kKeep<Lifetimes>, kKeep<CollectionLog>, kKeep<Peak>, kKeep<Leaks>, kKeep<Timeline>};
}

}  // namespace heapsnoop::analysis
