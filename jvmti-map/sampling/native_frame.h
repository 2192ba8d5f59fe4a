#pragma once

#include <cstdint>

#include "bpf/protocol.h"

namespace helper {

/// The caller's frame, from which its stack can be unwound for as long as it has not returned.
[[gnu::noinline]] inline hs_native_frame own_native_frame() {
    // On each CPU, a frame record starts with the caller's frame pointer.
    return {.pc = reinterpret_cast<uintptr_t>(__builtin_return_address(0)),
            .sp = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),
            .fp = *static_cast<const uintptr_t*>(__builtin_frame_address(0))};
}

}  // namespace helper
