#include "capture/joined_recording.h"

namespace heapsnoop::capture {

void JoinedRecording::accept(const events::Event& event) {
    const auto take = [this]<typename Event>(const Event& one) {
        if constexpr (std::is_same_v<Event, events::Start>) start = one;
        if constexpr (std::is_same_v<Event, events::Text>) names.texts.push_back(one.value);
        if constexpr (std::is_same_v<Event, events::Frame>) names.frames.push_back(one);
        if constexpr (std::is_same_v<Event, events::Stack>) names.stacks.push_back(one);
        if constexpr (std::is_same_v<Event, events::Thread>) names.threads.push_back(one);
        if constexpr (std::is_same_v<Event, events::Quality>) lost_live_bytes = one.lost_live_bytes;
        if constexpr (requires { ledger.add(one); }) ledger.add(one);
    };
    std::visit(take, event);
}

}  // namespace heapsnoop::capture
