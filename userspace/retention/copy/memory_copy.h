#pragma once

#include <string>

#include "hotspot/memory.h"
#include "util/fd.h"
#include "util/wait.h"

namespace heapsnoop::retention {

using hotspot::Address;
using hotspot::Range;

/// A copy of some ranges of another process's memory, packed together. It holds users' data, so it is left out of
/// core dumps, and its file, if it has one, has no name.
class MemoryCopy {
public:
    /// In memory, or in a file in `directory` if that is not empty. Throws if it cannot make one there.
    explicit MemoryCopy(std::string directory = "");
    MemoryCopy(const MemoryCopy&) = delete;
    MemoryCopy& operator=(const MemoryCopy&) = delete;
    ~MemoryCopy() { clear(); }

    /// Makes room and touches it, which takes longer than a copy into it does. Throws if there is none.
    void prepare(uint64_t bytes);
    /// Gives each range its place. They must rise and not overlap.
    void lay_out(std::vector<Range> ranges);
    /// Copies them on several threads. Returns false if the deadline comes first, and throws if one cannot be read.
    bool fill(pid_t pid, Clock::time_point deadline);
    void clear();

    const std::vector<Range>& ranges() const { return ranges_; }
    uint64_t bytes() const { return offsets_.back(); }
    uint64_t prepared_bytes() const { return touched_; }
    uint64_t offset_of(const std::byte* place) const { return place - data_; }

    /// From `address` to the end of its range; empty outside all of them.
    std::span<std::byte> from(Address address) const {
        const uint64_t bucket = (address - first_) >> bucket_shift_;
        if (bucket >= buckets_.size()) return {};
        size_t index = buckets_[bucket];
        if (address >= ranges_[index].end) index = search(address);
        const Range& range = ranges_[index];
        if (!range.contains(address)) return {};
        return {data_ + offsets_[index] + (address - range.start), range.end - address};
    }

private:
    void grow(uint64_t bytes);
    size_t search(Address address) const;
    int copy_piece(pid_t pid, uint64_t offset, uint64_t end) const;

    std::string directory_;
    Fd file_;
    std::byte* data_ = nullptr;
    uint64_t capacity_ = 0, touched_ = 0;

    std::vector<Range> ranges_;
    std::vector<uint64_t> offsets_{0};
    /// For each equal stretch of addresses, the first range that ends past its start.
    std::vector<uint32_t> buckets_;
    Address first_ = 0;
    uint32_t bucket_shift_ = 0;
};

}  // namespace heapsnoop::retention
