// Before JDK 25 HotSpot's sampler passes over objects outside a TLAB, and samples their neighbours instead
// (JDK-8356372). The smaller the interval, the fewer it misses. This estimates how many it would miss at each
// halving of the interval, and picks the coarsest that is right enough. docs/sampler.md derives the model.
#pragma once

#include <cstdint>

namespace helper::fineness {

void reset();

/// At most the default: a thread that has drawn a far event cannot be called back when the interval shrinks.
uint32_t coarsest_bytes();

/// The interval that brief threads need to get several events each, as Ledger needs them to; 0 if they hardly allocate.
uint32_t brief_interval_bytes();
void observe_thread(uint64_t allocated_bytes);

/// Takes a kept sample into account. Returns how far off the sampler may be for objects like it, as a fraction.
double observe(uint32_t interval_bytes, uint64_t size_bytes, uint64_t weight_bytes, uint64_t tlab_bytes);

}  // namespace helper::fineness
