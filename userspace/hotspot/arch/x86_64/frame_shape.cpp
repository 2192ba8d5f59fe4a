#include "hotspot/frame_shape.h"

namespace heapsnoop::hotspot {

const FrameShape kFrameShape{
    .caller_sp = -1, .last_sp = -2, .method = -3, .locals = -7, .call_wrapper = -6, .call_bytes = 5};

void require_frame_shape(vmstructs::Lookup& in) {
    in.require(static_cast<int64_t>(in[vmstructs::Id::kCallWrapperSlot]) == kFrameShape.call_wrapper &&
               static_cast<int64_t>(in[vmstructs::Id::kSenderSpSlot]) == kFrameShape.caller_sp);
}

uint64_t without_signature(uint64_t pc) { return pc; }

}  // namespace heapsnoop::hotspot
