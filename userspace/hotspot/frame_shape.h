// HotSpot's frames on this CPU. The eBPF walker has the same figures in its cpu.h.
#pragma once

#include "vmstructs/lookup.h"

namespace heapsnoop::hotspot {

/// In words from the frame pointer of an interpreted frame or of the call stub's.
struct FrameShape {
    int caller_sp, last_sp, method, locals, call_wrapper;
    uint32_t call_bytes;
    bool pads_locals = false;  // to keep the stack aligned
};
extern const FrameShape kFrameShape;

/// Checks as much of it as the JVM states.
void require_frame_shape(vmstructs::Lookup& in);

/// For a return address, which a CPU may have signed before it was saved.
uint64_t without_signature(uint64_t pc);

}  // namespace heapsnoop::hotspot
