// The rows of `why PID` and `why --class`: some objects, by the chains that hold them.
#pragma once

#include "analysis/retention_report.h"
#include "retention/answers/chains.h"

namespace heapsnoop::retention {

/// A watched object of a recording.
struct SampledObject {
    events::ObjectId id;
    std::string site, type;
    analysis::Weighted weight;
    bool has_survived;                // a collection
    NodeId node = ObjectGraph::kTop;  // until it is found
};

/// The largest `top` rows.
std::vector<analysis::ChainRow> rows_by_site(Chains& chains, const std::vector<SampledObject>& samples, size_t top);
/// Of all instances of the classes that are wanted, by index.
std::vector<analysis::ChainRow> rows_by_class(const ObjectGraph& graph, Chains& chains, const std::vector<bool>& wanted,
                                              size_t top);

}  // namespace heapsnoop::retention
