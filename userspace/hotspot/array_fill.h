#pragma once

#include "hotspot/memory.h"

namespace heapsnoop::hotspot {

/// Of the object at that address: where its last bytes other than zeros are, to a 256th of its size. Empty unless an
/// array of that size is there before and after, since the JVM runs on and may move it. Also empty if
/// its start has been cleared, as that of a ring is.
std::optional<uint64_t> filled_bytes_of_array(const Memory& memory, Range object);

}  // namespace heapsnoop::hotspot
