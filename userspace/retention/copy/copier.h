#pragma once

#include "bpf/protocol/leases.h"
#include "retention/copy/snapshot.h"
#include "target/jvm.h"
#include "target/process/suspension.h"

namespace heapsnoop::retention {

struct CopyLimits {
    std::chrono::nanoseconds max_pause = std::chrono::seconds(2);  // for all pauses together
    std::string directory;                                         // to hold the copy instead of memory
};

/// What a copy is expected to take.
struct CopyEstimate {
    uint64_t heap_bytes = 0;
    uint64_t memory_bytes = 0;  // of this process, at its peak
    std::chrono::nanoseconds pause{};
};

/// Copies a JVM's heap while its threads are stopped. It writes nothing to the JVM, and needs no helper in it.
class Copier {
public:
    /// Only reads, while the JVM runs. Throws if its layout cannot be confirmed.
    Copier(const target::Jvm& jvm, CopyLimits limits);

    /// Until the copy, it has the classes.
    Snapshot& snapshot() { return snapshot_; }
    const events::Pauses& pauses() const { return pauses_; }

    /// What a copy would take now. Throws if the memory or the pause would be too much.
    CopyEstimate estimate();

    /// Gets the memory for the copy. Throws if that or the pause would be too much. From here on, if memory runs out
    /// all the same, the kernel kills this process and not the JVM.
    CopyEstimate prepare();

    /// Pauses the JVM, at a moment when no collector's pause is under way. Throws if that takes too long.
    void copy(const hs_watched_table& watched);

private:
    struct Layouts {
        hotspot::ObjectLayout objects;
        hotspot::ClassLayout classes;
        hotspot::RootLayout roots;
        hotspot::HeapLayout heap;
    };

    hotspot::HeapExtent running_extent() const;
    bool is_collecting() const;
    bool wait_for_collector(std::chrono::nanoseconds limit) const;
    bool try_copy(target::Suspension& suspension, const hs_watched_table& watched);
    void stop(target::Suspension& suspension, Clock::time_point deadline) const;
    void read_stopped(const target::Suspension& suspension, const hs_watched_table& watched,
                      Clock::time_point deadline);
    [[noreturn]] void overran() const;

    const target::Jvm& jvm_;
    CopyLimits limits_;
    Layouts layouts_;
    Snapshot snapshot_;
    uint64_t most_heap_bytes_ = 0;  // that there is memory for
    events::Pauses pauses_;
};

}  // namespace heapsnoop::retention
