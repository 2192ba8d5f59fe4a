// Before JDK 25 HotSpot's sampler passes over objects outside a TLAB, and samples their neighbours instead
// (JDK-8356372). The smaller the interval, the fewer it misses. This estimates how many it would miss at each halving
// of the interval, and picks the coarsest that misplaces under 1% of the bytes. The extra events are thinned before the
// probe, and what the model leaves over becomes each sample's bias.
#pragma once

#include <atomic>
#include <cstdint>

#include "bpf/protocol.h"

namespace helper {

/// Threads may race on its sums, which only blurs an estimate.
class AdaptiveInterval {
public:
    void reset();

    /// At most the default: a thread that has drawn a far event cannot be called back when the interval shrinks.
    uint32_t coarsest_bytes() const { return interval_at(halvings_); }

    /// Takes a kept sample into account. Returns how far off the sampler may be for objects like it, as a fraction.
    double observe(double interval_bytes, uint64_t size_bytes, uint64_t weight_bytes, uint64_t tlab_bytes);

private:
    static constexpr int kIntervals = 9;  // from 512 KiB down to 2 KiB
    static constexpr uint32_t interval_at(int halvings) { return HS_DEFAULT_INTERVAL_BYTES >> halvings; }

    double bias_at(int halvings) const;
    void refine();
    void end_window();

    std::atomic<int> halvings_;
    // All bytes, and those that the sampler would miss at each interval. They halve with each window.
    std::atomic<uint64_t> seen_bytes_, missed_bytes_[kIntervals];
};

}  // namespace helper
