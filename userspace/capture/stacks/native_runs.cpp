#include "capture/stacks/native_runs.h"

#include <algorithm>

namespace heapsnoop::capture {
namespace {

bool only_starts_threads(const native::Unwinder::Frame& frame) {
    constexpr std::string_view kLibraries[] = {"libc.", "libc-", "libpthread", "ld-musl", "libjli."};
    return std::ranges::any_of(kLibraries, [&](std::string_view name) { return frame.library.starts_with(name); });
}

}  // namespace

void NativeRuns::add(const hs_native_record& record, std::span<const std::byte> stack) {
    // Runs wait for ever if their sample was lost.
    constexpr size_t kMaxWaiting = 4096;
    if (waiting_.size() == kMaxWaiting) waiting_.erase(waiting_.begin());

    const hs_native_run& from = record.run;
    const auto run = unwinder_.unwind({from.pc, from.sp, from.fp}, {from.sp, stack}, from.end);
    std::vector<events::FrameId>& frames = waiting_[{record.object_id, record.index}] = {};
    if (run.starts_thread && std::ranges::all_of(run.frames, only_starts_threads)) return;
    for (const auto& [function, library] : run.frames) frames.push_back(dictionary_.native_frame(function, library));
    if (!run.whole) frames.push_back(missing());
}

std::vector<events::FrameId> NativeRuns::fill(events::ObjectId object, std::span<const events::FrameId> java_frames) {
    std::vector<events::FrameId> frames;
    uint64_t index = 0;
    const auto add_run = [&] {
        const auto run = waiting_.extract({object, index++});
        if (run) frames.insert(frames.end(), run.mapped().begin(), run.mapped().end());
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
