#include "recording/search_check.h"

#include "recording/damage.h"

namespace heapsnoop::recording {
namespace {

void take_part(events::Amount& rest, const events::Amount& part) {
    if (part.bytes > rest.bytes || part.objects > rest.objects) throw Damage("a search has a part above its whole");
    rest = {rest.bytes - part.bytes, rest.objects - part.objects};
}

void check_branches(const std::vector<events::Branch>& branches) {
    // From the heap down to the latest branch, each with what it has left for further children.
    std::vector<std::pair<uint32_t, events::Amount>> path{{events::Branch::kTop, {INT64_MAX, INT64_MAX}}};
    for (uint32_t index = 0; const events::Branch& branch : branches) {
        while (!path.empty() && path.back().first != branch.parent) path.pop_back();
        if (path.empty()) throw Damage("a branch of a search does not follow its parent");
        if (path.size() > kMaxSearchDepth) throw Damage("a search is deeper than {} branches", kMaxSearchDepth);
        take_part(path.back().second, branch.retained);
        path.emplace_back(index++, branch.retained);
        for (const events::ClassAmount& part : branch.classes) take_part(path.back().second, part.amount);
    }
}

void check_chain(const events::Chain& chain) {
    for (size_t links = 1; links <= chain.size(); links++) {
        if (chain[links - 1].period > links) throw Damage("a repeat is longer than its chain");
    }
}

}  // namespace

void check_search(const events::Retention& search) {
    check_branches(search.branches);
    for (const events::Holder& holder : search.holders) {
        if (holder.branch >= search.branches.size()) throw Damage("a holder is no branch of its search");
        events::Amount rest = search.branches[holder.branch].retained;
        for (const events::ClassAmount& part : holder.classes) take_part(rest, part.amount);
        check_chain(holder.chain);
    }
    for (const events::LoaderGroup& group : search.loaders) check_chain(group.chain);
}

}  // namespace heapsnoop::recording
