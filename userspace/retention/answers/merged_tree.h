#pragma once

#include "analysis/rows/grouping.h"
#include "retention/graph/object_graph.h"

namespace heapsnoop::retention {

using BranchId = uint32_t;

/// A graph's dominator tree, in which the objects that the same links lead to share a branch.
class MergedTree {
public:
    static constexpr BranchId kTrunk = 0;

    struct Branch {
        BranchId parent;  // an earlier one
        LinkId link;
        events::Amount retained;
        /// Of what each object retains that comes in through the link.
        double entering_bytes = 0, entering_squares = 0;
        NodeId largest = ObjectGraph::kTop;
        bool is_recursive = false;       // its link comes again beneath it
        std::vector<BranchId> children;  // largest first

        /// How many objects of equal size those amount to.
        double breadth() const { return entering_squares > 0 ? entering_bytes * entering_bytes / entering_squares : 1; }
    };

    /// Uses up the graph's other edges, and adds to its links. Both must outlive this.
    MergedTree(ObjectGraph& graph, const analysis::Grouper& grouper);

    const std::vector<Branch>& branches() const { return branches_; }
    BranchId branch_of(NodeId node) const { return branch_of_[node]; }
    /// What each of the graph's loaders and its classes retain.
    const std::vector<events::Amount>& retained_by_loaders() const { return retained_by_loaders_; }
    /// The objects that end at each branch, by the first class of each name.
    const auto& own_classes() const { return own_classes_; }

private:
    void sum_retained(const std::vector<NodeId>& dominators);
    void sum_loaders(const std::vector<NodeId>& dominators);
    bool names_owner(NodeId node) const;
    BranchId place(NodeId node, NodeId dominator, NodeId owned);
    LinkId shared_link(ClassIndex within, LinkId owner);
    LinkId referent_link(NodeId referent);
    BranchId child(BranchId parent, LinkId link, NodeId node);
    std::optional<BranchId> folds_into(BranchId parent, LinkId link) const;

    ObjectGraph& graph_;
    const analysis::Grouper& grouper_;
    std::vector<uint64_t> retained_bytes_;  // by node
    std::vector<uint32_t> retained_objects_;
    std::vector<events::Amount> retained_by_loaders_;
    std::vector<BranchId> branch_of_;
    std::vector<Branch> branches_;
    boost::unordered_flat_map<std::pair<BranchId, LinkId>, BranchId> children_;
    boost::unordered_flat_map<std::pair<BranchId, ClassIndex>, events::Amount> own_classes_;
    boost::unordered_flat_map<std::pair<ClassIndex, LinkId>, LinkId> shared_links_;
    boost::unordered_flat_map<std::pair<BranchId, LinkId>, LinkId> referent_links_;
    LinkId several_roots_, elided_;
};

}  // namespace heapsnoop::retention
