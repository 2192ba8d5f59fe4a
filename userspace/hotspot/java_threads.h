#pragma once

#include "hotspot/vm_structs.h"

namespace heapsnoop::hotspot {

/// Platform threads that run Java code, the JVM's compiler and service threads included. 0 until the JVM has a heap.
uint64_t count_java_threads(const Memory& memory, const VmStructs& structs);

/// What those threads have allocated, their current TLABs included. The JVM is not stopped for this, so a thread that
/// starts or ends meanwhile is left out, and one that swaps its TLAB can be off by that TLAB.
uint64_t sum_allocated_bytes(const Memory& memory, const VmStructs& structs);

}  // namespace heapsnoop::hotspot
