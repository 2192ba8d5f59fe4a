#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/stats/tally.h"
#include "jvmti-map/search/protocol.h"

namespace heapsnoop::analysis {

/// One reference of a chain, by name.
struct Link {
    helper::search::Via via;
    std::string type;
    std::string member;
    /// The fields through which objects of this class lead to one another first, as `next` does in a list.
    std::set<std::string> run;
    /// If not 0, that many links up to this one repeat.
    size_t period = 0;

    auto operator<=>(const Link&) const = default;
};

/// Root first. The last link has Via::kElement, and stands for the held object itself.
using Chain = std::vector<Link>;

/// Leaves out array elements, and folds runs and repeats.
Chain fold_chain(const std::vector<Link>& path, const std::string& held_type);

/// Some sampled objects, and the chain that holds them.
struct Holder {
    Chain chain;
    Tally held;
};

/// Joins the chains that differ only in their runs under the one that holds most. Largest first.
std::vector<Holder> join_holders(std::vector<Holder> holders);

}  // namespace heapsnoop::analysis
