#include "jvmti-map/off_heap/byte_sampler.h"

#include "jvmti-map/sampling/chance.h"

namespace helper::off_heap {
namespace {

constexpr int64_t kSavedSeconds = 20;
constexpr int64_t kSamplesPerHalving = 16;

}  // namespace

std::optional<ByteSampler::Weight> ByteSampler::weigh(ThreadSlot& slot, uint64_t size_bytes) {
    uint64_t random = slot.random.load(std::memory_order_relaxed);
    const double intervals = intervals_in(size_bytes);
    const bool is_first = slot.intervals_left.load(std::memory_order_relaxed) == 0;
    const bool is_sample = intervals > 0 && (!is_first || uniform(random) <= chance_within(intervals));
    slot.intervals_left.store(exponential(uniform(random)), std::memory_order_relaxed);
    const double for_priority = uniform(random);
    slot.random.store(random, std::memory_order_relaxed);
    if (!is_sample) return std::nullopt;

    const size_t size_class = class_of(size_bytes);
    if (const int64_t left = --samples_left_[size_class]; left < 0 && left % kSamplesPerHalving == 0)
        scale_rate(size_class, 0.5);
    const double bytes = static_cast<double>(size_bytes) / chance_within(intervals);
    return Weight{bytes, bytes / for_priority};
}

void ByteSampler::scale_rate(size_t size_class, float factor) {
    std::atomic<float>& rate = intervals_per_byte_[size_class];
    for (float was = rate; !rate.compare_exchange_weak(was, std::min(was * factor, most_intervals_per_byte_.load()));) {
    }
}

void ByteSampler::configure(uint32_t interval_bytes, uint32_t samples_per_second) {
    constexpr float kCertain = 64;  // intervals
    samples_per_second_ = samples_per_second;
    if (std::exchange(interval_bytes_, interval_bytes) == interval_bytes) return;
    const float rate = interval_bytes == 0                 ? 0
                       : interval_bytes == HS_EVERY_OBJECT ? kCertain
                                                           : 1 / static_cast<float>(interval_bytes);
    most_intervals_per_byte_ = rate;
    for (size_t size_class = 0; size_class < kSizeClasses; size_class++) {
        samples_left_[size_class] = left_at_refill_[size_class] = kSavedSeconds * samples_per_second;
        intervals_per_byte_[size_class] = rate;
    }
}

void ByteSampler::refill(uint64_t now_ns) {
    constexpr int64_t kLeastSamples = 8;  // fewer say little about a rate
    const double seconds = std::min<double>(static_cast<double>(now_ns - refilled_ns_) / 1e9, kSavedSeconds);
    const auto allowed = static_cast<int64_t>(seconds * samples_per_second_);
    if (seconds < 0.2 || allowed < kLeastSamples) return;
    refilled_ns_ = now_ns;
    for (size_t size_class = 0; size_class < kSizeClasses; size_class++) {
        const int64_t left = samples_left_[size_class], taken = left_at_refill_[size_class] - left;
        const int64_t refilled = std::min(std::max<int64_t>(left, 0) + allowed, kSavedSeconds * samples_per_second_);
        samples_left_[size_class] = left_at_refill_[size_class] = refilled;
        if (taken > allowed && left <= 0) scale_rate(size_class, 0.5);
        if (taken < allowed / 3) scale_rate(size_class, taken == 0 ? 8 : 2);
    }
}

}  // namespace helper::off_heap
