#include "hotspot/heap/frame_walker.h"

namespace heapsnoop::hotspot {

const FrameShape kFrameShape{
    .caller_sp = -1, .last_sp = -2, .method = -3, .locals = -7, .call_wrapper = -6, .call_bytes = 5};

}  // namespace heapsnoop::hotspot
