// Judges the frames of a differential flame graph, by the test that judges the sites.
#pragma once

#include "analysis/compare/comparison.h"

namespace heapsnoop::analysis {

/// Where a flame graph begins to follow each stack. From all but the root it goes towards the root.
enum class GraphStart : uint8_t { kRoot, kSite, kInnermost, kClass };

/// A frame is told by the rows that pass through it. Those of the second run are numbered after those of the first. In
/// one graph, two frames with the same first row and number of rows have the same rows, and only one is listed.
struct FrameChange : Difference {
    uint32_t first_row = 0;
    uint32_t rows = 0;
};

/// The stacks of two profiles by stack, joined by the names of their frames.
class JoinedStacks {
public:
    JoinedStacks(const Profile& before, const Profile& after, bool has_lines);

    /// The frames that changed by more than noise. `sites` are the same runs' changes in one view.
    std::vector<FrameChange> changed_frames(const Changes& sites, GraphStart start) const;

private:
    /// Node 0 is the root, and a parent comes before its children. Allocated classes are nodes too.
    struct Node {
        uint32_t parent = 0;
        uint32_t name = 0;
    };
    struct RowNodes {
        uint32_t type = 0;
        uint32_t site = 0;
    };
    /// A row that has samples, and the node at which its stack is being followed.
    struct Path {
        uint32_t row;
        uint32_t node;
        size_t run;
        const Tally* tally;
    };

    uint32_t first_node(uint32_t row, GraphStart start) const;
    std::vector<FrameChange> from_the_root(const std::vector<Path>& paths, const ChangeTest& test) const;
    std::vector<FrameChange> towards_the_root(std::vector<Path> paths, const ChangeTest& test) const;

    std::array<const Profile*, 2> runs_;
    std::vector<Node> nodes_{Node{}};
    std::vector<RowNodes> rows_;
};

}  // namespace heapsnoop::analysis
