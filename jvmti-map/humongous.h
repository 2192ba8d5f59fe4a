// From JDK 21 on, G1's last-ditch full GC, which directly follows another, moves humongous objects. They have no
// handles, but it keeps their order. All of this runs inside the pause.
#pragma once

#include <cstdint>

namespace helper::humongous {

/// At a pause's start: lists the humongous objects if it may be such a GC, and otherwise forgets the last list.
void remember(bool follows_full_gc);

/// At its end: whether the list differs, so that an address no longer tells what became of an object.
bool changed();

struct Fate {
    uintptr_t address;  // 0 if it is dead, or if that is unknown
    bool known;
};
Fate fate_of(uintptr_t address);

}  // namespace helper::humongous
