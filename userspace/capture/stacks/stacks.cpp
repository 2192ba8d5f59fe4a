#include "capture/stacks/stacks.h"

#include <charconv>

#include "events/markers.h"
#include "hotspot/java_names.h"

namespace heapsnoop::capture {
namespace {

constexpr size_t kMaxRecentStacks = 100'000;
constexpr int kMaxFailuresPerStack = 16;  // each may have taken many reads
constexpr size_t kMaxCachedFrames = 100'000;
constexpr size_t kMaxJvmtiBytes = 16 << 20;
constexpr size_t kJvmtiFramesAcrossSegments = 4096;

/// JVMTI leaves this frame out. The outermost one lies between a virtual thread's frames and its carrier's.
bool enters_continuation(const hotspot::Method& method) {
    return method.name == "enterSpecial" && method.type == "jdk.internal.vm.Continuation";
}

}  // namespace

void Stacks::add_jvmti_frame(uint64_t key, std::string_view parts) {
    jvmti_frames_.add(key, {std::string(parts)});
    jvmti_bytes_ += parts.size();
    age_jvmti_frames(jvmti_bytes_ > kMaxJvmtiBytes ? 0 : kMaxCachedFrames);
}

void Stacks::age_jvmti_frames(size_t limit) {
    if (!jvmti_frames_.age(limit)) return;
    jvmti_bytes_ = 0;
    wants_frames_ = true;
}

events::FrameId Stacks::define_frame(hotspot::Address holder, std::string_view type, std::string_view method,
                                     std::string_view file, uint32_t line) {
    const auto real = kotlin_lines_ ? kotlin_lines_->find(holder, type, file, line) : std::nullopt;
    return real ? dictionary_.frame(type, method, real->file, real->line) : dictionary_.frame(type, method, file, line);
}

events::FrameId Stacks::define_jvmti_frame(std::string_view parts) {
    const auto next_part = [&] {
        const std::string_view part = parts.substr(0, parts.find('\0'));
        parts.remove_prefix(std::min(part.size() + 1, parts.size()));
        return part;
    };
    const std::string type = hotspot::type_name(next_part());
    const std::string method = hotspot::from_modified_utf8(next_part());
    const std::string file = hotspot::from_modified_utf8(next_part());
    const auto next_number = [&] {
        const std::string_view digits = next_part();
        uint64_t number = 0;
        std::from_chars(digits.data(), digits.data() + digits.size(), number);
        return number;
    };
    const auto line = static_cast<uint32_t>(next_number());
    return define_frame(next_number(), type, method, file, line);
}

bool Stacks::append_jvmti(uint64_t key) {
    JvmtiFrame* frame = jvmti_frames_.find(key);
    wants_frames_ |= frame == nullptr;
    if (frame == nullptr) return false;
    if (frame->id == 0) frame->id = define_jvmti_frame(frame->parts);
    frames_.push_back(frame->id);
    return true;
}

/// New code that takes the place of a waiting stack's can give it a wrong name, so this does not wait for losses.
void Stacks::note_code(const hs_frame& frame) {
    const uint64_t compile_id = frame.detail >> 32;
    if (compile_id <= newest_compile_id_) return;
    newest_compile_id_ = compile_id;
    if (decoder_->may_sweep_eagerly()) turnover_.observe(true);
}

bool Stacks::append_walked(const hs_frame& frame, uint64_t class_epoch) {
    FrameCache& cache = (frame.detail & HS_COMPILED) != 0 ? compiled_ : interpreted_;
    const FrameKey key(frame.where, frame.detail);
    auto known = cache.runs.find(key);
    if (known == cache.runs.end()) {
        if (!decoder_ || failures_left_ == 0) return false;
        auto locations = decoder_->decode(frame, class_epoch);
        if (locations.empty()) {
            failures_left_--;
            has_freed_code_ |= &cache == &compiled_ && !decoder_->classes_unloaded_since();
            return false;
        }
        if (&cache == &compiled_) note_code(frame);
        if (enters_continuation(*locations.back().method)) locations.clear();
        if (cache.runs.size() > kMaxCachedFrames || cache.ids.size() > 8 * kMaxCachedFrames) cache = {};
        known =
            cache.runs
                .try_emplace(key, Run{static_cast<uint32_t>(cache.ids.size()), static_cast<uint32_t>(locations.size())})
                .first;
        for (const auto& [method, line] : locations)
            cache.ids.push_back(define_frame(method->holder, method->type, method->name, method->file, line));
    }
    const auto run = std::span(cache.ids).subspan(known->second.start, known->second.count);
    frames_.insert(frames_.end(), run.begin(), run.end());
    return true;
}

std::span<const hs_frame> Stacks::add(const hs_stack_record& record, size_t depth) {
    const bool from_jvmti = (record.flags & HS_STACK_JVMTI) != 0;
    const uint64_t epoch = record.class_epoch + record.code_epoch;
    if (!from_jvmti && decoder_ && std::exchange(interpreted_epoch_, epoch) != epoch) {
        interpreted_ = {};
        decoder_->forget_methods();
    }
    if (kotlin_lines_ && std::exchange(source_maps_epoch_, epoch) != epoch) kotlin_lines_->forget();
    unloading_seen_ |= !from_jvmti && std::exchange(class_epoch_, record.class_epoch).value_or(record.class_epoch) !=
                                          record.class_epoch;
    failures_left_ = kMaxFailuresPerStack;
    has_freed_code_ = false;

    const bool is_virtual = (record.flags & HS_STACK_VIRTUAL) != 0;
    std::optional<std::pair<size_t, size_t>> own;  // the numbers of its raw and its named frames
    size_t first_unnamed = SIZE_MAX;
    frames_.clear();
    for (size_t index = 0; index < depth && frames_.size() <= HS_MAX_FRAMES; index++) {
        const hs_frame& frame = record.frames[index];
        const size_t count = frames_.size();
        if (gapped_ && frame.where == 0 && frame.detail == 0) {
            frames_.push_back(0);
        } else if (!(from_jvmti ? append_jvmti(frame.where) : append_walked(frame, record.class_epoch))) {
            frames_.push_back(dictionary_.marker(events::kUnnamed));
            first_unnamed = std::min(first_unnamed, count);
        } else if (is_virtual && frames_.size() == count) {
            own = {index, count};
        }
    }
    if (own) frames_.resize(own->second);
    const bool named = first_unnamed >= frames_.size();
    const bool truncated = frames_.size() > HS_MAX_FRAMES || (record.flags & HS_STACK_TRUNCATED) != 0;
    const bool failed = !truncated && (record.flags & HS_STACK_FAILED) != 0;
    if (frames_.size() > HS_MAX_FRAMES) frames_.resize(HS_MAX_FRAMES);
    if (truncated) frames_.push_back(dictionary_.marker(events::kTruncated));
    if (failed) frames_.push_back(dictionary_.marker(events::kIncomplete));
    if (frames_.empty()) frames_.push_back(dictionary_.marker("[no Java frames]"));
    if (is_virtual) frames_.push_back(dictionary_.marker(events::kVirtualThread));

    if (gapped_) {
        gapped_->add(record.id, frames_);
        wants_stacks_ |= gapped_->age(kMaxRecentStacks / 4);
        std::erase(frames_, 0);
    }
    const bool needs_jvmti = has_freed_code_ || (record.flags & HS_STACK_PAGED_OUT) != 0;
    stacks_.add(record.id, {dictionary_.stack(frames_), from_jvmti, named && !failed, needs_jvmti,
                            static_cast<uint16_t>(frames_.size())});
    wants_stacks_ |= stacks_.age(kMaxRecentStacks) || !named;
    return {record.frames, own ? own->first : depth};
}

std::span<const events::FrameId> Stacks::with_gaps(uint64_t id) {
    const auto* frames = gapped_ ? gapped_->find(id) : nullptr;
    return frames != nullptr ? *frames : std::span<const events::FrameId>();
}

void Stacks::retire(events::Names names) {
    retired_.push_back({Clock::now(), std::move(names), std::exchange(stacks_, {})});
    if (gapped_) gapped_.emplace();
    compiled_ = {};
    interpreted_ = {};
    if (decoder_) decoder_->forget_methods();
    age_jvmti_frames(kJvmtiFramesAcrossSegments);
    jvmti_frames_.for_each([](JvmtiFrame& frame) { frame.id = 0; });
}

void Stacks::forget_retired(Clock::time_point before) {
    while (!retired_.empty() && retired_.front().since < before) retired_.pop_front();
}

Stacks::Named Stacks::find(uint64_t id) {
    const Named stack = look_up(id);
    if (!stack.from_jvmti) turnover_.observe(stack.needs_jvmti);
    return stack;
}

Stacks::Named Stacks::look_up(uint64_t id) {
    if (const Named* stack = stacks_.find(id)) return *stack;
    for (Retired& retired : retired_) {
        const Named* stack = retired.stacks.find(id);
        if (stack == nullptr) continue;
        Named renamed = *stack;
        renamed.id = IdRemapper(retired.names, dictionary_).stack(stack->id);
        stacks_.add(id, renamed);
        return renamed;
    }
    wants_stacks_ |= id != 0;
    const events::FrameId marker = dictionary_.marker(events::kIncomplete);
    return {dictionary_.stack({&marker, 1}), false, false};
}

}  // namespace heapsnoop::capture
