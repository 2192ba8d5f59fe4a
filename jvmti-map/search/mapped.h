#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <span>

namespace helper::search {

/// A vector of fixed capacity that starts as zeros. It costs only the pages that are used, and gives all of them back.
/// If it cannot be mapped, its capacity is 0.
template <typename T>
class Mapped {
public:
    explicit Mapped(size_t capacity) {
        void* memory = mmap(nullptr, capacity * kItemBytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED) return;
        madvise(memory, capacity * kItemBytes, MADV_NOHUGEPAGE);
        items_ = static_cast<T*>(memory);
        capacity_ = capacity;
    }
    Mapped(const Mapped&) = delete;
    Mapped& operator=(const Mapped&) = delete;
    ~Mapped() {
        if (items_ != nullptr) munmap(items_, capacity_ * kItemBytes);
    }

    bool push(const T& item) {
        if (full()) return false;
        items_[size_++] = item;
        return true;
    }
    void resize(size_t size) { size_ = size; }

    T& operator[](size_t index) const { return items_[index]; }
    T& back() const { return items_[size_ - 1]; }
    std::span<T> all() const { return {items_, size_}; }
    size_t size() const { return size_; }
    size_t capacity() const { return capacity_; }
    bool full() const { return size_ == capacity_; }

private:
    static constexpr size_t kItemBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer

    T* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

}  // namespace helper::search
