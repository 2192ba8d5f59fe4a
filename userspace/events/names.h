#pragma once

#include <deque>
#include <string>
#include <vector>

#include "events/events.h"

namespace heapsnoop::events {

/// The definitions of an event stream, indexed by id. Frame 0 stands for no code.
struct Names {
    std::deque<std::string> texts{""};
    std::vector<Frame> frames{{.kind = FrameKind::kMarker}};
    std::deque<Stack> stacks{Stack{}};
    std::deque<Thread> threads{Thread{}};

    void define(const Text& text) { texts.push_back(text.value); }
    void define(const Frame& frame) { frames.push_back(frame); }
    void define(const Stack& stack) { stacks.push_back(stack); }
    void define(const Thread& thread) { threads.push_back(thread); }

    size_t size() const { return texts.size() + frames.size() + stacks.size() + threads.size(); }

    /// Root first.
    std::vector<FrameId> frames_of(StackId stack) const;
};

}  // namespace heapsnoop::events
