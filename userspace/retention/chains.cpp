#include "retention/chains.h"

#include <algorithm>
#include <map>
#include <utility>

namespace heapsnoop::analysis {
namespace {

using helper::search::Via;

constexpr size_t kLongestPeriod = 8;
constexpr size_t kLinksAtEachEnd = 12;

bool same_reference(const Link& a, const Link& b) { return a.via == b.via && a.type == b.type && a.member == b.member; }

void fold_repeat(Chain& chain) {
    for (size_t period = 1; period <= kLongestPeriod && 2 * period <= chain.size(); period++) {
        const auto again = chain.end() - static_cast<ptrdiff_t>(period);
        const auto first = again - static_cast<ptrdiff_t>(period);
        // Repeats do not nest or overlap.
        const bool plain = std::all_of(first, again - 1, [](const Link& link) { return link.period == 0; }) &&
                           (again[-1].period == 0 || again[-1].period == period);
        if (!plain || !std::equal(first, again, again, same_reference)) continue;
        chain.erase(again, chain.end());
        chain.back().period = period;
        return;
    }
}

void elide_middle(Chain& chain) {
    if (chain.size() <= 2 * kLinksAtEachEnd + 1) return;
    const auto gap = chain.erase(chain.begin() + kLinksAtEachEnd + 1, chain.end() - kLinksAtEachEnd);
    gap[-1] = {Via::kElided};
    for (size_t after = 1; after <= kLinksAtEachEnd; after++) {
        if (Link& link = chain[kLinksAtEachEnd + after]; link.period > after) link.period = 0;
    }
}

}  // namespace

Chain fold_chain(const std::vector<Link>& path, const std::string& held_type) {
    Chain chain;
    std::set<std::string> run;
    for (size_t i = 0; i < path.size(); i++) {
        const Link& link = path[i];
        const bool last = i + 1 == path.size();
        const bool leads_to_instance = last || path[i + 1].via == Via::kField || path[i + 1].via == Via::kClassOf;
        if (link.via == Via::kField && leads_to_instance && link.type == (last ? held_type : path[i + 1].type)) {
            run.insert(link.member);
        } else if (link.via != Via::kElement) {
            chain.push_back({link.via, link.type, link.member, std::exchange(run, {})});
            fold_repeat(chain);
        }
    }
    elide_middle(chain);
    chain.push_back({Via::kElement, held_type, "", run});
    return chain;
}

std::vector<Holder> join_holders(std::vector<Holder> holders) {
    const auto largest_first = [](std::vector<Holder>& list) {
        std::ranges::stable_sort(list, std::greater(), [](const Holder& holder) { return holder.held.bytes(); });
    };
    largest_first(holders);
    std::vector<Holder> joined;
    std::map<Chain, size_t> places;
    for (Holder& holder : holders) {
        Chain key = holder.chain;
        for (Link& link : key) link.run.clear();
        const auto [place, is_new] = places.try_emplace(std::move(key), joined.size());
        if (is_new) joined.push_back({std::move(holder.chain)});
        joined[place->second].held += holder.held;
    }
    largest_first(joined);
    return joined;
}

}  // namespace heapsnoop::analysis
