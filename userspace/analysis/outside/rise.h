#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace heapsnoop::analysis {

/// How a measured amount rose. It goes by the amount's floor, the level that it never again fell below, so that what
/// comes and goes counts for nothing.
struct Rise {
    struct Point {
        uint64_t time_ns, value;
    };

    /// `points` must not go back in time.
    explicit Rise(const std::vector<Point>& points);

    uint64_t first = 0, last = 0;
    /// Of the rise from the first to the last, what is not just a return to an early peak.
    uint64_t kept = 0;
    std::array<uint64_t, 4> steps{};  // of the floor, in each quarter of the time

    /// In the last quarter.
    bool is_growing() const { return kept != 0 && steps[3] > kept / 16; }
    /// In both of the last two, and so by more than one step.
    bool is_steady() const { return is_growing() && steps[2] > kept / 16; }
    /// In each, and by at least half as much as a straight line. A warm-up slows down.
    bool is_even() const;
};

}  // namespace heapsnoop::analysis
