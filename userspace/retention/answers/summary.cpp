#include "retention/answers/summary.h"

#include <numeric>

#include "retention/answers/class_amounts.h"
#include "retention/answers/holders.h"
#include "retention/answers/loaders.h"

namespace heapsnoop::retention {
namespace {

constexpr size_t kClassesOfBranch = 24, kClassesOfHolder = 8, kSitesOfHolder = 8;
constexpr uint32_t kNoHolder = UINT32_MAX;

/// Lists the largest branches. The others join a last child of their nearest listed ancestor.
class Pruner {
public:
    Pruner(const ObjectGraph& graph, const MergedTree& tree, size_t most_branches)
        : graph_(graph), branches_(tree.branches()), homes_(branches_.size()), places_(branches_.size()) {
        // A child is never larger than its parent, and comes after it.
        std::vector<BranchId> order(branches_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](BranchId id) { return branches_[id].retained.bytes; });
        for (size_t rank = 0; rank < order.size(); rank++) {
            const MergedTree::Branch& branch = branches_[order[rank]];
            const bool is_listed = rank <= most_branches && graph.links[branch.link].via != events::Via::kElided;
            homes_[order[rank]] = is_listed ? order[rank] : homes_[branch.parent];
        }
        for (const auto& [key, amount] : tree.own_classes()) {
            const auto [branch, type] = key;
            (homes_[branch] == branch ? own_ : elided_)[homes_[branch]][type] += amount;
        }
    }

    /// Adds what is beneath `id`, which is at `place` in the list.
    void add_children(BranchId id, uint32_t place, std::vector<events::Branch>& list) {
        for (const BranchId child : branches_[id].children) {
            if (homes_[child] != child) continue;
            places_[child] = list.size();
            list.push_back({place, graph_.links[branches_[child].link], branches_[child].retained,
                            ranked(graph_, own_[child], kClassesOfBranch)});
            add_children(child, places_[child], list);
        }
        if (!elided_.contains(id)) return;
        list.push_back({place, {events::Via::kElided}, {}, ranked(graph_, elided_[id], kClassesOfBranch)});
        for (const events::ClassAmount& part : list.back().classes) list.back().retained += part.amount;
    }

    bool is_listed(BranchId id) const { return homes_[id] == id; }
    uint32_t place_of(BranchId id) const { return places_[id]; }

private:
    const ObjectGraph& graph_;
    const std::vector<MergedTree::Branch>& branches_;
    std::vector<BranchId> homes_;
    std::vector<uint32_t> places_;
    std::map<BranchId, ClassAmounts> own_, elided_;
};

using SiteTallies = std::map<std::pair<std::string, std::string>, analysis::Tally>;

std::vector<events::SiteAmount> ranked_sites(const SiteTallies& tallies) {
    std::vector<events::SiteAmount> sites;
    for (const auto& [key, tally] : tallies) {
        const analysis::Interval bytes = tally.estimate().bytes;
        sites.push_back({key.first, key.second, bytes.estimate, bytes.low, bytes.high, tally.samples()});
    }
    std::ranges::stable_sort(sites, std::greater(), &events::SiteAmount::bytes);
    sites.resize(std::min(sites.size(), kSitesOfHolder));
    return sites;
}

/// For each branch, the index of the holder that it is or is beneath.
std::vector<uint32_t> holders_above(const MergedTree& tree, const std::vector<BranchId>& holders) {
    std::vector<uint32_t> above(tree.branches().size(), kNoHolder);
    for (uint32_t index = 0; index < holders.size(); index++) above[holders[index]] = index;
    for (BranchId id = 1; id < above.size(); id++) {
        if (above[id] == kNoHolder) above[id] = above[tree.branches()[id].parent];
    }
    return above;
}

}  // namespace

events::Retention summarize(ObjectGraph& graph, const std::vector<SampledObject>& samples,
                            const analysis::Grouper& grouper, size_t most_branches) {
    const MergedTree tree(graph, grouper);
    events::Retention retention;
    Pruner pruner(graph, tree, most_branches);
    pruner.add_children(MergedTree::kTrunk, events::Branch::kTop, retention.branches);
    if (const uint64_t reachable = tree.branches()[MergedTree::kTrunk].retained.bytes; graph.used_bytes > reachable) {
        const events::Amount garbage{graph.used_bytes - reachable};
        retention.branches.push_back({events::Branch::kTop, {events::Via::kGarbage}, garbage, {{"", garbage}}});
    }

    const std::vector<bool> leaked = leaked_loaders(graph, grouper);
    std::vector<BranchId> holders = find_holders(graph, tree, leaked, grouper);
    std::erase_if(holders, [&](BranchId id) { return !pruner.is_listed(id); });
    const std::vector<uint32_t> above = holders_above(tree, holders);
    std::vector<ClassAmounts> classes(holders.size());
    for (const auto& [key, amount] : tree.own_classes()) {
        if (above[key.first] != kNoHolder) classes[above[key.first]][key.second] += amount;
    }
    std::vector<SiteTallies> sites(holders.size());
    for (const SampledObject& sample : samples) {
        const uint32_t holder = above[tree.branch_of(sample.node)];
        if (holder != kNoHolder) sites[holder][{sample.site, sample.type}].add(sample.weight);
    }

    Chains chains(graph);
    for (size_t index = 0; index < holders.size(); index++) {
        const NodeId largest = tree.branches()[holders[index]].largest;
        retention.holders.push_back({pruner.place_of(holders[index]),
                                     largest != ObjectGraph::kTop ? chains.spelt(largest) : events::Chain(),
                                     ranked(graph, classes[index], kClassesOfHolder), ranked_sites(sites[index])});
    }
    retention.loaders = group_loaders(graph, tree, leaked, chains);
    return retention;
}

}  // namespace heapsnoop::retention
