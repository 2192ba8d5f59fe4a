#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace heapsnoop::fleet {

/// How much the store may hold on a disk that is nearly full. It stops growing there, so that it does not take the
/// last room itself. It does not shrink for another writer, which would only take that room too.
class DiskShare {
public:
    void observe(uint64_t held_bytes, uint64_t free_bytes, uint64_t disk_bytes) {
        constexpr uint64_t kSpareBytes = 16 << 20;
        spare_bytes_ = std::min(kSpareBytes, disk_bytes / 8);
        if (free_bytes >= spare_bytes_) {
            limit_bytes_.reset();
            reach_bytes_ = held_bytes + free_bytes - spare_bytes_;
        } else if (!limit_bytes_) {
            limit_bytes_ = std::min(held_bytes, reach_bytes_);
        }
    }

    /// None while the disk has room.
    std::optional<uint64_t> limit_bytes() const { return limit_bytes_; }
    /// Past this the store itself has used up half of the room that was left.
    uint64_t hard_limit_bytes() const { return limit_bytes_ ? *limit_bytes_ + spare_bytes_ / 2 : UINT64_MAX; }

private:
    uint64_t spare_bytes_ = 0;
    std::optional<uint64_t> limit_bytes_;
    uint64_t reach_bytes_ = UINT64_MAX;  // what the store could have grown to, when the disk last had room
};

}  // namespace heapsnoop::fleet
