#include "retention/shortest_paths.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace heapsnoop::analysis {
namespace {

using search::Edge;
using search::Via;

constexpr uint32_t kHeadEdges = 32;
constexpr uint32_t kTailEdges = 96;

uint64_t cost_of(Via via) {
    switch (via) {
        case Via::kField:
        case Via::kElement:
        case Via::kStatic:
            return 1;
        case Via::kThread:
        case Via::kClassOf:
        case Via::kLoaderOf:
            return 2;
        case Via::kClassData:
        case Via::kJniGlobal:
            return 8;
        case Via::kElided:
            return 1000;
        default:
            return 200;
    }
}

}  // namespace

ShortestPaths::ShortestPaths(std::vector<Edge> edges) : edges_(std::move(edges)) {
    std::ranges::stable_sort(edges_, {}, &Edge::from);
    for (const Edge& edge : edges_) nodes_.push_back({edge.to});
    std::ranges::sort(nodes_, {}, &Node::object);
    nodes_.erase(std::ranges::unique(nodes_, {}, &Node::object).begin(), nodes_.end());

    using Offer = std::tuple<uint64_t, uint32_t, uint32_t>;  // cost, edge, parent
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    const auto offer_edges = [&](uint64_t object, uint32_t node, uint64_t cost) {
        for (const Edge& edge : std::ranges::equal_range(edges_, object, {}, &Edge::from)) {
            offers.emplace(cost + cost_of(edge.via), &edge - edges_.data(), node);
        }
    };
    offer_edges(0, kNone, 0);
    while (!offers.empty()) {
        const auto [cost, edge, parent] = offers.top();
        offers.pop();
        const uint32_t index = find(edges_[edge].to);
        Node& node = nodes_[index];
        if (node.edge != kNone) continue;
        const uint32_t depth = parent == kNone ? 1 : nodes_[parent].depth + 1;
        node = {node.object, edge, parent, depth <= kHeadEdges ? index : nodes_[parent].head, depth};
        offer_edges(node.object, index, cost);
    }
}

uint32_t ShortestPaths::find(uint64_t object) const {
    const auto found = std::ranges::lower_bound(nodes_, object, {}, &Node::object);
    return found != nodes_.end() && found->object == object ? found - nodes_.begin() : kNone;
}

std::vector<Edge> ShortestPaths::to(uint64_t object) const {
    std::vector<Edge> path;
    for (uint32_t index = find(object); index != kNone && nodes_[index].edge != kNone;) {
        const Node& node = nodes_[index];
        const bool elide = path.size() == kTailEdges && node.head != index;
        path.push_back(elide ? Edge{.via = Via::kElided} : edges_[node.edge]);
        index = elide ? node.head : node.parent;
    }
    std::ranges::reverse(path);
    return path;
}

}  // namespace heapsnoop::analysis
