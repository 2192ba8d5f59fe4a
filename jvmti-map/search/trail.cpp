#include "jvmti-map/search/trail.h"

#include <bit>

namespace helper::search {
namespace {

constexpr size_t kMaxFrames = 65536;
constexpr uint32_t kRareVisits = 64;
constexpr uint8_t kNearSteps = 6;
constexpr uint32_t kNearElements = 1024;
constexpr uint32_t kShortRun = 4096;       // every walk follows this much of a run
constexpr uint32_t kWindowOverlap = 1024;  // positions shift a little between walks

/// HotSpot's visit stack starts at this size and doubles. From JDK 14 on it rounds up to a power of two.
constexpr size_t kFirstStackEntries = 4000;

/// An entry costs 8 bytes here, and up to 12 in HotSpot while its stack doubles. All of that gets a third of the limit.
size_t stack_entries(uint64_t limit_bytes) {
    return kFirstStackEntries * std::bit_floor(std::min<uint64_t>(limit_bytes / 3 / 20 / kFirstStackEntries, 1 << 16));
}

/// No object has an odd address, so this can stand for all of the run behind one.
uint64_t run_behind(uintptr_t address) { return address | 1; }

}  // namespace

Trail::Trail(const Classes& classes, uint64_t limit_bytes, uint64_t skip)
    : classes_(classes),
      pending_(stack_entries(limit_bytes)),
      frames_(kMaxFrames),
      edges_(limit_bytes / 4 / sizeof(Edge)),
      skip_(skip) {
    frames_.push({.nearness = kNearSteps, .noted = true});
    for (uint32_t type = 0; type < classes.size(); type++) classes[type].visits = 0;
}

bool Trail::take_pending(uintptr_t address, Reference& entry, size_t& index) {
    // What lies above it had no references to report, as with array classes.
    for (index = pending_.size(); index > 0 && pending_[index - 1].address() != address;) index--;
    if (index-- == 0) return false;
    entry = pending_[index];
    // The locals of a virtual thread are reported just before its fields, and are still to be visited.
    const size_t end = pending_.size();
    pending_.resize(index);
    for (size_t local = std::max(index + 1, end - fresh_locals_); local < end; local++) pending_.push(pending_[local]);
    fresh_locals_ = 0;
    return true;
}

bool Trail::visit(uintptr_t address, uint32_t type, bool is_class) {
    if (address == visited_) return true;
    visited_ = address;
    visited_type_ = type;
    Reference entry{};
    size_t index = 0;
    if (!take_pending(address, entry, index)) return false;
    while (frames_.back().first_pending > index) frames_.resize(frames_.size() - 1);

    Frame& parent = frames_.back();
    Class& about = classes_[type];
    const bool rare = is_class || entry.is_root() || about.visits++ < kRareVisits;
    const bool from_afar = entry.from_run || parent.nearness == 0 || parent.position > kNearElements;
    const uint8_t nearness = rare ? kNearSteps : from_afar ? 0 : parent.nearness - 1;
    folded_ = frames_.full() || (nearness == 0 && entry.via == Via::kField && type == parent.type);
    if (folded_) {
        if (!entry.from_run) parent.run_member = entry.member;
        return true;
    }
    const bool is_root_class = is_class && about.permanent;
    frames_.push({.entry = entry,
                  .type = type,
                  .first_pending = static_cast<uint32_t>(index),
                  .nearness = nearness,
                  .noted = is_root_class,
                  .is_root_class = is_root_class,
                  .wide = about.array && std::ranges::find(wide_arrays_.all(), address) != wide_arrays_.all().end(),
                  .under_window = parent.under_window || is_windowed(parent)});
    most_frames_ = std::max(most_frames_, frames_.size());
    return true;
}

bool Trail::is_windowed(const Frame& frame) const {
    return frame.wide || (frame.position >= kShortRun && !classes_[frame.type].array);
}

bool Trail::near_rare_object() const {
    return !folded_ && frames_.back().nearness != 0 && frames_.back().position <= kNearElements;
}

bool Trail::in_window() const { return skip_ == 0 || frames_.back().under_window; }

bool Trail::admits(const Reference& reference, uint32_t to_type, uint64_t position) {
    Frame& frame = frames_.back();
    const bool is_link = reference.via == Via::kField && to_type == frame.type;
    const bool in_sequence = !frames_.full() && !is_link && reference.via <= Via::kElement;
    if (in_sequence) {
        frame.position = reference.via == Via::kElement ? position : frame.position + 1;
        if (is_windowed(frame) && frame.position < skip_) return false;
        // A quarter of the room stays free for what these objects lead to.
        const size_t room = pending_.capacity() - frame.first_pending;
        if (pending_.size() - frame.first_pending >= room - room / 4) {
            refuse(frame);
            return false;
        }
    }
    dropped_ |= pending_.full();
    return !pending_.full();
}

void Trail::refuse(const Frame& frame) {
    const bool resumable = is_windowed(frame) && frame.position > skip_ + pending_.capacity() / 16;
    const uint64_t resume = frame.position - kWindowOverlap;
    if (resumable && (next_skip_ == 0 || resume < next_skip_)) next_skip_ = resume;
    // The next walk may skip the way here.
    dropped_ |= !resumable || frame.under_window;
}

void Trail::follow(Reference reference, jint length) {
    reference.from_run = folded_;
    pending_.push(reference);
    most_pending_ = std::max(most_pending_, pending_.size());
    fresh_locals_ = reference.via == Via::kLocal ? fresh_locals_ + 1 : 0;
    if (length > 0 && static_cast<size_t>(length) > pending_.capacity() / 8) wide_arrays_.push(reference.address());
}

Edge Trail::edge_from(const Frame& frame, const Reference& reference) const {
    const uintptr_t holder = frame.entry.address();
    const bool from_roots = reference.is_root() || frame.is_root_class;
    return {.from = from_roots           ? 0
                    : reference.from_run ? run_behind(holder)
                                         : holder,
            .to = reference.address(),
            .type = reference.is_root() ? 0 : frame.type,
            .member = static_cast<uint16_t>(reference.member),
            .via = reference.via};
}

void Trail::note(const Reference& reference) {
    if (edges_.size() >= edges_.capacity() / 2 || (folded_ && !reference.is_root())) return;
    edges_.push(edge_from(frames_.back(), reference));
}

bool Trail::note_run(Frame& frame) {
    if (frame.run_noted) return true;
    frame.run_noted = true;
    const uintptr_t head = frame.entry.address();
    const bool deepest = &frame == &frames_[kMaxFrames - 1];
    return edges_.push({head, run_behind(head), frame.type, frame.run_member, deepest ? Via::kElided : Via::kField});
}

bool Trail::note_path(const Reference& reference) {
    Reference step = reference;
    step.from_run = folded_;
    for (size_t depth = frames_.size() - 1;; depth--) {
        Frame& frame = frames_[depth];
        Edge edge = edge_from(frame, step);
        if (depth == frames_.size() - 1 && !step.is_root()) edge.type = visited_type_;
        if (!edges_.push(edge)) return false;
        if (step.is_root()) return true;
        if (step.from_run && !note_run(frame)) return false;
        if (frame.noted) return true;
        frame.noted = true;
        step = frame.entry;
    }
}

uint64_t Trail::own_bytes() const {
    return most_pending_ * sizeof(Reference) + most_frames_ * sizeof(Frame) + edges_.size() * sizeof(Edge);
}

uint64_t Trail::visit_stack_bytes() const { return 2 * std::bit_ceil(most_pending_) * sizeof(uintptr_t); }

uint64_t Trail::visit_stack_growth_bytes() const {
    return most_pending_ > std::bit_floor(pending_.capacity()) ? 0 : visit_stack_bytes();
}

}  // namespace helper::search
