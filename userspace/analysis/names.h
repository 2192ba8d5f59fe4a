#pragma once

#include <deque>
#include <string>
#include <vector>

#include "events/events.h"

namespace heapsnoop::analysis {

/// The definitions of an event stream, indexed by id.
struct Names {
    std::deque<std::string> texts{""};
    std::vector<events::Frame> frames{{.kind = events::FrameKind::kMarker}};
    std::deque<events::Stack> stacks{events::Stack{}};
    std::deque<events::Thread> threads{events::Thread{}};

    /// Root first.
    std::vector<events::FrameId> frames_of(events::StackId stack) const;
};

}  // namespace heapsnoop::analysis
