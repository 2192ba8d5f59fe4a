// Each new thread seeds HotSpot's one generator of draws with its own address (threadHeapSampler.hpp, every JDK). While
// threads come and go, addresses are reused and the same few draws repeat, so their mean is not the interval. The
// weights are then held to the threads' own allocation counters.
#pragma once

#include <cstdint>

namespace helper {

/// One thread's account of the bytes that it has allocated and its events have not stood for.
class Ledger {
public:
    /// Whether threads have ended lately.
    static bool draws_repeat();
    static void count_kept_sample();
    static void reset();

    /// Returns the weight that an event should have. Only what it stands for beyond its own size changes.
    /// `passed_bytes` counts from the previous event; `fine` says that the interval was small beside a brief thread.
    double settle(double weight_bytes, double size_bytes, double passed_bytes, bool fine);

    /// At the thread's end. What it is owed goes to the brief threads that follow.
    void close(double passed_bytes) const;

private:
    double owed_bytes_ = 0;
    double inheritance_bytes_ = 0;
    uint32_t events_ = 0;
};

}  // namespace helper
