#pragma once

#include "analysis/rows/grouping.h"
#include "retention/answers/merged_tree.h"

namespace heapsnoop::retention {

/// The branches at which the heap piles up, largest first, and none beneath another.
///
/// It goes down from each root for as long as a few objects retain all that is below. Where many take over, that is a
/// pile. From there it goes back up to the field of the user's that holds the pile and little else, if there is one.
/// It never goes into the loaders that are `leaked`, since their classes are the victims of what pins them.
std::vector<BranchId> find_holders(const ObjectGraph& graph, const MergedTree& tree, const std::vector<bool>& leaked,
                                   const analysis::Grouper& grouper);

}  // namespace heapsnoop::retention
