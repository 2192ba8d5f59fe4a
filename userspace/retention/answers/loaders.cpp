#include "retention/answers/loaders.h"

#include <algorithm>

namespace heapsnoop::retention {

std::vector<events::LoaderGroup> group_loaders(const ObjectGraph& graph, const MergedTree& tree, Chains& chains) {
    constexpr size_t kMostGroups = 100;
    // By the class of the newer loaders, since two kinds of loader can have a library each for good reason.
    std::set<std::pair<ClassIndex, ClassIndex>> defined_later;
    std::map<std::tuple<ClassIndex, bool, Chains::Id>, events::LoaderGroup> groups;
    for (size_t index = 0; index < graph.loaders.size(); index++) {
        const auto& [node, classes, mirrors] = graph.loaders[index];
        const ClassIndex type = graph.class_of(node);
        std::set<ClassIndex> names;
        uint64_t count = 0;
        for (const ClassIndex defined : classes) {
            if (graph.classes[defined].name.ends_with("[]")) continue;
            count++;
            names.insert(graph.classes[defined].namesake);
        }
        size_t again = 0;
        for (const ClassIndex name : names) again += defined_later.emplace(type, name).second ? 0 : 1;
        const bool is_leaked = 2 * again > names.size() && node < graph.first_of(Strength::kSoft);

        const auto [place, is_new] = groups.try_emplace({type, is_leaked, chains.without_runs(chains.to(node))});
        events::LoaderGroup& group = place->second;
        if (is_new) group = {.type = graph.classes[type].name, .is_leaked = is_leaked, .chain = chains.spelt(node)};
        group.loaders++;
        group.classes += count;
        group.retained += tree.retained_by_loaders()[index];
    }

    std::vector<events::LoaderGroup> list;
    for (auto& [key, group] : groups) list.push_back(std::move(group));
    std::ranges::stable_sort(list, std::greater(), [](const events::LoaderGroup& group) {
        return std::pair(group.is_leaked, group.retained.bytes);
    });
    list.resize(std::min(list.size(), kMostGroups));
    return list;
}

}  // namespace heapsnoop::retention
