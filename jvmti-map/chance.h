#pragma once

namespace helper {

/// 1 - e^-x, to seven digits: the chance that an exponential draw with mean 1 is within x. The helper has no libm.
inline double chance_within(double x) {
    if (x > 20) return 1;
    int halvings = 0;
    for (; x > 1.0 / 64; halvings++) x /= 2;
    double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4)));
    for (; halvings > 0; halvings--) chance *= 2 - chance;
    return chance;
}

}  // namespace helper
