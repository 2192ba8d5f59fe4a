// The chance that HotSpot samples an object.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>

#include "jvmti-map/base/common.h"

namespace helper {

/// A draw from (0, 1]. A state of 0 is seeded first.
inline double uniform(uint64_t& state) {
    if (state == 0) state = mix(now_ns(), reinterpret_cast<uintptr_t>(&state));
    state += 0xa0761d6478bd642f;
    return static_cast<double>((mix(state, state) >> 11) + 1) * 0x1p-53;
}

inline uint64_t to_bytes(double bytes) { return static_cast<uint64_t>(std::min(bytes + 0.5, 0x1p51)); }

/// 1 - e^-x, to seven digits: the chance that an exponential draw with mean 1 is within x. The helper has no libm.
inline double chance_within(double x) {
    if (x > 20) return 1;
    int halvings = 0;
    for (; x > 1.0 / 64; halvings++) x /= 2;
    double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4)));
    for (; halvings > 0; halvings--) chance *= 2 - chance;
    return chance;
}

/// -ln(uniform), to twelve digits: an exponential draw with mean 1, from a uniform one in (0, 1].
inline double exponential(double uniform) {
    constexpr int kMantissaBits = 52, kExponentOfOne = 1023;
    const int64_t doublings = kExponentOfOne - (std::bit_cast<int64_t>(uniform) >> kMantissaBits);
    const auto mantissa = std::bit_cast<double>(std::bit_cast<int64_t>(uniform) + (doublings << kMantissaBits));
    const double z = (mantissa - 1) / (mantissa + 1);  // ln(mantissa) = 2 atanh(z)
    double series = 0;
#pragma GCC unroll 12
    for (int odd = 23; odd > 0; odd -= 2) series = series * z * z + 1.0 / odd;
    return static_cast<double>(doublings) * std::numbers::ln2 - 2 * z * series;
}

/// JDK 11 shortens a draw by the overshoot of the event before it, if the draw is longer than that. This is the
/// chance that such a draw exceeds x. Both are in units of the interval.
inline double survival(double x, double overshoot) {
    return 1 - chance_within(x + overshoot) + std::max(0.0, chance_within(overshoot) - chance_within(x));
}

/// The chance that JDK 11 samples an object that begins `distance` after the previous event, given no event between.
HS_RARE inline double chance_after_overshoot(double distance, double size, double previous_size,
                                             bool previous_inside_tlab) {
    if (previous_inside_tlab) {
        return 1 - survival(distance + size, previous_size) / survival(distance, previous_size);
    }
    // Elsewhere the overshoot is the part of the previous object behind its mark. Average over where that mark fell.
    constexpr int kSteps = 8;
    const double step = std::min(previous_size, 6.0) / kSteps;
    double before = 0, after = 0;
    for (int i = 0; i < kSteps; i++) {
        const double share = chance_within((i + 1) * step) - chance_within(i * step);
        const double overshoot = previous_size - (i + 0.5) * step;
        before += share * survival(distance, overshoot);
        after += share * survival(distance + size, overshoot);
    }
    return 1 - after / before;
}

}  // namespace helper
