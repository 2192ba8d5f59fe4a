#pragma once

#include "jvmti-map/off_heap/watched_blocks.h"

namespace helper::off_heap {

/// Mappings, of which any part can be unmapped. Each is followed at 32 evenly spaced addresses. Its key has a bit for
/// each of them that is still mapped, under a tag that tells it from the slot's other mappings.
class WatchedMappings : public WatchedBlocks<1 << 11, 1 << 11> {
public:
    /// Watches the mapping if there is room. Nothing is reported of it before `announce` has returned.
    void watch(uintptr_t start, hs_alloc& alloc, auto announce) {
        const uint32_t slot = admit(0, alloc);
        announce();
        if (slot == kNone) return;
        Range& range = ranges_[slot];
        range.start = start;
        range.size_bytes = alloc.object.size_bytes;
        range.id = alloc.object.id;
        range.reported_points = kPoints;
        raise_to(used_, slot + 1);
        keys_[slot] = (alloc.object.id | 1U << 31) << kPoints | UINT32_MAX;
    }

    /// After the call that has unmapped or replaced the range. Mappings after `last_id` were made since it began.
    void unmap(uintptr_t start, uint64_t size_bytes, uint64_t last_id) {
        for (uint32_t slot = 0, used = used_; slot < used; slot++) {
            for (uint64_t key = keys_[slot]; key >= kFirstKey;) {
                const uint64_t left = key & ~ranges_[slot].points_in(start, start + size_bytes, last_id);
                if (left == key) break;
                const bool is_gone = static_cast<uint32_t>(left) == 0;
                if (!keys_[slot].compare_exchange_weak(key, is_gone ? kHeld : left)) continue;
                if (is_gone) mark_freed(slot);
                if (!is_gone) has_shrunk_ = true;
                break;
            }
        }
    }

    /// For the helper's thread.
    void report_unmapped_parts(ChangeReporter& reporter) {
        if (!has_shrunk_.exchange(false)) return;
        ChangeBatch batch(reporter, HS_BATCH_UNMAP);
        for_each([&](uint32_t slot, uint64_t key) {
            if (key < kFirstKey) return;
            uint64_t points = 0;  // std::popcount would need libgcc
            for (uint32_t point = 0; point < kPoints; point++) points += key >> point & 1;
            const uint64_t before = std::exchange(ranges_[slot].reported_points, points);
            if (points == before) return;
            // As if a mapping of that size had been sampled, so that thinning stays right.
            Details& block = details_[slot];
            block.weight_bytes = std::max<uint64_t>(block.weight_bytes * points / before, 1);
            block.priority_bytes = block.priority_bytes * points / before;
            batch.add(describe(slot, (points << 32) / before));
        });
    }

private:
    static constexpr uint32_t kPoints = 32;

    struct Range {
        std::atomic<uint64_t> start, size_bytes, id;
        uint64_t reported_points;

        uint64_t points_in(uintptr_t from, uintptr_t to, uint64_t last_id) const {
            const uint64_t first = start, size = size_bytes;
            if (first >= to || first + size <= from || id > last_id) return 0;
            uint64_t points = 0;
            for (uint64_t point = 0; point < kPoints; point++) {
                const uintptr_t address = first + size * (2 * point + 1) / (2 * uint64_t{kPoints});
                if (address >= from && address < to) points |= uint64_t{1} << point;
            }
            return points;
        }
    };

    Range ranges_[kNone]{};
    std::atomic<uint32_t> used_;  // no slot from here on has ever been taken
    std::atomic<bool> has_shrunk_;
};

}  // namespace helper::off_heap
