#pragma once

#include <algorithm>
#include <atomic>

#include "jvmti-map/base/common.h"

namespace helper {

/// The priority that a sample needs for a place in a bounded table. Any thread may read it, and one changes it.
class WatchThreshold {
public:
    /// One place per `interval_bytes`, while at most `capacity` are taken. With an interval of 0 it admits none.
    void configure(uint32_t interval_bytes, uint32_t capacity) {
        capacity_ = capacity;
        base_bytes_ = interval_bytes;
    }
    bool is_admitting() const { return base_bytes_ != 0; }
    uint32_t crowded_count() const { return capacity_ / 4 * 3; }

    /// Past three quarters it doubles with each 128th of the table, so the table does not fill even while the helper's
    /// thread is held up. It depends only on the past, which keeps the estimates unbiased.
    uint64_t for_newcomer(uint32_t present) const {
        const uint64_t threshold = std::max<uint64_t>({base_bytes_, raised_bytes_, 1});
        if (present <= crowded_count()) return threshold;
        const uint32_t doublings = (present - crowded_count()) / std::max(1U, capacity_ / 128);
        return threshold << std::min<uint32_t>(doublings, __builtin_clzll(threshold) - 9);
    }

    /// What those in the table are held to.
    uint64_t raised_bytes() const { return raised_bytes_; }

    /// Doubles it if the table is crowded, and returns whether it has.
    bool raise(uint32_t present) {
        if (present < crowded_count() || raised_bytes_ > HS_MAX_WATCH_WEIGHT_BYTES / 2) return false;
        raised_bytes_ = 2 * std::max<uint64_t>(base_bytes_, raised_bytes_);
        return true;
    }

    /// Halves it again if the table has long had room.
    void relax(uint32_t present, uint64_t now_ns) {
        constexpr uint64_t kQuietNs = 10'000'000'000;
        if (present > capacity_ / 4) last_busy_ns_ = now_ns;
        if (now_ns - last_busy_ns_ <= kQuietNs) return;
        raised_bytes_ = raised_bytes_ / 2;
        last_busy_ns_ = now_ns;
    }

    void reset() { raised_bytes_ = 0; }

private:
    std::atomic<uint32_t> capacity_;
    std::atomic<uint64_t> base_bytes_, raised_bytes_;
    uint64_t last_busy_ns_ = 0;
};

}  // namespace helper
