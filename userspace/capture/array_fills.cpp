#include "capture/array_fills.h"

#include "hotspot/array_fill.h"
#include "hotspot/cached_memory.h"
#include "hotspot/watched_table.h"

namespace heapsnoop::capture {

void read_array_fills(const target::Helper& helper, CheckpointState& watched, uint64_t time_ns, events::Sink& sink) {
    constexpr uint64_t kLeastBytes = 256 << 10;
    constexpr size_t kMostArrays = 32;
    std::vector<std::pair<uint64_t, events::ObjectId>> largest;
    watched.objects().for_each([&](events::ObjectId id, const CheckpointState::Object& object) {
        if (object.memory == events::Memory::kJavaHeap && object.size_bytes >= kLeastBytes)
            largest.emplace_back(object.size_bytes, id);
    });
    if (largest.empty()) return;
    std::ranges::sort(largest, std::greater());
    largest.resize(std::min(largest.size(), kMostArrays));
    // Each only once, whatever the JVM's table says.
    const auto take = [&](events::ObjectId id) {
        return std::erase_if(largest, [id](const auto& array) { return array.second == id; }) != 0;
    };
    const hotspot::CachedMemory table(helper.process());
    for (const hotspot::WatchedPlace& place : hotspot::read_watched(table, helper.state().watched_table, take)) {
        const uint64_t size_bytes = watched.objects().find(place.id)->size_bytes;
        const hotspot::Address start = place.handle_value != 0 ? place.handle_value : place.address;
        if (const auto bytes = hotspot::filled_bytes_of_array(helper.process(), {start, start + size_bytes}))
            sink.accept(events::ArrayFill{place.id, time_ns, *bytes});
    }
}

}  // namespace heapsnoop::capture
