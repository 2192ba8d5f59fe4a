#include "retention/answers/chains.h"

#include <algorithm>

namespace heapsnoop::retention {
namespace {

constexpr size_t kLongestPeriod = 8;
constexpr size_t kLinksAtEachEnd = 12;

void elide_middle(events::Chain& chain) {
    if (chain.size() <= 2 * kLinksAtEachEnd + 1) return;
    const auto gap = chain.erase(chain.begin() + kLinksAtEachEnd + 1, chain.end() - kLinksAtEachEnd);
    gap[-1] = {events::Via::kElided};
    for (size_t after = 1; after <= kLinksAtEachEnd; after++) {
        if (events::Link& link = chain[kLinksAtEachEnd + after]; link.period > after) link.period = 0;
    }
}

}  // namespace

Chains::Id Chains::intern(const Step& step) {
    const auto [place, is_new] =
        step_ids_.try_emplace({step.previous, step.link, step.run, step.period}, steps_.size());
    if (is_new) steps_.push_back(step);
    return place->second;
}

Chains::Id Chains::fold_repeat(Id last) {
    std::vector<Step> newest_first;
    for (Id at = last; at != 0 && newest_first.size() < 2 * kLongestPeriod; at = steps_[at].previous) {
        newest_first.push_back(steps_[at]);
    }
    for (size_t period = 1; 2 * period <= newest_first.size(); period++) {
        const auto again = std::span(newest_first).first(period);
        const auto first = std::span(newest_first).subspan(period, period);
        // Repeats do not nest or overlap.
        const bool is_plain =
            std::ranges::all_of(first.subspan(1), [](const Step& step) { return step.period == 0; }) &&
            (first[0].period == 0 || first[0].period == period);
        if (!is_plain || !std::ranges::equal(first, again, {}, &Step::link, &Step::link)) continue;
        first[0].period = period;
        return intern(first[0]);
    }
    return last;
}

Chains::Id Chains::extend(Id chain, LinkId link, bool is_run) {
    if (link == Links::kElement) return chain;
    const auto [known, is_new] = extensions_.try_emplace({chain, link, is_run ? 1U : 0U});
    if (!is_new) return known->second;
    // A virtual thread's local is a root like any other, though the thread is in the heap.
    Step end = graph_.links[link].via == events::Via::kLocal ? Step{} : steps_[chain];
    if (is_run) {
        std::set<std::string> members = runs_[end.run];
        members.insert(graph_.links[link].member);
        end.run = run_ids_.try_emplace(members, runs_.size()).first->second;
        if (end.run == runs_.size()) runs_.push_back(std::move(members));
    } else {
        end = {fold_repeat(intern({end.previous, link, end.run}))};
    }
    return known->second = intern(end);
}

NodeId Chains::previous(NodeId node) const {
    const auto reference = std::ranges::lower_bound(graph_.referents, node, {}, &Edge::to);
    return reference != graph_.referents.end() && reference->to == node ? reference->from : graph_.nodes[node].parent;
}

Chains::Id Chains::to(NodeId node) {
    std::deque<NodeId> way;
    for (; node != ObjectGraph::kTop && ends_[node] == 0; node = previous(node)) way.push_back(node);
    Id chain = ends_[node];
    for (; !way.empty(); way.pop_back()) {
        node = way.back();
        chain = ends_[node] = extend(chain, graph_.nodes[node].link, graph_.continues_run(node));
    }
    return chain;
}

Chains::Id Chains::without_runs(Id chain) {
    std::vector<Id> way;
    for (; !plain_.contains(chain); chain = steps_[chain].previous) way.push_back(chain);
    Id plain = plain_[chain];
    for (; !way.empty(); way.pop_back()) {
        plain = plain_[way.back()] = intern({plain, steps_[way.back()].link, 0, steps_[way.back()].period});
    }
    return plain;
}

events::Chain Chains::spelt(Id chain, const std::string& held_type) const {
    std::vector<Id> way;
    for (; chain != 0; chain = steps_[chain].previous) way.push_back(chain);
    // Only the ends of a long one are shown.
    constexpr ptrdiff_t kKept = kLinksAtEachEnd + 2;
    if (std::ssize(way) > 2 * kKept) way.erase(way.begin() + kKept, way.end() - kKept);

    events::Chain links;
    std::ranges::reverse(way);
    for (const Id at : way) {
        const Step& step = steps_[at];
        events::Link& link = links.emplace_back(graph_.links[step.link]);
        link.run.assign(runs_[step.run].begin(), runs_[step.run].end());
        link.period = step.period;
    }
    events::Link held = std::move(links.back());
    held.type = held_type;
    links.pop_back();
    elide_middle(links);
    links.push_back(std::move(held));
    return links;
}

}  // namespace heapsnoop::retention
