#include "retention/graph/references.h"

#include <algorithm>

namespace heapsnoop::retention {

using hotspot::ZKind;
using hotspot::ZPointer;
using hotspot::ZState;

References::References(Snapshot& snapshot)
    : compression_(snapshot.layout.references), z_(snapshot.extent.z), outside_(snapshot.outside) {
    // An entry's highest bits are the index of the old address, so sorting replaces ZGC's hash function.
    for (const auto& generation : z_.forwardings) {
        for (const hotspot::ZForwarding& table : generation) std::ranges::sort(entries(table));
    }
}

std::span<uint64_t> References::entries(const hotspot::ZForwarding& table) const {
    const std::span<std::byte> bytes = outside_.from(table.entries.start);
    return {reinterpret_cast<uint64_t*>(bytes.data()),
            std::min(bytes.size(), table.entries.bytes()) / sizeof(uint64_t)};
}

const hotspot::ZForwarding* References::forwarding(int generation, uint64_t offset) const {
    const auto& tables = z_.forwardings[generation];
    const auto found = std::ranges::upper_bound(tables, offset, {}, [](const auto& table) { return table.page.end; });
    return found != tables.end() && found->page.contains(offset) ? &*found : nullptr;
}

/// An object that has no entry has not moved yet.
Address References::forward(const hotspot::ZForwarding* table, uint64_t offset) const {
    if (table == nullptr) return z_.base + offset;
    // In JDK 11 an entry is the index and 42 bits of offset, or all ones. Later it is the index, 45 bits of offset and
    // a 1, or all zeros.
    const bool is_jdk11 = z_.kind == ZKind::kJdk11;
    const int index_shift = is_jdk11 ? 42 : 46, flag_bits = is_jdk11 ? 0 : 1;
    const uint64_t index = (offset - table->page.start) >> table->alignment_shift;
    const std::span<const uint64_t> sorted = entries(*table);
    const auto entry = std::ranges::lower_bound(sorted, index << index_shift | flag_bits);
    if (entry == sorted.end() || *entry >> index_shift != index) return z_.base + offset;
    return z_.base + ((*entry - (index << index_shift)) >> flag_bits);
}

Address References::coloured(uint64_t value) const {
    if (z_.kind == ZKind::kGenerational) return generational(value);
    if (value <= z_.offset_mask || value >> 4 > z_.offset_mask * 2) return 0;
    const uint64_t offset = value & z_.offset_mask;
    return forward((value & z_.stale_mask) != 0 ? forwarding(ZState::kYoung, offset) : nullptr, offset);
}

Address References::generational(uint64_t value) const {
    constexpr unsigned kYoungMoved = 1, kOldMoved = 2;
    const ZPointer pointer = ZPointer::decode(value);
    const uint64_t offset = pointer.address - z_.base;
    if (offset > z_.offset_mask) return 0;
    const unsigned since = pointer.remapping ^ ZPointer::decode(z_.good_colour).remapping;
    const hotspot::ZForwarding* table = nullptr;
    if (since == kYoungMoved || (since == (kYoungMoved | kOldMoved) && !pointer.is_old_to_old)) {
        table = forwarding(ZState::kYoung, offset);
    }
    if (table == nullptr && (since & kOldMoved) != 0) table = forwarding(ZState::kOld, offset);
    return forward(table, offset);
}

Address References::on_stack(uint64_t value, uint64_t colour) const {
    if (z_.kind != ZKind::kGenerational) return in_handle(value);
    if (value - z_.base > z_.offset_mask) return generational(value);  // the frames of a virtual thread, once marked
    return colour != 0 ? generational(ZPointer::encode(value, colour)) : value;
}

Address References::moved(Address address) const {
    const uint64_t offset = address - z_.base;
    if (z_.kind != ZKind::kGenerational || offset > z_.offset_mask) return 0;
    const hotspot::ZForwarding* young = forwarding(ZState::kYoung, offset);
    return forward(young != nullptr ? young : forwarding(ZState::kOld, offset), offset);
}

}  // namespace heapsnoop::retention
