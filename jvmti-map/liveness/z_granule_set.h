#pragma once

#include <atomic>
#include <bit>

#include "vmstructs/z_tables.h"

namespace helper {

/// The granules in which young objects lie after a cycle's moves. Any thread can add one, and none waits.
///
/// It is never cleared: each word says which cycle it is of. So a thread that was held up cannot add a granule to a
/// later cycle, where a pause might find a page that is being freed.
class ZGranuleSet {
public:
    void add(uint64_t offset, uint32_t cycle) {
        const uint64_t granule = (offset >> vmstructs::kZGranuleShift) % vmstructs::kZMaxGranules;
        const uint64_t index = granule / kPerWord, bit = uint64_t{1} << granule % kPerWord;
        if (!is_block_used_[index / kWordsPerBlock]) is_block_used_[index / kWordsPerBlock] = true;
        for (uint64_t word = words_[index]; static_cast<int32_t>(cycle_of(word) - cycle) <= 0;) {
            const uint64_t desired = (cycle_of(word) == cycle ? word : uint64_t{cycle} << kPerWord) | bit;
            if (desired == word || words_[index].compare_exchange_weak(word, desired)) return;
        }
    }

    /// In rising order. Adding to a later cycle can drop an earlier one's.
    void for_each(uint32_t cycle, auto visit) const {
        for (uint32_t block = 0; block < kBlocks; block++) {
            if (!is_block_used_[block].load(std::memory_order_relaxed)) continue;
            for (uint32_t index = block * kWordsPerBlock; index < (block + 1) * kWordsPerBlock; index++) {
                const uint64_t word = words_[index].load(std::memory_order_relaxed);
                for (auto bits = static_cast<uint32_t>(cycle_of(word) == cycle ? word : 0); bits != 0; bits &= bits - 1)
                    visit(index * kPerWord + std::countr_zero(bits));
            }
        }
    }

private:
    static constexpr uint32_t kPerWord = 32, kWordsPerBlock = 512;
    static constexpr uint32_t kBlocks = vmstructs::kZMaxGranules / kPerWord / kWordsPerBlock;

    static uint32_t cycle_of(uint64_t word) { return word >> kPerWord; }

    std::atomic<bool> is_block_used_[kBlocks]{};
    std::atomic<uint64_t> words_[kBlocks * kWordsPerBlock]{};
};

}  // namespace helper
