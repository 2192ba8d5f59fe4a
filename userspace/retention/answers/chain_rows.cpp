#include "retention/answers/chain_rows.h"

#include <algorithm>

namespace heapsnoop::retention {
namespace {

using analysis::Tally;

/// Of the chains that differ only in their runs, the one that holds most stands for all.
constexpr size_t kMostChains = 200;

struct Group {
    Tally held, unreached;
    boost::unordered_flat_map<Chains::Id, Tally> chains;

    void add(const analysis::Weighted& object, Chains::Id chain) {
        held.add(object);
        chains[chain].add(object);
    }
};

using Groups = std::map<std::pair<std::string, std::string>, Group>;  // by site and class
using Part = std::pair<Chains::Id, Tally>;

void sort_parts(std::vector<Part>& parts) {
    std::ranges::sort(parts, {}, [](const Part& part) { return std::pair(-part.second.bytes(), part.first); });
}

std::vector<analysis::ChainRow::Part> parts_of(const Group& group, Chains& chains, const std::string& type) {
    std::vector<Part> all(group.chains.begin(), group.chains.end()), joined;
    sort_parts(all);
    boost::unordered_flat_map<Chains::Id, size_t> places;
    for (const auto& [chain, held] : all) {
        const auto [place, is_new] = places.try_emplace(chains.without_runs(chain), joined.size());
        if (is_new) joined.emplace_back(chain, Tally());
        joined[place->second].second += held;
    }
    sort_parts(joined);

    std::vector<analysis::ChainRow::Part> parts;
    Tally rest;
    for (const auto& [chain, held] : joined) {
        if (parts.size() < kMostChains) {
            parts.push_back({chains.spelt(chain, type), held.estimate()});
        } else {
            rest += held;
        }
    }
    if (rest.samples() != 0) parts.push_back({{{events::Via::kElided}, {events::Via::kObject, type}}, rest.estimate()});
    return parts;
}

std::vector<analysis::ChainRow> largest_rows(const Groups& groups, Chains& chains, size_t top) {
    std::vector<const Groups::value_type*> order;
    for (const auto& group : groups) {
        if (group.second.held.samples() != 0) order.push_back(&group);
    }
    std::ranges::stable_sort(order, std::greater(), [](const auto* group) { return group->second.held.bytes(); });
    order.resize(std::min(top, order.size()));

    std::vector<analysis::ChainRow> rows;
    for (const auto* entry : order) {
        const auto& [key, group] = *entry;
        rows.push_back({key.first, key.second, group.held.estimate(), group.unreached.estimate(),
                        parts_of(group, chains, key.second)});
    }
    return rows;
}

}  // namespace

std::vector<analysis::ChainRow> rows_by_site(Chains& chains, const std::vector<SampledObject>& samples, size_t top) {
    Groups groups;
    for (const SampledObject& sample : samples) {
        Group& group = groups[{sample.site, sample.type}];
        if (sample.node != ObjectGraph::kTop) {
            group.add(sample.weight, chains.to(sample.node));
        } else if (sample.has_survived) {
            group.unreached.add(sample.weight);
        }
    }
    return largest_rows(groups, chains, top);
}

std::vector<analysis::ChainRow> rows_by_class(const ObjectGraph& graph, Chains& chains, const std::vector<bool>& wanted,
                                              size_t top) {
    Groups groups;
    std::vector<Group*> by_class(wanted.size());
    for (size_t type = 0; type < wanted.size(); type++) {
        if (wanted[type]) by_class[type] = &groups[{"", graph.classes[type].name}];
    }
    for (NodeId node = 0; node < graph.nodes.size(); node++) {
        const Node& object = graph.nodes[node];
        if (object.is_root() || by_class[object.type] == nullptr) continue;
        by_class[object.type]->add({object.amount().bytes, object.amount().bytes}, chains.to(node));
    }
    return largest_rows(groups, chains, top);
}

}  // namespace heapsnoop::retention
