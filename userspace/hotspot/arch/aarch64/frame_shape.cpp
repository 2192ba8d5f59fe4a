#include "hotspot/frame_shape.h"

namespace heapsnoop::hotspot {

const FrameShape kFrameShape{.caller_sp = -1,
                             .last_sp = -2,
                             .method = -3,
                             .locals = -8,
                             .call_wrapper = -8,
                             .call_bytes = 4,
                             .pads_locals = true};

// It states none of it here. Only the walker's trial against JVMTI shows that it is right.
void require_frame_shape(vmstructs::Lookup&) {}

// XPACLRI needs no key, and does nothing on a CPU without pointer authentication.
uint64_t without_signature(uint64_t pc) {
    asm("mov x30, %0; xpaclri; mov %0, x30" : "+r"(pc) : : "x30");
    return pc;
}

}  // namespace heapsnoop::hotspot
