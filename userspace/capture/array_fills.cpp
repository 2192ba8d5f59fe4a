#include "capture/array_fills.h"

#include "hotspot/array_fill.h"
#include "hotspot/cached_memory.h"
#include "hotspot/watched_table.h"

namespace heapsnoop::capture {

void read_array_fills(const target::Helper& helper, CheckpointState& watched, uint64_t time_ns, events::Sink& sink) {
    constexpr uint64_t kLeastBytes = 256 << 10;
    constexpr size_t kMostArrays = 32, kCacheBytes = 16 << 20;
    const auto size_of = [&](const hotspot::WatchedPlace& place) -> uint64_t {
        const CheckpointState::Object* object = watched.objects().find(place.id);
        return object != nullptr ? object->size_bytes : 0;
    };
    std::vector<hotspot::WatchedPlace> places =
        hotspot::read_watched(hotspot::CachedMemory(helper.process(), kCacheBytes), helper.state().watched_table);
    std::erase_if(places, [&](const hotspot::WatchedPlace& place) { return size_of(place) < kLeastBytes; });
    std::ranges::sort(places, std::greater(), size_of);
    places.resize(std::min(places.size(), kMostArrays));
    for (const hotspot::WatchedPlace& place : places) {
        const hotspot::Address start = place.handle_value != 0 ? place.handle_value : place.address;
        if (const auto bytes = hotspot::filled_bytes_of_array(helper.process(), {start, start + size_of(place)}))
            sink.accept(events::ArrayFill{place.id, time_ns, *bytes});
    }
}

}  // namespace heapsnoop::capture
