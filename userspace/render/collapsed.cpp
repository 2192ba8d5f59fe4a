#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "analysis/lifetimes.h"
#include "render/formats.h"
#include "render/labels.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using analysis::By;
using analysis::View;

std::string escaped(std::string_view name) {
    std::string result;
    for (const char letter : printable(name)) result += letter == ';' ? "\\x3b" : std::string_view(&letter, 1);
    return result;
}

/// The lines as a tree of labels, in which rows that read the same meet in one node. Node 0 is the empty line.
class LineTree {
public:
    explicit LineTree(const analysis::Report& report)
        : report_(report),
          names_(report.names),
          frame_labels_(names_.frames.size()),
          class_labels_(names_.texts.size()) {}

    /// `heading` is a frame above the root, or empty.
    uint32_t node_for(analysis::RowKey key, std::string_view heading) {
        uint32_t parent = heading.empty() ? 0 : child(0, label(heading));
        if (report_.by() == By::kThread) return child(parent, label(thread_label(key.place, names_)));
        if (report_.by() == By::kSite) parent = child(parent, label_of_frame(key.place));
        if (report_.by() == By::kStack) parent = node_of_stack(key.place, parent);
        if (class_labels_[key.type] == 0) class_labels_[key.type] = label(class_label(key.type, names_));
        return child(parent, class_labels_[key.type]);
    }

    void write_line(uint32_t node, uint64_t value, const Output& out) {
        path_.clear();
        for (; node != 0; node = nodes_[node].parent) path_.push_back(nodes_[node].label);
        for (size_t depth = path_.size(); depth-- > 0;) {
            out(labels_[path_[depth]]);
            out(depth == 0 ? " " : ";");
        }
        out(std::to_string(value) + "\n");
    }

private:
    struct Node {
        uint32_t parent = 0;
        uint32_t label = 0;
    };

    uint32_t label(std::string_view name) {
        const auto [entry, is_new] = label_ids_.try_emplace(escaped(name), labels_.size());
        if (is_new) labels_.push_back(entry->first);
        return entry->second;
    }

    uint32_t label_of_frame(events::FrameId frame) {
        if (frame_labels_[frame] == 0) frame_labels_[frame] = label(method_label(frame, names_));
        return frame_labels_[frame];
    }

    uint32_t child(uint32_t parent, uint32_t label) {
        const auto [entry, is_new] = children_.try_emplace({parent, label}, nodes_.size());
        if (is_new) nodes_.push_back({parent, label});
        return entry->second;
    }

    uint32_t node_of_stack(events::StackId stack, uint32_t root) {
        std::vector<uint32_t>& nodes = stack_nodes_[root];
        nodes.resize(names_.stacks.size());
        path_.clear();
        for (; stack != 0 && nodes[stack] == 0; stack = names_.stacks[stack].caller) path_.push_back(stack);
        uint32_t node = stack == 0 ? root : nodes[stack];
        for (; !path_.empty(); path_.pop_back()) {
            node = nodes[path_.back()] = child(node, label_of_frame(names_.stacks[path_.back()].frame));
        }
        return node;
    }

    const analysis::Report& report_;
    const analysis::Names& names_;
    std::vector<std::string> labels_{""};
    std::vector<Node> nodes_{Node{}};
    boost::unordered_flat_map<std::string, uint32_t> label_ids_;
    boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, uint32_t> children_;
    // By id, and 0 until first needed.
    std::vector<uint32_t> frame_labels_;
    std::vector<uint32_t> class_labels_;
    boost::unordered_flat_map<uint32_t, std::vector<uint32_t>> stack_nodes_;  // under each root
    std::vector<uint32_t> path_;
};

/// Visits each row, or each of its parts with a heading.
void for_each_part(const analysis::Report& report, const auto& visit) {
    std::optional<analysis::LifetimeTable> lifetimes;
    if (report.view == View::kLifetimes) lifetimes.emplace(report.profile);
    for (const auto& row : report.rows) {
        if (lifetimes) {
            const analysis::Lifetimes::Row parts = lifetimes->of(row.index).parts;
            visit(row.key, "[died young]", parts.died_young.estimate());
            visit(row.key, "[promoted]", parts.promoted.estimate());
            visit(row.key, "[other]",
                  report.profile.rows()[row.index].allocated.without(parts.died_young + parts.promoted).estimate());
        } else if (report.view == View::kGc) {
            visit(row.key, "[freed]", row.estimate);
            visit(row.key, "[promoted]", row.promoted);
        } else {
            visit(row.key, row.growth.doubt == analysis::Doubt::kNone ? "" : "[suspect]", row.estimate);
        }
    }
}

}  // namespace

void write_collapsed(const analysis::Report& report, size_t top, const Output& out) {
    LineTree tree(report);
    boost::unordered_flat_map<uint32_t, uint64_t> values;
    for_each_part(report, [&](analysis::RowKey key, std::string_view heading, const analysis::Estimate& estimate) {
        if (estimate.samples != 0) values[tree.node_for(key, heading)] += measured(estimate, report.sort).estimate;
    });

    std::vector<std::pair<uint32_t, uint64_t>> lines(values.begin(), values.end());
    std::ranges::sort(lines, [](const auto& left, const auto& right) {
        return left.second != right.second ? left.second > right.second : left.first < right.first;
    });
    lines.resize(std::min(top, lines.size()));
    for (const auto& [node, value] : lines) tree.write_line(node, value, out);
}

}  // namespace heapsnoop::render
