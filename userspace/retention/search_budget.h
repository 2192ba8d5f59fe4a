#pragma once

#include "retention/heap_search.h"
#include "target/jvm.h"

namespace heapsnoop::capture {

/// Shares the user's limits among the pauses of a search. HotSpot ends some pauses with a pass over the whole heap that
/// nothing can cut short, so the cost of that is set aside first.
class SearchBudget {
public:
    enum class Work : uint8_t { kWalk, kCount };

    /// Throws if the JVM's cgroup or the host has less than `memory_bytes` to spare.
    static void require_headroom(const target::Jvm& jvm, uint64_t memory_bytes);

    /// Throws if the limits leave nothing for the search itself, or there is no headroom.
    SearchBudget(const target::Jvm& jvm, Work work, uint64_t heap_used_bytes, const HeapSearch::Limits& limits);

    /// The limits of the next pause, if there is time for one.
    std::optional<HeapSearch::Limits> next() const;
    void spend(const search::Outcome& outcome);

private:
    HeapSearch::Limits left_;
    std::chrono::nanoseconds tail_;
};

}  // namespace heapsnoop::capture
