#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace helper {

/// A bounded queue from one producer to one consumer. Neither ever waits.
template <typename T, size_t kCapacity>
class Queue {
public:
    bool push(const T& item) {
        const uint64_t end = end_.load(std::memory_order_relaxed);
        if (end - begin_.load(std::memory_order_acquire) == kCapacity) return false;
        items_[end % kCapacity] = item;
        end_.store(end + 1, std::memory_order_release);
        return true;
    }

    bool pop(T& item) {
        const uint64_t begin = begin_.load(std::memory_order_relaxed);
        if (begin == end_.load(std::memory_order_acquire)) return false;
        item = items_[begin % kCapacity];
        begin_.store(begin + 1, std::memory_order_release);
        return true;
    }

    /// For the consumer: what `pop` would give, or null.
    const T* front() const {
        const uint64_t begin = begin_.load(std::memory_order_relaxed);
        return begin != end_.load(std::memory_order_acquire) ? &items_[begin % kCapacity] : nullptr;
    }

    /// Takes the page faults that the producer would otherwise take. Only while there is none.
    void touch() { memset(static_cast<void*>(items_), 0, sizeof items_); }

    uint64_t pushed() const { return end_; }
    uint64_t popped() const { return begin_; }

private:
    alignas(64) std::atomic<uint64_t> begin_;
    alignas(64) std::atomic<uint64_t> end_;
    T items_[kCapacity]{};
};

}  // namespace helper
