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

    /// These change all the ids in an event, or in an object that has the names of a Sample.
    void remap(auto& sample) requires requires { sample.stack; }
    {
        sample.type = text(sample.type);
        sample.stack = stack(sample.stack);
        sample.thread = thread(sample.thread);
    }
    void remap(events::AnyOf<events::Survivor, events::Departed> auto& object) { remap(object.sample); }
    void remap(events::Collection& collection) { collection.cause = text(collection.cause); }
    void remap(events::PastCollection& past) { remap(past.collection); }
    void remap(events::OutOfMemory& error) { error.reason = text(error.reason); }

private:
    events::FrameId frame(events::FrameId id);

    const events::Names& old_;
    Dictionary& dictionary_;
    boost::unordered_flat_map<uint32_t, uint32_t> frames_, stacks_;
};

}  // namespace heapsnoop::capture
