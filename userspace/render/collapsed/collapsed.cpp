#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "analysis/views/lifetimes.h"
#include "render/formats.h"
#include "render/json/json_parts.h"
#include "render/labels.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using analysis::By;
using analysis::View;

std::string escaped(std::string_view name) {
    std::string result = printable(name);
    boost::replace_all(result, ";", "\\x3b");
    return result;
}

/// The lines as a tree of labels, in which rows that read the same meet in one node. Node 0 is the empty line.
class LineTree {
public:
    explicit LineTree(const analysis::Report& report)
        : report_(report),
          names_(report.names),
          frame_labels_(names_.frames.size()),
          class_labels_(names_.texts.size()),
          stack_nodes_(report.by() == By::kStack ? names_.stacks.size() : 0) {}

    uint32_t node_for(analysis::RowKey key) {
        if (report_.by() == By::kThread) return child(0, label(thread_label(key.place, names_)));
        uint32_t parent = 0;
        if (report_.by() == By::kSite) parent = child(0, label_of_frame(key.place));
        if (report_.by() == By::kStack) parent = node_of_stack(key.place);
        if (class_labels_[key.type] == 0) class_labels_[key.type] = label(class_label(key.type, names_));
        return child(parent, class_labels_[key.type]);
    }

    void write_line(std::string_view heading, uint32_t node, uint64_t value, const Output& out) {
        path_.clear();
        for (; node != 0; node = nodes_[node].parent) path_.push_back(nodes_[node].label);
        line_ = heading;
        for (size_t depth = path_.size(); depth-- > 0;) append(line_, labels_[path_[depth]], depth == 0 ? ' ' : ';');
        append(line_, value, '\n');
        out(line_);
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

    uint32_t node_of_stack(events::StackId stack) {
        path_.clear();
        for (; stack != 0 && stack_nodes_[stack] == 0; stack = names_.stacks[stack].caller) path_.push_back(stack);
        uint32_t node = stack_nodes_[stack];
        for (; !path_.empty(); path_.pop_back()) {
            node = stack_nodes_[path_.back()] = child(node, label_of_frame(names_.stacks[path_.back()].frame));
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
    std::vector<uint32_t> stack_nodes_;
    std::vector<uint32_t> path_;
    std::string line_;
};

/// A frame above the root.
enum class Heading : uint8_t { kNone, kDiedYoung, kFreed, kPromoted, kOther, kSuspect };
constexpr std::string_view kHeadingFrames[] = {"",         "[died young];", "[freed];", "[promoted];",
                                               "[other];", "[suspect];"};

/// Visits a row, or each of its parts with a heading.
void for_each_part(const analysis::Report& report, const analysis::Report::Row& row,
                   const std::optional<analysis::LifetimeTable>& lifetimes, const auto& visit) {
    if (lifetimes) {
        const analysis::Lifetimes::Row parts = lifetimes->parts_of(row.index);
        visit(Heading::kDiedYoung, parts.died_young.estimate());
        visit(Heading::kPromoted, parts.promoted.estimate());
        visit(Heading::kOther,
              report.profile.rows()[row.index].allocated.without(parts.died_young + parts.promoted).estimate());
    } else if (report.view == View::kGc) {
        visit(Heading::kFreed, row.estimate);
        visit(Heading::kPromoted, row.promoted);
    } else {
        visit(row.growth.doubt == analysis::Doubt::kNone ? Heading::kNone : Heading::kSuspect, row.estimate);
    }
}

}  // namespace

void write_collapsed(const analysis::Report& report, size_t top, const Output& out) {
    using Line = std::pair<uint32_t, Heading>;
    std::optional<analysis::LifetimeTable> lifetimes;
    if (report.view == View::kLifetimes) lifetimes.emplace(report.profile);
    LineTree tree(report);
    boost::unordered_flat_map<Line, uint64_t> values;
    for (const analysis::Report::Row& row : report.rows) {
        const uint32_t node = tree.node_for(row.key);
        for_each_part(report, row, lifetimes, [&](Heading heading, const analysis::Estimate& estimate) {
            if (estimate.samples != 0) values[{node, heading}] += measured(estimate, report.sort).estimate;
        });
    }

    std::vector<std::pair<Line, uint64_t>> lines(values.begin(), values.end());
    std::ranges::sort(lines, [](const auto& left, const auto& right) {
        return left.second != right.second ? left.second > right.second : left.first < right.first;
    });
    lines.resize(std::min(top, lines.size()));
    for (const auto& [line, value] : lines) {
        tree.write_line(kHeadingFrames[static_cast<size_t>(line.second)], line.first, value, out);
    }
}

}  // namespace heapsnoop::render
