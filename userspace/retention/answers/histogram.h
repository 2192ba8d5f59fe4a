#pragma once

#include "retention/graph/marks.h"

namespace heapsnoop::retention {

/// Whether the objects that nothing reaches can be counted. ZGC and Shenandoah leave old copies of live objects among
/// them, and CMS its free lists.
bool has_countable_garbage(const Snapshot& snapshot);

enum class Counted : uint8_t {
    kSurvivors,  // what a full collection would leave
    kReachable,  // with what only weak and phantom references hold
    kAll,
};

/// All classes, largest first.
std::vector<events::ClassAmount> histogram(const HeapReader& heap, const ObjectGraph& graph, const Marks& marks,
                                           Counted counted);

}  // namespace heapsnoop::retention
