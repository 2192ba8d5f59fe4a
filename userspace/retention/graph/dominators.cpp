// Lengauer and Tarjan's algorithm, with path compression alone: O(E log V) on any graph.
//
// Most of a heap is trees. A node whose subtree no other edge enters or leaves is dominated by its parent, and has no
// say in the rest, so the algorithm runs only on the others, the core.
#include "retention/graph/dominators.h"

#include <algorithm>
#include <numeric>

namespace heapsnoop::retention {
namespace {

using Numbers = std::vector<uint32_t>;
constexpr uint32_t kNoNumber = UINT32_MAX;

/// The edges from each vertex, in one array.
struct Adjacency {
    Numbers starts, targets;

    /// `for_each_edge(visit)` calls `visit(from, to)`, and is called twice.
    Adjacency(size_t vertices, const auto& for_each_edge) : starts(large_vector<uint32_t>(vertices + 1)) {
        for_each_edge([&](uint32_t from, uint32_t /*to*/) { starts[from]++; });
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        targets = large_vector<uint32_t>(starts.back());
        for_each_edge([&](uint32_t from, uint32_t to) { targets[--starts[from]] = to; });
    }

    size_t size() const { return starts.size() - 1; }
    std::span<const uint32_t> of(uint32_t vertex) const {
        return std::span(targets).subspan(starts[vertex], starts[vertex + 1] - starts[vertex]);
    }
};

/// Each node's index in the core, or kNoNumber. Returns how many there are.
uint32_t number_core(const std::vector<NodeId>& tree, const std::deque<Edge>& other_edges, Numbers& indexes) {
    indexes = large_vector(tree.size(), kNoNumber);
    indexes[ObjectGraph::kTop] = 0;
    for (const auto [from, to] : other_edges) indexes[from] = indexes[to] = 0;
    for (size_t node = tree.size(); node-- > 1;) {
        if (indexes[node] == 0) indexes[tree[node]] = 0;
    }
    uint32_t count = 0;
    for (uint32_t& index : indexes) {
        if (index == 0) index = count++;
    }
    return count;
}

/// Gives each vertex its place in a depth-first search, and each place its parent's.
void search_depth_first(const Adjacency& graph, Numbers& places, Numbers& parents) {
    places = large_vector(graph.size(), kNoNumber);
    parents = large_vector<uint32_t>(graph.size());
    std::deque<std::pair<uint32_t, uint32_t>> path{{0, graph.starts[0]}};  // a vertex and its next edge
    places[0] = 0;
    for (uint32_t count = 1; !path.empty();) {
        auto& [vertex, edge] = path.back();
        if (edge == graph.starts[vertex + 1]) {
            path.pop_back();
        } else if (const uint32_t next = graph.targets[edge++]; places[next] == kNoNumber) {
            parents[count] = places[vertex];
            places[next] = count++;
            path.emplace_back(next, graph.starts[next]);
        }
    }
}

/// Vertices are in depth-first order. `ancestors` starts as their parents, which `predecessors` leaves out.
Numbers lengauer_tarjan(const Adjacency& predecessors, Numbers ancestors) {
    const auto count = static_cast<uint32_t>(ancestors.size());
    Numbers semis = large_vector<uint32_t>(count), labels = large_vector<uint32_t>(count);
    std::iota(semis.begin(), semis.end(), 0);
    std::iota(labels.begin(), labels.end(), 0);
    // Until a vertex is reached, this starts the list of those whose semidominator it is. Then it links the list that
    // the vertex is on, and at last it holds its dominator.
    Numbers dominators = large_vector(count, kNoNumber);
    std::deque<uint32_t> path;

    // The vertex with the least semidominator on the way up, among those after `last_unlinked`.
    const auto evaluate = [&](uint32_t vertex, uint32_t last_unlinked) {
        if (vertex <= last_unlinked) return vertex;
        for (uint32_t at = vertex; ancestors[at] > last_unlinked; at = ancestors[at]) path.push_back(at);
        for (; !path.empty(); path.pop_back()) {
            const uint32_t at = path.back(), above = ancestors[at];
            if (semis[labels[above]] < semis[labels[at]]) labels[at] = labels[above];
            ancestors[at] = ancestors[above];
        }
        return labels[vertex];
    };

    for (uint32_t vertex = count; vertex-- > 0;) {
        for (uint32_t waiting = dominators[vertex]; waiting != kNoNumber;) {
            const uint32_t least = evaluate(waiting, vertex);
            waiting = std::exchange(dominators[waiting], semis[least] < vertex ? least : vertex);
        }
        if (vertex == 0) break;
        uint32_t semi = ancestors[vertex];
        for (const uint32_t from : predecessors.of(vertex)) semi = std::min(semi, semis[evaluate(from, vertex)]);
        semis[vertex] = semi;
        dominators[vertex] = std::exchange(dominators[semi], vertex);
    }
    dominators[0] = 0;
    for (uint32_t vertex = 1; vertex < count; vertex++) {
        if (dominators[vertex] != semis[vertex]) dominators[vertex] = dominators[dominators[vertex]];
    }
    return dominators;
}

}  // namespace

std::vector<NodeId> immediate_dominators(const std::vector<NodeId>& tree, std::deque<Edge> other_edges) {
    Numbers indexes, places, parents;
    const uint32_t count = number_core(tree, other_edges, indexes);
    std::optional<Adjacency> graph(std::in_place, count, [&](const auto& visit) {
        for (const auto [from, to] : other_edges) visit(indexes[from], indexes[to]);
        for (size_t node = 1; node < tree.size(); node++) {
            if (indexes[node] != kNoNumber) visit(indexes[tree[node]], indexes[node]);
        }
    });
    other_edges = {};
    search_depth_first(*graph, places, parents);
    graph = Adjacency(count, [&](const auto& visit) {
        for (uint32_t from = 0; from < count; from++) {
            for (const uint32_t to : graph->of(from)) {
                if (parents[places[to]] != places[from]) visit(places[to], places[from]);
            }
        }
    });
    for (uint32_t& index : indexes) {
        if (index != kNoNumber) index = places[index];
    }
    places = Numbers();
    const Numbers dominators = lengauer_tarjan(*graph, std::move(parents));
    graph.reset();

    Numbers nodes_by_place = large_vector<uint32_t>(count);
    for (NodeId node = 0; node < tree.size(); node++) {
        if (indexes[node] != kNoNumber) nodes_by_place[indexes[node]] = node;
    }
    for (NodeId node = 0; node < tree.size(); node++) {
        indexes[node] = indexes[node] != kNoNumber ? nodes_by_place[dominators[indexes[node]]] : tree[node];
    }
    return indexes;
}

}  // namespace heapsnoop::retention
