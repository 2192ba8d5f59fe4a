#include "target/memory/glibc_malloc.h"

#include <array>
#include <utility>

#include "target/process/page_map.h"

namespace heapsnoop::target {
namespace {

using hotspot::Address;
using hotspot::Range;
using hotspot::Ranges;

constexpr uint64_t kArenaHeapBytes = 64 << 20;  // and their alignment
constexpr size_t kFastBins = 10, kBins = 127;

struct MallocChunk {
    static constexpr uint64_t kFlags = 7, kIsMapped = 2;

    uint64_t previous_bytes, bytes_and_flags;
    Address forward, back;  // of a free one

    uint64_t bytes() const { return bytes_and_flags & ~kFlags; }
};

/// The start of a heap of any arena but the main one.
struct HeapInfo {
    Address arena, previous;
    uint64_t bytes, writable_bytes;
};

/// An arena from its member `top` on. Each bin is a ring, whose head poses as a chunk.
struct ArenaLists {
    Address top, last_remainder;
    std::array<std::array<Address, 2>, kBins> bins;

    static Address head_of(Address top_field, size_t bin) { return top_field + bin * 2 * sizeof(Address); }
};

}  // namespace

/// Adds up free chunks while the process changes them.
class GlibcMalloc::FreeLists {
public:
    FreeLists(const GlibcMalloc& owner, uint64_t most_blocks) : owner_(owner), blocks_left_(most_blocks) {}

    std::optional<uint64_t> in_arena(Address top_field) {
        const auto lists = owner_.memory_.get<ArenaLists>(top_field);
        if (!lists) return std::nullopt;
        const std::optional<MallocChunk> top = chunk_at(lists->top);
        uint64_t bytes = top ? owner_.resident_.bytes_in({lists->top, lists->top + top->bytes()}) : 0;
        for (size_t bin = 0; bin < kBins; ++bin) {
            const Address head = ArenaLists::head_of(top_field, bin);
            if (lists->bins[bin][0] == head) continue;
            constexpr int kTries = 4;
            std::optional<uint64_t> more;
            for (int tries = 0; tries < kTries && !more; ++tries) more = in_ring(head);
            if (!more) return std::nullopt;
            bytes += *more;
        }
        using FastBins = std::array<Address, kFastBins>;
        const auto firsts = owner_.memory_.at<FastBins>(top_field - sizeof(FastBins));
        for (size_t bin = 0; bin < kFastBins; ++bin) bytes += in_fast_bin(firsts[bin], 32 + 16 * bin);
        return blocks_left_ == 0 ? std::nullopt : std::optional(bytes);
    }

private:
    std::optional<MallocChunk> chunk_at(Address address) {
        const Range header{address, address + sizeof(MallocChunk)};
        if (blocks_left_ == 0 || address % 16 != 0 || !owner_.heaps_.contains(address) ||
            !owner_.resident_.covers(header)) {
            return std::nullopt;
        }
        --blocks_left_;
        const auto chunk = owner_.memory_.get<MallocChunk>(address);
        return chunk && chunk->bytes() <= ~address ? chunk : std::nullopt;
    }

    std::optional<uint64_t> in_ring(Address head) {
        uint64_t bytes = 0;
        Address previous = head;
        for (Address at = owner_.memory_.at<MallocChunk>(head).forward; at != head;) {
            const std::optional<MallocChunk> chunk = chunk_at(at);
            if (!chunk || chunk->back != previous || !owner_.heaps_.covers({at, at + chunk->bytes()})) return {};
            bytes += owner_.resident_.bytes_in({at, at + chunk->bytes()});
            previous = std::exchange(at, chunk->forward);
        }
        return bytes;
    }

    /// These chunks are so small that it matters little if a change cuts the walk short. A version without
    /// such bins has other words there, which lead to no chunk of that size.
    uint64_t in_fast_bin(Address at, uint64_t chunk_bytes) {
        uint64_t bytes = 0;
        for (std::optional<MallocChunk> chunk; (chunk = chunk_at(at)) && chunk->bytes() == chunk_bytes;) {
            bytes += chunk_bytes;
            // From glibc 2.32 on, a link is masked with its own address.
            const Address unmasked = chunk->forward ^ (at + offsetof(MallocChunk, forward)) >> 12;
            at = owner_.heaps_.contains(chunk->forward) ? chunk->forward : unmasked;
        }
        return bytes;
    }

    const GlibcMalloc& owner_;
    uint64_t blocks_left_;
};

GlibcMalloc::GlibcMalloc(const hotspot::Memory& memory, const Ranges& resident, const Ranges& unclaimed, Range brk,
                         Range variables)
    : memory_(memory), resident_(resident) {
    std::vector<Range> heaps;
    find_main_arena(brk, variables, heaps);
    for (const Range& range : unclaimed.list()) {
        for (const Range& run : resident.touching(range)) {
            const Address first = (std::max(run.start, range.start) + kArenaHeapBytes - 1) / kArenaHeapBytes;
            for (Address at = first * kArenaHeapBytes; at < std::min(run.end, range.end); at += kArenaHeapBytes)
                add_heap_at(at, heaps);
        }
    }
    heaps_ = Ranges(std::move(heaps));
}

/// An empty bin points to itself, and the last one is never used. Lower addresses can pass too, so searches go down.
bool GlibcMalloc::is_top_field(Address address) const {
    const Address head = ArenaLists::head_of(address, kBins - 1);
    const auto bin = memory_.at<MallocChunk>(head);
    return bin.forward == head && bin.back == head;
}

void GlibcMalloc::find_main_arena(Range brk, Range variables, std::vector<Range>& heaps) {
    const std::vector<Address> words = memory_.array<Address>(variables.start, variables.bytes() / sizeof(Address));
    for (size_t at = words.size(); at-- > 0;) {
        const Address field = variables.start + at * sizeof(Address);
        if (!brk.contains(words[at]) || !is_top_field(field)) continue;
        tops_.push_back(field);
        heaps.push_back(brk);
        return;
    }
}

void GlibcMalloc::add_heap_at(Address start, std::vector<Range>& heaps) {
    const auto info = memory_.at<HeapInfo>(start);
    const uint64_t arena_offset = info.arena % kArenaHeapBytes;
    const bool is_first = info.arena - arena_offset == start;
    if (arena_offset < sizeof info || arena_offset > 2 * sizeof info || is_first != (info.previous == 0) ||
        info.previous % kArenaHeapBytes != 0 || info.bytes == 0 || info.bytes > info.writable_bytes ||
        info.writable_bytes > kArenaHeapBytes || info.writable_bytes % PageMap::page_bytes() != 0) {
        return;
    }
    heaps.push_back({start, start + info.writable_bytes});
    if (!is_first) return;
    // What comes before it differs between versions.
    for (uint64_t offset = 128; offset != 0; offset -= sizeof(Address)) {
        if (is_top_field(info.arena + offset)) return tops_.push_back(info.arena + offset);
    }
    has_all_arenas_ = false;
}

Ranges GlibcMalloc::mapped_blocks(const Ranges& unclaimed, uint64_t most_pages) const {
    const uint64_t page_bytes = PageMap::page_bytes();
    Ranges blocks;
    for (const Range& range : unclaimed.list()) {
        // One large mapping of another kind must leave some for the rest.
        uint64_t misses_left = most_pages / 4;
        Address at = range.start;
        for (const Range& run : resident_.touching(range)) {
            for (at = std::max(at, run.start); at < std::min(run.end, range.end);) {
                const auto chunk = memory_.at<MallocChunk>(at);
                // In newer versions its size leaves out two words.
                const uint64_t bytes = chunk.bytes() % page_bytes == 0 ? chunk.bytes() : chunk.bytes() + 16;
                if (chunk.previous_bytes == 0 &&
                    (chunk.bytes_and_flags & MallocChunk::kFlags) == MallocChunk::kIsMapped &&
                    bytes % page_bytes == 0 && bytes != 0 && bytes <= range.end - at) {
                    blocks.append({at, at + bytes});
                    at += bytes;
                } else if (misses_left == 0) {
                    at = range.end;
                } else {
                    --misses_left;
                    --most_pages;
                    at += page_bytes;
                }
            }
        }
    }
    return blocks;
}

std::optional<uint64_t> GlibcMalloc::free_bytes(uint64_t most_blocks) const {
    if (!has_all_arenas_) return std::nullopt;
    FreeLists lists(*this, most_blocks);
    uint64_t bytes = 0;
    for (const Address top : tops_) {
        const std::optional<uint64_t> more = lists.in_arena(top);
        if (!more) return std::nullopt;
        bytes += *more;
    }
    return bytes;
}

}  // namespace heapsnoop::target
