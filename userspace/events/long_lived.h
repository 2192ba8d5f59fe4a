// A site that keeps objects is no leak if others of its objects died after a long time: it is a cache with turnover.
// The leak analysis therefore needs the long-lived dead, and a checkpoint carries them for it.
#pragma once

#include <random>
#include <span>
#include <vector>

#include "events/events.h"

namespace heapsnoop::events {

/// The least lifetime that is long, when `period_ns` is looked at.
constexpr uint64_t long_lifetime_ns(uint64_t period_ns) { return period_ns / 32; }

/// A bounded sample of the objects that died after a long lifetime. Its sums by stack and by birth time are unbiased.
class LongLivedDead {
public:
    static constexpr size_t kMaxObjects = 2048;

    /// `now_ns` is the length of the tracing so far.
    void add(const Departed& object, uint64_t now_ns);

    /// Keeps fewer than `count` from now on, which must be at least 16.
    void limit(size_t count);

    /// Forgets those whose lifetime is no longer long, and gives the others.
    std::span<Departed> prune(uint64_t now_ns);

private:
    size_t after_thinning() const { return max_objects_ / 4 * 3; }
    void thin();
    void merge_pairs(const auto& end_of_run);

    size_t max_objects_ = kMaxObjects;
    std::vector<Departed> objects_;
    std::minstd_rand random_;
};

}  // namespace heapsnoop::events
