#pragma once

#include <map>

#include "bpf/protocol.h"
#include "capture/stacks/dictionary.h"
#include "native/unwinder.h"
#include "target/attach/helper.h"

namespace heapsnoop::capture {

/// Names the runs of native frames that come ahead of a sample, and puts them in their places in its stack.
class NativeRuns {
public:
    /// Between Java code and an object, the JVM's own frames say nothing.
    enum class JvmFrames : uint8_t { kLeftOut, kShown };

    /// The helper knows of a dlclose only while it redirects calls.
    enum class Unloads : uint8_t { kTold, kUntold };

    NativeRuns(Dictionary& dictionary, const target::Helper& helper, hotspot::Range interpreter, Unloads unloads)
        : dictionary_(dictionary), helper_(helper), unloads_(unloads), unwinder_(helper.process(), interpreter) {}

    void add(const hs_native_record& record, std::span<const std::byte> stack);

    /// `java_frames` are innermost first, with a 0 for each gap.
    std::vector<events::FrameId> fill(events::ObjectId object, std::span<const events::FrameId> java_frames,
                                      JvmFrames jvm_frames);

    /// For when the dictionary has been renewed.
    void forget_ids() { ids_.clear(); }

private:
    events::FrameId missing() { return dictionary_.marker("[native frames missing]"); }
    void look_for_unload();
    bool may_predate_unload(events::ObjectId object) const;
    void append(const native::Unwinder::Run& run, JvmFrames jvm_frames, std::vector<events::FrameId>& frames);

    Dictionary& dictionary_;
    const target::Helper& helper_;
    Unloads unloads_;
    native::Unwinder unwinder_;
    events::ObjectId id_at_dlclose_ = 0;
    Clock::time_point next_look_at_, unload_found_at_;  // for those that are not told
    std::unordered_map<std::shared_ptr<const native::Unwinder::Frame>, events::FrameId> ids_;
    std::map<std::pair<events::ObjectId, uint64_t>, native::Unwinder::Run> waiting_;  // by object and index
};

}  // namespace heapsnoop::capture
