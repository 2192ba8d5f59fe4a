#include "hotspot/heap/z_heap.h"

#include <algorithm>
#include <bit>

#include "hotspot/cached_memory.h"
#include "vmstructs/z_tables.h"

namespace heapsnoop::hotspot {
namespace {

constexpr uint32_t kGranuleShift = vmstructs::kZGranuleShift;
constexpr uint64_t kMaxForwardingEntries = vmstructs::kZMaxForwardingEntries;

struct ZIds {
    vmstructs::Id heap, page_table, page_map, page_top, forwarding_table, forwarding_bytes, forwarding_shift,
        forwarding_entries, globals, good_mask, weak_bad_mask;
};

/// Calls `visit(entry, offsets)` for each run of equal entries that are not null. Most of a map is null.
bool for_each_run(const Memory& memory, Address map, uint64_t granules, const auto& visit) {
    std::vector<Address> entries(std::min<uint64_t>(granules, 32 << 10));
    Address current = 0;
    uint64_t first = 0;
    const auto turn_to = [&](Address entry, uint64_t granule) {
        if (current != 0) visit(current, Range{first << kGranuleShift, granule << kGranuleShift});
        current = entry;
        first = granule;
    };
    for (uint64_t done = 0; done < granules; done += entries.size()) {
        const auto part = std::span(entries).first(std::min<uint64_t>(entries.size(), granules - done));
        if (!memory.read(map + done * sizeof(Address), std::as_writable_bytes(part))) return false;
        for (size_t i = 0; i < part.size(); i++) {
            if (part[i] != current) turn_to(part[i], done + i);
        }
    }
    turn_to(0, granules);
    return true;
}

/// In JDK 11 a page stays in the table once it is freed, with the forwarding table in it. Returns whether it is in use.
bool read_jdk11_page(const Memory& memory, Address page, uint32_t forwarding, Range offsets, ZState& state) {
    constexpr std::array<uint32_t, 3> kAlignmentShifts{3, 12, 21};  // of small, medium and large pages
    const Address entries = memory.at(page + forwarding);
    const uint64_t length = std::min(memory.at(page + forwarding + sizeof(Address)), kMaxForwardingEntries);
    if (entries != 0) {
        state.forwardings[ZState::kYoung].push_back(
            {offsets, kAlignmentShifts[memory.at<uint8_t>(page) % 3], {entries, entries + length * sizeof(uint64_t)}});
    }
    return memory.at<uint32_t>(page + forwarding - sizeof(Address)) != 0;  // its reference count
}

bool is_forwarded(const ZState& state, Address offset) {
    return std::ranges::any_of(state.forwardings, [&](const std::vector<ZForwarding>& list) {
        return std::ranges::binary_search(list, offset, {}, [](const ZForwarding& each) { return each.page.start; });
    });
}

}  // namespace

ZLayout ZLayout::read(vmstructs::Lookup& in, Address collected_heap, events::Collector collector) {
    using enum vmstructs::Id;
    constexpr ZIds kZ{kZHeap,
                      kZPageTable,
                      kZPageMap,
                      kZPageTop,
                      kZForwardingTable,
                      kZForwardingBytes,
                      kZForwardingShift,
                      kZForwardingEntries,
                      kZGlobals,
                      kZGoodMask,
                      kZWeakBadMask};
    constexpr ZIds kX{kXHeap,
                      kXPageTable,
                      kXPageMap,
                      kXPageTop,
                      kXForwardingTable,
                      kXForwardingBytes,
                      kXForwardingShift,
                      kXForwardingEntries,
                      kXGlobals,
                      kXGoodMask,
                      kXWeakBadMask};
    const bool is_generational = collector == events::Collector::kGenerationalZ;
    const ZIds& ids = !is_generational && in.has(kZLoadGoodMask) ? kX : kZ;
    const Address heap = collected_heap + in[ids.heap];
    const Address page_table = heap + in[ids.page_table];
    const Address globals = in.value(ids.globals);
    ZLayout layout{.page_map = in.value(ids.page_map, page_table),
                   .good_mask = in.value(is_generational ? kZLoadGoodMask : ids.good_mask, globals)};
    if (!is_generational) layout.stale_mask = in.value(ids.weak_bad_mask, globals);

    if (in.has(kZPageForwarding)) {
        layout.kind = ZKind::kJdk11;
        layout.granules = uint64_t{1} << (42 - kGranuleShift);
        layout.page_top = in[kZPageRange] + sizeof(Range);
        layout.page_forwarding = in[kZPageForwarding];
    } else {
        layout.kind = is_generational ? ZKind::kGenerational : ZKind::kOneGeneration;
        layout.granules = in.at(page_table);
        layout.page_top = in[ids.page_top];
        layout.forwarding_shift = in[ids.forwarding_shift];
        layout.forwarding_length = in[ids.forwarding_entries];
        layout.forwarding_bytes = in[ids.forwarding_bytes];
        in.require(layout.forwarding_length == layout.forwarding_shift + sizeof(uint64_t));
    }
    if (is_generational) {
        const auto maps = vmstructs::ZMaps::read(in, collected_heap);
        layout.granules = maps.granules;
        layout.offset_mask = maps.offset_mask;
        layout.forwarding_maps = maps.forwardings;
    } else {
        layout.offset_mask = (layout.granules << kGranuleShift) - 1;
        in.require(layout.granules <= vmstructs::kZMaxGranules && std::has_single_bit(layout.offset_mask + 1));
    }
    if (layout.kind == ZKind::kOneGeneration) {
        const Address table = heap + in[ids.forwarding_table];
        in.require(in.at(table) == layout.granules);
        layout.forwarding_maps[ZState::kYoung] = in.value(ids.page_map, table);
    }
    return layout;
}

void ZLayout::limit_to(const Memory& memory, const std::vector<Range>& mappings) {
    const Address base = kind == ZKind::kGenerational ? offset_mask + 1 : memory.at(good_mask);
    const Range all{base, base + offset_mask + 1};
    uint64_t bytes = 0;
    for (const Range& mapping : mappings) {
        if (mapping.start < all.end && mapping.end > all.start) bytes = std::max(bytes, mapping.end - base);
    }
    granules = std::min(granules, bytes >> kGranuleShift);
}

bool ZLayout::read_pages(const Memory& memory, std::vector<Range>& ranges, uint64_t& used_bytes, ZState& state) const {
    const CachedMemory cached(memory, 256 << 20);
    state = {.kind = kind, .offset_mask = offset_mask};
    if (kind == ZKind::kGenerational) {
        state.base = offset_mask + 1;
        state.good_colour = memory.at(good_mask);
    } else {
        state.base = memory.at(good_mask);
        state.stale_mask = memory.at(stale_mask);
    }

    bool is_sound = true;
    for (size_t generation = 0; generation < forwarding_maps.size(); generation++) {
        if (forwarding_maps[generation] == 0) continue;
        is_sound &= for_each_run(memory, forwarding_maps[generation], granules, [&](Address forwarding, Range page) {
            const uint64_t length = cached.at(forwarding + forwarding_length);
            const Address entries = forwarding + forwarding_bytes;
            is_sound = is_sound && length <= kMaxForwardingEntries && std::has_single_bit(length);
            state.forwardings[generation].push_back({page,
                                                     cached.at<uint32_t>(forwarding + forwarding_shift) % 32,
                                                     {entries, entries + length * sizeof(uint64_t)}});
        });
    }
    const bool is_whole = for_each_run(memory, page_map, granules, [&](Address entry, Range offsets) {
        const Address page = entry & ~Address{1};  // JDK 11 marks those that are being relocated
        if (kind == ZKind::kJdk11 && !read_jdk11_page(cached, page, page_forwarding, offsets, state)) return;
        // A page that is being entered or removed has only some of its granules in the table.
        const Address top = std::clamp(cached.at(page + page_top), offsets.start, offsets.end);
        used_bytes += top - offsets.start;
        // While a page is compacted in place, objects that have yet to move lie past its top.
        ranges.push_back(
            {state.base + offsets.start, state.base + (is_forwarded(state, offsets.start) ? offsets.end : top)});
    });
    return is_sound && is_whole && used_bytes != 0;
}

}  // namespace heapsnoop::hotspot
