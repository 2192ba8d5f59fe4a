// The helper's watched objects, as seen from outside the JVM.
#pragma once

#include <functional>

#include "bpf/protocol.h"
#include "events/events.h"
#include "hotspot/memory.h"

namespace heapsnoop::hotspot {

/// An object that the helper watches: by a handle's value, or by its address if it is humongous or on generational ZGC.
struct WatchedPlace {
    events::ObjectId id;
    uint64_t handle_value;
    Address address;
};

/// It makes several reads for each, so `memory` should have a cache.
std::vector<WatchedPlace> read_watched(const Memory& memory, const hs_watched_table& table,
                                       const std::function<bool(events::ObjectId)>& is_wanted = {});

}  // namespace heapsnoop::hotspot
