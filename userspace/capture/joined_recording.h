#pragma once

#include "capture/checkpoint_state.h"

namespace heapsnoop::capture {

/// Takes another consumer's stream of the same JVM, so that a session can go on from where that has got to.
struct JoinedRecording : events::Sink {
    void accept(const events::Event& event) override;

    events::Start start;
    events::Names names;
    CheckpointState state;
    uint64_t lost_live_bytes = 0;
};

}  // namespace heapsnoop::capture
