#pragma once

#include <utility>

#include "util/wait.h"

namespace heapsnoop::fleet {

/// Tells when one JVM has taken over half of the daemon's time. At the default rate an honest one stays under a
/// hundredth of that. It has a period of its own, since a JVM that fills its segments quickly has very short windows.
class CostLimit {
public:
    static constexpr std::chrono::seconds kPeriod{10};

    explicit CostLimit(Clock::time_point start) : since_(start) {}

    /// `taken` is all the time that was spent on the JVM since the start.
    bool is_exceeded(Clock::duration taken, Clock::time_point now) {
        if (now - since_ < kPeriod) return false;
        const Clock::duration length = now - std::exchange(since_, now);
        return taken - std::exchange(taken_before_, taken) > length / 2;
    }

private:
    Clock::time_point since_;
    Clock::duration taken_before_{};
};

}  // namespace heapsnoop::fleet
