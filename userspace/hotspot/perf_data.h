#pragma once

#include "hotspot/vm_structs.h"

namespace heapsnoop::hotspot {

/// The address of the 64-bit jstat counter `name`, such as "sun.gc.metaspace.used". It is found in the JVM's memory,
/// so no hsperfdata file is needed. With -XX:-UsePerfData there are no counters.
std::optional<Address> find_perf_counter(const Memory& memory, const VmStructs& structs, std::string_view name);

}  // namespace heapsnoop::hotspot
