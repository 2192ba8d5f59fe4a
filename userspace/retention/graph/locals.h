#pragma once

#include <functional>

#include "hotspot/heap/frame_walker.h"
#include "retention/graph/object_graph.h"

namespace heapsnoop::retention {

/// A reference in a frame.
struct Local {
    Address address;
    LinkId link;
    bool is_guess;  // Nothing says that the slot is a reference.
};

/// Finds the references in the stacks of a snapshot, outermost frame first.
class Locals {
public:
    /// All must outlive this. Without a walker every word of a stack is a guess, in a method that has no name.
    Locals(const HeapReader& heap, Links& links, hotspot::FrameWalker* walker);

    void add_of_thread(const StoppedThread& thread, const std::string& name, std::vector<Local>& locals);
    /// A stack chunk holds the frames of a virtual thread that is not running.
    void add_of_chunk(const Object& chunk, std::vector<Local>& locals);

private:
    struct Stack {
        hotspot::StackCopy copy;
        uint64_t colour = 0;
        std::function<LinkId(Address method)> link_of;
    };

    void find_frames(const hotspot::StackCopy& stack, hotspot::FramePosition top, bool is_running);
    void add_of_frames(const Stack& stack, std::vector<Local>& locals) const;
    void add_guess(const Stack& stack, uint64_t value, bool may_be_narrow, LinkId link,
                   std::vector<Local>& locals) const;
    LinkId local_link(Address method, const std::string& thread);

    const HeapReader& heap_;
    Links& links_;
    hotspot::FrameWalker* walker_;
    std::vector<hotspot::StackFrame> frames_;
    boost::unordered_flat_map<Address, LinkId> chunk_links_;
    uint32_t chunk_sp_ = 0, chunk_pc_ = 0, chunk_flags_ = 0;
};

}  // namespace heapsnoop::retention
