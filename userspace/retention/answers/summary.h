#pragma once

#include "analysis/rows/grouping.h"
#include "retention/answers/chain_rows.h"

namespace heapsnoop::retention {

/// The tree with its largest `most_branches`, its holders and the class loaders. Uses up the graph's other edges.
events::Retention summarize(ObjectGraph& graph, const std::vector<SampledObject>& samples,
                            const analysis::Grouper& grouper, size_t most_branches);

}  // namespace heapsnoop::retention
