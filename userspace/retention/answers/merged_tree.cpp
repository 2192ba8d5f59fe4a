#include "retention/answers/merged_tree.h"

#include <algorithm>
#include <set>

#include "retention/graph/dominators.h"

namespace heapsnoop::retention {
namespace {

/// Past that many branches, or that depth, only an object that retains much starts a new one.
constexpr size_t kMostBranches = 1 << 18;
constexpr size_t kDeepestBranch = 96;

}  // namespace

MergedTree::MergedTree(ObjectGraph& graph)
    : graph_(graph),
      branches_{{kTrunk, Links::kElement}},
      shared_links_(graph.classes.size(), Links::kElement),
      several_roots_(graph.links.intern({events::Via::kSeveralRoots})),
      elided_(graph.links.intern({events::Via::kElided})) {
    std::vector<NodeId> dominators = immediate_dominators(graph.nodes.parents(), std::exchange(graph.other_edges, {}));
    sum_retained(dominators);
    sum_loaders(dominators);

    branch_of_ = large_vector(graph.nodes.size(), kTrunk);
    // Once a node is placed, its entry here is the last link on its shortest way that is no element and no run.
    std::vector<LinkId>& entries = dominators;
    for (NodeId node = 1; node < graph.nodes.size(); node++) {
        const Node& it = graph.nodes[node];
        const bool goes_on = it.link == Links::kElement || graph.continues_run(node);
        const NodeId dominator = std::exchange(entries[node], goes_on ? entries[it.parent] : it.link);
        const bool stays = dominator == it.parent && goes_on;
        const BranchId branch = branch_of_[node] = stays ? branch_of_[dominator] : place(node, dominator, entries[node]);
        if (it.is_root()) continue;
        own_classes_[{branch, graph.class_of(node)}] += it.amount();
        NodeId& largest = branches_[branch].largest;
        if (largest == ObjectGraph::kTop || retained_bytes_[node] > retained_bytes_[largest]) largest = node;
    }

    for (const auto& [key, amount] : own_classes_) branches_[key.first].retained += amount;
    for (BranchId id = branches_.size() - 1; id > kTrunk; id--) {
        branches_[branches_[id].parent].retained += branches_[id].retained;
        if (branches_[id].retained.objects != 0) branches_[branches_[id].parent].children.push_back(id);
    }
    for (Branch& branch : branches_) {
        std::ranges::sort(branch.children, {}, [&](BranchId id) { return std::pair(~branches_[id].retained.bytes, id); });
    }
}

void MergedTree::sum_retained(const std::vector<NodeId>& dominators) {
    retained_bytes_ = large_vector<uint64_t>(graph_.nodes.size());
    retained_objects_ = large_vector<uint32_t>(graph_.nodes.size());
    for (NodeId node = graph_.nodes.size() - 1; node > ObjectGraph::kTop; node--) {
        const events::Amount own = graph_.nodes[node].amount();
        retained_bytes_[dominators[node]] += retained_bytes_[node] += own.bytes;
        retained_objects_[dominators[node]] += retained_objects_[node] += own.objects;
    }
}

/// A loader and its classes all refer to one another, so one of them is near above each that another dominates.
void MergedTree::sum_loaders(const std::vector<NodeId>& dominators) {
    constexpr int kFarthest = 32;
    for (const ObjectGraph::Loader& loader : graph_.loaders) {
        std::set<NodeId> members(loader.mirrors.begin(), loader.mirrors.end());
        members.insert(loader.node);
        members.erase(ObjectGraph::kTop);
        events::Amount& sum = retained_by_loaders_.emplace_back();
        for (const NodeId member : members) {
            NodeId above = dominators[member];
            for (int steps = 0; steps < kFarthest && !members.contains(above); steps++) above = dominators[above];
            if (!members.contains(above)) sum += {retained_bytes_[member], retained_objects_[member]};
        }
    }
}

BranchId MergedTree::place(NodeId node, NodeId dominator, LinkId entry) {
    const BranchId above = branch_of_[dominator];
    if (dominator == graph_.nodes[node].parent) return child(above, entry, node);
    // No one reference leads here. Beneath a root, the last one on the shortest way tells such objects apart.
    if (dominator == ObjectGraph::kTop) return child(child(kTrunk, several_roots_, node), entry, node);
    if (graph_.nodes[dominator].is_root()) return child(above, entry, node);
    const ClassIndex type = graph_.class_of(dominator);
    if (type == graph_.class_of(node)) return above;
    if (shared_links_[type] == Links::kElement) {
        const ObjectGraph::Class& its = graph_.classes[type];
        shared_links_[type] = graph_.links.intern({events::Via::kShared, its.name}, its.is_of_jdk);
    }
    return child(above, shared_links_[type], node);
}

/// A link that comes again leads back to its earlier branch, so that recursive structures stay flat. The JDK's
/// collections come again in one another without any recursion, so theirs do so only the fourth time in a row.
std::optional<BranchId> MergedTree::folds_into(BranchId parent, LinkId link) const {
    const bool is_of_jdk = graph_.links.is_of_jdk(link);
    bool is_in_a_row = true;
    size_t repeats = 0, depth = 0;
    for (BranchId at = parent; at != kTrunk; at = branches_[at].parent, depth++) {
        is_in_a_row = is_in_a_row && graph_.links.is_of_jdk(branches_[at].link);
        if (branches_[at].link == link && (!is_of_jdk || (is_in_a_row && ++repeats == 3))) return at;
    }
    return depth < kDeepestBranch ? std::nullopt : std::optional(parent);
}

BranchId MergedTree::child(BranchId parent, LinkId link, NodeId node) {
    if (branches_[parent].link == elided_) return parent;
    auto known = children_.find({parent, link});
    if (known == children_.end()) {
        const bool is_small = retained_bytes_[node] < retained_bytes_[ObjectGraph::kTop] / kMostBranches * 16;
        if (branches_.size() >= kMostBranches && is_small && link != elided_) return child(parent, elided_, node);
        const std::optional<BranchId> earlier = folds_into(parent, link);
        known = children_.emplace(std::pair(parent, link), earlier.value_or(branches_.size())).first;
        if (!earlier) branches_.push_back({parent, link});
    }
    Branch& branch = branches_[known->second];
    const auto bytes = static_cast<double>(retained_bytes_[node]);
    branch.entering_bytes += bytes;
    branch.entering_squares += bytes * bytes;
    return known->second;
}

}  // namespace heapsnoop::retention
