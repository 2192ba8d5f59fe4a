#include "capture/stacks/native_runs.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace heapsnoop::capture {
namespace {

using namespace std::chrono_literals;
using NativeFrame = std::shared_ptr<const native::Unwinder::Frame>;

bool only_starts_threads(const NativeFrame& frame) {
    constexpr std::string_view kLibraries[] = {"libc.", "libc-", "libpthread", "ld-musl", "libjli."};
    return std::ranges::any_of(kLibraries, [&](std::string_view name) { return frame->library.starts_with(name); });
}

}  // namespace

void NativeRuns::look_for_unload() {
    if (unloads_ == Unloads::kTold) {
        const events::ObjectId id = helper_.state().id_at_dlclose;
        if (id != 0 && std::exchange(id_at_dlclose_, id) != id) unwinder_.doubt_mappings();
    } else if (const Clock::time_point now = Clock::now(); now >= next_look_at_) {
        next_look_at_ = now + 10ms;  // about once for each reading of the ring
        if (!unwinder_.has_lost_library()) return;
        unload_found_at_ = now;
        unwinder_.doubt_mappings();
    }
}

bool NativeRuns::may_predate_unload(events::ObjectId object) const {
    constexpr auto kLongestWaitInHelper = 500ms;
    return object < id_at_dlclose_ || Clock::now() < unload_found_at_ + kLongestWaitInHelper;
}

void NativeRuns::add(const hs_native_record& record, std::span<const std::byte> stack) {
    // Runs wait for ever if their sample was lost.
    constexpr size_t kMaxWaiting = 4096;
    if (waiting_.size() == kMaxWaiting) waiting_.erase(waiting_.begin());

    const hs_native_frame& from = record.run.innermost;
    look_for_unload();
    native::Unwinder::Run run = unwinder_.unwind({from.pc, from.sp, from.fp}, {from.sp, stack}, record.run.end);
    if (run.has_new_library) {
        look_for_unload();  // the mappings may just have been read
        if (may_predate_unload(record.object_id) || unwinder_.are_mappings_in_doubt()) run = {};
    }
    waiting_[{record.object_id, record.index}] = std::move(run);
}

void NativeRuns::append(const native::Unwinder::Run& run, JvmFrames jvm_frames, std::vector<events::FrameId>& frames) {
    const auto is_shown = [&](const NativeFrame& frame) { return jvm_frames == JvmFrames::kShown || !frame->is_jvms; };
    auto shown = std::views::filter(run.frames, is_shown);
    if (run.starts_thread && std::ranges::all_of(shown, only_starts_threads)) return;
    constexpr size_t kMaxIds = 1 << 16;
    if (ids_.size() > kMaxIds) ids_.clear();
    for (const NativeFrame& frame : shown) {
        events::FrameId& id = ids_[frame];
        if (id == 0) id = dictionary_.native_frame(frame->function, frame->library);
        if (!frame->is_jvms || frames.empty() || frames.back() != id) frames.push_back(id);
    }
    if (!run.whole) frames.push_back(missing());
}

std::vector<events::FrameId> NativeRuns::fill(events::ObjectId object, std::span<const events::FrameId> java_frames,
                                              JvmFrames jvm_frames) {
    std::vector<events::FrameId> frames;
    uint64_t index = 0;
    const auto add_run = [&] {
        const auto run = waiting_.extract({object, index++});
        if (run) append(run.mapped(), index == 1 ? jvm_frames : JvmFrames::kLeftOut, frames);
        if (!run) frames.push_back(missing());
    };
    add_run();
    for (const events::FrameId frame : java_frames) {
        if (frame == 0) add_run();
        if (frame != 0) frames.push_back(frame);
    }
    if (frames.size() > HS_MAX_FRAMES + 2) {
        frames.resize(HS_MAX_FRAMES);
        frames.push_back(dictionary_.marker("[truncated]"));
    }
    return frames;
}

}  // namespace heapsnoop::capture
