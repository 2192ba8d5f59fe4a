#include "capture/translator.h"

#include <algorithm>
#include <cstring>

#include "events/markers.h"
#include "hotspot/java_names.h"

namespace heapsnoop::capture {
namespace {

constexpr size_t kMaxRecentTexts = 20'000;
constexpr size_t kTextsAcrossSegments = 256;
constexpr uint64_t kMaxWeightBytes = uint64_t{1} << 48;

template <typename Record>
const Record& as(std::span<const std::byte> record) {
    return *reinterpret_cast<const Record*>(record.data());
}

std::string_view text_in(std::span<const std::byte> record) {
    return {as<hs_text_record>(record).bytes, record.size() - offsetof(hs_text_record, bytes)};
}

}  // namespace

Translator::Translator(events::Sink& sink, FrameReaders readers, OnDifference on_difference)
    : sink_(sink),
      on_difference_(std::move(on_difference)),
      dictionary_(sink),
      stacks_(dictionary_, std::move(readers)),
      liveness_(sink) {}

void Translator::prepare_unwinding(const target::Helper& helper, const hs_layout& layout, NativeRuns::Unloads unloads) {
    native_runs_.emplace(dictionary_, helper, hotspot::Range{layout.interpreter_low, layout.interpreter_high}, unloads);
    stacks_.keep_gaps();
}

void Translator::unwind_native_frames(const target::Helper& helper, const hs_layout& layout) {
    prepare_unwinding(helper, layout, NativeRuns::Unloads::kUntold);
    unwinds_heap_samples_ = true;
}

void Translator::follow_off_heap(const target::Helper& helper, const hs_layout& layout) {
    prepare_unwinding(helper, layout, NativeRuns::Unloads::kTold);
    off_heap_totals_.emplace(helper);
}

void Translator::renew_names() {
    struct : events::Sink {
        void accept(const events::Event& /*event*/) override {}
    } nowhere;
    renew_names(nowhere);
}

void Translator::renew_names(events::Sink& checkpoint) {
    events::Names names = dictionary_.renew();
    IdRemapper remapper(names, dictionary_);
    liveness_.carry_over(remapper, checkpoint);
    stacks_.retire(std::move(names));
    if (native_runs_) native_runs_->forget_ids();
    texts_.age(kTextsAcrossSegments);
    texts_.for_each([](RawText& text) { text.as_type = text.as_name = 0; });
}

void Translator::join(const JoinedRecording& joined) {
    liveness_.inherit(joined.state, joined.lost_live_bytes);
    IdRemapper remapper(joined.names, dictionary_);
    liveness_.carry_over(remapper, sink_);
}

void Translator::read(hs_record_kind kind, std::span<const std::byte> record) {
    switch (kind) {
        case HS_RECORD_TEXT:
            texts_.add(as<hs_text_record>(record).key, {std::string(text_in(record))});
            wants_texts_ |= texts_.age(kMaxRecentTexts);
            break;
        case HS_RECORD_FRAME:
            stacks_.add_jvmti_frame(as<hs_text_record>(record).key, text_in(record));
            break;
        case HS_RECORD_STACK: {
            const auto& stack = as<hs_stack_record>(record);
            const size_t depth = (record.size() - offsetof(hs_stack_record, frames)) / sizeof(hs_frame);
            const auto frames = stacks_.add(stack, depth);
            if (trials_) trials_->of((stack.flags & HS_STACK_VIRTUAL) != 0).note_stack(stack.id, frames);
            break;
        }
        case HS_RECORD_SAMPLE:
            read_sample(as<hs_sample_record>(record));
            break;
        case HS_RECORD_BATCH: {
            const hs_batch& batch = as<hs_batch_record>(record).batch;
            liveness_.apply(batch.header, {batch.changes, batch.header.count});
            break;
        }
        case HS_RECORD_GC:
            read_collection(as<hs_gc_record>(record).gc);
            break;
        case HS_RECORD_NATIVE:
            if (native_runs_)
                native_runs_->add(as<hs_native_record>(record), record.subspan(offsetof(hs_native_record, stack)));
            break;
        case HS_RECORD_WAKE:
            break;
    }
}

events::TextId Translator::name(uint64_t id, events::TextId RawText::*use, std::string (*convert)(std::string_view)) {
    RawText* text = texts_.find(id);
    if (text == nullptr) return dictionary_.text(events::kUnnamed);
    if (text->*use == 0) text->*use = dictionary_.text(convert(text->bytes));
    return text->*use;
}

Stacks::Named Translator::choose_stack(const hs_sample_record& record) {
    const Stacks::Named walked = stacks_.find(record.stack_id);
    if (record.other_stack_id == 0 || HS_IS_OFF_HEAP(record.object.space)) return walked;
    const Stacks::Named reference = stacks_.find(record.other_stack_id);
    const bool comparable = walked.whole && reference.whole, same = comparable && walked.id == reference.id;
    if (trials_) {
        using enum WalkerTrial::Outcome;
        WalkerTrial& trial = trials_->of(record.object.thread_kind != HS_PLATFORM_THREAD);
        if (reference.whole) trial.observe(record.stack_id, same ? kAgreed : comparable ? kDiffered : kFailed);
        const bool is_trusted = trial.verdict() == WalkerTrial::Verdict::kTrusted;
        return same || (is_trusted && !reference.whole) ? walked : reference;
    }
    if (comparable) quality_.verified_stacks++;
    if (comparable && !same) {
        quality_.differing_stacks++;
        if (on_difference_) on_difference_(walked.id, reference.id);
    }
    return walked;
}

void Translator::read_sample(const hs_sample_record& record) {
    const hs_object& object = record.object;
    const uint64_t size_bytes = std::clamp<uint64_t>(object.size_bytes, 1, kMaxWeightBytes);
    const auto weight = [&](uint64_t bytes) { return std::clamp(bytes, size_bytes, kMaxWeightBytes); };
    const events::Memory memory = to_memory(object.space);
    const bool is_off_heap = memory != events::Memory::kJavaHeap;
    if (is_off_heap && !off_heap_totals_) return;
    const Stacks::Named stack = choose_stack(record);
    (!stack.whole ? quality_.failed_stacks : stack.from_jvmti ? quality_.jvmti_stacks : quality_.walked_stacks)++;
    events::Sample sample{
        .id = object.id,
        .time_ns = clock_.at(object.time_ns),
        .size_bytes = size_bytes,
        .weight_bytes = weight(object.weight_bytes),
        .live_weight_bytes = object.watch_weight_bytes != 0 ? weight(object.watch_weight_bytes) : 0,
        .type = is_off_heap ? dictionary_.text(memory == events::Memory::kMalloc ? "malloc" : "mmap")
                            : name(record.type_id, &RawText::as_type, hotspot::type_name),
        .stack = stack.id,
        .thread = dictionary_.thread(object.java_thread_id,
                                     name(record.thread_name_id, &RawText::as_name, hotspot::from_modified_utf8)),
        .space = to_space(object.space),
        .in_tlab = object.in_tlab != 0,
        .bias_percent = object.bias_percent,
        .memory = memory,
    };
    const uint64_t stack_key = stack.from_jvmti && record.other_stack_id != 0 ? record.other_stack_id : record.stack_id;
    if (native_runs_ && (is_off_heap || unwinds_heap_samples_)) {
        const auto jvm_frames = is_off_heap ? NativeRuns::JvmFrames::kShown : NativeRuns::JvmFrames::kLeftOut;
        if (const auto frames = stacks_.with_gaps(stack_key); !frames.empty())
            sample.stack = dictionary_.stack(native_runs_->fill(object.id, frames, jvm_frames));
    }
    if (sample.live_weight_bytes != 0 && !liveness_.born(sample)) sample.live_weight_bytes = 0;
    // The helper holds these to a rate, so they are neither thinned nor part of a budget.
    if (is_off_heap) return sink_.accept(sample);
    liveness_.thinner().pass(sample, record.priority_bytes);

    totals_.samples++;
    totals_.watched += sample.live_weight_bytes != 0 ? 1 : 0;
    totals_.weight_bytes += sample.weight_bytes;
    (stack.from_jvmti || record.other_stack_id != 0 ? totals_.jvmti_frames : totals_.walked_frames) += stack.depth;
}

void Translator::read_off_heap_total(const hs_gc& total) {
    liveness_.collected(total.sequence, std::nullopt);
    if (!off_heap_totals_ || liveness_.needs_resync() || !clock_.has_begun_by(total.start_ns)) return;
    const bool is_counted = total.forced != 0;
    sink_.accept(events::OffHeapTotal{clock_.at(total.start_ns),
                                      is_counted ? off_heap_totals_->bytes(total.heap_used_bytes, total.pause_ns) : 0});
}

void Translator::read_collection(const hs_gc& gc) {
    if (gc.kind == HS_GC_OFF_HEAP_TOTAL) return read_off_heap_total(gc);
    static_assert(HS_GC_CYCLE == static_cast<int>(events::CollectionKind::kCycle));
    if (!clock_.has_begun_by(gc.start_ns) || gc.kind > HS_GC_CYCLE)
        return liveness_.collected(gc.sequence, std::nullopt);
    liveness_.collected(
        gc.sequence,
        events::Collection{
            .kind = static_cast<events::CollectionKind>(gc.kind),
            .cause = dictionary_.text(hotspot::from_modified_utf8({gc.cause, strnlen(gc.cause, sizeof gc.cause)})),
            .start_ns = clock_.at(gc.start_ns),
            .pause_ns = RecordingClock::rounded(gc.pause_ns),
            .young_horizon_ns = clock_.at(gc.young_horizon_ns),
            .old_horizon_ns = clock_.at(gc.old_horizon_ns),
            .forced = gc.forced != 0,
            .heap_used_bytes = gc.heap_used_bytes,
        });
}

events::Quality Translator::quality() const {
    events::Quality quality = quality_;
    quality.lost_live_bytes = liveness_.lost_bytes();
    quality.walker_rejected = trials_ && trials_->platform.verdict() == WalkerTrial::Verdict::kDistrusted ? 1 : 0;
    return quality;
}

bool Translator::take_wants_resend() {
    const bool wants_stacks = stacks_.take_wants_stacks();
    return std::exchange(wants_texts_, false) || wants_stacks;
}

}  // namespace heapsnoop::capture
