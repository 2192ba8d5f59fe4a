#pragma once

#include <atomic>
#include <cstdint>

namespace helper {

/// What any thread can know of GC pauses. Callbacks run in native state, so a pause does not wait for them.
class PauseCounters {
public:
    /// Rises when a pause starts and when it ends, and is odd during one. It is a sequence lock on objects' addresses.
    uint64_t sequence() const { return sequence_; }
    bool in_pause() const { return sequence() % 2 != 0; }

    /// Whether no pause has started or ended between `sequence()` and the reads that followed it.
    bool is_still_at(uint64_t sequence) const {
        std::atomic_thread_fence(std::memory_order_acquire);
        return sequence_.load(std::memory_order_relaxed) == sequence;
    }

    void begin_pause() {
        sequence_ |= 1;
        std::atomic_thread_fence(std::memory_order_release);  // before the collector moves anything
    }
    /// Also stands for any number of pauses that went unobserved.
    void end_pause() { sequence_ = (sequence_ | 1) + 1; }

    /// These rise with each pause that can lead to the unloading of code, and of classes.
    std::atomic<uint64_t> code_epoch, class_epoch;

    /// Set by allocating threads, so that a pause wakes the loader only if there are frames to name.
    std::atomic<bool> sampled;

    /// Set while heapsnoop itself asks for a collection.
    std::atomic<bool> forcing;

private:
    std::atomic<uint64_t> sequence_;
};

}  // namespace helper
