#pragma once

#include "capture/checkpoint_state.h"
#include "target/attach/helper.h"

namespace heapsnoop::capture {

/// Gives the sink an ArrayFill for each of the few largest arrays among the watched objects.
void read_array_fills(const target::Helper& helper, CheckpointState& watched, uint64_t time_ns, events::Sink& sink);

}  // namespace heapsnoop::capture
