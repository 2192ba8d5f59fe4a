#pragma once

#include <atomic>
#include <iterator>
#include <utility>

#include "jvmti-map/base/common.h"

namespace helper::off_heap {

/// What each call of malloc changes, in a cache line that is nearly always the calling thread's alone. Thread-local
/// storage will not do: in a library that is loaded late, it calls malloc.
struct alignas(64) ThreadSlot {
    // Two threads that race for these get the same draw, which is as random for each.
    std::atomic<uint64_t> bytes_left;   // until the next candidate for a sample; 0 before the first draw
    std::atomic<float> drawn_per_byte;  // the rate of that draw
    std::atomic<uint64_t> random;

    std::atomic<uintptr_t> owner;
    std::atomic<uint64_t> owners_bytes, others_bytes;

    std::atomic<uintptr_t> in_helper;  // see OwnAllocations

    bool is_owned_by(uintptr_t thread) const { return owner.load(std::memory_order_relaxed) == thread; }

    /// The owner does without a locked instruction.
    void count_as_owner(uint64_t bytes) {
        owners_bytes.store(owners_bytes.load(std::memory_order_relaxed) + bytes, std::memory_order_relaxed);
    }

    /// Modulo 2^64.
    void count(uintptr_t thread, uint64_t bytes) {
        if (is_owned_by(thread)) return count_as_owner(bytes);
        others_bytes.fetch_add(bytes, std::memory_order_relaxed);
        if (uintptr_t nobody = 0; owner.load(std::memory_order_relaxed) == 0)
            owner.compare_exchange_strong(nobody, thread);
    }
};

class ThreadSlots {
public:
    static uintptr_t this_thread() { return reinterpret_cast<uintptr_t>(__builtin_thread_pointer()); }

    ThreadSlot& of(uintptr_t thread) { return slots_[spread(thread) >> (64 - kSlotBits)]; }

    /// What all threads have counted. A slot whose owner has counted nothing since the last call is given up.
    uint64_t sum_bytes() {
        uint64_t sum = 0;
        for (size_t index = 0; index < std::size(slots_); index++) {
            ThreadSlot& slot = slots_[index];
            const uint64_t owners = slot.owners_bytes.load(std::memory_order_relaxed);
            const uint64_t others = slot.others_bytes.load(std::memory_order_relaxed);
            sum += owners + others;
            if (slot.owner.load(std::memory_order_relaxed) == 0) continue;
            if (std::exchange(last_owners_bytes_[index], owners) == owners) slot.owner = 0;
        }
        return sum;
    }

    /// Makes each thread draw anew. One that is just counting down may miss this, which adds no bias.
    void forget_draws() {
        for (ThreadSlot& slot : slots_) {
            if (slot.bytes_left.load(std::memory_order_relaxed) != 0) slot.bytes_left = 0;
        }
    }

private:
    static constexpr int kSlotBits = 12;

    ThreadSlot slots_[1 << kSlotBits]{};
    uint64_t last_owners_bytes_[1 << kSlotBits]{};
};

/// While this lives, what the JVM allocates on this thread is for heapsnoop, and no sample charges it to the program.
class OwnAllocations {
public:
    explicit OwnAllocations(ThreadSlots& slots) : slot_(slots.of(ThreadSlots::this_thread())) {
        slot_.in_helper.store(ThreadSlots::this_thread(), std::memory_order_relaxed);
    }
    OwnAllocations(const OwnAllocations&) = delete;
    OwnAllocations& operator=(const OwnAllocations&) = delete;
    ~OwnAllocations() { slot_.in_helper.store(0, std::memory_order_relaxed); }

    static bool is_under_way(const ThreadSlot& slot) {
        return slot.in_helper.load(std::memory_order_relaxed) == ThreadSlots::this_thread();
    }

private:
    ThreadSlot& slot_;
};

}  // namespace helper::off_heap
