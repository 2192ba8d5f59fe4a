#include "jvmti-map/sampling/adaptive_interval.h"

#include <algorithm>

#include "jvmti-map/sampling/chance.h"

namespace helper {
namespace {

constexpr double kFinerAbove = 0.01;  // as a share of all bytes
constexpr double kHysteresis = 0.6;
constexpr uint64_t kLeastEvidenceBytes = 32 << 20;
constexpr uint64_t kWindowBytes = 256 << 20;

/// An object goes outside when it does not fit what is left of the TLAB, with a chance of about size / TLAB. The
/// sampler then forgets the bytes since it last looked, which are exponential too. So it misses the object with the
/// relative chance u / (e^u - 1), where u is its size in intervals.
double missed_share(double size_bytes, double interval_bytes, double tlab_bytes) {
    const double u = size_bytes / interval_bytes;
    const double chance = chance_within(u);
    return std::min(1.0, size_bytes / tlab_bytes) * u * (1 - chance) / chance;
}

}  // namespace

double AdaptiveInterval::bias_at(int halvings) const {
    return static_cast<double>(missed_bytes_[halvings]) /
           static_cast<double>(std::max<uint64_t>(seen_bytes_, kLeastEvidenceBytes));
}

void AdaptiveInterval::refine() {
    for (int at = halvings_; at + 1 < kIntervals && bias_at(at) > kFinerAbove;) halvings_ = ++at;
}

void AdaptiveInterval::end_window() {
    for (int at = halvings_; at > 0 && bias_at(at - 1) < kFinerAbove * kHysteresis;) halvings_ = --at;
    for (auto& sum : missed_bytes_) sum = sum / 2;
}

void AdaptiveInterval::reset() {
    halvings_ = 0;
    seen_bytes_ = 0;
    for (auto& sum : missed_bytes_) sum = 0;
}

double AdaptiveInterval::observe(double interval_bytes, uint64_t size_bytes, uint64_t weight_bytes,
                                 uint64_t tlab_bytes) {
    const uint64_t seen = seen_bytes_.load(std::memory_order_relaxed) + weight_bytes;
    seen_bytes_.store(seen, std::memory_order_relaxed);
    if (seen > 2 * kWindowBytes) {
        end_window();
        seen_bytes_ = seen / 2;
    }
    if (tlab_bytes == 0) return 0;

    // HotSpot retires a TLAB with less than a 64th left, so smaller objects never go outside.
    double own_share = 0;
    if (size_bytes > tlab_bytes / 64) {
        const auto size = static_cast<double>(size_bytes), tlab = static_cast<double>(tlab_bytes);
        const double missed = std::min(missed_share(size, interval_bytes, tlab), 0.5);
        own_share = missed / (1 - missed);  // of what is left
        for (int halvings = 0; halvings < kIntervals; halvings++) {
            const double share = missed_share(size, interval_at(halvings), tlab);
            missed_bytes_[halvings] += static_cast<uint64_t>(share * static_cast<double>(weight_bytes));
        }
        refine();
    }
    // What is missed goes to the small objects, which are seldom less than half of the bytes.
    int halvings = 0;
    while (halvings < kIntervals && interval_at(halvings) > interval_bytes) halvings++;
    return std::max(own_share, halvings < kIntervals ? 2 * bias_at(halvings) : 0);
}

}  // namespace helper
