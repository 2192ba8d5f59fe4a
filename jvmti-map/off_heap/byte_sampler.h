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
/// So that the usual block costs one subtraction, candidates are drawn at one interval for all sizes, and then thinned.
class ByteSampler {
public:
    struct Weight {
        double bytes;
        double priority_bytes;  // see hs_alloc
        bool may_be_lost;       // with those of its size since the last that may not, within twice their chance error
        bool is_one_of_many;    // its size has lately had hundreds
    };

    /// The path of every block. If this is true, call `weigh`.
    static bool is_due(ThreadSlot& slot, uint64_t size_bytes) {
        const uint64_t left = slot.bytes_left.load(std::memory_order_relaxed);
        if (size_bytes >= left) [[unlikely]]
            return true;
        slot.bytes_left.store(left - size_bytes, std::memory_order_relaxed);
        return false;
    }

    /// Empty if the block is no sample after all.
    std::optional<Weight> weigh(ThreadSlot& slot, uint64_t size_bytes);

    /// For a sample whose block was freed at once. It counts twice against its size's rate.
    void count_short_lived(uint64_t size_bytes) { count_against_rate(class_of(size_bytes)); }

    // The rest is for the helper's thread.

    /// Draws candidates for that interval from here on. Returns whether that is a change.
    bool expect(uint32_t interval_bytes);

    /// With an interval of 0 nothing is sampled.
    void configure(uint32_t interval_bytes, uint32_t samples_per_second);

    /// Lets each size have more samples, and samples it more finely if it has had few.
    void refill(uint64_t now_ns);

private:
    static constexpr size_t kSizeClasses = 64;

    static size_t class_of(uint64_t size_bytes) { return std::bit_width(size_bytes / 2); }
    void count_against_rate(size_t size_class);
    void scale_rate(size_t size_class, float factor);

    std::array<std::atomic<float>, kSizeClasses> intervals_per_byte_{};
    std::array<std::atomic<int64_t>, kSizeClasses> samples_left_{};
    std::array<std::atomic<int64_t>, kSizeClasses> recent_samples_{};  // less a 20th of them each second
    std::array<int64_t, kSizeClasses> left_at_refill_{};
    std::atomic<float> most_intervals_per_byte_;
    uint32_t interval_bytes_ = 0, samples_per_second_ = 0;
    uint64_t refilled_ns_ = 0;
};

}  // namespace helper::off_heap
