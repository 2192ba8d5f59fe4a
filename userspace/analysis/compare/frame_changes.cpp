#include "analysis/compare/frame_changes.h"

#include <fmt/core.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "util/salted_hash.h"

namespace heapsnoop::analysis {
namespace {

/// The rows that pass through a frame.
struct FrameSums {
    std::array<Tally, 2> tallies;
    uint32_t first_row = UINT32_MAX;
    uint32_t rows = 0;

    void add(uint32_t row, size_t run, const Tally& tally) {
        tallies[run] += tally;
        first_row = std::min(first_row, row);
        ++rows;
    }
    void add(const FrameSums& other) {
        for (size_t run = 0; run < tallies.size(); ++run) tallies[run] += other.tallies[run];
        first_row = std::min(first_row, other.first_row);
        rows += other.rows;
    }
    void judge(const ChangeTest& test, std::vector<FrameChange>& changes) const {
        if (const auto difference = test.difference(tallies)) changes.push_back({*difference, first_row, rows});
    }
    /// No part of it can differ more than one run's rows do from nothing.
    bool may_hold_a_change(const ChangeTest& test) const {
        return test.difference({tallies[0], {}}) || test.difference({Tally(), tallies[1]});
    }
};

}  // namespace

JoinedStacks::JoinedStacks(const Profile& before, const Profile& after, bool has_lines) : runs_{&before, &after} {
    std::map<std::pair<bool, std::string>, uint32_t> numbers;
    const auto number_of = [&](bool is_class, const std::string& name) {
        return numbers.try_emplace({is_class, name}, numbers.size() + 1).first->second;
    };
    boost::unordered_flat_map<uint64_t, uint32_t, SaltedHash> children;
    const auto child_of = [&](uint32_t parent, uint32_t name) {
        const auto [child, is_new] = children.try_emplace(uint64_t{parent} << 32 | name, nodes_.size());
        if (is_new) nodes_.push_back({parent, name});
        return child->second;
    };
    for (const Profile* run : runs_) {
        const Names& names = run->names();
        std::vector<uint32_t> frame_names, stack_nodes{0};
        for (const events::Frame& frame : names.frames) {
            std::string name = method_label(frame_names.size(), names);
            if (has_lines) name += fmt::format("({}:{})", names.texts[frame.file], frame.line);
            frame_names.push_back(number_of(false, name));
        }
        while (stack_nodes.size() < names.stacks.size()) {
            const events::Stack& stack = names.stacks[stack_nodes.size()];
            stack_nodes.push_back(child_of(stack_nodes[stack.caller], frame_names[stack.frame]));
        }
        for (const Profile::Row& row : run->rows()) {
            events::StackId site = row.key.place;
            while (site != 0 && names.stacks[site].frame != run->grouper().site_of(row.key.place))
                site = names.stacks[site].caller;
            const uint32_t type = child_of(stack_nodes[row.key.place], number_of(true, names.texts[row.key.type]));
            rows_.push_back({type, stack_nodes[site]});
        }
    }
}

/// A row without that frame begins at its class.
uint32_t JoinedStacks::first_node(uint32_t row, GraphStart start) const {
    const auto [type, site] = rows_[row];
    const uint32_t frame = start == GraphStart::kSite        ? site
                           : start == GraphStart::kInnermost ? nodes_[type].parent
                                                             : 0;
    return frame != 0 ? frame : type;
}

std::vector<FrameChange> JoinedStacks::changed_frames(const Changes& sites, GraphStart start) const {
    const ViewTallies views[] = {{*runs_[0], sites.view}, {*runs_[1], sites.view}};
    std::vector<Path> paths;
    for (size_t run = 0; run < runs_.size(); ++run) {
        for (const RowTallies& tallies : views[run].found.rows) {
            const uint32_t row = tallies.index + run * runs_[0]->rows().size();
            paths.push_back({row, first_node(row, start), run, tallies.amount});
        }
    }
    const ChangeTest test(*runs_[0], *runs_[1], sites);
    return start == GraphStart::kRoot ? from_the_root(paths, test) : towards_the_root(std::move(paths), test);
}

/// Hands each node's sums to its parent, the last node first. They are judged again only where several meet.
std::vector<FrameChange> JoinedStacks::from_the_root(const std::vector<Path>& paths, const ChangeTest& test) const {
    struct Carried {
        FrameSums sums;
        bool is_judged = false;
    };
    std::deque<Carried> all;
    std::vector<Carried*> by_node(nodes_.size());
    for (const Path& path : paths) {
        if (by_node[path.node] == nullptr) by_node[path.node] = &all.emplace_back();
        by_node[path.node]->sums.add(path.row, path.run, *path.tally);
    }
    std::vector<FrameChange> changes;
    for (size_t node = nodes_.size(); node-- > 0;) {
        Carried* const carried = by_node[node];
        if (carried == nullptr) continue;
        if (!std::exchange(carried->is_judged, true)) carried->sums.judge(test, changes);
        Carried*& outer = by_node[nodes_[node].parent];
        if (outer == nullptr) outer = carried;
        if (outer == carried) continue;
        outer->sums.add(carried->sums);
        outer->is_judged = false;
    }
    return changes;
}

/// Follows the paths of a frame until their names differ, and splits them there. A path that has ended is at node 0.
std::vector<FrameChange> JoinedStacks::towards_the_root(std::vector<Path> paths, const ChangeTest& test) const {
    const auto name_of = [this](const Path& path) { return nodes_[path.node].name; };
    const auto differ = [&](const Path& one, const Path& other) { return name_of(one) != name_of(other); };
    std::vector<FrameChange> changes;
    std::vector<std::span<Path>> frames{paths};
    while (!frames.empty()) {
        const std::span<Path> frame = frames.back();
        frames.pop_back();
        FrameSums sums;
        for (const Path& path : frame) sums.add(path.row, path.run, *path.tally);
        sums.judge(test, changes);
        if (frame.size() < 2 || !sums.may_hold_a_change(test)) continue;

        while (frame[0].node != 0 && std::ranges::adjacent_find(frame, differ) == frame.end()) {
            for (Path& path : frame) path.node = nodes_[path.node].parent;
        }
        std::ranges::sort(frame, {}, name_of);
        for (auto begin = frame.begin(), end = begin; begin != frame.end(); begin = end) {
            end = std::ranges::upper_bound(begin, frame.end(), name_of(*begin), {}, name_of);
            if (begin->node != 0) frames.emplace_back(begin, end);
        }
    }
    return changes;
}

}  // namespace heapsnoop::analysis
