#pragma once

#include <algorithm>
#include <cstdint>

namespace heapsnoop::capture {

/// Tells when a JVM frees compiled code faster than its frames can be named, as it does when its code cache is nearly
/// full. That is so once over 1 sample in 500 has been lost to it, and until the walker has long done better.
class CodeTurnover {
public:
    /// For each walked sample, and as a loss for new code in a crowded code cache.
    void observe(bool lost_to_freed_code) {
        debt_ = lost_to_freed_code ? std::min(debt_ + kSamplesPerLoss, kMostDebt) : debt_ - std::min(debt_, 1U);
        is_too_fast_ = debt_ > (is_too_fast_ ? 0 : kToleratedDebt);
    }

    bool is_too_fast() const { return is_too_fast_; }

private:
    static constexpr uint32_t kSamplesPerLoss = 500;
    static constexpr uint32_t kToleratedDebt = 3 * kSamplesPerLoss;
    static constexpr uint32_t kMostDebt = 100'000;

    uint32_t debt_ = 0;  // in samples
    bool is_too_fast_ = false;
};

}  // namespace heapsnoop::capture
