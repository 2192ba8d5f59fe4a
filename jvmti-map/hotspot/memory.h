// Reads that can fault, and so are only for addresses that the layout has confirmed.
#pragma once

#include "jvmti-map/base/common.h"

namespace helper::hotspot {

template <typename T>
T load(uintptr_t address) {
    return *reinterpret_cast<const volatile T*>(address);
}

/// A counter that is missing has the address 0, and reads as 0.
inline uint64_t read_counter(uintptr_t address) { return address != 0 ? load<uint64_t>(address) : 0; }

inline uintptr_t slot_of(jobject handle) {
    constexpr uintptr_t kTagBits = 3;
    return reinterpret_cast<uintptr_t>(handle) & ~kTagBits;
}

/// The address that a JNI handle holds at this instant. It may be stale at once, so it is compared, never followed.
inline uintptr_t raw_address(jobject handle) { return load<uintptr_t>(slot_of(handle)); }

/// Generational ZGC's null has 16 bits of colour.
inline bool holds_null(jweak handle) { return raw_address(handle) >> 16 == 0; }

}  // namespace helper::hotspot
