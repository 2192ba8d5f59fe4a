#include "capture/joined_recording.h"

namespace heapsnoop::capture {

void JoinedRecording::accept(const events::Event& event) {
    const auto take = [this]<typename Event>(const Event& one) {
        if constexpr (std::is_same_v<Event, events::Start>) start = one;
        if constexpr (requires { names.define(one); }) names.define(one);
        if constexpr (std::is_same_v<Event, events::Quality>) lost_live_bytes = one.lost_live_bytes;
        if constexpr (requires { state.add(one); }) state.add(one);
    };
    std::visit(take, event);
}

}  // namespace heapsnoop::capture
