#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "render/collapsed/frame_text.h"
#include "render/formats.h"
#include "render/labels.h"
#include "render/views/view_output.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using Place = analysis::By::Place;

/// The lines as a tree of labels, in which rows that read the same meet in one node. Node 0 is the empty line.
class LineTree {
public:
    explicit LineTree(const analysis::Report& report)
        : report_(report),
          names_(report.names),
          frame_labels_(names_.frames.size()),
          class_labels_(names_.texts.size()),
          stack_nodes_(report.by().shows(Place::kStack) ? names_.stacks.size() : 0) {}

    uint32_t node_for(analysis::RowKey key) {
        const analysis::By& by = report_.by();
        uint32_t parent = 0;
        if (by.shows(Place::kSite)) parent = child(0, label_of_frame(key.place));
        if (by.shows(Place::kStack)) parent = node_of_stack(key.place);
        if (const auto name = place_name(key.place, by, names_)) parent = child(0, label(*name));
        if (!by.has_class) return parent;
        if (class_labels_[key.type] == 0) class_labels_[key.type] = label(class_label(key.type, names_));
        return child(parent, class_labels_[key.type]);
    }

    void write_line(std::string_view heading, uint32_t node, uint64_t value, const Output& out) {
        path_.clear();
        for (; node != 0; node = nodes_[node].parent) path_.push_back(nodes_[node].label);
        line_ = heading;
        if (!heading.empty()) line_ += ';';
        for (size_t depth = path_.size(); depth-- > 0;) (line_ += labels_[path_[depth]]) += depth == 0 ? ' ' : ';';
        (line_ += std::to_string(value)) += '\n';
        out(line_);
    }

private:
    struct Node {
        uint32_t parent = 0;
        uint32_t label = 0;
    };

    uint32_t label(std::string_view name) {
        const auto [entry, is_new] = label_ids_.try_emplace(collapsed_frame(name), labels_.size());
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

}  // namespace

void write_collapsed(const analysis::Report& report, size_t top, const Output& out) {
    using Line = std::pair<uint32_t, size_t>;  // a node and a heading
    // Lines of equal value go by node, and then in the order in which the view gives its headings.
    std::vector<std::string_view> headings{""};
    LineTree tree(report);
    boost::unordered_flat_map<Line, uint64_t> values;
    uint32_t node = 0;
    const PartVisitor add_part = [&](std::string_view heading, const analysis::Estimate& estimate) {
        const size_t index = std::ranges::find(headings, heading) - headings.begin();
        if (index == headings.size()) headings.push_back(heading);
        if (estimate.samples != 0) values[{node, index}] += measured(estimate, report.sort).estimate;
    };
    const ViewOutput& view = output_of(report.view);
    for (const analysis::Report::Row& row : report.rows) {
        node = tree.node_for(row.key);
        view.collapse(report, row, add_part);
    }

    std::vector<std::pair<Line, uint64_t>> lines(values.begin(), values.end());
    std::ranges::sort(lines, [](const auto& left, const auto& right) {
        return left.second != right.second ? left.second > right.second : left.first < right.first;
    });
    for (const auto& [line, value] : first_of(lines, top))
        tree.write_line(headings[line.second], line.first, value, out);
}

}  // namespace heapsnoop::render
