#include "retention/graph/dominators.h"

#include <gtest/gtest.h>

#include <random>

namespace heapsnoop::retention {
namespace {

/// By the definition: the last node whose removal cuts a node off.
std::vector<NodeId> dominators_by_removal(const std::vector<NodeId>& nodes, std::deque<Edge> edges) {
    for (NodeId node = 1; node < nodes.size(); node++) edges.push_back({nodes[node], node});
    std::vector<NodeId> dominators(nodes.size());
    for (NodeId removed = 1; removed < nodes.size(); removed++) {
        std::vector<bool> reached(nodes.size());
        reached[0] = true;
        for (bool grew = true; std::exchange(grew, false);) {
            for (const auto [from, to] : edges) {
                if (reached[from] && !reached[to] && to != removed) grew = reached[to] = true;
            }
        }
        for (NodeId node = removed + 1; node < nodes.size(); node++) {
            if (!reached[node]) dominators[node] = removed;
        }
    }
    return dominators;
}

TEST(Dominators, AreThoseOfTheDefinitionOnRandomGraphs) {
    std::mt19937 random(1);
    for (int round = 0; round < 500; round++) {
        std::vector<NodeId> nodes(2 + random() % 30);
        const NodeId reach = 1 + random() % 8;  // from lists to bushes
        for (NodeId node = 1; node < nodes.size(); node++) nodes[node] = node - 1 - random() % std::min(node, reach);
        std::deque<Edge> edges(random() % 16);
        for (Edge& edge : edges) edge = {NodeId(random() % nodes.size()), NodeId(1 + random() % (nodes.size() - 1))};
        ASSERT_EQ(immediate_dominators(nodes, edges), dominators_by_removal(nodes, edges)) << round;
    }
}

// The simpler algorithms take quadratic time on this, and a recursive one overflows its stack.
TEST(Dominators, OfALongListWhoseEndSharesManyObjectsWithTheTop) {
    constexpr NodeId kLength = 50'000;
    std::vector<NodeId> nodes(2 * kLength + 1);
    std::deque<Edge> edges;
    for (NodeId i = 1; i <= kLength; i++) {
        nodes[i] = i - 1;
        edges.push_back({i, std::max<NodeId>(i - 1, 1)});
        edges.push_back({kLength, kLength + i});
    }
    const std::vector<NodeId> dominators = immediate_dominators(nodes, edges);
    EXPECT_EQ(dominators[kLength], kLength - 1);
    EXPECT_EQ(dominators.back(), 0);
}

}  // namespace
}  // namespace heapsnoop::retention
