#pragma once

#include "capture/stacks/dictionary.h"

namespace heapsnoop::capture {

/// Defines names of an earlier stream in a dictionary, as they are asked for. It must not outlive either, nor a
/// renewal of the dictionary.
class IdRemapper {
public:
    IdRemapper(const events::Names& old, Dictionary& dictionary) : old_(old), dictionary_(dictionary) {}

    events::TextId text(events::TextId id) { return dictionary_.text(old_.texts[id]); }
    events::StackId stack(events::StackId id);
    events::ThreadId thread(events::ThreadId id);

private:
    events::FrameId frame(events::FrameId id);

    const events::Names& old_;
    Dictionary& dictionary_;
    boost::unordered_flat_map<uint32_t, uint32_t> frames_, stacks_;
};

}  // namespace heapsnoop::capture
