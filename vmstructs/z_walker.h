// Follows objects on generational ZGC by their addresses. Each cycle of its generation takes an object through two
// steps, and what they read is there only for a while:
//
//   examining   the marks, from Mark End to the next Mark Start, or until the object's page has been relocated
//   moving      the forwardings, from Relocate Start to the next Mark End
//
// In a page that is relocated, the dead are those that get no entry in its forwarding.
#pragma once

#include <atomic>
#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

#include "vmstructs/z_marks.h"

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
    /// Of its generation: the last whose moves `offset` reflects, or the one that freed it. Only 15 bits count.
    uint32_t cycle;
    /// Sampled after the next cycle's Mark End, maybe where a page was that this has found empty.
    bool is_late = false;

    // Not bit fields, which the compiler keeps in memory.
    uint64_t packed() const {
        return offset % (uint64_t{1} << kZOffsetBits) | uint64_t{space} << 44 | uint64_t{fate} << 46 |
               uint64_t{is_late} << 48 | uint64_t{cycle} << 49;
    }
    static ZFollowed unpack(uint64_t word) {
        return {word % (uint64_t{1} << kZOffsetBits), Space(word >> 44 & 3), Fate(word >> 46 & 3),
                static_cast<uint32_t>(word >> 49), (word >> 48 & 1) != 0};
    }

    int generation() const { return space == kOld ? kZOld : kZYoung; }
    bool is_before(uint32_t other) const { return static_cast<int16_t>((cycle - other) * 2) < 0; }
    bool is_after(uint32_t other) const { return static_cast<int16_t>((cycle - other) * 2) > 0; }
    /// Whether a marking has ended since, and can still be read.
    bool is_due(const ZPhases& phases) const {
        const ZPhase phase = phases[generation()];
        return fate == kFollowed && !is_late && phase.stage != ZPhase::kMark && is_before(phase.cycle);
    }
    /// Whether a cycle may have moved it since.
    bool is_behind(const ZPhases& phases) const {
        return fate == kFollowed && is_before(phases[generation()].relocated());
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
        Memory maps;   // and the saved marks
        Memory pages;  // and their bitmaps
        Memory forwardings;
    };

    /// Sets `forwardings_proved` once it has seen that entries lie where it looks for them.
    ZWalker(const ZTables& tables, const ZPhases& phases, const Sources& sources, std::atomic<bool>& forwardings_proved)
        : tables_(tables), phases_(phases), sources_(sources), forwardings_proved_(forwardings_proved) {}

    /// For an object that `is_due`. Once relocation has started, it proves nothing for one that `has_forwarding`.
    ZMark find_mark(ZFollowed object) {
        const uint32_t granule = object.offset >> kZGranuleShift;
        if (marks_.granule != granule || marks_.kind == ZMark::kUnreadable ||
            marks_generation_ != object.generation()) {
            marks_ = object.space == ZFollowed::kOld ? old_marks(granule) : saved_marks(granule);
            marks_generation_ = object.generation();
        }
        return marks_.find(object.offset);
    }

    bool has_forwarding(int generation, uint64_t offset) const {
        return entry_of(tables_.maps.forwardings[generation], offset) != 0;
    }

    /// For an object that `is_due`.
    Result examine(ZFollowed object) {
        const int generation = object.generation();
        if (phases_[generation].stage == ZPhase::kRelocate && has_forwarding(generation, object.offset)) return object;
        return judge(object, find_mark(object));
    }

    /// For an object that `is_behind`, and has been examined. Where it stays, a young page has been aged or promoted
    /// as a whole.
    Result move(ZFollowed object) {
        const int generation = object.generation();
        const uint32_t cycle = phases_[generation].relocated();
        uint64_t offset = object.offset;
        if (const Address forwarding = entry_of(tables_.maps.forwardings[generation], offset); forwarding != 0) {
            if (!open_forwarding(forwarding, object)) return {};
            // The mark comes first: if it was gone or overwritten, all entries are there.
            const bool expects_none = forwarding_.is_finished || read(find_mark(object)) == ZMark::kDead;
            std::atomic_thread_fence(std::memory_order_acquire);
            const std::optional<uint64_t> entry = entry_for(offset);
            if (entry == 0U && expects_none) return object.freed_in(cycle);
            if (entry.value_or(0) == 0) return wait_for_forwarding();
            offset = target_of(entry.value_or(0));
        } else if (generation == kZYoung && saved_marks(offset >> kZGranuleShift).kind == ZMark::kUnreadable) {
            return {};
        }
        if (generation == kZOld) return ZFollowed{offset, object.space, object.fate, cycle};
        const Page* page = lasting_page(offset);
        return page != nullptr ? Result(placed(offset, *page)) : std::nullopt;
    }

    /// For the pause that ends a young marking. Unreadable if the page is not a young one.
    ZMarks young_marks(uint32_t granule) const {
        Page page;
        if (!read_page(uint64_t{granule} << kZGranuleShift, page) || page.space == ZFollowed::kOld) return {granule};
        return marks_of(page, granule, kZYoung);
    }

    /// In that pause, for a young object that is not behind. It may have been promoted while it was sampled.
    Result examine_young_now(ZFollowed object) {
        const Page* page = lasting_page(object.offset);
        if (page == nullptr) return {};
        if (page->space == ZFollowed::kOld) return placed(object.offset, *page);
        return judge(object, marks_of(*page, object.offset >> kZGranuleShift, kZYoung).find(object.offset));
    }

    /// For a young object, in the pause that starts an old relocation. It may have been promoted while it was sampled.
    ZFollowed claim_for_old(ZFollowed object) const {
        if (!has_forwarding(kZOld, object.offset)) return object;
        return {object.offset, ZFollowed::kOld, ZFollowed::kFollowed, phases_[kZOld].cycle - 1};
    }

    /// The object's address in a JVM that is stopped outside a pause; 0 if it is dead or not followed.
    Address locate(ZFollowed object) {
        forwarding_.is_awaited = false;
        if (object.is_due(phases_)) object = examine(object).value_or(ZFollowed{});
        if (object.is_behind(phases_)) object = move(object).value_or(object);
        return object.fate == ZFollowed::kFollowed ? tables_.maps.base() + object.offset : 0;
    }

private:
    static constexpr uint32_t kIndexShift = 46;  // an entry is an index in the page, the new offset, and a 1

    struct Page {
        uint64_t start = 0, bytes = 0;
        ZFollowed::Space space = ZFollowed::kEden;
        uint32_t cycle = 0;
        ZLiveMap live{};
    };

    struct Forwarding {
        Address address = 0;
        ZForwardingHead head{};
        bool is_usable = false;
        bool is_finished = false;  // known to have all its entries
        bool is_awaited = false;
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

    Address page_address(uint64_t offset) const { return entry_of(tables_.maps.pages, offset); }

    /// False if there is none, or if it was freed or replaced meanwhile.
    bool read_page(uint64_t offset, Page& page) const {
        ZPageHead head;
        const Address address = page_address(offset);
        if (address == 0 || !get(sources_.pages, address, head)) return false;
        const bool is_old = head.age == ZPageHead::kOldAge;
        page = {head.start, tables_.bytes_of(head),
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

    /// The size of the bitmap gives the page's alignment. A large page has one object, at its start.
    ZMarks marks_of(const Page& page, uint32_t granule, int generation) const {
        const uint32_t cycle = phases_[generation].cycle;
        if (page.live.cycle != cycle)
            return {granule, generation == kZYoung && page.cycle == cycle ? ZMark::kAlive : ZMark::kDead};
        const int bits_shift = std::countr_zero(page.live.bits), bit_shift = std::countr_zero(page.bytes) - bits_shift;
        const int segment_shift = bits_shift - static_cast<int>(ZLiveMap::kSegmentsShift);
        if (!is_power_of_two(page.live.bits) || segment_shift < 1 || bit_shift < 2) return {granule};
        return {granule,
                ZMark::kInBitmap,
                static_cast<uint8_t>(bit_shift),
                static_cast<uint8_t>(segment_shift),
                page.start,
                page.live.live_segments,
                page.live.bitmap};
    }

    /// A page without marks was empty or has been relocated, maybe in place, and another may have taken its place.
    ZMarks old_marks(uint32_t granule) const {
        const uint64_t offset = uint64_t{granule} << kZGranuleShift;
        Page page;
        if (page_address(offset) == 0) return {granule, ZMark::kDead};
        if (!read_page(offset, page)) return {granule};
        return page.space == ZFollowed::kOld ? marks_of(page, granule, kZOld) : ZMarks{granule, ZMark::kDead};
    }

    ZMarks find_saved_marks(uint32_t granule) const {
        const Address first = tables_.young_marks + offsetof(ZYoungMarks, granules);
        std::array<uint32_t, 2> cycle_and_count{};
        if (!get(sources_.maps, tables_.young_marks, cycle_and_count)) return {granule};
        const auto [cycle, count] = cycle_and_count;
        const bool is_current = cycle == phases_[kZYoung].cycle;
        for (uint32_t low = 0, high = is_current ? std::min(count, ZYoungMarks::kCapacity) : 0; low < high;) {
            const uint32_t middle = (low + high) / 2;
            ZMarks marks;
            if (!get(sources_.maps, first + middle * sizeof marks, marks)) return {granule};
            if (marks.granule == granule) return marks;
            std::tie(low, high) = marks.granule < granule ? std::pair(middle + 1, high) : std::pair(low, middle);
        }
        return {granule, ZMark::kAlive};
    }

    /// Unreadable if a page that has aged has another bitmap now. Of a promoted one, the collector keeps the young
    /// original for as long as the forwardings.
    ZMarks saved_marks(uint32_t granule) {
        const uint64_t offset = uint64_t{granule} << kZGranuleShift;
        const ZMarks marks = find_saved_marks(granule);
        const bool has_aged = phases_[kZYoung].stage == ZPhase::kRelocate && !has_forwarding(kZYoung, offset);
        if (marks.kind != ZMark::kInBitmap || !has_aged) return marks;
        const Page* page = lasting_page(offset);
        const bool is_kept = page != nullptr && (page->space == ZFollowed::kOld || page->live.bitmap == marks.bitmap);
        return is_kept ? marks : ZMarks{granule};
    }

    ZMark::Kind read(ZMark mark) const {
        uint8_t value = 0;
        if (mark.kind == ZMark::kInBitmap && !get(sources_.pages, mark.byte, value)) return ZMark::kUnreadable;
        return mark.given(value);
    }

    Result judge(ZFollowed object, ZMark mark) const {
        const ZMark::Kind kind = read(mark);
        if (kind == ZMark::kDead) return object.freed_in(phases_[object.generation()].cycle);
        return kind == ZMark::kAlive ? Result(object) : std::nullopt;
    }

    std::optional<uint64_t> entry_at(uint64_t slot) const {
        uint64_t entry = 0;
        const Address address = forwarding_.address + tables_.forwarding_bytes + slot * sizeof entry;
        return get(sources_.forwardings, address, entry) ? std::optional(entry) : std::nullopt;
    }

    /// 0 if there is none yet.
    std::optional<uint64_t> find_entry(uint64_t index) const {
        const uint64_t length = forwarding_.head.length, first = z_hash(index);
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

    /// A page loses its marks when its last object has moved. But one that is promoted in place is at once replaced by
    /// an old page, which looks like any other that might take its place later.
    bool is_relocated(ZFollowed object) const {
        const ZPhase phase = phases_[object.generation()];
        Page page;
        if (phase.stage != ZPhase::kRelocate || page_address(object.offset) == 0) return true;
        return object.space != ZFollowed::kOld && read_page(object.offset, page) && page.space != ZFollowed::kOld &&
               page.live.cycle != phase.cycle;
    }

    /// Makes it the current one, unless it is no use yet.
    bool open_forwarding(Address address, ZFollowed object) {
        if (address == forwarding_.address) return forwarding_.is_usable && !forwarding_.is_awaited;
        forwarding_ = {.address = address};
        ZForwardingHead& head = forwarding_.head;
        if (!get(sources_.forwardings, address, head)) return false;
        const uint64_t bytes = tables_.extent_is_size != 0 ? head.extent : head.extent - head.start;
        if (object.offset - head.start >= bytes || head.alignment_shift > kZGranuleShift ||
            head.length > kZMaxForwardingEntries || !is_power_of_two(head.length))
            return false;
        forwarding_.is_finished = is_relocated(object);
        forwarding_.is_usable = forwardings_proved_.load(std::memory_order_relaxed) || audit_forwarding();
        return forwarding_.is_usable;
    }

    std::optional<uint64_t> entry_for(uint64_t offset) const {
        return find_entry((offset - forwarding_.head.start) >> forwarding_.head.alignment_shift);
    }

    static uint64_t target_of(uint64_t entry) { return (entry & ((uint64_t{1} << kIndexShift) - 1)) >> 1; }

    /// An old page from before a cycle that has yet to move objects leaves the object before that cycle.
    ZFollowed placed(uint64_t offset, const Page& page) const {
        const bool is_old = page.space == ZFollowed::kOld;
        const uint32_t relocated = phases_[is_old ? kZOld : kZYoung].relocated();
        const bool is_newer = is_old && static_cast<int32_t>(page.cycle - relocated) > 0;
        return {offset, page.space, ZFollowed::kFollowed, is_newer ? page.cycle : relocated};
    }

    /// Spares the reads for the page's other objects.
    Result wait_for_forwarding() {
        forwarding_.is_awaited = true;
        return {};
    }

    const ZTables tables_;
    const ZPhases phases_;
    const Sources sources_;
    std::atomic<bool>& forwardings_proved_;
    // The last ones used.
    Page page_;
    ZMarks marks_;
    int marks_generation_ = kZYoung;
    Forwarding forwarding_;
};

}  // namespace vmstructs
