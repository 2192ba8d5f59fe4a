#include "hotspot/watched_table.h"

#include "vmstructs/z_walker.h"

namespace heapsnoop::hotspot {
namespace {

/// On generational ZGC the helper's addresses may be a cycle behind, and their pages half moved.
std::optional<vmstructs::ZWalker<vmstructs::Reader>> z_walker(const Memory& memory, Address tables_address,
                                                              std::atomic<bool>& forwardings_proved) {
    if (tables_address == 0) return {};
    const auto tables = memory.at<vmstructs::ZTables>(tables_address);
    const auto phase = [&](int generation) {
        return memory.at<vmstructs::ZPhase>(tables.maps.generations[generation] + tables.phase);
    };
    return {
        {tables, {phase(vmstructs::kZYoung), phase(vmstructs::kZOld)}, {memory, memory, memory}, forwardings_proved}};
}

}  // namespace

std::vector<WatchedPlace> read_watched(const Memory& memory, const hs_watched_table& table,
                                       const std::function<bool(events::ObjectId)>& is_wanted) {
    constexpr Address kHandleTags = 7;
    std::vector<WatchedPlace> places;
    std::atomic<bool> forwardings_proved = false;
    auto walker = z_walker(memory, table.z_tables, forwardings_proved);
    const uint32_t used = table.used != 0 ? std::min<uint32_t>(memory.at<uint32_t>(table.used), HS_MAX_WATCHED) : 0;
    for (uint64_t index = 0; index < used; index++) {
        if (memory.at<uint8_t>(table.states + index) != table.watched_state) continue;
        const events::ObjectId id = memory.at(table.ids + index * table.id_stride);
        if (is_wanted && !is_wanted(id)) continue;
        auto [handle, address] = memory.at<std::array<Address, 2>>(table.places + index * 2 * sizeof(Address));
        if (walker && handle == 0)
            address =
                walker->locate(vmstructs::ZFollowed::unpack(memory.at(table.z_followed + index * sizeof(uint64_t))));
        places.push_back({id, handle != 0 ? memory.at(handle & ~kHandleTags) : 0, handle != 0 ? 0 : address});
    }
    return places;
}

}  // namespace heapsnoop::hotspot
