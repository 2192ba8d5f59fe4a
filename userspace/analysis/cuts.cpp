#include "analysis/cuts.h"

#include "bpf/protocol/limits.h"
#include "events/markers.h"

namespace heapsnoop::analysis {
namespace {

/// A name loses a few bytes between the JVM's spelling and Java's.
constexpr size_t kLongNameBytes = HS_MAX_TEXT_BYTES - 4;

constexpr uint8_t bit_of(Cut cut) { return 1U << static_cast<unsigned>(cut); }

constexpr uint8_t kCutsOfNames = bit_of(Cut::kUnnamed) | bit_of(Cut::kTooManyNames) | bit_of(Cut::kLongName);

uint8_t cuts_in(std::string_view text) {
    if (text == events::kTruncated) return bit_of(Cut::kFullTree);
    if (text == events::kIncomplete) return bit_of(Cut::kIncomplete);
    if (text == events::kUnnamed) return bit_of(Cut::kUnnamed);
    if (text == events::kTooManyNames) return bit_of(Cut::kTooManyNames);
    return text.size() >= kLongNameBytes ? bit_of(Cut::kLongName) : 0;
}

}  // namespace

void Cuts::define(const events::Text& text) {
    texts_.push_back(cuts_in(text.value));
    has_any_ |= texts_.back() != 0;
}

void Cuts::define(const events::Frame& frame) {
    const Causes causes = texts_[frame.type] | texts_[frame.method] | texts_[frame.file];
    frames_.push_back(frame.kind == events::FrameKind::kMarker ? causes : causes & kCutsOfNames);
}

void Cuts::define(const events::Stack& stack) {
    if (!has_any_) return stacks_.push_back({});  // which saves a cache miss
    StackCuts cuts = stacks_[stack.caller];
    if ((cuts.causes & bit_of(Cut::kFullTree)) != 0 && ++cuts.frames_under_marker > events::kMostFramesInFullTree)
        cuts.causes = (cuts.causes & ~bit_of(Cut::kFullTree)) | bit_of(Cut::kTooDeep);
    cuts.causes |= frames_[stack.frame];
    stacks_.push_back(cuts);
}

void Cuts::define(const events::Thread& thread) {
    const bool lacks_id = thread.java_id == 0 && threads_.size() > events::kMaxNames;
    threads_.push_back((texts_[thread.name] & kCutsOfNames) | (lacks_id ? bit_of(Cut::kTooManyThreads) : 0));
    has_any_ |= lacks_id;
}

void Cuts::count(const events::Sample& sample) {
    const Causes causes = stacks_[sample.stack].causes | (texts_[sample.type] & kCutsOfNames) | threads_[sample.thread];
    for (size_t index = 0; causes >> index != 0; ++index) {
        if ((causes >> index & 1) == 0) continue;
        ++counts_[index].samples;
        counts_[index].bytes += static_cast<double>(sample.weight_bytes);
    }
}

}  // namespace heapsnoop::analysis
