// The tables in which generational ZGC says which page an address is in, what is alive there, and where it has gone.
// They go by offsets in the heap.
#pragma once

#include "vmstructs/lookup.h"

namespace vmstructs {

inline constexpr uint32_t kZGranuleShift = 21;
inline constexpr uint32_t kZOffsetBits = 44;
inline constexpr uint64_t kZMaxGranules = uint64_t{1} << (kZOffsetBits - kZGranuleShift);
inline constexpr uint64_t kZMaxForwardingEntries = 1 << 24;

/// std::has_single_bit would need libgcc.
constexpr bool is_power_of_two(uint64_t number) { return number != 0 && (number & (number - 1)) == 0; }

/// Indexes of the generations.
inline constexpr int kZYoung = 0, kZOld = 1;

/// Each map has a pointer, or null, for each granule. They stay where they are for as long as the JVM lives.
struct ZMaps {
    Address pages;
    std::array<Address, 2> forwardings;
    std::array<Address, 2> generations;
    uint64_t granules;
    uint64_t offset_mask;

    /// Plus an offset is an address.
    Address base() const { return offset_mask + 1; }

    static ZMaps read(Lookup& in, Address collected_heap);
};

/// A generation's `_phase` and `_seqnum`. Only pauses change them.
struct ZPhase {
    enum Stage : uint32_t { kMark, kMarkComplete, kRelocate };

    Stage stage;
    uint32_t cycle;

    /// The last cycle that has begun to move objects.
    uint32_t relocated() const { return stage == kRelocate ? cycle : cycle - 1; }
    ZPhase next() const { return stage == kRelocate ? ZPhase{kMark, cycle + 1} : ZPhase{Stage(stage + 1), cycle}; }
    bool operator==(const ZPhase&) const = default;
};
using ZPhases = std::array<ZPhase, 2>;

struct ZLiveMap {
    static constexpr uint32_t kSegmentsShift = 6;

    uint32_t cycle;  // in which it was filled; nothing in the page was alive in a later one
    uint32_t live_objects;
    uint64_t live_bytes;
    uint64_t live_segments, claimed_segments;  // the bits of any other segment are left over from earlier cycles
    Address bitmap;                            // two bits for each place where an object can start
    uint64_t bits;
};

/// The start of a ZPage. The members that VMStructs does not export are confirmed by their values.
struct ZPageHead {
    static constexpr uint8_t kEdenAge = 0, kOldAge = 15;

    uint8_t type, generation, age;
    uint32_t cycle;  // of its generation when it was made or last aged. That cycle does not examine it.
    uint32_t other_cycle;
    uint64_t start, extent;  // the second is the end, or from JDK 25 on the size
    uint64_t top;
    std::array<uint64_t, 1 + sizeof(ZLiveMap) / sizeof(uint64_t)> rest;
};

/// ZGC's own, from zHash.inline.hpp: Thomas Wang's hash of 32 bits.
inline uint32_t z_hash(uint32_t key) {
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

/// The start of a ZForwarding, which a hash table of 64-bit entries follows.
struct ZForwardingHead {
    uint64_t start, extent;
    uint64_t alignment_shift;
    uint64_t length;
};

struct ZTables {
    ZMaps maps;
    uint32_t forwarding_bytes;
    uint32_t extent_is_size;
    // Of these only `probe` knows.
    uint32_t phase;           // its offset in a generation
    uint32_t live_map_words;  // between a page's top and its live map
    // The helper's ZYoungMarks.
    Address young_marks;

    static ZTables read(Lookup& in);

    /// Completes and checks the tables by the page of an object that has just been made.
    void probe(Lookup& in, Address object);

    uint64_t bytes_of(const ZPageHead& page) const {
        return extent_is_size != 0 ? page.extent : page.extent - page.start;
    }
};

}  // namespace vmstructs
