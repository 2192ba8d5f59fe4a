#pragma once

#include <array>
#include <bit>
#include <optional>

#include "jvmti-map/off_heap/thread_slots.h"

namespace helper::off_heap {

/// Samples blocks by their bytes. A loop of malloc and free can allocate terabytes a second, so each power of two of
/// sizes has an interval of its own, which grows while that size gives too many samples. It depends only on the past,
/// which keeps the estimates unbiased.
///
/// A thread counts down to one candidate for all sizes, which is then thinned. Even one that is rejected costs
/// microseconds in a large program, so the bytes of a size with a coarser interval count for less.
class ByteSampler {
public:
    struct Weight {
        double bytes;
        double priority_bytes;  // see hs_alloc
        uint64_t like_samples;  // how many its size class has had lately, with this one
    };

    /// The path of every block. If this is true, call `weigh`.
    bool is_due(ThreadSlot& slot, uint64_t size_bytes) const {
        const uint64_t left = slot.bytes_left.load(std::memory_order_relaxed), counted = counted_bytes(size_bytes);
        if (counted >= left) [[unlikely]]
            return true;
        slot.bytes_left.store(left - counted, std::memory_order_relaxed);
        return false;
    }

    /// Empty if the block is no sample after all.
    std::optional<Weight> weigh(ThreadSlot& slot, uint64_t size_bytes);

    // The rest is for the helper's thread.

    /// Draws candidates for that interval from here on. Returns whether that is a change.
    bool expect(uint32_t interval_bytes);

    /// With an interval of 0 nothing is sampled.
    void configure(uint32_t interval_bytes, uint32_t samples_per_second);

    /// Lets each size have more samples, and samples it more finely if it has had few.
    void refill(uint64_t now_ns);

private:
    static constexpr size_t kSizeClasses = 64;

    static size_t class_of(uint64_t size_bytes) { return 63 ^ std::countl_zero(size_bytes | 1); }
    uint64_t counted_bytes(uint64_t size_bytes) const {
        return size_bytes >> halvings_[class_of(size_bytes)].load(std::memory_order_relaxed);
    }
    void scale_rate(size_t size_class, float factor);

    alignas(64) std::array<std::atomic<uint8_t>, kSizeClasses> halvings_{};
    std::array<std::atomic<float>, kSizeClasses> intervals_per_byte_{};
    std::array<std::atomic<int64_t>, kSizeClasses> samples_left_{};
    std::array<std::atomic<int64_t>, kSizeClasses> recent_samples_{};  // less a 20th of them each second
    std::array<int64_t, kSizeClasses> left_at_refill_{};
    std::atomic<float> most_intervals_per_byte_;
    uint32_t interval_bytes_ = 0, samples_per_second_ = 0;
    uint64_t refilled_ns_ = 0;
};

}  // namespace helper::off_heap
