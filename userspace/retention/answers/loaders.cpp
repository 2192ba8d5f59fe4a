#include "retention/answers/loaders.h"

#include <algorithm>
#include <set>

namespace heapsnoop::retention {
namespace {

bool is_array_class(const ObjectGraph& graph, ClassIndex type) { return graph.classes[type].name.ends_with("[]"); }

struct Redefinitions {
    size_t classes = 0, again = 0;

    void add(bool is_again) {
        classes++;
        again += is_again ? 1 : 0;
    }
    bool are_most() const { return 2 * again > classes; }
};

}  // namespace

std::vector<bool> leaked_loaders(const ObjectGraph& graph, const analysis::Grouper& grouper) {
    // By the class of the newer loaders, since two kinds of loader can have a library each for good reason.
    std::set<std::pair<ClassIndex, ClassIndex>> defined_later;
    std::vector<bool> leaked;
    for (const ObjectGraph::Loader& loader : graph.loaders) {
        std::set<ClassIndex> names;
        for (const ClassIndex defined : loader.classes) {
            if (!is_array_class(graph, defined)) names.insert(graph.classes[defined].namesake);
        }
        Redefinitions all, own;
        for (const ClassIndex name : names) {
            const bool is_again = !defined_later.emplace(graph.class_of(loader.node), name).second;
            all.add(is_again);
            if (grouper.is_own(graph.classes[name].name)) own.add(is_again);
        }
        leaked.push_back(loader.node < graph.first_of(Strength::kSoft) && all.are_most() &&
                         (own.classes == 0 || own.are_most()));
    }
    return leaked;
}

std::vector<events::LoaderGroup> group_loaders(const ObjectGraph& graph, const MergedTree& tree,
                                               const std::vector<bool>& leaked, Chains& chains) {
    constexpr size_t kMostGroups = 100;
    std::map<std::tuple<ClassIndex, bool, Chains::Id>, events::LoaderGroup> groups;
    for (size_t index = 0; index < graph.loaders.size(); index++) {
        const auto& [node, classes, mirrors] = graph.loaders[index];
        const ClassIndex type = graph.class_of(node);
        const bool is_leaked = leaked[index];
        const auto [place, is_new] = groups.try_emplace({type, is_leaked, chains.without_runs(chains.to(node))});
        events::LoaderGroup& group = place->second;
        if (is_new) group = {.type = graph.classes[type].name, .is_leaked = is_leaked, .chain = chains.spelt(node)};
        group.loaders++;
        group.classes +=
            std::ranges::count_if(classes, [&](ClassIndex defined) { return !is_array_class(graph, defined); });
        group.retained += tree.retained_by_loaders()[index];
    }

    std::vector<events::LoaderGroup> list;
    list.reserve(groups.size());
    for (auto& [key, group] : groups) list.push_back(std::move(group));
    std::ranges::stable_sort(list, std::greater(), [](const events::LoaderGroup& group) {
        return std::pair(group.is_leaked, group.retained.bytes);
    });
    list.resize(std::min(list.size(), kMostGroups));
    return list;
}

}  // namespace heapsnoop::retention
