#include "retention/answers/holders.h"

#include <algorithm>
#include <set>

namespace heapsnoop::retention {
namespace {

using events::Via;

constexpr size_t kMostHolders = 100;
/// A smaller share of the reachable heap is no holder.
constexpr uint64_t kSmallestShareDivisor = 500;

class HolderSearch {
public:
    HolderSearch(const ObjectGraph& graph, const MergedTree& tree, const analysis::Grouper& grouper)
        : graph_(graph),
          branches_(tree.branches()),
          grouper_(grouper),
          least_bytes_(bytes(MergedTree::kTrunk) / kSmallestShareDivisor) {}

    std::vector<BranchId> holders() {
        add_piles(MergedTree::kTrunk);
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

    bool is_narrow(BranchId branch) const {
        // The classes of several loaders are the victims of what holds those.
        const Via via = link(branch).via;
        const double widening = via == Via::kClassOf || via == Via::kLoaderOf || via == Via::kLoaderData ? 1.5 : 4;
        // The threads of a pool share a root.
        const bool is_below_pool = link(branches_[branch].parent).via == Via::kThread;
        return via != Via::kElided &&
               (is_below_pool || branches_[branch].breadth() <= widening * branches_[branches_[branch].parent].breadth());
    }

    void add_piles(BranchId branch) {
        std::vector<BranchId> onward;
        uint64_t onward_bytes = 0;
        for (const BranchId child : branches_[branch].children) {
            if (bytes(child) < least_bytes_ || !(is_heading(branch) || is_narrow(child))) continue;
            onward.push_back(child);
            onward_bytes += bytes(child);
        }
        if (is_heading(branch) || 2 * onward_bytes > bytes(branch)) {
            for (const BranchId child : onward) add_piles(child);
            if (is_heading(branch)) return;
            // What stays here can be a pile of its own, beside the ones further down.
            for (const BranchId child : branches_[branch].children) {
                if (bytes(child) >= least_bytes_ && !is_narrow(child) && link(child).via != Via::kElided) piles_.push_back(child);
            }
        } else {
            piles_.push_back(branch);
        }
    }

    bool is_beneath_holder(BranchId branch) const {
        for (; branch != MergedTree::kTrunk; branch = branches_[branch].parent) {
            if (holders_.contains(branch)) return true;
        }
        return false;
    }

    /// 2 for a field of the user's, 1 for a library's or a static one, and 0 for the inside of the JDK.
    int merit(BranchId branch) const {
        const events::Link& its = link(branch);
        if (its.via == Via::kLocal || (its.via == Via::kField && !its.name.empty())) return 2;
        if (its.via != Via::kField && its.via != Via::kStatic) return 0;
        if (grouper_.is_own(its.type)) return 2;
        return its.via == Via::kStatic || !graph_.links.is_of_jdk(branches_[branch].link) ? 1 : 0;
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
    std::vector<BranchId> piles_;
    std::set<BranchId> holders_, taken_;
};

}  // namespace

std::vector<BranchId> find_holders(const ObjectGraph& graph, const MergedTree& tree, const analysis::Grouper& grouper) {
    return HolderSearch(graph, tree, grouper).holders();
}

}  // namespace heapsnoop::retention
