#pragma once

#include <atomic>
#include <cstdint>

namespace helper::off_heap {

/// A bit for each bucket of a hash table, which is set whenever the bucket has an entry. Every free reads one, so they
/// are few enough to stay in the cache of a program that streams data. Any thread may call these, and none waits.
template <uint32_t kBuckets>
class BucketBits {
public:
    bool is_set(uint32_t bucket) const {
        const auto bits = static_cast<uint32_t>(words_[bucket / kPerWord].load(std::memory_order_relaxed));
        return (bits >> bucket % kPerWord & 1) != 0;
    }

    /// After an entry was added.
    void set(uint32_t bucket) {
        std::atomic<uint64_t>& word = words_[bucket / kPerWord];
        for (uint64_t was = word; !word.compare_exchange_weak(was, (was | bit_of(bucket)) + (1ULL << kPerWord));) {
        }
    }

    /// After one was removed.
    void clear_if(uint32_t bucket, auto is_empty) {
        std::atomic<uint64_t>& word = words_[bucket / kPerWord];
        for (uint64_t was = word; is_empty() && !word.compare_exchange_weak(was, was & ~bit_of(bucket));) {
        }
    }

private:
    static constexpr uint32_t kPerWord = 32;  // the other half counts the calls of `set`, so that none is undone

    static uint64_t bit_of(uint32_t bucket) { return uint64_t{1} << bucket % kPerWord; }

    std::atomic<uint64_t> words_[kBuckets / kPerWord]{};
};

}  // namespace helper::off_heap
