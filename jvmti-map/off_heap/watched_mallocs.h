#pragma once

#include "jvmti-map/off_heap/watched_blocks.h"

namespace helper::off_heap {

/// Blocks that are freed whole, by their address. An address has eight slots to choose from, and the table is at most a
/// quarter full, so about 1 sample in 5,000 finds none.
class WatchedMallocs : public WatchedBlocks<1 << 16, 1 << 14> {
public:
    /// The path of every block. A block for which this is true is not watched.
    bool has_none_near(const void* block) const {
        return tagged_[Place(block).bucket].load(std::memory_order_relaxed) == 0;
    }

    /// False for all but a few in a thousand of the blocks that are not watched.
    bool may_hold(const void* block) const {
        constexpr uint64_t kLowBits = 0x0101010101010101;
        const Place place(block);
        if (has_none_near(block)) return false;
        const uint64_t differences = tags_[place.bucket].load(std::memory_order_relaxed) ^ place.tag * kLowBits;
        return ((differences - kLowBits) & ~differences & kLowBits << 7) != 0;
    }

    /// Watches the block if there is room. Nothing is reported of it before `announce` has returned.
    void watch(const void* block, hs_alloc& alloc, auto announce) {
        const Place place(block);
        const uint32_t slot = admit(place.bucket * kWays, (place.bucket + 1) * kWays, alloc);
        announce();
        if (slot == kNone) return;
        clear_tag(slot);
        tagged_[place.bucket]++;
        tags_[place.bucket] |= place.tag << shift_of(slot);
        keys_[slot] = reinterpret_cast<uintptr_t>(block);
    }

    /// Comes before the block is given back, since another thread may then get its address at once. `is_freed` gives it
    /// back, and says whether it did. Returns whether the block was watched.
    bool free_if(const void* block, auto is_freed) {
        const auto key = reinterpret_cast<uintptr_t>(block);
        const uint32_t first = Place(block).bucket * kWays;
        for (uint32_t slot = first; slot < first + kWays && key >= kFirstKey; slot++) {
            if (!change(slot, key, kHeld)) continue;
            if (is_freed()) {
                clear_tag(slot);
                mark_freed(slot);
            } else {
                keys_[slot] = key;
            }
            return true;
        }
        is_freed();
        return false;
    }

    bool free(const void* block) {
        return free_if(block, [] { return true; });
    }

private:
    static constexpr uint32_t kWays = 8, kBucketBits = 13;
    static_assert(kWays << kBucketBits == kNone);

    struct Place {
        explicit Place(const void* block) {
            const uint64_t hash = spread(reinterpret_cast<uintptr_t>(block));
            bucket = hash >> (64 - kBucketBits);
            tag = static_cast<uint8_t>(hash >> (56 - kBucketBits)) | 1;
        }
        uint32_t bucket;
        uint64_t tag;
    };

    static uint32_t shift_of(uint32_t slot) { return slot % kWays * 8; }
    void clear_tag(uint32_t slot) {
        const uint64_t tag = uint64_t{0xff} << shift_of(slot);
        if ((tags_[slot / kWays].fetch_and(~tag) & tag) != 0) tagged_[slot / kWays]--;
    }

    // How many tags each bucket has. Unlike the tags, these stay in the cache of a program that streams data.
    std::atomic<uint8_t> tagged_[1 << kBucketBits]{};
    std::atomic<uint64_t> tags_[1 << kBucketBits]{};  // a byte for each slot; one that was thinned keeps its tag
};

}  // namespace helper::off_heap
