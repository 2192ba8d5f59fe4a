// glibc's malloc, seen from outside. It exports none of its state, so each structure is known by its shape.
#pragma once

#include "hotspot/ranges.h"

namespace heapsnoop::target {

/// Only resident pages are read, since a read would bring any other in.
class GlibcMalloc {
public:
    /// `unclaimed` is the private writable memory that has no other known use, `brk` the mapping "[heap]", and
    /// `variables` libc's data. `memory` and `resident` must outlive this.
    GlibcMalloc(const hotspot::Memory& memory, const hotspot::Ranges& resident, const hotspot::Ranges& unclaimed,
                hotspot::Range brk, hotspot::Range variables);

    size_t arenas() const { return tops_.size(); }
    /// What the arenas cut their blocks from.
    const hotspot::Ranges& heaps() const { return heaps_; }

    /// The large blocks in `unclaimed`, each of which is a mapping of its own until the kernel joins it to others. Past
    /// anything else it looks at up to `most_pages` pages in all for the next block.
    hotspot::Ranges mapped_blocks(const hotspot::Ranges& unclaimed, uint64_t most_pages) const;

    /// The resident bytes of the arenas' free blocks, without the few in the threads' caches. Empty if there are more
    /// than `most_blocks`, or if the lists keep changing under the walk.
    std::optional<uint64_t> free_bytes(uint64_t most_blocks) const;

private:
    class FreeLists;

    bool is_top_field(hotspot::Address address) const;
    void find_main_arena(hotspot::Range brk, hotspot::Range variables, std::vector<hotspot::Range>& heaps);
    void add_heap_at(hotspot::Address start, std::vector<hotspot::Range>& heaps);

    const hotspot::Memory& memory_;
    const hotspot::Ranges& resident_;
    hotspot::Ranges heaps_;
    std::vector<hotspot::Address> tops_;  // each arena's member `top`, which lies between its two kinds of lists
    bool has_all_arenas_ = true;
};

}  // namespace heapsnoop::target
