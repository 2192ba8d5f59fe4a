#pragma once

#include <deque>
#include <optional>

#include "capture/stacks/code_turnover.h"
#include "capture/stacks/id_remapper.h"
#include "capture/stacks/recent.h"
#include "hotspot/frame_decoder.h"
#include "hotspot/kotlin_lines.h"
#include "util/wait.h"

namespace heapsnoop::capture {

/// Each is missing where its layout is not confirmed.
struct FrameReaders {
    std::optional<hotspot::FrameDecoder> decoder;  // without it there are only JVMTI stacks
    std::optional<hotspot::KotlinLines> kotlin_lines;
};

/// Turns the programs' stacks into named ones, reading the JVM once for each new frame.
class Stacks {
public:
    struct Named {
        events::StackId id;
        bool from_jvmti;
        bool whole;                // up to the depth limit, and with every frame named
        bool needs_jvmti = false;  // a frame is unnamed although its class is still there, or was paged out
        uint16_t depth = 0;
    };

    Stacks(Dictionary& dictionary, FrameReaders readers)
        : dictionary_(dictionary),
          decoder_(std::move(readers.decoder)),
          kotlin_lines_(std::move(readers.kotlin_lines)) {}

    void add_jvmti_frame(uint64_t key, std::string_view parts);
    /// Returns the frames that are the thread's own, and not its carrier's.
    std::span<const hs_frame> add(const hs_stack_record& record, size_t depth);

    /// After `keep_gaps`, `with_gaps` gives a stack's frames, innermost first, with a 0 wherever native code called
    /// Java.
    void keep_gaps() { gapped_.emplace(); }
    std::span<const events::FrameId> with_gaps(uint64_t id);

    /// Once for each sample. A stack that never arrived is "[incomplete]".
    Named find(uint64_t id);

    /// For when the dictionary has been renewed, and the programs have a new salt. The records on their way still find
    /// their stacks, without native frames, until `forget_retired` is given a time after this call.
    void retire(events::Names names);
    void forget_retired(Clock::time_point before);

    /// Whether JVMTI's stacks are needed, whose frames the helper names while they are on the stack. The unloading of
    /// classes does not count, since each jmethodID of theirs would stay in the JVM.
    bool loses_freed_code() const { return turnover_.is_too_fast(); }

    bool unloading_seen() const { return unloading_seen_; }

    /// Whether the programs should send all stacks anew, and whether the helper should announce all frames anew.
    bool take_wants_stacks() { return std::exchange(wants_stacks_, false); }
    bool take_wants_frames() { return std::exchange(wants_frames_, false); }

private:
    using FrameKey = std::pair<uint64_t, uint64_t>;
    struct Run {
        uint32_t start, count;
    };
    /// The ids of the Java frames, inlined ones included, in each physical frame.
    struct FrameCache {
        boost::unordered_flat_map<FrameKey, Run> runs;
        std::vector<events::FrameId> ids;
    };

    struct JvmtiFrame {
        std::string parts;
        events::FrameId id = 0;  // until it is first used in this stream
    };
    struct Retired {
        Clock::time_point since;
        events::Names names;
        Recent<Named> stacks;
    };

    Named look_up(uint64_t id);
    void age_jvmti_frames(size_t limit);
    events::FrameId define_frame(hotspot::Address holder, std::string_view type, std::string_view method,
                                 std::string_view file, uint32_t line);
    events::FrameId define_jvmti_frame(std::string_view parts);
    void note_code(const hs_frame& frame);
    /// Appends nothing for the entry of a continuation.
    bool append_walked(const hs_frame& frame, uint64_t class_epoch);
    bool append_jvmti(uint64_t key);

    Dictionary& dictionary_;
    std::optional<hotspot::FrameDecoder> decoder_;
    std::optional<hotspot::KotlinLines> kotlin_lines_;
    Recent<Named> stacks_;
    std::optional<Recent<std::vector<events::FrameId>>> gapped_;
    Recent<JvmtiFrame> jvmti_frames_;
    size_t jvmti_bytes_ = 0;  // in its current generation
    std::deque<Retired> retired_;
    FrameCache compiled_, interpreted_;
    uint64_t interpreted_epoch_ = 0, source_maps_epoch_ = 0;
    std::vector<events::FrameId> frames_;  // of the stack in hand
    std::optional<uint64_t> class_epoch_;
    CodeTurnover turnover_;
    uint64_t newest_compile_id_ = 0;
    int failures_left_ = 0;
    bool has_freed_code_ = false;  // of the stack in hand
    bool wants_stacks_ = false, wants_frames_ = false, unloading_seen_ = false;
};

}  // namespace heapsnoop::capture
