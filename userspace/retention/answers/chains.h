#pragma once

#include <set>

#include "retention/graph/object_graph.h"

namespace heapsnoop::retention {

/// The shortest chains to a graph's objects, with runs and repeats folded. Objects share them, so asking for all takes
/// time in proportion to the graph.
class Chains {
public:
    using Id = uint32_t;

    /// The graph must outlive this.
    explicit Chains(const ObjectGraph& graph) : graph_(graph), ends_(large_vector<Id>(graph.nodes.size())) {}

    /// Equal for objects with equal chains, apart from their own classes.
    Id to(NodeId node);
    /// Equal for chains that differ only in their runs.
    Id without_runs(Id chain);

    events::Chain spelt(Id chain, const std::string& held_type) const;
    events::Chain spelt(NodeId node) { return spelt(to(node), graph_.classes[graph_.nodes[node].type].name); }

private:
    /// A chain is its last step, whose link is Links::kElement and stands for the held object.
    struct Step {
        Id previous = 0;
        LinkId link = Links::kElement;
        uint32_t run = 0;
        uint32_t period = 0;
    };

    Id intern(const Step& step);
    Id extend(Id chain, LinkId link, bool is_run);
    Id fold_repeat(Id last);
    NodeId previous(NodeId node) const;

    const ObjectGraph& graph_;
    std::vector<Id> ends_;  // by node; 0 until it is asked for
    std::vector<Step> steps_{1};
    boost::unordered_flat_map<std::array<uint32_t, 4>, Id> step_ids_;
    boost::unordered_flat_map<std::array<uint32_t, 3>, Id> extensions_;
    boost::unordered_flat_map<Id, Id> plain_{{0, 0}};
    std::vector<std::set<std::string>> runs_{1};
    std::map<std::set<std::string>, uint32_t> run_ids_;
};

}  // namespace heapsnoop::retention
