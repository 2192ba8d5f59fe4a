#pragma once

#include "events/retention.h"
#include "hotspot/heap/class_graph.h"
#include "hotspot/heap/heap_extent.h"
#include "hotspot/heap/root_layout.h"
#include "hotspot/watched_table.h"
#include "retention/copy/memory_copy.h"

namespace heapsnoop::retention {

struct StoppedThread : hotspot::JavaThread {
    /// Only of a thread that was running Java code.
    hotspot::FramePosition running;
    std::vector<uint64_t> registers;
    Range used_stack;
};

/// A JVM's heap and its roots at one moment. All of it is untrusted.
struct Snapshot {
    explicit Snapshot(std::string directory = "") : heap(std::move(directory)) {}

    events::Collector collector = events::Collector::kUnknown;
    hotspot::ObjectLayout layout;
    hotspot::ClassGraph classes;
    hotspot::HeapExtent extent;
    MemoryCopy heap;
    MemoryCopy outside;  // the threads' stacks, and the entries of ZGC's forwarding tables

    std::vector<StoppedThread> threads;
    std::vector<uint64_t> jni_globals, jvm_globals;
    std::vector<hotspot::WatchedPlace> watched;
};

}  // namespace heapsnoop::retention
