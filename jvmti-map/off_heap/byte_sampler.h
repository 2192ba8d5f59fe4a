#pragma once

#include <array>
#include <bit>
#include <optional>

#include "jvmti-map/off_heap/thread_slots.h"

namespace helper::off_heap {

/// Samples blocks by their bytes. A loop of malloc and free can allocate terabytes a second, so each power of two of
/// sizes has an interval of its own, which grows while that size gives too many samples. It depends only on the past,
/// which keeps the estimates unbiased.
class ByteSampler {
public:
    struct Weight {
        double bytes;
        double priority_bytes;  // see hs_alloc
    };

    /// The path of every block. If this is true, call `weigh`.
    bool is_due(ThreadSlot& slot, uint64_t size_bytes) const {
        if (static_cast<int64_t>(size_bytes) < 0) [[unlikely]]
            return false;  // no allocator grants that
        const double left = slot.intervals_left.load(std::memory_order_relaxed) - intervals_in(size_bytes);
        if (left <= 0) [[unlikely]]
            return true;
        slot.intervals_left.store(left, std::memory_order_relaxed);
        return false;
    }

    /// Empty if the block is no sample after all.
    std::optional<Weight> weigh(ThreadSlot& slot, uint64_t size_bytes);

    // The rest is for the helper's thread.

    /// With an interval of 0 nothing is sampled.
    void configure(uint32_t interval_bytes, uint32_t samples_per_second);

    /// Lets each size have more samples, and samples it more finely if it has had few.
    void refill(uint64_t now_ns);

private:
    static constexpr size_t kSizeClasses = 64;

    static double as_double(uint64_t size_bytes) { return static_cast<double>(static_cast<int64_t>(size_bytes)); }
    /// By the exponent, since counting leading zeros is slow on some CPUs.
    static size_t class_of(uint64_t size_bytes) {
        return (std::bit_cast<uint64_t>(as_double(size_bytes)) >> 52) % kSizeClasses;
    }
    double intervals_in(uint64_t size_bytes) const {
        return as_double(size_bytes) * intervals_per_byte_[class_of(size_bytes)].load(std::memory_order_relaxed);
    }
    void scale_rate(size_t size_class, float factor);

    alignas(64) std::array<std::atomic<float>, kSizeClasses> intervals_per_byte_{};  // up to 32 KiB in one cache line
    std::array<std::atomic<int64_t>, kSizeClasses> samples_left_{};
    std::array<int64_t, kSizeClasses> left_at_refill_{};
    std::atomic<float> most_intervals_per_byte_;
    uint32_t interval_bytes_ = 0, samples_per_second_ = 0;
    uint64_t refilled_ns_ = 0;
};

}  // namespace helper::off_heap
