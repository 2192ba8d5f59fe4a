// Before JDK 25 HotSpot's sampler passes over objects outside a TLAB, and samples their neighbours instead
// (JDK-8356372). The smaller the interval, the fewer it misses. This estimates how many it would miss at each
// halving of the interval, and picks the coarsest that is right enough. docs/sampler.md derives the model.
#pragma once

#include <cstdint>

namespace helper::fineness {

void reset();

struct Advice {
    uint32_t interval_bytes;
    double bias;  // as a fraction, for objects like this one
};

/// Takes a kept sample into account. `current_bytes` is `wanted_bytes`, halved any number of times.
Advice advise(uint32_t wanted_bytes, uint32_t current_bytes, uint64_t size_bytes, uint64_t weight_bytes,
              uint64_t tlab_bytes);

}  // namespace helper::fineness
