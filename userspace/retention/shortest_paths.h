#pragma once

#include <vector>

#include "jvmti-map/search/protocol.h"

namespace heapsnoop::analysis {

namespace search = helper::search;

/// The best way from the roots to each object, among the edges of one walk. Static fields and threads make better
/// roots than the JVM's own, and than locals, which may hold an object only for a moment.
class ShortestPaths {
public:
    explicit ShortestPaths(std::vector<search::Edge> edges);

    /// Root first; empty if there is none. The middle of a very long path is one edge with Via::kElided.
    std::vector<search::Edge> to(uint64_t object) const;

private:
    static constexpr uint32_t kNone = UINT32_MAX;

    struct Node {
        uint64_t object;
        uint32_t edge = kNone;
        uint32_t parent = kNone;
        uint32_t head = kNone;  // the last ancestor that is close to the root
        uint32_t depth = 0;
    };

    uint32_t find(uint64_t object) const;

    std::vector<search::Edge> edges_;  // by `from`
    std::vector<Node> nodes_;          // by `object`
};

}  // namespace heapsnoop::analysis
