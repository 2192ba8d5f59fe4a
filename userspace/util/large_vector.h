#pragma once

#include <sys/mman.h>

#include <bit>
#include <cstdint>
#include <vector>

namespace heapsnoop {

/// An empty vector with room for `capacity` items in huge pages, which take a fraction of the time to touch and to
/// look up. Room that is never used costs nothing.
template <typename T>
std::vector<T> large_room(size_t capacity) {
    constexpr uintptr_t kHugePageBytes = 2 << 20;
    std::vector<T> items;
    items.reserve(capacity);
    const auto start = std::bit_cast<uintptr_t>(items.data());
    const uintptr_t first = (start + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
    const uintptr_t end = (start + capacity * sizeof(T)) / kHugePageBytes * kHugePageBytes;
    if (first < end) madvise(std::bit_cast<void*>(first), end - first, MADV_HUGEPAGE);
    return items;
}

/// For a table that grows and is read at random. Once it is large, it moves seldom, and into huge pages.
template <typename T>
void make_large_room(std::vector<T>& items, size_t size) {
    constexpr size_t kLargeBytes = 4 << 20;
    if (size <= items.capacity() || size * sizeof(T) < kLargeBytes) return;
    std::vector<T> moved = large_room<T>(4 * size);
    moved.assign(items.begin(), items.end());
    items = std::move(moved);
}

template <typename T>
std::vector<T> large_vector(size_t size, T value = {}) {
    std::vector<T> items = large_room<T>(size);
    items.resize(size, value);
    return items;
}

}  // namespace heapsnoop
