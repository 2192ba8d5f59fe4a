#include "capture/stacks/id_remapper.h"

namespace heapsnoop::capture {

events::FrameId IdRemapper::frame(events::FrameId id) {
    if (const auto known = frames_.find(id); known != frames_.end()) return known->second;
    const events::Frame& old = old_.frames[id];
    return frames_[id] = dictionary_.frame({old.kind, text(old.type), text(old.method), text(old.file), old.line});
}

events::StackId IdRemapper::stack(events::StackId id) {
    if (const auto known = stacks_.find(id); known != stacks_.end()) return known->second;
    std::vector<events::FrameId> frames;
    for (events::StackId rest = id; rest != 0; rest = old_.stacks[rest].caller)
        frames.push_back(frame(old_.stacks[rest].frame));
    return stacks_[id] = dictionary_.stack(frames);
}

events::ThreadId IdRemapper::thread(events::ThreadId id) {
    return id == 0 ? 0 : dictionary_.thread(old_.threads[id].java_id, text(old_.threads[id].name));
}

}  // namespace heapsnoop::capture
