#include "capture/rate_control.h"

#include <algorithm>

namespace heapsnoop::capture {

std::optional<uint32_t> RateControl::update(uint64_t samples, Clock::time_point now) {
    constexpr double kLeastSeconds = 0.2, kLeastSamples = 10;
    const double window_samples = std::max(kLeastSamples, target_ * kLeastSeconds);
    const double expected = target_ * std::chrono::duration<double>(now - since_).count();
    const auto seen = static_cast<double>(samples - samples_before_);
    // A burst ends the window early.
    if (expected <= 0 || (expected < window_samples && seen < 2 * window_samples)) return std::nullopt;
    since_ = now;
    samples_before_ = samples;

    // Small errors are mostly chance, and are followed only halfway.
    const double ratio = std::clamp(seen / expected, 1.0 / 8, 1024.0);
    interval_bytes_ *= ratio > 0.5 && ratio < 2 ? (1 + ratio) / 2 : ratio;
    interval_bytes_ = std::clamp(interval_bytes_, finest_bytes_, coarsest_bytes_);
    return static_cast<uint32_t>(interval_bytes_);
}

}  // namespace heapsnoop::capture
