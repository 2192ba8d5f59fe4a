#pragma once

#include <cstdint>
#include <optional>

#include "util/wait.h"

namespace heapsnoop::capture {

/// Steers the sampling interval towards a rate of samples. Each sample is weighted by the interval that it was taken
/// at, and that depends only on earlier samples, so the estimates stay unbiased.
class RateControl {
public:
    RateControl(uint64_t samples_per_second, uint64_t interval_bytes, Clock::time_point now, uint64_t finest_bytes,
                uint64_t coarsest_bytes = 1 << 30)
        : finest_bytes_(static_cast<double>(finest_bytes)),
          coarsest_bytes_(static_cast<double>(coarsest_bytes)),
          target_(static_cast<double>(samples_per_second)),
          interval_bytes_(static_cast<double>(interval_bytes)),
          since_(now) {}

    /// Takes the number of samples so far, and gives the new interval if it is time for one.
    std::optional<uint32_t> update(uint64_t samples, Clock::time_point now);

    double interval_bytes() const { return interval_bytes_; }
    double finest_bytes() const { return finest_bytes_; }

private:
    double finest_bytes_, coarsest_bytes_;
    double target_;
    double interval_bytes_;
    Clock::time_point since_;
    uint64_t samples_before_ = 0;
};

}  // namespace heapsnoop::capture
