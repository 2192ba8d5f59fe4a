#include "jvmti-map/fineness.h"

#include <algorithm>
#include <atomic>

#include "jvmti-map/chance.h"

namespace helper::fineness {
namespace {

constexpr int kLevels = 20;
constexpr uint32_t kFinestBytes = 2 << 10;
constexpr double kFinerAbove = 0.01, kCoarserBelow = 0.006;  // of all bytes
constexpr uint64_t kLeastEvidenceBytes = 32 << 20;
constexpr uint64_t kWindowBytes = 256 << 20;

// Sums that halve with each window. Threads may race on them, which only blurs an estimate.
std::atomic<uint64_t> seen_bytes;
std::atomic<uint64_t> missed_bytes[kLevels];

/// An object goes outside when it does not fit what is left of the TLAB. The sampler then forgets the bytes since it
/// last looked, and misses the object with the relative chance u / (e^u - 1), where u is its size in intervals.
double missed_share(double size_bytes, double interval_bytes, double tlab_bytes) {
    const double u = size_bytes / interval_bytes;
    const double chance = chance_within(u);
    return std::min(1.0, size_bytes / tlab_bytes) * u * (1 - chance) / chance;
}

bool can_halve(uint32_t wanted_bytes, int level) {
    return level + 1 < kLevels && wanted_bytes >> (level + 1) >= kFinestBytes;
}

}  // namespace

void reset() {
    seen_bytes = 0;
    for (auto& bytes : missed_bytes) bytes = 0;
}

Advice advise(uint32_t wanted_bytes, uint32_t current_bytes, uint64_t size_bytes, uint64_t weight_bytes,
              uint64_t tlab_bytes) {
    int level = 0;
    while (can_halve(wanted_bytes, level) && wanted_bytes >> level > current_bytes) level++;
    const uint64_t seen = seen_bytes += weight_bytes;
    const auto share_at = [&](int at) {
        return static_cast<double>(missed_bytes[at]) / static_cast<double>(std::max(seen, kLeastEvidenceBytes));
    };

    // HotSpot retires a TLAB with less than a 64th left, so smaller objects never go outside.
    double own_share = 0;
    if (tlab_bytes != 0 && size_bytes > tlab_bytes / 64) {
        for (int at = 0; at == 0 || can_halve(wanted_bytes, at - 1); at++) {
            const double share =
                missed_share(static_cast<double>(size_bytes), wanted_bytes >> at, static_cast<double>(tlab_bytes));
            missed_bytes[at] += static_cast<uint64_t>(share * static_cast<double>(weight_bytes));
            if (at == level) own_share = share;
        }
    }
    // What is missed goes to the small objects, which are seldom less than half of the bytes.
    const double bias = std::max(own_share, 2 * share_at(level));

    while (can_halve(wanted_bytes, level) && share_at(level) > kFinerAbove) level++;
    if (seen > 2 * kWindowBytes) {
        while (level > 0 && share_at(level - 1) < kCoarserBelow) level--;
        seen_bytes = seen / 2;
        for (auto& bytes : missed_bytes) bytes = bytes / 2;
    }
    return {wanted_bytes >> level, bias};
}

}  // namespace helper::fineness
