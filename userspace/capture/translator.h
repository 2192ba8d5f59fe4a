#pragma once

#include <functional>

#include "capture/cost_budget.h"
#include "capture/joined_recording.h"
#include "capture/liveness_sync.h"
#include "capture/off_heap.h"
#include "capture/recording_clock.h"
#include "capture/stacks/native_runs.h"
#include "capture/stacks/stacks.h"
#include "capture/stacks/walker_trial.h"

namespace heapsnoop::capture {

/// Turns one JVM's ring records into events. Their framing is the kernel's, but every value in them is the JVM's.
class Translator {
public:
    /// Gets the walked stack and JVMTI's.
    using OnDifference = std::function<void(events::StackId, events::StackId)>;

    Translator(events::Sink& sink, FrameReaders readers, OnDifference on_difference);

    void read(hs_record_kind kind, std::span<const std::byte> record);

    /// From here on, a walked stack is used only where the trials allow.
    void begin_walker_trials(bool jvm_compiles) { trials_.emplace(jvm_compiles); }
    const std::optional<WalkerTrials>& walker_trials() const { return trials_; }

    /// `helper` must outlive the translator.
    void unwind_native_frames(const target::Helper& helper, const hs_layout& layout);

    /// For a consumer of the samples of malloc and mmap. `helper` must outlive the translator.
    void follow_off_heap(const target::Helper& helper, const hs_layout& layout);

    /// Gives the sink, whose new stream has just started, a checkpoint, and forgets all other names. The programs must
    /// have a new salt. Their earlier records can be read until `forget_segments` is given a time after this call.
    void begin_segment() { renew_names(sink_); }
    /// The same for a stream that goes on, and whose sink knows that the ids count from 1 again.
    void renew_names();
    void forget_segments(Clock::time_point before) { stacks_.forget_retired(before); }

    /// Gives the sink, whose stream has just started, a checkpoint of another's objects, and follows them.
    void join(const JoinedRecording& joined);

    const SampleTotals& totals() const { return totals_; }
    RecordingClock& clock() { return clock_; }
    LivenessSync& liveness() { return liveness_; }
    Dictionary& dictionary() { return dictionary_; }

    /// Without the figures that the programs keep.
    events::Quality quality() const;

    /// Whether the programs should send all stacks and texts anew, and the helper all frames.
    bool take_wants_resend();
    bool loses_freed_code() const { return stacks_.loses_freed_code(); }
    bool unloading_seen() const { return stacks_.unloading_seen(); }
    bool take_wants_frames() { return stacks_.take_wants_frames(); }

private:
    /// A text is a class's signature, a thread's name, or both.
    struct RawText {
        std::string bytes;
        events::TextId as_type = 0, as_name = 0;
    };

    void renew_names(events::Sink& checkpoint);
    void read_sample(const hs_sample_record& record);
    void read_collection(const hs_gc& gc);
    void read_off_heap_total(const hs_gc& total);
    void prepare_unwinding(const target::Helper& helper, const hs_layout& layout, NativeRuns::Unloads unloads);
    Stacks::Named choose_stack(const hs_sample_record& record);
    events::TextId name(uint64_t id, events::TextId RawText::*use, std::string (*convert)(std::string_view));

    events::Sink& sink_;
    OnDifference on_difference_;
    std::optional<WalkerTrials> trials_;
    RecordingClock clock_;
    Dictionary dictionary_;
    Stacks stacks_;
    std::optional<NativeRuns> native_runs_;
    bool unwinds_heap_samples_ = false;
    std::optional<OffHeapTotals> off_heap_totals_;
    LivenessSync liveness_;
    Recent<RawText> texts_;
    bool wants_texts_ = false;
    events::Quality quality_;
    SampleTotals totals_;
};

}  // namespace heapsnoop::capture
