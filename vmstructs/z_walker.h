// Follows objects on generational ZGC by their addresses. What its tables say is there only for a while:
//
//   a young live map   at the Mark End pause; aging then resets it
//   an old live map    from Mark End to the next Mark Start, or until its page has been relocated
//   a forwarding       from Relocate Start to the generation's next Mark End
#pragma once

#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "vmstructs/z_tables.h"

namespace vmstructs {

/// All that is known of one object. It packs into a word, which threads can exchange.
struct ZFollowed {
    enum Space : uint8_t { kEden, kSurvivor, kOld };
    enum Fate : uint8_t {
        kUnknown,
        kEntering,  // a pause may have outdated the offset
        kFollowed,
        kDead,
    };

    uint64_t offset;
    Space space;
    Fate fate;
    /// Of its generation: the last whose moves `offset` reflects, or the one that freed it. Only 16 bits count.
    uint32_t cycle;

    // Not bit fields, which the compiler keeps in memory.
    uint64_t packed() const {
        return offset % (uint64_t{1} << kZOffsetBits) | uint64_t{space} << 44 | uint64_t{fate} << 46 |
               uint64_t{cycle} << 48;
    }
    static ZFollowed unpack(uint64_t word) {
        return {word % (uint64_t{1} << kZOffsetBits), Space(word >> 44 & 3), Fate(word >> 46 & 3),
                static_cast<uint32_t>(word >> 48)};
    }

    int generation() const { return space == kOld ? kZOld : kZYoung; }
    bool is_before(uint32_t other) const { return static_cast<int16_t>(cycle - other) < 0; }
    bool is_after(uint32_t other) const { return static_cast<int16_t>(cycle - other) > 0; }
    /// Whether a cycle may have moved it since.
    bool is_behind(const ZPhases& phases) const {
        if (fate != kFollowed) return false;
        if (space != kOld) return is_before(phases[kZYoung].relocated());
        return phases[kZOld].stage == ZPhase::kRelocate && is_before(phases[kZOld].cycle);
    }
    ZFollowed freed_in(uint32_t freeing) const { return {offset, space, kDead, freeing}; }
};

class AtomicZFollowed {
public:
    ZFollowed load() const { return ZFollowed::unpack(word_); }
    void store(ZFollowed object, std::memory_order order = std::memory_order_seq_cst) {
        word_.store(object.packed(), order);
    }
    bool replace(ZFollowed expected, ZFollowed desired) {
        uint64_t word = expected.packed();
        return word_.compare_exchange_strong(word, desired.packed());
    }

private:
    std::atomic<uint64_t> word_;
};

/// Takes objects through the cycles that `phases` describes, and serves no longer than those last. `Memory` has the
/// `read` of a Reader. A result is empty if the tables do not give it: the collector has not got that far, or they are
/// not what they seem.
template <typename Memory>
class ZWalker {
public:
    using Result = std::optional<ZFollowed>;

    struct Sources {
        Memory maps, pages, forwardings;
        Memory bitmaps;  // may be cached
    };

    /// Sets `forwardings_proved` once it has seen that entries lie where it looks for them.
    ZWalker(const ZTables& tables, const ZPhases& phases, const Sources& sources, std::atomic<bool>& forwardings_proved)
        : tables_(tables), phases_(phases), sources_(sources), forwardings_proved_(forwardings_proved) {}

    /// For an object that `is_behind`.
    Result catch_up(ZFollowed object) { return object.space == ZFollowed::kOld ? catch_up_old(object) : move(object); }

    /// For a young object that is not behind, in the pause that ends a young marking.
    Result examine_young(ZFollowed object) {
        const Page* page = lasting_page(object.offset);
        if (page == nullptr) return {};
        if (page->space == ZFollowed::kOld) return placed(object.offset, *page);
        const uint32_t cycle = phases_[kZYoung].cycle;
        if (page->cycle == cycle) return object;
        const Mark mark = page->live.cycle == cycle ? mark_of(*page, object.offset, sources_.bitmaps) : Mark::kDead;
        if (mark == Mark::kUnreadable) return {};
        return mark == Mark::kAlive ? object : object.freed_in(cycle);
    }

    /// For a young object, in the pause that starts an old relocation. It may have been promoted while it was sampled.
    ZFollowed claim_for_old(ZFollowed object) const {
        if (entry_of(tables_.maps.forwardings[kZOld], object.offset) == 0) return object;
        return {object.offset, ZFollowed::kOld, ZFollowed::kFollowed, phases_[kZOld].cycle - 1};
    }

    /// The object's address in a JVM that is stopped outside a pause; 0 if it is dead or not followed.
    Address locate(ZFollowed object) {
        if (object.is_behind(phases_)) object = catch_up(object).value_or(object);
        const ZPhase old = phases_[kZOld];
        const bool is_judged =
            object.space == ZFollowed::kOld && old.stage == ZPhase::kMarkComplete && object.is_before(old.cycle);
        if (object.fate != ZFollowed::kFollowed || (is_judged && lasting_old_mark(object.offset) != Mark::kAlive))
            return 0;
        return tables_.maps.base() + object.offset;
    }

    /// The address of the ZPage, for prefetching.
    Address page_address(uint64_t offset) const { return entry_of(tables_.maps.pages, offset); }

    /// For the same: where `examine_young` will find the object's bit.
    Address mark_address(uint64_t offset) {
        const Page* page = lasting_page(offset);
        if (page == nullptr || page->live.bits == 0) return 0;
        return page->live.bitmap + ((offset - page->start) >> (bit_shift(*page) & 63)) / 8;
    }

private:
    static constexpr uint32_t kIndexShift = 46;  // an entry is an index in the page, the new offset, and a 1

    enum class Mark : uint8_t { kUnreadable, kDead, kAlive, kNoLiveMap };

    struct Page {
        Address address = 0;
        uint64_t start = 0, bytes = 0;
        ZFollowed::Space space = ZFollowed::kEden;
        uint32_t cycle = 0;
        ZLiveMap live{};
    };

    struct Forwarding {
        Address address = 0;
        ZForwardingHead head{};
        bool is_unfinished = false;
    };

    template <typename T>
    static bool get(const Memory& memory, Address address, T& value) {
        return memory.read(address, std::as_writable_bytes(std::span(&value, 1)));
    }

    Address entry_of(Address map, uint64_t offset) const {
        const uint64_t granule = offset >> kZGranuleShift;
        Address entry = 0;
        return granule < tables_.maps.granules && get(sources_.maps, map + granule * sizeof entry, entry) ? entry : 0;
    }

    /// False if there is none, or if it was freed or replaced meanwhile.
    bool read_page(uint64_t offset, Page& page) const {
        ZPageHead head;
        const Address address = page_address(offset);
        if (address == 0 || !get(sources_.pages, address, head)) return false;
        const bool is_old = head.age == ZPageHead::kOldAge;
        page = {address, head.start, tables_.bytes_of(head),
                is_old                            ? ZFollowed::kOld
                : head.age == ZPageHead::kEdenAge ? ZFollowed::kEden
                                                  : ZFollowed::kSurvivor,
                head.cycle};
        std::memcpy(&page.live, &head.rest[tables_.live_map_words % 2], sizeof page.live);
        return offset - page.start < page.bytes && head.age <= ZPageHead::kOldAge &&
               head.generation == (is_old ? kZOld : kZYoung) && page_address(offset) == address;
    }

    /// For a page that stays as it is during this walk.
    const Page* lasting_page(uint64_t offset) {
        if (offset - page_.start < page_.bytes || read_page(offset, page_)) return &page_;
        page_.bytes = 0;
        return nullptr;
    }

    /// From an offset in the page to a bit. The size of the bitmap gives the page's alignment. A large page has one
    /// object, at its start.
    static int bit_shift(const Page& page) { return std::countr_zero(page.bytes) - std::countr_zero(page.live.bits); }

    static Mark mark_of(const Page& page, uint64_t offset, const Memory& bitmaps) {
        const uint64_t bits = page.live.bits;
        const int bits_shift = std::countr_zero(bits), shift = bit_shift(page);
        if (!is_power_of_two(bits) || bits_shift <= static_cast<int>(ZLiveMap::kSegmentsShift) || shift < 2)
            return Mark::kUnreadable;
        const uint64_t bit = (offset - page.start) >> shift;
        if (bit >= bits || bit % 2 != 0) return Mark::kUnreadable;
        if ((page.live.live_segments >> (bit >> (bits_shift - ZLiveMap::kSegmentsShift)) & 1) == 0) return Mark::kDead;
        uint64_t word = 0;
        if (!get(bitmaps, page.live.bitmap + bit / 64 * sizeof word, word)) return Mark::kUnreadable;
        return (word >> bit % 64 & 1) != 0 ? Mark::kAlive : Mark::kDead;
    }

    bool has_old_marks(const Page& page) const {
        return page.space == ZFollowed::kOld && page.live.cycle == phases_[kZOld].cycle;
    }

    /// For a page that is not relocated. One without marks was empty, and another may have taken its place.
    Mark lasting_old_mark(uint64_t offset) {
        if (page_address(offset) == 0) return Mark::kDead;
        if (const Page* page = lasting_page(offset); page != nullptr && has_old_marks(*page))
            return mark_of(*page, offset, sources_.bitmaps);
        // Such a page can change at any time, so it says nothing about the next object.
        return std::exchange(page_.bytes, 0) != 0 ? Mark::kDead : Mark::kUnreadable;
    }

    /// A page loses its live map when its last object has moved, also if that is done in place.
    Mark passing_old_mark(uint64_t offset) const {
        Page before, after;
        if (page_address(offset) == 0) return Mark::kNoLiveMap;
        if (!read_page(offset, before)) return Mark::kUnreadable;
        if (!has_old_marks(before)) return Mark::kNoLiveMap;
        const Mark mark = mark_of(before, offset, sources_.pages);
        return read_page(offset, after) && after.address == before.address && has_old_marks(after) ? mark
                                                                                                   : Mark::kUnreadable;
    }

    /// ZGC's own, from zHash.inline.hpp: Thomas Wang's hash of 32 bits.
    static uint32_t hash(uint32_t key) {
        key = ~key + (key << 15);
        key ^= key >> 12;
        key += key << 2;
        key ^= key >> 4;
        key *= 2057;
        return key ^ key >> 16;
    }

    std::optional<uint64_t> entry_at(uint64_t slot) const {
        uint64_t entry = 0;
        const Address address = forwarding_.address + tables_.forwarding_bytes + slot * sizeof entry;
        return get(sources_.forwardings, address, entry) ? std::optional(entry) : std::nullopt;
    }

    /// 0 if there is none yet.
    std::optional<uint64_t> find_entry(uint64_t index) const {
        const uint64_t length = forwarding_.head.length, first = hash(index);
        for (uint64_t probes = 0; probes < length; probes++) {
            const std::optional<uint64_t> entry = entry_at((first + probes) & (length - 1));
            if (!entry || *entry == 0 || *entry >> kIndexShift == index) return entry;
        }
        return {};
    }

    /// Whether it has entries, and the first of them are found by their hashes.
    bool audit_forwarding() {
        constexpr int kEnough = 8;
        constexpr uint64_t kMostSlots = 1024;
        int seen = 0;
        for (uint64_t slot = 0; slot < std::min(forwarding_.head.length, kMostSlots) && seen < kEnough; slot++) {
            const std::optional<uint64_t> entry = entry_at(slot);
            if (entry == 0U) continue;
            if (!entry || *entry % 2 == 0 || find_entry(*entry >> kIndexShift) != entry) return false;
            seen++;
        }
        if (seen == kEnough) forwardings_proved_ = true;
        return seen != 0;
    }

    /// Makes it the current one, unless it is no use yet.
    bool open_forwarding(Address address, uint64_t offset) {
        if (address == forwarding_.address) return !forwarding_.is_unfinished;
        forwarding_ = {.address = address, .is_unfinished = true};
        ZForwardingHead& head = forwarding_.head;
        if (!get(sources_.forwardings, address, head)) return false;
        const uint64_t bytes = tables_.extent_is_size != 0 ? head.extent : head.extent - head.start;
        if (offset - head.start >= bytes || head.alignment_shift > kZGranuleShift ||
            head.length > kZMaxForwardingEntries || !is_power_of_two(head.length))
            return false;
        forwarding_.is_unfinished = !forwardings_proved_.load(std::memory_order_relaxed) && !audit_forwarding();
        return !forwarding_.is_unfinished;
    }

    std::optional<uint64_t> entry_for(uint64_t offset) const {
        return find_entry((offset - forwarding_.head.start) >> forwarding_.head.alignment_shift);
    }

    static uint64_t target_of(uint64_t entry) { return (entry & ((uint64_t{1} << kIndexShift) - 1)) >> 1; }

    /// An old page from before this cycle leaves the object behind it.
    ZFollowed placed(uint64_t offset, const Page& page) const {
        const uint32_t old_cycle = phases_[kZOld].cycle;
        const uint32_t cycle = page.space != ZFollowed::kOld                       ? phases_[kZYoung].relocated()
                               : static_cast<int32_t>(page.cycle - old_cycle) >= 0 ? page.cycle
                                                                                   : old_cycle - 1;
        return {offset, page.space, ZFollowed::kFollowed, cycle};
    }

    /// Of a young object that has survived. Where it stays, its page has been aged or promoted as a whole.
    Result move(ZFollowed object) {
        uint64_t offset = object.offset;
        if (const Address forwarding = entry_of(tables_.maps.forwardings[kZYoung], offset); forwarding != 0) {
            const uint64_t entry = open_forwarding(forwarding, offset) ? entry_for(offset).value_or(0) : 0;
            if (entry == 0) return wait_for_forwarding();
            offset = target_of(entry);
        }
        const Page* page = lasting_page(offset);
        return page != nullptr ? Result(placed(offset, *page)) : std::nullopt;
    }

    Result catch_up_old(ZFollowed object) {
        const uint32_t cycle = phases_[kZOld].cycle;
        const auto alive_at = [&](uint64_t offset) { return ZFollowed{offset, object.space, object.fate, cycle}; };
        const Address forwarding = entry_of(tables_.maps.forwardings[kZOld], object.offset);
        if (forwarding == 0) {
            const Mark mark = lasting_old_mark(object.offset);
            if (mark == Mark::kUnreadable) return {};
            return mark == Mark::kAlive ? alive_at(object.offset) : object.freed_in(cycle);
        }
        if (!open_forwarding(forwarding, object.offset)) return {};
        // The marks come first: if they are gone, all entries are there.
        const Mark mark = passing_old_mark(object.offset);
        if (mark == Mark::kDead) return object.freed_in(cycle);
        const std::optional<uint64_t> entry = entry_for(object.offset);
        if (entry && *entry != 0) return alive_at(target_of(*entry));
        return entry && mark == Mark::kNoLiveMap ? object.freed_in(cycle) : wait_for_forwarding();
    }

    /// Spares the reads for the page's other objects.
    Result wait_for_forwarding() {
        forwarding_.is_unfinished = true;
        return {};
    }

    const ZTables tables_;
    const ZPhases phases_;
    const Sources sources_;
    std::atomic<bool>& forwardings_proved_;
    Page page_;
    Forwarding forwarding_;
};

}  // namespace vmstructs
