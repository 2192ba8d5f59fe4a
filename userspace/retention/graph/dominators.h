#pragma once

#include "retention/graph/object_graph.h"

namespace heapsnoop::retention {

/// For each node, the last one that all ways to it pass through. That is an earlier node, except for node 0.
/// `tree` has each node's parent. `other_edges` is used up, since memory is at its peak here.
std::vector<NodeId> immediate_dominators(const std::vector<NodeId>& tree, std::deque<Edge> other_edges);

}  // namespace heapsnoop::retention
