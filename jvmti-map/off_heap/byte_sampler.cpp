#include "jvmti-map/off_heap/byte_sampler.h"

#include "jvmti-map/sampling/chance.h"

namespace helper::off_heap {
namespace {

constexpr int64_t kSavedSeconds = 20;
constexpr int64_t kSamplesPerHalving = 16;

}  // namespace

std::optional<ByteSampler::Weight> ByteSampler::weigh(ThreadSlot& slot, uint64_t size_bytes) {
    constexpr float kLeastPerByte = 1.0F / HS_DEFAULT_INTERVAL_BYTES;
    const auto size = static_cast<double>(size_bytes);
    const size_t size_class = class_of(size_bytes);
    const bool is_first = slot.bytes_left.load(std::memory_order_relaxed) == 0;
    const double candidates_chance = is_first ? 1
                                              : chance_within(static_cast<double>(counted_bytes(size_bytes)) *
                                                              slot.drawn_per_byte.load(std::memory_order_relaxed));
    const double chance = std::min(
        candidates_chance, chance_within(size * intervals_per_byte_[size_class].load(std::memory_order_relaxed)));

    uint64_t random = slot.random.load(std::memory_order_relaxed);
    const float per_byte = std::max(most_intervals_per_byte_.load(std::memory_order_relaxed), kLeastPerByte);
    slot.drawn_per_byte.store(per_byte, std::memory_order_relaxed);
    slot.bytes_left.store(1 + static_cast<int64_t>(exponential(uniform(random)) / per_byte), std::memory_order_relaxed);
    // Of a sample, this is a uniform draw again.
    const double for_priority = uniform(random) * candidates_chance / chance;
    slot.random.store(random, std::memory_order_relaxed);
    if (chance == 0 || for_priority > 1) return std::nullopt;

    const int64_t left = --samples_left_[size_class];
    if (left < 0 && left % kSamplesPerHalving == 0) scale_rate(size_class, 0.5);
    const double bytes = size / chance;
    return Weight{bytes, bytes / for_priority, static_cast<uint64_t>(++recent_samples_[size_class])};
}

void ByteSampler::scale_rate(size_t size_class, float factor) {
    std::atomic<float>& rate = intervals_per_byte_[size_class];
    for (float was = rate; !rate.compare_exchange_weak(was, std::min(was * factor, most_intervals_per_byte_.load()));) {
    }
    // A few bits of the size remain, so that rounding down costs few samples.
    constexpr size_t kKeptBits = 3;
    uint8_t halvings = 0;
    const float most = most_intervals_per_byte_;
    for (float doubled = 2 * rate; doubled <= most && halvings + kKeptBits < size_class; doubled *= 2) halvings++;
    halvings_[size_class] = halvings;
}

bool ByteSampler::expect(uint32_t interval_bytes) {
    constexpr float kCertain = 64;  // intervals
    const float rate = interval_bytes == 0                 ? 0
                       : interval_bytes == HS_EVERY_OBJECT ? kCertain
                                                           : 1 / static_cast<float>(interval_bytes);
    return most_intervals_per_byte_.exchange(rate) != rate;
}

void ByteSampler::configure(uint32_t interval_bytes, uint32_t samples_per_second) {
    samples_per_second_ = samples_per_second;
    expect(interval_bytes);
    if (std::exchange(interval_bytes_, interval_bytes) == interval_bytes) return;
    for (size_t size_class = 0; size_class < kSizeClasses; size_class++) {
        samples_left_[size_class] = left_at_refill_[size_class] = kSavedSeconds * samples_per_second;
        recent_samples_[size_class] = 0;
        halvings_[size_class] = 0;
        intervals_per_byte_[size_class] = most_intervals_per_byte_.load();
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
        const double faded = static_cast<double>(recent_samples_[size_class]) * seconds / kSavedSeconds;
        recent_samples_[size_class] -= static_cast<int64_t>(faded + 0.999);
        if (taken > allowed && left <= 0) scale_rate(size_class, 0.5);
        if (taken < allowed / 3) scale_rate(size_class, taken == 0 ? 8 : 2);
    }
}

}  // namespace helper::off_heap
