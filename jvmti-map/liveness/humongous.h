// From JDK 21 on, G1's last-ditch full GC, which directly follows another, moves humongous objects. They have no
// handles, but it keeps their order. So each is followed by its rank among those of its class and length, and is lost
// if only some of those died. All of this runs inside the pause.
#pragma once

#include <cstddef>
#include <cstdint>

namespace helper {

struct HumongousMoves {
    static constexpr size_t kMaxListed = 8192;

    /// In the order of their addresses. Arrays of one class and length have the same shape.
    struct List {
        size_t count;
        uintptr_t addresses[kMaxListed];
        uint64_t shapes[kMaxListed];

        void fill();
        size_t count_before(size_t end, uint64_t shape) const;
    };

    struct Fate {
        uintptr_t address;  // 0 if it is dead, or if that is unknown
        bool known;
    };

    /// At a pause's start: lists the humongous objects if it may be such a GC, and otherwise forgets the last list.
    void remember(bool follows_full_gc);

    /// At its end: whether the list differs, so that an address no longer tells what became of an object.
    bool changed();

    Fate fate_of(uintptr_t address) const;

    List before, after;
};

}  // namespace helper
