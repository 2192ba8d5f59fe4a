#pragma once

#include "jvmti-map/search/classes.h"

namespace helper::search {

/// A reference from the object that is being visited, or from the roots.
struct Reference {
    uint64_t to : 44;  // an address over 8
    uint64_t member : 15;
    Via via : 4;
    bool from_run : 1;

    uintptr_t address() const { return uint64_t{to} << 3; }
    bool is_root() const { return via >= Via::kThread; }
};
static_assert(sizeof(Reference) == 8);

/// Knows the path from the roots to the object that HotSpot is visiting, by keeping a copy of its visit stack. It also
/// keeps that stack small: of an array or a list that does not fit, a walk follows one window and later walks the rest.
///
/// The edges that it notes are the paths to targets, and the references around rare objects. A depth-first path
/// wanders, and it is through those that the consumer shortens it.
class Trail {
public:
    Trail(const Classes& classes, uint64_t limit_bytes, uint64_t skip);

    bool usable() const { return pending_.capacity() != 0 && frames_.size() != 0 && edges_.capacity() != 0; }

    /// HotSpot reports the references of `address`. Returns false if it was never told to follow one there.
    /// `type` is that of the object, or the class that it is.
    bool visit(uintptr_t address, uint32_t type, bool is_class);

    /// Whether the window has room for a reference. `position` is that of an element.
    bool admits(const Reference& reference, uint32_t to_type, uint64_t position);
    /// `length` is that of an array.
    void follow(Reference reference, jint length);

    /// Notes a reference if there is room to spare.
    void note(const Reference& reference);
    /// Notes a reference and the path to it. Returns false if there is no room.
    bool note_path(const Reference& reference);

    bool near_rare_object() const;
    /// Whether the walks before this one may have left out what is being visited.
    bool in_window() const;

    void drop() { dropped_ = true; }
    bool dropped() const { return dropped_; }
    uint64_t next_skip() const { return next_skip_; }
    std::span<Edge> edges() const { return edges_.all(); }

    uint64_t own_bytes() const;
    /// HotSpot's visit stack with the smaller ones that malloc still holds, and what its next doubling would add.
    uint64_t visit_stack_bytes() const;
    uint64_t visit_stack_growth_bytes() const;

private:
    /// An object on the path. It also stands for a run of objects of its class behind it, such as a linked list.
    struct Frame {
        Reference entry;
        uint32_t type;
        uint32_t first_pending;
        uint32_t position;  // of its latest reference
        uint16_t run_member;
        uint8_t nearness;  // for how many more steps references are noted
        bool noted, run_noted, is_root_class, wide, under_window;
    };

    bool take_pending(uintptr_t address, Reference& entry, size_t& index);
    void refuse(const Frame& frame);
    bool is_windowed(const Frame& frame) const;
    Edge edge_from(const Frame& frame, const Reference& reference) const;
    bool note_run(Frame& frame);

    const Classes& classes_;
    Mapped<Reference> pending_;
    Mapped<Frame> frames_;
    Mapped<Edge> edges_;
    Mapped<uintptr_t> wide_arrays_{1024};
    uint64_t skip_, next_skip_ = 0;
    size_t most_pending_ = 0, most_frames_ = 0, fresh_locals_ = 0;
    uintptr_t visited_ = 0;
    uint32_t visited_type_ = 0;
    bool folded_ = false, dropped_ = false;
};

}  // namespace helper::search
