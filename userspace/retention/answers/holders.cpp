#include "retention/answers/holders.h"

#include <algorithm>
#include <set>

namespace heapsnoop::retention {
namespace {

using events::Via;

constexpr size_t kMostHolders = 100;
/// A smaller share of the reachable heap is no holder.
constexpr uint64_t kSmallestShareDivisor = 500;

/// How much a link tells a user, least first.
enum class Merit : uint8_t { kInsideJdk, kInsideLibraryStructure, kLibrary, kInsideOwnStructure, kOwn };

bool leads_through_class(Via via) {
    return via == Via::kClassOf || via == Via::kLoaderOf || via == Via::kLoaderData || via == Via::kClassData;
}

class HolderSearch {
public:
    HolderSearch(const ObjectGraph& graph, const MergedTree& tree, const std::vector<bool>& leaked,
                 const analysis::Grouper& grouper)
        : graph_(graph),
          branches_(tree.branches()),
          grouper_(grouper),
          least_bytes_(bytes(MergedTree::kTrunk) / kSmallestShareDivisor) {
        for (size_t index = 0; index < leaked.size(); index++) {
            if (!leaked[index]) continue;
            pinned_bytes_[pin_of(tree.branch_of(graph.loaders[index].node))] += tree.retained_by_loaders()[index].bytes;
        }
    }

    std::vector<BranchId> holders() {
        add_piles(MergedTree::kTrunk, 1);
        sort(piles_);
        std::vector<BranchId> found;
        for (const BranchId pile : piles_) {
            if (is_beneath_holder(pile)) continue;
            found.push_back(holder_of(pile));
            holders_.insert(found.back());
            for (BranchId at = found.back(); at != MergedTree::kTrunk; at = branches_[at].parent) taken_.insert(at);
        }
        sort(found);
        found.resize(std::min(found.size(), kMostHolders));
        return found;
    }

private:
    uint64_t bytes(BranchId branch) const { return branches_[branch].retained.bytes; }
    const events::Link& link(BranchId branch) const { return graph_.links[branches_[branch].link]; }
    void sort(std::vector<BranchId>& list) const {
        std::ranges::stable_sort(list, std::greater(), [&](BranchId branch) { return bytes(branch); });
    }

    /// These only gather other branches.
    bool is_heading(BranchId branch) const {
        const Via via = link(branch).via;
        return branch == MergedTree::kTrunk || via == Via::kSeveralRoots ||
               (via >= Via::kSoft && link(branch).type.empty());
    }

    /// Such a branch says more about what is shared than the object does that it is within.
    bool names_owner(BranchId branch) const { return link(branch).via == Via::kShared && !link(branch).member.empty(); }

    /// The last link above a loader that does not just lead from an object to its class, and so on.
    BranchId pin_of(BranchId branch) const {
        while (leads_through_class(link(branch).via)) branch = branches_[branch].parent;
        return branch;
    }

    /// Whether hardly more objects share the branch than the `breadth` of those above it.
    bool is_narrow(BranchId branch, double breadth) const {
        // The classes of several loaders are the victims of what holds those.
        const double widening = leads_through_class(link(branch).via) ? 1.5 : 4;
        // The threads of a pool share a root.
        const bool is_below_pool = link(branches_[branch].parent).via == Via::kThread;
        return is_below_pool || branches_[branch].breadth() <= widening * breadth;
    }

    /// Many objects that are all different, as a container's beans are, are no pile: their fields are narrow again.
    bool is_assorted(BranchId branch, double breadth) const {
        uint64_t narrow_bytes = 0;
        for (const BranchId child : large_children(branch))
            narrow_bytes += is_narrow(child, breadth) ? bytes(child) : 0;
        return !leads_through_class(link(branch).via) && 2 * narrow_bytes > bytes(branch);
    }

    std::vector<BranchId> large_children(BranchId branch) const {
        std::vector<BranchId> large;
        for (const BranchId child : branches_[branch].children) {
            if (bytes(child) >= least_bytes_ && link(child).via != Via::kElided) large.push_back(child);
        }
        return large;
    }

    /// Whether it is a pile whatever is beneath it: by the objects that end there, or by the loaders that it pins.
    bool is_pile_itself(BranchId branch) const {
        uint64_t own_bytes = bytes(branch);
        for (const BranchId child : branches_[branch].children) own_bytes -= bytes(child);
        const auto pinned = pinned_bytes_.find(branch);
        return 3 * own_bytes > bytes(branch) || (pinned != pinned_bytes_.end() && 2 * pinned->second > bytes(branch));
    }

    void add_piles(BranchId branch, double breadth) {
        std::vector<std::pair<BranchId, double>> onward;
        std::vector<BranchId> wide;
        uint64_t onward_bytes = 0;
        for (const BranchId child : large_children(branch)) {
            if (is_heading(child)) {
                onward.emplace_back(child, 1);
            } else if (is_narrow(child, breadth)) {
                onward.emplace_back(child, branches_[child].breadth());
            } else if (names_owner(child) || is_assorted(child, breadth)) {
                onward.emplace_back(child, breadth);
            } else {
                wide.push_back(child);
                continue;
            }
            onward_bytes += bytes(child);
        }
        if (!is_heading(branch) && (2 * onward_bytes <= bytes(branch) || is_pile_itself(branch))) {
            piles_.push_back(branch);
            return;
        }
        for (const auto& [child, its_breadth] : onward) add_piles(child, its_breadth);
        piles_.insert(piles_.end(), wide.begin(), wide.end());
    }

    bool is_beneath_holder(BranchId branch) const {
        for (; branch != MergedTree::kTrunk; branch = branches_[branch].parent) {
            if (holders_.contains(branch)) return true;
        }
        return false;
    }

    Merit merit(BranchId branch) const {
        const events::Link& its = link(branch);
        if (its.via == Via::kLocal || (its.via == Via::kField && !its.name.empty())) return Merit::kOwn;
        if (its.via == Via::kThread) return Merit::kLibrary;
        const bool names_field = its.via == Via::kField || its.via == Via::kStatic || names_owner(branch);
        if (!names_field) return Merit::kInsideJdk;
        const bool is_inside = branches_[branch].is_recursive;
        if (grouper_.is_own(its.via == Via::kShared ? its.member : its.type))
            return is_inside ? Merit::kInsideOwnStructure : Merit::kOwn;
        if (its.via != Via::kStatic && graph_.links.is_of_jdk(branches_[branch].link)) return Merit::kInsideJdk;
        return is_inside ? Merit::kInsideLibraryStructure : Merit::kLibrary;
    }

    BranchId holder_of(BranchId pile) const {
        BranchId best = pile;
        for (BranchId at = branches_[pile].parent;
             !is_heading(at) && !taken_.contains(at) && 2 * bytes(at) <= 3 * bytes(pile); at = branches_[at].parent) {
            if (merit(at) > merit(best)) best = at;
        }
        return best;
    }

    const ObjectGraph& graph_;
    const std::vector<MergedTree::Branch>& branches_;
    const analysis::Grouper& grouper_;
    uint64_t least_bytes_;
    std::map<BranchId, uint64_t> pinned_bytes_;
    std::vector<BranchId> piles_;
    std::set<BranchId> holders_, taken_;
};

}  // namespace

std::vector<BranchId> find_holders(const ObjectGraph& graph, const MergedTree& tree, const std::vector<bool>& leaked,
                                   const analysis::Grouper& grouper) {
    return HolderSearch(graph, tree, leaked, grouper).holders();
}

}  // namespace heapsnoop::retention
