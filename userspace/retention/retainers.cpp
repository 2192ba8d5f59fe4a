#include "retention/retainers.h"

#include <algorithm>

namespace heapsnoop::analysis {

void Retainers::add_held(const std::string& site, const std::string& type, const Weighted& object, ChainId chain) {
    Group& group = groups_[{site, type}];
    group.held.add(object);
    group.chains[chain].add(object);
}

void Retainers::add_unreached(const std::string& site, const std::string& type, const Weighted& object) {
    groups_[{site, type}].unreached.add(object);
}

std::vector<Holding> Retainers::ranked(size_t top) const {
    std::vector<const decltype(groups_)::value_type*> order;
    order.reserve(groups_.size());
    for (const auto& group : groups_) order.push_back(&group);
    std::ranges::stable_sort(order, std::greater(), [](const auto* group) {
        return group->second.held.bytes() + group->second.unreached.bytes();
    });
    order.resize(std::min(top, order.size()));

    std::vector<Holding> holdings;
    for (const auto* entry : order) {
        const auto& [key, group] = *entry;
        std::vector<Holder> holders;
        holders.reserve(group.chains.size());
        for (const auto& [chain, held] : group.chains) holders.push_back({*chain, held});
        holdings.push_back({key.first, key.second, group.held, group.unreached, join_holders(std::move(holders))});
    }
    return holdings;
}

void RetentionReport::add_pause(const helper::search::Outcome& outcome) {
    pauses++;
    paused_ns += outcome.pause_ns;
    longest_pause_ns = std::max(longest_pause_ns, outcome.pause_ns);
    added_bytes = std::max(added_bytes, outcome.added_bytes);
    if (outcome.dropped != 0) shortfall = Shortfall::kShape;
    if (outcome.status == helper::search::Status::kOutOfTime) shortfall = Shortfall::kPause;
    if (outcome.status == helper::search::Status::kOutOfMemory) shortfall = Shortfall::kMemory;
}

void RetentionReport::set_classes(const std::vector<helper::search::Count>& counts,
                                  const std::vector<std::string>& names) {
    std::map<std::string_view, size_t> places;
    for (size_t type = 0; type < std::min(counts.size(), names.size()); type++) {
        if (counts[type].objects == 0) continue;
        const auto [place, is_new] = places.try_emplace(names[type], classes.size());
        if (is_new) classes.push_back({names[type]});
        classes[place->second].objects += counts[type].objects;
        classes[place->second].bytes += counts[type].bytes;
    }
    std::ranges::stable_sort(classes, std::greater(), &ClassCount::bytes);
}

}  // namespace heapsnoop::analysis
