// Where generational ZGC's marking says whether an object is alive.
#pragma once

#include "vmstructs/z_tables.h"

namespace vmstructs {

struct ZMark {
    enum Kind : uint8_t { kUnreadable, kDead, kAlive, kInBitmap };

    Kind kind = kUnreadable;
    // For the last kind.
    uint8_t mask = 0;
    Address byte = 0;

    Kind given(uint8_t value) const { return kind != kInBitmap ? kind : (value & mask) != 0 ? kAlive : kDead; }
};

/// What a marking has found in the page of one granule.
struct ZMarks {
    uint32_t granule = 0;
    ZMark::Kind kind = ZMark::kUnreadable;  // of all its objects
    // For kInBitmap.
    uint8_t bit_shift = 0, segment_shift = 0;  // from an offset in the page to a bit, and from that to its segment
    uint64_t page_start = 0;
    uint64_t live_segments = 0;
    Address bitmap = 0;

    ZMark find(uint64_t offset) const {
        if (kind != ZMark::kInBitmap) return {kind};
        const uint64_t bit = (offset - page_start) >> bit_shift % 64, segment = bit >> segment_shift % 64;
        if (segment >> ZLiveMap::kSegmentsShift != 0 || bit % 2 != 0) return {};
        if ((live_segments >> segment & 1) == 0) return {ZMark::kDead};
        return {ZMark::kInBitmap, static_cast<uint8_t>(1 << bit % 8), bitmap + bit / 8};
    }
};

/// Aging makes a young page forget that it was marked, and leaves its bitmap alone. So the pause that ends a young
/// marking saves the rest, for each granule with a followed object. Objects in any other need no examination.
struct ZYoungMarks {
    static constexpr uint32_t kCapacity = 1 << 15;

    uint32_t cycle = 0, count = 0;
    ZMarks granules[kCapacity];  // in rising order
};

}  // namespace vmstructs
