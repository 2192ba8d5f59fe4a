#pragma once

#include "retention/answers/chains.h"
#include "retention/answers/merged_tree.h"

namespace heapsnoop::retention {

/// For each of the graph's loaders: whether it is strongly held, and newer ones of its class have defined most of its
/// classes again, and most of the user's among them. Two applications with the same libraries differ in the latter.
std::vector<bool> leaked_loaders(const ObjectGraph& graph, const analysis::Grouper& grouper);

std::vector<events::LoaderGroup> group_loaders(const ObjectGraph& graph, const MergedTree& tree,
                                               const std::vector<bool>& leaked, Chains& chains);

}  // namespace heapsnoop::retention
