#pragma once

#include <algorithm>

#include "retention/graph/object_graph.h"

namespace heapsnoop::retention {

/// By the first class of each name.
using ClassAmounts = std::map<ClassIndex, events::Amount>;

/// Largest first. Past `most` of them, the rest share one entry with no name.
inline std::vector<events::ClassAmount> ranked(const ObjectGraph& graph, const ClassAmounts& amounts, size_t most) {
    std::vector<std::pair<ClassIndex, events::Amount>> order(amounts.begin(), amounts.end());
    std::ranges::stable_sort(order, std::greater(), [](const auto& entry) { return entry.second.bytes; });
    std::vector<events::ClassAmount> list;
    for (const auto& [type, amount] : order) {
        if (list.size() <= most) list.push_back({list.size() < most ? graph.classes[type].name : ""});
        list.back().amount += amount;
    }
    return list;
}

}  // namespace heapsnoop::retention
