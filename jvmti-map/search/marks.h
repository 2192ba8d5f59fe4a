#pragma once

#include <bit>

#include "jvmti-map/base/common.h"
#include "jvmti-map/search/mapped.h"

namespace helper::search {

/// One bit for each object, in pages that exist only where the heap has a marked one.
class Marks {
public:
    struct Bit {
        uint64_t* word;  // null if there is no room for its page
        uint64_t mask;

        bool is_set() const { return (*word & mask) != 0; }
        void set() const { *word |= mask; }
    };

    /// No two objects start within 2^`shift` bytes of each other.
    Marks(uint64_t limit_bytes, unsigned shift)
        : shift_(shift), pages_(limit_bytes / sizeof(Page)), slots_(std::bit_ceil(2 * pages_.capacity())) {}

    bool usable() const { return pages_.capacity() != 0 && slots_.capacity() != 0; }
    uint64_t bytes() const { return pages_.size() * sizeof(Page); }

    Bit at(uintptr_t address) {
        const uint64_t index = address >> shift_;
        const uint64_t key = index / kBitsPerPage + 1;
        const size_t last = slots_.capacity() - 1;
        size_t slot = key & last;
        for (size_t step = mix(key, 0) | 1; slots_[slot].key != key && slots_[slot].key != 0;)
            slot = (slot + step) & last;
        if (slots_[slot].key == 0) {
            if (pages_.full()) return {};
            pages_.resize(pages_.size() + 1);
            slots_[slot] = {key, &pages_.back()};
        }
        return {&slots_[slot].page->words[index % kBitsPerPage / 64], uint64_t{1} << index % 64};
    }

private:
    static constexpr size_t kBitsPerPage = 4096 * 8;

    struct Page {
        uint64_t words[kBitsPerPage / 64];
    };
    struct Slot {
        uint64_t key;
        Page* page;
    };

    unsigned shift_;
    Mapped<Page> pages_;
    Mapped<Slot> slots_;
};

}  // namespace helper::search
