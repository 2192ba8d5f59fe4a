#include "retention/answers/merged_tree.h"

#include <algorithm>
#include <set>

#include "retention/graph/dominators.h"

namespace heapsnoop::retention {
namespace {

using events::Via;

/// Past that many branches, or that depth, only an object that retains much starts a new one.
constexpr size_t kMostBranches = 1 << 18;
constexpr size_t kDeepestBranch = 96;

/// The field that a link stands for, with its class; empty if it is no field. A ThreadLocal's value stands for the
/// field that holds the ThreadLocal.
std::string qualified_field(const events::Link& link) {
    if (link.via == Via::kShared) return link.member;
    if (link.via != Via::kField && link.via != Via::kStatic) return "";
    return link.name.empty() ? link.type + '.' + link.member : link.name;
}

}  // namespace

MergedTree::MergedTree(ObjectGraph& graph, const analysis::Grouper& grouper)
    : graph_(graph),
      grouper_(grouper),
      branches_{{kTrunk, Links::kElement}},
      several_roots_(graph.links.intern({Via::kSeveralRoots})),
      elided_(graph.links.intern({Via::kElided})) {
    std::vector<NodeId> dominators = immediate_dominators(graph.nodes.parents(), std::exchange(graph.other_edges, {}));
    sum_retained(dominators);
    sum_loaders(dominators);

    branch_of_ = large_vector(graph.nodes.size(), kTrunk);
    // Once a node is placed, its entry here is the last node on its shortest way whose link names an owner.
    std::vector<NodeId>& owned = dominators;
    for (NodeId node = 1; node < graph.nodes.size(); node++) {
        const Node& it = graph.nodes[node];
        const bool goes_on = it.link == Links::kElement || graph.continues_run(node);
        const NodeId dominator = std::exchange(owned[node], !goes_on && names_owner(node) ? node : owned[it.parent]);
        const bool stays = dominator == it.parent && goes_on;
        const BranchId branch = branch_of_[node] = stays ? branch_of_[dominator] : place(node, dominator, owned[node]);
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
        std::ranges::sort(branch.children, {},
                          [&](BranchId id) { return std::pair(~branches_[id].retained.bytes, id); });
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

/// Whether its link says more than the inside of one of the JDK's collections would.
bool MergedTree::names_owner(NodeId node) const {
    const Node& it = graph_.nodes[node];
    const events::Link& link = graph_.links[it.link];
    return it.is_root() || link.via == Via::kStatic ||
           (link.via == Via::kField && (!graph_.links.is_of_jdk(it.link) || !link.name.empty()));
}

BranchId MergedTree::place(NodeId node, NodeId dominator, NodeId owned) {
    const Node& it = graph_.nodes[node];
    const BranchId above = branch_of_[dominator];
    const Via via = graph_.links[it.link].via;
    if (dominator == it.parent && !it.is_root() && (via == Via::kSoft || via == Via::kWeak)) {
        return child(above, referent_link(node), node);
    }
    if (dominator == it.parent) return child(above, it.link, node);

    // No one reference leads here. The last owner on the shortest way tells such objects apart, unless that is the
    // dominator itself.
    const ClassIndex type = graph_.class_of(dominator);
    if (type == graph_.class_of(node)) return above;
    const bool has_owner =
        owned > dominator && (graph_.nodes[dominator].is_root() || graph_.nodes[owned].parent != dominator);
    const LinkId link = shared_link(type, has_owner ? graph_.nodes[owned].link : Links::kElement);
    return child(dominator == ObjectGraph::kTop ? child(kTrunk, several_roots_, node) : above, link, node);
}

LinkId MergedTree::shared_link(ClassIndex within, LinkId owner) {
    const auto [place, is_new] = shared_links_.try_emplace({within, owner});
    if (!is_new) return place->second;
    const events::Link& its = graph_.links[owner];
    const bool has_class = within != HeapReader::kNoClass;
    const events::Link link{Via::kShared, has_class ? graph_.classes[within].name : "", qualified_field(its),
                            its.via == Via::kThread || its.via == Via::kLocal ? its.name : ""};
    const bool is_of_jdk = graph_.links.is_of_jdk(owner) && (!has_class || graph_.classes[within].is_of_jdk);
    return place->second = graph_.links.intern(link, is_of_jdk);
}

/// Names the nearest field of the user's that retains the reference, so that each cache has a branch of its own.
LinkId MergedTree::referent_link(NodeId referent) {
    const LinkId plain = graph_.nodes[referent].link;
    const auto reference = std::ranges::lower_bound(graph_.referents, referent, {}, &Edge::to);
    if (reference == graph_.referents.end() || reference->to != referent) return plain;
    const BranchId of_reference = branch_of_[reference->from];
    const auto [place, is_new] = referent_links_.try_emplace({of_reference, plain}, plain);
    for (BranchId at = of_reference; is_new && at != kTrunk; at = branches_[at].parent) {
        const std::string field = qualified_field(graph_.links[branches_[at].link]);
        if (field.empty() || graph_.links.is_of_jdk(branches_[at].link) || !grouper_.is_own(field)) continue;
        events::Link link = graph_.links[plain];
        link.name = field;
        return place->second = graph_.links.intern(link, false);
    }
    return place->second;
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
        for (BranchId at = parent; earlier && at >= *earlier; at = branches_[at].parent)
            branches_[at].is_recursive = true;
    }
    Branch& branch = branches_[known->second];
    const auto bytes = static_cast<double>(retained_bytes_[node]);
    branch.entering_bytes += bytes;
    branch.entering_squares += bytes * bytes;
    return known->second;
}

}  // namespace heapsnoop::retention
