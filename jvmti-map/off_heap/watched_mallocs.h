#pragma once

#include <optional>

#include "jvmti-map/off_heap/bucket_bits.h"
#include "jvmti-map/off_heap/watched_blocks.h"

namespace helper::off_heap {

/// Blocks that are freed whole, with an index by address. An address has eight ways to choose from, and the index is
/// under a fifth full, so about 1 sample in 5,000 finds none. A block that is freed leaves the index at once, since
/// malloc may give out its address any number of times before the next report.
class WatchedMallocs : public WatchedBlocks<1 << 15, 1 << 14> {
public:
    /// The path of every block. A block for which this is true is not watched.
    bool has_none_near(const void* block) const { return !tagged_.is_set(Place(block).bucket); }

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
        const std::optional<uint32_t> way = claim_way(place.bucket);
        const uint32_t slot = way ? admit(mix(alloc.object.id, 0), alloc) : kNone;
        announce();
        if (!way) return;
        if (slot == kNone) return links_[*way].store(0);
        clear_tag(*way);
        tags_[place.bucket] |= place.tag << shift_of(*way);
        tagged_.set(place.bucket);
        links_[*way] = slot + 1;
        details_[slot].link = &links_[*way];
        keys_[slot] = reinterpret_cast<uintptr_t>(block);
    }

    /// Comes before the block is given back, since another thread may then get its address at once. `is_freed` gives it
    /// back, and says whether it did. Returns whether the block was watched.
    bool free_if(const void* block, auto is_freed) {
        const auto key = reinterpret_cast<uintptr_t>(block);
        const uint32_t first = Place(block).bucket * kWays;
        for (uint32_t way = first; way < first + kWays && key >= kFirstKey; way++) {
            const uint32_t slot = links_[way] - 1;
            if (slot >= kNone || !change(slot, key, kHeld)) continue;
            if (is_freed()) {
                clear_tag(way);
                links_[way] = 0;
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
    static constexpr uint16_t kClaimedWay = UINT16_MAX;
    static_assert(kNone < kClaimedWay);

    struct Place {
        explicit Place(const void* block) {
            const uint64_t hash = spread(reinterpret_cast<uintptr_t>(block));
            bucket = hash >> (64 - kBucketBits);
            tag = static_cast<uint8_t>(hash >> (56 - kBucketBits)) | 1;
        }
        uint32_t bucket;
        uint64_t tag;
    };

    std::optional<uint32_t> claim_way(uint32_t bucket) {
        for (uint32_t way = bucket * kWays; way < (bucket + 1) * kWays; way++) {
            if (uint16_t empty = 0; links_[way] == 0 && links_[way].compare_exchange_strong(empty, kClaimedWay))
                return way;
        }
        return std::nullopt;
    }

    static uint32_t shift_of(uint32_t way) { return way % kWays * 8; }
    void clear_tag(uint32_t way) {
        std::atomic<uint64_t>& tags = tags_[way / kWays];
        tags &= ~(uint64_t{0xff} << shift_of(way));
        tagged_.clear_if(way / kWays, [&] { return tags == 0; });
    }

    BucketBits<1 << kBucketBits> tagged_;
    std::atomic<uint64_t> tags_[1 << kBucketBits]{};  // a byte for each way; one that was thinned keeps its tag
    Link links_[kWays << kBucketBits]{};
};

}  // namespace helper::off_heap
