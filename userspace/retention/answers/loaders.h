#pragma once

#include "retention/answers/chains.h"
#include "retention/answers/merged_tree.h"

namespace heapsnoop::retention {

std::vector<events::LoaderGroup> group_loaders(const ObjectGraph& graph, const MergedTree& tree, Chains& chains);

}  // namespace heapsnoop::retention
